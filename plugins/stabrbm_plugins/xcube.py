"""The X-cube fracton model."""

from collections.abc import Sequence

import numpy as np

import stabrbm
from stabrbm import Anyon, CodeFamily, Lattice, PauliTable, StringOperator, UnitCell, paulis_on, qubit_grids
from stabrbm_plugins._cubic import EDGES, Sheet

CELL = UnitCell(
    sites=EDGES,
    terms={
        "cube": "X x[0,0,0] x[0,1,0] x[0,0,1] x[0,1,1] y[0,0,0] y[1,0,0] y[0,0,1] y[1,0,1] "
        "z[0,0,0] z[1,0,0] z[0,1,0] z[1,1,0]",
        "cross_xy": "Z x[0,0,0] x[-1,0,0] y[0,0,0] y[0,-1,0]",
        "cross_yz": "Z y[0,0,0] y[0,-1,0] z[0,0,0] z[0,0,-1]",
        "cross_zx": "Z z[0,0,0] z[0,0,-1] x[0,0,0] x[-1,0,0]",
    },
)
LINEONS = {
    "lineon_x": Anyon(position=(0, 0, 0), steps={(1, 0, 0): "X"}),
    "lineon_y": Anyon(position=(0, 0, 0), steps={(0, 1, 0): "X"}),
    "lineon_z": Anyon(position=(0, 0, 0), steps={(0, 0, 1): "X"}),
}


def build(size: stabrbm.Size = 3) -> stabrbm.StabilizerCode:
    """The X-cube model: qubits on the edges of a cubic torus, X on cubes and Z on flat crosses.

    It has 2 (Lx + Ly + Lz) - 3 logical qubits.
    """
    return CELL.build(size, logicals=logicals)


def logicals(lattice: Lattice) -> tuple[PauliTable, PauliTable]:
    """Logical Z is a ladder of parallel edges around the torus. Logical X is one or two straight lines across it."""
    lines, ladders = [], []
    for axis, grid in enumerate(qubit_grids(lattice)):
        edges = np.moveaxis(grid, axis, 0)
        lines += [*edges[:, :, 0].T, *(edges[:, 0, [0, depth]] for depth in range(1, edges.shape[2]))]
        ladders += [*edges[0], *edges[0].T[1:]]
    return paulis_on("X", lines, lattice.num_qubits), paulis_on("Z", ladders, lattice.num_qubits)


def membrane(
    code: stabrbm.StabilizerCode, corner: Sequence[int] = (0, 0, 0), sides: Sequence[int] = (1, 1, 0)
) -> StringOperator:
    """Z on the edges that rise from a rectangle of vertices. It leaves a fracton in the cube at each corner.

    `sides` counts the vertices along each axis, and is 0 along the normal.
    """
    sheet = Sheet(code, corner, sides)
    return StringOperator(sheet.operator("Z"), kind="membrane", ends=sheet.points(*sheet.rims))


@stabrbm.hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "xcube",
            build,
            source="Vijay, Haah and Fu, arXiv:1603.04442",
            examples=[{"size": 6}, {"size": (2, 3, 4)}],
            anyons=LINEONS,
            operators={"membrane": membrane},
        )
    ]
