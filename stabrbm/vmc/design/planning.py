"""Which networks enter the race, and in which basis."""

from dataclasses import replace
from typing import Any

import numpy as np

from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination, outside_span
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.codes.logicals import z_only_stabilizers
from stabrbm.errors import StabrbmError
from stabrbm.rbm import basis as bases
from stabrbm.rbm.network import RBM
from stabrbm.rbm.trained import MAX_TURNED_QUBITS, TrainedState
from stabrbm.vmc.design import layout, signs, starts, symmetry
from stabrbm.vmc.design.adoption import as_trained
from stabrbm.vmc.design.frames import Frame, in_basis, is_among
from stabrbm.vmc.design.starts import Start
from stabrbm.vmc.sampling import sector

_PRICE_OF_TURNING = 2e-4
_MOST_RANDOM = 12  # qubits


def handicap(state: TrainedState, basis: str) -> float:
    """The share of the energy by which a network must lead, to make up for having no amplitudes in the Z basis."""
    is_opaque = state.basis is not None and state.num_qubits > MAX_TURNED_QUBITS
    return _PRICE_OF_TURNING if is_opaque and basis == "auto" else 0.0


def first_states(
    h: Hamiltonian, start: str | TrainedState | RBM, logical: Any, basis: str, shape: layout.Shape, seed: list[int]
) -> list[TrainedState]:
    if isinstance(start, RBM):
        if start.is_exact:
            raise StabrbmError("an exact network has no weights to train: pass start='exact', and logical if need be")
        start = as_trained(start)
    if isinstance(start, TrainedState):
        if start.num_qubits != h.num_qubits:
            raise StabrbmError(f"the start has {start.num_qubits} qubits, but the Hamiltonian has {h.num_qubits}")
        if suits(start, h):
            return [start]
        start = "auto"
    if not isinstance(start, str) or start not in ("auto", "exact", "trivial"):
        raise StabrbmError(f"start must be 'auto', 'exact', 'trivial' or a trained state, not {start!r}")
    frame = Frame(h, starts.stabilizer_part(h))
    if frame.code is None and (start == "exact" or logical is not None):
        raise StabrbmError("this Hamiltonian has no stabilizer part, so it has no exact start and no logical qubits")
    if basis not in ("auto", "best"):
        frame = frame.turned(bases.checked(basis * h.num_qubits if basis in ("X", "Y", "Z") else basis, h.num_qubits))
    exact = starts.exact_starts(frame, logical)
    chosen = [] if start == "trivial" else exact
    if chosen and (basis == "best" or (basis == "auto" and shape.features)):
        chosen = _in_best_basis(exact, logical)
        if basis == "auto" and chosen is not exact and h.num_qubits > MAX_TURNED_QUBITS:
            chosen = exact + [replace(each, name=f"{each.name}, turned") for each in chosen]
    if start == "trivial" or (start == "auto" and logical is None):
        is_confined = logical is not None or (h.code is not None and bool(exact) and _keeps_sector(exact[0]))
        trivial = starts.trivial_start(frame, exact[0] if is_confined else None, same_sector=logical is not None)
        chosen = [*chosen, trivial]
        if start == "auto" and h.code is None and h.num_qubits <= _MOST_RANDOM and not trivial.is_stoquastic:
            chosen += [starts.random_start(trivial, number) for number in (1, 2)]
    groups = (symmetry.choose_group(h, shape.symmetry, try_ring=each.is_stoquastic) for each in chosen)
    return [
        layout.initial_state(each, group, shape, np.random.default_rng(seed))
        for each, group in zip(chosen, groups, strict=True)
    ]


def _keeps_sector(exact: Start) -> bool:
    """Whether the trivial start may share the hard checks. A term of several qubits might prefer one broken."""
    h, code = exact.frame.h, exact.frame.code
    assert code is not None
    only_fields = (is_among(h.terms, code.stabilizers) | (gf2.weights(h.terms.supports) <= 1)).all()
    return bool(only_fields) or Elimination(exact.moves).rank == h.num_qubits


def _in_best_basis(exact: list[Start], logical: Any) -> list[Start]:
    """The starts in the first basis that leaves no signs to learn, or failing that, no hidden checks."""
    frame, tried = exact[0].frame, [exact]
    for basis in frame.alternatives():
        if not tried[-1][0].is_stoquastic:
            tried.append(starts.exact_starts(frame.turned(basis), logical))
    return min(tried, key=lambda found: (not found[0].is_stoquastic, _has_hidden_checks(found[0].frame)))


def _has_hidden_checks(frame: Frame) -> bool:
    assert frame.code is not None
    generators = frame.code.stabilizers
    given = gf2.take(generators.z, gf2.weights(generators.x) == 0)
    return bool(outside_span(given, z_only_stabilizers(generators)).any())


def suits(state: TrainedState, h: Hamiltonian) -> bool:
    """Whether a network made for another Hamiltonian assumes nothing that `h` breaks."""
    ansatz, h = state.ansatz, in_basis(h, state.basis)
    biased = gf2.take(ansatz.features, ansatz.links[1, ansatz.links[0] == ansatz.num_hidden])
    probes = sector.probes(state.chains[0] < 0, ansatz.moves)
    return bool(
        ansatz.allows(h.terms.x).all()
        and not symmetry.broken(h, ansatz.translations).any()
        and not outside_span(gf2.vstack([biased, ansatz.constraints]), h.terms.z).any()
        and (ansatz.is_complex or signs.is_stoquastic(h, signs.Phases(ansatz.features, ansatz.offsets.imag), probes))
    )
