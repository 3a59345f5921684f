"""The `tilec` command's subcommands."""

import importlib.metadata
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from tilec.cli import build, measuring, request  # noqa: F401 (a module registers its subcommands)
from tilec.cli.commands import (
    DTypes,
    Json,
    Output,
    Pins,
    Reference,
    Settings,
    TargetName,
    Transposed,
    app,
    command,
    words,
)
from tilec.errors import ArgumentError, DeviceError
from tilec.runtime import cuda, hip
from tilec.runtime.op import CompiledOp
from tilec.targets.target import TARGETS, target_named

__all__ = ["app"]

EMIT_HELP = "ptx or amdgcn, cubin or hsaco, or the name of a stage for its IR."


@command("demo")
def demo() -> None:
    """Run a GEMM (on the GPU beside cuBLAS, or else in the interpreter), compile it for sm_90a, and explain it."""
    from tilec.cli.demo import run_demo

    run_demo()


@command("compile")
def compile_(
    kernel: Reference,
    settings: Settings = None,
    dtypes: DTypes = None,
    transposed: Transposed = None,
    pins: Pins = None,
    target: TargetName = "sm_90a",
    emit: Annotated[str | None, typer.Option(help=f"{EMIT_HELP} The default is the assembly.")] = None,
    output: Output = None,
) -> None:
    """Compile a kernel to PTX, a cubin, or any stage's IR. No GPU is needed."""
    _write(_product(_compiled(kernel, settings, dtypes, transposed, pins, target), emit), output)


@command("explain")
def explain(
    kernel: Reference,
    settings: Settings = None,
    dtypes: DTypes = None,
    transposed: Transposed = None,
    pins: Pins = None,
    target: TargetName = "sm_90a",
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Also draw schedules and layouts on a page.")] = None,
    as_json: Json = False,
) -> Any:
    """Say what the compiler chose for a kernel and why, by source line."""
    compiled = _compiled(kernel, settings, dtypes, transposed, pins, target)
    if html:
        from tilec.report.page import render

        html.write_text(render(_only_kernel(compiled, "--html")), encoding="utf-8")
    return compiled.explain()


@command("opt")
def opt(
    file: Annotated[str, typer.Argument(metavar="FILE", help="IR text, or - for standard input.")],
    passes: Annotated[list[str] | None, words("--pass", "NAME", "Run just these passes, in the order given.")] = None,
    after: Annotated[str | None, words("--after", "STAGE", "The text is this stage's IR: carry on from it.")] = None,
    pins: Pins = None,
    target: TargetName = "sm_90a",
    emit: Annotated[str | None, typer.Option(help=f"With --after: {EMIT_HELP} The default is the assembly.")] = None,
    output: Output = None,
) -> None:
    """Verify IR text, run passes on it, or carry on to PTX from an edited stage."""
    from tilec.compiler import FIRST_STAGE, PASSES, compile_kernel
    from tilec.ir.parser import parse_kernel
    from tilec.ir.printer import print_kernel
    from tilec.ir.verifier import verify
    from tilec.passes.context import Context

    if (passes and after) or (emit and not after):
        raise ArgumentError("give either --pass, which prints IR, or --after with --emit")
    _check_choice("--after", after, [None, FIRST_STAGE, *PASSES])
    for name in passes or ():
        _check_choice("--pass", name, list(PASSES))
    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    kernel = parse_kernel(data.decode(errors="replace"), "<stdin>" if file == "-" else file)
    chip, options = target_named(target), request.options_from(pins or ())
    if after:
        _write(_product(compile_kernel(kernel, chip, options, after=after), emit), output)
        return
    context = Context(chip, options)
    for name in passes or ():
        PASSES[name](kernel, context)
        verify(kernel)
    _write(print_kernel(kernel), output)


@command("info")
def info() -> None:
    """Show the versions, the assembler, the GPUs, the targets and the stages."""
    from tilec.compiler import FIRST_STAGE, PASSES
    from tilec.targets.toolchain import find_ptxas

    rows: dict[str, Callable[[], str]] = {
        "tilec": lambda: importlib.metadata.version("tilec"),
        "python": platform.python_version,
        "ptxas": find_ptxas,
        "gpus": _gpus,
        "amd gpus": _amd_gpus,
        "targets": lambda: ", ".join(TARGETS),
        "stages": lambda: ", ".join([FIRST_STAGE, *PASSES]),
    }
    for label, find in rows.items():
        try:
            value = find()
        except (DeviceError, importlib.metadata.PackageNotFoundError) as error:
            value = f"none: {error}"
        print(f"{label:9}{value}")


def _gpus() -> str:
    drivers = [cuda.cuda_driver(ordinal) for ordinal in range(cuda.device_count())]
    lines = [
        f"{d.name}: {d.processors} SMs, target {d.target.name}, CUDA {d.version // 1000}.{d.version % 1000 // 10}"
        for d in drivers
    ]
    return ("\n" + " " * 9).join(lines) or "none"


def _amd_gpus() -> str:
    drivers = [hip.hip_driver(ordinal) for ordinal in range(hip.device_count())]
    return ("\n" + " " * 9).join(f"{d.name}: {d.processors} CUs, target {d.target.name}" for d in drivers) or "none"


def _compiled(
    reference: str,
    settings: list[str] | None,
    dtypes: list[str] | None,
    transposed: list[str] | None,
    pins: list[str] | None,
    target: str,
) -> Any:
    kernel, names = request.load(reference)
    given = request.assignments(settings or (), "--set", names)
    args, constants = request.stand_ins(kernel.definition, given, dtypes or (), transposed or ())
    pinned = kernel.with_options(**request.assignments(pins or (), "--option", {}))
    return pinned.compile(*args, target=target, **constants)


def _only_kernel(compiled: Any, flag: str) -> Any:
    if not isinstance(compiled, CompiledOp):
        return compiled
    if len(compiled.kernels) != 1:
        raise ArgumentError(f"{flag} needs one kernel, and {compiled.name} launches {len(compiled.kernels)}: name one")
    return compiled.kernels[0]


def _check_choice(flag: str, choice: str | None, choices: list) -> None:
    if choice not in choices:
        raise ArgumentError(f"{flag} takes one of {', '.join(filter(None, choices))}, not {choice!r}")


def _product(compiled: Any, emit: str | None) -> str | bytes:
    amd = TARGETS[getattr(compiled.target, "name", compiled.target)].vendor == "amd"
    text, binary = ("amdgcn", "hsaco") if amd else ("ptx", "cubin")
    if emit == binary:
        return _only_kernel(compiled, f"--emit {binary}").binary
    if emit in (text, None):
        return compiled.asm
    _check_choice("--emit", emit, [text, binary, *compiled.stages])
    return compiled.stages[emit]


def _write(product: str | bytes, output: Path | None) -> None:
    if output:
        output.write_bytes(product if isinstance(product, bytes) else product.encode())
    elif isinstance(product, bytes):
        raise ArgumentError("a cubin or hsaco is binary: give it a file with --output")
    else:
        print(product.rstrip("\n"))
