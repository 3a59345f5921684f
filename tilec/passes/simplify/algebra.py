"""Folding and identities. Those on floats hold bit for bit."""

from __future__ import annotations

import math

from tilec import numerics
from tilec.dtypes import DType, bool_
from tilec.ir.core import Op, Value
from tilec.ir.ops import Bitcast, Broadcast, Constant, Convert, Elementwise, Iota, Live, Reshape
from tilec.passes.facts import Affine
from tilec.passes.simplify.driver import COMMUTATIVE, Rewriter

RIGHT_IDENTITIES = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "shr": 0, "mul": 1, "floordiv": 1, "pow": 1}


def literal(value: Value) -> int | float | bool | None:
    """The number in a constant, or in a broadcast of one."""
    match value.producer:
        case Constant(value=number) | Broadcast(tile=Value(producer=Constant(value=number))):
            return number
    return None


def is_zero_bits(value: Value) -> bool:
    number = literal(value)
    return number is not None and number == 0 and math.copysign(1, number) > 0


def index_tile(form: Affine, dtype: DType, shape: tuple[int, ...], rewriter: Rewriter) -> Value:
    """Computes an affine form as a tile."""
    total = rewriter.broadcast(form.build(rewriter, dtype), shape)
    for axis, step in enumerate(form.steps):
        if step:
            lanes = rewriter.convert(rewriter(Iota(shape[axis])), dtype)
            lanes = rewriter.apply("mul", lanes, numerics.exact(step, dtype))
            line = rewriter(Reshape(lanes, tuple(size if i == axis else 1 for i, size in enumerate(shape))))
            total = rewriter.apply("add", total, rewriter.broadcast(line, shape))
    return total


def fold_constants(op: Elementwise, rewriter: Rewriter) -> Value | None:
    numbers = [number for arg in op.args if (number := literal(arg)) is not None]
    if len(numbers) < len(op.args) or op.kind == "select":
        return None
    folded = numerics.apply_scalar(op.kind, op.args[-1].dtype, *numbers)
    return rewriter.constant(folded, op.result.dtype, op.result.shape)


def fold_conversion(op: Convert | Bitcast, rewriter: Rewriter) -> Value | None:
    number = literal(op.tile)
    if number is None or number != number:
        return None
    change = numerics.convert_scalar if isinstance(op, Convert) else numerics.bitcast_scalar
    folded = change(number, op.tile.dtype, op.dtype)
    if folded != folded or (isinstance(op, Bitcast) and op.dtype.name == "tf32"):  # a number cannot hold these bits
        return None
    return rewriter.constant(folded, op.dtype, op.result.shape)


def fold_known_integer(op: Op, rewriter: Rewriter) -> Value | None:
    result = op.result
    number = rewriter.facts.constant(result)
    if number is None:
        return None
    return rewriter.constant(bool(number) if result.dtype is bool_ else number, result.dtype, result.shape)


def _is_identity(kind: str, dtype: DType, number: int | float | bool | None) -> bool:
    if number is None:
        return False
    if dtype.is_float:  # x + 0.0 is not x where x is -0.0
        identity = {"mul": 1.0, "div": 1.0, "sub": 0.0, "add": -0.0, "max": -math.inf, "min": math.inf}.get(kind)
        return repr(float(number)) == repr(identity)
    if kind == "and":
        return number == (-1 if dtype.kind == "signed" else dtype.max)
    return number == RIGHT_IDENTITIES.get(kind)


def drop_identity(op: Elementwise, rewriter: Rewriter) -> Value | None:
    match op.kind, op.args:
        case "neg" | "not", (Value(producer=Elementwise(kind=inner, args=(original,))),) if inner == op.kind:
            return original
        case "and" | "or" | "min" | "max", (a, b) if a is b:
            return a
        case "abs", (a,) if a.dtype.is_integer and rewriter.facts.range(a)[0] >= 0:
            return a
        case "mod", (a, b) if a.dtype.is_integer and not a.shape:
            facts = rewriter.facts
            return a if facts.range(a)[0] >= 0 and facts.at_most(facts.form(a) + 1, b) else None
        case kind, (a, b):
            if _is_identity(kind, a.dtype, literal(b)):
                return a
            if kind in COMMUTATIVE and _is_identity(kind, a.dtype, literal(a)):
                return b
    return None


def decide_select(op: Elementwise, rewriter: Rewriter) -> Value | None:
    if op.kind != "select":
        return None
    condition, a, b = op.args
    taken = 1 if a is b else rewriter.facts.constant(condition)
    if taken is not None:
        return a if taken else b
    if a.dtype is bool_ and (b is condition or literal(b) is False):
        return rewriter.apply("and", condition, a)
    if a.dtype is bool_ and (a is condition or literal(a) is True):
        return rewriter.apply("or", condition, b)
    return None


def decide_extreme(op: Elementwise, rewriter: Rewriter) -> Value | None:
    if op.kind not in ("min", "max") or not op.result.dtype.is_integer:
        return None
    facts = rewriter.facts
    for small, large in (op.args, op.args[::-1]):
        if facts.range(small)[1] <= facts.range(large)[0] if small.shape else facts.at_most(small, large):
            return small if op.kind == "min" else large
    return None


def shorten_sum(op: Elementwise, rewriter: Rewriter) -> Value | None:
    """Finds the one scalar that is left when terms cancel, and joins the constants of `(x + c) + d`."""
    result = op.result
    if result.shape or not result.dtype.is_integer:
        return None
    form = rewriter.facts.form(result)
    if result not in form.terms and len(form.terms) == 1:
        ((scalar, k),) = form.terms.items()
        if (k, form.constant) == (1, 0) or op.kind in ("floordiv", "shr"):
            return form.build(rewriter, result.dtype) if scalar.dtype is result.dtype else None
    match op.kind, op.args:
        case "add" | "sub", (Value(producer=Elementwise(kind="add" | "sub" as inner, args=(x, first))), second):
            c, d = literal(first), literal(second)
            if c is not None and d is not None:
                total = (c if inner == "add" else -c) + (d if op.kind == "add" else -d)
                return rewriter.apply("add", x, numerics.exact(total, result.dtype))
    return None


def shorten_ceiling_division(op: Elementwise, rewriter: Rewriter) -> Value | None:
    """`x // c + (x % c != 0)` is `(x + c - 1) // c` where that cannot wrap."""
    match op.kind, op.args:
        case "add", (quotient, Value(producer=Convert(tile=Value(producer=Elementwise(kind="ne", args=(rest, zero)))))):
            pass
        case _:
            return None
    if not quotient.dtype.is_integer or literal(zero) != 0:
        return None
    match _unwidened(quotient).producer, _unwidened(rest).producer:
        case Elementwise(kind="floordiv", args=(x, divisor)), Elementwise(kind="mod", args=same) if same == (
            x,
            divisor,
        ):
            x, size = rewriter.convert(x, quotient.dtype), literal(divisor)
            if isinstance(size, int) and size > 0 and rewriter.facts.range(x)[1] + size - 1 <= x.dtype.max:
                return rewriter.apply("floordiv", rewriter.apply("add", x, size - 1), size)
    return None


def _unwidened(value: Value) -> Value:
    match value.producer:
        case Convert(tile=source) if source.dtype.is_integer and _holds(value.dtype, source.dtype):
            return source
    return value


def divide_index_tile(op: Elementwise, rewriter: Rewriter) -> Value | None:
    """Divides only the first element of an affine tile, where the others follow from it."""
    if op.kind not in ("floordiv", "mod") or not op.result.shape or not op.result.dtype.is_integer:
        return None
    facts, (tile, divisor) = rewriter.facts, op.args
    form, size = facts.affine(tile), facts.constant(divisor)
    if form is None or size is None or size <= 0:
        return None
    below, above = form.spread(tile.shape)
    if below == 0 and above < math.gcd(facts.form_multiple(form.origin), size):
        steps = form.steps if op.kind == "mod" else (0,) * len(form.steps)
    elif not any(step % size for step in form.steps):
        steps = tuple(0 if op.kind == "mod" else step // size for step in form.steps)
    else:
        return None
    first = rewriter.apply(op.kind, form.build(rewriter, tile.dtype), size)
    return index_tile(Affine(0, {first: 1}, steps), tile.dtype, tile.shape, rewriter)


def _holds(wide: DType, narrow: DType) -> bool:
    """Whether every value of one type is a value of another of its kind."""
    if wide.is_float and narrow.is_float:
        return not wide.is_storage and not narrow.is_storage and wide.bits > narrow.bits
    return wide.is_integer and not narrow.is_float and wide.min <= narrow.min and narrow.max <= wide.max


def merge_conversions(op: Convert, rewriter: Rewriter) -> Value | None:
    if op.tile.dtype is op.dtype:
        return op.tile
    if not isinstance(op.tile.producer, Convert):
        return None
    middle, source = op.tile.dtype, op.tile.producer.tile
    if source.dtype.is_storage and source.dtype is not op.dtype:
        return None
    same = _holds(middle, source.dtype)
    if not same and source.dtype.is_integer and middle.is_integer:
        same = (op.dtype.is_integer and middle.bits >= op.dtype.bits) or rewriter.facts.fits(source, middle)
    return rewriter.convert(source, op.dtype) if same else None


def merge_bitcasts(op: Bitcast, rewriter: Rewriter) -> Value | None:
    match op.tile:
        case Value(dtype=op.dtype):
            return op.tile
        case Value(producer=Bitcast(tile=source)) if op.tile.dtype is not bool_:
            return rewriter(Bitcast(source, op.dtype))
    return None


def unclamp_stop(op: Live, rewriter: Rewriter) -> Value | None:
    """A stop that is clamped to the span's capacity gives the same live lanes without the clamp."""
    match _unwidened(op.stop).producer:
        case Elementwise(kind="min", args=(a, b)):
            for end, stop in ((a, b), (b, a)):
                if rewriter.facts.at_most(rewriter.facts.form(op.start) + op.size, end):
                    return rewriter(Live(op.start, rewriter.convert(stop, op.start.dtype), op.size))
    return None
