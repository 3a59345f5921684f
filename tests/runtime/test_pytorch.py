"""torch.compile and autograd, on the CPU wherever PyTorch is installed and also on a GPU."""

from dataclasses import replace
from typing import NamedTuple

import pytest

from tilec import ops, tile
from tilec.tile import In, InOut, Out, f32, i32

torch = pytest.importorskip("torch")
F = torch.nn.functional
N = tile.dims("N")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    torch.manual_seed(0)
    torch.compiler.reset()
    return request.param


def compiled(function, device, **settings):
    """Inductor would need a C++ compiler for the CPU, and a minute."""
    return torch.compile(function, fullgraph=True, backend="inductor" if device == "cuda" else "aot_eager", **settings)


class Shift(NamedTuple):
    by: int
    dtype: object


def times(factor):
    @tile.func
    def scaled(x):
        return factor * x

    return scaled


@tile.kernel
def accumulate(x: In[N], y: InOut[N], count: i32, scale: f32 = 1.0, *, then=None, shift=Shift(0, f32)):  # noqa: B008
    for n in tile.grid(tile.tiles(N, 64)):
        value = y[n] + x[n].to(shift.dtype) * scale + count + shift.by
        y[n] = value if then is None else then(value)


@tile.op
def both(x: In[N], y: Out[N], z: InOut[N]):
    total = tile.scratch(N, f32, zeroed=True)
    accumulate(x, total, 1)
    accumulate(total, z, 0)
    y.copy_(total)


def test_kernels_and_ops_are_one_graph_that_knows_what_they_write(device):
    pinned = accumulate.with_options(warps=2)

    def model(x, state, scale, then):
        before, halves = state * 1, torch.ones(2 * len(x), device=x.device)
        pinned(x + 1, state, len(x), scale, then=then, shift=Shift(3, f32))
        accumulate(x, state, count=2)
        both(state, halves[::2], halves[1::2])
        return before, halves * 2

    fast, double, triple = compiled(model, device), times(2), times(3)
    for size, scale, then in (70, 0.5, double), (70, 0.5, triple), (90, 0.25, None), (33, 2.0, None):
        x, ours = torch.randn(2, size, device=device)
        x, ours, theirs = x.clone(), ours.clone(), ours.clone()
        torch.testing.assert_close((*fast(x, ours, scale, then), ours), (*model(x, theirs, scale, then), theirs))


def test_a_packed_argument_and_a_trace_without_dynamo(device):
    from torch.fx.experimental.proxy_tensor import make_fx

    def model(codes, y):
        accumulate(codes, y, 1)
        return ops.softmax(y)

    codes = tile.packed(torch.arange(8, dtype=torch.uint8, device=device), tile.u4)
    x, y = torch.randn(16, device=device), torch.zeros(16, device=device)
    torch.testing.assert_close(compiled(model, device)(codes, y.clone()), model(codes, y.clone()))
    torch.testing.assert_close(make_fx(model, tracing_mode="fake")(x, y)(x, y.clone()), (x + 1).softmax(0))


def turned(x, cos, sin):
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1)


def block(x, residual, gain, bias, w, cos, sin, target):
    h, residual = ops.rms_norm(x, gain, residual=residual)
    h = ops.swiglu(*ops.matmul(ops.rope(h, cos, sin), w).chunk(2, -1))
    h = ops.layer_norm(h, gain, bias) + 9 * ops.softmax(residual) + ops.rms_norm(x)
    loss, lse = ops.cross_entropy(h, target, return_lse=True)
    return loss.sum() + (lse**2).mean() + ops.cross_entropy(x, target).mean()


def reference(x, residual, gain, bias, w, cos, sin, target):
    residual = x + residual
    gate, up = (turned(F.rms_norm(residual, (32,), gain, 1e-6), cos, sin) @ w).chunk(2, -1)
    h = F.layer_norm(F.silu(gate) * up, (32,), gain, bias) + 9 * residual.softmax(-1) + F.rms_norm(x, (32,), eps=1e-6)
    losses = [F.cross_entropy(logits.mT, target, reduction="none") for logits in (h, x)]
    return losses[0].sum() + (h.logsumexp(-1) ** 2).mean() + losses[1].mean()


@pytest.mark.parametrize("how", ["eager", "compiled", "dynamic"])
def test_gradients_agree_with_pytorchs(device, how):
    shapes = (2, 5, 32), (2, 5, 32), (32,), (32,), (32, 64)
    model = block if how == "eager" else compiled(block, device, dynamic=how == "dynamic")
    for _ in range(2):  # on a GPU, the second is replayed
        leaves = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
        angles, target = torch.randn(5, 16, device=device), torch.randint(32, (2, 5), device=device)
        target[0, 0] = -100
        ours, theirs = (f(*leaves, angles.cos(), angles.sin(), target) for f in (model, reference))
        found, expected = ((loss, *torch.autograd.grad(loss, leaves)) for loss in (ours, theirs))
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("rows", [(5,), (2, 5)])
def test_a_weights_gradient_has_the_weights_layout(device, rows):
    x, w = (torch.randn(shape, device=device, requires_grad=True) for shape in ((*rows, 8), (6, 8)))
    found, expected = (torch.autograd.grad(f(x, w.T).square().sum(), (x, w)) for f in (ops.matmul, torch.matmul))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    assert found[1].is_contiguous()


def test_a_gradient_that_is_missing_is_an_error(device):
    q = torch.randn(1, 1, 8, 16, device=device, dtype=torch.float16, requires_grad=True)
    x, table = (torch.randn(4, width, device=device, requires_grad=True) for width in (8, 4))
    for result, words in [
        (ops.attention(q, q, q), "`ops.attention` has no backward kernel"),
        (ops.rope(x, table, table.detach()), "no gradient for `cos`"),
        (torch.autograd.grad(ops.softmax(x)[0, 0], x, create_graph=True)[0], "softmax_backward` has no backward"),
    ]:
        with pytest.raises(tile.ArgumentError, match=words):
            result.sum().backward()
    with pytest.raises(Exception, match="has no backward kernel"):
        compiled(lambda q: ops.attention(q, q, q), device)(q).sum().backward()
    with pytest.raises(tile.ArgumentError, match="through `out=`"):
        ops.softmax(x, out=torch.empty_like(x))
    y = ops.softmax(x)
    y.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_the_rest_of_the_library_compiles_and_declares_its_results(device):
    from torch._subclasses import FakeTensorMode

    from tilec.ops.calling import FUNCTIONS
    from tilec.ops.shapes import RESULTS

    x, out = torch.randn(64, 256, device=device, dtype=torch.bfloat16), torch.zeros(64, 64, device=device)
    w, heads = ops.quantize(x, tile.u4), x.view(1, 2, 64, 128)

    def model(x, heads, out, w):
        codes, scales = ops.quantize_fp8(x)
        products = ops.fp8_matmul(codes, scales, codes, scales), ops.quantized_matmul(x, w), ops.matmul(x, x.T, out=out)
        attended = ops.attention(heads, heads, heads, True, heads.shape[-1] ** -0.5, return_lse=True)
        return *products, scales, ops.dequantize(w, tile.f16), *attended, *ops.rms_norm_backward(x, x)

    found, expected = compiled(model, device)(x, heads, out, w), model(x, heads, out.clone().zero_(), w)
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    assert torch.equal(out, expected[2]) and RESULTS.keys() == FUNCTIONS.keys()
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        declared = model(*map(mode.from_tensor, (x, heads, out)), replace(w, scales=mode.from_tensor(w.scales)))
    forms = [[(t.shape, t.stride(), t.dtype) for t in results if t is not None] for results in (declared, expected)]
    assert forms[0] == forms[1]


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        y = torch.zeros_like(x)
        accumulate(x, y, 0, 2.0)
        return y

    @staticmethod
    def backward(ctx, grad):
        result = torch.zeros_like(grad)
        accumulate(grad, result, 0, 2.0)
        return result


def test_a_kernel_and_its_backward_compile_in_a_users_function(device):
    x = torch.randn(9, device=device, requires_grad=True)
    compiled(lambda x: Doubled.apply(x).square().sum(), device)(x).backward()
    torch.testing.assert_close(x.grad, 8 * x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_forward_mode_is_refused(device):
    x, forward = torch.randn(4, 8, device=device), torch.autograd.forward_ad
    with forward.dual_level(), torch.no_grad(), pytest.raises(tile.ArgumentError, match="forward-mode"):
        ops.softmax(forward.make_dual(x, x))
