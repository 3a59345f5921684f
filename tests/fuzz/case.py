"""A random kernel with its arguments and options, and the Python file that it is printed as."""

import re
from dataclasses import dataclass, field

PREAMBLE = """from tilec import tile
from tilec.tile import In, InOut, Out
from tilec.tile import bf16, bool_, e4m3, e5m2, f16, f32, f64, i8, i16, i32, i64, tf32, u8, u16, u32, u64
from tilec.tile import e2m1, e3m2, i3, i4, i5, u1, u2, u3, u4, u6, u7
"""
HELPERS = {
    "compose": "def compose(left, right):\n    return left[0] * right[0], left[1] * right[0] + right[1]",
    "latest": "def latest(left, right):\n    return tile.where(right != 0, right, left)",
}


@dataclass
class Line:
    """A statement. Any of `simpler` may stand in its place, and the results are still exact and free of races."""

    text: str
    simpler: list = field(default_factory=list)
    body: list | None = None
    otherwise: list | None = None


@dataclass
class Tensor:
    """`storage` has the keywords of `arrays.make`. `stale` maps an axis to the index from which it holds NaN."""

    access: str
    sizes: tuple
    dtype: str
    storage: dict
    stale: dict = field(default_factory=dict)


@dataclass
class Case:
    body: list = field(default_factory=list)
    constants: dict = field(default_factory=dict)
    dims: dict = field(default_factory=dict)
    scalars: dict = field(default_factory=dict)  # name to (dtype, value)
    tensors: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)


def words(text):
    return re.findall(r"[A-Za-z_]\w*", text)


def source_lines(lines, indent=""):
    for line in lines:
        yield from (indent + part for part in line.text.split("\n"))
        if line.body is not None:
            yield from source_lines(line.body or [Line("pass")], indent + "    ")
        if line.otherwise:
            yield indent + "else:"
            yield from source_lines(line.otherwise, indent + "    ")


def render(case):
    """A module that defines `kernel` and what to launch it on. What the body does not use is left out."""
    body = "\n".join(source_lines(case.body, "    "))
    used = set(words(body))
    tensors = {name: tensor for name, tensor in case.tensors.items() if name in used}
    sizes = {size for tensor in tensors.values() for size in tensor.sizes}
    used.update(word for size in sizes for word in words(size))
    dims = {name: length for name, length in case.dims.items() if name in used}
    tensors |= {f"sized_{name}": Tensor("In", (name,), "i8", {}) for name in dims if name not in sizes}
    scalars = {name: scalar for name, scalar in case.scalars.items() if name in used}
    known = case.constants | case.dims | {name: value for name, (_, value) in case.scalars.items()}

    def number(expression):
        return eval(expression, {}, known)

    parameters = [f"{name}: {t.access}[{', '.join([*(t.sizes or ['()']), t.dtype])}]" for name, t in tensors.items()]
    parameters += [f"{name}: {dtype}" for name, (dtype, _) in scalars.items()]
    arguments = {
        name: {"shape": tuple(map(number, t.sizes)), "dtype": t.dtype, **t.storage}
        | ({"stale": {axis: number(stop) for axis, stop in t.stale.items()}} if t.stale else {})
        for name, t in tensors.items()
    } | {name: value for name, (_, value) in scalars.items()}
    return "\n".join(
        [
            PREAMBLE,
            *(f'{name} = tile.dims("{name}")' for name in dims),
            *(f"{name} = {value}" for name, value in case.constants.items() if name in used),
            *(f"\n\n@tile.func\n{text}" for name, text in HELPERS.items() if name in used),
            "\n\n@tile.kernel\ndef kernel(",
            *(f"    {parameter}," for parameter in parameters),
            f"):\n{body}\n\n",
            f"OPTIONS = {case.options}\nDIMS = {dims}\nARGUMENTS = {{",
            *(f"    {name!r}: {argument}," for name, argument in arguments.items()),
            "}\n",
        ]
    )
