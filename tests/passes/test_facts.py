"""Every fact against what the interpreter computes, and the facts that the passes count on."""

import itertools

import numpy as np
import pytest
from passes.facts_programs import Program

from tilec.dtypes import i32, i64
from tilec.ir import ops
from tilec.ir.builder import Builder
from tilec.ir.core import Block, Kernel
from tilec.ir.parser import parse_kernel
from tilec.passes.facts import Facts


def divides(divisor, numbers):
    return np.all(numbers % divisor == 0 if divisor else numbers == 0)


def evaluate(form, seen, shape):
    offsets = sum(step * lanes.astype(object) for step, lanes in zip(form.steps, np.indices(shape)))
    return form.constant + sum(k * seen[scalar] for scalar, k in form.terms.items()) + offsets


def check_value(facts, value, seen):
    actual, (low, high) = seen[value], facts.range(value)
    assert low <= np.min(actual) and np.max(actual) <= high
    assert divides(facts.multiple(value), actual)
    if form := facts.affine(value):
        assert np.all(evaluate(form, seen, value.shape) == actual)
    if form := facts.wrapped_affine(value):
        assert divides(2**value.dtype.bits, evaluate(form, seen, value.shape) - actual)
    for axis in range(len(value.shape)):
        contiguous, equal = facts.runs(value, axis)
        lines = np.moveaxis(actual, axis, -1)
        assert np.all(np.diff(lines.reshape(-1, equal)) == 0)
        assert np.all(np.diff(lines.reshape(-1, contiguous)) == 1)
        assert divides(facts.run_multiple(value, axis), lines.reshape(-1, contiguous)[:, 0])


def check_program(seed):
    program = Program(seed)
    facts = Facts(program.kernel)
    scalars = [value for value in program.pool if not value.shape]
    ordered = [(a, b) for a, b in itertools.permutations(scalars, 2) if facts.at_most(a, b)]
    trips = 0
    for values in program.arguments(5):
        for seen in itertools.islice(program.observations(values), 0, None, 2):
            trips += 1
            for value in program.pool:
                check_value(facts, value, seen)
            assert all(seen[a] <= seen[b] for a, b in ordered)
    return trips


@pytest.mark.parametrize("batch", [0, 1, *(pytest.param(batch, marks=pytest.mark.long) for batch in range(2, 100))])
def test_facts_hold_on_random_programs(batch):
    assert sum(check_program(seed) for seed in range(20 * batch, 20 * batch + 20)) > 20


def named(text):
    """The facts of a kernel, and the values that it prints."""
    kernel = parse_kernel(f'kernel "k" {{ {text} }}')
    return Facts(kernel), *next(op for op in kernel.body.walk() if isinstance(op, ops.Print)).values


SPANS = """
  %N = Dim("N", limit=1073741824, multiple=MULTIPLE)
  %zero = Constant(0, i64)  %last = Constant(63, i64)  %size = Constant(64, i64)  %group = Constant(128, i64)
  %padded = Elementwise("add", [%N, %last])
  %tiles = Elementwise("floordiv", [%padded, %size])
  %count = Elementwise("max", [%tiles, %zero])
  Grid([%count]) body(%trip: i64) {
    %start = Elementwise("mul", [%trip, %size])
    %live = Live(%start, %N, 64)
    %iota = Iota(64)  %lanes = Convert(%iota, i64)  %first = Broadcast(%start, [64])
    %index = Elementwise("add", [%first, %lanes])
    %groups = Broadcast(%group, [64])
    %quotient = Elementwise("floordiv", [%index, %groups])
    %rest = Elementwise("mod", [%index, %groups])
    %stop = Broadcast(%N, [64])
    %inside = Elementwise("lt", [%index, %stop])
    Print("", [%N, %trip, %start, %live, %index, %quotient, %rest, %inside])
  }
"""


def test_a_span_starts_before_its_stop_and_has_a_live_lane():
    facts, n, trip, start, live, index, *_ = named(SPANS.replace("MULTIPLE", "1"))
    assert facts.at_most(facts.form(start) + 1, n) and not facts.at_most(facts.form(start) + 2, n)
    assert facts.at_most(facts.form(start) + facts.form(live), n)
    assert facts.range(live) == (1, 64)
    assert facts.range(index) == (0, 2**30 - 1)
    assert (facts.affine(index).terms, facts.affine(index).steps) == ({trip: 64}, (1,))


def test_spans_that_divide_their_dim_are_full():
    facts, _, _, _, live, *_, inside = named(SPANS.replace("MULTIPLE", "64"))
    assert facts.range(live) == (64, 64) and facts.range(inside) == (1, 1)


def test_runs_of_quotients_remainders_and_masks():
    facts, _, _, _, live, index, quotient, rest, inside = named(SPANS.replace("MULTIPLE", "16"))
    assert [facts.runs(value, 0) for value in (index, quotient, rest, inside)] == [(64, 1), (1, 64), (64, 1), (1, 16)]
    assert facts.run_multiple(rest, 0) == 64 and facts.multiple(live) == 16


def test_required_conditions_are_facts():
    facts, m, n = named("""
      %M = Dim("M")  %N = Dim("N")
      %zero = Constant(0, i64)  %block = Constant(32, i64)  %most = Constant(1000, i64)
      %rest = Elementwise("mod", [%N, %block])
      %whole = Elementwise("eq", [%rest, %zero])
      %small = Elementwise("le", [%N, %most])
      %both = Elementwise("and", [%whole, %small])
      %below = Elementwise("lt", [%M, %N])
      Require(%both, "")  Require(%below, "")
      Grid([%M]) body(%i: i64) { Print("", [%M, %N]) }
    """)
    assert (facts.range(n), facts.multiple(n), facts.range(m)) == ((32, 992), 32, (0, 991))
    assert facts.at_most(m, n) and not facts.at_most(n, m)


def test_long_chains_and_later_values_are_answered():
    kernel = Kernel("chain", Block())
    builder = Builder(kernel.body.ops)
    facts = Facts(kernel)
    value = first = builder(ops.Scalar("s", i32))
    value = builder.convert(value, i64)
    for _ in range(5000):
        value = builder.apply("add", value, 2)
    assert (facts.affine(value).terms, facts.affine(value).constant) == ({first: 1}, 10000)


def test_carried_values_keep_what_the_body_keeps():
    facts, low, offset = named("""
      %N = Dim("N", limit=1000)
      %zero = Constant(0, i64)  %two = Constant(2, i64)  %step = Constant(48, i64)
      Grid([%N]) body(%i: i64) {
        %a, %b, %c = For(%N, [%zero, %N, %zero]) body(%trip: i64, %low: i64, %high: i64, %offset: i64) {
          %sum = Elementwise("add", [%low, %high])
          %middle = Elementwise("floordiv", [%sum, %two])
          %next = Elementwise("add", [%offset, %step])
          yield %middle, %high, %next
        }
        Print("", [%a, %c])
      }
    """)
    assert facts.range(low) == (0, 1000) and facts.multiple(offset) == 16
