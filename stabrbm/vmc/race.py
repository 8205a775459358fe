"""Descents from several starts, side by side: when each has converged, and when one can no longer win."""

import math
from dataclasses import dataclass, replace

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.descent import Progress

ROUND = 20
"""Steps between judgements."""

_COOLING = 40  # steps over which the rate falls to zero, which quenches the noise of sampling
_FIRST_DROP = 2 * ROUND
_FIRST_VERDICT = 5 * ROUND
_TIE = 10 * ROUND  # by then, a start that is level with the best has found the same state
_CATCH_UP = 3.0  # a start may still gain so many times what it gained in its latest half
_PLATEAU = 0.1  # the variance must fall by this share in the latest half, or the descent has stalled
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Runner:
    """One start's descent. It goes on until it has taken `end` steps."""

    progress: Progress
    end: int
    verdict: str = "steps"
    """Why it ends there: "steps", "converged" or "dropped"."""

    @property
    def steps(self) -> int:
        return len(self.progress.history)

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


def has_converged(history: Array) -> bool:
    """Whether doubling the steps has lowered neither the energy nor the variance by much."""
    if len(history) < ROUND:
        return False
    early, late = _windows(history)
    (before, noise_before), (after, noise_after) = level(early), level(late)
    gain, noise = before - after, math.hypot(noise_before, noise_after)
    if abs(gain) + noise <= _TOLERANCE * abs(after):
        return True
    stalled = np.median(late["variance"]) > (1 - _PLATEAU) * np.median(early["variance"])
    return bool(len(history) >= _FIRST_VERDICT and stalled and (gain < 2 * noise or not noise))


def judge(runners: list[Runner]) -> list[Runner]:
    """Once a round is complete, drop the starts that cannot win, and cool those that have converged."""
    index = next_runner(runners)
    if index is None or runners[index].steps % ROUND or not runners[index].steps:
        return runners
    rivals = [runner for runner in runners if runner.verdict != "dropped"]
    best = min(rivals, key=lambda runner: level(_windows(runner.progress.history)[1]))
    return [_judged(runner, best) if runner.verdict == "steps" else runner for runner in runners]


def _judged(runner: Runner, best: Runner) -> Runner:
    history = runner.progress.history
    if runner is not best and runner.steps >= _FIRST_DROP:
        (before, _), (after, noise) = map(level, _windows(history))
        target, _ = level(_windows(best.progress.history)[1])
        hopeless = after - target > _CATCH_UP * max(before - after, 0) + 3 * noise
        if hopeless or (runner.steps >= _TIE and after - target > max(before - after, 0) - 3 * noise):
            return replace(runner, end=runner.steps, verdict="dropped")
    if has_converged(history):
        cooling = _COOLING if history["error"][-1] > _TOLERANCE * abs(history["energy"][-1]) else 0
        return replace(runner, end=min(runner.end, runner.steps + cooling), verdict="converged")
    return runner
