"""Value numbering, control flow, memory and the text of a module."""

from urllib.parse import unquote

import numpy as np
import pytest
from backends.edge_values import assert_identical, conversion_operands, edges, pairs
from backends.ptx_lanes import SM_90A, TARGETS, Lanes, opcodes, target_id

from tilec import numerics
from tilec.backends.nvidia.assembler import assemble
from tilec.backends.nvidia.emitter import Address, PtxEmitter, entry_name
from tilec.dtypes import bf16, bool_, e4m3, f16, f32, f64, i8, i16, i32, i64, u32, u64
from tilec.errors import InternalError, Location


@pytest.fixture
def emit():
    return PtxEmitter(SM_90A, 4)


def test_values_are_numbered_within_their_scope(emit):
    x, inner = emit.parameter(i32), []
    outer = emit.apply("mul", x, 3)

    def side():
        assert emit.apply("mul", 3, x) == outer
        inner.append(emit.apply("mul", x, 5))

    emit.branch(emit.parameter(bool_), side, side)
    with emit.scope():
        side()
    side()
    assert len(set(inner)) == 4


def test_what_nothing_needs_is_removed(emit):
    address, counter = emit.parameter(i64), emit.variable(i32, emit.lane())
    emit.apply("exp", *emit.load_global(address, 0, [emit.constant(0, f32)], emit.parameter(bool_)))
    emit.assign([counter], [emit.apply("add", counter, 1)])
    emit.store_global(address, 0, [counter], when=emit.constant(False, bool_))
    emit.branch(emit.constant(True, bool_), emit.barrier, emit.fence)
    emit.repeat(emit.constant(False, bool_), emit.elect)
    assert opcodes(emit) == {"bar.sync": 1, "ret": 1}


def test_an_effect_forgets_what_it_overwrites(emit):
    pair = [emit.variable(f32), emit.variable(f32)]
    before = [emit.convert(x, bf16) for x in pair]
    emit.effect("wait", writes=pair)
    assert emit.convert(pair[0], bf16) != before[0]
    emit.effect("keep", emit.pack(before))
    assert "cvt.rn.bf16x2.f32" not in opcodes(emit)
    with pytest.raises(InternalError, match="not a variable"):
        emit.effect("wait", writes=[emit.lane()])


def test_assigning_a_variable_to_itself_is_free(emit):
    x = emit.variable(f32)
    emit.assign([x], [x])
    emit.assign([x], emit.unpack(emit.pack([x]), f32, 1))
    emit.effect("keep", x)
    assert "mov.b32" not in opcodes(emit)


@pytest.mark.parametrize("seed", range(12))
def test_random_programs_on_variables(seed):
    """Each value is kept beside a function that computes it in NumPy, with no sharing and no folding."""
    rng, lanes, state = np.random.default_rng(seed), Lanes(SM_90A, 128), {}
    emit = lanes.emit
    start = [rng.integers(-9, 9, 128, np.int32) for _ in range(3)]
    variables = [emit.variable(i32, *lanes.load(values, i32)) for values in start]
    recipes = [("add", 0), ("add", 2), ("mul", 1), ("mul", 3), ("sub", None), ("xor", None), ("min", None)]

    def block(depth, known):
        steps, known = [], list(known)
        for _ in range(8):
            choice = rng.integers(10 if depth else 7)
            picks = [known[i] for i in rng.integers(len(known), size=3)]
            if choice < 5:
                (kind, number), name = recipes[rng.integers(len(recipes))], object()
                known.append((name, emit.apply(kind, picks[0][1], picks[1][1] if number is None else number)))
                steps.append((kind, name, picks[0][0], picks[1][0], number))
            elif choice < 7:
                targets = list(rng.permutation(3)[: rng.integers(1, 4)])
                emit.assign([variables[i] for i in targets], [reg for _, reg in picks[: len(targets)]])
                steps.append(("assign", targets, [name for name, _ in picks]))
            elif choice < 9:
                sides, warp = [], int(rng.integers(4))
                side = lambda sides=sides: sides.append(block(depth - 1, known)[0])  # noqa: E731
                emit.branch(emit.apply("lt", emit.warp(), warp), side, side)
                steps.append(("branch", warp, *sides))
            else:
                left = emit.variable(i32, emit.warp())

                def body(left=left):
                    steps.append(("repeat", block(depth - 1, known)[0]))
                    emit.assign([left], [emit.apply("sub", left, 1)])
                    return emit.apply("gt", left, 0)

                emit.repeat(emit.apply("gt", left, 0), body)
        return steps, known

    def execute(steps, warp):
        for kind, *rest in steps:
            if kind == "assign":
                state.update([(target, state[name]) for target, name in zip(*rest)])
            elif kind == "branch":
                execute(rest[1] if warp < rest[0] else rest[2], warp)
            elif kind == "repeat":
                execute(rest[0] * warp, warp)
            else:
                name, a, b, number = rest
                state[name] = numerics.apply(kind, i32, state[a], state[b] if number is None else np.int32(number))

    steps, known = block(3, list(enumerate(variables)))
    results = [(name, lanes.store(reg)) for name, reg in known]
    lanes.launch()
    for warp in range(4):
        part = slice(32 * warp, 32 * warp + 32)
        state.update((index, values[part]) for index, values in enumerate(start))
        execute(steps, warp)
        for name, got in results:
            np.testing.assert_array_equal(got[part], state[name])


@pytest.mark.parametrize(
    ("dtype", "run"),
    [(d, n) for d in (bool_, i8, e4m3, i16, bf16, f32, f64) for n in sorted({1, 2, 16 // d.bytes})],
    ids=str,
)
def test_predicated_accesses(dtype, run):
    values = np.resize(conversion_operands(dtype), 128 * run)
    lanes = Lanes(SM_90A, len(values), run)
    emit, thread, one = lanes.emit, np.arange(128).repeat(run), numerics.to_array(1, dtype)
    unless = {n: emit.apply("ne", emit.apply("urem", lanes.thread, n), 0) for n in (2, 3)}
    loaded = emit.load_global(lanes.place(values)[0], 0, [emit.constant(1, dtype)] * run, unless[2], read_only=True)
    place = emit.apply("add", emit.shared_base(), emit.apply("mul", lanes.thread, 16))
    emit.store_shared(place, 32, loaded, unless[3])
    got = lanes.store(*emit.load_shared(place, 32, dtype, run, unless[3]))
    lanes.launch(shared_bytes=4096)
    assert_identical(got, np.where(thread % 3, np.where(thread % 2, values, one), np.zeros_like(one)), dtype, dtype)
    assert assemble(lanes.text, SM_90A).binary


@pytest.mark.parametrize("target", TARGETS, ids=target_id)
@pytest.mark.parametrize("dtype", [i32, u32, i64, u64, f32, f16, bf16, f64], ids=str)
def test_atomics(target, dtype):
    old, value = pairs(dtype)
    lanes, results = Lanes(target, len(old)), []
    emit, touched = lanes.emit, np.arange(len(old)) % 7 != 0
    (x,), (when,) = lanes.load(value, dtype), lanes.load(touched, bool_)
    for kind in ["add"] if dtype in (f16, bf16, f64) else ["add", "min", "max", "exchange", "cas"]:
        for order in "relaxed", "acq_rel":
            address, memory = lanes.place(old)
            seen = emit.atomic(kind, address, x, emit.constant(1, dtype) if kind == "cas" else None, order, when)
            results.append((kind, memory, lanes.store(seen) if order == "acq_rel" else None))
    lanes.launch()
    normal = np.all([np.abs(x) > 1e-30 for x in (old, value)], axis=0) if dtype is f32 else True  # Sums may flush.
    for kind, memory, seen in results:
        new = {"exchange": value, "cas": np.where(old == 1, value, old)}.get(kind)
        new = np.where(touched, numerics.apply(kind, dtype, old, value) if new is None else new, old)
        assert_identical(np.where(normal, memory, new) if kind == "add" else memory, new, dtype, kind, old, value)
        if seen is not None:
            assert_identical(seen, np.where(touched, old, np.zeros_like(old)), dtype, kind)
    assert assemble(lanes.text, target).binary


@pytest.mark.parametrize("target", TARGETS, ids=target_id)
def test_contended_atomics(target):
    values = np.resize(edges(f32)[:-1], 128)
    values[77] = -np.nan
    lanes = Lanes(target, 128)
    emit, (x,) = lanes.emit, lanes.load(values, f32)
    address, total = lanes.pointer(np.zeros(1, bf16.carrier))
    emit.atomic("add", address, emit.constant(1, bf16), None, "relaxed", None)
    address, top = lanes.pointer(np.float32([0, np.nan, -np.nan, -0.0]))
    for index, value in enumerate([x, emit.constant(-1, f32), emit.constant(1, f32), emit.constant(0, f32)]):
        emit.atomic("min" if index == 1 else "max", emit.apply("add", address, 4 * index), value, None, "relaxed", None)
    lanes.launch()
    assert total[0] == 128
    assert_identical(top, np.float32([np.nan, np.nan, np.nan, 0]), f32, "extremes")


def test_only_an_unused_relaxed_atomic_is_a_reduction(emit):
    address, one = emit.parameter(i64), emit.constant(1, i32)
    emit.atomic("add", address, one, None, "relaxed", emit.parameter(bool_))
    emit.atomic("add", address, one, None, "acq_rel", None)
    emit.store_global(address, 4, [emit.atomic("max", address, one, None, "relaxed", None)])
    assert [opcode for opcode in opcodes(emit) if ".gpu." in opcode] == [
        "red.relaxed.gpu.global.add.u32",
        "atom.acq_rel.gpu.global.add.u32",
        "atom.relaxed.gpu.global.max.s32",
    ]


def test_print_shows_text_as_it_is(capsys):
    lanes = Lanes(SM_90A, 1)
    emit = lanes.emit
    many = [part for n in range(40) for part in (" ", emit.apply("add", lanes.thread, -n))]
    emit.print(['100%s "é"\\ ', emit.constant(1.5, bf16), *many], emit.apply("eq", lanes.thread, 3))
    lanes.launch()
    assert capsys.readouterr().out == '100%s "é"\\ 1.5' + "".join(f" {3 - n}" for n in range(40)) + "\n"
    assert assemble(lanes.text, SM_90A).binary


@pytest.mark.parametrize(
    "name", ["größe", "<lambda>", "_", "", "9", "vprintf", "tilec_shared", "max", "ld", "a" * 5000]
)
def test_any_name_and_path_assembles(emit, name):
    path = f'/a b/"{name[:20]}"\\%41\n*/ //;é.py'
    emit.locate(Location(path, 7))
    emit.print([name, emit.shared_base()])
    text = emit.module(name, 128)
    assert entry_name(name).encode() in assemble(text, SM_90A).binary
    assert entry_name(entry_name(name)) == entry_name(name)
    assert unquote(text.partition('.file 1 "')[2].partition('"')[0]) == path
    assert "  .loc 1 7 0\n" in text


def test_the_forms_that_asynchronous_code_needs(emit):
    barrier, tensor = emit.shared_base(), emit.tensor_map()
    copy = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
    source = Address(tensor, coordinates=(0, emit.special("%ctaid.x")))
    emit.branch(emit.elect(), lambda: emit.effect(copy, Address(barrier, 1024), source, Address(barrier)))
    emit.spin("mbarrier.try_wait.parity.shared::cta.b64", Address(barrier), emit.constant(0, i32))
    sums, words = [emit.variable(f32) for _ in range(4)], emit.pack([emit.constant(1, bf16)] * 8)
    emit.effect("wgmma.fence.sync.aligned")
    product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"
    emit.effect(product, sums, words, emit.parameter(u64), emit.constant(False, bool_), 1, 1, 0, writes=sums)
    emit.effect("wgmma.commit_group.sync.aligned")
    emit.effect("wgmma.wait_group.sync.aligned", 0, writes=sums)
    emit.store_global(emit.parameter(i64), 2**40, sums)
    assert assemble(emit.module("kernel", 128, [".minnctapersm 1"]), SM_90A).warnings == ()


def test_mismatched_operands_are_a_fault_of_the_compiler(emit):
    with pytest.raises(InternalError, match="no add of i32, i64"):
        emit.apply("add", emit.lane(), emit.parameter(i64))
    with pytest.raises(InternalError, match="no exp of i32"):
        emit.apply("exp", emit.lane())
