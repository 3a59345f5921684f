"""Products and tensor copies, with operands placed element by element as the PTX manual describes."""

import ml_dtypes
import numpy as np
import pytest
from sim.harness import aligned, run, tensor_map

TYPES = {"f16": "f2", "bf16": ml_dtypes.bfloat16, "tf32": "f4", "f32": "f4", "f64": "f8", "s8": "i1", "u8": "u1"}
TYPES |= {"s32": "i4", "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}
rng = np.random.default_rng(0)


def swizzle(offset, width):
    return offset ^ (offset // 128 % max(width // 16, 1) * 16)


def accumulator_places(threads, columns):
    thread, i = np.ogrid[:threads, : columns // 2]
    return thread // 32 * 16 + thread % 32 // 4 + 8 * (i // 2 % 2), 8 * (i // 4) + 2 * (thread % 4) + i % 2


def left_places(threads, k, packed):
    thread, i = np.ogrid[:threads, : k // 2]
    register = i // packed
    rows = thread // 32 * 16 + thread % 32 // 4 + 8 * (register % 2)
    return rows, register // 2 * 4 * packed + thread % 4 * packed + i % packed


def move(verb, array, pointer, first, bits=32):
    """Statements that load or store each thread's row of `array`, and the registers that hold it."""
    size = array[0].nbytes
    names = [f"%{'r' if bits == 32 else 'd'}{first + i}" for i in range(size * 8 // bits)]
    places = [f"[%d15+{i * bits // 8}]" for i in range(len(names))]
    pairs = zip(names, places) if verb == "ld" else zip(places, names)
    text = f"mad.wide.u32 %d15, %t, {size}, {pointer};" + "".join(f"{verb}.global.b{bits} {x}, {y};" for x, y in pairs)
    return text, "{" + ", ".join(names) + "}"


@pytest.mark.parametrize("kind, total, k", [
    ("f16", "f32", 16), ("f16", "f16", 8), ("bf16", "f32", 16), ("tf32", "f32", 8), ("tf32", "f32", 4),
    ("s8", "s32", 32), ("u8", "s32", 16), ("e4m3", "f32", 32), ("e5m2", "f32", 32), ("f64", "f64", 4),
])  # fmt: skip
def test_mma(kind, total, k):
    a, b, c = rng.integers(0, 5, (16, k)), rng.integers(0, 5, (k, 8)), rng.integers(-9, 9, (16, 8))
    packed, bits = max(4 // np.dtype(TYPES[kind]).itemsize, 1), 64 if kind == "f64" else 32
    lane, i = np.ogrid[:32, : k // 4]
    left = aligned(a[left_places(32, k, packed)], TYPES[kind])
    right = aligned(b[i // packed * 4 * packed + lane % 4 * packed + i % packed, lane // 4], TYPES[kind])
    out = aligned(c[accumulator_places(32, 8)], TYPES[total])
    loads, (x, y, z) = zip(*(move("ld", *each, bits) for each in ((left, "%a", 0), (right, "%b", 4), (out, "%c", 8))))
    product = f"mma.sync.aligned.m16n8k{k}.row.col.{total}.{kind}.{kind}.{total} {z}, {x}, {y}, {z};"
    run("".join(loads) + product + move("st", out, "%c", 8, bits)[0], left, right, out)
    np.testing.assert_array_equal(out, (a @ b + c)[accumulator_places(32, 8)])


def lay_out(matrix, kind, width, transposed, image, start):
    """Puts a matrix of rows by K into a shared image as core matrices of 8 by 16 bytes, and gives its descriptor."""
    item, (row, k) = np.dtype(TYPES[kind]).itemsize, np.indices(matrix.shape)
    leading, stride = (2048, 1024) if width else (128, 512)
    if not transposed:
        inner = k * item + row % 8 * width if width else k * item % 16 + row % 8 * 16 + k * item // 16 * leading
        offsets = inner + row // 8 * stride
    elif width:
        offsets = row * 2 % width + row * 2 // width * leading + k % 8 * width + k // 8 * stride
    else:
        offsets = row % 8 * 2 + row // 8 * stride + k % 8 * 16 + k // 8 * leading
    image.view(TYPES[kind])[swizzle(start + offsets, width) // item] = matrix
    return (1024 + start) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | (0, 128, 64, 32).index(width) << 62


@pytest.mark.parametrize("width", [0, 32, 64, 128])
@pytest.mark.parametrize("kind, total, transposed, in_registers", [
    ("f16", "f32", 0, False), ("bf16", "f32", 1, False), ("f16", "f16", 1, True), ("tf32", "f32", 0, True),
    ("e4m3", "f32", 0, False), ("s8", "s32", 0, True),
])  # fmt: skip
def test_wgmma(kind, total, transposed, in_registers, width):
    item, n = np.dtype(TYPES[kind]).itemsize, 32
    k = 32 // item
    a, b, c = rng.integers(-3, 4, (64, k)), rng.integers(-3, 4, (n, k)), rng.integers(-9, 9, (64, n))
    image, out = aligned(np.zeros(16384), np.uint8), aligned(c[accumulator_places(128, n)], TYPES[total])
    descriptors = lay_out(a, kind, width, transposed, image, 0), lay_out(b, kind, width, transposed, image, 8192)
    left = aligned(a[left_places(128, k, 4 // item)], TYPES[kind])
    (load_a, x), (load_c, z) = move("ld", left, "%b", 0), move("ld", out, "%c", 8)
    flags = [] if kind == "s8" else [1, -1] + [transposed] * (item == 2) * (2 - in_registers)
    operands = [z, x if in_registers else descriptors[0], descriptors[1], 1, *flags]
    body = f"""mad.lo.u32 %r50, %t, 16, %s; mad.wide.u32 %d0, %t, 16, %a;
        {"".join(f"cp.async.cg.shared.global [%r50+{at}], [%d0+{at}], 16;" for at in range(0, 16384, 2048))}
        cp.async.wait_all; fence.proxy.async; bar.sync 0; {load_a} {load_c} wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{n}k{k}.{total}.{kind}.{kind} {", ".join(map(str, operands))};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {move("st", out, "%c", 8)[0]}"""
    run(body, image, left, out, threads=128, shared=16384)
    np.testing.assert_array_equal(out, (c + a @ b.T * (-1 if flags else 1))[accumulator_places(128, n)])


@pytest.mark.parametrize("store", ["", ".trans"])
@pytest.mark.parametrize("load", ["", ".trans"])
def test_matrix_moves_transpose(store, load):
    x = aligned(np.arange(128).reshape(32, 4), np.uint16)
    matrices = x.reshape(8, 4, 2, 2).transpose(2, 0, 1, 3).reshape(2, 8, 8)
    expected = matrices.copy() if store == load else matrices.swapaxes(1, 2).copy()
    body = f"""{move("ld", x, "%a", 0)[0]} mad.lo.u32 %r9, %t, 48, %s;
        stmatrix.sync.aligned.m8n8.x2{store}.shared.b16 [%r9], {{%r0, %r1}};
        ldmatrix.sync.aligned.m8n8.x2{load}.shared.b16 {{%r0, %r1}}, [%r9]; {move("st", x, "%a", 0)[0]}"""
    run(body, x)
    np.testing.assert_array_equal(x.reshape(8, 4, 2, 2).transpose(2, 0, 1, 3).reshape(2, 8, 8), expected)


@pytest.mark.parametrize("width, shape, box, corner", [
    (0, (20,), (16,), (8,)), (32, (9, 12), (16, 8), (-2, 8)), (64, (3, 5, 20), (2, 4, 16), (2, 3, -4)),
    (128, (2, 3, 4, 36), (1, 2, 4, 32), (1, 0, 1, 8)), (0, (2, 2, 3, 2, 8), (2, 1, 2, 2, 4), (1, 1, 2, 0, 4)),
    (0, (4, 8), (4, 8), (4, 0)),
])  # fmt: skip
def test_a_tensor_load_clips_and_swizzles(width, shape, box, corner):
    x, size = aligned(rng.integers(1, 1000, shape), np.uint32), 4 * int(np.prod(box))
    image = aligned(np.zeros(size // 4), np.uint32)
    load = f"cp.async.bulk.tensor.{len(box)}d.shared::cluster.global.mbarrier::complete_tx::bytes"
    body = f"""mbarrier.init.shared.b64 [%s+2048], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%s+2048], {size};
        {load} [%s], [%a, {{{", ".join(map(str, corner[::-1]))}}}], [%s+2048];
        W: mbarrier.try_wait.parity.shared.b64 %p0, [%s+2048], 0; @!%p0 bra W;
        cp.async.bulk.global.shared::cta.bulk_group [%b], [%s], {size};
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    run(body, tensor_map(x, box, width), image, threads=1)
    window = tuple(slice(at + side, at + 2 * side) for at, side in zip(corner, box))
    expected = np.pad(x, [(side, side) for side in box])[window].ravel()
    np.testing.assert_array_equal(image[swizzle(np.arange(0, size, 4), width) // 4], expected)


@pytest.mark.parametrize("copy, blocks, expected", [("cp", 1, 2), ("cp.reduce", 3, 7)])
def test_a_tensor_store_clips_and_may_add(copy, blocks, expected):
    whole = aligned(np.ones((8, 16)), np.float32)
    opcode = f"{copy}.async.bulk.tensor.2d.global.shared::cta{'.add' * (blocks > 1)}.bulk_group"
    body = f"""st.shared.f32 [%st], 2.0; fence.proxy.async; bar.sync 0; @%first {opcode} [%a, {{4, 3}}], [%s];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"""
    run(body, tensor_map(whole[:5, :10], (4, 8), 32, "f32"), blocks=blocks)
    assert (whole[3:5, 4:10] == expected).all()
    assert np.count_nonzero(whole != 1) == 12


def test_a_small_copy_reads_only_its_source_size():
    x, out = aligned(np.arange(1, 51), np.uint8), aligned(np.ones(128), np.uint8)
    body = """mad.lo.s32 %r0, %t, -4, 50; max.s32 %r0, %r0, 0; min.s32 %r0, %r0, 4;
        cp.async.ca.shared.global [%st], [%at], 4, %r0; cp.async.wait_all;
        ld.shared.b32 %r1, [%st]; st.global.b32 [%bt], %r1;"""
    run(body, x, out)
    np.testing.assert_array_equal(out, np.pad(x, (0, 78)))
