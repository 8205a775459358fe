"""Sums and products."""

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import packed
from stabrbm.algebra.gf2 import kernels
from stabrbm.algebra.gf2.arranging import hstack, transpose
from stabrbm.algebra.gf2.building import WORTH_PACKING, is_dense, pack, pattern, require_entries, unpack, zeros
from stabrbm.algebra.gf2.entries import weights

_STRIP_BITS, _NARROWEST_STRIP = 2**30, 4096


def _merged(left: Csr, right: Csr, *, lone: bool, shared: bool) -> Csr:
    assert left.shape == right.shape
    require_entries(len(left.indices) + len(right.indices))
    return pattern(*kernels.merged(left.indptr, left.indices, right.indptr, right.indices, lone, shared), left.shape)


def add(left: Csr, right: Csr) -> Csr:
    if not (left.nnz and right.nnz):
        return left if left.nnz else right
    if is_dense(left) or is_dense(right):
        return unpack(pack(left) ^ pack(right), left.shape[1])
    return _merged(left, right, lone=True, shared=False)


def union(left: Csr, right: Csr) -> Csr:
    """Ones where either matrix has one."""
    return _merged(left, right, lone=True, shared=True)


def intersection(left: Csr, right: Csr) -> Csr:
    """Ones where both matrices have one."""
    return _merged(left, right, lone=False, shared=True)


def overlaps(left: Csr, right: Csr) -> Array:
    """For each row, the number of columns where both matrices have a one."""
    if not (left.nnz and right.nnz):
        return np.zeros(left.shape[0], np.int32)
    if is_dense(left) or is_dense(right):
        counts: Array = np.bitwise_count(pack(left) & pack(right)).sum(axis=1, dtype=np.int32)
        return counts
    return weights(intersection(left, right))


def matmul(left: Csr, right: Csr) -> Csr:
    num_rows, num_columns = left.shape[0], right.shape[1]
    if not (left.nnz and right.nnz):
        return zeros(num_rows, num_columns)
    if not is_dense(right):
        terms = product_terms(left, right)
        if terms <= max(WORTH_PACKING, (left.nnz // 8 + num_rows + right.shape[0]) * num_columns // 32):
            return _product(left, right, terms, cancel=True)
        # Packed whole, a wide and sparse matrix would take far more room than its entries do.
        if (width := max(_STRIP_BITS // max(*left.shape), _NARROWEST_STRIP)) < num_columns:
            strips = (right[:, start : start + width] for start in range(0, num_columns, width))
            return hstack([unpack(times_words(left, pack(strip)), strip.shape[1]) for strip in strips])
    return unpack(times_words(left, pack(right)), num_columns)


def reach(left: Csr, right: Csr) -> Csr:
    """The product with OR for its sum: each row is the union of the rows of `right` that it marks."""
    return _product(left, right, product_terms(left, right), cancel=False)


def _product(left: Csr, right: Csr, terms: int, *, cancel: bool) -> Csr:
    shape = left.shape[0], right.shape[1]
    require_entries(most := min(terms, shape[0] * shape[1]))
    found = kernels.product(left.indptr, left.indices, right.indptr, right.indices, shape[1], most, cancel)
    return pattern(*found, shape)


def product_terms(left: Csr, right: Csr) -> int:
    """The number of terms in the sums of a sparse product, which is its cost."""
    assert left.shape[1] == right.shape[0]
    return kernels.total_weight(right.indptr, left.indices)


def even_overlaps(rows: Csr, checks: Csr) -> Array:
    """For each of `rows`, whether it meets every one of `checks` an even number of times."""
    if not (rows.nnz and checks.nnz):
        return np.ones(rows.shape[0], bool)
    return np.asarray(weights(matmul(rows, transpose(checks))) == 0)


def times_words(matrix: Csr, words: Array) -> Array:
    """The product with a packed matrix, packed."""
    total = packed.zeros(matrix.shape[0], 64 * words.shape[1])
    if matrix.shape[0] > 256 and matrix.nnz > matrix.shape[0] * matrix.shape[1] // 6:
        packed.add_dense_product(pack(matrix).view(np.uint8), words, total)
    else:
        packed.add_product(matrix.indptr, matrix.indices, words, total)
    return total


def dot(matrix: Csr, vector: Array, *, modulus: int = 2) -> Array:
    """The product with an integer vector, mod 2, 4 or 8."""
    product: Array = matrix @ vector.astype(np.uint8, copy=False)
    return product & np.uint8(modulus - 1)


def column_sums(matrix: Csr, coefficients: Array, *, modulus: int) -> Array:
    """The sum of the rows of a matrix of bytes, each times its coefficient, mod 2, 4 or 8."""
    sums = np.zeros(matrix.shape[1], np.uint8)
    np.add.at(sums, matrix.indices, matrix.data * coefficients.astype(np.uint8).repeat(weights(matrix)))
    return sums & np.uint8(modulus - 1)
