"""Reads an array's description from its DLPack capsule."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p, py_object
from typing import Any

from tilec import dtypes
from tilec.errors import ArgumentError
from tilec.runtime.arrays import HOST, ROCM, Array, row_major

HOST_KINDS = (1, 3)  # plain and pinned
CUDA_KINDS = (2, 13)  # plain and managed
ROCM_KIND = 10
LEGACY_STREAM = 1  # DLPack's name for CUDA's stream 0
READ_ONLY, COPIED = 1, 2

# By (code, bits).
TYPES = {
    **{(0, d.bits): d for d in (dtypes.i8, dtypes.i16, dtypes.i32, dtypes.i64)},
    **{(1, d.bits): d for d in (dtypes.u8, dtypes.u16, dtypes.u32, dtypes.u64)},
    **{(2, d.bits): d for d in (dtypes.f16, dtypes.f32, dtypes.f64)},
    (4, 16): dtypes.bf16,
    (6, 8): dtypes.bool_,
    (10, 8): dtypes.e4m3,
    (11, 8): dtypes.e4m3fnuz,
    (12, 8): dtypes.e5m2,
    (13, 8): dtypes.e5m2fnuz,
    (14, 8): dtypes.e8m0,
}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_kind", c_int32),
        ("device_index", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def describe(source: Any, stream: int) -> Array:
    """The producer makes its data ready on `stream`. The capsule is left unconsumed, so it frees itself."""
    kind, index = source.__dlpack_device__()
    if kind not in (*HOST_KINDS, *CUDA_KINDS, ROCM_KIND):
        raise ArgumentError(f"it is on a device of DLPack type {int(kind)}, not a CPU, CUDA or ROCm")
    capsule = _export(source, None if kind in HOST_KINDS else stream or LEGACY_STREAM * (kind != ROCM_KIND))
    name = _capsule_name(capsule)
    if name == b"dltensor_versioned":
        managed = VersionedTensor.from_address(_capsule_pointer(capsule, name))
        if managed.major != 1:
            raise ArgumentError(f"it uses DLPack {managed.major}, and tilec reads version 1")
        tensor, writable = managed.tensor, not managed.flags & (READ_ONLY | COPIED)
    else:
        tensor, writable = Tensor.from_address(_capsule_pointer(capsule, name)), True
    dtype = TYPES.get((tensor.code, tensor.bits))
    if dtype is None or tensor.lanes != 1:
        raise ArgumentError(f"its DLPack dtype (code {tensor.code}, {tensor.bits} bits) is not one of the language's")
    shape = tuple(tensor.shape[: tensor.ndim])
    steps = tensor.strides[: tensor.ndim] if tensor.strides else row_major(shape)
    # Some producers divide a negative byte stride as if unsigned; wrapping the product gives it back.
    strides = tuple(c_int64(step * dtype.bytes).value for step in steps)
    device = HOST if kind in HOST_KINDS else int(index) + ROCM * (kind == ROCM_KIND)
    return Array(dtype, shape, strides, device, writable, tensor.data + tensor.byte_offset, capsule)


def _export(source: Any, stream: int | None) -> Any:
    try:
        try:
            return source.__dlpack__(stream=stream, max_version=(1, 1))
        except TypeError:  # the protocol's way to find a producer older than version 1
            return source.__dlpack__(stream=stream)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"it cannot be exported by DLPack: {error}") from None
