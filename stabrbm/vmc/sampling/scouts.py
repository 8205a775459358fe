"""The last block of chains, which guards against a peak that the other chains cannot see.

A network fitted only where most samples lie can grow a narrow peak elsewhere that holds all the weight. Scouts enter
each step with a small share, and never the energy. The true state has the same local energy everywhere, so they do
not move the goal. Some sample a sharpened |psi|^2. Others stand guard on the highest periodic configurations, where
tied filters add up and peaks grow behind a barrier.
"""

import numpy as np

from stabrbm._types import Array
from stabrbm.vmc.engine.tables import LANES, Factors
from stabrbm.vmc.engine.walks import Engine, from_blocks, to_blocks
from stabrbm.vmc.sampling import sector

POWER = 2.5
SHARE = 1e-2

_GUARDS = 4
_ALWAYS_FROM = 50  # qubits. A peak grows in proportion to the size, so smaller systems need fewer looks


class Scouts:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._patterns = engine, sector.patterns(engine.ansatz)
        self._known = {pattern.tobytes() for pattern in self._patterns}

    def guards(self, chains: Array) -> list[int]:
        """The lanes of the last block that stand still."""
        return [lane for lane, spins in enumerate(from_blocks(chains[-1:])[:_GUARDS]) if spins.tobytes() in self._known]

    def is_due(self, rng: np.random.Generator) -> bool:
        return rng.random() * _ALWAYS_FROM < self._engine.ansatz.num_qubits

    def post(self, factors: Factors, chains: Array, rng: np.random.Generator) -> None:
        """Put the guards on the highest patterns. One far below the ordinary samples needs none."""
        ordinary, current = from_blocks(chains[:1]), self.guards(chains)
        drawn = rng.choice(self._patterns, LANES - len(current))
        spins = np.vstack([ordinary, self._patterns[:LANES], from_blocks(chains[-1:])[current], drawn])
        heights = self._engine.evaluate(factors, to_blocks(spins)).log_mass.ravel()
        _, distinct = np.unique(-heights[LANES:].round(6), return_index=True)  # a pattern's translates tie with it
        chosen = [k for k in LANES + distinct[:_GUARDS] if heights[k] > heights[:LANES].min()]
        chains[-1][:, current] = ordinary[current].T
        chains[-1][:, : len(chosen)] = spins[chosen].T
