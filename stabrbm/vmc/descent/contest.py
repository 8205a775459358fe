"""The descents of one call to `train`, from its starts to its result."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from stabrbm._types import Array, FilePath
from stabrbm.algebra import gf2
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.rbm.trained import TrainedState
from stabrbm.vmc.descent import budget, race
from stabrbm.vmc.descent import checkpoint as checkpoints
from stabrbm.vmc.descent.race import Runner
from stabrbm.vmc.descent.step import Progress, advance
from stabrbm.vmc.design.frames import in_basis
from stabrbm.vmc.engine.walks import Engine, from_blocks, to_blocks
from stabrbm.vmc.engine.workers import Workers
from stabrbm.vmc.measurement import SAMPLES, long_walk
from stabrbm.vmc.result import Result, Step
from stabrbm.vmc.sampling import statistics
from stabrbm.vmc.sampling.sources import Sampled, Summed
from stabrbm.vmc.sampling.statistics import Estimate

_SAVE_SECONDS = 5.0
_MIXED = 1.1  # the largest R-hat of chains that agree
DESIGN, _DESCENT, _FINISH = range(3)  # streams of random numbers


class Contest:
    def __init__(self, h: Hamiltonian, seed: int, effort: budget.Effort) -> None:
        self.h, self.seed, self.effort, self.adaptive = h, seed, effort, effort.steps is None
        self.states: list[TrainedState] = []
        self.sources: list[Sampled | Summed] = []
        self.runners: list[Runner] = []

    def enter(self, state: TrainedState, handicap: float, workers: Workers) -> None:
        chains = to_blocks(state.chains)
        source = self.effort.source(Engine(state.ansatz, in_basis(self.h, state.basis), workers), chains)
        self.states.append(state)
        self.sources.append(source)
        self.runners.append(Runner(Progress.begin(self.h, state.parameters, chains), self.effort.end(source), handicap))

    def _problem(self) -> dict[str, Any]:
        h = self.h
        terms = [h.coefficients.view(np.int64), *h.terms.x.nonzero(), *h.terms.z.nonzero()]
        return {
            "Hamiltonian": checkpoints.digest(terms),
            "seed": self.seed,
            "network": [checkpoints.digest(state.ansatz.to_arrays().values()) for state in self.states],
            "start": [checkpoints.digest([state.parameters]) for state in self.states],
            "number of samples": [source.samples for source in self.sources],
            "number of steps": [self.adaptive, *(runner.end for runner in self.runners)],
        }

    def run(self, deadline: float, path: FilePath | None, callback: Callable[[Step], object] | None) -> None:
        if path is None:
            return self._descend(deadline, callback, lambda: None)
        problem = self._problem()
        self.runners = checkpoints.resume(path, problem, self.runners)

        def save() -> None:
            checkpoints.write(path, problem, self.runners)

        save()  # a folder that cannot be written is refused before any work is done
        try:
            self._descend(deadline, callback, save)
        finally:
            save()

    def _descend(self, deadline: float, callback: Callable[[Step], object] | None, save: Callable[[], None]) -> None:
        saved = time.monotonic()
        while (index := race.next_runner(self.runners)) is not None and time.monotonic() < deadline:
            runners, runner, source = list(self.runners), self.runners[index], self.sources[index]
            rng = np.random.default_rng([self.seed, _DESCENT, index, runner.steps])
            damping = runner.damping if isinstance(source, Sampled) else 1.0
            progress = advance(source, runner.progress, rng, damping=damping)
            runners[index] = replace(runner, progress=progress)
            self.runners = race.judge(runners) if self.adaptive else runners
            if time.monotonic() > saved + _SAVE_SECONDS:
                save()
                saved = time.monotonic()
            if callback is not None:
                state = replace(self.states[index], parameters=progress.parameters, chains=from_blocks(progress.chains))
                done, planned = np.sum([(each.steps, each.end) for each in self.runners], axis=0).tolist()
                callback(Step(state, progress.history, done, planned))

    def result(self) -> Result:
        """Measure the starts that were not dropped, and keep the lowest."""
        results, levels, energies = [], [], {}
        for index, (runner, state) in enumerate(zip(self.runners, self.states, strict=True)):
            if runner.verdict == "dropped":
                energies[state.origin] = race.level(runner.progress.history[-5:])[0]
            else:
                results.append(result := self._finish(index))
                levels.append(runner.rated(result.energy, result.energy_error))
                energies[state.origin] = result.energy
        return replace(results[race.best_of(levels)], starts=energies)

    def _finish(self, index: int) -> Result:
        runner, progress = self.runners[index], self.runners[index].progress
        while True:
            parameters, chains = progress.parameters, progress.chains.copy()
            estimate, rates = self._measure(index, parameters, chains, progress.power)
            if not progress.is_worse(estimate):
                break
            progress = progress.retreated()
        stopped = "time" if runner.steps < runner.end else runner.verdict
        if rates is not None and _is_frozen(self.h, self.states[index], rates, estimate):
            stopped = "frozen"
        acceptance = None if rates is None else float(rates.sum() / max(len(rates), 1))
        state = replace(self.states[index], parameters=parameters, chains=from_blocks(chains))
        figures = estimate.mean, estimate.error, estimate.variance, acceptance, estimate.r_hat
        return Result(*figures, stopped, state, {}, progress.history, self.h)

    def _measure(self, index: int, parameters: Array, chains: Array, power: float) -> tuple[Estimate, Array | None]:
        source, rng = self.sources[index], np.random.default_rng([self.seed, _FINISH, index])
        if isinstance(source, Summed):
            return source.draw(parameters, chains, rng).estimate, None
        source.settle(parameters, chains, power, rng)
        # A tenth of the training's samples, so that a long run ends with an error bar to match.
        samples = max(SAMPLES, source.samples * min(max(self.runners[index].steps // 10, 8), 128))
        values, _, rates = long_walk(source.engine, parameters, chains, samples, rng)
        return statistics.from_chains(statistics.by_chain(values)), rates


def _is_frozen(h: Hamiltonian, state: TrainedState, rates: Array, estimate: Estimate) -> bool:
    """Whether the chains disagree, or never made one of the lightest flips of `h`. A code's own are always made."""
    moves, flips = state.ansatz.moves, in_basis(h, state.basis).terms.x
    own = gf2.first_occurrences(gf2.vstack([flips, moves]))[flips.shape[0] :] < flips.shape[0]
    sizes = gf2.weights(moves)[own]
    return (estimate.r_hat or 1.0) > _MIXED or bool(own.any() and not rates[own][sizes == sizes.min()].any())
