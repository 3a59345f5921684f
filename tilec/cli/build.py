"""`tilec build`."""

from pathlib import Path
from typing import Annotated

import typer

from tilec.cli import request
from tilec.cli.commands import command


@command("build")
def build(
    manifest: Annotated[Path, typer.Argument(metavar="MANIFEST.toml", help="Names the functions and the targets.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=1024, help="Processes that compile (default: one a core).")
    ] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Compile on this Ray cluster instead.")] = None,
) -> str:
    """Build a header and libraries for C and C++. No GPU is needed."""
    from tilec.aot.build import build_library
    from tilec.aot.manifest import read_manifest
    from tilec.tuning.workers import default_count

    read = read_manifest(manifest, request.execute)
    codes = build_library(read, output, default_count() if jobs is None else jobs if jobs > 1 else 0, ray).values()
    cached = sum(code.cached for code in codes)
    work = f"{len(codes) - cached} compiled, {cached} cached"
    return f"{output}: {len(codes)} kernels for {', '.join(read.targets)} ({work})"
