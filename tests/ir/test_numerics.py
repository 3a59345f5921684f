"""Conversions and arithmetic, against exact rational arithmetic and ml_dtypes."""

import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

from tilec import dtypes, numerics
from tilec.dtypes import bf16, bool_, e4m3, e5m2, e8m0, f16, f32, f64, i8, i16, i32, i64, tf32, u8, u32, u64
from tilec.errors import CompileError

pytestmark = pytest.mark.filterwarnings("error")
ALL = list(dtypes.BY_NAME.values())
NARROW = [d for d in ALL if d.is_float and d.bits <= 8]
INTEGERS = [d for d in ALL if d.is_integer and not d.is_storage]


def nearest(value, dtype):
    exponent = max(math.floor(math.log2(abs(value))), 1 - dtype.bias)
    unit = Fraction(2) ** (exponent - dtype.mantissa_bits)
    return float(round(Fraction(value) / unit) * unit)


@pytest.mark.parametrize("dtype", [d for d in NARROW if d.numpy != d.carrier], ids=repr)
def test_codes_mean_what_ml_dtypes_says(dtype):
    codes = np.arange(2**dtype.bits, dtype=np.uint8)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(numerics.convert(codes, dtype, f64), codes.view(dtype.numpy).astype(np.float64))
    assert dtypes.from_numpy(dtype.numpy) is dtype


@pytest.mark.parametrize("dtype", [d for d in NARROW if d is not e8m0], ids=repr)
def test_narrow_floats_round_to_the_even_code_and_saturate(dtype):
    values = numerics.code_values(dtype)[: 2 ** (dtype.bits - 1)]
    values = values[np.isfinite(values)]
    ties, lower = (values[:-1] + values[1:]) / 2, np.arange(len(values) - 1)
    for x, codes in (ties, lower + lower % 2), (np.nextafter(ties, 0), lower), (np.nextafter(ties, 1e99), lower + 1):
        np.testing.assert_array_equal(numerics.convert(x, f64, dtype), codes)
    assert [numerics.exact(x, dtype) for x in (math.inf, -1e300)] == [dtype.max, dtype.min]
    nan = numerics.exact(math.nan, dtype)
    assert nan == dtype.max if dtype.specials == "finite" else math.isnan(nan)


def test_e8m0_rounds_the_magnitude_down():
    x = np.array([0, 1, 1.99, -2, np.inf, np.nan, 2.0**-127], np.float32)
    assert numerics.convert(x, f32, e8m0).tolist() == [0, 127, 127, 128, 254, 255, 0]


@pytest.mark.parametrize("target", [f16, bf16, tf32, f32], ids=repr)
def test_nothing_is_rounded_twice(target):
    for odd in (1, 3):
        tie = 1 + odd * 2.0 ** -(target.mantissa_bits + 1)
        for x in (tie, math.nextafter(tie, 0), math.nextafter(tie, 2), -math.nextafter(tie, 2)):
            assert numerics.convert_scalar(x, f64, target) == nearest(x, target)
        for n in (int(tie * 2**62) * sign + nudge for nudge in (-1, 0, 1) for sign in (1, -1) if target is not f16):
            assert numerics.convert_scalar(n, i64, target) == numerics.exact(n, target) == nearest(n, target)


@pytest.mark.parametrize("target", [d for d in ALL if d.is_integer], ids=repr)
def test_floats_saturate_and_integers_wrap(target):
    x = np.array([np.nan, np.inf, -np.inf, 1e30, 1.9, -0.9])
    assert numerics.convert(x, f64, target).tolist() == [0, target.max, target.min, target.max, 1, 0]
    n = np.arange(-300, 300)
    wrapped = [(k - target.min) % 2**target.bits + target.min for k in n.tolist()]
    assert numerics.convert(n, i64, target).tolist() == wrapped


def test_every_pair_of_types_converts():
    for source in ALL:
        for target in ALL:
            for shape in (), (2,):
                zero = numerics.convert(np.zeros(shape, source.carrier), source, target)
                assert (zero.dtype, zero.shape) == (target.carrier, shape)


@pytest.mark.parametrize("dtype", INTEGERS, ids=repr)
def test_arrays_and_python_integers_agree(dtype):
    edges = {
        dtype.min,
        dtype.max,
        *(numerics.exact(n, dtype) for n in (-7, -1, 0, 1, 2, 5, dtype.bits, dtype.bits - 1)),
    }
    a, b = (x.ravel() for x in np.meshgrid(*[np.array(sorted(edges), dtype.carrier)] * 2))
    for kind in ("add", "sub", "mul", "floordiv", "mod", "shl", "shr", "min", "lt", "xor", "pow", "neg", "abs", "not"):
        arrays = (a, b)[: numerics.arity(kind, dtype)]
        expected = [numerics.apply_scalar(kind, dtype, *row) for row in zip(*(x.tolist() for x in arrays))]
        assert numerics.apply(kind, dtype, *arrays).tolist() == expected, kind


@pytest.mark.parametrize(
    "kind, dtype, args, expected",
    [
        ("add", bf16, (256.0, 1.0), 256.0),
        ("add", f16, (65504.0, 16.0), math.inf),
        ("max", f32, (1.0, math.nan), math.nan),
        ("max", f32, (0.0, -0.0), 0.0),
        ("min", bf16, (0.0, -0.0), -0.0),
        ("mod", f32, (-7.0, 2.0), 1.0),
        ("div", f64, (1.0, 0.0), math.inf),
        ("erf", f32, (math.inf,), 1.0),
        ("floordiv", i32, (-7, 0), 0),
        ("shr", i8, (-5, 99), -1),
        ("pow", i32, (-1, -3), -1),
        ("pow", i32, (2, -1), 0),
        ("select", e5m2, (True, math.inf, 1.0), math.inf),
    ],
)
def test_corners(kind, dtype, args, expected):
    assert repr(numerics.apply_scalar(kind, dtype, *args)) == repr(expected)


@pytest.mark.parametrize(
    "a, b, expected",
    [(i8, i16, i16), (u8, i8, i16), (u32, i32, i64), (u8, i32, i32), (u64, i8, None), (i64, f16, f16), (f16, bf16, f32),
     (f32, f64, f64), (bool_, i8, i32), (bool_, i32, i32), (bool_, f16, f16), (e4m3, f32, None)],
)  # fmt: skip
def test_promotion(a, b, expected):
    assert dtypes.promote(a, b) is dtypes.promote(b, a) is expected


def test_there_is_one_object_for_each_type():
    assert dtypes.float_type(2, 1) is dtypes.e2m1
    assert dtypes.float_type(4, 3).max == 480
    assert copy.deepcopy(f32) is pickle.loads(pickle.dumps(f32)) is f32
    with pytest.raises(CompileError, match="no float_type"):
        dtypes.float_type(5, 3)
