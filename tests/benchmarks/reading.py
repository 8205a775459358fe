"""How long codes take to read and to hand on: python -m tests.benchmarks.reading [--quick]

Each figure is the best of three runs in a warm process. The pairs are toric codes, written to a scratch folder.
"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from scipy import sparse

import stabrbm


def show(job, num_qubits, run, target=""):
    print(f"{job:<44}{num_qubits:>10,}{min(timeit.repeat(run, number=1, repeat=3)):>10.3f}{target:>8}", flush=True)


def write_alist(path, matrix):
    sets = [[" ".join(map(str, np.add(row, 1))) for row in side.tolil().rows] for side in (matrix.T, matrix)]
    weights = [np.asarray(matrix.sum(axis=axis)) for axis in (0, 1)]
    head = [matrix.shape[::-1], [each.max() for each in weights], *weights]
    path.write_text("\n".join([*(" ".join(map(str, line)) for line in head), *sets[0], *sets[1]]))


def pair_files(folder, code, suffix):
    paths = [folder / f"h{part}{suffix}" for part in "xz"]
    if suffix == ".mtx":
        stabrbm.write_code(code, *paths)
        return paths
    for path, part in zip(paths, (code.stabilizers.x, code.stabilizers.z), strict=True):
        (sparse.save_npz if suffix == ".npz" else write_alist)(path, part[np.diff(part.indptr) > 0])
    return paths


def toric(folder, size, target, suffixes):
    code = stabrbm.make_code("toric2d", size=size)
    for suffix in suffixes:
        paths = pair_files(folder, code, suffix)
        show(f"read a {suffix} pair", code.num_qubits, lambda paths=paths: stabrbm.read_code(*paths), target)
    return code


def lifted_product(lift=30):
    """A random 3 by 5 matrix of cyclic shifts, times itself: 34 * lift qubits."""
    shifts = np.random.default_rng(0).integers(lift, size=(3, 5))
    a = np.array([[np.roll(np.eye(lift, dtype=np.uint8), shift, axis=1) for shift in row] for row in shifts])
    dual = a.transpose(1, 0, 3, 2)

    def kron(blocks, size, order):
        product = np.einsum(f"abij,cd->{order}", blocks, np.eye(size, dtype=np.uint8))
        return sparse.csr_array(product.reshape(len(blocks) * size * lift, -1))

    left, right = "acibdj", "caidbj"
    return (
        sparse.hstack([kron(a, 5, left), kron(dual, 3, right)]),
        sparse.hstack([kron(a, 5, right), kron(dual, 3, left)]),
    )


def main(folder):
    print(f"{'job':<44}{'qubits':>10}{'seconds':>10}{'target':>8}")
    paths = [folder / "lp_hx.npz", folder / "lp_hz.npz"]
    for path, matrix in zip(paths, lifted_product(), strict=True):
        sparse.save_npz(path, matrix)
    show("lifted product, file to certified network", 1020, lambda: stabrbm.solve(stabrbm.read_code(*paths)), "0.1")
    code = toric(folder, 224, "1", (".mtx", ".npz", ".alist"))
    stabrbm.write_code(code, folder / "code.txt")
    show("read sparse Pauli text", code.num_qubits, lambda: stabrbm.read_code(folder / "code.txt"))
    rbm = stabrbm.solve(code)
    show("network to Stim circuit", code.num_qubits, lambda: stabrbm.to_stim_circuit(rbm))
    stabrbm.write_code(stabrbm.make_code("cluster2d", size=317), folder / "cluster.stim")
    show("read a cluster state's Stim circuit", 317**2, lambda: stabrbm.read_code(folder / "cluster.stim"))
    if "--quick" not in sys.argv:
        toric(folder, 708, "12", (".mtx", ".npz"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
