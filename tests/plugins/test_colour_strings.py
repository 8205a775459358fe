"""A plugin whose anyons step across two qubits, from positions that are no binary fractions."""

import numpy as np
import pytest

import stabrbm
from stabrbm import Anyon, CodeFamily, Operators, StabrbmError, UnitCell

# The faces of a honeycomb lie on a triangular lattice, with a qubit in each triangle.
HEXAGON = "up[0,0] up[-1,0] up[0,-1] down[-1,0] down[0,-1] down[-1,-1]"
CELL = UnitCell(
    sites={"up": (0.1 + 1 / 3, 0.1 + 1 / 3), "down": (0.1 + 2 / 3, 0.1 + 2 / 3)},
    terms={"x": f"X {HEXAGON}", "z": f"Z {HEXAGON}"},
)
STEPS = [(1, 1), (2, -1)]


def operators(**options):
    anyon = Anyon(position=(0.1, 0.1), steps=dict.fromkeys(STEPS, "X"), **options)
    return Operators(CELL.build(9), family=CodeFamily("honeycomb", CELL.build, anyons={"red": anyon}))


def test_a_step_may_cross_several_qubits():
    make = operators(qubits={step: np.outer([1 / 3, 2 / 3], step) for step in STEPS})
    string, rbm = make.between("red", (1, 1), (5, 2)), stabrbm.solve(make.code)
    assert string.x.nnz == 6
    np.testing.assert_allclose(rbm.apply(string).syndrome().coordinates, [(1.1, 1.1), (5.1, 2.1)])
    assert make.between("red", *string.ends) == string
    assert rbm.expectation(make.loop("red", (3, 3), (2, 1))) == 1


def test_an_anyon_that_meets_no_qubit_is_refused():
    with pytest.raises(StabrbmError, match="no qubit lies halfway"):
        operators().between("red", (1, 1), (2, 2))
