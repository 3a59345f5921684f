; Compiled by Triton 3.9.0. Shared bytes: 12480
 .amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
.amdhsa_code_object_version 5
.text
.globl attention
.p2align 8
.type attention,@function
attention:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 54 0 prologue_end
s_load_dwordx8 s[8:15], s[4:5], 0x0
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
v_and_b32_e32 v9, 0x3ff, v0
.loc 1 55 42
v_and_b32_e32 v7, 63, v0
.loc 1 65 5
v_readfirstlane_b32 s43, v9
s_bfe_u32 s2, s43, 0x20006
.loc 1 55 42
s_lshl_b32 s0, s2, 6
v_or_b32_e32 v10, s0, v7
.loc 1 55 18
s_lshl_b32 s33, s16, 6
.loc 1 55 42
v_lshrrev_b32_e32 v1, 2, v10
.loc 1 55 18
v_or_b32_e32 v1, s33, v1
.loc 1 56 27
v_lshlrev_b32_e32 v2, 5, v1
.loc 1 56 48
v_lshlrev_b32_e32 v46, 3, v9
.loc 1 56 23
v_ashrrev_i32_e32 v3, 31, v2
.loc 1 56 48
v_and_b32_e32 v35, 24, v46
.loc 1 56 23
v_lshl_add_u64 v[4:5], v[2:3], 1, s[8:9]
v_lshlrev_b32_e32 v2, 1, v35
v_mov_b32_e32 v3, 0
v_lshl_add_u64 v[4:5], v[4:5], 0, v[2:3]
.loc 1 56 15
global_load_dwordx4 v[22:25], v[4:5], off
s_load_dword s47, s[4:5], 0x20
.loc 1 56 48
v_and_b32_e32 v13, 32, v0
.loc 1 56 15
v_and_b32_e32 v14, 12, v0
s_and_b32 s45, s0, 64
.loc 1 55 42
v_and_b32_e32 v1, 31, v0
.loc 1 56 15
v_and_b32_e32 v5, 48, v0
v_lshlrev_b32_e32 v8, 2, v14
v_lshrrev_b32_e32 v0, 1, v13
.loc 1 55 42
s_and_b32 s44, s0, 0x80
.loc 1 56 15
s_lshl_b32 s3, s45, 5
v_lshlrev_b32_e32 v6, 6, v1
v_xor_b32_e32 v8, v8, v0
v_lshlrev_b32_e32 v11, 4, v10
.loc 1 58 5
s_waitcnt lgkmcnt(0)
s_cmp_gt_i32 s47, 0
.loc 1 55 60
v_lshlrev_b32_e32 v10, 1, v10
.loc 1 56 15
v_xad_u32 v15, v11, v5, 0
v_or3_b32 v11, s3, v6, v8
.loc 1 58 5
s_cselect_b64 vcc, -1, 0
.loc 1 60 34
s_lshl_b32 s3, s2, 3
v_xor_b32_e32 v20, s3, v10
.loc 1 55 60
v_and_b32_e32 v5, 0x1e0, v10
.loc 1 60 34
v_sub_u32_e32 v10, v20, v10
.loc 1 56 48
v_lshlrev_b32_e32 v2, 1, v9
.loc 1 60 34
v_ashrrev_i32_e32 v10, 1, v10
.loc 1 56 48
v_and_b32_e32 v4, 30, v2
.loc 1 60 34
v_add_u32_e32 v7, v10, v7
.loc 1 56 15
v_add_u32_e32 v16, 0, v11
v_xad_u32 v17, v11, 32, 0
.loc 1 59 17
v_or_b32_e32 v11, v5, v4
.loc 1 60 34
v_lshlrev_b32_e32 v53, 2, v7
.loc 1 59 17
v_or_b32_e32 v19, 0x200, v11
.loc 1 60 34
ds_bpermute_b32 v20, v53, v11
ds_bpermute_b32 v21, v53, v19
v_cmp_gt_i32_e64 s[0:1], s47, 0
.loc 1 63 46
v_lshlrev_b32_e32 v18, 1, v11
.loc 1 60 34
v_bfrev_b32_e32 v12, 1
v_lshrrev_b64 v[10:11], v7, s[0:1]
v_and_b32_e32 v10, 1, v10
s_lshl_b32 s48, s2, 8
s_waitcnt lgkmcnt(1)
v_lshlrev_b32_e32 v11, 1, v20
v_cmp_eq_u32_e64 s[0:1], 1, v10
s_mov_b32 s7, 0x27000
s_mov_b32 s6, 0x7ffffffe
s_mov_b32 s4, s10
s_and_b32 s5, s11, 0xffff
s_add_i32 m0, s48, 0x10c0
s_waitcnt lgkmcnt(0)
v_lshlrev_b32_e32 v20, 1, v21
v_cndmask_b32_e64 v10, v12, v11, s[0:1]
v_cndmask_b32_e64 v11, v12, v20, s[0:1]
.loc 1 63 46
v_cndmask_b32_e32 v18, v12, v18, vcc
v_lshlrev_b32_e32 v19, 1, v19
.loc 1 58 5
s_sub_i32 s49, s47, 32
.loc 1 56 15
s_mov_b32 s46, 0
v_or_b32_e32 v52, v8, v6
v_bfe_i32 v47, v9, 3, 1
v_lshlrev_b32_e32 v51, 4, v14
v_and_b32_e32 v48, 32, v2
v_lshlrev_b32_e32 v50, 1, v1
v_lshlrev_b32_e32 v49, 5, v9
s_waitcnt vmcnt(0)
ds_write_b128 v15, v[22:25]
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 60 34
buffer_load_dword v10, s[4:7], 0 offen lds
s_add_i32 m0, s48, 0x14c0
.loc 1 56 15
ds_read_b128 v[74:77], v16
ds_read_b128 v[70:73], v17
.loc 1 60 34
buffer_load_dword v11, s[4:7], 0 offen lds
.loc 1 63 46
s_and_b32 s5, s13, 0xffff
s_mov_b32 s4, s12
s_mov_b32 m0, s48
s_waitcnt lgkmcnt(0)
s_barrier
buffer_load_dword v18, s[4:7], 0 offen lds
s_add_i32 m0, s48, 0x440
v_cndmask_b32_e32 v10, v12, v19, vcc
buffer_load_dword v10, s[4:7], 0 offen lds
.loc 1 58 5
s_cmp_lt_i32 s49, 1
v_cmp_eq_u32_e32 vcc, 0, v13
s_cbranch_scc1 .LBB0_3
.loc 1 0 5
v_bitop3_b32 v54, v8, 32, v6 bitop3:0x36
v_mov_b32_e32 v6, 0x210
s_movk_i32 s2, 0x108
v_cndmask_b32_e64 v6, v6, 0, vcc
v_bitop3_b32 v13, v47, v35, s2 bitop3:0x6c
v_xor_b32_e32 v8, v6, v50
v_bitop3_b32 v9, s45, v6, v50 bitop3:0xf6
v_and_b32_e32 v12, 0x80, v49
s_lshr_b32 s1, s44, 1
v_xor_b32_e32 v6, v13, v6
v_or3_b32 v6, v12, s1, v6
s_lshl_b32 s0, s45, 1
v_lshl_add_u32 v3, v1, 2, 0
v_bitop3_b32 v2, v6, 32, v2 bitop3:0x34
v_mov_b32_e32 v16, 0
v_bitop3_b32 v10, s45, 8, v8 bitop3:0x36
v_bitop3_b32 v11, s45, 32, v8 bitop3:0x36
v_bitop3_b32 v8, s45, 40, v8 bitop3:0x36
v_or_b32_e32 v12, v6, v48
.loc 1 58 5
s_movk_i32 s1, 0x600
v_add_u32_e32 v61, s0, v3
v_add_u32_e32 v62, s44, v3
v_add_u32_e32 v68, 0, v2
v_lshrrev_b64 v[2:3], v7, exec
v_and_b32_e32 v55, 0x118, v46
v_add3_u32 v36, v5, v4, s1
s_movk_i32 s53, 0x10c0
v_mov_b32_e32 v56, 0
v_mov_b32_e32 v58, 0xf149f2ca
v_bfrev_b32_e32 v57, -2
s_mov_b32 s42, 0x3fb8aa3b
s_mov_b32 s50, 0xc2fc0000
v_mov_b32_e32 v59, 0x42800000
v_not_b32_e32 v60, 63
v_add_u32_e32 v63, 0, v9
v_add_u32_e32 v64, 0, v10
v_add_u32_e32 v65, 0, v11
v_add_u32_e32 v66, 0, v8
v_add_u32_e32 v67, 0, v12
v_and_b32_e32 v69, 1, v2
s_mov_b32 s52, 0
s_mov_b32 s51, 0
v_mov_b32_e32 v17, v16
v_mov_b32_e32 v14, v16
v_mov_b32_e32 v15, v16
v_mov_b32_e32 v12, v16
v_mov_b32_e32 v13, v16
v_mov_b32_e32 v10, v16
v_mov_b32_e32 v11, v16
v_mov_b32_e32 v8, v16
v_mov_b32_e32 v9, v16
v_mov_b32_e32 v6, v16
v_mov_b32_e32 v7, v16
v_mov_b32_e32 v4, v16
v_mov_b32_e32 v5, v16
v_mov_b32_e32 v2, v16
v_mov_b32_e32 v3, v16
.LBB0_2:
s_add_i32 s2, s52, 1
.loc 1 59 17
v_add_u32_e32 v18, 0xfffffe00, v36
.loc 1 58 5
s_cmp_lt_i32 s2, 2
.loc 1 60 42
v_ashrrev_i32_e32 v19, 31, v18
.loc 1 58 5
s_cselect_b32 s52, s2, 0
.loc 1 60 42
v_ashrrev_i32_e32 v37, 31, v36
v_lshlrev_b64 v[38:39], 1, v[18:19]
.loc 1 60 34
s_lshl_b32 s2, s52, 11
.loc 1 60 42
v_lshlrev_b64 v[42:43], 1, v[36:37]
v_lshl_add_u64 v[20:21], s[10:11], 0, v[38:39]
.loc 1 60 34
s_add_i32 s3, s2, s48
.loc 1 60 42
v_lshl_add_u64 v[18:19], s[10:11], 0, v[42:43]
.loc 1 60 34
ds_bpermute_b32 v20, v53, v20
ds_bpermute_b32 v21, v53, v21
s_add_i32 s4, s3, 0x10c0
v_cmp_eq_u32_e64 s[0:1], 1, v69
ds_bpermute_b32 v18, v53, v18
ds_bpermute_b32 v19, v53, v19
s_addk_i32 s3, 0x14c0
v_mov_b32_e32 v23, s4
v_mov_b32_e32 v24, s3
v_cndmask_b32_e64 v23, v57, v23, s[0:1]
v_cndmask_b32_e64 v24, v57, v24, s[0:1]
v_readfirstlane_b32 s0, v23
v_readfirstlane_b32 s1, v24
s_mov_b32 m0, s0
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
.loc 1 60 18
v_add_u32_e32 v22, s53, v52
.loc 1 60 34
global_load_lds_dword v[20:21], off
s_mov_b32 m0, s1
.loc 1 60 18
v_add_u32_e32 v34, s53, v54
.loc 1 60 34
global_load_lds_dword v[18:19], off
.loc 1 60 18
ds_read_b128 v[78:81], v22
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[18:33], v[78:81], v[74:77], 0
ds_read_b128 v[78:81], v34
.loc 1 63 46
s_lshl_b32 s0, s52, 7
s_and_b32 s0, s0, 0x1fffff80
.loc 1 63 54
v_lshl_add_u64 v[38:39], s[12:13], 0, v[38:39]
.loc 1 60 34
s_add_i32 s53, s2, 0x10c0
.loc 1 58 5
s_add_i32 s51, s51, 32
v_add_u32_e32 v36, 0x400, v36
.loc 1 60 18
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[18:33], v[78:81], v[70:73], v[18:33]
.file 2 "standard.py"
.loc 2 196 12
s_nop 11
v_max_f32_e32 v34, v19, v19
v_max_f32_e32 v37, v18, v18
v_max3_f32 v40, v27, v28, v29
v_max3_f32 v41, v30, v31, v32
v_max3_f32 v44, v21, v22, v23
v_max_f32_e32 v34, v37, v34
v_max3_f32 v45, v24, v25, v26
v_max3_f32 v37, v40, v41, v33
v_max3_f32 v34, v34, v20, v44
v_max3_f32 v34, v34, v45, v37
.loc 2 216 16
v_mov_b32_e32 v37, v34
s_nop 1
v_permlane32_swap_b32_e32 v34, v37
.loc 1 61 16
v_max3_f32 v34, v58, v34, v37
.loc 1 63 46
v_add_u32_e32 v37, s46, v48
s_add_i32 s46, s2, s0
s_add_i32 s0, s46, s48
s_mov_b32 m0, s0
.loc 1 62 33
v_pk_add_f32 v[40:41], v[26:27], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 63 54
v_lshl_add_u64 v[26:27], s[12:13], 0, v[42:43]
.loc 1 63 46
global_load_lds_dword v[38:39], off
s_add_i32 m0, s0, 0x440
.loc 1 62 33
v_pk_add_f32 v[18:19], v[18:19], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 63 46
global_load_lds_dword v[26:27], off
.loc 1 62 33
v_pk_add_f32 v[20:21], v[20:21], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[30:31], v[30:31], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[32:33], v[32:33], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_pk_mul_f32 v[44:45], v[18:19], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[42:43], v[20:21], s[42:43] op_sel_hi:[1,0]
.loc 1 62 33
v_pk_add_f32 v[22:23], v[22:23], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[28:29], v[28:29], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_pk_mul_f32 v[20:21], v[30:31], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[18:19], v[32:33], s[42:43] op_sel_hi:[1,0]
v_cmp_gt_f32_e64 s[40:41], s50, v45
v_cmp_gt_f32_e64 s[36:37], s50, v44
v_cmp_gt_f32_e64 s[38:39], s50, v43
v_pk_mul_f32 v[38:39], v[22:23], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[22:23], v[28:29], s[42:43] op_sel_hi:[1,0]
v_cmp_gt_f32_e64 s[4:5], s50, v20
v_cmp_gt_f32_e64 s[0:1], s50, v18
v_cndmask_b32_e64 v29, 0, v59, s[40:41]
v_cndmask_b32_e64 v30, 0, v59, s[36:37]
v_cndmask_b32_e64 v31, 0, v59, s[38:39]
.loc 1 62 33
v_pk_add_f32 v[24:25], v[24:25], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_add_f32_e32 v29, v45, v29
v_add_f32_e32 v30, v44, v30
v_cndmask_b32_e64 v45, 0, v59, s[4:5]
v_add_f32_e32 v31, v43, v31
v_cndmask_b32_e64 v43, 0, v59, s[0:1]
.loc 1 63 46
v_add3_u32 v37, v37, v51, v55
.loc 1 62 26
v_pk_mul_f32 v[26:27], v[24:25], s[42:43] op_sel_hi:[1,0]
v_add_f32_e32 v45, v20, v45
v_add_f32_e32 v43, v18, v43
v_exp_f32_e32 v18, v29
v_exp_f32_e32 v20, v30
.loc 1 63 46
ds_read_b64_tr_b16 v[82:83], v37
ds_read_b64_tr_b16 v[84:85], v37 offset:512
ds_read_b64_tr_b16 v[78:79], v37 offset:1088
ds_read_b64_tr_b16 v[80:81], v37 offset:1600
.loc 1 62 65
v_sub_f32_e32 v37, v58, v34
.loc 1 62 26
v_cmp_gt_f32_e64 s[30:31], s50, v42
v_cmp_gt_f32_e64 s[34:35], s50, v39
v_cmp_gt_f32_e64 s[26:27], s50, v38
v_cmp_gt_f32_e64 s[28:29], s50, v27
v_pk_mul_f32 v[24:25], v[40:41], s[42:43] op_sel_hi:[1,0]
.loc 1 62 58
v_mul_f32_e32 v28, 0x3fb8aa3b, v37
.loc 1 62 26
v_cmp_gt_f32_e64 s[20:21], s50, v23
v_cmp_gt_f32_e64 s[6:7], s50, v19
v_cndmask_b32_e64 v32, 0, v59, s[30:31]
v_cndmask_b32_e64 v33, 0, v59, s[34:35]
v_cndmask_b32_e64 v37, 0, v59, s[26:27]
v_cndmask_b32_e64 v40, 0, v59, s[28:29]
v_cndmask_b32_e64 v88, 0, v59, s[20:21]
v_add_f32_e32 v32, v42, v32
v_cndmask_b32_e64 v42, 0, v59, s[6:7]
v_add_f32_e32 v33, v39, v33
v_add_f32_e32 v37, v38, v37
v_cndmask_b32_e64 v39, 0, v60, s[40:41]
v_add_f32_e32 v27, v27, v40
v_cndmask_b32_e64 v40, 0, v60, s[36:37]
v_add_f32_e32 v88, v23, v88
v_add_f32_e32 v42, v19, v42
v_ldexp_f32 v19, v18, v39
v_ldexp_f32 v18, v20, v40
v_exp_f32_e32 v20, v31
v_exp_f32_e32 v23, v32
v_exp_f32_e32 v29, v37
v_cmp_gt_f32_e64 s[22:23], s50, v26
v_cmp_gt_f32_e64 s[24:25], s50, v25
v_cmp_gt_f32_e64 s[18:19], s50, v24
v_cmp_gt_f32_e64 s[8:9], s50, v22
v_cmp_gt_f32_e64 s[16:17], s50, v21
.loc 1 62 58
v_cmp_gt_f32_e64 s[2:3], s50, v28
.loc 1 62 26
v_cndmask_b32_e64 v41, 0, v59, s[22:23]
v_cndmask_b32_e64 v86, 0, v59, s[24:25]
v_cndmask_b32_e64 v87, 0, v59, s[18:19]
v_cndmask_b32_e64 v89, 0, v59, s[8:9]
v_cndmask_b32_e64 v44, 0, v59, s[16:17]
.loc 1 62 58
v_cndmask_b32_e64 v38, 0, v59, s[2:3]
.loc 1 62 26
v_add_f32_e32 v26, v26, v41
v_cndmask_b32_e64 v41, 0, v60, s[38:39]
v_add_f32_e32 v25, v25, v86
v_add_f32_e32 v24, v24, v87
v_cndmask_b32_e64 v86, 0, v60, s[30:31]
v_add_f32_e32 v89, v22, v89
v_cndmask_b32_e64 v22, 0, v60, s[26:27]
v_add_f32_e32 v44, v21, v44
.loc 1 62 58
v_add_f32_e32 v28, v28, v38
.loc 1 62 26
v_ldexp_f32 v21, v20, v41
v_ldexp_f32 v20, v23, v86
v_exp_f32_e32 v23, v33
v_ldexp_f32 v22, v29, v22
v_exp_f32_e32 v27, v27
v_exp_f32_e32 v26, v26
v_exp_f32_e32 v29, v25
v_exp_f32_e32 v31, v24
v_exp_f32_e32 v33, v88
v_exp_f32_e32 v38, v89
v_exp_f32_e32 v44, v44
.loc 1 62 58
v_exp_f32_e32 v86, v28
.loc 1 62 26
v_exp_f32_e32 v45, v45
v_exp_f32_e32 v42, v42
v_exp_f32_e32 v43, v43
v_cndmask_b32_e64 v87, 0, v60, s[34:35]
v_cndmask_b32_e64 v90, 0, v60, s[28:29]
v_cndmask_b32_e64 v91, 0, v60, s[22:23]
v_cndmask_b32_e64 v92, 0, v60, s[24:25]
v_cndmask_b32_e64 v93, 0, v60, s[18:19]
v_cndmask_b32_e64 v94, 0, v60, s[20:21]
v_cndmask_b32_e64 v30, 0, v60, s[8:9]
v_cndmask_b32_e64 v39, 0, v60, s[16:17]
.loc 1 62 58
v_cndmask_b32_e64 v41, 0, v60, s[2:3]
.loc 1 62 26
v_cndmask_b32_e64 v32, 0, v60, s[4:5]
v_cndmask_b32_e64 v40, 0, v60, s[6:7]
v_ldexp_f32 v23, v23, v87
v_cndmask_b32_e64 v37, 0, v60, s[0:1]
v_ldexp_f32 v25, v27, v90
v_ldexp_f32 v24, v26, v91
v_ldexp_f32 v27, v29, v92
v_ldexp_f32 v26, v31, v93
v_ldexp_f32 v29, v33, v94
v_ldexp_f32 v28, v38, v30
v_ldexp_f32 v31, v44, v39
.loc 1 62 58
v_ldexp_f32 v39, v86, v41
.loc 1 62 26
v_ldexp_f32 v30, v45, v32
v_ldexp_f32 v33, v42, v40
v_ldexp_f32 v32, v43, v37
.loc 1 63 22
v_cvt_pk_f16_f32 v37, v18, v19
v_cvt_pk_f16_f32 v40, v20, v21
.loc 1 63 66
ds_write_b32 v61, v39 offset:8448
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v38, v62 offset:8448
.loc 1 63 22
v_cvt_pk_f16_f32 v41, v26, v27
v_cvt_pk_f16_f32 v42, v22, v23
v_cvt_pk_f16_f32 v43, v28, v29
s_waitcnt lgkmcnt(0)
s_barrier
v_cvt_pk_f16_f32 v44, v24, v25
v_cvt_pk_f16_f32 v45, v30, v31
v_cvt_pk_f16_f32 v86, v32, v33
ds_write_b16 v63, v37 offset:8384
ds_write_b16_d16_hi v63, v37 offset:8512
ds_write_b16 v63, v41 offset:10432
ds_write_b16_d16_hi v63, v41 offset:10560
ds_write_b16 v64, v40 offset:8640
ds_write_b16_d16_hi v64, v40 offset:8768
ds_write_b16 v64, v43 offset:10688
ds_write_b16_d16_hi v64, v43 offset:10816
ds_write_b16 v65, v42 offset:9408
ds_write_b16_d16_hi v65, v42 offset:9536
ds_write_b16 v65, v45 offset:11456
ds_write_b16_d16_hi v65, v45 offset:11584
ds_write_b16 v66, v44 offset:9664
ds_write_b16_d16_hi v66, v44 offset:9792
ds_write_b16 v66, v86 offset:11712
ds_write_b16_d16_hi v66, v86 offset:11840
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b64_tr_b16 v[40:41], v67 offset:8384
ds_read_b64_tr_b16 v[42:43], v68 offset:9408
.loc 1 63 66
v_pk_mul_f32 v[2:3], v[2:3], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[4:5], v[4:5], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[6:7], v[6:7], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[8:9], v[8:9], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[10:11], v[10:11], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[12:13], v[12:13], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[14:15], v[14:15], v[38:39] op_sel_hi:[1,0]
v_pk_mul_f32 v[16:17], v[16:17], v[38:39] op_sel_hi:[1,0]
.loc 2 314 12
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
v_pk_add_f32 v[20:21], v[22:23], v[24:25]
.loc 1 63 15
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[2:17], v[82:85], v[40:43], v[2:17]
.loc 1 63 22
ds_read_b64_tr_b16 v[40:41], v67 offset:10432
ds_read_b64_tr_b16 v[42:43], v68 offset:11456
.loc 2 314 12
v_add_f32_e64 v22, v26, v28
v_add_f32_e64 v23, v27, v29
v_add_f32_e64 v24, v30, v32
v_add_f32_e64 v25, v31, v33
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
v_pk_add_f32 v[20:21], v[22:23], v[24:25]
.loc 1 58 5
s_cmp_lt_i32 s51, s49
.loc 2 314 12
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
.loc 1 63 15
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[2:17], v[78:81], v[40:43], v[2:17]
.loc 2 287 12
v_add_f32_e32 v18, v18, v19
.loc 2 314 12
v_mov_b32_e32 v19, v18
s_nop 1
v_permlane32_swap_b32_e32 v18, v19
.loc 2 287 12
v_add_f32_e32 v37, v18, v19
.loc 1 64 29
v_fmac_f32_e32 v37, v56, v39
v_mov_b32_e32 v58, v34
v_mov_b32_e32 v56, v37
.loc 1 58 5
s_cbranch_scc1 .LBB0_2
s_branch .LBB0_4
.LBB0_3:
.loc 1 0 5
s_movk_i32 s53, 0x10c0
v_mov_b32_e32 v37, 0
v_mov_b32_e32 v34, 0xf149f2ca
v_mov_b32_e32 v2, 0
v_mov_b32_e32 v5, 0
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v7, 0
v_mov_b32_e32 v6, 0
v_mov_b32_e32 v9, 0
v_mov_b32_e32 v8, 0
v_mov_b32_e32 v11, 0
v_mov_b32_e32 v10, 0
v_mov_b32_e32 v13, 0
v_mov_b32_e32 v12, 0
v_mov_b32_e32 v15, 0
v_mov_b32_e32 v14, 0
v_mov_b32_e32 v17, 0
v_mov_b32_e32 v16, 0
.LBB0_4:
.loc 1 58 5
s_add_i32 s47, s47, 31
s_cmp_gt_i32 s47, 31
s_cselect_b64 s[0:1], -1, 0
s_cmp_lt_i32 s47, 32
.loc 1 60 34
s_waitcnt vmcnt(0)
s_barrier
.loc 1 60 18
s_cbranch_scc1 .LBB0_6
v_add_u32_e32 v18, s53, v52
ds_read_b128 v[38:41], v18
v_xad_u32 v36, v52, 32, s53
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[18:33], v[38:41], v[74:77], 0
ds_read_b128 v[38:41], v36
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[18:33], v[38:41], v[70:73], v[18:33]
s_branch .LBB0_7
.LBB0_6:
.loc 1 0 0
v_mov_b32_e32 v18, 0
v_mov_b32_e32 v19, 0
v_mov_b32_e32 v20, 0
v_mov_b32_e32 v21, 0
v_mov_b32_e32 v22, 0
v_mov_b32_e32 v23, 0
v_mov_b32_e32 v24, 0
v_mov_b32_e32 v25, 0
v_mov_b32_e32 v26, 0
v_mov_b32_e32 v27, 0
v_mov_b32_e32 v28, 0
v_mov_b32_e32 v29, 0
v_mov_b32_e32 v30, 0
v_mov_b32_e32 v31, 0
v_mov_b32_e32 v32, 0
v_mov_b32_e32 v33, 0
.LBB0_7:
.loc 2 196 12
s_nop 10
v_max_f32_e32 v36, v19, v19
v_max_f32_e32 v38, v18, v18
v_max_f32_e32 v36, v38, v36
v_max3_f32 v38, v21, v22, v23
v_max3_f32 v40, v27, v28, v29
v_max3_f32 v41, v30, v31, v32
v_max3_f32 v39, v24, v25, v26
v_max3_f32 v36, v36, v20, v38
v_max3_f32 v38, v40, v41, v33
v_max3_f32 v36, v36, v39, v38
.loc 2 216 16
v_mov_b32_e32 v38, v36
s_nop 1
v_permlane32_swap_b32_e32 v36, v38
s_mov_b32 s6, 0x3fb8aa3b
.loc 1 61 16
v_max3_f32 v36, v34, v36, v38
.loc 1 62 33
v_pk_add_f32 v[18:19], v[18:19], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_mov_b32_e32 v38, 0x42800000
v_pk_mul_f32 v[18:19], v[18:19], s[6:7] op_sel_hi:[1,0]
s_mov_b32 s7, 0xc2fc0000
v_cmp_gt_f32_e64 s[2:3], s7, v19
.loc 1 62 33
v_pk_add_f32 v[20:21], v[20:21], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[22:23], v[22:23], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_cndmask_b32_e64 v39, 0, v38, s[2:3]
v_add_f32_e32 v19, v19, v39
v_exp_f32_e32 v19, v19
v_not_b32_e32 v39, 63
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[2:3], s7, v18
v_pk_mul_f32 v[20:21], v[20:21], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v19, v19, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v21
v_add_f32_e32 v18, v18, v40
v_exp_f32_e32 v18, v18
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v21, v21, v40
v_exp_f32_e32 v21, v21
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
v_ldexp_f32 v18, v18, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v20
v_pk_mul_f32 v[22:23], v[22:23], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v21, v21, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v23
v_add_f32_e32 v20, v20, v40
v_exp_f32_e32 v20, v20
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v23, v23, v40
v_exp_f32_e32 v23, v23
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 33
v_pk_add_f32 v[24:25], v[24:25], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_ldexp_f32 v20, v20, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v22
v_pk_mul_f32 v[24:25], v[24:25], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v23, v23, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v25
v_add_f32_e32 v22, v22, v40
v_exp_f32_e32 v22, v22
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v25, v25, v40
v_exp_f32_e32 v25, v25
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 33
v_pk_add_f32 v[26:27], v[26:27], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_ldexp_f32 v22, v22, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v24
v_pk_mul_f32 v[26:27], v[26:27], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v25, v25, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v27
v_add_f32_e32 v24, v24, v40
v_exp_f32_e32 v24, v24
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v27, v27, v40
v_exp_f32_e32 v27, v27
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 33
v_pk_add_f32 v[28:29], v[28:29], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_ldexp_f32 v24, v24, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v26
v_pk_mul_f32 v[28:29], v[28:29], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v27, v27, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v29
v_add_f32_e32 v26, v26, v40
v_exp_f32_e32 v26, v26
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v29, v29, v40
v_exp_f32_e32 v29, v29
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 33
v_pk_add_f32 v[30:31], v[30:31], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_ldexp_f32 v26, v26, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v28
v_pk_mul_f32 v[30:31], v[30:31], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v29, v29, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v31
v_add_f32_e32 v28, v28, v40
v_exp_f32_e32 v28, v28
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v31, v31, v40
v_exp_f32_e32 v31, v31
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 33
v_pk_add_f32 v[32:33], v[32:33], v[36:37] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_ldexp_f32 v28, v28, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v30
v_pk_mul_f32 v[32:33], v[32:33], s[6:7] op_sel_hi:[1,0]
v_ldexp_f32 v31, v31, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
v_cmp_gt_f32_e64 s[4:5], s7, v33
v_add_f32_e32 v30, v30, v40
v_exp_f32_e32 v30, v30
v_cndmask_b32_e64 v40, 0, v38, s[4:5]
v_add_f32_e32 v33, v33, v40
v_exp_f32_e32 v33, v33
v_cndmask_b32_e64 v40, 0, v39, s[2:3]
.loc 1 62 65
v_sub_f32_e32 v34, v34, v36
.loc 1 62 26
v_ldexp_f32 v30, v30, v40
v_cndmask_b32_e64 v40, 0, v39, s[4:5]
v_cmp_gt_f32_e64 s[2:3], s7, v32
.loc 1 62 58
v_mul_f32_e32 v34, 0x3fb8aa3b, v34
.loc 1 62 26
v_ldexp_f32 v33, v33, v40
v_cndmask_b32_e64 v40, 0, v38, s[2:3]
.loc 1 62 58
v_cmp_gt_f32_e64 s[4:5], s7, v34
.loc 1 62 26
v_add_f32_e32 v32, v32, v40
v_exp_f32_e32 v32, v32
.loc 1 62 58
v_cndmask_b32_e64 v36, 0, v38, s[4:5]
v_add_f32_e32 v34, v34, v36
v_exp_f32_e32 v34, v34
.loc 1 62 26
v_cndmask_b32_e64 v36, 0, v39, s[2:3]
v_ldexp_f32 v32, v32, v36
.loc 1 62 58
v_cndmask_b32_e64 v36, 0, v39, s[4:5]
v_ldexp_f32 v36, v34, v36
.loc 1 63 46
v_and_b32_e32 v34, 0x118, v46
v_add_u32_e32 v38, s46, v48
v_add3_u32 v34, v38, v51, v34
ds_read_b64_tr_b16 v[42:43], v34
ds_read_b64_tr_b16 v[44:45], v34 offset:512
ds_read_b64_tr_b16 v[52:53], v34 offset:1088
ds_read_b64_tr_b16 v[54:55], v34 offset:1600
.loc 1 63 66
v_lshlrev_b32_e32 v34, 2, v1
v_lshl_or_b32 v38, s45, 1, v34
v_or_b32_e32 v34, s44, v34
.loc 1 63 22
v_mov_b32_e32 v40, 0x210
.loc 1 63 66
v_add_u32_e32 v39, 0, v38
v_add_u32_e32 v38, 0, v34
.loc 1 63 22
v_cndmask_b32_e64 v40, v40, 0, vcc
.loc 1 63 66
ds_write_b32 v39, v36 offset:8448
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v34, v38 offset:8448
.loc 1 63 22
v_bitop3_b32 v46, s45, v40, v50 bitop3:0xf6
v_cvt_pk_f16_f32 v41, v18, v19
v_add_u32_e32 v50, 0, v46
v_cvt_pk_f16_f32 v56, v20, v21
v_cvt_pk_f16_f32 v59, v26, v27
s_waitcnt lgkmcnt(0)
s_barrier
ds_write_b16 v50, v41 offset:8384
ds_write_b16_d16_hi v50, v41 offset:8512
ds_write_b16 v50, v59 offset:10432
ds_write_b16_d16_hi v50, v59 offset:10560
v_xad_u32 v41, v46, 8, 0
.loc 1 63 15
s_and_b64 s[2:3], s[0:1], exec
.loc 1 63 22
v_cvt_pk_f16_f32 v57, v22, v23
v_cvt_pk_f16_f32 v60, v28, v29
ds_write_b16 v41, v56 offset:8640
ds_write_b16_d16_hi v41, v56 offset:8768
ds_write_b16 v41, v60 offset:10688
ds_write_b16_d16_hi v41, v60 offset:10816
v_xad_u32 v41, v46, 32, 0
.loc 1 63 15
s_cselect_b32 s2, 1, 0
.loc 1 63 22
v_cvt_pk_f16_f32 v58, v24, v25
v_cvt_pk_f16_f32 v61, v30, v31
ds_write_b16 v41, v57 offset:9408
ds_write_b16_d16_hi v41, v57 offset:9536
ds_write_b16 v41, v61 offset:11456
ds_write_b16_d16_hi v41, v61 offset:11584
v_xad_u32 v41, v46, 40, 0
.loc 1 63 15
s_cmp_lg_u32 s2, 1
.loc 1 63 22
v_cvt_pk_f16_f32 v62, v32, v33
ds_write_b16 v41, v58 offset:9664
ds_write_b16_d16_hi v41, v58 offset:9792
ds_write_b16 v41, v62 offset:11712
ds_write_b16_d16_hi v41, v62 offset:11840
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 63 15
s_cbranch_scc1 .LBB0_9
.loc 1 0 0
v_and_b32_e32 v41, 0x80, v49
s_lshr_b32 s2, s44, 1
v_or_b32_e32 v41, s2, v41
s_movk_i32 s2, 0x108
v_bitop3_b32 v35, v47, v35, s2 bitop3:0x6c
v_xor_b32_e32 v35, v35, v40
v_or3_b32 v35, v41, v35, v48
v_add_u32_e32 v40, 0, v35
v_xad_u32 v35, v35, 32, 0
ds_read_b64_tr_b16 v[46:47], v40 offset:8384
ds_read_b64_tr_b16 v[56:57], v40 offset:10432
ds_read_b64_tr_b16 v[48:49], v35 offset:9408
ds_read_b64_tr_b16 v[58:59], v35 offset:11456
.loc 1 63 66
v_pk_mul_f32 v[16:17], v[16:17], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[14:15], v[14:15], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[12:13], v[12:13], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[10:11], v[10:11], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[8:9], v[8:9], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[6:7], v[6:7], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[4:5], v[4:5], v[34:35] op_sel_hi:[1,0]
v_pk_mul_f32 v[2:3], v[2:3], v[34:35] op_sel_hi:[1,0]
.loc 1 63 15
s_waitcnt lgkmcnt(1)
s_nop 0
v_mfma_f32_32x32x16_f16 v[2:17], v[42:45], v[46:49], v[2:17]
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[2:17], v[52:55], v[56:59], v[2:17]
.LBB0_9:
.loc 2 314 12
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
v_pk_add_f32 v[20:21], v[22:23], v[24:25]
v_pk_add_f32 v[22:23], v[26:27], v[28:29]
v_pk_add_f32 v[24:25], v[30:31], v[32:33]
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
v_pk_add_f32 v[20:21], v[22:23], v[24:25]
.loc 1 65 5
s_bitcmp1_b32 s43, 6
.loc 2 314 12
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
.loc 2 287 12
s_nop 0
v_add_f32_e32 v18, v18, v19
.loc 2 314 12
v_mov_b32_e32 v19, v18
s_nop 1
v_permlane32_swap_b32_e32 v18, v19
.loc 2 287 12
v_add_f32_e32 v18, v18, v19
.loc 1 64 29
v_fmac_f32_e32 v18, v37, v36
.loc 1 58 5
v_cndmask_b32_e64 v18, v37, v18, s[0:1]
.loc 1 65 56
ds_write_b32 v39, v18
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 65 5
s_cbranch_scc1 .LBB0_11
.loc 1 65 56
ds_read_b32 v20, v38
.loc 1 55 42
s_lshr_b32 s0, s44, 2
v_or_b32_e32 v1, s0, v1
.loc 1 55 18
v_or_b32_e32 v1, s33, v1
.loc 1 56 27
v_lshlrev_b32_e32 v18, 5, v1
.loc 1 65 56
s_waitcnt lgkmcnt(0)
v_div_scale_f32 v1, s[0:1], v20, v20, v17
v_rcp_f32_e32 v19, v1
v_div_scale_f32 v21, vcc, v17, v20, v17
v_div_scale_f32 v22, s[0:1], v20, v20, v16
v_rcp_f32_e32 v23, v22
v_fma_f32 v24, -v1, v19, 1.0
v_fmac_f32_e32 v19, v24, v19
v_mul_f32_e32 v24, v21, v19
v_fma_f32 v25, -v1, v24, v21
v_fmac_f32_e32 v24, v25, v19
v_fma_f32 v1, -v1, v24, v21
v_div_fmas_f32 v1, v1, v19, v24
v_div_fixup_f32 v17, v1, v20, v17
v_fma_f32 v1, -v22, v23, 1.0
v_fmac_f32_e32 v23, v1, v23
v_div_scale_f32 v1, vcc, v16, v20, v16
v_mul_f32_e32 v19, v1, v23
v_fma_f32 v21, -v22, v19, v1
v_fmac_f32_e32 v19, v21, v23
v_div_scale_f32 v21, s[0:1], v20, v20, v15
v_fma_f32 v1, -v22, v19, v1
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v1, v1, v23, v19
v_div_fixup_f32 v16, v1, v20, v16
v_fma_f32 v1, -v21, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v15, v20, v15
v_mul_f32_e32 v19, v1, v22
v_fma_f32 v23, -v21, v19, v1
v_fmac_f32_e32 v19, v23, v22
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v14
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v1, v1, v22, v19
v_div_fixup_f32 v15, v1, v20, v15
v_fma_f32 v1, -v21, v23, 1.0
v_fmac_f32_e32 v23, v1, v23
v_div_scale_f32 v1, vcc, v14, v20, v14
v_mul_f32_e32 v19, v1, v23
v_fma_f32 v22, -v21, v19, v1
v_fmac_f32_e32 v19, v22, v23
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v13
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v1, v1, v23, v19
v_div_fixup_f32 v14, v1, v20, v14
v_fma_f32 v1, -v21, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v13, v20, v13
v_mul_f32_e32 v19, v1, v22
v_fma_f32 v23, -v21, v19, v1
v_fmac_f32_e32 v19, v23, v22
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v12
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v1, v1, v22, v19
v_div_fixup_f32 v13, v1, v20, v13
v_fma_f32 v1, -v21, v23, 1.0
v_fmac_f32_e32 v23, v1, v23
v_div_scale_f32 v1, vcc, v12, v20, v12
v_mul_f32_e32 v19, v1, v23
v_fma_f32 v22, -v21, v19, v1
v_fmac_f32_e32 v19, v22, v23
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v11
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v1, v1, v23, v19
v_div_fixup_f32 v12, v1, v20, v12
v_fma_f32 v1, -v21, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v11, v20, v11
v_mul_f32_e32 v19, v1, v22
v_fma_f32 v23, -v21, v19, v1
v_fmac_f32_e32 v19, v23, v22
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v10
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v1, v1, v22, v19
v_div_fixup_f32 v11, v1, v20, v11
v_fma_f32 v1, -v21, v23, 1.0
v_fmac_f32_e32 v23, v1, v23
v_div_scale_f32 v1, vcc, v10, v20, v10
v_mul_f32_e32 v19, v1, v23
v_fma_f32 v22, -v21, v19, v1
v_fmac_f32_e32 v19, v22, v23
v_fma_f32 v1, -v21, v19, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v2
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v1, v1, v23, v19
.loc 1 65 14
v_ashrrev_i32_e32 v19, 31, v18
.loc 1 65 56
v_div_fixup_f32 v10, v1, v20, v10
.loc 1 65 14
v_lshl_add_u64 v[18:19], v[18:19], 2, s[14:15]
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[18:19], v[18:19], 0, v[0:1]
.loc 1 65 56
v_fma_f32 v0, -v21, v22, 1.0
v_fmac_f32_e32 v22, v0, v22
v_div_scale_f32 v0, vcc, v2, v20, v2
v_mul_f32_e32 v1, v0, v22
v_fma_f32 v23, -v21, v1, v0
v_fmac_f32_e32 v1, v23, v22
v_fma_f32 v0, -v21, v1, v0
v_div_scale_f32 v21, s[0:1], v20, v20, v3
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v0, v0, v22, v1
v_div_fixup_f32 v0, v0, v20, v2
v_fma_f32 v1, -v21, v23, 1.0
v_fmac_f32_e32 v23, v1, v23
v_div_scale_f32 v1, vcc, v3, v20, v3
v_mul_f32_e32 v2, v1, v23
v_fma_f32 v22, -v21, v2, v1
v_fmac_f32_e32 v2, v22, v23
v_fma_f32 v1, -v21, v2, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v4
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v1, v1, v23, v2
v_div_fixup_f32 v1, v1, v20, v3
v_fma_f32 v2, -v21, v22, 1.0
v_fmac_f32_e32 v22, v2, v22
v_div_scale_f32 v2, vcc, v4, v20, v4
v_mul_f32_e32 v3, v2, v22
v_fma_f32 v23, -v21, v3, v2
v_fmac_f32_e32 v3, v23, v22
v_fma_f32 v2, -v21, v3, v2
v_div_scale_f32 v21, s[0:1], v20, v20, v5
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v2, v2, v22, v3
v_div_fixup_f32 v2, v2, v20, v4
v_fma_f32 v3, -v21, v23, 1.0
v_fmac_f32_e32 v23, v3, v23
v_div_scale_f32 v3, vcc, v5, v20, v5
v_mul_f32_e32 v4, v3, v23
v_fma_f32 v22, -v21, v4, v3
v_fmac_f32_e32 v4, v22, v23
v_fma_f32 v3, -v21, v4, v3
v_div_scale_f32 v21, s[0:1], v20, v20, v9
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v3, v3, v23, v4
v_div_fixup_f32 v3, v3, v20, v5
v_fma_f32 v4, -v21, v22, 1.0
v_fmac_f32_e32 v22, v4, v22
v_div_scale_f32 v4, vcc, v9, v20, v9
v_mul_f32_e32 v5, v4, v22
v_fma_f32 v23, -v21, v5, v4
v_fmac_f32_e32 v5, v23, v22
v_fma_f32 v4, -v21, v5, v4
v_div_scale_f32 v21, s[0:1], v20, v20, v8
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v4, v4, v22, v5
v_div_fixup_f32 v9, v4, v20, v9
v_fma_f32 v4, -v21, v23, 1.0
v_fmac_f32_e32 v23, v4, v23
v_div_scale_f32 v4, vcc, v8, v20, v8
v_mul_f32_e32 v5, v4, v23
v_fma_f32 v22, -v21, v5, v4
v_fmac_f32_e32 v5, v22, v23
v_fma_f32 v4, -v21, v5, v4
v_div_scale_f32 v21, s[0:1], v20, v20, v7
v_rcp_f32_e32 v22, v21
v_div_fmas_f32 v4, v4, v23, v5
v_div_fixup_f32 v8, v4, v20, v8
v_fma_f32 v4, -v21, v22, 1.0
v_fmac_f32_e32 v22, v4, v22
v_div_scale_f32 v4, vcc, v7, v20, v7
v_mul_f32_e32 v5, v4, v22
v_fma_f32 v23, -v21, v5, v4
v_fmac_f32_e32 v5, v23, v22
v_fma_f32 v4, -v21, v5, v4
v_div_scale_f32 v21, s[0:1], v20, v20, v6
v_rcp_f32_e32 v23, v21
v_div_fmas_f32 v4, v4, v22, v5
v_div_fixup_f32 v7, v4, v20, v7
v_fma_f32 v4, -v21, v23, 1.0
v_fmac_f32_e32 v23, v4, v23
v_div_scale_f32 v4, vcc, v6, v20, v6
v_mul_f32_e32 v5, v4, v23
v_fma_f32 v22, -v21, v5, v4
v_fmac_f32_e32 v5, v22, v23
v_fma_f32 v4, -v21, v5, v4
v_div_fmas_f32 v4, v4, v23, v5
v_div_fixup_f32 v6, v4, v20, v6
.loc 1 65 5
global_store_dwordx4 v[18:19], v[0:3], off
global_store_dwordx4 v[18:19], v[6:9], off offset:32
global_store_dwordx4 v[18:19], v[10:13], off offset:64
global_store_dwordx4 v[18:19], v[14:17], off offset:96
.LBB0_11:
.loc 1 54 1
s_endpgm
.Lfunc_end0:
.size attention, .Lfunc_end0-attention
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel attention
.amdhsa_group_segment_fixed_size 0
.amdhsa_private_segment_fixed_size 0
.amdhsa_kernarg_size 312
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
.amdhsa_next_free_vgpr 95
.amdhsa_next_free_sgpr 54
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
.set .Lattention.num_vgpr, 95
.set .Lattention.num_agpr, 0
.set .Lattention.numbered_sgpr, 54
.set .Lattention.num_named_barrier, 0
.set .Lattention.private_seg_size, 0
.set .Lattention.uses_vcc, 1
.set .Lattention.uses_flat_scratch, 0
.set .Lattention.has_dyn_sized_stack, 0
.set .Lattention.has_recursion, 0
.set .Lattention.has_indirect_call, 0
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
      - .offset:         32
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         48
        .size:           8
        .value_kind:     global_buffer
      - .offset:         56
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         60
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         64
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         68
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         70
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         72
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         74
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         76
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         78
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         96
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         104
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         112
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         120
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         136
        .size:           8
        .value_kind:     hidden_hostcall_buffer
      - .offset:         144
        .size:           8
        .value_kind:     hidden_multigrid_sync_arg
      - .offset:         152
        .size:           8
        .value_kind:     hidden_heap_v1
      - .offset:         160
        .size:           8
        .value_kind:     hidden_default_queue
      - .offset:         168
        .size:           8
        .value_kind:     hidden_completion_action
      - .offset:         176
        .size:           4
        .value_kind:     hidden_dynamic_lds_size
      - .offset:         256
        .size:           8
        .value_kind:     hidden_queue_ptr
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 312
    .max_flat_workgroup_size: 256
    .name:           attention
    .private_segment_fixed_size: 0
    .sgpr_count:     60
    .sgpr_spill_count: 0
    .symbol:         attention.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     95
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
