"""Writes terms as C. Every integer is held in 64 bits, and every float in a double."""

from __future__ import annotations

import struct
from collections.abc import Callable

from tilec.aot.terms import EXACT, parts
from tilec.dtypes import DType, bool_, f32, f64, u64
from tilec.errors import ArgumentError
from tilec.plan import Expr

_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_WRAPPING = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_REAL = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "abs": "__builtin_fabs({0})",
    "min": "{0} != {0} || {0} < {1} || ({0} == {1} && __builtin_signbit({0})) ? {0} : {1}",
    "max": "{0} != {0} || {0} > {1} || ({0} == {1} && __builtin_signbit({1})) ? {0} : {1}",
}


def string(text: str) -> str:
    """A literal that holds any text."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in text.encode(errors="backslashreplace")) + '"'


def scalar_type(dtype: DType) -> str:
    if dtype is bool_:
        return "int"
    if dtype.is_integer and dtype.bits >= 8:
        return f"{'u' if dtype.kind == 'unsigned' else ''}int{dtype.bits}_t"
    if dtype not in (f32, f64):
        raise ArgumentError(f"a library cannot compute with {dtype} on the host: use f32 or i32 for that scalar")
    return "float" if dtype is f32 else "double"


class Writer:
    """Appends a declaration to `lines` for each part that it has not written. `overflow` must be in scope."""

    def __init__(self, lines: list[str], leaf: Callable[[Expr], str], indent: str) -> None:
        self._lines, self._leaf, self._indent = lines, leaf, indent
        self._names: dict[int, str] = {}

    def __call__(self, root: Expr) -> str:
        for part in parts(root, self._names):
            if part.kind == "constant":
                self._names[id(part)] = _literal(part)
                continue
            args = [self._names[id(arg)] for arg in part.args]
            value = _narrowed(_operation(part, args) if args else self._leaf(part), part.dtype)
            name = self._names[id(part)] = f"t{len(self._names)}"
            self._lines.append(
                f"{self._indent}const {'double' if part.dtype.is_float else 'tilec_int'} {name} = {value};"
            )
        return self._names[id(root)]


def _literal(term: Expr) -> str:
    if term.dtype.is_float:
        return f"tilec_real({struct.unpack('<Q', struct.pack('<d', term.detail))[0]:#x}u)"
    value = int(term.detail)  # type: ignore[arg-type]
    return f"(tilec_int){value}" if 0 <= value < 2**63 else f"(tilec_int){value % 2**64:#x}u"


def _narrowed(value: str, dtype: DType) -> str:
    return f"({value}) != 0" if dtype is bool_ else f"({scalar_type(dtype)})({value})"


def _operation(term: Expr, args: list[str]) -> str:
    kind, operand = term.kind, term.args[-1].dtype
    if kind in ("nested", "apart"):
        return f"tilec_{kind}((const tilec_int[]){{{', '.join(args)}}})"
    if kind == "select":
        return "{} ? {} : {}".format(*args)
    if term.detail == EXACT:
        return f"tilec_exact_{kind}({args[0]}, {args[1]}, &overflow)"
    unsigned = [f"(uint64_t){arg}" for arg in args]
    values = unsigned if operand is u64 else args
    if kind in _COMPARISONS:
        return f"{values[0]} {_COMPARISONS[kind]} {values[1]}"
    if kind == "convert":
        return _saturated(args[0], term.dtype) if operand.is_float and term.dtype.is_integer else values[0]
    forms = _REAL if operand.is_float else _integer_forms(operand)
    if kind not in forms:
        raise ArgumentError(f"a library cannot compute `{kind}` of {operand} on the host, for a grid or a requirement")
    return forms[kind].format(*values)


def _integer_forms(dtype: DType) -> dict[str, str]:
    in_range = f"(uint64_t){{1}} < {dtype.bits}"
    return {
        **{kind: f"(uint64_t){{0}} {sign} (uint64_t){{1}}" for kind, sign in _WRAPPING.items()},
        "not": "!{0}" if dtype is bool_ else "~{0}",
        "neg": "-(uint64_t){0}",
        "abs": "{0} > 0 ? (uint64_t){0} : -(uint64_t){0}",
        "min": "{0} < {1} ? {0} : {1}",
        "max": "{0} > {1} ? {0} : {1}",
        "floordiv": "{1} ? {0} / {1} : 0" if dtype is u64 else "tilec_floordiv({0}, {1})",
        "mod": "{1} ? {0} % {1} : 0" if dtype is u64 else "tilec_mod({0}, {1})",
        "shl": in_range + " ? (uint64_t){0} << {1} : 0",
        "shr": in_range + " ? {0} >> {1} : " + ("0" if dtype is u64 else "{0} >> 63"),
    }


def _saturated(real: str, dtype: DType) -> str:
    low, high = (f"(uint64_t){int(bound) % 2**64:#x}u" for bound in (dtype.min, dtype.max))
    inside = f"(uint64_t)({scalar_type(dtype)}){real}"
    return f"{real} != {real} ? 0 : {real} <= {dtype.min}.0 ? {low} : {real} >= {dtype.max + 1}.0 ? {high} : {inside}"
