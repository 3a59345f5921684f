"""Measures the worst error of each approximate function, through ordinary kernels, and prints a Markdown table.

Errors are in units of the last place of the true result. Subnormal operands and results are left out, since the f32
functions may flush them. The truth is NumPy's long double, but for erf, where it is the C library's double.
"""

import argparse
import math

import numpy as np

from benchmarks import tables
from tilec import tile
from tilec.tile import In, Out

N = tile.dims("N")
NAMES = ("sqrt", "rsqrt", "exp2", "exp", "log", "log2", "log1p", "sin", "cos", "tanh", "erf")
FUNCTIONS = tuple(getattr(tile, name) for name in NAMES)
ERF = np.vectorize(math.erf, otypes=[np.longdouble])
TRUTHS = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "erf": lambda x: ERF(x.astype(np.float64)),
    "/": np.divide,
    "**": np.power,
}


@tile.kernel
def unary(x: In[N], out: Out[N], *, function=0):
    for n in tile.grid(tile.tiles(N, 256)):
        out[n] = FUNCTIONS[function](x[n])


@tile.kernel
def binary(x: In[N], y: In[N], out: Out[N], *, function="/"):
    for n in tile.grid(tile.tiles(N, 256)):
        out[n] = x[n] / y[n] if function == "/" else x[n] ** y[n]


def cases(dtype, count):
    """Each function, a description of its operands, and the operands."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)

    def between(low, high):
        return rng.uniform(low, high, count)

    def positive():
        return np.exp2(between(info.minexp, info.maxexp - 0.01))

    def anywhere():
        return positive() * rng.choice([-1, 1], count)

    yield "/", "all", anywhere(), anywhere()
    yield from ((name, "all", positive()) for name in ("sqrt", "rsqrt"))
    yield "exp2", "all", between(info.minexp, info.maxexp)
    yield "exp", "-4 to 4", between(-4, 4)
    yield "exp", "all", between(info.minexp, info.maxexp) * math.log(2)
    for name, one in ("log", 0), ("log2", 0), ("log1p", 1):
        yield name, "all", np.where(between(0, 1) < 0.5, between(0, 3) - one, positive())
    for name in "sin", "cos", "tanh", "erf":
        yield name, "all", np.where(between(0, 1) < 0.75, between(-7, 7), anywhere())
    base = np.exp(between(-3, 3))
    yield "**", "results from 1/16 to 16", base, between(-4, 4) / np.log2(base)
    yield "**", "all", base, between(info.minexp, info.maxexp) / np.log2(base)


def compute(name, operands, simulate):
    kernel, function = (unary, NAMES.index(name)) if len(operands) == 1 else (binary, name)
    out = np.empty_like(operands[0])
    if simulate:
        with tile.simulate("sm_90a"):
            kernel(*operands, out, function=function)
        return out
    import torch

    tensors = [torch.tensor(array, device="cuda") for array in (*operands, out)]
    kernel(*tensors, function=function)
    return tensors[-1].cpu().numpy()


def worst_error(name, operands, got):
    """The largest error in units of the last place, and the largest absolute error. A NaN result makes both NaN."""
    info = np.finfo(got.dtype)
    truth = (TRUTHS.get(name) or getattr(np, name))(*(x.astype(np.longdouble) for x in operands))
    normal = (np.abs(truth) > info.tiny * 1.001) & (np.abs(truth) < info.max / 1.001)
    error = np.abs(got - truth)[normal]
    return float((error / np.spacing(np.abs(truth[normal]).astype(got.dtype))).max()), float(error.max())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2**20, help="random operands for each row")
    parser.add_argument(
        "--simulate", action="store_true", help="use the simulator, whose approximations are not a GPU's"
    )
    arguments, rows = parser.parse_args(), {}
    with np.errstate(all="ignore"):
        for dtype in np.float32, np.float64:
            for name, domain, *operands in cases(dtype, arguments.samples):
                operands = [x.astype(dtype) for x in operands]
                units, absolute = worst_error(name, operands, compute(name, operands, arguments.simulate))
                bounded = name in ("sin", "cos", "tanh", "erf")
                rows.setdefault((name, domain), []).append(f"{units:.1f}" + f" ({absolute:.1e} absolute)" * bounded)
    caption = f"The worst of {arguments.samples:,} samples. {'Simulated' if arguments.simulate else tables.hardware()}."
    tables.heading(caption, "Function", "Operands", "`f32`, ulp", "`f64`, ulp")
    for (name, domain), cells in rows.items():
        tables.row(f"`{name}`", domain, *cells)


if __name__ == "__main__":
    main()
