"""Short-range couplings B as the solution of a sparse linear system: u'Bu* = v.u* for every two generators."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.distances import widen
from stabrbm.errors import TooLargeError
from stabrbm.solver.translations import Translations

_MAX_CORE = 6_000


@dataclass(frozen=True, eq=False)
class System:
    """One unknown for each orbit of allowed pairs of spins, and one equation for each two generators."""

    matrix: Csr
    target: Array
    pair_keys: Array
    first_generators: Array
    translations: Translations

    @cached_property
    def _solution(self) -> Array:
        return Elimination(self.matrix, max_core=_MAX_CORE).fit(self.target)

    @property
    def is_solvable(self) -> bool:
        return not self.target[gf2.weights(self.matrix) == 0].any() and not len(self.unmet_generators())

    def unmet_generators(self) -> Array:
        """A generator of each equation that `couplings` does not meet."""
        return np.asarray(self.first_generators[gf2.dot(self.matrix, self._solution) != self.target])

    def couplings(self) -> Csr:
        """The symmetric B, with its diagonal."""
        size, keys = self.translations.num_qubits, self.pair_keys[self._solution > 0]
        first, second = (self.translations.images(ends).ravel() for ends in np.divmod(keys, size))
        return gf2.from_places(np.concatenate([first, second]), np.concatenate([second, first]), (size, size))


class CouplingSearch:
    """Writes the equations that some `rows` of `generators` take part in. Distances are in hops of `code`.

    A system of more than `max_terms` terms raises `TooLargeError`.
    """

    def __init__(
        self, code: StabilizerCode, generators: PauliTable, translations: Translations, max_terms: int
    ) -> None:
        self._code, self._generators, self._translations, self._max_terms = code, generators, translations, max_terms
        self._flipped_by, self._read_by = gf2.transpose(generators.x), gf2.transpose(generators.z)

    def systems(self, rows: Array, radius: int) -> Iterator[tuple[int, System]]:
        """Ever larger systems, each with the radius that it covers in full."""
        spins = np.unique(gf2.take(self._generators.x, rows).indices)
        near = gf2.units(spins, self._code.num_qubits)
        yield 0, self._system(rows, spins, near)
        if len(self._generators) == len(self._code.stabilizers):
            # The pairs that a generator itself suggests: a spin that it flips, and one that it reads.
            reads = gf2.reach(gf2.reach(near, self._flipped_by), self._generators.z)
            is_read = gf2.reach(gf2.reach(near, self._read_by), self._generators.x)
            yield 0, self._system(rows, spins, gf2.union(near, gf2.union(reads, is_read)))
        for hops, wider in enumerate(widen(self._code, near, radius), 1):
            yield hops, self._system(rows, spins, wider)

    def widest_system(self, rows: Array, radius: int) -> System:
        spins = np.unique(gf2.take(self._generators.x, rows).indices)
        centres = gf2.units(spins, self._code.num_qubits)
        return self._system(rows, spins, [centres, *widen(self._code, centres, radius)][-1])

    def _system(self, rows: Array, spins: Array, near: Csr) -> System:
        """`near` has a row for each of the `spins` that the generators flip: the spins that it may couple to."""
        flips = gf2.take(self._generators.x, rows)
        holders, row_of_flip = gf2.weights(self._flipped_by), np.searchsorted(spins, flips.indices)
        near = gf2.keep_columns(near, holders > 0)
        if (terms := gf2.row_sums(near, holders[near.indices])[row_of_flip].sum()) > self._max_terms:
            raise TooLargeError(f"a system of the local search has {terms:,} terms, over {self._max_terms:,}")

        partners, wanted = gf2.take(near, row_of_flip), gf2.matmul(flips, self._read_by)
        flip_of_pair = gf2.entry_rows(partners)
        keys = self._translations.pair_keys(flips.indices[flip_of_pair], partners.indices)
        keys, unknown_of_pair = np.unique(keys, return_inverse=True)
        others = gf2.take(self._flipped_by, partners.indices)
        pair_of_term = gf2.entry_rows(others)

        # The right-hand sides ride along as terms of one more unknown.
        firsts = rows[np.concatenate([gf2.entry_rows(flips)[flip_of_pair[pair_of_term]], gf2.entry_rows(wanted)])]
        seconds = np.concatenate([others.indices, wanted.indices])
        unknowns = np.concatenate([unknown_of_pair[pair_of_term], np.full(wanted.nnz, len(keys))])
        is_written = np.zeros(len(self._generators), bool)
        is_written[rows] = True
        once = (firsts <= seconds) | ~is_written[seconds]
        names, equations = np.unique(
            firsts[once].astype(np.int64) * len(is_written) + seconds[once], return_inverse=True
        )
        whole = gf2.from_entries(equations, unknowns[once], (len(names), len(keys) + 1))
        target = gf2.dot(whole, np.arange(len(keys) + 1) == len(keys))
        return System(gf2.odd_part(whole[:, :-1]), target, keys, names // len(is_written), self._translations)
