"""Random tiles, made to order. Each maker gives a variable with the wanted axes and dtype, or None if it cannot."""

from math import inf

from .writer import EXACT, TAME, Axis, along, elements, plain, shape

FLOATS = ["f32", "f32", "f32", "f16", "bf16", "f64"]
INTEGERS = ["i32", "i32", "i32", "i64", "i64", "i8", "u8", "i16", "u16", "u32", "u64"]
NARROW = ["u1", "u2", "u3", "u4", "u4", "u6", "u7", "u8", "i3", "i4", "i5", "i8", "e2m1", "e3m2", "e4m3"]
MAKERS = []
# Each is far from a tie at every whole number up to TAME, so an approximate function rounds to the same result.
ROUNDED = ["tile.exp({})", "tile.exp2({} + 4)", "tile.tanh({}) * 8", "tile.sqrt(abs({}) * 9)", "tile.log(abs({}) + 1)",
           "{} * 5 / 3", "tile.sin({}) * 5", "tile.cos({}) * 5", "tile.erf({}) * 6", "tile.sigmoid({}) * 10",
           "tile.rsqrt(abs({}) + 1) * 10", "tile.log2(abs({}) + 1) * 4"]  # fmt: skip


def maker(weight):
    def register(function):
        MAKERS.append((function, weight))
        return function

    return register


def any_number(w):
    return w.rng.choice(FLOATS if w.chance(0.55) else INTEGERS)


def value(w, axes, dtype, depth, limit=inf):
    """A variable whose magnitude, if it is a float, is at most `limit`, which is at least TAME."""
    axes, made = tuple(axes), None
    known = [v for v in w.variables if (v.axes, v.dtype) == (axes, dtype)]
    if known and w.chance(0.15 if depth > 0 else 0.5):
        made = w.rng.choice(known)
    makers = [(function, weight * (8 if function.__name__ in w.favoured else 1)) for function, weight in MAKERS]
    while made is None:
        function = w.rng.choices(*zip(*makers))[0] if depth > 0 and w.names < 150 else w.pick(load, load, load, leaf)
        made = function(w, axes, dtype, depth - 1)
    return tame(w, made, limit)


def tame(w, x, limit=TAME):
    if x.dtype not in EXACT or x.bound <= limit:
        return x
    text = w.pick(f"{x} - 8 * tile.rint({x} * 0.125)", f"({x}.to(i32) % 7 - 3).to({x.dtype})", f"tile.clip({x}, -4, 4)")
    return w.assign(text, x.axes, x.dtype, TAME)


def part_of(w, axes, dtype, depth, limit=inf):
    """A tile that broadcasts to the axes, as text, and its variable."""
    kept = [axis for axis in axes if w.chance(0.5)] if w.chance(0.3) and len(set(axes)) == len(axes) else axes
    x = value(w, kept, dtype, depth, limit)
    inserted = f"{x}[{', '.join(':' if axis in kept else 'None' for axis in axes)}]"
    return inserted if 0 < len(kept) < len(axes) else x.name, x


def hidden_axis(w, axes, most=None):
    """An axis to reduce or contract: a span in scope, a new one that may be empty, or a plain one."""
    most = most or w.room // elements(axes)
    spans = [span for span in w.spans if span not in axes and span.capacity <= most]
    if spans and w.chance(0.7):
        span = spans[-1] if w.chance(0.7) else w.rng.choice(spans)
        return span if w.chance(0.85) else plain(span.size, span.capacity)
    if w.chance(0.7):
        return w.plain_axis(most)
    size, capacity = w.constant("B", most)
    start, stop = (
        w.pick("0", "0", "8", w.scalar("i32", w.rng.randint(-2, 9))),
        w.scalar("i64", w.rng.randint(0, capacity + 9)),
    )
    span = Axis(w.name("t"), size, capacity, w.dim(capacity + w.pick(0, 8, 16)), stop)
    w.emit(f"{span.name} = tile.span({start}, {stop}, {size})")
    return span


def stored_as(w, axes, dtype, data):
    """Picks a tensor and a subscript of it that has these axes."""
    sizes, indices, stale = [], [], {}
    if w.integers and w.chance(0.6):
        name, dim = w.rng.choice(w.integers)
        sizes, indices = [dim], [name if w.chance(0.8) else w.pick(f"{name} // 2", f"{name} - 1", f"{name} + 1")]
    gathered = w.rng.randrange(len(axes)) if axes and w.chance(0.12 if w.tidy else 0.2) else None
    for at, axis in enumerate(axes):
        size, index = axis.dim or axis.size, axis.name if axis.dim else ":"
        if at == gathered and w.chance(0.3):
            page = w.pick(1, 8, 16, 16, 24, 64)
            table = w.tensor("In", [f"({size}) // {page} + 1"], "i32", "indices")
            sizes.append("38")
            indices.append(f"{table}[{axis.index} // {page}]")
            size, index = str(page), f"{axis.index} % {page}"
        elif at == gathered:
            table = w.tensor("In", [size], w.pick("i32", "i64"), "indices")
            index = w.pick(f"{table}[{index}]", f"{axis.index} // {w.pick(2, 3, 8, 32)}", f"{size} - 1 - {axis.index}",
                           f"{axis.index} * 2", f"{axis.index} % 5", f"{axis.index} + 8")  # fmt: skip
        elif axis.dim and w.chance(0.12):
            index = f"{index} {w.pick('+', '-')} {w.pick(1, 3, 8, 16, axis.size, w.scalar('i32', w.pick(0, 1, 8)))}"
        elif not axis.dim and w.chance(0.15):
            size, index = w.pick((f"({size}) * 2", "1::2"), (f"{size} + 8", "8:"), (f"{size} + 8", f":{size}"))
        elif axis.stop and dtype in EXACT:
            stale[len(sizes)] = axis.stop
        sizes.append(size)
        indices.append(index)
    if not indices:
        sizes, indices = w.pick(([], []), (["3"], ["1"]))
    return w.tensor("In", sizes, dtype, data, stale), indices


def narrow_load(w, axes, dtype, form=None, group=None):
    """From a packed or prepacked tensor. With a `group`, it has one column for that many lanes of the last axis."""
    if group:
        n, k = axes
        tensor = w.tensor("In", [n.dim, f"{k.dim} // {group} + 1"], "i8", "small")
        indices = [n.name, f"{k.index} // {group}"]
    elif form:
        tensor = w.tensor("In", [axis.dim for axis in axes], "i8", "small")
        indices = [axis.name for axis in axes]
    else:
        tensor, indices = stored_as(w, axes, "i8", "small")
    held = w.case.tensors[tensor]
    if held.sizes:
        form = form or w.pick("words", "words", "bytes", "units" if len(held.sizes) == 2 else "bytes")
        held.dtype, held.storage = w.rng.choice(NARROW), {"form": form}
    text = w.subscript(tensor, indices)
    if w.chance(0.05):
        text = f"{w.subscript(f'{tensor}.at', indices)}.load(mask={part_of(w, axes, 'bool_', 0)[0]}, fill=1)"
    return w.assign(f"{text}.to({dtype})", axes, dtype, TAME)


@maker(3)
def load(w, axes, dtype, depth):
    if w.narrow and w.chance(0.4):
        return narrow_load(w, axes, dtype)
    tensor, indices = stored_as(w, axes, dtype, "wide" if dtype in INTEGERS and w.chance(0.3) else "small")
    if not w.chance(0.03 if w.tidy else 0.15):
        return w.assign(w.subscript(tensor, indices), axes, dtype, TAME)
    options = [f"mask={part_of(w, axes, 'bool_', depth)[0]}"] if w.chance(0.8) else []
    options += ["fill=2"] * (w.chance(0.5) and dtype != "bool_")
    return w.assign(f"{w.subscript(f'{tensor}.at', indices)}.load({', '.join(options)})", axes, dtype, TAME)


@maker(1)
def leaf(w, axes, dtype, depth):
    """Constants, scalar arguments and positions."""
    terms = [f"{along(axis.index, at, len(axes))} * {w.pick(1, 1, -1, 2, 7)}" for at, axis in enumerate(axes)]
    scalars = [name for name, _ in w.integers] + [f"{span.name}.{w.pick('start', 'stop')}" for span in w.spans]
    total = " + ".join([*terms, w.pick(*scalars, w.scalar("i64", w.rng.randint(-9, 9)))])
    if dtype == "bool_":
        text = w.pick(
            f"{total} {w.pick('<', '<=', '>', '>=', '==', '!=')} {w.pick(0, 1, 9, 40)}", f"({total}) % 3 != 1"
        )
    elif w.chance(0.3):
        text = f"tile.full({shape(axes)}, {w.pick(0, 1, 2, w.scalar(dtype, 3))}, {dtype})"
    elif dtype in EXACT:
        text = f"(({total}) % 7 - 3).to({dtype})"
    else:
        text = f"(({total}){w.pick('', ' // 3', ' % 16', ' // 64', ' * 2**29', ' >> 2')}).to({dtype})"
    return w.assign(text, axes, dtype, TAME)


@maker(7)
def elementwise(w, axes, dtype, depth):
    if dtype == "bool_" and w.chance(0.7):
        return comparison(w, axes, depth)
    if dtype in EXACT:
        forms = ["{} + {}", "{} - {}", "{} * {}", "{0} * {1} + {0}", "tile.maximum({}, {})", "tile.minimum({1}, {0})",
                 "abs({})", "-{}", "{} * 2 - 1", "tile.floor({} * 0.5)", "tile.ceil({} * 0.25)"]  # fmt: skip
    elif dtype == "bool_":
        forms = ["{} & {}", "{} | {}", "{} ^ {}", "~{}", "{} == {}"]
    else:
        forms = [f"{{}} {operator} {{}}" for operator in ("+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>")]
        forms += ["tile.maximum({}, {})", "tile.minimum({}, {})", "~{}", "-{}", "abs({})", "{} // 4", "{} // 7",
                  "{} % 8", "{} % 10", "{} * 3 + 1", "{} >> 1", "{} << 3", "tile.cdiv({}, 5)", "{} ** 2"]  # fmt: skip
    form = w.rng.choice(forms)
    product = "* {" in form
    limit = (EXACT[dtype] ** 0.5 - 1 if product else EXACT[dtype] / 2 - 1) if dtype in EXACT else inf
    a = value(w, axes, dtype, depth, limit)
    text, b = part_of(w, axes, dtype, depth - w.pick(0, 1), limit) if form.count("{") > 1 else (a.name, a)
    bound = a.bound * (b.bound + 1) if product else a.bound + b.bound + 1
    return w.assign(form.format(a, text), axes, dtype, bound, [a, b])


def comparison(w, axes, depth):
    dtype = any_number(w)
    a, b = value(w, axes, dtype, depth), part_of(w, axes, dtype, 0)[0] if w.chance(0.5) else w.pick(0, 1)
    return w.assign(f"{a} {w.pick('<', '<=', '>', '>=', '==', '!=')} {b}", axes, "bool_")


@maker(2)
def select(w, axes, dtype, depth):
    condition, a = part_of(w, axes, "bool_", w.pick(0, depth))[0], value(w, axes, dtype, depth)
    text, b = part_of(w, axes, dtype, 0) if dtype == "bool_" or w.chance(0.5) else (w.pick("0", "2"), a)
    sides = w.pick(f"{a}, {text}", f"{text}, {a}")
    return w.assign(f"tile.where({condition}, {sides})", axes, dtype, max(a.bound, b.bound), [a, b])


@maker(3)
def convert(w, axes, dtype, depth):
    x = value(w, axes, w.pick(any_number(w), any_number(w), "f32", "bool_"), depth, EXACT.get(dtype, inf))
    if dtype in EXACT and x.dtype not in EXACT:
        return w.assign(f"{x if x.dtype == 'bool_' else f'({x} % 5)'}.to({dtype})", axes, dtype, TAME)
    through = w.pick("bf16", "e4m3", "e5m2", "tf32") if x.dtype in EXACT and x.bound <= 100 and w.chance(0.2) else None
    return w.assign(
        f"{x}{f'.to({through})' * bool(through)}.to({dtype})", axes, dtype, x.bound * (1.25 if through else 1)
    )


@maker(1)
def transcendental(w, axes, dtype, depth):
    if dtype == "f32":
        x = value(w, axes, dtype, depth, TAME)
        return w.assign(f"tile.rint({w.rng.choice(ROUNDED).format(x)})", axes, dtype, 256, [x])


@maker(0.4)
def drawn(w, axes, dtype, depth):
    if dtype == "f32":
        offsets, seed = value(w, axes, w.pick("i32", "i64"), depth), w.scalar("i64", w.rng.getrandbits(62))
        return w.assign(f"tile.floor(tile.random({seed}, {offsets}) * 4)", axes, dtype, TAME)


@maker(0.6)
def viewed(w, axes, dtype, depth):
    """Another type's bits. A float's sign is dropped, since that of a zero may differ."""
    sources = {
        "i16": ["f16", "bf16", "u16"],
        "i32": ["f32", "u32"],
        "u32": ["i32"],
        "i64": ["f64", "u64"],
        "u8": ["i8"],
    }
    if dtype in sources:
        x = value(w, axes, w.rng.choice(sources[dtype]), depth)
        return w.assign(f"{f'abs({x})' if x.dtype in EXACT else x}.view({dtype})", axes, dtype)


@maker(0.3)
def checked(w, axes, dtype, depth):
    """A check that holds, unless it sees a dead lane or a wrong value."""
    if dtype in EXACT:
        x = value(w, axes, dtype, depth, TAME)
        w.emit(f'tile.check((abs({x}) <= {x.bound}).all(), "a value is past its bound")')
        return x


@maker(1)
def special(w, axes, dtype, depth):
    """NaN and infinities go through one operation, and come out as whole numbers."""
    if dtype not in EXACT:
        return None
    x, y = w.subscript(*stored_as(w, axes, dtype, "special")), value(w, axes, dtype, depth, TAME)
    forms = ["tile.maximum({0}, {1})", "tile.minimum({1}, {0})", "{0} * {1}", "{0} * 0", "{0} - {0}"]
    forms += ["tile.where(~({0} < {1}), {0}, 1)", "{0}.to(i8).to({2})", "{0}.to(e4m3).to({2})"]
    forms += ["{0}.max(0, keepdims=True) + {1}", "{0}.argmin(0, keepdims=True).to({2}) + {1}"] * bool(axes)
    text = w.rng.choice(forms).format(x, y, dtype)
    return w.assign(f"tile.where(tile.isnan({text}), 9, tile.clip({text}, -8, 8))", axes, dtype, 9, [y])


@maker(4)
def reduction(w, axes, dtype, depth, hidden=None):
    if len(axes) > 2 or (hidden and elements([*axes, hidden]) > 4 * w.room):
        return None
    hidden, at = hidden or hidden_axis(w, axes), w.rng.randint(0, len(axes))
    wider = (*axes[:at], hidden, *axes[at:])
    kinds = ["any", "all"] if dtype == "bool_" else ["max", "min", "fold"]
    kinds += ["sum"] * 4 * (dtype in ("f32", "f64", "i32", "i64", "u32")) + ["argmax", "argmin"] * (dtype == "i32")
    kind = w.rng.choice(kinds)
    narrow = {"f32": ["f16", "bf16"], "i32": ["i8", "u8", "i16"]}.get(dtype, []) if kind == "sum" else []
    source = any_number(w) if kind.startswith("arg") else w.pick(dtype, dtype, dtype, *narrow)
    terms = hidden.capacity if kind == "sum" else 1
    x = value(w, wider, source, depth, EXACT.get(dtype, inf) / terms)
    text = f"tile.reduce(latest, {x}, {at}, 0)" if kind == "fold" else f"{x}.{kind}({at if axes else ''})"
    if kind == "fold" and dtype == "i32":
        text = f"tile.reduce(compose, ({x} | 1, {x}), {at}, (1, 0))[1]"
    if kind in ("max", "min") and dtype in EXACT and hidden.dim:
        text = f"tile.maximum({text}, -4)" if kind == "max" else f"tile.minimum({text}, 4)"  # It may have no lanes.
    return w.assign(text, axes, dtype, x.bound * terms)


@maker(1.5)
def scan(w, axes, dtype, depth):
    if not axes or dtype not in ("f32", "f64", "i32", "i64"):
        return None
    at, reverse = w.rng.randrange(len(axes)), ", reverse=True" * w.chance(0.3)
    x = value(w, axes, dtype, depth, EXACT.get(dtype, inf) / axes[at].capacity)
    forms = [f"{x}.cumsum({at}{reverse})", f"tile.scan(latest, {x}, {at}{reverse})"]
    forms += [f"tile.scan(compose, ({x} | 1, {x}), {at}{reverse})[1]"] * (dtype not in EXACT)
    return w.assign(w.rng.choice(forms), axes, dtype, x.bound * axes[at].capacity, [x])


@maker(0.8)
def order(w, axes, dtype, depth):
    if not axes or dtype == "bool_" or axes[-1].capacity > 128 or elements(axes) > 1024:
        return None
    lanes, last = dtype == "i32" and w.chance(0.6), axes[-1]
    source = any_number(w) if lanes else dtype
    top = not last.dim and last.capacity <= 16 and w.chance(0.6)
    wider = (*axes[:-1], plain(f"{last.size} + 9", last.capacity + 9)) if top else axes
    x = value(w, wider, source, depth, EXACT.get(source, inf) - 1)
    keys = f"{x} + 1"  # never -0
    text = f"tile.{'arg' * lanes}sort({keys}{', descending=True' * w.chance(0.5)})"
    return w.assign(f"tile.topk({keys}, {last.size})[{int(lanes)}]" if top else text, axes, dtype, x.bound + 1, [x])


@maker(2.5)
def transpose(w, axes, dtype, depth):
    if len(axes) > 1:
        turn = [1, 0] if len(axes) == 2 else w.rng.sample(range(len(axes)), len(axes))
        x = value(w, [axes[turn.index(at)] for at in range(len(axes))], dtype, depth)
        return w.assign(f"{x}.T" if len(axes) == 2 else f"{x}.transpose{tuple(turn)}", axes, dtype, x.bound)


@maker(4)
def rearrange(w, axes, dtype, depth):
    """Ops that make a plain axis. A bound one is made plain first, and bound again by a broadcast."""
    if not axes:
        x = value(w, [w.plain_axis(64)], dtype, depth)
        return w.assign(f"{x}[{w.pick(0, f'{x.axes[0].size} - 1')}]", axes, dtype, x.bound)
    at = w.rng.randrange(len(axes))
    size, capacity = axes[at].size, axes[at].capacity

    def source(*replacing):
        return value(w, (*axes[:at], *replacing, *axes[at + 1 :]), dtype, depth)

    def sliced(x, index):
        return f"{x}[{':, ' * at}{index}]"

    roomy, unbound = 2 * elements(axes) <= w.room, not any(axis.dim for axis in axes[:at] + axes[at + 1 :])
    spans = [span for span in w.spans if span.size == size and span not in axes[:at] + axes[at + 1 :]]
    kind, other = w.pick("slice", "row", "concat", "split", "reshape", "take", "pad", "pad"), None
    if kind == "slice" and roomy:
        x = source(plain(f"({size}) * 2", capacity * 2))
        text = sliced(x, w.pick("0::2", "1::2", f":{size}", f"{size}:", f"1:{size} + 1", "::-2"))
    elif kind == "row" and roomy and len(axes) < 3:
        x = source(plain("2", 2), plain(size, capacity))
        text = sliced(x, w.pick(0, 1))
    elif kind == "concat" and capacity > 1:
        first = w.pick(f"({size}) // 2", "1")
        count = 1 if first == "1" else capacity // 2
        x, other = source(plain(first, count)), source(plain(f"{size} - {first}", capacity - count))
        text = f"tile.concat(({x}, {other}), {at})"
    elif kind == "split" and capacity % 2 == 0 and len(axes) < 3 and unbound:
        x = source(*w.rng.sample([plain("2", 2), plain(f"({size}) // 2", capacity // 2)], 2))
        text = f"{x}.reshape({', '.join(axis.size for axis in axes)})"
    elif kind == "reshape" and len(axes) > 1:
        flat = [plain(" * ".join(f"({axis.size})" for axis in axes), elements(axes))]
        x = value(w, w.pick(flat, [plain(axis.size, axis.capacity) for axis in reversed(axes)]), dtype, depth)
        text = f"{x}.reshape({', '.join(axis.size for axis in axes)})"
    elif kind == "take":
        x, lanes = source(axes[at]), value(w, axes, "i32", 0)
        text = f"tile.take({x}, {lanes} * {w.pick(1, 5)} + {w.pick(0, 2)}, {at})"
    elif kind == "pad" and spans:
        x = source(w.rng.choice(spans))
        text = f"{x}.pad({w.pick(0, 1) if dtype != 'bool_' else w.pick(False, True)}, axis={at})"
    else:
        return None
    bound = max(x.bound, (other or x).bound)
    return w.assign(
        f"tile.broadcast_to({text}, {shape(axes)})" if any(a.dim for a in axes) else text, axes, dtype, bound
    )


def operand_type(w, dtype):
    if dtype != "f32":
        return {"i32": w.pick("i8", "i8", "i8", "u8", "i16"), "f64": "f64"}.get(dtype)
    return w.pick(*["f16", "bf16"] * 6, "f32", "tf32", "e4m3", "e5m2")


def operand(w, axes, dtype, depth):
    """A factor of a product, as text, with magnitudes of at most TAME."""
    flipped = w.chance(0.35)
    axes = axes[::-1] if flipped else axes
    if depth <= 0 and dtype != "tf32":
        text = load(w, axes, dtype, 0).name
    else:
        source = dtype if dtype in INTEGERS or (dtype in EXACT and w.chance(0.5)) else "f32"
        text = value(w, axes, source, depth, TAME).name + f".to({dtype})" * (source != dtype)
    return text + ".T" * flipped


def product_text(w, axes, dtype, depth, hidden=None):
    """The text of `a @ b` and its bound, or None."""
    factors = operand_type(w, dtype)
    if len(axes) != 2 or not factors or max(axis.capacity for axis in axes) > 256:
        return None
    most = min(w.room // max(axis.capacity for axis in axes), 128 if factors in ("f16", "bf16", "i8") else 32)
    hidden = hidden or hidden_axis(w, axes, most)
    if hidden.capacity > 256:
        return None
    a = operand(w, (axes[0], hidden), factors, depth * w.chance(0.4))
    b = operand(w, (hidden, axes[1]), factors, depth * w.chance(0.25))
    return f"{a} @ {b}", TAME * TAME * hidden.capacity


@maker(3)
def product(w, axes, dtype, depth, hidden=None):
    if made := product_text(w, axes, dtype, depth, hidden):
        return w.assign(made[0], axes, dtype, made[1])
