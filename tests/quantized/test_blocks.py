"""The fused linear blocks with quantised weights, on each road that their product takes."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.test_linear_blocks import angles, rope, scaled, swiglu
from support import assert_close, long, normal, poisoned, wide

from tilec import ops, tile
from tilec.ops import weight_only
from tilec.ops.weight_only import Plan
from tilec.runtime.entry import forget_launches

F16, F32 = np.float16, np.float32
TOLERANCE = {bfloat16: 1e-2, F16: 2e-3}  # those of `quantized_matmul`
SHARED, WHOLE, WIDE, TALL = Plan(16, 128, 2), Plan(8, 128), Plan(16, 256, 0, 256), Plan(128, 128)
I4, ROTATED, NVFP4 = (tile.i4, {}), ("mxfp4", {"hadamard": 32}), ("nvfp4", {})
BY_ROW = tile.u3, {"group_size": None}


@pytest.fixture
def plan(request, monkeypatch):
    """Small arrays get the plans of large ones."""
    if request.param:
        monkeypatch.setattr(weight_only, "choose_plan", lambda *_: request.param)
    forget_launches()
    yield
    forget_launches()


def cases(names, *rows):
    return pytest.mark.parametrize(f"{names}, kind, dtype, plan", rows, indirect=["plan"], ids=str)


def operands(device, rng, leading, columns, kind, dtype, depth=608):
    """Gives `x`, `w`, `squares`, and the exact product."""
    x, weight = normal(rng, (*leading, depth), dtype), (normal(rng, (columns, depth), F32) / 32).astype(dtype)
    w = ops.quantize(device.put(weight), kind[0], **kind[1])
    squares = rng.uniform(0.1, 1, (*leading, 3)).astype(F32)
    return device.put(x), w, squares, wide(x) @ wide(device.get(ops.dequantize(w))).T


@cases(
    "leading, columns",
    ((13,), 200, I4, bfloat16, SHARED),
    ((2, 3), 136, NVFP4, F16, WHOLE),
    long((3,), 300, ROTATED, bfloat16, Plan(8, 256, 2, 256)),
    long((130,), 136, BY_ROW, F16, TALL),
    long((19,), 136, I4, bfloat16, SHARED),
    long((60,), 136, BY_ROW, bfloat16, Plan(64, 128, 3)),
    long((40,), 37, I4, bfloat16, None),
)
def test_residual(device, rng, plan, leading, columns, kind, dtype):
    x, w, _, product = operands(device, rng, leading, columns, kind, dtype)
    residual, weight = normal(rng, product.shape, dtype), normal(rng, columns, dtype)
    given = x, w, device.put(residual)
    total, weighted, squares = map(device.get, ops.linear_residual(*given, device.put(weight), eps=0.25))
    assert_close(total, product + wide(residual), TOLERANCE[dtype])
    assert_close(weighted, wide(total) * wide(weight), TOLERANCE[dtype])
    np.testing.assert_allclose(squares.sum(-1), (wide(total) ** 2).mean(-1) + 0.25, rtol=1e-5)
    np.testing.assert_array_equal(wide(device.get(ops.linear_residual(*given))), wide(total))


@cases(
    "leading, width",
    ((13,), 256, I4, bfloat16, WIDE),
    ((3,), 136, NVFP4, F16, WIDE),
    long((2, 3), 128, NVFP4, F16, Plan(8, 256, 0, 256)),
    long((5,), 384, BY_ROW, bfloat16, WIDE),
    long((5,), 128, ROTATED, bfloat16, Plan(16, 256, 2, 256)),
    long((130,), 128, I4, bfloat16, TALL),
    long((), 19, I4, F16, None),
)
def test_swiglu(device, rng, plan, leading, width, kind, dtype):
    x, w, squares, product = operands(device, rng, leading, 2 * width, kind, dtype)
    y, gate_up = map(device.get, ops.linear_swiglu(x, w, squares=device.put(squares), keep=True))
    assert_close(gate_up, scaled(product, squares), TOLERANCE[dtype])
    assert_close(y, swiglu(scaled(product, squares)), TOLERANCE[dtype])
    assert_close(device.get(ops.linear_swiglu(x, w)), swiglu(product), TOLERANCE[dtype])


@cases(
    "leading, size, pairs, given",
    ((3, 1), 128, 64, (3, 1), I4, bfloat16, SHARED),
    ((2, 16), 32, 12, None, BY_ROW, F16, Plan(32, 128)),
    long((2, 8), 96, 48, None, I4, bfloat16, SHARED),
    long((2, 7), 64, 32, (7,), NVFP4, F16, Plan(16, 256, 2, 256)),
    long((2, 16), 32, 16, None, I4, bfloat16, SHARED),
    long((7,), 64, 32, None, ROTATED, bfloat16, WHOLE),
    long((2, 64), 80, 16, None, I4, bfloat16, TALL),
    long((4,), 256, 128, (), I4, bfloat16, None),
)
def test_rope(device, rng, plan, leading, size, pairs, given, kind, dtype):
    x, w, squares, product = operands(device, rng, leading, 5 * size, kind, dtype)
    cos, sin, positions, at = angles(rng, leading, pairs, given, dtype)
    tables = [None if each is None else device.put(np.asarray(each)) for each in (cos, sin, positions)]
    got = ops.linear_rope(x, w, *tables, heads=3, kv_heads=1, squares=device.put(squares))
    for each, expected in zip(got, rope(scaled(product, squares), cos, sin, at, 3, 1), strict=True):
        assert_close(device.get(each), expected, TOLERANCE[dtype])


@pytest.mark.parametrize("plan", [SHARED, WIDE, TALL], indirect=True, ids=str)
def test_no_tokens(host, rng, plan):
    x, w, _, product = operands(host, rng, (0,), 256, I4, bfloat16)
    assert ops.linear_swiglu(x, w).shape == (0, 128)
    assert ops.linear_residual(x, w, product.astype(F32)).shape == (0, 256)


@pytest.mark.parametrize("plan", [WIDE, TALL], indirect=True, ids=str)
def test_a_product_may_pass_the_range_of_f16_before_it_is_scaled(rng, plan):
    x, w = np.full((2, 128), 1024, F16), ops.quantize(np.ones((256, 128), F16), tile.e4m3)
    y = ops.linear_swiglu(x, w, squares=np.full((2, 1), 2.0**32, F32))
    assert_close(y, swiglu(np.full((2, 256), 2.0)), TOLERANCE[F16])


def test_refusals(host, rng):
    x, w, _, _ = operands(host, rng, (2,), 16, I4, bfloat16, 64)
    out = poisoned((2, 8))
    for wrong, words in (x.astype(F32), "f16 or bf16"), (x[:, :32], r"\[..., 64\]"):
        with pytest.raises(tile.ArgumentError, match=words):
            ops.linear_swiglu(wrong, w, out=out)
    with pytest.raises(tile.ArgumentError, match="`w`"):
        ops.linear_cross_entropy(x, w, np.zeros(2, np.int32))
    assert np.isnan(out).all()


def test_a_graph_takes_it_and_autograd_refuses_it():
    torch = pytest.importorskip("torch")
    x, w = torch.randn(3, 128).bfloat16(), ops.quantize(torch.randn(64, 128), tile.i4)
    compiled = torch.compile(lambda x: ops.linear_swiglu(x, w), fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(x), ops.linear_swiglu(x, w))
    with pytest.raises(tile.ArgumentError, match="quantised"):
        ops.linear_swiglu(x.requires_grad_(), w).sum().backward()
