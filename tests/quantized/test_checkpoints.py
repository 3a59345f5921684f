"""`ops.load_quantized` on the files that make_golden.py wrote, whole and damaged, and on tilec's own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import assert_close, assert_same, normal, poisoned, wide

from tilec import ops, tile
from tilec.formats.checkpoints.files import FLOATS, NUMPY_TYPES, Shard

GOLDEN = Path(__file__).parent / "golden"
CASES = sorted(folder.name for folder in GOLDEN.iterdir() if folder.is_dir())
LAYER = "model.layers.0.mlp.up_proj"


def check_golden(device, path, case):
    """The packages round each weight once, to the type that they give it in. NVFP4's two scales add a rounding."""
    shard = Shard(GOLDEN / case / "expected.safetensors")
    expected, step = shard.tensor("weight", FLOATS), int(shard.metadata["step"])
    w = ops.load_quantized(path, LAYER, device=device.name)
    got = device.get(ops.dequantize(w, expected.dtype))[::step, ::step]
    slack = 2.0**-22 if "nvfp4" in case and expected.dtype == np.float32 else 0
    np.testing.assert_allclose(wide(got), wide(expected), rtol=slack, atol=0)
    assert np.abs(wide(expected)).max() > 0.1
    return w


@pytest.mark.parametrize("case", CASES)
def test_each_format_reads_as_its_own_package_reads_it(host, rng, case):
    w = check_golden(host, GOLDEN / case, case)
    x = normal(rng, (3, w.shape[1]), np.float16)
    assert_close(ops.quantized_matmul(x, w), wide(x) @ wide(ops.dequantize(w)).T, 2e-3)


USUAL = ("gptq_u3_act_order", "deepseek_fp8")


@pytest.mark.parametrize("case", [pytest.param(case, marks=[pytest.mark.long] * (case not in USUAL)) for case in CASES])
def test_each_format_multiplies_on_each_engine(device, rng, case):
    w = ops.load_quantized(GOLDEN / case, LAYER, device=device.name)
    x, dense = normal(rng, (3, w.shape[1])), ops.dequantize(ops.load_quantized(GOLDEN / case, LAYER))
    assert_close(device.get(ops.quantized_matmul(device.put(x), w)), wide(x) @ wide(dense).T, 1e-2)


def test_deepseek_weights_go_to_the_fp8_product(rng):
    w = ops.load_quantized(GOLDEN / "deepseek_fp8", LAYER)
    x, scales = ops.quantize_fp8(normal(rng, (3, 256)))
    y = ops.fp8_matmul(x, scales, w.values, w.scales, out=poisoned((3, 256)))
    assert_close(y, (wide(x) * scales.repeat(128, 1)) @ ops.dequantize(w).T, 1e-4)


def test_symmetric_checkpoints_need_no_zero_points():
    w = ops.load_quantized(GOLDEN / "gptq_v2_i4_act_order", LAYER)
    assert w.dtype is tile.i4 and w.zeros is None and w.nbytes == 32 * 128 // 2 + 32 * 3 * 2 + 96 * 4


def test_one_expert():
    whole, one = (ops.dequantize(ops.load_quantized(GOLDEN / "gpt_oss", LAYER, expert=e)) for e in (None, 2))
    assert_same(one, whole[32:])
    for case, expert, words in ("gpt_oss", 3, "3 experts"), ("gpt_oss", -1, "3 experts"), ("awq", 0, "gpt-oss"):
        with pytest.raises(tile.ArgumentError, match=words):
            ops.load_quantized(GOLDEN / case, LAYER, expert=expert)


class Copy:
    """A golden checkpoint to change."""

    def __init__(self, case, folder):
        shard, self.folder = Shard(GOLDEN / case / "model.safetensors"), folder
        self.tensors = {key[len(LAYER) :]: shard.tensor(key, list(NUMPY_TYPES)).copy() for key in shard.entries}
        self.settings = json.loads((GOLDEN / case / "config.json").read_text())["quantization_config"]

    def write(self, suffixes=None, name="model.safetensors"):
        chosen = {LAYER + suffix: np.array(self.tensors[suffix], order="C") for suffix in suffixes or self.tensors}
        save_file(chosen, self.folder / name)
        (self.folder / "config.json").write_text(json.dumps({"quantization_config": self.settings}))
        return self.folder

    def write_shards(self, **moved):
        names = {suffix: f"model-{number}.safetensors" for number, suffix in enumerate(self.tensors)}
        for suffix, name in names.items():
            self.write([suffix], name)
        index = {"weight_map": {LAYER + suffix: moved.get(suffix[1:], name) for suffix, name in names.items()}}
        (self.folder / "model.safetensors.index.json").write_text(json.dumps(index))
        return self.folder


def refused(path, words, layer=LAYER):
    with pytest.raises(tile.ArgumentError, match=words):
        ops.load_quantized(path, layer)


def test_shards_with_an_index_and_without(host, tmp_path):
    index = Copy("gptq_u4", tmp_path).write_shards() / "model.safetensors.index.json"
    check_golden(host, index, "gptq_u4")
    # Hugging Face's cache keeps each file elsewhere, and links to it.
    (tmp_path / "blobs").mkdir()
    (tmp_path / "model-0.safetensors").symlink_to((tmp_path / "model-0.safetensors").rename(tmp_path / "blobs" / "0"))
    check_golden(host, tmp_path, "gptq_u4")
    index.unlink()
    check_golden(host, str(tmp_path), "gptq_u4")
    shutil.copy(tmp_path / "model-1.safetensors", tmp_path / "other.safetensors")
    refused(tmp_path, "both .* hold")


@pytest.mark.parametrize(
    "name, words",
    [
        ("../outside.safetensors", "outside the checkpoint's folder"),
        ("inner/../../outside.safetensors", "outside the checkpoint's folder"),
        ("..\\outside.safetensors", "outside the checkpoint's folder"),
        (None, "outside the checkpoint's folder"),
        ("missing.safetensors", "missing.safetensors does not exist"),
        ("config.json", "not a safetensors file"),
        ("model-0.safetensors", "has no tensor"),
        (7, "not a file name"),
    ],
)
def test_an_index_that_points_astray(tmp_path, name, words):
    outside = shutil.copy(GOLDEN / "gptq_u4" / "model.safetensors", tmp_path / "outside.safetensors")
    (tmp_path / "model").mkdir()
    refused(Copy("gptq_u4", tmp_path / "model").write_shards(scales=name or str(outside)), words)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
@pytest.mark.parametrize("length", [0, 5, 50, -2])
def test_a_truncated_file(tmp_path, name, length):
    path = Copy("awq", tmp_path).write() / name
    path.write_bytes(path.read_bytes()[:length])
    refused(tmp_path, f"{name} is truncated")


@pytest.mark.parametrize(
    "case, changes, words",
    [
        ("gptq_u4", {"quant_method": "bitsandbytes"}, "'bitsandbytes', which tilec cannot read"),
        ("gptq_u4", {"checkpoint_format": "marlin"}, "'marlin'"),
        ("gptq_u4", {"format": "gptq_v2"}, "disagree"),
        ("gptq_u4", {"is_marlin_format": True}, "Marlin"),
        ("gptq_u4", {"bits": 8}, "96 inputs of 8 bits"),
        ("gptq_u4", {"bits": "4"}, "`bits` must be of type int"),
        ("gptq_u4", {"group_size": 64}, r"scales` has the shape \[3, 32\]"),
        ("gptq_u4", {"group_size": 40}, "groups of 40"),
        ("gptq_u4", {"group_size": 0}, "`group_size` must be"),
        ("gptq_u4", {"group_size": None}, "gives no `group_size`"),
        ("awq", {"version": "GEMV"}, "'gemv'"),
        ("awq", {"version": "gemv_fast"}, "'gemv_fast'"),
        ("awq", {"backend": "llm-awq"}, "'llm-awq'"),
        ("awq", {"quant_method": "gptq"}, "has the shape"),
        ("compressed_i4", {"format": "marlin-24"}, "'marlin-24'"),
        ("compressed_i4", {"transform_config": {"config_groups": {}}}, "transforms"),
        ("compressed_i4", {"config_groups": {}}, "targets it"),
    ],
)
def test_settings_that_do_not_fit(tmp_path, case, changes, words):
    copy = Copy(case, tmp_path)
    copy.settings |= changes
    refused(copy.write(), words)


@pytest.mark.parametrize(
    "case, suffix, change, words",
    [
        ("gptq_u4", ".scales", lambda t: t.T, r"implies \[3, 32\]"),
        ("gptq_u4", ".scales", lambda t: t * np.inf, "infinite or NaN"),
        ("gptq_u4", ".qzeros", lambda t: t[:, 1:], "qzeros` has the shape"),
        ("gptq_u4", ".qweight", lambda t: t.view(np.uint8), "must be I32, not U8"),
        ("gptq_u4", ".qweight", lambda t: t[:0], "is empty"),
        ("gptq_u4", ".g_idx", lambda t: t - 1, "`g_idx` does not deal"),
        ("gptq_u3_act_order", ".g_idx", None, "sets `desc_act`"),
        ("compressed_i4_act_order", ".weight_g_idx", None, "sets `actorder`"),
        ("compressed_u5", ".weight_zero_point", None, "has no tensor"),
        ("compressed_u5", ".weight_shape", lambda t: t * [1, 2], "does not fit"),
        ("compressed_i4", ".weight_shape", lambda t: -t, "has the shape"),
        ("awq", ".pre_quant_scale", lambda _: np.ones(96, np.float32), "pre_quant_scale"),
        ("gpt_oss", "_scales", lambda t: t[:2], "has the shape"),
        ("gpt_oss", "_scales", lambda t: t | 255, "infinite or NaN"),
        ("gpt_oss", "_blocks", lambda t: t[(None,) * 5], "9 axes"),
        ("gpt_oss", "_blocks", lambda t: t[..., :8], "groups, 16"),
    ],
)
def test_tensors_that_do_not_fit(tmp_path, case, suffix, change, words):
    copy = Copy(case, tmp_path)
    old = copy.tensors.pop(suffix, None)
    copy.tensors |= {suffix: change(old)} if change else {}
    refused(copy.write(), words)


def test_what_is_absent(tmp_path):
    refused(tmp_path, "holds no .safetensors")
    refused(tmp_path / "gone.safetensors", "does not exist")
    refused(GOLDEN / "awq", f"no layer `layers.0.mlp.up_proj`.*{LAYER}", "layers.0.mlp.up_proj")
    refused(GOLDEN / "awq", "name the `layer`", None)
    refused(GOLDEN / "awq" / "model.safetensors", "name its `layer`", None)
    copy = Copy("awq", tmp_path)
    copy.tensors = {".weight": np.ones((8, 8), np.float16)}
    refused(copy.write(), "is not quantised")
    (tmp_path / "config.json").unlink()
    refused(tmp_path, "does not say how it was quantised")


def test_the_stored_zero_point_of_gptq_wraps(tmp_path):
    copy = Copy("gptq_u4", tmp_path)
    copy.tensors[".qzeros"][:] = -1
    assert not ops.load_quantized(copy.write(), LAYER).zeros.any()


@pytest.mark.parametrize(
    "case, name, settings",
    [
        ("gptq_u4", "quantize_config.json", {"bits": 4, "group_size": 32}),
        ("gptq_u4", "quantize_config.json", {"bits": 8, "group_size": 128, "dynamic": {"up_proj": {"bits": 4}}}),
        ("awq", "quant_config.json", {"w_bit": 4, "q_group_size": 32, "version": "GEMM"}),
        ("modelopt_nvfp4", "hf_quant_config.json", {"quantization": {"quant_algo": "NVFP4"}}),
        ("gpt_oss", "config.json", {}),
    ],
)
def test_settings_kept_elsewhere(host, tmp_path, case, name, settings):
    shutil.copy(GOLDEN / case / "model.safetensors", tmp_path)
    (tmp_path / name).write_text(json.dumps(settings))
    check_golden(host, tmp_path, case)


def test_the_scheme_that_targets_a_layer(host, tmp_path):
    copy = Copy("compressed_i4", tmp_path)
    right = copy.settings["config_groups"]["group_0"]
    wrong = right | {"weights": right["weights"] | {"num_bits": 8}}
    for ours, theirs in ("re:.*up_proj", "Linear"), (LAYER, "re:.*"), ("Linear", "re:.*down_proj"):
        copy.settings["config_groups"] = {"a": wrong | {"targets": [theirs]}, "b": right | {"targets": [ours]}}
        check_golden(host, copy.write(), "compressed_i4")
    copy.settings["config_groups"] = {"a": wrong, "b": right}
    refused(copy.write(), "several")


def assert_same_weight(got, expected):
    names = "shape", "dtype", "group_size", "group_rows", "hadamard"
    assert [getattr(got, name) for name in names] == [getattr(expected, name) for name in names]
    assert_same(ops.dequantize(got), ops.dequantize(expected))


@pytest.mark.parametrize("case", ["gptq_u3_act_order", "gptq_i8_rows", "gpt_oss", "modelopt_nvfp4", "deepseek_fp8"])
def test_a_saved_weight_comes_back(tmp_path, case):
    w = ops.load_quantized(GOLDEN / case, LAYER)
    w.save(tmp_path / "w.safetensors")
    assert_same_weight(ops.load_quantized(tmp_path / "w.safetensors"), w)


def test_a_weight_is_saved_from_any_device(device, rng, tmp_path):
    w = ops.quantize(device.put(normal(rng, (9, 48))), tile.u5, 16, hadamard=16)
    w.save(tmp_path / "w.safetensors")
    again = ops.load_quantized(tmp_path / "w.safetensors", device=device.name)
    assert_same(device.get(ops.dequantize(again)), device.get(ops.dequantize(w)))


def test_a_file_of_version_1_stays_readable():
    """It was saved from the layer that it is compared with. Never write it again."""
    kept = ops.load_quantized(GOLDEN / "saved_version_1.safetensors")
    assert_same_weight(kept, ops.load_quantized(GOLDEN / "gptq_u3_act_order", LAYER))


@pytest.mark.parametrize(
    "old, new, words",
    [
        (b'"version":"1"', b'"version":"2"', "version '2'"),
        (b'"u3"', b'"i3"', "checksum"),
        (b'"u3"', b'"x3"', "`dtype`"),
        (b'"columns":"96"', b'"columns":"64"', "has the shape"),
        (b'"group_size":"32"', b'"group_size":"00"', "not a size"),
        (b'"zeros"', b'"zeroz"', "has the tensors"),
        (bytes([95, 0, 0, 0]), bytes([94, 0, 0, 0]), "checksum"),
    ],
)
def test_a_damaged_saved_file(tmp_path, old, new, words):
    (tmp_path / "w").write_bytes((GOLDEN / "saved_version_1.safetensors").read_bytes().replace(old, new))
    refused(tmp_path / "w", words, None)
