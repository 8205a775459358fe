"""Matrices of 0 and 1 as text: typed, printed by NumPy, saved by a spreadsheet or copied from codetables.de."""

import re

import numpy as np

from stabrbm._types import Array
from stabrbm.algebra import gf2
from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.files.matrix import Matrix, require_shape
from stabrbm.formats.files.text import (
    CELL_END,
    at_line,
    line_of,
    numbered_lines,
    require_aligned_gaps,
    without_python,
    without_titles,
)

_Rows = list[tuple[int, str]]

_PUNCTUATION = " \t\n,;|[](){}\"'"
_DROP = str.maketrans("", "", _PUNCTUATION)
_TO_SPACES = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))
_CODETABLES = re.compile(r"(?is)stabilizer matrix:(.*?)(?:last modified|\Z)")
_SECTION = re.compile(r"(?im)^[ \t#%/]*+(?:H_?|(?=.-type))([xz])(?:-type parity checks)?[ \t]*+(?:[:=]|$)")
_BRACKETED = re.compile(r"\[([^\[\]]*+)\]")
_NESTED = re.compile(r"[\[({](?:\s*+[({])++")
_TO_BRACKETS = str.maketrans("({})", "[[]]")
_LONE_DOT = re.compile(r"(?<!\S)[.](?!\S)")  # GAP writes every zero so
_SPACED_DIGITS = re.compile(r"\d +\d")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_LISTED_ROWS = re.compile(r"""[\s\["']*+[01|]{2,}+(?:["']?\s*+[,;][\s"']*+[01|]{2,}+)++[\s\]"',;]*+""")


def split_sections(text: str) -> list[str]:
    """The parts under the headings Hx and Hz, or qLDPC's, in that order; or else the whole text. Leave comments in."""
    if "x" not in text and "X" not in text:
        return [text]
    headings = list(_SECTION.finditer(text))
    if sorted(heading[1].lower() for heading in headings) != ["x", "z"]:
        return [text]
    ends = headings[1].start(), len(text)
    parts = {heading[1].lower(): _span(text, heading.end(), end) for heading, end in zip(headings, ends, strict=True)}
    return [parts["x"], parts["z"]]


def is_codetables_page(text: str) -> bool:
    return "|" in text and _CODETABLES.search(text) is not None


def read_bits(text: str) -> Matrix:
    if ":" in text and (page := _CODETABLES.search(text)):
        text = _span(text, *page.span(1))
    text, notes = without_titles(without_python(text))
    if "0" not in text:
        text = _LONE_DOT.sub("0", text)
    rows = [(line, row) for line, row in _split_rows(text) if row.strip(_PUNCTUATION)]
    if not rows:
        raise StabrbmError("it holds no rows")
    bits = [_row_bits(line, row) for line, row in rows]
    for (line, _), row in zip(rows, bits, strict=True):
        if len(row) != len(bits[0]):
            raise at_line(line, f"ragged rows: this one has {len(row)} entries, and the first has {len(bits[0])}")
    require_shape(len(bits), len(bits[0]))
    layout = "xz" if "|" in text and _has_central_bar(rows) else None
    return Matrix(gf2.from_bits(np.stack(bits)), layout, lines=[line for line, _ in rows], notes=notes)


def _span(text: str, start: int, end: int) -> str:
    return "\n" * (line_of(text, start) - 1) + text[start:end]


def _split_rows(text: str) -> _Rows:
    if _LISTED_ROWS.fullmatch(text):  # such as ["1100", "0011"]
        return [(number, row) for number, line in numbered_lines(text) for row in re.split("[,;]", line)]
    if text.count("[") > 1:
        return _bracketed_rows(text)
    # One list of Mathematica's rows, or of tuples. Without it, two groups on a line are the halves of a row.
    if ("(" in text or "{" in text) and len(_NESTED.findall(text)) == 1:
        return _bracketed_rows(text.translate(_TO_BRACKETS))
    lines = list(enumerate(text.split("\n"), 1))
    if ";" in text and ("[" in text or _SPACED_DIGITS.search(text)):  # MATLAB ends a row with a semicolon
        return [(number, row) for number, line in lines for row in line.split(";")]
    if ";" in text or "\t" in text:
        lines = [(number, _DECIMAL_COMMA.sub(".", line) if _has_cells(line) else line) for number, line in lines]
    require_aligned_gaps("\n".join(line for _, line in lines))
    return lines


def _has_cells(line: str) -> bool:
    """Whether something other than a comma parts the cells, so that a comma can only be a decimal one."""
    return "," in line and CELL_END.search(line.strip(_PUNCTUATION).replace(",", "")) is not None


def _bracketed_rows(text: str) -> _Rows:
    """Each innermost bracket is a row, however many lines NumPy wrapped it over."""
    rows, line, start, end = [], 1, 0, 0
    for row in _BRACKETED.finditer(text + "[]"):
        if stray := text[end : row.start()].lstrip(_PUNCTUATION):
            where = line_of(text, min(row.start(), len(text)) - len(stray))
            raise at_line(where, f"{excerpt(stray)} stands outside the brackets of any row")
        line += text.count("\n", start, row.start())
        start, end = row.span()
        rows.append((line, row[1]))
    return rows


def _row_bits(line: int, row: str) -> Array:
    digits = np.frombuffer(row.translate(_DROP).encode(), np.uint8) - np.uint8(ord("0"))
    spaced = row.translate(_TO_SPACES)
    if digits.max() <= 1:
        # Digits may stand alone or in groups, but 10 among single digits is a number.
        is_digit = np.frombuffer(f" {spaced} ".encode(), np.uint8) != ord(" ")
        alone = np.count_nonzero(is_digit[1:-1] & ~is_digit[:-2] & ~is_digit[2:])
        if alone in (0, len(digits)):
            return digits
    words = spaced.split()
    values = {word: _value(word) for word in set(words)}
    if wrong := next((word for word in words if values[word] is None), None):
        raise at_line(line, f"the matrix is not binary: {excerpt(wrong)} is neither 0 nor 1")
    return np.array([values[word] for word in words], np.uint8)


def _value(word: str) -> int | None:
    try:
        return None if word.isdigit() and len(word) > 1 else {0.0: 0, 1.0: 1}.get(float(word))
    except ValueError:
        return None


def _has_central_bar(rows: _Rows) -> bool:
    for line, row in rows:
        halves = [len(_row_bits(line, half)) if half.strip(_PUNCTUATION) else 0 for half in row.split("|")]
        if len(halves) != 2 or halves[0] != halves[1]:
            raise at_line(line, "each row of [X|Z] needs one bar, with as many entries before it as after it")
    return True
