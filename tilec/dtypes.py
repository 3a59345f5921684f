"""Element types."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import ml_dtypes
import numpy as np

from tilec.errors import CompileError

Kind = Literal["bool", "signed", "unsigned", "float"]
# "ieee": infinities and NaNs. "nan": the all-ones magnitude is NaN. "fnuz": the code of -0 is NaN. "finite": neither.
Specials = Literal["ieee", "nan", "fnuz", "finite"]


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """An element type. There is one object for each, so `is` and `==` agree."""

    name: str
    kind: Kind
    bits: int
    exponent_bits: int = 0
    mantissa_bits: int = 0
    specials: Specials = "ieee"

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)

    @cached_property
    def is_float(self) -> bool:
        return self.kind == "float"

    @cached_property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_storage(self) -> bool:
        """Whether values must be converted before any arithmetic."""
        return self.name == "tf32" or (self.bits <= 8 if self.is_float else self.is_integer and self.bits < 8)

    @property
    def bytes(self) -> int:
        """The size of one element in memory when it is not packed."""
        return -(-self.bits // 8)

    @cached_property
    def carrier(self) -> np.dtype:
        """The NumPy type that holds values: floats of 8 bits or fewer are held as their codes."""
        if self.kind == "bool":
            return np.dtype(np.bool_)
        if self.name == "bf16":
            return np.dtype(ml_dtypes.bfloat16)
        letter = "f" if self.is_float and self.bits > 8 else "i" if self.kind == "signed" else "u"
        return np.dtype(f"{letter}{self.bytes}")

    @property
    def numpy(self) -> np.dtype:
        """The NumPy or ml_dtypes type that a user sees: the carrier, where neither has this one."""
        return _NARROW_NUMPY.get(self, self.carrier)

    @property
    def bias(self) -> int:
        return 2 ** (self.exponent_bits - 1) - (self.specials != "fnuz")

    @cached_property
    def max(self) -> int | float:
        """The largest finite value."""
        if not self.is_float:
            return 1 if self.kind == "bool" else 2 ** (self.bits - (self.kind == "signed")) - 1
        reserved = {"ieee": 2**self.mantissa_bits, "nan": 1}.get(self.specials, 0)
        top = 2 ** (self.exponent_bits + self.mantissa_bits) - 1 - reserved
        exponent, mantissa = divmod(top, 2**self.mantissa_bits)
        return (1 + mantissa / 2**self.mantissa_bits) * 2.0 ** (exponent - self.bias)

    @cached_property
    def min(self) -> int | float:
        """The lowest finite value."""
        if self.name == "e8m0":
            return 2.0**-self.bias
        return -self.max if self.is_float else -self.max - 1 if self.kind == "signed" else 0


BY_NAME: dict[str, DType] = {}


def _named(name: str) -> DType:
    return BY_NAME[name]


def _define(dtype: DType) -> DType:
    return BY_NAME.setdefault(dtype.name, dtype)


bool_ = _define(DType("bool_", "bool", 8))
i2, i3, i4, i5, i6, i7, i8, i16, i32, i64 = (_define(DType(f"i{n}", "signed", n)) for n in (*range(2, 9), 16, 32, 64))
u1, u2, u3, u4, u5, u6, u7, u8 = (_define(DType(f"u{n}", "unsigned", n)) for n in range(1, 9))
u16, u32, u64 = (_define(DType(f"u{n}", "unsigned", n)) for n in (16, 32, 64))
f16 = _define(DType("f16", "float", 16, 5, 10))
bf16 = _define(DType("bf16", "float", 16, 8, 7))
f32 = _define(DType("f32", "float", 32, 8, 23))
f64 = _define(DType("f64", "float", 64, 11, 52))
tf32 = _define(DType("tf32", "float", 32, 8, 10))
e4m3 = _define(DType("e4m3", "float", 8, 4, 3, "nan"))
e5m2 = _define(DType("e5m2", "float", 8, 5, 2))
e4m3fnuz = _define(DType("e4m3fnuz", "float", 8, 4, 3, "fnuz"))
e5m2fnuz = _define(DType("e5m2fnuz", "float", 8, 5, 2, "fnuz"))
e8m0 = _define(DType("e8m0", "float", 8, 8, 0, "nan"))
e2m1 = _define(DType("e2m1", "float", 4, 2, 1, "finite"))
e2m3 = _define(DType("e2m3", "float", 6, 2, 3, "finite"))
e3m2 = _define(DType("e3m2", "float", 6, 3, 2, "finite"))


def _finite_float(exponent_bits: int, mantissa_bits: int) -> DType:
    name = f"e{exponent_bits}m{mantissa_bits}"
    name += "finite" if name in ("e4m3", "e5m2") else ""
    return _define(DType(name, "float", 1 + exponent_bits + mantissa_bits, exponent_bits, mantissa_bits, "finite"))


_FINITE_FLOATS = {(e, m): _finite_float(e, m) for e in range(1, 8) for m in range(8 - e)}


def float_type(exponent_bits: int, mantissa_bits: int) -> DType:
    """The signed float of at most 8 bits with IEEE's bias, subnormals, and every code finite."""
    if not all(type(bits) is int for bits in (exponent_bits, mantissa_bits)) or (
        (exponent_bits, mantissa_bits) not in _FINITE_FLOATS
    ):
        raise CompileError(
            f"there is no float_type({exponent_bits!r}, {mantissa_bits!r})",
            hint="It takes at least 1 exponent bit, and at most 7 bits of exponent and mantissa together.",
        )
    return _FINITE_FLOATS[exponent_bits, mantissa_bits]


_NARROW_NUMPY: dict[DType, np.dtype] = {
    e4m3: np.dtype(ml_dtypes.float8_e4m3fn),
    e5m2: np.dtype(ml_dtypes.float8_e5m2),
    e4m3fnuz: np.dtype(ml_dtypes.float8_e4m3fnuz),
    e5m2fnuz: np.dtype(ml_dtypes.float8_e5m2fnuz),
    e8m0: np.dtype(ml_dtypes.float8_e8m0fnu),
    e2m1: np.dtype(ml_dtypes.float4_e2m1fn),
    e2m3: np.dtype(ml_dtypes.float6_e2m3fn),
    e3m2: np.dtype(ml_dtypes.float6_e3m2fn),
}
_BY_NUMPY = {d.numpy: d for d in (bool_, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, *_NARROW_NUMPY)}


def from_numpy(dtype: np.dtype) -> DType | None:
    """The element type of an array, if the language has it. `array.view(result.carrier)` is how tilec holds it."""
    return _BY_NUMPY.get(dtype)


def promote(a: DType, b: DType) -> DType | None:
    """The type in which two typed values meet, or None if one must be converted first.

    Two bools stay bool, as do two of one storage type: whether an operation takes them is for the caller to say.
    """
    if a is b:
        return a
    if a.is_storage or b.is_storage:
        return None
    a, b = (i32 if dtype is bool_ else dtype for dtype in (a, b))
    if a.is_float != b.is_float:
        return a if a.is_float else b
    if a.kind == b.kind:
        return a if a is b or a.bits > b.bits else b if b.bits > a.bits else f32
    signed, unsigned = (a, b) if a.kind == "signed" else (b, a)
    return BY_NAME.get(f"i{max(signed.bits, 2 * unsigned.bits)}")
