"""Narrow arguments made bit by bit, without tilec's packers."""

import numpy as np

from tilec import numerics, tile


def stream(codes, bits):
    spread = (codes[..., None] >> np.arange(bits) & 1).reshape(*codes.shape[:-1], codes.shape[-1] * bits)
    return np.packbits(spread.astype(np.uint8), axis=-1, bitorder="little")


def values_of(codes, dtype):
    if dtype.is_float:
        return numerics.code_values(dtype).astype(np.float32)[codes]
    return np.where(codes > dtype.max, codes - 2**dtype.bits, codes).astype(np.int32)


def argument(codes, dtype, form):
    """As "words", rows are padded to 16 bytes. As "bytes" they start anywhere. Whatever is spare is all ones."""
    if form == "units":
        own = dtype is tile.e5m2  # no conversion gives its infinities
        return tile.prepack, codes.astype(np.uint8).view(dtype.numpy) if own else values_of(codes, dtype), dtype
    length, skip = codes.shape[-1], int(form == "bytes")
    spare = np.full((*codes.shape[:-1], 128 - length % 128), 2**dtype.bits - 1)
    raw = stream(np.concatenate([codes, spare], -1), dtype.bits)
    raw = np.concatenate([raw[..., :skip], raw], -1)
    return tile.packed, raw[..., skip:], dtype, length
