"""The PTX of every conversion and bit cast assembles, and agrees with the reference on the simulator."""

import numpy as np
import pytest
from backends.edge_values import DTYPES, assert_identical, conversion_operands, edges
from backends.ptx_lanes import SM_80, SM_90A, TARGETS, Lanes, opcodes, target_id

from tilec import numerics
from tilec.backends.nvidia.assembler import assemble
from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.dtypes import bf16, bool_, e2m1, e4m3, e5m2, f16, f32, f64, i4, i8, i16, i32, i64, tf32, u8, u16, u32

# Only these sources take another way on sm_80, or lead to a target that does.
CASES = [*((SM_90A, dtype) for dtype in DTYPES), *((SM_80, dtype) for dtype in (f32, f64, i32, e4m3, e5m2))]
PACKED = [bool_, i4, i8, u8, i16, u16, f16, bf16, e4m3, e2m1, f32, tf32, i64, f64]


@pytest.mark.parametrize(("target", "source"), CASES, ids=target_id)
def test_every_conversion(target, source):
    values = conversion_operands(source)
    lanes = Lanes(target, len(values))
    (x,) = lanes.load(values, source)
    converted = {dtype: lanes.emit.convert(x, dtype) for dtype in DTYPES}
    results = {dtype: lanes.store(y) for dtype, y in converted.items()}
    widened = {dtype: lanes.store(lanes.emit.convert(y, i64)) for dtype, y in converted.items() if dtype.is_integer}
    alike = [dtype for dtype in DTYPES if dtype.bits == source.bits and dtype is not bool_]
    views = {dtype: lanes.store(lanes.emit.bitcast(x, dtype)) for dtype in alike}
    lanes.launch()
    for dtype, got in results.items():
        assert_identical(got, numerics.convert(values, source, dtype), dtype, f"{source} to {dtype}", values)
    for dtype, got in widened.items():  # A store would hide stray high bits.
        np.testing.assert_array_equal(got, results[dtype].astype(np.int64), f"{source} to {dtype}")
    for dtype, got in views.items():
        assert got.tobytes() == numerics.bitcast(values, source, dtype).tobytes(), f"{source} as {dtype}"
    if not source.is_storage or source in (tf32, e4m3, e5m2, e2m1, i4):
        assert assemble(lanes.text, target).binary


@pytest.mark.parametrize("target", TARGETS, ids=target_id)
@pytest.mark.parametrize("run", [2, 8])
@pytest.mark.parametrize("source", [f32, bf16, f16, e4m3, e5m2, i8, u8, i16, u16, i4, bool_], ids=str)
def test_conversions_of_vectors(target, source, run):
    values = conversion_operands(source)
    lanes = Lanes(target, len(values), run)
    loaded = lanes.load(values, source)
    results = {dtype: lanes.store(*(lanes.emit.convert(x, dtype) for x in loaded)) for dtype in [*PACKED, e5m2]}
    lanes.launch()
    for dtype, got in results.items():
        assert_identical(got, numerics.convert(values, source, dtype), dtype, f"{source} to {dtype}", values)


@pytest.mark.parametrize("dtype", PACKED, ids=str)
def test_packing_takes_elements_from_anywhere(dtype, rng):
    values = rng.choice(conversion_operands(dtype), (128, 16))
    lanes = Lanes(SM_90A, values.size, run=16)
    emit, results = lanes.emit, []
    pool = [*lanes.load(values.ravel(), dtype), emit.constant(1, dtype)]
    values = np.column_stack([values, np.full(128, numerics.to_array(1, dtype))])
    for order in [*rng.integers(0, 17, (6, 16)), [16] * 16, [16, 0] * 8]:
        picked = [pool[i] for i in order]
        again = [*emit.unpack(emit.pack(picked[:3]), dtype, 3), *emit.unpack(emit.pack(picked[3:]), dtype, 13)]
        results += [(lanes.store(*each), values[:, order].ravel()) for each in (picked, again)]
    last = lanes.store(*emit.pack(pool[:1])[-1:] * 16)
    lanes.launch()
    for got, expected in results:
        assert got.tobytes() == expected.tobytes()
    assert dtype.bytes >= 4 or (last >> 8 * dtype.bytes == 0).all()
    assert assemble(lanes.text, SM_90A).binary


@pytest.mark.parametrize("dtype", [i8, u8, i16, f16, bf16, e4m3, f32, f64], ids=str)
def test_packing_what_was_unpacked_is_free(dtype):
    emit = PtxEmitter(SM_90A, 4)
    words = [emit.parameter(u32) for _ in range(4)]
    assert emit.pack(emit.unpack(words, dtype, 16 // dtype.bytes)) == words


@pytest.mark.parametrize(
    ("source", "dtype", "expected"),
    [
        (f32, bf16, {"cvt.rn.bf16x2.f32": 4}),
        (f32, f16, {"cvt.rn.f16x2.f32": 4}),
        (f32, e4m3, {"cvt.rn.satfinite.e4m3x2.f32": 4, "mov.b32": 2}),
        (bf16, f32, {"shl.b32": 4, "and.b32": 4}),
        (e4m3, f16, {"cvt.rn.f16x2.e4m3x2": 4, "mov.b32": 2}),
    ],
    ids=target_id,
)
def test_vectors_convert_in_pairs(source, dtype, expected):
    emit = PtxEmitter(SM_90A, 4)
    values = emit.unpack([emit.parameter(u32) for _ in range(2 * source.bytes)], source, 8)
    emit.effect("keep", emit.pack([emit.convert(x, dtype) for x in values]))
    assert {k: n for k, n in opcodes(emit).items() if k not in ("keep", "ret", "ld.param.u32")} == expected


def test_constants_convert_as_registers_do():
    values = edges(f32)
    lanes = Lanes(SM_90A, 1)
    results = [
        (lanes.store(lanes.emit.convert(lanes.emit.constant(x.item(), f32), dtype)), x, dtype)
        for x in values[::3]
        for dtype in PACKED
    ]
    lanes.launch()
    for got, x, dtype in results:
        assert_identical(got, numerics.convert(np.array([x]), f32, dtype), dtype, f"{x} to {dtype}")


def test_a_constant_nan_keeps_its_bits():
    emit = PtxEmitter(SM_90A, 4)
    assert emit.bitcast(emit.bitcast(emit.constant(-2, i32), f32), i32).constant == -2
