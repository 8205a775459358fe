"""Where a step's averages come from: Markov chains, or a sum over all configurations."""

from dataclasses import dataclass

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.engine.tables import LANES
from stabrbm.vmc.engine.walks import Batch, Engine, from_blocks, resampled, to_blocks
from stabrbm.vmc.sampling import scouts, sector, statistics
from stabrbm.vmc.sampling.statistics import Estimate

NUM_CHAINS = 64

_WEIGHT_SPREAD, _LEAST_POWER = 1.5, 0.5  # the standard deviation of the log weights, and a limit to it
_PROBES = 32


@dataclass(frozen=True)
class Draw:
    batch: Batch
    weights: Array
    """The share of each configuration in an average."""
    estimate: Estimate


class Sampled:
    """About `samples` samples a draw, as many from each chain. The last block of chains are scouts."""

    tries = 2
    """Draws that must all be bad for a step to be: one sample near a zero of psi can spoil a draw."""

    def __init__(self, engine: Engine, samples: int) -> None:
        self.engine, self.samples = engine, samples
        self._scouts = scouts.Scouts(engine)

    def draw(self, parameters: Array, chains: Array, rng: np.random.Generator, power: float = 1.0) -> Draw:
        """Samples of |psi|^(2 power), weighted back to |psi|^2."""
        sweeps = -(-self.samples // (len(chains) * LANES))
        factors, powers = self.engine.factors(parameters), np.append(np.full(len(chains) - 1, power), scouts.POWER)
        if self._scouts.is_due(rng):
            self._scouts.post(factors, chains, rng)
        still = self._scouts.guards(chains)
        batch = self.engine.walk(
            factors, chains, rng, sweeps=sweeps, discard=1, power=powers, still=still, jacobian=True
        )
        weights = _normalised((1 - power) * batch.log_mass[:-1])
        shares = np.append((1 - scouts.SHARE) * weights, np.full(sweeps * LANES, scouts.SHARE / (sweeps * LANES)))
        return Draw(batch, shares, statistics.from_weighted_chains(batch.values[:-1], weights))

    def settle(self, parameters: Array, chains: Array, power: float, rng: np.random.Generator) -> None:
        """Make the chains ready to sample |psi|^2 itself. Any peak that the scouts know of will then show."""
        factors = self.engine.factors(parameters)
        chains[:] = resampled(chains, (1 - power) * self.engine.evaluate(factors, chains).log_mass, rng)
        self._scouts.post(factors, chains, rng)

    def next_power(self, draw: Draw, power: float) -> float:
        """Towards the flattest distribution whose weights stay even enough. It reaches rare configurations."""
        wanted = max(1 - _WEIGHT_SPREAD / (float(draw.batch.log_mass[:-1].std()) + 1e-300), _LEAST_POWER)
        return power + 0.25 * (wanted - power)

    def follow(
        self, chains: Array, draw: Draw, change: Array, powers: tuple[float, float], rng: np.random.Generator
    ) -> Array:
        """The chains after a step that changes log psi by `change`, a vector of `Tangent`, and the power too."""
        log_mass = draw.batch.log_mass
        with np.errstate(all="ignore"):
            after = log_mass + (2 * change.real / np.sqrt(draw.weights)).reshape(log_mass.shape)
        return resampled(chains, (powers[1] * after - powers[0] * log_mass)[:, -1], rng)


class Summed:
    """Every configuration, or one from each orbit where the translations change no term of the sum."""

    tries = 1

    def __init__(self, engine: Engine, chains: Array | None = None) -> None:
        self.engine = engine
        group = engine.ansatz.translations
        spins, sizes = sector.configurations(
            engine.ansatz, group if chains is not None and is_uniform(engine, chains) else group[:1]
        )
        self._blocks = to_blocks(spins)
        self._sizes = np.append(sizes, np.zeros(-len(sizes) % LANES))
        self.samples = len(self._sizes)

    def weigh(self, parameters: Array, *, jacobian: bool = False) -> Draw:
        batch = self.engine.evaluate(self.engine.factors(parameters), self._blocks, jacobian=jacobian)
        weights = _normalised(batch.log_mass.ravel(), self._sizes)
        return Draw(batch, weights, statistics.from_weights(batch.values.ravel(), weights))

    def draw(self, parameters: Array, chains: Array, rng: np.random.Generator, power: float = 1.0) -> Draw:
        """The exact averages. The chains become independent samples, for whoever measures the state later."""
        draw = self.weigh(parameters, jacobian=True)
        if np.isfinite(draw.estimate.mean):
            block, lane = np.divmod(rng.choice(self.samples, len(chains) * LANES, p=draw.weights), LANES)
            chains[:] = to_blocks(self._blocks[block, :, lane])
        return draw

    def next_power(self, *_: object) -> float:
        return 1.0

    def follow(self, chains: Array, *_: object) -> Array:
        return chains


def _normalised(logs: Array, counts: Array | float = 1.0) -> Array:
    with np.errstate(all="ignore"):
        weights: Array = counts * np.exp(logs - logs.max())
        weights /= weights.sum()
    return weights


def is_uniform(engine: Engine, chains: Array) -> bool:
    """Whether the translations keep the constraints, |psi| and the local values, for any parameters.

    The tied part always does. A logical sector, or the fixed phases, may not.
    """
    ansatz, rng = engine.ansatz, np.random.default_rng(0)
    origin = (from_blocks(chains)[0] < 0).astype(np.uint8)
    images = sector.scatter(origin, ansatz.moves, _PROBES, rng)[:, ansatz.translations].reshape(-1, ansatz.num_qubits)
    if not ansatz.contains(images < 0).all():
        return False
    parameters = (0.05 * rng.standard_normal(ansatz.num_parameters)).astype(ansatz.dtype)
    batch = engine.evaluate(engine.factors(parameters), to_blocks(images))
    orbits = (part.reshape(_PROBES, -1) for part in (batch.values, batch.log_mass))
    return all(np.allclose(part, part[:, :1], rtol=1e-8, atol=1e-8 * np.median(np.abs(part))) for part in orbits)
