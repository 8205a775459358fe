"""Lists of Pauli strings: read as people type, print and paste them, and written as Stim reads them."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from stabrbm._limits import require_memory
from stabrbm._types import Array
from stabrbm.algebra.pauli import PauliTable
from stabrbm.algebra.pauli_text import LETTERS, factors_of
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.consistency import AnticommutingError
from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.files.text import (
    at_line,
    erased,
    numbered_lines,
    require_aligned_gaps,
    without_python,
    without_titles,
)

_Items = list[tuple[int, str]]  # each string, after its line

# Only labels that name a generator: a line such as "Z_L = ZZZZZ" must not pass for one.
_LABEL = re.compile(r"(?i)^[ \t]*+(?:(?:[gkms]_?\d+|stabili[sz]ers?|generators?)[ \t]*[:=]|\d+[:.)][ \t])", re.M)
_SEPARATORS = ",;\"'(){}[<>"
_TO_COMMAS = str.maketrans(dict.fromkeys(_SEPARATORS, ","))
_NEXT_SIGNED = re.compile(r"(?<=[\w])[ \t]++(?=[+-][\w])")
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z])_(?=\d)")
_CELL = re.compile(r"[+-]?[IXYZixyz_]|[+-]")
_FACTOR = re.compile(r"[IXYZixyz]\d+")
_SPARSE = re.compile(r"\D{0,15}+\d")  # a digit comes early or never
_IMAGINARY = re.compile(r"[+-]?\s*i\s*[IXYZ_][^ixyz]*")
_PAULI_LINE = re.compile(r"""[-+*\s\d,;"'(){}\[\]<>]*+[IXYZixyz_][-+*\s\d,;"'(){}\[\]<>IXYZixyz_]*+""")


def looks_like_paulis(line: str) -> bool:
    return _PAULI_LINE.fullmatch(_LABEL.sub("", line)) is not None


def read_paulis(text: str, num_qubits: int | None) -> StabilizerCode:
    text, notes = without_titles(erased(_LABEL, without_python(text), marks=":=.)"))
    items = _split(text)
    if not items:
        raise StabrbmError("it holds no Pauli strings")
    notes += _spacing_notes(items)
    items = [(line, _stim_text(body)) for line, body in items]
    width = _dense_width(items) if num_qubits is None else num_qubits
    table = _table(items, width)
    try:
        code = StabilizerCode(table)
    except AnticommutingError as error:
        first, second = (items[row][0] for row in error.rows)
        raise StabrbmError(
            f"{f'line {first}' if first == second else f'lines {first} and {second}'}: {error}"
        ) from None
    if width is None and table.supports.indices.min(initial=1) > 0 and table.num_qubits > 1:
        notes.append("qubits are counted from 0, and no generator acts on qubit 0")
    code.notes = tuple(notes)
    return code


def _split(text: str) -> _Items:
    if not any(mark in text for mark in _SEPARATORS + "] \t"):  # one string a line, as programs write them
        return [(line, row) for line, row in enumerate(text.split("\n"), 1) if row]
    rows = list(_rows(text))
    if all(_CELL.fullmatch(cell) for _, cells in rows for cell in cells):  # a table with one letter in each cell
        require_aligned_gaps(text)
        return [(line, "".join(cells)) for line, cells in rows]
    listed = [line for line, cells in rows if len(cells) > 1]
    unquoted = "'" not in text and '"' not in text
    if listed and len(rows) > 1 and unquoted and all(_FACTOR.fullmatch(c.lstrip("+-")) for _, r in rows for c in r):
        raise at_line(listed[0], "commas may separate generators or factors: write one generator a line, like X0*Z3")
    return [(line, cell) for line, cells in rows for cell in cells]


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(text.translate(_TO_COMMAS)):
        for row in line.split("]"):
            parts = (_NEXT_SIGNED.sub(",", row) if row[:1] in "+-" else row).split(",")
            if cells := [cell for part in parts if (cell := part.strip())]:
                yield number, cells


def _spacing_notes(items: _Items) -> list[str]:
    """Spaces between groups of letters may part generators, or only blocks of qubits."""
    for line, text in items:
        words = text.lstrip("+-").split() if " " in text or "\t" in text else []
        if len(words) > 1 and max(map(len, words)) > 1 and not _SPARSE.match(text) and "*" not in text:
            if len(items) == 1:
                raise at_line(line, f"{excerpt(text)} may be one generator or {len(words)}: add commas, or join it up")
            return [f"spaces within a line, as in line {line}, were taken to group the qubits of one generator"]
    return []


def _stim_text(text: str) -> str:
    """Stim's spelling. A small i before capitals is an imaginary sign, and anywhere else it is the identity."""
    if not _SPARSE.match(text):
        text = text.replace("*", "").replace(" ", "").replace("\t", "")
    elif "_" in text:
        text = _SUBSCRIPT.sub("", text)
    return text if "i" in text and _IMAGINARY.fullmatch(text) else text.upper()


def _dense_width(items: _Items) -> int | None:
    """The commonest length of the strings that are written out, if any are."""
    lengths = Counter(len(text.lstrip("+-").removeprefix("i")) for _, text in items if not _SPARSE.match(text))
    return lengths.most_common(1)[0][0] if lengths else None


def _table(items: _Items, width: int | None) -> PauliTable:
    try:
        return PauliTable.from_paulis([text for _, text in items], width)
    except StabrbmError as error:
        if len(items) == 1:
            cause = str(error).replace("Pauli string 0", "the Pauli string")
            raise type(error)(f"line {items[0][0]}: {cause}") from None
        whole = error
    # Halve until the faulty string stands alone.
    _table(items[: len(items) // 2], width)
    _table(items[len(items) // 2 :], width)
    raise whole


def dense_letters(table: PauliTable) -> Array:
    """One byte for each qubit of each row."""
    require_memory(4 * len(table) * table.num_qubits, f"the dense text of {len(table):,} Pauli strings")
    letters: Array = np.frombuffer(LETTERS.encode(), np.uint8)[(table.x + 2 * table.z).toarray()]
    return letters


def dense_text(table: PauliTable) -> bytes:
    signs = np.where(table.signs < 0, ord("-"), ord("+")).astype(np.uint8)
    return np.column_stack([signs, dense_letters(table), np.full(len(table), ord("\n"), np.uint8)]).tobytes()


def sparse_text(table: PauliTable) -> bytes:
    rows = factors_of(table.x, table.z)
    if table.supports.indices.max(initial=-1) < table.num_qubits - 1:  # name the last qubit, or it would be lost
        rows[0].append(f"I{table.num_qubits - 1}")
    lines = ("-" * (sign < 0) + ("*".join(row) or "I0") for sign, row in zip(table.signs.tolist(), rows, strict=True))
    return ("\n".join(lines) + "\n").encode()
