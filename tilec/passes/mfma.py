"""Picks instructions for AMD's matrix cores: the waves, each product's unit, and what goes through LDS."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from math import gcd, prod

from tilec.dtypes import bf16, f16, f32, i8
from tilec.errors import CompileError
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel, Op, Value
from tilec.ir.ops import Dot, Load, ScaledDot, Slice, Stage
from tilec.ir.ops.products import BLOCK
from tilec.ir.rewriting import rewrite
from tilec.ir.types import SharedType
from tilec.passes.block_scales import fuse_scales
from tilec.passes.context import Context
from tilec.passes.decoding import fuse_decoding
from tilec.passes.dependence import spread
from tilec.passes.instructions import holds, natural_axis, shared_type, untransposed, warps_for_tiles
from tilec.passes.products import operand_layouts, wave_split
from tilec.passes.simplify import remove_dead, simplify
from tilec.targets.fragments import WaveSplit, round_up
from tilec.targets.target import Target

_MOST_WAVES = 16
_ACCUMULATORS = 168  # registers of a thread that chained products' results may take before more waves share them
_RESIDENT = 64  # and that an unchanging left operand may take
_Need = tuple[Value, int]  # a tile, and the axis along which it should lie in LDS


def pick_mfma(kernel: Kernel, context: Context) -> None:
    target, pinned = context.target, context.options.warps
    if (pinned or 0) > _MOST_WAVES:
        cause = f"warps={pinned} is pinned, but a block of {target.name} has at most {_MOST_WAVES}, of 64 lanes each"
        raise CompileError(cause, kernel.location, "Pin fewer warps, or leave them to the compiler.")
    if target.scaled_products and fuse_scales(kernel):
        simplify(kernel, context)  # which leaves zero padding to the loads
    rewrite(kernel.body, lambda op, build: _pick_unit(op, build, target))
    fuse_decoding(kernel)
    dots = _dots(kernel)
    products = spread(kernel.body, [dot.result for dot in dots])
    chained, on_cores = not products.isdisjoint(dot.a for dot in dots), [dot for dot in dots if dot.unit == "mfma"]
    kernel.warps = pinned or (
        _count_waves(on_cores, chained, target) if on_cores else warps_for_tiles(kernel, dots, target.lanes)
    )
    context.note("warps", f"{kernel.warps} compute" + " (pinned)" * bool(pinned), warps=kernel.warps)
    if not dots:
        return
    for dot in on_cores:
        dot.down = _waves_down(dot, chained, kernel.warps)
    stager = _Stager(kernel, target, products, sparing=not context.prefetch)
    rewrite(kernel.body, stager.split_to_fit)
    _Stager(kernel, target, spread(kernel.body, [dot.result for dot in _dots(kernel)]), stager.sparing).run()
    remove_dead(kernel)
    for dot in _dots(kernel):
        context.note("product", _describe(dot, kernel.warps), dot.location, unit=dot.unit)


def _dots(kernel: Kernel) -> list[Dot]:
    return [op for op in kernel.body.walk() if isinstance(op, Dot)]


def _pick_unit(op: Op, build: Builder, target: Target) -> None:
    """The other chip's kinds of FP8, like all narrow types, become a wider one that holds them exactly."""
    if type(op) is not Dot:
        return
    native = (f16, bf16, f32, i8, *target.fp8)
    if op.a.dtype not in native or op.b.dtype not in native:
        dtype = next((each for each in (i8, f16, bf16) if holds(each, op.a.dtype, op.b.dtype)), op.result.dtype)
        op.a, op.b = build.convert(op.a, dtype), build.convert(op.b, dtype)
    op.unit = "mfma" if op.a.dtype in native else "fma"


def _count_waves(dots: list[Dot], chained: bool, target: Target) -> int:
    """One wave for each SIMD, or two if each still has much to multiply for what it reads."""
    chains = [dot for dot in dots if not (dot.accumulator and isinstance(dot.accumulator.producer, Dot))]
    results = sum(sorted(round_up(dot.sizes[0], 16) * dot.sizes[1] for dot in chains)[-3:]) // (
        target.simds * target.lanes
    )
    rows = max(dots, key=lambda dot: prod(dot.sizes)).sizes[0]
    return target.simds * (1 + (results > _ACCUMULATORS or rows % 256 == 0 if chained else results > 96))


def _waves_down(dot: Dot, chained: bool, warps: int) -> int:
    """Whole rows stay in one wave if products feed products. Otherwise each wave reads as little as it can."""
    if chained:
        return gcd(-(-dot.sizes[0] // 16), warps)

    def work(down: int) -> int:
        split = WaveSplit.of(dot.sizes, dot.a.dtype, warps, down)
        return split.blocks + split.pieces + split.blocks * split.pieces

    return min((down for down in range(1, warps + 1) if warps % down == 0), key=work)


class _Stager:
    """Stages each operand as late as it can, so that tiles share LDS. If `sparing`, each product stages its own."""

    def __init__(self, kernel: Kernel, target: Target, products: set[Value], sparing: bool) -> None:
        self.kernel, self.target, self.products, self.sparing = kernel, target, products, sparing
        blocks = [kernel.body, *(inner for op in kernel.body.walk() for inner in op.blocks)]
        self.home = {value: block for block in blocks for op in block.ops for value in op.results}
        self.home.update((arg, block) for block in blocks for arg in block.args)

    def in_registers(self, dot: Dot) -> bool:
        """A left operand that was just computed stays there, as does a small one from outside the loop."""
        if dot.unit != "mfma" or isinstance(dot, ScaledDot) or untransposed(dot.a)[1]:
            return False
        if (split := wave_split(dot, self.kernel.warps)).across > 1:
            return False
        if self.home[dot.a] is not self.home[dot.result]:
            return split.left.count("reg") * dot.a.dtype.bytes <= 4 * _RESIDENT
        return not isinstance(dot.a.producer, Load)

    def needs(self, dot: Dot) -> Iterator[tuple[str, bool, _Need, tuple[int, int]]]:
        """For each operand that goes through LDS: its side, whether it is read turned, and its least padded shape."""
        for side in "b" if self.in_registers(dot) else "ab":
            tile, transposed = untransposed(getattr(dot, side))
            contracted = int((side == "a") != transposed)
            if dot.unit == "fma":
                inner, free, depth = natural_axis(tile), tile.shape[1 - contracted], round_up(dot.sizes[2], 4)
            else:
                left, right = operand_layouts(dot, self.kernel.warps)
                free, depth = left.shape if side == "a" else right.shape[::-1]
                turns = self.target.transposing_reads and tile.dtype.bytes == 2
                inner = natural_axis(tile) if turns else contracted
            yield side, transposed, (tile, inner), (free, depth) if contracted else (depth, free)

    def split_to_fit(self, dot: Op, build: Builder) -> Value | None:
        """A product whose operands overflow LDS becomes a chain of shallower ones."""
        if type(dot) is not Dot:
            return None
        self.home.update((value, self.home[dot.result]) for value in (dot.a, dot.b) if value not in self.home)
        size = sum(_type_of(need, least).bytes for _, _, need, least in self.needs(dot))
        if size <= self.target.shared_bytes:
            return None
        (m, n, k), total = dot.sizes, dot.accumulator
        depth = 1 << max(k * self.target.shared_bytes // size, 16).bit_length() - 1
        if k > 64 * depth:
            return None
        for start in range(0, k, depth):
            length = min(depth, k - start)
            a = _columns(build, dot.a, 1, start, (m, length))
            b = _columns(build, dot.b, 0, start, (length, n))
            total = build(Dot(a, b, total, dot.unit, down=dot.down))
        return total

    def run(self) -> None:
        wanted: dict[tuple[_Need, Dot | None], list[tuple[Dot, str, bool, tuple[int, int]]]] = defaultdict(list)
        for dot in _dots(self.kernel):
            dot.short_runs = dot.unit == "mfma" and dot.a in self.products and self.in_registers(dot)
            for side, transposed, need, least in self.needs(dot):
                wanted[need, dot if self.sparing else None].append((dot, side, transposed, least))
        for (need, _), uses in wanted.items():
            first = uses[0][0]
            stage = Stage(need[0], _type_of(need, tuple(max(use[3][axis] for use in uses) for axis in range(2))))
            stage.location = first.location
            block = self.home[first.result if self.sparing else need[0]]
            block.ops.insert(next(at for at, op in enumerate(block.ops) if first in Block(ops=[op]).walk()), stage)
            for dot, side, transposed, _ in uses:
                setattr(dot, side, stage.result)
                setattr(dot, f"{side}_transposed", transposed)


def _columns(build: Builder, operand: Value, axis: int, start: int, shape: tuple[int, int]) -> Value:
    """Part of an operand's contracted axis."""
    return build(Slice(operand, (0, start) if axis else (start, 0), (1, 1), shape))


def _type_of(need: _Need, least: tuple[int, ...]) -> SharedType:
    return shared_type(need[0].shape, need[0].dtype, need[1], least)


def _describe(dot: Dot, warps: int) -> str:
    product = f"{'x'.join(map(str, dot.sizes))} in {dot.a.dtype}"
    if isinstance(dot, ScaledDot):
        kinds = " and ".join("MXFP4" if tile.dtype.is_integer else "MXFP8" for tile in (dot.a, dot.b))
        product = f"{dot.sizes[0]}x{dot.sizes[1]}x{dot.a_scales.shape[1] * BLOCK} in {kinds}, scaled"
    if dot.unit == "fma":
        return f"{product} by fused multiply-adds"
    split, source = wave_split(dot, warps), "LDS" if isinstance(dot.a.type, SharedType) else "registers"
    return f"{product} by 16x16 MFMAs over {split.down} x {split.across} waves, A from {source}"
