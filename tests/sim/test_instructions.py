"""Instructions against Python's own arithmetic. The back end's tests run many more against the interpreter."""

import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from ml_dtypes import bfloat16
from sim.harness import aligned, run

LANES = np.arange(32)


def f32(x):
    return struct.unpack("I", struct.pack("f", x))[0]


@pytest.mark.parametrize("body, expected", [
    ("div.s32 %r0, -7, 2;", -3), ("rem.s32 %r0, -7, 2;", -1), ("div.u32 %r0, 7, 0;", -1),
    ("mul.hi.s32 %r0, -3, 0x40000000;", -1), ("mad.hi.u32 %r0, -1, -1, 1;", -1),
    ("mul.hi.u64 %d0, -1, -1; cvt.u32.u64 %r0, %d0;", -2), ("mul.hi.s64 %d0, -5, 7; cvt.u32.u64 %r0, %d0;", -1),
    ("mul.wide.s16 %r0, -300, 300;", -90000), ("add.sat.s32 %r0, 0x7fffffff, 1;", 2**31 - 1),
    ("shl.b32 %r0, 1, 32;", 0), ("shr.s32 %r0, -8, 40;", -1), ("shr.s32 %r0, -8, -1;", -1), ("shr.u32 %r0, -8, 32;", 0),
    ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33;", 3), ("shf.r.clamp.b32 %r0, 5, 9, 40;", 9),
    ("bfe.u32 %r0, 0xabcd, 4, 8;", 0xBC), ("bfe.s32 %r0, 0xabcd, 4, 8;", 0xBC - 256), ("bfe.s32 %r0, -1, 4, 0;", 0),
    ("bfi.b32 %r0, 0xff, 0x1000, 4, 4;", 0x10F0), ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x6a;", 0x6A),
    ("prmt.b32 %r0, 0x33221180, 0x77665544, 0x8174;", 0xFF117744),
    ("popc.b32 %r0, 0xf1;", 5), ("clz.b32 %r0, 0xf1;", 24), ("brev.b32 %r0, 0xf1;", 0x8F000000),
    ("bfind.s32 %r0, -5;", 2), ("bfind.u32 %r0, 0;", -1), ("dp4a.s32.u32 %r0, 0x01ff, 0xff02, 10;", 263),
    ("setp.ne.f32 %p0, 0f7fc00000, 1.0; selp.b32 %r0, 1, 2, %p0;", 2),
    ("setp.ltu.f32 %p0, 0f7fc00000, 1.0; selp.b32 %r0, 1, 2, %p0;", 1),
    ("mov.pred %p2, 0; setp.lt.and.s32 %p0|%p1, 2, 1, !%p2; selp.b32 %r0, 1, 2, %p1;", 1),
    ("set.gt.u32.f32 %r0, 2.0, 1.0;", -1), ("set.gt.f16x2.f16x2 %r0, 0x40003c00, 0x3c004000;", 0x3C000000),
    ("min.f32 %r0, 0f7fc00000, 3.0;", f32(3)), ("max.NaN.f32 %r0, 0fffc00000, 3.0;", 0x7FFFFFFF),
    ("min.f32 %r0, 0.0, 0f80000000;", 0x80000000), ("max.f16x2 %r0, 0x80007e00, 0x00003c00;", 0x3C00),
    ("add.rp.f32 %r0, 1.0, 1e-30;", f32(1) + 1), ("sub.rz.f32 %r0, 1.0, 1e-30;", f32(1) - 1),
    ("add.rm.f32 %r0, 1.0, -1.0;", 0x80000000), ("mul.rz.f32 %r0, 3e38, 2.0;", 0x7F7FFFFF),
    ("add.ftz.f32 %r0, 0f00000001, 0.0;", 0), ("ex2.approx.ftz.f32 %r0, -130.0;", 0),
    ("add.sat.f32 %r0, 1.0, 1.0;", f32(1)),
    ("fma.rn.f32 %r0, 0f3f800800, 0f3f800800, 1e-30;", 0x3F801001), ("rsqrt.approx.f32 %r0, 4.0;", f32(0.5)),
    ("fma.rn.relu.bf16x2 %r0, 0x4000c000, 0x40004000, 0x3f803f80;", 0x40A00000),
    ("copysign.f32 %r0, -1.0, 2.0;", f32(-2)), ("neg.f16x2 %r0, 0x3c00;", 0x8000BC00),
    ("cvt.rni.s32.f32 %r0, 2.5;", 2), ("cvt.rzi.s32.f32 %r0, 3e9;", 2**31 - 1), ("cvt.rmi.u32.f32 %r0, -0.5;", 0),
    ("cvt.rzi.s32.f32 %r0, 0f7fc00000;", 0), ("cvt.sat.s8.s32 %r0, -300;", -128), ("cvt.s32.s8 %r0, 0x80;", -128),
    ("cvt.rz.f32.u32 %r0, -1;", 0x4F7FFFFF), ("cvt.rp.f32.s64 %r0, 0x4000000000000001;", f32(2.0**62) + 1),
    ("cvt.rna.tf32.f32 %r0, 0f3f801000;", 0x3F802000), ("cvt.rn.tf32.f32 %r0, 0f3f801000;", 0x3F800000),
    ("cvt.rn.bf16x2.f32 %r0, 1.0, 0f3f818000;", 0x3F803F82), ("cvt.rn.satfinite.f16x2.f32 %r0, 1e9, -1e9;", 0x7BFFFBFF),
    ("cvt.rn.satfinite.e4m3x2.f32 %h0, 1e9, 0fffc00000; cvt.u32.u16 %r0, %h0;", 0x7E7F),
    ("cvt.rn.f16x2.e5m2x2 %r0, 0x3cc0;", 0x3C00C000), ("cvt.pack.sat.s8.s32.b32 %r0, 300, -300, 0x1234;", 0x12347F80),
    ("cvt.rn.bf16.f64 %h0, 0d3ff0100000000001; cvt.u32.u16 %r0, %h0;", 0x3F81),
    ("mov.b32 {%h0, %h1}, 0x12345678; mov.b32 %r0, {%h1, %h0};", 0x56781234),
    ("mov.b32 %r1, %r2; mov.pred %p0, 1; selp.b32 %r0, 4, %r3, %p0;", 4),
    ("st.shared.b32 [%st], 0x80; ld.shared.s8 %r0, [%st];", -128),
    ("cvt.u64.u32 %d0, %st; cvta.shared.u64 %d0, %d0; st.b32 [%d0], %t; ld.shared.b32 %r0, [%st];", LANES),
    ("shfl.sync.bfly.b32 %r0, %t, 5, 31, -1;", LANES ^ 5),
    ("shfl.sync.up.b32 %r0, %t, 2, 0, -1;", np.where(LANES < 2, LANES, LANES - 2)),
    ("shfl.sync.down.b32 %r1|%p0, %t, 1, 0x181f, -1; selp.b32 %r0, %r1, 99, %p0;",
     np.where(LANES % 8 < 7, LANES + 1, 99)),
    ("sub.u32 %r1, 31, %t; shfl.sync.idx.b32 %r0, %t, %r1, 31, -1;", 31 - LANES),
    ("vote.sync.ballot.b32 %r0, !%first, -1;", -2), ("vote.sync.any.pred %p0, %first, -1; selp.b32 %r0, 1, 0, %p0;", 1),
    ("redux.sync.add.u32 %r0, %t, -1;", 496), ("elect.sync %r0|%p0, -1;", 0), ("bar.red.popc.u32 %r0, 0, !%first;", 31),
    ("shr.u32 %r1, %t, 4; match.any.sync.b32 %r0, %r1, -1;", np.where(LANES < 16, 0xFFFF, 0xFFFF0000)),
    ("mov.b32 %r0, 0; L: add.u32 %r0, %r0, 3; setp.lt.u32 %p0, %r0, %t; @%p0 bra L;"
     "shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;", np.maximum(-(-(LANES ^ 1) // 3) * 3, 3)),
    ("mov.b32 %r0, 1; @%first bra A; mov.b32 %r0, 2; bra B; A: add.u32 %r0, %r0, 5; B:", np.where(LANES, 2, 6)),
    ("st.shared.b32 [%s], 0; bar.sync 0; atom.shared.inc.u32 %r0, [%s], 4;", LANES % 5),
])  # fmt: skip
@pytest.mark.filterwarnings("error")
def test_known_answers(body, expected):
    out = aligned(np.zeros(32), np.uint32)
    run(body + "st.global.b32 [%at], %r0;", out)
    np.testing.assert_array_equal(out, np.broadcast_to(expected, 32) % 2**32)


@pytest.mark.parametrize("rounding", ["rn", "rz", "rm", "rp"])
def test_f64_fma_rounds_once(rounding):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((256, 4))
    x[:64, 2] = -x[:64, 0] * x[:64, 1]
    x[64:96] *= [1e-160, 1e-160, 1e-320, 1]
    x[96:128] *= [1e305, 1e-305, 1, 1]
    x = aligned(x)
    body = f"""mad.wide.u32 %d0, %t, 32, %a; ld.global.v2.f64 {{%d1, %d2}}, [%d0]; ld.global.f64 %d3, [%d0+16];
        fma.{rounding}.f64 %d4, %d1, %d2, %d3; st.global.f64 [%d0+24], %d4;"""
    run(body, x, threads=256)
    for a, b, c, result in x.tolist():
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        near = float(exact)
        below = near if near <= exact else math.nextafter(near, -math.inf)
        above = near if near >= exact else math.nextafter(near, math.inf)
        assert result == {"rn": near, "rm": below, "rp": above, "rz": min(below, above, key=abs)}[rounding]


def test_atomics_serve_every_thread_once():
    tickets, counter = aligned(np.zeros(5 * 64), np.uint32), aligned([0, 0], np.uint32)
    sums, halves = aligned(np.zeros(4), np.float32), aligned(np.zeros(2), bfloat16)
    body = """atom.global.add.u32 %r0, [%b], 1; mad.wide.u32 %d0, %k, 256, %at; st.global.b32 [%d0], %r0;
        atom.acq_rel.gpu.global.cas.b32 %r1, [%b+4], 0, 7; red.global.add.v4.f32 [%c], {1.0, 2.0, 3.0, 4.0};
        @%first red.global.add.noftz.bf16x2 [%d], 0x40003f80;"""
    run(body, tickets, counter, sums, halves, blocks=5, threads=64)
    assert sorted(tickets) == list(range(320))
    assert [*counter, *sums, *halves] == [320, 7, 320, 640, 960, 1280, 5, 10]


def test_the_seed_orders_blocks_and_repeats():
    def order(seed):
        tickets = aligned(np.zeros(9), np.uint32)
        body = "atom.global.add.u32 %r0, [%a+32], 1; mad.wide.u32 %d0, %k, 4, %a; st.global.b32 [%d0], %r0;"
        run(body, tickets, blocks=8, threads=1, seed=seed)
        return tuple(tickets)

    assert order(1) == order(1) != order(2)


def test_printing(capsys):
    text = b"%d%% %lld %.2f\n\0"
    header = f""".extern .func (.param .b32 status) vprintf(.param .b64 text, .param .b64 values);
        .global .align 1 .b8 text[{len(text)}] = {{{", ".join(map(str, text))}}};"""
    body = """.local .align 8 .b8 values[24]; st.local.b32 [values], %t; st.local.b64 [values+8], -5;
        st.local.f64 [values+16], 0.125; cvta.global.u64 %d0, text; cvta.local.u64 %d1, values;
        { .param .b64 x; .param .b64 y; .param .b32 z; st.param.b64 [x], %d0; st.param.b64 [y], %d1;
        call.uni (z), vprintf, (x, y); ld.param.b32 %r0, [z]; }"""
    run(body, header=header, threads=2)
    assert capsys.readouterr().out == "0% -5 0.12\n1% -5 0.12\n"


def test_counters_by_line():
    body = """st.shared.b32 [%st], 0;
        mad.lo.u32 %r0, %t, 128, %s; bar.sync 0; st.shared.b32 [%r0], 0; bar.sync 0;
        ld.shared.b32 %r1, [%s];
        mad.lo.u32 %r0, %t, 32, %s; bar.sync 0; st.shared.v4.b32 [%r0], {0, 0, 0, 0};
        ld.global.b32 %r1, [%at];
        mad.wide.u32 %d0, %t, 64, %a; ld.global.b32 %r1, [%d0];"""
    counters = run(body, aligned(np.zeros(1024), np.uint32), threads=64, shared=8192).counters
    assert {place.line: tuple(vars(counts).values()) for place, counts in counters.items()} == {
        1: (2, 0, 0, 0),
        2: (2, 62, 0, 0),
        3: (2, 0, 0, 0),
        4: (2, 8, 0, 0),
        5: (0, 0, 2, 8),
        6: (0, 0, 2, 64),
    }
