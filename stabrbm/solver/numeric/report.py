"""The search's clock, its progress, and its account of a failure."""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tqdm import tqdm

from stabrbm.errors import StabrbmError


def neurons(count: int) -> str:
    return "1 neuron" if count == 1 else f"{count:,} neurons"


class Trial(NamedTuple):
    """One way to grow the network, how many random starts it had, and the smallest residual that they reached."""

    network: str
    starts: int
    residual: float


class NumericSearchError(StabrbmError):
    """`method="numeric"` found no exact network. That is no proof that there is none.

    `generator` names the equation at which the search got furthest and stopped. `residual` is the smallest
    |g psi - psi| / |psi| that a fit reached there, with its penalties, and `networks` lists what was tried there.
    """

    def __init__(
        self, message: str, generator: str = "", residual: float = math.inf, networks: Iterable[Trial] = ()
    ) -> None:
        super().__init__(message)
        self.generator, self.residual, self.networks = generator, residual, tuple(networks)


class OutOfTimeError(Exception):
    """Unwinds the search, from inside the optimiser if need be."""


class Obstacle:
    """A generator that does not hold, and the fits made for it. `solved` is the share of those that held before it."""

    def __init__(self, name: str, solved: float, num_neurons: int, residual: float) -> None:
        self.name, self.solved = name, solved
        self.trials = {"": Trial(f"no change to the network of {neurons(num_neurons)}", 0, residual)}

    def record(self, network: str, residual: float) -> None:
        _, starts, best = self.trials.get(network, Trial(network, 0, math.inf))
        self.trials[network] = Trial(network, starts + 1, min(best, residual))

    @property
    def residual(self) -> float:
        return min(trial.residual for trial in self.trials.values())


class Report:
    def __init__(self, time_limit: float, progress: bool | Callable[[str], None]) -> None:
        self.starts = 0
        self.obstacle: Obstacle | None = None
        self._deadline = time.monotonic() + time_limit
        self._listener = progress if callable(progress) else None
        self._bar = tqdm(desc="numeric search", unit=" starts", leave=False) if progress is True else None

    def check_clock(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTimeError

    def fitted(self, obstacle: Obstacle, network: str, residual: float) -> None:
        obstacle.record(network, residual)
        line = f"{obstacle.name}: {network}, residual {residual:.2g}"
        if self._listener is not None:
            self._listener(f"start {self.starts}, {line}")
        if self._bar is not None:
            self._bar.set_postfix_str(line, refresh=False)
            self._bar.update()

    def stopped_at(self, obstacle: Obstacle) -> None:
        """Keep the obstacle that was met latest in a pass, and came closest to being overcome."""
        if self.obstacle is None or (obstacle.solved, -obstacle.residual) > (
            self.obstacle.solved,
            -self.obstacle.residual,
        ):
            self.obstacle = obstacle

    def failure(self, reason: str, advice: str) -> NumericSearchError:
        head = f"the numeric search found no exact network {reason} ({self.starts:,} starts)"
        if (obstacle := self.obstacle) is None:
            return NumericSearchError(f"{head}, although every equation so far held. {advice}")
        tried = "; ".join(trial.network for trial in obstacle.trials.values())
        return NumericSearchError(
            f"{head}: with {obstacle.solved:.0%} of the equations solved, the best residual of {obstacle.name} is "
            f"{obstacle.residual:.3g}.\nTried there: {tried}. {advice}",
            obstacle.name,
            obstacle.residual,
            obstacle.trials.values(),
        )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
