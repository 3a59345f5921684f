"""The library's tiles fit the Ampere-class chips with the least shared memory, such as the RTX cards."""

from dataclasses import replace

import pytest

from tilec import ops, tile
from tilec.targets import target
from tilec.tile import In, Out

SMALLEST = 101_376
B, H, M, N, K = tile.dims("B H M N K")


@pytest.fixture(autouse=True)
def small_chip(monkeypatch):
    monkeypatch.setitem(target.TARGETS, "sm_80", replace(target.SM_80, shared_bytes=SMALLEST))


def assert_fits_and_loads_ahead(compiled):
    for kernel in compiled.kernels:
        assert kernel.plan.shared_bytes <= SMALLEST
        assert "cp.async" in kernel.asm and "retry" not in [note.topic for note in kernel.notes]


@pytest.mark.parametrize("head", [64, 128, 256])
def test_attention(head):
    @tile.op
    def attend(q: In[B, H, M, K], o: Out[B, H, M, K]):
        ops.attention(q, q, q, causal=True, out=o)

    assert_fits_and_loads_ahead(attend.compile(*[tile.like((1, 8, 8192, head), tile.f16)] * 2, target="sm_80"))


@pytest.mark.parametrize("dtype", [tile.bf16, tile.f32, tile.f64])
def test_matmul(dtype):
    @tile.op
    def multiply(a: In[M, K], b: In[K, N], c: Out[M, N]):
        ops.matmul(a, b, out=c)

    assert_fits_and_loads_ahead(multiply.compile(*[tile.like((4096, 4096), dtype)] * 3, target="sm_80"))
