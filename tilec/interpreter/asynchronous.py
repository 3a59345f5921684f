"""Shared tiles, products in flight, rings and roles, with the rules of their use checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from tilec.interpreter.memory import fetcher
from tilec.interpreter.steps import Machine, Pause, Step, fault, prepare, prepare_block, run_alone
from tilec.ir.core import Op
from tilec.ir.ops import (
    Alternate,
    Copy,
    Dot,
    Gather,
    GetEnter,
    GetExit,
    Issue,
    PutEnter,
    PutExit,
    Read,
    Ring,
    Roles,
    Stage,
    Turn,
    Wait,
    Write,
)


@dataclass(eq=False)
class SharedTile:
    """One filling of a staged tile or of a ring's field."""

    state: str  # "being filled", "not yet entered", "readable", "released" or "staged again"
    array: np.ndarray | None = None


@dataclass(eq=False)
class Product:
    op: Issue
    array: np.ndarray
    reads: list[SharedTile]


@dataclass(eq=False)
class RingState:
    """The slots in use, by their turn, and how many times each bracket has been passed."""

    op: Ring
    slots: dict[int, list[SharedTile]] = field(default_factory=dict)
    claimed: int = 0
    filled: int = 0
    entered: int = 0
    freed: int = 0

    def mark(self, turn: int, state: str) -> list[SharedTile]:
        for tile in self.slots[turn]:
            tile.state = state
        return self.slots[turn]


def _contents(op: Op, operand: Any) -> np.ndarray:
    if isinstance(operand, Product):
        return operand.array
    if not isinstance(operand, SharedTile):
        return operand
    if operand.state != "readable":
        raise fault(op, f"reads a shared tile outside its bracket: it is {operand.state}")
    if operand.array is None:
        raise fault(op, "reads a field that nothing was copied into")
    return operand.array


def _check_unread(op: Op, tiles: list[SharedTile], machine: Machine) -> None:
    for product in machine.in_flight:
        if any(tile in product.reads for tile in tiles):
            raise fault(op, f"gives up a shared tile that the product of {product.op.location} is still reading")


@prepare.register
def _stage(op: Stage, machine: Machine) -> Step:
    def step() -> None:
        if last := machine.values.get(op.result):
            _check_unread(op, [last], machine)
            last.state = "staged again"
        machine.values[op.result] = SharedTile("readable", machine.values[op.tile])

    return step


@prepare.register
def _read(op: Read, machine: Machine) -> Step:
    def step() -> None:
        machine.values[op.result] = _contents(op, machine.values[op.shared])

    return step


@prepare.register
def _dot(op: Dot, machine: Machine) -> Step:
    values, sources = machine.values, op.operands

    def step() -> None:
        operands = [values[source] for source in sources]
        array = values[op.result] = op.evaluate(*(_contents(op, operand) for operand in operands))
        if isinstance(op, Issue):
            values[op.result] = Product(op, array, [tile for tile in operands if isinstance(tile, SharedTile)])
            machine.in_flight.append(values[op.result])

    return step


@prepare.register
def _wait(op: Wait, machine: Machine) -> Step:
    def step() -> None:
        del machine.in_flight[: max(len(machine.in_flight) - op.in_flight, 0)]
        for result, product in zip(op.results, [machine.values[value] for value in op.products]):
            if product in machine.in_flight:
                raise fault(op, f"leaves {op.in_flight} in flight, among them the product of {product.op.location}")
            machine.values[result] = product.array

    return step


@prepare.register
def _ring(op: Ring, machine: Machine) -> Step:
    def step() -> None:
        machine.values[op.result] = RingState(op)
        machine.rings.append(machine.values[op.result])

    return step


@prepare.register
def _put_enter(op: PutEnter, machine: Machine) -> Step:
    def step() -> Iterator[Pause]:
        ring: RingState = machine.values[op.ring]
        yield Pause(op, lambda: ring.claimed - ring.freed < ring.op.depth)
        ring.slots[ring.claimed] = [SharedTile("being filled") for _ in op.results]
        machine.values.update(zip(op.results, ring.slots[ring.claimed]))
        ring.claimed += 1

    return step


@prepare.register
def _alternate(op: Alternate, machine: Machine) -> Step:
    run = prepare_block(op.own, machine)
    return lambda: run([])


def _row_fetcher(op: Gather, machine: Machine) -> Callable[[], np.ndarray]:
    run, fetch, outer = prepare_block(op.row, machine), fetcher(op.for_last_row(), machine), 1 - op.field_type.inner

    def fetch_row(row: int) -> np.ndarray:
        run_alone(run([row]))
        return fetch().take(row, outer)

    return lambda: np.stack([fetch_row(row) for row in range(op.shape[outer])], outer)


@prepare.register
def _copy(op: Copy | Write, machine: Machine) -> Step:
    if isinstance(op, Write):
        fetch: Callable[[], np.ndarray] = partial(machine.values.__getitem__, op.tile)
    else:
        fetch = _row_fetcher(op, machine) if isinstance(op, Gather) else fetcher(op, machine)

    def step() -> None:
        tile: SharedTile = machine.values[op.field]
        if tile.state != "being filled":
            raise fault(op, f"fills a field outside its bracket: it is {tile.state}")
        if tile.array is not None:
            raise fault(op, "fills a field twice")
        tile.array = fetch().reshape(op.field.shape)

    return step


@prepare.register
def _put_exit(op: PutExit, machine: Machine) -> Step:
    def step() -> Iterator[Pause]:
        ring: RingState = machine.values[op.ring]
        if ring.filled == ring.claimed:
            raise fault(op, "has no slot to hand over")
        ring.mark(ring.filled, "not yet entered")
        ring.filled += 1
        yield Pause(op, lambda: True)

    return step


@prepare.register
def _get_enter(op: GetEnter, machine: Machine) -> Step:
    def step() -> Iterator[Pause]:
        ring: RingState = machine.values[op.ring]
        yield Pause(op, lambda: ring.entered < ring.filled)
        machine.values.update(zip(op.results, ring.mark(ring.entered, "readable")))
        ring.entered += 1

    return step


@prepare.register
def _get_exit(op: GetExit, machine: Machine) -> Step:
    def step() -> Iterator[Pause]:
        ring: RingState = machine.values[op.ring]
        if ring.freed == ring.entered:
            raise fault(op, "has no slot to free")
        _check_unread(op, ring.mark(ring.freed, "released"), machine)
        del ring.slots[ring.freed]
        ring.freed += 1
        yield Pause(op, lambda: True)

    return step


@prepare.register
def _turn(op: Turn, machine: Machine) -> None:
    """The consumer groups run as one."""


@prepare.register
def _roles(op: Roles, machine: Machine) -> Step:
    blocks = [prepare_block(block, machine) for block in op.blocks]

    def step() -> None:
        roles = {block(()): Pause(op, lambda: True) for block in blocks}
        while roles:
            ready = [role for role, pause in roles.items() if pause.ready()]
            if not ready:
                waits = " and ".join(f"{type(pause.op).__name__} at {pause.op.location}" for pause in roles.values())
                raise fault(op, f"has a deadlock: {waits} cannot go on")
            role = machine.random.choice(ready)
            if pause := next(role, None):
                roles[role] = pause
            else:
                del roles[role]
        for ring in machine.rings:
            if ring.entered != ring.claimed:
                raise fault(ring.op, f"has {ring.claimed} slots put and {ring.entered} got when the roles end")

    return step
