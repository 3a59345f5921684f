"""The library's functions under autograd and in PyTorch's graphs. This is imported only after PyTorch has been."""

from __future__ import annotations

import inspect
from typing import Any

import torch

from tilec.errors import ArgumentError
from tilec.language.tokens import OWNERS
from tilec.ops.calling import FUNCTIONS
from tilec.ops.gradients import RULES
from tilec.ops.shapes import RESULTS, WRITTEN
from tilec.runtime.custom_ops import Parts, label_of, recipe_of

_NO_GRADIENT = "Call it under `torch.no_grad()`, or detach its arguments."
# For each function: its token, the names that may be positional, all its names, and its defaults.
_SIGNATURES = {
    name: (
        function.token,
        tuple(p.name for p in parameters.values() if p.kind is not p.KEYWORD_ONLY),
        tuple(parameters),
        {p.name: p.default for p in parameters.values() if p.default is not p.empty},
    )
    for name, function in FUNCTIONS.items()
    for parameters in [inspect.signature(function.plain).parameters]
}


def call(name: str, args: tuple, keywords: dict[str, Any], traced: bool) -> Any:
    token, positional, names, defaults = _SIGNATURES[name]
    given = {**defaults, **dict(zip(positional, args)), **keywords}
    twice = [key for key in positional[: len(args)] if key in keywords]
    if len(args) > len(positional) or twice or sorted(given) != sorted(names):
        return FUNCTIONS[name].plain(*args, **keywords)  # for Python's own words
    parts, arguments = _taken(given, names, WRITTEN.get(name, ("out",)))
    tracked = torch.is_grad_enabled() and any([t.requires_grad for t in parts.reads + parts.writes])
    if name not in WRITTEN and given.get("out") is None:
        switch = RULES[name].switch if tracked and name in RULES else None
        unasked = switch is not None and not given[switch]
        if switch and unasked:
            given = {**given, switch: True}
            parts, arguments = _taken(given, names, ())
        recipe = name, arguments
        results = (
            torch.ops.tilec.compute(label_of(recipe), parts.reads) if traced else _Eager.apply(recipe, *parts.reads)
        )
        return results[0] if unasked else _arranged(name, given, results)
    if tracked and name in WRITTEN:
        raise ArgumentError(f"`ops.{name}` writes in place, and an argument requires gradients. {_NO_GRADIENT}")
    if tracked:
        hint = "Leave `out` out, or call it under `torch.no_grad()`."
        raise ArgumentError(f"`ops.{name}` cannot give gradients through `out=`, and an argument requires them. {hint}")
    if name not in WRITTEN and len(parts.writes) != len([s for s in RESULTS[name](**given) if s is not None]):
        raise ArgumentError(f"in a graph, `out` must hold every result of `ops.{name}`: leave it out")
    torch.ops.tilec.launch(label_of((token, (), (), arguments)), parts.reads, parts.writes, [])
    out = given.get("out")
    return tuple(out) if isinstance(out, list) else out


def _taken(given: dict[str, Any], names: tuple[str, ...], written: tuple[str, ...]) -> tuple[Parts, tuple]:
    parts = Parts()
    return parts, tuple([(key, parts.take(given[key], key in written)) for key in names])


def _arranged(name: str, given: dict[str, Any], results: Any) -> Any:
    """Puts back the results that are None."""
    rest = list(results)
    whole = tuple([None if shape is None else rest.pop(0) for shape in RESULTS[name](**given)])
    return whole if len(whole) > 1 else whole[0]


def _compute(recipe: tuple, reads: Any) -> list[torch.Tensor]:
    name, arguments = recipe
    with torch.no_grad():
        results = OWNERS[_SIGNATURES[name][0]](**Parts(reads).named(arguments))
    return [result for result in (results if isinstance(results, tuple) else (results,)) if result is not None]


def _remember(context: Any, recipe: tuple, reads: Any, results: Any) -> None:
    """Saves only what the gradient needs: the arguments, but for those that a result replaces."""
    name, arguments = context.recipe = recipe
    context.count = len(reads)
    context.set_materialize_grads(False)
    if rule := RULES.get(name):
        kept = [result if i in rule.kept else None for i, result in enumerate(results)]
        replaced = rule.replaced if any(result is not None for result in kept) else ()
        dropped = [part[1] for key, part in arguments if key in replaced]
        context.save_for_backward(*kept, *(None if i in dropped else tensor for i, tensor in enumerate(reads)))


def _differentiate(context: Any, grads: Any, needed: Any) -> list[Any]:
    name, arguments = context.recipe
    if name not in RULES:
        raise ArgumentError(f"`ops.{name}` has no backward kernel, so no gradient can pass through it. {_NO_GRADIENT}")
    found: list[Any] = [None] * context.count
    if all(grad is None for grad in grads):
        return found
    saved = context.saved_tensors
    kept, reads = saved[: len(grads)], saved[len(grads) :]
    places = {key: part[1] for key, part in arguments if part[0] == "read" and needed[part[1]]}
    gradients = RULES[name].gradients(grads, kept, places.keys(), **Parts(reads).named(arguments))
    for key, place in places.items():
        if key not in gradients:
            raise ArgumentError(f"`ops.{name}` has no gradient for `{key}`, which requires one: detach it")
        found[place] = gradients[key]
    return found


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    """Outside a graph this costs a fraction of what the custom op does."""

    @staticmethod
    def forward(context: Any, recipe: tuple, *reads: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = _compute(recipe, reads)
        _remember(context, recipe, reads, results)
        return tuple(results)

    @staticmethod
    def backward(context: Any, *grads: torch.Tensor) -> tuple[Any, ...]:
        return None, *_differentiate(context, grads, context.needs_input_grad[1:])


@torch.library.custom_op("tilec::compute", mutates_args=())  # type: ignore[untyped-decorator]
def compute(label: str, reads: list[torch.Tensor]) -> list[torch.Tensor]:
    return _compute(recipe_of(label), reads)


def _fake(label: str, reads: list[torch.Tensor]) -> list[torch.Tensor]:
    name, arguments = recipe_of(label)
    shapes = [shape for shape in RESULTS[name](**Parts(reads).named(arguments)) if shape is not None]
    return [
        reads[0].new_empty(sizes[::-1], dtype=dtype).T if columns else reads[0].new_empty(sizes, dtype=dtype)
        for sizes, dtype, columns in shapes
    ]


def _setup(ctx: Any, inputs: tuple, output: Any) -> None:  # PyTorch passes these by name
    ctx.needed = [tensor.requires_grad for tensor in inputs[1]]
    _remember(ctx, recipe_of(inputs[0]), inputs[1], output)


compute.register_fake(_fake)
compute.register_autograd(lambda ctx, grads: (None, _differentiate(ctx, grads, ctx.needed)), setup_context=_setup)
