"""Runs a printed case in the interpreter, after each pass, and on an engine, and says where they first differ."""

import hashlib
import re
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tilec import dtypes, tile
from tilec.formats.streams import words_for
from tilec.interpreter.run import interpret
from tilec.ir.ops import Tensor
from tilec.ir.parser import parse_kernel
from tilec.ir.printer import print_kernel
from tilec.runtime.arrays import Narrow, numpy_view
from tilec.runtime.elements import host_elements, in_words
from tilec.runtime.frameworks import describe

from . import arrays

FILES = tempfile.TemporaryDirectory(prefix="tilec-fuzz-")


@dataclass(frozen=True)
class Failure:
    """Two failures with one `stage` and `kind` count as the same fault."""

    stage: str
    kind: str
    summary: str
    traceback: str = ""

    def __str__(self):
        return f"{self.stage}: {self.kind}: {self.summary}\n{self.traceback}"


class Differs(Exception):
    pass


def load(text):
    path = Path(FILES.name) / f"case_{hashlib.sha256(text.encode()).hexdigest()[:12]}.py"
    path.write_text(text)
    module = {"__name__": path.stem}
    exec(compile(text, path, "exec"), module)
    return module


def fresh(module, forwards):
    """The arguments by name, and the allocations of the arrays."""
    arguments, memory = dict(module["ARGUMENTS"]), {}
    for name, recipe in module["ARGUMENTS"].items():
        if isinstance(recipe, dict) and "form" in recipe:
            arguments[name] = arrays.make_narrow(name, recipe["shape"], recipe["dtype"], recipe["form"])
        elif isinstance(recipe, dict):
            arguments[name], memory[name] = arrays.make(name, **(recipe | {"flip": None} if forwards else recipe))
    return arguments, memory


def words_of(array):
    array = in_words(array, written=False)
    if array.codes and array.codes.storage == "bytes":
        return numpy_view(array)[..., : words_for(array.codes.shape[-1], array.codes.dtype.bits, 8)]
    return numpy_view(array)


def narrow_tensors(kernel, arguments):
    """Their elements, or once a stage has only words, those."""
    ops = [op for op in kernel.body.ops if isinstance(op, Tensor) and isinstance(arguments[op.name], Narrow)]
    found = {op: describe(op.name, arguments[op.name]) for op in ops}
    return {op.name: host_elements(a) if op.type.storage else words_of(a) for op, a in found.items()}


def expect_same(got, expected):
    for tensors, wanted in zip(got, expected):
        for name in expected[1]:
            a, b = (x.astype(np.float64) if x.dtype.kind not in "iub" else x for x in (tensors[name], wanted[name]))
            if len(wrong := np.argwhere(np.atleast_1d((a != b) & ((a == a) | (b == b))))):
                at = tuple(wrong[0].tolist())[: a.ndim]
                where = name if tensors is got[0] else f"the memory round {name}"
                raise Differs(f"{where} at {at} is {a[at]}, not {b[at]} ({len(wrong)} of {a.size} differ)")


def compile_with_pins_that_fit(module, arguments, target):
    """The kernel and its code. A pin may be impossible, and is then dropped."""
    options = dict(module["OPTIONS"])
    while True:
        kernel = module["kernel"].with_options(**options)
        try:
            return kernel, kernel.compile(*arguments.values(), target=target)
        except tile.CompileError as error:
            named = [name for name in options if name in str(error)]
            if not named and not (options and "shared memory" in error.cause):
                raise
            del options[(named or list(options))[0]]


def compare(text, launch, target="sm_90a", forwards=False):
    """The first Failure, or None.

    `launch(kernel, *arguments)` runs the compiled kernel. With `forwards`, no stride is negative.
    """
    stage = "front end"
    try:
        module = load(text)
        expected = fresh(module, forwards)
        module["kernel"](*expected[0].values())
        stage = "compiler"
        kernel, compiled = compile_with_pins_that_fit(module, expected[0], target)
        last = None
        for seed, (name, ir) in enumerate(compiled.stages.items()):
            if ir == last:
                continue
            stage, last = f"after {name}", ir
            parsed = parse_kernel(ir)
            if print_kernel(parsed) != ir:
                raise Differs("the text does not read back as it was printed")
            arguments, memory = got = fresh(module, forwards)
            tensors = {key: arguments[key].view(dtypes.from_numpy(arguments[key].dtype).carrier) for key in memory}
            tensors |= narrow_tensors(parsed, arguments)
            interpret(parsed, tensors, module["DIMS"] | arguments, seed, processors=1 + seed % 3)
            expect_same(got, expected)
        stage = "assembler"
        assert compiled.binary
        stage = "engine"
        got = fresh(module, forwards)
        launch(kernel, *got[0].values())
        expect_same(got, expected)
    except Differs as error:
        return Failure(stage, "wrong result", str(error))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = getattr(error, "cause", None)
        kind = (
            " ".join(re.findall(r"\b[A-Za-z]+\b", cause)[:5]) if cause else f"{Path(frame.filename).name} {frame.name}"
        )
        summary = " ".join(str(error).replace(FILES.name + "/", "").split())[:200]
        trace = "".join(traceback.format_exception(error, limit=-5))
        return Failure(stage, f"{type(error).__name__} ({kind})", summary, trace)
    return None


def simulated(target, seed=0):
    def launch(kernel, *arguments):
        with tile.simulate(target, seed=seed):
            kernel(*arguments)

    return launch
