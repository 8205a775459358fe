"""What the readers of text share: comments, typography, titles and line numbers."""

import re
from collections.abc import Iterator

from stabrbm.errors import StabrbmError, excerpt

# A spreadsheet's #N/A or #REF! is a broken cell, not a comment.
_COMMENT = re.compile(r"(?:#(?!N/A|[A-Z/0]+[!?])|%|//|```).*")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys([chr(point) for point in range(0x3001) if chr(point).isspace() and chr(point) not in "\t\n"], " ")
    | {"\u2297": " "}
    | dict.fromkeys("\u2212\u2013", "-")
    | dict.fromkeys("\u2018\u2019\u201c\u201d", '"')
    | dict.fromkeys("\ufeff\u200b", "")
)
_PYTHON = re.compile(
    r"\b(?:stim\.)?PauliString(?=\()|\b(?:np\.|numpy\.)?array(?=\()|\bdtype=[\w.]+"
    r"|\bGF(?=\(\[)|\border=2(?=\))"
    r"|^[ \t]*+[A-Za-z_]\w*+[ \t]*=(?=[ \t]*(?:[\[({]|np\.|numpy\.|array|GF\(\[))",
    re.MULTILINE,
)
_FIELD = re.compile(r"\bfield\s*(?:[:=]\s*|(?=GF))((?:GF|F|Z)?_?\(?\d[\d^,]*\)?)", re.IGNORECASE)
_BINARY_FIELD = re.compile(r"\D*2(?:[\^,]1)?\D*")
_PROSE = re.compile(r"[a-df-hj-w]", re.IGNORECASE)  # neither a Pauli letter nor an exponent's
_DATA = re.compile(r"\b(?:[IXYZ_]{2,}|[XYZ]\d+|[01]{3,}|(?i:nan|inf|true|false))\b|(?:\b[01IXYZ]\b\W{1,3}){3}")
_NUMBER_CELL = re.compile(r'(?:^|[,;\t])[ "]*\d+[ "]*(?:$|[,;\t])|\d \d+$')
_PARAMETERS = re.compile(r"\[\[[\d, ]+\]\]")
_CODE_NAME = re.compile(r"\[\[ *(?:[2-9]|[1-9]\d+) *, *\d+ *(?:, *\d+ *)?\]\](?: *code)?:?")  # unlike a matrix, n > 1
_VARIABLE = re.compile(r"(?![IXYZ_]{2,} )[A-Za-z]\w* =")  # MATLAB prints this above a value
_PANDAS_START = re.compile(r'"*(?:[,;\t][ "]*\w|0"?([,;\t])[ "]*1"?\1[ "]*2)')
_EMPTY_CELL = re.compile(r'(?m)(?:^|[,;\t]) *+[,;\t] *+[\w"]')
CELL_END = re.compile(r"[,;\t]")
_MAX_TITLES = 8
_LINE = re.compile(r"^[^\S\n]*+(\S.*)", re.MULTILINE)


def at_line(number: int, cause: str) -> StabrbmError:
    return StabrbmError(f"line {number}: {cause}")


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their indentation. Lazy, so that a look at the first few is cheap."""
    number, position = 1, 0
    for line in _LINE.finditer(text):
        number += text.count("\n", position, line.start())
        position = line.start()
        yield number, line[1].rstrip()


def plain(text: str) -> str:
    """Undo what word processors and web pages do to spaces, minus signs and quotes."""
    return text.translate(_TYPOGRAPHY)


def _reach(text: str, marks: str) -> int:
    """Where the last line with one of `marks` ends. Finding that is far quicker than a pattern's search."""
    last = max(map(text.rfind, marks))
    return 0 if last < 0 else text.find("\n", last) + 1 or len(text)


def erased(pattern: re.Pattern[str], text: str, *, marks: str) -> str:
    """The text without a pattern that can only match in a line with one of `marks`."""
    end = _reach(text, marks)
    return pattern.sub("", text[:end]) + text[end:]


def without_comments(text: str) -> str:
    """Like every cleaning step, this keeps each line where it is."""
    return erased(_COMMENT, text, marks="#%/`")


def without_python(text: str) -> str:
    """Drop what surrounds a list that was copied from Python, except for its brackets."""
    return erased(_PYTHON, text, marks="(=")


def without_pandas_labels(text: str) -> str:
    """Drop what `DataFrame.to_csv` adds: an index 0, 1, ... under an empty corner, and a header 0, 1, 2, ..."""
    if not _PANDAS_START.match(text):
        return text
    lines = text.replace('"', "").split("\n")
    corner, *names = CELL_END.split(lines[0].replace(" ", "").rstrip(",;\t"))
    if not corner:
        rows = [CELL_END.split(line, maxsplit=1) for line in lines]
        filled = [row for row in rows[1:] if "".join(row).strip(",; \t")]
        if not _counts_up([row[0] for row in filled]) or len(CELL_END.split(filled[0][-1])) < len(names):
            return text
        lines = [row[-1] for row in rows]
    if _counts_up([corner, *names] if corner else names):
        lines[0] = ""
    return "\n".join(lines)


def _counts_up(cells: list[str]) -> bool:
    return bool(cells) and all(cell.strip() == str(index) for index, cell in enumerate(cells))


def without_titles(text: str) -> tuple[str, list[str]]:
    """Blank the lines of prose above the data, and give a note for each. A line that may hold data stays."""
    titles: dict[int, str] = {}
    for number, line in numbered_lines(text):
        if not line.strip(',; \t"') or (number == 1 and line.strip('"').startswith("sep=")):  # Excel's own hint
            continue
        under_heading = titles.get(number - 1, "").isalpha()  # a column's name is the last line above its data
        if under_heading or len(titles) == _MAX_TITLES or not _is_prose(line):
            notes = [f"line {at}, {excerpt(title)}, was skipped as a title" for at, title in titles.items()]
            return "\n" * (number - 1) + text.split("\n", number - 1)[-1], notes
        titles[number] = line
    return text, []


def _is_prose(line: str) -> bool:
    words = _PARAMETERS.sub("", line[:1000])
    if _CODE_NAME.fullmatch(line) or _VARIABLE.fullmatch(line):
        return True
    return len(_PROSE.findall(words)) >= 3 and not ("#" in words or _DATA.search(words) or _NUMBER_CELL.search(words))


def require_aligned_gaps(text: str) -> None:
    """An empty column is harmless, but a cell that is left empty for 0 or I would shift its row."""
    if "[" in text or not any(mark in text for mark in ",;\t") or not _EMPTY_CELL.search(text):
        return
    filled = [
        (number, cells)
        for number, line in enumerate(text.split("\n"), 1)
        if (cells := [at for at, cell in enumerate(CELL_END.split(line)) if cell.strip(' "')])
    ]
    for number, cells in filled:
        if cells != filled[0][1]:
            raise at_line(number, f"its empty cells differ from those of line {filled[0][0]}: fill in each")


def declares_binary_field(text: str) -> bool:
    """Whether the text names its field, as QDistRnd's comments do. Any field but GF(2) is refused."""
    declarations = list(_FIELD.finditer(text, 0, _reach(text, "fF")))
    for field in declarations:
        if not _BINARY_FIELD.fullmatch(field[1]):
            cause = f"the file declares the field {excerpt(field[1])}, and only qubit codes, over GF(2), are read"
            raise at_line(line_of(text, field.start()), cause)
    return bool(declarations)
