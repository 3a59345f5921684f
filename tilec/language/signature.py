"""What a kernel's signature is written with, and the signature once parsed."""

from __future__ import annotations

import inspect
import linecache
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import CodeType, FunctionType
from typing import Any

from tilec.dtypes import DType
from tilec.errors import CompileError, Location
from tilec.ir.types import Access

# A zero divisor gives 0, as it does inside a kernel.
ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lambda a, b: a // b if b else 0,
    "%": lambda a, b: a % b if b else 0,
    "cdiv": lambda a, b: -(-a // b) if b else 0,
}


def _caller() -> Location:
    """The nearest line on the stack that is outside this module."""
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    assert frame
    return Location(frame.f_code.co_filename, frame.f_lineno)


def _operator(kind: str, reflected: bool = False) -> Callable[[Symbol, Any], Formula]:
    def apply(self: Symbol, other: Any) -> Formula:
        return Formula(kind, _size(other), self) if reflected else Formula(kind, self, _size(other))

    return apply


class Symbol:
    """A size that is not known until a launch: a `Dim`, or a `Formula` of dims."""

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)

    def __neg__(self) -> Formula:
        return Formula("-", 0, self)

    def __truediv__(self, other: Any) -> Formula:
        raise CompileError("a size must be an integer, and `/` gives a float", _caller(), "Use `//` or `tile.cdiv`.")

    __rtruediv__ = __truediv__


@dataclass(frozen=True, repr=False)
class Dim(Symbol):
    """A named size. A static one is a compile-time constant."""

    name: str
    static: bool = False

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, repr=False)
class Formula(Symbol):
    """Arithmetic on sizes. `kind` is a key of `ARITHMETIC`."""

    kind: str
    left: Size
    right: Size

    def __repr__(self) -> str:
        if self.kind == "cdiv":
            return f"cdiv({self.left}, {self.right})"
        left, right = (f"({x})" if isinstance(x, Formula) else x for x in (self.left, self.right))
        return f"{left} {self.kind} {right}"


Size = int | Symbol


def is_index(value: Any) -> bool:
    """Arrays have `__index__` too, and mostly refuse it."""
    return hasattr(value, "__index__") and not hasattr(value, "__len__")


def _size(value: Any) -> Size:
    if isinstance(value, Symbol):
        return value
    if isinstance(value, bool) or not is_index(value):
        hint = "A size is an int, a dim from `tile.dims`, or integer arithmetic on those."
        raise CompileError(f"{value!r} is not a size", _caller(), hint)
    return operator.index(value)


def size_cdiv(left: Any, right: Any) -> Size:
    """`tile.cdiv` outside a kernel, on ints and dims."""
    left, right = _size(left), _size(right)
    if isinstance(left, int) and isinstance(right, int):
        return ARITHMETIC["cdiv"](left, right)
    return Formula("cdiv", left, right)


def dims_in(size: Size) -> Iterator[Dim]:
    if isinstance(size, Dim):
        yield size
    elif isinstance(size, Formula):
        yield from dims_in(size.left)
        yield from dims_in(size.right)


def evaluate_size(size: Size, values: Mapping[str, int]) -> int:
    match size:
        case Dim(name=name):
            return values[name]
        case Formula(kind=kind, left=left, right=right):
            return ARITHMETIC[kind](evaluate_size(left, values), evaluate_size(right, values))
    assert isinstance(size, int)
    return size


def solvable(size: Size) -> tuple[Dim, int, int] | None:
    """(dim, factor, offset) if an axis of this size can give a dim its value: size = dim * factor + offset."""
    match size:
        case Dim():
            return size, 1, 0
        case Formula("+", Dim() as dim, int(c)) | Formula("+", int(c), Dim() as dim):
            return dim, 1, c
        case Formula("-", Dim() as dim, int(c)):
            return dim, 1, -c
        case Formula("*", Dim() as dim, int(c)) | Formula("*", int(c), Dim() as dim) if c > 0:
            return dim, c, 0
    return None


def dims(names: str, *, static: bool = False) -> Any:
    """Makes sizes for signatures: `M, N = tile.dims("M N")`. One name gives the dim itself.

    A run-time dim takes any value without recompiling. With `static=True` the kernel is compiled for each value.
    """
    words = names.replace(",", " ").split() if isinstance(names, str) else []
    if not words or not all(word.isidentifier() for word in words):
        raise CompileError(f"{names!r} is not a list of names", _caller(), 'Write, for example, `tile.dims("M N")`.')
    made = tuple(Dim(word, static) for word in words)
    return made[0] if len(made) == 1 else made


@dataclass(frozen=True, repr=False)
class TensorAnnotation:
    """What `In[...]`, `Out[...]` and `InOut[...]` give."""

    access: Access
    sizes: tuple[Size, ...]
    dtype: DType | None
    optional: bool = False

    def __or__(self, other: None) -> TensorAnnotation:
        if other is not None:
            raise CompileError(f"a tensor cannot also be {other!r}", _caller(), "Only `| None` may follow a tensor.")
        return replace(self, optional=True)

    __ror__ = __or__

    def __repr__(self) -> str:
        items = ", ".join(map(str, [*self.sizes, self.dtype] if self.dtype else self.sizes)) or "()"
        name = {"in": "In", "out": "Out", "inout": "InOut"}[self.access]
        return f"{name}[{items}]" + " | None" * self.optional


def _annotation(access: Access, items: Any) -> TensorAnnotation:
    items = items if isinstance(items, tuple) else (items,)
    dtype = items[-1] if items and isinstance(items[-1], DType) else None
    listed = items[:-1] if dtype else items
    no_axes = len(listed) == 1 and isinstance(listed[0], tuple) and not listed[0]  # `In[()]`
    sizes = () if no_axes else tuple(map(_size, listed))
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise CompileError("a size cannot be negative", _caller(), "For an axis of any size, name a dim.")
    return TensorAnnotation(access, sizes, dtype)


class In:
    """A tensor that the kernel reads: `In[M, K]`, or with a fixed dtype `In[M, K, f32]`."""

    def __class_getitem__(cls, items: Any) -> TensorAnnotation:
        return _annotation("in", items)


class Out:
    """A tensor that the kernel writes and never reads."""

    def __class_getitem__(cls, items: Any) -> TensorAnnotation:
        return _annotation("out", items)


class InOut:
    """A tensor that the kernel reads and writes."""

    def __class_getitem__(cls, items: Any) -> TensorAnnotation:
        return _annotation("inout", items)


@dataclass(frozen=True)
class Candidates:
    """What `tile.tune` gives."""

    values: tuple[Any, ...]


def tune(*candidates: Any) -> Any:
    """Lists candidates as the default of a constant. The first serves until the kernel is tuned."""
    if not candidates:
        raise CompileError("`tile.tune` needs at least one candidate", _caller(), "Write `tile.tune(128, 64)`.")
    return Candidates(candidates)


REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class TensorParameter:
    name: str
    annotation: TensorAnnotation
    location: Location
    default: Any = REQUIRED


@dataclass(frozen=True)
class ScalarParameter:
    name: str
    dtype: DType
    location: Location
    default: Any = REQUIRED


@dataclass(frozen=True)
class ConstantParameter:
    """A keyword-only parameter. The first candidate is its default; with none it must be given."""

    name: str
    candidates: tuple[Any, ...]
    location: Location


@dataclass(frozen=True, eq=False)
class Definition:
    """A kernel's or an op's Python function, with its signature parsed."""

    function: FunctionType
    parameters: tuple[TensorParameter | ScalarParameter, ...]  # positional, in order
    constants: tuple[ConstantParameter, ...]
    dims: dict[str, Dim]  # in order of first mention
    location: Location

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def tensors(self) -> list[TensorParameter]:
        return [p for p in self.parameters if isinstance(p, TensorParameter)]

    @property
    def scalars(self) -> list[ScalarParameter]:
        return [p for p in self.parameters if isinstance(p, ScalarParameter)]


def define(function: Any) -> Definition:
    """Parses a signature. Call it where the function is defined, while its annotations' names are in scope."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise CompileError(f"{function!r} is not a function made with `def`", None, "Decorate a plain function.")
    start = Location(function.__code__.co_filename, function.__code__.co_firstlineno)
    start = _line_matching(rf"\bdef\s+{re.escape(function.__name__)}\b", start)
    parameters: list[TensorParameter | ScalarParameter] = []
    constants: list[ConstantParameter] = []
    for declared in inspect.signature(function, follow_wrapped=False).parameters.values():
        location = _line_matching(rf"(^|[(,*])\s*{re.escape(declared.name)}\s*[:=,)]", start)
        if declared.kind is declared.KEYWORD_ONLY:
            constants.append(_constant(declared, location))
        else:
            parameters.append(_positional(function, declared, location))
    named = _collect_dims([p for p in parameters if isinstance(p, TensorParameter)], constants)
    for parameter in parameters:
        if parameter.name in named:
            cause = f"`{parameter.name}` names both a dim and a parameter"
            raise CompileError(cause, parameter.location, "Rename one of them.")
    return Definition(function, tuple(parameters), tuple(constants), named, start)


def _line_matching(pattern: str, start: Location) -> Location:
    lines = linecache.getlines(start.file)[start.line - 1 : start.line + 63]
    return Location(start.file, next((n for n, x in enumerate(lines, start.line) if re.search(pattern, x)), start.line))


def _constant(declared: inspect.Parameter, location: Location) -> ConstantParameter:
    if isinstance(declared.annotation, TensorAnnotation):
        cause = f"`{declared.name}` is keyword-only, so it is a constant and cannot be a tensor"
        raise CompileError(cause, location, "Move it before the `*`.")
    default = declared.default
    candidates = default.values if isinstance(default, Candidates) else () if default is REQUIRED else (default,)
    return ConstantParameter(declared.name, candidates, location)


def _positional(
    function: FunctionType, declared: inspect.Parameter, location: Location
) -> TensorParameter | ScalarParameter:
    name, annotation = declared.name, declared.annotation
    if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
        raise CompileError(f"`{declared}` is not allowed in a signature", location, "Name each parameter.")
    for _ in range(2):  # a quoted annotation is quoted again under `from __future__ import annotations`
        if isinstance(annotation, str):
            annotation = _resolve(annotation, function, location)
    if isinstance(declared.default, Candidates):
        raise CompileError(f"`{name}` is tuned, so it must be a constant", location, "Move it after a `*`.")
    if isinstance(annotation, TensorAnnotation):
        return TensorParameter(name, annotation, location, declared.default)
    if isinstance(annotation, DType) and not annotation.is_storage:
        return ScalarParameter(name, annotation, location, declared.default)
    if isinstance(annotation, DType):
        raise CompileError(f"the scalar `{name}` has the storage type {annotation}", location, "Pass an f32 or an i32.")
    hint = "Write `In[...]`, `Out[...]`, `InOut[...]` or a dtype such as `f32`; or move it after a `*` as a constant."
    raise CompileError(f"the parameter `{name}` is neither a tensor nor a scalar", location, hint)


def _resolve(text: str, function: FunctionType, location: Location) -> Any:
    """Evaluates a string annotation. Python keeps no cell for a local that only annotations use, so ask the stack."""
    scope: dict[str, Any] = {}
    frame, inner = inspect.currentframe(), function.__code__
    while frame:
        if _encloses(frame.f_code, inner):
            scope, inner = {**frame.f_locals, **scope}, frame.f_code
        frame = frame.f_back
    scope |= closure_values(function)
    try:
        return eval(text, function.__globals__, scope)
    except CompileError as error:
        raise CompileError(error.cause, location, error.hint) from None
    except Exception as error:
        hint = "Define its names before the kernel, in the same function or at the top of the module."
        raise CompileError(f"the annotation `{text}` cannot be evaluated: {error}", location, hint) from None


def closure_values(function: FunctionType) -> dict[str, Any]:
    """The closure's cells that have been filled, by name."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found


def _encloses(outer: CodeType, inner: CodeType) -> bool:
    if outer.co_filename != inner.co_filename:
        return False
    return any(isinstance(code, CodeType) and (code is inner or _encloses(code, inner)) for code in outer.co_consts)


def _collect_dims(tensors: list[TensorParameter], constants: list[ConstantParameter]) -> dict[str, Dim]:
    keywords = {constant.name for constant in constants}
    given = {solved[0].name for t in tensors for size in t.annotation.sizes if (solved := solvable(size))}
    named: dict[str, Dim] = {}
    for tensor in tensors:
        for dim in (dim for size in tensor.annotation.sizes for dim in dims_in(size)):
            if named.setdefault(dim.name, dim) != dim:
                raise CompileError(f"the dim `{dim}` is both static and run-time", tensor.location, "Rename one.")
            if dim.name in keywords and not dim.static:
                hint = "Make the dim with `static=True`, or rename the constant."
                raise CompileError(f"`{dim}` names both a run-time dim and a constant", tensor.location, hint)
            if dim.name not in keywords and dim.name not in given:
                hint = f"Some axis must be `{dim}`, `{dim} + c` or `{dim} * c`; or make it static, with a constant."
                raise CompileError(f"nothing gives the dim `{dim}` its value", tensor.location, hint)
    return named
