"""The IR's text reads back, and bad text or bad IR is refused at its line."""

import math
import random
import re
from pathlib import Path

import pytest

from tilec.dtypes import f64
from tilec.errors import CompileError, Location
from tilec.ir import ops
from tilec.ir.core import Block, Kernel
from tilec.ir.parser import parse_kernel
from tilec.ir.printer import print_kernel, print_layout
from tilec.ir.verifier import InvalidIR, verify
from tilec.layouts.layout import build

RING = (Path(__file__).parent / "ring.tir").read_text()


def test_text_round_trips():
    kernel = parse_kernel(RING)
    assert print_kernel(kernel) == RING
    assert kernel.warps == 4
    assert kernel.body.ops[8].location == Location("kernels.py", 9, Location("kernels.py", 3))


def test_awkward_attributes_round_trip():
    numbers = [math.inf, -math.inf, math.nan, -math.nan, -0.0, 1e-300, 1e22, 0.1]
    label = 'a "b" \\ // {c}\n\u00e9\ud800'
    body = [*(ops.Constant(n, f64) for n in numbers), ops.Print(label, ()), ops.Dim("é"), ops.Dim("x"), ops.Dim("x")]
    back = parse_kernel(print_kernel(Kernel(label, Block([], body), Location(label, 3))))
    assert (back.name, back.location.file, back.body.ops[len(numbers)].label) == (label, label, label)
    assert [(repr(op.value), math.copysign(1, op.value)) for op in back.body.ops[: len(numbers)]] == [
        (repr(n), math.copysign(1, n)) for n in numbers
    ]


def test_layouts_round_trip():
    rng = random.Random(0)
    for _ in range(50):
        factors = [("reg", rng.choice([1, 2, 3, 4, 6]), rng.randrange(2)) for _ in range(3)]
        factors += [(name, size, rng.choice([0, 1, None])) for name, size in (("lane", 4), ("lane", 8), ("warp", 12))]
        rng.shuffle(factors)
        layout = build(2, factors)
        text = f"""#l = {print_layout(layout)}
            kernel "k" warps=12 {{ %z = Constant(0, i8)  %t #l = Broadcast(%z, {list(layout.shape)}) }}"""
        assert parse_kernel(text).body.ops[1].result.layout == layout


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ("Constant(16, i64)", "Constant(16; i64)", 6, "unexpected ';'"),
        ("Constant(16, i64)", "Konstant(16, i64)", 6, "no op named Konstant"),
        ("Constant(16, i64)", "Constant(16, i65)", 6, "no dtype named i65"),
        ("Constant(16, i64)", 'Constant("16", i64)', 6, "value of Constant must be"),
        ("Constant(16, i64)", "Constant(16)", 6, "missing 1 required"),
        ("Constant(16, i64)", "Constant(16, i64, size=1)", 6, "no field size"),
        ("Constant(16, i64)", "Constant(16, i32)", 6, "%2 is i32, not i64"),
        ("Constant(16, i64)", "Constant(16.5, i64)", 6, "not exact"),
        ("Constant(16, i64)", f"Constant({'[' * 5000}{']' * 5000}, i64)", 6, "nested more than"),
        ("%3: i64 =", "%2: i64 =", 7, "defined twice"),
        ("Store(%19", "Store(%25", 33, "%25 is not defined here"),
        ("} consumer {", "} helper {", 16, "takes these blocks"),
        ('"floordiv", [%K, %2]', '"div", [%K, %2]', 12, "no div on i64"),
        ('"floordiv", [%K, %2]', '"floordiv", [%4, %2]', 12, "operands of floordiv"),
        ("tensor=%c", "tensor=%a", 33, "access is 'in'"),
        (", b_transposed=true", ", a_transposed=true", 28, "is pending f32"),
        ("yield %25", "yield %4", 26, "yields must be"),
        ("%25: f32[64, 16] #0 = Wait([%24])", "%25 = Wait([%24]) %26 = Wait([%24])", 29, "used twice"),
        ("%25: f32[64, 16] #0 = Wait([%24])", "%25 = Relayout(%21)", 28, "never used"),
        ("%25: f32[64, 16] #0 = Wait([%24])", "%25 = Convert(%24, f32)", 29, "still in flight"),
        ("warps=4", "warps=8", 25, "4 warps, and the kernel 8"),
        (" 2:1*8]", "]", 25, "does not cover"),
        ("2:0*8", "2:0*4", 25, "gap or overlap"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_text_is_refused_at_its_line(old, new, line, cause):
    with pytest.raises(CompileError, match=re.escape(cause)) as caught:
        parse_kernel(RING.replace(old, new, 1), "edited.tir")
    assert caught.value.location == Location("edited.tir", line)


@pytest.mark.parametrize(
    "use",
    [
        '%y #rows = Elementwise("neg", [%x])',
        "%y #columns = Transpose(%x, [1, 0])",
        '%y #line = Reduce("add", %x, 1)',
        "%y #rows = For(%z, [%x]) body(%i: i32, %c: i32[32, 32] #columns) { yield %c }",
        "%r #columns = Broadcast(%z, [32, 1])  %y #rows = Broadcast(%r, [32, 32])",
    ],
)
def test_layouts_must_agree(use):
    with pytest.raises(CompileError, match="must have layout"):
        parse_kernel(f"""
            #rows = layout(2, reg [32:1*1], lane [32:0*1], warp [])
            #columns = layout(2, reg [32:0*1], lane [32:1*1], warp [])
            #line = layout(1, reg [], lane [32:0*1], warp [])
            kernel "k" warps=1 {{ %z = Constant(0, i32)  %x #columns = Broadcast(%z, [32, 32])  {use} }}""")


def test_a_use_before_its_definition_is_a_compiler_bug():
    kernel = parse_kernel(RING)
    kernel.body.ops.append(kernel.body.ops.pop(0))
    with pytest.raises(InvalidIR, match=r"kernels\.py:1: .*not defined"):
        verify(kernel)


def test_mangled_text_never_gives_a_traceback():
    rng, refused = random.Random(0), 0
    words = re.findall(r'"[^"]*"|[%#$]?\w+|\S', RING)
    kinds = [[w for w in words if w[0] == "%"], [w for w in words if w.isdigit()] + ["-1", "0.5"], words]
    for _ in range(400):
        mangled, at = list(words), rng.randrange(len(words))
        mangled[at] = rng.choice(next(kind for kind in kinds if words[at] in kind))
        try:
            parse_kernel(" ".join(mangled))
        except CompileError:
            refused += 1
    assert refused > 250


def test_the_example_in_the_manual_reads_back():
    example = (Path(__file__).parents[2] / "docs" / "ir.md").read_text().split("```\n")[1]
    assert print_kernel(parse_kernel(example)) == example
