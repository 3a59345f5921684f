"""The state of a kernel being written: its lines, what is in scope, and its tensors."""

import random
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import inf, prod

from tilec import dtypes

from .case import Case, Line, Tensor

# Floats only ever hold whole numbers up to these, so no order of terms, and no fusing, can change a result.
EXACT = {"f16": 2048, "bf16": 256, "f32": 2**20, "f64": 2**20}
TAME = 4
MOST_TRIPS = 6
AWKWARD_SIZES = [1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 16, 24, 32, 32, 33, 48, 64, 64, 80, 100, 128, 256, 300, 1024]
PRODUCT_SIZES = [16, 32, 32, 64, 64, 64, 64, 128, 128, 8, 24, 48, 80, 96, 192]


@dataclass(frozen=True)
class Axis:
    """A tile's axis, as source text. A span has the `dim` that it runs along, and a `stop` if the host knows it."""

    name: str
    size: str
    capacity: int = field(compare=False)
    dim: str | None = None
    stop: str | None = None

    @property
    def index(self):
        return f"{self.name}.index" if self.dim else f"tile.arange({self.size})"


@dataclass(frozen=True)
class Variable:
    """`bound` is the largest magnitude of a float."""

    name: str
    axes: tuple
    dtype: str
    bound: float = inf

    def __str__(self):
        return self.name


def plain(size, capacity):
    return Axis(size, size, capacity)


def elements(axes):
    return prod(axis.capacity for axis in axes)


def shape(axes):
    return f"({', '.join(axis.name for axis in axes)}{',' * (len(axes) == 1)})"


def along(text, axis, rank):
    """A 1-D tile, placed on one axis of `rank`."""
    return text if rank == 1 else f"{text}[{', '.join(':' if i == axis else 'None' for i in range(rank))}]"


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.case = Case()
        self.lines = self.case.body
        self.variables, self.spans, self.integers = [], [], []  # an integer is (name, the dim that it counts to)
        self.identity = []  # (span or None, index, extent): together, these tell programs apart
        self.loops = self.names = 0
        self.tidy = False  # mostly aligned tensors and sizes that suit tensor cores, which take the fast road
        self.narrow = False  # many inputs are packed or prepacked
        self.favoured = ()  # names of the makers to choose far more often
        self.room = 4096  # elements in a tile

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def emit(self, text, *simpler):
        self.lines.append(Line(text, list(simpler)))

    @contextmanager
    def block(self, header=None):
        """The body of a new statement, or with no header the `else` of the last."""
        outer = self.lines, self.variables, self.spans, self.integers
        if header:
            self.lines.append(Line(header, body=[]))
        else:
            self.lines[-1].otherwise = []
        self.lines = self.lines[-1].body if header else self.lines[-1].otherwise
        self.variables, self.spans, self.integers = map(list, outer[1:])
        yield
        self.lines, self.variables, self.spans, self.integers = outer

    def constant(self, prefix, most):
        sizes = PRODUCT_SIZES if self.tidy and self.chance(0.95) else AWKWARD_SIZES
        name = self.name(prefix)
        self.case.constants[name] = self.rng.choice([size for size in sizes if size <= most] or [max(most, 1)])
        return name, self.case.constants[name]

    def plain_axis(self, most):
        return plain(*self.constant("D", most))

    def dim(self, length):
        name = self.name("N")
        self.case.dims[name] = length
        return name

    def tiled_dim(self, capacity, tiles):
        """A dim of that many tiles, the last of them often partial."""
        length = capacity * tiles - (self.rng.randrange(capacity) if tiles and self.chance(0.65) else 0)
        return self.dim(min(-(-length // 16) * 16, capacity * tiles) if self.tidy and self.chance(0.7) else length)

    def scalar(self, dtype, value):
        name = self.name("s")
        self.case.scalars[name] = dtype, value
        return name

    def tensor(self, access, sizes, dtype, data, stale=None):
        rank, aligned = len(sizes), 16 // dtypes.BY_NAME[dtype].bytes
        storage = {} if data == "small" else {"data": data}
        if rank > 1 and self.chance(0.15 if self.tidy and access != "In" else 0.35):
            order = [rank - 2, rank - 1, *reversed(range(rank - 2))]
            storage["order"] = order if self.chance(0.7) else self.rng.sample(order, rank)
        if self.chance(0.9 if self.tidy else 0.5):
            storage["pitch"] = aligned * self.pick(1, 1, 3)
        elif rank:
            awkward = {"pitch": self.pick(1, 3), "step": 2, "offset": self.pick(1, 2), "flip": self.rng.randrange(rank)}
            storage |= {key: value for key, value in awkward.items() if self.chance(0.3)}
        name = self.name({"In": "x", "Out": "y", "InOut": "z"}[access])
        self.case.tensors[name] = Tensor(access, tuple(sizes), dtype, storage, stale or {})
        return name

    def subscript(self, tensor, indices):
        return f"{tensor}[{', '.join(indices) or '()'}]"

    def plain_load(self, axes, dtype):
        """The simplest tile with distinct values. It takes no random choice."""
        name, sizes = self.name("x"), tuple(axis.dim or axis.size for axis in axes)
        self.case.tensors[name] = Tensor("In", sizes or ("1",), dtype, {"pitch": 16})
        return self.subscript(name, [axis.name if axis.dim else ":" for axis in axes] or ["0"])

    def assign(self, text, axes, dtype, bound=inf, operands=()):
        """A new variable, which may shrink to a plain load or to an operand."""
        variable = Variable(self.name("v"), tuple(axes), dtype, max(bound, TAME) if dtype in EXACT else inf)
        alike = [v.name for v in operands if (v.axes, v.dtype) == (variable.axes, dtype) and v.bound <= variable.bound]
        self.emit(f"{variable} = {text}", *(f"{variable} = {t}" for t in [*alike, self.plain_load(axes, dtype)]))
        self.variables.append(variable)
        return variable
