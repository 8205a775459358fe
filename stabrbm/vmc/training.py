"""`train`: the ground state of a Hamiltonian, by variational Monte Carlo."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from stabrbm._checks import positive_number, whole_number
from stabrbm._types import Array, FilePath
from stabrbm.algebra import gf2
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.errors import StabrbmError, TooLargeError
from stabrbm.rbm.network import RBM
from stabrbm.rbm.trained import TrainedState
from stabrbm.vmc import budget, design, planning, race, statistics
from stabrbm.vmc import checkpoint as checkpoints
from stabrbm.vmc.descent import Progress, advance
from stabrbm.vmc.engine import Engine, from_blocks, to_blocks
from stabrbm.vmc.frames import in_basis
from stabrbm.vmc.measurement import SAMPLES, long_walk
from stabrbm.vmc.race import Runner
from stabrbm.vmc.result import Result, Step
from stabrbm.vmc.sources import Sampled, Summed
from stabrbm.vmc.statistics import Estimate
from stabrbm.vmc.workers import Workers

MAX_QUBITS = 10_000

_SAVE_SECONDS = 5.0
_MIXED = 1.1  # the largest R-hat of chains that agree
_DESIGN, _DESCENT, _FINISH = range(3)  # streams of random numbers


def train(
    h: Hamiltonian,
    *,
    start: str | TrainedState | RBM = "auto",
    logical: str | None = None,
    filters: int | None = None,
    features: bool = True,
    radius: float | None = None,
    symmetry: Any = "auto",
    real: bool | None = None,
    basis: str = "auto",
    samples: int | str | None = None,
    steps: int | None = None,
    max_steps: int | None = None,
    max_seconds: float | None = None,
    seed: int | None = 0,
    threads: int | None = None,
    checkpoint: FilePath | None = None,
    callback: Callable[[Step], object] | None = None,
) -> Result:
    """Find the ground state of `h`. The same seed gives the same result on any number of `threads`.

    - `start`: "exact" is the state of the stabilizer part, and "trivial" the product state along the field. "auto"
      races them. A trained state or an RBM keeps its own network, unless `h` breaks a constraint, symmetry or
      sign rule that the network has built in: then training is as for "auto".
    - `logical`: labels as for `solve`. By default the lowest sector is sought.
    - `filters`: neurons for each unit cell, or for each qubit if no symmetry ties them.
    - `features`: False gives the plain RBM, whose neurons read the spins alone.
    - `radius`: how many terms of `h` away a neuron sees; `math.inf` for a dense network.
    - `symmetry`: "auto", True (the translations, which must hold), False, or permutations that generate a group.
    - `real`: real or complex parameters. By default real wherever the ground state has no signs left to learn.
    - `basis`: "best" trains the exact start in a basis that leaves no signs to learn, if there is one. So does "auto",
      but over 22 qubits, where that costs the amplitudes in the Z basis, only if it lowers the energy by 2 in 10,000.
      Or "X", "Y" or "Z", for all qubits or for each.
    - `samples`: for each step, or "all" for exact sums.
    - `steps`: exactly so many from each start. Otherwise it stops at convergence, `max_steps` or `max_seconds`.
    - `checkpoint`: a file that is written every few seconds and on Ctrl-C, and resumed from if it exists.
    - `callback`: called after every step.
    """
    if not isinstance(h, Hamiltonian):
        raise StabrbmError(f"train needs a Hamiltonian, not {type(h).__name__}: see Hamiltonian.from_code")
    if h.num_qubits > MAX_QUBITS:
        raise TooLargeError(f"{h.num_qubits:,} qubits is too large to train: the limit is {MAX_QUBITS:,}")
    if steps is not None and max_steps is not None:
        raise StabrbmError("give steps or max_steps, not both")
    if seed is None and checkpoint is not None:
        raise StabrbmError("a run with a checkpoint needs a seed, so that it can be resumed")
    deadline = time.monotonic() + (math.inf if max_seconds is None else positive_number(max_seconds, "max_seconds"))
    seed = int(np.random.default_rng().integers(2**63)) if seed is None else whole_number(seed, "seed", least=0)
    limit = None if max_steps is None else whole_number(max_steps, "max_steps")
    limit = limit if steps is None else whole_number(steps, "steps", least=0)
    shape = design.Shape(filters, features, radius, symmetry, real)
    with Workers(threads) as workers:
        states = planning.first_states(h, start, logical, basis, shape, [seed, _DESIGN])
        contest = _Contest(h, seed, adaptive=steps is None)
        for state in states:
            contest.enter(state, samples, limit, planning.handicap(state, basis), workers)
        contest.run(deadline, checkpoint, callback)
        return contest.result()


class _Contest:
    """The descents of one call to `train`."""

    def __init__(self, h: Hamiltonian, seed: int, *, adaptive: bool) -> None:
        self.h, self.seed, self.adaptive = h, seed, adaptive
        self.states: list[TrainedState] = []
        self.sources: list[Sampled | Summed] = []
        self.runners: list[Runner] = []

    def enter(
        self, state: TrainedState, samples: int | str | None, limit: int | None, handicap: float, workers: Workers
    ) -> None:
        chains = to_blocks(state.chains)
        source = budget.choose_source(Engine(state.ansatz, in_basis(self.h, state.basis), workers), chains, samples)
        end = budget.default_steps(source) if limit is None else limit
        self.states.append(state)
        self.sources.append(source)
        self.runners.append(Runner(Progress.begin(self.h, state.parameters, chains), end, handicap))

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
