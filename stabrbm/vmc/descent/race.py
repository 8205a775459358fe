"""Descents from several starts, side by side: when each has converged, and when one can no longer win."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.descent.step import Progress

ROUND = 20
"""Steps between judgements."""

_COOLING = 40  # steps over which the rate falls to zero, which quenches the noise of sampling
_FIRST_DROP = 2 * ROUND
_FIRST_VERDICT = 5 * ROUND
_FIRST_PLATEAU = 15 * ROUND  # before that, noise can hide a slow descent
_TIE = 4 * ROUND
_RECENT = 10  # steps that make an energy
_CATCH_UP = 4.0
_PLATEAU = 0.05  # the variance must fall by this share in the latest half, or the descent has stalled
_TOLERANCE = 5e-8  # or else the energy must fall by this share of itself
_EXACT = 1e-13


@dataclass(frozen=True)
class Runner:
    """One start's descent. It goes on until it has taken `end` steps."""

    progress: Progress
    end: int
    handicap: float = 0.0
    """A share of the energy that is held against it."""
    verdict: str = "steps"
    """Why it ends there: "steps", "converged" or "dropped"."""

    @property
    def steps(self) -> int:
        return len(self.progress.history)

    def rated(self, energy: float, error: float) -> tuple[float, float]:
        return energy + self.handicap * abs(energy), error

    def standing(self, ago: int = 0) -> tuple[float, float]:
        """The recent energy with the handicap, and its error."""
        return self.rated(*level(self.progress.history[: self.steps - ago][-_RECENT:]))

    @property
    def damping(self) -> float:
        return min(1.0, (self.end - self.steps) / min(_COOLING, math.ceil(self.end / 5)))


def next_runner(runners: list[Runner]) -> int | None:
    """The unfinished runner that is furthest behind."""
    running = [index for index, runner in enumerate(runners) if runner.steps < runner.end]
    return min(running, key=lambda index: runners[index].steps, default=None)


def level(rows: Array) -> tuple[float, float]:
    """The energy over some steps, and its error."""
    return float(rows["energy"].mean()), float(np.sqrt(np.mean(rows["error"] ** 2) / len(rows)))


def _windows(history: Array) -> tuple[Array, Array]:
    """The last quarter of the first half of the steps, and as many at the end."""
    half, width = len(history) // 2, max(len(history) // 8, 1)
    return history[half - width : half], history[-width:]


def has_converged(history: Array, scale: float) -> bool:
    """Whether doubling the steps has lowered neither the energy nor the variance by much.

    The variance, over twice the terms' `scale`, estimates the energy's excess, and with far less noise.
    """
    early, late = _windows(history)
    (before, noise_before), (after, noise_after) = level(early), level(late)
    was, now = (float(np.median(rows["variance"])) / (2 * scale) for rows in (early, late))
    if now <= _EXACT * abs(after):
        return True
    enough = max(_TOLERANCE * abs(after), _PLATEAU * was)
    is_small = now < 100 * _TOLERANCE * abs(after)
    noise = 2 * math.hypot(noise_before, noise_after)
    is_ripe = len(history) >= (_FIRST_VERDICT if is_small else _FIRST_PLATEAU)
    return is_ripe and was - now < enough and before - after < enough + noise


def best_of(levels: list[tuple[float, float]]) -> int:
    """Of some energies with errors, the first that is not above the lowest by more than the noise."""
    lowest, noise = min(levels)
    margin = _TOLERANCE * abs(lowest)
    return next(
        k for k, (energy, error) in enumerate(levels) if energy <= lowest + 2 * math.hypot(error, noise) + margin
    )


def judge(runners: list[Runner]) -> list[Runner]:
    """Once a round is complete, drop the starts that cannot win, and cool those that have converged."""
    counts = {runner.steps for runner in runners if runner.steps < runner.end}
    if len(counts) != 1 or counts.pop() % ROUND:
        return runners
    rivals = [runner for runner in runners if runner.verdict != "dropped"]
    best = rivals[best_of([runner.standing() for runner in rivals])]
    return [_judged(runner, best) if runner.verdict == "steps" else runner for runner in runners]


def _is_beaten(runner: Runner, best: Runner) -> bool:
    """Whether a start, at the pace of its latest quarter, would not pass the best within as many steps again."""
    before, _ = runner.standing(max(runner.steps // 4, _RECENT))
    (after, own_noise), (target, noise) = runner.standing(), best.standing()
    lead = target - (after - _CATCH_UP * max(before - after, 0))
    margin = 3 * math.hypot(own_noise, noise) + _TOLERANCE * abs(target)
    # In time, a start that is merely level with the best is taken to have found the same state.
    return lead < (margin if runner.steps >= _TIE else -margin)


def _judged(runner: Runner, best: Runner) -> Runner:
    history, scale = runner.progress.history, runner.progress.scale
    if runner is not best and runner.steps >= _FIRST_DROP and _is_beaten(runner, best):
        return replace(runner, end=runner.steps, verdict="dropped")
    if has_converged(history, scale):
        cooling = _COOLING if history["error"][-1] > _EXACT * abs(history["energy"][-1]) else 0
        return replace(runner, end=min(runner.end, runner.steps + cooling), verdict="converged")
    return runner
