"""A cross-check by Stim, which shares no algebra with the solver or the certificate.

Stim builds a state from the code's generators, and the network is compared with it in floating point. Where the code
leaves the state open, the network's own claims pick one. A false claim can only make the check fail.
"""

from dataclasses import dataclass

import numpy as np
import stim
from scipy import sparse

from stabrbm._types import Array
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.errors import TooLargeError
from stabrbm.rbm.amplitudes import log_2cosh
from stabrbm.rbm.network import RBM
from stabrbm.verify.ratios import log_ratios, mismatch

MAX_STIM_QUBITS = 20_000

_VECTORS_UP_TO = 16  # qubits
_TOLERANCE = 1e-5  # Stim's state vectors are single precision


@dataclass(frozen=True)
class CrossCheck:
    """The verdict of `cross_check`. It is true only if `ok`."""

    ok: bool
    message: str

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.message


def cross_check(rbm: RBM, code: StabilizerCode | None = None, *, shots: int = 16, seed: int = 0) -> CrossCheck:
    """Compare the network with Stim: whole state vectors up to 16 qubits, amplitude ratios on `shots` samples above.

    Stim's tableau takes quadratic memory and up to cubic time, so the limit is 20,000 qubits.
    """
    code = rbm.require_code(code)
    if code.num_qubits > MAX_STIM_QUBITS:
        raise TooLargeError(f"the Stim check takes up to {MAX_STIM_QUBITS:,} qubits, not {code.num_qubits:,}")
    if rbm.split.form.origin is None:
        return CrossCheck(False, "the network is zero on every configuration")
    rotation = _rotation(rbm.basis)
    generators = [generator.after(rotation) for generator in code.stabilizers.to_stim()]
    # Stim keeps the first independent strings. In this order each Z check that the network lacks is one of them.
    stabilizers = sorted([stim.PauliString(code.num_qubits), *_claims(rbm), *generators], key=_flips_a_spin)
    try:
        tableau = stim.Tableau.from_stabilizers(stabilizers, allow_redundant=True, allow_underconstrained=True)
    except ValueError:
        return CrossCheck(False, "Stim finds that the network's stabilizers contradict the code's generators")
    simulator = stim.TableauSimulator(seed=seed)
    simulator.set_inverse_tableau(tableau.inverse())
    if code.num_qubits <= _VECTORS_UP_TO and (rbm.is_exact or code.num_logicals == 0):
        simulator.do(rotation)
        return _compare_vectors(rbm, simulator.state_vector(endian="little"))
    seeds = np.random.default_rng(seed).integers(2**62, size=max(shots, 1)).tolist()
    samples = np.array([simulator.copy(seed=shot).measure_many(*range(code.num_qubits)) for shot in seeds])
    return _compare_ratios(rbm, generators, tableau, samples)


def _rotation(basis: str | None) -> stim.Circuit:
    circuit = stim.Circuit()
    for letter, gate in (("X", "H"), ("Y", "H_YZ")):
        circuit.append(gate, [qubit for qubit, axis in enumerate(basis or "") if axis == letter])
    return circuit


def _flips_a_spin(pauli: stim.PauliString) -> bool:
    return bool(pauli.to_numpy(bit_packed=True)[0].any())


def _claims(rbm: RBM) -> list[stim.PauliString]:
    form = rbm.split.form
    if rbm.is_exact:
        return form.stabilizers().to_stim()
    checks = PauliTable.z_type(form.checks).to_stim()
    return [-check if odd else check for check, odd in zip(checks, form.parities, strict=True)]


def _compare_vectors(rbm: RBM, expected: Array) -> CrossCheck:
    found = rbm.state_vector()
    distance = float(np.linalg.norm(found - expected * np.exp(1j * np.angle(np.vdot(expected, found)))))
    verdict = "agrees with" if distance < _TOLERANCE else "differs from"
    return CrossCheck(distance < _TOLERANCE, f"the state vector {verdict} Stim's (distance {distance:.1e})")


def _bits(paulis: list[stim.PauliString], part: int, num_qubits: int) -> sparse.csr_array:
    """The X (0) or Z (1) bits, as Stim gives them."""
    rows = [np.flatnonzero(pauli.to_numpy()[part]) for pauli in paulis]
    indptr, indices = np.cumsum([0, *map(len, rows)]), np.concatenate([np.zeros(0, int), *rows])
    return sparse.csr_array((np.ones(len(indices)), indices, indptr), shape=(len(rows), num_qubits))


def _compare_ratios(rbm: RBM, generators: list[stim.PauliString], tableau: stim.Tableau, samples: Array) -> CrossCheck:
    weights, num_qubits = rbm.parameters, rbm.num_visible
    x, z = _bits(generators, 0, num_qubits), _bits(generators, 1, num_qubits)
    phases = np.array([pauli.sign * 1j ** (len(pauli.pauli_indices("Y")) % 4) for pauli in generators])
    for bits in samples:
        spins = 1.0 - 2.0 * bits
        if log_2cosh(weights.hidden + weights.couplings @ spins).real.min(initial=0) < np.log(1e-12):
            return CrossCheck(False, "the network vanishes on a configuration that Stim sampled")
        errors = mismatch(log_ratios(weights, spins, x), phases * (-1) ** (z @ bits % 2))
        if not (errors < _TOLERANCE).all():
            row = int(np.argmax(~(errors < _TOLERANCE)))
            return CrossCheck(False, f"generator {row} gives the wrong amplitude ratio (off by {errors[row]:.1e})")
    # The destabilizer of a Z-only stabilizer breaks it alone, and so leads out of the support.
    exits = [tableau.x_output(k) for k in range(num_qubits) if not _flips_a_spin(tableau.z_output(k))]
    exits = [exit for exit in exits if rbm.is_exact or not all(map(exit.commutes, generators))]
    leaks = log_ratios(weights, 1.0 - 2.0 * samples[0], _bits(exits, 0, num_qubits)).real
    if not (leaks < np.log(_TOLERANCE)).all():
        return CrossCheck(False, "the network is not zero on a configuration that Stim rules out")
    return CrossCheck(True, f"amplitude ratios agree on {len(samples)} configurations that Stim sampled")
