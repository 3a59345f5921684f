"""The laws of the layout algebra, against brute force over every thread and register."""

from math import prod

import numpy as np
import pytest
from layouts.samples import WARPS, accumulator, held, pick, random_layout, random_shape

from tilec.layouts import moves
from tilec.layouts.axes import assemble, by_axis, holders, register_groups, span, split, thread_coordinates
from tilec.layouts.layout import build, primes, relabel
from tilec.layouts.swizzle import ROUND_BYTES, plan_swizzled


def samples(count, **options):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        shape, warps = random_shape(rng, 4096), pick(rng, WARPS)
        yield rng, np.arange(prod(shape)).reshape(shape), random_layout(rng, shape, warps, **options)


def elements(layout, array):
    """The set of elements in each thread."""
    table, live = held(layout, array)
    return [set(row[alive].tolist()) for row, alive in zip(table, live, strict=True)]


def test_holders_invert_a_layout():
    for _, _, layout in samples(60):
        for place, (name, unit, radix) in holders(layout).items():
            assert layout.coordinates(name)[unit * (radix - 1), place.axis] == place.stride * (radix - 1)
        again = assemble(by_axis(layout), layout)
        assert again["reg"] == layout["reg"]
        assert np.array_equal(thread_coordinates(again), thread_coordinates(layout))


def test_refactoring_keeps_every_element_in_its_thread():
    refactored = 0
    rng, array = np.random.default_rng(0), np.arange(360 * 2).reshape(360, 2)
    for _ in range(100):
        layout = random_layout(rng, array.shape, pick(rng, (1, 6, 12)), exact=True)
        axes = by_axis(layout)
        size = prod(factor for factor in primes(span(axes[0])) if rng.random() < 0.5)
        if parts := split(axes[0], size):
            assert span(parts[0]) == size
            refactored += parts[0] + parts[1] != axes[0]
            assert elements(assemble([parts[0] + parts[1], *axes[1:]], layout), array) == elements(layout, array)
    assert refactored > 3


def test_register_groups_run_along_their_places():
    for _, _, layout in samples(40):
        places = [place for place, holder in holders(layout).items() if holder.input == "reg"][::2]
        groups = register_groups(layout, places)
        assert sorted(groups.ravel()) == list(range(layout.count("reg")))
        for i, place in enumerate(places):
            assert (np.diff(layout.coordinates("reg")[groups, place.axis], axis=i) == place.stride).all()


def test_a_reshaped_layout_moves_nothing():
    found = 0
    for rng, array, layout in samples(200):
        new = [1] * pick(rng, (1, 2, 3))
        for factor in primes(array.size):
            new[rng.integers(len(new))] *= factor
        if result := moves.reshaped(layout, array.shape, new):
            found += 1
            assert elements(result, array.reshape(new)) == elements(layout, array)
    assert found > 60


def test_a_sliced_layout_moves_nothing():
    found = 0
    for rng, array, layout in samples(400):
        axis = rng.integers(array.ndim)
        size = array.shape[axis]
        cut = pick(rng, [slice(size // 2, None), slice(-(-size // 2)), slice(size > 1, None, 2), slice(None, None, -1)])
        slices = tuple(cut if i == axis else slice(None) for i in range(array.ndim))
        starts, _, steps = zip(*(part.indices(n) for part, n in zip(slices, array.shape, strict=True)), strict=True)
        part = array[slices]
        if result := moves.sliced(layout, array.shape, starts, steps, part.shape):
            found += 1
            assert elements(result, part) == [mine & set(part.flat) for mine in elements(layout, array)]
    assert found > 60


def test_a_concatenated_layout_moves_nothing():
    found = 0
    for rng, array, layout in samples(100):
        axis = int(rng.integers(array.ndim))
        parts = [array, array + array.size, (array + 2 * array.size).take(range(-(-array.shape[axis] // 2)), axis)]
        if result := moves.concatenated(layout, [part.shape for part in parts], axis):
            found += 1
            joined = [set().union(*sets) for sets in zip(*(elements(layout, part) for part in parts), strict=True)]
            assert elements(result, np.concatenate(parts, axis)) == joined
    assert found > 30


def test_free_moves_keep_the_familiar_layouts():
    assert moves.sliced(accumulator(176), (64, 176), (0, 64), (1, 1), (64, 64)) == accumulator(64)
    assert moves.concatenated(accumulator(64), [(64, 64)] * 3, 1) == accumulator(192)
    assert moves.reshaped(accumulator(64), (64, 64), (64, 1, 64)) == relabel(accumulator(64), [0, None, 1])
    assert moves.reshaped(accumulator(192), (64, 192), (64, 2, 96)).shape == (64, 2, 96)
    assert moves.sliced(build(1, [("lane", 32, 0)]), (32,), (0,), (1,), (16,)) is None


def offsets(plan, layout):
    """By thread and register, from the plan's weights alone: the round, and the offset."""
    at = thread_coordinates(layout).reshape(-1, 1, layout.rank) + layout.coordinates("reg")
    flipped = added = rounds = np.zeros(at.shape[:2], int)
    for place, radix in layout.radices.items():
        digit = at[..., place.axis] // place.stride % radix
        flipped = flipped ^ digit * plan.flips.get(place, 0)
        added, rounds = added + digit * plan.adds.get(place, 0), rounds + digit * plan.rounds.get(place, 0)
    return rounds, flipped + added


@pytest.mark.parametrize("powers_of_two", [True, False])
def test_a_swizzle_is_one_to_one_with_aligned_vectors_and_no_conflicts(powers_of_two):
    for seed in range(120):
        rng = np.random.default_rng(seed)
        shape, itemsize = random_shape(rng, 16384, powers_of_two), pick(rng, (1, 2, 4, 8))
        warps = pick(rng, (4, 8, 32) if powers_of_two else WARPS)
        layouts = [random_layout(rng, shape, warps, powers_of_two, 256) for _ in range(2)]
        if (plan := plan_swizzled(*layouts, shape, (itemsize,))) is None:
            assert not powers_of_two
            continue
        assert plan.bytes <= ROUND_BYTES
        pairs = []
        for layout, vectors in zip(layouts, (plan.writes, plan.reads), strict=True):
            rounds, offset = offsets(plan, layout)
            element, live = held(layout, np.arange(prod(shape)).reshape(shape))
            assert offset.max() < plan.elements
            pairs.append(np.unique(((rounds * plan.elements + offset) << 20 | element)[live]))
            for vector in vectors:
                run = offset[:, vector.registers]
                assert (run == run[:, :1] // run.shape[1] * run.shape[1] + np.arange(run.shape[1])).all()
            if powers_of_two:
                size = max(4, run.shape[1] * itemsize)
                for turn in np.unique(rounds[:, vector.registers[0]]):
                    units = np.where(rounds[:, vector.registers[0]] == turn, run[:, 0] * itemsize // size, -1)
                    for together in units.reshape(-1, 128 // size)[:8].tolist():
                        wanted = set(together) - {-1}
                        assert len({unit % (128 // size) for unit in wanted}) == len(wanted)
        assert np.array_equal(*pairs)
        assert len(np.unique(pairs[0] >> 20)) == len(pairs[0]) == prod(shape)
