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

_MAX_TERMS = 30_000_000
_MAX_CORE = 6_000


@dataclass(frozen=True, eq=False)
class System:
    """One unknown for each orbit of allowed pairs, and one equation for each two generators that it can affect."""

    matrix: Csr
    target: Array
    keys: Array
    translations: Translations

    @property
    def is_hopeless(self) -> bool:
        """Whether some equation needs a coupling and can use none."""
        return bool(self.target[gf2.weights(self.matrix) == 0].any())

    @cached_property
    def _solution(self) -> Array:
        return Elimination(self.matrix, max_core=_MAX_CORE).fit(self.target)

    @property
    def unmet(self) -> float:
        """The equations that `couplings` leaves unmet, as a share of those that no couplings at all leave."""
        return float(np.count_nonzero(gf2.dot(self.matrix, self._solution) != self.target) / self.target.sum())

    def couplings(self) -> Csr:
        """The symmetric B, with its diagonal."""
        size = self.translations.num_qubits
        first, second = (
            self.translations.images(ends).ravel() for ends in np.divmod(self.keys[self._solution > 0], size)
        )
        return gf2.from_places(np.concatenate([first, second]), np.concatenate([second, first]), (size, size))


class CouplingSearch:
    """The systems for `generators`, from the fewest allowed pairs to all within a radius in hops of `code`."""

    def __init__(self, code: StabilizerCode, generators: PauliTable, translations: Translations) -> None:
        self._code, self._translations, self._num_generators = code, translations, len(generators)
        self._rows = translations.first_generators(len(generators))
        self._flips = gf2.take(generators.x, self._rows)
        self._flipped_by, self._signed_by = gf2.transpose(generators.x), gf2.transpose(generators.z)
        self._wanted = gf2.matmul(self._flips, self._signed_by)
        self._generators = generators

    @property
    def is_trivial(self) -> bool:
        """Whether B = 0 will do."""
        return not self._wanted.nnz

    def systems(self, radius: int, *, max_terms: int = _MAX_TERMS) -> Iterator[System]:
        """Ever larger systems. It raises `TooLargeError` on reaching one with more than `max_terms` terms."""
        is_flipped = gf2.weights(self._flipped_by) > 0
        qubits = np.flatnonzero(gf2.column_weights(self._flips))
        row_of_entry = np.searchsorted(qubits, self._flips.indices)
        previous = -1
        for near in self._neighbourhoods(gf2.units(qubits, self._code.num_qubits), radius):
            near = gf2.keep_columns(near, is_flipped)
            if near.nnz == previous:
                continue
            previous = near.nnz
            terms = gf2.row_sums(near, gf2.weights(self._flipped_by)[near.indices])[row_of_entry].sum()
            if terms > max_terms:
                raise TooLargeError(f"the local search is too large: a system has {terms:,} terms, over {max_terms:,}")
            yield self._system(gf2.take(near, row_of_entry))

    def _neighbourhoods(self, centres: Csr, radius: int) -> Iterator[Csr]:
        yield centres
        if radius and len(self._generators) == len(self._code.stabilizers):
            # The pairs that a generator itself suggests: a spin that it flips, and one that it reads.
            reads = gf2.reach(gf2.reach(centres, self._flipped_by), self._generators.z)
            is_read = gf2.reach(gf2.reach(centres, self._signed_by), self._generators.x)
            yield gf2.union(centres, gf2.union(reads, is_read))
        for _ in range(radius):
            wider = widen(self._code, centres)
            if wider.nnz == centres.nnz:
                return
            yield (centres := wider)

    def _system(self, partners: Csr) -> System:
        """`partners` has a row for each spin that each first generator flips: the spins that it may couple to."""
        entries = gf2.entry_rows(partners)
        keys, unknowns = np.unique(
            self._translations.pair_keys(self._flips.indices[entries], partners.indices), return_inverse=True
        )
        others = gf2.take(self._flipped_by, partners.indices)
        pairs = gf2.entry_rows(others)
        firsts = np.concatenate([gf2.entry_rows(self._flips)[entries[pairs]], gf2.entry_rows(self._wanted)])
        seconds = np.concatenate([others.indices, self._wanted.indices])
        is_term = np.arange(len(firsts)) < len(pairs)
        # Without translations each equation would be written twice, once from either generator.
        kept = firsts <= seconds if self._translations.lattice is None else np.ones(len(firsts), bool)
        names, equations = np.unique(
            firsts[kept].astype(np.int64) * self._num_generators + seconds[kept], return_inverse=True
        )
        target = np.zeros(len(names), np.uint8)
        target[equations[~is_term[kept]]] = 1
        matrix = gf2.from_entries(
            equations[is_term[kept]], unknowns[pairs[kept[: len(pairs)]]], (len(names), len(keys))
        )
        return System(matrix, target, keys, self._translations)
