"""What the readers of matrices hand on."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stabrbm._limits import MAX_QUBITS, require_size
from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.errors import TooLargeError


@dataclass
class Matrix:
    """A file's matrix, and what the file says about it."""

    bits: Csr
    layout: str | None = None
    unoriented: bool = False  # an alist, here taken to list its columns first
    signs: Array | None = None
    lines: Sequence[int] = ()  # of the rows
    notes: list[str] = field(default_factory=list)

    def oriented(self, orientation: str | None) -> Csr:
        return gf2.transpose(self.bits) if self.unoriented and orientation == "rows-first" else self.bits

    def row_name(self, row: int) -> str:
        return f"row {row}" + (f" (line {self.lines[row]})" if self.lines else "")


def require_shape(num_rows: int, num_columns: int) -> None:
    if max(num_rows, num_columns) > MAX_QUBITS:
        shape = f"{num_rows:,} rows and {num_columns:,} columns"
        raise TooLargeError(f"a matrix of {shape} is too large: the limit is {MAX_QUBITS:,} of each")
    require_size(max(num_rows, num_columns))
