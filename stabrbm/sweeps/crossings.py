"""First-order transitions, where the energies of the two branches cross."""

import math

import numpy as np
from numpy.polynomial import polynomial

from stabrbm._types import Array
from stabrbm.sweeps.curves import ROUNDING, SIGMAS, Curve, Found, hermite

_DISTINCT = 0.25  # two branches are two phases if their slopes differ by this share of the largest step in the slope


def in_two_phases(gap: Curve, lower: Curve) -> Array:
    """A mask of the points where the branches, whose difference is `gap`, are in different phases."""
    least = max(_DISTINCT * np.abs(np.diff(lower.slope)).max(), lower.least_slope)
    distinct = np.abs(gap.slope) > np.maximum(least, SIGMAS * gap.slope_error)
    # They must also be trained so well that a step, or else the whole line, tells their energies apart.
    beyond = gap.energy[np.abs(gap.energy) > SIGMAS * gap.energy_error]
    if not ((beyond > 0).any() and (beyond < 0).any()):
        distinct &= np.abs(gap.slope) * np.gradient(lower.x) > 2 * SIGMAS * gap.energy_error
    return np.asarray(distinct)


def crossings(gap: Curve, distinct: Array, lower: Curve) -> list[Found]:
    """The roots of the branches' difference, where the slope of the lower one drops as it must at a true crossing."""
    found: dict[int, tuple[float, Found]] = {}
    drops = -np.diff(lower.slope)
    for left in np.flatnonzero(drops > 0).tolist():
        ends = [end for end in (left, left + 1) if distinct[end]]
        if len(ends) == 2:
            root = _root_between(gap.at(slice(left, left + 2)))
        else:
            root = _root_beside(gap, ends[0], left, lower) if ends else None
        if root is not None and drops[left] > 0.5 * np.abs(gap.slope[ends]).min() > 0.5 * _DISTINCT * drops.max():
            found[left] = drops[left], root
    return [root for _, root in sorted(found.values(), reverse=True)]


def _root_between(gap: Curve) -> Found | None:
    """By the cubic through both ends. The straight line's root shows what interpolation may have cost."""
    (start, stop), (before, after) = gap.x, gap.energy
    if before * after > 0 or before == after or (gap.slope * (after - before) <= 0).any():
        return None
    shares = np.linspace(0, 1, 1001)
    cubic = polynomial.polyval(shares, hermite(np.arange(2.0), gap.energy, gap.slope * (stop - start)))
    share, straight = shares[np.abs(cubic).argmin()], before / (before - after)
    noise = np.interp(share, (0, 1), gap.energy_error) / abs(after - before)
    return Found(start + share * (stop - start), math.hypot(noise, share - straight, 1e-3) * (stop - start), "crossing")


def _root_beside(gap: Curve, end: int, left: int, lower: Curve) -> Found | None:
    """By the tangent at the one point where both phases were seen, if it leads to the near half of the interval."""
    start, stop = gap.x[left : left + 2]
    step, noise = -gap.energy[end] / gap.slope[end], gap.energy_error[end] / abs(gap.slope[end])
    if abs(step) > (stop - start) / 2 or not start - 2 * noise <= gap.x[end] + step <= stop + 2 * noise:
        return None
    other = 2 * left + 1 - end
    if np.sign(gap.energy[end]) * gap.energy[other] > SIGMAS * gap.energy_error[other] + ROUNDING * abs(
        lower.energy[other]
    ):
        return None  # the branches draw near each other, but keep their order
    # Whatever part of the drop in slope is not the jump itself bends the branches.
    bend = abs(lower.slope[left] - lower.slope[left + 1] - abs(gap.slope[end])) / (stop - start)
    bent = (bend / abs(gap.slope[end]) + 0.5 / (stop - start)) * step**2
    return Found(gap.x[end] + step, math.hypot(noise, bent, 1e-3 * (stop - start)), "crossing")
