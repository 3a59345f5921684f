"""LLVM's own tools agree with our text and our linker, and LLVM's failures stay in its process."""

import os
import re
import shutil
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from conformance.test_attention import attention
from conformance.test_matmul import matmul
from conformance.test_serving import split_k

from tilec import tile
from tilec.backends.amd import assembler
from tilec.backends.amd.emitter import AmdEmitter
from tilec.backends.amd.linker import read_sections
from tilec.targets.target import GFX942

LLVM = 22  # llvmlite's


def tool(name):
    for path in filter(None, map(shutil.which, (f"{name}-{LLVM}", name))):
        version = re.search(r"(?:version|LLD) (\d+)", output(path, "--version"))
        if version and int(version[1]) >= LLVM:
            return path
    pytest.skip(f"needs {name} from LLVM {LLVM} or later")


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


@cache
def compiled(name, chip):
    matrix, heads = tile.like((512, 512), tile.bf16), tile.like((1, 2, 512, 64), tile.bf16)
    if name == "gemm":
        return matmul.compile(matrix, matrix, matrix, target=chip, BK=32)
    if name == "attention":
        return attention.compile(heads, heads, heads, heads, 1.0, target=chip, causal=True, BN=64)
    workspace = tile.like((2, 512, 512), tile.f32), tile.like((8, 4), tile.i32)
    return split_k.compile(matrix, matrix, matrix, *workspace, target=chip)


every_kernel = pytest.mark.parametrize(
    "name, chip",
    [
        pytest.param(name, chip, marks=() if name == "gemm" else pytest.mark.long)
        for name in ("gemm", "attention", "split_k")
        for chip in ("gfx942", "gfx950")
    ],
)


@every_kernel
def test_llvm_mc_and_lld_make_the_same_code_object_from_our_text(tmp_path, name, chip):
    mc, lld, readelf = tool("llvm-mc"), tool("ld.lld"), tool("llvm-readelf")
    text, middle, theirs, ours = (tmp_path / file for file in ("k.s", "k.o", "theirs.hsaco", "ours.hsaco"))
    text.write_text(compiled(name, chip).asm)
    ours.write_bytes(compiled(name, chip).binary)
    output(mc, "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj", text, "-o", middle)
    output(lld, "-shared", middle, "-o", theirs)
    assert loaded(ours, readelf) == loaded(theirs, readelf)


def loaded(path, readelf):
    """What a loader takes from a code object, with addresses made relative to their sections."""
    sections, listing = read_sections(path.read_bytes()), output(readelf, "--all", "--dyn-syms", "--wide", path)
    names, (rodata, descriptor), (text, code) = list(sections), sections[".rodata"], sections[".text"]
    symbols = {
        (name, kind, int(size), names[int(index)], int(value, 16) - sections[names[int(index)]][0].address)
        for value, size, kind, index, name in re.findall(r": (\w{16}) +(\d+) (\w+) +GLOBAL \w+ +(\d+) (\S+)", listing)
    }
    assert len(symbols) == 2 and text.address % 256 == 0 and rodata.address % 64 == 0
    assert rodata.address + int.from_bytes(descriptor[16:24], "little", signed=True) == text.address
    header = re.findall(r"(?:OS/ABI|ABI Version|Type|Machine|Flags): .*", listing)[:5]
    segments = re.findall(r"^  (LOAD|DYNAMIC|NOTE) +(0x\w+) (0x\w+) (?:0x\w+ ){3}(...) (0x\w+)", listing, re.MULTILINE)
    assert all((int(offset, 16) - int(address, 16)) % int(align, 16) == 0 for _, offset, address, _, align in segments)
    kinds = {(kind, flags) for kind, _, _, flags, _ in segments}
    return header, symbols, kinds, code, descriptor[:16] + descriptor[24:], sections[".note"][1]


def test_a_failure_of_llvm_is_an_error_and_not_the_end_of_the_process():
    emit = AmdEmitter(GFX942, 1)
    address = emit.constant(0, tile.i32)
    emit.store_shared(address, 0, emit.load_transposed(address, 8, tile.f16))  # which only gfx950 can do
    with pytest.raises(tile.Error, match=r"(?s)LLVM failed .* gfx942.*Cannot select"):
        assembler.generate(emit.module("lacking"), GFX942)


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a pipe's size")
def test_a_build_that_is_suspended_loses_none_of_llvms_output():
    module = AmdEmitter(GFX942, 1).module("e" * 5000)
    command = [sys.executable, "-uP", Path(assembler.__file__).with_name("worker.py"), "gfx942", "assembly"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, pipesize=4096) as worker:
        worker.stdin.write(module.encode())
        worker.stdin.close()
        worker.stdout.read(1)  # it is now within its write
        worker.send_signal(signal.SIGSTOP)
        os.waitpid(worker.pid, os.WUNTRACED)
        worker.send_signal(signal.SIGCONT)
        assert b".end_amdgpu_metadata" in worker.stdout.read()


def test_llvmlite_is_asked_for_by_name(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    with pytest.raises(tile.Error, match=r"needs llvmlite: .*pip install 'tilec\[amd\]'"):
        assembler.generate("", GFX942)


def test_llvmlite_never_loads_in_the_users_process(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite.binding", None)  # which other tests import, and now nothing can
    assert assembler.generate(AmdEmitter(GFX942, 1).module("empty"), GFX942)
