"""A sweep's figures as curves, one set for each line of the grid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stabrbm._types import Array
from stabrbm.sweeps.curves import Curve
from stabrbm.sweeps.peaks import why_none
from stabrbm.sweeps.plan import DIRECTIONS, Stop, lines_of
from stabrbm.sweeps.store import Store
from stabrbm.sweeps.transitions import Transition, locate
from stabrbm.sweeps.visits import Visit


@dataclass(frozen=True)
class Line:
    parameter: str
    at: dict[str, float]
    """The other parameter's value, if there are two."""
    is_carried: bool
    up: Curve
    down: Curve
    lower: Curve
    kept: list[Visit | None]

    @property
    def label(self) -> str:
        return "".join(f"{name} = {value:g}" for name, value in self.at.items())

    def observable(self, name: str) -> tuple[Array, Array]:
        """Its means on the lower branch, and their errors."""
        found = [visit.observables.get(name) if visit else None for visit in self.kept]
        means, errors = np.array([(each.mean, each.error) if each else (np.nan, np.nan) for each in found]).T
        return means, errors

    @cached_property
    def transitions(self) -> list[Transition]:
        return [
            Transition(self.parameter, float(value), float(error), method, self.at)
            for value, error, method in locate(self.up, self.down, self.lower)
        ]

    @property
    def findings(self) -> list[str]:
        if not self.is_carried:
            none = f"no transition is sought, since {self.parameter} changes the number of qubits"
        else:
            none = f"no transition was seen: {why_none(self.lower)}"
        return [f"at {self.label}: {each}" if self.at else each for each in list(map(str, self.transitions)) or [none]]


def lines_in(store: Store) -> list[Line]:
    """The lines along which weights were carried, or else along the last parameter."""
    plan, lines = store.plan, []
    names = list(plan.axes)
    along = plan.along or names[-1]
    for points in lines_of(plan.shape, names.index(along)).tolist():
        at = {name: value for name, value in plan.place(points[0]).items() if name != along}
        up, down = ([store.visits.get(Stop(point, way)) for point in points] for way in DIRECTIONS)
        kept = [stop and store.visits[stop] for stop in map(store.lower, points)]
        curves = (_curve(plan.axes[along], visits) for visits in (up, down, kept))
        lines.append(Line(along, at, plan.along is not None, next(curves), next(curves), next(curves), kept))
    return lines


def _curve(x: list[float], visits: list[Visit | None]) -> Curve:
    figures = np.full((4, len(x)), np.nan)
    for index, visit in enumerate(visits):
        if visit is not None:
            figures[:2, index] = visit.energy.mean, math.hypot(visit.energy.error, visit.excess)
            if visit.slope is not None:
                figures[2:, index] = visit.slope.mean, visit.slope.error
    return Curve(np.array(x, float), *figures)
