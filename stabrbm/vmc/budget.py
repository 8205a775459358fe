"""Default numbers of samples and steps. They follow from counted work, never from a clock, so a seed fixes a run."""

import numpy as np

from stabrbm._checks import whole_number
from stabrbm._limits import require_memory
from stabrbm._types import Array
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.vmc import sector
from stabrbm.vmc.engine import Engine
from stabrbm.vmc.sources import Sampled, Summed, is_uniform

_SAMPLES_PER_PARAMETER = 3
_SAMPLES = (1024, 4096)
_MOST_SUMMED = 2**12
_STEPS = (100, 3000)


def choose_source(engine: Engine, chains: Array, samples: int | str | None) -> Sampled | Summed:
    """By default, an exact sum where it costs little more than sampling. Refuses a step that would not fit."""
    ansatz = engine.ansatz
    if samples == "all" or (samples is None and _is_small(engine, chains)):
        source: Sampled | Summed = Summed(engine, chains)
    elif samples is None:
        source = Sampled(engine, int(np.clip(_SAMPLES_PER_PARAMETER * ansatz.num_parameters, *_SAMPLES)))
    else:
        source = Sampled(engine, whole_number(samples, "samples, if not 'all',"))
    _require_step_memory(ansatz, source.samples)
    return source


def _is_small(engine: Engine, chains: Array) -> bool:
    ansatz = engine.ansatz
    if sector.can_list(ansatz, _MOST_SUMMED):
        return True
    return sector.can_list(ansatz, _MOST_SUMMED * len(ansatz.translations)) and is_uniform(engine, chains)


def _require_step_memory(ansatz: Ansatz, samples: int) -> None:
    parameters, itemsize = ansatz.num_parameters, ansatz.dtype.itemsize
    matrices = itemsize * (parameters * samples + 4 * min(parameters, samples) ** 2)
    require_memory(
        matrices + samples * (200 + 8 * ansatz.moves.shape[0]),
        f"a step with {parameters:,} parameters and {samples:,} samples",
    )


def default_steps(source: Sampled | Summed) -> int:
    """As many steps as take a recent core under a minute at 20 qubits, and longer for more."""
    ansatz = source.engine.ansatz
    small, large = sorted((ansatz.num_parameters, source.samples))
    kernels = source.samples * source.engine.work * 2e-10
    algebra = small**2 * (large + small / 3) * 3e-11
    seconds = (kernels + algebra) * (4 if ansatz.is_complex else 1)
    return int(np.clip(35 * np.clip(ansatz.num_qubits / 20, 1, 4) / seconds, *_STEPS))
