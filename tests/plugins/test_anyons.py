"""Section IV and appendix B of the paper, against Stim."""

import itertools

import networkx as nx
import numpy as np
import pytest
import stim

import stabrbm
from stabrbm import Braid, Operators, PauliTable, StabrbmError, make_code


def ground(name="toric2d", **parameters):
    return stabrbm.solve(make_code(name, **parameters))


def as_stim(table):
    return table.to_stim()[0]


def simulator_of(rbm):
    """Stim's own ground state, in the logical sector of the network."""
    code = rbm.code
    logicals = [*code.logical_x.to_stim(), *code.logical_z.to_stim()]
    sector = [each * int(sign) for each in logicals if (sign := rbm.expectation(each))]
    simulator = stim.TableauSimulator()
    simulator.set_state_from_stabilizers(code.stabilizers.to_stim() + sector, allow_redundant=True)
    return simulator


def stim_syndrome(rbm, *strings):
    simulator = simulator_of(rbm)
    for string in strings:
        simulator.do(as_stim(string))
    return [
        k for k, each in enumerate(rbm.code.stabilizers.to_stim()) if simulator.peek_observable_expectation(each) < 1
    ]


def stim_overlap(rbm, *strings):
    """<G| the strings, the first applied first |G>."""
    product = stim.PauliString(rbm.num_visible)
    for string in strings:
        product = as_stim(string) * product
    return product.sign * simulator_of(rbm).peek_observable_expectation(product / product.sign)


def places(points):
    return sorted(map(tuple, np.round(points, 6).tolist()))


def test_eq_11_flips_the_weights_along_the_path():
    rbm = stabrbm.published_rbm("toric2d", size=3)
    string = Operators(rbm.code).string("X", [(0, 0), (1, 0), (1, 1)])
    signs = 1 - 2 * string.x.toarray()[0].astype(int)
    excited = rbm.apply(string)
    np.testing.assert_allclose(excited.weights.toarray(), rbm.weights.toarray() * signs)
    assert not excited.hidden_bias.any() and not excited.visible_bias.any()

    simulator = simulator_of(rbm)
    simulator.do(as_stim(string))
    as_printed = stabrbm.RBM(np.zeros(18), np.zeros(18), rbm.weights.toarray() * signs)
    assert abs(np.vdot(simulator.state_vector(), as_printed.state_vector())) == pytest.approx(1, abs=1e-4)


@pytest.fixture(scope="module", params=["published", "solved"])
def torus(request):
    return stabrbm.published_rbm("toric2d", size=8) if request.param == "published" else ground(size=8)


@pytest.mark.parametrize(
    ("kind", "offset", "path"),
    [
        pytest.param("m", 0.5, [(1, 1), (2, 1), (3, 1), (3, 2), (3, 3), (4, 3), (5, 3)], id="panel a"),
        pytest.param("e", 0, [(1, 1), (2, 1), (2, 2), (3, 2), (4, 2), (4, 3)], id="panel b"),
    ],
)
def test_fig_b1_a_pair_is_created_and_moved_step_by_step(torus, kind, offset, path):
    braid = Braid(torus, z_as_neurons=True)
    _, moving = braid.create(kind, path[0], path[0])
    for length, site in enumerate(path[1:], 1):
        braid.move(moving, site)
        string, syndrome = braid.operators.string(kind, path[: length + 1]), braid.state.syndrome()
        assert places(syndrome.coordinates) == places(string.ends) == places(np.add([path[0], site], offset))
        assert syndrome.indices.tolist() == stim_syndrome(torus, string)
        assert braid.state.num_hidden == torus.num_hidden + length * (kind == "e")
        assert braid.overlap() == 0


def test_fig_b1_c_contractible_loops_change_nothing(torus):
    operators, generators = Operators(torus.code), torus.code.stabilizers
    x_loop, z_loop = operators.loop("m", (1, 1), (2, 1)), operators.loop("e", (4, 4), (2, 2))
    assert x_loop == generators[8 * 2 + 2] * generators[8 * 3 + 2]
    assert z_loop == generators[64 + 36] * generators[64 + 37] * generators[64 + 44] * generators[64 + 45]
    assert torus.apply(z_loop, z_as_neurons=True).num_hidden == torus.num_hidden + 8
    for loop in (x_loop, z_loop):
        assert not len(loop.ends)
        assert torus.overlap(torus.apply(loop, z_as_neurons=True)) == stim_overlap(torus, loop) == 1


@pytest.mark.parametrize("z_as_neurons", [False, True])
@pytest.mark.parametrize(("corner", "phase"), [((1, 1), -1), ((2, 1), 1), ((5, 4), 1)])
def test_fig_b1_d_a_hopf_link_gives_minus_one(torus, z_as_neurons, corner, phase):
    """The loop of flux holds one charge, both, or neither."""
    braid, (x, y) = Braid(torus, z_as_neurons=z_as_neurons), corner
    first, second = braid.create("e", (4, 3), (5, 3))
    resting, moving = braid.create("m", corner, (x + 1, y))
    braid.move(moving, ((x + 3) % 8, y), ((x + 3) % 8, y + 3), (x, y + 3))
    braid.fuse(moving, resting)
    rest_of_loop = [(5, 3), (6, 3), (6, 4), (6, 5), (5, 5), (4, 5), (4, 4), (4, 3)]
    braid.move_along(second, rest_of_loop)
    braid.fuse(second, first)

    make = braid.operators
    strings = make.string("e", [(4, 3), (5, 3)]), make.loop("m", corner, (3, 3)), make.string("e", rest_of_loop)
    assert braid.overlap() == stim_overlap(torus, *strings) == phase
    assert not braid.particles and not len(braid.state.syndrome().indices)


def test_a_loop_around_the_torus_changes_the_sector():
    rbm = stabrbm.solve(make_code("toric2d", size=(4, 5)), logical="1+")
    make = Operators(rbm.code)
    loops = [make.loop(kind, (1, 2), sides) for kind in "em" for sides in ((4, 0), (0, 5))]
    assert (
        [rbm.overlap(rbm.apply(loop)) for loop in loops] == [stim_overlap(rbm, loop) for loop in loops] == [-1, 0, 1, 0]
    )


@pytest.mark.parametrize(("column", "phase"), [((2, 2), -1), ((3, 3), 1)])
@pytest.mark.parametrize("make_state", [stabrbm.published_rbm, ground])
def test_a_charge_through_a_flux_loop_gives_minus_one(make_state, column, phase):
    rbm = make_state("toric3d", size=5)
    braid = Braid(rbm)
    membrane = braid.operators.membrane((1, 1, 1), (2, 2, 0))
    braid.apply(membrane)
    assert places(braid.state.syndrome().coordinates) == places(membrane.ends)
    assert braid.state.syndrome().indices.tolist() == stim_syndrome(rbm, membrane)

    stops = [(*column, 1), (*column, 2), (4, column[1], 2), (4, column[1], 1), (*column, 1)]
    resting, moving = braid.create("e", *stops[:2])
    braid.move(moving, *stops[2:-1])
    braid.fuse(moving, resting)
    braid.apply(membrane)
    assert braid.overlap() == stim_overlap(rbm, membrane, braid.operators.between("e", *stops), membrane) == phase


@pytest.mark.parametrize("name", ["toric3d", "xcube"])
@pytest.mark.parametrize("sides", [(0, 2, 3), (3, 0, 1), (2, 4, 0), (3, 4, 0)])
def test_membranes_excite_exactly_their_ends(name, sides):
    rbm = ground(name, size=(3, 4, 5))
    membrane = Operators(rbm.code).membrane((2, 3, 4), sides)
    assert places(rbm.apply(membrane).syndrome().coordinates) == places(membrane.ends)


@pytest.mark.parametrize(
    ("name", "parameters"), [("xzzx", {"size": 3}), ("surface", {}), ("surface", {"rotated": True})]
)
def test_a_random_braid_keeps_the_phase_of_its_steps(name, parameters):
    rbm, rng = ground(name, **parameters), np.random.default_rng(1)
    braid, vector = Braid(rbm), rbm.state_vector()
    kinds, indices = list(braid.operators.anyons), np.arange(len(vector))
    for turn in range(40):
        tracks = braid.operators.tracks(kinds[turn % len(kinds)])
        site = tuple(rng.choice(tracks.sites()).tolist())
        steps = list(tracks.steps_from(site))
        neighbour, _, (qubit,), letter = steps[rng.integers(len(steps))]
        braid.create(tracks.kind, site, neighbour)
        vector = vector[indices ^ 1 << qubit] if letter == "X" else vector * (-1) ** (indices >> qubit & 1)
        if turn % 7 == 4:
            np.testing.assert_allclose(braid.state.state_vector(), vector, atol=1e-9)


def test_a_string_between_sites_is_shortest_and_has_those_ends():
    rbm = ground(size=(4, 5))
    make, sites = Operators(rbm.code), list(itertools.product(range(4), range(5)))
    for start, end in itertools.product(sites[::7], sites):
        string, gaps = make.between("m", start, end), np.abs(np.subtract(start, end))
        assert string.x.nnz == np.minimum(gaps, (4, 5) - gaps).sum()
        assert places(rbm.apply(string).syndrome().coordinates) == places(string.ends)
    assert make.between("m", (3, 0), (1, 0)) == make.string("m", [(3, 0), (2, 0), (1, 0)])
    assert make.between("m", (0.5, 0.5), (2.5, 0.5)) == make.string("X", [(0, 0), (1, 0), (2, 0)])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("toric2d", {"size": (2, 5)}),
        ("xzzx", {"size": (4, 6)}),
        ("xzzx", {"size": 5}),
        ("surface", {"size": 5, "rotated": True}),
    ],
)
def test_routes_are_as_short_as_networkx_finds(name, parameters):
    make = Operators(make_code(name, **parameters))
    for tracks in map(make.tracks, make.anyons):
        graph = nx.Graph(
            (site, step[0]) for site in map(tuple, tracks.sites().tolist()) for step in tracks.steps_from(site)
        )
        for start, lengths in nx.all_pairs_shortest_path_length(graph):
            routes = {end: tracks.route(start, end) for end in lengths}
            assert {route[-1]: len(tracks.walk(route)) for route in routes.values()} == lengths


def test_a_defect_of_xzzx_changes_sublattice_only_by_winding_an_odd_torus():
    assert len(Operators(make_code("xzzx", size=41)).between("defect", (0, 0), (1, 0)).segments) == 40
    with pytest.raises(StabrbmError, match=r"no path of anyon 'defect' joins \(0, 0\) to \(1, 0\)"):
        Operators(make_code("xzzx", size=40)).between("defect", (0, 0), (1, 0))


def test_an_anyon_leaves_through_an_open_edge():
    rbm = stabrbm.solve(make_code("surface", size=4), logical="1")
    make = Operators(rbm.code)
    assert places(rbm.apply(make.between("e", (0, 1), (2, 1))).syndrome().coordinates) == [(2, 1)]
    assert rbm.expectation(make.between("e", (0, 1), (4, 1))) == -1


def test_the_cluster_chain_has_string_order_and_two_symmetries():
    rbm = ground("cluster1d", size=10)
    make = Operators(rbm.code)
    assert make.string_order(1, 6) == PauliTable.from_paulis("_ZYXXYZ___")
    assert make.string_order(8, 1) == PauliTable.from_paulis("YZ______ZY")
    assert [make.symmetry(0), make.symmetry(1)] == list(PauliTable.from_paulis(["X_" * 5, "_X" * 5]))
    operators = [*(make.string_order(0, last) for last in range(3, 7)), make.symmetry(0), make.symmetry(1)]
    assert [rbm.expectation(each) for each in operators] == [stim_overlap(rbm, each) for each in operators]
    assert rbm.expectations(operators).tolist() == [1, -1, 1, -1, 1, 1]


@pytest.mark.parametrize(("name", "parameters"), [("toric2d", {"size": 5}), ("surface", {"size": 5, "rotated": True})])
def test_a_saved_network_keeps_its_strings(tmp_path, name, parameters):
    rbm = ground(name, **parameters)
    rbm.save(tmp_path / "state.npz")
    codes = rbm.code, stabrbm.load(tmp_path / "state.npz").code
    before, after = (Operators(code).between("e", (1, 1), (4, 4)) for code in codes)
    assert before == after and before.z.nnz


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("toric2d", lambda make: make.string("e", [(0, 0), (1, 1)]), r"not connected.* from \(0, 0\) to \(1, 1\)"),
        ("toric2d", lambda make: make.string("e", [(0, 0), (4, 0)]), r"site \(4, 0\) is off the lattice.*4 x 4"),
        ("toric2d", lambda make: make.between("e", (0, 0), (-1, 0)), r"site \(-1, 0\) is off the lattice"),
        ("toric2d", lambda make: make.between("e", (0, 0), (0.5, 0.5)), "off the lattice"),
        ("toric2d", lambda make: make.between("e", (0, 0), (np.nan, 0)), "off the lattice"),
        ("toric2d", lambda make: make.between("e", (0, 0), (1, 1, 1)), "a site has 2 coordinates"),
        ("toric2d", lambda make: make.string("e", []), "a path is a list of sites"),
        ("toric2d", lambda make: make.string("q", [(0, 0)]), "no anyon 'q': it has e, m"),
        ("toric2d", lambda make: make.loop("e", (0, 0), (3, 0)), "does not close"),
        ("toric2d", lambda make: make.loop("e", (0, 0), (0, 0)), "one or two of them not 0"),
        ("toric2d", lambda make: make.membrane(), "no operator 'membrane'"),
        ("toric3d", lambda make: make.membrane((0, 0, 3)), "off the lattice"),
        ("toric3d", lambda make: make.membrane(sides=(1, 1, 1)), "a 0 along its normal"),
        ("toric3d", lambda make: make.membrane(sides=(4, 1, 0)), "do not fit"),
        ("xcube", lambda make: make.between("lineon_x", (0, 0, 0), (0, 1, 0)), "no path of anyon 'lineon_x'"),
        ("surface", lambda make: make.between("e", (1, 1), (1, 3)), "off the lattice"),
        ("cluster1d", lambda make: make.string_order(0, 12), "site 12 is off the chain"),
        ("cluster1d", lambda make: make.string_order(0, 2), "3 or more past"),
        ("haah", lambda make: make.between("e", (0, 0, 0), (1, 0, 0)), "it has none"),
    ],
)
def test_bad_paths_and_sites_are_named(name, call, message):
    with pytest.raises(StabrbmError, match=message) as refusal:
        call(Operators(make_code(name)))
    assert not isinstance(refusal.value, stabrbm.PluginError)


def test_a_refused_step_leaves_the_braid_as_it_was():
    braid = Braid(ground())
    (charge, other), (flux, _) = braid.create("e", (0, 0), (1, 0)), braid.create("m", (2, 2), (2, 3))
    before = braid.state
    with pytest.raises(StabrbmError, match="not connected"):
        braid.move_along(charge, [(0, 1), (2, 2)])
    with pytest.raises(StabrbmError, match="two anyons of one kind"):
        braid.fuse(charge, flux)
    with pytest.raises(StabrbmError, match="qubit"):
        braid.apply("X32")
    assert braid.state is before and charge.site == (0, 0)
    braid.fuse(charge, other)
    with pytest.raises(StabrbmError, match="has been fused"):
        braid.move(charge, (1, 1))
    with pytest.raises(StabrbmError, match="need a code from make_code"):
        Braid(stabrbm.solve(stabrbm.StabilizerCode(["ZZ"])))
