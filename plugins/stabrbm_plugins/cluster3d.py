"""The cluster state of the cubic lattice."""

from typing import Annotated

from stabrbm import CodeFamily, Size, StabilizerCode, UnitCell, hookimpl

CELL = UnitCell(
    sites={"q": (0, 0, 0)},
    terms={"vertex": "X q[0,0,0] Z q[1,0,0] q[-1,0,0] q[0,1,0] q[0,-1,0] q[0,0,1] q[0,0,-1]"},
)


def build(size: Size = 3, periodic: Annotated[bool, "a torus, or else an open box"] = True) -> StabilizerCode:
    """The 3D cluster state: X on a vertex of the cubic lattice times Z on its six neighbours."""
    return CELL.build(size, periodic=periodic, boundary="truncate")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "cluster3d",
            build,
            source="Briegel and Raussendorf (2001)",
            examples=[{"size": 6}, {"size": (2, 2, 3), "periodic": False}],
        )
    ]
