"""The Hamiltonian at every point of a sweep. They are built by the caller, so no worker needs the user's code."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stabrbm.codes.code import StabilizerCode
from stabrbm.codes.hamiltonian import Hamiltonian
from stabrbm.errors import StabrbmError
from stabrbm.registry.catalog import catalog
from stabrbm.registry.families import CodeFamily, one_line
from stabrbm.registry.lookup import FIELDS, make_hamiltonian
from stabrbm.registry.parameters import Parameter, bind, recorded
from stabrbm.sweeps import ranges
from stabrbm.sweeps.plan import Plan, lines_of
from stabrbm.vmc.descent.checkpoint import digest

Subject = str | StabilizerCode | Callable[..., Hamiltonian]


class Grid:
    """`hamiltonians` holds each point that could be built, and `faults` the reason for each other one."""

    def __init__(self, subject: Subject, parameters: Mapping[str, Any], options: dict[str, Any]) -> None:
        name, build, declared = _builder(subject)
        axes = _axes(parameters, declared)
        fixed = {key: value for key, value in parameters.items() if key not in axes}
        self.hamiltonians: dict[int, Hamiltonian] = {}
        self.faults: dict[int, str] = {}
        digests: list[str | None] = []
        errors = []
        for point, values in enumerate(itertools.product(*axes.values())):
            try:
                self.hamiltonians[point] = _checked(build(**fixed, **dict(zip(axes, values, strict=True))), name)
                digests.append(_digest(self.hamiltonians[point]))
            except Exception as error:
                errors.append(error)
                self.faults[point] = reason(error)
                digests.append(None)
        if not self.hamiltonians:
            raise errors[0]
        known = subject.parameters if isinstance(subject, StabilizerCode) else {}
        shown = {key: value for key, value in known.items() if isinstance(value, int | float)}
        shown |= {key: recorded(value) for key, value in fixed.items()}
        self.plan = Plan(name, shown, axes, self._carrying_axis(axes), options, digests)
        self._lines = {
            point: built
            for line in self.plan.lines
            for built in [[each for each in line if each in self.hamiltonians]]
            for point in built
        }

    def _carrying_axis(self, axes: dict[str, list[float]]) -> str | None:
        """The last parameter that leaves the number of qubits alone."""
        shape = tuple(map(len, axes.values()))
        for axis, name in reversed(list(enumerate(axes))):
            sizes = (
                {self.hamiltonians[point].num_qubits for point in line if point in self.hamiltonians}
                for line in lines_of(shape, axis).tolist()
            )
            if all(len(each) <= 1 for each in sizes):
                return name
        return None

    def derivative(self, point: int) -> Hamiltonian | None:
        """dH/dx along the line, from the parabola through three points. Its mean is the slope of the energy."""
        line = self._lines[point]
        if self.plan.along is None or len(line) < 2:
            return None
        first = max(min(bisect.bisect_left(line, point) - 1, len(line) - 3), 0)
        others = [each for each in line[first : first + 3] if each != point]
        here, *places = (self.plan.place(each)[self.plan.along] for each in (point, *others))
        steps = np.array(places, float) - here
        weights = np.linalg.solve(np.vander(steps, increasing=True).T, np.eye(len(steps))[0]) / steps
        # Differences first, so that the terms which do not vary cancel exactly.
        changes = [
            weight * (self.hamiltonians[other] - self.hamiltonians[point])
            for weight, other in zip(weights.tolist(), others, strict=True)
        ]
        total = sum(changes[1:], changes[0])
        return Hamiltonian(total.coefficients, total.terms)


def reason(error: BaseException) -> str:
    return str(error) if isinstance(error, StabrbmError) else one_line(error)


def _builder(subject: Subject) -> tuple[str, Callable[..., Any], Mapping[str, Parameter]]:
    """The subject's name, the function that builds a point, and the parameters that it declares."""
    if isinstance(subject, str):
        family = catalog().find(subject, "model or code")
        declared = (FIELDS if isinstance(family, CodeFamily) else {}) | family.parameters
        return family.name, functools.partial(make_hamiltonian, subject), declared
    if isinstance(subject, StabilizerCode):
        name = subject.name or f"a code of {subject.num_qubits} qubits"
        return name, lambda **fields: Hamiltonian.from_code(subject, **bind(FIELDS, fields)), FIELDS
    if not callable(subject):
        raise StabrbmError(
            "a sweep is of a family's name, a StabilizerCode or a function that returns a Hamiltonian, "
            f"not of a {type(subject).__name__}. `as_code` converts other libraries' codes"
        )
    return getattr(getattr(subject, "func", subject), "__name__", "a function"), subject, {}


def _axes(parameters: Mapping[str, Any], declared: Mapping[str, Parameter]) -> dict[str, list[float]]:
    swept = [name for name, value in parameters.items() if ranges.is_range(value, declared.get(name))]
    if not swept:
        raise StabrbmError("no parameter is a range: write one as START:STOP:COUNT, such as hz=0:0.6:13")
    if len(swept) > 2:
        raise StabrbmError(f"a sweep is over one or two parameters, and {', '.join(swept)} are all ranges")
    axes = {name: ranges.read_range(name, parameters[name]) for name in swept}
    ranges.require_points(math.prod(map(len, axes.values())))
    for name in axes.keys() & declared.keys():
        for value in axes[name]:
            declared[name].convert(value)
    return axes


def _checked(built: Any, name: str) -> Hamiltonian:
    if not isinstance(built, Hamiltonian):
        raise StabrbmError(f"{name} returned {type(built).__name__}, not a Hamiltonian")
    return built


def _digest(h: Hamiltonian) -> str:
    sums = [h, *(h.observables[name] for name in sorted(h.observables))]
    tables = [matrix for each in sums for matrix in (each.terms.x, each.terms.z)]
    layout = [array for table in tables for array in (np.array(table.shape), table.indptr, table.indices)]
    return digest([*(each.coefficients for each in sums), *layout])[:16]
