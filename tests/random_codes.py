"""Seeded random stabilizer groups, made by Stim alone, and comparisons of state vectors."""

import numpy as np
import stim
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def random_tableau(rng, num_qubits, num_gates):
    circuit = stim.Circuit()
    circuit.append("I", range(num_qubits))
    for _ in range(num_gates):
        gate = rng.choice(["H", "S", "X", "Z", "SQRT_X", "CX", "CZ", "CY"][: 8 if num_qubits > 1 else 5])
        circuit.append(gate, rng.choice(num_qubits, 1 + gate.startswith("C"), replace=False))
    return circuit.to_tableau()


@st.composite
def groups(draw, max_qubits=8, complete=None):
    """Signed generators: dense or sparse, complete or not, redundant, in any order, on permuted qubits."""
    rng = np.random.default_rng(draw(seeds))
    num_qubits = draw(st.integers(1, max_qubits))
    generators = random_tableau(rng, num_qubits, draw(st.sampled_from([2, 4, 20])) * num_qubits).to_stabilizers()
    if not (draw(st.booleans()) if complete is None else complete):
        generators = generators[: rng.integers(1, num_qubits + 1)]
    for _ in range(draw(st.integers(0, 3))):
        first, second = rng.integers(len(generators), size=2)
        generators.append(generators[first] * generators[second])
    order = rng.permutation(num_qubits)
    return [
        stim.PauliString([generators[row][int(qubit)] for qubit in order]) * generators[row].sign
        for row in rng.permutation(len(generators))
    ]


def matrix_of(pauli):
    """Exact, although Stim's matrices are single precision: every entry is a power of i, or zero."""
    return pauli.to_unitary_matrix(endian="little").astype(complex)


def assert_fixed_by(vector, generators):
    assert np.isclose(np.linalg.norm(vector), 1)
    for generator in generators:
        np.testing.assert_allclose(matrix_of(generator) @ vector, vector, atol=1e-10)
