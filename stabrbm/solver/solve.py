"""`solve`: from a code to a certified network."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.distances import hops
from stabrbm.errors import StabrbmError, TooLargeError
from stabrbm.rbm import basis as bases
from stabrbm.rbm.network import RBM
from stabrbm.rbm.normal_form import NormalForm
from stabrbm.solver.basis_search import find_basis, search_in
from stabrbm.solver.compact import compact
from stabrbm.solver.draft import Draft
from stabrbm.solver.local import LocalSearch
from stabrbm.solver.logical import LogicalRequest, extend, with_amplitudes
from stabrbm.solver.obstruction import NoLocalNetworkError, find_witness, hidden_z_stabilizers
from stabrbm.solver.translations import Translations
from stabrbm.verify.certificate import certify

Method = Literal["auto", "local", "compact", "numeric"]

DEFAULT_RADIUS = 3

_UNTIED_UP_TO = 2_000  # qubits, for the default method on a lattice


class _Answer(NamedTuple):
    draft: Draft
    method: str
    note: str


def solve(
    code: StabilizerCode,
    *,
    method: Method = "auto",
    logical: Any = None,
    radius: int = DEFAULT_RADIUS,
    basis: str | None = None,
    seed: int | None = 0,
    time_limit: float = 300.0,
    fields: Sequence[Any] | None = None,
    progress: bool | Callable[[str], None] = False,
) -> RBM:
    """An exact network for a state of `code`. It is certified, or this raises.

    `method` is "local" for short-range weights (else `NoLocalNetworkError`), "compact" for at most N neurons,
    "numeric" for the paper's least-squares search, or "auto" for the smaller of the first two, with long neurons
    where no local network exists. The result's `method` and `note` say what was done.

    `logical` picks the state: one of `0 1 + - r l` for each logical qubit, signed logical Paulis such as
    `["XX", "-ZZ"]`, or 2**k non-zero amplitudes. Without it the state is one that keeps the network local.

    `radius` is the most hops between two coupled spins; a hop joins qubits that share a generator. `basis` names
    the Pauli that each spin holds, or is "search" to look for one in which the network is local.

    `seed`, `time_limit` (in seconds), `fields` and `progress` belong to the numeric method.

    >>> solve(StabilizerCode.from_paulis(["XXX", "ZZ_", "_ZZ"]))
    <RBM: 3 spins, 2 neurons, 4 weights, local>
    """
    if not isinstance(code, StabilizerCode):
        raise StabrbmError(f"solve takes a StabilizerCode, not {type(code).__name__}: see make_code and as_code")
    if method not in get_args(Method):
        raise StabrbmError(f"there is no method {method!r}: use one of {', '.join(get_args(Method))}")
    if not isinstance(radius, int | np.integer) or radius < 1:
        raise StabrbmError(f"the radius must be a whole number of hops, at least 1, not {radius!r}")
    request = None if logical is None else LogicalRequest.read(code, logical)
    if basis == "search":
        basis, search = find_basis(code, radius)
    else:
        search = search_in(code, bases.checked(basis, code.num_qubits), radius)
    problem = _Problem(code, basis, search, None if request is None else bases.conjugate(request.stabilizers, basis))

    if method == "numeric":
        from stabrbm.solver.numeric import numeric_search

        turned = search.code if basis is None else StabilizerCode.unchecked(search.generators)
        found = numeric_search(turned, seed=seed, time_limit=time_limit, fields=fields, progress=progress)
        weights, name, note = found.parameters, "numeric", found.note
        if problem.extra is not None:
            weights = problem.after_numeric(found.form).signed().to_weights()
    else:
        draft, name, note = {"auto": problem.auto, "local": problem.local, "compact": problem.compact}[method]()
        weights = draft.signed().to_weights()
    if request is not None and request.amplitudes is not None:
        weights = with_amplitudes(weights, code, basis, request.amplitudes)
        if method == "local" and hops(code, weights.couplings).max(initial=0) > radius + 1:
            raise NoLocalNetworkError.from_search(radius, "the amplitudes take neurons on whole logical strings")

    rbm = RBM.from_parameters(weights, code, basis)
    rbm.method, rbm.note = name, note
    proof = certify(rbm)
    chosen = request is None or request.amplitudes is not None or (rbm.expectations(request.stabilizers) == 1).all()
    if not (proof and chosen):
        raise AssertionError(f"a fault in stabrbm: the {name} network failed its certificate ({proof})")
    return rbm


class _Problem:
    """The code in the network's basis, as `search` has it, with any `extra` stabilizers that pick the state."""

    def __init__(self, code: StabilizerCode, basis: str | None, search: LocalSearch, extra: PauliTable | None) -> None:
        self.code, self.basis, self.search = code, basis, search
        self.extra = extra if extra is not None and len(extra) else None
        self.generators = PauliTable.concatenate([search.generators] + ([] if self.extra is None else [self.extra]))

    def compact(self) -> _Answer:
        return _Answer(compact(self.generators), "compact", "at most one neuron for each qubit")

    def _in_state(self, draft: Draft | None) -> Draft | None:
        return draft if draft is None or self.extra is None else extend(draft, self.code, self.basis, self.extra)

    def _whole_search(self) -> LocalSearch:
        """The search, with no symmetry imposed, for the generators and the extra stabilizers together."""
        if self.extra is None and self.search.translations.lattice is None:
            return self.search
        return LocalSearch(self.search.code, self.generators, Translations(self.code.num_qubits), self.search.radius)

    def _far_rows(self, rows: Any) -> Any:
        """A parity neuron may reach a radius beyond its own generator."""
        return gf2.take(rows, hops(self.code, rows) > self.search.radius + 1)

    def _is_local(self, draft: Draft) -> bool:
        return not self._far_rows(gf2.vstack([draft.checks, draft.cliques])).nnz

    def after_numeric(self, form: NormalForm) -> Draft:
        draft = self._in_state(
            Draft.of(self.search.generators, form.cliques, form.linear & 1, gf2.distinct_rows(form.checks))
        )
        if draft is None:
            raise StabrbmError("the numeric network fixes logical operators of its own: use another method or seed")
        return draft

    def local(self) -> _Answer:
        search, note = self.search, "short-range weights"
        draft = self._in_state(search.found)
        if draft is not None and (self.extra is None or self._is_local(draft)):
            return _Answer(draft, "local", note)
        if search.is_global and self._is_local(draft := compact(self.generators)):
            return _Answer(draft, "local", "the generators reach so far that the compact network is within the radius")
        z_only = PauliTable.concatenate([hidden_z_stabilizers(self.generators), *self._z_only_extra()])
        far = z_only[hops(self.code, z_only.z) > search.radius]
        if (witness := find_witness(search.code, search.translations, search.radius, far)) is not None:
            raise NoLocalNetworkError.from_witness(witness, search.radius)
        whole = self._whole_search()
        if whole.found is None:
            raise NoLocalNetworkError.from_search(search.radius, whole.too_large)
        if self.extra is not None and not self._is_local(whole.found):
            raise NoLocalNetworkError.from_search(search.radius, "the logical state took long parity neurons")
        return _Answer(whole.found, "local", note)

    def _z_only_extra(self) -> list[PauliTable]:
        return [] if self.extra is None else [self.extra[gf2.weights(self.extra.x) == 0]]

    def _mostly_local(self) -> _Answer | None:
        search, added = self.search, "" if self.extra is None else ", and neurons for the logical state"
        if (draft := self._in_state(search.found)) is not None:
            if self.extra is None or self._is_local(draft):
                return _Answer(draft, "local", "short-range weights")
            return _Answer(draft, "mixed", f"short-range weights{added}")
        if search.found is not None or self.code.num_qubits <= _UNTIED_UP_TO:
            search = self._whole_search()
            if search.found is not None:
                return _Answer(
                    search.found, "local" if self._is_local(search.found) else "mixed", f"short-range weights{added}"
                )
        if search.is_global:
            return None
        if search.generators is not self.generators and self.extra is not None:
            draft = self._in_state(search.mixed()) or self._whole_search().mixed()
        else:
            draft = search.mixed()
        return _Answer(
            draft, "mixed", f"no local network was found within radius {search.radius}, so some neurons are long"
        )

    def auto(self) -> _Answer:
        first = self._mostly_local()
        if first is None:
            return self.compact()._replace(note="the generators are too dense for a local search")
        # The standard form takes N^2 steps or more, so it is tried where that is in proportion to the network.
        if self.code.num_qubits**2 > max(2**20, 256 * first.draft.num_weights):
            return first
        try:
            second = self.compact()
        except TooLargeError:
            return first
        sizes = first.draft.num_weights, second.draft.num_weights
        if sizes[0] <= sizes[1]:
            return first._replace(note=f"{first.note}; the compact network has {sizes[1]:,} weights")
        return second._replace(note=f"smaller than the {first.method} network, which has {sizes[0]:,} weights")
