; Compiled by Triton 3.9.0. Shared bytes: 1024
 .amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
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
v_and_b32_e32 v8, 63, v0
.file 2 "standard.py"
.loc 2 330 12
v_readfirstlane_b32 s33, v1
.loc 1 28 34
s_lshl_b32 s48, s33, 6
v_or_b32_e32 v9, s48, v8
.loc 1 28 9
v_mov_b32_e32 v2, 0x6050400
v_perm_b32 v2, s12, v9, v2
.loc 1 29 25
v_ashrrev_i32_e32 v3, 31, v2
v_lshlrev_b64 v[4:5], 2, v[2:3]
v_lshl_add_u64 v[6:7], s[2:3], 0, v[4:5]
.loc 1 29 17
global_load_dword v6, v[6:7], off
.loc 2 383 10
v_bfe_u32 v17, v0, 1, 1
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
.loc 2 383 10
v_bfe_u32 v15, v0, 5, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[22:23], v15, v13
v_cmp_ne_u32_e64 s[24:25], v15, v11
v_cmp_ne_u32_e64 s[26:27], v15, v10
v_cmp_ne_u32_e64 s[28:29], v15, v17
v_cmp_ne_u32_e64 s[30:31], v15, v18
.loc 2 383 10
s_and_b32 s49, s33, 1
.loc 2 403 33
v_cmp_ne_u32_e64 s[38:39], s49, v15
v_cmp_ne_u32_e64 s[40:41], s49, v13
v_cmp_ne_u32_e64 s[42:43], s49, v11
v_cmp_ne_u32_e64 s[44:45], s49, v10
v_cmp_ne_u32_e64 s[36:37], s49, v17
.loc 2 330 12
v_lshlrev_b32_e32 v24, 3, v9
v_lshlrev_b32_e32 v9, 1, v9
.loc 2 383 10
v_and_b32_e32 v12, 16, v0
.loc 2 330 12
v_lshlrev_b32_e32 v20, 7, v18
v_and_b32_e32 v24, 0x220, v24
v_and_b32_e32 v25, 0x190, v9
.loc 2 383 10
v_and_b32_e32 v14, 32, v0
v_and_b32_e32 v16, 2, v0
.loc 2 330 12
v_lshrrev_b32_e32 v22, 1, v12
v_bitop3_b32 v24, v24, v20, v25 bitop3:0x36
.loc 2 383 10
v_and_b32_e32 v7, 4, v0
.loc 2 330 12
v_lshlrev_b32_e32 v21, 5, v16
v_lshrrev_b32_e32 v23, 3, v14
.loc 2 403 33
v_cmp_ne_u32_e64 s[34:35], s49, v18
.loc 2 330 12
v_add3_u32 v24, 0, v22, v24
v_add3_u32 v24, v24, v21, v23
v_lshl_or_b32 v21, v7, 3, v21
.loc 2 383 10
v_bfe_i32 v19, v0, 0, 1
.loc 2 330 12
v_add_u32_e32 v21, 0, v21
v_and_b32_e32 v19, 0x280, v19
v_and_b32_e32 v9, 0x110, v9
.loc 1 30 14
v_lshl_add_u64 v[4:5], s[4:5], 0, v[4:5]
.loc 2 330 12
s_waitcnt vmcnt(0)
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e64 s[46:47], v6, v26
.loc 2 403 22
s_xor_b64 vcc, vcc, s[46:47]
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[2:3], vcc
.loc 2 383 10
s_and_b32 s2, s48, 0x80
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 383 10
s_bfe_i32 s3, s33, 0x10001
.loc 2 330 12
s_nop 0
v_mov_b32_dpp v26, v6 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v26, v26 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[8:9], vcc
.loc 2 383 10
s_lshr_b32 s8, s33, 1
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[10:11], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[12:13], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[14:15], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v26, v26 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[16:17], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[18:19], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[20:21], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
v_mov_b32_e32 v26, v6
v_mov_b32_e32 v27, v6
s_nop 1
v_permlane16_swap_b32_e32 v26, v27
v_cmp_eq_u32_e32 vcc, v26, v6
s_nop 1
v_cndmask_b32_e32 v26, v26, v27, vcc
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[22:23], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[24:25], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v26, v26 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[26:27], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[28:29], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[30:31], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
v_mov_b32_e32 v26, v6
v_mov_b32_e32 v27, v6
s_nop 1
v_permlane32_swap_b32_e32 v26, v27
.loc 2 319 12
v_xor_b32_e32 v26, v26, v27
.loc 2 396 10
v_xor_b32_e32 v26, v26, v6
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[38:39], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
v_mov_b32_e32 v26, v6
v_mov_b32_e32 v27, v6
s_nop 1
v_permlane16_swap_b32_e32 v26, v27
v_cmp_eq_u32_e32 vcc, v26, v6
s_nop 1
v_cndmask_b32_e32 v26, v26, v27, vcc
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[40:41], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[42:43], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v26, v26 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[44:45], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[36:37], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v26, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v26
.loc 2 403 22
s_xor_b64 vcc, s[34:35], vcc
.loc 2 403 33
s_cmp_lg_u32 s8, s49
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v26, vcc
.loc 2 330 12
v_or_b32_e32 v26, v22, v23
v_add_u32_e32 v27, v21, v26
v_xad_u32 v28, v25, v19, v27
ds_write_b32 v24, v6
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v29, v28
v_add_u32_e32 v25, v27, v25
v_and_b32_e32 v27, 55, v0
v_bfrev_b32_e32 v27, v27
v_lshrrev_b32_e32 v27, 24, v27
.loc 2 319 12
s_waitcnt lgkmcnt(0)
v_xor_b32_dpp v29, v29, v29 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 330 12
v_add3_u32 v9, 0, v9, v27
s_barrier
ds_write_b32 v25, v29
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v27, v9
.loc 2 403 33
s_cselect_b64 s[0:1], -1, 0
.loc 2 383 10
v_and_b32_e32 v29, 8, v0
.loc 2 330 12
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 396 10
v_xor_b32_e32 v27, v6, v27
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v27
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v15
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v27, vcc
.loc 2 330 12
v_mov_b32_e32 v27, v6
v_mov_b32_e32 v30, v6
s_nop 1
v_permlane32_swap_b32_e32 v27, v30
.loc 2 319 12
v_xor_b32_e32 v27, v27, v30
.loc 2 396 10
v_xor_b32_e32 v27, v27, v6
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v27
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v13
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v27, vcc
.loc 2 330 12
v_mov_b32_e32 v15, v6
v_mov_b32_e32 v27, v6
s_nop 1
v_permlane16_swap_b32_e32 v15, v27
v_cmp_eq_u32_e32 vcc, v15, v6
v_and_b32_e32 v0, 15, v0
s_nop 0
v_cndmask_b32_e32 v15, v15, v27, vcc
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v15
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v11
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v15, vcc
.loc 2 330 12
v_bfrev_b32_e32 v0, v0
v_lshrrev_b32_e32 v0, 24, v0
v_mov_b32_dpp v13, v6 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v13
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v10
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v13, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v11, v6 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v11, v11 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v11
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v17
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v11, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v10, v6 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v10
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], s8, v18
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v10, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v10, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v10
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 330 12
s_lshl_b32 s0, s33, 8
.loc 2 403 11
v_cndmask_b32_e32 v6, v6, v10, vcc
.loc 2 330 12
v_lshlrev_b32_e32 v10, 1, v29
s_and_b32 s0, s0, 0x100
v_add3_u32 v10, v21, v10, v22
s_and_b32 s1, s3, 0x280
v_add3_u32 v10, v10, s0, v23
v_xad_u32 v11, s1, v20, v10
ds_write_b32 v11, v6
v_xad_u32 v11, s2, v19, v10
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v11, v11
v_add_u32_e32 v10, s2, v10
v_add3_u32 v0, s0, v0, v26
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
v_xor_b32_e32 v0, v6, v0
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v6, v0
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v0, v6, v0, vcc
.loc 2 330 12
ds_write_b32 v24, v0
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v6, v28
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 403 33
s_bitcmp1_b32 s33, 0
.loc 2 319 12
v_xor_b32_dpp v6, v6, v6 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 330 12
ds_write_b32 v25, v6
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v6, v9
.loc 2 403 33
s_cselect_b64 s[0:1], -1, 0
.loc 2 396 10
s_waitcnt lgkmcnt(0)
v_xor_b32_e32 v6, v0, v6
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v14
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 330 12
v_mov_b32_e32 v6, v0
v_mov_b32_e32 v9, v0
s_nop 1
v_permlane32_swap_b32_e32 v6, v9
.loc 2 319 12
v_xor_b32_e32 v6, v6, v9
.loc 2 396 10
v_xor_b32_e32 v6, v6, v0
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v12
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 330 12
v_mov_b32_e32 v6, v0
v_mov_b32_e32 v9, v0
s_nop 1
v_permlane16_swap_b32_e32 v6, v9
v_cmp_eq_u32_e32 vcc, v6, v0
s_nop 1
v_cndmask_b32_e32 v6, v6, v9, vcc
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v29
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v6, v0 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v7
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 358 12
v_lshlrev_b32_e32 v7, 2, v8
v_add_u32_e32 v9, -8, v7
.loc 2 330 12
v_mov_b32_dpp v6, v0 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
s_nop 1
v_mov_b32_dpp v6, v6 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_ne_u32_e64 s[0:1], 0, v16
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v6, v0 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, s[0:1], vcc
.loc 2 403 33
v_cmp_eq_u32_e64 s[0:1], 1, v18
.loc 2 403 11
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 330 12
s_nop 1
v_mov_b32_dpp v6, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 403 23
v_cmp_gt_i32_e32 vcc, v0, v6
.loc 2 403 22
s_xor_b64 vcc, vcc, s[0:1]
.loc 2 403 11
s_nop 0
v_cndmask_b32_e32 v0, v0, v6, vcc
.loc 2 358 12
v_sub_u32_e64 v6, v8, 1 clamp
v_lshlrev_b32_e32 v6, 2, v6
ds_bpermute_b32 v6, v6, v0
v_cmp_ne_u32_e32 vcc, 0, v8
.loc 1 30 5
global_store_dword v[4:5], v0, off
.loc 2 358 12
v_add_u32_e32 v4, 0xffffff80, v7
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v6, 0, v6, vcc
v_cmp_gt_u32_e32 vcc, 2, v8
v_add_u32_e32 v6, v0, v6
s_barrier
v_cndmask_b32_e32 v9, v9, v7, vcc
ds_bpermute_b32 v9, v9, v6
v_cmp_lt_u32_e32 vcc, 1, v8
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v9, 0, v9, vcc
v_add_u32_e32 v6, v6, v9
v_add_u32_e32 v9, -16, v7
v_cmp_gt_u32_e32 vcc, 4, v8
s_nop 1
v_cndmask_b32_e32 v9, v9, v7, vcc
ds_bpermute_b32 v9, v9, v6
v_cmp_lt_u32_e32 vcc, 3, v8
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v9, 0, v9, vcc
v_add_u32_e32 v6, v6, v9
v_subrev_u32_e32 v9, 32, v7
v_cmp_gt_u32_e32 vcc, 8, v8
s_nop 1
v_cndmask_b32_e32 v9, v9, v7, vcc
ds_bpermute_b32 v9, v9, v6
v_cmp_lt_u32_e32 vcc, 7, v8
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v9, 0, v9, vcc
v_add_u32_e32 v6, v6, v9
v_subrev_u32_e32 v9, 64, v7
v_cmp_gt_u32_e32 vcc, 16, v8
s_nop 1
v_cndmask_b32_e32 v9, v9, v7, vcc
ds_bpermute_b32 v9, v9, v6
v_cmp_lt_u32_e32 vcc, 15, v8
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v0, 0, v9, vcc
v_cmp_gt_u32_e32 vcc, 32, v8
v_add_u32_e32 v0, v6, v0
s_nop 0
v_cndmask_b32_e32 v4, v4, v7, vcc
ds_bpermute_b32 v4, v4, v0
v_cmp_lt_u32_e32 vcc, 31, v8
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v4, 0, v4, vcc
v_add_u32_e32 v0, v0, v4
v_cmp_eq_u32_e32 vcc, 63, v8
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
.amdhsa_next_free_vgpr 31
.amdhsa_next_free_sgpr 50
.amdhsa_accum_offset 32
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
.set .Lsort_and_scan.num_vgpr, 31
.set .Lsort_and_scan.num_agpr, 0
.set .Lsort_and_scan.numbered_sgpr, 50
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
    .sgpr_count:     56
    .sgpr_spill_count: 0
    .symbol:         sort_and_scan.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     31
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
