"""What a node costs, counted from the elements that each thread holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from math import ceil, log2, prod

from tilec.ir import ops
from tilec.ir.core import Op, Value
from tilec.ir.types import SharedType, TileType
from tilec.passes.schedule.body import Body, Node, within
from tilec.passes.schedule.problem import Task
from tilec.passes.scratch import scratch_bytes
from tilec.targets.costs import Costs
from tilec.targets.fragments import GroupSplit

ALU, SFU, MEMORY, LATENCY = "ALU", "SFU", "load/store", "latency"
# Special-function instructions and others for each element, counted in the assembled code.
FUNCTIONS = {
    "exp2": (1, 0), "log2": (1, 10), "rsqrt": (1, 0), "sqrt": (1, 0), "tanh": (2, 11), "exp": (1, 1), "log": (1, 11),
    "div": (1, 7), "sin": (1, 35), "cos": (1, 33), "floor": (1, 0), "ceil": (1, 0), "rint": (1, 0), "log1p": (1, 11),
    "erf": (1, 15), "pow": (4, 26), "floordiv": (1, 8), "mod": (1, 8),
}  # fmt: skip
SHORT = 48  # a unit that is held for fewer cycles is left out of the model


def elements(value: Value) -> int:
    return value.layout.count("reg") if value.layout else 1


def registers(value: Value) -> int:
    if not isinstance(value.type, TileType) or not value.shape:
        return 0  # scalars are among the registers for addresses
    return ceil(elements(value) * (0.5 if value.dtype.kind == "bool" else value.dtype.bytes) / 4)


def _arithmetic(kind: str, like: Value, costs: Costs) -> Counter[str]:
    count = elements(like) * (4 if like.dtype.bits == 64 else 1)
    if kind in FUNCTIONS:
        special, plain = FUNCTIONS[kind]
        return Counter({SFU: ceil(count * special * costs.special), ALU: ceil(count * plain * costs.multiply_add)})
    if like.dtype.is_float and kind in ("neg", "abs"):
        return Counter()
    rate = costs.multiply_add if like.dtype.is_float and kind in ("add", "sub", "mul") else costs.logic
    return Counter({ALU: ceil(count * rate / (2 if like.dtype.is_float and like.dtype.bits == 16 else 1))})


def _shuffles(tile: Value, axis: int, costs: Costs) -> int:
    digits = tile.layout["lane"] if tile.layout else ()
    lanes = prod(digit.radix for digit in digits if any(place.axis == axis for place in digit.places))
    return ceil(log2(lanes)) * costs.shuffle


def _moved(value: Value, costs: Costs) -> int:
    return ceil(elements(value) * value.dtype.bytes * costs.shared_byte)


def _work(op: Op, costs: Costs) -> Counter[str]:
    """Cycles by unit."""
    match op:
        case ops.Elementwise(kind=kind, args=args):
            return _arithmetic(kind, args[-1], costs)
        case ops.Convert(tile=tile, dtype=dtype):
            if tile.dtype.is_float != dtype.is_float and min(tile.dtype.bits, dtype.bits) > 8:
                return Counter({SFU: ceil(elements(tile) * costs.special)})
            return Counter({ALU: ceil(elements(tile) * costs.pack / 2)})
        case ops.Reduce(kind=kind, tile=tile, axis=axis):
            return _arithmetic(kind, tile, costs) + Counter({LATENCY: _shuffles(tile, axis, costs)})
        case ops.Fold(tiles=tiles, axis=axis, body=body) | ops.Scan(tiles=tiles, axis=axis, body=body):
            steps = elements(tiles[0]) * len(body.ops) * (2 if isinstance(op, ops.Scan) else 1)
            return Counter({ALU: ceil(steps * costs.logic), LATENCY: _shuffles(tiles[0], axis, costs)})
        case ops.Read() | ops.Load() | ops.Take() | ops.Butterfly():
            return Counter({MEMORY: _moved(op.result, costs)})
        case ops.Stage(tile=value):
            return Counter({MEMORY: _moved(value, costs)})
        case ops.Store(value=value) | ops.Atomic(value=value):
            return Counter({MEMORY: ceil(elements(value) * value.dtype.bytes * costs.global_byte)})
        case ops.Pad():
            return _arithmetic("select", op.result, costs)
        case ops.Dot():
            depth = op.sizes[2] if op.unit == "fma" else op.sizes[2] * op.a.dtype.bytes / 16
            return Counter({ALU: ceil(elements(op.result) * depth * costs.multiply_add)})
    return Counter()


def _has_barrier(op: Op) -> bool:
    return isinstance(op, (ops.Stage, ops.Barrier)) or scratch_bytes(op) > 0


def _product(product: ops.Dot, waits: int, costs: Costs) -> Task:
    assert product.result.layout
    columns = GroupSplit.of(product.sizes, product.a.dtype, product.result.layout.count("warp")).width
    steps = ceil(product.sizes[2] * product.a.dtype.bytes / 32) * ceil(2 * elements(product.result) / columns)
    shared = isinstance(product.a.type, SharedType)
    # An instruction reads 32 bytes for each column, and for each of its 64 rows unless they are in registers.
    each = max(columns * costs.product_column, (columns + 64 * shared) / 4 * costs.shared_byte)
    queued = costs.product_queue if shared else costs.product_queue_registers
    cycles = ceil(steps * columns * costs.product_issue) + waits
    return Task("issue", cycles, product=ceil(steps * each), queued=ceil(queued * each))


def price(body: Body, node: Node, costs: Costs, is_free: Callable[[Op], bool]) -> Task:
    """The node at nominal cost, for one group."""
    if node.kind == "retire":
        return Task("retire", 4)
    fields = {value.producer for op in node.ops for value in op.operands if value.producer in body.slot_of}
    if node.kind == "issue":
        assert isinstance(node.ops[0], ops.Dot)
        return _product(node.ops[0], len(fields) * costs.ring_wait, costs)
    everything = [inner for op in node.ops for inner in within(op)]
    sums = [op for op in everything if isinstance(op, ops.Elementwise) and op.kind in ("add", "sub")]
    fused = {v.producer for op in sums for v in op.args if body.uses[v] == 1 and v.dtype.is_float}
    work = Counter({LATENCY: 4 + len(fields) * costs.ring_wait})
    for op in everything:
        if not is_free(op) and not (op in fused and isinstance(op, ops.Elementwise) and op.kind == "mul"):
            work += _work(op, costs)
        if _has_barrier(op):
            crossing = sum(2 * _moved(result, costs) for result in op.results if isinstance(result.type, TileType))
            work += Counter({LATENCY: 2 * costs.barrier, MEMORY: crossing})
    units = tuple((unit, work[unit]) for unit in (MEMORY, ALU, SFU) if work[unit] >= SHORT)
    return Task("vector", work.total(), units, barrier=any(map(_has_barrier, everything)))
