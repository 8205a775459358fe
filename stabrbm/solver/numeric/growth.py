"""The ways in which the network may grow to satisfy one more generator, in the order in which they are tried."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stabrbm.solver.numeric.problem import MAX_WEIGHT, Generator, Problem
from stabrbm.solver.numeric.report import neurons
from stabrbm.solver.numeric.rounded import Rounded
from stabrbm.solver.numeric.spins import Field, anchored, joined, moved

_WIDEST_JOINT_FIELD = 26  # for a fit to several equations, or to tied weights
_MOST_NEURONS = 12


class Growth(NamedTuple):
    """New neurons on `fields`, fitted together with the visible biases on `spins`.

    The fit takes in the solved equations that flip any of `spins`. A `detour` is the field of one more neuron, fitted
    beforehand to the solved equations alone: it changes what is left to do, where one neuron could not do it.
    """

    label: str
    fields: tuple[Field, ...] = ()
    spins: Field = ()
    detour: Field = ()
    stated: tuple[int, ...] = ()
    """Which of the user's fields these are, with the detour's last."""


def _wider(problem: Problem, spins: Field) -> Field:
    return joined([spins, *(support for _, support in problem.supports.meeting(spins))])


def _bias_growths(problem: Problem, generator: Generator) -> Iterator[Growth]:
    """The visible biases alone: on the spins that the generator flips, then on a neighbourhood of them."""
    spins = generator.flips
    while len(spins) < len(wider := _wider(problem, spins)) <= MAX_WEIGHT:
        spins = wider
    for chosen in dict.fromkeys([generator.flips, spins]):
        yield Growth("visible biases alone", spins=chosen)


def _one_by_one(where: str, field: Field, detour: Field, stated: tuple[int, ...] = ()) -> Iterator[Growth]:
    yield Growth(f"1 neuron on {where}", (field,), stated=stated[:1])
    if detour:
        yield Growth(f"2 neurons in turn on {where}", (field,), detour=detour, stated=stated)


def _together(where: str, fields: tuple[Field, ...], flips: Field, stated: tuple[int, ...] = ()) -> Growth:
    return Growth(f"{neurons(len(fields))} and biases on {where}", fields, joined([flips, *fields]), stated=stated)


def _pairs(generator: Generator, rng: np.random.Generator) -> Iterator[Growth]:
    hub = generator.flips[rng.integers(len(generator.flips))]
    pairs = tuple(dict.fromkeys(anchored(joined([[hub, spin]])) for spin in generator.support if spin != hub))
    if 0 < len(pairs) <= _MOST_NEURONS:
        yield _together("pairs of the support", pairs, generator.support)


def default_growths(
    problem: Problem, generator: Generator, network: Rounded, rng: np.random.Generator, *, thorough: bool
) -> Iterator[Growth]:
    """Neurons on the generator's support, on pairs of its spins, and on the supports that meet it.

    The slowest fits, with biases on a wider field, are left out unless the search is `thorough`.
    """
    support, flips = generator.support, generator.flips
    if not flips:
        yield Growth("1 neuron on the support", (support,))
        return
    affected = joined([support, *network.clique_fields.odd_on(flips)])
    wide = _wider(problem, affected)
    yield from _bias_growths(problem, generator)
    if problem.lattice is None:
        # One neuron on a whole support couples its spins to each other, and in a large code that spreads.
        if len(flips) == 1 and problem.code.num_qubits > _WIDEST_JOINT_FIELD:
            yield from _pairs(generator, rng)
        for field in dict.fromkeys([affected, wide]):
            if len(field) <= MAX_WEIGHT:
                yield from _one_by_one("the affected spins" if field == affected else "a wider field", field, field)
    yield _together("the support", (support,), flips)
    if problem.lattice is not None:
        yield from _pairs(generator, rng)
        yield _together("the support", (support, support), flips)
    if thorough and len(support) < len(wide) <= _WIDEST_JOINT_FIELD:
        yield _together("a wider field", (wide,), flips)
        if problem.lattice is not None:
            yield _together("a wider field", (wide, wide), flips)


def stated_growths(
    problem: Problem, generator: Generator, used: Counter[int], copies: int, rng: np.random.Generator
) -> Iterator[Growth]:
    """One, two and more of the user's fields that the generator meets, each with at most `copies` neurons in all."""
    assert problem.stated is not None
    spins, where = generator.flips or generator.reads, "the stated fields"
    places = {
        index: moved(problem.stated.fields[index], shift)
        for (index, shift), count in problem.stated.counts(spins).items()
        if generator.flips or count == len(spins)
    }
    free = tuple(rng.permutation([index for index in places for _ in range(copies - used[index])]).tolist())
    if not generator.flips:  # the narrowest field that can hold a check leaves the others for the phases
        for index in sorted(free, key=lambda index: len(places[index]))[:1]:
            yield from _one_by_one(where, places[index], (), (index,))
        return
    fields = tuple(places[index] for index in free)
    yield from _bias_growths(problem, generator)
    if free and problem.lattice is None:
        yield from _one_by_one(where, fields[0], fields[1] if len(free) > 1 else (), free[:2])
    for count in sorted({1, 2, min(len(free), _MOST_NEURONS)}):
        if 0 < count <= len(free):
            yield _together(where, fields[:count], generator.flips, free[:count])
