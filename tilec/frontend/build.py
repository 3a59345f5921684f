"""Builds the IR of one specialisation of a kernel."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tilec.errors import CompileError, Error, InternalError
from tilec.frontend.constants import adopt, size_value
from tilec.frontend.frames import Frame, Unset, Walk
from tilec.frontend.statements import execute, inline
from tilec.ir import ops
from tilec.ir.core import Block, Kernel
from tilec.language import limits
from tilec.language.signature import Definition, ScalarParameter, TensorParameter
from tilec.language.source import syntax_tree
from tilec.language.specialisation import Specialisation
from tilec.language.tensors import Tensor
from tilec.language.tracing import ACTIVE, Trace, emit
from tilec.language.values import StaticSize, Tile, as_index

PYTHON_FRAMES = 8 * limits.SYNTAX_DEPTH  # what the walk needs at the deepest nesting allowed


@dataclass(frozen=True)
class Traced:
    """A kernel's IR. `changed()` says whether anything that it captured from Python is different now."""

    kernel: Kernel
    changed: Callable[[], bool]


def build(definition: Definition, specialisation: Specialisation) -> Traced:
    body = Block()
    walk: Walk = Walk(Trace(body, definition.location, lambda *call: inline(walk, *call)))
    token, python_limit = ACTIVE.set(walk.trace), sys.getrecursionlimit()
    sys.setrecursionlimit(python_limit + PYTHON_FRAMES)
    try:
        _walk_kernel(walk, definition, specialisation)
    except CompileError as error:
        raise CompileError(error.cause, error.location or walk.trace.location, error.hint) from None
    except RecursionError:
        raise CompileError("this is nested too deeply", walk.trace.location, "Split it, or write a loop.") from None
    except Error as error:
        raise error.with_traceback(None) from None
    except Exception as error:
        place = walk.trace.location
        raise InternalError(f"{place}: the front end failed on `{place.text}`: {error!r}") from error
    finally:
        sys.setrecursionlimit(python_limit)
        ACTIVE.reset(token)
    return Traced(Kernel(definition.name, body, definition.location), walk.captures.test())


def _walk_kernel(walk: Walk, definition: Definition, specialisation: Specialisation) -> None:
    function = definition.function
    walk.captures.body(function)
    frame = Frame(walk, function, syntax_tree(function), None)
    walk.frames.append(frame)
    for name in definition.dims:
        cause = f"the dim `{name}` has no value, as every tensor that names it is None"
        walk.dims[name] = Unset(cause, "Use it only under `if x is not None`.")
    walk.dims |= {name: StaticSize(size) for name, size in specialisation.static_dims.items()}
    for name, facts in specialisation.dims.items():
        walk.dims[name] = Tile(emit(ops.Dim(name, facts.limit, facts.multiple)))
    for parameter in definition.parameters:
        walk.trace.location = parameter.location
        frame.variables[parameter.name] = _argument(walk, parameter, specialisation)
    for constant in definition.constants:
        walk.trace.location = constant.location
        frame.variables[constant.name] = adopt(walk, specialisation.constants[constant.name])
    walk.trace.location = definition.location
    execute(frame, frame.tree.body)
    if not walk.grid:
        hint = "Put its work under `for ... in tile.grid(...)`; `tile.grid(1)` is a single program."
        raise CompileError(f"the kernel `{definition.name}` has no grid loop", definition.location, hint)


def _argument(walk: Walk, parameter: TensorParameter | ScalarParameter, specialisation: Specialisation) -> Any:
    if isinstance(parameter, ScalarParameter):
        return Tile(emit(ops.Scalar(parameter.name, parameter.dtype)))
    type_ = specialisation.tensors[parameter.name]
    if type_ is None:
        return None
    sizes = tuple(size_value(walk, size) for size in parameter.annotation.sizes)
    value = emit(ops.Tensor(parameter.name, type_, tuple(as_index(size, "a size").value for size in sizes)))
    return Tensor(parameter.name, value, sizes, (slice(None),) * len(sizes))
