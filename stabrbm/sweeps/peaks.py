"""Continuous transitions, where the curvature of the energy peaks."""

import math

import numpy as np
from numpy.polynomial import polynomial

from stabrbm._types import Array
from stabrbm.sweeps.curves import SIGMAS, Curve, Found, hermite, pair_means

_PROMINENCE = 0.1  # the share of its height by which a peak must stand above its surroundings
_MINOR = 0.25  # the same for every further peak, of the greatest height
_QUIET = 0.03  # neighbours are merged until the curvature's noise is below this share of its spread
_FEWEST = 6  # points that merging must leave
_DRAWS = 200
_SHARP, _BLUNT = 0.1, 0.3  # the errors of the two ways to place a peak on exact data, in steps of the grid
_UNRESOLVED = 0.25  # the same for a peak that is narrower than a step


def peaks(curve: Curve, lag: Array) -> list[Found]:
    from scipy.signal import find_peaks

    _, curvature, noise = curve.curvature()
    if len(curve.x) >= 2 * _FEWEST and np.median(noise) > _QUIET * np.ptp(curvature):
        return peaks(curve.merged(), pair_means(lag))
    tops, shapes = find_peaks(curvature, prominence=curve.least_slope / np.diff(curve.x).min())
    unsure = curve._replace(slope_error=np.hypot(curve.slope_error, lag))
    found: list[Found] = []
    for index in np.argsort(-curvature[tops], kind="stable"):
        top, prominence = tops[index], shapes["prominences"][index]
        bases = [shapes["left_bases"][index], shapes["right_bases"][index]]
        clear = (curvature[top] - curvature[bases] > SIGMAS * np.hypot(noise[top], noise[bases])).all()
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
    energy = hermite((near.x - middles[top]) / step, near.energy - near.energy[1], near.slope * step)
    parabola = polynomial.polyfit((middles[top - 1 : top + 2] - middles[top]) / step, curvature[top - 1 : top + 2], 2)
    heights = [polynomial.polyval(trial, each) for each in (-polynomial.polyder(energy, 2), parabola)]
    places: Array = middles[top] + step * trial[np.argmax(heights, axis=1)]
    return places


def why_none(lower: Curve) -> str:
    """What to tell of a line without a transition."""
    middles, curvature, noise = lower.curvature()
    if len(middles) < 3:
        return "the branches show no clear crossing, and a peak of the curvature needs four points or more"
    top = int(curvature.argmax())
    usual = (1 + _PROMINENCE) * abs(np.median(curvature)) + SIGMAS * noise[top]
    if top in (0, len(middles) - 1) and curvature[top] > usual:
        return (
            f"the curvature is greatest at the {'upper' if top else 'lower'} end of the range, so one may lie beyond it"
        )
    return "the branches show no clear crossing, and the curvature has no clear peak"
