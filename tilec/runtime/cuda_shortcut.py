"""The end of a kernel's shortcut: from addresses and scalars to the CUDA driver, through memory laid out in advance."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from tilec.generated import Source
from tilec.plan import Expr, TensorMap
from tilec.runtime import cuda
from tilec.runtime.launcher import FORMATS, Launcher, Leaf, Leaves, varies
from tilec.runtime.shortcuts import current_stream

_MAP_ALIGNMENT = 128
# CUlaunchConfig: the grid, the block and the shared bytes; the stream; the attributes and their count.
_CONFIG = struct.Struct("=7I4xQQI4x")
_GRID_END, _STREAM_START, _STREAM_END = 4, 32, 40


def _leaf(expression: Expr) -> Leaf | None:
    return (expression.kind, expression.detail) if expression.kind in ("address", "scalar") else None


def _moves_only(recipe: TensorMap) -> bool:
    """Whether launches differ only in the map's address, which is a tensor's."""
    return recipe.address.kind == "address" and not varies(*recipe.sizes, *recipe.strides)


def write_launch(source: Source, launcher: Launcher, leaves: Leaves, names: Mapping[Leaf, str], given: str) -> None:
    """`leaves` are one call's. `names` has a variable for each that varies, and `given` is an expression for all."""
    driver, function, parameters = launcher.driver, launcher.function, launcher.plan.parameters
    assert isinstance(driver, cuda.CudaDriver)
    if not launcher.grid_varies and not launcher.blocks(leaves):
        return
    calls, first = cuda.direct_calls(), [encode(leaves) for encode in launcher.encoders]
    changing: dict[int, tuple[str, str]] = {}  # a format and a value
    moved: dict[int, str] = {}
    for i, parameter in enumerate(parameters):
        if isinstance(parameter, TensorMap):
            if _moves_only(parameter):
                moved[i] = names["address", parameter.address.detail]
                continue
        elif not varies(parameter):
            continue
        elif (leaf := _leaf(parameter)) and parameter.dtype.name in FORMATS:
            changing[i] = FORMATS[parameter.dtype.name], names[leaf]
            continue
        changing[i] = f"{len(first[i])}s", f"{source.value(launcher.encoders[i])}({given})"

    # One `pack_into` writes the configuration and the parameters that change. The others follow, each aligned.
    sizes = function.threads, 1, 1, function.shared_bytes
    config = _CONFIG.pack(0, 1, 1, *sizes, 0, calls.overlap if function.overlaps else 0, function.overlaps)
    formats = [f"I{_STREAM_START - _GRID_END}sQ{_CONFIG.size - _STREAM_END}s", *(f for f, _ in changing.values())]
    offsets = dict(zip(changing, accumulate(struct.calcsize("=" + part) for part in formats)))
    head = struct.Struct("=" + "".join(formats))
    image = bytearray(head.size)
    for i in range(len(parameters)):
        if i not in changing:
            image += bytes(-len(image) % _MAP_ALIGNMENT)
            offsets[i] = len(image)
            image += first[i]
    make = partial(_block, bytes(image), [offsets[i] for i in range(len(parameters))], list(moved))

    if launcher.grid_varies:
        source.add(f"blocks = {source.value(launcher.blocks)}({given})", "if not blocks: return True")
    blocks = "blocks" if launcher.grid_varies else source.value(launcher.blocks(leaves))
    between, after = source.value(config[_GRID_END:_STREAM_START]), source.value(config[_STREAM_END:])
    values = [blocks, between, current_stream(source, driver.ordinal), after, *(v for _, v in changing.values())]
    spare, refuse = source.value([]), source.value(cuda.refuse)
    move, moves = source.value(calls.move_map), moved.items()
    chosen = f"{source.value(cuda)}.cuda_driver({source.value(driver.ordinal)})"
    source.add(
        f"if {chosen} is not {source.value(driver)}: return False",
        # A block is out of the list while it is in use, so each thread that is launching has its own.
        f"try: block = {spare}.pop()",
        f"except IndexError: block = {source.value(make)}()",
        f"memory, config, pointers, context, to_context, {''.join(f'map{i}, ' for i in moved)}= block",
        f"{source.value(head.pack_into)}(memory, 0, {', '.join(values)})",
        f"{source.value(calls.get_context)}(to_context)",
        f"foreign = context.value != {source.value(driver.context_address)}",
        f"if foreign: {source.value(driver.enter)}()",
        "try:",
        *(f"    if status := {move}(map{i}, {p}): {refuse}('cuTensorMapReplaceAddress', status)" for i, p in moves),
        f"    status = {source.value(calls.launch)}(config, {source.value(_pointer(function.handle))}, pointers, None)",
        "finally:",
        f"    if foreign: {source.value(driver.leave)}()",
        f"{spare}.append(block)",
        f"if status: {refuse}('cuLaunchKernelEx', status)",
    )


def _pointer(handle: Any) -> Any:
    return ctypes.c_void_p.from_param(int(handle))


def _block(image: bytes, offsets: Sequence[int], maps: Sequence[int]) -> tuple:
    """Memory for one launch at a time, and references into it, which ctypes passes without converting them."""
    room = ctypes.create_string_buffer(len(image) + _MAP_ALIGNMENT)
    start = -ctypes.addressof(room) % _MAP_ALIGNMENT
    memory, base = memoryview(room).cast("B")[start : start + len(image)], ctypes.addressof(room) + start
    memory[:] = image
    pointers, context = (ctypes.c_void_p * len(offsets))(*(base + offset for offset in offsets)), ctypes.c_void_p()
    references = ctypes.byref(room, start), ctypes.byref(pointers), context, ctypes.byref(context)
    return memory, *references, *(base + offsets[i] for i in maps)
