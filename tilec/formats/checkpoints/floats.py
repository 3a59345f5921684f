"""FP4 and FP8 weights: gpt-oss's MXFP4, NVFP4 and DeepSeek's FP8."""

from __future__ import annotations

import numpy as np

from tilec.dtypes import e2m1, e4m3, e8m0
from tilec.formats.checkpoints.files import FLOATS, Layer, Settings
from tilec.formats.checkpoints.stored import Stored, count_groups

_BYTES, _EXPONENTS, _E4M3 = ("U8",), ("U8", "F8_E8M0"), ("F8_E4M3",)


def read_gpt_oss(layer: Layer, expert: int | None) -> Stored:
    """Without `expert`, the experts' rows follow each other."""
    joint = "_" if layer.has("_blocks") else "."
    blocks = layer.tensor(f"{joint}blocks", _BYTES)
    if blocks.ndim not in (3, 4) or blocks.shape[-1] != 16:
        raise layer.fault(f"`blocks` must be [experts, rows, groups, 16], and has the shape {list(blocks.shape)}")
    scales = layer.tensor(f"{joint}scales", _EXPONENTS, blocks.shape[:-1])
    if expert is not None:
        experts = len(blocks) if blocks.ndim == 4 else 0
        if type(expert) is not int or not 0 <= expert < experts:
            raise layer.fault(f"it has {experts} experts, so `expert` cannot be {expert!r}")
        blocks, scales = blocks[expert], scales[expert]
    groups = scales.shape[-1]
    return Stored(blocks.reshape(-1, 16 * groups), e2m1, 32 * groups, 32, scales.reshape(-1, groups).view(e8m0.numpy))


def read_modelopt(layer: Layer, settings: Settings) -> Stored:
    settings.choice("quant_algo", ["nvfp4", "w4a16_nvfp4"])
    return _fp4(layer, ".weight", 16, layer.number(".weight_scale_2"))


def read_nvfp4_pack_quantized(layer: Layer, weights: Settings) -> Stored:
    weights.choice("group_size", [16])
    divisor = layer.number(".weight_global_scale")
    if not np.finfo(np.float32).tiny <= divisor < np.inf:
        raise layer.fault(f"`weight_global_scale` is {divisor}")
    return _fp4(layer, ".weight_packed", 16, 1 / divisor)


def read_mxfp4_pack_quantized(layer: Layer, weights: Settings) -> Stored:
    weights.choice("group_size", [32])
    return _fp4(layer, ".weight_packed", 32, None)


def _fp4(layer: Layer, suffix: str, group_size: int, overall: np.floating | None) -> Stored:
    stream = layer.tensor(suffix, _BYTES, (None, None))
    rows, columns = len(stream), 2 * stream.shape[1]
    shape = rows, count_groups(columns, group_size)
    if overall is None:
        return Stored(stream, e2m1, columns, 32, layer.tensor(".weight_scale", _EXPONENTS, shape).view(e8m0.numpy))
    scales = layer.tensor(".weight_scale", _E4M3, shape)
    return Stored(stream, e2m1, columns, 16, scales, overall=np.array(overall, np.float32))


def read_block_fp8(layer: Layer, settings: Settings) -> Stored:
    """`weight_scale_inv` multiplies, despite its name."""
    settings.choice("fmt", ["e4m3"], "e4m3")
    settings.choice("weight_block_size", [[128, 128]])
    return _fp8(layer, ".weight_scale_inv", 128, 128)


def read_float_quantized(layer: Layer, weights: Settings) -> Stored:
    weights.choice("symmetric", [True], True)
    strategy = weights.choice("strategy", ["tensor", "channel", "block"])
    if strategy == "block":
        weights.choice("block_structure", [[128, 128]])
        return _fp8(layer, ".weight_scale", 128, 128)
    return _fp8(layer, ".weight_scale", 1 if strategy == "channel" else None, None)


def _fp8(layer: Layer, suffix: str, group_rows: int | None, group_size: int | None) -> Stored:
    values = layer.tensor(".weight", _E4M3, (None, None))
    rows, columns = values.shape
    if group_rows is None:
        scales = np.full((rows, 1), layer.number(suffix))
    else:
        shape = count_groups(rows, group_rows), count_groups(columns, group_size)
        scales = layer.tensor(suffix, (*FLOATS, "F8_E8M0"), shape).astype(np.float32)
    return Stored(values.view(np.uint8), e4m3, columns, group_size, scales, group_rows=group_rows or 1)
