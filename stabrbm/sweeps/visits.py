"""The job that a worker gets: train at one point, and measure."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.rbm.trained import TrainedState
from stabrbm.sweeps.grid import reason
from stabrbm.vmc.descent.step import energy_scale
from stabrbm.vmc.design.planning import suits
from stabrbm.vmc.measurement import measure_all
from stabrbm.vmc.observables import standard_observables
from stabrbm.vmc.sampling.statistics import Estimate
from stabrbm.vmc.training import train

_QUBIT_STEPS = 4000  # small systems get more steps, since theirs cost little
_WARM_STEPS = (80, 300)
_COLD_FACTOR = 2


@dataclass(frozen=True)
class Visit:
    """What one branch found at one point."""

    energy: Estimate
    excess: float
    """A rough size for the energy's height above the true one: its variance over the terms on one qubit."""
    slope: Estimate | None
    """The mean of dH/dx, which by the Hellmann-Feynman theorem is the derivative of the energy along the line."""
    observables: dict[str, Estimate]
    num_qubits: int
    start: str
    """"carried", or the fresh start that won."""
    steps: int
    stopped: str
    seconds: float = field(compare=False)


def visit(
    h: Hamiltonian,
    derivative: Hamiltonian | None,
    carried: TrainedState | None,
    options: dict[str, Any],
    threads: int,
    callback: Callable[[object], object] | None,
) -> tuple[Visit, TrainedState] | str:
    """The figures and the state, or else why it failed. Nothing but the arguments decides them."""
    try:
        began = time.monotonic()
        start = carried if carried is not None and suits(carried, h) else "auto"
        if "steps" not in options:
            steps = int(np.clip(_QUBIT_STEPS // h.num_qubits, *_WARM_STEPS))
            options = {"max_steps": steps if start is carried else _COLD_FACTOR * steps} | options
        result = train(h, start=start, threads=threads, callback=callback, **options)
        operators = standard_observables(h)
        key = "d" * (1 + max(map(len, operators)))  # no observable has this name
        operators |= {} if derivative is None else {key: derivative}
        means = measure_all(result.state, operators, seed=options["seed"], threads=threads)
    except Exception as error:
        return reason(error)
    found = Visit(
        energy=Estimate(result.energy, result.energy_error, result.variance, result.r_hat),
        excess=result.variance / energy_scale(h),
        slope=means.pop(key, None),
        observables=means,
        num_qubits=h.num_qubits,
        start="carried" if start is carried else result.start,
        steps=result.steps,
        stopped=result.stopped,
        seconds=time.monotonic() - began,
    )
    return found, result.state
