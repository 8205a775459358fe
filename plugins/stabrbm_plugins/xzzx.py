"""The XZZX code on a torus."""

import math

import numpy as np

import stabrbm
from stabrbm import Anyon, CodeFamily, Lattice, PauliTable, UnitCell, paulis_on, qubit_grids

CELL = UnitCell(sites={"q": (0, 0)}, terms={"face": "X q[0,0] q[1,1] Z q[1,0] q[0,1]"})
DEFECT = Anyon(position=(0.5, 0.5), steps={(1, 1): "Z", (1, -1): "X"})


def build(size: stabrbm.Size = 4) -> stabrbm.StabilizerCode:
    """The XZZX code: qubits on the vertices of a square torus, and X Z Z X on every face.

    It has two logical qubits if both sides are even, and otherwise one.
    """
    return CELL.build(size, logicals=logicals)


def logicals(lattice: Lattice) -> tuple[PauliTable, PauliTable]:
    """Logical Z winds along a diagonal. Logical X is a straight line: X Z X Z ..., or all Y if a side is odd."""
    (qubits,), count = qubit_grids(lattice), lattice.num_qubits
    num_diagonals = math.gcd(*lattice.shape)
    x, y = np.indices(lattice.shape)
    diagonals = [qubits[(x - y) % num_diagonals == which] for which in (0, 1)]
    # The line must meet a diagonal an odd number of times.
    line = qubits[:, 0] if lattice.shape[0] // num_diagonals % 2 else qubits[0]
    if num_diagonals % 2:
        return paulis_on("Y", [line], count), paulis_on("Z", diagonals[:1], count)
    halves = [line[0::2], line[1::2]]
    return paulis_on("X", halves, count) * paulis_on("Z", halves[::-1], count), paulis_on("Z", diagonals, count)


@stabrbm.hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "xzzx",
            build,
            source="Bonilla Ataides et al., arXiv:2009.07851",
            examples=[{"size": 16}, {"size": 3}, {"size": (4, 6)}, {"size": (4, 3)}],
            anyons={"defect": DEFECT},
        )
    ]
