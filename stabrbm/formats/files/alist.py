"""MacKay's alist format: the sizes, the largest weights, every weight, then the entries listed both ways."""

import itertools

import numpy as np

from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2
from stabrbm.errors import StabrbmError, excerpt
from stabrbm.formats.files.matrix import Matrix, require_shape
from stabrbm.formats.files.text import at_line, line_of, numbered_lines

_DROP_NUMBERS = str.maketrans("", "", "0123456789 \t\n")


def looks_like_alist(lines: list[str]) -> bool:
    if len(lines) < 5:
        return False
    sizes, largest, *weights = (line.split() for line in lines[:4])
    return len(largest) == 2 and sizes[:2] == [str(len(each)) for each in weights] and sizes != ["2", "2"]


def read_alist(text: str) -> Matrix:
    """The matrix if the file lists its columns first. Lists may be padded with zeros, and the second set left out."""
    numbers = _numbers(text)
    if len(numbers) < 4:
        raise StabrbmError("it is too short for an alist, which starts with two sizes and two largest weights")
    sizes = numbers[:2].tolist()
    require_shape(sizes[1], sizes[0])
    start = 4 + sum(sizes)
    if len(numbers) < start:
        raise StabrbmError(f"it is truncated: its first line promises {sizes[0]:,} and {sizes[1]:,} weights")
    weights = np.split(numbers[4:start], sizes[:1])
    places = start + np.flatnonzero(numbers[start:])
    totals = [sum(each.tolist()) for each in weights]
    if totals[0] != totals[1] or len(places) not in (totals[0], 2 * totals[0]):
        raise at_line(
            _line_of_number(text, 4),
            f"the two lists of weights add up to {totals[0]:,} and {totals[1]:,}, but {len(places):,} entries follow",
        )
    first, second = np.split(places, totals[:1])
    bits = gf2.transpose(_lists(text, numbers, first, weights[0], sizes[1]))
    other = _lists(text, numbers, second, weights[1], sizes[0]) if len(second) else bits
    if (clashes := gf2.add(bits, other)).nnz:
        row, column = gf2.first_entry(clashes)
        line = _line_of_number(text, second[min(other.indptr[row], len(second) - 1)])
        raise at_line(line, f"list {row + 1} of the second set and list {column + 1} of the first disagree")
    if not np.array_equal(gf2.weights(bits), weights[1]):
        raise at_line(_line_of_number(text, 4 + sizes[0]), "these weights do not match the entries")
    return Matrix(bits, unoriented=True)


def _numbers(text: str) -> Array:
    if stray := text.translate(_DROP_NUMBERS):
        line = line_of(text, text.index(stray[0]))
        raise at_line(line, f"an alist holds whole numbers alone, not {excerpt(text.splitlines()[line - 1])}")
    for line, header in itertools.islice(numbered_lines(text), 1):
        if len(words := header.split()) == 3:
            raise at_line(line, f"this is an alist with values, over GF({words[2]}), and only binary ones are read")
    return np.fromstring(text, np.int64, sep=" ")


def _lists(text: str, numbers: Array, places: Array, weights: Array, limit: int) -> Csr:
    entries = numbers[places]
    if len(beyond := np.flatnonzero(entries > limit)):
        line = _line_of_number(text, places[beyond[0]])
        raise at_line(line, f"{entries[beyond[0]]} is out of range: these lists count from 1 to {limit}")
    matrix = gf2.from_entries(np.repeat(np.arange(len(weights)), weights), entries - 1, (len(weights), limit))
    if len(short := np.flatnonzero(gf2.weights(matrix) != weights)):
        raise at_line(_line_of_number(text, places[weights[: short[0]].sum()]), "this list names an entry twice")
    return matrix


def _line_of_number(text: str, index: int) -> int:
    counts = np.cumsum([len(line.split()) for line in text.split("\n")])
    return int(np.searchsorted(counts, index, side="right")) + 1
