"""Picks the reader for a layer of a checkpoint."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from tilec.formats.checkpoints import floats, integers
from tilec.formats.checkpoints.files import Layer, Settings
from tilec.formats.checkpoints.stored import Stored

_COMPRESSED_FORMATS = {
    "pack-quantized": integers.read_pack_quantized,
    "nvfp4-pack-quantized": floats.read_nvfp4_pack_quantized,
    "mxfp4-pack-quantized": floats.read_mxfp4_pack_quantized,
    "float-quantized": floats.read_float_quantized,
}


def _read_compressed_tensors(layer: Layer, settings: Settings) -> Stored:
    settings.refuse("transform_config", "weights that need compressed-tensors' transforms")
    scheme = _scheme_of(layer, settings.part("config_groups"))
    name = scheme.choice("format", list(_COMPRESSED_FORMATS), settings.get("format", str))
    return _COMPRESSED_FORMATS[name](layer, scheme.part("weights"))


def _scheme_of(layer: Layer, groups: Settings) -> Settings:
    """A target that names the layer wins over a pattern, and a pattern over the name of a class."""
    schemes = [groups.part(name) for name in groups.values]
    if len(schemes) == 1:
        return schemes[0]

    def matches(target: str) -> bool:
        try:
            return target.startswith("re:") and re.match(target[3:], layer.name) is not None
        except (re.error, RecursionError, OverflowError) as error:
            raise layer.fault(f"the target {target!r:.80} in {groups.path.name} is not a pattern: {error}") from None

    for test in (layer.name.__eq__, matches, "Linear".__eq__):
        found = [scheme for scheme in schemes if any(test(str(target)) for target in scheme.get("targets", list))]
        if any(scheme.values.get("weights") != found[0].values.get("weights") for scheme in found):
            raise layer.fault(f"several `config_groups` of {groups.path.name} target it, with different settings")
        if found:
            return found[0]
    raise layer.fault(f"none of the `config_groups` of {groups.path.name} targets it")


_METHODS = {
    "gptq": integers.read_gptq,
    "awq": integers.read_awq,
    "compressed-tensors": _read_compressed_tensors,
    "mxfp4": lambda layer, _: floats.read_gpt_oss(layer, None),
    "modelopt": floats.read_modelopt,
    "fp8": floats.read_block_fp8,
}
_SCALES = (".scales", ".weight_scale", ".weight_scale_inv")


def read_layer(path: Path, name: str, expert: int | None) -> Stored:
    layer = Layer(path, name)
    if layer.has("_blocks") or layer.has(".blocks"):  # gpt-oss's original files come with no settings
        stored = floats.read_gpt_oss(layer, expert)
    elif expert is not None:
        raise layer.fault("`expert` is for gpt-oss's stacked experts: elsewhere each expert is a layer of its own")
    else:
        read = _METHODS[layer.settings.choice("quant_method", list(_METHODS))]
        if layer.has(".weight") and not any(map(layer.has, _SCALES)):
            raise layer.fault("it is not quantised: it has a `weight`, and no scales that tilec knows")
        stored = read(layer, layer.settings)
    layer.check_all_read()
    if not all(np.isfinite(scales).all() for scales in (stored.scales, stored.overall) if scales is not None):
        raise layer.fault("a scale is infinite or NaN")
    return stored
