"""A whole braid with its overlap, from a network that has just been solved. The target is 2 s at 100,000 qubits.

The flux goes around a square of half the torus, one `move` for each edge. The peer is Stim, on the same generators
and strings: a tableau, then the expectation of the strings' product. Its tableau is quadratic in the qubits, so it
runs on the smallest lattice alone.
"""

import stim

import stabrbm
from tests.benchmarks.timing import best_time, duration, print_table


def braid_on(ground):
    """Take a flux around a charge in 2D, or a charge through a loop of flux in 3D."""
    braid, (size, *others) = stabrbm.Braid(ground), ground.code.lattice.shape
    side, rest = size // 2 - 1, (0,) * (len(others) - 1)
    if rest:
        kind, held = "e", braid.operators.membrane((1, 0, 0), (0, 1, 1))
    else:
        kind, held = "m", braid.operators.between("e", (2, 2), (side + 2, 2))
    corner = (0, 0, *rest)
    braid.apply(held)
    resting, moving = braid.create(kind, corner, corner)
    for site in braid.operators.tracks(kind).rectangle(corner, (side, side, *rest))[1:]:
        braid.move(moving, site)
    braid.fuse(moving, resting)
    braid.apply(held)
    assert braid.overlap() == -1
    return [held, *braid.strings, held]


def by_stim(generators, strings):
    simulator, product = stim.TableauSimulator(), strings[2] * strings[1] * strings[0]
    simulator.set_state_from_stabilizers(generators, allow_redundant=True, allow_underconstrained=True)
    assert simulator.peek_observable_expectation(product) == -1


def row(name, size, *, with_peer=False):
    def solved():
        return stabrbm.solve(stabrbm.make_code(name, size=size))

    ground, peer = solved(), ""
    whole = best_time(lambda: braid_on(solved()), 3)
    if with_peer:
        generators, strings = ground.code.stabilizers.to_stim(), [each.to_stim()[0] for each in braid_on(ground)]
        seconds = best_time(lambda: by_stim(generators, strings), 2)
        peer = f"{duration(seconds)} ({seconds / whole:.0f} times as long)"
    return name, f"{ground.num_visible:,}", duration(best_time(lambda: braid_on(ground), 3)), duration(whole), peer


def rows():
    yield row("toric2d", 48, with_peer=True)
    yield row("toric2d", 224)
    yield row("toric3d", 33)
    yield row("toric2d", 708)


if __name__ == "__main__":
    print_table(["code", "qubits", "braid and overlap", "with building and solving", "Stim"], rows())
