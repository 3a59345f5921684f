"""The C that a term becomes computes what `numerics` does."""

import ctypes
import itertools
import math
import shutil
import subprocess
from importlib.resources import files

import pytest

from tilec import numerics
from tilec.aot.expressions import Writer, string
from tilec.aot.interface import header
from tilec.aot.terms import apply, constant, node, substitute
from tilec.dtypes import bool_, f32, f64, i8, i32, i64, u16, u32, u64

DTYPES = [bool_, i8, u16, i32, u32, i64, u64, f32, f64]
KINDS = [*numerics.COMPARISONS, "add", "sub", "mul", "div", "neg", "abs", "min", "max", "and", "or", "xor", "not"]
TEXT = 'a"b\\c??/ %s \n é */'

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs `cc`")


def edges(dtype):
    if dtype.is_float:
        return [0.0, -0.0, 1.5, -300.7, 2.0**63, 1e30, 1 / 3, math.inf, math.nan]
    return [0, 1] if dtype is bool_ else [0, 1, -1, 7, -7, 33, dtype.min, dtype.max, 2**24 + 1]


def terms():
    for dtype in DTYPES:
        a, b = (node("scalar", (), name, dtype) for name in "ab")
        for kind in KINDS + ["floordiv", "mod", "shl", "shr"] * dtype.is_integer:
            if count := numerics.arity(kind, dtype):
                yield apply(kind, *(a, b)[:count])
        yield from (apply("convert", a, dtype=other) for other in DTYPES if other is not dtype)


class Slot(ctypes.Union):
    _fields_ = (("whole", ctypes.c_int64), ("real", ctypes.c_double))


def field(dtype):
    return "real" if dtype.is_float else "whole"


def test_every_kind_on_every_type(tmp_path):
    lines = [
        "#define _GNU_SOURCE\n#define TILEC_PUBLIC(name) t_##name\n#define TILEC_STATUS(name) T_##name",
        '#define TILEC_TARGETS ""',
        header("t", []),
        files("tilec.aot").joinpath("runtime.c").read_text(),
        f"typedef union {{ int64_t whole; double real; }} slot; const char *text = {string(TEXT)};",
    ]
    for number, term in enumerate(terms()):
        lines.append(f"void f{number}(slot *a, slot *b, slot *result) {{")
        value = Writer(lines, lambda leaf: f"{leaf.detail}->{field(leaf.dtype)}", "")(term)
        lines.append(f"result->{field(term.dtype)} = {value}; }}")
    command = ["cc", "-std=c11", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "terms.so"]
    subprocess.run(command, input="\n".join(lines).encode(), check=True)
    code = ctypes.CDLL(str(tmp_path / "terms.so"))
    assert ctypes.c_char_p.in_dll(code, "text").value.decode() == TEXT
    for number, term in enumerate(terms()):
        dtype = term.args[0].dtype
        for pair in itertools.product([constant(value, dtype) for value in edges(dtype)], repeat=2):
            a, b, result = *(Slot(**{field(dtype): each.detail}) for each in pair), Slot()
            code[f"f{number}"](*map(ctypes.byref, (a, b, result)))
            wanted = substitute(term, lambda leaf, pair=pair: pair[leaf.detail == "b"])
            assert constant(getattr(result, field(term.dtype)), term.dtype) is wanted, (term, pair)
