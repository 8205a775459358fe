"""The linear algebra of stochastic reconfiguration: (S + shift) direction = force."""

import itertools

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.engine.workers import Workers

_TILE = 256  # rows of a product in one job
_STRIP, _FEWEST_IN_STRIPS = 64, 768  # rows of a Cholesky factor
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


class Tangent:
    """The centred derivatives O of log psi on a batch: the first-order changes that the parameters can make.

    Vectors over the samples carry a factor sqrt(weight), so that a plain dot product is a covariance.
    `jacobian` has the real parts above any imaginary ones, and is overwritten.
    """

    def __init__(self, jacobian: Array, weights: Array, *, is_complex: bool, workers: Workers) -> None:
        self._is_complex, self._workers = is_complex, workers
        self._count, self._root = len(jacobian) // (1 + is_complex), np.sqrt(weights)
        self._keep(jacobian)

    def _keep(self, jacobian: Array) -> None:
        jacobian *= self._root
        self._rows = jacobian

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
            return _solve(self._parameter_matrix(), shift, self._adjoint(target), self._workers)
        return self._adjoint(self._centre(_solve(self._sample_matrix(), shift, target.conj(), self._workers).conj()))

    def _parameter_matrix(self) -> Array:
        imaginary = self._rows[self._count :] if self._is_complex else None
        return self._centred_matrix(gram(self._rows[: self._count], imaginary, self._workers))

    def _centred_matrix(self, matrix: Array) -> Array:
        mean = self._adjoint(self._root)
        _subtract_outer(matrix, mean, mean.conj())
        return matrix

    def _sample_matrix(self) -> Array:
        """The conjugate of O O^H. Only its upper triangle is read."""
        imaginary = self._rows[self._count :].T if self._is_complex else None
        matrix = gram(self._rows[: self._count].T, imaginary, self._workers)
        root = self._root.astype(matrix.dtype)
        _subtract_outer(matrix, root, root @ matrix)
        _subtract_outer(matrix, matrix @ root, root)
        return matrix


def _subtract_outer(matrix: Array, column: Array, row: Array) -> None:
    from scipy.linalg import blas  # slow to import

    if matrix.size:
        (blas.zgeru if matrix.dtype == complex else blas.dger)(-1.0, row, column, a=matrix.T, overwrite_a=True)


def _factor_strip(matrix: Array, top: int, workers: Workers) -> None:
    """The next rows of U, where matrix = U^H U, in place. LAPACK would do this on one thread."""
    from scipy.linalg import get_lapack_funcs

    rows, size = slice(top, min(top + _STRIP, len(matrix))), len(matrix)
    above = matrix[:top, rows].conj().T
    corner = np.linalg.cholesky(matrix[rows, rows] - above @ matrix[:top, rows], upper=True)
    matrix[rows, rows] = corner
    inverse = get_lapack_funcs("trtri", (corner,))(corner)[0].conj().T
    edges = np.linspace(rows.stop, size, 3).astype(int)

    def solve_half(index: int, _: int) -> None:
        columns = slice(edges[index], edges[index + 1])
        matrix[rows, columns] = inverse @ (matrix[rows, columns] - above @ matrix[:top, columns])

    workers.run(solve_half, 2)


def _solve(matrix: Array, shift: float, target: Array, workers: Workers) -> Array:
    from scipy.linalg import cho_factor, cho_solve

    matrix.flat[:: len(matrix) + 1] += shift
    # The transpose is the conjugate, in the order that LAPACK reads without a copy.
    if len(matrix) < _FEWEST_IN_STRIPS:
        factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    else:
        for top in range(0, len(matrix), _STRIP):
            _factor_strip(matrix, top, workers)
        factor = matrix.T, True
    solution: Array = cho_solve(factor, target.conj(), check_finite=False).conj()
    return solution
