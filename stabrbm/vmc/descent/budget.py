"""The numbers of samples and steps. The defaults follow from counted work, not a clock, so a seed fixes a run."""

from dataclasses import dataclass

import numpy as np

from stabrbm._checks import positive_number, whole_number
from stabrbm._limits import require_memory
from stabrbm._types import Array
from stabrbm.errors import StabrbmError
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.vmc.engine.walks import Engine
from stabrbm.vmc.sampling import sector
from stabrbm.vmc.sampling.sources import Sampled, Summed, is_uniform

_SAMPLES_PER_PARAMETER = 3
_SAMPLES = (1024, 4096)
_MOST_SUMMED = 2**12
_STEPS = (100, 3000)


@dataclass(frozen=True)
class Effort:
    """The options of `train` that set how much work it does."""

    samples: int | str | None = None
    steps: int | None = None
    max_steps: int | None = None
    max_seconds: float | None = None

    def __post_init__(self) -> None:
        if self.steps is not None and self.max_steps is not None:
            raise StabrbmError("give steps or max_steps, not both")
        if self.samples is not None and not (isinstance(self.samples, str) and self.samples == "all"):
            whole_number(self.samples, "samples, if not 'all',")
        if self.steps is not None:
            whole_number(self.steps, "steps", least=0)
        if self.max_steps is not None:
            whole_number(self.max_steps, "max_steps")
        if self.max_seconds is not None:
            positive_number(self.max_seconds, "max_seconds")

    def source(self, engine: Engine, chains: Array) -> Sampled | Summed:
        """By default, an exact sum where it costs little more than sampling. Refuses a step that would not fit."""
        if self.samples == "all" or (self.samples is None and _is_small(engine, chains)):
            source: Sampled | Summed = Summed(engine, chains)
        else:
            default = np.clip(_SAMPLES_PER_PARAMETER * engine.ansatz.num_parameters, *_SAMPLES)
            source = Sampled(engine, int(self.samples or default))
        _require_step_memory(engine.ansatz, source.samples)
        return source

    def end(self, source: Sampled | Summed) -> int:
        """The most steps of one descent."""
        return int(self.max_steps or _default_steps(source)) if self.steps is None else int(self.steps)


def _is_small(engine: Engine, chains: Array) -> bool:
    ansatz = engine.ansatz
    if sector.can_list(ansatz, _MOST_SUMMED):
        return True
    return sector.can_list(ansatz, _MOST_SUMMED * len(ansatz.translations)) and is_uniform(engine, chains)


def _require_step_memory(ansatz: Ansatz, samples: int) -> None:
    parameters, itemsize = ansatz.num_parameters, ansatz.dtype.itemsize
    # The derivatives have a copy in single precision.
    matrices = itemsize * (1.5 * parameters * samples + 4 * min(parameters, samples) ** 2)
    require_memory(
        matrices + samples * (200 + 8 * ansatz.moves.shape[0]),
        f"a step with {parameters:,} parameters and {samples:,} samples",
    )


def _default_steps(source: Sampled | Summed) -> int:
    """As many steps as take a recent core under a minute at 20 qubits, and longer for more."""
    ansatz = source.engine.ansatz
    small, large = sorted((ansatz.num_parameters, source.samples))
    kernels = source.samples * source.engine.work * 2e-10
    algebra = small**2 * (large + small / 3) * 3e-11
    seconds = (kernels + algebra) * (4 if ansatz.is_complex else 1)
    return int(np.clip(35 * np.clip(ansatz.num_qubits / 20, 1, 4) / seconds, *_STEPS))
