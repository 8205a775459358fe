"""The cluster chain with an Ising interaction, which drives it from the SPT phase to a ferromagnet."""

from typing import Annotated

import numpy as np

from stabrbm import Hamiltonian, ModelFamily, PauliTable, StabrbmError, UnitCell, hookimpl, paulis_on
from stabrbm_plugins._deng import SOURCE

CELL = UnitCell(sites={"q": (0,)}, terms={"zxz": "- Z q[-1] X q[0] Z q[1]"})

_LONGEST_WITH_STRING = 4096  # the translates of the string take N^2 / 2 entries


def build(
    size: Annotated[int, "the number of qubits"] = 20,
    hx: Annotated[float, "the field along X"] = 0.02,
    v: Annotated[float, "the strength of the interaction"] = 0.1,
) -> Hamiltonian:
    """H = sum Z X Z - hx sum X - v sum X X, on a ring.

    Its observable `string_order` is O_st(0, N/2) = Z Y X ... X Y Z, averaged over where it begins.
    """
    if size < 3:
        raise StabrbmError(f"size must be at least 3, not {size}")
    h = Hamiltonian.from_code(CELL.build(size), hx=hx) + Hamiltonian(np.full(size, -v), _translates("XX", size))
    if not 6 <= size <= _LONGEST_WITH_STRING:
        return h
    return h.with_observables(string_order=Hamiltonian.average(_translates(f"ZY{'X' * (size // 2 - 3)}YZ", size)))


def _translates(letters: str, size: int) -> PauliTable:
    qubits = (np.arange(size)[:, None] + np.arange(len(letters))) % size
    x, z = (paulis_on("X", qubits[:, np.isin(list(letters), [axis, "Y"])], size).x for axis in "XZ")
    return PauliTable(x, z)


@hookimpl
def stabrbm_models() -> list[ModelFamily]:
    return [ModelFamily("cluster-ising", build, source=f"{SOURCE}, Eq. 13")]
