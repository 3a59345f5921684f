"""The analysis itself: it visits each value once, when first asked, after those that the value depends on."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from math import gcd, lcm

from tilec.dtypes import DType, bool_, i32
from tilec.ir import ops
from tilec.ir.core import Kernel, Op, Value
from tilec.ir.ops.control import carried
from tilec.ir.ops.elementwise import COMPARISONS
from tilec.ir.types import TileType
from tilec.passes.facts import forms, intervals
from tilec.passes.facts.affine import Affine
from tilec.passes.facts.known import Bound, Known, Prover
from tilec.passes.facts.runs import CARRIERS, RunRules, Runs

MOVES = (ops.Broadcast, ops.Reshape, ops.Transpose, ops.Slice, ops.Relayout, ops.Butterfly, ops.Concat)
UNDERSTOOD = (*MOVES, ops.Elementwise, ops.Convert, ops.Live, ops.Pad, ops.Take, ops.Reduce)
MOST_GUESSES = 4
OPPOSITES = {"lt": "ge", "ge": "lt", "le": "gt", "gt": "le", "eq": "ne", "ne": "eq"}


def is_integral(value: Value) -> bool:
    """Whether a value is a tile or scalar of integers or bools."""
    return isinstance(value.type, TileType) and not value.dtype.is_float


def _in_order(value: Value, done: Container[Value], needs: Callable[[Value], Sequence[Value]]) -> Iterator[Value]:
    """What a value needs and then itself, without recursion. The caller adds each to `done`."""
    stack = [value]
    while stack:
        if stack[-1] in done:
            stack.pop()
        elif missing := [other for other in needs(stack[-1]) if other not in done]:
            stack += reversed(missing)
        else:
            yield stack.pop()


def _comparisons(condition: Value) -> Iterator[tuple[str, Value, Value]]:
    """The comparisons of integers that follow from a condition."""
    stack = [(condition, True)]
    seen = set()
    while stack:
        entry = stack.pop()
        if entry in seen:
            continue
        seen.add(entry)
        value, holds = entry
        match value.producer:
            case ops.Elementwise(kind="not", args=(inner,)):
                stack.append((inner, not holds))
            case ops.Elementwise(kind=kind, args=args) if kind == ("and" if holds else "or"):
                stack += [(arg, holds) for arg in args]
            case ops.If(condition=first, then=then, otherwise=otherwise) as branch if holds:
                position = branch.results.index(value)
                fallback = otherwise.yields[position]
                if fallback is first or (isinstance(fallback.producer, ops.Constant) and not fallback.producer.value):
                    stack += [(first, True), (then.yields[position], True)]
            case ops.Elementwise(kind=kind, args=(a, b)) if kind in COMPARISONS and a.dtype.is_integer:
                yield kind if holds else OPPOSITES[kind], a, b


class Facts:
    """Answers about the integer and bool values of a kernel, at any stage, and also for values made later.

    An answer holds wherever its value exists. Make a new `Facts` after moving ops out of a loop.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self._known: dict[Value, Known] = {}
        self._runs: dict[Value, list[Runs]] = {}
        self._owners: dict[Value, Op | None] = {}
        self._assumed: dict[Value, list[Known]] = {}
        self._carried: dict[Value, Known] = {}
        self._guessing = False  # one loop at a time, or nested loops would take exponential time
        self._prover = Prover(self._known)
        self._run_rules = RunRules(lambda value, axis: self._runs[value][axis], self._of)
        self._find_owners()
        conditions = [op.condition for op in kernel.body.ops if isinstance(op, ops.Require)]
        required = [comparison for condition in conditions for comparison in _comparisons(condition)]
        for comparison in required:
            self._assume_numbers(*comparison)
        for comparison in required:
            self._assume_relation(*comparison)

    def range(self, value: Value) -> tuple[int, int]:
        """The least and the greatest that an element can be. A bool is 0 or 1."""
        known = self._of(value)
        return known.low, known.high

    def constant(self, value: Value) -> int | None:
        """The number that every element equals, if there is one."""
        return self._of(value).constant if is_integral(value) else None

    def fits(self, value: Value, dtype: DType = i32) -> bool:
        known = self._of(value)
        return dtype.min <= known.low and known.high <= dtype.max

    def multiple(self, value: Value) -> int:
        """A divisor of every element; 0 for zero."""
        return self._of(value).multiple

    def affine(self, value: Value) -> Affine | None:
        """The exact form of an integer. A scalar always has one, if only as its own single term."""
        return self._of(value).form if is_integral(value) else None

    def wrapped_affine(self, value: Value) -> Affine | None:
        """A form that gives the value once it is wrapped to the value's type."""
        return self._of(value).wrapped if is_integral(value) else None

    def form_range(self, form: Affine, shape: Sequence[int] = ()) -> tuple[int, int]:
        """The range of any sum of multiples of the forms that `affine` gave."""
        return self._prover.range(form, shape)

    def form_multiple(self, form: Affine) -> int:
        return self._prover.divisor(form)

    def at_most(self, a: Value | Affine | int, b: Value | Affine | int) -> bool:
        """Whether `a <= b` is certain, for scalars."""
        if isinstance(a, Value) and isinstance(b, Value) and self.range(a)[1] <= self.range(b)[0]:
            return True
        return self._prover.highest(self.form(a) - self.form(b)) <= 0

    def form(self, scalar: Value | Affine | int) -> Affine:
        """`affine` for an integer scalar."""
        form = self._of(scalar).form if isinstance(scalar, Value) else Affine() + scalar
        assert form is not None
        return form

    def runs(self, value: Value, axis: int) -> tuple[int, int]:
        """The lengths of the aligned runs of consecutive values, and of equal ones. Each divides the axis."""
        runs = self._runs_of(value)[axis]
        return runs.contiguous, runs.equal

    def run_multiple(self, value: Value, axis: int) -> int:
        """A divisor of the first element of each contiguous run."""
        return self._runs_of(value)[axis].multiple

    def adopt(self, argument: Value, owner: Op) -> None:
        """Names the op that a new block argument belongs to, where that op is not yet in the kernel."""
        self._owners[argument] = owner

    def _find_owners(self) -> None:
        for op in self.kernel.body.walk():
            for block in op.blocks:
                self._owners.update(dict.fromkeys(block.args, op))

    def _owner(self, argument: Value) -> Op | None:
        if argument not in self._owners:
            self._find_owners()
        return self._owners.setdefault(argument, None)

    def _count(self, argument: Value) -> Value | None:
        """The count that a trip or an index is below."""
        match self._owner(argument):
            case ops.For(count=count, body=body) if body.args[0] is argument:
                return count
            case ops.Grid(counts=counts, body=body) if argument in body.args:
                return counts[body.args.index(argument)]
            case ops.Launch(body=body) if body.args[0] is argument:
                return body.args[1]
        return None

    def _assume_numbers(self, kind: str, a: Value, b: Value) -> None:
        assumed: list[tuple[Value, Known]] = []
        match a.producer:
            case ops.Elementwise(kind="mod", args=(x, divisor)) if kind == "eq" and self.constant(b) == 0:
                low, high = self.range(divisor)
                if low > 0 or high < 0:
                    assumed.append((x, replace(intervals.anything(x.dtype), multiple=self.multiple(divisor))))
        for form in self._not_positive(kind, a, b):
            for scalar, k in form.terms.items():
                room, limits = self._prover.highest(Affine(0, {scalar: k}) - form), intervals.anything(scalar.dtype)
                assumed.append(
                    (scalar, replace(limits, high=room // k) if k > 0 else replace(limits, low=-(room // -k)))
                )
        for value, known in assumed:
            self._assumed.setdefault(value, []).append(known)
        self._known.clear()
        self._carried.clear()

    def _assume_relation(self, kind: str, a: Value, b: Value) -> None:
        for form in self._not_positive(kind, a, b):
            if len(form.terms) > 1:
                newest = max(form.terms, key=lambda scalar: self._known[scalar].rank)
                k = form.terms[newest]
                self._add_bounds(self._known[newest], [Bound(k, (Affine(0, {newest: k}) - form,))])

    def _not_positive(self, kind: str, a: Value, b: Value) -> list[Affine]:
        excess = self.form(a) - self.form(b)
        return {"le": [excess], "lt": [excess + 1], "ge": [-excess], "gt": [-excess + 1], "eq": [excess, -excess]}.get(
            kind, []
        )

    def _add_bounds(self, known: Known, bounds: Sequence[Bound]) -> None:
        known.bounds += bounds
        for scalar in (scalar for bound in bounds for case in bound.cases for scalar in case.terms):
            known.ancestry |= self._known[scalar].ancestry

    def _of(self, value: Value) -> Known:
        if value not in self._known:
            for each in _in_order(value, self._known, self._needs):
                self._known[each] = self._learn(each)
        return self._known[value]

    def _needs(self, value: Value) -> list[Value]:
        op = value.producer
        if op is None:
            loop = self._loop(value)
            needed = list(loop.initial) if loop else [count] if (count := self._count(value)) else []
        elif isinstance(op, ops.For | ops.While):
            needed = [carried(op)[0][op.results.index(value)]]
        elif isinstance(op, ops.If):
            needed = [block.yields[op.results.index(value)] for block in op.blocks]
        else:
            needed = op.operands if isinstance(op, UNDERSTOOD) else []
        return [other for other in needed if is_integral(other)]

    def _learn(self, value: Value) -> Known:
        if not is_integral(value):
            return Known(-(2**64), 2**64)
        dtype, op = value.dtype, value.producer
        known = self._unwrapped(value)
        wraps = not dtype.min <= known.low <= known.high <= dtype.max
        if op is not None and dtype.is_integer:
            candidates = [forms.exact_form(op, self._of), self._wrapped_form(op)]
            known.wrapped = candidates[1] or candidates[0]
            for form in candidates[: 1 if candidates[0] == candidates[1] else 2]:
                if form is not None and known.form is None:
                    low, high = self._prover.range(form, value.shape)
                    if not wraps and form is candidates[0]:
                        low, high = max(low, known.low), min(high, known.high)
                    if dtype.min <= low and high <= dtype.max:
                        known, wraps = (
                            Known(low, high, lcm(self._prover.divisor(form), 1 if wraps else known.multiple)),
                            False,
                        )
                        known.form = form
        if wraps:
            known.low, known.high, known.bounds = int(dtype.min), int(dtype.max), []
            known.multiple = gcd(known.multiple, 2**dtype.bits)
        elif known.form is None and not value.shape:
            self._relate(known, value)
        return self._finish(known, value)

    def _wrapped_form(self, op: Op) -> Affine | None:
        if isinstance(op, ops.Convert) and op.tile.dtype.is_integer and op.tile.dtype.bits >= op.dtype.bits:
            return self._of(op.tile).wrapped
        return forms.carried_form(op, lambda value: self._of(value).wrapped)

    def _relate(self, known: Known, scalar: Value) -> None:
        """Gives an opaque scalar its bounds, and the range that follows from them."""
        bounds: list[Bound] = []
        if scalar.producer is not None:
            bounds = forms.bounds(scalar.producer, self._of)
        elif count := self._count(scalar):
            bounds = [Bound(1, (self._positive_part(count) - 1,))]
        self._add_bounds(known, bounds)
        for factor, cases in bounds:
            limit = max(map(self._prover.highest, cases)) // abs(factor)
            known.low, known.high = (
                (known.low, min(known.high, limit)) if factor > 0 else (max(known.low, -limit), known.high)
            )

    def _positive_part(self, count: Value) -> Affine:
        """A form that equals a count whenever that is positive: it drops the choices that are not."""
        form = self.form(count)
        while form.constant == 0 and list(form.terms.values()) == [1]:
            op = next(iter(form.terms)).producer
            if not (isinstance(op, ops.Elementwise) and op.kind in ("max", "select")):
                break
            larger = [arg for arg in op.args[-2:] if self.range(arg)[1] > 0]
            if len(larger) != 1:
                break
            form = self.form(larger[0])
        return form

    def _finish(self, known: Known, value: Value) -> Known:
        for assumed in self._assumed.get(value, ()):
            known.low, known.high = max(known.low, assumed.low), min(known.high, assumed.high)
            known.multiple = lcm(known.multiple, assumed.multiple)
        if known.multiple == 0:
            known.low = known.high = 0
        else:
            known.low += -known.low % known.multiple
            known.high -= known.high % known.multiple
        if known.low > known.high:  # the value never exists
            known.low = known.high = 0
        if known.low == known.high:
            known.multiple, known.form = abs(known.low), Affine(known.low, {}, (0,) * len(value.shape))
        elif known.multiple > 2**64:
            known.multiple = 1
        known.wrapped = known.form or known.wrapped
        if known.form is None and not value.shape:
            known.form, known.rank = Affine(0, {value: 1}), len(self._known)
            known.ancestry |= 1 << known.rank % 509
            known.wrapped = known.wrapped or known.form
        return known

    def _unwrapped(self, value: Value) -> Known:
        """A range and a divisor of a number that gives the value once it is wrapped."""
        op, of = value.producer, self._of
        match op:
            case None:
                return self._argument(value)
            case ops.Constant(value=number):
                return Known(int(number), int(number), abs(int(number)))
            case ops.Dim(limit=limit, multiple=multiple):
                return Known(0, limit, multiple)
            case ops.Processors():
                return Known(1, 2**20)
            case ops.Iota(size=size):
                return Known(0, size - 1)
            case ops.Seek(most=most):
                return Known(0, most if value is op.results[0] else int(value.dtype.max))
            case ops.Live(start=start, stop=stop, size=size):
                low, high = self._prover.range(self.form(stop) - self.form(start))
                low, high = max(low, of(stop).low - of(start).high), min(high, of(stop).high - of(start).low)
                multiple = gcd(self._prover.divisor(self.form(stop) - self.form(start)), size)
                return Known(min(max(low, 0), size), min(max(high, 0), size), multiple)
            case ops.Elementwise(kind=kind, args=(a, b)) if kind in COMPARISONS:
                return self._compare(kind, a, b) if is_integral(a) else Known(0, 1)
            case ops.Elementwise(kind=kind, args=args):
                return intervals.elementwise(kind, value.dtype, [of(arg) for arg in args])
            case ops.Convert(tile=tile) if is_integral(tile):
                source = of(tile)
                is_bool = value.dtype is bool_
                return intervals.compare("ne", source.low, source.high) if is_bool else intervals.union(source)
            case ops.Pad(tile=tile, value=padding):
                return intervals.union(of(tile), of(padding))
            case ops.Take(tile=tile):
                return intervals.union(of(tile), Known(0, 0, 0))
            case ops.Reduce(kind="min" | "max", tile=tile):
                return intervals.union(of(tile))
            case ops.Reduce(kind="add", tile=tile, axis=axis) if value.dtype.is_integer:
                return Known(of(tile).low * tile.shape[axis], of(tile).high * tile.shape[axis], of(tile).multiple)
            case _ if isinstance(op, (*MOVES, ops.If, ops.For, ops.While)):
                return intervals.union(*map(of, self._needs(value)))
        return intervals.anything(value.dtype)

    def _argument(self, argument: Value) -> Known:
        if count := self._count(argument):
            return Known(0, max(self.range(count)[1] - 1, 0))
        if loop := self._loop(argument):
            if argument not in self._carried and not self._guessing:
                self._carried.update(self._invariants(loop))
            if argument in self._carried:
                return intervals.union(self._carried[argument])
        match self._owner(argument):
            case ops.Launch(body=body, cluster=cluster):
                return Known(1, 2**31 - 1) if body.args[1] is argument else Known(0, cluster - 1)
            case ops.Seek(most=most):
                return Known(0, most - 1)
        return intervals.anything(argument.dtype)

    def _loop(self, argument: Value) -> ops.For | ops.While | None:
        """The loop that carries a value."""
        owner = self._owner(argument)
        return owner if isinstance(owner, ops.For | ops.While) and argument in carried(owner)[0] else None

    def _invariants(self, loop: ops.For | ops.While) -> dict[Value, Known]:
        """Guesses that carried values stay among the initial ones, and weakens the guess until the body keeps it."""
        rows = [row for row in zip(loop.initial, *carried(loop)) if is_integral(row[0])]
        guesses = {}
        for initial, argument, _ in rows:
            hull = intervals.union(*(self._of(other) for other, _, _ in rows if other.type == initial.type))
            guesses[argument] = Known(hull.low, hull.high, gcd(self.multiple(initial), 2**16))
        for _ in range(MOST_GUESSES):
            learnt, self._guessing = len(self._known), True
            self._carried.update(guesses)
            outcomes = [self._of(yielded) for _, _, yielded in rows]
            self._guessing = False
            while len(self._known) > learnt:
                self._known.popitem()
            weaker = {arg: intervals.widen(guesses[arg], seen, arg.dtype) for arg, seen in zip(guesses, outcomes)}
            if weaker == guesses:
                return guesses
            guesses = weaker
        return {argument: intervals.anything(argument.dtype) for argument in guesses}

    def _compare(self, kind: str, a: Value, b: Value) -> Known:
        left, right = self._of(a), self._of(b)
        low, high = left.low - right.high, left.high - right.low
        if left.form and right.form:
            least, greatest = self._prover.range(left.form - right.form, a.shape)
            low, high = max(low, least), min(high, greatest)
        return intervals.compare(kind, low, high)

    def _runs_of(self, value: Value) -> list[Runs]:
        for each in _in_order(value, self._runs, self._run_needs):
            self._runs[each] = [self._learn_runs(each, axis) for axis in range(len(each.shape))]
        return self._runs[value]

    def _run_needs(self, value: Value) -> list[Value]:
        operands = value.producer.operands if isinstance(value.producer, CARRIERS) else []
        return [operand for operand in operands if isinstance(operand.type, TileType) and operand.shape]

    def _learn_runs(self, value: Value, axis: int) -> Runs:
        size, known = value.shape[axis], self._of(value)
        if known.wrapped and known.wrapped.steps[axis] == 0:
            return Runs(1, size, known.multiple)
        if known.form and known.form.steps[axis] == 1:
            steps = known.form.steps
            return Runs(size, 1, gcd(self._prover.divisor(known.form.origin), *steps[:axis], *steps[axis + 1 :]))
        runs = self._run_rules.derive(value.producer, axis)
        return runs if runs.contiguous > 1 else Runs(1, runs.equal, known.multiple)
