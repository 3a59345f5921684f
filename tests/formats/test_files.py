"""Saved weights open for ever, and damaged ones never do."""

from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from support import assert_same, poisoned

from tilec import tile
from tilec.formats import files
from tilec.tile import In, Out, f32

# Written by version 1. Never write it again: it stands for users' files.
FIXTURE = Path(__file__).parent / "data" / "version_1_i3.safetensors"
FIXTURE_VALUES = (np.arange(11)[:, None] * 5 + np.arange(150) ** 2 // 7) % 8 - 4
N, K = tile.dims("N K")


@tile.kernel
def widen(w: In[N, K], y: Out[N, K]):
    for n, k in tile.grid(tile.tiles(N, 16), tile.tiles(K, 128)):
        y[n, k] = w[n, k].to(f32)


def test_a_file_of_version_1_still_opens():
    weights, y = tile.load_prepacked(FIXTURE), poisoned((11, 150))
    assert (weights.shape, weights.dtype, weights.format) == ((11, 150), tile.i3, "tilec.prepacked 1")
    with tile.simulate("sm_90a"):
        widen(weights, y)
    assert_same(y, FIXTURE_VALUES)


@pytest.mark.parametrize("shape", [(8, 128), (3, 5), (0, 7), (7, 0)])
@pytest.mark.parametrize("dtype", [tile.u1, tile.e4m3, tile.float_type(4, 3)], ids=str)
def test_saving_and_loading(tmp_path, rng, shape, dtype):
    saved = tile.prepack(rng.integers(0, 2, shape), dtype)
    saved.save(tmp_path / "w")
    loaded = tile.load_prepacked(str(tmp_path / "w"))
    assert (loaded.shape, loaded.dtype) == (shape, dtype)
    assert_same(loaded.words, saved.words)


def rewritten(path, tensors=None, **changes):
    with safe_open(FIXTURE, "numpy") as file:
        save_file(tensors or {"words": file.get_tensor("words")}, path, file.metadata() | changes)


def with_dirty_padding(path):
    words = tile.load_prepacked(FIXTURE).words
    words[-1, -1] = 1
    files.write_file(path, words, tile.i3, (11, 150))


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.mkdir(), "cannot read"),
        (lambda path: path.write_bytes(b""), "damaged, or is not a safetensors"),
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:-1]), "damaged"),
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:-1] + b"\x01"), "checksum"),
        (lambda path: save_file({"weight": np.zeros(3)}, path), "not saved from `tile.prepack`"),
        (lambda path: rewritten(path, version="2"), "version '2'.*reads version 1"),
        (lambda path: rewritten(path, dtype="u3"), "checksum"),
        (lambda path: rewritten(path, dtype="f32"), "not a type of 8 bits"),
        (lambda path: rewritten(path, columns="151"), "checksum"),
        (lambda path: rewritten(path, columns="999999999999"), "needs just the tensor"),
        (lambda path: rewritten(path, rows="-1"), "not a shape"),
        (lambda path: rewritten(path, {"words": np.zeros((2, 192), np.float32)}), "needs just the tensor"),
        (with_dirty_padding, "are not zero"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, make, message):
    make(tmp_path / "bad")
    with pytest.raises(tile.ArgumentError, match=rf"(?=.*bad).*{message}"):
        tile.load_prepacked(tmp_path / "bad")


def test_bad_paths_and_devices_are_refused(tmp_path):
    with pytest.raises(tile.ArgumentError, match="cannot write"):
        tile.load_prepacked(FIXTURE).save(tmp_path / "missing" / "w")
    with pytest.raises(tile.ArgumentError, match="a path must be"):
        tile.load_prepacked(3)
    with pytest.raises(tile.ArgumentError, match="cannot load to the device 'abacus'"):
        tile.load_prepacked(FIXTURE, "abacus")
