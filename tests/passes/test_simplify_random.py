"""Random index arithmetic computes the same after each pass as before."""

import numpy as np
import pytest
from passes.facts_programs import Program

from tilec.ir.rewriting import clone_kernel
from tilec.ir.verifier import verify
from tilec.options import Options
from tilec.passes import guards
from tilec.passes.context import Context
from tilec.passes.simplify import simplify, tidy
from tilec.targets.target import SM_90A


@pytest.mark.parametrize(
    "batch", [*range(4), *(pytest.param(batch, marks=pytest.mark.long) for batch in range(4, 200))]
)
def test_passes_keep_the_meaning_of_random_programs(batch, monkeypatch):
    monkeypatch.setattr(guards, "FEWEST_REGISTERS", 1)
    trips = 0
    for seed in range(10 * batch, 10 * batch + 10):
        program = Program(seed)
        kernel = clone_kernel(program.kernel)
        for step in [(simplify,), (tidy,), (guards.guard_masks,), (simplify, guards.guard_masks)][seed % 5 % 4]:
            step(kernel, Context(SM_90A, Options()))
            verify(kernel)
        for values in program.arguments(6):
            expected = program.run(values)
            trips += expected[0].sum()
            np.testing.assert_array_equal(program.run(values, kernel), expected, f"seed {seed}, {values}")
    assert trips
