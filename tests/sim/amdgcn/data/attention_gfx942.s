; Compiled by Triton 3.9.0. Shared bytes: 8192
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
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
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_load_dwordx4 s[12:15], s[0:1], 0x28
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
.loc 1 65 5
v_readfirstlane_b32 s1, v0
.loc 1 55 42
v_and_b32_e32 v8, 63, v0
s_and_b32 s0, s1, 0xc0
v_or_b32_e32 v9, s0, v8
.loc 1 55 18
s_lshl_b32 s11, s16, 6
.loc 1 55 42
v_lshrrev_b32_e32 v1, 2, v9
.loc 1 55 18
v_or_b32_e32 v1, s11, v1
.loc 1 56 27
v_lshlrev_b32_e32 v2, 5, v1
.loc 1 56 23
v_ashrrev_i32_e32 v3, 31, v2
v_lshlrev_b32_e32 v1, 4, v0
v_lshl_add_u64 v[4:5], v[2:3], 1, s[2:3]
v_and_b32_e32 v2, 48, v1
v_mov_b32_e32 v3, 0
v_lshl_add_u64 v[4:5], v[4:5], 0, v[2:3]
.loc 1 56 15
global_load_dwordx4 v[12:15], v[4:5], off
.loc 1 56 48
v_lshlrev_b32_e32 v10, 2, v0
.loc 1 56 15
s_and_b32 s43, s1, 64
.loc 1 55 42
s_and_b32 s33, s1, 0x80
.loc 1 56 48
v_and_b32_e32 v1, 28, v10
.loc 1 56 15
s_lshl_b32 s12, s43, 5
v_and_b32_e32 v5, 56, v0
.loc 1 60 34
v_lshlrev_b32_e32 v6, 1, v1
.loc 1 55 60
v_lshrrev_b32_e32 v2, 3, v9
.loc 1 56 15
v_lshlrev_b32_e32 v7, 4, v9
.loc 1 58 5
s_cmp_gt_i32 s10, 0
.loc 1 60 34
v_bfrev_b32_e32 v4, 1
.loc 1 56 15
v_xor_b32_e32 v5, v7, v5
.loc 1 60 34
v_lshl_or_b32 v6, v2, 6, v6
.loc 1 58 5
s_cselect_b64 vcc, -1, 0
.loc 1 60 34
s_mov_b32 s3, 0x27000
s_mov_b32 s2, 0x7ffffffe
s_mov_b32 s0, s4
s_and_b32 s1, s5, 0xffff
.loc 1 56 15
v_add_u32_e32 v7, 0, v5
v_xad_u32 v5, v5, 8, 0
.loc 1 60 34
v_cndmask_b32_e32 v6, v4, v6, vcc
.loc 1 56 48
v_and_b32_e32 v35, 32, v0
.loc 1 55 42
v_and_b32_e32 v48, 31, v0
.loc 1 56 15
v_and_b32_e32 v0, 56, v10
v_lshrrev_b32_e32 v53, 2, v35
v_lshlrev_b32_e32 v52, 6, v48
v_xor_b32_e32 v0, v0, v53
v_or3_b32 v0, s12, v0, v52
v_lshlrev_b32_e32 v51, 2, v8
.loc 1 60 34
v_lshlrev_b32_e32 v8, 3, v9
.loc 1 56 15
v_add_u32_e32 v9, 0, v0
v_xad_u32 v10, v0, 16, 0
v_xad_u32 v11, v0, 32, 0
v_xad_u32 v0, v0, 48, 0
.loc 1 58 5
s_sub_i32 s45, s10, 32
.loc 1 56 15
s_mov_b32 s44, 0
v_lshlrev_b32_e32 v49, 1, v48
.loc 1 60 34
v_add_u32_e32 v54, 0, v8
v_lshl_add_u32 v50, v48, 2, 0
.loc 1 56 15
s_waitcnt vmcnt(0)
ds_write_b64 v7, v[12:13]
ds_write_b64 v5, v[14:15]
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 60 34
buffer_load_dwordx2 v[4:5], v6, s[0:3], 0 offen
.loc 1 63 46
s_and_b32 s1, s7, 0xffff
s_mov_b32 s0, s6
buffer_load_dwordx2 v[6:7], v6, s[0:3], 0 offen
.loc 1 56 15
ds_read_b64 v[72:73], v9
ds_read_b64 v[70:71], v10
ds_read_b64 v[68:69], v11
ds_read_b64 v[66:67], v0
.loc 1 58 5
s_cmp_lt_i32 s45, 1
.loc 1 0 0
s_waitcnt vmcnt(0)
ds_write2st64_b64 v54, v[4:5], v[6:7] offset0:8 offset1:12
.loc 1 58 5
s_cbranch_scc1 .LBB0_3
.loc 1 0 5
v_lshlrev_b32_e32 v0, 4, v35
s_lshr_b32 s1, s33, 1
v_add_u32_e32 v3, s43, v0
v_add_u32_e32 v4, s1, v0
v_add_u32_e32 v5, 0, v52
.loc 1 58 5
v_lshlrev_b32_e32 v0, 5, v2
s_movk_i32 s1, 0x400
s_lshl_b32 s0, s43, 1
v_mov_b32_e32 v16, 0
v_lshl_add_u32 v6, v35, 3, 0
v_or3_b32 v0, v0, v1, s1
v_add_u32_e32 v1, v5, v53
v_xor_b32_e32 v55, 0x80, v51
v_mov_b32_e32 v56, 0
v_mov_b32_e32 v65, 0xf149f2ca
s_mov_b32 s42, 0x3fb8aa3b
s_mov_b32 s46, 0xc2fc0000
v_mov_b32_e32 v57, 0x42800000
v_not_b32_e32 v58, 63
v_add_u32_e32 v59, v6, v49
v_add_u32_e32 v60, s0, v50
v_add_u32_e32 v61, s33, v50
v_add_u32_e32 v62, v3, v49
v_add_u32_e32 v63, v4, v49
s_mov_b32 s47, 0x5040100
v_add_u32_e32 v64, 0x1000, v1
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
.loc 1 60 42
v_ashrrev_i32_e32 v1, 31, v0
v_lshlrev_b64 v[18:19], 1, v[0:1]
v_lshl_add_u64 v[20:21], s[4:5], 0, v[18:19]
.loc 1 60 34
global_load_dwordx2 v[36:37], v[20:21], off
.loc 1 60 18
s_waitcnt lgkmcnt(0)
s_barrier
ds_read2_b64 v[40:43], v64 offset1:2
ds_read2_b64 v[74:77], v64 offset0:4 offset1:6
.loc 1 63 54
v_lshl_add_u64 v[18:19], s[6:7], 0, v[18:19]
.loc 1 63 46
global_load_dwordx2 v[38:39], v[18:19], off
.loc 1 60 18
s_waitcnt lgkmcnt(1)
v_mfma_f32_32x32x8_f16 v[18:33], v[40:41], v[72:73], 0
.loc 1 63 46
ds_read_u16 v1, v59 offset:6144
ds_read_u16 v34, v59 offset:6208
ds_read_u16 v44, v59 offset:6272
ds_read_u16 v40, v59 offset:6336
ds_read_u16 v41, v59 offset:6656
ds_read_u16 v78, v59 offset:6720
ds_read_u16 v45, v59 offset:6784
ds_read_u16 v79, v59 offset:6848
ds_read_u16 v80, v59 offset:7168
ds_read_u16 v81, v59 offset:7232
.loc 1 58 5
s_add_i32 s44, s44, 32
v_add_u32_e32 v0, 0x400, v0
.loc 1 63 15
s_waitcnt lgkmcnt(8)
v_perm_b32 v46, v34, v1, s47
s_waitcnt lgkmcnt(6)
v_perm_b32 v47, v40, v44, s47
s_waitcnt lgkmcnt(2)
v_perm_b32 v45, v79, v45, s47
.loc 1 60 18
v_mfma_f32_32x32x8_f16 v[18:33], v[42:43], v[70:71], v[18:33]
.loc 1 63 46
ds_read_u16 v42, v59 offset:7296
ds_read_u16 v43, v59 offset:7360
ds_read_u16 v82, v59 offset:7680
ds_read_u16 v83, v59 offset:7744
ds_read_u16 v84, v59 offset:7808
ds_read_u16 v85, v59 offset:7872
.loc 1 63 15
v_perm_b32 v44, v78, v41, s47
s_waitcnt lgkmcnt(4)
v_perm_b32 v43, v43, v42, s47
v_perm_b32 v42, v81, v80, s47
s_waitcnt lgkmcnt(2)
v_perm_b32 v40, v83, v82, s47
s_waitcnt lgkmcnt(0)
v_perm_b32 v41, v85, v84, s47
.loc 1 58 5
s_cmp_lt_i32 s44, s45
.loc 1 60 18
v_mfma_f32_32x32x8_f16 v[18:33], v[74:75], v[68:69], v[18:33]
v_mfma_f32_32x32x8_f16 v[18:33], v[76:77], v[66:67], v[18:33]
.file 2 "standard.py"
.loc 2 196 12
s_nop 10
v_max_f32_e32 v1, v19, v19
v_max_f32_e32 v34, v18, v18
v_max3_f32 v74, v21, v22, v23
v_max3_f32 v76, v27, v28, v29
v_max3_f32 v77, v30, v31, v32
v_max_f32_e32 v1, v34, v1
v_max3_f32 v75, v24, v25, v26
v_max3_f32 v34, v76, v77, v33
v_max3_f32 v1, v1, v20, v74
v_max3_f32 v1, v1, v75, v34
.loc 2 216 16
ds_bpermute_b32 v34, v55, v1
.loc 1 61 16
s_waitcnt lgkmcnt(0)
v_max3_f32 v34, v65, v1, v34
.loc 1 62 33
v_pk_add_f32 v[18:19], v[18:19], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[20:21], v[20:21], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_pk_mul_f32 v[18:19], v[18:19], s[42:43] op_sel_hi:[1,0]
.loc 1 62 33
v_pk_add_f32 v[22:23], v[22:23], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_cmp_gt_f32_e64 s[0:1], s46, v18
.loc 1 62 33
v_pk_add_f32 v[24:25], v[24:25], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[26:27], v[26:27], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 65
v_sub_f32_e32 v1, v65, v34
.loc 1 62 26
v_pk_mul_f32 v[20:21], v[20:21], s[42:43] op_sel_hi:[1,0]
v_cmp_gt_f32_e32 vcc, s46, v19
v_cndmask_b32_e64 v74, 0, v57, s[0:1]
.loc 1 62 33
v_pk_add_f32 v[28:29], v[28:29], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[30:31], v[30:31], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
v_pk_add_f32 v[32:33], v[32:33], v[34:35] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_pk_mul_f32 v[22:23], v[22:23], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[24:25], v[24:25], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[26:27], v[26:27], s[42:43] op_sel_hi:[1,0]
.loc 1 62 58
v_mul_f32_e32 v1, 0x3fb8aa3b, v1
.loc 1 62 26
v_cndmask_b32_e32 v65, 0, v57, vcc
v_cmp_gt_f32_e64 s[12:13], s46, v20
v_add_f32_e32 v18, v18, v74
v_pk_mul_f32 v[28:29], v[28:29], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[30:31], v[30:31], s[42:43] op_sel_hi:[1,0]
v_pk_mul_f32 v[32:33], v[32:33], s[42:43] op_sel_hi:[1,0]
v_cmp_gt_f32_e64 s[2:3], s46, v21
v_cndmask_b32_e64 v76, 0, v57, s[12:13]
v_cmp_gt_f32_e64 s[14:15], s46, v23
v_cmp_gt_f32_e64 s[16:17], s46, v22
v_cmp_gt_f32_e64 s[18:19], s46, v25
v_cmp_gt_f32_e64 s[20:21], s46, v24
v_cmp_gt_f32_e64 s[22:23], s46, v27
.loc 1 62 58
v_cmp_gt_f32_e64 s[40:41], s46, v1
.loc 1 62 26
v_add_f32_e32 v19, v19, v65
v_exp_f32_e32 v18, v18
v_cndmask_b32_e64 v75, 0, v57, s[2:3]
v_cndmask_b32_e64 v77, 0, v57, s[14:15]
v_cndmask_b32_e64 v78, 0, v57, s[16:17]
v_cndmask_b32_e64 v79, 0, v57, s[18:19]
v_cndmask_b32_e64 v80, 0, v57, s[20:21]
v_cndmask_b32_e64 v81, 0, v57, s[22:23]
v_cmp_gt_f32_e64 s[24:25], s46, v26
v_cmp_gt_f32_e64 s[26:27], s46, v29
v_cmp_gt_f32_e64 s[28:29], s46, v28
v_cmp_gt_f32_e64 s[30:31], s46, v31
v_cmp_gt_f32_e64 s[34:35], s46, v30
v_cmp_gt_f32_e64 s[36:37], s46, v33
v_cmp_gt_f32_e64 s[38:39], s46, v32
.loc 1 62 58
v_cndmask_b32_e64 v89, 0, v57, s[40:41]
.loc 1 62 26
v_add_f32_e32 v20, v20, v76
v_exp_f32_e32 v19, v19
v_cndmask_b32_e64 v82, 0, v57, s[24:25]
v_cndmask_b32_e64 v83, 0, v57, s[26:27]
v_cndmask_b32_e64 v84, 0, v57, s[28:29]
v_cndmask_b32_e64 v85, 0, v57, s[30:31]
v_cndmask_b32_e64 v86, 0, v57, s[34:35]
v_cndmask_b32_e64 v87, 0, v57, s[36:37]
v_cndmask_b32_e64 v88, 0, v57, s[38:39]
v_add_f32_e32 v21, v21, v75
v_add_f32_e32 v23, v23, v77
v_add_f32_e32 v22, v22, v78
v_add_f32_e32 v25, v25, v79
v_add_f32_e32 v24, v24, v80
v_add_f32_e32 v27, v27, v81
.loc 1 62 58
v_add_f32_e32 v1, v1, v89
.loc 1 62 26
v_exp_f32_e32 v20, v20
v_add_f32_e32 v26, v26, v82
v_cndmask_b32_e64 v74, 0, v58, s[0:1]
v_add_f32_e32 v29, v29, v83
v_add_f32_e32 v28, v28, v84
v_add_f32_e32 v31, v31, v85
v_add_f32_e32 v30, v30, v86
v_add_f32_e32 v33, v33, v87
v_add_f32_e32 v32, v32, v88
v_exp_f32_e32 v21, v21
v_exp_f32_e32 v23, v23
v_exp_f32_e32 v22, v22
v_exp_f32_e32 v25, v25
v_exp_f32_e32 v24, v24
v_exp_f32_e32 v27, v27
.loc 1 62 58
v_exp_f32_e32 v1, v1
.loc 1 62 26
v_cndmask_b32_e32 v65, 0, v58, vcc
v_exp_f32_e32 v26, v26
v_exp_f32_e32 v29, v29
v_exp_f32_e32 v28, v28
v_exp_f32_e32 v90, v31
v_exp_f32_e32 v91, v30
v_exp_f32_e32 v92, v33
v_exp_f32_e32 v93, v32
v_ldexp_f32 v30, v18, v74
v_cndmask_b32_e64 v76, 0, v58, s[12:13]
v_ldexp_f32 v31, v19, v65
.loc 1 63 22
v_cvt_f16_f32_e32 v65, v30
.loc 1 62 26
v_cndmask_b32_e64 v75, 0, v58, s[2:3]
v_cndmask_b32_e64 v77, 0, v58, s[14:15]
v_cndmask_b32_e64 v78, 0, v58, s[16:17]
v_cndmask_b32_e64 v79, 0, v58, s[18:19]
v_cndmask_b32_e64 v80, 0, v58, s[20:21]
v_cndmask_b32_e64 v81, 0, v58, s[22:23]
.loc 1 62 58
v_cndmask_b32_e64 v89, 0, v58, s[40:41]
.loc 1 62 26
v_ldexp_f32 v32, v20, v76
.loc 1 63 22
v_cvt_f16_f32_e32 v74, v31
.loc 1 62 26
v_cndmask_b32_e64 v82, 0, v58, s[24:25]
v_cndmask_b32_e64 v83, 0, v58, s[26:27]
v_cndmask_b32_e64 v84, 0, v58, s[28:29]
v_cndmask_b32_e64 v85, 0, v58, s[30:31]
v_cndmask_b32_e64 v86, 0, v58, s[34:35]
v_cndmask_b32_e64 v87, 0, v58, s[36:37]
v_cndmask_b32_e64 v88, 0, v58, s[38:39]
v_ldexp_f32 v33, v21, v75
v_ldexp_f32 v19, v23, v77
v_ldexp_f32 v18, v22, v78
v_ldexp_f32 v21, v25, v79
v_ldexp_f32 v20, v24, v80
v_ldexp_f32 v23, v27, v81
.loc 1 62 58
v_ldexp_f32 v1, v1, v89
.loc 1 63 22
v_cvt_f16_f32_e32 v75, v32
.loc 1 62 26
v_ldexp_f32 v22, v26, v82
v_ldexp_f32 v25, v29, v83
v_ldexp_f32 v24, v28, v84
v_ldexp_f32 v27, v90, v85
v_ldexp_f32 v26, v91, v86
v_ldexp_f32 v29, v92, v87
v_ldexp_f32 v28, v93, v88
.loc 1 63 66
ds_write_b32 v60, v1
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 63 22
v_cvt_f16_f32_e32 v76, v33
v_cvt_f16_f32_e32 v77, v18
v_cvt_f16_f32_e32 v78, v19
v_cvt_f16_f32_e32 v79, v20
v_cvt_f16_f32_e32 v80, v21
.loc 2 314 12
v_pk_add_f32 v[30:31], v[30:31], v[32:33]
.loc 1 63 22
v_cvt_f16_f32_e32 v33, v23
.loc 1 63 66
ds_read_b32 v32, v61
.loc 1 63 22
v_cvt_f16_f32_e32 v81, v22
v_cvt_f16_f32_e32 v82, v24
v_cvt_f16_f32_e32 v83, v25
v_cvt_f16_f32_e32 v84, v26
v_cvt_f16_f32_e32 v85, v27
v_cvt_f16_f32_e32 v86, v28
v_cvt_f16_f32_e32 v87, v29
s_waitcnt lgkmcnt(0)
s_barrier
ds_write_b16 v62, v65
ds_write_b16 v62, v74 offset:128
ds_write_b16 v62, v75 offset:256
ds_write_b16 v62, v76 offset:384
ds_write_b16 v62, v77 offset:1024
ds_write_b16 v62, v78 offset:1152
ds_write_b16 v62, v79 offset:1280
ds_write_b16 v62, v80 offset:1408
ds_write_b16 v62, v81 offset:2048
ds_write_b16 v62, v33 offset:2176
ds_write_b16 v62, v82 offset:2304
ds_write_b16 v62, v83 offset:2432
ds_write_b16 v62, v84 offset:3072
ds_write_b16 v62, v85 offset:3200
ds_write_b16 v62, v86 offset:3328
ds_write_b16 v62, v87 offset:3456
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_u16 v33, v63 offset:256
ds_read_u16 v65, v63 offset:384
ds_read_u16 v74, v63 offset:1024
ds_read_u16 v75, v63 offset:1280
ds_read_u16 v76, v63
ds_read_u16 v77, v63 offset:1408
ds_read_u16 v78, v63 offset:1152
ds_read_u16 v79, v63 offset:128
ds_read_u16 v80, v63 offset:2048
.loc 1 63 66
s_waitcnt lgkmcnt(8)
v_pk_mul_f32 v[2:3], v[2:3], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[4:5], v[4:5], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[6:7], v[6:7], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[8:9], v[8:9], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[10:11], v[10:11], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[12:13], v[12:13], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[14:15], v[14:15], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[16:17], v[16:17], v[32:33] op_sel_hi:[1,0]
.loc 1 63 15
s_waitcnt lgkmcnt(7)
v_perm_b32 v33, v65, v33, s47
s_waitcnt lgkmcnt(1)
v_perm_b32 v32, v79, v76, s47
.loc 2 314 12
v_pk_add_f32 v[18:19], v[18:19], v[20:21]
v_pk_add_f32 v[20:21], v[22:23], v[24:25]
.loc 1 63 15
v_mfma_f32_32x32x8_f16 v[2:17], v[46:47], v[32:33], v[2:17]
v_perm_b32 v33, v77, v75, s47
v_perm_b32 v32, v78, v74, s47
.loc 1 63 22
ds_read_u16 v46, v63 offset:2304
ds_read_u16 v47, v63 offset:2432
ds_read_u16 v65, v63 offset:3072
ds_read_u16 v76, v63 offset:3328
ds_read_u16 v79, v63 offset:3456
.loc 2 314 12
v_pk_add_f32 v[22:23], v[26:27], v[28:29]
.loc 1 63 15
s_waitcnt lgkmcnt(3)
v_perm_b32 v25, v47, v46, s47
.loc 2 314 12
v_pk_add_f32 v[18:19], v[30:31], v[18:19]
v_pk_add_f32 v[20:21], v[20:21], v[22:23]
.loc 1 63 15
v_mfma_f32_32x32x8_f16 v[2:17], v[44:45], v[32:33], v[2:17]
.loc 1 63 22
ds_read_u16 v32, v63 offset:3200
ds_read_u16 v33, v63 offset:2176
.loc 2 314 12
v_add_f32_e64 v18, v18, v20
v_add_f32_e64 v19, v19, v21
.loc 1 0 0
s_waitcnt vmcnt(0)
ds_write2st64_b64 v54, v[36:37], v[38:39] offset0:8 offset1:12
.loc 2 287 12
v_add_f32_e32 v20, v18, v19
.loc 1 63 15
s_waitcnt lgkmcnt(3)
v_perm_b32 v19, v79, v76, s47
s_waitcnt lgkmcnt(1)
v_perm_b32 v24, v33, v80, s47
v_perm_b32 v18, v32, v65, s47
.loc 2 314 12
ds_bpermute_b32 v21, v55, v20
.loc 1 63 15
v_mfma_f32_32x32x8_f16 v[2:17], v[42:43], v[24:25], v[2:17]
v_mov_b32_e32 v65, v34
v_mfma_f32_32x32x8_f16 v[2:17], v[40:41], v[18:19], v[2:17]
.loc 2 287 12
s_waitcnt lgkmcnt(0)
v_add_f32_e32 v40, v20, v21
.loc 1 64 29
v_fmac_f32_e32 v40, v56, v1
v_mov_b32_e32 v56, v40
.loc 1 58 5
s_cbranch_scc1 .LBB0_2
s_branch .LBB0_4
.LBB0_3:
.loc 1 0 5
v_mov_b32_e32 v40, 0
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
s_add_i32 s10, s10, 31
s_cmp_gt_i32 s10, 31
s_cselect_b64 vcc, -1, 0
s_cmp_lt_i32 s10, 32
.loc 1 60 18
s_waitcnt lgkmcnt(0)
s_barrier
s_cbranch_scc1 .LBB0_6
v_add3_u32 v0, 0, v52, v53
v_add_u32_e32 v0, 0x1000, v0
ds_read2_b64 v[36:39], v0 offset1:2
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x8_f16 v[18:33], v[36:37], v[72:73], 0
v_mfma_f32_32x32x8_f16 v[18:33], v[38:39], v[70:71], v[18:33]
ds_read2_b64 v[36:39], v0 offset0:4 offset1:6
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x8_f16 v[18:33], v[36:37], v[68:69], v[18:33]
v_mfma_f32_32x32x8_f16 v[18:33], v[38:39], v[66:67], v[18:33]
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
s_nop 9
v_max_f32_e32 v0, v19, v19
v_max_f32_e32 v1, v18, v18
v_max_f32_e32 v0, v1, v0
v_max3_f32 v1, v21, v22, v23
v_max3_f32 v37, v27, v28, v29
v_max3_f32 v38, v30, v31, v32
v_max3_f32 v36, v24, v25, v26
v_max3_f32 v0, v0, v20, v1
v_max3_f32 v1, v37, v38, v33
v_max3_f32 v0, v0, v36, v1
.loc 2 216 16
v_xor_b32_e32 v36, 0x80, v51
ds_bpermute_b32 v1, v36, v0
s_mov_b32 s4, 0x3fb8aa3b
.loc 1 62 26
v_mov_b32_e32 v37, 0x42800000
.loc 1 63 46
v_lshlrev_b32_e32 v74, 3, v35
v_add_u32_e32 v75, 0, v74
.loc 1 61 16
s_waitcnt lgkmcnt(0)
v_max3_f32 v38, v34, v0, v1
.loc 1 62 33
v_pk_add_f32 v[0:1], v[18:19], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_not_b32_e32 v39, 63
v_pk_mul_f32 v[0:1], v[0:1], s[4:5] op_sel_hi:[1,0]
s_mov_b32 s5, 0xc2fc0000
v_cmp_gt_f32_e64 s[0:1], s5, v1
s_nop 1
v_cndmask_b32_e64 v18, 0, v37, s[0:1]
v_add_f32_e32 v1, v1, v18
v_exp_f32_e32 v1, v1
v_cndmask_b32_e64 v18, 0, v39, s[0:1]
v_cmp_gt_f32_e64 s[0:1], s5, v0
v_ldexp_f32 v1, v1, v18
s_nop 0
v_cndmask_b32_e64 v18, 0, v37, s[0:1]
v_add_f32_e32 v0, v0, v18
.loc 1 62 33
v_pk_add_f32 v[18:19], v[20:21], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v0, v0
v_pk_mul_f32 v[18:19], v[18:19], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v59, v1
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v19
s_nop 1
v_cndmask_b32_e64 v20, 0, v37, s[2:3]
v_add_f32_e32 v19, v19, v20
v_exp_f32_e32 v19, v19
v_cndmask_b32_e64 v20, 0, v39, s[0:1]
v_ldexp_f32 v0, v0, v20
v_cndmask_b32_e64 v20, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v18
v_ldexp_f32 v19, v19, v20
.loc 1 63 22
v_cvt_f16_f32_e32 v58, v0
.loc 1 62 26
v_cndmask_b32_e64 v20, 0, v37, s[0:1]
v_add_f32_e32 v18, v18, v20
.loc 1 62 33
v_pk_add_f32 v[20:21], v[22:23], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v18, v18
v_pk_mul_f32 v[20:21], v[20:21], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v61, v19
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v21
s_nop 1
v_cndmask_b32_e64 v22, 0, v37, s[2:3]
v_add_f32_e32 v21, v21, v22
v_exp_f32_e32 v21, v21
v_cndmask_b32_e64 v22, 0, v39, s[0:1]
v_ldexp_f32 v18, v18, v22
v_cndmask_b32_e64 v22, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v20
v_ldexp_f32 v21, v21, v22
.loc 1 63 22
v_cvt_f16_f32_e32 v60, v18
.loc 1 62 26
v_cndmask_b32_e64 v22, 0, v37, s[0:1]
v_add_f32_e32 v20, v20, v22
.loc 1 62 33
v_pk_add_f32 v[22:23], v[24:25], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v20, v20
v_pk_mul_f32 v[22:23], v[22:23], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v63, v21
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v23
s_nop 1
v_cndmask_b32_e64 v24, 0, v37, s[2:3]
v_add_f32_e32 v23, v23, v24
v_exp_f32_e32 v23, v23
v_cndmask_b32_e64 v24, 0, v39, s[0:1]
v_ldexp_f32 v20, v20, v24
v_cndmask_b32_e64 v24, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v22
v_ldexp_f32 v23, v23, v24
.loc 1 63 22
v_cvt_f16_f32_e32 v62, v20
.loc 1 62 26
v_cndmask_b32_e64 v24, 0, v37, s[0:1]
v_add_f32_e32 v22, v22, v24
.loc 1 62 33
v_pk_add_f32 v[24:25], v[26:27], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v22, v22
v_pk_mul_f32 v[24:25], v[24:25], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v65, v23
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v25
s_nop 1
v_cndmask_b32_e64 v26, 0, v37, s[2:3]
v_add_f32_e32 v25, v25, v26
v_exp_f32_e32 v25, v25
v_cndmask_b32_e64 v26, 0, v39, s[0:1]
v_ldexp_f32 v22, v22, v26
v_cndmask_b32_e64 v26, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v24
v_ldexp_f32 v25, v25, v26
.loc 1 63 22
v_cvt_f16_f32_e32 v64, v22
.loc 1 62 26
v_cndmask_b32_e64 v26, 0, v37, s[0:1]
v_add_f32_e32 v24, v24, v26
.loc 1 62 33
v_pk_add_f32 v[26:27], v[28:29], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v24, v24
v_pk_mul_f32 v[26:27], v[26:27], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v67, v25
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v27
s_nop 1
v_cndmask_b32_e64 v28, 0, v37, s[2:3]
v_add_f32_e32 v27, v27, v28
v_exp_f32_e32 v27, v27
v_cndmask_b32_e64 v28, 0, v39, s[0:1]
v_ldexp_f32 v24, v24, v28
v_cndmask_b32_e64 v28, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v26
v_ldexp_f32 v27, v27, v28
.loc 1 63 22
v_cvt_f16_f32_e32 v66, v24
.loc 1 62 26
v_cndmask_b32_e64 v28, 0, v37, s[0:1]
v_add_f32_e32 v26, v26, v28
.loc 1 62 33
v_pk_add_f32 v[28:29], v[30:31], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v26, v26
v_pk_mul_f32 v[28:29], v[28:29], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v69, v27
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v29
s_nop 1
v_cndmask_b32_e64 v30, 0, v37, s[2:3]
v_add_f32_e32 v29, v29, v30
v_exp_f32_e32 v29, v29
v_cndmask_b32_e64 v30, 0, v39, s[0:1]
v_ldexp_f32 v26, v26, v30
v_cndmask_b32_e64 v30, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v28
v_ldexp_f32 v29, v29, v30
.loc 1 63 22
v_cvt_f16_f32_e32 v68, v26
.loc 1 62 26
v_cndmask_b32_e64 v30, 0, v37, s[0:1]
v_add_f32_e32 v28, v28, v30
.loc 1 62 33
v_pk_add_f32 v[30:31], v[32:33], v[38:39] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]
.loc 1 62 26
v_exp_f32_e32 v28, v28
v_pk_mul_f32 v[30:31], v[30:31], s[4:5] op_sel_hi:[1,0]
.loc 1 63 22
v_cvt_f16_f32_e32 v71, v29
.loc 1 62 26
v_cmp_gt_f32_e64 s[2:3], s5, v31
s_nop 1
v_cndmask_b32_e64 v32, 0, v37, s[2:3]
v_add_f32_e32 v31, v31, v32
v_exp_f32_e32 v31, v31
v_cndmask_b32_e64 v32, 0, v39, s[0:1]
v_ldexp_f32 v28, v28, v32
v_cndmask_b32_e64 v32, 0, v39, s[2:3]
v_cmp_gt_f32_e64 s[0:1], s5, v30
v_ldexp_f32 v31, v31, v32
.loc 1 63 22
v_cvt_f16_f32_e32 v70, v28
.loc 1 62 26
v_cndmask_b32_e64 v32, 0, v37, s[0:1]
v_add_f32_e32 v30, v30, v32
.loc 1 62 65
v_sub_f32_e32 v32, v34, v38
.loc 1 62 58
v_mul_f32_e32 v32, 0x3fb8aa3b, v32
v_cmp_gt_f32_e64 s[2:3], s5, v32
.loc 1 62 26
v_exp_f32_e32 v30, v30
.loc 1 63 66
v_add_u32_e32 v34, s33, v50
.loc 1 62 58
v_cndmask_b32_e64 v33, 0, v37, s[2:3]
v_add_f32_e32 v32, v32, v33
v_exp_f32_e32 v32, v32
.loc 1 62 26
v_cndmask_b32_e64 v33, 0, v39, s[0:1]
v_ldexp_f32 v30, v30, v33
.loc 1 62 58
v_cndmask_b32_e64 v33, 0, v39, s[2:3]
v_ldexp_f32 v33, v32, v33
.loc 1 63 46
v_add_u32_e32 v32, v75, v49
ds_read_u16 v54, v32 offset:6144
ds_read_u16 v55, v32 offset:6208
ds_read_u16 v56, v32 offset:6272
ds_read_u16 v57, v32 offset:6336
ds_read_u16 v47, v32 offset:6656
ds_read_u16 v51, v32 offset:6720
ds_read_u16 v52, v32 offset:6784
ds_read_u16 v53, v32 offset:6848
ds_read_u16 v43, v32 offset:7168
ds_read_u16 v44, v32 offset:7232
ds_read_u16 v45, v32 offset:7296
ds_read_u16 v46, v32 offset:7360
ds_read_u16 v38, v32 offset:7680
ds_read_u16 v39, v32 offset:7744
ds_read_u16 v41, v32 offset:7808
ds_read_u16 v42, v32 offset:7872
.loc 1 63 66
s_lshl_b32 s0, s43, 1
v_add_u32_e32 v37, s0, v50
ds_write_b32 v37, v33
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v32, v34
.loc 1 63 15
s_and_b64 s[0:1], vcc, exec
.loc 1 63 22
v_add_u32_e32 v50, v75, v74
.loc 1 63 15
s_cselect_b32 s0, 1, 0
.loc 1 63 22
v_add3_u32 v74, v50, s43, v49
.loc 1 63 15
s_cmp_lg_u32 s0, 1
.loc 1 63 22
v_cvt_f16_f32_e32 v72, v30
v_cvt_f16_f32_e32 v73, v31
s_waitcnt lgkmcnt(0)
s_barrier
ds_write_b16 v74, v58
ds_write_b16 v74, v59 offset:128
ds_write_b16 v74, v60 offset:256
ds_write_b16 v74, v61 offset:384
ds_write_b16 v74, v62 offset:1024
ds_write_b16 v74, v63 offset:1152
ds_write_b16 v74, v64 offset:1280
ds_write_b16 v74, v65 offset:1408
ds_write_b16 v74, v66 offset:2048
ds_write_b16 v74, v67 offset:2176
ds_write_b16 v74, v68 offset:2304
ds_write_b16 v74, v69 offset:2432
ds_write_b16 v74, v70 offset:3072
ds_write_b16 v74, v71 offset:3200
ds_write_b16 v74, v72 offset:3328
ds_write_b16 v74, v73 offset:3456
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 63 15
s_cbranch_scc1 .LBB0_9
.loc 1 63 22
s_lshr_b32 s0, s33, 1
v_add3_u32 v49, v50, s0, v49
ds_read_u16 v50, v49 offset:384
ds_read_u16 v58, v49 offset:256
ds_read_u16 v59, v49 offset:128
ds_read_u16 v60, v49
.loc 1 63 15
s_mov_b32 s0, 0x5040100
v_perm_b32 v57, v57, v56, s0
v_perm_b32 v56, v55, v54, s0
.loc 1 63 66
v_pk_mul_f32 v[16:17], v[16:17], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[14:15], v[14:15], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[12:13], v[12:13], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[10:11], v[10:11], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[8:9], v[8:9], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[6:7], v[6:7], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[4:5], v[4:5], v[32:33] op_sel_hi:[1,0]
v_pk_mul_f32 v[2:3], v[2:3], v[32:33] op_sel_hi:[1,0]
.loc 1 63 15
s_waitcnt lgkmcnt(2)
v_perm_b32 v55, v50, v58, s0
s_waitcnt lgkmcnt(0)
v_perm_b32 v54, v59, v60, s0
v_perm_b32 v53, v53, v52, s0
v_perm_b32 v52, v51, v47, s0
v_mfma_f32_32x32x8_f16 v[2:17], v[56:57], v[54:55], v[2:17]
.loc 1 63 22
ds_read_u16 v32, v49 offset:1408
ds_read_u16 v50, v49 offset:1280
ds_read_u16 v54, v49 offset:1152
ds_read_u16 v55, v49 offset:1024
.loc 1 63 15
v_perm_b32 v45, v46, v45, s0
v_perm_b32 v44, v44, v43, s0
s_waitcnt lgkmcnt(2)
v_perm_b32 v51, v32, v50, s0
v_perm_b32 v43, v42, v41, s0
s_waitcnt lgkmcnt(0)
v_perm_b32 v50, v54, v55, s0
v_perm_b32 v42, v39, v38, s0
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[52:53], v[50:51], v[2:17]
.loc 1 63 22
ds_read_u16 v32, v49 offset:2432
ds_read_u16 v47, v49 offset:2304
ds_read_u16 v50, v49 offset:2176
ds_read_u16 v51, v49 offset:2048
.loc 1 63 15
s_waitcnt lgkmcnt(2)
v_perm_b32 v47, v32, v47, s0
s_waitcnt lgkmcnt(0)
v_perm_b32 v46, v50, v51, s0
s_nop 1
v_mfma_f32_32x32x8_f16 v[2:17], v[44:45], v[46:47], v[2:17]
.loc 1 63 22
ds_read_u16 v32, v49 offset:3456
ds_read_u16 v44, v49 offset:3328
ds_read_u16 v45, v49 offset:3200
ds_read_u16 v46, v49 offset:3072
.loc 1 63 15
s_waitcnt lgkmcnt(2)
v_perm_b32 v39, v32, v44, s0
s_waitcnt lgkmcnt(0)
v_perm_b32 v38, v45, v46, s0
s_nop 1
v_mfma_f32_32x32x8_f16 v[2:17], v[42:43], v[38:39], v[2:17]
.LBB0_9:
.loc 2 314 12
v_pk_add_f32 v[0:1], v[0:1], v[18:19]
v_pk_add_f32 v[18:19], v[20:21], v[22:23]
v_pk_add_f32 v[20:21], v[24:25], v[26:27]
v_pk_add_f32 v[22:23], v[28:29], v[30:31]
v_pk_add_f32 v[0:1], v[0:1], v[18:19]
v_pk_add_f32 v[18:19], v[20:21], v[22:23]
.loc 1 65 5
s_cmp_lg_u32 s43, 0
.loc 2 314 12
v_pk_add_f32 v[0:1], v[0:1], v[18:19]
.loc 2 287 12
s_nop 0
v_add_f32_e32 v0, v0, v1
.loc 2 314 12
ds_bpermute_b32 v1, v36, v0
.loc 1 65 56
s_barrier
s_waitcnt lgkmcnt(0)
.loc 2 287 12
v_add_f32_e32 v0, v0, v1
.loc 1 64 29
v_fmac_f32_e32 v0, v40, v33
.loc 1 58 5
v_cndmask_b32_e32 v0, v40, v0, vcc
.loc 1 65 56
ds_write_b32 v37, v0
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 65 5
s_cbranch_scc1 .LBB0_11
.loc 1 65 56
ds_read_b32 v20, v34
.loc 1 55 42
s_lshr_b32 s0, s33, 2
v_or_b32_e32 v0, s0, v48
.loc 1 55 18
v_or_b32_e32 v0, s11, v0
.loc 1 56 27
v_lshlrev_b32_e32 v0, 5, v0
.loc 1 65 56
s_waitcnt lgkmcnt(0)
v_div_scale_f32 v1, s[0:1], v20, v20, v17
v_rcp_f32_e32 v18, v1
v_div_scale_f32 v19, vcc, v17, v20, v17
v_div_scale_f32 v21, s[0:1], v20, v20, v16
v_rcp_f32_e32 v22, v21
v_fma_f32 v23, -v1, v18, 1.0
v_fmac_f32_e32 v18, v23, v18
v_mul_f32_e32 v23, v19, v18
v_fma_f32 v24, -v1, v23, v19
v_fmac_f32_e32 v23, v24, v18
v_fma_f32 v1, -v1, v23, v19
v_div_fmas_f32 v1, v1, v18, v23
v_div_fixup_f32 v17, v1, v20, v17
v_fma_f32 v1, -v21, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v16, v20, v16
v_mul_f32_e32 v18, v1, v22
v_fma_f32 v19, -v21, v18, v1
v_fmac_f32_e32 v18, v19, v22
v_div_scale_f32 v19, s[0:1], v20, v20, v15
v_fma_f32 v1, -v21, v18, v1
v_rcp_f32_e32 v21, v19
v_div_fmas_f32 v1, v1, v22, v18
v_div_fixup_f32 v16, v1, v20, v16
v_fma_f32 v1, -v19, v21, 1.0
v_fmac_f32_e32 v21, v1, v21
v_div_scale_f32 v1, vcc, v15, v20, v15
v_mul_f32_e32 v18, v1, v21
v_fma_f32 v22, -v19, v18, v1
v_fmac_f32_e32 v18, v22, v21
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v19, s[0:1], v20, v20, v14
v_rcp_f32_e32 v22, v19
v_div_fmas_f32 v1, v1, v21, v18
v_div_fixup_f32 v15, v1, v20, v15
v_fma_f32 v1, -v19, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v14, v20, v14
v_mul_f32_e32 v18, v1, v22
v_fma_f32 v21, -v19, v18, v1
v_fmac_f32_e32 v18, v21, v22
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v19, s[0:1], v20, v20, v13
v_rcp_f32_e32 v21, v19
v_div_fmas_f32 v1, v1, v22, v18
v_div_fixup_f32 v14, v1, v20, v14
v_fma_f32 v1, -v19, v21, 1.0
v_fmac_f32_e32 v21, v1, v21
v_div_scale_f32 v1, vcc, v13, v20, v13
v_mul_f32_e32 v18, v1, v21
v_fma_f32 v22, -v19, v18, v1
v_fmac_f32_e32 v18, v22, v21
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v19, s[0:1], v20, v20, v12
v_rcp_f32_e32 v22, v19
v_div_fmas_f32 v1, v1, v21, v18
v_div_fixup_f32 v13, v1, v20, v13
v_fma_f32 v1, -v19, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v12, v20, v12
v_mul_f32_e32 v18, v1, v22
v_fma_f32 v21, -v19, v18, v1
v_fmac_f32_e32 v18, v21, v22
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v19, s[0:1], v20, v20, v11
v_rcp_f32_e32 v21, v19
v_div_fmas_f32 v1, v1, v22, v18
v_div_fixup_f32 v12, v1, v20, v12
v_fma_f32 v1, -v19, v21, 1.0
v_fmac_f32_e32 v21, v1, v21
v_div_scale_f32 v1, vcc, v11, v20, v11
v_mul_f32_e32 v18, v1, v21
v_fma_f32 v22, -v19, v18, v1
v_fmac_f32_e32 v18, v22, v21
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v19, s[0:1], v20, v20, v10
v_rcp_f32_e32 v22, v19
v_div_fmas_f32 v1, v1, v21, v18
v_div_fixup_f32 v11, v1, v20, v11
v_fma_f32 v1, -v19, v22, 1.0
v_fmac_f32_e32 v22, v1, v22
v_div_scale_f32 v1, vcc, v10, v20, v10
v_mul_f32_e32 v18, v1, v22
v_fma_f32 v21, -v19, v18, v1
v_fmac_f32_e32 v18, v21, v22
v_fma_f32 v1, -v19, v18, v1
v_div_scale_f32 v21, s[0:1], v20, v20, v2
v_div_fmas_f32 v1, v1, v22, v18
v_rcp_f32_e32 v22, v21
v_div_fixup_f32 v10, v1, v20, v10
.loc 1 65 14
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[8:9]
v_lshrrev_b32_e32 v18, 1, v35
v_mov_b32_e32 v19, 0
v_lshl_add_u64 v[18:19], v[0:1], 0, v[18:19]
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
.amdhsa_kernarg_size 56
.amdhsa_user_sgpr_count 16
.amdhsa_user_sgpr_dispatch_ptr 0
.amdhsa_user_sgpr_queue_ptr 0
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 0
.amdhsa_user_sgpr_kernarg_preload_length 14
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 0
.amdhsa_system_sgpr_workgroup_id_z 0
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 0
.amdhsa_next_free_vgpr 94
.amdhsa_next_free_sgpr 48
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
.set .Lattention.num_vgpr, 94
.set .Lattention.num_agpr, 0
.set .Lattention.numbered_sgpr, 48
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
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 56
    .max_flat_workgroup_size: 256
    .name:           attention
    .private_segment_fixed_size: 0
    .sgpr_count:     54
    .sgpr_spill_count: 0
    .symbol:         attention.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     94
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
