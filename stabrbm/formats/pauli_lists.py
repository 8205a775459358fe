"""Lists of Pauli strings, as people type, print and paste them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from stabrbm.algebra.pauli import PauliTable
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.consistency import AnticommutingError
from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.text import at_line, numbered_lines, require_aligned_gaps, without_python, without_titles

# Only labels that name a generator: a line such as "Z_L = ZZZZZ" must not pass for one.
_LABEL = re.compile(r"(?i)^[ \t]*+(?:(?:[gkms]_?\d+|stabili[sz]ers?|generators?)[ \t]*[:=]|\d+[:.)][ \t])", re.M)
_SEPARATORS = re.compile(r"""[,;"'(){}\[<>]""")
_NEXT_SIGNED = re.compile(r"(?<=[\w])[ \t]++(?=[+-][\w])")
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z])_(?=\d)")
_CELL = re.compile(r"[+-]?[IXYZixyz_]|[+-]")
_FACTOR = re.compile(r"[IXYZixyz]\d+")
_DIGIT = re.compile(r"\d")
_IMAGINARY = re.compile(r"[+-]?\s*i\s*[IXYZ_][^ixyz]*")
_PAULI_LINE = re.compile(r"""[-+*\s\d,;"'(){}\[\]<>]*+[IXYZixyz_][-+*\s\d,;"'(){}\[\]<>IXYZixyz_]*+""")


class _Item(NamedTuple):
    line: int
    text: str


def looks_like_paulis(line: str) -> bool:
    return _PAULI_LINE.fullmatch(_LABEL.sub("", line)) is not None


def read_paulis(text: str, num_qubits: int | None) -> StabilizerCode:
    text, notes = without_titles(_LABEL.sub("", without_python(text)))
    items = _split(text)
    if not items:
        raise StabrbmError("it holds no Pauli strings")
    notes += _spacing_notes(items)
    items = [_Item(line, _stim_text(body)) for line, body in items]
    width = _dense_width(items) if num_qubits is None else num_qubits
    table = _table(items, width)
    try:
        code = StabilizerCode(table)
    except AnticommutingError as error:
        first, second = (items[row].line for row in error.rows)
        raise StabrbmError(
            f"{f'line {first}' if first == second else f'lines {first} and {second}'}: {error}"
        ) from None
    if width is None and table.supports.indices.min(initial=1) > 0 and table.num_qubits > 1:
        notes.append("qubits are counted from 0, and no generator acts on qubit 0")
    code.notes = tuple(notes)
    return code


def _split(text: str) -> list[_Item]:
    rows = list(_rows(text))
    if all(_CELL.fullmatch(cell) for _, cells in rows for cell in cells):  # a table with one letter in each cell
        require_aligned_gaps(text)
        return [_Item(line, "".join(cells)) for line, cells in rows]
    listed = [line for line, cells in rows if len(cells) > 1]
    unquoted = "'" not in text and '"' not in text
    if listed and len(rows) > 1 and unquoted and all(_FACTOR.fullmatch(c.lstrip("+-")) for _, r in rows for c in r):
        raise at_line(listed[0], "commas may separate generators or factors: write one generator a line, like X0*Z3")
    return [_Item(line, cell) for line, cells in rows for cell in cells]


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(text):
        for row in line.split("]"):
            parts = _SEPARATORS.split(_NEXT_SIGNED.sub(",", row) if row[:1] in "+-" else row)
            if cells := [cell for part in parts if (cell := part.strip())]:
                yield number, cells


def _spacing_notes(items: list[_Item]) -> list[str]:
    """Spaces between groups of letters may part generators, or only blocks of qubits."""
    for line, text in items:
        words = text.lstrip("+-").split()
        if len(words) > 1 and max(map(len, words)) > 1 and not _DIGIT.search(text) and "*" not in text:
            if len(items) == 1:
                raise at_line(line, f"{excerpt(text)} may be one generator or {len(words)}: add commas, or join it up")
            return [f"spaces within a line, as in line {line}, were taken to group the qubits of one generator"]
    return []


def _stim_text(text: str) -> str:
    """Stim's spelling. A small i before capitals is an imaginary sign, and anywhere else it is the identity."""
    if not _DIGIT.search(text):
        text = "".join(text.replace("*", "").split())
    elif "_" in text:
        text = _SUBSCRIPT.sub("", text)
    return text if "i" in text and _IMAGINARY.fullmatch(text) else text.upper()


def _dense_width(items: list[_Item]) -> int | None:
    """The commonest length of the strings that are written out, if any are."""
    lengths = Counter(len(text.lstrip("+-").removeprefix("i")) for _, text in items if not _DIGIT.search(text))
    return lengths.most_common(1)[0][0] if lengths else None


def _table(items: list[_Item], width: int | None) -> PauliTable:
    try:
        return PauliTable.from_paulis([text for _, text in items], width)
    except StabrbmError as error:
        if len(items) == 1:
            cause = str(error).replace("Pauli string 0", "the Pauli string")
            raise type(error)(f"line {items[0].line}: {cause}") from None
        whole = error
    # Halve until the faulty string stands alone.
    _table(items[: len(items) // 2], width)
    _table(items[len(items) // 2 :], width)
    raise whole
