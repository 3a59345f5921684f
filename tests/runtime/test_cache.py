"""The disk cache: what it tells apart, and what it survives."""

import json
import logging
import math
import os
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conformance.common import matmul

from tilec import tile
from tilec.plan import Expr
from tilec.runtime import cache
from tilec.runtime.executable import Executable
from tilec.runtime.store import Store
from tilec.tile import In, Out, f32

N = tile.dims("N")
SCRIPT = [sys.executable, Path(__file__).with_name("cache_script.py")]
OFFSET = 0


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("TILEC_CACHE", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    caplog.set_level(logging.INFO, "tilec")
    return tmp_path / "kernels"


def fresh(factor=2):
    """A kernel that holds nothing in memory, as in a new process."""

    @tile.kernel
    def scale(x: In[N], y: Out[N], *, B=128):
        for n in tile.grid(tile.tiles(N, B)):
            y[n] = factor * x[n] + OFFSET

    return scale


@pytest.fixture
def launch(caplog):
    """Checks the result, and gives the log's lines."""

    def run(kernel, factor=2, target="sm_90a", dtype=np.float32, **constants):
        caplog.clear()
        x, y = np.arange(200, dtype=dtype), np.zeros(200, dtype)
        with tile.simulate(target):
            kernel(x, y, **constants)
        np.testing.assert_array_equal(y, factor * x + OFFSET)
        return "\n".join(caplog.messages)

    return run


def test_each_thing_that_affects_the_code_is_a_miss_once_and_says_why(launch, monkeypatch):
    kernel = fresh()
    assert "first call, and the cache does not have it" in launch(kernel)
    assert "`B` is 64, not 128" in launch(kernel, B=64)
    assert "`x` has dtype=i32, not f32" in launch(kernel, dtype=np.int32)
    assert "{'warps': 2}" in launch(kernel.with_options(warps=2))
    assert "for sm_80" in launch(kernel, target="sm_80")
    assert "compiled scale" in launch(fresh(3), 3)
    assert launch(fresh()) == launch(fresh(), B=64) == launch(fresh(3), 3) == launch(fresh(), target="sm_80") == ""
    monkeypatch.setitem(globals(), "OFFSET", 1)
    assert "a global, a closure value or a helper" in launch(kernel)
    monkeypatch.setattr(cache, "toolchain_versions", lambda vendor: ("newer",))
    assert "another version of the compiler" in launch(fresh())


def test_the_compilers_source_is_in_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    digests = []
    for name in "runtime/executable.py", "passes/schedule/new.py", "compiler.py":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
        digests.append(cache._compiler_digest())
    assert len(set(digests)) == 3


def test_a_plan_survives_as_plain_data():
    x = tile.like((512, 512), tile.bf16)
    compiled = matmul.compile(x, x, x)
    whole = Executable(compiled.plan, compiled.asm, b"\n\0\xff")
    assert Executable.from_bytes(whole.to_bytes()) == whole
    deep = Expr("constant", (), -math.nan, f32)
    for _ in range(3000):
        deep = Expr("add", (deep, deep), None, f32)
    back = Executable.from_bytes(Executable(replace(whole.plan, clusters=deep), "", b"").to_bytes()).plan.clusters
    while back.args:
        assert back.args[0] is back.args[1]
        back = back.args[0]
    assert struct.pack("d", back.detail) == struct.pack("d", -math.nan)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"mul", b"add")]
)
def test_a_damaged_entry_costs_one_recompile(launch, folder, damage):
    launch(fresh())
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert "damaged" in launch(fresh())
    assert launch(fresh()) == ""


def test_a_folder_that_cannot_be_made_costs_recompiles(launch, folder):
    folder.write_text("a file in the way")
    assert "cannot be written" in launch(fresh())


@pytest.mark.skipif(os.getuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_serves_what_it_has(launch, folder):
    launch(fresh())
    folder.chmod(0o500)
    assert launch(fresh()) == "" and "cannot be written" in launch(fresh(), B=64)
    folder.chmod(0o700)


def test_the_cache_can_be_off(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE", "off")
    monkeypatch.chdir(tmp_path)
    assert "the cache is off" in launch(fresh()) and not list(tmp_path.iterdir())


def test_compiling_can_be_forbidden_once_the_cache_is_filled(launch, monkeypatch):
    with tile.simulate():
        fresh().precompile(*[tile.like(200, f32)] * 2)
    monkeypatch.setenv("TILEC_NO_COMPILE", "1")
    kernel = fresh()
    assert launch(kernel) == ""
    with pytest.raises(tile.CompileError, match="TILEC_NO_COMPILE forbids: `B` is 64, not 128"):
        launch(kernel, B=64)


def test_the_entries_used_longest_ago_go_and_other_files_stay(tmp_path):
    store, names = Store(tmp_path, 3500), [f"{i:032x}-{0:016x}" for i in range(4)]
    (tmp_path / "notes.txt").write_bytes(bytes(9000))
    for age, name in enumerate(names[:3]):
        store.write(name, bytes(1000))
        os.utime(tmp_path / name, (age, age))
    assert store.read(names[0]) == bytes(1000)
    store.write(names[3], bytes(1000))
    assert sorted(os.listdir(tmp_path)) == [names[0], names[2], names[3], "notes.txt"]


def process(*words):
    return subprocess.run([*SCRIPT, *words], capture_output=True, text=True, timeout=100)


def test_eight_processes_compile_once_and_the_rest_import_no_compiler():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    processes = [subprocess.Popen([*SCRIPT, "together"], text=True, **pipes) for _ in range(8)]
    for each in processes:
        each.stdout.readline()
    for each in processes:
        each.stdin.close()
    said = [(each.stdout.read(), each.stderr.read()) for each in processes]
    assert [each.wait() for each in processes] == [0] * 8, said
    hits = [json.loads(modules) for modules, log in said if "compiled double" not in log]
    # The simulator itself reads PTX with lark.
    heavy = "tilec.passes", "tilec.backends", "tilec.compiler", "z3", "networkx", "llvmlite", "torch"
    assert len(hits) == 7 and not [name for modules in hits for name in modules if name.startswith(heavy)]


def test_a_full_disk_and_a_killed_writer_each_cost_a_recompile(folder):
    full = process("full")
    assert full.returncode == 0 and "cannot be written" in full.stderr and not list(folder.glob("*.part"))
    assert process("killed").returncode == -9 and list(folder.glob("*.part"))
    after = process()
    assert after.returncode == 0 and "compiled double" in after.stderr
    assert len(Store(folder, 0).names()) == 1
