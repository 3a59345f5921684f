"""`tilec tune` and `tilec bench`: the subcommands that run a kernel."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from tilec.cli import arrays, request
from tilec.cli.commands import DTypes, Json, Pins, Reference, Settings, Transposed, command, words
from tilec.errors import ArgumentError
from tilec.runtime.entry import Entry
from tilec.runtime.simulation import simulate
from tilec.tuning.results import Tuning, spelled

DEVICE = "cuda"
# The op behind each library function that can be tuned.
TUNABLE = {"matmul": "tilec.ops.products:tunable_matmul"}

Shapes = Annotated[list[str] | None, words("--shape", "M=..,N=..", "Settings for one run. Repeat it for several.")]
Inputs = Annotated[str | None, words("--inputs", "FUNCTION", "Makes the arguments from the dims, and not at random.")]
Budget = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="For tuning each shape.")]
Tolerance = Annotated[float | None, typer.Option(min=0, help="The relative error allowed.", show_default=False)]


class Call(NamedTuple):
    label: str
    entry: Entry
    constants: dict[str, Any]
    make: Callable[[Callable[[], arrays.Maker]], list[Any]]  # given what finds the framework


def _calls(
    loaded: tuple[Entry, dict[str, Any]],
    shapes: list[str] | None,
    settings: list[str] | None,
    dtypes: list[str] | None,
    transposed: list[str] | None,
    pins: list[str] | None,
    inputs: str | None,
) -> list[Call]:
    """Reads every flag before anything runs."""
    kernel, names = loaded
    entry, definition = kernel.with_options(**request.assignments(pins or (), "--option", {})), kernel.definition
    function = request.function_named("--inputs", inputs, names) if inputs else None
    if function and (dtypes or transposed):
        raise ArgumentError("--inputs makes the tensors, so --dtype and --transposed would do nothing")

    def call(given: dict[str, Any]) -> Call:
        stand_ins, constants = request.stand_ins(definition, given, dtypes or (), transposed or ())
        sizes = request.dim_sizes(definition, given)
        # A static dim that has candidates stays open, unless it is given.
        constants = {name: value for name, value in constants.items() if name in given}

        def make(maker: Callable[[], arrays.Maker]) -> list[Any]:
            if function:
                return arrays.made_arguments(definition, function, sizes)
            return arrays.random_arguments(stand_ins, maker())

        needed = {c.name: sizes[c.name] for c in definition.constants if c.name in sizes and not c.candidates}
        return Call(f"{definition.name} {spelled(sizes | given)}".strip(), entry, needed | constants, make)

    common = request.assignments(settings or (), "--set", names)
    return [call(given) for given in request.shapes_from(shapes or (), common, names)]


@dataclass
class Tunings:
    results: list[tuple[str, Tuning]]

    def __str__(self) -> str:
        return "\n\n".join(f"{label}\n{result}" for label, result in self.results)

    def to_dict(self) -> dict[str, Any]:
        return {"version": 1, "results": [{"label": label, **result.to_dict()} for label, result in self.results]}


@command("tune")
def tune(
    kernel: Reference,
    shapes: Shapes = None,
    settings: Settings = None,
    dtypes: DTypes = None,
    transposed: Transposed = None,
    pins: Pins = None,
    inputs: Inputs = None,
    budget: Budget = 60,
    force: Annotated[bool, typer.Option("--force", help="Search again where there is a result.")] = False,
    tolerance: Tolerance = None,
    workers: Annotated[int | None, words("--workers", "COUNT", "Processes that compile (default: the cores).")] = None,
    ray: Annotated[str | None, words("--ray", "ADDRESS", "Compile and time on this Ray cluster.")] = None,
    simulated: Annotated[str | None, words("--simulate", "TARGET", "Check candidates on the simulator.")] = None,
    as_json: Json = False,
) -> Tunings:
    """Time a kernel's candidates on the GPU, and keep the best in its tuning file."""
    from tilec.tuning import autotune

    calls = _calls(request.load(TUNABLE.get(kernel, kernel)), shapes, settings, dtypes, transposed, pins, inputs)
    how = autotune.Settings(budget, force, tolerance=tolerance, workers=workers, ray=ray)
    maker, results = arrays.numpy_maker if simulated else arrays.gpu_maker, []
    with simulate(simulated) if simulated else nullcontext():
        for call in calls:
            results.append((call.label, autotune.tune(call.entry, tuple(call.make(maker)), call.constants, how)))
    return Tunings(results)


@command("bench")
def bench(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="OPERATION|FILE.py:KERNEL",
            help="matmul, attention, softmax, rms_norm, layer_norm or swiglu; or a kernel or an op, with --reference.",
        ),
    ],
    reference: Annotated[str | None, words("--reference", "FUNCTION", "What the kernel computes, in PyTorch.")] = None,
    shapes: Shapes = None,
    settings: Settings = None,
    dtypes: DTypes = None,
    transposed: Transposed = None,
    pins: Pins = None,
    inputs: Inputs = None,
    tuning: Annotated[bool, typer.Option("--tune", help="Tune each shape first, if it has no result.")] = False,
    budget: Budget = 60,
    tolerance: Tolerance = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Timed replays of each entrant.")] = 7,
    rest: Annotated[float, typer.Option(metavar="SECONDS", min=0, max=60, help="Before each replay.")] = 0.05,
    plot: Annotated[Path | None, words("--plot", "OUT.svg", "Also draw the ratios.")] = None,
    as_json: Json = False,
) -> Any:
    """Check a library operation or your kernel, then time it beside cuBLAS, cuDNN, hipBLASLt or PyTorch."""
    from tilec.bench import racing, report
    from tilec.bench.plot import svg
    from tilec.tuning import autotune

    if plot and (plot.suffix.lower() != ".svg" or not plot.absolute().parent.is_dir()):
        raise ArgumentError(f"--plot needs a name that ends in .svg, in a folder that exists, not {plot}")
    if math.isnan(rest):
        raise ArgumentError("--rest must be a number of seconds")
    how = autotune.Settings(budget) if tuning else None
    if ":" not in subject:
        if reference or pins or inputs:
            raise ArgumentError("--reference, --option and --inputs are for a kernel named as FILE.py:KERNEL")
        problems = _library(subject, shapes or [], settings or [], dtypes or [], transposed or [], how)
    elif reference:
        loaded = request.load(subject)
        function = request.function_named("--reference", reference, loaded[1])
        problems = _kernel(_calls(loaded, shapes, settings, dtypes, transposed, pins, inputs), function, how)
    else:
        raise ArgumentError("a kernel is checked before it is timed: name its formula in PyTorch with --reference")

    def tolerating(problem: racing.Problem) -> racing.Problem:
        problem.tolerance = problem.tolerance if tolerance is None else tolerance
        return problem

    measured = report.measure(map(tolerating, problems), DEVICE, rounds, rest)
    if plot:
        plot.write_text(svg(measured), encoding="utf-8")
    return measured


def _library(
    name: str, shapes: list[str], settings: list[str], dtypes: list[str], transposed: list[str], how: Any
) -> Iterator[Any]:
    from tilec.bench import library, racing
    from tilec.tuning import autotune

    common = request.assignments(settings, "--set", {})
    rows = [library.settings_for(name, given) for given in request.shapes_from(shapes, common, {})]
    types = [request.dtype_named(word) for word in dtypes or [request.DEFAULT_DTYPE]]
    if how and name not in TUNABLE:
        raise ArgumentError(f"{name} picks its own tiles: --tune is for {', '.join(TUNABLE)}, and for your kernels")
    torch = racing.torch_with_gpu()

    def problem(given: dict[str, Any], dtype: Any) -> Any:
        made = library.library_problem(name, given, library.Arrays(torch, DEVICE, dtype, transposed))
        if how:
            autotune.tune(request.load(TUNABLE[name])[0], tuple(made.make()), {}, how)
        return made

    return (problem(given, dtype) for dtype in types for given in rows)


def _kernel(calls: list[Call], reference: Callable[..., Any], how: Any) -> Iterator[Any]:
    from tilec.bench import kernels, racing
    from tilec.tuning import autotune

    for call in calls:
        make = partial(call.make, lambda: arrays.torch_maker(racing.torch_with_gpu(), DEVICE))
        if how:
            autotune.tune(call.entry, tuple(make()), call.constants, how)
        yield kernels.kernel_problem(call.label, call.entry, call.constants, make, reference)
