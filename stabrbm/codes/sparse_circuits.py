"""Stabilizers pushed through a wide, unitary circuit, at a cost that follows their weight and not the width."""

import itertools
import re

import numpy as np
import stim

from stabrbm._limits import require_memory
from stabrbm._types import Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable

_GATE = re.compile(r"(?m)^(H|S|CX|R)(?:\[[^\]]*+\])? (.*)")
_WORK_PER_TARGET = 16  # entries touched, on average, beyond which the generators count as dense


def sparse_stabilizers(circuit: stim.Circuit, num_qubits: int) -> PauliTable | None:
    """The images of each Z under a flat, noiseless circuit. None if it measures, resets late or fills them in."""
    if circuit.num_measurements:
        return None
    require_memory(1000 * num_qubits, f"a circuit on {num_qubits:,} qubits")
    # Generator k is i**phases[k] X^x Z^z. For each qubit, keep the generators that have an X, or a Z, there.
    x: list[set[int]] = [set() for _ in range(num_qubits)]
    z = [{qubit} for qubit in range(num_qubits)]
    phases, entangled = [0] * num_qubits, [False] * num_qubits
    allowance = _WORK_PER_TARGET * num_qubits
    # Annotations and noise of zero strength are left out. Reading text is quicker than asking Stim for each target.
    for name, targets in _GATE.findall(str(circuit.decomposed())):
        if "rec" in targets:  # feedback
            return None
        qubits = list(map(int, targets.split()))
        allowance += _WORK_PER_TARGET * len(qubits)
        if name == "CX":
            for control, target in zip(qubits[::2], qubits[1::2], strict=True):
                x[target] ^= x[control]
                z[control] ^= z[target]
                entangled[control] = entangled[target] = True
                if (allowance := allowance - len(x[control]) - len(z[target])) < 0:
                    return None
            continue
        for qubit in qubits:
            if name == "H":
                x[qubit], z[qubit] = z[qubit], x[qubit]
                for generator in x[qubit] & z[qubit]:
                    phases[generator] += 2
            elif name == "S":
                z[qubit] ^= x[qubit]
                for generator in x[qubit]:
                    phases[generator] += 1
            elif not entangled[qubit]:
                x[qubit], z[qubit], phases[qubit] = set(), {qubit}, 0
            else:
                return None
    return PauliTable.from_phases(_rows(x), _rows(z), np.array(phases))


def _rows(columns: list[set[int]]) -> Csr:
    qubits = np.repeat(np.arange(len(columns)), [len(column) for column in columns])
    generators = np.fromiter(itertools.chain.from_iterable(columns), np.int32, len(qubits))
    return gf2.from_entries(generators, qubits, (len(columns), len(columns)))
