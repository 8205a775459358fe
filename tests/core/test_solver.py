import itertools

import networkx as nx
import numpy as np
import pytest
import stim
from hypothesis import given
from hypothesis import strategies as st

import stabrbm
from stabrbm import NoLocalNetworkError, StabilizerCode, StabrbmError, UnitCell, make_code, solve
from stabrbm.solver import long_range
from tests.random_codes import assert_fixed_by, groups, matrix_of, random_tableau, seeds

WEN = UnitCell(sites={"q": (0, 0)}, terms={"t": "Y q[0,0] q[1,1] X q[0,1] q[1,0]"})
XZZX = UnitCell(sites={"q": (0, 0)}, terms={"face": "X q[0,0] q[1,1] Z q[1,0] q[0,1]"})


def scrambled(code, seed, gates=("I", "X", "Y", "Z")):
    """The code with no lattice, its qubits shuffled and a random single-qubit gate on each."""
    rng = np.random.default_rng(seed)
    circuit = stim.Circuit()
    for qubit in range(code.num_qubits):
        circuit.append(rng.choice(gates), [qubit])
    table = stabrbm.PauliTable.from_paulis([row.after(circuit) for row in code.stabilizers.to_stim()])
    order = rng.permutation(code.num_qubits)
    return StabilizerCode(stabrbm.PauliTable(table.x[:, order], table.z[:, order], table.signs))


@given(groups())
def test_every_method_gives_a_state_that_stim_accepts(generators):
    code = StabilizerCode.from_paulis(generators)
    networks = {method: solve(code, method=method, radius=8) for method in ("auto", "local", "compact")}
    for rbm in networks.values():
        assert_fixed_by(rbm.state_vector(), generators)
        assert stabrbm.cross_check(rbm).ok
    assert networks["compact"].num_hidden <= code.num_qubits
    assert networks["auto"].num_weights == min(networks["local"].num_weights, networks["compact"].num_weights)


@given(seeds, st.integers(20, 150), st.sampled_from([1, 2, 3, 12]), st.sampled_from([1, 3]))
def test_larger_random_codes_pass_the_stim_check(seed, size, depth, radius):
    rng = np.random.default_rng(seed)
    generators = random_tableau(rng, size, depth * size).to_stabilizers()[: size - rng.integers(4)]
    rbm = solve(StabilizerCode.from_paulis(generators), radius=radius)
    assert stabrbm.cross_check(rbm, shots=3).ok


def test_a_large_dense_state_takes_at_most_one_neuron_a_qubit():
    code = StabilizerCode.from_stim(random_tableau(np.random.default_rng(0), 400, 20_000))
    for method in ("auto", "local"):
        rbm = solve(code, method=method)
        assert rbm.num_hidden <= 400
        assert stabrbm.cross_check(rbm, shots=3).ok


@pytest.mark.parametrize("method", ["auto", "local"])
@pytest.mark.parametrize("size", [3, 8, 40])
def test_the_papers_networks_are_beaten(size, method):
    toric = solve(make_code("toric2d", size=size), method=method)
    assert toric.num_hidden <= size**2 and toric.num_weights <= 4 * size**2
    assert solve(make_code("toric3d", size=size // 4 + 2), method=method).num_hidden <= 3 * (size // 4 + 2) ** 3
    chain = solve(make_code("cluster1d", size=size), method=method)
    assert chain.num_hidden <= size and chain.num_weights <= 2 * size
    assert solve(stabrbm.graph_code(nx.complete_graph(size)), method=method).num_hidden == 1


@pytest.mark.parametrize(("name", "size"), [("toric2d", 9), ("toric3d", 4), ("cluster2d", 7)])
def test_signs_and_phase_gates_cost_no_weights(name, size):
    code = make_code(name, size=size)
    rbm = solve(scrambled(code, 0, ("I", "X", "Z", "S", "S_DAG", "H_XY")), method="local")
    assert rbm.num_weights == solve(code, method="local").num_weights
    assert rbm.range == 1
    assert stabrbm.cross_check(rbm, shots=3).ok


def test_a_hub_of_ys_needs_no_neuron():
    assert solve(StabilizerCode.from_paulis([f"Y0*Y{qubit}" for qubit in range(1, 5000)])).num_hidden == 0


def test_long_neurons_in_a_plane_stay_far_below_n_squared():
    small, large = (solve(scrambled(WEN.build(size), 0)) for size in (50, 100))
    assert large.num_weights < 9 * small.num_weights  # N^2 would give 16
    assert large.num_weights < 200 * large.num_visible
    assert stabrbm.cross_check(small, shots=3).ok


def test_the_limit_on_weights_counts_what_is_left_after_cancelling(monkeypatch):
    size = solve(code := WEN.build(64)).num_weights
    monkeypatch.setattr(long_range, "_MAX_WEIGHTS", 1.3 * size)
    assert solve(code).num_weights == size
    monkeypatch.setattr(long_range, "_MAX_WEIGHTS", 0.7 * size)
    with pytest.raises(stabrbm.TooLargeError):
        solve(code)


def test_a_network_too_large_to_hold_is_refused_with_advice():
    code = WEN.build(600)
    with pytest.raises(stabrbm.TooLargeError, match="basis='search'"):
        solve(code)
    assert solve(code, basis="search").max_degree == 4


def test_a_lattice_is_solved_per_cell_with_couplings_beyond_the_generators_letters():
    # The toric code after a CZ between the two edges of each cell.
    cell = UnitCell(
        sites={"h": (0.5, 0), "v": (0, 0.5)},
        terms={"star": "Y h[0,0] v[0,0] X h[-1,0] v[0,-1] Z v[-1,0] h[0,-1]", "face": "Z h[0,0] h[0,1] v[0,0] v[1,0]"},
    )
    per_cell = set()
    for size in (6, 12):
        rbm = solve(cell.build(size), method="local")
        per_cell.add(rbm.num_weights / size**2)
        assert stabrbm.cross_check(rbm, shots=3).ok
    assert len(per_cell) == 1 and per_cell.pop() <= 10


@pytest.mark.parametrize("plain", [False, True])
def test_xzzx_has_a_witness_against_a_local_network(plain):
    code = scrambled(XZZX.build(12), 1) if plain else XZZX.build(12)
    with pytest.raises(NoLocalNetworkError, match="no local network exists within radius 3") as caught:
        solve(code, method="local")
    (witness,) = caught.value.witness.to_stim()
    assert witness.weight == len(witness.pauli_indices("Z")) == 24
    simulator = stim.TableauSimulator()
    simulator.set_state_from_stabilizers(code.stabilizers.to_stim(), allow_redundant=True, allow_underconstrained=True)
    assert simulator.peek_observable_expectation(witness) == 1
    assert solve(code, method="local", radius=6).num_hidden > 0
    assert stabrbm.cross_check(solve(code), shots=3).ok


def test_a_failure_without_a_witness_claims_only_the_grid():
    # An open cluster chain in the X basis has no Z-only stabilizer, but its couplings are long.
    rotation = stim.Circuit("H " + " ".join(map(str, range(40))))
    chain = [row.after(rotation) for row in make_code("cluster1d", size=40, periodic=False).stabilizers.to_stim()]
    with pytest.raises(NoLocalNetworkError, match=r"multiples of i\*pi/4") as caught:
        solve(StabilizerCode.from_paulis(chain), method="local")
    assert caught.value.proved and caught.value.witness is None


def test_the_default_keeps_local_what_can_be():
    xzzx = XZZX.build(10).stabilizers
    toric = make_code("toric2d", size=15).stabilizers
    moved = ["*".join(f"{factor[0]}{int(factor[1:]) + 100}" for factor in toric.text(k).split("*")) for k in range(450)]
    rbm = solve(StabilizerCode.from_paulis([xzzx.text(k) for k in range(100)] + moved))
    on_toric = np.diff(rbm.weights[:, 100:].indptr)
    assert rbm.method == "mixed"
    assert sorted(on_toric[on_toric > 0]) == [4] * 225


@pytest.mark.parametrize("size", [4, 10, (8, 12)])
def test_a_basis_makes_even_xzzx_local(size, tmp_path):
    code = XZZX.build(size)
    solve(code, method="local", basis="search").save(tmp_path / "xzzx.npz")
    rbm = stabrbm.load(tmp_path / "xzzx.npz")
    assert set(rbm.basis) == {"X", "Z"} and rbm.max_degree == 4 and rbm.range == 1
    assert stabrbm.certify(rbm).ok and stabrbm.cross_check(rbm, shots=3).ok
    assert not stabrbm.certify(stabrbm.RBM(rbm.visible_bias, rbm.hidden_bias, rbm.weights), code).ok


def test_a_periodic_basis_is_found_where_no_basis_makes_the_code_css():
    # The graph state of the triangular lattice, with X and Z exchanged.
    code = UnitCell(sites={"q": (0, 0)}, terms={"g": "Z q[0,0] X q[1,0] q[-1,0] q[0,1] q[0,-1] q[1,1] q[-1,-1]"}).build(
        14
    )
    rbm = solve(code, method="local", basis="search")
    assert rbm.basis == "X" * 196 and rbm.range == 1
    assert stabrbm.cross_check(rbm, shots=3).ok


@given(groups(max_qubits=6), seeds)
def test_any_basis_gives_the_same_code_space(generators, seed):
    basis = "".join(np.random.default_rng(seed).choice(list("XYZ"), len(generators[0])))
    rbm = solve(StabilizerCode.from_paulis(generators), basis=basis)
    assert_fixed_by(rbm.state_vector(), generators)
    assert_fixed_by(rbm.apply("Y0").apply("Y0").state_vector(), rbm.stabilizers().to_stim())
    assert stabrbm.cross_check(rbm).ok


@given(groups(max_qubits=7, complete=False), seeds, st.sampled_from(["auto", "local", "compact"]))
def test_labels_pick_the_logical_state(generators, seed, method):
    code = StabilizerCode.from_paulis(generators)
    labels = "".join(np.random.default_rng(seed).choice(list("01+-rl"), code.num_logicals))
    try:
        rbm = solve(code, logical=labels, method=method, radius=7)
    except NoLocalNetworkError:
        assert method == "local"
        return
    wanted = [
        {"0": z, "1": -z, "+": x, "-": -x, "r": 1j * x * z, "l": -1j * x * z}[label]
        for label, x, z in zip(labels, code.logical_x.to_stim(), code.logical_z.to_stim(), strict=True)
    ]
    assert_fixed_by(rbm.state_vector(), generators + wanted)
    assert rbm.logical_state == labels


@pytest.mark.parametrize("labels", ["".join(pair) for pair in itertools.product("0-r", "1+l")])
def test_a_logical_state_of_the_torus_adds_one_string_for_each_label_that_needs_it(labels):
    rbm = solve(make_code("toric2d", size=12), logical=labels)
    assert rbm.logical_state == labels
    assert rbm.num_weights == 4 * 144 + 12 * sum(label not in "+-" for label in labels)


def test_a_long_logical_string_is_a_witness():
    code = make_code("toric2d", size=12)
    assert solve(code, logical="-+", method="local").range == 1
    with pytest.raises(NoLocalNetworkError) as caught:
        solve(code, logical="+1", method="local")
    assert caught.value.witness == -code.logical_z[1]


def test_a_logical_bell_pair():
    code = make_code("toric2d", size=6)
    x, z = code.logical_x, code.logical_z
    for logical in (["XX", "-ZZ"], "X0*X1,-Z0*Z1", [x[0] * x[1], -(z[0] * z[1])]):
        rbm = solve(code, logical=logical)
        assert rbm.expectations([x[0] * x[1], z[0] * z[1], z[0]]).tolist() == [1, -1, 0]
        assert rbm.logical_state == "**"


@given(seeds)
def test_logical_amplitudes(seed):
    rng = np.random.default_rng(seed)
    code = scrambled(make_code("toric2d", size=2), seed)
    amplitudes = rng.normal(size=4) + 1j * rng.normal(size=4) if seed % 3 else 1j ** rng.integers(4, size=4)
    zero, (first, second) = solve(code, logical="00").state_vector(), map(matrix_of, code.logical_x.to_stim())
    expected = amplitudes @ [zero, first @ zero, second @ zero, first @ second @ zero]
    assert np.isclose(
        abs(np.vdot(solve(code, logical=amplitudes).state_vector(), expected)), np.linalg.norm(amplitudes)
    )


def test_a_magic_state_costs_three_neurons_and_is_certified():
    code = make_code("toric2d", size=10)
    rbm = solve(code, logical=[1, np.exp(0.25j * np.pi), 0.5, 2j])
    assert rbm.num_hidden == 103 and not rbm.is_exact
    assert stabrbm.certify(rbm).ok and stabrbm.cross_check(rbm, shots=3).ok
    assert stabrbm.cross_check(solve(make_code("toric2d", size=2), logical=[1e-9, 1, 1, 1])).ok
    assert len(rbm.apply("X0").syndrome().indices) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"logical": "0"}, "wrong length: 1 labels for 2 logical qubits"),
        ({"logical": "0q"}, "'q' is no logical label"),
        ({"logical": ["XI", "ZI"]}, r"logical operators 0 \(X0\) and 1 \(Z0\) anticommute"),
        ({"logical": ["XX", "-XX"]}, "is -I"),
        ({"logical": ["XXX"]}, "too many qubits"),
        ({"logical": ["X" + "_" * 17]}, "anticommutes with generator"),
        ({"logical": [1, 1, 1]}, "need 4 amplitudes"),
        ({"logical": [1, 0, 1, 1]}, "finite and non-zero"),
        ({"logical": [1, 1e-20, 1, 1]}, "amplitude 1 is under 1e-10"),
        ({"logical": 3}, "labels, Pauli strings or amplitudes"),
        ({"method": "fast"}, "no method 'fast'"),
        ({"radius": 0}, "at least 1"),
        ({"basis": "XZ"}, "each of the 18 qubits"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(StabrbmError, match=message):
        solve(make_code("toric2d", size=3), **options)
