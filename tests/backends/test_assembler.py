import pytest
from cuda import pathfinder

from tilec.backends.nvidia import assembler
from tilec.backends.nvidia.emitter import PtxEmitter
from tilec.dtypes import f32, i64, u64
from tilec.errors import DeviceError, InternalError
from tilec.targets.target import SM_90A


def test_registers_and_spills_are_reported():
    emit = PtxEmitter(SM_90A, 32)
    address = emit.parameter(i64)
    values = [emit.load_global(address, 16 * i, [emit.constant(0, f32)] * 4) for i in range(32)]
    emit.barrier()
    for i, vector in enumerate(reversed(values)):
        emit.store_global(address, 16 * i, vector)
    assembly = assembler.assemble(emit.module("kernel", 1024, [".minnctapersm 1"]), SM_90A)
    assert assembly.binary.startswith(b"\x7fELF")
    assert 0 < assembly.registers <= 64
    assert assembly.spill_bytes >= 4 * 64


def test_a_serialised_product_is_reported():
    emit = PtxEmitter(SM_90A, 4)
    sums, descriptor, address = [emit.variable(f32) for _ in range(4)], emit.parameter(u64), emit.parameter(i64)
    emit.effect("wgmma.fence.sync.aligned")
    for accumulate in 0, 1:
        product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16"
        emit.effect(product, sums, descriptor, descriptor, accumulate, 1, 1, 0, 0, writes=sums)
        emit.assign(sums, [emit.apply("exp2", x) for x in sums])
    emit.effect("wgmma.commit_group.sync.aligned")
    emit.effect("wgmma.wait_group.sync.aligned", 0, writes=sums)
    emit.store_global(address, 0, sums)
    warnings = assembler.assemble(emit.module("kernel", 128), SM_90A).warnings
    assert warnings
    assert all("(C75" in line for line in warnings)


def test_a_rejection_quotes_the_line():
    emit = PtxEmitter(SM_90A, 4)
    emit.effect("add.f32", emit.lane())
    with pytest.raises(InternalError, match=r"(?s)ptxas rejected.*\d+: add\.f32 %r"):
        assembler.assemble(emit.module("kernel", 128), SM_90A)


@pytest.mark.parametrize("exists", [False, True])
def test_a_missing_or_broken_ptxas_says_what_to_install(monkeypatch, tmp_path, exists):
    monkeypatch.setattr(pathfinder, "find_nvidia_binary_utility", lambda name: str(tmp_path) if exists else None)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(assembler, "find_ptxas", assembler.find_ptxas.__wrapped__)
    with pytest.raises(DeviceError, match="pip install nvidia-cuda-nvcc"):
        assembler.assemble("", SM_90A)
