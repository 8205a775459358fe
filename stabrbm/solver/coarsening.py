"""Sums of rows on ever coarser scales, as in multigrid. Most of their duals are short."""

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2

_MAX_GROWTH = 24  # given rows in a coarsened one, on average
_MAX_WORK = 60  # passes over the given rows, for a thorough coarsening
_SHORTENINGS = 3  # in each round


def coarsened(flips: Csr, *, thorough: bool = False) -> Csr:
    """Which rows of `flips` to sum. The sums have the same span.

    Each round sets aside rows that do not touch, and clears one spin of each from the rest. Along a line of L spins
    this leaves L / n duals of length n, where the rows as given have L of length L. In a plane the rest grows heavier
    with each round until the rounds stall, unless it is `thorough` and shortens that rest again.
    """
    count, rng = flips.shape[0], np.random.default_rng(0)
    rows, products = _filled(flips, gf2.units(np.arange(count), count))
    done, work = [], 0
    while rows.shape[0] and products.nnz <= _MAX_GROWTH * count and rows.nnz <= 2 * flips.nnz:
        chosen, pivots = _apart(rows, products, rng)
        work += rows.nnz
        is_spent, has_stalled = work > _MAX_WORK * flips.nnz, 50 * len(pivots) < len(chosen)
        if is_spent if thorough else has_stalled:
            break
        done.append(gf2.take(products, chosen))
        uses = gf2.take_columns(gf2.take(rows, ~chosen), pivots)
        rows, products = _filled(
            *(gf2.add(gf2.take(each, ~chosen), gf2.matmul(uses, gf2.take(each, chosen))) for each in (rows, products))
        )
        if thorough:
            rows, products = _shortened(rows, products)
    return gf2.vstack([*done, products])


def _filled(rows: Csr, products: Csr) -> tuple[Csr, Csr]:
    is_filled = gf2.weights(rows) > 0
    return gf2.take(rows, is_filled), gf2.take(products, is_filled)


def _apart(rows: Csr, products: Csr, rng: np.random.Generator) -> tuple[Array, Array]:
    """A mask of rows that share no spin and cause little fill-in, and the least crowded spin of each."""
    starts, owners = rows.indptr[:-1], gf2.entry_rows(rows)
    crowding = gf2.column_weights(rows)[rows.indices]
    fewest, pivots = np.divmod(np.minimum.reduceat(crowding * rows.shape[1] + rows.indices, starts), rows.shape[1])
    priority = (fewest - 1) * (gf2.weights(rows) - 1) + np.log2(gf2.weights(products)) + rng.random(len(starts))
    best = np.full(rows.shape[1], np.inf)
    np.minimum.at(best, rows.indices, priority[owners])
    chosen = np.minimum.reduceat(best[rows.indices], starts) == priority
    return chosen, pivots[chosen]


def _shortened(rows: Csr, products: Csr) -> tuple[Csr, Csr]:
    """Add to each row the one that shortens it most. Only a lighter or earlier one may serve, so the span is kept."""
    for _ in range(_SHORTENINGS):
        sizes, counted = gf2.weights(rows), rows.astype(np.int32)
        shared, rank = (counted @ counted.T).tocoo(), np.argsort(np.argsort(sizes, kind="stable"))
        gains = 2 * shared.data - sizes[shared.col]
        helps = (gains > 0) & (rank[shared.col] < rank[shared.row])
        if not helps.any():
            break
        targets, helpers = shared.row[helps], shared.col[helps]
        order = np.lexsort((gf2.weights(products)[helpers], -gains[helps], targets))
        best = order[np.unique(targets[order], return_index=True)[1]]
        uses = gf2.from_entries(targets[best], helpers[best], (len(sizes), len(sizes)))
        rows, products = _filled(*(gf2.add(each, gf2.matmul(uses, each)) for each in (rows, products)))
    return rows, products
