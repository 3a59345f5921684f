"""The files through which a library is used: its header, and what tells CMake and pkg-config about it.

They follow from the names and the signatures alone, so retuning never changes them.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from tilec.aot.expressions import scalar_type
from tilec.aot.function import Function, Operand
from tilec.aot.routes import Status
from tilec.runtime.library import MOST_AXES

OWN_NAMES = ("context", "tensor", "status", "open", "close", "message")
_MEANINGS = {
    Status.OK: "the work is on the stream",
    Status.NULL_POINTER: "an argument, or its data, is NULL",
    Status.BAD_SHAPE: "a rank or a size does not fit the signature, or is not one that was built",
    Status.BAD_LAYOUT: "elements are misaligned, or a written tensor may overlap something",
    Status.BAD_WORKSPACE: "the workspace is short or misaligned",
    Status.REFUSED: "a condition of the kernel or the op does not hold",
    Status.NO_DRIVER: "the driver is missing or too old",
    Status.BAD_DEVICE: "there is no such GPU, or no code for it",
    Status.DRIVER_ERROR: "the driver failed, perhaps with part of the work on the stream",
}


def symbols(library: str, functions: Sequence[str]) -> list[str]:
    names = [*OWN_NAMES, *functions, *(f"{function}_workspace" for function in functions)]
    macros = ["H", *(status.name for status in Status)]
    return [*(f"{library}_{name}" for name in names), *(f"{library.upper()}_{name}" for name in macros)]


def declarations(library: str, function: Function, names: Sequence[str]) -> list[str]:
    """Of the function's own parameters."""
    types = [
        f"const {library}_tensor* " if isinstance(parameter, Operand) else f"{scalar_type(parameter.dtype)} "
        for parameter in function.parameters
    ]
    return [type_ + name for type_, name in zip(types, names)]


def _comment(text: str) -> str:
    """A name can be a keyword or a macro in C, so parameters are named in comments."""
    return "/* " + re.sub(r"[*]/|/[*]|[?]|[\\]", " ", text.encode("ascii", "namereplace").decode()) + " */"


def _prototypes(library: str, function: Function) -> str:
    described = []
    for parameter in function.parameters:
        text = parameter.name
        if isinstance(parameter, Operand):
            annotation = parameter.parameter.annotation
            storage = "" if parameter.storage == "plain" else f"{parameter.storage} "
            shape = ", ".join(map(str, annotation.sizes))
            text += f": {annotation.access} {storage}{parameter.dtype} [{shape}]"
        described.append(_comment(text))
    own = declarations(library, function, described)
    named = declarations(library, function, [_comment(parameter.name) for parameter in function.parameters])

    def prototype(suffix: str, parameters: list[str], rest: str) -> str:
        listed = ",\n    ".join([f"const {library}_context *context", *parameters, rest])
        return f"{library}_status {library}_{function.name}{suffix}(\n    {listed});\n"

    call = prototype("", own, "void *workspace, size_t workspace_bytes, void *stream")
    return call + prototype("_workspace", named, "size_t *bytes")


def header(library: str, functions: Sequence[Function]) -> str:
    statuses = "\n".join(
        f"    {library.upper()}_{status.name} = {status.value}{',' * (status != max(Status))} /* {meaning} */"
        for status, meaning in _MEANINGS.items()
    )
    prototypes = "\n".join(_prototypes(library, function) for function in functions)
    return f"""\
/* Made by `tilec build`. */
#ifndef {library.upper()}_H
#define {library.upper()}_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

typedef enum {library}_status {{
{statuses}
}} {library}_status;

/* The code for one GPU. Any number of threads may use it at once. */
typedef struct {library}_context {library}_context;

/* `data` is the device address of element 0. Strides count elements: bytes if packed, and words if prepacked. */
typedef struct {library}_tensor {{
    void *data;
    int64_t rank;
    int64_t shape[{MOST_AXES}];
    int64_t strides[{MOST_AXES}];
}} {library}_tensor;

/* Loads the driver and all the code for a device. On a failure, *context is NULL. */
{library}_status {library}_open(int device, {library}_context **context);

/* Call it once no stream and no graph has work of this context's. NULL is allowed. */
void {library}_close({library}_context *context);

/* Why this thread's last failure happened. */
const char *{library}_message(void);

/* Each function puts work on `stream`, a CUstream, cudaStream_t or hipStream_t, and returns. It never allocates,
   waits or loads code. Its `_workspace` twin gives enough bytes for those shapes, strides and scalars, and does not
   read `data`. A workspace is device memory on a 16-byte boundary, with any contents, and may be NULL if none is
   needed. It must overlap no argument, and serves one stream at a time. */

{prototypes}
#ifdef __cplusplus
}}
#endif

#endif
"""


def cmake_package(library: str) -> str:
    """Paths are found from the file's own, so the folder may be moved."""
    targets = [
        f"""\
if(NOT TARGET {library}::{kind})
  add_library({library}::{kind} {kind.upper()} IMPORTED)
  set_target_properties({library}::{kind} PROPERTIES
    IMPORTED_LOCATION "${{_{library}_root}}/lib/lib{library}.{suffix}"
    {extra}
    INTERFACE_INCLUDE_DIRECTORIES "${{_{library}_root}}/include")
endif()
"""
        for kind, suffix, extra in (
            ("static", "a", 'INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}"'),
            ("shared", "so", f'IMPORTED_SONAME "lib{library}.so"'),
        )
    ]
    root = f'get_filename_component(_{library}_root "${{CMAKE_CURRENT_LIST_DIR}}/../../.." ABSOLUTE)\n'
    return "".join([root, *targets, f"unset(_{library}_root)\n"])


def pkg_config(library: str) -> str:
    return f"""\
prefix=${{pcfiledir}}/../..

Name: {library}
Description: GPU kernels built by tilec
Version: 1
Cflags: -I${{prefix}}/include
Libs: -L${{prefix}}/lib -l{library}
Libs.private: -ldl
"""
