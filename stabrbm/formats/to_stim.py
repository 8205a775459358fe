"""An exact network's state as Stim's stabilizers, and as a circuit that prepares it."""

import numpy as np
import stim

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.errors import StabrbmError
from stabrbm.rbm.network import RBM


def to_stim_stabilizers(rbm: RBM) -> list[stim.PauliString]:
    """N independent generators of an exact network's state.

    Stim's strings are dense, so they take N^2 / 4 bytes. `rbm.stabilizers()` gives the same rows, kept sparse.
    """
    return _checked(rbm).stabilizers().to_stim()


def to_stim_circuit(rbm: RBM) -> stim.Circuit:
    """A unitary circuit that takes all zeros to an exact network's state, up to a global phase.

    For a local network, its size and the time to find it are close to linear in the number of weights.
    """
    return stim.Circuit(circuit_text(rbm))


def circuit_text(rbm: RBM) -> str:
    """Spread evenly over the support, then lay on the phases, then turn to the network's basis."""
    form = _checked(rbm).form
    origin = form.require_origin()
    sizes = gf2.weights(form.cliques)
    # On one or two qubits, i^-(parity) is an S_DAG on each and a CZ between them.
    turns = (form.linear - gf2.column_weights(gf2.take(form.cliques, sizes <= 2))) % 4
    letters = np.frombuffer((rbm.basis or "").encode(), "S1")
    lines = [
        *_line("I", np.array([rbm.num_visible - 1])),  # Stim counts qubits up to the last that is named
        *_line("H", form.elimination.free_columns),
        *_line("CX", _encoder(form.elimination)),
        *_line("X", np.flatnonzero(origin)),
        *_line("CZ", gf2.take(form.cliques, sizes == 2).indices),
        *(line for row in np.flatnonzero(sizes > 2).tolist() for line in _parity_phase(gf2.support(form.cliques, row))),
        *_line("S", np.flatnonzero(turns == 1)),
        *_line("Z", np.flatnonzero(turns == 2)),
        *_line("S_DAG", np.flatnonzero(turns == 3)),
        *_line("H", np.flatnonzero(letters == b"X")),
        *_line("H_YZ", np.flatnonzero(letters == b"Y")),
    ]
    return "\n".join(lines) + "\n"


def _checked(rbm: RBM) -> RBM:
    if not isinstance(rbm, RBM):
        raise StabrbmError(f"Stim takes an exact RBM, such as `solve` gives, not a {type(rbm).__name__}")
    return rbm


def _line(gate: str, qubits: Array) -> list[str]:
    return [f"{gate} {' '.join(map(str, qubits.ravel().tolist()))}"] if qubits.size else []


def _encoder(checks: Elimination) -> Array:
    """(control, target) pairs that compute each bound qubit from the free ones and from those computed before."""
    targets, controls = checks.substitutions()
    return np.column_stack([controls.indices, targets[gf2.entry_rows(controls)]])


def _parity_phase(qubits: Array) -> list[str]:
    gather = _line("CX", np.column_stack([qubits[1:], np.full(len(qubits) - 1, qubits[0])]))
    return [*gather, f"S_DAG {qubits[0]}", *gather]
