import io
import zipfile

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given

import stabrbm
from stabrbm import RBM, StabrbmError, make_code, solve
from tests.random_codes import seeds


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rbm = solve(make_code("toric2d", size=(3, 4)), logical="r1").apply("Y0").apply("-Y0")
    path = tmp_path_factory.mktemp("saved") / "toric.npz"
    rbm.save(path)
    return rbm, path


def test_everything_comes_back(saved):
    rbm, path = saved
    loaded = stabrbm.load(path)
    assert rbm.overlap(loaded) == 1 and loaded.log_constant == rbm.log_constant
    assert (loaded.weights != rbm.weights).nnz == 0
    assert loaded.logical_state == "r1"
    for field in ("stabilizers", "logical_x", "logical_z", "lattice", "name"):
        assert getattr(loaded.code, field) == getattr(rbm.code, field)
    assert np.array_equal(loaded.code.coordinates, rbm.code.coordinates)


def test_plain_numpy_reads_the_weights(saved):
    rbm, path = saved
    with np.load(path, allow_pickle=False) as file:
        assert file["version"] == 1
        parts = file["weights_data"], file["weights_indices"], file["weights_indptr"]
        assert (scipy.sparse.csr_array(parts, shape=file["weights_shape"]) != rbm.weights).nnz == 0
        assert np.array_equal(file["visible_bias"], rbm.visible_bias)


def test_anyones_weights_are_saved_bit_for_bit(tmp_path):
    rbm = RBM([0.1, 2j], [1e-300], [[0.3 - 1j, 0]], log_constant=5j)
    rbm.save(tmp_path / "plain")
    loaded = stabrbm.load(tmp_path / "plain")
    assert loaded.code is None and np.array_equal(loaded.state_vector(), rbm.state_vector())


def test_a_failed_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def fail(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (target := tmp_path / "state.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(StabrbmError, match="No space left"):
        saved[0].save(target)
    assert list(tmp_path.iterdir()) == [target] and target.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2.*upgrade"),
        ({"format": "other"}, "not saved by stabrbm"),
        ({"hidden_bias": np.array([None])}, "pickled"),
        ({"weights_indices": np.full(55, 10**6)}, "damaged"),
        ({"metadata": "[]"}, "damaged"),
    ],
)
def test_foreign_files_are_refused(saved, tmp_path, changes, message):
    np.savez(tmp_path / "bad.npz", **dict(np.load(saved[1])) | changes)
    with pytest.raises(StabrbmError, match=f"bad.npz.*{message}"):
        stabrbm.load(tmp_path / "bad.npz")


def test_an_array_that_claims_a_huge_shape_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("visible_bias.npy", header.getvalue())
    with pytest.raises(StabrbmError, match="truncated"):
        stabrbm.load(tmp_path / "huge.npz")


@given(seeds)
def test_a_damaged_file_loads_whole_or_is_refused(saved, seed):
    rbm, path = saved
    rng, data = np.random.default_rng(seed), bytearray(path.read_bytes())
    data[rng.integers(len(data))] ^= int(rng.integers(1, 256))
    (damaged := path.with_name("damaged.npz")).write_bytes(data[: rng.integers(len(data))] if seed % 2 else data)
    try:
        assert stabrbm.load(damaged).overlap(rbm) == 1
    except StabrbmError as error:
        assert "damaged.npz" in str(error)
