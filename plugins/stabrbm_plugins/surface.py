"""The surface code with open boundaries, planar or rotated."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from stabrbm import Anyon, CodeFamily, PauliTable, StabilizerCode, StabrbmError, hookimpl, paulis_on, require_size
from stabrbm_plugins import toric2d
from stabrbm_plugins._patches import neighbours, number

CROSS = [(1, 0), (-1, 0), (0, 1), (0, -1)]
DIAGONALS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
ROTATED_ANYONS = {
    "e": Anyon(position=(0, 0), steps={(1, 1): "Z", (1, -1): "Z"}, where=lambda x, y: (x + y) % 2 == 0),
    "m": Anyon(position=(0, 0), steps={(1, 1): "X", (1, -1): "X"}, where=lambda x, y: (x + y) % 2 == 1),
}


def build(
    size: Annotated[int | tuple[int, int], "the distance, or the weights of logical Z and X, as 3x5"] = 3,
    rotated: Annotated[bool, "the layout with d^2 qubits, in place of d^2 + (d - 1)^2"] = False,
) -> StabilizerCode:
    """The surface code on an open patch, with one logical qubit.

    Logical Z runs along the first axis, and logical X along the second. Charges e leave through the edges where
    Z ends, and fluxes m through the other two.
    """
    width, height = (size, size) if isinstance(size, int) else size
    if min(width, height) < 2:
        raise StabrbmError(f"the distance must be 2 or more, not {min(width, height)}")
    require_size((2 - rotated) * width * height, 8 * width * height)
    # Points are counted in half steps, so that qubits and checks all lie on one integer grid.
    x, y = np.indices((2 * width + 1, 2 * height + 1))
    between_sides, between_ends = (x > 0) & (x < 2 * width), (y > 0) & (y < 2 * height)
    if rotated:
        is_vertex = (x % 2 == 0) & (y % 2 == 0)
        x_checks = is_vertex & ((x + y) % 4 == 0) & between_sides
        z_checks = is_vertex & ((x + y) % 4 == 2) & between_ends
        return _patch((x % 2 == 1) & (y % 2 == 1), x_checks, z_checks, DIAGONALS)
    inside = between_sides & (y < 2 * height - 1)
    x_checks, z_checks = (inside & (x % 2 == parity) & (y % 2 == parity) for parity in (0, 1))
    return _patch(inside & ((x + y) % 2 == 1), x_checks, z_checks, CROSS)


def _patch(is_qubit: NDArray[Any], x_checks: NDArray[Any], z_checks: NDArray[Any], around: Any) -> StabilizerCode:
    qubits, places = number(is_qubit), np.argwhere(is_qubit) / 2
    checks = [
        paulis_on(letter, neighbours(qubits, centres, around), len(places))
        for letter, centres in (("X", x_checks), ("Z", z_checks))
    ]

    def logicals() -> tuple[PauliTable, PauliTable]:
        left, bottom = map(np.flatnonzero, (places == places.min(axis=0)).T)
        return paulis_on("X", [left], len(places)), paulis_on("Z", [bottom], len(places))

    return StabilizerCode(checks, logicals=logicals, coordinates=places)


def anyons(code: StabilizerCode) -> Mapping[str, Anyon]:
    return ROTATED_ANYONS if code.parameters["rotated"] else toric2d.ANYONS


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "surface",
            build,
            source="Bravyi and Kitaev, arXiv:quant-ph/9811052",
            examples=[{"size": 11}, {"size": 11, "rotated": True}, {"size": (2, 3)}, {"size": (4, 3), "rotated": True}],
            anyons=anyons,
        )
    ]
