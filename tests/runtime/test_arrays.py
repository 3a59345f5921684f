"""Arrays from each kind of producer, and what a kernel is specialised on."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from tilec import tile
from tilec.language.specialisation import tensor_type
from tilec.runtime.arrays import HOST
from tilec.runtime.frameworks import allocate, describe
from tilec.runtime.overlap import Separation, check_self_overlap
from tilec.tile import In, Out, bf16, f32

M, N = tile.dims("M N")


@tile.kernel
def double(x: In[M, N], y: Out[M, N]):
    for m, n in tile.grid(tile.tiles(M, 4), tile.tiles(N, 8)):
        y[m, n] = x[m, n] * 2


class Foreign:
    """An array that speaks only DLPack."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.array.__dlpack__(max_version=max_version)


class OldForeign(Foreign):
    def __dlpack__(self, *, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("wrap", [Foreign, OldForeign])
@pytest.mark.parametrize("index", [np.s_[:], np.s_[::-2, 1:], np.s_[1, 2, ...], np.s_[:0]])
def test_dlpack_describes_what_numpy_does(wrap, index):
    x = np.arange(30, dtype=np.int16).reshape(5, 6)[index]
    foreign, native = describe("x", wrap(x)), describe("x", x)
    assert foreign[:2] == native[:2] and foreign.device == HOST
    assert not x.size or foreign[:6] == native[:6]


def test_a_dlpack_array_is_launched_on():
    x, y = np.arange(15, dtype=np.float32).reshape(3, 5), np.zeros((5, 3), np.float32)
    double(Foreign(x[::-1]), Foreign(y.T))
    assert (2 * x[::-1] == y.T).all()


@pytest.mark.parametrize("stream, passed", [(0, 1), (4096, 4096)])
def test_a_gpu_producer_is_told_the_stream(stream, passed):
    x = Foreign(np.zeros(3), device=(2, 5))
    assert describe("x", x, stream).device == 5 and x.streams == [passed]


def test_jax_arrays_and_read_only_exports_are_only_inputs():
    x, frozen = np.ones((2, 2), np.float32), np.ones((2, 2), np.float32)
    frozen.flags.writeable = False
    for y in type("ArrayImpl", (Foreign,), {"__module__": "jaxlib._jax"})(x.copy()), Foreign(frozen):
        with pytest.raises(tile.ArgumentError, match=r"`y`.*read-only"):
            double(x, y)
        double(y, x)
        assert (x == 2).all()


@pytest.mark.parametrize(
    "y, words",
    [
        (Foreign(np.ones((2, 2)), device=(2, 0)), "cuda:0"),
        (Foreign(np.ones((2, 2)), device=(8, 0)), "DLPack type 8"),
        (Foreign(np.ones((2, 2), np.complex64)), "dtype"),
        (np.ones((2, 2), ">f4"), "dtype"),
        (np.ones((2, 2), object), "dtype"),
        (tile.like((2, 2), f32), "stand-in"),
    ],
)
def test_an_array_that_cannot_be_used_is_named(y, words):
    with pytest.raises(tile.ArgumentError, match=f"`y`.*{words}"):
        double(np.ones((2, 2), np.float32), y)


def test_elements_off_their_boundaries_run_only_in_the_interpreter():
    x, y = np.ones((2, 3), [("tag", "u1"), ("value", "<f4")])["value"], np.zeros((2, 3), np.float32)
    double(x, y)
    assert (y == 2).all()
    with pytest.raises(tile.ArgumentError, match=r"`x`.*4-byte"):
        double.compile(x, y)


def test_pytorch_on_the_cpu():
    torch = pytest.importorskip("torch")
    x = torch.arange(12.0).reshape(3, 4).to(torch.bfloat16).T.requires_grad_()
    y = allocate(x, x.shape, x.dtype)
    double(x, y)
    assert torch.equal(y, 2 * x)
    for bad in torch.ones(4, 3).to_sparse(), torch.ones(4, 3, device="meta"), torch.ones(4, 3) * 1j:
        with pytest.raises(tile.ArgumentError, match="`x`"):
            double(bad, y)


def test_allocation_follows_the_array_beside_it():
    fresh = allocate(np.ones(1), (2, 3), bf16)
    assert fresh.dtype == ml_dtypes.bfloat16 and np.isnan(fresh.astype(np.float32)).all()
    assert allocate(np.ones(1), (), np.int32, zeroed=True) == 0
    assert allocate(tile.like(1, f32), (2, 3), bf16) == tile.like((2, 3), bf16)
    with pytest.raises(tile.ArgumentError, match="cannot allocate"):
        allocate(Foreign(np.ones(1)), 1, f32)


@pytest.mark.parametrize(
    "shape, strides, address, unit_axis, aligned",
    [
        ((8, 8), (8, 1), 0, 1, True),
        ((8, 8), (1, 8), 0, 0, True),
        ((8, 8), (8, 1), 4, 1, False),
        ((8, 7), (7, 1), 0, 1, False),
        ((8, 8), (0, 1), 0, 1, False),
        ((8, 8), (-8, 1), 0, 1, False),
        ((8, 8), (16, 2), 0, None, False),
        ((8, 1), (1, 1), 0, 0, True),
        ((8, 1), (8, 3), 0, 1, True),
        ((1, 8), (3, 1), 0, 1, True),
        ((0, 8), (8, 1), 0, 1, False),
        ((), (), 0, None, False),
    ],
)
def test_what_is_assumed_of_a_tensor(shape, strides, address, unit_axis, aligned):
    found = tensor_type(f32, "in", shape, strides, address)
    assert (found.unit_axis, found.aligned) == (unit_axis, aligned)


def refuses(check, *arguments):
    try:
        check(*arguments)
    except tile.ArgumentError:
        return True
    return False


def test_overlap_agrees_with_listing_every_byte(rng):
    memory = np.zeros(1024, np.uint8)

    def random_view():
        dtype, rank = np.dtype(rng.choice(["u1", "u2", "u4"])), rng.integers(0, 4)
        shape, strides = rng.integers(0, 5, rank), rng.integers(-9, 10, rank) * dtype.itemsize
        start = 496 + 4 * rng.integers(8)
        offsets = [start + np.dot(index, strides) for index in itertools.product(*map(range, shape))]
        view = as_strided(memory[start : start + 4].view(dtype), shape, strides)
        return describe("x", view), [offset + byte for offset in offsets for byte in range(dtype.itemsize)]

    for _ in range(1000):
        (a, a_bytes), (b, b_bytes) = random_view(), random_view()
        assert refuses(check_self_overlap, "a", a) == (len(set(a_bytes)) < len(a_bytes))
        assert refuses(Separation("ab", [a, b], [False, True]).check, [a, b]) == bool(set(a_bytes) & set(b_bytes))


def test_thirds_of_a_huge_fused_projection_are_proved_apart():
    third = describe("q", tile.like((64, 32, 8192, 128), bf16, strides=(8192 * 12288, 128, 12288, 1)))
    thirds = [third._replace(address=2**40 + 8192 * i) for i in range(3)]
    assert not refuses(Separation("qkv", thirds, [True] * 3).check, thirds)
    assert refuses(Separation("qkv", thirds, [True] * 3).check, [*thirds[:2], third._replace(address=2**40 + 16386)])
