"""The sum over all bit strings y of i^(linear.y + 2 sum of y_j y_k over the edges of a graph), exactly."""

import heapq
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2

# A set of neighbours costs about this many times more for each member than an integer does for each bit.
_SET_COST = 200


class GaussSum(NamedTuple):
    """sqrt(2)^root_twos * exp(i*pi/4 eighths)."""

    root_twos: int
    eighths: int


class _SparseGraph:
    """Sums out one vertex, or a pair, at a time. Each row holds a vertex's neighbours."""

    def __init__(self, rows: dict[int, Any], linear: list[int]) -> None:
        self.rows, self.linear = rows, linear
        self.root_twos = self.eighths = 0
        self.vanishes = False

    def single(self, vertex: int) -> Any:
        return {vertex}

    def members(self, row: Any) -> Iterable[int]:
        return list(row)

    def _detach(self, vertex: int) -> Any:
        row, single = self.rows.pop(vertex), self.single(vertex)
        for other in self.members(row):
            self.rows[other] ^= single
        return row

    def sum_out(self, vertex: int) -> Iterable[int]:
        """Remove the vertex or one of its neighbours, or both; give the vertices whose rows changed."""
        if self.linear[vertex] % 2:
            return self._sum_out_odd(vertex)
        if not self.rows[vertex]:
            del self.rows[vertex]
            self.root_twos += 2
            self.vanishes |= self.linear[vertex] % 4 == 2
            return ()
        partner = self.partner(vertex)
        return self._sum_out_odd(partner) if self.linear[partner] % 2 else self._sum_out_pair(vertex, partner)

    def partner(self, vertex: int) -> int:
        return int(min(self.rows[vertex], key=lambda other: len(self.rows[other])))

    def _sum_out_odd(self, vertex: int) -> Iterable[int]:
        """1 + i^sign (-1)^t = sqrt(2) exp(i*pi/4 sign) i^(-sign t), with t the parity of the neighbours."""
        sign = 2 - self.linear[vertex] % 4
        self.root_twos += 1
        self.eighths += sign
        row = self._detach(vertex)
        neighbours = self.members(row)
        for other in neighbours:
            self.rows[other] ^= row
            self.rows[other] ^= self.single(other)
            self.linear[other] -= sign
        return neighbours

    def _sum_out_pair(self, first: int, second: int) -> Iterable[int]:
        """The sum of (-1)^(yz + ay + bz) over y and z is 2 (-1)^(ab)."""
        first_row, second_row = self._detach(first) ^ self.single(second), self._detach(second)
        self.root_twos += 2
        self.eighths += self.linear[first] * self.linear[second]
        for row, other_row, other_end in ((first_row, second_row, second), (second_row, first_row, first)):
            for other in self.members(row):
                self.rows[other] ^= other_row
                self.linear[other] += self.linear[other_end] % 4
        for other in self.members(first_row & second_row):
            self.linear[other] += 2
        return self.members(first_row | second_row)


class _DenseGraph(_SparseGraph):
    """The same with integers for rows."""

    def single(self, vertex: int) -> Any:
        return 1 << vertex

    def members(self, row: Any) -> Iterable[int]:
        as_bytes = np.frombuffer(row.to_bytes((row.bit_length() + 7) // 8, "little"), np.uint8)
        return list(np.flatnonzero(np.unpackbits(as_bytes, bitorder="little")).tolist())

    def partner(self, vertex: int) -> int:
        return int(self.rows[vertex].bit_length() - 1)


def gauss_sum(adjacency: Csr, linear: Array) -> GaussSum | None:
    """The sum, or None if it is zero. Lowest degree first, so chains and trees take linear time."""
    graph = _SparseGraph({v: set(gf2.support(adjacency, v).tolist()) for v in range(len(linear))}, linear.tolist())
    queue = sorted((len(row), vertex) for vertex, row in graph.rows.items())
    while queue and not graph.vanishes:
        degree, vertex = heapq.heappop(queue)
        if vertex not in graph.rows or degree != len(graph.rows[vertex]):
            continue
        if degree > 8 and degree * _SET_COST > len(graph.rows):
            break
        for changed in graph.sum_out(vertex):
            heapq.heappush(queue, (len(graph.rows[changed]), changed))
    if graph.vanishes:
        return None

    number = {vertex: index for index, vertex in enumerate(graph.rows)}
    rows = {number[vertex]: sum(1 << number[other] for other in row) for vertex, row in graph.rows.items()}
    dense = _DenseGraph(rows, [graph.linear[vertex] for vertex in number])
    for vertex in reversed(range(len(number))):
        while vertex in rows:
            dense.sum_out(vertex)
    return None if dense.vanishes else GaussSum(graph.root_twos + dense.root_twos, (graph.eighths + dense.eighths) % 8)
