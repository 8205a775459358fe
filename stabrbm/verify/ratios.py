"""Amplitude ratios straight from the definition of the network, in floating point."""

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.rbm.amplitudes import log_2cosh
from stabrbm.rbm.weights import Weights


def log_ratios(weights: Weights, spins: Array, flips: Csr) -> Array:
    """log psi(s') - log psi(s), with s' the `spins` flipped where a row says. Only the neurons met are evaluated."""
    theta = weights.hidden + weights.couplings @ spins
    changes = gf2.with_data(flips, -2.0 * spins[flips.indices])
    if gf2.is_dense(flips) and gf2.is_dense(weights.couplings):
        parts = weights.couplings.T.toarray(order="C").view(float)  # a real product is half the work
        neurons = (log_2cosh(theta + (changes.toarray() @ parts).view(complex)) - log_2cosh(theta)).sum(axis=1)
    else:
        shifts = changes @ weights.couplings.T
        shifts.data = log_2cosh(theta[shifts.indices] + shifts.data) - log_2cosh(theta)[shifts.indices]
        neurons = shifts.sum(axis=1)
    return np.asarray(changes @ weights.visible + neurons)


def mismatch(logs: Array, expected: Array) -> Array:
    """|psi(s') - expected * psi(s)| over the larger of the two amplitudes, from the log of their ratio."""
    scale = np.maximum(logs.real, 0)
    return np.asarray(np.abs(np.exp(logs - scale) - expected * np.exp(-scale)))
