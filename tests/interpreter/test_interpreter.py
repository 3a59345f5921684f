"""The interpreter on hand-written IR: places, dead lanes, folds, and the rules of rings and products."""

from pathlib import Path

import numpy as np
import pytest

from tilec.errors import CheckError, InternalError
from tilec.interpreter.run import interpret
from tilec.ir.parser import parse_kernel

pytestmark = pytest.mark.filterwarnings("error")
RING = (Path(__file__).parents[1] / "ir" / "ring.tir").read_text()


def run(body, x, y):
    """Runs one program on the vectors %x and %y. %0 to %9 are i32 constants."""
    dtype = {"f": "f32", "i": "i32"}[x.dtype.kind]
    kernel = parse_kernel(f"""$0 = "k.py" kernel "k" {{
        {" ".join(f"%{n} = Constant({n}, i32)" for n in range(10))}
        %X = Dim("X")  %x = Tensor("x", TensorType({dtype}, "in"), [%X])
        %Y = Dim("Y")  %y = Tensor("y", TensorType({dtype}, "inout"), [%Y])
        Grid([%1]) body(%program: i32) {{ {body} }} }}""")
    interpret(kernel, {"x": x, "y": y}, {"X": len(x), "Y": len(y)})
    return y


def place(tensor, start="%0", size=6, step=1, live="none"):
    return f"tensor={tensor}, starts=[{start}], runs=[0], steps=[{step}], shape=[{size}], lives=[{live}]"


@pytest.mark.parametrize("start", [-(2**63), -7, -3, 0, 2, 9, 2**63 - 1])
@pytest.mark.parametrize("step", [1, 2, -1])
def test_elements_outside_read_zero(start, step):
    x = np.arange(1, 6, dtype=np.float32)
    body = f"%s = Constant({start}, i64) %v = Load({place('%x', '%s', step=step)}) Store(%v, {place('%y')})"
    expected = [x[i] if 0 <= i < 5 else 0 for i in range(start, start + 6 * step, step)]
    assert run(body, x, np.ones(6, np.float32)).tolist() == expected


@pytest.mark.parametrize("extra, tail", [("", np.nan), (", zeroed=[0]", 0)])
def test_dead_lanes_are_poisoned_unless_zeroed(extra, tail):
    body = f"%v = Load({place('%x', live='%4')}{extra}) Store(%v, {place('%y')})"
    np.testing.assert_array_equal(run(body, np.ones(6, np.float32), np.ones(6, np.float32)), [1] * 4 + [tail] * 2)


def test_atomics_on_one_element_happen_in_turn():
    body = f"""%i = Load({place("%x")})  %ones = Broadcast(%1, [6])
        %old = Atomic("add", %ones, tensor=%y, starts=[%i], runs=[none], steps=[1], shape=[6], lives=[%5])
        Store(%old, {place("%y", "%2")})"""
    assert run(body, np.int32([1, 0, 1, -1, 1, 0]), np.zeros(8, np.int32)).tolist() == [1, 3, 0, 0, 1, 0, 2, 0]


@pytest.mark.parametrize(
    "choose",
    [
        '%r = Elementwise("select", [%set, %b, %a])',
        "%r = If(%set) then { yield %b } otherwise { yield %a }",
        "%n = Convert(%set, i32)  %r = For(%n, [%a]) body(%t: i32, %c: i32) { yield %b }",
    ],
)
def test_folds_and_scans_keep_their_order(choose):
    last_set = f'body(%a: i32, %b: i32) {{ %set = Elementwise("ne", [%b, %0]) {choose} yield %r }}'
    x, load = np.int32([0, 3, 0, 5, 0, 0]), f"%v = Load({place('%x')})"
    for op, expected in [
        (f"%w = Scan([%v], 0, false) {last_set}", [0, 3, 3, 5, 5, 5]),
        (f"%w = Scan([%v], 0, true) {last_set}", [3, 3, 5, 5, 0, 0]),
        (f"%f = Fold([%v], [%0], 0) {last_set} %w = Broadcast(%f, [6])", [5] * 6),
    ]:
        assert run(f"{load} {op} Store(%w, {place('%y')})", x, np.ones(6, np.int32)).tolist() == expected


def test_a_failed_check_names_its_line():
    with pytest.raises(CheckError, match=r"k\.py:7: too small"):
        run('%c = Elementwise("gt", [%1, %2]) Check(%c, "too small") at $0:7', np.int32([]), np.int32([]))


def run_ring(text, trips=5, seed=0):
    a, b = (np.random.default_rng(0).integers(-3, 4, (rows, 16 * trips)).astype(np.float16) for rows in (64, 16))
    c = np.full((64, 16), np.nan, np.float32)
    interpret(parse_kernel(text), {"a": a, "b": b, "c": c}, {"K": 16 * trips}, seed)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T)


@pytest.mark.parametrize("trips", [0, 1, 5])
@pytest.mark.parametrize("seed", range(3))
def test_roles_agree_under_any_interleaving(trips, seed):
    run_ring(RING, trips, seed)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"GetExit(%13)": ""}, "deadlock"),
        ({"PutExit(%13)": ""}, "deadlock"),
        ({"Wait([%24])": "Wait([%24], in_flight=1)"}, "leaves 1 in flight"),
        ({"GetExit(%13)": "", "%25: f32": "GetExit(%13) %25: f32"}, "still reading"),
        ({"GetExit(%13)": "", "%24: pending": "GetExit(%13) %24: pending"}, "it is released"),
        ({"PutExit(%13)": "", "Copy(%17": "PutExit(%13) Copy(%17"}, "outside its bracket|nothing was copied"),
    ],
)
def test_misuse_of_a_ring_is_reported(changes, cause):
    text = RING
    for old, new in changes.items():
        text = text.replace(old, new)
    with pytest.raises(InternalError, match=cause):
        run_ring(text)
