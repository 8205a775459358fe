"""Sparse matrices over GF(2): SciPy CSR arrays of ones, with sorted 32-bit indices.

Each operation goes through packed words when its operands are dense enough for that to be faster. A dense
matrix then keeps its words for the next one, so no matrix may be changed in place.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from stabrbm._jit import kernel
from stabrbm._limits import MAX_ENTRIES, require_memory, require_size
from stabrbm._types import Array, Csr
from stabrbm.algebra import packed
from stabrbm.errors import StabrbmError, TooLargeError

Shape = tuple[int, int]

_WORTH_PACKING = 20_000  # entries
_BLANK = sparse.csr_array((1, 1), dtype=np.uint8)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def pattern(indptr: Array, indices: Array, shape: Shape) -> Csr:
    """The matrix with ones at a CSR pattern that is sorted and has no repeats."""
    # SciPy's constructor checks what is known here, and on a small code that would be half of all the work.
    matrix = copy.copy(_BLANK)
    matrix._shape, matrix.data = (int(shape[0]), int(shape[1])), np.ones(len(indices), np.uint8)
    matrix.indices, matrix.indptr = np.ascontiguousarray(indices, np.int32), np.ascontiguousarray(indptr, np.int32)
    matrix.has_canonical_format = True
    return matrix


def zeros(num_rows: int, num_columns: int) -> Csr:
    return pattern(np.zeros(num_rows + 1, np.int32), np.zeros(0, np.int32), (num_rows, num_columns))


def units(columns: Array, num_columns: int) -> Csr:
    """One row for each of `columns`, with a single one there."""
    return pattern(np.arange(len(columns) + 1, dtype=np.int32), columns, (len(columns), num_columns))


def odd_part(matrix: Any) -> Csr:
    """A sparse integer matrix mod 2. It may reuse the memory of its argument."""
    matrix = matrix.tocsr()
    matrix.sum_duplicates()
    matrix.data &= 1
    matrix.eliminate_zeros()
    return pattern(matrix.indptr, matrix.indices, matrix.shape)


def from_entries(rows: Array, columns: Array, shape: Shape) -> Csr:
    """Ones at the given places; a place that is named twice cancels."""
    places = (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))
    return odd_part(sparse.coo_array((np.ones(len(rows), np.uint8), places), shape=shape))


def from_places(rows: Array, columns: Array, shape: Shape) -> Csr:
    """Ones at the given places, however often each is named."""
    matrix = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), shape=shape).tocsr()
    return pattern(matrix.indptr, matrix.indices, shape)


def from_bits(bits: Array) -> Csr:
    return unpack(packed.from_bits(bits), bits.shape[1])


def from_matrix(matrix: Any, name: str) -> Csr:
    """Check and copy a user's 0/1 matrix, dense or sparse."""
    if not sparse.issparse(matrix):
        try:
            matrix = np.asarray(matrix)
        except ValueError:
            raise StabrbmError(f"{name} has ragged rows: they must all have the same length") from None
    if matrix.ndim != 2:
        raise StabrbmError(f"{name} must be a matrix, but its shape is {matrix.shape}")
    if matrix.dtype.kind not in "biufc":
        raise StabrbmError(f"{name} is not binary: it holds {matrix.dtype} values, not the numbers 0 and 1")
    require_size(max(matrix.shape))
    if not sparse.issparse(matrix):
        ones = matrix == 1
        if np.count_nonzero(ones) == np.count_nonzero(matrix):
            return from_bits(ones)
        matrix = matrix.astype(np.result_type(matrix.dtype, np.float32))  # SciPy has no half precision
    matrix = sparse.csr_array(matrix, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if len(wrong := np.flatnonzero(matrix.data != 1)):
        at = wrong[0]
        place = f"row {entry_rows(matrix)[at]}, column {matrix.indices[at]}"
        raise StabrbmError(f"{name} is not binary: it has {matrix.data[at]:g} at {place}")
    return pattern(matrix.indptr, matrix.indices, matrix.shape)


def pack(matrix: Csr) -> Array:
    if (words := getattr(matrix, "packed_words", None)) is None:
        words = packed.zeros(*matrix.shape)
        packed.scatter(matrix.indptr, matrix.indices, words)
        if not is_dense(matrix):
            return words
        matrix.packed_words = words
    return words.copy()


def unpack(words: Array, num_columns: int) -> Csr:
    indptr = np.concatenate([[0], np.bitwise_count(words).sum(axis=1, dtype=np.int64).cumsum()])
    _require_entries(indptr[-1])
    indices = np.empty(indptr[-1], np.int32)
    packed.gather(words, indices)
    matrix = pattern(indptr, indices, (len(words), num_columns))
    if is_dense(matrix):
        matrix.packed_words = words[:, : (num_columns + 63) // 64].copy()
    return matrix


def _require_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise TooLargeError(f"a matrix of {count:,} entries is too large: the limit is {MAX_ENTRIES:,}")
    require_memory(12 * float(count), f"a matrix of {count:,} entries")


def is_dense(matrix: Csr) -> bool:
    """Whether packed words take less room than the entries do."""
    return bool(matrix.nnz > max(_WORTH_PACKING, matrix.shape[0] * matrix.shape[1] // 32))


def weights(matrix: Csr) -> Array:
    """The number of entries in each row."""
    indptr: Array = matrix.indptr
    return indptr[1:] - indptr[:-1]


def column_weights(matrix: Csr) -> Array:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def entry_rows(matrix: Csr) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), weights(matrix))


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


def take(matrix: Csr, rows: Array) -> Csr:
    """The rows with the given indices, or where a mask is set."""
    if rows.dtype == bool:
        if np.count_nonzero(weights(matrix)[~rows]) == 0:  # only empty rows go, so the entries stay put
            indptr = np.append(matrix.indptr[:-1][rows], matrix.indptr[-1:])
            return pattern(indptr, matrix.indices, (len(indptr) - 1, matrix.shape[1]))
        rows = np.flatnonzero(rows)
    ends = matrix.indptr[1:][rows]
    offsets = np.concatenate([[0], np.cumsum(ends - matrix.indptr[:-1][rows], dtype=np.int64)])
    _require_entries(offsets[-1])
    return pattern(offsets, _copy_rows(matrix.indices, ends, offsets), (len(rows), matrix.shape[1]))


@kernel
def _copy_rows(indices: Array, ends: Array, offsets: Array) -> Array:
    copied = np.empty(offsets[-1], np.int32)
    for row, end in enumerate(ends):
        shift = end - offsets[row + 1]
        for at in range(offsets[row], offsets[row + 1]):
            copied[np.uint64(at)] = indices[np.uint64(at + shift)]
    return copied


def take_columns(matrix: Csr, columns: Array) -> Csr:
    return odd_part(matrix[:, columns])


def keep_columns(matrix: Csr, mask: Array) -> Csr:
    """The matrix with its other columns emptied."""
    if not mask.any():
        return zeros(*matrix.shape)
    if is_dense(matrix):
        return unpack(pack(matrix) & packed.from_bits(mask[None]), matrix.shape[1])
    kept = (mask.astype(np.uint8)[matrix.indices], matrix.indices.copy(), matrix.indptr.copy())
    return odd_part(sparse.csr_array(kept, shape=matrix.shape))


def place_columns(matrix: Csr, columns: Array, num_columns: int) -> Csr:
    """The inverse of `take_columns`: column k moves to `columns[k]`."""
    moved = (matrix.data.copy(), columns.astype(np.int32)[matrix.indices], matrix.indptr.copy())
    return odd_part(sparse.csr_array(moved, shape=(matrix.shape[0], num_columns)))


def vstack(blocks: Sequence[Csr]) -> Csr:
    filled = [block for block in blocks if block.shape[0]] or blocks[:1]
    if len(filled) == 1:
        return filled[0]
    stacked = sparse.vstack(filled, format="csr")
    return pattern(stacked.indptr, stacked.indices, stacked.shape)


def hstack(blocks: Sequence[Csr]) -> Csr:
    stacked = sparse.hstack(blocks, format="csr")
    return pattern(stacked.indptr, stacked.indices, stacked.shape)


def transpose(matrix: Csr) -> Csr:
    num_rows, num_columns = matrix.shape
    if is_dense(matrix):
        return unpack(packed.transpose(pack(matrix), num_columns), num_rows)
    flipped = matrix.tocsc()
    return pattern(flipped.indptr, flipped.indices, (num_columns, num_rows))


def add(left: Csr, right: Csr) -> Csr:
    if not (left.nnz and right.nnz):
        return left if left.nnz else right
    if is_dense(left) or is_dense(right):
        return unpack(pack(left) ^ pack(right), left.shape[1])
    return odd_part(left + right)


def overlaps(left: Csr, right: Csr) -> Array:
    """For each row, the number of columns where both matrices have a one."""
    if not (left.nnz and right.nnz):
        return np.zeros(left.shape[0], np.int32)
    if is_dense(left) or is_dense(right):
        counts: Array = np.bitwise_count(pack(left) & pack(right)).sum(axis=1, dtype=np.int32)
        return counts
    return weights(left.multiply(right))


def matmul(left: Csr, right: Csr) -> Csr:
    num_rows, num_columns = left.shape[0], right.shape[1]
    if not (left.nnz and right.nnz):
        return zeros(num_rows, num_columns)
    if is_dense(right):
        return unpack(times_words(left, pack(right)), num_columns)
    terms = product_terms(left, right)
    if terms > max(_WORTH_PACKING, (left.nnz // 8 + num_rows + right.shape[0]) * num_columns // 32):
        return unpack(times_words(left, pack(right)), num_columns)
    _require_entries(min(terms, num_rows * num_columns))
    product = left @ right  # sums wrap mod 256, which keeps their parity
    product.data &= 1
    product.eliminate_zeros()
    return odd_part(product)


def even_overlaps(rows: Csr, checks: Csr) -> Array:
    """For each of `rows`, whether it meets every one of `checks` an even number of times."""
    if not (rows.nnz and checks.nnz):
        return np.ones(rows.shape[0], bool)
    return np.asarray(weights(matmul(rows, transpose(checks))) == 0)


def union(left: Csr, right: Csr) -> Csr:
    """Ones where either matrix has one."""
    both = left + right
    return pattern(both.indptr, both.indices, both.shape)


def reach(left: Csr, right: Csr) -> Csr:
    """The product with OR for its sum: each row is the union of the rows of `right` that it marks."""
    _require_entries(min(product_terms(left, right), left.shape[0] * right.shape[1]))
    product = left.astype(bool) @ right.astype(bool)
    product.sort_indices()
    return pattern(product.indptr, product.indices, product.shape)


def product_terms(left: Csr, right: Csr) -> int:
    """The number of terms in the sums of a sparse product, which is its cost."""
    return int(weights(right)[left.indices].sum(dtype=np.int64))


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
    """The sum of the rows, each times its coefficient, mod 2, 4 or 8."""
    return dot(matrix.T, coefficients, modulus=modulus)


def equal(left: Csr, right: Csr) -> bool:
    return np.array_equal(left.indptr, right.indptr) and np.array_equal(left.indices, right.indices)


def first_occurrences(matrix: Csr) -> Array:
    """For each row, the index of the first row that equals it. Linear time."""
    slots = np.full(1 << (2 * matrix.shape[0]).bit_length(), -1, np.int32)
    return _first_occurrences(matrix.indptr, matrix.indices, slots)


def distinct_rows(matrix: Csr) -> Csr:
    """The rows without repeats and without empty ones, in their order."""
    matrix = take(matrix, weights(matrix) > 0)
    return take(matrix, first_occurrences(matrix) == np.arange(matrix.shape[0]))


def unpaired_rows(matrix: Csr) -> Csr:
    """The rows, other than empty ones, that are left when equal rows cancel in pairs."""
    copies = np.bincount(first_occurrences(matrix), minlength=matrix.shape[0])
    return take(matrix, (copies % 2 == 1) & (weights(matrix) > 0))


@kernel
def _first_occurrences(indptr: Array, indices: Array, slots: Array) -> Array:
    first = np.empty(len(indptr) - 1, np.int32)
    for row in range(len(first)):
        digest = np.uint64(0)
        for at in range(indptr[row], indptr[row + 1]):
            digest = (digest ^ (digest >> np.uint64(29)) ^ np.uint64(indices[at] + 1)) * _GOLDEN
        first[row] = (digest >> np.uint64(32)) & np.uint64(len(slots) - 1)
    for row in range(len(first)):  # a loop of its own lets the cache misses overlap
        slot, start, length = first[row], indptr[row], indptr[row + 1] - indptr[row]
        while slots[slot] >= 0:
            other = indptr[slots[slot]]
            same = indptr[slots[slot] + 1] - other == length
            at = 0
            while same and at < length:
                same = indices[start + at] == indices[other + at]
                at += 1
            if same:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = row
        first[row] = slots[slot]
    return first
