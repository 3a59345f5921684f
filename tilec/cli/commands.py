"""What the subcommands share: their flags, and how they fail."""

import functools
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from tilec.cli import request
from tilec.errors import UNKNOWN, Error, InternalError, LocatedError
from tilec.targets.target import TARGETS

app = typer.Typer(
    help="Compile, tune and measure tile kernels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def words(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, show_default=False)


Reference = Annotated[
    str, typer.Argument(metavar="FILE.py:KERNEL", help="A kernel or an op. MODULE:KERNEL also works.")
]
Settings = Annotated[
    list[str] | None,
    words(
        "--set",
        "NAME=VALUE",
        f"A dim (default {request.DEFAULT_SIZE}, or {request.DEFAULT_STATIC_SIZE} if static), a scalar (default 1), "
        "a constant, or TENSOR=None.",
    ),
]
DTypes = Annotated[
    list[str] | None,
    words("--dtype", "[TENSOR=]DTYPE", f"For one tensor, or all that declare none (default {request.DEFAULT_DTYPE})."),
]
Transposed = Annotated[list[str] | None, words("--transposed", "TENSOR", "Store its last two axes the other way.")]
Pins = Annotated[list[str] | None, words("--option", "NAME=VALUE", "Pin stages, warps, cluster, schedule or tie.")]
TargetName = Annotated[str, typer.Option("--target", help=f"One of {', '.join(TARGETS)}.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, and not to standard output.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for tools. A failure is JSON too.")]


def command(name: str) -> Callable[[Callable[..., Any]], Any]:
    """Registers a subcommand whose failures are one message, with no traceback.

    What it returns is printed: by `to_dict()` under `--json`. If that has not `passed`, the status is 1.
    """

    def register(function: Callable[..., Any]) -> Any:
        @functools.wraps(function)
        def guarded(**arguments: Any) -> None:
            as_json = arguments.get("as_json", False)
            try:
                # Whatever the user's file prints must not get into the JSON.
                with redirect_stdout(sys.stderr if as_json else sys.stdout):
                    result = function(**arguments)
            except BrokenPipeError:
                raise
            except (Error, OSError) as error:
                if as_json:
                    print(json.dumps({"error": error_data(error)}, indent=2))
                else:
                    label = "internal error (a bug in tilec)" if isinstance(error, InternalError) else "error"
                    print(f"{label}: {error}", file=sys.stderr)
                raise typer.Exit(1) from None
            if result is not None:
                print(json.dumps(result.to_dict(), indent=2) if as_json else result)
            if not getattr(result, "passed", True):
                raise typer.Exit(1)

        return app.command(name)(guarded)

    return register


def error_data(error: Exception) -> dict[str, Any]:
    """Every key is always there. `locations` has the line at fault, then each of its callers."""
    located = error if isinstance(error, LocatedError) else LocatedError(str(error))
    chain = located.location.chain() if located.location and located.location != UNKNOWN else []
    return {
        "kind": type(error).__name__ if isinstance(error, Error) else "OSError",
        "message": str(error),
        "cause": located.cause,
        "hint": located.hint,
        "locations": [{"file": place.file, "line": place.line, "text": place.text} for place in chain],
    }
