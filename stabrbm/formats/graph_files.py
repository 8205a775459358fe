"""Graph states from edge lists, graph6 and sparse6."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from stabrbm._limits import MAX_QUBITS
from stabrbm._types import Array
from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.graphs import graph_code
from stabrbm.errors import StabrbmError, TooLargeError, excerpt
from stabrbm.formats.text import at_line, numbered_lines, without_python, without_titles

MAX_GRAPH6_VERTICES = {"graph6": 10_000, "sparse6": 2_000_000}

_VERTEX = r"(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?+(?:[eE]\+?[0-9]{1,2})?+"
_NUMBERED_EDGE = re.compile(rf"""[\s\[("]*+{_VERTEX}[-\s,;"]++{_VERTEX}[\s\])",;]*+""")
_ATTRIBUTES = re.compile(r"(?m)[ \t]\{[^{}\n]*+\}[ \t]*+$")
_TUPLE = re.compile(r"[\])][ \t]*+,")
_WORD = re.compile(r"""[^\s,;"'\[\]()]+""")
_DASH = re.compile(r"(?<=\d)[ \t]?--?[ \t]?(?=\d)")
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,2})?")
_HEADING = re.compile(r"(?i)source target|src dst|from to|(\D+)1 \1[2]")
_PAULI_WORD = re.compile(r"(?i)[-+]?[IXYZ_]{2,}|.*[XYZ]\d+\*.*")
_GRAPH6 = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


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
    text = _ATTRIBUTES.sub("", without_python(text)) if "{" in text else without_python(text)
    untitled, notes = without_titles(text)
    if not _NUMBERED_EDGE.match(untitled.lstrip()):  # the words are labels
        untitled, notes = text, []
    lines, ends = _pairs(untitled)
    words = dict.fromkeys(ends)
    if all(_NUMBER.fullmatch(word) for word in words):
        code = _numbered_graph(lines, _numbers(lines, ends), num_qubits, declared=declared)
    else:
        if not declared and any(_NUMBER.fullmatch(word) for word in words):
            at = next(at for at, word in enumerate(ends) if not _NUMBER.fullmatch(word))
            raise at_line(lines[at // 2], f"{excerpt(ends[at])} is no number; if it is a label, say format=edges")
        _require_no_loops(lines, np.array(ends, object).reshape(-1, 2))
        code = graph_code(edges=zip(ends[::2], ends[1::2], strict=True), num_qubits=num_qubits)
    code.notes = (*notes, *code.notes)
    return code


def _pairs(text: str) -> tuple[list[int], list[str]]:
    lines: list[int] = []
    ends: list[str] = []
    listed = "(" in text or "[" in text
    for number, line in numbered_lines(_DASH.sub(" ", text) if "-" in text else text):
        for piece in _TUPLE.split(line) if listed else (line,):
            words = _WORD.findall(piece)
            if not words or (not lines and _HEADING.fullmatch(" ".join(words[:2]))):
                continue
            if len(words) != 2 and words[2:] not in (["1"], ["1.0"]):
                raise at_line(number, f"an edge is two vertices, with no weight but 1, not {excerpt(piece)}")
            lines.append(number)
            ends += words[:2]
    if not lines:
        raise StabrbmError("it holds no edges")
    return lines, ends


def _numbers(lines: list[int], ends: list[str]) -> Array:
    values = np.array(ends, float)
    if len(wrong := np.flatnonzero((values < 0) | (values % 1 != 0))):
        raise at_line(lines[wrong[0] // 2], f"a vertex is a whole number from 0 up, not {excerpt(ends[wrong[0]])}")
    if values.max() >= MAX_QUBITS:
        at = values.argmax()
        raise TooLargeError(f"line {lines[at // 2]}: vertex {ends[at]} is too large: the limit is {MAX_QUBITS:,}")
    return values.astype(np.int64).reshape(-1, 2)


def _require_no_loops(lines: list[int], edges: Array) -> None:
    if len(loops := np.flatnonzero(edges[:, 0] == edges[:, 1])):
        vertex = excerpt(str(edges[loops[0], 0]))
        raise at_line(lines[loops[0]], f"vertex {vertex} has a self-loop, which no graph state has")


def _numbered_graph(lines: list[int], edges: Array, num_qubits: int | None, *, declared: bool) -> StabilizerCode:
    rest = edges[1:]
    if not declared and len(rest) and edges[0, 1] == len(rest) and edges[0, 0] >= rest.max():
        cause = "this may be an edge, or the numbers of vertices and edges: remove it, or say format=edges to keep it"
        raise at_line(lines[0], cause)
    _require_no_loops(lines, edges)
    vertices, ranks = np.unique(edges, return_inverse=True)
    relabel = num_qubits is None and vertices[0] > 0
    code = graph_code(edges=ranks.reshape(-1, 2) if relabel else edges, num_qubits=num_qubits)
    if relabel:
        code.notes = (
            f"there is no vertex 0, so qubits 0 to {len(vertices) - 1} are the vertices {vertices[0]} to "
            f"{vertices[-1]} in order; with num_qubits=N, each vertex is the qubit of its own number",
        )
    elif num_qubits is None and len(vertices) < code.num_qubits:
        code.notes = (f"{code.num_qubits - len(vertices)} of the {code.num_qubits} vertices are on no edge",)
    return code


def _graph6_vertices(data: str) -> tuple[int, int]:
    """The number of vertices, and how many characters state it."""
    start, end = (2, 8) if data.startswith("~~") else (1, 4) if data.startswith("~") else (0, 1)
    return sum((ord(letter) - 63) << (6 * place) for place, letter in enumerate(reversed(data[start:end]))), end


def looks_like_graph6(line: str) -> bool:
    if not (graph := _GRAPH6.fullmatch(line)):
        return False
    count, used = _graph6_vertices(graph[2])
    return line[0] in ">:" or len(graph[2]) == used + (count * (count - 1) // 2 + 5) // 6


def read_graph6(text: str) -> StabilizerCode:
    import networkx as nx

    lines = list(itertools.islice((line for line in numbered_lines(text) if not line[1].startswith(("#", "```"))), 2))
    if len(lines) != 1:
        raise at_line(lines[1][0], "a second graph: give one graph a file") if lines else StabrbmError("it is empty")
    number, line = lines[0]
    if not (graph := _GRAPH6.fullmatch(line)):
        raise at_line(number, f"{excerpt(line)} is not graph6 or sparse6")
    name, parse = ("sparse6", nx.from_sparse6_bytes) if graph[1] else ("graph6", nx.from_graph6_bytes)
    if (count := _graph6_vertices(graph[2])[0]) > (limit := MAX_GRAPH6_VERTICES[name]):
        raise TooLargeError(f"line {number}: {count:,} vertices is too large for {name}: the limit is {limit:,}")
    try:
        return graph_code(parse((graph[1] + graph[2]).encode()))
    except (nx.NetworkXError, IndexError) as error:
        raise at_line(number, f"the {name} graph is damaged ({error})") from None
