"""Each kind of report, beside the code that is right. A statement marked `!` is one that the code cannot do without."""

import re

import numpy as np
import pytest
from sim.harness import aligned, run, tensor_map

from tilec.errors import CheckError, DeviceError, SimulationError
from tilec.sim.device import Device

CLUSTER = {"directives": ".reqnctapercluster 2", "blocks": 2}
LOAD = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
STORE = "cp.async.bulk.global.shared::cta.bulk_group"
PRODUCT = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r10..13}, {%r20..23}, %d0"
OPERANDS = "mov.b32 %r20, 0; mov.b32 %r21, 0; mov.b32 %r22, 0; mov.b32 %r23, 0; mov.b64 %d0, 0x80040;"
FENCE, DRAIN = "wgmma.fence.sync.aligned;", "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"


def init(*counts, scope="bar.sync 0;"):
    return "".join(f"@%first mbarrier.init.shared.b64 [%s+{2048 + 8 * i}], {n};" for i, n in enumerate(counts)) + scope


def wait(barrier=0, parity=0):
    return f"{{ W: mbarrier.try_wait.parity.shared.b64 %p15, [%s+{2048 + 8 * barrier}], {parity}; @!%p15 bra W; }}"


SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
FILLED = "st.shared.b32 [%st], 0; fence.proxy.async; bar.sync 0;" + OPERANDS

# Text between ! and ! is deleted in turn; the reports that must follow are listed in the same order.
NEEDED = {
    "exchange between warps": (
        """st.shared.b32 [%st], %t; !bar.sync 0;! xor.b32 %r0, %st, 128; ld.shared.b32 %r1, [%r0];
        !bar.sync 0;! st.shared.b32 [%st], %r1;""",
        {"threads": 64},
        ["race.*reads.*write by thread", "race.*overwrites.*read by thread"],
    ),
    "exchange between lanes": (
        "st.shared.b32 [%st], %t; !bar.warp.sync -1;! xor.b32 %r0, %st, 4; ld.shared.b32 %r1, [%r0];",
        {},
        ["shared-memory race"],
    ),
    "a barrier for only some warps": (
        """st.shared.b32 [%st], %t; shr.u32 %r2, %t, 6; bar.sync %r2, 64; xor.b32 %r0, %st, 128;
        ld.shared.b32 %r1, [%r0]; !bar.sync 3;! xor.b32 %r0, %st, 256; ld.shared.b32 %r1, [%r0];""",
        {"threads": 128},
        ["shared-memory race"],
    ),
    "first use of shared memory": ("!st.shared.b32 [%st], 1;! ld.shared.b16 %h0, [%st];", {}, ["uninitialised read"]),
    "first use of a register": ("!mov.b32 %r0, 1;! add.u32 %r1, %r0, 1;", {}, ["uninitialised read"]),
    "small copies": (
        """cp.async.ca.shared.global [%st], [%at], 4; !cp.async.commit_group;! cp.async.commit_group;
        !cp.async.wait_group 1;! !bar.sync 0;! ld.shared.b32 %r0, [%s];""",
        {"threads": 64},
        ["in flight", "in flight", "race.*no barrier"],
    ),
    "small copies that arrive, fenced by the reader": (
        f"""{init(128)} cp.async.ca.shared.global [%st], [%at], 4;
        !cp.async.mbarrier.arrive.noinc.shared.b64 [%s+2048];! !{wait()}! !fence.proxy.async;!
        {OPERANDS} {FENCE} {PRODUCT}, 0, 1, 1, 0; {DRAIN}""",
        {"threads": 128},
        ["deadlock", "race", "proxy fence"],
    ),
    "small copies that add their own arrivals": (
        f"""{init(32)} cp.async.ca.shared.global [%st], [%at], 4; !cp.async.mbarrier.arrive.shared.b64 [%s+2048];!
        mbarrier.arrive.shared.b64 %d0, [%s+2048];
        W: mbarrier.test_wait.shared.b64 %p0, [%s+2048], %d0; @\\%p0 bra W; ld.shared.b32 %r0, [%s];""",
        {},
        ["in flight"],
    ),
    "a warp that spins while its elected lane loads": (
        f"""{init(1, 1, scope="!bar.sync 0;!")} setp.ge.u32 %p0, %t, 32; @%p0 bra C; elect.sync _|%p1, -1;
        @%p1 mbarrier.expect_tx.shared.b64 [%s+2048], 64; @%p1 {LOAD} [%s], [%a], 64, [%s+2048];
        !@%p1 mbarrier.arrive.shared.b64 _, [%s+2048];! !{wait(1)}!
        @%p1 {LOAD} [%s], [%a], 64, [%s+2048]; @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [%s+2048], 64; ret;
        C: {wait()} ld.shared.b32 %r0, [%s]; !fence.proxy.async;! !bar.warp.sync -1;! elect.sync _|%p1, -1;
        @%p1 mbarrier.arrive.shared.b64 _, [%s+2056]; !{wait(0, 1)}!""",
        {"threads": 64},
        ["race.*mbarrier", "deadlock", "race", "proxy fence", "race|proxy fence", "early exit.*copy in flight"],
    ),
    "a warp that fills a slot for products": (
        f"""{init(1, 1)} setp.lt.u32 %p0, %t, 128; @%p0 bra C; and.b32 %r0, %t, 31; mad.lo.u32 %r0, %r0, 4, %s;
        st.shared.b32 [%r0], 0; cp.async.ca.shared.global [%r0+128], [%a], 4; !cp.async.wait_all;!
        !fence.proxy.async;! !bar.warp.sync -1;! elect.sync _|%p1, -1; @%p1 mbarrier.arrive.shared.b64 _, [%s+2048];
        !{wait(1)}! st.shared.b32 [%r0], 1; ret;
        C: {wait()} {OPERANDS} !{FENCE}! {PRODUCT}, 0, 1, 1, 0; !{DRAIN}!
        @%first mbarrier.arrive.shared.b64 _, [%s+2056];""",
        {"threads": 160},
        ["in flight", "proxy fence", "race", "race|in flight", "wgmma fence", "overwrites.*in flight"],
    ),
    "an epilogue in one warp": (
        f"""mov.b32 %r1, 0; and.b32 %r0, %t, 7; mad.lo.u32 %r0, %r0, 16, %s; mov.b64 %d0, %b;
        L: !@%first cp.async.bulk.wait_group.read 0;! !bar.warp.sync -1;!
        stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r0], {{%r1}}; !fence.proxy.async;! !bar.warp.sync -1;!
        @%first {STORE} [%d0], [%s], 128; @%first cp.async.bulk.commit_group; !add.u64 %d0, %d0, 128;!
        add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 2; @%p0 bra L; !@%first cp.async.bulk.wait_group.read 0;!""",
        {},
        ["in flight", "race", "proxy fence", "race", "global-memory race.*in flight", "exits while this store"],
    ),
    "registers of a product": (
        f"""{FILLED} {FENCE} {PRODUCT}, 0, 1, 1, 0; !{DRAIN}! add.f32 %r10, %r10, %r11; !{FENCE}!
        {PRODUCT}, 1, 1, 1, 0; !{DRAIN}! mov.b32 %r20, 1; !{FENCE}! {PRODUCT}, 1, 1, 1, 0; !{DRAIN}!
        mov.b32 %r11, 0; {DRAIN}""",
        {"threads": 128},
        ["read while.*in flight", "wgmma fence", "written while.*in flight", "wgmma fence", "written while.*in flight"],
    ),
    "multicast that lands before it is expected": (
        f"""{init(1, scope="!fence.mbarrier_init.release.cluster;!")} barrier.cluster.arrive.relaxed;
        barrier.cluster.wait; or.b32 %r0, %t, %k; setp.eq.u32 %p0, %r0, 0;
        @%p0 {LOAD}.multicast::cluster [%s], [%a], 64, [%s+2048], 3;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%s+2048], 64; setp.eq.u32 %p1, %k, 0; @\\%p1 bra B; {wait()}
        B: {SYNC} @%p1 ret; @%first mbarrier.arrive.expect_tx.shared.b64 _, [%s+2048], 64; !{wait()}!""",
        CLUSTER,
        ["race.*mbarrier", "early exit"],
    ),
    "signalling a peer": (
        f"""{init(1, scope=SYNC)} xor.b32 %r0, %k, 1; mapa.shared::cluster.u32 %r1, %s, %r0;
        @%first mbarrier.arrive.shared::cluster.b64 _, [%r1+2048]; !{SYNC}!""",
        CLUSTER,
        ["early exit.*a peer"],
    ),
    "reading a peer": (
        f"""st.shared.b32 [%st], %k; !{SYNC}! xor.b32 %r0, %k, 1; mapa.shared::cluster.u32 %r1, %st, %r0;
        ld.shared::cluster.b32 %r2, [%r1]; !{SYNC}!""",
        CLUSTER,
        ["shared-memory race", "early exit"],
    ),
    "a warp that only watches a phase": (
        f"""{init(1)} @%first mbarrier.arrive.shared.b64 _, [%s+2048]; {wait()} !bar.sync 0;!
        @%first mbarrier.arrive.shared.b64 _, [%s+2048];""",
        {"threads": 64},
        ["phase overrun.*thread 32"],
    ),
    "trading registers": (
        """setp.lt.u32 %p0, %t, 128; !@%p0 setmaxnreg.dec.sync.aligned.u32 40;!
        @\\%p0 setmaxnreg.inc.sync.aligned.u32 232;""",
        {"threads": 384, "directives": ".maxntid 384"},
        ["setmaxnreg that cannot be met: 80896 registers, of the block's 64512"],
    ),
    "the last to arrive reduces": (
        """mad.wide.u32 %d0, %k, 256, %bt; st.global.b32 [%d0], %t; !bar.sync 0;! !@%first fence.acq_rel.gpu;!
        @%first atom.global.add.u32 %r0, [%a+4], 1; @%first st.shared.b32 [%s], %r0; bar.sync 0;
        ld.shared.b32 %r0, [%s]; setp.ne.u32 %p0, %r0, 3; @%p0 ret; ld.global.b32 %r1, [%bt];
        ld.global.b32 %r1, [%bt+256]; ld.global.b32 %r1, [%bt+512]; @%first st.global.b32 [%a+4], 1;""",
        {"threads": 64, "blocks": 3},
        ["race between programs", "race between programs"],
    ),
    "a program reads back its own stores": (
        "st.global.b32 [%bt], %t; !bar.sync 0;! ld.global.b32 %r0, [%b]; !bar.sync 0;! @%first st.global.b32 [%b], 1;",
        {"threads": 64},
        ["global-memory race.*reads", "global-memory race.*writes"],
    ),
    "two stores to one element": (
        "st.global.b32 [%b], %t; st.global.b32 [%b], %t; !bar.sync 0;!\n st.global.b32 [%bt], 0;",
        {"threads": 64},
        ["global-memory race"],
    ),
}


def arrays():
    return aligned(np.arange(256), np.uint32), aligned(np.zeros(256), np.uint32)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", NEEDED)
def test_right_code_is_quiet_and_each_omission_is_reported(name, seed):
    body, options, reports = NEEDED[name]
    parts = [part.replace("@\\", "@!") for part in re.split(r"(?<!@)!", body)]
    run("".join(parts), *arrays(), seed=seed, **options)
    for index, report in zip(range(1, len(parts), 2), reports, strict=True):
        with pytest.raises(SimulationError, match=f"(?s){report}"):
            run("".join(parts[:index] + parts[index + 1 :]), *arrays(), seed=seed, **options)


def expecting(count):
    return f"""{init(1)} @%first mbarrier.arrive.expect_tx.shared.b64 _, [%s+2048], {count};
        @%first {LOAD} [%s], [%a], 64, [%s+2048]; @%first {LOAD} [%s+64], [%a], 64, [%s+2048]; {wait()}"""


@pytest.mark.parametrize("body, options, report", [
    ("ld.global.b32 %r0, [%a+1024];", {}, "outside any argument: 4 bytes at byte 1024 of `a`"),
    ("st.global.b32 [%bt+-4], 0;", {}, "outside any argument: 4 bytes at byte -4 of `b`"),
    ("mov.b64 %d0, 0; ld.global.b32 %r0, [%d0];", {}, "outside any argument: 4 bytes at address 0x0"),
    ("ld.shared.b32 %r0, [%s+4096];", {}, "outside shared memory"),
    ("ld.global.v2.b32 {%r0, %r1}, [%at];", {}, "misaligned access: 8 bytes at byte 4 of `a`"),
    ("st.shared.b32 [%s+2], 0;", {}, "misaligned access"),
    (f"{init(1)} @%first {LOAD} [%s], [%a+4], 64, [%s+2048];", {}, "misaligned access"),
    ("st.shared.b32 [%s], %t;", {}, "different values"),
    ("st.global.b32 [%bt], 0;", {"blocks": 2}, "race between programs.*byte .* of `b`"),
    ("setp.eq.u32 %p0, %k, 0; @%p0 st.global.b32 [%b], 0; red.global.add.u32 [%b], 1;", {"blocks": 2}, "race"),
    ("ld.global.b32 %r0, [%b]; setp.eq.u32 %p0, %k, 0; @%p0 st.global.b32 [%b], 0;", {"blocks": 3000}, "programs"),
    ("st.global.b32 [%bt], 0; ld.global.nc.b32 %r0, [%bt];", {}, "stale read"),
    (expecting(256), {}, "wrong byte count: 256 expected, and 128 received"),
    (expecting(64), {}, "wrong byte count"),
    (expecting(100), {}, "wrong byte count"),
    (wait(), {}, "uninitialised mbarrier"),
    (f"{init(1)} st.shared.b32 [%s+2048], 0; {wait()}", {}, "overwrote"),
    (f"{init(2)} W: mbarrier.test_wait.parity.shared.b64 %p0, [%s+2048], 0; @!%p0 bra W;", {}, "lacks 2 of 2"),
    ("shr.u32 %r0, %t, 5; bar.sync %r0;", {"threads": 64}, r"deadlock.*\(0 to 31\).*barrier 0, which 1 of 2 warps"),
    ("@%first bar.sync 0; bar.warp.sync -1;", {}, "deadlock.*the rest of its warp"),
    ("bar.arrive 1, 64; bar.arrive 1, 64;", {}, "arrives twice"),
    ("frobnicate.b32 %r0;", {}, "unknown instruction"),
    ("add.sideways.u32 %r0, 1, 2;", {}, "unknown instruction"),
    ("add.u32 %r0, 1;", {}, "unknown instruction"),
    ("add.u32 %q0, 1, 2;", {}, "not a declared register"),
    ("add.u32 %r0, {1, 2;", {}, "not valid PTX"),
    ("bra AWAY;", {}, "no label"),
    ("elect.sync _|%p0, -1;", {"target": "sm_80"}, "later target"),
    ("fence.proxy.async;", {"target": "sm_80"}, "later target"),
    ("add.rn.bf16 %h0, %h1, %h2;", {"target": "sm_80"}, "later target"),
])  # fmt: skip
def test_faults(body, options, report):
    with pytest.raises(SimulationError, match=f"(?s){report}"):
        run(body, *arrays(), **options)


def test_a_report_names_both_source_lines():
    with pytest.raises(SimulationError) as caught:
        run("st.shared.b32 [%st], 0;\nmov.b32 %r0, 0;\nld.shared.b32 %r0, [%s];")
    assert str(caught.value.location) == "kernel.py:3"
    assert "(kernel.py:1)" in caught.value.cause


def test_a_trap_is_a_failed_check_at_its_line():
    with pytest.raises(CheckError, match=r"kernel.py:2: .*thread 5 "):
        run("setp.eq.u32 %p0, %t, 5;\n@%p0 trap;")


def test_gaps_and_rights_of_interleaved_arguments():
    whole = aligned(np.arange(64), np.uint32)
    even, odd = whole[::2], whole[1::2]
    even.flags.writeable = False
    copy = "mad.wide.u32 %d0, %t, 8, %a; ld.global.b32 %r0, [%d0]; st.global.b32 [%d0+4], %r0;"
    run(copy, even, odd)
    np.testing.assert_array_equal(odd, even)
    with pytest.raises(SimulationError, match="read-only argument: byte 0 of `a`"):
        run("st.global.b32 [%a], 0;", even, odd)
    with pytest.raises(SimulationError, match="byte 4 of `a`, in a gap"):
        run("ld.global.v2.b32 {%r0, %r1}, [%a];", even)


@pytest.mark.parametrize("shape, strides", [((3, 4), (-40, 8)), ((3, 3), (20, 12)), ((5, 4), (0, 4)), ((4, 3), (4, 4))])
def test_exactly_the_elements_of_a_view_may_be_read(shape, strides):
    whole = aligned(np.arange(64), np.uint32)
    view = np.lib.stride_tricks.as_strided(whole[32:], shape, strides)
    readable = set()
    for index in range(8, 56):
        try:
            run("add.s64 %d0, %a, %b; ld.global.b32 %r0, [%d0];", view, np.int64(4 * (index - 32)))
            readable.add(index)
        except SimulationError:
            pass
    assert readable == set(view.ravel().tolist())


def test_a_tensor_map_that_reaches_past_its_argument():
    whole = aligned(np.zeros((8, 16)), np.uint32)
    data, _ = tensor_map(whole, (8, 16))
    body = f"""{init(1)} @%first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
        [%s], [%a, {{0, 0}}], [%s+2048];""".replace("\n", " ")
    for part in whole[:7], whole[:, :12]:
        with pytest.raises(SimulationError, match="outside any argument"):
            run(body, (data, part))


def test_a_load_whose_map_starts_before_its_argument():
    whole = aligned(np.zeros((16, 16)), np.uint32)
    data, _ = tensor_map(whole, (8, 16))
    body = f"""{init(1)} @%first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
        [%s], [%a, {{0, 12}}], [%s+2048];""".replace("\n", " ")
    with pytest.raises(SimulationError, match="must start in real memory"):
        run(body, (data, whole[8:]))


@pytest.mark.parametrize("change", [
    {"address": 8}, {"strides": [24]}, {"strides": [-32]}, {"strides": [2**40]}, {"sizes": [0, 4]}, {"box": [4, 4]},
    {"box": [8, 257]}, {"box": [32, 4], "swizzle": 32}, {"swizzle": 16}, {"element_bytes": 3}, {"box": [8]},
    {"sizes": [8] * 6, "strides": [16] * 5, "box": [8] * 6},
])  # fmt: skip
def test_the_encoder_refuses_what_cuda_does(change):
    good = {"element_bytes": 2, "address": 32, "sizes": [16, 4], "strides": [32], "box": [8, 4], "swizzle": 0}
    assert len(Device("sm_90a").encode_tensor_map(**good)) == 128
    with pytest.raises(DeviceError, match="a tensor map needs"):
        Device("sm_90a").encode_tensor_map(**good | change)


@pytest.mark.parametrize("options", [{"threads": 1025}, {"shared": 232_449}, {"blocks": 0}, CLUSTER | {"blocks": 3}])
def test_a_launch_that_the_chip_would_refuse(options):
    with pytest.raises(DeviceError, match="a launch of `test` needs"):
        run("", **options)
