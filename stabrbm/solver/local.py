"""The search for a short-range network, and the network with few long neurons that stands in when there is none."""

import contextlib
from functools import cached_property

import numpy as np

from stabrbm._types import Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.errors import TooLargeError
from stabrbm.solver import cliques
from stabrbm.solver.couplings import CouplingSearch, System
from stabrbm.solver.draft import Draft, action_of, linear_for
from stabrbm.solver.translations import Translations

_QUICK_TERMS = 300_000
_PEELED_UP_TO = 4096  # generators that need long couplings


class LocalSearch:
    """Looks for couplings within `radius` hops of `code` that satisfy `generators`, tied by `translations`."""

    too_large: str = ""
    """Why the search stopped early, if it did."""

    def __init__(self, code: StabilizerCode, generators: PauliTable, translations: Translations, radius: int) -> None:
        self.code, self.generators, self.translations, self.radius = code, generators, translations, radius
        self._failures: list[System] = []

    @cached_property
    def is_global(self) -> bool:
        """Whether a typical generator acts on much of the code, so that nothing is far from anything."""
        factors = max(self.generators.x.nnz, self.generators.z.nnz)
        return bool(8 * factors > len(self.generators) * self.generators.num_qubits)

    @cached_property
    def found(self) -> Draft | None:
        """The network of the first system that has a solution."""
        nothing = gf2.zeros(self.generators.num_qubits, self.generators.num_qubits)
        if self.generators.is_css:
            return self._draft(nothing)
        if self.is_global and self.generators.x.nnz + self.generators.z.nnz > _QUICK_TERMS:
            self.too_large = "the generators are dense"
            return None
        search = CouplingSearch(self.code, self.generators, self.translations)
        if search.is_trivial:
            return self._draft(nothing)
        try:
            for system in search.systems(self.radius, **({"max_terms": _QUICK_TERMS} if self.is_global else {})):
                if not system.is_hopeless and not system.unmet:
                    return self._draft(system.couplings())
                self._failures.append(system)
        except TooLargeError as error:
            self.too_large = "the generators are dense" if self.is_global else str(error)
        return None

    def _draft(self, couplings: Csr) -> Draft:
        neurons = cliques.cover(couplings) if couplings.nnz else couplings[:0]
        return Draft.of(self.generators, neurons, linear_for(neurons, couplings.diagonal()))

    def mixed(self) -> Draft:
        """After a failure: the local couplings that come closest, and long cliques for what they leave undone."""
        size = self.generators.num_qubits
        couplings, unmet = gf2.zeros(size, size), 1.0
        for system in self._failures:
            with contextlib.suppress(TooLargeError):
                if system.unmet < unmet / 2:
                    couplings, unmet = system.couplings(), system.unmet
        short = cliques.cover(couplings)
        linear = linear_for(short, couplings.diagonal())
        long = _long_cliques(self.generators.x, action_of(self.generators, short, linear).residues)
        return Draft.of(self.generators, gf2.vstack([short, long]), linear)


def _long_cliques(flips: Csr, residues: Csr) -> Csr:
    """Cliques whose B has u'Bu* = residue.u*.

    For independent generators there are dual Z strings, each of which anticommutes with one flip alone. So the
    wanted values are covered by cliques of generators, and each becomes the sum of its members' duals.
    """
    reduced = Elimination(flips)
    rows = reduced.basis_rows
    wanted = gf2.matmul(gf2.take(flips, rows), gf2.transpose(gf2.take(residues, rows)))
    degrees = gf2.weights(wanted)
    active = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    wanted = gf2.take_columns(gf2.take(wanted, active), active)
    duals = reduced.solutions(targets=gf2.units(rows[active], flips.shape[0]))
    options = []
    for groups in [cliques.cover(wanted)] + ([cliques.peel(wanted)] if len(active) <= _PEELED_UP_TO else []):
        singles = gf2.units(np.flatnonzero(linear_for(groups, wanted.diagonal())), len(active))
        options.append(gf2.matmul(gf2.vstack([groups, singles]), duals))
    return min(options, key=lambda option: option.nnz)
