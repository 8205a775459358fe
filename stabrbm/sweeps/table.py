"""A sweep as a table with one row for each point, and that table as CSV."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from stabrbm._files import atomic_write
from stabrbm._types import FilePath
from stabrbm.sweeps.plan import Stop
from stabrbm.sweeps.store import Store

_FORMULA_MARKS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that begins with one


def rows(store: Store) -> list[dict[str, Any]]:
    """The parameters, the lower branch's figures, its observables and any failure. None marks what is missing."""
    plan = store.plan
    stops = [store.lower(point) for point in range(plan.size)]
    observables = list({name: None for stop in stops if stop for name in store.visits[stop].observables})
    table: list[list[tuple[str, Any]]] = []
    for point, stop in enumerate(stops):
        means = store.visits[stop].observables if stop else {}
        cells = [*plan.place(point).items(), *_figures(store, point, stop).items()]
        for name in observables:
            mean = means.get(name)
            cells += [(name, mean and mean.mean), (f"{name}_error", mean and mean.error)]
        table.append(cells)
    header = _distinct([name for name, _ in table[0]])
    return [dict(zip(header, (value for _, value in cells), strict=True)) for cells in table]


def _figures(store: Store, point: int, kept: Stop | None) -> dict[str, Any]:
    stops = [Stop(point, direction) for direction in store.plan.directions]
    failure = next((store.failures[stop] for stop in store.plan.stops_at(point) if stop in store.failures), None)
    if kept is None:
        status = "pending" if failure is None else "failed"
    else:
        status = "ok" if all(stop in store.visits for stop in stops) else "one branch"
    visit = kept and store.visits[kept]
    energy, slope = (visit.energy, visit.slope) if visit else (None, None)
    figures: dict[str, Any] = {"status": status, "energy": energy and energy.mean}
    figures |= {"energy_error": energy and energy.error, "variance": energy and energy.variance}
    if store.plan.along is not None:
        figures |= {"slope": slope and slope.mean, "slope_error": slope and slope.error}
        figures["branch"] = kept and kept.direction
        for stop in stops:
            figures[f"energy_{stop.direction}"] = store.visits[stop].energy.mean if stop in store.visits else None
    figures |= {name: visit and getattr(visit, name) for name in ("num_qubits", "steps", "stopped")}
    return figures | {"failure": failure}


def _distinct(names: list[str]) -> list[str]:
    """A name that an earlier column has taken gains an underscore."""
    header: dict[str, None] = {}
    for name in names:
        while name in header:
            name += "_"
        header[name] = None
    return list(header)


def write_csv(path: FilePath, table: list[dict[str, Any]]) -> None:
    text = io.StringIO()
    header: Mapping[str, Any] = table[0]
    csv.writer(text).writerows(map(_inert, row) for row in (header, *(row.values() for row in table)))
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_MARKS) else cell
