"""The cluster state of the square lattice."""

from typing import Annotated

from stabrbm import CodeFamily, Size, StabilizerCode, UnitCell, hookimpl

CELL = UnitCell(sites={"q": (0, 0)}, terms={"vertex": "X q[0,0] Z q[1,0] q[-1,0] q[0,1] q[0,-1]"})


def build(size: Size = 4, periodic: Annotated[bool, "a torus, or else an open square"] = True) -> StabilizerCode:
    """The 2D cluster state: X on a vertex times Z on its four neighbours."""
    return CELL.build(size, periodic=periodic, boundary="truncate")


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "cluster2d",
            build,
            source="Briegel and Raussendorf (2001)",
            examples=[{"size": 12}, {"size": (3, 4), "periodic": False}],
        )
    ]
