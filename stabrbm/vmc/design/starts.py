"""Where training begins: the code's exact state with its checks softened, or the product state along the field."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import outside_span
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.errors import StabrbmError
from stabrbm.rbm.normal_form import NormalForm
from stabrbm.solver.solve import solve as solve_code
from stabrbm.vmc.design import classical, signs
from stabrbm.vmc.design.frames import Frame, twins
from stabrbm.vmc.design.signs import Phases
from stabrbm.vmc.sampling import sector

_STEEPEST_FIELD = 0.6  # the tanh of the largest starting bias: no spin begins frozen
_STEEPEST_LOGICAL = 0.9
_MOST_LEANINGS = 4
_SOFTNESS = (0.1, 4.0)  # the range of a check's bias


@dataclass(frozen=True)
class Start:
    """psi = phases * exp(sum_a biases[a] f_a) over the rows of `strings`, on all that `moves` reach from `origin`."""

    name: str
    frame: Frame
    phases: Phases
    checks: Csr
    strings: Csr
    biases: Array
    origin: Array
    """The bits of a likely configuration."""
    moves: Csr
    free_moves: Csr
    """The moves that cost nothing at the start."""
    cliques: Csr
    """The exact network's clique neurons. Their effect is already in `phases`."""
    noise: float = 0.2
    """The size of a neuron's first input. At zero the gradient of its weights would vanish."""

    @cached_property
    def is_stoquastic(self) -> bool:
        return signs.is_stoquastic(self.frame.h, self.phases, sector.probes(self.origin, self.moves))


def stabilizer_part(h: Hamiltonian) -> StabilizerCode | None:
    """The code that `h` names, if it favours every generator; or else its terms above the strongest clash, if any."""
    if h.code is not None and (_strengths(h, h.code.stabilizers) > 0).all():
        return h.code
    strength, clashes = np.abs(h.coefficients), h.terms.anticommutation(h.terms)
    floor = np.minimum(strength[gf2.entry_rows(clashes)], strength[clashes.indices]).max(initial=0.0)
    chosen = (strength > floor) & (gf2.weights(h.terms.supports) > 0)
    terms = h.terms[chosen]
    try:
        code = StabilizerCode(PauliTable.unchecked(terms.x, terms.z, -np.sign(h.coefficients[chosen])))
    except StabrbmError:
        return None
    return code if chosen.any() else None


def exact_starts(frame: Frame, logical: Any) -> list[Start]:
    """One start for each logical sector that `h` conserves and that may be the lowest."""
    h, code = frame.h, frame.code
    if code is None:
        return []
    form = _widest_state(code) if logical is None else solve_code(code, logical=logical).form
    generators = code.stabilizers
    local = gf2.distinct_rows(gf2.take(generators.z, gf2.weights(generators.x) == 0))
    checks = gf2.vstack([local, gf2.take(form.checks, outside_span(local, form.checks))])
    free = sector.free_moves(form, code)
    origins = [form.elimination.fit(form.parities)]
    reachable = free
    if logical is None:
        reachable = gf2.take(free, ~outside_span(h.terms.x, free))
        if reachable.shape[0] < free.shape[0]:
            origins = classical.lowest_sectors(h, checks, origins[0], free)
    moves = _moves(h, reachable)
    phases = Phases.of(form)
    logicals, leanings = _logical_leanings(h, code) if logical is None else (checks[:0], np.zeros(0))
    strings = gf2.vstack([checks, logicals])
    starts = []
    for index, origin in enumerate(origins):
        probes = sector.probes(origin, moves)
        ruled = signs.with_sign_rule(h, phases, probes, generators.x if logical is None else free)
        if not generators.x.nnz and not signs.is_stoquastic(h, ruled, probes):  # a classical state
            ruled = signs.with_sign_rule(h, ruled, 1 - 2 * origin[None].astype(np.int8), checks[:0], partly=True)
        biases = _softness(h, generators, checks) * (1.0 - 2.0 * gf2.dot(checks, origin))
        name = f"exact, sector {index + 1}" if index else "exact"
        starts.append(
            Start(
                name, frame, ruled, checks, strings, np.append(biases, leanings), origin, moves, reachable, form.cliques
            )
        )
    return starts


def trivial_start(frame: Frame, exact: Start | None = None, *, same_sector: bool = False) -> Start:
    """Each spin leans along its own field. With no `exact` start to take the moves from, any spin may flip."""
    h, size = frame.h, frame.h.num_qubits
    spins = gf2.units(np.arange(size), size)
    x, y, z = _field(h)
    moves = _moves(h, gf2.zeros(0, size), singles=spins) if exact is None else exact.moves
    origin = np.zeros(size, np.uint8) if exact is None else exact.origin
    if not same_sector:
        origin = np.where(z == 0, origin, z < 0).astype(np.uint8)
    phases, probes = Phases(spins, -np.arctan2(y, x) / 2), sector.probes(origin, moves)
    phases = signs.with_sign_rule(h, phases, probes, gf2.take(spins, np.hypot(x, y) > 0))
    if exact is None and not signs.is_stoquastic(h, phases, probes):
        phases = _signed_at_classical_minimum(h, phases, origin)
    # A term that flips several spins pulls each of them less, and pays for all their biases at once.
    flipped = gf2.weights(h.terms.x)
    across = (np.abs(h.coefficients) / np.maximum(flipped, 1)) @ h.terms.x
    biases = _leaning(across, z, _STEEPEST_FIELD) / flipped[flipped > 0].min(initial=size if flipped.any() else 1)
    free = gf2.take(moves, ~(moves @ (z != 0) > 0))
    return Start("trivial", frame, phases, spins[:0], spins, biases, origin, moves, free, spins[:0])


def random_start(trivial: Start, number: int) -> Start:
    """Other phases and no leaning, for a state whose signs the rules could not settle."""
    size = trivial.frame.h.num_qubits
    phases = Phases(trivial.strings, np.random.default_rng(number).uniform(0, np.pi, size))
    return replace(trivial, name=f"random {number}", phases=phases, biases=np.zeros(size), noise=0.6)


def _signed_at_classical_minimum(h: Hamiltonian, phases: Phases, origin: Array) -> Phases:
    """Give the neighbours of the likeliest configuration their signs. A descent cannot well carry one through zero."""
    diagonal = (gf2.weights(h.terms.x) == 0) & (gf2.weights(h.terms.z) > 0)
    if not diagonal.any():
        return phases
    spins = gf2.units(np.arange(h.num_qubits), h.num_qubits)
    lowest = classical.anneal(gf2.take(h.terms.z, diagonal), h.coefficients[diagonal], origin, spins)[:1]
    return signs.with_sign_rule(h, phases, 1 - 2 * lowest.astype(np.int8), spins[:0], partly=True)


def _field(h: Hamiltonian) -> Array:
    """The X, Y and Z components of the field on each qubit."""
    lone = gf2.weights(h.terms.supports) == 1
    terms, field = h.terms[lone], np.zeros((4, h.num_qubits))
    field[gf2.weights(terms.x) + 2 * gf2.weights(terms.z), terms.supports.indices] = -h.coefficients[lone]
    return field[[1, 3, 2]]


def _leaning(across: Array, along: Array, most: float) -> Array:
    """The bias that turns a qubit from the equator towards its field."""
    biases: Array = np.arctanh(np.clip(np.tan(np.arctan2(along, across) / 2), -most, most))
    return biases


def _logical_leanings(h: Hamiltonian, code: StabilizerCode) -> tuple[Csr, Array]:
    """Biases on the logical Z strings. Each logical operator feels the product of the field along it.

    The splitting of the sectors is so small that a descent would take thousands of steps to find it alone.
    """
    strings, biases = [gf2.zeros(0, h.num_qubits)], []
    x, _, z = _field(h) / (np.abs(h.coefficients).max(initial=0.0) or 1.0)
    for pair in zip(code.logical_x[:_MOST_LEANINGS], code.logical_z[:_MOST_LEANINGS], strict=True):
        for flips, parity in (pair, pair[::-1]):
            if not (flips.z.nnz or parity.x.nnz):
                across, along = np.abs(x[flips.x.indices].prod()), z[parity.z.indices].prod()
                if along:
                    strings.append(parity.z)
                    biases.append(_leaning(across, along, _STEEPEST_LOGICAL))
    return gf2.vstack(strings), np.array(biases)


def _widest_state(code: StabilizerCode) -> NormalForm:
    """The code state that is spread over the most configurations. Biases on Z strings reach the others."""
    if not code.num_logicals:
        return solve_code(code).form
    # Computed afresh, each logical Z is a Z string, whatever the code itself calls Z.
    bare = StabilizerCode.unchecked(code.stabilizers, lattice=code.lattice)
    return solve_code(bare, logical="+" * code.num_logicals).form


def _moves(h: Hamiltonian, free: Csr, *, singles: Csr | None = None) -> Csr:
    """Single spins where `h` flips them, the code's own flips, and any flip of `h` that these leave out."""
    flips = gf2.distinct_rows(h.terms.x)
    if singles is not None:  # a flip of `h` may be the only cheap way on, as an exchange is
        return gf2.distinct_rows(gf2.vstack([singles, flips]))
    return sector.completed(gf2.distinct_rows(gf2.vstack([gf2.take(flips, gf2.weights(flips) == 1), free])), flips)


def _strengths(h: Hamiltonian, generators: PauliTable) -> Array:
    """The J in each generator's term -J g. The identity counts as favoured."""
    strengths = -np.append(h.coefficients, 0)[twins(generators, h.terms)] * generators.signs
    return np.where(gf2.weights(generators.supports) > 0, strengths, 1.0)


def _softness(h: Hamiltonian, generators: PauliTable, checks: Csr) -> float:
    """The bias on a check that gives the easiest violation its weight in first-order perturbation theory."""
    broken = gf2.weights(gf2.matmul(h.terms.x, gf2.transpose(checks)))
    gaps = 2 * (h.terms.anticommutation(generators) @ _strengths(h, generators))
    costly = (broken > 0) & (gaps > 0)
    biases = np.log(gaps[costly] / np.abs(h.coefficients[costly])) / (2 * broken[costly])
    return float(np.clip(biases.min(initial=np.inf), *_SOFTNESS))
