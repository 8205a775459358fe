"""Checks that a table of generators fixes some state."""

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2, packed
from stabrbm.algebra.elimination import Elimination
from stabrbm.algebra.pauli import PauliTable
from stabrbm.errors import StabrbmError


class AnticommutingError(StabrbmError):
    """Two `rows` of a table, which holds `what`, anticommute."""

    what: str
    rows: tuple[int, int]


def require_commuting(table: PauliTable, what: str = "generators") -> None:
    clashes = table.anticommutation(table)
    if clashes.nnz:
        first, second = gf2.first_entry(clashes)
        error = AnticommutingError(
            f"{what} {first} ({table.brief(first)}) and {second} ({table.brief(second)}) anticommute"
        )
        error.what, error.rows = what, (first, second)
        raise error


def require_no_minus_identity(table: PauliTable, what: str = "generator") -> None:
    """Refuse commuting generators if some of them multiply to -I."""
    rows = _find_minus_identity(table)
    if rows is None:
        return
    listed = [f"{row} ({table.brief(row)})" for row in rows[:6]]
    if len(rows) > len(listed):
        listed.append(f"{len(rows) - len(listed)} more")
    if len(rows) == 1:
        raise StabrbmError(f"{what} {listed[0]} is -I, which fixes no state")
    raise StabrbmError(f"the product of {what}s {', '.join(listed[:-1])} and {listed[-1]} is -I, so they fix no state")


def _find_minus_identity(table: PauliTable) -> Array | None:
    if table.is_css and (table.signs > 0).all():
        return None
    if not gf2.is_dense(table.x) and gf2.row_sums(table.x, gf2.column_weights(table.x)[table.x.indices] == 1).all():
        return None  # each row flips a qubit of its own, as in a graph state
    by_row = Elimination(gf2.vstack([gf2.transpose(table.x), gf2.transpose(table.z)]))
    free = by_row.free_columns
    if not len(free):
        return None

    def negative(choices: Array) -> tuple[Array, Array]:
        """Complete 64 choices of free rows to relations; give those whose product is -I, with their choices."""
        values = packed.zeros(len(table), 64)
        values[free] = choices
        relations = gf2.transpose(gf2.unpack(by_row.complete(values), 64))
        lanes = np.flatnonzero(table.product_phases(relations))
        if not len(lanes):
            return lanes, lanes
        lane = lanes[gf2.weights(relations)[lanes].argmin()]
        return gf2.support(relations, lane), np.flatnonzero(choices[:, 0] >> np.uint64(lane) & np.uint64(1))

    # The sign is a homomorphism on relations. Many are tested by random sums, then narrowed down to one.
    suspects = np.arange(len(free))
    if len(free) > 64:
        _, suspects = negative(packed.random(np.random.default_rng(0), len(free), 1))
    while len(suspects):
        choices = packed.zeros(len(free), 64)
        choices[suspects, 0] = np.uint64(1) << (np.arange(len(suspects), dtype=np.uint64) % np.uint64(64))
        rows, suspects = negative(choices)
        if len(suspects) == 1:
            return rows
    return None
