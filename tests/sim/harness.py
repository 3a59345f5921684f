"""Launches PTX on the simulator with NumPy arrays as arguments."""

import re
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16

from tilec.sim.device import Device, Region

DATA = Path(__file__).with_name("data")
GEMM_SHARED = 4 * 49152 + 32768 + 128


def aligned(values, dtype=None):
    """A copy whose address is a multiple of 128."""
    values = np.asarray(values, dtype)
    room = np.zeros(values.nbytes + 128, np.uint8)
    array = room[-room.ctypes.data % 128 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return array


def tensor_map(array, box, swizzle=0, element_type=None):
    """`box` has the axes in NumPy's order."""
    sizes, strides = array.shape[::-1], array.strides[-2::-1] if array.ndim > 1 else ()
    encode = Device("sm_90a").encode_tensor_map
    return encode(array.itemsize, array.ctypes.data, sizes, strides, box[::-1], swizzle, element_type), array


def launch(text, *arguments, blocks=1, threads=32, shared=0, seed=0, target="sm_90a"):
    """An argument is an array, a NumPy scalar or a `tensor_map`. Arrays are named a, b, c by position."""
    device, parameters, regions = Device(target, seed), [], []
    for name, argument in zip("abcdefghijklmnopqrstuvwxyz", arguments):
        if isinstance(argument, np.generic):
            parameters.append(argument.tobytes())
            continue
        data, array = argument if isinstance(argument, tuple) else (np.uint64(argument.ctypes.data).tobytes(), argument)
        parameters.append(data)
        regions.append(
            Region(name, array.ctypes.data, array.shape, array.strides, array.itemsize, array.flags.writeable)
        )
    device.launch(device.load(text), blocks, threads, shared, parameters, regions)
    return device


def run(body, *arguments, directives="", header="", target="sm_90a", shared=4096, **options):
    """Runs statements as a kernel whose line n of `kernel.py` is their line n.

    %a, %b, ... hold the arguments (a tensor map's address); %t and %k the thread and the block; %s the shared base;
    %at and %bt the address of this thread's word in the first two arrays, and %st in shared memory.
    """
    parameters, start = [], []
    for name, argument in zip("abcdefgh", arguments):
        if isinstance(argument, tuple):
            parameters.append(f".param .align 64 .b8 {name}[128]")
            start.append(f".reg .b64 %{name}; mov.u64 %{name}, {name}; cvta.param.u64 %{name}, %{name};")
        else:
            parameters.append(f".param .b64 {name}")
            start.append(f".reg .b64 %{name}, %{name}t; ld.param.b64 %{name}, [{name}];")
            start.append(f"mad.wide.u32 %{name}t, %t, 4, %{name};")
    lines = [f".loc 1 {number} 0\n{line}" for number, line in enumerate(body.strip("\n").split("\n"), 1)]
    text = f"""
        .version 8.4
        .target {target}
        .address_size 64
        .file 1 "kernel.py"
        .extern .shared .align 1024 .b8 smem[];
        {header}
        .visible .entry test({", ".join(parameters)}) {directives} {{
        .reg .pred %p<16>, %first; .reg .b16 %h<16>; .reg .b32 %r<200>, %t, %k, %s, %st; .reg .b64 %d<16>;
        mov.u32 %t, %tid.x; mov.u32 %k, %ctaid.x; mov.u32 %s, smem; mad.lo.u32 %st, %t, 4, %s;
        setp.eq.u32 %first, %t, 0;
        {" ".join(start)}
    """
    text = re.sub(r"\{%r(\d+)\.\.(\d+)\}", _registers, text + "\n".join(lines) + "\nret;\n}\n")
    return launch(text, *arguments, target=target, shared=shared, **options)


def _registers(found):
    """`{%r2..5}` stands for `{%r2, %r3, %r4, %r5}`."""
    return "{" + ", ".join(f"%r{index}" for index in range(int(found[1]), int(found[2]) + 1)) + "}"


def handwritten_gemm(text, m, n, k, blocks, b_is_kn=False, seed=0):
    """Runs one of the hand-written GEMMs, and gives its result and NumPy's."""
    rng = np.random.default_rng(0)
    a, b = (aligned(rng.integers(-3, 4, shape), bfloat16) for shape in ((m, k), (k, n) if b_is_kn else (n, k)))
    a.flags.writeable = b.flags.writeable = False
    c = aligned(np.full((m, n), np.nan), bfloat16)
    maps = tensor_map(a, (128, 64), 128), tensor_map(b, (64, 64), 128), tensor_map(c, (64, 64), 128)
    counts = np.uint32([m // 128, n // 256, k // 64])
    launch(text, *maps, c, *counts, blocks=blocks, threads=384, shared=GEMM_SHARED, seed=seed)
    return c, (a.astype(np.float32) @ (b if b_is_kn else b.T).astype(np.float32)).astype(bfloat16)
