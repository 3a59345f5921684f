"""Maps programs to blocks: their order, whether blocks persist, and which pair up to share loads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

from tilec.dtypes import DType, i32, i64
from tilec.errors import CompileError
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Effect, Kernel, Op, Value
from tilec.ir.host import host_expression
from tilec.ir.ops import (
    Access,
    Check,
    Copy,
    Dot,
    For,
    Grid,
    If,
    Launch,
    Load,
    Print,
    Processors,
    PutEnter,
    Ring,
    Seek,
    Store,
)
from tilec.ir.rewriting import free_values, inputs, rewrite, substitute
from tilec.ir.types import TileType
from tilec.passes.chiplets import by_chiplet
from tilec.passes.context import Context
from tilec.passes.dependence import controls, spread
from tilec.passes.facts import Facts
from tilec.passes.places import tensor_op, tensor_type
from tilec.targets.fragments import GROUP_ROWS

MOST_PROGRAMS = 2**31 - 1
_BAND = 8  # rows of the grid that run together, so that the columns' tiles are found in L2
_FEW = 16  # programs along the paired axis, for which a ghost costs more than sharing saves
_WAVES = 4  # of blocks, in each band that is sorted longest first


@dataclass
class _Mapping:
    """The grid as rows and columns: `column` is one axis, and the rest, in order, make up the rows."""

    column: int
    order: str = "rows"  # or "bands", or "longest"
    band: int = _BAND
    falling: bool = False
    persistent: bool = False
    cluster: int = 1
    paired: int | None = None  # the axis along which a cluster's blocks lie
    apart: Value | None = None  # whether they take programs one by one after all
    chiplets: int = 1  # that each take runs of programs


def map_grid(kernel: Kernel, context: Context) -> None:
    at, grid = next((at, op) for at, op in enumerate(kernel.body.ops) if isinstance(op, Grid))
    facts = Facts(kernel)
    reach = [spread(grid.body, [index]) for index in grid.body.args]
    on_host = all(host_expression(count) for count in grid.counts)
    mapping = _choose_order(grid, reach, _product_loads if context.target.vendor == "amd" else _copies)
    mapping.persistent = not on_host or (mapping.persistent and context.target.copy_engine)
    _choose_cluster(grid, reach, facts, mapping, context)
    if not mapping.persistent and mapping.order != "longest" and _product_loads(grid.body):
        mapping.chiplets = context.target.chiplets
    context.note("grid", _describe(mapping), grid.location, persistent=mapping.persistent, cluster=mapping.cluster)

    build = Builder([], grid.location)
    programs = prod(facts.range(count)[1] for count in grid.counts)
    index_type = i32 if on_host or programs <= MOST_PROGRAMS else i64
    counts = list(grid.counts)
    if mapping.paired is not None:
        count = build.convert(counts[mapping.paired], i64)
        if not context.options.cluster and _may_be_few_and_odd(grid.counts[mapping.paired], facts):
            odd = build.apply("ne", build.apply("and", count, 1), 0)
            mapping.apart = build.apply("and", odd, build.apply("lt", count, _FEW))
        counts[mapping.paired] = _if_apart(build, mapping, count, _in_clusters(build, mapping, count))
    total = _count_programs(build, counts, 2**31 if index_type is i32 else None)
    clusters = _if_apart(build, mapping, _in_clusters(build, mapping, total), total) if mapping.apart else total
    with build.block([TileType((), i32)] * 3) as body:
        first, stride, rank = (build.convert(value, index_type) for value in body.args)
        if mapping.apart:
            block = build.apply("add", build.apply("mul", first, mapping.cluster), rank)
            first = _if_apart(build, mapping, block, first)
            stride = _if_apart(build, mapping, build.apply("mul", stride, mapping.cluster), stride)
        if mapping.persistent:
            rounds, left = _divmod(build, build.convert(total, index_type), stride)
            one_more = build.apply("lt", _seat(build, mapping, first, stride, rounds), left)
            trips = build.apply("add", rounds, build.convert(one_more, index_type))
            with build.block([trips.type]) as program:
                seat = _seat(build, mapping, first, stride, program.args[0])
                number = build.apply("add", seat, build.apply("mul", program.args[0], stride))
                _run_program(build, grid, mapping, counts, number, rank, None, facts)
            build.add(For(trips, (), program))
        else:
            number = by_chiplet(build, first, total, mapping.chiplets)
            wanted = build.apply("lt", number, build.convert(total, index_type)) if mapping.apart else None
            number = build.apply("select", wanted, number, 0) if wanted else number
            _run_program(build, grid, mapping, counts, number, rank, wanted, facts)
    build.add(Launch(clusters if on_host else None, body, mapping.cluster, mapping.persistent, apart=mapping.apart))
    kernel.body.ops[at : at + 1] = build.ops


def _may_be_few_and_odd(count: Value, facts: Facts) -> bool:
    return facts.multiple(count) % 2 != 0 and facts.range(count)[0] < _FEW


def _in_clusters(build: Builder, mapping: _Mapping, count: Value) -> Value:
    return build.apply("add", _divide(build, build.apply("sub", count, 1), mapping.cluster), 1)


def _if_apart(build: Builder, mapping: _Mapping, apart: Value, together: Value) -> Value:
    return build.apply("select", mapping.apart, apart, together) if mapping.apart else together


def _seat(build: Builder, mapping: _Mapping, block: Value, blocks: Value, turn: Value) -> Value:
    """Which of a round's programs a block takes. Sorted ones are dealt back and forth, which evens out the work."""
    if mapping.order != "longest":
        return block
    return _mirrored(build, block, blocks, build.apply("eq", build.apply("and", turn, 1), 1))


def _mirrored(build: Builder, index: Value, count: Value, when: Value) -> Value:
    return build.apply("select", when, build.apply("sub", build.apply("sub", count, 1), index), index)


def _choose_order(grid: Grid, reach: list[set[Value]], fetches: Callable[[Block], Sequence[Access]]) -> _Mapping:
    last = len(grid.counts) - 1
    loops = [op for op in grid.body.walk() if isinstance(op, For) and fetches(op.body)]
    if not fetches(grid.body):
        return _Mapping(last)
    for axis in reversed(range(last + 1)):
        if uneven := [loop for loop in loops if loop.count in reach[axis]]:
            slope = _slope(uneven[0].count, grid.body.args[axis], reach[axis])
            if slope:
                loaded = [op.result for op in grid.body.walk() if isinstance(op, Load)]
                known = spread(grid.body, loaded).isdisjoint(loop.count for loop in loops)
                return _Mapping(axis, "longest", falling=slope > 0, persistent=known)
    # Bands pay when a tile that changes with the column is the same in the next row, whose segment seldom differs.
    seeks = [op for op in grid.body.ops if isinstance(op, Seek) and last > 0 and op.position in reach[last - 1]]
    steady = {value for seek in seeks for value in (seek.results[0], *free_values(seek.body))}
    by_row = spread(grid.body, grid.body.args[last - 1 : last], steady)
    shared = last > 0 and any(
        not reach[last].isdisjoint(inputs(copy)) and by_row.isdisjoint(inputs(copy)) for copy in fetches(grid.body)
    )
    # Programs that share tiles come in long runs, so loops that are even within a run deal out evenly.
    even = not any(loop.count in values for loop in loops for values in (reach[-2:] if shared else reach))
    # Rows of two segments cannot pair up, and a band should hold as many blocks as one whose rows do.
    return _Mapping(last, "bands" if shared else "rows", _BAND * (2 if seeks else 1), persistent=even)


def _slope(value: Value, index: Value, varying: set[Value], depth: int = 32) -> int:
    """Whether a scalar seems to rise (1) or fall (-1) with an index. A wrong guess costs only time."""
    made = value.producer
    if value is index or value not in varying or made is None or isinstance(made, Access) or not depth:
        return int(value is index)
    kind = getattr(made, "kind", "")
    moving = [(at, operand) for at, operand in enumerate(made.operands) if operand in varying]
    if not moving or kind in ("mod", "and", "xor"):
        return 0
    at, operand = moving[-1] if kind == "select" else moving[0]
    return _slope(operand, index, varying, depth - 1) * (-1 if (kind, at) in (("sub", 1), ("neg", 0)) else 1)


def _copies(block: Block) -> list[Copy]:
    return [op for op in block.walk() if isinstance(op, Copy)]


def _product_loads(block: Block) -> list[Access]:
    """Those of a block with products, whether or not they go through rings."""
    loads = [op for op in block.walk() if isinstance(op, Copy | Load) and len(op.shape) == 2]
    return [*loads] if any(isinstance(op, Dot) for op in block.walk()) else []


def _choose_cluster(grid: Grid, reach: list[set[Value]], facts: Facts, mapping: _Mapping, context: Context) -> None:
    """Pairs programs along the axis on which the most bytes that a loop copies do not depend."""
    pinned, control = context.options.cluster, controls(grid.body)
    size = pinned or 2
    looped = [copy for op in grid.body.walk() if isinstance(op, For) for copy in _copies(op.body)]
    candidates = [copy for copy in dict.fromkeys(looped) if copy.engine == "tma" and _splits(copy, size)]
    # A ghost program skips its stores, so nothing may read them or count it.
    has_ghosts = not any(
        isinstance(op, Access) and tensor_type(op).access != "in" and Effect.READS in op.effects
        for op in grid.body.walk()
    )
    best: list[Copy] = []
    for axis, varying in enumerate(reach if size > 1 and has_ghosts else []):
        low, high = facts.range(grid.counts[axis])
        if not pinned and low == high and low % size and low < _FEW:
            continue
        same = [copy for copy in candidates if varying.isdisjoint([*copy.operands, *control[copy]])]
        if _bytes(same) > _bytes(best):
            best, mapping.paired = same, axis
    # A product of few rows seldom has a second tile of them.
    thin = any(isinstance(op, Dot) and op.swapped and op.sizes[1] <= GROUP_ROWS for op in grid.body.walk())
    if not pinned and (thin or _bytes(best) < 16384):
        best, mapping.paired = [], None
    if size > 1 and pinned and not best:
        cause = (
            f"cluster={size} is pinned, but no loop of products loads an aligned tile that {size} programs can share"
        )
        if not context.target.copy_engine:
            cause = f"cluster={size} is pinned, but {context.target.name} has no clusters"
        raise CompileError(cause, grid.location, "Leave `cluster` to the compiler, or pin it to 1.")
    for copy in best:
        put = copy.field.producer
        assert isinstance(put, PutEnter) and isinstance(put.ring.producer, Ring)
        copy.multicast = put.ring.producer.multicast = True
        mapping.cluster = size
        context.note("load", f"{tensor_op(copy).name} is multicast to {size} blocks", copy.location)


def _splits(copy: Copy, size: int) -> bool:
    """Whether each block can fetch whole panels, or whole swizzle patterns."""
    type_ = copy.field_type
    return type(copy) is Copy and (type_.panels % size == 0 or type_.rows % (8 * size) == 0)


def _bytes(copies: list[Copy]) -> int:
    return sum(copy.field_type.bytes for copy in copies)


def _count_programs(build: Builder, counts: list[Value], ceiling: int | None) -> Value:
    """The product of the counts. It stops at the ceiling, where the launch is refused."""
    total = build.constant(1, i64)
    for count in counts:
        count = build.convert(count, i64)
        total = build.apply("mul", total, build.apply("min", count, ceiling) if ceiling else count)
        total = build.apply("min", total, ceiling) if ceiling else total
    return total


def _divide(build: Builder, dividend: Value, divisor: Value | int) -> Value:
    return build.apply("floordiv", dividend, divisor if isinstance(divisor, int) else build.apply("max", divisor, 1))


def _divmod(build: Builder, dividend: Value, divisor: Value) -> tuple[Value, Value]:
    quotient = _divide(build, build.apply("max", dividend, 0), divisor)
    return quotient, build.apply("sub", dividend, build.apply("mul", quotient, divisor))


def _run_program(
    build: Builder,
    grid: Grid,
    mapping: _Mapping,
    counts: list[Value],
    number: Value,
    rank: Value,
    wanted: Value | None,
    facts: Facts,
) -> None:
    """`wanted` is false for a block that only fills its cluster."""
    indices = _coordinates(build, mapping, [build.convert(count, number.dtype) for count in counts], number)
    renamed: dict[Value, Value] = {}
    for axis, (arg, index, count) in enumerate(zip(grid.body.args, indices, grid.counts)):
        index = build.convert(index, arg.dtype)
        if axis == mapping.paired:
            paired = build.apply("add", build.apply("mul", index, mapping.cluster), build.convert(rank, arg.dtype))
            index = _if_apart(build, mapping, index, paired)
            if facts.multiple(count) % mapping.cluster:
                real = build.apply("lt", index, count)
                real = build.apply("and", real, wanted) if wanted else real
                rewrite(grid.body, lambda op, inner, real=real: _only_if(real, op, inner))  # type: ignore[misc]
        # A ghost repeats the last program. Later passes also learn the index's range from this.
        renamed[arg] = build.apply("max", build.apply("min", index, build.apply("sub", count, 1)), 0)
    substitute(grid.body, renamed)
    build.ops += grid.body.ops


def _only_if(condition: Value, op: Op, build: Builder) -> tuple[()] | None:
    if not isinstance(op, Store | Print | Check):
        return None
    build.add(If(condition, Block(ops=[op]), Block()))
    return ()


def _coordinates(build: Builder, mapping: _Mapping, counts: list[Value], number: Value) -> list[Value]:
    others = [count for axis, count in enumerate(counts) if axis != mapping.column]
    columns = counts[mapping.column]
    if not others:
        row, column = number, number
    elif mapping.order == "rows":
        row, column = _divmod(build, number, columns)
    else:
        rows = others[0]
        for count in others[1:]:
            rows = build.apply("mul", rows, count)
        height = build.apply("min", _band(build, mapping, columns, number.dtype), rows)
        band, within = _divmod(build, number, build.apply("mul", height, columns))
        top = build.apply("mul", band, height)
        column, row = _divmod(build, within, build.apply("min", build.apply("sub", rows, top), height))
        row = build.apply("add", top, row)
        if mapping.order == "longest" and mapping.persistent:
            # Bands rise and fall in turn, the last falling, so that no round mixes the longest with the shortest.
            later = build.apply("sub", _divide(build, build.apply("sub", rows, 1), height), band)
            column = _mirrored(build, column, columns, build.apply("eq", build.apply("and", later, 1), 1))
    if mapping.falling:
        column = build.apply("sub", build.apply("sub", columns, 1), column)
    indices = []
    for count in reversed(others[1:]):
        row, index = _divmod(build, row, count)
        indices.append(index)
    indices = [row, *reversed(indices)] if others else []
    indices.insert(mapping.column, column)
    return indices


def _band(build: Builder, mapping: _Mapping, columns: Value, dtype: DType) -> Value:
    if mapping.order == "bands":
        return build.constant(mapping.band, dtype)
    processors = build.convert(build(Processors()), dtype)
    return build.apply("add", _divide(build, build.apply("mul", processors, _WAVES), columns), 1)


def _describe(mapping: _Mapping) -> str:
    order = {
        "rows": "in the grid's order",
        "bands": f"in bands of {mapping.band} rows, which share tiles in L2",
        "longest": f"longest first along axis {mapping.column}",
    }[mapping.order]
    blocks = "persistent blocks take programs" if mapping.persistent else "one block for each program,"
    order += f", in runs for each of {mapping.chiplets} chiplets" * (mapping.chiplets > 1)
    return f"{blocks} {order}" + f"; clusters of {mapping.cluster} along axis {mapping.paired}" * (mapping.cluster > 1)
