"""What a kernel is written with."""

from tilec.language.checks import check, require
from tilec.language.checks import print_values as print
from tilec.language.grids import grid, segments
from tilec.language.helpers import func
from tilec.language.mathematics import (
    cdiv,
    ceil,
    clip,
    cos,
    erf,
    exp,
    exp2,
    floor,
    isnan,
    log,
    log1p,
    log2,
    maximum,
    minimum,
    rint,
    rsqrt,
    sigmoid,
    sin,
    sqrt,
    tanh,
    where,
)
from tilec.language.philox import random
from tilec.language.reductions import reduce, scan
from tilec.language.shapes import arange, broadcast_to, concat, full, take, zeros
from tilec.language.sorting import argsort, sort, topk
from tilec.language.spans import processors, span, static_range, tiles

__all__ = [
    "arange", "argsort", "broadcast_to", "cdiv", "ceil", "check", "clip", "concat", "cos", "erf", "exp", "exp2",
    "floor", "full", "func", "grid", "isnan", "log", "log1p", "log2", "maximum", "minimum", "print", "processors",
    "random", "reduce", "require", "rint", "rsqrt", "scan", "segments", "sigmoid", "sin", "sort", "span", "sqrt",
    "static_range", "take", "tanh", "tiles", "topk", "where", "zeros",
]  # fmt: skip
