"""Haah's cubic code."""

from stabrbm import CodeFamily, Size, StabilizerCode, UnitCell, hookimpl

CELL = UnitCell(
    sites={"a": (0, 0, 0), "b": (0, 0, 0)},
    terms={
        "x_cube": "X a[0,0,0] a[1,0,0] a[0,1,0] a[0,0,1] b[0,0,0] b[1,1,0] b[0,1,1] b[1,0,1]",
        "z_cube": "Z a[1,1,1] a[0,0,1] a[1,0,0] a[0,1,0] b[1,1,1] b[0,1,1] b[1,0,1] b[1,1,0]",
    },
)


def build(size: Size = 3) -> StabilizerCode:
    """Haah's cubic code: two qubits on each vertex of a cubic torus, and no string operators.

    The number of logical qubits jumps with the size: 4L - 2 where L is a power of 2, and 2 for most odd L.
    Its logical operators are fractal, and are computed when asked for.
    """
    return CELL.build(size)


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [CodeFamily("haah", build, source="Haah, arXiv:1101.1962", examples=[{"size": 6}, {"size": 2}, {"size": 3}])]
