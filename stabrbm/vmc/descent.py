"""One step of stochastic reconfiguration, which sets its own step size and shift, and takes back a bad step."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stabrbm._types import Array
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.vmc.reconfiguration import Tangent
from stabrbm.vmc.sources import Draw, Sampled, Summed
from stabrbm.vmc.statistics import Estimate

HISTORY = np.dtype(
    [(name, float) for name in ("energy", "error", "variance", "acceptance", "rate", "shift")] + [("taken_back", bool)]
)

_FIRST_SHIFT, _LEAST_SHIFT, _MOST_SHIFT = 3e-3, 1e-10, 1e3
_MOMENTUM = 0.9
_FIRST_RATE = 0.25
_SLOPE_TARGET = -0.25
_WEIGHT_SPREAD = 1.0
_LEAST_POWER = 0.5
_SPREAD_TARGET = 1.3
_LONGEST = 0.3
_RATE_GAIN = 0.1
_SHIFT_GAIN = 0.2
_NOISE_MARGIN = 4.0  # standard errors


@dataclass(frozen=True)
class Progress:
    """All that the next step depends on. A step makes a new one, so an interrupt never leaves half of one."""

    parameters: Array
    chains: Array
    rate: float
    shift: float
    power: float
    """The chains sample |psi|^(2 power)."""
    direction: Array
    """The last step's direction."""
    predicted: Array
    """Along that direction, on its own samples: the energy's slope, and the squared change of log psi."""
    safe_parameters: Array
    """From before the last step."""
    safe_chains: Array
    history: Array

    @classmethod
    def begin(cls, h: Hamiltonian, parameters: Array, chains: Array) -> "Progress":
        still = np.zeros_like(parameters)
        rate = _FIRST_RATE / energy_scale(h)
        return cls(
            parameters, chains, rate, _FIRST_SHIFT, 1.0, still, np.zeros(2), parameters, chains, np.zeros(0, HISTORY)
        )

    def is_worse(self, estimate: Estimate) -> bool:
        """Whether the last step, now measured, overflowed or raised the energy beyond its noise."""
        if not math.isfinite(estimate.mean + estimate.variance):
            return True
        if not self.direction.any():
            return False
        last = self.history[-1]
        # A ruined state has a wide error bar of its own, which must not excuse it.
        noise = math.hypot(last["error"], min(estimate.error, 3 * last["error"]))
        ceiling = max(last["energy"] + _NOISE_MARGIN * noise, self.history["energy"][-8:].max())
        return bool(estimate.mean > ceiling + 1e-13 * abs(ceiling))


def energy_scale(h: Hamiltonian) -> float:
    """The most that the terms on one qubit add up to."""
    return float((np.abs(h.coefficients) @ h.terms.supports).max(initial=0.0)) or 1.0


def advance(source: Sampled | Summed, now: Progress, rng: np.random.Generator, *, damping: float = 1.0) -> Progress:
    """Measure the present parameters, and then either step from them or go back to the last good ones."""
    chains = now.chains.copy()
    draw = source.draw(now.parameters, chains, rng, now.power)
    if now.is_worse(draw.estimate):
        return _take_back(now, draw)
    engine = source.engine
    tangent = Tangent(draw.batch.jacobian, draw.weights, is_complex=engine.ansatz.is_complex, workers=engine.workers)
    downhill = -tangent.deviations(draw.batch.values.ravel())
    echo = tangent.change(now.direction)
    rate, shift = _adapt(now, _slope_and_spread(echo, downhill), damping)
    try:
        # The old direction stands wherever these samples say nothing against it.
        direction = _MOMENTUM * now.direction + tangent.fit(downhill - _MOMENTUM * echo, shift)
    except np.linalg.LinAlgError:
        return _take_back(now, draw)
    predicted = _slope_and_spread(tangent.change(direction), downhill)
    length = min(rate * damping, _LONGEST / math.sqrt(predicted[1] + 1e-300))
    history = _record(now, draw, length, shift, taken_back=False)
    moved = now.parameters + length * direction
    return Progress(
        moved, chains, rate, shift, _power(now, draw), direction, predicted, now.parameters, chains, history
    )


def _slope_and_spread(change: Array, downhill: Array) -> Array:
    return np.array([np.vdot(change, downhill).real, np.vdot(change, change).real])


def _adapt(now: Progress, found: Array, damping: float) -> tuple[float, float]:
    """Judge the last direction on samples that it has not seen, which costs one product with a vector.

    If it still leads downhill the step was too short, and if uphill too long. If it changes log psi more than
    it was meant to, it fitted noise or left the linear range, and the shift must grow.
    """
    if not (now.predicted > 0).all():
        return now.rate, now.shift
    slope, spread = found / now.predicted
    rate = now.rate * math.exp(_RATE_GAIN * np.clip(slope - _SLOPE_TARGET, -2, 1))
    if now.history["rate"][-1] < now.rate * damping:
        rate = min(rate, now.rate)
    shift = now.shift * math.exp(_SHIFT_GAIN * np.clip(math.log(spread + 1e-300, _SPREAD_TARGET) - 1, -1, 3))
    return rate, min(max(shift, _LEAST_SHIFT), _MOST_SHIFT)


def _power(now: Progress, draw: Draw) -> float:
    """The flattest distribution whose weights stay even enough. It reaches rare configurations and crosses barriers."""
    wanted = max(1 - _WEIGHT_SPREAD / (float(draw.batch.log_mass.std()) + 1e-300), _LEAST_POWER)
    return now.power + 0.25 * (wanted - now.power)


def _take_back(now: Progress, draw: Draw) -> Progress:
    return replace(
        now,
        parameters=now.safe_parameters,
        chains=now.safe_chains,
        rate=now.rate * 0.7,
        shift=min(4 * now.shift, _MOST_SHIFT),
        direction=np.zeros_like(now.direction),
        predicted=np.zeros(2),
        history=_record(now, draw, 0.0, now.shift, taken_back=True),
    )


def _record(now: Progress, draw: Draw, rate: float, shift: float, *, taken_back: bool) -> Array:
    """The history with one more row. A step that is taken back repeats the figures of the state that it returns to."""
    found = draw.estimate
    figures = (found.mean, found.error, found.variance, draw.batch.acceptance)
    if taken_back and len(now.history):
        figures = now.history[-1].item()[:4]
    return np.concatenate([now.history, np.array([(*figures, rate, shift, taken_back)], HISTORY)])
