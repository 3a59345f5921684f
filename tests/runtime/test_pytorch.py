"""torch.compile and autograd, on the CPU wherever PyTorch is installed and also on a GPU."""

from dataclasses import replace
from typing import NamedTuple

import pytest

from tilec import ops, tile
from tilec.tile import In, InOut, Out, f32, i32

torch = pytest.importorskip("torch")
F = torch.nn.functional
N = tile.dims("N")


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


@tile.func
def unchanged(scores, batch, head, queries, keys):
    return scores


def test_a_gradient_that_is_missing_is_an_error(device):
    q = torch.randn(1, 1, 8, 16, device=device, dtype=torch.float16, requires_grad=True)
    x, table = (torch.randn(4, width, device=device, requires_grad=True) for width in (8, 4))
    for result, words in [
        (ops.attention(q, q, q, modify=unchanged), "no gradient through `modify`"),
        (ops.rope(x, table, table.detach()), "no gradient for `cos`"),
        (torch.autograd.grad(ops.softmax(x)[0, 0], x, create_graph=True)[0], "softmax_backward` has no backward"),
    ]:
        with pytest.raises(tile.ArgumentError, match=words):
            result.sum().backward()
    with pytest.raises(Exception, match="no gradient through `modify`"):
        compiled(lambda q: ops.attention(q, q, q, modify=unchanged), device)(q).sum().backward()
    with pytest.raises(tile.ArgumentError, match="through `out=`"):
        ops.softmax(x, out=torch.empty_like(x))
    y = ops.softmax(x)
    y.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_the_rest_of_the_library_compiles_and_declares_its_results(device):
    from torch._subclasses import FakeTensorMode

    from tilec.ops.calling import FUNCTIONS
    from tilec.ops.shapes import RESULTS, WRITTEN

    x, out = torch.randn(64, 256, device=device, dtype=torch.bfloat16), torch.zeros(64, 64, device=device)
    w, heads = ops.quantize(x, tile.u4), x.view(1, 2, 64, 128)

    def model(x, heads, out, w):
        codes, scales = ops.quantize_fp8(x)
        products = ops.fp8_matmul(codes, scales, codes, scales), ops.quantized_matmul(x, w), ops.matmul(x, x.T, out=out)
        attended = ops.attention(heads, heads, heads, True, heads.shape[-1] ** -0.5, return_lse=True)
        return *products, scales, ops.dequantize(w, tile.f16), *attended, *ops.rms_norm_backward(x, x)

    found, expected = compiled(model, device)(x, heads, out, w), model(x, heads, out.clone().zero_(), w)
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    assert torch.equal(out, expected[2]) and RESULTS.keys() | WRITTEN.keys() == FUNCTIONS.keys()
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


def agree(device, how, ours, theirs, shapes, *fixed):
    """The results and gradients of two functions, in f32."""
    ours = ours if how == "eager" else compiled(ours, device, dynamic=how == "dynamic")
    for _ in range(2 if device == "cuda" else 1):  # the second is replayed
        leaves = [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]
        found, expected = ([*function(*leaves, *fixed)] for function in (ours, theirs))
        grads = [torch.randn_like(result) for result in expected]
        for results in found, expected:
            results += torch.autograd.grad(results, leaves, grads)
        torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)


# Tracing with symbols takes several seconds.
WAYS = pytest.mark.parametrize("how", ["eager", "compiled", pytest.param("dynamic", marks=pytest.mark.long)])


def attended(q, k, v, window=99, cap=None):
    k, v = (t.repeat_interleave(q.shape[-3] // t.shape[-3], -3) for t in (k, v))
    scores = q @ k.mT / q.shape[-1] ** 0.5
    scores = scores if cap is None else cap * (scores / cap).tanh()
    seen = torch.ones_like(scores, dtype=torch.bool).tril(shift := k.shape[-2] - q.shape[-2]).triu(shift - window + 1)
    scores = scores.masked_fill(~seen, -torch.inf)
    return scores.softmax(-1) @ v, scores.logsumexp(-1)


@WAYS
def test_attention_has_gradients_from_its_result_and_its_lse(device, how):
    def ours(q, k, v, offsets):
        options = {"causal": True, "window": 4, "soft_cap": 2.0}
        packed, lse = ops.varlen_attention(
            *(t[0].transpose(0, 1) for t in (q, k, v)), offsets, offsets, True, return_lse=True
        )
        alone = ops.attention(q, k, v, **options), ops.attention(2 * q, k, v, **options, return_lse=True)[1]
        return *alone, packed.transpose(0, 1), lse

    def theirs(q, k, v, offsets):
        parts = zip(*(attended(*(t[0, :, rows] for t in (q, k, v))) for rows in (slice(3), slice(3, None))))
        return attended(q, k, v, 4, 2)[0], attended(2 * q, k, v, 4, 2)[1], *(torch.cat(part, 1) for part in parts)

    offsets = torch.tensor([0, 3, 9], dtype=torch.int32, device=device)
    agree(device, how, ours, theirs, [(2, 4, 9, 16), (2, 2, 9, 16), (2, 2, 9, 8)], offsets)


def test_attentions_gradients_have_their_arguments_layouts(device):
    q = torch.randn(2, 5, 3, 16, device=device, requires_grad=True)
    found, expected = (
        torch.autograd.grad(f(*[q.transpose(1, 2)] * 3).sum(), q)[0]
        for f in (ops.attention, F.scaled_dot_product_attention)
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    assert found.is_contiguous()


@pytest.mark.parametrize("how", ["eager", "compiled"])
def test_pytorchs_deterministic_mode_reaches_attentions_backward(device, how, monkeypatch):
    from tilec.ops.calling import FUNCTIONS

    function, asked = FUNCTIONS["attention_backward"], []
    plain = function.plain

    def watched(*args, **keywords):
        asked.append(keywords.get("deterministic", False))
        return plain(*args, **keywords)

    def model(q):
        return ops.attention(q, q, q).square().sum()

    watched.__name__ = plain.__name__
    monkeypatch.setattr(function, "plain", watched)
    monkeypatch.setattr(function, "_replays", {})
    q = torch.randn(1, 1, 600 if device == "cuda" else 9, 64, device=device, dtype=torch.float16, requires_grad=True)
    model = model if how == "eager" else compiled(model, device)
    (usual,) = torch.autograd.grad(model(q), q)
    torch.use_deterministic_algorithms(True)
    try:
        first, second = (torch.autograd.grad(model(q), q)[0] for _ in range(2))
    finally:
        torch.use_deterministic_algorithms(False)
    assert asked[:2] == [False, True] and torch.equal(first, second)
    torch.testing.assert_close(first, usual, rtol=1e-2, atol=1e-2)


@WAYS
def test_a_mixture_of_experts_has_gradients(device, how):
    def ours(x, logits, w, bias):
        weights, _, rows, offsets = ops.route(logits, 2)
        spread = ops.dispatch(x, rows)
        y = ops.grouped_matmul(spread, w, offsets, bias=bias)
        return ops.combine(y, rows, weights), ops.combine(y, rows), ops.grouped_outer(y, spread, offsets)

    def theirs(x, logits, w, bias):
        best, experts = logits.topk(2)
        y = torch.einsum("tk,tcnk->tcn", x, w[experts]) + bias[experts]
        outer = torch.einsum("tce,tcn,tk->enk", F.one_hot(experts, 3).float(), y, x)
        return (best.softmax(-1)[..., None] * y).sum(1), y.sum(1), outer

    agree(device, how, ours, theirs, [(7, 16), (7, 3), (3, 8, 16), (3, 8)])


@WAYS
def test_the_fused_blocks_have_gradients(device, how):
    def ours(x, residual, gain, w, cos, sin, target):
        total, h, squares = ops.linear_residual(x, w[:32], residual, gain)
        q, _, v = ops.linear_rope(h, w, cos, sin, heads=2, kv_heads=1, squares=squares)
        loss = ops.linear_cross_entropy(h, w, target, squares=squares)
        plain = ops.linear_residual(ops.linear_swiglu(x[0, 0], w), w[:32], gain)
        return total, q, v, ops.linear_swiglu(h, w, squares=squares), loss, plain

    def theirs(x, residual, gain, w, cos, sin, target):
        total = x @ w[:32].T + residual
        product = F.rms_norm(total, (32,), gain, 1e-6) @ w.T
        q, _, v = product.unflatten(-1, (4, 16)).split((2, 1, 1), 2)
        gated, first = (F.silu(p[..., :32]) * p[..., 32:] for p in (product, w @ x[0, 0]))
        loss = F.cross_entropy(product.mT, target, reduction="none")
        return total, turned(q, cos[:, None], sin[:, None]), v, gated, loss, w[:32] @ first + gain

    angles, target = torch.randn(5, 8, device=device), torch.randint(64, (2, 5), device=device)
    agree(device, how, ours, theirs, [(2, 5, 32), (2, 5, 32), (32,), (64, 32)], angles.cos(), angles.sin(), target)


def test_a_result_that_is_only_for_the_backward_pass_refuses_a_gradient(device):
    x, target = torch.randn(4, 8, device=device, requires_grad=True), torch.arange(4, device=device)
    for results in ops.linear_swiglu(x, x, keep=True), ops.linear_cross_entropy(x, x, target, return_lse=True):
        with pytest.raises(tile.ArgumentError, match="no gradient through"):
            results[1].sum().backward()


def decoding_step(x, cache, scales, table, lengths):
    lengths += 1
    given = {} if scales is None else {"k_scale": scales[0], "v_scale": scales[1]}
    ops.append_kv(x[:, :, 2:3], x[:, :, 3:], cache[0], cache[1], table, lengths, **given)
    return ops.paged_attention(x[:, :, :2], cache[0], cache[1], table, lengths, **given)


@pytest.mark.parametrize("bits", [16, 4])
@pytest.mark.parametrize("how", ["compiled", "captured"])
def test_a_graph_appends_to_a_cache_and_then_reads_it(device, how, bits):
    if (how, device) == ("captured", "cpu"):
        pytest.skip("CUDA graphs need a GPU")
    tokens, table = torch.randn(3, 2, 1, 4, 32, device=device).half(), torch.tensor([[3, 0], [1, 2]], device=device)

    def state():
        cache = torch.zeros(2, 4, 2, 1, 32, device=device).half()
        cache, scales = (cache, None) if bits == 16 else (cache[..., :16].byte(), cache[..., 0].float())
        return cache, scales, table, torch.zeros(2, dtype=torch.int32, device=device)

    ours, theirs, x, fast = state(), state(), tokens[0].clone(), compiled(decoding_step, device)
    if how == "captured":
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            result = decoding_step(x, *ours)
    for token in tokens:
        x.copy_(token)
        found = (graph.replay() or result) if how == "captured" else fast(x, *ours)
        torch.testing.assert_close((found, *ours), (decoding_step(token, *theirs), *theirs), rtol=0, atol=0)
    expected = attended(x[:, :, :2].transpose(1, 2), *tokens[:, :, 0, 2:].permute(1, 2, 0, 3).chunk(2, 1))[0]
    torch.testing.assert_close(found, expected.transpose(1, 2), rtol=0, atol=1e-2 if bits == 16 else 0.5)
    with pytest.raises(tile.ArgumentError, match="writes in place"):
        decoding_step(x.requires_grad_(), *ours)


def test_the_layers_declare_their_results(device):
    from torch._subclasses import FakeTensorMode

    def model(x, codes, scales, experts, w):
        heads, rows, offsets = codes[None, None], *ops.sort_by_expert(experts, 2)
        attention = ops.fp8_attention(heads, heads, heads, scales, scales, scales, return_lse=True)
        fused = ops.linear_residual(x, x, x[:, :1].float().expand(-1, 130), x[:, 0])
        return *attention, rows, offsets, ops.grouped_matmul(x, w, offsets), *ops.route(x, 3), *fused

    x = torch.randn(130, 128, device=device, dtype=torch.bfloat16)
    given = x, x.to(torch.float8_e4m3fn), torch.ones(1, 1, device=device), (x[:, :1] > 0).int()
    w = ops.quantize(x[:128].repeat(2, 1), tile.i4)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        declared = model(*map(mode.from_tensor, given), replace(w, scales=mode.from_tensor(w.scales)))
    forms = [[(t.shape, t.dtype) for t in results] for results in (declared, model(*given, w))]
    assert forms[0] == forms[1]
