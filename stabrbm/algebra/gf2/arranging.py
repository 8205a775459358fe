"""Taking, moving and stacking rows and columns."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import packed
from stabrbm.algebra.gf2 import kernels
from stabrbm.algebra.gf2.building import is_dense, pack, pattern, require_entries, unpack, zeros
from stabrbm.algebra.gf2.entries import entry_rows


def take(matrix: Csr, rows: Array) -> Csr:
    """The rows with the given indices, or where a mask is set."""
    if is_mask := rows.dtype == bool:
        assert len(rows) == matrix.shape[0]
        rows = rows.nonzero()[0]
    rows, shape = np.ascontiguousarray(rows, np.int32), (len(rows), matrix.shape[1])
    total = kernels.total_weight(matrix.indptr, rows)
    if is_mask and total == len(matrix.indices):  # only empty rows go, so the entries stay put
        return pattern(np.concatenate([matrix.indptr[rows], matrix.indptr[-1:]]), matrix.indices, shape)
    require_entries(total)
    return pattern(*kernels.taken(matrix.indptr, matrix.indices, rows, total), shape)


def place_columns(matrix: Csr, columns: Array, num_columns: int) -> Csr:
    """Column k moves to `columns[k]`, or is dropped if that is -1."""
    moved = columns.astype(np.int32, copy=False)[matrix.indices]
    return pattern(*kernels.tidied(matrix.indptr, moved, True), (matrix.shape[0], num_columns))


def take_columns(matrix: Csr, columns: Array) -> Csr:
    """The columns with the given indices, which must be distinct."""
    places = np.full(matrix.shape[1], -1, np.int32)
    places[columns] = np.arange(len(columns))
    return place_columns(matrix, places, len(columns))


def keep_columns(matrix: Csr, mask: Array) -> Csr:
    """The matrix with its other columns emptied."""
    if not mask.any():
        return zeros(*matrix.shape)
    if is_dense(matrix):
        return unpack(pack(matrix) & packed.from_bits(mask[None]), matrix.shape[1])
    return place_columns(matrix, np.where(mask, np.arange(len(mask), dtype=np.int32), -1), len(mask))


def vstack(blocks: Sequence[Csr]) -> Csr:
    filled = [block for block in blocks if block.shape[0]] or blocks[:1]
    if len(filled) == 1:
        return filled[0]
    (num_columns,) = {block.shape[1] for block in filled}
    *offsets, total = itertools.accumulate((len(block.indices) for block in filled), initial=0)
    require_entries(total)
    ends = [block.indptr[1:] + offset for block, offset in zip(filled, offsets, strict=True)]
    indptr = np.concatenate([filled[0].indptr[:1], *ends])
    return pattern(indptr, np.concatenate([block.indices for block in filled]), (len(indptr) - 1, num_columns))


def hstack(blocks: Sequence[Csr]) -> Csr:
    return functools.reduce(_side_by_side, blocks)


def _side_by_side(left: Csr, right: Csr) -> Csr:
    assert left.shape[0] == right.shape[0]
    require_entries(len(left.indices) + len(right.indices))
    both = kernels.merged(left.indptr, left.indices, right.indptr, right.indices + left.shape[1], True, True)
    return pattern(*both, (left.shape[0], left.shape[1] + right.shape[1]))


def transpose(matrix: Csr) -> Csr:
    num_rows, num_columns = matrix.shape
    if is_dense(matrix):
        return unpack(packed.transpose(pack(matrix), num_columns), num_rows)
    return pattern(*kernels.grouped(matrix.indices, entry_rows(matrix), num_columns), (num_columns, num_rows))
