"""What is refused, at which line, and in which words."""

import textwrap

import numpy as np
import pytest

from tilec import tile

HEAD = """\
from tilec import tile
from tilec.tile import *
from builtins import print
import math
N, OTHER = tile.dims("N OTHER")
{helpers}
@tile.kernel
def kernel(x: In[N], k: InOut[N], y: Out[N], s: f32):
"""


@pytest.fixture
def refusal(tmp_path):
    """The message for a kernel's body, checked to begin with the line that is marked `# here`."""

    def launch(body, helpers="", in_grid=True):
        body = "for n in tile.grid(tile.tiles(N, 4)):\n" + textwrap.indent(body, "    ") if in_grid else body
        source, path, module = HEAD.format(helpers=helpers) + textwrap.indent(body, "    "), tmp_path / "bad.py", {}
        path.write_text(source)
        exec(compile(source, str(path), "exec"), module)
        with pytest.raises(tile.CompileError) as caught:
            module["kernel"](np.ones(4, np.float32), np.ones(4, np.int8), np.ones(4, np.float32), 1.0)
        lines = source.splitlines()
        marked = next((number for number, text in enumerate(lines, 1) if text.endswith("# here")), len(lines))
        assert str(caught.value).startswith(f"{path}:{marked}: ")
        assert lines[marked - 1].strip() in str(caught.value) and caught.value.hint
        return str(caught.value)

    return launch


IN_THE_GRID = [
    ("k[n] + 300", "does not fit i8"),
    ("k[n] = 2.5", "does not fit i8"),
    ("x[n].to(f16) * 100000", "does not fit f16"),
    ("k[n] = 1 if s > 0 else 300", "does not fit i8"),
    ("k[n].to(u64) + k[n]", "no common type"),
    ("x[n] > 0 & x[n] < 1", "parentheses"),
    ("0 < x[n] < 1", "must be a scalar"),
    ("x[n].view(f16)", "32 bits"),
    ("x[n].astype(f16)", "`.to(dtype)`"),
    ("x[n].sum(dim=0)", "It takes (axis, keepdims)"),
    ("x[n].sum(1)", "no axis 1"),
    ("x[n].reshape(2, 2)", ".pad("),
    ("tile.concat((x[n], x[n]), 0)", ".pad("),
    ("tile.arange(4)[k[0]]", "tile.take"),
    ("tile.arange(4) + tile.arange(3)", "sizes 4 and 3"),
    ("y[0] = x[n]", "does not broadcast"),
    ("y[n] = x", "Index a tensor"),
    ("y[n] = n", ".index"),
    ("x[n, 0]", "too many indices"),
    ("x[n.start : n.stop]", "tile.span"),
    ("x[x[n] > 0]", "mask="),
    ("x[n] @ x[n]", "2-D"),
    ("k.at[n].atomic_add(1)", "no `atomic_add` on i8"),
    ("y.at[n].store(1, mask=k[n])", "must be of bool_"),
    ("v = x[n]\nv[0] = 1", "tile.where"),
    ("(1, 2)[k[0]]", "static_range"),
    ("math.exp(s)", "`tile.exp`"),
    ("print(s)", "tile.print"),
    ("tile.softmax(x[n])", "softmax"),
    ("1 // 0", "ZeroDivisionError"),
    ("OTHER + 1", "not in this kernel's signature"),
    ("assert s > 0", "tile.check"),
    ("assert N is None, 'why'", "why"),
    ("tile.require(N > 0)", "before `tile.grid`"),
    ("f = lambda v: v", "`lambda`"),
    ("[x[i] for i in (0, 1)]", "static_range"),
    ("parts = []\nparts.append(s)", "parts += (x,)"),
    ("with s:  # here\n    pass", "`with`"),
    ("for i in range(N):  # here\n    pass\nelse:\n    pass", "`else`"),
    ("for v in x[n]:  # here\n    pass", "no items"),
    ("for i in tile.grid(2):  # here\n    pass", "one grid loop"),
    ("while True:  # here\n    y[0] = 1", "never ends"),
    ("break", "continue"),
    ("return", "only a helper"),
    ("for i in (1, 2):\n    pass\ny[0] = i", "has ended"),
    ("v = x[0]\nif s > 0:\n    v = k[0]  # here\ny[0] = v", "f32"),
    ("if s > 0:\n    v = x[tile.span(0, 2, 4)]  # here\nelse:\n    v = tile.zeros(4)\nv.sum()", ".pad("),
    ("t = k[0]\nfor i in range(N):\n    t = t + s  # here\n    t = t * 2", "`t` lives across a run-time loop"),
    ("t = None\nfor i in range(N):\n    if t is None:\n        t = s  # here", "`None`"),
    ("for i in range(3):\n    if s > 0:\n        break\n    v = s\ny[0] = v", "may be unset"),
    ("(x if s > 0 else k)[0]", "chosen at run time"),
    ("v = (x[n]\n     .to(f16)\n     .sum(3)  # here\n)", "no axis 3"),
]


@pytest.mark.parametrize("body, words", IN_THE_GRID, ids=[body[:40] for body, _ in IN_THE_GRID])
def test_a_fault_in_the_grid(refusal, body, words):
    assert words in refusal(body)


@pytest.mark.parametrize(
    "line, words",
    [
        ("y[0] = 1", "inside the grid"),
        ("tile.arange(4)", "only scalars"),
        ("k[0]", "may write"),
        ("tile.require(x[0] > 0)", "before the launch"),
        ("tile.segments(k, 4)", "`In`"),
        ("tile.tiles(N, N)", "compile-time constant"),
        ("tile.grid(s)", "integer scalar"),
    ],
)
def test_a_fault_in_the_set_up(refusal, line, words):
    assert words in refusal(f"{line}  # here\nfor _ in tile.grid(1):\n    pass", in_grid=False)


def test_a_fault_in_a_helper_names_its_callers(refusal):
    helpers = "@tile.func\ndef inner(v):\n    return v.T.q  # here\n@tile.func\ndef outer(v):\n    return inner(v)"
    message = refusal("y[n] = outer(x[n])", helpers)
    assert message.count("called from") == 2 and "return inner(v)" in message and "y[n] = outer(x[n])" in message


@pytest.mark.parametrize(
    "helper, call, words",
    [
        ("def f(v):\n    return v", "f(s)  # here", "@tile.func"),
        ("def f():\n    return tile.zeros(4)", "f()  # here", "@tile.func"),
        ("@tile.func\ndef f(v):\n    return v", "f()  # here", "It takes (v)"),
        ("@tile.func\ndef f(v):\n    if v > 0:\n        return v  # here", "f(s)", "`None`"),
        ("@tile.func\ndef f(a, b):\n    return a + tile.arange(2).sum()  # here", "tile.scan(f, x[n], 0)", "scalars"),
        ("@tile.func\ndef f(a, b):\n    return a > b", "tile.scan(f, x[n], 0)  # here", "returns a scalar of bool_"),
        ("@tile.func\ndef f(i):\n    return f(i + 1)  # here", "f(0)", "128 deep"),
        ("@tile.func\ndef f(i):\n    return i and f(i - 1) + f(i - 1)  # here", "f(60)", "300,000 steps"),
    ],
)
def test_a_fault_with_a_helper(refusal, helper, call, words):
    assert words in refusal(call, helper)


UNROLL = "for {} in tile.static_range({}):"
PAST_A_LIMIT = [
    ("tile.zeros((1024, 1025))", "2^20"),
    ("tile.arange(2048)[:, None] + tile.arange(1024)", "2^20"),
    ("y[tile.span(0, N, 2**21)] = 0", "2^20"),
    ("tile.zeros((1,) * 9)", "limit is 8"),
    ("tile.static_range(10**100)", "4,096"),
    ("for i in (0,) * 4097:  # here\n    pass", "4,096"),
    (f"{UNROLL.format('i', 4096)}\n    {UNROLL.format('j', 4096)}  # here\n        pass", "65,536"),
    (f"{UNROLL.format('i', 4096)}\n    tile.random(i, 0)", "60,000 operations"),
    ("10**10**10", "4,096 bits"),
    ("1 << 10**12", "4,096 bits"),
    ("math.factorial(10**9)", "4,096 bits"),
    ("v = 3\nfor i in tile.static_range(64):\n    v *= v", "4,096 bits"),
    ("'a' * 10**12", "65,536 items"),
    ("f'{1:1000000000}'", "65,536 items"),
    ("sum(range(10**12))", "65,536 items"),
    ("v = ()\nfor i in tile.static_range(64):\n    v = v, v", "65,536 items"),
    ("s" + " + s" * 1100, "1,000 deep"),
    ("if s > 0: continue\n" * 47 + "if s > 0: continue  # here\npass", "48 deep"),
]


@pytest.mark.parametrize("body, words", PAST_A_LIMIT, ids=[body[:40] for body, _ in PAST_A_LIMIT])
def test_a_kernel_past_a_limit(refusal, body, words):
    assert words in refusal(body)


def test_a_requirement_that_constants_fail_is_an_argument_error():
    @tile.kernel
    def kernel(y: tile.Out[1], *, BN):
        tile.require(BN > 0, BN % 8 == 0)
        for _ in tile.grid(1):
            y[0] = tile.arange(BN).sum()

    with pytest.raises(tile.ArgumentError, match="BN % 8 == 0"):
        kernel(np.zeros(1, np.int32), BN=12)
