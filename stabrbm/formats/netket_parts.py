"""The classes that NetKet runs. Importing this module imports NetKet, so that is done only on demand."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import netket as nk
from flax import linen

_MOVE_RATE = 0.9  # a chain that takes every move would keep the parity of their number


class StabilizerRule(nk.sampler.rules.MetropolisRule):  # type: ignore[misc]
    """Flip the spins of one of `moves`, chosen evenly. Chains begin at some of `starts`. Both are rows of bits."""

    moves: jax.Array
    starts: jax.Array

    def __init__(self, moves: Any, starts: Any) -> None:
        self.moves, self.starts = jnp.asarray(moves, bool), jnp.asarray(starts, bool)

    def transition(self, sampler: Any, machine: Any, parameters: Any, state: Any, key: Any, spins: Any) -> Any:
        which, whether = jax.random.split(key)
        flips = self.moves[jax.random.randint(which, (len(spins),), 0, len(self.moves))]
        flips &= jax.random.bernoulli(whether, _MOVE_RATE, (len(spins), 1))
        zero, one = sampler.hilbert.local_states
        return jnp.where(flips, zero + one - spins, spins).astype(spins.dtype), None

    def random_state(self, sampler: Any, machine: Any, parameters: Any, state: Any, key: Any) -> Any:
        bits = self.starts[jax.random.randint(key, (sampler.n_batches,), 0, len(self.starts))]
        zero, one = sampler.hilbert.local_states
        return jnp.where(bits, one, zero).astype(sampler.dtype)

    def __repr__(self) -> str:
        return f"StabilizerRule({len(self.moves)} moves)"


class FeatureRBM(linen.Module):  # type: ignore[misc]
    """NetKet's RBM over products of spins, and zero wherever a parity constraint fails."""

    rbm: linen.Module
    features: Any
    constraints: Any
    parities: Any
    zero: float
    """The local state that stands for |0>."""
    source: Any = dataclasses.field(default=None, compare=False, repr=False)
    """The `TrainedState` that was exported, for the way back. Equal models share JAX's compiled code regardless."""

    def __call__(self, spins: Any) -> Any:
        bits = (spins != self.zero).astype(float)
        logs = self.rbm(1 - 2 * (bits @ jnp.asarray(self.features.wrapped, float).T % 2))
        sums = bits @ jnp.asarray(self.constraints.wrapped, float).T % 2
        return jnp.where((sums == self.parities.wrapped).all(axis=-1), logs, -jnp.inf)
