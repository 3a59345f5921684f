"""`ops.matmul` against NumPy in f64."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from ops.calls import call
from support import assert_close, assert_same, long, normal, poisoned, small_ints, wide

from tilec import ops, tile


@pytest.mark.parametrize(
    "left, right, dtype",
    [
        ((70, 136), (136, 72), bfloat16),
        ((2, 1, 9, 17), (3, 17, 5), np.float16),
        ((33, 20), (2, 20, 7), np.float32),
        ((9, 20), (20, 7), np.float64),
        ((0, 8), (8, 8), bfloat16),
        ((8, 0), (0, 8), bfloat16),
        long((8, 8), (8, 0), bfloat16),
        long((0, 4, 8), (1, 8, 8), bfloat16),
        long((1, 1), (1, 1), np.float16),
        long((3, 130, 64), (64, 264), np.float16),
        long((1, 3, 2, 8, 16), (2, 1, 2, 16, 8), bfloat16),
        long((1500, 8), (8, 1400), bfloat16),
        long((2048, 8), (8, 2040), bfloat16),
    ],
    ids=str,
)
def test_products_of_small_integers_are_exact(run, rng, left, right, dtype):
    a, b = small_ints(rng, left, dtype), small_ints(rng, right, dtype)
    got, expected = call(run, ops.matmul, a, b), (wide(a) @ wide(b)).astype(dtype)
    assert got.dtype == dtype and got.shape == expected.shape
    assert_same(got, expected)


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-6), (np.float64, 1e-14)])
def test_wide_floats_keep_their_precision(run, rng, dtype, tolerance):
    a, b = normal(rng, (9, 20), dtype), normal(rng, (20, 7), dtype)
    assert_close(call(run, ops.matmul, a, b), wide(a) @ wide(b), tolerance)


def test_tf32_rounds_the_operands_to_ten_bits(run, rng):
    a, b = small_ints(rng, (40, 36), np.float32), small_ints(rng, (36, 24), np.float32)
    assert_same(call(run, ops.matmul, a * np.float32(1 + 2**-13), b, tf32=True), wide(a) @ wide(b))


def test_transposed_operands_into_part_of_a_wider_array(run, rng):
    a, b, around = small_ints(rng, (24, 40)).T, small_ints(rng, (16, 24)).T, poisoned((40, 20))
    call(run, ops.matmul, a, b, out=around[:, 1:17])
    assert_same(around, np.pad(wide(a) @ wide(b), ((0, 0), (1, 3)), constant_values=np.nan))


A = np.ones((4, 4), np.float16)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: ops.matmul(A, None), "`b`"),
        (lambda: ops.matmul(A, A.astype(np.float32)), "must both be"),
        (lambda: ops.matmul(A.astype(np.int32), A.astype(np.int32)), "must both be"),
        (lambda: ops.matmul(A, A, tf32=True), "for f32 operands"),
        (lambda: ops.matmul(A, A[0]), "at least two axes"),
        (lambda: ops.matmul(A, A[:3]), "`b` has the shape"),
        (lambda: ops.matmul(np.stack([A] * 2), np.stack([A] * 3)), "do not broadcast"),
        (lambda: ops.matmul(A, A, out=A[:3].copy()), "`out` must have the shape"),
        (lambda: ops.matmul(A, A, out=A), "shares elements"),
        (lambda: ops.matmul(A, A, out=A.astype(np.int32)), "`out`"),
    ],
)
def test_bad_arguments(attempt, message):
    with pytest.raises(tile.ArgumentError, match=message):
        attempt()
