"""Every way in which `ops.matmul` may tile a product gives the same answer."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_same, poisoned, small_ints, wide

from tilec import tile
from tilec.ops import products
from tilec.ops.tilings import Tiling, table, tilings
from tilec.targets.target import SM_90A

SOME = [Tiling(16, 64, 256, (("cluster", 1),), 3), Tiling(128, 176, 64), Tiling(64, 64, 64, (), 8)]


@pytest.mark.parametrize("tiling", [*SOME, *(pytest.param(each, marks=pytest.mark.long) for each in table()[0])])
def test_any_tiling_is_exact(run, rng, monkeypatch, tiling):
    monkeypatch.setattr(products, "tilings", lambda *_: [tiling])
    a, b, c = small_ints(rng, (150, 328)), small_ints(rng, (328, 200)), poisoned((150, 200))
    run(tile.op(products.tunable_matmul.__wrapped__), a, b, c)
    assert_same(c, wide(a) @ wide(b))


@pytest.mark.parametrize("m, n, k, order", [(130, 264, 501, "C"), (131, 263, 504, "F"), (130, 263, 501, "F")])
def test_operands_off_sixteen_bytes_are_copied_and_then_take_the_copy_engine(run, rng, m, n, k, order):
    a, b, c = np.array(small_ints(rng, (m, k)), order=order), small_ints(rng, (k, n)), poisoned((m, n))
    run(products.tunable_matmul, a, b, c)
    assert_same(c, wide(a) @ wide(b))
    assert "stays in order" not in str(products.tunable_matmul.compile(a, b, c, target="sm_90a").explain())


def test_few_tiles_split_a_long_sum_and_many_do_not():
    assert tilings((64, 64), 16384, tile.bf16, SM_90A)[0].splits > 1
    assert tilings((8192, 8192), 16384, tile.bf16, SM_90A)[0].splits == 1
    assert all(way.splits == 1 for way in tilings((2, 64, 64), 16384, tile.bf16, SM_90A))


def test_a_padded_product_needs_no_copy_by_lanes():
    square = tile.like((512, 512), bfloat16)
    assert "cp.async.cg" not in products._plain.compile(square, square, square, BM=128, BN=256, BK=64).asm
