"""Whole random kernels: a grid, one of a few plots for its body, and options."""

from contextlib import ExitStack, contextmanager

from .expressions import operand, operand_type, part_of, product_text, tame, value
from .positions import condition
from .statements import carried, counted_loop, epilogue, finish, leave_early, span_loop, store
from .writer import MOST_TRIPS, TAME, Axis, Writer, elements, plain


@contextmanager
def grid(w, tiled, most):
    """A grid with that many spans of at most `most` lanes, and often a counted axis. Gives the spans."""
    axes, spans, programs = [], [], 1
    for _ in range(tiled):
        size, capacity = w.constant("B", min(most, w.room // elements(spans)))
        name, count = w.name("m"), w.pick(1, 2, 2, 3, 5 if programs == 1 else 1) if w.chance(0.98) else 0
        programs *= count
        if not spans and w.chance(0.1):
            segment, segments, dim = w.name("b"), w.dim(w.pick(1, 3, 4)), w.dim(w.pick(100, 160))
            w.case.constants[size] = capacity = max(capacity, 16)
            offsets = w.tensor("In", [f"{segments} + 1"], w.pick("i32", "i64"), "rising")
            axes.append((f"({segment}, {name})", f"tile.segments({offsets}, {size})"))
            w.integers.append((segment, segments))
            index, extent, programs = f"{name}.start", dim, 5
        else:
            dim = w.tiled_dim(capacity, count)
            axes.append((name, f"tile.tiles({w.pick(*[''] * 8, '3, ', '8, ')}{dim}, {size})"))
            index, extent = f"{name}.start // {size}", f"{dim} // {size} + 1"
        spans.append(Axis(name, size, capacity, dim))
        w.identity.append((spans[-1], index, extent))
    if not spans or (programs <= 4 and w.chance(0.4)):
        name, dim = w.name("b"), w.dim(w.pick(1, 2, 3) if spans else w.pick(1, 3, 7))
        axes.insert(w.pick(0, 0, len(axes)), (name, dim))
        w.integers.append((name, dim))
        w.identity.insert(0, (None, name, dim))
    w.spans += spans
    with w.block(f"for {', '.join(name for name, _ in axes)} in tile.grid({', '.join(text for _, text in axes)}):"):
        yield spans


def anything(w):
    w.room = w.pick(256, 1024, 4096)
    w.favoured = w.pick((), ("positional", "looped"), ("positional",), ("through_memory", "looped"), ("rearrange",))
    with grid(w, w.pick(0, 1, 1, 1, 2, 2), 1024) as spans:
        for _ in range(w.pick(1, 1, 2)):
            with ExitStack() as stack:
                axes = [span for span in spans if w.chance(0.85)]
                if w.chance(0.15):
                    axes.append(stack.enter_context(span_loop(w, w.room // elements(axes))))
                while len(axes) < 3 and w.chance(0.7 / (1 + len(axes) ** 2)):
                    axes.append(w.plain_axis(w.room // elements(axes)))
                finish(w, w.rng.sample(axes, len(axes)), w.pick(2, 3, 3, 4))


def one_product(w):
    """A loop of products into one or two accumulators, then an epilogue."""
    w.tidy, w.room = w.chance(0.85), 128 * 128
    dtype = w.pick(*["f32"] * 12, "i32", "i32", "f64")
    with grid(w, 2, 192 if dtype == "f32" else 64) as axes, ExitStack() as outer:
        bound = 2**17
        totals = [carried(w, axes, dtype, bound, w.chance(0.15) and value(w, axes, dtype, 0, TAME))]
        totals += [carried(w, axes, dtype, bound)] if elements(axes) <= 8192 and w.chance(0.2) else []
        if w.chance(0.1):
            outer.enter_context(counted_loop(w))
        with span_loop(w, 128 if dtype == "f32" else 64) as k:
            leave_early(w, 0.07)
            for total in totals:
                with w.block(f"if {value(w, (), 'bool_', 0)}:") if w.chance(0.07) else ExitStack():
                    text, _ = product_text(w, axes, dtype, w.pick(0, 0, 1, 2), k)
                    w.emit(w.pick(*[f"{total} += {text}"] * 5, f"{total} = {text} - {total}"))
        outer.close()
        for total in totals:
            epilogue(w, total)


def chained_products(w):
    """A loop whose first products feed row statistics and further products."""
    w.tidy, w.room = w.chance(0.9), 128 * 128
    factors = w.pick("f16", "bf16") if w.chance(0.85) else operand_type(w, "f32")
    with grid(w, 1, 192 if factors in ("f16", "bf16") else 64) as (m,):
        d = w.plain_axis(w.pick(64, 64, 128))
        left = operand(w, (m, d), factors, w.pick(0, 0, 1))
        most = 2**11 * MOST_TRIPS * 2
        top, total, result = (carried(w, axes, "f32", most) for axes in ((m,), (m,), (m, d)))
        with span_loop(w, min(128, w.room // m.capacity)) as n:
            s = w.assign(f"{left} @ {operand(w, (d, n), factors, 0)}", (m, n), "f32", 2**11)
            if w.chance(0.5):
                seen = f"{n.index}[None, :] <= {m.index}[:, None] + {w.pick(0, w.scalar('i32', w.pick(-9, 5, 70)))}"
                seen = condition(w, s.axes, w.pick(0, 0.2)) if w.chance(0.5) else seen
                s = w.assign(f"tile.where({seen}, {s}, {w.pick(0, -99)})", s.axes, "f32", s.bound, [s])
            keep = ""
            if w.chance(0.7):
                new = w.assign(f"tile.maximum({top}, {s}.max(1))", (m,), "f32", s.bound)
                s = w.assign(f"{s} - {new}[:, None]", s.axes, "f32", 2 * s.bound, [s])
                keep = w.assign(f"tile.where({new} > {top}, -1.0, 1.0)", (m,), "f32")
                w.lines[-1].simpler = [f"{keep} = tile.full({m.name}, -1.0, f32)"]
                w.variables.pop()
                w.emit(f"{top} = {new}")
            if w.chance(0.3):
                other = f"{operand(w, (m, d), factors, 0)} @ {operand(w, (d, n), factors, 0)}"
                s = w.assign(f"{s} + {other}", s.axes, "f32", s.bound + 2**11, [s])
            elif w.chance(0.2):
                s = w.assign(f"{s} + {part_of(w, s.axes, 'f32', 1, TAME)[0]}", s.axes, "f32", s.bound + TAME, [s])
            p = tame(w, s)
            if w.chance(0.3):
                p = w.assign(f"tile.rint(tile.exp2({p}) * 0.2)", p.axes, "f32", TAME, [p])
            if w.chance(0.7):
                w.emit(f"{total} = {total}{f' * {keep}' * bool(keep)} + {p}.sum(1)")
            right = f"{p}.to({factors}) @ {operand(w, (n, d), factors, w.pick(0, 0, 0, 1))}"
            w.emit(f"{result} = {result}{f' * {keep}[:, None]' * bool(keep)} + {right}", f"{result} += {right}")
            if w.chance(0.2):
                store(w, w.assign(f"{p}.to({factors}).T @ {left}", (n, d), "f32", 2**12))
            leave_early(w, 0.07)
        store(w, w.assign(f"{top} + {total}", (m,), "f32", 2 * most))
        epilogue(w, result)


def carried_operand(w):
    """A loop whose accumulator is also a factor, and which stores in each trip."""
    w.tidy, w.room, factors = True, 128 * 64, w.pick("f16", "bf16")
    with grid(w, 1, 128) as (e,):
        d = w.plain_axis(64)
        state = carried(w, (d, e), "f32", 2**14)
        with span_loop(w, 64) as t:
            q, k, v = (operand(w, axes, factors, w.pick(0, 0, 0, 1)) for axes in ((t, d), (t, d), (t, e)))
            if grows_first := w.chance(0.3):
                w.emit(f"{state} += {k}.T @ {v}")
            result = w.assign(f"{q} @ {tame(w, state)}.to({factors})", (t, e), "f32", 2**10)
            if w.chance(0.6):
                scores = tame(w, w.assign(f"{q} @ {k}.pad(0).T", (t, plain(t.size, t.capacity)), "f32", 2**10))
                result = w.assign(f"{result} + {scores}.to({factors}) @ {v}.pad(0, axis=0)", (t, e), "f32", 2**11)
            epilogue(w, result)
            if not grows_first:
                w.emit(f"{state} = {state}{w.pick('', ' * -1')} + {k}.T @ {v}")
        store(w, state)


def products_anywhere(w):
    """Products in nested and successive loops, in branches, and under any other op."""
    w.tidy, w.room, w.favoured = True, w.pick(64 * 64, 128 * 64), ("product", "looped")
    with grid(w, w.pick(1, 2), 128) as spans:
        axes = spans if len(spans) == 2 else [*spans, w.plain_axis(w.room // elements(spans))]
        for _ in range(w.pick(1, 1, 2)):
            finish(w, w.rng.sample(axes, 2), w.pick(2, 2, 3), "f32")


PLOTS = [*[anything, one_product, anything, chained_products, products_anywhere] * 2, carried_operand]


def generate(seed):
    w = Writer(seed)
    plot = PLOTS[seed % len(PLOTS)]
    plot(w)
    return with_options(w, plot)


def with_options(w, plot):
    choices = {"warps": (1, 2, 3, 4, 8, 12) if plot is anything else (4, 8, 8, 12)}
    if plot is not anything:
        choices |= {"stages": (1, 2, 3, 5), "cluster": (1, 2, 2), "schedule": ("source", "solved", "wide")}
    w.case.options = {name: w.rng.choice(values) for name, values in choices.items() if w.chance(0.25)}
    return w.case
