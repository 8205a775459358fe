"""How far a network that is not exact is from satisfying a set of generators."""

from typing import NamedTuple

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable
from stabrbm.rbm import amplitudes, measurements, vectors
from stabrbm.rbm.network import RBM
from stabrbm.rbm.normal_form import NormalForm
from stabrbm.verify.ratios import log_ratios, mismatch

_SUMMED_UP_TO = 16  # qubits
_SAMPLES = 16


class Residual(NamedTuple):
    """The worst generator, the bits where it is worst, the size of the miss, and how that was measured."""

    generator: int
    bits: Array
    size: float
    method: str


def measure_residual(rbm: RBM, generators: PauliTable) -> Residual:
    return (_summed if rbm.num_visible <= _SUMMED_UP_TO else _sampled)(rbm, generators)


def _summed(rbm: RBM, generators: PauliTable) -> Residual:
    vector, _ = amplitudes.state_vector(rbm.split)

    def difference(row: int) -> Array:
        return np.asarray(np.abs(vectors.apply_pauli(vector, generators, row) - vector))

    worst = max(range(len(generators)), key=lambda row: np.linalg.norm(difference(row)))
    bits = vectors.bits_of(np.array(difference(worst).argmax()), rbm.num_visible)
    return Residual(worst, bits, float(np.linalg.norm(difference(worst))), "|g psi - psi| for the unit vector psi")


def _sampled(rbm: RBM, generators: PauliTable) -> Residual:
    """Probe where the nearest exact network lives, and for a Z check also one flip away, where it must vanish."""
    rng = np.random.default_rng(0)
    nearest = NormalForm.of(rbm.parameters.rounded())
    guide = nearest if nearest.origin is not None else rbm.split.form
    is_check = (gf2.weights(generators.x) == 0) & (gf2.weights(generators.z) > 0)
    checks = np.flatnonzero(is_check)
    worst = Residual(0, np.zeros(rbm.num_visible, np.uint8), -1.0, f"relative, on {_SAMPLES} sampled configurations")
    for bits in measurements.sample_bits(guide, _SAMPLES, rng):
        spins = 1.0 - 2.0 * bits
        expected = 1j**generators.phases * (1.0 - 2.0 * gf2.dot(generators.z, bits))
        sizes = mismatch(log_ratios(rbm.parameters, spins, generators.x), expected)
        places = generators.z.indptr[checks] + rng.integers(gf2.weights(generators.z)[checks])
        probes = gf2.units(generators.z.indices[places], rbm.num_visible)
        leaks = np.zeros(len(generators))
        leaks[checks] = 2 * mismatch(log_ratios(rbm.parameters, spins, probes), np.zeros(len(checks)))
        row = int(np.maximum(sizes, leaks).argmax())
        if (size := float(max(sizes[row], leaks[row]))) > worst.size:
            if leaks[row] > sizes[row]:
                bits[probes.indices[np.searchsorted(checks, row)]] ^= 1
            worst = worst._replace(generator=row, bits=bits, size=size)
    return worst
