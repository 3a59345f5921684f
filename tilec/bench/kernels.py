"""A user's kernel as a problem, beside its reference function."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tilec.bench.library import WIDE_TOLERANCE, is_narrow_float, widened
from tilec.bench.racing import TOLERANCE, Entrant, Problem, bytes_of, listed
from tilec.bench.report import OURS
from tilec.errors import ArgumentError
from tilec.ir.ops import Dot
from tilec.language.signature import TensorParameter
from tilec.runtime.entry import Compilation, Entry
from tilec.runtime.kernel import choose_target


def kernel_problem(
    label: str,
    entry: Entry,
    constants: Mapping[str, Any],
    make: Callable[[], Sequence[Any]],
    reference: Callable[..., Any],
) -> Problem:
    """`reference` takes the positional arguments but the `Out` tensors, and returns the written tensors in order.

    In f32 it judges the result. In the arguments' own types it is the peer. PyTorch counts the flops of its products.
    """
    from torch.utils.flop_counter import FlopCounterMode

    sample = make()
    products = _products(entry, sample, constants)
    numbered = enumerate(zip(entry.definition.parameters, sample))
    access = {
        i: p.annotation.access for i, (p, given) in numbered if isinstance(p, TensorParameter) and given is not None
    }
    written = [i for i, kind in access.items() if kind != "in"]
    outputs, in_place = (tuple(i for i in written if access[i] == kind) for kind in ("out", "inout"))
    if not written or not all(hasattr(sample[i], "fill_") for i in written):
        raise ArgumentError(f"{entry.definition.name} must write PyTorch tensors, for its result to be checked")

    def call(*inputs: Any) -> list[Any]:
        name = getattr(reference, "__name__", "the reference")
        try:
            results = listed(reference(*inputs))
        except Exception as error:
            raise ArgumentError(f"`{name}` failed on the arguments that are not `Out`: {error!r}") from error
        if len(results) != len(written) or not all(hasattr(result, "numel") for result in results):
            names = ", ".join(entry.definition.parameters[i].name for i in written)
            raise ArgumentError(f"`{name}` must return a tensor for each of those that the kernel writes: {names}")
        return [results[written.index(i)] for i in (*outputs, *in_place)]

    problem = Problem(
        label,
        0,
        make,
        lambda *inputs: call(*map(widened, inputs)),
        outputs=outputs,
        in_place=in_place,
        bytes=bytes_of(sample) + bytes_of([sample[i] for i in in_place]),
        products=products,
        tolerance=TOLERANCE if any(map(is_narrow_float, sample)) else WIDE_TOLERANCE,
    )
    peer = Entrant("PyTorch", lambda *arguments: call(*problem.inputs(arguments)))
    problem.entrants = [peer, Entrant(OURS, partial(entry, **constants))]
    with FlopCounterMode(display=False) as counter:
        problem.reference(*problem.inputs(sample))
    problem.flops = counter.get_total_flops() if products else 0
    return problem


def _products(entry: Entry, arguments: Sequence[Any], constants: Mapping[str, Any]) -> str:
    """The widest type that the kernel multiplies, or nothing."""
    requests: list[tuple] = []
    target = choose_target(None, entry._read_tensors(arguments)[0])
    entry.trace(tuple(arguments), dict(constants), Compilation(target, [], requests=requests))
    dots = [op for variant, _, _ in requests for op in variant.traced.kernel.body.walk() if isinstance(op, Dot)]
    widest = max((side.dtype for dot in dots for side in (dot.a, dot.b)), key=lambda dtype: dtype.bits, default=None)
    return widest.name if widest else ""
