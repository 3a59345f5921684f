"""An op's body, traced once on stand-ins, must do for every size what Python does."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

from tilec import tile
from tilec.aot.function import Function, Operand
from tilec.aot.terms import TRUE, constant, substitute
from tilec.language.signature import TensorParameter
from tilec.options import Options
from tilec.runtime.frameworks import describe
from tilec.targets.target import SM_90A
from tilec.tile import In, InOut, Out, f32, f64, i32, i64
from tilec.tuning import identity, lookup, table

M, N = tile.dims("M N")
WEIGHTS = np.ones((2, 2), np.float32)


@tile.kernel
def note(x: In[M, N], y: Out[3, f64], whole: i64, real: f64, *, TAG=tile.tune(0, 7)):
    for _ in tile.grid(1):
        y[0], y[1], y[2] = whole.to(f64), real, TAG


def function_of(entry, sizes=None, buckets=None):
    parameters = tuple(
        Operand(p, p.annotation.dtype or f32, "plain", False) if isinstance(p, TensorParameter) else p
        for p in entry.definition.parameters
    )
    return Function("f", entry, parameters, {}, Options(), sizes or {}, buckets or {})


def op_of(body):
    @tile.op
    def host(x: In[M, N], y: Out[3, f64], count: i32):
        body(x, y, M, N, count)

    return host


def taken(routes, m, n, count):
    """The route that C would take for row-major arguments, and a way to evaluate its terms."""
    leaves = {"M": m, "N": n, "count": count, "x": 2**20, "y": 2**10, ("x", 0): n, ("x", 1): 1, ("y", 0): 1}

    def value(term):
        return substitute(term, lambda leaf: constant(leaves[leaf.detail], leaf.dtype))

    return next(route for route in routes if all(value(c) is TRUE for c in route.conditions)), value


def levels(m):
    count = 0
    while m > 1:
        m, count = tile.cdiv(m, 2**16), count + 1
    return count


BODIES = {
    "integers": lambda x, y, m, n, c: note(x, y, (m - 7) // 3 * n % (c - 4) - divmod(-m, 5)[1] + (n << 2 ^ c), 0),
    "floats": lambda x, y, m, n, c: note(x, y, math.ceil(m / 3 - c) + math.floor(-n / 4), c / (n + 0.5) - m**2),
    "branches": lambda x, y, m, n, c: note(x, y, max(m, n) if c or m % 2 else abs(n - 9), isinstance(m, int)),
    "constants": lambda x, y, m, n, c: note(x, y, 0, 0, TAG=min(m // 5, 3)),
    "lookups": lambda x, y, m, n, c: note(x, y, {0: 5, 1: 6}[m % 3] + sum(range(min(n, 2) + 1)), 0),
    "loops": lambda x, y, m, n, c: note(x, y, levels(m), min(n, 9).bit_length()),
    "requires": lambda x, y, m, n, c: tile.require(m > c) or note(x, y, m * n, 0),
}


@pytest.mark.parametrize("name", BODIES)
def test_each_call_takes_the_route_that_python_would(name):
    op = op_of(BODIES[name])
    routes = [route for route in function_of(op).routes(SM_90A, {}, None) if route.general]
    for m, n, count in itertools.product([0, 1, 2, 11, 16, 70000], [0, 1, 13], [-3, 0, 4]):
        route, value = taken(routes, m, n, count)
        y, refused = np.zeros(3), any(value(check.condition) is not TRUE for check in route.checks)
        try:
            op(np.broadcast_to(np.float32(0), (m, n)), y, count)
        except (ZeroDivisionError, KeyError, tile.ArgumentError):
            assert refused
            continue
        (launch,) = route.steps
        assert not refused and [value(launch.leaves["scalar", key]).detail for key in ("whole", "real")] == list(y[:2])
        assert name != "constants" or f"Constant({y[2]}, f64)" in launch.job.ir


VIEWS = [
    lambda x, m, c: x[1:, :-2],
    lambda x, m, c: x[c : m // 2 + 1, ::3].T,
    lambda x, m, c: x[..., c][None],
    lambda x, m, c: x.reshape(-1, 1)[-4:],
]


@pytest.mark.parametrize("view", VIEWS)
def test_views_are_numpys(view):
    routes = function_of(op_of(lambda x, y, m, n, c: note(view(x, m, c), y, 0, 0))).routes(SM_90A, {}, None)
    for m, n, count in itertools.product([1, 2, 9], [4, 7], [-3, 0, 3]):
        route, value = taken(routes, m, n, count)
        x = np.zeros((m, n), np.float32)
        wanted, found = (
            view(x, m, count),
            {key: value(term).detail for key, term in route.steps[0].leaves.items() if key[1]},
        )
        assert (found["dim", "M"], found["dim", "N"]) == wanted.shape
        if wanted.size:
            assert found["address", "x"] - 2**20 == wanted.ctypes.data - x.ctypes.data
            steps = [stride // 4 * (size > 1) for size, stride in zip(wanted.shape, wanted.strides)]
            assert [found["stride", ("x", axis)] for axis in range(2)] == steps


def count_up(x, y, m, n, c):
    done = 0
    while done < m:
        done += 128


def swallow(x, y, m, n, c):
    try:
        range(m)
    except Exception:
        note(x, y, 0, 0)


@tile.kernel
def clear(x: InOut[M, N]):
    for m in tile.grid(M):
        x[m, 0] = 0


@pytest.mark.parametrize(
    "body, message",
    [
        (lambda x, y, m, n, c: note(x, y, 0, 0, TAG=n), "the value of <N> is needed while building"),
        (lambda x, y, m, n, c: note(x, y, 0, math.sqrt(n)), "more than 16 values"),
        (lambda x, y, m, n, c: note(x, y, 0, (n / 2) ** 0.5), "is needed while building"),
        (lambda x, y, m, n, c: [m & 1 << bit > 0 for bit in range(7)], "more than 64 ways"),
        (lambda x, y, m, n, c: [note(x, y, 0, 0) for _ in range(300)], "more than 256 launches"),
        (lambda x, y, m, n, c: x.sum(), "a tensor has no `.sum`"),
        (lambda x, y, m, n, c: np.sum(np.asarray(x)), "only a kernel can read"),
        (lambda x, y, m, n, c: x[0, 0] > 0, "cannot be traced: TypeError"),
        (lambda x, y, m, n, c: x[0, 0] == 0, "only a kernel can read"),
        (lambda x, y, m, n, c: note(WEIGHTS, y, 0, 0), "which a library cannot hold"),
        (lambda x, y, m, n, c: clear(x), "which is an `In`"),
        (count_up, "more than 80 branches"),
        (swallow, "the value of <M> is needed"),
    ],
)
def test_what_cannot_be_traced_is_refused_at_its_line(body, message):
    with pytest.raises(tile.CompileError, match=message) as caught:
        function_of(op_of(body)).routes(SM_90A, {}, None)
    assert caught.value.location.file == __file__


def test_listed_sizes_are_plain_ints():
    op = op_of(lambda x, y, m, n, c: note(x, y, 0, math.sqrt(n), TAG=n))
    routes = function_of(op, sizes={"N": (4, 9)}).routes(SM_90A, {}, None)
    assert [route.steps[0].leaves["scalar", "real"].detail for route in routes if route.general] == [2, 3]


def test_a_tuning_file_changes_its_buckets_code(tmp_path):
    source = lookup.FromFile(tmp_path / "tuned.json", SM_90A)
    arrays = [describe("x", tile.like((64, 32), f32)), describe("y", tile.like((3,), f64))]
    blank = lookup.blank_record(note.definition, arrays, {}, Options(), source)
    record = dataclasses.replace(blank, constants={"TAG": 7}, options={"warps": 2}, source=identity.source_digest(note))
    table.add(source.path, record)
    function = function_of(note, sizes={"N": (32,)}, buckets={"M": (8, 64)})
    jobs = [route.steps[0].job for route in function.routes(SM_90A, {}, source.path)]
    assert [("Constant(7" in job.ir, job.options.warps) for job in jobs] == [(False, None), (True, 2), (False, None)]
