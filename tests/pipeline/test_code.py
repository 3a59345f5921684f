"""The code that ordinary kernels compile to."""

import re

import pytest
from pipeline.kernels import K, M, N, matmul, square, texts

from tilec import tile
from tilec.backends.nvidia.assembler import assemble
from tilec.compiler import PASSES, compile_kernel
from tilec.ir.parser import parse_kernel
from tilec.options import Options
from tilec.targets.target import target_named
from tilec.tile import In, InOut, Out, bf16, f16, f32, i32


@pytest.mark.parametrize("dtype, strides", [(bf16, (4096, 1)), (f16, (1, 4096))])
def test_the_plain_product_takes_the_fast_road(dtype, strides):
    a, _, c = square(dtype)
    compiled = matmul.compile(a, tile.like((4096, 4096), dtype, strides=strides), c, target="sm_90a")
    for part in "m64n256k16", "multicast::cluster", "setmaxnreg", "stmatrix", "global.shared::cta.bulk_group":
        assert part in compiled.asm
    assert not re.search(r"(ld|st)\.global", compiled.asm)
    assert (compiled.plan.cluster, compiled.plan.persistent, compiled.plan.threads) == (2, True, 384)
    assert (compiled.assembly.spill_bytes, compiled.assembly.warnings) == (0, ())


def test_ampere_keeps_copies_in_flight_with_one_role():
    compiled = matmul.compile(*square(), target="sm_80")
    for part in "mma.sync", "ldmatrix", "cp.async.cg", "cp.async.wait_group 1":
        assert part in compiled.asm
    assert (compiled.plan.threads, compiled.assembly.spill_bytes) == (256, 0)


def test_amperes_code_does_not_spill_on_a_later_chip():
    a, _, c = square()
    compiled = matmul.compile(a, tile.like((4096, 4096), a.dtype, strides=(1, 4096)), c, target="sm_80")
    assert assemble(compiled.asm, target_named("sm_90a")).spill_bytes == 0


@pytest.mark.parametrize("target", ["sm_90a", "sm_80"])
def test_compiling_resumes_from_the_text_of_any_stage(target):
    compiled = matmul.compile(*square(), target=target)
    assert list(compiled.stages) == ["frontend", *PASSES]
    for stage, text in compiled.stages.items():
        assert compile_kernel(parse_kernel(text), target_named(target), Options(), stage).asm == compiled.asm


def test_pins_are_kept():
    compiled = matmul.with_options(stages=3, warps=16, cluster=1).compile(*square(), target="sm_90a")
    assert "3 slots" in texts(compiled, "load")
    assert (compiled.plan.threads, compiled.plan.cluster) == (640, 1)


def test_too_many_stages_are_refused_at_the_load():
    with pytest.raises(tile.CompileError, match=r"(?s)shared memory is \d+ KiB over.*a\[m, k\].*stages=8"):
        matmul.with_options(stages=8).compile(*square(), target="sm_90a")


def test_a_cluster_with_nothing_to_share_is_refused():
    @tile.kernel
    def copy(x: In[N], y: Out[N]):
        for n in tile.grid(tile.tiles(N, 64)):
            y[n] = x[n]

    with pytest.raises(tile.CompileError, match="cluster=2"):
        copy.with_options(cluster=2).compile(*[tile.like(64, f32)] * 2, target="sm_90a")


def test_a_tile_beyond_the_registers_is_refused():
    with pytest.raises(tile.CompileError, match=r"(?s)does not fit the registers.*smaller tiles"):
        matmul.compile(*square(), target="sm_90a", BM=1024, BN=1024, BK=16)


def test_rings_that_overflow_fall_back_to_the_base_road():
    @tile.kernel
    def many(a: In[8, 128, 128], b: In[8, 128, 128], c: Out[128, 128]):
        for _ in tile.grid(1):
            acc = tile.zeros((128, 128), f32)
            for i in tile.static_range(8):
                acc += a[i] @ b[i]
            c[:, :] = acc

    stack = tile.like((8, 128, 128), bf16)
    compiled = many.compile(stack, stack, tile.like((128, 128), f32), target="sm_90a")
    assert "so none does" in texts(compiled, "retry")


def test_a_gather_in_a_loop_of_products_runs_ahead():
    @tile.kernel
    def chosen(a: In[M, K], rows: In[N, i32], b: In[K, 64], c: Out[N, 64]):
        for n in tile.grid(tile.tiles(N, 64)):
            acc = tile.zeros((n, 64), f32)
            for k in tile.tiles(K, 64):
                acc += a[rows[n], k] @ b[k, :]
            c[n, :] = acc

    arguments = tile.like((99, 256), bf16), tile.like(70, i32), tile.like((256, 64), bf16), tile.like((70, 64), f32)
    for target in "sm_90a", "sm_80":
        assert re.search(
            r"a comes by cp.async into [2-8] slots", texts(chosen.compile(*arguments, target=target), "load")
        )


@pytest.mark.parametrize("length", [2**20, 2**20 + 1])
def test_accesses_are_sixteen_bytes_even_with_a_ragged_end(length):
    @tile.kernel
    def add(a: In[N], b: In[N], c: Out[N]):
        for n in tile.grid(tile.tiles(N, 2048)):
            c[n] = a[n] + b[n]

    asm = add.compile(*[tile.like(length, bf16)] * 3, target="sm_90a").asm
    assert len(re.findall(r"ld\.global\S*\.v4", asm)) == 4
    assert len(re.findall(r"st\.global\S*\.v4", asm)) == 2


@pytest.mark.parametrize("shift, barriers", [(0, 0), (1, 1)])
def test_only_stores_that_may_overlap_are_parted(shift, barriers):
    @tile.kernel
    def fill(y: InOut[N], *, SHIFT):
        for _ in tile.grid(1):
            for i in range(N // 1024):
                y[tile.span(i * (1024 - SHIFT), N, 1024)] = i.to(f32)

    assert fill.compile(tile.like(8192, f32), target="sm_90a", SHIFT=shift).asm.count("bar.sync") == barriers
