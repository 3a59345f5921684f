"""How ops carry affine forms, and the inequalities that hold for the scalars that have none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import gcd, prod

from tilec.ir.core import Op, Value
from tilec.ir.ops import Broadcast, Convert, Elementwise, Iota, Live, Relayout, Reshape, Slice, Transpose
from tilec.passes.facts.affine import Affine
from tilec.passes.facts.known import Bound, Known

MOST_TERMS = 12  # a longer sum becomes opaque, which keeps the analysis linear


def _reshaped(form: Affine, old: Sequence[int], new: Sequence[int]) -> Affine | None:
    # Neighbouring axes that continue one another are one line, which the new axes may cut at any divisor.
    lines: list[tuple[int, int]] = []
    for size, step in zip(old, form.steps):
        if size > 1:
            continues = lines and lines[-1][1] == size * step
            lines.append((size * lines.pop()[0] if continues else size, step))
    steps = []
    left, step = 1, 0
    for size in reversed(new):
        if size > 1 and left == 1:
            left, step = lines.pop()
        if left % size:
            return None
        steps.append(step)
        left, step = left // size, step * size
    return form.with_steps(steps[::-1], new)


def _ring(op: Elementwise, forms: Sequence[Affine]) -> Affine | None:
    a, b = forms[0], forms[-1]
    match op.kind:
        case "add":
            return a + b
        case "sub":
            return a - b
        case "neg":
            return -a
        case "not":
            return -a - 1
        case "mul" if b.is_constant:
            return a * b.constant
        case "mul" if a.is_constant:
            return b * a.constant
    return None


def carried_form(op: Op, form_of: Callable[[Value], Affine | None]) -> Affine | None:
    """A form for an integer op's result, modulo 2 ** bits, from such forms of its operands."""
    if isinstance(op, Iota):
        return Affine().with_steps((1,), (op.size,))
    if isinstance(op, Elementwise) and op.result.dtype.is_integer and op.kind != "select":
        forms = [form for arg in op.args if (form := form_of(arg)) is not None]
        form = _ring(op, forms) if len(forms) == len(op.args) else None
        return form if form and len(form.terms) <= MOST_TERMS else None
    if not isinstance(op, Broadcast | Reshape | Transpose | Slice | Relayout) or not (form := form_of(op.tile)):
        return None
    match op:
        case Broadcast(shape=shape):
            return form.with_steps(form.steps or (0,) * len(shape), shape)
        case Reshape(tile=tile, shape=shape):
            return _reshaped(form, tile.shape, shape) if prod(shape) else None
        case Transpose(axes=axes):
            return form.with_steps([form.steps[axis] for axis in axes], op.result.shape)
        case Slice(starts=starts, steps=steps, shape=shape):
            return form.at(starts).with_steps([a * b for a, b in zip(form.steps, steps)], shape)
    return form


def exact_form(op: Op, known: Callable[[Value], Known]) -> Affine | None:
    """A form for an integer op's result, modulo 2 ** bits, that rests on the true values of its operands."""
    match op:
        case Convert(tile=tile) if not tile.dtype.is_float and op.dtype.is_integer:
            return known(tile).form
        case Elementwise(kind="floordiv" | "shr" | "shl" | "mod" as kind, args=(a, b)):
            form, amount = known(a).form, known(b).constant
            if form is None or amount is None or amount < 0 or (kind in ("shr", "shl") and amount >= a.dtype.bits):
                return None
            if kind == "mod":
                return form if 0 <= known(a).low <= known(a).high < amount else None
            if kind == "shl":
                return form * 2**amount
            divisor = 2**amount if kind == "shr" else amount
            return form.divided(divisor) if divisor else None
    return carried_form(op, lambda value: known(value).form)


def _between(*cases: Affine) -> list[Bound]:
    return [Bound(1, cases), Bound(-1, tuple(-case for case in cases))]


def _quotient_bounds(form: Affine, multiple: int, divisor: int) -> list[Bound]:
    return [Bound(divisor, (form,)), Bound(-divisor, (-form + (divisor - gcd(multiple, divisor)),))]


def bounds(op: Op, known: Callable[[Value], Known]) -> list[Bound]:
    """Inequalities between a scalar op's result and its operands."""
    if not isinstance(op, Elementwise | Live) or not op.result.dtype.is_integer:
        return []
    left, right = known(op.operands[-2:][0]), known(op.operands[-1])
    a, b = left.form, right.form
    assert a is not None and b is not None
    if isinstance(op, Live):
        return [Bound(1, (b - a, Affine())), Bound(-1, (a - b, Affine(-op.size)))]
    match op.kind:
        case "min":
            return [Bound(1, (a,)), Bound(1, (b,)), Bound(-1, (-a, -b))]
        case "max":
            return [Bound(-1, (-a,)), Bound(-1, (-b,)), Bound(1, (a, b))]
        case "select":
            return _between(a, b)
        case "floordiv" if right.constant and right.low > 0:
            return _quotient_bounds(a, left.multiple, right.low)
        case "shr" if right.constant is not None and 0 <= right.low < op.result.dtype.bits:
            return _quotient_bounds(a, left.multiple, 2**right.low)
        case "floordiv" if left.low >= 0:
            return [Bound(1, (a,))]
        case "mod" if right.low >= 0:
            below_divisor = Bound(1, (b - 1,) if right.low else (b - 1, Affine()))
            return [below_divisor, Bound(1, (a,))] if left.low >= 0 else [below_divisor]
    return []
