"""`Engine`: samples, local values and derivatives of one ansatz, from the kernels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stabrbm._types import Array
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.rbm.ansatz import Ansatz
from stabrbm.vmc.engine import tables
from stabrbm.vmc.engine.dense import DenseTangent, Outer
from stabrbm.vmc.engine.reconfiguration import Tangent
from stabrbm.vmc.engine.tables import LANES
from stabrbm.vmc.engine.workers import Workers

_LOG_RANGE = 650.0  # of a product of doubles, with a margin
_JOB_WORK = 500_000  # neuron updates in one job: enough to hide the cost of the call


@dataclass(frozen=True)
class Batch:
    """Samples in the order (block, sweep, lane)."""

    values: Array
    """The operator's local values, of shape (blocks, sweeps, LANES)."""
    log_mass: Array
    """log |psi|^2."""
    spins: Array
    """Shape (blocks, sweeps, N, LANES), if asked for."""
    jacobian: Array
    """d log psi / d parameter, one column a sample: real parts above imaginary ones.

    A few spare columns follow. The next batch reuses it.
    """
    rates: Array
    """How often each move was taken."""

    @property
    def acceptance(self) -> float:
        return float(self.rates.sum() / max(len(self.rates), 1))


def to_blocks(spins: Array) -> Array:
    """Configurations (count, N) as the kernels hold them, filled up to whole blocks with repeats."""
    whole = np.resize(spins, (-(-len(spins) // LANES), LANES, spins.shape[1]))
    return np.ascontiguousarray(whole.transpose(0, 2, 1), float)


def from_blocks(blocks: Array) -> Array:
    return blocks.swapaxes(-1, -2).reshape(-1, blocks.shape[-2]).astype(np.int8)


def resampled(chains: Array, log_weights: Array, rng: np.random.Generator) -> Array:
    """The chains, each copied in proportion to its weight, but the last block, of scouts, as it is.

    With nearly equal weights, few are replaced. When the distribution changes, this rids it of chains that are
    stuck where it has become small.
    """
    with np.errstate(all="ignore"):
        edges = np.cumsum(np.exp(log_weights[:-1] - log_weights[:-1].max()))
    if not np.isfinite(edges[-1]):
        return chains
    points = (np.arange(len(edges)) + rng.random()) * (edges[-1] / len(edges))
    block, lane = np.divmod(np.searchsorted(edges[:-1], points), LANES)
    return np.concatenate([to_blocks(chains[block, :, lane]), chains[-1:]])


class Engine:
    """The tables of one ansatz and one operator. Parameters and chains are passed to each call."""

    def __init__(self, ansatz: Ansatz, operator: Hamiltonian, workers: Workers) -> None:
        self.ansatz, self.workers = ansatz, workers
        self._wiring = tables.wiring(ansatz)
        self._moves = tables.flips(ansatz, ansatz.moves)
        self._terms = tables.terms(ansatz, operator)
        self._scratch = [tables.scratch(ansatz) for _ in range(workers.threads)]
        self._outer = Outer.of(ansatz)
        neuron, feature, parameter = ansatz.links
        hidden, count = ansatz.num_hidden, ansatz.num_parameters
        self._to_visible = [
            csr_array((np.where(neuron == hidden, 1.0, sign), (feature, parameter)), (ansatz.num_features, count))
            for sign in (-1.0, 1.0)
        ]
        self._to_reach = csr_array((np.ones(len(neuron)), (neuron, parameter)), (hidden + 1, count))[:hidden]
        self.work = len(neuron) + sum(
            len(flips.records) // 2 + 10 * len(flips.features.start) for flips in (self._moves, self._terms.flips)
        )
        """Roughly, the vector operations that one sample takes."""

    def factors(self, parameters: Array) -> tables.Factors:
        less, plus = (self.ansatz.offsets + table @ parameters for table in self._to_visible)
        reach = (self._to_reach @ np.abs(parameters.real)).max(initial=0.0)
        with np.errstate(over="ignore", invalid="ignore"):  # it ends as a NaN, and the step is taken back
            half = np.exp(np.multiply.outer(parameters, (2.0, -2.0)))
            flip, unflip = np.square(half[:, ::-1]), np.square(half)
        chunk = max(1, int(np.nan_to_num(_LOG_RANGE / (4 * reach + math.log(4)))))
        slope, term_slope = (each.real * (2 / math.log(2)) for each in (less, plus))
        return tables.Factors(half, flip, unflip, slope, term_slope, np.exp(-2j * plus.imag), chunk)

    def walk(
        self,
        factors: tables.Factors,
        chains: Array,
        rng: np.random.Generator,
        *,
        sweeps: int,
        discard: int = 0,
        power: Array | float = 1.0,
        still: Sequence[int] = (),
        spins: bool = False,
        jacobian: bool = False,
    ) -> Batch:
        """Advance `chains` in place. A sweep offers every move once, in order, and then gives a sample.

        The chains sample |psi|^(2 power), with one power for all or for each block. The lanes of the last block
        that are named in `still` take no move.
        """
        uniforms = rng.random((len(chains), discard + sweeps, self.ansatz.moves.shape[0], LANES))
        uniforms[-1][..., list(still)] = 1.0
        return self._run(factors, chains, power, uniforms, sweeps, spins, jacobian)

    def evaluate(self, factors: tables.Factors, blocks: Array, *, jacobian: bool = False) -> Batch:
        """The batch of the given configurations."""
        return self._run(factors, blocks, 1.0, np.empty((len(blocks), 1, 0, LANES)), 1, False, jacobian)

    def tangent(self, batch: Batch, weights: Array) -> Tangent:
        is_complex = self.ansatz.is_complex
        if self._outer is not None and self._outer.suits(len(weights)):
            return DenseTangent(batch.jacobian, weights, is_complex=is_complex, workers=self.workers, outer=self._outer)
        return Tangent(batch.jacobian, weights, is_complex=is_complex, workers=self.workers)

    def _run(
        self,
        factors: tables.Factors,
        chains: Array,
        power: Array | float,
        uniforms: Array,
        kept: int,
        spins: bool,
        jacobian: bool,
    ) -> Batch:
        from stabrbm.vmc.engine.kernels import run_blocks  # this loads numba

        blocks, count = len(chains), len(chains) * kept * LANES
        out = tables.Output(
            np.empty((3, blocks, kept, LANES)),
            np.empty((blocks, kept, self.ansatz.num_qubits if spins else 0, LANES)),
            self._jacobian_of(count) if jacobian else np.empty((0, 0)),
            np.zeros((blocks, uniforms.shape[2], LANES)),
        )
        powers = np.full(blocks, power, float)
        share = max(1, _JOB_WORK // (self.work * max(uniforms.shape[1], 1)))

        def job(index: int, thread: int) -> None:
            first, last = index * share, min((index + 1) * share, blocks)
            work = self._scratch[thread]
            run_blocks(
                self._wiring, factors, self._moves, self._terms, work, chains, powers, uniforms, out, first, last
            )

        self.workers.run(job, -(-blocks // share))
        real, imaginary, log_mass = out.values
        values = real.astype(complex)
        values.imag = imaginary
        rates = out.taken.sum(axis=(0, 2)) / (blocks * uniforms.shape[1] * LANES)
        return Batch(values, log_mass, out.spins, out.jacobian, rates)

    def _jacobian_of(self, count: int) -> Array:
        # One spare vector a row keeps the rows from sharing cache sets when `count` is a power of two.
        rows = self.ansatz.num_parameters * (1 + self.ansatz.is_complex)
        return self.workers.buffer("jacobian", (rows, count + LANES))
