"""Exact ground states of sums of Pauli strings, by SciPy's Lanczos with no stored matrix."""

import numpy as np
from threadpoolctl import threadpool_limits

from stabrbm._jit import kernel
from stabrbm._limits import require_memory
from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable
from stabrbm.errors import TooLargeError

MAX_EXACT_QUBITS = 24

_LOW_BITS = 8  # a run of amplitudes whose signs come from a table
_DENSE_SIZE = 64
_BASIS = 16  # Lanczos vectors between restarts


def require_exact_size(num_qubits: int) -> None:
    if num_qubits > MAX_EXACT_QUBITS:
        raise TooLargeError(f"{num_qubits} qubits is too large for exact vectors: the limit is {MAX_EXACT_QUBITS}")


class PauliSum:
    """The action of a sum of Pauli strings on little-endian state vectors."""

    def __init__(self, coefficients: Array, terms: PauliTable) -> None:
        require_exact_size(terms.num_qubits)
        self.size = 2**terms.num_qubits
        self.bound = float(np.abs(coefficients).sum())
        self._x, self._z = (gf2.pack(part)[:, 0].astype(np.int64) for part in (terms.x, terms.z))
        elements = matrix_elements(coefficients, terms)
        low = np.arange(min(self.size, 2**_LOW_BITS))
        table = elements[:, None] * np.where(np.bitwise_count(self._z[:, None] & low) & 1, -1, 1)
        self._table = table if elements.imag.any() else table.real.copy()
        self.dtype = self._table.dtype

    def apply(self, vector: Array) -> Array:
        vector = np.ascontiguousarray(vector, np.result_type(vector, self.dtype)).ravel()
        image = np.zeros_like(vector)
        _accumulate(self._x, self._z, self._table, vector, image)
        return image


def matrix_elements(coefficients: Array, terms: PauliTable) -> Array:
    """For each unsigned term, the c in <s|term|flipped s> = c * (the product of s over its Z part)."""
    elements: Array = coefficients * np.array([1, -1j, -1, 1j])[terms.num_y % 4]
    return elements


def lowest(operator: PauliSum) -> tuple[float, Array]:
    """The lowest eigenvalue and its vector."""
    from scipy.sparse.linalg import LinearOperator, eigsh  # slow to import

    size = operator.size
    if size <= _DENSE_SIZE or operator.bound == 0:
        corner = np.eye(min(size, _DENSE_SIZE) if operator.bound else 1, size)
        values, vectors = np.linalg.eigh(corner @ np.stack([operator.apply(row) for row in corner], axis=1))
        return float(values[0]), vectors[:, 0] @ corner
    require_memory((_BASIS + 10) * size * operator.dtype.itemsize, "exact diagonalisation")
    # ARPACK misses an eigenvalue of exactly zero, and its tolerance has an absolute floor.
    shifted = LinearOperator(
        (size, size), lambda v: operator.apply(v) / operator.bound - 2 * v.ravel(), dtype=operator.dtype
    )
    start = np.random.default_rng(0).standard_normal(size).astype(operator.dtype)
    with threadpool_limits(1, "blas"):  # the work is bound by memory, and waiting threads would spin
        _, vectors = eigsh(shifted, k=1, which="SA", v0=start, ncv=_BASIS, tol=1e-10)
    return float(np.vdot(vectors, operator.apply(vectors)).real), vectors[:, 0]


@kernel(fastmath=True)
def _accumulate(x: Array, z: Array, table: Array, vector: Array, image: Array) -> None:
    run = table.shape[1]
    for high in range(0, len(vector), run):
        target = image[high : high + run]
        for term in range(len(x)):
            sign, bits = 1.0, z[term] & high
            while bits:
                sign, bits = -sign, bits & (bits - 1)
            flip = x[term] & (run - 1)
            start = high ^ x[term] ^ flip
            source, elements = vector[start : start + run], table[term]
            if flip:
                for low in range(run):
                    target[low] += sign * elements[low] * source[np.uint64(low ^ flip)]
            else:  # contiguous, so it vectorises
                for low in range(run):
                    target[low] += sign * elements[low] * source[low]
