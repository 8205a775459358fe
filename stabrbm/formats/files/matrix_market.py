"""MatrixMarket files, with QDistRnd's conventions: a complex entry holds x and z, and integers count mod 2."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.algebra.pauli import PauliTable
from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.files.matrix import Matrix, require_shape
from stabrbm.formats.files.text import at_line, declares_binary_field, line_of, numbered_lines, without_comments

BANNER = re.compile(r"(?i)\s*+(?:```.*\s*+)?%%?MatrixMarket")

_KIND = re.compile(
    r"(?i)[ \t]+matrix[ \t]+(coordinate|array)[ \t]+((?:unsigned-)?integer|real|double|complex|pattern)"
    r"[ \t]+(general|symmetric|skew-symmetric|hermitian)\b"
)
_INDEX = r"[0-9]{1,18}+"
_VALUE = r"-?+[0-9]++(?:\.[0-9]*+)?+(?:[eE][-+]?+[0-9]++)?+"
_SIGNS = "stabrbm signs, version 1, negative rows:"
_SIGNS_LINE = re.compile(r"(?m)^%[ \t]*stabrbm signs.*")
_POWERS = re.compile(r"Format:\s*PowerInt")


def read_matrix_market(text: str) -> Matrix:
    """SciPy does the reading, once the text is checked: it skips stray words, and can crash on a ragged last line."""
    banner = BANNER.match(text)
    kind = banner and _KIND.match(text, banner.end())
    if not kind:
        raise at_line(1, "expected a banner such as '%%MatrixMarket matrix coordinate integer general'")
    storage, values, symmetry = (word.lower() for word in kind.groups())
    if powers := _POWERS.search(text):
        raise at_line(line_of(text, powers.start()), "entries stored as powers are not read: store them as 0 and 1")
    data = without_comments(text) + "\n"
    _require_well_formed(data, storage, values, symmetry)
    from scipy.io import mmread

    # Integers are read as reals, or 1.5 would pass for 1.
    header = f"%%MatrixMarket matrix {storage} {values if values in ('complex', 'pattern') else 'real'} {symmetry}"
    try:
        entries = sparse.coo_array(mmread(io.BytesIO((header + data[data.index("\n") :]).encode()), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise StabrbmError(str(error).lower().rstrip(".")) from None
    parts = [entries.data.real, entries.data.imag] if values == "complex" else [entries.data]
    modular = declares_binary_field(text)
    bits = gf2.hstack([_bits(entries, part, data, modular=modular) for part in parts])
    return Matrix(bits, "xz" if values == "complex" else None, signs=_signs(text, bits.shape[0]))


def _require_well_formed(data: str, storage: str, values: str, symmetry: str) -> None:
    line, header = next(numbered_lines(data), (1, ""))
    listed = storage == "coordinate"
    if not re.fullmatch(r"[ \t]+".join([_INDEX] * (2 + listed)), header):
        raise at_line(line, f"expected the numbers of rows, columns{' and entries' * listed}, not {excerpt(header)}")
    num_rows, num_columns, *count = map(int, header.split())
    require_shape(num_rows, num_columns)
    if (symmetry != "general" and num_rows != num_columns) or (not listed and values == "pattern"):
        raise at_line(line, f"a {num_rows} by {num_columns} matrix cannot be stored as '{storage} {values} {symmetry}'")
    if not listed and not num_rows * num_columns:
        raise at_line(line, "the array is empty")
    promised = (
        count[0] if listed else num_rows * num_columns if symmetry == "general" else num_rows * (num_rows - 1) // 2
    )
    if promised > data.count("\n"):
        raise at_line(line, f"it is truncated: the header promises {promised:,} entries")
    indices, num_values = [_INDEX] * 2 * listed, {"pattern": 0, "complex": 2}.get(values, 1)
    fields = indices + [_VALUE] * num_values
    usual = " ".join(indices + ["[01]"] * num_values)  # a special case that matches twice as fast
    entries = re.compile(rf"(?:{usual}\n|[ \t\n]*+" + r"[ \t]++".join(fields) + r"[ \t]*+\n)*+[ \t\n]*+")
    good = entries.match(data, data.index(header) + len(header))
    if good and good.end() < len(data):
        wrong = data[good.end() : data.index("\n", good.end())]
        raise at_line(line_of(data, good.end()), f"expected an entry of {len(fields)} numbers, not {excerpt(wrong)}")


def _bits(entries: Any, values: Array, data: str, *, modular: bool) -> Csr:
    """An entry other than 0, 1 and -1 suggests another field, unless the file says that it is over GF(2)."""
    allowed = (np.abs(values) < 2**53) & (values == np.round(values)) if modular else np.isin(values, (0, 1, -1))
    if len(wrong := np.flatnonzero(~allowed)):
        place = entries.row[wrong[0]], entries.col[wrong[0]]
        raise _entry_error(data, *place, f"is {values[wrong[0]]:g}, so the matrix is not binary")
    odd = values % 2 == 1
    rows, columns = entries.row[odd], entries.col[odd]
    bits = gf2.from_entries(rows, columns, entries.shape)
    if bits.nnz < len(rows):
        places, counts = np.unique([rows, columns], axis=1, return_counts=True)
        row, column = places[:, counts.argmax()]
        raise _entry_error(data, row, column, "is listed twice, which may mean 0 or 1")
    return bits


def _entry_error(data: str, row: int, column: int, cause: str) -> StabrbmError:
    cause = f"the entry at row {row + 1}, column {column + 1} {cause}"
    found = list(re.finditer(rf"(?m)^[ \t]*+{row + 1}[ \t]++{column + 1}\b", data))
    return at_line(line_of(data, found[-1].start()), cause) if found else StabrbmError(cause)


def _signs(text: str, num_rows: int) -> Array | None:
    if "stabrbm signs" not in text or not (comment := _SIGNS_LINE.search(text)):
        return None
    _, known, listed = comment[0].partition(_SIGNS)
    words = listed.split()
    if not known or not all(re.fullmatch(_INDEX, word) and 1 <= int(word) <= num_rows for word in words):
        raise at_line(line_of(text, comment.start()), f"expected '% {_SIGNS}' and rows from 1 to {num_rows}")
    signs = np.ones(num_rows, np.int8)
    signs[[int(word) - 1 for word in words]] = -1
    return signs


def matrix_market_bytes(table: PauliTable, part: str | None = None) -> bytes:
    """The table as QDistRnd's x + iz, or only its `part`, "x" or "z". Signs go in a comment."""
    from scipy.io import mmwrite

    matrix = getattr(table, part).astype(np.int64) if part else table.x + 1j * table.z
    comments = [" Field: GF(2)"]
    if len(negative := np.flatnonzero(table.signs < 0)):
        comments.append(f" {_SIGNS} {' '.join(map(str, negative + 1))}")
    file = io.BytesIO()
    mmwrite(file, matrix, comment="\n".join(comments), field="integer" if part else "complex", symmetry="general")
    return file.getvalue()
