"""The interpreter's entry point."""

from __future__ import annotations

import random
from collections.abc import Mapping

import numpy as np

from tilec.interpreter import asynchronous, control, folds, memory  # noqa: F401 - each registers its ops' steps
from tilec.interpreter.steps import Machine, prepare_block, run_alone
from tilec.ir.core import Kernel
from tilec.numerics import Number


def interpret(
    kernel: Kernel, tensors: Mapping[str, np.ndarray], values: Mapping[str, Number], seed: int = 0, processors: int = 1
) -> None:
    """Runs a kernel, changing its tensors in place.

    Arrays are in their dtype's carrier, and `values` has the dims and scalars by name. The seed picks the order of
    programs, the count of persistent clusters and the interleaving of roles.
    """
    machine = Machine(tensors, values, processors, seed, random.Random(seed))
    with np.errstate(all="ignore"):
        run_alone(prepare_block(kernel.body, machine)(()))
