"""Memory follows the work that a launch does, and not the size of its grid or the span of its arguments."""

import mmap
import tracemalloc

import numpy as np
from sim.harness import DATA, aligned, handwritten_gemm, run


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_ten_times_the_work_needs_no_more_than_ten_times_the_memory():
    text = (DATA / "handwritten_gemm.ptx").read_text()
    handwritten_gemm(text, 256, 256, 64, 2)
    small, large = (peak_bytes(lambda m=m: handwritten_gemm(text, m, 256, 256, 2)) for m in (256, 2560))
    assert large < 10 * small


def test_a_grid_of_many_small_blocks():
    out = aligned(np.zeros(65600), np.uint32)
    body = "mad.wide.u32 %d0, %k, 4, %a; @%first st.global.b32 [%d0], %k;"
    assert peak_bytes(lambda: run(body, out, blocks=len(out), threads=128, shared=0)) < 32 << 20
    np.testing.assert_array_equal(out, np.arange(len(out)))


def test_only_the_touched_part_of_a_wide_view_is_shadowed():
    view = np.frombuffer(mmap.mmap(-1, 1 << 30), np.uint32)[:: 1 << 23]
    assert peak_bytes(lambda: run("mad.wide.u32 %d0, %t, 0x2000000, %a; st.global.b32 [%d0], %t;", view)) < 32 << 20
    np.testing.assert_array_equal(view, np.arange(32))
