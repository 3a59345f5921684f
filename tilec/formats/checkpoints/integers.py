"""Integer weights packed into 32-bit words: GPTQ, AWQ and compressed-tensors' pack-quantized."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tilec.dtypes import BY_NAME
from tilec.formats.checkpoints.files import FLOATS, Layer, Settings
from tilec.formats.checkpoints.stored import Stored, count_groups
from tilec.formats.streams import pack_bytes, unpack_bytes

_WORDS = ("I32",)
_AWQ_NIBBLES = [0, 4, 1, 5, 2, 6, 3, 7]  # the nibble of a word that holds each of its columns


def read_gptq(layer: Layer, settings: Settings) -> Stored:
    settings.refuse("is_marlin_format", "weights in Marlin's order")
    versions = ("gptq", "gptq_v2")
    version = settings.choice("checkpoint_format", versions, settings.values.get("format") or "gptq")
    if settings.choice("format", versions, version) != version:
        raise layer.fault(f"`format` and `checkpoint_format` disagree in {settings.path.name}")
    bits, group_size = settings.choice("bits", range(2, 9)), settings.group_size()
    words = layer.tensor(".qweight", _WORDS, (None, None))
    rows, groups_of = words.shape[1], _read_groups(layer, ".g_idx")
    if groups_of is None and settings.get("desc_act", bool, False):
        raise layer.fault("the checkpoint sets `desc_act`, but the layer has no `g_idx`")
    if groups_of is not None and settings.values.get("dynamic"):
        # Layers may differ from the settings and from each other, and `g_idx` gives each one's sizes.
        bits, group_size = len(words) * 32 // len(groups_of), max(int((groups_of == 0).sum()), 1)
    columns = len(words) * 32 // bits if groups_of is None else len(groups_of)
    if not 2 <= bits <= 8 or columns * bits != len(words) * 32:
        raise layer.fault(
            f"`qweight` has {len(words)} rows of words, which do not hold {columns} inputs of {bits} bits"
        )
    groups = count_groups(columns, group_size)
    scales = layer.tensor(".scales", FLOATS, (groups, rows))
    zeros = unpack_bytes(_bytes(layer.tensor(".qzeros", _WORDS, (groups, _words(rows, bits)))), bits, rows)
    if version == "gptq":
        zeros = (zeros + 1) & (2**bits - 1)
    return _assemble(layer, _bytes(words.T), bits, columns, group_size, scales.T, zeros.T, groups_of)


def read_awq(layer: Layer, settings: Settings) -> Stored:
    settings.choice("version", ["gemm"], settings.values.get("format") or "gemm")
    settings.choice("backend", ["autoawq", "auto"], "auto")
    settings.choice("bits", [4])
    words, group_size = layer.tensor(".qweight", _WORDS, (None, None)), settings.group_size()
    columns, rows = len(words), words.shape[1] * 8
    groups = count_groups(columns, group_size)

    def codes(words: np.ndarray) -> np.ndarray:
        nibbles = unpack_bytes(_bytes(words), 4, rows).reshape(len(words), -1, 8)
        return nibbles[..., _AWQ_NIBBLES].reshape(-1, rows).T

    scales = layer.tensor(".scales", FLOATS, (groups, rows))
    zeros = codes(layer.tensor(".qzeros", _WORDS, (groups, rows // 8)))
    return _assemble(layer, pack_bytes(codes(words), 4), 4, columns, group_size, scales.T, zeros, None)


def read_pack_quantized(layer: Layer, weights: Settings) -> Stored:
    """Codes and zero points are both stored with 2^(bits - 1) added."""
    weights.choice("type", ["int"], "int")
    bits, strategy = weights.choice("num_bits", range(1, 9)), weights.choice("strategy", ["group", "channel"])
    rows, columns = layer.tensor(".weight_shape", ("I64", "I32"), (2,)).tolist()
    words = layer.tensor(".weight_packed", _WORDS, (rows, None))
    # Older writers began a new word rather than split a code between two.
    widths = {padded: _words(columns, bits, padded) for padded in (False, True)[: 1 + bool(32 % bits)]}
    fitting = [padded for padded, width in widths.items() if width == words.shape[1]]
    if len(fitting) != 1:
        cause = "could be either with or without padding" if fitting else "does not fit"
        raise layer.fault(f"`weight_packed`, of shape {list(words.shape)}, {cause} for {columns} inputs of {bits} bits")
    (padded,), group_size = fitting, weights.group_size() if strategy == "group" else None
    groups = count_groups(columns, group_size)
    scales = layer.tensor(".weight_scale", FLOATS, (rows, groups))
    zeros = np.full(scales.shape, 2 ** (bits - 1), np.uint8)
    if not weights.get("symmetric", bool, True):
        points = layer.tensor(".weight_zero_point", _WORDS, (_words(rows, bits, padded), groups))
        zeros = _codes(points.T, bits, rows, padded).T
    groups_of = _read_groups(layer, ".weight_g_idx", columns)
    if groups_of is None and weights.values.get("actorder") in (True, "group", "dynamic"):
        raise layer.fault("the checkpoint sets `actorder`, but the layer has no `weight_g_idx`")
    stream = pack_bytes(_codes(words, bits, columns, padded), bits) if padded else _bytes(words)
    return _assemble(layer, stream, bits, columns, group_size, scales, zeros, groups_of)


def _bytes(words: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(words).view(np.uint8)


def _words(count: int, bits: int, padded: bool = False) -> int:
    return -(-count // (32 // bits)) if padded else -(-count * bits // 32)


def _codes(words: np.ndarray, bits: int, count: int, padded: bool) -> np.ndarray:
    if not padded:
        return unpack_bytes(_bytes(words), bits, count)
    return unpack_bytes(_bytes(words).reshape(-1, 4), bits, 32 // bits).reshape(len(words), -1)[:, :count]


def _read_groups(layer: Layer, suffix: str, columns: int | None = None) -> np.ndarray | None:
    return layer.tensor(suffix, ("I32", "I64"), (columns,)) if layer.has(suffix) else None


def _assemble(
    layer: Layer,
    stream: np.ndarray,
    bits: int,
    columns: int,
    group_size: int | None,
    scales: np.ndarray,
    zeros: np.ndarray,
    groups_of: np.ndarray | None,
) -> Stored:
    """Sorts the columns by group, and drops zero points that a signed type makes needless."""
    stream, order = stream[:, : -(-columns * bits // 8)], None
    plain = np.arange(columns) // (group_size or columns)
    if groups_of is not None and not np.array_equal(groups_of, plain):
        order = np.argsort(groups_of, kind="stable").astype(np.int32)
        if not np.array_equal(groups_of[order], plain):
            raise layer.fault(f"`g_idx` does not deal {columns} inputs into groups of {group_size or columns}")
        stream = pack_bytes(unpack_bytes(stream, bits, columns).take(order, 1), bits)
    stored = Stored(stream, BY_NAME[f"u{bits}"], columns, group_size, scales, zeros, order=order)
    middle = 2 ** (bits - 1)
    if bits == 1 or (zeros != middle).any():
        return stored
    signs = pack_bytes(np.full((1, columns), middle, np.uint8), bits)
    return replace(stored, stream=stream ^ signs, dtype=BY_NAME[f"i{bits}"], zeros=None)
