"""Seeded random shapes and register layouts, and the elements that a layout gives each thread."""

from math import prod

import numpy as np

from tilec.layouts.axes import thread_coordinates
from tilec.layouts.layout import Digit, Layout, Place, build, primes

WARPS = (1, 1, 2, 3, 4, 4, 6, 8, 12)
SIZES = (1, 2, 3, 4, 5, 6, 8, 8, 12, 16, 16, 17, 24, 32, 32, 40, 64, 64, 100, 128, 176, 256, 1000)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def shuffled(rng, items):
    return [items[i] for i in rng.permutation(len(items))]


def random_shape(rng, limit=1024, powers_of_two=False):
    sizes = [size for size in SIZES if not powers_of_two or size & (size - 1) == 0]
    rank = pick(rng, (1, 2, 2, 2, 3))
    while prod(shape := tuple(pick(rng, sizes) for _ in range(rank))) > limit:
        pass
    return shape


def random_layout(rng, shape, warps, exact=False, most_registers=48):
    """Any order of digits, with replicas, and unless `exact` with padding."""
    for attempt in range(1000):
        threads = {"lane": [2] * 5, "warp": shuffled(rng, primes(warps))}
        left, axes = list(shape), [[] for _ in shape]
        for name, i in shuffled(rng, [(key, i) for key in threads for i in range(len(threads[key]))]):
            radix = threads[name][i]
            sloppy = not exact and rng.random() < 0.15
            fitting = [a for a, n in enumerate(left) if n % radix == 0 or sloppy or (not exact and n > 2 * radix)]
            if fitting and rng.random() > 0.2 / (1 + attempt):
                axis = pick(rng, fitting)
                axes[axis].append((name, i, radix))
                left[axis] = -(-left[axis] // radix)
        registers = [
            (axis, radix) for axis, n in enumerate(left) for radix in primes(n + (not exact and rng.random() < 0.1))
        ]
        if prod(radix for _, radix in registers) <= most_registers + attempt:
            break
    for i, (axis, radix) in enumerate(shuffled(rng, registers)):
        axes[axis].append(("reg", i, radix))
    digits = {"reg": [None] * len(registers)} | {name: list(map(Digit, threads[name])) for name in threads}
    for axis, run in enumerate(axes):
        run, stride = shuffled(rng, run), 1
        for name, i, radix in sorted(run, key=lambda digit: digit[2]) if rng.random() < 0.6 else run:
            digits[name][i] = Digit(radix, (Place(axis, stride),))
            stride *= radix
    return Layout(len(shape), tuple((name, tuple(run)) for name, run in digits.items()))


def within_warps(rng, layout):
    """A layout with the same warp digits, whose binary register and lane digits have changed places."""
    pool = shuffled(rng, [d for d in layout["reg"] + layout["lane"] if d.radix == 2 and d.places])
    lanes = [pool.pop() if pool and rng.random() < 0.85 else Digit(2) for _ in range(5)]
    registers = shuffled(rng, pool + [digit for digit in layout["reg"] if digit.radix != 2])
    return Layout(layout.rank, (("reg", tuple(registers)), ("lane", tuple(lanes)), ("warp", layout["warp"])))


def accumulator(columns):
    factors = [("reg", 2, 1), ("lane", 4, 1), ("lane", 8, 0), ("reg", 2, 0), ("reg", columns // 8, 1), ("warp", 4, 0)]
    return build(2, factors)


def held(layout, array):
    """By thread and register: the element of `array`, and whether it is one and not padding."""
    at = thread_coordinates(layout).reshape(-1, 1, layout.rank) + layout.coordinates("reg")
    live = (at < array.shape).all(axis=-1)
    return array[tuple(np.moveaxis(at * live[..., None], -1, 0))], live
