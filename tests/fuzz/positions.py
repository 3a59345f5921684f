"""Random arithmetic on positions: what the compiler reasons about to narrow, fold, widen accesses and guard masks."""

from .expressions import maker, value
from .writer import TAME, along, shape

EDGES = [2**31 - 1, -(2**31), 2**30, 2**31 - 40]
LINEAR = ["{0} + {1}", "{0} + {1}", "{0} - {1}", "{0} * {2}", "{0} + {2}", "{0} - {2}", "-{0}"]
BENT = ["{0} // {2}", "{0} // {2}", "{0} % {2}", "{0} // -{2}", "{0} % -{2}", "{0} // {2} * {2}", "{0} * {1}",
        "{0} // {1}", "{0} % {1}", "tile.minimum({0}, {1})", "tile.maximum({0}, {1})", "tile.cdiv({0}, {2})",
        "abs({0})", "{0} >> 3", "{0} << 2", "{0} << 30", "{0} & 15", "{0} & -8", "{0} | {2}", "{0} ^ {2}",
        "{0}.to(i32)", "{0}.to(i8).to(i32)", "{0}.to(u32).to(i64)", "{0} * 2**26",
        "tile.where({0} < {1}, {0}, {2})"]  # fmt: skip


def formula(w, axes, depth, bent):
    """An i32 or i64 expression, which may lack any of the axes."""
    if depth > 0:
        a, b = (formula(w, axes, depth - w.pick(1, 1, 2), bent) for _ in range(2))
        return f"({w.rng.choice(BENT if w.chance(bent) else LINEAR).format(a, b, w.pick(1, 2, 3, 4, 8, 16, 24, 64))})"
    if axes and w.chance(0.6):
        at = w.rng.randrange(len(axes))
        return along(axes[at].index, at, len(axes))
    if w.chance(0.3):
        dtype = w.pick("i32", "i64")
        extremes = EDGES + [2**63 - 1, -(2**63), 2**32 + 1] * (dtype == "i64")
        return w.scalar(dtype, w.rng.choice(extremes) if w.chance(0.3) else w.rng.randint(-20, 70))
    ends = [text for s in w.spans for text in (f"{s.name}.start", f"{s.name}.stop", s.dim)]
    return w.pick(*ends, *(text for pair in w.integers for text in pair), w.scalar("i32", 5))


def condition(w, axes, bent):
    def compared():
        a, b = (formula(w, axes, w.pick(0, 0, 1, 2), bent) for _ in range(2))
        return f"({a} {w.pick('<', '<=', '>', '>=', '<', '>=', '==', '!=')} {w.pick(b, b, 0, 17)})"

    return w.pick("{}", "{}", "~{}", "{} & {}", "{} | {}", "~({} & {})").format(compared(), compared())


@maker(1.5)
def positional(w, axes, dtype, depth):
    """Positions as a value, as a mask, or as the index of a load."""
    use, bent = w.pick("value", "mask", "mask", "index", "index"), w.pick(0, 0.2, 0.6)
    if use == "mask" and dtype != "bool_":
        x, other = value(w, axes, dtype, depth), w.pick(0, 2)
        sides = w.pick(f"{x}, {other}", f"{other}, {x}")
        return w.assign(f"tile.where({condition(w, axes, bent)}, {sides})", axes, dtype, x.bound, [x])
    text = formula(w, axes, w.pick(1, 2, 3), bent)
    if use == "index":
        text = f"{w.tensor('In', [w.dim(w.pick(64, 203, 1024))], dtype, 'small')}[{text}]"
    elif dtype == "bool_":
        text = condition(w, axes, bent)
    else:
        text = f"({text}{' % 5' * (dtype not in ('i32', 'i64'))}).to({dtype})"
    return w.assign(f"tile.broadcast_to({text}, {shape(axes)})" if axes else text, axes, dtype, TAME)
