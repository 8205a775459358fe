"""`train`: the ground state of a Hamiltonian, by variational Monte Carlo."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from stabrbm._checks import whole_number
from stabrbm._types import FilePath
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.errors import StabrbmError, TooLargeError
from stabrbm.rbm.network import RBM
from stabrbm.rbm.trained import TrainedState
from stabrbm.vmc.descent.budget import Effort
from stabrbm.vmc.descent.contest import DESIGN, Contest
from stabrbm.vmc.design import planning
from stabrbm.vmc.design.layout import Shape
from stabrbm.vmc.engine.workers import Workers
from stabrbm.vmc.result import Result, Step

MAX_QUBITS = 10_000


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
    if seed is None and checkpoint is not None:
        raise StabrbmError("a run with a checkpoint needs a seed, so that it can be resumed")
    shape, effort = Shape(filters, features, radius, symmetry, real), Effort(samples, steps, max_steps, max_seconds)
    deadline = time.monotonic() + (max_seconds or math.inf)
    seed = int(np.random.default_rng().integers(2**63)) if seed is None else whole_number(seed, "seed", least=0)
    with Workers(threads) as workers:
        states = planning.first_states(h, start, logical, basis, shape, [seed, DESIGN])
        contest = Contest(h, seed, effort)
        for state in states:
            contest.enter(state, planning.handicap(state, basis), workers)
        contest.run(deadline, checkpoint, callback)
        return contest.result()
