; Compiled by Triton 3.9.0. Shared bytes: 1024
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
.amdhsa_code_object_version 5
.text
.globl sort_and_scan
.p2align 8
.type sort_and_scan,@function
sort_and_scan:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 27 0 prologue_end
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
.loc 1 31 5
v_lshrrev_b32_e32 v1, 6, v0
.loc 1 28 34
v_and_b32_e32 v6, 63, v0
.file 2 "standard.py"
.loc 2 330 12
v_readfirstlane_b32 s33, v1
.loc 1 28 9
v_mov_b32_e32 v2, 0x6050400
.loc 2 383 10
v_bfe_u32 v17, v0, 1, 1
.loc 1 28 34
v_lshl_or_b32 v7, s33, 6, v6
.loc 1 28 9
v_perm_b32 v2, s12, v7, v2
.loc 1 29 25
v_ashrrev_i32_e32 v3, 31, v2
v_lshlrev_b64 v[4:5], 2, v[2:3]
v_lshl_add_u64 v[8:9], s[2:3], 0, v[4:5]
.loc 1 29 17
global_load_dword v8, v[8:9], off
.loc 2 383 10
v_and_b32_e32 v18, 1, v0
.loc 2 403 33
v_cmp_ne_u32_e32 vcc, v17, v18
.loc 2 383 10
v_bfe_u32 v10, v0, 2, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], v10, v17
v_cmp_ne_u32_e64 s[2:3], v10, v18
.loc 2 383 10
v_bfe_u32 v11, v0, 3, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[8:9], v11, v10
v_cmp_ne_u32_e64 s[10:11], v11, v17
v_cmp_ne_u32_e64 s[12:13], v11, v18
.loc 2 383 10
v_bfe_u32 v13, v0, 4, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[14:15], v13, v11
v_cmp_ne_u32_e64 s[16:17], v13, v10
v_cmp_ne_u32_e64 s[18:19], v13, v17
v_cmp_ne_u32_e64 s[20:21], v13, v18
.loc 2 330 12
v_lshlrev_b32_e32 v21, 2, v6
v_xor_b32_e32 v26, 64, v21
.loc 2 383 10
v_bfe_u32 v15, v0, 5, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[22:23], v15, v13
v_cmp_ne_u32_e64 s[24:25], v15, v11
v_cmp_ne_u32_e64 s[26:27], v15, v10
v_cmp_ne_u32_e64 s[28:29], v15, v17
v_cmp_ne_u32_e64 s[30:31], v15, v18
.loc 2 330 12
v_xor_b32_e32 v27, 0x80, v21
.loc 2 383 10
s_and_b32 s43, s33, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[34:35], s43, v15
v_cmp_ne_u32_e64 s[36:37], s43, v13
v_cmp_ne_u32_e64 s[38:39], s43, v11
.loc 2 383 10
v_and_b32_e32 v9, 4, v0
v_and_b32_e32 v12, 16, v0
v_and_b32_e32 v14, 32, v0
.loc 2 330 12
s_movk_i32 s42, 0x300
.loc 2 383 10
v_and_b32_e32 v16, 2, v0
.loc 2 330 12
v_lshlrev_b32_e32 v23, 2, v9
v_lshrrev_b32_e32 v24, 2, v12
v_lshlrev_b32_e32 v25, 3, v14
v_lshlrev_b32_e32 v30, 3, v7
v_and_b32_e32 v31, 0xc8, v7
.loc 2 383 10
v_bfe_i32 v19, v0, 0, 1
.loc 2 330 12
v_lshlrev_b32_e32 v22, 6, v18
v_lshl_or_b32 v23, v16, 4, v23
v_add_u32_e32 v28, 0, v24
v_or_b32_e32 v24, v24, v25
v_and_or_b32 v30, v30, s42, v31
v_and_b32_e32 v19, 0x240, v19
v_add3_u32 v32, 0, v23, v24
v_xor_b32_e32 v30, v30, v22
v_xad_u32 v33, v31, v19, v32
v_add3_u32 v30, v28, v30, v23
v_and_b32_e32 v20, 23, v0
v_bfrev_b32_e32 v20, v20
v_and_b32_e32 v7, 0x88, v7
v_lshrrev_b32_e32 v20, 25, v20
v_add_u32_e32 v7, 0, v7
v_add_u32_e32 v31, v32, v31
v_add3_u32 v7, v7, v20, v25
.loc 1 30 14
v_lshl_add_u64 v[4:5], s[4:5], 0, v[4:5]
.loc 2 330 12
s_waitcnt vmcnt(0)
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[40:41], v8, v29
.loc 2 403 22
s_xor_b64 vcc, vcc, s[40:41]
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s43, v17
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[2:3], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[2:3], s43, v18
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v29, v29 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[8:9], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[10:11], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[12:13], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[14:15], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v29, v29 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[16:17], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[18:19], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[20:21], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
ds_bpermute_b32 v29, v26, v8
.loc 2 403 33
v_cmp_ne_u32_e32 vcc, s43, v10
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[22:23], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[24:25], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v29, v29 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[26:27], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[28:29], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[30:31], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
ds_bpermute_b32 v29, v27, v8
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[34:35], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
ds_bpermute_b32 v29, v26, v8
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[36:37], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 s[8:9], s[38:39], s[8:9]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e64 v8, v8, v29, s[8:9]
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v29, v29 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[8:9], v8, v29
.loc 2 403 22
s_xor_b64 vcc, vcc, s[8:9]
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v29, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v29
.loc 2 403 22
s_xor_b64 vcc, s[2:3], vcc
.loc 2 383 10
s_bfe_i32 s2, s33, 0x10001
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v29, vcc
.loc 2 330 12
ds_write_b32 v30, v8
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v29, v33
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 383 10
s_lshr_b32 s3, s33, 1
.loc 2 319 12
v_xor_b32_dpp v29, v29, v29 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 330 12
ds_write_b32 v31, v29
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v20, v7
.loc 2 403 33
s_cmp_lg_u32 s3, s43
s_cselect_b64 s[0:1], -1, 0
.loc 2 330 12
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 396 10
v_xor_b32_e32 v20, v8, v20
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v20
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v8, v8, v20, vcc
.loc 2 330 12
ds_bpermute_b32 v20, v27, v8
.loc 2 403 33
v_cmp_ne_u32_e32 vcc, s3, v15
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e64 s[0:1], v8, v20
.loc 2 403 22
s_xor_b64 vcc, vcc, s[0:1]
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v20, vcc
.loc 2 330 12
ds_bpermute_b32 v15, v26, v8
.loc 2 403 33
v_cmp_ne_u32_e32 vcc, s3, v13
.loc 2 383 10
v_and_b32_e32 v20, 8, v0
.loc 2 330 12
v_and_b32_e32 v0, 15, v0
v_bfrev_b32_e32 v0, v0
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e64 s[0:1], v8, v15
.loc 2 403 22
s_xor_b64 vcc, vcc, s[0:1]
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v15, vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s3, v11
.loc 2 330 12
v_lshrrev_b32_e32 v0, 25, v0
v_mov_b32_dpp v13, v8 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v13
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s3, v10
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v13, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v11, v8 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v11, v11 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v11
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s3, v17
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v11, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v10, v8 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v10
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s3, v18
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v10, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v10, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v10
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 330 12
s_lshl_b32 s0, s33, 7
.loc 2 403 11
v_cndmask_b32_e32 v8, v8, v10, vcc
.loc 2 330 12
s_and_b32 s0, s0, 0x80
v_add3_u32 v10, v28, v20, v23
s_and_b32 s1, s2, 0x240
v_add3_u32 v10, v10, s0, v25
v_xad_u32 v11, s1, v22, v10
s_lshl_b32 s1, s33, 5
s_and_b32 s1, s1, 64
ds_write_b32 v11, v8
v_xad_u32 v11, s1, v19, v10
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v11, v11
v_add_u32_e32 v10, s1, v10
v_add3_u32 v0, s0, v0, v24
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 319 12
v_xor_b32_dpp v11, v11, v11 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 330 12
ds_write_b32 v10, v11
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v0, v0
.loc 2 403 33
s_bitcmp1_b32 s33, 1
s_cselect_b64 s[0:1], -1, 0
.loc 2 330 12
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 396 10
v_xor_b32_e32 v0, v8, v0
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v8, v0
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v0, v8, v0, vcc
.loc 2 330 12
ds_write_b32 v30, v0
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v8, v33
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 403 33
s_bitcmp1_b32 s33, 0
.loc 2 319 12
v_xor_b32_dpp v8, v8, v8 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 330 12
ds_write_b32 v31, v8
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v7, v7
.loc 2 403 33
s_cselect_b64 s[0:1], -1, 0
.loc 2 358 12
v_add_u32_e32 v8, -8, v21
.loc 2 396 10
s_waitcnt lgkmcnt(0)
v_xor_b32_e32 v7, v0, v7
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v14
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
ds_bpermute_b32 v7, v27, v0
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v12
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
ds_bpermute_b32 v7, v26, v0
.loc 2 403 23
s_waitcnt lgkmcnt(0)
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v20
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v7, v0 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v9
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v7, v0 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v7, v7 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v16
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v7, v0 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_eq_u32_e64 s[0:1], 1, v18
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v7, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v7
.loc 2 403 22
s_xor_b64 vcc, vcc, s[0:1]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v0, v0, v7, vcc
.loc 2 358 12
v_sub_u32_e64 v7, v6, 1 clamp
v_lshlrev_b32_e32 v7, 2, v7
ds_bpermute_b32 v7, v7, v0
v_cmp_ne_u32_e32 vcc, 0, v6
.loc 1 30 5
global_store_dword v[4:5], v0, off
.loc 2 358 12
v_add_u32_e32 v4, 0xffffff80, v21
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v7, 0, v7, vcc
v_cmp_gt_u32_e32 vcc, 2, v6
v_add_u32_e32 v7, v0, v7
s_barrier
v_cndmask_b32_e32 v8, v8, v21, vcc
ds_bpermute_b32 v8, v8, v7
v_cmp_lt_u32_e32 vcc, 1, v6
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v8, 0, v8, vcc
v_add_u32_e32 v7, v7, v8
v_add_u32_e32 v8, -16, v21
v_cmp_gt_u32_e32 vcc, 4, v6
s_nop 1
v_cndmask_b32_e32 v8, v8, v21, vcc
ds_bpermute_b32 v8, v8, v7
v_cmp_lt_u32_e32 vcc, 3, v6
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v8, 0, v8, vcc
v_add_u32_e32 v7, v7, v8
v_subrev_u32_e32 v8, 32, v21
v_cmp_gt_u32_e32 vcc, 8, v6
s_nop 1
v_cndmask_b32_e32 v8, v8, v21, vcc
ds_bpermute_b32 v8, v8, v7
v_cmp_lt_u32_e32 vcc, 7, v6
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v8, 0, v8, vcc
v_add_u32_e32 v7, v7, v8
v_subrev_u32_e32 v8, 64, v21
v_cmp_gt_u32_e32 vcc, 16, v6
s_nop 1
v_cndmask_b32_e32 v8, v8, v21, vcc
ds_bpermute_b32 v8, v8, v7
v_cmp_lt_u32_e32 vcc, 15, v6
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v0, 0, v8, vcc
v_cmp_gt_u32_e32 vcc, 32, v6
v_add_u32_e32 v0, v7, v0
s_nop 0
v_cndmask_b32_e32 v4, v4, v21, vcc
ds_bpermute_b32 v4, v4, v0
v_cmp_lt_u32_e32 vcc, 31, v6
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v4, 0, v4, vcc
v_add_u32_e32 v0, v0, v4
v_cmp_eq_u32_e32 vcc, 63, v6
s_and_saveexec_b64 s[0:1], vcc
.loc 2 0 12
v_lshl_add_u32 v4, v1, 2, 0
.loc 2 358 12
ds_write_b32 v4, v0
.loc 2 0 12
s_or_b64 exec, exec, s[0:1]
.loc 2 358 12
v_mov_b32_e32 v4, 0
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b96 v[4:6], v4
v_cmp_lt_u32_e32 vcc, 1, v1
.loc 1 31 14
v_lshl_add_u64 v[2:3], v[2:3], 2, s[6:7]
.loc 2 287 12
s_waitcnt lgkmcnt(0)
v_add_u32_e32 v5, v5, v4
.loc 2 358 12
v_cndmask_b32_e32 v4, v4, v5, vcc
.loc 2 287 12
v_add_u32_e32 v5, v5, v6
.loc 2 358 12
v_cmp_eq_u32_e32 vcc, 3, v1
s_nop 1
v_cndmask_b32_e32 v4, v4, v5, vcc
v_cmp_ne_u32_e32 vcc, 0, v1
s_nop 1
v_cndmask_b32_e32 v1, 0, v4, vcc
v_add_u32_e32 v0, v1, v0
.loc 1 31 5
global_store_dword v[2:3], v0, off
.loc 1 27 1
s_endpgm
.Lfunc_end0:
.size sort_and_scan, .Lfunc_end0-sort_and_scan
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel sort_and_scan
.amdhsa_group_segment_fixed_size 0
.amdhsa_private_segment_fixed_size 0
.amdhsa_kernarg_size 40
.amdhsa_user_sgpr_count 12
.amdhsa_user_sgpr_dispatch_ptr 0
.amdhsa_user_sgpr_queue_ptr 0
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 0
.amdhsa_user_sgpr_kernarg_preload_length 10
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 0
.amdhsa_system_sgpr_workgroup_id_z 0
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 0
.amdhsa_next_free_vgpr 34
.amdhsa_next_free_sgpr 44
.amdhsa_accum_offset 36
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
.set .Lsort_and_scan.num_vgpr, 34
.set .Lsort_and_scan.num_agpr, 0
.set .Lsort_and_scan.numbered_sgpr, 44
.set .Lsort_and_scan.num_named_barrier, 0
.set .Lsort_and_scan.private_seg_size, 0
.set .Lsort_and_scan.uses_vcc, 1
.set .Lsort_and_scan.uses_flat_scratch, 0
.set .Lsort_and_scan.has_dyn_sized_stack, 0
.set .Lsort_and_scan.has_recursion, 0
.set .Lsort_and_scan.has_indirect_call, 0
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
      - .address_space:  global
        .offset:         24
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 40
    .max_flat_workgroup_size: 256
    .name:           sort_and_scan
    .private_segment_fixed_size: 0
    .sgpr_count:     50
    .sgpr_spill_count: 0
    .symbol:         sort_and_scan.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     34
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.42-amd-amdhsa-unknown-gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
	.section	.debug_line,"",@progbits
.Lline_table_start0:
