"""Any valid order of any loop computes what the loop did."""

import random
from dataclasses import replace

import numpy as np
import pytest

from tilec.dtypes import f16, f32, i32, i64
from tilec.interpreter.run import interpret
from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel
from tilec.ir.rewriting import clone_kernel, rewrite
from tilec.ir.types import RingType, SharedType, TensorType, TileType
from tilec.ir.verifier import verify
from tilec.layouts.layout import project, relabel
from tilec.options import Options
from tilec.passes.context import Context
from tilec.passes.roles import split_roles
from tilec.passes.schedule import schedule_loops
from tilec.passes.schedule.body import Body, is_product
from tilec.passes.schedule.checker import order_faults
from tilec.passes.schedule.expansion import expand, wait_at_once
from tilec.passes.schedule.order import Order, source_order
from tilec.passes.schedule.planner import problems_of
from tilec.targets.fragments import GroupSplit
from tilec.targets.target import SM_90A

SHAPE, PROGRAMS = (128, 16), 3
LAYOUT = GroupSplit.of((128, 16, 16), f16, 8).accumulator
LEFT, RIGHT = SharedType(SHAPE, f16, SHAPE, 1, 32), SharedType((16, 16), f16, (16, 16), 1, 32)


class Loop:
    """Builds a persistent kernel round one loop. Program p runs `trips - p` trips."""

    def __init__(self, seed, carried=3):
        self.random, self.kernel = random.Random(seed), Kernel("loop", Block(), warps=8)
        self.b = b = Builder(self.kernel.body.ops)
        self.zero, sizes = b.constant(0, i64), (b.constant(2048, i64), b.constant(16, i64))
        self.trips, self.carried = b(ops.Scalar("trips", i64)), carried
        self.source = b(ops.Tensor("source", TensorType(f16, "in", 1, True), sizes))
        self.memory = b(ops.Tensor("memory", TensorType(f32, "inout", 1, True), sizes))

    def place(self, tensor, row, shape=SHAPE):
        return dict(tensor=tensor, starts=(row, self.zero), runs=(0, 1), steps=(1, 1), shape=shape, lives=(None, None))

    def fetch(self, *fields):
        b, ring = self.b, ops.Ring(RingType(fields))
        self.kernel.body.ops.append(ring)
        for field in b.add(ops.PutEnter(ring.result)).results:
            row = b.apply("add", b.apply("mul", self.trip, 16), self.random.randrange(500))
            b.add(ops.Copy(**self.place(self.source, row, field.shape), field=field))
        b.add(ops.PutExit(ring.result))
        self.held.append(ring.result)
        return b.add(ops.GetEnter(ring.result)).results

    def pick(self):
        return self.random.choice(self.tiles[-3:] if self.random.random() < 0.6 else self.tiles)

    def narrow(self):
        return self.b.convert(self.b.apply("tanh", self.pick()), f16)

    def step(self):
        b, choose = self.b, self.random.choice
        match choose(["product"] * 4 + ["chain", "arithmetic", "rows", "read", "memory", "branch", "scalar"]):
            case "product":
                self.right = self.right if self.random.random() < 0.3 else self.fetch(RIGHT)[0]
                a = choose([self.narrow, lambda: self.fetch(LEFT)[0], lambda: b(ops.Stage(self.narrow(), LEFT))])()
                return b(ops.Dot(a, self.right, choose([None, self.pick()]), "wgmma"))
            case "chain":
                first = b(
                    ops.Dot(*self.fetch(LEFT, RIGHT), self.tiles.pop(self.random.randrange(len(self.tiles))), "wgmma")
                )
                return b(ops.Dot(self.narrow(), self.right, first, "wgmma"))
            case "arithmetic":
                return b.apply("add", b.apply("mul", self.pick(), 0.5), self.pick())
            case "rows":
                top = b(ops.Reshape(b(ops.Reduce("max", self.pick(), 1)), (128, 1)))
                return b.broadcast(top, SHAPE)
            case "read":
                return b.convert(b(ops.Read(self.fetch(LEFT)[0])), f32)
            case "memory":
                row = b.apply("add", self.trip, self.random.randrange(64))
                old = b(ops.Load(**self.place(self.memory, row)))
                b.add(ops.Store(**self.place(self.memory, self.zero), value=self.pick()))
                return old
            case "branch":
                odd = b.apply("eq", b.apply("mod", self.trip, 2), 1)
                with b.block() as then:
                    b.add(ops.Store(**self.place(self.memory, self.trip), value=self.pick()))
                    then.yields = [self.pick()]
                return b(ops.If(odd, then, Block(yields=[self.pick()])))
        self.scalar = b.apply("add", b.apply("mul", self.scalar, 0.5), b.convert(self.trip, f32))
        return b.apply("add", self.pick(), b.broadcast(self.scalar, SHAPE))

    def anything(self):
        self.tiles.append(self.b(ops.Dot(self.narrow(), self.right, None, "wgmma")))
        for _ in range(self.random.randint(1, 5)):
            self.tiles.append(self.step())
        return [self.tiles[-1], *(self.pick() for _ in range(self.carried - 1))]

    def chains(self):
        totals = self.tiles[1:]
        for i in range(self.carried):
            for _ in range(self.random.randint(1, 2)):
                totals[i] = self.b(ops.Dot(*self.fetch(LEFT, RIGHT), totals[i], "wgmma"))
        return totals

    def build(self, body):
        b = self.b
        with b.block([TileType((), i32)] * 3) as launch:
            with b.block([TileType((), i64)]) as program:
                self.right = b(ops.Stage(b(ops.Load(**self.place(self.source, self.zero, (16, 16)))), RIGHT))
                starts = (*(b.constant(float(i), f32, SHAPE) for i in range(self.carried)), b.constant(1.0, f32))
                self.tiles, self.held = [b.constant(0.25, f32, SHAPE)], []
                with b.block([TileType((), i64), *(value.type for value in starts)]) as block:
                    self.trip, *tiles, self.scalar = block.args
                    self.tiles += tiles
                    block.yields = [*body(self), self.scalar]
                    for ring in self.held:
                        b.add(ops.GetExit(ring))
                loop = b.add(ops.For(b.apply("sub", self.trips, program.args[0]), starts, block))
                for i, result in enumerate(loop.results):
                    row = b.apply("add", b.apply("mul", program.args[0], 512), 256 + 128 * i)
                    b.add(ops.Store(**self.place(self.memory, row), value=b.broadcast(result, SHAPE)))
            b.add(ops.For(b.constant(PROGRAMS, i64), (), program))
        b.add(ops.Launch(b.constant(1, i64), launch))
        layouts = {SHAPE: LAYOUT, (128,): relabel(LAYOUT, [0]), (128, 1): project(LAYOUT, (128, 1))}
        for op in self.kernel.body.walk():
            for value in (*op.results, *(argument for inner in op.blocks for argument in inner.args)):
                value.layout = layouts.get(value.shape) if isinstance(value.type, TileType) else None
        verify(self.kernel)
        return self.kernel


def results(kernel):
    source = np.random.default_rng(0).standard_normal((2048, 16)).astype(np.float16)
    memories = [source.astype(np.float32) for _ in range(4)]
    for trips, memory in zip((0, 2, 3, 5), memories):
        interpret(kernel, {"source": source, "memory": memory}, {"trips": trips})
    return np.stack(memories)


def assert_equivalent(scheduled, expected):
    """With the roles split, the interpreter also finds deadlocks and slots that are freed too soon."""
    verify(scheduled)
    assert not any(map(is_product, scheduled.body.walk()))
    split_roles(scheduled, Context(SM_90A, Options()))
    verify(scheduled)
    np.testing.assert_array_equal(results(scheduled), expected)


def innermost(kernel):
    return [op for op in kernel.body.walk() if isinstance(op, ops.For)][-1]


def wander(problem, order, chance):
    """A random walk over valid orders."""
    for _ in range(150):
        sequence, cut = list(order.sequence), chance.randrange(len(order.sequence))
        sequence.insert(chance.randrange(len(sequence)), sequence.pop(cut))
        moved = Order(tuple(sequence), order.stages) if chance.random() < 0.7 else order.rotated(cut)
        if moved.last_stage <= 3 and not any(order_faults(problem, moved)):
            order = moved
    return order


def check_orders(seed):
    kernel, chance = Loop(seed).build(Loop.anything), random.Random(seed)
    expected, body = results(kernel), Body(innermost(kernel))
    problem = problems_of(body, kernel, 0, Context(SM_90A, Options()))[0]
    order, stages = source_order(len(body.nodes)), set()
    assert not list(order_faults(problem, order))
    for _ in range(3):
        order, twin = wander(problem, order, chance), clone_kernel(kernel)
        loop = innermost(twin)
        rewrite(twin.body, lambda op, b, o=order, loop=loop: expand(Body(op), o, b) if op is loop else None)
        rewrite(twin.body, wait_at_once)
        assert_equivalent(twin, expected)
        stages.add(order.last_stage)
    return stages


def test_random_orders_of_random_loops():
    assert set().union(*map(check_orders, range(15))) == {0, 1, 2, 3}


@pytest.mark.long
@pytest.mark.parametrize("seed", range(15, 400))
def test_many_more_random_orders(seed):
    check_orders(seed)


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(5, 80))])
def test_the_solver_on_random_loops(seed):
    kernel, context = Loop(seed).build(Loop.anything), Context(SM_90A, Options())
    expected = results(kernel)
    schedule_loops(kernel, context)
    assert_equivalent(kernel, expected)
    assert any("interval" in note.details for note in context.notes)


@pytest.mark.parametrize("carried, seed", [(1, 0), (1, 1), (2, 2), (3, 3)])
@pytest.mark.parametrize("stages, kind, depth", [(None, "chained", 2), (1, "source", 1)])
def test_chained_products(carried, seed, stages, kind, depth):
    kernel, context = Loop(seed, carried).build(Loop.chains), Context(SM_90A, replace(Options(), stages=stages))
    expected = results(kernel)
    schedule_loops(kernel, context)
    assert context.notes[-1].details["kind"] == kind
    assert {op.depth for op in kernel.body.ops if isinstance(op, ops.Ring)} == {depth}
    if kind == "chained":
        body = innermost(kernel).body.ops
        (wait,) = (op for op in body if isinstance(op, ops.Wait))
        assert not wait.products and wait.in_flight == sum(isinstance(op, ops.Issue) for op in body)
        assert next(op for op in kernel.body.walk() if isinstance(op, ops.Issue)).accumulator is None
    assert_equivalent(kernel, expected)
