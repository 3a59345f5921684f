"""Programs on chiplets, tiles on banks, and what AMD's chips refuse or leave out."""

import itertools

import numpy as np
import pytest
from conformance.common import matmul

from benchmarks.amd_report import write_report
from tilec import tile
from tilec.ir.builder import Builder
from tilec.ir.host import compile_expressions, host_expression
from tilec.ir.ops import Scalar
from tilec.language.specialisation import tensor_type
from tilec.layouts.phases import Touch, find_swizzle
from tilec.passes.chiplets import RUN, by_chiplet
from tilec.targets.banks import phase_of
from tilec.targets.target import GFX942, GFX950
from tilec.tile import In

N = tile.dims("N")


@pytest.mark.parametrize("total", [1, 7, 8, 61, 512, 1027])
def test_each_program_runs_once_and_neighbours_share_a_chiplet(total):
    build = Builder([])
    number = by_chiplet(build, build(Scalar("block", tile.i32)), build.constant(total, tile.i64), 8)
    evaluate = compile_expressions([host_expression(number)])
    programs = [evaluate({("scalar", "block"): block})[0] for block in range(total)]
    assert sorted(programs) == list(range(total))
    chiplets = np.argsort(programs) % 8
    assert len(list(itertools.groupby(chiplets))) <= total // RUN + 8


@pytest.mark.parametrize("target", [GFX942, GFX950], ids=lambda target: target.name)
@pytest.mark.parametrize("width, size", [(128, 16), (64, 16), (128, 8), (32, 8)])
def test_a_swizzle_is_one_to_one_and_parts_the_lanes_of_a_phase(target, width, size):
    lanes, line = phase_of(target, size, reads=True)
    offsets = tuple(lane % 16 * width + lane // 16 * size for lane in lanes)
    swizzle = find_swizzle((Touch(offsets, size, line),))
    assert len({swizzle(offset) % line // size for offset in offsets}) == len(lanes)
    assert sorted(map(swizzle, range(swizzle.period * 2))) == list(range(swizzle.period * 2))


@pytest.mark.parametrize(
    "shape, strides, sprawling",
    [
        ((2**15, 2**15 - 8), (2**15, 1), False),
        ((2**15, 2**15), (2**15, 1), True),
        ((4, 64), (-64, 1), True),
        ((4, 64), (8, 1), True),
        ((1, 64), (-8, 1), False),
    ],
)
def test_only_compact_tensors_get_32_bit_offsets(shape, strides, sprawling):
    assert tensor_type(tile.f16, "in", shape, strides, 0).sprawling == sprawling


def test_rows_that_overlap_or_lie_far_apart_are_read_rightly(rng):
    line, b = rng.integers(-3, 4, 2048).astype(np.float16), rng.integers(-3, 4, (64, 16)).astype(np.float16)
    far = np.zeros(2**29 + 64, np.float16)  # untouched pages cost nothing
    far[:64], far[-64:] = line[:64], line[64:128]
    for source, shape, stride in (line, (70, 64), 16), (far, (2, 64), 2**30):
        a, c = np.lib.stride_tricks.as_strided(source, shape, (stride, 2)), np.zeros((shape[0], 16), np.float32)
        with tile.simulate("gfx950"):
            matmul(a, b, c)
        np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


def test_more_waves_than_a_block_has_are_refused():
    matrix = tile.like((64, 64), tile.f16)
    with pytest.raises(tile.CompileError, match=r"warps=32 .* at most 16"):
        matmul.with_options(warps=32).compile(matrix, matrix, matrix, target="gfx942")


def test_printing_compiles_with_a_warning():
    @tile.kernel
    def noisy(x: In[N]):
        for i in tile.grid(N):
            tile.print("x", x[i])

    with pytest.warns(UserWarning, match="tile.print prints nothing on gfx942"):
        assert "s_endpgm" in noisy.compile(tile.like(4, tile.f32), target="gfx942").asm


def test_the_report_goes_on_past_a_step_that_fails(tmp_path):
    steps = {"Crash": ["-c", "print('before'); exit(3)"], "Fine": ["-c", "print('after')"]}
    assert write_report(tmp_path / "report.md", "a stand-in", steps, seconds=60) == 1
    text = (tmp_path / "report.md").read_text()
    assert all(part in text for part in ("## Crash: FAILED with status 3", "    before", "## Fine: passed", "llvmlite"))
