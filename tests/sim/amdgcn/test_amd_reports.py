"""Each report appears, at its line and whatever the seed, and the correct code beside it is quiet."""

import numpy as np
import pytest
from sim.amdgcn.snippets import run, without
from sim.harness import aligned

from tilec.errors import CheckError, DeviceError, SimulationError
from tilec.sim.device import Device

RESOURCE = "s_mov_b64 s[12:13], s[4:5]; s_movk_i32 s14, 0x100; s_mov_b32 s15, 0x20000"
IN_SECOND_WAVE = "v_cmp_lt_u32_e32 vcc, 63, v0; s_cbranch_vccz .Lskip"


def words(count=256):
    return aligned(np.arange(count), np.uint32)


# For each kernel: the report and its line when the statements with a mark are deleted.
ORDERING = {
    "loads return in order": (
        """
        global_load_dword v2, v1, s[4:5]; global_load_dword v3, v1, s[4:5]
        s_waitcnt vmcnt(1) !first; v_mov_b32_e32 v4, v2
        s_waitcnt vmcnt(0) !second; v_mov_b32_e32 v3, 0
        """,
        {"first": (r"(?s)register in flight: v2 .*kernel.py:1.*vmcnt\(1\)", 2), "second": ("in flight: v3", 3)},
    ),
    "a counter that a wait does not name is at its limit": (
        f"""
        global_load_dword v2, v1, s[4:5]{"; global_load_dword v3, v1, s[4:5]" * 62}
        global_load_dword v3, v1, s[4:5] !last; s_waitcnt lgkmcnt(0); v_mov_b32_e32 v4, v2
        """,
        {"last": (r"vmcnt\(62\)", 2)},
    ),
    "scalar loads return in any order": (
        """
        s_load_dword s10, s[4:5], 0x0; s_load_dword s11, s[4:5], 0x4; s_waitcnt lgkmcnt(1)
        s_waitcnt lgkmcnt(0) !wait; s_mov_b32 s12, s10
        """,
        {"wait": (r"(?s)register in flight: s10.*lgkmcnt\(0\)", 2)},
    ),
    "a load that one wavefront skips does not count for it": (
        f"""
        global_load_dword v2, v1, s[4:5]
        {IN_SECOND_WAVE}; global_load_dword v3, v1, s[4:5]; .Lskip:
        s_waitcnt vmcnt(1); s_waitcnt vmcnt(0) !wait; v_mov_b32_e32 v4, v2
        """,
        {"wait": ("register in flight: v2", 3)},
    ),
    "an exchange through LDS": (
        """
        ds_write_b32 v1, v0; s_waitcnt lgkmcnt(0) !written; s_barrier !filled
        v_xor_b32_e32 v2, 0x100, v1; ds_read_b32 a3, v2
        s_waitcnt lgkmcnt(0) !read; s_barrier !emptied
        ds_write_b32 v1, v1; s_waitcnt lgkmcnt(0)
        ds_read_b32 v4, v1; s_waitcnt lgkmcnt(0) !used; v_mov_b32_e32 v5, v4
        """,
        {
            **dict.fromkeys(["written", "filled"], ("shared-memory race: .* reads .*kernel.py:1", 2)),
            **dict.fromkeys(["read", "emptied"], ("shared-memory race: .* overwrites .*kernel.py:2", 4)),
            "used": ("register in flight: v4", 5),
        },
    ),
    "loads straight to LDS": (
        """
        v_readfirstlane_b32 s10, v1; s_mov_b32 m0, s10; global_load_lds_dword v1, s[4:5]
        global_load_lds_dword v1, s[4:5] offset:512
        s_waitcnt vmcnt(1) !own; ds_read_b32 v2, v1
        s_waitcnt vmcnt(0) !landed; s_barrier !filled
        v_xor_b32_e32 v3, 0x100, v1; ds_read_b32 v4, v3 offset:512
        s_waitcnt lgkmcnt(0) !read; s_barrier !emptied
        global_load_lds_dword v1, s[4:5] offset:512
        """,
        {
            "own": ("kernel.py:1.* may be in flight", 3),
            **dict.fromkeys(["landed", "filled"], ("kernel.py:2.* may be in flight", 5)),
            **dict.fromkeys(["read", "emptied"], ("shared-memory race: .* overwrites .*kernel.py:5", 7)),
        },
    ),
    "wavefronts one barrier apart": (
        f"""
        ds_write_b32 v1, v0; s_waitcnt lgkmcnt(0); {IN_SECOND_WAVE}; s_barrier !offset; .Lskip:
        s_barrier; v_and_b32_e32 v2, 0xff, v1; ds_read_b32 v3, v2 offset:256; ds_write_b32 v2, v0 offset:1024
        s_waitcnt lgkmcnt(0); s_barrier
        """,
        {"offset": ("shared-memory race", 2)},
    ),
    "an exchange through global memory": (
        """
        global_store_dword v1, v0, s[4:5]; v_xor_b32_e32 v2, 4, v1; global_load_dword v3, v2, s[4:5]
        s_barrier !barrier; v_xor_b32_e32 v2, 0x100, v1; global_load_dword v4, v2, s[4:5]
        """,
        {"barrier": ("global-memory race", 2)},
    ),
}


@pytest.mark.parametrize("name", ORDERING)
@pytest.mark.parametrize("seed", range(4))
def test_missing_ordering(name, seed):
    body, reports = ORDERING[name]
    run(without(body, "nothing"), words(), threads=128, seed=seed)
    for marker, (pattern, line) in reports.items():
        with pytest.raises(SimulationError, match=pattern) as caught:
            run(without(body, marker), words(), threads=128, seed=seed)
        assert caught.value.location.line == line, marker


HANDOFF = """
    v_mov_b32_e32 v2, 0; v_mov_b32_e32 v3, 1; s_cmp_eq_u32 s2, 0; s_cbranch_scc0 .Lspin
    global_store_dword v1, v0, s[4:5]; buffer_wbl2 sc1 !release; s_waitcnt vmcnt(0)
    s_mov_b64 exec, 1; global_atomic_add v2, v3, s[6:7] !signal; s_endpgm
    .Lspin:; global_load_dword v4, v2, s[6:7] sc1; s_waitcnt vmcnt(0); v_cmp_eq_u32_e32 vcc, 0, v4
    s_cbranch_vccnz .Lspin
    buffer_inv sc1 !acquire; global_load_dword v5, v1, s[4:5]
"""


@pytest.mark.parametrize("seed", range(4))
def test_a_handoff_between_programs(seed):
    run(without(HANDOFF, "nothing"), words(), words(1), blocks=2, seed=seed)
    reports = {"release": "race between programs", "acquire": "race between programs", "signal": "deadlock"}
    for marker, pattern in reports.items():
        with pytest.raises(SimulationError, match=pattern):
            run(without(HANDOFF, marker), words(), words(1), blocks=2, seed=seed)


def test_the_first_guess_of_a_compare_and_swap_may_race():
    guess, swap = "global_load_dword v3, v1, s[4:5]; s_waitcnt vmcnt(0)", "global_atomic_cmpswap v1, v[2:3], s[4:5]"
    run(f"{guess}; {swap}", words(), blocks=2)
    with pytest.raises(SimulationError, match="race between programs"):
        run(f"{guess}\n{swap}", words(), blocks=2)


def test_order_passes_along_a_chain_of_programs():
    """Each block waits for its own flag, and sets the next one's. The last reads what the first wrote."""
    body = """
        s_lshl_b32 s10, s2, 2; v_mov_b32_e32 v2, s10; v_mov_b32_e32 v3, 1; s_cmp_eq_u32 s2, 0; s_cbranch_scc0 .Lspin
        global_store_dword v1, v0, s[4:5]; s_branch .Lpass
        .Lspin:; global_load_dword v4, v2, s[6:7] sc1; s_waitcnt vmcnt(0); v_cmp_eq_u32_e32 vcc, 0, v4
        s_cbranch_vccnz .Lspin; s_cmp_eq_u32 s2, 3; s_cbranch_scc1 .Llast; buffer_inv sc1 !middle
        .Lpass:; buffer_wbl2 sc1; global_atomic_or v2, v3, s[6:7] offset:4; s_endpgm
        .Llast:; buffer_inv sc1; global_load_dword v5, v1, s[4:5]
    """
    run(without(body, "nothing"), words(), aligned(np.zeros(4), np.uint32), blocks=4)
    with pytest.raises(SimulationError, match="race between programs"):
        run(without(body, "middle"), words(), aligned(np.zeros(4), np.uint32), blocks=4)


def test_a_deadlock_lists_who_waits():
    with pytest.raises(SimulationError, match="deadlock") as caught:
        run(f"{IN_SECOND_WAVE}\n.Lspin:; s_sleep 1; s_branch .Lspin\n.Lskip:; s_barrier", threads=128)
    assert "kernel.py:2): waiting for memory to change" in str(caught.value)
    assert "kernel.py:3): waiting for the barrier, which 1 of 2 wavefronts have reached" in str(caught.value)


@pytest.mark.parametrize(
    "body, pattern",
    [
        ("ds_read_b32 v2, v1", "uninitialised read"),
        ("ds_write_b32 v1, v0 offset:4000", "outside shared memory: 4 bytes at offset 4252"),
        ("v_add_u32_e32 v2, -8, v1; ds_write_b32 v2, v0", "outside shared memory: 4 bytes at offset -4"),
        ("global_load_dword v2, v1, s[4:5] offset:-4", "outside any argument"),
        ("global_load_dword v2, v[10:11], off", "outside any argument"),
        ("s_load_dword s10, s[4:5], 0x400", "outside any argument"),
        ("scratch_store_dword off, v0, off offset:4", "outside the 0 bytes of scratch"),
        ("global_store_dword v1, v0, s[0:1]", "read-only argument|outside any argument"),
        ("global_atomic_add v1, v0, s[4:5] offset:2", "misaligned"),
        ("s_load_dword s10, s[4:5], 0x2", "misaligned"),
        ("ds_add_u32 v1, v0 offset:2", "misaligned"),
        ("global_store_dword v1, v0, s[4:5]; s_waitcnt vmcnt(0); s_load_dword s10, s[4:5], 0x0", "stale read"),
        ("v_mov_b32_e32 v2, 0; ds_write_b32 v2, v0", "store different values"),
        (f"{RESOURCE}; buffer_load_dword v2, v1, s[12:15], 16 offen", "doubtful range check"),
        (f"{RESOURCE}; s_mov_b32 s15, 0; buffer_load_dword v2, v1, s[12:15], 0 offen", "unknown buffer resource"),
        ("v_frobnicate_b32 v2, v0", "unknown instruction: `v_frobnicate_b32`"),
        ("v_add_f32_e64 v2, v0, v0 mul:2", "unknown instruction: .* with `mul`"),
        ("v_add_f32_e32 v2, v0", "does not take these operands"),
        ("v_add_f64 v2, v0, v0", "does not take these operands"),
        ("v_mov_b32_e32 v256, v0", "no register `v256`"),
        ("s_branch .Lnowhere", "no label"),
    ],
)
def test_a_faulty_line(body, pattern):
    with pytest.raises(SimulationError, match=pattern) as caught:
        run(f"s_nop 0\n{body}", words())
    assert str(caught.value.location) == "kernel.py:2"


def test_two_programs_store_to_one_element():
    with pytest.raises(SimulationError, match="race between programs"):
        run("global_store_dword v1, v0, s[4:5]", words(), blocks=2)


@pytest.mark.parametrize(
    "chip, line",
    [
        ("gfx942", "v_permlane32_swap_b32_e32 v2, v3"),
        ("gfx942", "ds_read_b64_tr_b16 v[2:3], v1"),
        ("gfx942", "v_mfma_f32_16x16x32_f16 v[4:7], v[8:11], v[8:11], 0"),
        ("gfx942", "v_cvt_scalef32_pk_f32_fp4 v[2:3], v0, 1.0"),
        ("gfx942", "buffer_load_dwordx4 v1, s[12:15], 0 offen lds"),
        ("gfx950", "v_mfma_f32_16x16x8_xf32 v[4:7], v[8:9], v[8:9], 0"),
        ("gfx950", "v_mfma_f32_16x16x64_f16 v[4:7], v[8:15], v[8:15], 0"),
    ],
)
def test_an_instruction_that_the_chip_lacks(chip, line):
    with pytest.raises(SimulationError, match=f"unknown instruction: {chip}"):
        run(line, chip=chip)


def test_a_trap_is_a_failed_check():
    with pytest.raises(CheckError, match=r"kernel.py:2: a check failed in thread 64"):
        run(f"{IN_SECOND_WAVE}\ns_trap 2; .Lskip:", threads=128)


def test_a_launch_must_fit_the_chip():
    with pytest.raises(DeviceError, match="at most 65536 shared bytes"):
        run("s_nop 0", chip="gfx942", shared=65540)
    with pytest.raises(SimulationError, match="needs one kernel"):
        Device("gfx942").load("s_endpgm")


@pytest.mark.parametrize(
    "chip, access, stride, conflicts",
    [
        ("gfx942", "ds_read_b32 v4, v2", 4, 0),
        ("gfx942", "ds_read_b32 v4, v2", 128, 2 * 31),
        ("gfx942", "ds_read_b128 v[4:7], v2", 16, 0),
        ("gfx942", "ds_read_b128 v[4:7], v2", 128, 8 * 7),
        ("gfx950", "ds_read_b128 v[4:7], v2", 16, 0),
        ("gfx950", "ds_read_b128 v[4:7], v2", 128, 4 * 7),
        ("gfx950", "ds_read_b64 v[4:5], v2", 16, 2),
        ("gfx950", "ds_write_b128 v2, v[4:7]", 32, 8),
        ("gfx950", "ds_read2_b32 v[4:5], v2 offset1:1", 8, 4),
    ],
)
def test_bank_conflicts(chip, access, stride, conflicts):
    body = f"v_mul_u32_u24_e32 v2, {stride}, v0; v_mov_b64_e32 v[4:5], 0; v_mov_b64_e32 v[6:7], 0"
    device = run(f"{body}; ds_write_b128 v2, v[4:7]\n{access}", chip=chip, shared=8192)
    assert {place.line: counts.bank_conflicts for place, counts in device.counters.items()}[2] == conflicts


@pytest.mark.parametrize("chip, apart", [("gfx942", (0, 20)), ("gfx950", (0, 24))])
def test_wide_reads_group_lanes_that_are_not_neighbours(chip, apart):
    def conflicts(first, second):
        body = f"s_mov_b64 exec, {1 << first | 1 << second}; v_lshlrev_b32_e32 v2, 8, v0; ds_write_b128 v2, v[4:7]"
        counters = run(f"{body}\nds_read_b128 v[4:7], v2", chip=chip, shared=8192).counters
        return next(counts.bank_conflicts for place, counts in counters.items() if place.line == 2)

    assert (conflicts(*apart), conflicts(0, 4)) == (1, 0)
