"""Cases for test_cuda_driver.py to run over the fake driver library, each in terms of the launches that it logs."""

import json
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pretend  # noqa: F401
import pytest
import torch
from conformance.common import matmul

from tilec import ops, tile
from tilec.runtime import cuda
from tilec.runtime.entry import forget_launches
from tilec.tile import In, Out, bf16, f32, i32

N = tile.dims("N")
OFFSET = 0


@tile.kernel
def scale(x: In[N], extra: In[N] | None, y: Out[N], factor: f32, small: bf16, count: i32, *, C=1, B=128):
    tile.require(count >= 0)
    for n in tile.grid(tile.tiles(min(count, N), B)):
        y[n] = x[n].to(f32) * (factor + 1) + small + OFFSET + (2 if C is True else 3)


@tile.op
def twice(x: In[N], y: Out[N], factor: f32):
    between = tile.scratch(N, x.dtype)
    scale(x, None, between, factor, 1, N)
    scale(between, None, y, factor, 1, N)


@pytest.fixture(autouse=True)
def general(monkeypatch):
    """The calls that took the general path. Each tells the fake library the sizes of its parameters."""
    calls, launch = [], cuda.CudaDriver.launch

    def counted(self, function, blocks, parameters, *rest):
        calls.append(parameters)
        os.environ["FAKE_PARAMETERS"] = " ".join(str(len(parameter)) for parameter in parameters)
        launch(self, function, blocks, parameters, *rest)

    monkeypatch.setattr(cuda.CudaDriver, "launch", counted)
    forget_launches()
    return calls


@pytest.fixture
def launches(capfd):
    def run(function, *args, **keywords):
        capfd.readouterr()
        function(*args, **keywords)
        return [r for r in map(json.loads, capfd.readouterr().out.splitlines()) if r["call"] == "launch"]

    return run


def vectors(count, size=1000):
    return [torch.zeros(size) for _ in range(count)]


def square(dtype=torch.bfloat16):
    return torch.zeros(256, 256, dtype=dtype)


def packed():
    return tile.packed(torch.zeros(500, dtype=torch.uint8), tile.i4)


CALLS = {
    "scalars": lambda i: (scale, vectors(1)[0], None, vectors(1)[0], 0.1 * i, 0.3 * i, 200 * i + 1),
    "optional": lambda i: (scale, *vectors(3), -0.0, i, 999),
    "packed": lambda i: (scale, packed(), None, *vectors(1), 1, 1, 999),
    "tensor maps": lambda i: (matmul, square(), square().T, square()),
    "library": lambda i: (lambda a, b, c: ops.matmul(a, b, out=c), square(), square(), square()),
}


@pytest.mark.parametrize("current", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_a_shortcut_launches_just_what_the_general_path_does(name, current, launches, general, request):
    if current:
        cuda.cuda_driver(1).enter()
        request.addfinalizer(cuda.cuda_driver(1).leave)
    calls = [CALLS[name](i) for i in range(4)]
    quick = [launches(*call) for call in calls]
    assert len(general) == 1 and all(quick) and int(cuda._call("cuCtxGetCurrent")) == 101 * current
    for call, seen in zip(calls, quick):
        forget_launches()
        assert launches(*call) == seen
    assert len(general) == 5


def test_a_shortcut_makes_every_check(launches, general, monkeypatch):
    x, y = vectors(2)
    freed, whole = torch.zeros(1000), torch.zeros(3000)
    freed.untyped_storage().resize_(0)
    for _ in range(3):  # by the general path, by its forms, and as the latest
        launches(scale, x, None, y, 1, 1, 5)
    for arguments, words in [
        ((x, None, x, 1, 1, 5), "shares elements"),
        ((whole[:1000], None, whole[996:1996], 1, 1, 5), "shares elements"),
        ((x, None, y[:1].expand(1000), 1, 1, 5), "overlaps itself"),
        ((x, y, y, 1, 1, 5), "shares elements"),
        ((x, None, y[:999], 1, 1, 5), "must be 1000"),
        ((x, None, y, 1, 1, -1), "requires"),
        ((x, None, y, 1, 1, 2**31), "must be from"),
        ((x, None, y, "1", 1, 5), "must be a number"),
        ((freed, None, y, 1, 1, 5), "no memory"),
        ((x._neg_view(), None, y, 1, 1, 5), "negated"),
        ((x.to_sparse(), None, y, 1, 1, 5), "sparse"),
        ((x.numpy(), None, y, 1, 1, 5), "the CPU"),
        ((None, None, y, 1, 1, 5), "not optional"),
    ]:
        with pytest.raises(tile.ArgumentError, match=words):
            scale(*arguments)
    with pytest.raises(tile.ArgumentError, match="cannot be list"):
        scale(x, None, y, 1, 1, 5, C=[])
    assert launches(scale, x, None, y, 1, 1, 0) == [] and len(general) == 1
    monkeypatch.setenv("FAKE_QUIET", "1")
    with pytest.raises(tile.DeviceError, match="cuLaunchKernelEx failed with CUDA_ERROR_INVALID_VALUE"):
        scale(x, None, y, 1, 1, 5)


def test_interleaved_views_are_trusted_only_at_the_distance_that_was_proved(general):
    whole = torch.zeros(2100)
    for start in 0, 4:
        scale(whole[start:][:2000:2], None, whole[start + 1 :][:2000:2], 1, 1, 5)
    assert len(general) == 1
    scale(whole[:2000:2], None, torch.zeros(2000)[::2], 1, 1, 5)
    with pytest.raises(tile.ArgumentError, match="shares elements"):
        scale(whole[:2000:2], None, whole[4:2004:2], 1, 1, 5)


def test_whatever_changes_the_code_leaves_the_shortcut(general, monkeypatch):
    x, y = vectors(2)
    changes = [{"C": 1}, {"C": True}, {"C": 0.0}, {"C": -0.0}, {"C": (1,)}, {"C": (True,)}, {}]
    for count, constants in enumerate(changes, 1):
        for _ in range(3):
            scale(x, None, y, 1, 1, 5, **constants)
        assert len(general) == count
    general.clear()
    scale(torch.zeros(1001)[1:], None, y, 1, 1, 5)
    scale(x.half(), None, y, 1, 1, 5)
    scale.with_options(warps=1)(x, None, y, 1, 1, 5)
    scale.with_options(warps=1)(x, None, y, 1, 1, 5)
    monkeypatch.setitem(globals(), "OFFSET", 1)
    scale(x, None, y, 1, 1, 5)
    assert len(general) == 4


def test_an_op_runs_its_body_each_time_and_passes_on_its_pins(launches, general):
    x, y = vectors(2)
    for warps in 2, 1, 2:
        assert [launch["block"][0] for launch in launches(twice.with_options(warps=warps), x, y, 1)] == [32 * warps] * 2
    assert len(general) == 2
    with pytest.raises(tile.ArgumentError, match="shares elements"):
        twice.with_options(warps=2)(x, x, 1)
    assert len(twice.with_options(warps=2).compile(x, y, 1).kernels) == 2


def test_a_replay_allocates_afresh_and_keeps_its_arguments_apart(launches, monkeypatch):
    x, y = square(), square()
    ops.swiglu(x, x)
    first, expected = ops.swiglu(x, y), launches(ops.swiglu, y, x, out=(out := square()))
    monkeypatch.setattr("tilec.ops.gates.rows_of", None)  # so the function itself can no longer run
    second = [ops.swiglu(x, y) for _ in range(2)][-1]
    assert second.data_ptr() != first.data_ptr() and (second.shape, second.dtype) == (first.shape, first.dtype)
    assert launches(ops.swiglu, y, x, out=out) == expected != launches(ops.swiglu, x, y, out=out)
    with pytest.raises(tile.ArgumentError, match="shares elements"):
        ops.swiglu(x, y, out=y)
    monkeypatch.undo()
    x.requires_grad_()
    with torch.no_grad():
        forget_launches()
        assert not any(ops.swiglu(x, y).grad_fn for _ in range(3))
    assert ops.swiglu(x, y).grad_fn


def test_a_replay_goes_through_an_op_but_keeps_its_check_of_overlap(launches, monkeypatch):
    a, b = torch.zeros(64, 8192, dtype=torch.bfloat16), torch.zeros(8192, 64, dtype=torch.bfloat16)
    monkeypatch.setenv("FAKE_QUIET", "0")
    ops.matmul(a, b, out=torch.zeros(64, 64, dtype=torch.bfloat16))
    monkeypatch.setattr("tilec.ops.products.tilings", None)
    ops.matmul(a, b, out=torch.zeros(64, 64, dtype=torch.bfloat16))
    with pytest.raises(tile.ArgumentError, match="shares elements"):
        ops.matmul(a, b, out=b[:64])


def test_a_function_that_makes_views_is_not_replayed(launches):
    for _ in range(2):
        assert ops.quantize_fp8(square())[1].stride() == (1, 256)


def test_threads_never_see_each_others_parameters(launches):
    x, outputs = vectors(1)[0], vectors(4)
    expected = [launches(scale, x, None, y, i, i, 5)[0]["parameters"] for i, y in enumerate(outputs)]
    with ThreadPoolExecutor(4) as pool:
        seen = launches(lambda: list(pool.map(lambda i: scale(x, None, outputs[i], i, i, 5), [0, 1, 2, 3] * 500)))
    assert sorted(launch["parameters"] for launch in seen) == sorted(expected * 500)


def test_launches_do_not_grow_memory(monkeypatch):
    monkeypatch.setenv("FAKE_QUIET", "0")
    whole, (a, c) = torch.zeros(2**18, dtype=torch.bfloat16), (square(), square())

    def held(launches):
        for i in range(launches):
            matmul(a, whole[8 * i :][: 256 * 256].view(256, 256), c)
        return tracemalloc.get_traced_memory()[0]

    held(1)
    tracemalloc.start()
    assert -held(100) + held(20_000) < 10_000
    tracemalloc.stop()
