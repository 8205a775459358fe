"""Where the phase changes along one line: a crossing of the branches, or else a peak of the energy's curvature.

Both use only the energy and its slope, so they need no order parameter.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from stabrbm.sweeps.crossings import crossings, in_two_phases
from stabrbm.sweeps.curves import ROUNDING, Curve, Found
from stabrbm.sweeps.peaks import peaks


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


def locate(up: Curve, down: Curve, lower: Curve) -> list[Found]:
    """The transitions on a line, the clearest first."""
    known = np.isfinite(lower.slope)
    up, down, lower = up.at(known), down.at(known), lower.at(known)
    if len(lower.x) < 2:
        return []
    gap = up.continued(lower).less(down.continued(lower))
    distinct = in_two_phases(gap, lower)
    # No third phase may lie below the two.
    distinct &= np.minimum(up.energy, down.energy) - lower.energy <= 2 * gap.energy_error + ROUNDING * np.abs(
        lower.energy
    )
    crossed = crossings(gap, distinct, lower)
    # Where both branches are in one phase, their difference shows how well they were trained. A slope's error
    # grows as the root of the energy's, which tells how much of it is the lower branch's.
    share = np.sqrt(lower.energy_error / (2 * (up.energy_error + down.energy_error) + 1e-300))
    lag = np.where(distinct, 0, np.nan_to_num(np.abs(gap.slope) * share))
    taken = np.interp([each.value for each in crossed], lower.x, np.arange(len(lower.x)))
    return crossed + [
        peak
        for peak in peaks(lower, lag)
        if (np.abs(np.interp(peak.value, lower.x, np.arange(len(lower.x))) - taken) > 1.5).all()
        and all(abs(peak.value - each.value) > 2 * peak.error for each in crossed)
    ]
