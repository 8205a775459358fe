"""Measurements on a whole state vector, for small networks that are not exact."""

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable

SMALL = 22  # qubits


def apply_pauli(vector: Array, paulis: PauliTable, row: int) -> Array:
    x, z = (int(np.sum(1 << gf2.support(part, row).astype(np.int64))) for part in (paulis.x, paulis.z))
    sources = np.arange(len(vector)) ^ x
    phase = 1j ** int(paulis.phases[row])
    return np.asarray(np.where(np.bitwise_count(sources & z) & 1, -phase, phase) * vector[sources])


def expectations(vector: Array, paulis: PauliTable) -> Array:
    return np.array([np.vdot(vector, apply_pauli(vector, paulis, row)).real for row in range(len(paulis))])


def bits_of(indices: Array, num_qubits: int) -> Array:
    return np.asarray(indices[..., None] >> np.arange(num_qubits) & 1, np.uint8)


def sample_bits(vector: Array, count: int, rng: np.random.Generator) -> Array:
    return bits_of(rng.choice(len(vector), count, p=np.abs(vector) ** 2), len(vector).bit_length() - 1)


def spectrum(vector: Array, inside: Array) -> Array:
    """The eigenvalues of the reduced density matrix of the qubits where `inside` is set."""
    axes = np.flatnonzero(inside[::-1])  # the last axis is qubit 0
    tensor = np.moveaxis(vector.reshape((2,) * len(inside)), axes.tolist(), range(len(axes)))
    return np.asarray(np.linalg.svdvals(tensor.reshape(2 ** len(axes), -1)) ** 2)


def entropy(vector: Array, inside: Array) -> float:
    weights = spectrum(vector, inside)
    return float(-weights[weights > 0] @ np.log(weights[weights > 0]))
