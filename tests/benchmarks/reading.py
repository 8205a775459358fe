"""Every reader and writer: python -m tests.benchmarks.reading [QUBITS...] [WORD...]

Numbers replace the three sizes, and words pick the rows whose names hold one of them. In brackets is the time of
a peer over ours. A peer only parses, while `read_code` also checks that the generators fix a state.
"""

import sys
import tempfile
from functools import cached_property, partial
from pathlib import Path

import networkx as nx
import numpy as np
import stim
from scipy import io, sparse

import stabrbm
from stabrbm import PauliTable, StabilizerCode
from tests.benchmarks import inputs
from tests.benchmarks.timing import best_time, duration, print_table

SIZES = (500, 5000, 100_000)  # qubits
SMALL_UP_TO = 5000


class Case:
    """The inputs of about one size, each made when first used."""

    def __init__(self, size, folder):
        self.size, self.folder = size, folder

    @cached_property
    def code(self):
        return StabilizerCode(inputs.entangled_toric(round((self.size / 2) ** 0.5)))

    @cached_property
    def css(self):
        return StabilizerCode(inputs.family("haah", round((self.size / 2) ** (1 / 3))))

    @cached_property
    def graph(self):
        return nx.gnm_random_graph(self.size, 10 * self.size, seed=0)

    @cached_property
    def rbm(self):
        return stabrbm.solve(self.code)

    @cached_property
    def circuit(self):
        return stabrbm.to_stim_circuit(self.rbm)

    def written(self, source, name, **options):
        stabrbm.write_code(source, self.folder / name, **options)
        return self.folder / name


def write_alist(path, matrix):
    sets = [[" ".join(map(str, np.add(row, 1))) for row in side.tolil().rows] for side in (matrix.T, matrix)]
    weights = [np.asarray(matrix.sum(axis=axis)) for axis in (0, 1)]
    head = [matrix.shape[::-1], [each.max() for each in weights], *weights]
    path.write_text("\n".join([*(" ".join(map(str, line)) for line in head), *sets[0], *sets[1]]))


def by_stim(lines):
    return [stim.PauliString(line) for line in lines]


def read_pair(suffix, write, load, case):
    paths = [case.folder / f"h{part}{suffix}" for part in "xz"]
    for path, part in zip(paths, (case.css.stabilizers.x, case.css.stabilizers.z), strict=True):
        write(path, part[np.diff(part.indptr) > 0])
    return partial(stabrbm.read_code, *paths), load and (lambda: [sparse.csr_array(load(path)) for path in paths])


def read_paulis(form, case):
    path = case.written(case.code, "code.txt", format=form)
    return partial(stabrbm.read_code, path), lambda: by_stim(path.read_text().split())


def read_graph(name, write, load, case):
    write(case.graph, path := case.folder / name)
    return partial(stabrbm.read_code, path), partial(load, path)


def read_circuit(case):
    path = case.written(case.rbm, "state.stim")
    return partial(stabrbm.read_code, path), lambda: stim.Circuit.from_file(path).to_tableau().to_stabilizers()


def from_text(form, case):
    lines = case.written(case.code, "code.txt", format=form).read_text().split()
    return partial(PauliTable.from_paulis, lines), partial(by_stim, lines)


def from_objects(case):
    return partial(PauliTable.from_paulis, case.code.stabilizers.to_stim()), None


def from_circuit(case):
    return partial(StabilizerCode.from_stim, case.circuit), lambda: case.circuit.to_tableau().to_stabilizers()


def from_tableau(case):
    tableau = case.circuit.to_tableau()
    return partial(StabilizerCode.from_stim, tableau), tableau.to_stabilizers


def from_simulator(case):
    simulator = stim.TableauSimulator()
    simulator.do(case.circuit)
    return partial(StabilizerCode.from_stim, simulator), simulator.canonical_stabilizers


def write_paulis(form, case):
    return partial(case.written, case.code, "code.txt", format=form), None


def write_matrix(case):
    matrix = case.code.stabilizers.x + 1j * case.code.stabilizers.z
    return partial(case.written, case.code, "code.mtx"), partial(io.mmwrite, case.folder / "peer.mtx", matrix)


def lifted_product(case):
    """From two files to a certified network, for a random 3 by 5 matrix of cyclic shifts times itself."""
    lift = case.size // 34
    shifts = np.random.default_rng(0).integers(lift, size=(3, 5))
    a = np.array([[np.roll(np.eye(lift, dtype=np.uint8), shift, axis=1) for shift in row] for row in shifts])
    dual = a.transpose(1, 0, 3, 2)

    def kron(blocks, size, order):
        product = np.einsum(f"abij,cd->{order}", blocks, np.eye(size, dtype=np.uint8))
        return sparse.csr_array(product.reshape(len(blocks) * size * lift, -1))

    paths, orders = [case.folder / "hx.npz", case.folder / "hz.npz"], ["acibdj", "caidbj"]
    for path, (first, second) in zip(paths, (orders, orders[::-1]), strict=True):
        sparse.save_npz(path, sparse.hstack([kron(a, 5, first), kron(dual, 3, second)]))
    return lambda: stabrbm.solve(stabrbm.read_code(*paths)), None


# Each gives our job and a peer's. Of the peers, only SciPy is timed on the large inputs.
AT_ANY_SIZE = {
    "read .mtx pair": partial(read_pair, ".mtx", io.mmwrite, partial(io.mmread, spmatrix=False)),
    "read .npz pair": partial(read_pair, ".npz", sparse.save_npz, sparse.load_npz),
    "read .alist pair": partial(read_pair, ".alist", write_alist, None),
    "read sparse Pauli text": partial(read_paulis, "sparse"),
    "read edges, 10 a qubit": partial(read_graph, "g.txt", partial(nx.write_edgelist, data=False), nx.read_edgelist),
    "read networkx's edges": partial(read_graph, "g.edgelist", nx.write_edgelist, nx.read_edgelist),
    "read Stim circuit": read_circuit,
    "from_paulis, sparse text": partial(from_text, "sparse"),
    "from_stim, circuit": from_circuit,
    "as_code, networkx": lambda case: (partial(stabrbm.as_code, case.graph), partial(nx.adjacency_matrix, case.graph)),
    "graph_code, edges": lambda case: (partial(stabrbm.graph_code, edges=list(case.graph.edges)), None),
    "write sparse Pauli text": partial(write_paulis, "sparse"),
    "write .mtx": write_matrix,
    "to_stim_circuit": lambda case: (partial(stabrbm.to_stim_circuit, case.rbm), None),
}
SMALL_ONLY = {
    "read 0/1 text pair": partial(read_pair, ".txt", lambda path, m: np.savetxt(path, m.toarray(), "%d"), np.loadtxt),
    "read .npy pair": partial(read_pair, ".npy", lambda path, matrix: np.save(path, matrix.toarray()), np.load),
    "read sparse6": partial(read_graph, "g.s6", nx.write_sparse6, nx.read_sparse6),
    "read dense Pauli text": partial(read_paulis, "dense"),
    "from_paulis, dense text": partial(from_text, "dense"),
    "from_paulis, stim.PauliString": from_objects,
    "from_stim, tableau": from_tableau,
    "from_stim, simulator": from_simulator,
    "write dense Pauli text": partial(write_paulis, "dense"),
    "to_netket": lambda case: (partial(stabrbm.to_netket, case.rbm), None),
    "lifted product, files to network": lifted_product,
}


def cell(name, prepare, case):
    large = case.size > SMALL_UP_TO
    if large and name in SMALL_ONLY:
        return ""
    job, peer = prepare(case)
    repeats = 1 if large else 3
    ours = best_time(job, repeats)
    if not peer or (large and ".mtx" not in name and ".npz" not in name):
        return duration(ours)
    return f"{duration(ours)} ({best_time(peer, repeats) / ours:.2g})"


def main(arguments):
    words = [word for word in arguments if not word.isdigit()]
    sizes = [int(word) for word in arguments if word.isdigit()] or SIZES
    with tempfile.TemporaryDirectory() as folder:
        cases = [Case(size, Path(folder)) for size in sizes]
        rows = (
            [name, *(cell(name, prepare, case) for case in cases)]
            for name, prepare in (AT_ANY_SIZE | SMALL_ONLY).items()
            if not words or any(word in name for word in words)
        )
        print_table(["job", *(f"{size:,} qubits" for size in sizes)], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
