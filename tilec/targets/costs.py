"""What work costs on each chip, in cycles. The times are from `python -m benchmarks.costs` on an H100."""

from __future__ import annotations

from dataclasses import dataclass

from tilec.targets.target import SM_90A, Target


@dataclass(frozen=True)
class Costs:
    """Rates are for one instruction of a warp. Each of a processor's four quarters runs one warp of each group."""

    multiply_add: float  # also a float add or multiply
    logic: float  # min, max, compare, select and integer arithmetic
    pack: float  # two floats into a narrower pair
    special: float  # exp2, log2, reciprocals, roots, and conversions between floats and wide integers
    shuffle: int  # until its result can be used
    shared_byte: float  # one byte for each thread of a group
    global_byte: float  # the same, to or from L2
    barrier: int
    ring_wait: int  # for a slot that is already full
    load_latency: int  # from a load to its use, by way of L2
    copy_latency: int  # from a slot's release to its being full again
    product_column: float  # one column of a product instruction: 64 rows, over 32 bytes of K
    product_issue: float  # to issue one such column, while the queue has room
    product_queue: float  # how many instructions may be unfinished when the last one's issue returns
    product_queue_registers: float  # the same, with the A operand in registers
    product_latency: int  # from a product's last cycle to the end of its wait
    group_registers: tuple[int, ...]  # for each thread, with one group that computes, with two, and so on
    address_registers: int  # those of them that tiles cannot have
    access_registers: int  # and more for a load, store or staging in the loop, and for a second


COSTS = {
    SM_90A: Costs(
        multiply_add=1,
        logic=2,
        pack=2,
        special=8,
        shuffle=24,
        shared_byte=1,
        global_byte=4,  # an estimate: one sector a cycle
        barrier=28,
        ring_wait=41,
        # Both are twice what an idle chip takes from L2, as an allowance for a busy one.
        load_latency=610,
        copy_latency=1266,
        product_column=0.5,
        product_issue=0.1,
        product_queue=6.4,
        product_queue_registers=6.2,
        product_latency=65,
        group_registers=(255, 240, 160, 112, 80, 72, 64, 64),
        address_registers=20,
        access_registers=16,
    )
}


def costs_of(target: Target) -> Costs:
    return COSTS[target]
