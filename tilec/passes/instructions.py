"""Picks the warp count, each product's unit, and the operands that go through shared memory."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from math import gcd, prod

import numpy as np

from tilec import numerics
from tilec.dtypes import DType, bf16, e4m3, e5m2, f16, f32, f64, i8, i32, tf32, u8
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Bitcast, Butterfly, Convert, Decode, Dot, Elementwise, Load, Pad, Stage, Transpose
from tilec.ir.rewriting import rewrite
from tilec.ir.types import SharedType, TileType
from tilec.passes.context import Context
from tilec.passes.decoding import fuse_decoding
from tilec.passes.dependence import spread
from tilec.passes.permuting import permute_narrow_operands
from tilec.passes.places import inner_axis
from tilec.passes.products import count_warps, split_of, warps_down
from tilec.passes.residence import resident_operands
from tilec.passes.simplify import remove_dead
from tilec.passes.swapping import swap_operands
from tilec.targets.fragments import GROUP_WARPS, STEP_BYTES, GroupSplit, round_up

_SLICE_STEPS = 4
_TENSOR_CORE_TYPES = {"wgmma": (f16, bf16, tf32, e4m3, e5m2, i8, u8), "mma": (f16, bf16, tf32, i8, u8)}


def pick_instructions(kernel: Kernel, context: Context) -> None:
    pinned, lanes = context.options.warps, context.target.lanes
    unit = "mma" if context.warp_products or (pinned or 0) % GROUP_WARPS else context.target.matrix_unit
    rewrite(kernel.body, lambda op, build: _pick_unit(op, build, unit))
    fuse_decoding(kernel)
    swap_operands(kernel)
    dots = [op for op in kernel.body.walk() if isinstance(op, Dot)]
    on_cores = [dot for dot in dots if dot.unit != "fma"]
    lefts = [dot.b if dot.swapped else dot.a for dot in dots]  # as they were written
    chained = not spread(kernel.body, [dot.result for dot in dots]).isdisjoint(lefts)
    kernel.warps = pinned or (
        count_warps(on_cores, chained, lanes) if on_cores else warps_for_tiles(kernel, dots, lanes)
    )
    for dot in dots:
        dot.down = warps_down(dot, chained, kernel.warps) if dot.unit == "mma" else 1
    context.note("warps", f"{kernel.warps} compute" + " (pinned)" * bool(pinned), warps=kernel.warps)
    if dots:
        permute_narrow_operands(kernel, context)
        dots = [op for op in kernel.body.walk() if isinstance(op, Dot)]
        _stage_operands(kernel, resident_operands(kernel, context.target))
        remove_dead(kernel)
    decoded = spread(kernel.body, [op.result for op in kernel.body.walk() if isinstance(op, Decode)])
    for dot in dots:
        if dot.unit == "wgmma" and isinstance(dot.a.type, TileType) and dot.a in decoded:
            dot.slice_steps = _SLICE_STEPS
        context.note("product", _describe(dot, kernel.warps), dot.location, unit=dot.unit)


def _pick_unit(op: Op, build: Builder, unit: str) -> None:
    if not isinstance(op, Dot):
        return
    native = _TENSOR_CORE_TYPES[unit]
    if op.a.dtype in native and op.b.dtype in native:
        op.unit = unit
        return
    wider = (dtype for dtype in (i8, f16, bf16) if dtype in native and holds(dtype, op.a.dtype, op.b.dtype))
    dtype = next(wider, op.result.dtype)
    op.unit = "fma" if dtype in (f32, f64, i32) else unit
    op.a, op.b = build.convert(op.a, dtype), build.convert(op.b, dtype)


def holds(wide: DType, *narrow: DType) -> bool:
    """Whether every value of these types is exact in `wide`."""
    if not all(dtype.bits <= 8 and dtype.is_float == wide.is_float for dtype in narrow):
        return False
    if not wide.is_float:
        return all(wide.min <= dtype.min and dtype.max <= wide.max for dtype in narrow)
    values = np.concatenate([numerics.code_values(dtype) for dtype in narrow]).astype(np.float64)
    return np.array_equal(numerics.convert(values, f64, wide).astype(np.float64), values, equal_nan=True)


def warps_for_tiles(kernel: Kernel, dots: list[Dot], lanes: int) -> int:
    tiles = [value for op in kernel.body.walk() for value in op.results if isinstance(value.type, TileType)]
    largest = max((prod(value.shape) for value in tiles), default=1)
    # A small tile gives each thread one wide access. A large one is spread until it is 32 to 64 elements a thread.
    results = sum(prod(dot.result.shape) for dot in dots)
    wanted = results / 64 if dots else max(min(largest / 8, 4 * lanes), min(largest / 32, 16 * lanes), largest / 64)
    # A sorting network is unrolled, and ptxas takes minutes over one with many keys in each thread.
    wanted = max([wanted, *(prod(op.tile.shape) / 8 for op in kernel.body.walk() if isinstance(op, Butterfly))])
    return min(1 << (max(-int(-wanted // lanes), 4 if dots else 1) - 1).bit_length(), 1024 // lanes)


@dataclass(frozen=True)
class _Use:
    """A product's need of a shared tile, in that tile's own axes."""

    dot: Dot
    side: str
    transposed: bool
    padded: tuple[int, int]
    panel: int  # a panel's bytes must divide this


def _stage_operands(kernel: Kernel, resident: set[Dot]) -> None:
    home = {value: block for block in _blocks(kernel.body) for value in _defined(block)}
    uses: dict[Value, dict[int, list[_Use]]] = defaultdict(lambda: defaultdict(list))
    for dot in kernel.body.walk():
        if isinstance(dot, Dot):
            for side in "ab":
                tile, transposed = untransposed(getattr(dot, side))
                turned = transposed and not dot.swapped
                if side == "b" or turned or not (dot in resident or _stays_in_registers(dot, home, kernel.warps)):
                    inner, use = _need(dot, side, tile, transposed, kernel.warps)
                    uses[tile][inner].append(use)
    for block in list(_blocks(kernel.body)):
        ops, block.ops = block.ops, []
        for made in [None, *ops]:
            block.ops += [made] if made else []
            for tile in made.results if made else block.args:
                block.ops += [_stage(tile, inner, needs) for inner, needs in uses.get(tile, {}).items()]


def _blocks(block: Block) -> list[Block]:
    return [block, *(inner for op in block.walk() for inner in op.blocks)]


def _defined(block: Block) -> list[Value]:
    return [*block.args, *(value for op in block.ops for value in op.results)]


def untransposed(tile: Value) -> tuple[Value, bool]:
    transposed = False
    while isinstance(made := tile.producer, Transpose):
        tile, transposed = made.tile, transposed != (made.axes == (1, 0))
    return tile, transposed


def _stays_in_registers(dot: Dot, home: dict[Value, Block], warps: int) -> bool:
    """A left operand that was just computed does, unless several groups would each need all of it."""
    tile = untransposed(dot.a)[0] if dot.swapped else dot.a
    if dot.unit == "fma" or isinstance(tile.producer, Load) or home[tile] is not home[dot.result]:
        return False
    return split_of(dot, warps).across == 1


def _need(dot: Dot, side: str, tile: Value, transposed: bool, warps: int) -> tuple[int, _Use]:
    """The axis along which the tile should lie, and what the product asks of it."""
    contracted = int((side == "a") != transposed)
    free = tile.shape[1 - contracted]
    if dot.unit == "fma":
        depth = round_up(tile.shape[contracted], 4)
        return natural_axis(tile), _Use(dot, side, transposed, (free, depth) if contracted else (depth, free), 0)
    split, size = split_of(dot, warps), tile.dtype.bytes
    free, depth = split.padded[side == "b"], split.padded[2]
    # Only 16-bit tiles can be turned as they are read, though a thread can pick out single words itself.
    inner = natural_axis(tile) if size == 2 or (size == 4 and dot.unit == "mma") else contracted
    panel = 0
    if isinstance(split, GroupSplit) and side == "b" and inner != contracted and split.across * split.pieces > 1:
        panel = split.width * size
    return inner, _Use(dot, side, transposed, (free, depth) if contracted else (depth, free), panel)


def natural_axis(tile: Value) -> int:
    """The axis along which a tile lay in memory, if it came from there."""
    while isinstance(made := tile.producer, Elementwise | Convert | Bitcast | Pad):
        tile = next((value for value in made.operands if isinstance(value.producer, Load)), made.operands[0])
    axis = inner_axis(made) if isinstance(made, Load) and len(made.shape) == 2 else None
    return 1 if axis is None else axis


def shared_type(shape: tuple[int, ...], dtype: DType, inner: int, least: tuple[int, ...], panel: int = 0) -> SharedType:
    """Whole swizzle patterns that cover `least`, in the widest panels that divide a row and `panel` bytes."""
    padded = tuple(round_up(size, STEP_BYTES // dtype.bytes if axis == inner else 8) for axis, size in enumerate(least))
    return SharedType(shape, dtype, padded, inner, gcd(128, padded[inner] * dtype.bytes, panel))


def _stage(tile: Value, inner: int, uses: list[_Use]) -> Stage:
    least = tuple(max(use.padded[axis] for use in uses) for axis in range(2))
    stage = Stage(tile, shared_type(tile.shape, tile.dtype, inner, least, gcd(*(use.panel for use in uses))))
    stage.location = uses[0].dot.location
    for use in uses:
        setattr(use.dot, use.side, stage.result)
        setattr(use.dot, f"{use.side}_transposed", use.transposed)
    return stage


def _describe(dot: Dot, warps: int) -> str:
    product = f"{'x'.join(map(str, dot.sizes))} in {dot.a.dtype}"
    if dot.unit == "fma":
        return f"{product} by fused multiply-adds"
    split, source = split_of(dot, warps), "shared memory" if isinstance(dot.a.type, SharedType) else "registers"
    if isinstance(split, GroupSplit):
        how = f"wgmma m64n{split.width}k{split.step} over {split.down} x {split.across} warp groups"
    else:
        how = f"mma.sync m16n8k{split.step} over {split.down} x {split.across} warps"
    return f"{product} by {how}, A from {source}" + ", operands swapped" * dot.swapped
