"""Seeded arrays in awkward storage, each inside a larger allocation that shows a stray access."""

import zlib

import numpy as np
from formats.codes import argument

from tilec import dtypes, numerics

MARGIN = 64  # bytes on each side
DATA = {
    "small": lambda rng, shape, dtype: rng.integers(0 if dtype.min == 0 else -3, 4, shape),
    "wide": lambda rng, shape, dtype: rng.integers(dtype.min, dtype.max, shape, dtype.carrier, endpoint=True),
    "indices": lambda rng, shape, dtype: rng.integers(-2, 40, shape),
    "rising": lambda rng, shape, dtype: np.cumsum(rng.choice([0, 0, 1, 8, 37, 64, 70], shape)),
    "special": lambda rng, shape, dtype: rng.choice([*range(-3, 4)] * 3 + [np.nan, np.inf, -np.inf], shape),
    "unset": lambda rng, shape, dtype: np.full(shape, 77),
}


def make(name, shape, dtype, data="small", order=None, pitch=1, step=1, offset=0, flip=None, stale=()):
    """An array and its allocation.

    `order` lists the axes from the innermost out, whose elements are `step` apart. Other strides are multiples of
    `pitch` elements, the base is `offset` elements past alignment, and the axis `flip` runs backwards.
    """
    dtype = dtypes.BY_NAME[dtype]
    strides, reach = [0] * len(shape), step
    for axis in order or reversed(range(len(shape))):
        strides[axis] = reach * dtype.bytes
        reach = -(-reach * max(shape[axis], 1) // pitch) * pitch
    memory = np.empty(2 * MARGIN + (reach + offset) * dtype.bytes, np.uint8)
    memory.view(dtype.numpy)[:] = np.nan if dtype.is_float else 91
    array = np.ndarray(shape, dtype.numpy, memory, MARGIN + offset * dtype.bytes, strides)
    array = array if flip is None else np.flip(array, flip)
    values = DATA[data](np.random.default_rng(zlib.crc32(name.encode())), shape, dtype)
    array[...] = values % 2 if dtype is dtypes.bool_ else values
    for axis, start in dict(stale).items():
        array.swapaxes(0, axis)[max(start, 0) :] = np.nan
    return array, memory.view(dtype.numpy)


def make_narrow(name, shape, dtype, form):
    """A packed or prepacked input of small whole numbers."""
    dtype = dtypes.BY_NAME[dtype]
    values = np.random.default_rng(zlib.crc32(name.encode())).integers(max(dtype.min, -3), min(dtype.max, 3) + 1, shape)
    codes = numerics.convert(values, dtypes.i64, dtype).view(np.uint8).astype(int) % 2**dtype.bits
    make, *arguments = argument(codes, dtype, form)
    return make(*arguments)
