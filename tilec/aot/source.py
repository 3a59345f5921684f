"""Writes a library's C: the code objects, and for each function its checks and its routes on each chip."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

from tilec.aot.compiling import Code
from tilec.aot.expressions import Writer, scalar_type, string
from tilec.aot.function import Function
from tilec.aot.interface import declarations
from tilec.aot.manifest import CHIPS
from tilec.aot.routes import Check, Job, Launch, Route, Status, Zeroing
from tilec.aot.terms import FALSE, TRUE, apply, join, substitute
from tilec.dtypes import i64
from tilec.plan import Expr, TensorMap
from tilec.runtime.hip import MOST_THREADS
from tilec.runtime.launcher import MAX_PROGRAMS, leaves_of

# For each target, each function's routes, in the manifest's order.
Routes = Mapping[str, Sequence[Sequence[Route]]]

_CALL = "void *workspace, size_t workspace_bytes, void *stream, size_t *query"
_MAP_TYPES = {"u8": 0, "u16": 1, "u32": 2, "u64": 4, "f16": 6, "f32": 7, "bf16": 9}  # CUtensorMapDataType
_TOO_LARGE = 'return tilec_fail(TILEC_STATUS(BAD_SHAPE), "the sizes are too large to compute with in 64 bits");'


def jobs_of(routes: Iterable[Route]) -> list[Job]:
    return list(dict.fromkeys(step.job for route in routes for step in route.steps if isinstance(step, Launch)))


def write_source(library: str, functions: Sequence[Function], routes: Routes, codes: Mapping[Job, Code]) -> str:
    """It expects the header beside it, and each code object in a file named by its digest."""
    lines = [
        "#define _GNU_SOURCE",
        '#include "interface.h"',
        f"#define TILEC_PUBLIC(name) {library}_##name",
        f"#define TILEC_STATUS(name) {library.upper()}_##name",
        f"#define TILEC_TARGETS {string(', '.join(routes))}",
        files(__package__).joinpath("runtime.c").read_text(),
    ]
    for digest in dict.fromkeys(code.digest for code in codes.values()):
        label = f"tilec_image_{digest}"
        directives = f'.pushsection .rodata\n.balign 64\n{label}:\n.incbin "{digest}"\n.popsection'
        lines += [f"__asm__({string(directives)});"]
        lines += [f'extern const unsigned char {label}[] __attribute__((visibility("hidden")));']
    chips = []
    for chip, (target, found) in enumerate(routes.items()):
        jobs = jobs_of(route for each in found for route in each)
        lines += [f"static const tilec_code tilec_codes_{chip}[] = {{", *(_code(codes[job]) for job in jobs), "{0}};"]
        major, minor = CHIPS[target].capability
        amd = int(CHIPS[target].target.vendor == "amd")
        chips.append(f"{{{string(target)}, {amd}, {major}, {minor}, tilec_codes_{chip}, {len(jobs)}}}")
        for number, function in enumerate(functions):
            _Body(library, function, lines).routes(f"tilec_run_{number}_{chip}", found[number], chip, jobs, codes)
    for number, function in enumerate(functions):
        _Body(library, function, lines).entry_points(number, len(chips))
    lines += [
        f"tilec_status {library}_open(int device, tilec_context **context) {{",
        f"    static const tilec_chip chips[] = {{{', '.join(chips)}}};",
        f"    return tilec_open(device, context, chips, {len(chips)});",
        "}",
    ]
    return "\n".join(lines) + "\n"


def _code(code: Code) -> str:
    plan = code.executable.plan
    numbers = plan.threads, plan.shared_bytes, plan.cluster, plan.persistent, plan.overlaps
    return f"    {{{string(plan.entry)}, tilec_image_{code.digest}, {', '.join(str(int(n)) for n in numbers)}}},"


def _reads_addresses(term: Expr) -> bool:
    return any(kind in ("address", "workspace") for kind, _ in leaves_of([term]))


class _Body:
    """With `query` set, a body launches nothing and ignores addresses. It leaves there the most that a route needs."""

    def __init__(self, library: str, function: Function, lines: list[str]) -> None:
        self._library, self._function, self._lines, self._dims = library, function, lines, function.dims
        self._names = {parameter.name: f"a{i}" for i, parameter in enumerate(function.parameters)}
        names = list(self._names.values())
        self._declared = ", ".join(["const tilec_context *c", *declarations(library, function, names)])
        self._passed = ", ".join(["c", *names])
        self._start_scope("    ")

    def _start_scope(self, indent: str) -> None:
        self._indent, self._term = indent, Writer(self._lines, self._leaf, indent)

    def _write(self, *lines: str) -> None:
        self._lines += [self._indent + line for line in lines]

    def _leaf(self, leaf: Expr) -> str:
        match leaf.kind, leaf.detail:
            case "dim", str(name):
                return self._term(self._dims[name])
            case "scalar", str(name):
                return self._names[name]
            case "address", str(name):
                return f"(uintptr_t){self._names[name]}->data"
            case kind, (name, axis):
                return f"{self._names[name]}->{'shape' if kind == 'size' else 'strides'}[{axis}]"
        return {"processors": "c->processors", "workspace": "(uintptr_t)workspace"}[leaf.kind]

    def _fails(self, condition: Expr) -> str:
        return f"{'!query && ' * _reads_addresses(condition)}!{self._term(condition)}"

    def _check(self, check: Check) -> None:
        if check.condition is TRUE:
            return
        form, values = "", ""
        for part in check.message:
            if isinstance(part, str):
                form += part.replace("%", "%%").replace("\0", " ")
            else:
                form += "%g" if part.dtype.is_float else "%lld"
                values += f", {'' if part.dtype.is_float else '(long long)'}{self._term(part)}"
        fails = self._fails(check.condition)
        self._write(f"if ({fails}) return tilec_fail(TILEC_STATUS({check.status.name}), {string(form)}{values});")

    def entry_points(self, number: int, chips: int) -> None:
        public, common = f"tilec_status {self._library}_{self._function.name}", f"tilec_call_{number}"
        self._lines.append(f"static tilec_status {common}({self._declared}, {_CALL}) {{")
        self._write("int overflow = 0;")
        self._write('if (!c) return tilec_fail(TILEC_STATUS(NULL_POINTER), "argument `context` is NULL");')
        for operand in self._function.operands:
            rank = len(operand.parameter.annotation.sizes)
            self._write(f"TILEC_TRY(tilec_check({string(operand.name)}, {self._names[operand.name]}, {rank}));")
        for check in self._function.checks():
            self._check(check)
        self._write(f"if (overflow) {_TOO_LARGE}")
        for chip in range(chips):
            call = f"return tilec_run_{number}_{chip}({self._passed}, workspace, workspace_bytes, stream, query);"
            self._write(f"if (c->chip == {chip}) {call}" if chip < chips - 1 else call)
        self._lines += [
            "}",
            f"{public}({self._declared}, void *workspace, size_t workspace_bytes, void *stream) {{",
            f"    return {common}({self._passed}, workspace, workspace_bytes, stream, NULL);",
            "}",
            f"{public}_workspace({self._declared}, size_t *bytes) {{",
            '    if (!bytes) return tilec_fail(TILEC_STATUS(NULL_POINTER), "argument `bytes` is NULL");',
            "    *bytes = 0;",
            f"    return {common}({self._passed}, NULL, 0, NULL, bytes);",
            "}",
        ]

    def routes(self, name: str, routes: Sequence[Route], chip: int, jobs: list[Job], codes: Mapping[Job, Code]) -> None:
        self._lines += [f"static tilec_status {name}({self._declared}, {_CALL}) {{", "    int served = 0;"]
        for route in routes:
            self._lines.append("    do {")
            self._start_scope("        ")
            self._route(route, chip, jobs, codes)
            self._lines.append("    } while (0);")
        self._lines += ["    if (served) return TILEC_STATUS(OK);", f"    {_TOO_LARGE}", "}"]

    def _route(self, route: Route, chip: int, jobs: list[Job], codes: Mapping[Job, Code]) -> None:
        """Everything is computed and checked before the first launch."""
        self._write("int overflow = 0, before;", "tilec_status status = TILEC_STATUS(OK);")
        for condition in {id(condition): condition for condition in route.conditions if condition is not TRUE}.values():
            self._write(f"if ({self._fails(condition)}) break;")
        checks = list(route.checks)
        for step in (step for step in route.steps if isinstance(step, Launch)):
            checks += _grid_checks(step, codes[step.job])
        holds = join("and", (check.condition for check in checks if not _reads_addresses(check.condition)))
        # A route that is not general leaves its errors to the general one, whose other tiles may not have them.
        self._write(f"if ({'served && ' * route.general}!{self._term(holds)}) break;", "if (overflow) break;")
        for check in checks:
            self._check(check)
            if check.condition is FALSE:
                return
        steps = [self._step(step, chip, jobs, codes) for step in route.steps]
        needed = self._term(route.workspace)
        self._write(
            "if (overflow) break;",
            f"if (query) {{ if (*query < (size_t){needed}) *query = (size_t){needed}; served = 1; break; }}",
            f"TILEC_TRY(tilec_check_workspace(workspace, workspace_bytes, {needed}));",
            "TILEC_TRY(tilec_enter(c, &before));",
            *(line for step in steps for line in step),
            "return tilec_leave(c, before, status);",
        )

    def _step(self, step: Launch | Zeroing, chip: int, jobs: list[Job], codes: Mapping[Job, Code]) -> list[str]:
        if isinstance(step, Zeroing):
            return [
                f"if (!status) status = tilec_zero(c, {self._term(step.address)}, {self._term(step.bytes)}, stream);"
            ]

        def term(expression: Expr) -> str:
            return self._term(_in_function(expression, step))

        plan, index = codes[step.job].executable.plan, jobs.index(step.job)
        code = f"&tilec_codes_{chip}[{index}], &c->loaded[{index}]"
        clusters = term(plan.clusters) if plan.clusters else f"c->loaded[{index}].resident"
        body = []
        for i, parameter in enumerate(plan.parameters):
            if isinstance(parameter, TensorMap):
                terms = ", ".join(map(term, (*parameter.sizes, *parameter.strides)))
                kind = _MAP_TYPES[parameter.element_type or f"u{8 * parameter.element_bytes}"]
                form = f"{kind}, {parameter.element_bytes}, {parameter.swizzle}, {len(parameter.sizes)}"
                arrays = f"(const tilec_int[]){{{terms}}}, (const unsigned[]){{{', '.join(map(str, parameter.box))}}}"
                encode = f"tilec_encode(c, &p{i}, {form}, {term(parameter.address)}, {arrays})"
                body += [f"tilec_map p{i};", f"if (!status) status = {encode};"]
            else:
                type_ = scalar_type(parameter.dtype)
                body.append(f"{type_} p{i} = ({type_}){term(parameter)};")
        pointers = ", ".join([*(f"&p{i}" for i in range(len(plan.parameters))), "NULL"])
        blocks = f"tilec_blocks({code}, {clusters})"
        body.append(f"if (!status) status = tilec_launch(c, {code}, {blocks}, (void *[]){{{pointers}}}, stream);")
        return [f"if ({blocks}) {{", *(f"    {line}" for line in body), "}"]


def _in_function(expression: Expr, launch: Launch) -> Expr:
    return substitute(expression, lambda leaf: launch.leaves[leaf.kind, leaf.detail])


def _grid_checks(launch: Launch, code: Code) -> list[Check]:
    plan, most = code.executable.plan, MAX_PROGRAMS
    if plan.clusters is None:
        return []
    if launch.job.target.vendor == "amd" and not plan.persistent:
        most = min(most, MOST_THREADS // plan.threads)
    clusters = apply("convert", _in_function(plan.clusters, launch), dtype=i64)
    message = f"the grid of {plan.entry} has more than {most} programs: use larger tiles"
    return [Check(apply("le", clusters, most // plan.cluster), Status.BAD_SHAPE, (message,))]
