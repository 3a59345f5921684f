"""The PTX of every elementwise kind assembles, and agrees with the reference on the simulator."""

import numpy as np
import pytest
from backends.edge_values import (
    ARITHMETIC_DTYPES,
    DTYPES,
    assert_agrees,
    assert_identical,
    binary_operands,
    conversion_operands,
    edges,
    kinds_of,
    unary_operands,
)
from backends.ptx_lanes import SM_80, SM_90A, TARGETS, Lanes, opcodes, target_id

from tilec import numerics
from tilec.backends.nvidia.assembler import assemble
from tilec.dtypes import bf16, bool_, f16, f32, f64, i32, i64, u32, u64

CASES = [*((SM_90A, dtype) for dtype in ARITHMETIC_DTYPES), (SM_80, bf16), (SM_80, f16), (SM_80, f32)]


@pytest.mark.parametrize("arity", [1, 2])
@pytest.mark.parametrize(("target", "dtype"), CASES, ids=target_id)
def test_every_kind(target, dtype, arity):
    operands = [unary_operands(dtype)] if arity == 1 else binary_operands(dtype)
    lanes = Lanes(target, len(operands[0]), run=2 if dtype.bits == 16 else 1)
    loaded = [lanes.load(x, dtype) for x in operands]
    results = {k: lanes.store(*(lanes.emit.apply(k, *args) for args in zip(*loaded))) for k in kinds_of(dtype, arity)}
    lanes.launch()
    for kind, got in results.items():
        assert_agrees(got, kind, dtype, *operands)
    assert assemble(lanes.text, target).binary


@pytest.mark.parametrize("dtype", ARITHMETIC_DTYPES, ids=str)
def test_a_constant_on_either_side(dtype):
    values = edges(dtype)
    numbers = [0, 1, -1, 2, 3, 4, -8, 7, 40, dtype.min, dtype.max] + [-0.0, 0.5, np.inf, np.nan] * dtype.is_float
    lanes, results = Lanes(SM_90A, len(values)), []
    (x,) = lanes.load(values, dtype)
    for kind in kinds_of(dtype, 2):
        loops = kind == "pow" or (dtype.is_float and kind in ("mod", "floordiv"))
        for number in numbers[:: 7 if loops and kind != "pow" else 1]:
            constant, same = lanes.emit.constant(number, dtype), np.full_like(values, numerics.to_array(number, dtype))
            results.append((lanes.store(lanes.emit.apply(kind, x, constant)), kind, values, same))
            if not loops or number == 2:
                results.append((lanes.store(lanes.emit.apply(kind, constant, x)), kind, same, values))
        results.append((lanes.store(lanes.emit.apply(kind, x, x)), kind, values, values))
    lanes.launch()
    for got, kind, a, b in results:
        assert_agrees(got, kind, dtype, a, b)
    assert assemble(lanes.text, SM_90A).binary


@pytest.mark.parametrize("dtype", [d for d in ARITHMETIC_DTYPES if d.is_integer], ids=str)
def test_division_by_constants_where_the_quotient_steps(dtype):
    divisors = [d for d in (3, 7, 10, 127, 641, 2**31 - 1, 2**32 + 1) if d < dtype.max] + [
        dtype.max,
        dtype.max // 2 + 2,
    ]
    multiples = [limit // d * d for d in divisors for limit in (dtype.max, dtype.min, d)]
    steps = [numerics.to_array(multiple + near, dtype) for multiple in multiples for near in (-1, 0, 1)]
    values = np.concatenate([steps, unary_operands(dtype)])
    lanes = Lanes(SM_90A, len(values))
    (x,) = lanes.load(values, dtype)
    results = [(lanes.store(lanes.emit.apply(k, x, d)), k, d) for k in ("floordiv", "mod") for d in divisors]
    lanes.launch()
    for got, kind, divisor in results:
        assert_agrees(got, kind, dtype, values, np.full_like(values, divisor))
    assert not any(opcode.startswith("div") for opcode in opcodes(lanes.emit))
    assert assemble(lanes.text, SM_90A).binary


@pytest.mark.parametrize("wide", [i64, u64], ids=str)
@pytest.mark.parametrize("narrow", [i32, u32], ids=str)
def test_arithmetic_on_widened_integers(narrow, wide):
    operands = binary_operands(narrow)
    a, b = (numerics.convert(x, narrow, wide) for x in operands)
    lanes = Lanes(SM_90A, len(a))
    emit = lanes.emit
    x, y = (emit.convert(lanes.load(values, narrow)[0], wide) for values in operands)
    results = [(lanes.store(emit.apply(kind, x, y)), kind, b) for kind in kinds_of(wide, 2)]
    for number in 5, -5, 2**31, 2**32:
        same = np.full_like(a, numerics.to_array(number, wide))
        results += [(lanes.store(emit.apply(kind, x, number)), kind, same) for kind in ("mul", "lt", "floordiv", "mod")]
    chains = [lanes.store(emit.apply("add", emit.apply("mul", emit.apply("mul", x, c), c), y)) for c in (6, 2**16)]
    back = [lanes.store(emit.convert(x, dtype)) for dtype in (i32, f32)]
    lanes.launch()
    for got, kind, other in results:
        assert_agrees(got, kind, wide, a, other)
    for got, factor in zip(chains, (36, 2**32)):
        np.testing.assert_array_equal(got, a * factor + b)
    for got, dtype in zip(back, (i32, f32)):
        np.testing.assert_array_equal(got, numerics.convert(a, wide, dtype))


@pytest.mark.parametrize("target", TARGETS, ids=target_id)
def test_select_and_shuffle_move_every_dtype(target):
    lanes, results = Lanes(target, 128), []
    emit, index = lanes.emit, np.arange(128)
    (condition,) = lanes.load(index % 3 == 0, bool_)
    for dtype in DTYPES:
        values = np.resize(conversion_operands(dtype)[::-1], 128)
        (x,) = lanes.load(values, dtype)
        other = emit.shuffle(x, emit.apply("sub", 31, emit.lane()))
        got = lanes.store(emit.apply("select", condition, emit.shuffle_xor(x, 5), other))
        results.append((got, np.where(index % 3 == 0, values[index ^ 5], values[index ^ 31]), dtype))
    lanes.launch()
    for got, expected, dtype in results:
        assert_identical(got, expected, dtype, dtype)
    assert assemble(lanes.text, target).binary


def test_f64_power_keeps_its_accuracy_when_the_result_is_huge(rng):
    base = np.exp(rng.uniform(-1, 1, 2048))
    exponent = rng.uniform(-700, 700, 2048) / np.log(base)
    lanes = Lanes(SM_90A, 2048)
    got = lanes.store(lanes.emit.apply("pow", *lanes.load(base, f64), *lanes.load(exponent, f64)))
    lanes.launch()
    assert_agrees(got, "pow", f64, base, exponent)


def cost(dtype, compute, run=1):
    """The opcodes that a computation adds to a kernel which only copies."""
    counts = []
    for function in compute, lambda emit, x: x:
        lanes = Lanes(SM_90A, 128, run)
        lanes.store(*(function(lanes.emit, x) for x in lanes.load(edges(dtype), dtype)))
        counts.append(opcodes(lanes.emit))
    return counts[0] - counts[1]


def test_the_common_operations_are_short():
    assert cost(i32, lambda e, x: e.apply("floordiv", x, 8)) == {"shr.s32": 1}
    assert cost(i32, lambda e, x: e.apply("mod", x, 8)) == {"and.b32": 1}
    assert cost(i32, lambda e, x: e.apply("urem", e.apply("udiv", x, 4), 8)) == {"shr.u32": 1, "and.b32": 1}
    assert cost(i32, lambda e, x: e.apply("sub", e.apply("add", 3, x), 5)) == {"add.s32": 1}
    assert cost(f32, lambda e, x: e.apply("add", e.apply("mul", x, x), 1)) == {"mul.f32": 1, "add.f32": 1}
    assert cost(f32, lambda e, x: e.apply("exp2", x)) == {"ex2.approx.ftz.f32": 1}
    assert cost(f32, lambda e, x: e.apply("erf", x)).total() <= 20
    assert cost(f32, lambda e, x: e.apply("div", x, e.convert(e.lane(), f32)), run=4)["rcp.approx.f32"] == 1


@pytest.mark.parametrize("dtype", [f16, bf16], ids=str)
def test_sixteen_bit_operations_work_on_whole_words(dtype):
    added = cost(dtype, lambda e, x: e.apply("max", e.apply("mul", x, x), 0), run=8)
    assert added == {f"mul.rn.{dtype}x2": 4, f"max.NaN.{dtype}x2": 4, "mov.b32": 1}
