"""Means of Markov chains, with error bars that allow for autocorrelation."""

import math
from dataclasses import dataclass

import numpy as np

from stabrbm._types import Array

_ROUNDING = 1e-11  # a relative spread below this is floating-point noise


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error. For an exact sum the error is zero, and there is no R-hat."""

    mean: float
    error: float
    variance: float
    """Of the local values: zero in an eigenstate."""
    r_hat: float | None = None
    """Split R-hat: near 1 if the chains agree, and above 1.1 if they have not mixed."""

    def __str__(self) -> str:
        if not self.error > _ROUNDING * abs(self.mean):
            return f"{self.mean:.10g}"
        digits = max(0, 1 - math.floor(math.log10(self.error)))
        return f"{self.mean:.{digits}f} +/- {self.error:.{digits}f}"


def by_chain(values: Array) -> Array:
    """Values in the kernels' order (block, sweep, lane), as one row a chain."""
    return values.transpose(0, 2, 1).reshape(-1, values.shape[1])


def from_chains(values: Array) -> Estimate:
    """From local values, one row a chain.

    The chains are independent, so the scatter of their means gives the error whatever the autocorrelation.
    """
    with np.errstate(all="ignore"):  # an overflow ends as a NaN, which every caller looks for
        mean = values.real.mean()
        error = values.real.mean(axis=1).std(ddof=1) / math.sqrt(len(values))
        return Estimate(float(mean), float(error), float(np.mean(np.abs(values - mean) ** 2)), _r_hat(values.real))


def from_weights(values: Array, weights: Array) -> Estimate:
    """From the local values of all configurations, and their probabilities."""
    with np.errstate(all="ignore"):
        values = np.where(weights == 0, 0, values)  # where psi underflows, its ratios may overflow
        mean = weights @ values.real
        return Estimate(float(mean), 0.0, float(np.sum(np.abs(np.sqrt(weights) * (values - mean)) ** 2)))


def from_weighted_chains(values: Array, weights: Array) -> Estimate:
    """From local values in the kernels' order, and weights that sum to 1."""
    found = from_weights(values.ravel(), weights.ravel())
    with np.errstate(all="ignore"):
        shares = (weights * (values.real - found.mean)).sum(axis=1)
        return Estimate(found.mean, float(np.linalg.norm(shares)), found.variance)


def _r_hat(values: Array) -> float | None:
    length = values.shape[1] // 2
    if length < 2:
        return None
    halves = values[:, : 2 * length].reshape(-1, length)
    floor = (_ROUNDING * np.abs(values).max()) ** 2 + np.finfo(float).tiny
    within, between = halves.var(axis=1, ddof=1).mean() + floor, halves.mean(axis=1).var(ddof=1) + floor / length
    return math.sqrt((length - 1) / length + between / within)
