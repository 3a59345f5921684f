"""What each vector ALU instruction computes, whatever its encoding. This file has the table and the integer ones."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tilec.sim.amdgcn import bitwise
from tilec.sim.amdgcn.bitwise import LOGIC, RELATIONS, S16, TYPES, shift_left, shift_right
from tilec.sim.amdgcn.registers import LANE
from tilec.sim.numbers import PRED, S32, S64, U8, U16, U32, U64, Function, join


class Operation(NamedTuple):
    function: Function
    results: tuple[np.dtype, ...]
    sources: tuple[np.dtype, ...]
    accumulates: bool  # the destination is its last source too
    keeps_half: bool  # a 16-bit result leaves the rest of its register alone, and does not clear it


OPERATIONS: dict[str, Operation] = {}
BELOW = ((np.uint64(1) << LANE.astype(U64)) - 1)[None]  # for each lane, the mask of those before it


def define(names: str, function: Function, result: Any, *sources: np.dtype, keeps_half: bool = False) -> None:
    for name in names.split():
        results = result if isinstance(result, tuple) else (result,)
        accumulates = name.startswith(("fmac", "mac", "dot2c", "dot4c"))
        OPERATIONS[name] = Operation(function, results, sources, accumulates, keeps_half)


def median(a: Any, b: Any, c: Any) -> Any:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _low_24(a: Any) -> Any:
    return a << 8 >> 8


def _carrying(combine: Function, swapped: bool, a: Any, b: Any, carry: Any = None) -> tuple[Any, Any]:
    total = combine(b, a, dtype=U64) if swapped else combine(a, b, dtype=U64)
    total = total if carry is None else combine(total, carry)
    return total.astype(U32), total > 0xFFFFFFFF


def _wide_multiply_add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    product = np.multiply(a, b, dtype=c.dtype)
    total = product + c
    return total, total < c if c.dtype is U64 else np.where(product ^ c < 0, total, c) < 0


def _permute_bytes(a: Any, b: Any, selectors: Any) -> Any:
    both, result = join(b, a), np.zeros((1, 1), U32)
    for shift in 0, 8, 16, 24:
        selector = selectors >> shift & 255
        byte = (both >> 8 * (selector & 7)).astype(U8)
        if selector.max() > 7:
            sign = (both >> 16 * (selector & 3) + 15 & 1).astype(U8) * 255
            byte = np.where(selector < 8, byte, np.where(selector < 12, sign, (selector > 12) * np.uint8(255)))
        result = result | byte.astype(U32) << shift
    return result


def _dot(width: int, a: Any, b: Any, c: Any) -> Any:
    for shift in range(0, 32, width):
        c = c + (a << shift >> 32 - width) * (b << shift >> 32 - width)
    return c


def truth_table(table: int, a: Any, b: Any, c: Any) -> Any:
    result = a & 0
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


for kind in "u16", "i16", "u32", "i32", "u64", "i64":
    T = TYPES[kind]
    for relation, test in RELATIONS.items():
        define(f"cmp_{relation}_{kind}", test, PRED, T, T)
    if T.itemsize == 8:
        continue
    define(f"add_{kind}", np.add, T, T, T, keeps_half=T is S16)
    define(f"sub_{kind}", np.subtract, T, T, T, keeps_half=T is S16)
    define(f"subrev_{kind}", lambda a, b: b - a, T, T, T)
    define(f"min_{kind}", np.minimum, T, T, T)
    define(f"max_{kind}", np.maximum, T, T, T)
    define(f"min3_{kind}", lambda a, b, c: np.minimum(np.minimum(a, b), c), T, T, T, T, keeps_half=True)
    define(f"max3_{kind}", lambda a, b, c: np.maximum(np.maximum(a, b), c), T, T, T, T, keeps_half=True)
    define(f"med3_{kind}", median, T, T, T, T, keeps_half=True)
    if T.itemsize == 2:
        W = TYPES[kind[0] + "32"]
        define(f"mul_lo_{kind}", np.multiply, T, T, T)
        define(f"mad_{kind}", lambda a, b, c: a * b + c, T, T, T, T, keeps_half=True)
        define(f"mad_legacy_{kind}", lambda a, b, c: a * b + c, T, T, T, T)
        define(f"mad_{kind[0]}32_{kind}", lambda a, b, c: a.astype(c.dtype) * b + c, W, T, T, W)
        continue
    W, sign = TYPES[kind[0] + "64"], kind[0]
    define(f"mul_lo_{kind}", np.multiply, T, T, T)
    define(f"mul_hi_{kind}", bitwise.high_product, T, T, T)
    define(f"mul_{kind}_{sign}24", lambda a, b: _low_24(a) * _low_24(b), T, T, T)
    define(f"mul_hi_{kind}_{sign}24", lambda a, b: bitwise.high_product(_low_24(a), _low_24(b)), T, T, T)
    define(f"mad_{kind}_{sign}24", lambda a, b, c: _low_24(a) * _low_24(b) + c, T, T, T, T)
    define(f"mad_{sign}64_{kind}", _wide_multiply_add, (W, PRED), T, T, W)
    define(f"bfe_{kind}", lambda a, offset, width: bitwise.field(a, offset, width & 31), T, T, U32, U32)
    define(f"ffbh_{kind}", bitwise.leading_zeros, U32, T)
    define(f"dot4_{kind}_{sign}8 dot4c_{kind}_{sign}8", partial(_dot, 8), T, T, T, T)
    define(f"dot2_{kind}_{sign}16 dot2c_{kind}_{sign}16", partial(_dot, 16), T, T, T, T)

for size, T, S in (16, U16, S16), (32, U32, S32), (64, U64, S64):
    define(f"lshlrev_b{size}", lambda count, a: shift_left(a, count), T, U16 if size == 16 else U32, T)
    define(f"lshrrev_b{size}", lambda count, a: shift_right(a, count), T, U16 if size == 16 else U32, T)
    define(f"ashrrev_i{size}", lambda count, a: shift_right(a, count), S, U16 if size == 16 else U32, S)

for name in "and", "or", "xor", "xnor":
    define(f"{name}_b32", LOGIC[name], U32, U32, U32)

for name, carried in ("add", "addc"), ("sub", "subb"), ("subrev", "subbrev"):
    with_carry = partial(_carrying, np.add if name == "add" else np.subtract, name == "subrev")
    define(f"{name}_co_u32", with_carry, (U32, PRED), U32, U32)
    define(f"{carried}_co_u32", with_carry, (U32, PRED), U32, U32, PRED)

define("mov_b32 accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32", np.asarray, U32, U32)
define("mov_b64", np.asarray, U64, U64)
define("cndmask_b32", lambda a, b, chosen: np.where(chosen, b, a), U32, U32, U32, PRED)
define("not_b32", np.invert, U32, U32)
define("bfrev_b32", bitwise.mirror, U32, U32)
define("ffbl_b32", bitwise.trailing_zeros, U32, U32)
define("bfm_b32", bitwise.field_mask, U32, U32, U32)
define("bcnt_u32_b32", lambda a, b: bitwise.ones(a) + b, U32, U32, U32)
define("mbcnt_lo_u32_b32", lambda a, b: bitwise.ones(a & BELOW) + b, U32, U32, U32)
define("mbcnt_hi_u32_b32", lambda a, b: bitwise.ones(a & BELOW >> 32) + b, U32, U32, U32)
define("lshl_add_u64", lambda a, count, c: (a << (count & 7)) + c, U64, U64, U32, U64)
define("cvt_pk_u16_u32", lambda a, b: np.minimum(a, 65535) | np.minimum(b, 65535) << 16, U32, U32, U32)
define("cvt_pk_i16_i32", lambda *both: join(*(x.clip(-32768, 32767).astype(S16) for x in both)), U32, S32, S32)
TERNARY: dict[str, Function] = {
    "add3_u32": lambda a, b, c: a + b + c,
    "or3_b32": lambda a, b, c: a | b | c,
    "and_or_b32": lambda a, b, c: a & b | c,
    "xad_u32": lambda a, b, c: (a ^ b) + c,
    "lshl_add_u32": lambda a, b, c: (a << (b & 31)) + c,
    "lshl_or_b32": lambda a, b, c: a << (b & 31) | c,
    "add_lshl_u32": lambda a, b, c: a + b << (c & 31),
    "bfi_b32": lambda a, b, c: a & b | ~a & c,
    "alignbit_b32": lambda a, b, c: (join(b, a) >> (c & 31)).astype(U32),
    "alignbyte_b32": lambda a, b, c: (join(b, a) >> 8 * (c & 3)).astype(U32),
    "sad_u32": lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c,
    "perm_b32": _permute_bytes,
}
for name, function in TERNARY.items():
    define(name, function, U32, U32, U32, U32)
define("bitop3_b32", truth_table, U32, U32, U32, U32)
define("bitop3_b16", truth_table, U16, U16, U16, U16, keeps_half=True)
