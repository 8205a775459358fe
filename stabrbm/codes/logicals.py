"""Logical operators: computing a paired set, and checking a given one."""

import numpy as np

from stabrbm._types import Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.elimination import Elimination
from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.consistency import require_commuting
from stabrbm.errors import StabrbmError


def z_only_stabilizers(generators: PauliTable) -> Csr:
    """The supports of a generating set of the stabilizers that are made of Z alone."""
    flips = gf2.weights(generators.x) > 0
    given = gf2.take(generators.z, ~flips)
    if generators.is_css:
        return given
    relations = Elimination(gf2.transpose(gf2.take(generators.x, flips))).kernel()
    return gf2.distinct_rows(gf2.vstack([given, gf2.matmul(relations, gf2.take(generators.z, flips))]))


def compute_logicals(generators: PauliTable) -> tuple[PauliTable, PauliTable]:
    """Paired logical X and Z. Each Z is made of Z alone; for a CSS code each X is made of X alone."""
    num_qubits = generators.num_qubits
    flips = Elimination(generators.x)
    # A Z string that commutes with the code is fixed by its letters on the free qubits.
    free = flips.free_columns
    checks = Elimination(gf2.take_columns(z_only_stabilizers(generators), free))
    z_bits = flips.solutions(free=gf2.units(free[checks.free_columns], num_qubits))
    x_bits = gf2.place_columns(checks.kernel(), free, num_qubits)
    clashes = gf2.matmul(x_bits, gf2.transpose(generators.z))
    dressing = flips.solutions(targets=clashes) if clashes.nnz else gf2.zeros(*x_bits.shape)
    return PauliTable.unchecked(x_bits, dressing), PauliTable.z_type(z_bits)


def require_logical(operators: PauliTable, generators: PauliTable, what: str) -> None:
    """Refuse operators that do not commute with the code, or with each other."""
    clashes = gf2.transpose(generators.anticommutation(operators))
    if clashes.nnz:
        row, generator = gf2.first_entry(clashes)
        raise StabrbmError(
            f"{what} {row} ({operators.brief(row)}) anticommutes with "
            f"generator {generator} ({generators.brief(generator)})"
        )
    require_commuting(operators, f"{what}s")


def require_paired(x: PauliTable, z: PauliTable, generators: PauliTable, num_logicals: int) -> None:
    """Refuse anything but a full set of logical operators where X_j anticommutes with Z_j alone."""
    require_logical(x, generators, "logical X operator")
    require_logical(z, generators, "logical Z operator")
    if len(x) != len(z):
        raise StabrbmError(f"logical operators come in pairs, but there are {len(x)} X and {len(z)} Z")
    wrong = gf2.add(x.anticommutation(z), gf2.units(np.arange(len(x)), len(x)))
    if wrong.nnz:
        row, column = gf2.first_entry(wrong)
        raise StabrbmError(
            f"logical X {row} ({x.brief(row)}) and logical Z {column} ({z.brief(column)}) "
            + ("commute, but a pair must anticommute" if row == column else "anticommute, but are not a pair")
        )
    if len(x) != num_logicals:
        raise StabrbmError(f"the code has {num_logicals} logical qubits, but {len(x)} pairs of operators are given")
