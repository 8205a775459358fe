"""The Greenberger-Horne-Zeilinger state."""

from typing import Annotated

import numpy as np

from stabrbm import CodeFamily, StabilizerCode, StabrbmError, hookimpl, paulis_on, require_size


def build(size: Annotated[int, "the number of qubits"] = 8) -> StabilizerCode:
    """The GHZ state |0...0> + |1...1>: Z Z on neighbours along a line, and X on all."""
    if size < 1:
        raise StabrbmError(f"size must be 1 or more, not {size}")
    require_size(size, 3 * size)
    qubits = np.arange(size)
    pairs = np.stack([qubits[:-1], qubits[1:]], axis=1)
    return StabilizerCode([paulis_on("Z", pairs, size), paulis_on("X", [qubits], size)], coordinates=qubits)


@hookimpl
def stabrbm_codes() -> list[CodeFamily]:
    return [
        CodeFamily(
            "ghz",
            build,
            source="Greenberger, Horne and Zeilinger, arXiv:0712.0921",
            examples=[{"size": 48}, {"size": 1}, {"size": 3}],
        )
    ]
