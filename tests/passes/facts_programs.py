"""Random index arithmetic, much of it near the limits of its type, that records every value it computes."""

import random

import numpy as np

from tilec import numerics
from tilec.dtypes import bool_, i8, i32, i64, u8, u32
from tilec.interpreter.run import interpret
from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel
from tilec.ir.types import TensorType, TileType
from tilec.ir.verifier import verify

SHAPE = (4, 8)
MOST = 3  # programs, and trips
TABLE = (np.arange(40 * 24, dtype=np.int32) * 7 % 29 - 3).reshape(40, 24)
SMALL = [0, 1, 1, 2, 2, 3, 4, 4, 7, 8, 8, 12, 16, 31, 32, 64, -1, -2, -8]
KINDS = ["add"] * 6 + ["sub", "mul", "floordiv", "mod", "min", "max"] * 3 + ["and", "or", "xor", "shl", "shr"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]


class Program:
    """`watched` lists the values that the innermost loop stores, each to its own row of one tensor."""

    def __init__(self, seed, length=45):
        self.random = random.Random(seed)
        self.kernel = Kernel("random", Block(), warps=1)
        self.b = b = Builder(self.kernel.body.ops)
        pick = self.random.choice
        self.dims = {name: (pick([40, 2**30, 2**31 - 1, 2**63 - 1]), pick([1, 1, 4, 6, 16])) for name in "MN"}
        self.pool = [b(ops.Dim(name, *facts)) for name, facts in self.dims.items()]
        self.pool += [b(ops.Scalar("s", i32)), b(ops.Scalar("t", i64))]
        self.table = b(ops.Tensor("table", TensorType(i32, "in"), tuple(b.constant(n, i64) for n in TABLE.shape)))
        self.rows = 10 * length
        sizes = tuple(b.constant(n, i64) for n in (self.rows, MOST, MOST, *SHAPE))
        out = b(ops.Tensor("out", TensorType(i64, "out"), sizes))
        self.condition = self.requirement()
        if self.condition:
            b.add(ops.Require(self.condition[0], "a condition"))
        count = self.count()
        with b.block([count.type]) as grid:
            self.pool += [grid.args[0], b.apply("mul", grid.args[0], self.size)]
            self.grow(length // 3)
            trips = self.count()
            initial = tuple(self.operand(self.value((), i64), 0.6) for _ in range(3))
            with b.block([value.type for value in (trips, *initial)]) as loop:
                self.pool += [*loop.args, b.apply("mul", loop.args[0], self.size)]
                self.pool += [self.lanes(axis, pick([i32, i64])) for axis in (0, 1, 1)]
                self.grow(length)
                loop.yields = [self.next_value(argument, loop.args[1:]) for argument in loop.args[1:]]
                self.watched = [b.constant(1, i64), *self.pool, *self.other_scalars(grid, loop)]
                for row, value in enumerate(self.watched):
                    shape = SHAPE if value.shape else ()
                    zero = b.constant(0, i64)
                    place = dict(starts=(b.constant(row, i64), *grid.args, loop.args[0], zero, zero), steps=(1,) * 5)
                    place.update(runs=(None,) * 3 + ((0, 1) if shape else (None, None)), lives=(None,) * len(shape))
                    b.add(ops.Store(b.convert(value, i64), tensor=out, shape=shape, **place))
            last = b.add(ops.For(trips, initial, loop)).results[0]
            spare = (b.constant(self.rows - 1, i64), grid.args[0], *[b.constant(0, i64)] * 3)
            place = dict(starts=spare, runs=(None,) * 5, steps=(1,) * 5, shape=(), lives=())
            b.add(ops.Store(b.apply("floordiv", last, 3), tensor=out, **place))
        b.add(ops.Grid((count,), grid))
        verify(self.kernel)

    def other_scalars(self, *blocks):
        """The scalars on the way to those of the pool, since an affine form may name them."""
        made = [op for block in (self.kernel.body, *blocks) for op in block.ops if not isinstance(op, ops.Constant)]
        results = [value for op in made for value in op.results if isinstance(value.type, TileType)]
        return [value for value in results if not value.shape and value not in self.pool]

    def next_value(self, argument, carried):
        b, pick = self.b, self.random.choice
        middle = b.apply("floordiv", b.apply("add", argument, pick(carried)), 2)
        stepped = b.apply(pick(["add", "add", "sub", "mul", "min"]), argument, self.operand(argument, 0.8))
        return pick([argument, pick(carried), middle, middle, stepped, stepped, self.value((), i64)])

    def requirement(self):
        b, (m, n, s, _) = self.b, self.pool
        return self.random.choice(
            [
                lambda: None,
                lambda: (b.apply("le", m, n), lambda v: v["M"] <= v["N"]),
                lambda: (b.apply("lt", n, 50), lambda v: v["N"] < 50),
                lambda: (b.apply("not", b.apply("le", s, 0)), lambda v: v["s"] > 0),
                lambda: (b.apply("eq", b.apply("mod", m, 8), 0), lambda v: v["M"] % 8 == 0),
                lambda: (b.apply("ge", b.apply("floordiv", n, 2), b.convert(s, i64)), lambda v: v["N"] // 2 >= v["s"]),
            ]
        )()

    def count(self):
        """How many spans of `self.size` cover something, but no more than MOST."""
        b, stop = self.b, self.value((), i64)
        self.size = self.random.choice([1, 4, 8, 8, 24, 2**29, 2**30])
        if self.random.random() < 0.5:
            count = b.apply("floordiv", b.apply("add", stop, self.size - 1), self.size)
        else:
            ragged = b.apply("ne", b.apply("mod", stop, self.size), 0)
            count = b.apply("add", b.apply("floordiv", stop, self.size), b.convert(ragged, i64))
        return b.apply("max", b.apply("min", count, MOST), 0)

    def lanes(self, axis, dtype):
        b = self.b
        line = b.convert(b(ops.Iota(SHAPE[axis])), dtype)
        if self.random.random() < 0.8:
            line = b.apply("add", b.broadcast(self.value((), dtype), line.shape), line)
        return b.broadcast(b(ops.Reshape(line, (SHAPE[0], 1) if axis == 0 else (1, SHAPE[1]))), SHAPE)

    def number(self, dtype):
        edges = [dtype.max, dtype.min, dtype.max - 7, dtype.min + 8, 2**31, 2**31 - 8, 2**30]
        return numerics.exact(self.random.choice(edges if self.random.random() < 0.12 else SMALL), dtype)

    def recent(self, values):
        return values[-min(int(self.random.expovariate(0.2)), len(values) - 1) - 1]

    def value(self, shape, dtype):
        fitting = [v for v in self.pool if v.shape in ((), shape) and (dtype is not bool_ or v.dtype is bool_)]
        return self.b.broadcast(self.b.convert(self.recent(fitting or self.pool[:4]), dtype), shape)

    def operand(self, like, constant_share):
        if self.random.random() < constant_share:
            return self.b.constant(self.number(like.dtype), like.dtype, like.shape)
        return self.value(like.shape, like.dtype)

    def live(self, size):
        dtype = self.random.choice([i32, i64, i64])
        return self.b(ops.Live(self.value((), dtype), self.operand(self.value((), dtype), 0.3), size))

    def grow(self, length):
        for _ in range(length):
            self.pool.append(self.step(self.recent([v for v in self.pool if v.dtype is not bool_])))

    def step(self, x):
        b, pick = self.b, self.random.choice
        match pick(["arithmetic"] * 9 + ["compare", "select", "convert", "unary", "live", "move", "load", "logic"]):
            case "arithmetic":
                kind = pick(KINDS)
                pair = [x, self.operand(x, 0.4 if kind in ("add", "sub", "min", "max") else 0.85)]
                return b.apply(kind, *(pair[::-1] if self.random.random() < 0.15 else pair))
            case "compare":
                return b.apply(pick(COMPARISONS), x, self.operand(x, 0.3))
            case "logic":
                either = b.apply(pick(["and", "or", "xor"]), self.value(x.shape, bool_), self.value(x.shape, bool_))
                return b.apply("not", either) if self.random.random() < 0.3 else either
            case "select" if x.shape:
                condition = b.apply(pick(COMPARISONS), x, self.operand(x, 0.2))
                condition = b.apply(pick(["and", "or"]), condition, pick([condition, self.value(x.shape, bool_)]))
                return b.apply("select", condition, self.operand(x, 0.3), self.operand(x, 0.5))
            case "select":
                condition, blocks = self.value((), bool_), []
                for _ in range(2):
                    with b.block() as block:
                        block.yields.append(b.apply(pick(KINDS), x, self.operand(x, 0.7)))
                    blocks.append(block)
                return b(ops.If(condition, *blocks))
            case "convert":
                return b.convert(x, pick([i32, i32, i64, i64, i64, i8, u8, u32]))
            case "unary":
                return b.apply(pick(["neg", "abs", "not"]), x)
            case "live" if x.shape:
                axis = pick([0, 1])
                return b(ops.Pad(x, axis, self.live(SHAPE[axis]), b.constant(pick([0, 0, 5]), x.dtype)))
            case "live":
                return self.live(pick([1, 8, 64]))
            case "move" if x.shape:
                return self.move(x)
            case "load" if x.shape:
                return self.load(x)
        return self.lanes(pick([0, 1]), x.dtype) if len(self.pool) > 24 else b.apply("add", x, 1)

    def move(self, x):
        b = self.b
        match self.random.randrange(6):
            case 0:
                return b(ops.Reshape(b(ops.Transpose(x, (1, 0))), SHAPE))
            case 1:
                return b(ops.Transpose(b(ops.Reshape(x, SHAPE[::-1])), (1, 0)))
            case 2:
                return b(ops.Slice(x, (0, 7), (1, -1), SHAPE))
            case 3:
                pairs = b(ops.Reshape(b(ops.Slice(x, (0, 1), (1, 2), (4, 4))), (4, 4, 1)))
                return b(ops.Reshape(b.broadcast(pairs, (4, 4, 2)), SHAPE))
            case 4:
                rows = b(ops.Reduce(self.random.choice(["add", "min", "max"]), x, 1))
                return b.broadcast(b(ops.Reshape(rows, (4, 1))), SHAPE)
        return b.apply("add", x, b(ops.Reshape(b.convert(b(ops.Iota(32)), x.dtype), SHAPE)))

    def load(self, x):
        """A gather, or a span of the table's rows, with its dead lanes padded."""
        b, pick = self.b, self.random.choice
        column, start = b.convert(x, pick([i32, i64])), self.value((), i64)
        if self.random.random() < 0.4:
            place = dict(starts=(self.value(pick([(), SHAPE]), i64), column), runs=(None, None), lives=(None, None))
            return b(ops.Load(tensor=self.table, steps=(1, 1), shape=SHAPE, **place))
        stop = pick([b.constant(pick([39, 40, 41]), i64), self.value((), i64)])
        live = b(ops.Live(start, stop, SHAPE[0]))
        place = dict(starts=(b.apply("add", start, pick([0, 0, 1, -1])), column), runs=(0, None), lives=(live, None))
        loaded = b(ops.Load(tensor=self.table, steps=(pick([1, 1, 2]), 1), shape=SHAPE, **place))
        return b(ops.Pad(loaded, 0, live, b.constant(pick([0, 0, 5]), i32)))

    def arguments(self, count):
        """Values for the dims and scalars that meet the kernel's conditions."""
        for _ in range(count):
            values = {"s": self.number(i32), "t": self.number(i64)}
            for name, (limit, multiple) in self.dims.items():
                size = self.random.choice([limit, limit - 5, self.random.randrange(41), self.random.randrange(41)])
                values[name] = size - size % multiple
            if not self.condition or self.condition[1](values):
                yield values

    def run(self, values, kernel=None):
        out = np.zeros((self.rows, MOST, MOST, *SHAPE), np.int64)
        interpret(kernel or self.kernel, {"table": TABLE, "out": out}, values)
        return out

    def observations(self, values):
        """For each trip that runs, every watched value as a Python integer or an array of them."""
        out = self.run(values).astype(object)
        for program, trip in np.argwhere(out[0, :, :, 0, 0] == 1):
            rows = out[:, program, trip]
            yield {value: row if value.shape else row[0, 0] for value, row in zip(self.watched, rows)}
