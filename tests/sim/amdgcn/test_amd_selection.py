"""Random expressions give NumPy's bits. LLVM picks their instructions, so it is the outside reference."""

import llvmlite.binding as llvm
import numpy as np
import pytest
from ml_dtypes import bfloat16
from sim.harness import aligned, launch

from tilec.sim.numbers import rounded_sum

THREADS = 128
TYPES = {"i8": "u1", "i16": "u2", "i32": "u4", "i64": "u8", "half": "f2", "float": "f4", "double": "f8"}
NAMES = {"half": "f16", "float": "f32", "double": "f64"}


def signed(x):
    return x.view(f"i{x.itemsize}")


def saturated(x, dtype):
    return x.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def each(function):
    return lambda x: np.vectorize(lambda v: function(f"{v:0{8 * x.itemsize}b}"), [x.dtype])(x)


INTEGER = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"@umin": np.minimum, "@umax": np.maximum, "@usub.sat": lambda a, b: a - np.minimum(a, b)},
    "@uadd.sat": lambda a, b: a + np.minimum(~a, b),
    "@smin": lambda a, b: np.minimum(signed(a), signed(b)),
    "@smax": lambda a, b: np.maximum(signed(a), signed(b)),
    "@sadd.sat": lambda a, b: saturated(signed(a).astype(object) + signed(b).astype(object), signed(a).dtype),
}
SHIFTS = {"shl": np.left_shift, "lshr": np.right_shift, "ashr": lambda a, b: signed(a) >> signed(b)}
DIVISIONS = {"udiv": np.floor_divide, "urem": np.remainder, "srem": lambda a, b: np.fmod(signed(a), signed(b))}
BITS = {
    "@ctpop": each(lambda bits: bits.count("1")),
    "@bitreverse": each(lambda bits: int(bits[::-1], 2)),
    "@ctlz": each(lambda bits: (bits + "1").find("1")),
    "@cttz": each(lambda bits: (bits[::-1] + "1").find("1")),
    "@abs": lambda a: np.abs(signed(a)),
}
FLOAT = {
    **{"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide, "@copysign": np.copysign},
    **{"@minnum": np.fmin, "@maxnum": np.fmax, "@minimum": np.minimum, "@maximum": np.maximum},
}
ROUNDING = {
    **{"fneg": np.negative, "@fabs": np.abs, "@sqrt": np.sqrt},
    **{"@floor": np.floor, "@ceil": np.ceil, "@trunc": np.trunc, "@rint": np.rint},
}
RELATIONS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater}


class Expressions:
    """Writes IR and works out its values side by side. A value is its type's name, its name and its array."""

    def __init__(self, seed):
        self.rng, self.lines, self.declarations = np.random.default_rng(seed), [], set()
        self.width = self.pick([1, 1, 2, 4])
        self.inputs, self.pool = [], {kind: [] for kind in TYPES}
        for kind, dtype in TYPES.items():
            for index in ("%t", "%t", "%b"):  # a block's own element is the same in all lanes, and so is scalar
                shape = (THREADS, self.width)
                data = self.rng.integers(0, 2**64, shape, np.uint64) >> self.rng.choice(np.uint64([0, 0, 59]), shape)
                data = (self.rng.standard_normal(shape) * 9 if dtype[0] == "f" else data).astype(dtype)
                place = self.place("%in", index, len(self.inputs), kind)
                self.inputs.append(data)
                values = data if index == "%t" else data[np.arange(THREADS) // 64]
                self.add(kind, f"load {self.type(kind)}, ptr addrspace(1) {place}, align 32", values)

    def pick(self, choices):
        return list(choices)[self.rng.integers(len(choices))]

    def type(self, kind):
        return kind if self.width == 1 else f"<{self.width} x {kind}>"

    def line(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def place(self, base, index, row, kind):
        return self.line(f"getelementptr [{THREADS} x [32 x i8]], ptr addrspace(1) {base}, i32 {row}, i32 {index}")

    def add(self, kind, text, values):
        self.pool[kind].append((kind, self.line(text), np.asarray(values).view(TYPES[kind])))
        return self.pool[kind][-1]

    def constant(self, kind, number):
        value = np.full((THREADS, self.width), number).astype(TYPES[kind])
        text = f"0x{np.float64(value[0, 0]).view('u8'):016X}" if kind in NAMES else str(signed(value)[0, 0])
        return kind, text if self.width == 1 else f"splat ({kind} {text})", value

    def operand(self, kind):
        if self.rng.random() < 0.25:
            numbers = (
                [1.0, -2.0, 0.5, 3.25, -0.3] if kind in NAMES else [1, -1, 8, 16, -9, 255, 0xFF00, 0xFFFFFF, -99999]
            )
            return self.constant(kind, self.pick(numbers))
        return self.pick(self.pool[kind][-3:] if self.rng.random() < 0.5 else self.pool[kind])

    def apply(self, name, function, *operands):
        kind, whole = operands[0][0], self.type(operands[0][0])
        values = function(*(operand[2] for operand in operands))
        if name[0] != "@":
            return self.add(kind, f"{name} {whole} {', '.join(operand[1] for operand in operands)}", values)
        flag = ", i1 false" if name in ("@ctlz", "@cttz", "@abs") else ""
        callee = f"@llvm.{name[1:]}.{f'v{self.width}' * (self.width > 1)}{NAMES.get(kind, kind)}"
        self.declarations.add(f"declare {whole} {callee}({', '.join([whole] * len(operands))}{flag[:4]})")
        return self.add(kind, f"call {whole} {callee}({', '.join(f'{whole} {o[1]}' for o in operands)}{flag})", values)

    def select(self, a, b):
        kind, (name, relation) = self.pick(TYPES), self.pick(RELATIONS.items())
        x, y = self.operand(kind), self.operand(kind)
        if kind in NAMES:
            test, flags = f"fcmp {'u' if name == 'ne' else 'o'}{name}", relation(x[2], y[2])
        elif name in ("eq", "ne") or self.rng.random() < 0.5:
            test, flags = f"icmp {'u' * (name not in ('eq', 'ne'))}{name}", relation(x[2], y[2])
        else:
            test, flags = f"icmp s{name}", relation(signed(x[2]), signed(y[2]))
        flag, whole = self.line(f"{test} {self.type(kind)} {x[1]}, {y[1]}"), self.type(a[0])
        text = f"select {self.type('i1')} {flag}, {whole} {a[1]}, {whole} {b[1]}"
        return self.add(a[0], text, np.where(flags, a[2], b[2]))

    def convert(self, a):
        (kind, name, x), other = a, self.pick([kind for kind in TYPES if kind != a[0]])
        dtype, is_signed = np.dtype(TYPES[other]), self.rng.random() < 0.5
        if kind in NAMES and other in NAMES:
            how = "fpext" if dtype.itemsize > x.itemsize else "fptrunc"
        elif kind in NAMES:
            low = self.apply("@maxnum", np.fmax, a, self.constant(kind, -100 * is_signed or 0.5))
            kind, name, x = self.apply("@minnum", np.fmin, low, self.constant(kind, 100))
            how, x = "fptosi" if is_signed else "fptoui", x.astype("i8")
        elif other in NAMES:
            how, x = ("sitofp", signed(x)) if is_signed else ("uitofp", x)
        else:
            how, x = ("trunc", x) if dtype.itemsize < x.itemsize else ("sext", signed(x)) if is_signed else ("zext", x)
        return self.add(other, f"{how} {self.type(kind)} {name} to {self.type(other)}", x.astype(dtype))

    def grow(self):
        kind, choice = self.pick(TYPES), self.rng.random()
        a, b, size = self.pick(self.pool[kind][-3:]), self.operand(kind), 8 * np.dtype(TYPES[kind]).itemsize
        if choice < 0.1:
            self.select(a, b)
        elif choice < 0.3:
            self.convert(a)
        elif choice < 0.35 and self.width > 1:
            order, whole = self.rng.integers(0, 2 * self.width, self.width), self.type(kind)
            mask = f"{self.type('i32')} <{', '.join(f'i32 {index}' for index in order)}>"
            self.add(
                kind, f"shufflevector {whole} {a[1]}, {whole} {b[1]}, {mask}", np.hstack([a[2], b[2]]).take(order, 1)
            )
        elif kind == "float" and choice < 0.4:
            short = self.line(f"fptrunc {self.type(kind)} {a[1]} to {self.type('bfloat')}")
            self.add(
                kind, f"fpext {self.type('bfloat')} {short} to {self.type(kind)}", a[2].astype(bfloat16).astype("f4")
            )
        elif kind in NAMES and choice < 0.5 and kind != "double":
            self.apply(
                "@fma", lambda x, y, z: rounded_sum(x.astype("f8") * y, z, x.dtype, "rn"), a, b, self.operand(kind)
            )
        elif kind in NAMES:
            name, function = self.pick((FLOAT if choice < 0.8 else ROUNDING).items())
            if name.startswith(("@m", "@copysign")):  # which would show the sign of a zero or a NaN
                b = self.constant(kind, self.pick([-3.25, 1.0]))
            self.apply(name, function, *(a, b)[: 1 + (name in FLOAT)])
        elif choice < 0.75:
            name, function = self.pick(INTEGER.items())
            if (name, kind) != ("@uadd.sat", "i64"):  # LLVM 22 can fold an earlier sum into its carry, wrongly
                self.apply(name, function, a, b)
        elif choice < 0.9:
            self.apply(
                *self.pick(SHIFTS.items()), a, self.apply("and", np.bitwise_and, b, self.constant(kind, size - 1))
            )
        elif choice < 0.94:
            positive = self.apply("lshr", np.right_shift, b, self.constant(kind, 1))
            self.apply(
                *self.pick(DIVISIONS.items()), a, self.apply("or", np.bitwise_or, positive, self.constant(kind, 1))
            )
        else:
            self.apply(*self.pick(BITS.items()), a)

    def assembly(self, results, chip):
        for row, (kind, name, _) in enumerate(results):
            place = self.place("%out", "%t", row, kind)
            self.lines.append(f"store {self.type(kind)} {name}, ptr addrspace(1) {place}, align 32")
        text = [
            'target triple = "amdgcn-amd-amdhsa"',
            "define amdgpu_kernel void @test(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {",
            "%l = call i32 @llvm.amdgcn.workitem.id.x()\n%b = call i32 @llvm.amdgcn.workgroup.id.x()",
            "%s = mul i32 %b, 64\n%t = add i32 %s, %l",
            *self.lines,
            "ret void }",
            *sorted(self.declarations),
        ]
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        machine = llvm.Target.from_triple("amdgcn-amd-amdhsa").create_target_machine(chip, reloc="pic")
        return machine.emit_assembly(llvm.parse_assembly("\n".join(text)))


def check(seed, chip):
    expressions = Expressions(seed)
    with np.errstate(all="ignore"):
        for _ in range(120):
            expressions.grow()
    results = [value for values in expressions.pool.values() for value in values[3:] if expressions.rng.random() < 0.5]
    given, out = (aligned(np.zeros((len(rows), THREADS, 32)), np.uint8) for rows in (expressions.inputs, results))
    for row, data in zip(given, expressions.inputs):
        row.view(data.dtype)[:, : expressions.width] = data
    launch(expressions.assembly(results, chip), given, out, blocks=2, threads=64, target=chip)
    for row, (_, name, expected) in zip(out, results):
        found = row.view(expected.dtype)[:, : expressions.width]
        np.testing.assert_array_equal(found, expected, err_msg=expressions.lines[int(name[2:])])


@pytest.mark.parametrize("seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(8, 200))])
def test_random_expressions(seed):
    check(seed, ("gfx942", "gfx950")[seed % 2])
