"""Random helpers full of loops, branches and early exits must do what Python does with the same source."""

import random

import numpy as np
import pytest

from tilec import tile

KERNEL = """
@tile.kernel
def kernel(x: tile.In[INPUTS, 2], y: tile.Out[INPUTS]):
    for i in tile.grid(INPUTS):
        y[i] = helper(x[i, 0], x[i, 1])
"""
INPUTS = np.array([(p, q) for p in (-2, 0, 1, 3) for q in (0, 2, 5)])


class Writer:
    def __init__(self, seed):
        self.rng, self.lines, self.loops = random.Random(seed), [], 0

    def atom(self, names):
        if self.rng.random() < 0.02:
            return "d"  # the one variable that starts unset
        return self.rng.choice([*names, str(self.rng.randrange(5))])

    def test(self, names):
        a, b, c = (self.atom(names) for _ in range(3))
        forms = [f"{a} < {b}", f"{a} % 2", f"{a} < {b} <= {c}", f"not {a} == {b}", f"{a} > 1 and {b} != {c}"]
        return self.rng.choice([*forms, f"{a} or {b} > {c}", "True", "False"])

    def value(self, names):
        a, b, c = (self.atom(names) for _ in range(3))
        forms = [a, a, f"{a} + {b}", f"({a} * 3 - {b}) % 101", f"min({a}, {b}) + 1", f"{a} or {b}", f"{a} and {c}"]
        return self.rng.choice([*forms, f"{a} if {self.test(names)} else {b}"])

    def block(self, depth, names, in_loop):
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth, names, in_loop)
        if depth > 1 and self.rng.random() < 0.4:
            leave = self.rng.choice([f"return {self.value(names)}"] + ["break", "continue"] * 2 * in_loop)
            self.lines.append("    " * depth + leave)

    def statement(self, depth, names, in_loop):
        indent, kind = "    " * depth, self.rng.random() if depth < 4 else 1
        if kind < 0.3:
            self.lines.append(f"{indent}if {self.test(names)}:")
            self.block(depth + 1, names, in_loop)
            if kind < 0.12:
                self.lines.append(f"{indent}else:")
                self.block(depth + 1, names, in_loop)
        elif kind < 0.55:
            self.loops += 1
            i, bound = f"i{self.loops}", self.rng.choice(["p", "q", "2"])
            self.lines += [
                indent + line
                for line in self.rng.choice([
                    [f"for {i} in range({bound}):"],
                    [f"for {i} in range({bound}, -1, -2):"],
                    [f"for {i} in (1, {bound}):"],
                    [f"{i} = 0", f"while {i} < {bound}:", f"    {i} += 1"],
                    [f"{i} = 0", "while True:", f"    {i} += 1", f"    if {i} > {bound}:", "        break"],
                ])
            ]  # fmt: skip
            self.block(depth + 1, [*names, i], True)
        else:
            self.lines.append(f"{indent}{self.rng.choice('abcd')} = {self.value(names)}")

    def source(self):
        self.lines = ["def helper(p, q):", "    a, b, c = 1, p, 0"]
        self.block(1, list("pqabc"), False)
        self.block(1, list("pqabc"), False)
        return "\n".join([*self.lines, "    return a + 7 * b + 49 * c", "    d = 0", ""])


def check_program(run, path, seed):
    source = Writer(seed).source()
    path.write_text(source + KERNEL)
    module = {"tile": tile, "INPUTS": len(INPUTS)}
    exec(compile(source + KERNEL, str(path), "exec"), module)
    plain, module["helper"] = module["helper"], tile.func(module["helper"])
    y = np.zeros(len(INPUTS), np.int64)
    try:
        run(module["kernel"], INPUTS, y)
    except tile.CompileError as error:
        assert "`d`" in error.cause, source
        return False
    assert y.tolist() == [plain(p, q) for p, q in INPUTS.tolist()], source
    return True


@pytest.mark.parametrize("first", [0, 10, *(pytest.param(n, marks=pytest.mark.long) for n in range(20, 1000, 10))])
def test_control_flow_means_what_it_does_in_python(run, tmp_path, first):
    assert any([check_program(run, tmp_path / f"program{seed}.py", seed) for seed in range(first, first + 10)])
