"""The stabilizers of the state that a Stim object describes."""

from typing import Any

import stim

from stabrbm.algebra.pauli import PauliTable
from stabrbm.errors import StabrbmError


def stabilizers_of(source: Any) -> PauliTable:
    """The generators of the state that a tableau or a unitary circuit makes from all zeros."""
    if isinstance(source, stim.Circuit):
        try:
            source = source.to_tableau()
        except ValueError as error:
            raise StabrbmError(f"the circuit is not unitary: {str(error).splitlines()[0]}") from error
    if not isinstance(source, stim.Tableau):
        raise StabrbmError(f"expected a stim.Tableau or a stim.Circuit, not {type(source).__name__}")
    return PauliTable.from_paulis(source.to_stabilizers())
