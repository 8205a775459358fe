"""A cross-check by Stim, which shares no algebra with the solver or the certificate.

Stim builds a state from the code's generators, and the network is compared with it in floating point. Where the code
leaves the state open, the network's own claims pick one. A false claim can only make the check fail.
"""

from dataclasses import dataclass

import numpy as np
import stim
from scipy import sparse

from stabrbm._checks import whole_number
from stabrbm._types import Array
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.errors import TooLargeError
from stabrbm.rbm.amplitudes import log_2cosh
from stabrbm.rbm.network import RBM
from stabrbm.verify.certificate import code_for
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
    code = code_for(rbm, code)
    if code.num_qubits > MAX_STIM_QUBITS:
        raise TooLargeError(f"the Stim check takes up to {MAX_STIM_QUBITS:,} qubits, not {code.num_qubits:,}")
    if rbm.split.form.origin is None:
        return CrossCheck(False, "the network is zero on every configuration")
    rotation = _rotation(rbm.basis)
    generators = [generator.after(rotation) for generator in code.stabilizers.to_stim()]
    claims = _claims(rbm)
    try:
        tableau = stim.Tableau.from_stabilizers(
            [stim.PauliString(code.num_qubits), *claims, *generators], allow_redundant=True, allow_underconstrained=True
        )
    except ValueError:
        return CrossCheck(False, "Stim finds that the network's stabilizers contradict the code's generators")
    simulator = stim.TableauSimulator()
    simulator.set_inverse_tableau(tableau.inverse())
    if code.num_qubits <= _VECTORS_UP_TO and (rbm.is_exact or code.num_logicals == 0):
        simulator.do(rotation)
        return _compare_vectors(rbm, simulator.state_vector(endian="little"))

    seeds = np.random.default_rng(whole_number(seed, "seed", least=0)).integers(
        2**62, size=whole_number(shots, "shots")
    )
    samples = _measure(simulator, seeds)
    if any(_vanishes(rbm, bits) for bits in samples):
        return CrossCheck(False, "the network vanishes on a configuration that Stim sampled")
    if not rbm.is_exact:  # it may also live outside Stim's state, anywhere that its exact neurons allow
        samples += [bits for bits in _measure(_uniform_on(claims, code.num_qubits), seeds) if not _vanishes(rbm, bits)]
    elif _leaks(rbm, tableau, samples[0]):
        return CrossCheck(False, "the network is not zero on a configuration that Stim rules out")
    return _compare_ratios(rbm, generators, samples)


def _measure(simulator: stim.TableauSimulator, seeds: Array) -> list[Array]:
    return [np.array(simulator.copy(seed=seed).measure_many(*range(simulator.num_qubits))) for seed in seeds.tolist()]


def _uniform_on(checks: list[stim.PauliString], num_qubits: int) -> stim.TableauSimulator:
    simulator = stim.TableauSimulator()
    simulator.h(*range(num_qubits))
    for check in checks:
        simulator.postselect_observable(check)
    return simulator


def _rotation(basis: str | None) -> stim.Circuit:
    circuit = stim.Circuit()
    for letter, gate in (("X", "H"), ("Y", "H_YZ")):
        circuit.append(gate, [qubit for qubit, axis in enumerate(basis or "") if axis == letter])
    return circuit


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


def _vanishes(rbm: RBM, bits: Array) -> bool:
    arguments = rbm.hidden_bias + rbm.parameters.couplings @ (1.0 - 2.0 * bits)
    return bool(log_2cosh(arguments).real.min(initial=0) < np.log(1e-12))


def _leaks(rbm: RBM, tableau: stim.Tableau, bits: Array) -> bool:
    """The destabilizer of a Z-only stabilizer breaks it alone, and so leads out of the support."""
    exits = [
        tableau.x_output(k) for k in range(len(bits)) if not tableau.z_output(k).to_numpy(bit_packed=True)[0].any()
    ]
    ratios = log_ratios(rbm.parameters, 1.0 - 2.0 * bits, _bits(exits, 0, len(bits)))
    return not (ratios.real < np.log(_TOLERANCE)).all()


def _compare_ratios(rbm: RBM, generators: list[stim.PauliString], samples: list[Array]) -> CrossCheck:
    x, z = _bits(generators, 0, rbm.num_visible), _bits(generators, 1, rbm.num_visible)
    phases = np.array([pauli.sign * 1j ** (len(pauli.pauli_indices("Y")) % 4) for pauli in generators])
    for bits in samples:
        errors = mismatch(log_ratios(rbm.parameters, 1.0 - 2.0 * bits, x), phases * (-1) ** (z @ bits % 2))
        if not (errors < _TOLERANCE).all():
            row = int(np.argmax(~(errors < _TOLERANCE)))
            return CrossCheck(False, f"generator {row} gives the wrong amplitude ratio (off by {errors[row]:.1e})")
    return CrossCheck(True, f"amplitude ratios agree on {len(samples)} configurations that Stim sampled")
