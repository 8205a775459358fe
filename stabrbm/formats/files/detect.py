"""Which text format a file has: from its banner, then its suffix, then its first lines."""

import itertools
import re
from collections import Counter

from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.files import alist, bit_text, edge_lists, graph6, matrix_market, pauli_lists, stim_circuits
from stabrbm.formats.files.text import at_line, numbered_lines, without_comments, without_python

FORMATS = ("paulis", "matrix", "mtx", "alist", "stim", "edges", "graph6")
SUFFIXES = {
    ".paulis": "paulis",
    ".mtx": "mtx",
    ".mtxe": "mtx",
    ".mmx": "mtx",
    ".alist": "alist",
    ".stim": "stim",
    ".edges": "edges",
    ".edgelist": "edges",
    ".g6": "graph6",
    ".graph6": "graph6",
    ".s6": "graph6",
}

_SAMPLE = 24  # lines
_BITS = re.compile(r"[01]+")
_LETTER = re.compile(r"[A-DF-Za-df-z]")  # not an exponent's
_FRACTION = re.compile(r"\.0*|[eE]\+?00")


def text_format(text: str, suffix: str) -> str:
    if matrix_market.BANNER.match(text):
        return "mtx"
    if known := SUFFIXES.get(suffix.lower()):
        return known
    if bit_text.is_codetables_page(text):
        return "matrix"
    numbered = list(itertools.islice(numbered_lines(without_comments(text)), _SAMPLE))
    if not numbered:
        raise StabrbmError("it is empty")
    if alist.looks_like_alist([line for _, line in numbered]):
        return "alist"
    kinds = [(_kind(line), line) for _, line in numbered]
    votes = Counter(kind for kind, _ in kinds if kind)
    # The majority decides, so that a title or a slip of the finger is blamed by the right reader.
    winner = votes.most_common(1)[0][0] if votes else None
    if winner in ("stim", "paulis"):
        return winner
    if all(graph6.looks_like_graph6(line) for _, line in numbered):
        return "graph6"
    lines = [without_python(line) for kind, line in kinds if kind == winner or winner is None]
    if edge_lists.looks_like_edges(lines):
        return _edges_or_bits(text, numbered[0][0]) if winner else "edges"
    if winner is None:
        options = ", ".join(FORMATS)
        cause = f"{excerpt(numbered[0][1])} is not a Pauli string or any other known input; format= takes {options}"
        raise at_line(numbered[0][0], cause)
    return "matrix"


def _kind(line: str) -> str | None:
    if stim_circuits.looks_like_circuit(line):
        return "stim"
    line = without_python(line)
    if pauli_lists.looks_like_paulis(line):
        return "paulis"
    return "numbers" if not _LETTER.search(line) and re.search(r"\d", line) else None


def _edges_or_bits(text: str, line: int) -> str:
    """Two columns of numbers are edges, unless they hold nothing but 0 and 1."""
    data = without_comments(text)
    if re.search(r"[2-9{]", data) or re.search(r"\b1[01]", data := _FRACTION.sub("", data)):
        return "edges"
    bits = _BITS.findall(data)
    if all(pair in (("0", "1"), ("1", "0")) for pair in zip(bits[::2], bits[1::2], strict=False)):
        raise at_line(line, "this may be an edge or a row of a matrix: say format=edges or format=matrix")
    return "matrix"
