"""`read_code`: one file, or an X/Z pair, in any of the formats that people keep codes in."""

import io
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from stabrbm._files import reading
from stabrbm._types import FilePath
from stabrbm.codes.code import StabilizerCode
from stabrbm.errors import StabrbmError, TooLargeError, excerpt
from stabrbm.formats.files import (
    alist,
    arrays,
    bit_text,
    detect,
    edge_lists,
    graph6,
    matrix_market,
    pauli_lists,
    stim_circuits,
)
from stabrbm.formats.files.matrix import Matrix
from stabrbm.formats.files.text import declares_binary_field, plain, without_comments, without_pandas_labels
from stabrbm.formats.readings import LAYOUTS, ORIENTATIONS, code_of_one, code_of_pair
from stabrbm.formats.roles import in_xz_order, named_role
from stabrbm.rbm.loading import load

_CHOICES: dict[str, Collection[str]] = {
    "format": detect.FORMATS,
    "layout": LAYOUTS,
    "order": ("xz", "zx"),
    "orientation": ORIENTATIONS,
}
_MAX_PIPED = 2**26  # characters
_GUESSES = {"edges": "the edges of a graph state (format=edges)", "graph6": "a graph state (format=graph6)"}


class _Options(NamedTuple):
    format: str | None = None
    layout: str | None = None
    order: str | None = None
    orientation: str | None = None
    num_qubits: int | None = None


def read_code(*paths: FilePath, **options: Any) -> StabilizerCode:
    """Read a code from one file, or from the X checks and the Z checks in two. Time is near linear in their size.

    The formats are Pauli lists, MatrixMarket, alist, .npz, .npy, 0/1 text, Stim circuits, edge lists and graph6.
    A saved network gives its code.
    Where a file allows several readings, the only valid one is taken and named in `code.notes`. If more than one
    is valid, the error names the option that settles it:

    - `format`: "paulis", "matrix", "mtx", "alist", "stim", "edges" or "graph6".
    - `layout`, of one matrix: "xz", "zx", "interleaved", "self-dual" or "adjacency". For a pair, "xz" takes the
      files as the X and Z parts of the same generators.
    - `order`, of a pair: "xz" or "zx". By default the files' names decide, and otherwise X comes first.
    - `orientation`, of an alist: "columns-first" or "rows-first".
    - `num_qubits`, for sparse Pauli strings and edges that leave the last qubits out.
    """
    if len(paths) not in (1, 2) or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise StabrbmError("a code is read from the path of one file, or from two: the X checks and the Z checks")
    chosen = _checked_options(options)
    files = [Path(path).expanduser() for path in paths]
    notes: list[str] = []
    if len(files) == 2:
        files, notes = in_xz_order(files, chosen.order)
    elif chosen.order:
        raise StabrbmError(f"order={chosen.order} is for a pair of files; for one matrix, say layout={chosen.order}")
    contents = [_saved_code(file) if arrays.is_saved_state(file) else _read_file(file, chosen) for file in files]
    with reading(" and ".join(map(str, files)), "a code"):
        code = _assemble(files, contents, chosen)
    code.notes = (*notes, *code.notes)
    return code


def _checked_options(options: dict[str, Any]) -> _Options:
    given = {name: str(value).lower() for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in _Options._fields:
            raise StabrbmError(f"a file takes no option {excerpt(name)}, only {'=, '.join(_Options._fields)}=")
        if name in _CHOICES and value not in _CHOICES[name]:
            choices = ", ".join(f"{name}={choice}" for choice in _CHOICES[name])
            raise StabrbmError(f"{name} cannot be {excerpt(value)}: say one of {choices}")
    count = given.pop("num_qubits", None)
    if count is not None and not re.fullmatch(r"[1-9][0-9]{0,17}", count):
        raise StabrbmError(f"num_qubits= takes a positive whole number, not {excerpt(count)}")
    return _Options(**given, num_qubits=None if count is None else int(count))


def _saved_code(path: Path) -> StabilizerCode:
    code = getattr(load(path), "code", None)
    if not isinstance(code, StabilizerCode):
        raise StabrbmError(f"{path} is a saved state that holds no code")
    code.notes = (f"{path} is a saved network: its code was read, and not its weights",)
    return code


def _read_file(path: Path, options: _Options) -> StabilizerCode | list[Matrix]:
    with reading(path, "a code"), path.open("rb") as file:
        size = path.stat().st_size
        arrays.require_bytes(size, "a file")
        start = file.peek(6)
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return arrays.read_archive(path)
        if start.startswith(b"\x93NUMPY"):
            return arrays.read_array(path)
        with io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(None if size else _MAX_PIPED)  # a pipe has no size
        if not size and len(text) == _MAX_PIPED:
            raise TooLargeError(f"a stream of over {_MAX_PIPED:,} characters is too large: save it to a file")
        if "\0" in text:
            raise StabrbmError("it is binary, and of such files only .npy and .npz are read: save it as UTF-8 text")
        return _read_text(without_pandas_labels(plain(text)), path.suffix, options)


def _read_text(text: str, suffix: str, options: _Options) -> StabilizerCode | list[Matrix]:
    kind = options.format or detect.text_format(text, suffix)
    if kind == "mtx":
        return [matrix_market.read_matrix_market(text)]
    declares_binary_field(text)
    if kind == "matrix":
        return [bit_text.read_bits(without_comments(part)) for part in bit_text.split_sections(text)]
    if kind == "alist":
        return [alist.read_alist(without_comments(text))]
    if kind == "paulis":
        return pauli_lists.read_paulis(without_comments(text), options.num_qubits)
    if kind == "stim":
        return stim_circuits.read_circuit(text)
    if kind == "graph6":
        code = graph6.read_graph6(text)
    else:
        code = edge_lists.read_edges(without_comments(text), options.num_qubits, declared=bool(options.format))
    if not options.format and suffix.lower() not in detect.SUFFIXES:
        code.notes = (f"read as {_GUESSES[kind]}", *code.notes)
    return code


def _assemble(files: list[Path], contents: list[StabilizerCode | list[Matrix]], options: _Options) -> StabilizerCode:
    for file, content in zip(files, contents, strict=True):
        if len(files) == 2 and (isinstance(content, StabilizerCode) or len(content) > 1):
            raise StabrbmError(f"{file.name} holds a whole code, but each file of a pair must hold one matrix")
    matrices = [matrix for content in contents if isinstance(content, list) for matrix in content]
    if options.orientation and not any(matrix.unoriented for matrix in matrices):
        raise StabrbmError(f"orientation={options.orientation} is for alist files")
    if isinstance(code := contents[0], StabilizerCode):
        if options.layout:
            raise StabrbmError(f"layout={options.layout} is for matrices, and this is not one")
    elif len(matrices) == 2:
        code = code_of_pair(*matrices, layout=options.layout, orientation=options.orientation)
    else:
        role = named_role(files[0])
        code = code_of_one(matrices[0], layout=options.layout, orientation=options.orientation, role=role)
    if options.num_qubits not in (None, code.num_qubits):
        raise StabrbmError(f"it has {code.num_qubits} qubits, not num_qubits={options.num_qubits}")
    code.notes = (*(note for matrix in matrices for note in matrix.notes), *code.notes)
    return code
