"""Checkpoints: every start's progress, under a description of the problem that it belongs to."""

import dataclasses
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stabrbm._files import Archive, reading
from stabrbm._types import Array, FilePath
from stabrbm.errors import StabrbmError
from stabrbm.vmc.descent.race import Runner
from stabrbm.vmc.descent.step import Progress

KIND, VERSION = "checkpoint", 1

_FIELDS = [field.name for field in dataclasses.fields(Progress)]


def digest(arrays: Iterable[Array]) -> str:
    """A hash of some arrays, which ignores the last digits that another processor might round otherwise."""
    total = hashlib.sha256()
    for array in arrays:
        values = array.astype(np.complex64) + 0 if array.dtype.kind in "fc" else array.astype(np.int64)
        total.update(repr(array.shape).encode() + values.tobytes())
    return total.hexdigest()


def write(path: FilePath, problem: dict[str, Any], runners: list[Runner]) -> None:
    arrays = {
        f"{index}_{name}": np.asarray(getattr(runner.progress, name))
        for index, runner in enumerate(runners)
        for name in _FIELDS
    }
    ends = [[runner.end, runner.verdict] for runner in runners]
    Archive(KIND, VERSION, {"problem": problem, "ends": ends}, arrays).write(path)


def resume(path: FilePath, problem: dict[str, Any], fresh: list[Runner]) -> list[Runner]:
    """The runners that `path` holds, or the `fresh` ones if there is no such file."""
    if not Path(path).exists():
        return fresh
    with reading(path, "a checkpoint"):
        archive = Archive.read(path, {KIND: VERSION})
        for name, value in problem.items():
            if archive.metadata["problem"][name] != value:
                raise StabrbmError(
                    f"this checkpoint is from another problem: it differs in the {name}. Use another file, or delete it"
                )
        return [
            Runner(_progress(archive, index, runner.progress), int(end), runner.handicap, str(verdict))
            for index, (runner, (end, verdict)) in enumerate(zip(fresh, archive.metadata["ends"], strict=True))
        ]


def _progress(archive: Archive, index: int, fresh: Progress) -> Progress:
    values: dict[str, Any] = {}
    for name in _FIELDS:
        saved, like = archive.arrays[f"{index}_{name}"], np.asarray(getattr(fresh, name))
        if saved.dtype != like.dtype or saved.shape != ((len(saved),) if name in ("trail", "history") else like.shape):
            raise ValueError(f"{name} does not fit the network")
        values[name] = saved.copy() if saved.ndim else saved.item()
    return Progress(**values)
