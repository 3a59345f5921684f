"""What ops ask of layouts. A rule applies only where the values in it have them."""

from __future__ import annotations

from collections.abc import Sequence

from tilec.formats.units import words_layout
from tilec.ir import ops
from tilec.ir.core import Op, Value
from tilec.ir.printer import print_layout
from tilec.ir.types import PendingType, TileType
from tilec.ir.verifier.types import Broken, expect
from tilec.layouts.layout import REGISTER_INPUTS, Layout, project, relabel


def check_cover(value: Value, warps: int) -> None:
    """A layout holds every element of its tile, and runs over all the warps."""
    if (layout := value.layout) is None:
        return
    expect(isinstance(value.type, TileType | PendingType) and value.shape, "only a tile with axes has a layout")
    expect(tuple(name for name, _ in layout.inputs) == REGISTER_INPUTS, "a layout's inputs are reg, lane and warp")
    expect(layout.rank == len(value.shape), f"a layout of rank {layout.rank} is on a tile of shape {value.shape}")
    expect(layout.count("lane") in (32, 64), f"a layout has {layout.count('lane')} lanes")
    expect(layout.count("warp") == warps, f"a layout has {layout.count('warp')} warps, and the kernel {warps}")
    digits = [digit for _, run in layout.inputs for digit in run if digit.places]
    expect(all(len(digit.places) == 1 for digit in digits), "a layout in registers has no swizzle")
    reached = [1] * layout.rank
    for (axis, stride), radix in sorted((digit.places[0], digit.radix) for digit in digits):
        expect(axis < layout.rank and stride == reached[axis], "a layout's digits leave a gap or overlap")
        reached[axis] *= radix
    covers = all(size <= covered for size, covered in zip(value.shape, reached))
    expect(covers, f"a layout of shape {layout.shape} does not cover a tile of shape {value.shape}")


def _is(value: Value, wanted: Layout, what: str) -> None:
    if value.layout is not None and value.layout != wanted:
        raise Broken(f"{what} must have {print_layout(wanted)}, not {print_layout(value.layout)}")


def _equal(values: Sequence[Value | None], what: str) -> None:
    laid = [(value, value.layout) for value in values if value is not None and value.layout is not None]
    for value, _ in laid[1:]:
        _is(value, laid[0][1], what)


def _spreads(value: Value | None, whole: Value, what: str) -> None:
    if (
        value is not None
        and value.shape
        and whole.layout
        and (value.shape, value.layout) != (whole.shape, whole.layout)
    ):
        _is(value, project(whole.layout, value.shape), what)


def _relabelled(result: Value, tile: Value, axes: Sequence[int]) -> None:
    if tile.layout is not None:
        _is(result, relabel(tile.layout, axes), "the result")


def check_layouts(op: Op) -> None:
    match op:
        case ops.Elementwise() | ops.Convert() | ops.Bitcast() | ops.Pad() | ops.Scan():
            _equal([*op.results, *op.operands], "each operand")
        case ops.Decode() if op.result.layout:
            _equal([op.result, op.zero], "the zero point")
            if (wanted := words_layout(op.result.layout, op.stored.bits)) is None:
                raise Broken("each thread must hold all the codes of its words")
            _is(op.words, wanted, "the words")
        case ops.Broadcast():
            _spreads(op.tile, op.result, "the operand")
        case ops.Transpose():
            _relabelled(op.result, op.tile, op.axes)
        case ops.Reduce() | ops.Fold():
            tiles = op.tiles if isinstance(op, ops.Fold) else (op.tile,)
            _equal(tiles, "each tile")
            for result, tile in zip(op.results, tiles):
                _relabelled(result, tile, [axis for axis in range(len(tile.shape)) if axis != op.axis])
        case ops.For() | ops.While():
            for carried in zip(*(run[::-1] for run in (op.results, op.initial, op.body.args, op.body.yields))):
                _equal(carried, "a carried value")
        case ops.If():
            for given in zip(op.results, op.then.yields, op.otherwise.yields):
                _equal(given, "a yield")
        case ops.Dot():
            _equal([op.result, op.accumulator], "the accumulator")
        case ops.Wait():
            for pair in zip(op.products, op.results):
                _equal(pair, "a result")
        case ops.Load() | ops.Store() | ops.Atomic():
            whole = op.value if isinstance(op, ops.Store) else op.result
            if isinstance(op, ops.Atomic):
                _equal([op.result, op.value, op.expected], "the value")
            for part in (*op.starts, op.mask, op.fill if isinstance(op, ops.Load) else None):
                _spreads(part, whole, "an index, mask or fill")
