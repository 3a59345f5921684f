"""Values from Python: taking them into a kernel, and computing with them within limits."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator, MappingView
from itertools import islice
from types import MethodType
from typing import Any, NoReturn

import numpy as np

from tilec.errors import CompileError
from tilec.frontend.frames import Unset, Walk
from tilec.language import limits
from tilec.language.mathematics import cdiv
from tilec.language.signature import ARITHMETIC, Dim, Formula, Symbol
from tilec.language.tracing import ACTIVE, LimitError, fail
from tilec.language.values import Traced, binary

FORMULA_KINDS = {"+": "add", "-": "sub", "*": "mul", "//": "floordiv", "%": "mod"}
COMBINATORIAL = (math.factorial, math.comb, math.perm)


def _too_long(walk: Walk) -> NoReturn:
    cause = f"a constant has over {limits.CONSTANT_LENGTH:,} items"
    raise LimitError(cause, walk.trace.location, "Pass large tables to the kernel as tensors.")


def _too_wide(walk: Walk) -> NoReturn:
    cause = f"a constant integer has over {limits.INTEGER_BITS:,} bits"
    raise LimitError(cause, walk.trace.location, "No type holds it. Use a float, or compute it outside the kernel.")


def leaves(walk: Walk, value: Any) -> list[Any]:
    """What a nest of tuples holds. Every nest is counted here when it is made, so other walks over it are bounded."""
    if not isinstance(value, tuple):
        return [value]
    found: list[Any] = []
    stack, count = [value], 0
    while stack:
        items = stack.pop()
        count += len(items)
        if count > limits.CONSTANT_LENGTH:
            _too_long(walk)
        for item in items:
            (stack if isinstance(item, tuple) else found).append(item)
    walk.spend(count // 8)
    return found


def is_traced(thing: Any) -> bool:
    return isinstance(thing.__self__ if isinstance(thing, MethodType) else thing, Traced)


def is_constant(walk: Walk, value: Any) -> bool:
    return not any(map(is_traced, leaves(walk, value)))


def size_value(walk: Walk, size: int | Symbol) -> Any:
    """A size from a signature, as an int or a scalar."""
    walk.spend(1)
    if isinstance(size, Dim):
        hint = "Name it in the shape of a tensor, or pass it as a scalar or a constant."
        value = walk.dims.get(size.name, Unset(f"the dim `{size}` is not in this kernel's signature", hint))
        if isinstance(value, Unset):
            raise value.error(walk.trace.location)
        return value
    if not isinstance(size, Formula):
        return size
    left, right = size_value(walk, size.left), size_value(walk, size.right)
    if isinstance(left, int) and isinstance(right, int):
        return ARITHMETIC[size.kind](left, right)
    return cdiv(left, right) if size.kind == "cdiv" else binary(FORMULA_KINDS[size.kind], left, right)


def adopt(walk: Walk, value: Any) -> Any:
    """A Python value as a kernel sees it: dims have their values, lists are tuples, and containers are copies."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int):
        return value if value.bit_length() <= limits.INTEGER_BITS else _too_wide(walk)
    if isinstance(value, Symbol):
        return size_value(walk, value)
    if not isinstance(value, (str, bytes, tuple, list, dict, set, np.ndarray)):
        return value
    if id(value) in walk.adopted:
        return walk.adopted[id(value)][1]
    length = value.size if isinstance(value, np.ndarray) else len(value)
    if length > limits.CONSTANT_LENGTH:
        _too_long(walk)
    walk.spend(length // 8)
    taken = value if isinstance(value, (str, bytes)) else _copy(walk, value)
    if is_constant(walk, taken):
        walk.adopted[id(value)] = value, taken
    return taken


def _copy(walk: Walk, value: tuple | list | dict | set | np.ndarray) -> Any:
    if not isinstance(value, tuple):
        walk.captures.container(value)
    if isinstance(value, np.ndarray):
        return value.copy() if value.ndim else value.item()
    if isinstance(value, (dict, set)):
        return dict(value) if isinstance(value, dict) else frozenset(value)
    return getattr(type(value), "_make", tuple)([adopt(walk, item) for item in value])


def _refuse_explosion(walk: Walk, function: Any, args: tuple[Any, ...]) -> None:
    """Some calls take for ever or fill the memory before they give a result to look at."""
    a, b = (*args, None, None)[:2]
    if isinstance(a, int) and isinstance(b, int) and len(args) == 2:
        growth = b * (abs(a).bit_length() - 1) if function in (operator.pow, pow) else 0
        if (b if function is operator.lshift and a else growth) > limits.INTEGER_BITS:
            _too_wide(walk)
        if function is round and -b > limits.INTEGER_BITS:
            _too_wide(walk)
    if (
        function in COMBINATORIAL
        and isinstance(a, int)
        and min(a, b if isinstance(b, int) else a) > limits.INTEGER_BITS
    ):
        _too_wide(walk)
    for items, times in ((a, b), (b, a)) if function is operator.mul else ():
        if (
            isinstance(items, (tuple, str, bytes))
            and isinstance(times, int)
            and len(items) * times > limits.CONSTANT_LENGTH
        ):
            _too_long(walk)
    template = a if function is operator.mod else b if function is format else None
    if isinstance(template, str) and re.search(r"%[-+ #.\d]*\d{6}" if function is operator.mod else r"\d{6}", template):
        _too_long(walk)
    if function not in (len, operator.getitem, operator.contains, bool):
        for arg in args:
            if isinstance(arg, range):
                walk.spend(len(items_of(walk, arg)) // 8)


def items_of(walk: Walk, iterable: Any) -> tuple[Any, ...]:
    items = tuple(islice(iterable, limits.CONSTANT_LENGTH + 1))
    return items if len(items) <= limits.CONSTANT_LENGTH else _too_long(walk)


def python(walk: Walk, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """Has Python compute something now. It runs outside the kernel, so it cannot add to it."""
    _refuse_explosion(walk, function, args)
    token = ACTIVE.set(None)
    try:
        result = function(*args, **keywords)
        if isinstance(result, (Iterator, MappingView)):
            result = items_of(walk, result)
    except CompileError as error:
        raise type(error)(error.cause, walk.trace.location, error.hint) from None
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
    else:
        failure = ""
    finally:
        ACTIVE.reset(token)
    if failure:
        fail(f"Python raised {failure}", "This is computed from constants while the kernel compiles: check them.")
    return adopt(walk, result)
