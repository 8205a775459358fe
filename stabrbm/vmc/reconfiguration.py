"""The linear algebra of stochastic reconfiguration: (S + shift) direction = force."""

import itertools

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.workers import Workers

_TILE = 256  # rows of a Gram matrix in one job
_FEWEST_TILED = 96


def gram(rows: Array, workers: Workers) -> Array:
    """`rows @ rows.T`, by tiles."""
    size = len(rows)
    count = 1 if size < _FEWEST_TILED else max(2, round(size / _TILE))
    cuts = [slice(size * k // count, size * (k + 1) // count) for k in range(count)]
    tiles = [*itertools.combinations(cuts, 2), *zip(cuts, cuts, strict=True)]  # the dearer ones first
    product = np.empty((size, size))

    def job(index: int, _: int) -> None:
        upper, lower = tiles[index]
        tile = rows[upper] @ rows[lower].T
        product[upper, lower], product[lower, upper] = tile, tile.T

    workers.run(job, len(tiles))
    return product


class Tangent:
    """The centred derivatives O of log psi on a batch: the first-order changes that the parameters can make.

    Vectors over the samples carry a factor sqrt(weight), so that a plain dot product is a covariance.
    Complex matrices stay as their two real parts, on which BLAS does half the work of a complex product.
    """

    def __init__(self, jacobian: Array, weights: Array, *, is_complex: bool, workers: Workers) -> None:
        self._rows, self._is_complex, self._workers = jacobian, is_complex, workers
        self._root = np.sqrt(weights)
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
        real, imaginary = np.block([[step.real, -step.imag], [step.imag, step.real]]) @ self._rows
        return self._centre(real + 1j * imaginary)

    def _adjoint(self, vector: Array) -> Array:
        """conj(O) transposed, times a centred vector."""
        if not self._is_complex:
            force: Array = self._rows @ vector
            return force
        upper, lower = np.split(self._rows @ vector.view(float).reshape(-1, 2), 2)
        force = (upper - 1j * lower) @ np.array([1, 1j])
        return force

    def fit(self, target: Array, shift: float) -> Array:
        """The step that minimises |O step - target|^2 + shift |step|^2, found in the smaller of the two spaces.

        Raises LinAlgError if rounding outweighs the shift.
        """
        if len(self._rows) // (1 + self._is_complex) <= len(target):
            return _solve(self._parameter_matrix(), shift, self._adjoint(target))
        return self._adjoint(self._centre(_solve(self._sample_matrix(), shift, target)))

    def _parameter_matrix(self) -> Array:
        matrix, mean = gram(self._rows, self._workers), self._rows @ self._root
        if self._is_complex:
            half = len(mean) // 2
            parts, mean = matrix, mean[:half] + 1j * mean[half:]
            matrix = np.empty((half, half), complex)
            np.add(parts[:half, :half], parts[half:, half:], out=matrix.real)
            np.subtract(parts[:half, half:], parts[half:, :half], out=matrix.imag)
        matrix -= np.outer(mean.conj(), mean)
        return matrix

    def _sample_matrix(self) -> Array:
        matrix = gram(self._rows.T, self._workers)
        if self._is_complex:
            real, imaginary = np.split(self._rows, 2)
            mixed = np.empty_like(matrix)

            def job(index: int, _: int) -> None:
                cut = slice(index * _TILE, (index + 1) * _TILE)
                mixed[cut] = imaginary[:, cut].T @ real

            self._workers.run(job, -(-len(mixed) // _TILE))
            matrix = matrix + 1j * (mixed - mixed.T)
        matrix -= np.outer(self._root, self._root @ matrix)
        matrix -= np.outer(matrix @ self._root, self._root)
        return matrix


def _solve(matrix: Array, shift: float, target: Array) -> Array:
    from scipy.linalg import cho_factor, cho_solve  # slow to import

    matrix.flat[:: len(matrix) + 1] += shift
    # The transpose is the conjugate, in the order that LAPACK reads without a copy.
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    solution: Array = cho_solve(factor, target.conj(), check_finite=False).conj()
    return solution
