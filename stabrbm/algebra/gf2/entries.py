"""Where a matrix has its ones."""

import numpy as np

from stabrbm._types import Array, Csr


def weights(matrix: Csr) -> Array:
    """The number of entries in each row."""
    indptr: Array = matrix.indptr
    return indptr[1:] - indptr[:-1]


def column_weights(matrix: Csr) -> Array:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def entry_rows(matrix: Csr) -> Array:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0], dtype=np.int32).repeat(weights(matrix))


def first_entry(matrix: Csr) -> tuple[int, int]:
    """The row and column of the first one."""
    return int(np.flatnonzero(weights(matrix))[0]), int(matrix.indices[0])


def row_sums(matrix: Csr, values: Array) -> Array:
    """Sum `values`, one for each stored entry, along the rows."""
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
    return np.asarray(np.diff(totals[matrix.indptr]))


def support(matrix: Csr, row: int) -> Array:
    columns: Array = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
    return columns


def equal(left: Csr, right: Csr) -> bool:
    return np.array_equal(left.indptr, right.indptr) and np.array_equal(left.indices, right.indices)
