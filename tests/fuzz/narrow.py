"""Random kernels whose inputs are often packed or prepacked, and products that decode an operand."""

from .expressions import narrow_load, operand, part_of, tame
from .kernels import PLOTS, grid, with_options
from .statements import carried, epilogue
from .writer import TAME, Axis, Writer


def decoded_product(w):
    """A loop over units of a weight, less a zero point and times a scale for each group of K."""
    w.tidy, w.room, factors = True, 128 * 128, w.pick("f16", "bf16")
    with grid(w, 2, 128) as (m, n):
        total, size = carried(w, (m, n), "f32", 2**17), w.name("B")
        capacity = w.case.constants[size] = w.pick(32, 64, 128, 128, 128, 256)
        k = Axis(w.name("k"), size, capacity, w.tiled_dim(capacity, w.pick(1, 2, 3)))
        stop = w.pick(k.dim, k.dim, w.scalar("i32", w.rng.randint(0, 3 * capacity)))
        with w.block(f"for {k.name} in tile.tiles({stop}, {size}):"):
            weights = narrow_load(w, (n, k), factors, "units" if w.chance(0.75) else None)
            for sign in "-*":
                if w.chance(0.7):
                    group = w.pick(16, 32, 128, 128, 256, 48)
                    per_group = narrow_load(w, (n, k), factors, group=group) if w.chance(0.5) else None
                    if per_group is None and w.chance(0.7):
                        table = w.tensor("In", [n.dim, f"{k.dim} // {group} + 1"], factors, "small")
                        per_group = f"{table}[{n.name}, {k.index} // {group}]"
                    other = per_group or w.pick(2, part_of(w, (n, k), factors, 0, TAME)[0])
                    weights = w.assign(f"{weights} {sign} {other}", (n, k), factors, 32, [weights])
            x = operand(w, (m, k), factors, w.pick(0, 0, 0, 1))
            weights = tame(w, weights, 32)
            w.emit(w.pick(*[f"{total} += {x} @ {weights}.T"] * 3, f"{total} += ({weights} @ ({x}).T).T"))
        epilogue(w, total)


def generate(seed):
    w = Writer(seed)
    w.narrow, plot = True, decoded_product if seed % 2 else PLOTS[seed // 2 % len(PLOTS)]
    plot(w)
    return with_options(w, plot)
