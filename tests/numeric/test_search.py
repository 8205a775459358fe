"""The numeric method finds the right state, by Stim's account, for codes with and without a lattice."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import stabrbm
from stabrbm import PauliTable, StabilizerCode, UnitCell, make_code
from tests.random_codes import assert_fixed_by, groups, random_tableau, seeds

STAR, PLAQUETTE = "h[0,0] h[-1,0] v[0,0] v[0,-1]", "h[0,0] h[0,1] v[0,0] v[1,0]"


def search(code, **options):
    return stabrbm.solve(code, method="numeric", **options)


def assert_is_state_of(rbm, code):
    assert rbm.method == "numeric" and rbm.is_exact
    if code.num_qubits <= 9:
        assert_fixed_by(rbm.state_vector(), code.stabilizers.to_stim())
    else:
        assert stabrbm.cross_check(rbm).ok


def supports(rbm):
    return [set(row) for row in np.split(rbm.weights.indices, rbm.weights.indptr[1:-1])]


@pytest.mark.parametrize("family", ["cluster1d", "toric2d", "toric3d"])
def test_the_papers_codes_succeed_for_twenty_seeds(family):
    code = make_code(family)
    for seed in range(20):
        rbm = search(code, seed=seed)
        assert_is_state_of(rbm, code)
        assert "tied by translation" in rbm.note and rbm.num_hidden <= code.num_qubits and rbm.max_degree <= 4


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        ("cluster1d", {"size": 3}),
        ("cluster1d", {"size": 1, "periodic": False}),
        ("cluster1d", {"size": 8, "periodic": False}),
        ("cluster1d", {"size": 7, "periodic": False, "edge_modes": True}),
        ("cluster2d", {"size": 3}),
        ("cluster2d", {"size": (2, 4), "periodic": False}),
        ("cluster3d", {"size": 3}),
        ("toric2d", {"size": 2}),
        ("toric2d", {"size": (2, 5)}),
        ("toric3d", {"size": (2, 3, 4)}),
        ("xcube", {}),
        ("haah", {"size": 2}),
        ("bivariate-bicycle", {}),
        ("surface", {"size": 4}),
        ("color", {"size": 5}),
        ("five-qubit", {}),
        ("steane", {}),
        ("shor", {}),
        ("ghz", {"size": 6}),
    ],
    ids=str,
)
def test_families_at_awkward_sizes(family, parameters):
    code = make_code(family, **parameters)
    assert_is_state_of(search(code), code)


@pytest.mark.parametrize(("family", "sizes"), [("cluster1d", (5, 50_000)), ("toric3d", (2, 20))])
def test_the_fits_do_not_depend_on_the_size_of_the_lattice(family, sizes):
    small, large = [], []
    for size, lines in zip(sizes, (small, large), strict=True):
        assert stabrbm.certify(search(make_code(family, size=size), progress=lines.append))
    assert small == large != []


@pytest.mark.parametrize("term", ["- Z q[-1] q[1] Y q[0]", "Z q[-1] q[2] X q[0] q[1]", "- Y q[0]", "- Z q[0] q[1]"])
def test_unit_cells_with_signs_and_y(term):
    code = UnitCell(sites={"q": (0,)}, terms={"term": term}).build(8)
    assert_is_state_of(search(code), code)


@pytest.mark.parametrize("boundary", ["drop", "truncate"])
def test_checks_at_an_open_edge_are_kept_only_if_the_code_has_them(boundary):
    code = UnitCell(sites={"q": (0,)}, terms={"pair": "Z q[0] q[1]"}).build(6, periodic=False, boundary=boundary)
    rbm = search(code)
    assert_is_state_of(rbm, code)
    assert rbm.expectation("Z0") == (boundary == "truncate")


def test_weights_are_untied_where_no_tied_network_is_found():
    code = UnitCell(sites={"q": (0,)}, terms={"xzx": "X q[-1] q[1] Z q[0]"}).build(5)  # a Z check round the ring
    rbm = search(code)
    assert_is_state_of(rbm, code)
    assert "untied" in rbm.note


@settings(max_examples=30)
@given(groups(max_qubits=7), seeds)
def test_random_signed_groups(generators, seed):
    assert_fixed_by(search(StabilizerCode.from_paulis(generators), seed=seed).state_vector(), generators)


def test_a_dense_state_of_seven_qubits():
    code = StabilizerCode.from_stim(random_tableau(np.random.default_rng(1), 7, 200))
    assert_is_state_of(search(code), code)


def test_zeros_that_only_products_of_generators_ask_for():
    paulis = ["-Z______", "+_X___ZZ", "+__Y__Z_", "-_X_ZXZZ", "-___YYZ_", "-___YY__", "-_X___Z_"]
    code = StabilizerCode.from_paulis(paulis)
    assert_is_state_of(search(code), code)


@pytest.mark.parametrize("graph", [nx.complete_graph(6), nx.star_graph(8), nx.petersen_graph()], ids=str)
def test_graph_states(graph):
    code = stabrbm.graph_code(graph)
    assert_is_state_of(search(code), code)


def test_a_toric_code_with_anyons_given_as_plain_matrices():
    table = make_code("toric2d", size=3).stabilizers
    errors = table.anticommutation(PauliTable.from_paulis(["Y0*Z7*X10"], 18)).toarray().ravel()
    code = StabilizerCode(PauliTable(table.x, table.z, np.where(errors, -1, 1)))
    assert_is_state_of(search(code), code)


def test_a_logical_state_can_be_chosen():
    assert search(make_code("five-qubit"), logical="1").logical_state == "1"


def test_the_seed_fixes_the_network():
    code = make_code("five-qubit")
    first, again, *others = (search(code, seed=seed) for seed in (3, 3, 4, 5, 6))

    def listed(rbm):
        return rbm.visible_bias.tolist(), rbm.hidden_bias.tolist(), rbm.weights.toarray().tolist(), rbm.note

    assert listed(first) == listed(again)
    assert any(listed(first)[:3] != listed(other)[:3] for other in others)


def test_the_papers_fields_for_the_toric_code():
    code = make_code("toric2d", size=3)
    rbm = search(code, fields=[STAR, PLAQUETTE])
    assert_is_state_of(rbm, code)
    assert (rbm.num_hidden, rbm.num_weights) == (9, 36)


@pytest.mark.parametrize("fields", [["q[0] q[1]"], [[k, (k + 1) % 6] for k in range(6)]])
def test_stated_fields_bound_every_neuron(fields):
    code = make_code("cluster1d", size=6)
    rbm = search(code, fields=fields)
    assert_is_state_of(rbm, code)
    assert sorted(map(sorted, supports(rbm))) == sorted(sorted([k, (k + 1) % 6]) for k in range(6))


def test_a_stated_field_takes_more_neurons_if_one_is_too_few():
    code = StabilizerCode.from_paulis(["XZ_", "ZXZ", "_ZX"])
    rbm = search(code, fields=[range(3)])
    assert_is_state_of(rbm, code)
    assert rbm.num_hidden >= 2
