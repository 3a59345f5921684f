"""Random loops, branches, stores and atomics."""

from contextlib import contextmanager
from math import inf

from .expressions import FLOATS, any_number, maker, part_of, product_text, reduction, tame, value
from .writer import EXACT, MOST_TRIPS, TAME, Axis, Variable, shape


def trips(w):
    return 0 if w.chance(0.04) else w.pick(1, 2, 2, 3) if w.loops else w.pick(1, 2, 2, 3, 3, 4, 5, MOST_TRIPS)


def program_scalar(w):
    """An integer that differs between programs, from 0 to a few."""
    index = w.rng.choice(w.identity)[1]
    return w.pick(f"({index}) % 4", f"{w.tensor('In', ['4'], w.pick('i32', 'i64'), 'small')}[({index}) % 4] + 1")


@contextmanager
def loop(w, header):
    with w.block(header):
        w.loops += 1
        yield
        w.loops -= 1


@contextmanager
def span_loop(w, most):
    """A loop over tiles, of at most MOST_TRIPS."""
    size, capacity = w.constant("B", most)
    dim, name, stop = w.tiled_dim(capacity, trips(w)), w.name("k"), None
    kind, grid = (
        w.pick(*["whole"] * 5, "inside", "inside", "program", "causal", "part"),
        [s for s, _, _ in w.identity if s],
    )
    if kind == "inside":
        stop = w.scalar(w.pick("i32", "i64"), w.rng.randint(0, w.case.dims[dim]))
        tiles = f"tile.tiles({w.pick('', '', '8, ', '3, ')}min({stop}, {dim}), {size})"
    elif kind == "program":
        tiles = f"tile.tiles(min(({program_scalar(w)}) * {w.pick(size, 24, 37)}, {dim}), {size})"
    elif kind == "causal" and grid:
        span = w.rng.choice(grid).name
        tiles = f"tile.tiles({w.pick(f'min({span}.stop, {dim})', f'{span}.start, {dim}')}, {size})"
    else:
        tiles = f"tile.tiles({dim}, {size})" + f".part(({program_scalar(w)}) % 2, 2)" * (kind == "part")
    with loop(w, f"for {name} in {tiles}:"):
        w.spans.append(Axis(name, size, capacity, dim, stop))
        yield w.spans[-1]


@contextmanager
def counted_loop(w):
    name, dim = w.name("j"), w.dim(trips(w))
    count = w.pick(dim, dim, program_scalar(w), str(w.pick(1, 2, 3)))
    ranges = [count, count, f"{count} - 1, -1, -1", f"1, {count}, {w.scalar('i32', w.pick(0, 1, 2))}"]
    counting = f"{name} = {w.scalar('i64', -1)}\nwhile {name} + 1 < {count}:\n    {name} += 1"
    with loop(w, counting if w.chance(0.25) else f"for {name} in range({w.rng.choice(ranges)}):"):
        w.integers.append((name, dim))
        yield None


def leave_early(w, probability):
    if w.chance(probability):
        with w.block(f"if {value(w, (), 'bool_', w.pick(0, 0, 2))}:"):
            w.emit(w.pick("break", "continue"))


def carried(w, axes, dtype, bound, initial=None):
    """A variable that a loop or branch changes, within `bound`."""
    variable, zeros = Variable(w.name("c"), tuple(axes), dtype, bound), f"tile.zeros({shape(axes)}, {dtype})"
    w.emit(f"{variable} = {initial or zeros}", *[f"{variable} = {zeros}"] * bool(initial))
    return variable


def update(w, total, depth, span):
    """Changes a carried variable once in a trip, within its bound."""
    axes, dtype, limit = total.axes, total.dtype, total.bound / (MOST_TRIPS + 1)
    made = product_text(w, axes, dtype, depth, span) if span and w.chance(0.6) else None
    if made and made[1] <= limit:
        w.emit(f"{total} += {made[0]}")
        return
    term = (span and w.chance(0.7) and reduction(w, axes, dtype, depth, span)) or value(w, axes, dtype, depth)
    term = tame(w, term, limit)
    forms = ["{0} ^= {1}", "{0} |= {1}"] if dtype == "bool_" else ["{0} += {1}"] * 3 + ["{0} = {1} - {0}"]
    forms += ["{0} = tile.maximum({0}, {1})"] * (dtype != "bool_") + ["{0} = {1}"]
    w.emit(w.rng.choice(forms).format(total, term))


@maker(2.5)
def looped(w, axes, dtype, depth):
    if w.loops >= 2:
        return None
    bound, count = min(EXACT[dtype], 2**16) if dtype in EXACT else inf, w.pick(1, 1, 2)
    totals = [carried(w, axes, dtype, bound, w.chance(0.4) and value(w, axes, dtype, 0, TAME)) for _ in range(count)]
    widest = max([axis.capacity for axis in axes], default=1)
    with span_loop(w, min(w.room // widest, 128)) if w.chance(0.65) else counted_loop(w) as span:
        w.variables += totals
        leave_early(w, 0.1)
        for total in totals:
            update(w, total, depth, span)
            leave_early(w, 0.1)
        if count == 2 and w.chance(0.4):
            w.emit(f"{totals[0]}, {totals[1]} = {totals[1]}, {totals[0]}")
        if w.chance(0.15):
            store(w, w.rng.choice([v for v in w.variables if v.dtype not in ("e4m3", "e5m2")]))
    for total in totals[1:]:
        store(w, total)
    return w.assign(totals[0].name, axes, dtype, bound)


@maker(1.5)
def branched(w, axes, dtype, depth):
    first = value(w, axes, dtype, w.pick(0, depth))
    result, bounds = carried(w, axes, dtype, inf, first), [first.bound]
    for header in [f"if {value(w, (), 'bool_', w.pick(0, 0, depth))}:", None][: w.pick(1, 2)]:
        with w.block(header):
            side = value(w, axes, dtype, depth)
            w.emit(f"{result} = {side}")
            bounds.append(side.bound)
            if w.chance(0.15):
                store(w, side)
    return w.assign(result.name, axes, dtype, max(bounds), [first])


def own_place(w, axes):
    """The sizes and indices of a place with these axes that no other program touches."""
    leading = [(extent, index) for span, index, extent in w.identity if span not in axes]
    sizes, indices = zip(*leading, *((axis.dim or axis.size, axis.name if axis.dim else ":") for axis in axes))
    return list(sizes), list(indices)


def store(w, x):
    sizes, indices = own_place(w, x.axes)
    if x.axes and w.chance(0.15):
        at = -w.rng.randint(1, len(x.axes))
        axis = x.axes[at]
        moved = [f"{axis.name} + {w.pick(1, 8)}", f"{axis.name} - {w.pick(1, 8)}"] if axis.dim else []
        indices[at] = w.pick(f"{sizes[at]} - 1 - {axis.index}", f"{axis.index} * 2", f"{axis.index} ^ 1", *moved)
    dtype = w.rng.choice([*FLOATS, *["f16", "bf16"] * 3 * w.tidy]) if x.dtype in EXACT and w.chance(0.6) else x.dtype
    tensor = w.tensor("Out", sizes, dtype, "unset")
    text = f"{w.subscript(tensor, indices)} = {x}"
    if w.chance(0.12):
        w.emit(f"{w.subscript(f'{tensor}.at', indices)}.store({x}, mask={part_of(w, x.axes, 'bool_', 1)[0]})", text)
    else:
        w.emit(text)


def accumulate(w, x):
    """An atomic that many programs and lanes may aim at one element. Only its final effect is defined."""
    sizes = [axis.dim or axis.size for axis in x.axes] or ["1"]
    indices = [axis.name if axis.dim else ":" for axis in x.axes] or ["0"]
    if x.axes and w.chance(0.4):
        sizes, indices = ["5"], [value(w, x.axes, "i32", 0).name]
    x = tame(w, x) if x.dtype in ("f32", "i32", "i64", "u32", "u64") else w.assign(f"{x}.to(i32)", x.axes, "i32")
    kind = w.pick("add", "add", "max", "min")
    mask = f", mask={part_of(w, x.axes, 'bool_', 0)[0]}" if w.chance(0.3) else ""
    w.emit(f"{w.subscript(w.tensor('InOut', sizes, x.dtype, 'small') + '.at', indices)}.atomic_{kind}({x}{mask})")


@maker(1)
def through_memory(w, axes, dtype, depth):
    """A program reads back what it wrote, from other lanes or through an atomic."""
    if any(axis.dim and axis not in w.spans for axis in axes):
        return None
    x, (sizes, indices) = value(w, axes, dtype, depth, 64), own_place(w, axes)
    tensor = w.tensor("InOut", sizes, dtype, "small")
    place = w.subscript(tensor, indices)
    first = value(w, axes, dtype, 0, 64) if w.chance(0.3) else None
    old = w.assign(place, axes, dtype, 256) if w.chance(0.3) else None
    if first:
        w.emit(f"{place} = {first}")
    w.emit(f"{place} = {x}")
    if old:
        store(w, old)
    if dtype in ("f32", "i32", "i64", "u32") and w.chance(0.4):
        y, place = value(w, axes, dtype, 0, TAME), w.subscript(f"{tensor}.at", indices)
        call = w.pick(f"add({y})", f"max({y})", f"exchange({y})", f'add({y}, order="acq_rel")')
        call = f"cas({y}, {y} + 1)" if dtype != "f32" and w.chance(0.2) else call
        return w.assign(f"{place}.atomic_{call}", axes, dtype, 256, [x])
    if axes and w.chance(0.7):
        at = -w.rng.randint(1, len(axes))
        axis = axes[at]
        ends = f"{axis.name}.start + {axis.name}.stop" if axis.dim else axis.size
        indices[at] = f"{ends} - 1 - {axis.index}"
    return w.assign(w.subscript(tensor, indices), axes, dtype, 64, [x])


def finish(w, axes, depth, dtype=None):
    """Computes a tile and writes it."""
    x = value(w, axes, dtype or ("bool_" if w.chance(0.05) else any_number(w)), depth)
    (accumulate if w.chance(0.12) else store)(w, x)


def epilogue(w, x):
    """Writes a result, and often some function of it."""
    w.variables.append(x)
    if x.dtype == "f32" and w.chance(0.5):
        text, y = part_of(w, x.axes, "f32", w.pick(0, 1, 2), TAME)
        form = w.pick("{} + {}", "tile.maximum({} + {}, 0)", "{} * {}")
        x = w.assign(form.format(tame(w, x, 2**17), text), x.axes, "f32", min(x.bound, 2**17) * TAME, [y])
    (accumulate if w.chance(0.08) else store)(w, x)
    if w.chance(0.25):
        finish(w, w.pick(x.axes, x.axes[:1], x.axes[::-1]), 2, x.dtype)
