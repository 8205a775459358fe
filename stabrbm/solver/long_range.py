"""Long cliques for what local couplings leave undone, as few and as light as can be found cheaply."""

import numpy as np
from scipy import sparse

from stabrbm._types import Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.errors import TooLargeError
from stabrbm.solver import cliques
from stabrbm.solver.draft import linear_for

_PEELED_UP_TO = 1024  # generators that need long couplings
_MAX_WEIGHTS = 30_000_000
_MAX_GROWTH = 24  # generators in a coarsened one, on average


def long_cliques(flips: Csr, residues: Csr) -> Csr:
    """Cliques whose B has u'Bu* = residue.u* for every two rows.

    Independent rows have dual Z strings, each of which anticommutes with one of them alone. So the wanted values are
    covered by cliques of rows, and each becomes the sum of its members' duals.
    """
    products = _coarsened(flips)
    coarse = gf2.matmul(products, flips)
    reduced = Elimination(coarse)
    rows = reduced.basis_rows
    basis = gf2.take(products, rows)
    wanted = gf2.matmul(gf2.matmul(gf2.take(coarse, rows), gf2.transpose(residues)), gf2.transpose(basis))
    active = np.flatnonzero(gf2.weights(wanted))
    trial = rows[active[:: len(active) // 64 + 1]]
    estimate = reduced.solutions(targets=gf2.units(trial, coarse.shape[0])).nnz * len(active) // max(len(trial), 1)
    if estimate > _MAX_WEIGHTS:
        raise TooLargeError(
            f"no local network was found, and one with long neurons is too large, at over {estimate:,} weights: "
            "try basis='search'"
        )
    duals = reduced.solutions(targets=gf2.units(rows[active], coarse.shape[0]))
    order = np.lexsort((-gf2.weights(wanted)[active], -gf2.weights(duals)))
    wanted, duals = gf2.take_columns(gf2.take(wanted, active[order]), active[order]), gf2.take(duals, order)

    options = []
    for method in [cliques.cover, _stars] + [cliques.peel] * (len(active) <= _PEELED_UP_TO):
        groups = method(wanted)
        singles = gf2.units(np.flatnonzero(linear_for(groups, wanted.diagonal())), len(active))
        options.append(gf2.unpaired_rows(gf2.vstack([groups, singles])))
    best = min(options, key=lambda groups: gf2.product_terms(groups, duals))
    return gf2.unpaired_rows(gf2.matmul(best, duals))


def _stars(couplings: Csr) -> Csr:
    """For each row, the clique of its later neighbours with it, and the one without it."""
    later = gf2.odd_part(sparse.triu(couplings, 1, format="csr"))
    has_later = np.flatnonzero(gf2.weights(later))
    later = gf2.take(later, has_later)
    return gf2.vstack([later, gf2.add(later, gf2.units(has_later, couplings.shape[1]))])


def _coarsened(flips: Csr) -> Csr:
    """Sums of rows with the same span, on ever coarser scales, as in multigrid. Most of their duals are short.

    Each round sets aside rows that do not touch, and clears one spin of each from the rest. Along a line of L spins
    this leaves L / n duals of length n, where the rows as given have L of length L.
    """
    count, rng = flips.shape[0], np.random.default_rng(0)
    filled = np.flatnonzero(gf2.weights(flips))
    rows, products, done = gf2.take(flips, filled), gf2.units(filled, count), []
    while rows.shape[0] and products.nnz <= _MAX_GROWTH * count and rows.nnz <= 2 * flips.nnz:
        starts, owners = rows.indptr[:-1], gf2.entry_rows(rows)
        crowding = gf2.column_weights(rows)[rows.indices]
        fewest, pivots = np.divmod(np.minimum.reduceat(crowding * rows.shape[1] + rows.indices, starts), rows.shape[1])
        priority = (fewest - 1) * (gf2.weights(rows) - 1) + np.log2(gf2.weights(products)) + rng.random(len(starts))
        best = np.full(rows.shape[1], np.inf)
        np.minimum.at(best, rows.indices, priority[owners])
        chosen = np.minimum.reduceat(best[rows.indices], starts) == priority
        if 50 * np.count_nonzero(chosen) < len(chosen):
            break
        done.append(gf2.take(products, chosen))
        uses = gf2.take_columns(gf2.take(rows, ~chosen), pivots[chosen])
        rows, products = (
            gf2.add(gf2.take(each, ~chosen), gf2.matmul(uses, gf2.take(each, chosen))) for each in (rows, products)
        )
        rows, products = (gf2.take(each, gf2.weights(rows) > 0) for each in (rows, products))
    return gf2.vstack([*done, products])
