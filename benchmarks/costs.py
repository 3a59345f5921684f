"""Measures the entries of `tilec.targets.costs` on a Hopper GPU: python -m benchmarks.costs

Each probe is one block of plain PTX. It runs its body several times, and reports `%clock` from the last.
"""

import ctypes
from dataclasses import dataclass

from tilec.targets.costs import costs_of
from tilec.targets.target import SM_90A

REPEATS = 256  # instructions in the body of a probe of a rate
PRODUCT_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 32)
COPY_BYTES = 32768
SHARED_BYTES = 65536 + 1024


@dataclass(frozen=True)
class Probe:
    """`first` is timed from the start, and `rest` up to the end. The first `registers` of `%r` are kept alive."""

    first: str
    rest: str = ""
    threads: int = 128
    registers: int = 48

    @property
    def text(self) -> str:
        fill = "".join(f"ld.volatile.global.b32 %r{i}, [%at+{4 * i}];\n" for i in range(self.registers))
        keep = "".join(f"st.global.b32 [%out+{4096 + 4 * i}], %r{i};\n" for i in range(self.registers))
        return f""".version 8.3\n.target sm_90a\n.address_size 64
.extern .shared .align 1024 .b8 tiles[];
.visible .entry probe(.param .u64 data, .param .u64 out) .maxntid {self.threads}, 1, 1 .minnctapersm 1 {{
.reg .b32 %r<132>, %t<3>, %round, %thread, %base, %mine, %barrier, %phase;
.reg .b64 %data, %out, %at, %a, %b;
.reg .pred %p, %leader;
ld.param.u64 %data, [data]; ld.param.u64 %out, [out];
mov.u32 %thread, %tid.x; mov.u32 %base, tiles; mad.lo.u32 %mine, %thread, 16, %base;
setp.eq.u32 %leader, %thread, 0; add.u32 %barrier, %base, 65536;
@%leader mbarrier.init.shared::cta.b64 [%barrier], 1;
fence.proxy.async;
shr.u32 %t0, %base, 4; cvt.u64.u32 %a, %t0; or.b64 %a, %a, {1 << 62 | 64 << 32 | 1 << 16}; add.u64 %b, %a, 512;
mad.wide.u32 %at, %thread, 4, %data;
{fill}mov.u32 %round, 0;
again: .pragma "nounroll";
and.b32 %phase, %round, 1;
bar.sync 0;
mov.u32 %t0, %clock;
{self.first}
mov.u32 %t1, %clock;
{self.rest}
mov.u32 %t2, %clock;
add.u32 %round, %round, 1; setp.lt.u32 %p, %round, 8; @%p bra.uni again;
sub.u32 %t1, %t1, %t0; sub.u32 %t2, %t2, %t0;
mad.wide.u32 %at, %thread, 8, %out; st.global.v2.u32 [%at], {{%t1, %t2}};
{keep}ret;
}}"""


def repeated(template: str, threads: int, count: int = REPEATS) -> Probe:
    """`{x}` and `{y}` go round 32 registers, so that neighbours are independent."""
    lines = (template.format(x=f"%r{i % 32}", y=f"%r{(i + 9) % 32}", i=i, offset=i % 8 * 4096) for i in range(count))
    return Probe("\n".join(lines), threads=threads)


def products(columns: int, count: int, in_registers: bool, threads: int = 128) -> Probe:
    total = ", ".join(f"%r{i}" for i in range(columns // 2))
    operands = "{%r128, %r129, %r130, %r131}, %b, 1, 1, 1, 0" if in_registers else "%a, %b, 1, 1, 1, 0, 0"
    one = f"wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.bf16.bf16 {{{total}}}, {operands};\n"
    issue = f"wgmma.fence.sync.aligned;\n{one * count}wgmma.commit_group.sync.aligned;"
    return Probe(issue, "wgmma.wait_group.sync.aligned 0;", threads, registers=132)


WAIT = "wait{i}: mbarrier.try_wait.parity.shared::cta.b64 %p, [%barrier], {phase}; @!%p bra.uni wait{i};"
COPY = f"""@%leader mbarrier.arrive.expect_tx.shared::cta.b64 _, [%barrier], {COPY_BYTES};
@%leader cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%base], [%data], {COPY_BYTES}, [%barrier];
{WAIT.format(i=0, phase="%phase")}"""
READ = """ld.volatile.shared.v4.b32 {{%r32, %r33, %r34, %r35}}, [%mine+{offset}];
lop3.b32 {x}, {x}, %r32, %r33, 0x96; lop3.b32 {y}, {y}, %r34, %r35, 0x96;"""
RATES = {
    "multiply_add": "fma.rn.f32 {x}, {x}, %r40, {y};",
    "logic": "max.NaN.f32 {x}, {x}, {y};",
    "pack": "cvt.rn.bf16x2.f32 {x}, {x}, {y};",
    "special": "ex2.approx.ftz.f32 {x}, {x};",
}
# Each with the threads that run it, and the share of one instruction that the entry is.
SINGLES = {
    "shuffle": ("shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;", 128, 1),
    "shared_byte": (READ, 256, 1 / 32),
    "barrier": ("bar.sync 1, 256;", 256, 1),
    "ring_wait": (WAIT.replace("{phase}", "1"), 128, 1),
    "load_latency": ("mad.wide.u32 %at, %r0, 4, %data; ld.volatile.global.b32 %r0, [%at];", 128, 1),
}


def measure(probe: Probe) -> list[list[int]]:
    """For each warp group, the cycles to the end of `first` and of `rest`."""
    import torch
    from cuda.bindings import driver

    def call(function, *args):
        status, *results = function(*args)
        if status != driver.CUresult.CUDA_SUCCESS:
            raise RuntimeError(f"{function.__name__}: {status}")
        return results[0] if results else None

    data, out = (torch.zeros(COPY_BYTES, dtype=torch.int32, device="cuda") for _ in range(2))
    module = call(driver.cuModuleLoadData, probe.text.encode() + b"\0")
    entry = call(driver.cuModuleGetFunction, module, b"probe")
    limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    call(driver.cuFuncSetAttribute, entry, limit, SHARED_BYTES)
    arguments = (data.data_ptr(), out.data_ptr()), (ctypes.c_void_p, ctypes.c_void_p)
    call(driver.cuLaunchKernel, entry, 1, 1, 1, probe.threads, 1, 1, SHARED_BYTES, 0, arguments, 0)
    torch.cuda.synchronize()
    return out[: 2 * probe.threads].view(-1, 2)[::128].tolist()


def main() -> None:
    table = costs_of(SM_90A)

    def report(entry: str, measured: float, remark: str = "") -> None:
        print(f"{entry:26} table {getattr(table, entry):7}  measured {measured:8.2f}  {remark}")

    def each(template: str, threads: int) -> float:
        short, long = (max(end for _, end in measure(repeated(template, threads, n))) for n in (64, REPEATS))
        return (long - short) / (REPEATS - 64)

    idle = measure(Probe(""))[0][1]
    print(f"reading the clock takes {idle} cycles")
    for entry, template in RATES.items():
        report(entry, each(template, 256) / 2, f"two warps to a quarter; one alone takes {each(template, 128):.2f}")
    for entry, (template, threads, share) in SINGLES.items():
        report(entry, each(template, threads) * share)
    report("copy_latency", measure(Probe(COPY))[0][1], f"{COPY_BYTES} bytes from L2, on an idle chip")

    for columns in (64, 128, 256):
        for in_registers in (False, True):
            times = {count: measure(products(columns, count, in_registers))[0] for count in PRODUCT_COUNTS}
            instruction = (times[32][1] - times[16][1]) / 16
            latency = times[16][1] - 16 * instruction - idle
            print(f"\nm64n{columns}k16, A in {'registers' if in_registers else 'shared memory'}; count: issued/done")
            print("  ".join(f"{count}: {issued}/{done}" for count, (issued, done) in times.items()))
            print("two groups at once, 8 each:", measure(products(columns, 8, in_registers, 256)))
            report("product_column", instruction / columns)
            report("product_issue", (times[2][0] - times[1][0]) / columns)
            report("product_queue" + "_registers" * in_registers, 32 - times[32][0] / instruction)
            report("product_latency", latency)


if __name__ == "__main__":
    main()
