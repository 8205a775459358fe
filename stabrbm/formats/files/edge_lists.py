"""Graph states from lists of edges."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from stabrbm._limits import MAX_QUBITS
from stabrbm._types import Array
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.graphs import graph_code
from stabrbm.errors import StabrbmError, TooLargeError, excerpt
from stabrbm.formats.files.text import at_line, erased, line_of, without_python, without_titles

_VERTEX = r"(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?+(?:[eE]\+?[0-9]{1,2})?+"
_NUMBERED_EDGE = re.compile(rf"""[\s\[("]*+{_VERTEX}[-\s,;"]++{_VERTEX}[\s\])",;]*+""")
_ATTRIBUTES = re.compile(r"(?m)[ \t,]\{(?! *\d)[^{}\n]*+\}[ \t]*+$")
_TUPLE = re.compile(r"[\])][ \t]*+,")
_WORD = re.compile(r"""[^\s,;"'\[\]()]+""")
_DASH = re.compile(r"(?<=\d)[ \t]?--?[ \t]?(?=\d)")
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,2})?")
_TO_SPACES = str.maketrans(dict.fromkeys("\t,;\"'[]()", " "))
# These see spaces for punctuation, and a carriage return between edges that share a line.
_EDGE = re.compile(r"(\S++) ++(\S++)[^\r\n]*+")
_EDGES = re.compile(r"(?:\s*+\S++ ++\S++(?: ++1(?:\.0*+)?+(?:e\+00)?+)?+ *+(?![^\r\n]))*+\s*+")
_HEADING = re.compile(  # "v1 v2" is an edge if there are more such vertices
    r"(?i)\s*+(?:source +target|src +dst|from +to|([^\s\d]++)1 +\1[2](?![\s\S]*\s\1\d))(?!\S)[^\r\n]*+"
)
_PAULI_WORD = re.compile(r"(?i)[-+]?[IXYZ_]{2,}|.*[XYZ]\d+\*.*")


def looks_like_edges(lines: Sequence[str]) -> bool:
    """Whether the lines are pairs of numbers, or networkx's pairs with attributes, or pairs of words that recur."""
    if all(_ATTRIBUTES.search(line) for line in lines):
        return True
    pieces = [piece for line in lines for piece in _TUPLE.split(line[:1000])[:20] if piece.strip(" ])")]
    if sum(_NUMBERED_EDGE.fullmatch(piece) is not None for piece in pieces) > len(pieces) / 2:
        return True
    words = [_WORD.findall(piece) for piece in pieces]
    labels = list(itertools.chain(*words))
    named = any(label[0].isalpha() for label in labels) and not any(map(_PAULI_WORD.fullmatch, labels))
    return named and all(len(pair) == 2 for pair in words) and len(set(labels)) < len(labels)


def read_edges(text: str, num_qubits: int | None, *, declared: bool) -> StabilizerCode:
    """One edge a line. `declared` says that the user vouched for that, so that the first line is no header."""
    text = erased(_ATTRIBUTES, without_python(text), marks="{")
    untitled, notes = without_titles(text)
    if not _NUMBERED_EDGE.match(untitled.lstrip()):  # the words are labels
        untitled, notes = text, []
    text = _pairs(untitled)
    if (numbers := _numbers(text)) is None:
        code = _labelled_graph(text, num_qubits, declared=declared)
    else:
        code = _numbered_graph(text, numbers, num_qubits, declared=declared)
    code.notes = (*notes, *code.notes)
    return code


def _pairs(text: str) -> str:
    """The text as `_EDGES` has it, with each edge still on its line."""
    if "-" in text:
        text = _DASH.sub(" ", text)
    if "(" in text or "[" in text:
        text = _TUPLE.sub("\r", text)
    pairs = text.translate(_TO_SPACES)
    start = heading.end() if (heading := _HEADING.match(pairs)) else 0
    if (good := _EDGES.match(pairs, start)) and good.end() < len(pairs):
        wrong = excerpt(text[good.end() :].splitlines()[0])
        raise at_line(line_of(text, good.end()), f"an edge is two vertices, with no weight but 1, not {wrong}")
    if not _EDGE.search(pairs, start):
        raise StabrbmError("it holds no edges")
    return "\n" * pairs.count("\n", 0, start) + pairs[start:]


def _numbers(pairs: str) -> Array | None:
    """The edges, if every vertex is a number."""
    try:
        numbers = np.loadtxt(pairs.splitlines(), comments=None, usecols=(0, 1), ndmin=2)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _require(pairs: str, holds: Array, cause: str, kind: type[StabrbmError] = StabrbmError) -> None:
    """Blame the first vertex for which `holds`, with a row for each edge, is false. It fills the {} in `cause`."""
    if not holds.all():
        index, end = np.argwhere(~holds)[0].tolist()
        edge = next(itertools.islice(_EDGE.finditer(pairs), index, None))
        raise kind(f"line {line_of(pairs, edge.start())}: {cause.format(excerpt(edge[end + 1]))}")


def _require_no_loops(pairs: str, edges: Array) -> None:
    _require(pairs, edges[:, :1] != edges[:, 1:], "vertex {} has a self-loop, which no graph state has")


def _labelled_graph(pairs: str, num_qubits: int | None, *, declared: bool) -> StabilizerCode:
    edges = _EDGE.findall(pairs)
    ends = np.array(edges, object)
    if not declared and (numbers := set(filter(_NUMBER.fullmatch, set(ends.flat)))):
        is_number = np.vectorize(numbers.__contains__)(ends)
        _require(
            pairs, is_number, "{} is no number: remove it if it is a heading, and say format=edges if it is a label"
        )
    _require_no_loops(pairs, ends)
    return graph_code(edges=edges, num_qubits=num_qubits)


def _numbered_graph(pairs: str, numbers: Array, num_qubits: int | None, *, declared: bool) -> StabilizerCode:
    _require(pairs, (numbers >= 0) & (numbers == np.floor(numbers)), "a vertex is a whole number from 0 up, not {}")
    _require(pairs, numbers < MAX_QUBITS, f"vertex {{}} is too large: the limit is {MAX_QUBITS:,}", TooLargeError)
    edges = numbers.astype(np.int32)
    if not declared and edges[0, 1] == len(edges) - 1 > 0 and edges[0, 0] >= edges[1:].max():
        cause = "this may be an edge, or the numbers of vertices and edges: remove it, or say format=edges to keep it"
        raise at_line(line_of(pairs, len(pairs) - len(pairs.lstrip())), cause)
    _require_no_loops(pairs, edges)
    is_named = np.zeros(edges.max() + 1, bool)
    is_named[edges] = True
    vertices = np.flatnonzero(is_named)
    relabel = num_qubits is None and vertices[0] > 0
    code = graph_code(edges=np.searchsorted(vertices, edges) if relabel else edges, num_qubits=num_qubits)
    if relabel:
        code.notes = (
            f"there is no vertex 0, so qubits 0 to {len(vertices) - 1} are the vertices {vertices[0]} to "
            f"{vertices[-1]} in order; with num_qubits=N, each vertex is the qubit of its own number",
        )
    elif num_qubits is None and len(vertices) < code.num_qubits:
        code.notes = (f"{code.num_qubits - len(vertices)} of the {code.num_qubits} vertices are on no edge",)
    return code
