"""Instructions that neither Triton's kernels nor the random expressions reach, against the ISA manual's rules."""

import numpy as np
import pytest
from sim.amdgcn.snippets import run
from sim.harness import aligned

LANE = np.arange(64)
RESOURCE = "s_mov_b64 s[12:13], s[6:7]; s_movk_i32 s14, 0x68; s_mov_b32 s15, 0x20000"
DPP = "row_mask:0xf bank_mask:0xf"


@pytest.mark.parametrize(
    "body, expected",
    [
        (f"v_mov_b32_dpp v2, v0 row_shl:3 {DPP}", np.where(LANE % 16 < 13, LANE + 3, 99)),
        (f"v_mov_b32_dpp v2, v0 row_ror:1 {DPP}", np.roll(LANE.reshape(4, 16), 1, axis=1).ravel()),
        (f"v_add_u32_dpp v2, v0, v2 wave_shr:1 {DPP} bound_ctrl:1", np.maximum(LANE - 1, 0) + 99),
        ("v_mov_b32_dpp v2, v0 row_bcast:15 row_mask:0xa bank_mask:0xf", np.repeat([99, 15, 99, 47], 16)),
        (f"s_mov_b64 exec, 5; v_mov_b32_dpp v2, v0 quad_perm:[2,0,1,0] {DPP}", np.where(LANE == 0, 2, 99)),
        ("ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,16)", LANE ^ 16),
        ("ds_swizzle_b32 v2, v0 offset:swizzle(REVERSE,8)", LANE ^ 7),
        ("ds_swizzle_b32 v2, v0 offset:swizzle(BROADCAST,4,1)", LANE & ~3 | 1),
        ('ds_swizzle_b32 v2, v0 offset:swizzle(BITMASK_PERM,"01pip")', (LANE & 39 | 8) ^ 2),
        ("ds_permute_b32 v2, v1, v0 offset:4", np.roll(LANE, 1)),
        ("s_mov_b64 exec, 6; ds_bpermute_b32 v2, v1, v0 offset:4", [99, 2, 0, *[99] * 61]),
        ("s_mov_b64 exec, 0; v_writelane_b32 v2, 7, 5", np.where(LANE == 5, 7, 99)),
        ("s_mov_b64 exec, 48; v_readfirstlane_b32 s10, v0; s_mov_b64 exec, -1; v_mov_b32_e32 v2, s10", 4),
        ("v_accvgpr_write_b32 a1, v0; v_accvgpr_mov_b32 a2, a1; v_accvgpr_read_b32 v2, a2", LANE),
        ("scratch_store_dwordx2 off, v[0:1], off offset:8; scratch_load_dword v2, off, off offset:12", 4 * LANE),
        (f"{RESOURCE}; buffer_load_dword v2, v1, s[12:15], 0 offen", np.where(LANE < 26, LANE, 0)),
        (f"{RESOURCE}; buffer_load_dwordx4 v[2:5], v1, s[12:15], 0 offen", np.where(LANE < 26, LANE, 0)),
        (
            f"{RESOURCE}; s_mov_b32 m0, 16; buffer_load_dword v1, s[12:15], 0 offen offset:8 lds; s_waitcnt vmcnt(0)"
            "; ds_read_b32 v2, v1 offset:24",
            np.where(LANE < 24, LANE + 2, 0),
        ),
        ("global_load_dword v2, v1, s[6:7] offset:3", LANE + 1 << 8),
        ("ds_write_b32 v1, v0; v_mov_b32_e32 v3, 0; ds_add_rtn_u32 v2, v3, v0", LANE.cumsum() - LANE),
        ("v_mov_b32_e32 v3, 7; global_atomic_cmpswap v2, v1, v[2:3], s[6:7] sc0", LANE),
        (
            "v_mov_b32_e32 v2, 1; v_exp_f32_e32 v3, 0xc3020000; v_log_f32_e32 v2, v2; v_or_b32_e32 v2, v2, v3",
            0xFF800000,
        ),
        (
            "v_mov_b32_e32 v2, 0; .Lloop:; v_add_u32_e32 v2, 3, v2; v_cmp_ge_u32_e32 vcc, v2, v0"
            "; s_andn2_b64 exec, exec, vcc; s_cbranch_execnz .Lloop",
            np.maximum(-(-LANE // 3) * 3, 3),
        ),
        (
            "s_getpc_b64 s[10:11]; .Lpost:; s_add_u32 s10, s10, (.Lfar-.Lpost)&4294967295"
            "; s_addc_u32 s11, s11, (.Lfar-.Lpost)>>32; s_setpc_b64 s[10:11]; v_mov_b32_e32 v2, 0; .Lfar:",
            99,
        ),
        (
            ".section .rodata; table:; .long 5; .long 6; .text; s_getpc_b64 s[10:11]"
            "; s_add_u32 s10, s10, table@rel32@lo+8; s_addc_u32 s11, s11, table@rel32@hi+16"
            "; v_mov_b32_e32 v3, 0; global_load_dword v2, v3, s[10:11]",
            6,
        ),
    ],
)
def test_the_result_in_v2(body, expected):
    out, table = aligned(np.zeros(64), np.uint32), aligned(np.arange(80), np.uint32)
    store = "s_waitcnt vmcnt(0) lgkmcnt(0); s_mov_b64 exec, -1; global_store_dword v1, v2, s[4:5]"
    run(f"v_mov_b32_e32 v2, 0x63\n{body}\n{store}", out, table, scratch=16)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("chip, codes", [("gfx942", 0x8040), ("gfx950", 0x7F38)])
def test_fp8_is_another_format_on_each_chip(chip, codes):
    out = aligned(np.zeros(64), np.uint32)
    run("v_mov_b32_e32 v2, 0; v_cvt_pk_fp8_f32 v2, 1.0, 0x447a0000; global_store_dword v1, v2, s[4:5]", out, chip=chip)
    assert (out == codes).all()  # 1, and the NaN that 1000 overflows to


def test_a_block_need_not_be_whole_wavefronts():
    out = aligned(np.zeros(128), np.uint32)
    run("s_barrier; global_store_dword v1, v0, s[4:5]", out, threads=70)
    np.testing.assert_array_equal(out, np.arange(128) * (np.arange(128) < 70))
