"""Operators written by where their qubits lie, without a Python loop over qubits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.lattice import Lattice
from stabrbm.errors import StabrbmError


def qubit_grids(lattice: Lattice) -> Array:
    """For each site of the unit cell, its qubits as an array with the lattice's shape."""
    if not isinstance(lattice, Lattice):
        raise StabrbmError(f"expected a Lattice, such as code.lattice, not {type(lattice).__name__}")
    return np.moveaxis(np.arange(lattice.num_qubits).reshape(*lattice.shape, -1), -1, 0)


def paulis_on(letter: str, supports: Sequence[Any] | Array, num_qubits: int) -> PauliTable:
    """One row for each of `supports`, with the Pauli `letter` on those qubits.

    An entry -1 stands for no qubit, so that rows of unequal weight fit in one array. A qubit named twice cancels.

    >>> paulis_on("Z", [[0, 2], [1, -1]], 3)
    <PauliTable 2 x 3: Z0*Z2, Z1>
    """
    if letter not in ("X", "Y", "Z"):
        raise StabrbmError(f"a Pauli letter is X, Y or Z, not {letter!r}")
    if isinstance(supports, np.ndarray):
        qubits, lengths = supports.ravel(), np.full(len(supports), supports[:1].size)
    else:
        parts = [np.ravel(support) for support in supports]
        qubits = np.concatenate([np.zeros(0, int), *filter(len, parts)])
        lengths = np.array([len(part) for part in parts], int)
    if qubits.size and (qubits.dtype.kind not in "iu" or qubits.min() < -1 or qubits.max() >= num_qubits):
        raise StabrbmError(f"an operator's qubits must be whole numbers from 0 to {num_qubits - 1}")
    rows, shape = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), (len(lengths), num_qubits)
    bits, blank = gf2.from_entries(rows[qubits >= 0], qubits[qubits >= 0], shape), gf2.zeros(*shape)
    return PauliTable.unchecked(blank if letter == "Z" else bits, blank if letter == "X" else bits)
