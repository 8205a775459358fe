"""Where a fresh start must check the two branches: a phase may lie between them that neither falls into."""

import itertools
import math

from stabrbm.sweeps.plan import DIRECTIONS, FRESH, Stop
from stabrbm.sweeps.store import Store
from stabrbm.sweeps.visits import Visit

_SIGMAS = 3.0


def fresh_stops(store: Store) -> list[Stop]:
    """Both sides of each place where the branches change rank, and the neighbours of each fresh start that won."""
    stops = []
    for line in store.plan.lines:
        points = [point for point in line if all(Stop(point, way) in store.visits for way in DIRECTIONS)]
        pairs = [[store.visits[Stop(point, way)] for way in DIRECTIONS] for point in points]
        ranks = [_is_below(up, down) - _is_below(down, up) for up, down in pairs]
        ranked = [index for index, rank in enumerate(ranks) if rank]
        wanted = set()
        for left, right in itertools.pairwise(ranked):
            if ranks[left] != ranks[right] and right - left <= 2:  # the crossing may fall on a point
                wanted |= {left, right} if right - left == 1 else {left + 1}
        for index, pair in enumerate(pairs):
            fresh = store.visits.get(Stop(points[index], FRESH))
            if fresh is not None and all(_is_below(fresh, carried) for carried in pair):
                wanted |= {max(index - 1, 0), min(index + 1, len(points) - 1)}
        stops += [Stop(points[index], FRESH) for index in sorted(wanted) if 0 < index < len(points) - 1]
    return stops  # without the ends of a line, where a branch began afresh


def _is_below(first: Visit, second: Visit) -> bool:
    """By more than further training could make up."""
    doubt = _SIGMAS * math.hypot(first.energy.error, second.energy.error) + second.excess
    return second.energy.mean - first.energy.mean > doubt + 1e-8 * abs(first.energy.mean)
