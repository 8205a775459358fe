"""Exact weights with their certificate, beside Stim. Run as `python -m tests.benchmarks.solving`."""

import numpy as np
import stim

import stabrbm
from stabrbm import StabilizerCode
from tests.benchmarks.timing import best_time, command_time, duration, in_fresh_process, print_table


def stim_tableau(generators):
    return stim.Tableau.from_stabilizers(generators, allow_redundant=True, allow_underconstrained=True)


def shuffled_toric_pair(size):
    table = stabrbm.make_code("toric2d", size=size).stabilizers
    order = np.random.default_rng(0).permutation(table.num_qubits)
    return (part[np.diff(part.indptr) > 0][:, order] for part in (table.x, table.z))


def beside_stim():
    hx, hz = shuffled_toric_pair(48)
    dense = stim.Tableau.random(2048).to_stabilizers()
    for label, build, target in [
        ("`toric2d`, L = 48, as a CSS pair with shuffled qubits", lambda: StabilizerCode.from_css(hx, hz), 10),
        ("a dense random state of 2,048 qubits", lambda: StabilizerCode.from_paulis(dense), 2),
    ]:
        generators = build().stabilizers.to_stim()
        ours = best_time(lambda build=build: stabrbm.solve(build()))
        theirs = best_time(lambda generators=generators: stim_tableau(generators), 3)
        yield label, duration(ours), duration(theirs), f"{theirs / ours:.1f}", target


def at_a_million():
    for name, sizes in [("cluster1d", (100_000, 1_000_000)), ("toric2d", (224, 708)), ("toric3d", (32, 70))]:
        qubits = [stabrbm.make_code(name, size=size).num_qubits for size in sizes]
        (small, _), (large, memory) = (
            in_fresh_process("", f"stabrbm.solve(stabrbm.make_code({name!r}, size={size}))", 5) for size in sizes
        )
        growth = large / small * 10 * qubits[0] / qubits[1]
        yield f"`{name}`", f"{qubits[1]:,}", duration(large), f"{memory:.0f} MB", f"{growth:.1f}"


def with_long_neurons():
    wen = 'stabrbm.UnitCell(sites={"q": (0, 0)}, terms={"t": "X q[0,0] q[1,1] Y q[1,0] q[0,1]"}).build(%d)'
    for label, code, sides in [
        ("`xzzx`", "stabrbm.make_code('xzzx', size=%d)", (316, 1000)),
        ("Wen's", wen, (64, 256)),
    ]:
        for side in sides:
            seconds, memory = in_fresh_process("", f"stabrbm.solve({code % side})", 1)
            yield label, side, duration(seconds), f"{memory:.0f} MB"


def main():
    print_table(["input", "stabrbm", "Stim", "ratio", "target"], beside_stim())
    print_table(["code", "qubits", "time", "peak memory", "growth for ten times the qubits"], at_a_million())
    print_table(["no local network", "L", "time", "peak memory"], with_long_neurons())
    print(f"\n`stabrbm solve toric2d size=8`: {duration(command_time('solve', 'toric2d', 'size=8'))}")


if __name__ == "__main__":
    main()
