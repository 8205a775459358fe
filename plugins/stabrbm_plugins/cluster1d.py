"""The cluster chain."""

from typing import Annotated

import numpy as np
from scipy.sparse import diags_array

from stabrbm import (
    RBM,
    CodeFamily,
    PauliTable,
    StabilizerCode,
    StabrbmError,
    StringOperator,
    UnitCell,
    hookimpl,
    paulis_on,
)
from stabrbm_plugins._deng import SOURCE

CELL = UnitCell(sites={"q": (0,)}, terms={"zxz": "Z q[-1] X q[0] Z q[1]"})


def build(
    size: Annotated[int, "the number of qubits"] = 12,
    periodic: Annotated[bool, "a ring, or else an open chain"] = True,
    edge_modes: Annotated[bool, "on an open chain, leave out the two end terms"] = False,
) -> StabilizerCode:
    """The 1D cluster state, fixed by Z X Z on every three neighbours.

    An open chain ends in X Z and Z X. Without those two terms, each end holds a logical qubit.
    """
    if periodic and edge_modes:
        raise StabrbmError("a ring has no edge modes: set periodic to false")
    return CELL.build(size, periodic=periodic, boundary="drop" if edge_modes else "truncate")


def published(code: StabilizerCode) -> RBM:
    """Eq. 8: neuron k has the argument (i pi/4)(1 + 2 s[k-1] + 3 s[k] + s[k+1])."""
    if not code.parameters["periodic"]:
        raise StabrbmError("the published weights are for a ring")
    size, unit = code.num_qubits, 1j * np.pi / 4
    ring = diags_array([2.0, 3.0, 1.0, 2.0, 1.0], offsets=[-1, 0, 1, size - 1, 1 - size], shape=(size, size))
    return RBM(np.zeros(size), np.full(size, unit), unit * ring, code=code)


def string_order(code: StabilizerCode, first: int = 0, last: int | None = None) -> StringOperator:
    """Z Y X ... X Y Z from site `first` to site `last`, by default half the chain. On a ring it may wrap.

    It is the product of the generators between its ends, times -1 if the ends are an even distance apart.
    """
    size = code.num_qubits
    last = (first + size // 2) % size if last is None else last
    for site in (first, last):
        if site not in range(size):
            raise StabrbmError(f"site {site!r} is off the chain of {size} qubits")
    length = (last - first) % size if code.parameters["periodic"] else last - first
    if length < 3:
        raise StabrbmError(f"the string order needs its last site 3 or more past its first, not {first} to {last}")
    sites = (int(first) + np.arange(int(length) + 1)) % size
    letters = (("X", sites[2:-2]), ("Y", sites[[1, -2]]), ("Z", sites[[0, -1]]))
    x, y, z = (paulis_on(letter, [qubits], size) for letter, qubits in letters)
    return StringOperator(x * y * z, kind="string_order")


def symmetry(code: StabilizerCode, sublattice: int = 0) -> PauliTable:
    """X on every even site (0) or every odd site (1): the two generators of the Z2 x Z2 that protects the state."""
    if sublattice not in (0, 1):
        raise StabrbmError(f"the sublattice is 0 or 1, not {sublattice!r}")
    if code.parameters["periodic"] and code.num_qubits % 2:
        raise StabrbmError(f"a ring of {code.num_qubits} qubits has no two sublattices: its size must be even")
    return paulis_on("X", [range(int(sublattice), code.num_qubits, 2)], code.num_qubits)


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "cluster1d",
            build,
            source=f"{SOURCE}, Eq. 1",
            examples=[{"size": 48}, {"size": 7, "periodic": False}, {"periodic": False, "edge_modes": True}],
            published=published,
            operators={"string_order": string_order, "symmetry": symmetry},
        )
    ]
