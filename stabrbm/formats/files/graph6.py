"""Graph states from graph6 and sparse6, which networkx decodes."""

import itertools
import re

from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.graphs import graph_code
from stabrbm.errors import StabrbmError, TooLargeError, excerpt
from stabrbm.formats.files.text import at_line, numbered_lines

MAX_VERTICES = {"graph6": 10_000, "sparse6": 2_000_000}

_GRAPH6 = re.compile(r"(?:>>(?:graph|sparse)6<<)?(:?)([?-~]+)")


def _num_vertices(data: str) -> tuple[int, int]:
    """The number of vertices, and how many characters state it."""
    start, end = (2, 8) if data.startswith("~~") else (1, 4) if data.startswith("~") else (0, 1)
    return sum((ord(letter) - 63) << (6 * place) for place, letter in enumerate(reversed(data[start:end]))), end


def looks_like_graph6(line: str) -> bool:
    if not (graph := _GRAPH6.fullmatch(line)):
        return False
    count, used = _num_vertices(graph[2])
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
    if (count := _num_vertices(graph[2])[0]) > (limit := MAX_VERTICES[name]):
        raise TooLargeError(f"line {number}: {count:,} vertices is too large for {name}: the limit is {limit:,}")
    try:
        return graph_code(parse((graph[1] + graph[2]).encode()))
    except (nx.NetworkXError, IndexError) as error:
        raise at_line(number, f"the {name} graph is damaged ({error})") from None
