"""Writes golden/: one small checkpoint for each format, packed and unpacked by that format's own package.

Each folder's expected.safetensors holds the package's own reading of the checkpoint, and in its metadata the package's
name and version. Configurations that no package here writes without a whole model are typed in below. This script
imports nothing of tilec. It needs PyTorch on the CPU, and runs twice:

    pip install auto-round autoawq compressed-tensors nvidia-modelopt torchao transformers
    python make_golden.py
    pip install --no-deps --target old compressed-tensors==0.10.2
    PYTHONPATH=old python make_golden.py old
"""

import importlib.util
import json
import sys
import types
from importlib.metadata import version
from pathlib import Path

import torch
from safetensors.torch import save_file

GOLDEN = Path(__file__).parent / "golden"
LAYER = "model.layers.0.mlp.up_proj"
N, K = 32, 96


def weights(rows=N, columns=K, dtype=torch.float16):
    """Rows and groups differ in size and in mean, so that a misplaced scale or zero point shows."""
    sizes, means = torch.rand(2, rows, columns // 16).repeat_interleave(16, 2)
    return ((torch.randn(rows, columns) + 2 * means - 1) * (0.01 + 0.1 * sizes)).to(dtype)


def write(case, packages, config, tensors, expected, joint=".", step=1):
    folder = GOLDEN / case
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"quantization_config": config}, sort_keys=True) + "\n")
    named = {f"{LAYER}{joint}{name}": tensor.detach().contiguous() for name, tensor in tensors.items()}
    save_file(named, folder / "model.safetensors")
    made_by = ", ".join(f"{package} {version(package)}" for package in packages.split())
    sample = {"weight": expected.detach()[::step, ::step].contiguous()}
    save_file(sample, folder / "expected.safetensors", {"made_by": made_by, "step": str(step)})
    print(case, "by", made_by)


def linear_and_grid(bits, group_size, symmetric=False):
    linear = torch.nn.Linear(K, N, bias=False, dtype=torch.float16)
    linear.weight.data = weights()
    groups = linear.weight.data.float().reshape(N, -1, K if group_size == -1 else group_size)
    low, high = groups.amin(2).clamp(max=0), groups.amax(2).clamp(min=0)
    scales = ((high - low) / (2**bits - 1) * 1.1).half()
    zeros = torch.full_like(low, 2 ** (bits - 1)) if symmetric else (-low / scales).round()
    return linear, scales, zeros.int()


def gptq(case, bits, group_size, checkpoint_format, symmetric=False, act_order=False):
    from auto_round_extension.torch import qlinear_torch, qlinear_torch_zp

    module = qlinear_torch_zp if checkpoint_format == "gptq" else qlinear_torch
    linear, scales, zeros = linear_and_grid(bits, group_size, symmetric)
    layer = module.QuantLinear(bits, group_size, K, N, bias=False, g_idx=True)
    layer.device = "cpu"
    layer.pack(linear, scales, zeros, None, "cpu")
    if act_order:  # auto-round reads such files, but does not search for an order
        layer.g_idx = layer.g_idx[torch.randperm(K)]
    config = {"quant_method": "gptq", "bits": bits, "group_size": group_size, "sym": symmetric, "desc_act": act_order}
    config["checkpoint_format"] = checkpoint_format
    write(case, "auto-round", config, layer.state_dict(), layer(torch.eye(K, dtype=torch.float16)).T)


def awq():
    # The package's own __init__ imports every model that it knows, which today's transformers no longer has.
    sys.modules["awq"] = importlib.util.module_from_spec(importlib.util.find_spec("awq"))
    from awq.modules.linear.gemm import WQLinear_GEMM
    from awq.utils.packing_utils import dequantize_gemm

    linear, scales, zeros = linear_and_grid(4, 32)
    layer = WQLinear_GEMM.from_linear(linear, 4, 32, scales=scales.T.contiguous(), zeros=zeros.T.contiguous())
    expected = dequantize_gemm(layer.qweight, layer.qzeros, layer.scales, 4, 32).T
    config = {"quant_method": "awq", "bits": 4, "group_size": 32, "version": "gemm", "zero_point": True}
    write("awq", "autoawq", config, layer.state_dict(), expected)


def compressed(case, name, shape=(N, K), step=1, old=False, **settings):
    from compressed_tensors.compressors import BaseCompressor
    from compressed_tensors.quantization import QuantizationArgs, QuantizationConfig, QuantizationScheme
    from compressed_tensors.quantization.lifecycle.forward import fake_quantize
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam

    arguments = QuantizationArgs(**settings)
    scheme = QuantizationScheme(targets=["Linear"], weights=arguments)
    weight = weights(*shape, torch.bfloat16)
    state, groups = {"weight": weight}, weight.reshape(shape[0], -1, arguments.group_size or shape[1])
    if settings["strategy"] == "block":
        padded = torch.nn.functional.pad(weight, (0, -shape[1] % 128, 0, -shape[0] % 128))
        groups = padded.unfold(0, 128, 128).unfold(1, 128, 128).flatten(2)
    if settings["strategy"] == "tensor":
        groups = weight.reshape(1, -1)
    if settings["strategy"] == "tensor_group":
        state["weight_global_scale"] = generate_gparam(weight.min(), weight.max())
    scale, zero = calculate_qparams(groups.amin(-1), groups.amax(-1), arguments, state.get("weight_global_scale"))
    state |= {"weight_scale": scale, "weight_zero_point": zero}
    compressor = BaseCompressor.get_value_from_registry(name)
    if old:
        order = (torch.arange(shape[1]) // 32)[torch.randperm(shape[1])].int() if arguments.actorder else None
        stored = compressor().compress_weight(weight, scale, arguments, zero, order) | {"weight_scale": scale}
        stored |= {} if order is None else {"weight_g_idx": order}
        # That version cannot unpack zero points, so this is its quantiser's account of what it packed.
        expected = fake_quantize(weight, scale, zero, arguments, order)
    else:
        stored = compressor.compress(state, scheme)
        expected = compressor.decompress(stored, scheme)["weight"]
    config = QuantizationConfig(config_groups={"group_0": scheme}, format=name).model_dump(mode="json")
    write(case, "compressed-tensors", config, stored, expected, step=step)


def gpt_oss():
    """transformers can quantise only on a GPU, so torchao packs and transformers reads."""
    from torchao.prototype.mx_formats.mx_tensor import to_mx
    from transformers import Mxfp4Config
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    scales, data = to_mx(weights(48, K, torch.bfloat16), torch.float4_e2m1fn_x2, 32)
    blocks, scales = data.view(torch.uint8).reshape(3, 16, -1, 16), scales.view(torch.uint8).reshape(3, 16, -1)
    expected = convert_moe_packed_tensors(blocks, scales).transpose(1, 2).reshape(48, K)
    tensors = {"blocks": blocks, "scales": scales}
    write("gpt_oss", "torchao transformers", Mxfp4Config().to_dict(), tensors, expected, joint="_")


def modelopt():
    from modelopt.torch.quantization.qtensor.nvfp4_tensor import NVFP4QTensor

    packed, scale, overall = NVFP4QTensor.quantize(weights(dtype=torch.bfloat16), 16)
    expected = packed.dequantize(torch.float32, scale=scale, double_scale=overall, block_sizes={-1: 16})
    tensors = {"weight": packed._quantized_data, "weight_scale": scale, "weight_scale_2": overall}
    write("modelopt_nvfp4", "nvidia-modelopt", {"quant_method": "modelopt", "quant_algo": "NVFP4"}, tensors, expected)


def deepseek():
    from transformers import FineGrainedFP8Config
    from transformers.integrations.finegrained_fp8 import Fp8Dequantize, Fp8Quantize

    owner = types.SimpleNamespace(quantization_config=FineGrainedFP8Config())
    stored = Fp8Quantize(owner).convert({"x.weight": weights(256, 256, torch.bfloat16)})
    expected = Fp8Dequantize(owner)._dequantize_one(stored["x.weight"], stored["x.weight_scale_inv"])
    tensors = {name.removeprefix("x."): tensor for name, tensor in stored.items()}
    write("deepseek_fp8", "transformers", owner.quantization_config.to_dict(), tensors, expected, step=7)


def mx_scale_rules():
    """Not a checkpoint: torchao's MXFP4 under each rule, for `ops.quantize`."""
    from torchao.prototype.mx_formats.config import ScaleCalculationMode
    from torchao.prototype.mx_formats.mx_tensor import to_mx

    weight = weights(dtype=torch.bfloat16)
    weight[:12, 0] = torch.tensor([1, 1.5, 1.75, 2])[:, None].mul(torch.tensor([1, 1 - 2**-7, -1 - 2**-7])).flatten()
    tensors = {"weight": weight}
    for rule in ScaleCalculationMode:
        scales, data = to_mx(weight, torch.float4_e2m1fn_x2, 32, rule)
        tensors |= {f"{rule.value}.scales": scales.view(torch.uint8), f"{rule.value}.bytes": data.view(torch.uint8)}
    save_file(tensors, GOLDEN / "mx_scale_rules.safetensors", {"made_by": f"torchao {version('torchao')}"})


def main():
    torch.manual_seed(0)
    grouped = {"strategy": "group", "group_size": 32}
    if sys.argv[1:] == ["old"]:
        compressed(
            "compressed_u3_padded", "pack-quantized", (20, 320), old=True, num_bits=3, symmetric=False, **grouped
        )
        compressed("compressed_i4_act_order", "pack-quantized", old=True, num_bits=4, actorder="group", **grouped)
        return
    gptq("gptq_u4", 4, 32, "gptq")
    gptq("gptq_u3_act_order", 3, 32, "gptq", act_order=True)
    gptq("gptq_i8_rows", 8, -1, "gptq", symmetric=True)
    gptq("gptq_v2_u2", 2, 32, "gptq_v2")
    gptq("gptq_v2_i4_act_order", 4, 32, "gptq_v2", symmetric=True, act_order=True)
    awq()
    compressed("compressed_i4", "pack-quantized", num_bits=4, **grouped)
    compressed("compressed_u5", "pack-quantized", (21, K), num_bits=5, symmetric=False, **grouped)
    compressed("compressed_u8_rows", "pack-quantized", num_bits=8, symmetric=False, strategy="channel")
    fp4, fp8 = {"num_bits": 4, "type": "float"}, {"num_bits": 8, "type": "float"}
    scales = {"scale_dtype": torch.float8_e4m3fn}
    compressed("compressed_nvfp4", "nvfp4-pack-quantized", strategy="tensor_group", group_size=16, **fp4, **scales)
    compressed("compressed_mxfp4", "mxfp4-pack-quantized", scale_dtype=torch.uint8, **fp4, **grouped)
    compressed("compressed_fp8_tensor", "float-quantized", strategy="tensor", **fp8)
    compressed("compressed_fp8_rows", "float-quantized", strategy="channel", **fp8)
    compressed(
        "compressed_fp8_blocks", "float-quantized", (136, 144), 3, strategy="block", block_structure=[128] * 2, **fp8
    )
    gpt_oss()
    modelopt()
    deepseek()
    mx_scale_rules()


if __name__ == "__main__":
    main()
