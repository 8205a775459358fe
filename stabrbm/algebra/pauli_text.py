"""Pauli strings in Stim's notation, as text or objects, turned into sparse bits."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import stim

from stabrbm._checks import whole_number
from stabrbm._limits import require_size
from stabrbm._types import Array, Csr
from stabrbm.algebra import gf2, packed
from stabrbm.errors import StabrbmError, excerpt

LETTERS = "IXZY"  # indexed by x + 2z

_FACTOR = re.compile(r"([IXYZxyz])([0-9]{1,18})")
_SPARSE = re.compile(rf"{_FACTOR.pattern}(?:\s*(?:[*\s]\s*)?{_FACTOR.pattern})*+")
_DENSE = re.compile(r"[IXYZxyz_]*")
_TURNS = {1: 0, 1j: 1, -1: 2, -1j: 3}
_CODES = np.zeros(128, np.uint8)
_CODES[list(b"XZYxzy")] = [1, 2, 3, 1, 2, 3]


class _Row(NamedTuple):
    turns: int  # the sign, as a power of i
    width: int
    dense: str | stim.PauliString | None = None
    factors: Sequence[tuple[str, int]] = ()


def _read_row(pauli: Any, index: int) -> _Row:
    if isinstance(pauli, stim.PauliString):
        return _Row(_TURNS[pauli.sign], len(pauli), pauli)
    if not isinstance(pauli, str):
        raise StabrbmError(f"Pauli string {index} must be text or a stim.PauliString, not {type(pauli).__name__}")
    text = pauli.strip()
    turns = 2 * text.startswith("-")
    body = text[1:].lstrip() if text.startswith(("+", "-")) else text
    turns, body = turns + body.startswith("i"), body.removeprefix("i")
    if body and _DENSE.fullmatch(body):
        return _Row(turns, len(body), body)
    if not _SPARSE.fullmatch(body):
        raise StabrbmError(f"{excerpt(pauli)} is not a Pauli string: write it like '-XZ_Y' or 'X0*Z3'")
    factors = [(letter, int(qubit)) for letter, qubit in _FACTOR.findall(body)]
    qubits = {qubit for _, qubit in factors}
    if len(qubits) < len(factors):
        extra_turns, factors = _multiply_out(factors)
        turns = (turns + extra_turns) % 4
    return _Row(turns, max(qubits) + 1, None, factors)


def _multiply_out(factors: list[tuple[str, int]]) -> tuple[int, list[tuple[str, int]]]:
    """Merge the factors that share a qubit, from left to right."""
    products: dict[int, stim.PauliString] = {}
    for letter, qubit in factors:
        products[qubit] = products.get(qubit, stim.PauliString(1)) * stim.PauliString(letter)
    sign = math.prod(product.sign for product in products.values())
    return _TURNS[sign], [("IXYZ"[product[0]], qubit) for qubit, product in products.items()]


def _common_width(rows: list[_Row], num_qubits: int | None) -> int:
    written_out = [(index, row.width) for index, row in enumerate(rows) if isinstance(row.dense, str)]
    width = None if num_qubits is None else whole_number(num_qubits, "num_qubits", least=0)
    if width is None:
        width = written_out[0][1] if written_out else max((row.width for row in rows), default=0)
    require_size(width)
    for index, row in enumerate(rows):
        if row.width == width or (row.width < width and not isinstance(row.dense, str)):
            continue
        if num_qubits is None:
            raise StabrbmError(
                f"ragged rows: Pauli string {index} has {row.width} qubits, but string {written_out[0][0]} has {width}"
            )
        which = f"Pauli string {index}" if len(rows) > 1 else "the Pauli string"
        amount = "too many" if row.width > width else "too few"
        raise StabrbmError(f"{which} acts on {amount} qubits: it spans {row.width}, and there are {width}")
    return width


def _dense_bits(strings: list[Any], width: int) -> list[Csr]:
    parts = packed.zeros(2 * len(strings), width).reshape(2, len(strings), -1)
    as_bytes = parts.view(np.uint8)
    for index, string in enumerate(strings):
        if isinstance(string, str):
            codes = _CODES[np.frombuffer(string.encode(), np.uint8)]
            x, z = np.packbits([codes & 1, codes & 2], axis=1, bitorder="little")
        else:
            x, z = string.to_numpy(bit_packed=True)
        as_bytes[0, index, : len(x)], as_bytes[1, index, : len(z)] = x, z
    return [gf2.unpack(part, width) for part in parts]


def _sparse_bits(rows: list[_Row], width: int) -> list[Csr]:
    owners = np.repeat(np.arange(len(rows)), [len(row.factors) for row in rows])
    qubits = np.array([qubit for row in rows for _, qubit in row.factors], np.int64)
    letters = "".join(letter for row in rows for letter, _ in row.factors)
    codes = _CODES[np.frombuffer(letters.encode(), np.uint8)]
    return [gf2.from_entries(owners[has], qubits[has], (len(rows), width)) for has in (codes & 1 > 0, codes > 1)]


def parse(paulis: Sequence[Any], num_qubits: int | None = None) -> tuple[Csr, Csr, Array]:
    """The X bits, the Z bits, and each sign as a power of i.

    Dense text must have the full width. Sparse text and Stim's objects are padded, as Stim pads them.
    """
    rows = [_read_row(pauli, index) for index, pauli in enumerate(paulis)]
    width = _common_width(rows, num_qubits)
    is_dense = np.array([row.dense is not None for row in rows], bool)
    parts = _sparse_bits([row for row in rows if row.dense is None], width)
    if is_dense.any():
        dense = _dense_bits([row.dense for row in rows if row.dense is not None], width)
        order = np.argsort(np.argsort(is_dense, kind="stable"))
        parts = (
            dense if is_dense.all() else [gf2.take(gf2.vstack(pair), order) for pair in zip(parts, dense, strict=True)]
        )
    return parts[0], parts[1], np.array([row.turns for row in rows], np.uint8)
