import hashlib
import pickle

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from safetensors.torch import save_file as save_tensors

from blackwell_exact.errors import InputError
from blackwell_exact.files import arrays
from blackwell_exact.files.arrays import read_array, sha256
from blackwell_exact.files.labels import read_labels
from blackwell_exact.neural.discretizers import SignPatterns
from blackwell_exact.samples import bfloat16

X = np.arange(-12, 12, dtype=np.float32).reshape(4, 2, 3)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("saved", [X, np.asfortranarray(X), X.astype(">f8"), X.astype("f2"), X > 0])
def test_every_container_gives_the_same_mapped_array(saved):
    np.save("x.npy", saved)
    np.savez("x.npz", other=[1], x=saved)
    np.savez_compressed("packed.npz", x=saved)
    save_file({"a": np.ones(3, "u1"), "x": np.ascontiguousarray(saved)}, "x.safetensors")
    for source in ("x.npy", "x.npz:x", "packed.npz", "x.safetensors:x"):
        array = read_array(source)
        assert isinstance(array, np.memmap) and not array.flags.writeable
        assert np.array_equal(array, saved)
        assert SignPatterns().fit_transform(array).tolist() == [0, 0, 62, 63]


def test_bfloat16_is_widened_exactly_and_only_when_read():
    tensor = torch.randn(5, 3, generator=torch.Generator().manual_seed(0)).bfloat16()
    save_tensors({"x": tensor}, "x.safetensors")
    array = read_array("x.safetensors")
    assert isinstance(array, np.memmap) and array.dtype.name == "bfloat16"
    assert np.array_equal(array.astype("f4"), tensor.float())
    assert np.array_equal(SignPatterns().fit_transform(array), SignPatterns().fit_transform(tensor))


class LeavesATrace:
    def __reduce__(self):
        return open, ("trace", "w")


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([LeavesATrace()])
    np.save("x.npy", objects)
    np.savez("x.npz", objects)
    for name in ("x.pt", "renamed.npy"):
        (tmp_path / name).write_bytes(pickle.dumps(objects))
    reasons = {"x.npy": "astype", "x.npz": "astype", "x.pt": "pickle", "renamed.npy": "readable"}
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            read_array(name)
    assert not (tmp_path / "trace").exists()


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "packed.npz", "x.safetensors"])
def test_a_file_cut_short_or_damaged_is_refused_by_name(name, tmp_path):
    np.save("x.npy", X), np.savez("x.npz", X), np.savez_compressed("packed.npz", X)
    save_file({"x": X}, "x.safetensors")
    whole = (tmp_path / name).read_bytes()
    for length in range(0, len(whole), 7):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_array(name)
    for place in range(len(whole)):
        (tmp_path / name).write_bytes(whole[:place] + b"(" + whole[place + 1 :])
        try:
            assert read_array(name).size <= X.size
        except InputError as error:
            assert name in str(error)


def test_mistakes_are_named(monkeypatch):
    np.savez_compressed("x.npz", layer1=X, layer2=X)
    np.save("one.npy", 3)
    monkeypatch.setattr(arrays, "UNPACKED_BYTES", 10)
    for source, message in {
        "x.npz": "'layer1', 'layer2'; choose one",
        "x.npz:layr2": "did you mean 'layer2'",
        "x.npz:layer1": "too many bytes",
        "one.npy": "a single value",
        "absent.npy": "No such file",
        "x.csv": "unknown file type",
    }.items():
        with pytest.raises(InputError, match=message):
            read_array(source)


def test_labels_and_hashes(tmp_path):
    (tmp_path / "y.txt").write_bytes("\ufeffcat\r\ncafé \r\n\r\n".encode())
    assert read_labels("y.txt").tolist() == ["cat", "café"]
    (tmp_path / "y.txt").write_text("cat\n\ndog\n")
    with pytest.raises(InputError, match="line 2 is empty"):
        read_labels("y.txt")
    np.savez("y.npz", y=["cat", "dog"])
    assert read_labels("y.npz:y").tolist() == ["cat", "dog"]
    assert sha256("y.npz:y") == hashlib.sha256((tmp_path / "y.npz").read_bytes()).hexdigest()


def test_a_stored_member_with_a_bad_checksum_is_refused(tmp_path):
    np.savez("x.npz", x=np.zeros(100_000))
    damaged = bytearray((tmp_path / "x.npz").read_bytes())
    damaged[400_000] = 1
    (tmp_path / "x.npz").write_bytes(damaged)
    with pytest.raises(InputError, match=r"x\.npz.*Bad CRC"):
        read_array("x.npz")


def test_bfloat16_survives_numpys_own_files():
    np.save("x.npy", X.astype(bfloat16()))
    assert read_array("x.npy").dtype == bfloat16() and np.array_equal(read_array("x.npy"), X)
