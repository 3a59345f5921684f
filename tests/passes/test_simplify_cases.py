"""Each file in cases/ holds a kernel and, below a rule, what its passes make of it. Both are also run.

Its first comments name the passes, and give the dims and scalars of each run.
"""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

from tilec import numerics
from tilec.dtypes import f64
from tilec.interpreter.run import interpret
from tilec.ir import ops
from tilec.ir.host import compile_expressions, host_expression
from tilec.ir.parser import parse_kernel
from tilec.ir.printer import print_kernel
from tilec.ir.verifier import verify
from tilec.options import Options
from tilec.passes.context import Context
from tilec.passes.guards import guard_masks
from tilec.passes.simplify import remove_dead, simplify, tidy
from tilec.targets.target import SM_90A

RULE = "// " + "-" * 40 + " becomes\n"
CASES = sorted((Path(__file__).parent / "cases").glob("*.tir"))
PASSES = {
    "simplify": simplify,
    "tidy": tidy,
    "remove_dead": lambda kernel, context: remove_dead(kernel),
    "guard_masks": guard_masks,
}


def after_passes(source):
    kernel = parse_kernel(source)
    for name in re.search(r"// passes: (.*)", source)[1].split():
        PASSES[name](kernel, Context(SM_90A, Options()))
        verify(kernel)
    return kernel


def results(kernel, values):
    """The tensors after a run on small integers, whose sums and products are exact."""
    rng, tensors = np.random.default_rng(0), {}
    declared = [op for op in kernel.body.ops if isinstance(op, ops.Tensor)]
    for op in declared:
        sizes = compile_expressions([host_expression(size) for size in op.sizes])
        shape = sizes({("dim", name): value for name, value in values.items()})
        tensors[op.name] = numerics.convert(rng.integers(-1, 4, shape).astype(np.float64), f64, op.type.dtype)
    interpret(kernel, tensors, values)
    return [numerics.convert(tensors[op.name], op.type.dtype, f64) for op in declared]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    source, expected = path.read_text().split(RULE)
    kernel = after_passes(source)
    assert print_kernel(kernel) == expected
    runs = [ast.literal_eval(text) for text in re.findall(r"// run: (.*)", source)]
    assert runs
    for values in runs:
        for before, after in zip(results(parse_kernel(source), values), results(kernel, values), strict=True):
            np.testing.assert_allclose(after, before, rtol=1e-6, atol=1e-6 if "exp" in source else 0)
