"""Where the phase changes along one line: a crossing of the branches, or else a peak of the energy's curvature.

Both use only the energy and its slope, so they need no order parameter.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from stabrbm._types import Array

_SIGMAS = 4.0
_DISTINCT = 0.25  # two branches are two phases if their slopes differ by this share of the largest step in the slope
_PROMINENCE = 0.1  # the share of its height by which a peak must stand above its surroundings
_MINOR = 0.25  # the same for every further peak, of the greatest height
_QUIET = 0.03  # neighbours are merged until the curvature's noise is below this share of its spread
_FEWEST = 6  # points that merging must leave
_DRAWS = 200
_ROUNDING = 1e-8  # of an energy
_SHARP, _BLUNT = 0.1, 0.3  # the errors of the two ways to place a peak on exact data, in steps of the grid
_UNRESOLVED = 0.25  # the same for a peak that is narrower than a step


@dataclass(frozen=True)
class Transition:
    """A transition of the finite system. `error` is about one standard deviation, and leaves finite size out."""

    parameter: str
    value: float
    error: float
    method: str
    """"crossing" of the two branches' energies, or "curvature" for a peak of -d2E/dx2."""
    at: dict[str, float] = field(default_factory=dict)
    """The other parameter's value, in a sweep over two."""

    def __str__(self) -> str:
        digits = max(0, 1 - math.floor(math.log10(self.error)))
        how = "the two branches' energies cross" if self.method == "crossing" else "the energy's curvature peaks"
        return f"{self.parameter} = {self.value:.{digits}f} +/- {self.error:.{digits}f}, where {how}"


class Curve(NamedTuple):
    """One branch along a line. NaN marks a point that it lacks."""

    x: Array
    energy: Array
    energy_error: Array
    """With an allowance for the variational excess."""
    slope: Array
    slope_error: Array

    def at(self, chosen: Array | slice) -> "Curve":
        return Curve(*(column[chosen] for column in self))

    def merged(self) -> "Curve":
        """Half as many points, each the mean of two neighbours."""
        x, energy, energy_error, slope, slope_error = map(_pair_means, self)
        return Curve(x, energy, energy_error / math.sqrt(2), slope, slope_error / math.sqrt(2))

    def curvature(self) -> tuple[Array, Array, Array]:
        """The middle of each interval, the mean of -d2E/dx2 over it, and its error."""
        known = self.at(np.isfinite(self.slope))
        steps, errors = np.diff(known.x), known.slope_error
        return known.x[1:] - steps / 2, -np.diff(known.slope) / steps, np.hypot(errors[1:], errors[:-1]) / steps


def _pair_means(values: Array) -> Array:
    means: Array = (values[:-1:2] + values[1::2]) / 2
    return means


class Found(NamedTuple):
    value: float
    error: float
    method: str


def locate(up: Curve, down: Curve, lower: Curve) -> list[Found]:
    """The transitions on a line, the clearest first."""
    known = np.isfinite(lower.slope)
    up, down, lower = up.at(known), down.at(known), lower.at(known)
    if len(lower.x) < 2:
        return []
    gap = Curve(
        up.x,
        up.energy - down.energy,
        np.hypot(up.energy_error, down.energy_error),
        up.slope - down.slope,
        np.hypot(up.slope_error, down.slope_error),
    )
    rounding = 1e-6 * np.abs(lower.energy).max() / np.ptp(lower.x)
    least = max(_DISTINCT * np.abs(np.diff(lower.slope)).max(), rounding)
    distinct = np.abs(gap.slope) > np.maximum(least, _SIGMAS * gap.slope_error)
    # They must also be trained so well that a step, or else the whole line, tells their energies apart.
    beyond = gap.energy[np.abs(gap.energy) > _SIGMAS * gap.energy_error]
    if not ((beyond > 0).any() and (beyond < 0).any()):
        distinct &= np.abs(gap.slope) * np.gradient(lower.x) > 2 * _SIGMAS * gap.energy_error
    # And no third phase may lie below them.
    distinct &= np.minimum(up.energy, down.energy) - lower.energy <= 2 * gap.energy_error + _ROUNDING * np.abs(
        lower.energy
    )
    crossings = _crossings(gap, distinct, lower)
    # Where both branches are in one phase, their difference shows how well they were trained. A slope's error
    # grows as the root of the energy's, which tells how much of it is the lower branch's.
    share = np.sqrt(lower.energy_error / (2 * (up.energy_error + down.energy_error) + 1e-300))
    lag = np.where(distinct, 0, np.nan_to_num(np.abs(gap.slope) * share))
    taken = np.interp([each.value for each in crossings], lower.x, np.arange(len(lower.x)))
    return crossings + [
        peak
        for peak in _peaks(lower, lag, rounding)
        if (np.abs(np.interp(peak.value, lower.x, np.arange(len(lower.x))) - taken) > 1.5).all()
        and all(abs(peak.value - each.value) > 2 * peak.error for each in crossings)
    ]


def why_none(lower: Curve) -> str:
    """What to tell of a line without a transition."""
    middles, curvature, noise = lower.curvature()
    if len(middles) < 3:
        return "the branches show no clear crossing, and a peak of the curvature needs four points or more"
    top = int(curvature.argmax())
    usual = (1 + _PROMINENCE) * abs(np.median(curvature)) + _SIGMAS * noise[top]
    if top in (0, len(middles) - 1) and curvature[top] > usual:
        return (
            f"the curvature is greatest at the {'upper' if top else 'lower'} end of the range, so one may lie beyond it"
        )
    return "the branches show no clear crossing, and the curvature has no clear peak"


def _crossings(gap: Curve, distinct: Array, lower: Curve) -> list[Found]:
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
    cubic = polynomial.polyval(shares, _hermite(np.arange(2.0), gap.energy, gap.slope * (stop - start)))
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
    if np.sign(gap.energy[end]) * gap.energy[other] > _SIGMAS * gap.energy_error[other] + _ROUNDING * abs(
        lower.energy[other]
    ):
        return None  # the branches draw near each other, but keep their order
    # Whatever part of the drop in slope is not the jump itself bends the branches.
    bend = abs(lower.slope[left] - lower.slope[left + 1] - abs(gap.slope[end])) / (stop - start)
    bent = (bend / abs(gap.slope[end]) + 0.5 / (stop - start)) * step**2
    return Found(gap.x[end] + step, math.hypot(noise, bent, 1e-3 * (stop - start)), "crossing")


def _peaks(curve: Curve, lag: Array, rounding: float) -> list[Found]:
    from scipy.signal import find_peaks

    _, curvature, noise = curve.curvature()
    if len(curve.x) >= 2 * _FEWEST and np.median(noise) > _QUIET * np.ptp(curvature):
        return _peaks(curve.merged(), _pair_means(lag), rounding)
    tops, shapes = find_peaks(curvature, prominence=rounding / np.diff(curve.x).min())
    unsure = curve._replace(slope_error=np.hypot(curve.slope_error, lag))
    found: list[Found] = []
    for index in np.argsort(-curvature[tops], kind="stable"):
        top, prominence = tops[index], shapes["prominences"][index]
        bases = [shapes["left_bases"][index], shapes["right_bases"][index]]
        clear = (curvature[top] - curvature[bases] > _SIGMAS * np.hypot(noise[top], noise[bases])).all()
        is_greatest = curvature[top] == curvature.max()
        if clear and prominence > (_PROMINENCE if is_greatest else _MINOR) * np.abs(curvature).max():
            found.append(_place_peak(unsure, _summit(curvature, top, curvature[top] - prominence / 2)))
    return found


def _summit(curvature: Array, top: int, level: float) -> range:
    """The intervals around `top` that lie above `level`. Noise could move the peak to any of them."""
    low = np.flatnonzero(curvature < level)
    return range(low[low < top].max() + 1, low[low > top].min())


def _place_peak(curve: Curve, summit: range) -> Found:
    """Place it in two ways, on the data and on copies with fresh noise. The error takes in how far they disagree."""
    rng = np.random.default_rng(0)
    copies = [
        curve._replace(
            energy=rng.normal(curve.energy, curve.energy_error), slope=rng.normal(curve.slope, curve.slope_error)
        )
        for _ in range(_DRAWS)
    ]
    places, spreads = _peak_places(curve, summit), np.std([_peak_places(copy, summit) for copy in copies], axis=0)
    step = np.diff(curve.x)[summit.start - 1 : summit.stop + 1].mean()  # on an uneven grid, its sides count too
    errors = np.hypot(spreads, step * np.array([_SHARP, _BLUNT]))
    value = np.average(places, weights=errors**-2)
    # A side that falls within one step hides the peak's shape, and a lopsided peak pulls both fits the same way.
    heights = curve.curvature()[1][summit.start - 1 : summit.stop + 1]
    steepness = min(np.abs(np.diff(heights)).max() / np.abs(heights).max(), 1)
    error = math.hypot(errors.min(), np.ptp(places) / 2, _UNRESOLVED * steepness**2 * step)
    return Found(float(value), error, "curvature")


def _peak_places(curve: Curve, summit: range) -> Array:
    """By the polynomial with the energies and slopes of four points, and by a parabola through three curvatures."""
    middles, curvature, _ = curve.curvature()
    top = summit[curvature[summit].argmax()]
    near, step = curve.at(slice(top - 1, top + 3)), curve.x[top + 1] - curve.x[top]
    low, high = np.clip((middles[[top - 1, top + 1]] - middles[top]) / step, -1, 1)
    trial = np.linspace(low, high, 401)
    energy = _hermite((near.x - middles[top]) / step, near.energy - near.energy[1], near.slope * step)
    parabola = polynomial.polyfit((middles[top - 1 : top + 2] - middles[top]) / step, curvature[top - 1 : top + 2], 2)
    heights = [polynomial.polyval(trial, each) for each in (-polynomial.polyder(energy, 2), parabola)]
    places: Array = middles[top] + step * trial[np.argmax(heights, axis=1)]
    return places


def _hermite(x: Array, values: Array, slopes: Array) -> Array:
    """The coefficients of the polynomial with these values and slopes."""
    powers = polynomial.polyvander(x, 2 * len(x) - 1)
    derivatives = np.roll(powers, 1, axis=1) * np.arange(2 * len(x))
    return np.linalg.solve(np.vstack([powers, derivatives]), np.concatenate([values, slopes]))
