"""The linear algebra of stochastic reconfiguration: (S + shift) direction = force."""

import itertools
from typing import NamedTuple

import numpy as np

from stabrbm._types import Array
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.vmc.workers import Workers

_TILE = 256  # rows of a product in one job
_FEWEST_SHARED = 2**20  # multiplications that are worth another thread


def gram(real: Array, imaginary: Array | None, workers: Workers) -> Array:
    """conj(M) @ M.T, for M = real + i imaginary, in memory that the next call reuses.

    With C = real @ imaginary.T, the real part is the Gram matrix of (real + imaginary) less C + C.T, and the
    imaginary part is C - C.T. That is three quarters of the multiplications of BLAS's own Hermitian product.
    """
    size = len(real)
    count = max(1, round(size / _TILE), 1 + (imaginary is None and size * real.size > _FEWEST_SHARED))
    cuts = [slice(size * k // count, size * (k + 1) // count) for k in range(count)]
    square, both = workers.buffer("square", (size, size)), real
    if imaginary is not None:
        room = workers.buffer("both", real.shape) if real.strides[1] == 8 else workers.buffer("both", real.T.shape).T
        mixed, both = workers.buffer("mixed", (size, size)), np.add(real, imaginary, out=room)
    pairs = [*itertools.combinations(cuts, 2), *zip(cuts, cuts, strict=True)]  # the dearer ones first
    jobs = [(both[upper], both[lower], square[upper, lower]) for upper, lower in pairs]
    if imaginary is not None:
        halves = cuts if count > 1 else [slice(size * 3 // 4), slice(size * 3 // 4, size)]  # two even shares in all
        jobs = [(real[cut], imaginary, mixed[cut]) for cut in halves] + jobs
    workers.run(lambda index, _: np.matmul(jobs[index][0], jobs[index][1].T, out=jobs[index][2]), len(jobs))
    for upper, lower in itertools.combinations(cuts, 2):
        square[lower, upper] = square[upper, lower].T
    if imaginary is None:
        return square
    product = workers.buffer("product", (size, size), complex)
    square -= mixed
    np.subtract(mixed, mixed.T, out=product.imag)
    np.subtract(square, mixed.T, out=product.real)
    return product


class Outer(NamedTuple):
    """In a dense network with no ties, a weight's derivative is its neuron's bias's times its feature's bias's."""

    hidden: Array
    read: Array
    visible: Array

    @classmethod
    def of(cls, ansatz: Ansatz) -> "Outer | None":
        """The parameters that are hidden biases, biases of features that neurons read, and any visible biases."""
        neuron, feature, parameter = ansatz.links
        is_visible, is_bias = neuron == ansatz.num_hidden, feature == ansatz.num_features - 1
        read = np.unique(feature[~is_visible & ~is_bias])
        found = cls(
            parameter[is_bias & ~is_visible], parameter[is_visible & np.isin(feature, read)], parameter[is_visible]
        )
        is_dense = np.count_nonzero(~is_visible) == ansatz.num_hidden * (len(read) + 1)
        return found if is_dense and len(neuron) == ansatz.num_parameters and len(found.read) == len(read) else None


class Tangent:
    """The centred derivatives O of log psi on a batch: the first-order changes that the parameters can make.

    Vectors over the samples carry a factor sqrt(weight), so that a plain dot product is a covariance.
    `jacobian` has the real parts above any imaginary ones, and is overwritten.
    """

    def __init__(
        self, jacobian: Array, weights: Array, *, is_complex: bool, workers: Workers, outer: Outer | None = None
    ) -> None:
        self._rows, self._is_complex, self._workers, self._outer = jacobian, is_complex, workers, outer
        self._count = len(jacobian) // (1 + is_complex)
        self._root = np.sqrt(weights)
        self._features = None if outer is None or self._count <= len(weights) else jacobian[outer.read]
        jacobian *= self._root

    def _centre(self, vector: Array) -> Array:
        centred: Array = vector - self._root * (self._root @ vector)
        return centred

    def deviations(self, values: Array) -> Array:
        """Local values as such a vector. Real parameters feel only their real part."""
        return self._centre(self._root * (values if self._is_complex else values.real))

    def change(self, step: Array) -> Array:
        """O step."""
        if not self._is_complex:
            return self._centre(step @ self._rows)
        turned = np.concatenate([step, 1j * step])
        return self._centre(turned.real @ self._rows + 1j * (turned.imag @ self._rows))

    def _adjoint(self, vector: Array) -> Array:
        """conj(O) transposed, times a centred vector."""
        force: Array = self._rows @ vector.real
        if self._is_complex:
            force = force + 1j * (self._rows @ vector.imag)
            force = force[: self._count] - 1j * force[self._count :]
        return force

    def fit(self, target: Array, shift: float) -> Array:
        """The step that minimises |O step - target|^2 + shift |step|^2, found in the smaller of the two spaces.

        Raises LinAlgError if rounding outweighs the shift.
        """
        if self._count <= len(target):
            return _solve(self._parameter_matrix(), shift, self._adjoint(target))
        return self._adjoint(self._centre(_solve(self._sample_matrix(), shift, target.conj()).conj()))

    def _parameter_matrix(self) -> Array:
        imaginary = self._rows[self._count :] if self._is_complex else None
        matrix, mean = gram(self._rows[: self._count], imaginary, self._workers), self._adjoint(self._root)
        _subtract_outer(matrix, mean, mean.conj())
        return matrix

    def _overlaps(self, parameters: Array | slice) -> Array:
        real, imaginary = self._rows[: self._count], self._rows[self._count :]
        return gram(real[parameters].T, imaginary[parameters].T if self._is_complex else None, self._workers)

    def _sample_matrix(self) -> Array:
        """The conjugate of O O^H."""
        if self._outer is None or self._features is None:
            matrix = self._overlaps(slice(None))
        else:
            matrix = self._overlaps(self._outer.hidden)
            matrix = matrix if self._is_complex else matrix.copy()  # the next Gram matrix is real, and takes its place
            matrix *= gram(np.vstack([self._features, np.ones_like(self._root)]).T, None, self._workers)
            matrix += gram(self._rows[self._outer.visible].T, None, self._workers)
        root = self._root.astype(matrix.dtype)
        _subtract_outer(matrix, root, root @ matrix)
        _subtract_outer(matrix, matrix @ root, root)
        return matrix


def _subtract_outer(matrix: Array, column: Array, row: Array) -> None:
    from scipy.linalg import blas  # slow to import

    if matrix.size:
        (blas.zgeru if matrix.dtype == complex else blas.dger)(-1.0, row, column, a=matrix.T, overwrite_a=True)


def _solve(matrix: Array, shift: float, target: Array) -> Array:
    from scipy.linalg import cho_factor, cho_solve

    matrix.flat[:: len(matrix) + 1] += shift
    # The transpose is the conjugate, in the order that LAPACK reads without a copy.
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    solution: Array = cho_solve(factor, target.conj(), check_finite=False).conj()
    return solution
