import itertools
import pickle

import numpy as np
import pytest
import scipy.sparse
import stim
from hypothesis import given

from stabrbm import StabilizerCode, StabrbmError, TooLargeError, UnitCell
from tests.random_codes import groups, matrix_of

TORIC = UnitCell(
    sites={"h": (0.5, 0), "v": (0, 0.5)},
    terms={"star": "X h[0,0] h[-1,0] v[0,0] v[0,-1]", "face": "Z h[0,0] h[0,1] v[0,0] v[1,0]"},
)
XZZX = UnitCell(sites={"q": (0, 0)}, terms={"face": "X q[0,0] q[1,1] Z q[1,0] q[0,1]"})


@given(groups(max_qubits=6))
def test_computed_logicals_are_a_full_paired_set(generators):
    code = StabilizerCode.from_paulis(generators)
    projector = np.eye(2**code.num_qubits)
    for generator in generators:
        projector = (projector + matrix_of(generator) @ projector) / 2
    xs, zs = code.logical_x.to_stim(), code.logical_z.to_stim()
    assert 2**code.num_logicals == round(np.trace(projector).real) == 2 ** len(xs)
    assert all(logical.commutes(generator) for logical in xs + zs for generator in generators)
    for j, k in itertools.product(range(len(xs)), repeat=2):
        assert xs[j].commutes(xs[k]) and zs[j].commutes(zs[k])
        assert xs[j].commutes(zs[k]) == (j != k)


@given(groups())
def test_a_flipped_redundant_sign_is_refused(generators):
    with pytest.raises(StabrbmError, match="is -I"):
        StabilizerCode.from_paulis([*generators, -generators[0] * generators[-1]])


def test_one_contradiction_is_found_among_many_relations():
    generators = [f"Y{qubit}" for qubit in range(200)] * 2
    StabilizerCode.from_paulis(generators)
    generators[277] = "-Y77"
    with pytest.raises(StabrbmError, match=r"generators 77 \(Y77\) and 277 \(-Y77\) is -I"):
        StabilizerCode.from_paulis(generators)


@pytest.mark.parametrize("convert", [list, np.array, scipy.sparse.coo_matrix, lambda rows: np.array(rows, float)])
def test_css_matrices_of_any_type(convert):
    code = StabilizerCode.from_css(convert([[1, 1, 1, 1]]), convert([[1, 1, 0, 0]]), z_signs=[-1])
    assert code.stabilizers.to_stim() == [stim.PauliString("XXXX"), stim.PauliString("-ZZ__")]


def test_a_css_half_may_be_empty():
    assert StabilizerCode.from_css([], [[1, 1, 0], [0, 1, 1]]).num_logicals == 1


def test_stim_tableaus_and_circuits():
    circuit = stim.Circuit("H 0\nCX 0 1\nS 1\nX 0")
    for source in (circuit, circuit.to_tableau()):
        found = stim.Tableau.from_stabilizers(StabilizerCode.from_stim(source).stabilizers.to_stim())
        assert found.to_stabilizers(canonicalize=True) == circuit.to_tableau().to_stabilizers(canonicalize=True)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: StabilizerCode.from_paulis(["ZZI", "IZZ", "XII"]), r"0 \(Z0\*Z1\) and 2 \(X0\) anticommute"),
        (lambda: StabilizerCode.from_paulis(["XX", "ZZ", "YY"]), r"0 \(X0\*X1\), 1 .* and 2 .* is -I"),
        (lambda: StabilizerCode.from_paulis(["XX", "-II"]), "generator 1 .* is -I"),
        (lambda: StabilizerCode.from_paulis(["iXX"]), "imaginary sign"),
        (lambda: StabilizerCode.from_paulis([stim.PauliString("-iZ")]), "imaginary sign"),
        (lambda: StabilizerCode.from_paulis(["XX", "ZZZ"]), "ragged"),
        (lambda: StabilizerCode.from_paulis([]), "at least one qubit"),
        (lambda: StabilizerCode.from_paulis(["X1000000000000"]), "too large"),
        (lambda: StabilizerCode.from_css([[1, 1], [1]], [[1, 1]]), "hx has ragged rows"),
        (lambda: StabilizerCode.from_css([[1, 1]], [[1, 2]]), "hz is not binary: it has 2 at row 0, column 1"),
        (lambda: StabilizerCode.from_css([[1, np.nan]], [[1, 1]]), "hx is not binary"),
        (lambda: StabilizerCode.from_css([[1, 1]], [[1, 1, 0]]), "2 columns and hz has 3"),
        (lambda: StabilizerCode.from_css([[1, 1]], [[1, 1], [0, 1]]), "row 0 of hx and row 1 of hz"),
        (lambda: StabilizerCode.from_paulis(["ZZ"], logical_x=["XI"], logical_z=["ZI"]), "with generator 0"),
        (lambda: StabilizerCode.from_paulis(["ZZ"], logical_x=["XX"], logical_z=["ZZ"]), "pair must anticommute"),
        (lambda: StabilizerCode.from_paulis(["ZZI"], logical_x=["XXI"], logical_z=["ZII"]), "2 logical qubits"),
        (lambda: TORIC.build(1), "wraps onto itself"),
        (lambda: TORIC.build(0), "positive whole number"),
        (lambda: TORIC.build((2, 3, 4)), "2 axes"),
        (lambda: XZZX.build(4, periodic=False, boundary="truncate"), "anticommute"),
        (lambda: UnitCell(sites={"q": (0,)}, terms={"a": "X r[0]"}), "no site 'r'"),
        (lambda: UnitCell(sites={"q": (0,)}, terms={"a": "q[0]"}), "cannot read"),
        (lambda: UnitCell(sites={"q": (0,)}, terms={"a": "- Z q[0] q[1]"}).build(3), "is -I"),
        (
            lambda: UnitCell(sites={"q": (0,)}, terms={"a": "X q[0]", "b": "Z q[2]"}),
            r"'a' anticommutes with term 'b' at the offset \(-2,\)",
        ),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(StabrbmError, match=message):
        build()


def test_a_huge_lattice_is_refused_before_it_is_built():
    with pytest.raises(TooLargeError):
        TORIC.build(10**6)


def test_a_lattice_code_has_the_translates_of_its_terms():
    code = TORIC.build((3, 4))
    lattice, star = code.lattice, code.stabilizers[6]
    expected = [*lattice.qubits("h", [(1, 2), (0, 2)]), *lattice.qubits("v", [(1, 2), (1, 1)])]
    assert sorted(expected) == star.x.indices.tolist()
    assert code.generator_name(6) == "generator 6, star at (1, 2)"
    assert np.array_equal(code.coordinates[star.x.indices].mean(axis=0), (1, 2))
    assert sorted(lattice.translations()[6][code.stabilizers[0].x.indices]) == sorted(expected)
    assert code.num_logicals == 2


def test_open_boundaries_drop_or_truncate():
    cell = UnitCell(sites={"q": (0,)}, terms={"zxz": "Z q[-1] q[1] X q[0]"})
    texts = [
        [str(row) for row in cell.build(3, periodic=False, boundary=boundary).stabilizers.to_stim()]
        for boundary in ("drop", "truncate")
    ]
    assert texts == [["+ZXZ"], ["+XZ_", "+ZXZ", "+_ZX"]]


def test_given_logicals_survive_pickling():
    code = StabilizerCode.from_paulis(["ZZ"], logicals=lambda: (["-YY"], ["IZ"]))
    assert pickle.loads(pickle.dumps(code)).logical_x.text(0) == "-Y0*Y1"
