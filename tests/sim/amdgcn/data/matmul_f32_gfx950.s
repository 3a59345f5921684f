; Compiled by Triton 3.9.0. Shared bytes: 32768
 .amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
.amdhsa_code_object_version 5
.text
.globl matmul
.p2align 8
.type matmul,@function
matmul:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 41 0 prologue_end
s_load_dwordx8 s[8:15], s[4:5], 0x0
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
v_and_b32_e32 v5, 0x3ff, v0
.loc 1 42 45
v_and_b32_e32 v4, 63, v0
.loc 1 49 30
v_readfirstlane_b32 s0, v5
.loc 1 50 5
s_bfe_u32 s2, s0, 0x20006
.loc 1 42 45
s_lshl_b32 s19, s2, 6
v_or_b32_e32 v15, s19, v4
.loc 1 42 21
s_lshl_b32 s6, s16, 6
.loc 1 42 45
v_lshrrev_b32_e32 v11, 5, v15
v_and_b32_e32 v16, 31, v0
.loc 1 42 21
v_or_b32_e32 v0, s6, v11
.loc 1 47 28
v_mul_lo_u32 v0, v0, s15
.loc 1 47 24
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[18:19], v[0:1], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshlrev_b32_e32 v0, 2, v16
v_lshl_add_u64 v[2:3], v[18:19], 0, v[0:1]
.loc 1 47 16
v_mov_b32_e32 v1, s2
v_bitop3_b32 v37, s19, v1, v4 bitop3:0x36
v_sub_u32_e32 v1, v37, v15
v_add_u32_e32 v17, v1, v4
v_lshlrev_b32_e32 v52, 2, v17
ds_bpermute_b32 v2, v52, v2
ds_bpermute_b32 v3, v52, v3
.loc 1 47 60
v_cmp_gt_i32_e64 s[0:1], s15, v16
v_cmp_le_i32_e32 vcc, s15, v16
.loc 1 47 16
s_lshl_b32 s7, s2, 8
v_lshrrev_b64 v[6:7], v17, s[0:1]
v_and_b32_e32 v6, 1, v6
v_cmp_eq_u32_e64 s[2:3], 1, v6
s_and_saveexec_b64 s[4:5], s[2:3]
s_cbranch_execz .LBB0_2
s_mov_b32 m0, s7
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_2:
.loc 1 0 16
s_or_b64 exec, exec, s[4:5]
v_lshlrev_b32_e32 v53, 2, v4
v_lshlrev_b32_e32 v54, 2, v1
.loc 1 47 16
s_and_saveexec_b64 s[2:3], vcc
s_cbranch_execz .LBB0_4
.loc 1 0 16
v_add3_u32 v1, s7, v53, v54
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2
.LBB0_4:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 42 45
v_or_b32_e32 v12, 8, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v12
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[20:21], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[20:21], 0, v[0:1]
.loc 1 47 16
v_xor_b32_e32 v1, 0x104, v37
v_or_b32_e32 v6, 0x100, v15
v_sub_u32_e32 v1, v1, v6
v_add_u32_e32 v55, v1, v4
v_lshlrev_b32_e32 v56, 2, v55
ds_bpermute_b32 v2, v56, v2
ds_bpermute_b32 v3, v56, v3
v_cndmask_b32_e64 v8, 0, 1, s[0:1]
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[22:23], v55, s[0:1]
v_and_b32_e32 v1, 1, v22
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_6
s_add_i32 m0, s7, 0x400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_6:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
v_xor_b32_e32 v7, 4, v37
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_8
.loc 1 0 16
v_sub_u32_e32 v1, v7, v6
v_lshlrev_b32_e32 v1, 2, v1
v_add3_u32 v1, s7, v53, v1
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:2048
.LBB0_8:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v13, 16, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v13
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[22:23], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[22:23], 0, v[0:1]
.loc 1 47 16
ds_bpermute_b32 v2, v52, v2
ds_bpermute_b32 v3, v52, v3
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[24:25], v17, s[0:1]
v_and_b32_e32 v1, 1, v24
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_10
s_add_i32 m0, s7, 0x800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_10:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_12
.loc 1 0 16
v_add3_u32 v1, s7, v53, v54
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:2048
.LBB0_12:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v14, 24, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v14
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[24:25], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[24:25], 0, v[0:1]
.loc 1 47 16
v_xor_b32_e32 v1, 0x304, v37
v_or_b32_e32 v9, 0x300, v15
v_sub_u32_e32 v1, v1, v9
v_add_u32_e32 v57, v1, v4
v_lshlrev_b32_e32 v58, 2, v57
ds_bpermute_b32 v2, v58, v2
ds_bpermute_b32 v3, v58, v3
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[26:27], v57, s[0:1]
v_and_b32_e32 v1, 1, v26
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_14
s_add_i32 m0, s7, 0xc00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_14:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_16
.loc 1 0 16
v_sub_u32_e32 v1, v7, v9
v_lshlrev_b32_e32 v1, 2, v1
v_add3_u32 v1, s7, v53, v1
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:6144
.LBB0_16:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v34, 32, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v34
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[26:27], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[26:27], 0, v[0:1]
.loc 1 47 16
ds_bpermute_b32 v2, v52, v2
ds_bpermute_b32 v3, v52, v3
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[28:29], v17, s[0:1]
v_and_b32_e32 v1, 1, v28
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_18
s_add_i32 m0, s7, 0x1000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_18:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_20
.loc 1 0 16
v_add3_u32 v1, s7, v53, v54
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:4096
.LBB0_20:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v35, 40, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v35
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[28:29], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[28:29], 0, v[0:1]
.loc 1 47 16
v_xor_b32_e32 v1, 0x504, v37
v_or_b32_e32 v10, 0x500, v15
v_sub_u32_e32 v1, v1, v10
v_add_u32_e32 v59, v1, v4
v_lshlrev_b32_e32 v60, 2, v59
ds_bpermute_b32 v2, v60, v2
ds_bpermute_b32 v3, v60, v3
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[30:31], v59, s[0:1]
v_and_b32_e32 v1, 1, v30
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_22
s_add_i32 m0, s7, 0x1400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_22:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_24
.loc 1 0 16
v_sub_u32_e32 v1, v7, v10
v_lshlrev_b32_e32 v1, 2, v1
v_add3_u32 v1, s7, v53, v1
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:10240
.LBB0_24:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v36, 48, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v36
.loc 1 47 28
s_waitcnt lgkmcnt(1)
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[30:31], v[2:3], 2, s[8:9]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[2:3], v[30:31], 0, v[0:1]
.loc 1 47 16
ds_bpermute_b32 v2, v52, v2
ds_bpermute_b32 v3, v52, v3
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[32:33], v17, s[0:1]
v_and_b32_e32 v1, 1, v32
v_cmp_eq_u32_e64 s[0:1], 1, v1
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_26
s_add_i32 m0, s7, 0x1800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[2:3], off
.LBB0_26:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_28
.loc 1 0 16
v_add3_u32 v1, s7, v53, v54
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:6144
.LBB0_28:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
s_waitcnt lgkmcnt(0)
v_or_b32_e32 v3, 56, v11
.loc 1 42 21
v_or_b32_e32 v1, s6, v3
.loc 1 47 28
v_mul_lo_u32 v32, v1, s15
.loc 1 47 16
v_xor_b32_e32 v37, 0x704, v37
v_or_b32_e32 v2, 0x700, v15
.loc 1 47 24
v_ashrrev_i32_e32 v33, 31, v32
.loc 1 47 16
v_sub_u32_e32 v15, v37, v2
.loc 1 47 24
v_lshl_add_u64 v[32:33], v[32:33], 2, s[8:9]
v_mov_b32_e32 v1, 0
.loc 1 47 16
v_add_u32_e32 v61, v15, v4
.loc 1 47 24
v_lshl_add_u64 v[0:1], v[32:33], 0, v[0:1]
.loc 1 47 16
v_lshlrev_b32_e32 v62, 2, v61
ds_bpermute_b32 v0, v62, v0
ds_bpermute_b32 v1, v62, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[38:39], v61, s[0:1]
v_and_b32_e32 v15, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v15
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_30
s_add_i32 m0, s7, 0x1c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_30:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_32
.loc 1 0 16
s_waitcnt lgkmcnt(1)
v_sub_u32_e32 v0, v7, v2
v_lshlrev_b32_e32 v0, 2, v0
v_add3_u32 v0, s7, v53, v0
.loc 1 47 16
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:14336
.LBB0_32:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_lshl_b32 s8, s17, 6
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v11
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v52, v0
ds_bpermute_b32 v1, v52, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[38:39], v17, s[0:1]
v_and_b32_e32 v11, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_34
s_add_i32 m0, s7, 0x4000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_34:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_36
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_add3_u32 v0, s7, v53, v54
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:16384
.LBB0_36:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v12
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v56, v0
ds_bpermute_b32 v1, v56, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[38:39], v55, s[0:1]
v_and_b32_e32 v11, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_38
s_add_i32 m0, s7, 0x4400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_38:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_40
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_sub_u32_e32 v0, v7, v6
v_lshlrev_b32_e32 v0, 2, v0
v_add3_u32 v0, s7, v53, v0
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:18432
.LBB0_40:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v13
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v52, v0
ds_bpermute_b32 v1, v52, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v17, s[0:1]
v_and_b32_e32 v11, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_42
s_add_i32 m0, s7, 0x4800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_42:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_44
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_add3_u32 v0, s7, v53, v54
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:18432
.LBB0_44:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v14
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v58, v0
ds_bpermute_b32 v1, v58, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v57, s[0:1]
v_and_b32_e32 v11, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_46
s_add_i32 m0, s7, 0x4c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_46:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_48
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_sub_u32_e32 v0, v7, v9
v_lshlrev_b32_e32 v0, 2, v0
v_add3_u32 v0, s7, v53, v0
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:22528
.LBB0_48:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v34
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v52, v0
ds_bpermute_b32 v1, v52, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v17, s[0:1]
v_and_b32_e32 v11, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_50
s_add_i32 m0, s7, 0x5000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_50:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_52
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_add3_u32 v0, s7, v53, v54
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:20480
.LBB0_52:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v35
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v60, v0
ds_bpermute_b32 v1, v60, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v59, s[0:1]
v_and_b32_e32 v11, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_54
s_add_i32 m0, s7, 0x5400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_54:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_56
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_sub_u32_e32 v0, v7, v10
v_lshlrev_b32_e32 v0, 2, v0
v_add3_u32 v0, s7, v53, v0
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:26624
.LBB0_56:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v36
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v52, v0
ds_bpermute_b32 v1, v52, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v17, s[0:1]
v_and_b32_e32 v11, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v11
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_58
s_add_i32 m0, s7, 0x5800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_58:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_60
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_add3_u32 v0, s7, v53, v54
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:22528
.LBB0_60:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_waitcnt lgkmcnt(1)
v_or_b32_e32 v0, s8, v3
.loc 1 48 62
s_waitcnt lgkmcnt(0)
v_mad_u64_u32 v[0:1], s[0:1], v0, s15, v[16:17]
.loc 1 49 38
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v0, v62, v0
ds_bpermute_b32 v1, v62, v1
v_cmp_ne_u32_e64 s[0:1], 0, v8
s_nop 1
v_lshrrev_b64 v[12:13], v61, s[0:1]
v_and_b32_e32 v3, 1, v12
v_cmp_eq_u32_e64 s[0:1], 1, v3
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_62
s_add_i32 m0, s7, 0x5c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[0:1], off
.LBB0_62:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_64
.loc 1 0 30
s_waitcnt lgkmcnt(1)
v_sub_u32_e32 v0, v7, v2
v_lshlrev_b32_e32 v0, 2, v0
v_add3_u32 v0, s7, v53, v0
.loc 1 49 30
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, 0
ds_write_b32 v0, v1 offset:30720
.LBB0_64:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
s_and_b32 s9, s19, 0x80
s_waitcnt lgkmcnt(1)
v_lshrrev_b32_e32 v0, 3, v5
s_and_b32 s16, s19, 64
.loc 1 45 5
s_sub_i32 s18, s15, 32
.loc 1 42 45
v_and_b32_e32 v63, 4, v0
v_mov_b32_e32 v66, 0
.loc 1 45 5
s_cmp_lt_i32 s18, 1
v_lshlrev_b32_e32 v64, 7, v16
v_lshlrev_b32_e32 v65, 1, v5
s_cbranch_scc1 .LBB0_131
.loc 1 0 5
v_lshl_or_b32 v0, s9, 5, v64
s_waitcnt lgkmcnt(0)
v_bitop3_b32 v1, v65, v63, 28 bitop3:0x6c
v_or_b32_e32 v67, v0, v1
v_bitop3_b32 v68, v0, 8, v1 bitop3:0x36
v_bitop3_b32 v69, v0, 16, v1 bitop3:0x36
v_bitop3_b32 v70, v0, 24, v1 bitop3:0x36
v_lshl_or_b32 v0, s16, 6, v64
v_or_b32_e32 v71, v0, v1
v_bitop3_b32 v72, v0, 8, v1 bitop3:0x36
v_bitop3_b32 v73, v0, 16, v1 bitop3:0x36
v_bitop3_b32 v74, v0, 24, v1 bitop3:0x36
.loc 1 45 5
v_add_u32_e32 v0, s19, v4
v_lshrrev_b32_e32 v0, 5, v0
v_add_u32_e32 v0, s8, v0
v_add_u32_e32 v4, 56, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v75, v4, v16, 32
v_add_u32_e32 v4, 48, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v76, v4, v16, 32
v_add_u32_e32 v4, 40, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v77, v4, v16, 32
v_add_u32_e32 v4, 32, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v78, v4, v16, 32
v_add_u32_e32 v4, 24, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v79, v4, v16, 32
v_add_u32_e32 v4, 16, v0
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v80, v4, v16, 32
v_add_u32_e32 v4, 8, v0
v_mul_lo_u32 v0, s15, v0
v_sub_u32_e32 v1, v7, v6
v_sub_u32_e32 v3, v7, v9
v_sub_u32_e32 v5, v7, v10
v_sub_u32_e32 v2, v7, v2
v_mul_lo_u32 v4, s15, v4
v_add3_u32 v82, v0, v16, 32
v_mov_b32_e32 v0, 0
v_add3_u32 v81, v4, v16, 32
s_mov_b32 s23, 0
s_movk_i32 s21, 0x4000
v_or_b32_e32 v83, 32, v16
v_lshlrev_b32_e32 v84, 2, v1
v_lshlrev_b32_e32 v85, 2, v3
v_lshlrev_b32_e32 v86, 2, v5
v_lshlrev_b32_e32 v87, 2, v2
s_mov_b32 s19, 0
v_mov_b32_e32 v1, v0
v_mov_b32_e32 v2, v0
v_mov_b32_e32 v3, v0
v_mov_b32_e32 v4, v0
v_mov_b32_e32 v5, v0
v_mov_b32_e32 v6, v0
v_mov_b32_e32 v7, v0
v_mov_b32_e32 v8, v0
v_mov_b32_e32 v9, v0
v_mov_b32_e32 v10, v0
v_mov_b32_e32 v11, v0
v_mov_b32_e32 v12, v0
v_mov_b32_e32 v13, v0
v_mov_b32_e32 v14, v0
v_mov_b32_e32 v15, v0
s_mov_b32 s20, 0
s_branch .LBB0_67
.LBB0_66:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
v_add_u32_e32 v94, s21, v71
s_waitcnt lgkmcnt(0)
ds_read2_b32 v[50:51], v94 offset1:8
s_add_i32 s0, s17, 0x4000
.loc 1 45 5
s_add_i32 s20, s20, 32
s_cmp_lt_i32 s20, s18
s_mov_b32 s23, s17
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v50, v42, v[0:15]
.loc 1 49 30
v_add_u32_e32 v50, s21, v72
ds_read2_b32 v[88:89], v50 offset1:8
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v88, v44, v[0:15]
.loc 1 49 30
v_add_u32_e32 v88, s21, v73
ds_read2_b32 v[90:91], v88 offset1:8
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v90, v46, v[0:15]
.loc 1 49 30
v_add_u32_e32 v90, s21, v74
ds_read2_b32 v[92:93], v90 offset1:8
s_mov_b32 s21, s0
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v92, v48, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v51, v43, v[0:15]
.loc 1 49 30
ds_read2_b32 v[42:43], v94 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v89, v45, v[0:15]
.loc 1 49 30
ds_read2_b32 v[44:45], v50 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v91, v47, v[0:15]
.loc 1 49 30
ds_read2_b32 v[46:47], v88 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v93, v49, v[0:15]
.loc 1 49 30
ds_read2_b32 v[48:49], v90 offset0:16 offset1:24
.loc 1 49 17
s_waitcnt lgkmcnt(3)
v_mfma_f32_32x32x2_f32 v[0:15], v42, v36, v[0:15]
s_waitcnt lgkmcnt(2)
v_mfma_f32_32x32x2_f32 v[0:15], v44, v38, v[0:15]
s_waitcnt lgkmcnt(1)
v_mfma_f32_32x32x2_f32 v[0:15], v46, v40, v[0:15]
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v48, v34, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v43, v37, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v45, v39, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v47, v41, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v49, v35, v[0:15]
.loc 1 45 5
s_cbranch_scc0 .LBB0_132
.LBB0_67:
.loc 1 47 24
v_add_u32_e32 v34, s20, v83
v_ashrrev_i32_e32 v35, 31, v34
.loc 1 45 5
s_add_i32 s0, s19, 1
.loc 1 47 24
v_lshl_add_u64 v[36:37], v[34:35], 2, v[18:19]
.loc 1 45 5
s_cmp_lt_i32 s0, 2
.loc 1 47 16
ds_bpermute_b32 v36, v52, v36
ds_bpermute_b32 v37, v52, v37
.loc 1 45 5
s_cselect_b32 s19, s0, 0
.loc 1 47 60
v_cmp_gt_i32_e64 s[0:1], s15, v34
.loc 1 47 16
s_lshl_b32 s17, s19, 13
.loc 1 47 60
v_cmp_le_i32_e32 vcc, s15, v34
.loc 1 47 16
v_lshrrev_b64 v[38:39], v17, s[0:1]
v_and_b32_e32 v38, 1, v38
s_add_i32 s22, s17, s7
v_cmp_eq_u32_e64 s[2:3], 1, v38
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
s_and_saveexec_b64 s[4:5], s[2:3]
s_cbranch_execz .LBB0_69
s_mov_b32 m0, s22
s_nop 0
global_load_lds_dword v[36:37], off
.LBB0_69:
.loc 1 0 16
s_or_b64 exec, exec, s[4:5]
v_add3_u32 v88, s22, v53, v54
.loc 1 47 16
s_and_saveexec_b64 s[2:3], vcc
ds_write_b32 v88, v66
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 24
v_lshl_add_u64 v[36:37], v[34:35], 2, v[20:21]
.loc 1 47 16
ds_bpermute_b32 v36, v56, v36
ds_bpermute_b32 v37, v56, v37
v_cndmask_b32_e64 v89, 0, 1, s[0:1]
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v55, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_73
s_add_i32 m0, s22, 0x400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_73:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
v_add3_u32 v93, s22, v53, v84
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v93, v66 offset:2048
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_lshl_add_u64 v[36:37], v[34:35], 2, v[22:23]
.loc 1 47 16
ds_bpermute_b32 v36, v52, v36
ds_bpermute_b32 v37, v52, v37
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v17, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_77
s_add_i32 m0, s22, 0x800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_77:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:2048
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_lshl_add_u64 v[36:37], v[34:35], 2, v[24:25]
.loc 1 47 16
ds_bpermute_b32 v36, v58, v36
ds_bpermute_b32 v37, v58, v37
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v57, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_81
s_add_i32 m0, s22, 0xc00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_81:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
v_add3_u32 v92, s22, v53, v85
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v92, v66 offset:6144
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_lshl_add_u64 v[36:37], v[34:35], 2, v[26:27]
.loc 1 47 16
ds_bpermute_b32 v36, v52, v36
ds_bpermute_b32 v37, v52, v37
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v17, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_85
s_add_i32 m0, s22, 0x1000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_85:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:4096
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_lshl_add_u64 v[36:37], v[34:35], 2, v[28:29]
.loc 1 47 16
ds_bpermute_b32 v36, v60, v36
ds_bpermute_b32 v37, v60, v37
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v59, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_89
s_add_i32 m0, s22, 0x1400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_89:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
v_add3_u32 v91, s22, v53, v86
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v91, v66 offset:10240
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
s_waitcnt lgkmcnt(0)
v_lshl_add_u64 v[36:37], v[34:35], 2, v[30:31]
.loc 1 47 16
ds_bpermute_b32 v36, v52, v36
ds_bpermute_b32 v37, v52, v37
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[38:39], v17, s[0:1]
v_and_b32_e32 v38, 1, v38
v_cmp_eq_u32_e64 s[0:1], 1, v38
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_93
s_add_i32 m0, s22, 0x1800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[36:37], off
.LBB0_93:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:6144
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 24
v_lshl_add_u64 v[34:35], v[34:35], 2, v[32:33]
.loc 1 47 16
ds_bpermute_b32 v34, v62, v34
ds_bpermute_b32 v35, v62, v35
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_waitcnt lgkmcnt(2)
s_nop 0
v_lshrrev_b64 v[36:37], v61, s[0:1]
v_and_b32_e32 v36, 1, v36
v_cmp_eq_u32_e64 s[0:1], 1, v36
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_97
s_add_i32 m0, s22, 0x1c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[34:35], off
.LBB0_97:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
v_add3_u32 v90, s22, v53, v87
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v90, v66 offset:14336
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v34, s23, v67
ds_read2_b32 v[42:43], v34 offset1:8
ds_read2_b32 v[36:37], v34 offset0:16 offset1:24
v_add_u32_e32 v34, s23, v68
.loc 1 48 62
v_add_u32_e32 v50, s20, v82
.loc 1 47 16
ds_read2_b32 v[44:45], v34 offset1:8
ds_read2_b32 v[38:39], v34 offset0:16 offset1:24
v_add_u32_e32 v34, s23, v69
.loc 1 49 38
v_ashrrev_i32_e32 v51, 31, v50
.loc 1 47 16
ds_read2_b32 v[46:47], v34 offset1:8
ds_read2_b32 v[40:41], v34 offset0:16 offset1:24
v_add_u32_e32 v34, s23, v70
.loc 1 49 38
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 47 16
ds_read2_b32 v[48:49], v34 offset1:8
s_waitcnt lgkmcnt(7)
ds_read2_b32 v[34:35], v34 offset0:16 offset1:24
.loc 1 49 30
ds_bpermute_b32 v50, v52, v50
ds_bpermute_b32 v51, v52, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[94:95], v17, s[0:1]
v_and_b32_e32 v94, 1, v94
v_cmp_eq_u32_e64 s[0:1], 1, v94
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_101
s_add_i32 m0, s22, 0x4000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_101:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:16384
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v81
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v56, v50
ds_bpermute_b32 v51, v56, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[94:95], v55, s[0:1]
v_and_b32_e32 v94, 1, v94
v_cmp_eq_u32_e64 s[0:1], 1, v94
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_105
s_add_i32 m0, s22, 0x4400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_105:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v93, v66 offset:18432
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v80
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v52, v50
ds_bpermute_b32 v51, v52, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[94:95], v17, s[0:1]
v_and_b32_e32 v93, 1, v94
v_cmp_eq_u32_e64 s[0:1], 1, v93
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_109
s_add_i32 m0, s22, 0x4800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_109:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:18432
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v79
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v58, v50
ds_bpermute_b32 v51, v58, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[94:95], v57, s[0:1]
v_and_b32_e32 v93, 1, v94
v_cmp_eq_u32_e64 s[0:1], 1, v93
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_113
s_add_i32 m0, s22, 0x4c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_113:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v92, v66 offset:22528
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v78
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v52, v50
ds_bpermute_b32 v51, v52, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[92:93], v17, s[0:1]
v_and_b32_e32 v92, 1, v92
v_cmp_eq_u32_e64 s[0:1], 1, v92
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_117
s_add_i32 m0, s22, 0x5000
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_117:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:20480
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v77
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v60, v50
ds_bpermute_b32 v51, v60, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[92:93], v59, s[0:1]
v_and_b32_e32 v92, 1, v92
v_cmp_eq_u32_e64 s[0:1], 1, v92
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_121
s_add_i32 m0, s22, 0x5400
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_121:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v91, v66 offset:26624
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 48 62
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v76
.loc 1 49 38
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v52, v50
ds_bpermute_b32 v51, v52, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[92:93], v17, s[0:1]
v_and_b32_e32 v91, 1, v92
v_cmp_eq_u32_e64 s[0:1], 1, v91
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_125
s_add_i32 m0, s22, 0x5800
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_125:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
ds_write_b32 v88, v66 offset:22528
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 49 38
s_waitcnt lgkmcnt(1)
v_add_u32_e32 v50, s20, v75
s_waitcnt lgkmcnt(0)
v_ashrrev_i32_e32 v51, 31, v50
v_lshl_add_u64 v[50:51], v[50:51], 2, s[10:11]
.loc 1 49 30
ds_bpermute_b32 v50, v62, v50
ds_bpermute_b32 v51, v62, v51
v_cmp_ne_u32_e64 s[0:1], 0, v89
s_nop 1
v_lshrrev_b64 v[88:89], v61, s[0:1]
v_and_b32_e32 v88, 1, v88
v_cmp_eq_u32_e64 s[0:1], 1, v88
s_and_saveexec_b64 s[2:3], s[0:1]
s_cbranch_execz .LBB0_129
s_add_i32 m0, s22, 0x5c00
s_waitcnt lgkmcnt(0)
global_load_lds_dword v[50:51], off
.LBB0_129:
.loc 1 0 30
s_or_b64 exec, exec, s[2:3]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_66
ds_write_b32 v90, v66 offset:30720
s_branch .LBB0_66
.LBB0_131:
.loc 1 0 30
v_mov_b32_e32 v15, 0
s_mov_b32 s17, 0
s_movk_i32 s0, 0x4000
v_mov_b32_e32 v14, v15
v_mov_b32_e32 v13, v15
v_mov_b32_e32 v12, v15
v_mov_b32_e32 v11, v15
v_mov_b32_e32 v10, v15
v_mov_b32_e32 v9, v15
v_mov_b32_e32 v8, v15
v_mov_b32_e32 v7, v15
v_mov_b32_e32 v6, v15
v_mov_b32_e32 v5, v15
v_mov_b32_e32 v4, v15
v_mov_b32_e32 v3, v15
v_mov_b32_e32 v2, v15
s_waitcnt lgkmcnt(0)
v_mov_b32_e32 v1, v15
v_mov_b32_e32 v0, v15
.LBB0_132:
.loc 1 45 5
s_add_i32 s15, s15, 31
s_cmp_lt_i32 s15, 32
.loc 1 47 16
s_waitcnt vmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_134
.loc 1 49 30
s_lshl_b32 s1, s16, 6
.loc 1 47 16
v_bitop3_b32 v17, v65, v63, 28 bitop3:0x6c
.loc 1 49 30
v_or3_b32 v30, s1, v64, v17
v_add_u32_e32 v34, s0, v30
ds_read2_b32 v[18:19], v34 offset1:8
.loc 1 47 16
s_lshl_b32 s1, s9, 5
v_or3_b32 v17, s1, v64, v17
v_add_u32_e32 v35, s17, v17
ds_read2_b32 v[20:21], v35 offset1:8
.loc 1 49 30
v_xad_u32 v36, v30, 8, s0
ds_read2_b32 v[22:23], v36 offset1:8
.loc 1 47 16
v_xad_u32 v37, v17, 8, s17
.loc 1 49 17
s_waitcnt lgkmcnt(1)
v_mfma_f32_32x32x2_f32 v[0:15], v18, v20, v[0:15]
.loc 1 47 16
ds_read2_b32 v[24:25], v37 offset1:8
.loc 1 49 30
v_xad_u32 v38, v30, 16, s0
ds_read2_b32 v[26:27], v38 offset1:8
.loc 1 47 16
v_xad_u32 v39, v17, 16, s17
ds_read2_b32 v[28:29], v39 offset1:8
.loc 1 49 30
v_xad_u32 v40, v30, 24, s0
ds_read2_b32 v[30:31], v40 offset1:8
.loc 1 47 16
v_xad_u32 v17, v17, 24, s17
ds_read2_b32 v[32:33], v17 offset1:8
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_mfma_f32_32x32x2_f32 v[0:15], v22, v24, v[0:15]
s_waitcnt lgkmcnt(2)
v_mfma_f32_32x32x2_f32 v[0:15], v26, v28, v[0:15]
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v30, v32, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v19, v21, v[0:15]
.loc 1 49 30
ds_read2_b32 v[18:19], v34 offset0:16 offset1:24
.loc 1 47 16
ds_read2_b32 v[20:21], v35 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v23, v25, v[0:15]
.loc 1 49 30
ds_read2_b32 v[22:23], v36 offset0:16 offset1:24
.loc 1 47 16
ds_read2_b32 v[24:25], v37 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v27, v29, v[0:15]
.loc 1 49 30
ds_read2_b32 v[26:27], v38 offset0:16 offset1:24
.loc 1 47 16
ds_read2_b32 v[28:29], v39 offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x2_f32 v[0:15], v31, v33, v[0:15]
.loc 1 49 30
ds_read2_b32 v[30:31], v40 offset0:16 offset1:24
.loc 1 47 16
ds_read2_b32 v[32:33], v17 offset0:16 offset1:24
.loc 1 49 17
s_waitcnt lgkmcnt(6)
v_mfma_f32_32x32x2_f32 v[0:15], v18, v20, v[0:15]
s_waitcnt lgkmcnt(4)
v_mfma_f32_32x32x2_f32 v[0:15], v22, v24, v[0:15]
s_waitcnt lgkmcnt(2)
v_mfma_f32_32x32x2_f32 v[0:15], v26, v28, v[0:15]
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x2_f32 v[0:15], v30, v32, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v19, v21, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v23, v25, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v27, v29, v[0:15]
v_mfma_f32_32x32x2_f32 v[0:15], v31, v33, v[0:15]
.LBB0_134:
.loc 1 42 45
s_lshr_b32 s0, s16, 1
v_or_b32_e32 v17, s0, v63
s_lshr_b32 s0, s9, 2
v_or_b32_e32 v16, s0, v16
.loc 1 42 21
v_or_b32_e32 v16, s6, v16
.loc 1 50 18
v_mul_lo_u32 v16, v16, s14
.loc 1 42 63
v_or_b32_e32 v18, s8, v17
.loc 1 50 14
v_ashrrev_i32_e32 v17, 31, v16
v_lshl_add_u64 v[16:17], v[16:17], 2, s[12:13]
v_ashrrev_i32_e32 v19, 31, v18
v_lshl_add_u64 v[16:17], v[18:19], 2, v[16:17]
.loc 1 50 5
s_nop 6
global_store_dwordx4 v[16:17], v[0:3], off
global_store_dwordx4 v[16:17], v[4:7], off offset:32
global_store_dwordx4 v[16:17], v[8:11], off offset:64
global_store_dwordx4 v[16:17], v[12:15], off offset:96
.loc 1 41 1
s_endpgm
.Lfunc_end0:
.size matmul, .Lfunc_end0-matmul
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel matmul
.amdhsa_group_segment_fixed_size 0
.amdhsa_private_segment_fixed_size 0
.amdhsa_kernarg_size 304
.amdhsa_user_sgpr_count 16
.amdhsa_user_sgpr_dispatch_ptr 1
.amdhsa_user_sgpr_queue_ptr 1
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 1
.amdhsa_user_sgpr_kernarg_preload_length 8
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 1
.amdhsa_system_sgpr_workgroup_id_z 1
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 2
.amdhsa_next_free_vgpr 96
.amdhsa_next_free_sgpr 24
.amdhsa_accum_offset 96
.amdhsa_reserve_vcc 1
.amdhsa_reserve_xnack_mask 1
.amdhsa_float_round_mode_32 0
.amdhsa_float_round_mode_16_64 0
.amdhsa_float_denorm_mode_32 3
.amdhsa_float_denorm_mode_16_64 3
.amdhsa_dx10_clamp 1
.amdhsa_ieee_mode 1
.amdhsa_fp16_overflow 0
.amdhsa_tg_split 0
.amdhsa_exception_fp_ieee_invalid_op 0
.amdhsa_exception_fp_denorm_src 0
.amdhsa_exception_fp_ieee_div_zero 0
.amdhsa_exception_fp_ieee_overflow 0
.amdhsa_exception_fp_ieee_underflow 0
.amdhsa_exception_fp_ieee_inexact 0
.amdhsa_exception_int_div_zero 0
.end_amdhsa_kernel
.text
.set .Lmatmul.num_vgpr, 96
.set .Lmatmul.num_agpr, 0
.set .Lmatmul.numbered_sgpr, 24
.set .Lmatmul.num_named_barrier, 0
.set .Lmatmul.private_seg_size, 0
.set .Lmatmul.uses_vcc, 1
.set .Lmatmul.uses_flat_scratch, 0
.set .Lmatmul.has_dyn_sized_stack, 0
.set .Lmatmul.has_recursion, 0
.set .Lmatmul.has_indirect_call, 0
.section .AMDGPU.csdata,"",@progbits
.text
.p2alignl 6, 3212836864
.fill 256, 4, 3212836864
.section .AMDGPU.gpr_maximums,"",@progbits
.set amdgpu.max_num_vgpr, 0
.set amdgpu.max_num_agpr, 0
.set amdgpu.max_num_sgpr, 0
.set amdgpu.max_num_named_barrier, 0
.text
.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
      - .offset:         28
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
      - .offset:         48
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         52
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         56
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         60
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         62
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         64
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         66
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         68
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         70
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         88
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         96
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         104
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         112
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         128
        .size:           8
        .value_kind:     hidden_hostcall_buffer
      - .offset:         136
        .size:           8
        .value_kind:     hidden_multigrid_sync_arg
      - .offset:         144
        .size:           8
        .value_kind:     hidden_heap_v1
      - .offset:         152
        .size:           8
        .value_kind:     hidden_default_queue
      - .offset:         160
        .size:           8
        .value_kind:     hidden_completion_action
      - .offset:         168
        .size:           4
        .value_kind:     hidden_dynamic_lds_size
      - .offset:         248
        .size:           8
        .value_kind:     hidden_queue_ptr
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 304
    .max_flat_workgroup_size: 256
    .name:           matmul
    .private_segment_fixed_size: 0
    .sgpr_count:     30
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     96
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.50-amd-amdhsa-unknown-gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
	.section	.debug_line,"",@progbits
.Lline_table_start0:
