; Compiled by Triton 3.9.0. Shared bytes: 16384
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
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
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_load_dwordx2 s[12:13], s[0:1], 0x28
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
.loc 1 49 30
v_readfirstlane_b32 s11, v0
.loc 1 50 5
s_and_b32 s0, s11, 0xc0
.loc 1 42 45
v_and_or_b32 v18, v0, 63, s0
.loc 1 42 21
s_lshl_b32 s10, s14, 6
.loc 1 42 45
v_lshrrev_b32_e32 v1, 3, v18
.loc 1 42 21
v_or_b32_e32 v2, s10, v1
.loc 1 43 13
v_lshlrev_b32_e32 v3, 2, v0
.loc 1 47 28
v_mul_lo_u32 v2, v2, s9
.loc 1 43 13
v_and_b32_e32 v57, 28, v3
.loc 1 47 24
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[34:35], v[2:3], 2, s[2:3]
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v57
v_mov_b32_e32 v21, 0
v_lshlrev_b32_e32 v20, 2, v57
v_mov_b32_e32 v2, 0
v_mov_b32_e32 v3, 0
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v5, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_2
.loc 1 0 16
v_lshl_add_u64 v[2:3], v[34:35], 0, v[20:21]
.loc 1 47 16
global_load_dwordx4 v[2:5], v[2:3], off
.LBB0_2:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v11, 32, v1
.loc 1 42 21
v_or_b32_e32 v6, s10, v11
.loc 1 47 28
v_mul_lo_u32 v6, v6, s9
.loc 1 47 24
v_ashrrev_i32_e32 v7, 31, v6
v_lshl_add_u64 v[36:37], v[6:7], 2, s[2:3]
v_lshl_add_u64 v[26:27], v[36:37], 0, v[20:21]
v_mov_b32_e32 v7, 0
v_mov_b32_e32 v8, 0
v_mov_b32_e32 v9, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_4
global_load_dwordx4 v[6:9], v[26:27], off
s_waitcnt vmcnt(0)
v_mov_b32_e32 v21, v6
.LBB0_4:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_lshl_b32 s2, s15, 6
v_or_b32_e32 v1, s2, v1
.loc 1 48 75
v_mul_lo_u32 v58, v1, s9
v_mov_b32_e32 v10, 0
v_mov_b32_e32 v14, 0
v_mov_b32_e32 v15, 0
v_mov_b32_e32 v16, 0
v_mov_b32_e32 v17, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_6
.loc 1 0 30
v_add_u32_e32 v12, v58, v57
v_ashrrev_i32_e32 v13, 31, v12
v_lshl_add_u64 v[12:13], v[12:13], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[14:17], v[12:13], off
.LBB0_6:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
v_or_b32_e32 v1, s2, v11
.loc 1 48 75
v_mul_lo_u32 v59, v1, s9
v_mov_b32_e32 v11, 0
v_mov_b32_e32 v12, 0
v_mov_b32_e32 v13, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_8
.loc 1 48 62
v_add_u32_e32 v10, v59, v57
.loc 1 49 38
v_ashrrev_i32_e32 v11, 31, v10
v_lshl_add_u64 v[10:11], v[10:11], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[10:13], v[10:11], off
.LBB0_8:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
v_lshlrev_b32_e32 v6, 4, v18
v_and_b32_e32 v18, 0x78, v18
v_xor_b32_e32 v18, v6, v18
v_add_u32_e32 v60, 0, v18
v_mov_b32_e32 v6, v21
.loc 1 42 45
s_and_b32 s3, s11, 0x80
s_and_b32 s11, s11, 64
.loc 1 47 16
s_waitcnt vmcnt(0)
ds_write2st64_b64 v60, v[2:3], v[6:7] offset1:8
v_xor_b32_e32 v2, 8, v18
.loc 1 45 5
s_sub_i32 s12, s9, 32
.loc 1 42 45
v_and_b32_e32 v1, 31, v0
v_and_b32_e32 v56, 32, v0
.loc 1 47 16
v_add_u32_e32 v61, 0, v2
.loc 1 45 5
s_cmp_lt_i32 s12, 1
.loc 1 47 16
ds_write2st64_b64 v61, v[4:5], v[8:9] offset1:8
.loc 1 49 30
ds_write2st64_b64 v60, v[14:15], v[10:11] offset0:16 offset1:24
ds_write2st64_b64 v61, v[16:17], v[12:13] offset0:16 offset1:24
.loc 1 45 5
s_cbranch_scc1 .LBB0_27
.loc 1 46 13
v_or_b32_e32 v4, 32, v57
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v4
v_mov_b32_e32 v18, 0
v_mov_b32_e32 v22, 0
v_mov_b32_e32 v23, 0
v_mov_b32_e32 v24, 0
v_mov_b32_e32 v25, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_11
.loc 1 0 16
v_mov_b32_e32 v21, v18
v_lshl_add_u64 v[2:3], v[34:35], 0, v[20:21]
.loc 1 47 16
global_load_dwordx4 v[22:25], v[2:3], off offset:128
.LBB0_11:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b32_e32 v19, 0
v_mov_b32_e32 v20, 0
v_mov_b32_e32 v21, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_13
global_load_dwordx4 v[18:21], v[26:27], off offset:128
.LBB0_13:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_lshlrev_b32_e32 v2, 3, v0
v_and_b32_e32 v2, 0x78, v2
v_lshrrev_b32_e32 v3, 2, v56
v_lshlrev_b32_e32 v5, 7, v1
s_lshl_b32 s0, s3, 5
v_xor_b32_e32 v6, v2, v3
v_or3_b32 v2, s0, v5, v6
v_xor_b32_e32 v9, 64, v2
v_xor_b32_e32 v3, 16, v2
v_xor_b32_e32 v7, 32, v2
v_xor_b32_e32 v8, 48, v2
v_xor_b32_e32 v10, 0x50, v2
v_xor_b32_e32 v11, 0x60, v2
v_xor_b32_e32 v12, 0x70, v2
.loc 1 47 16
v_add_u32_e32 v62, 0, v2
v_add_u32_e32 v66, 0, v9
s_waitcnt lgkmcnt(0)
s_barrier
v_add_u32_e32 v63, 0, v3
v_add_u32_e32 v64, 0, v7
v_add_u32_e32 v65, 0, v8
ds_read_b64 v[2:3], v62
ds_read_b64 v[50:51], v63
ds_read_b64 v[48:49], v64
ds_read_b64 v[46:47], v65
v_add_u32_e32 v67, 0, v10
v_add_u32_e32 v68, 0, v11
v_add_u32_e32 v69, 0, v12
ds_read_b64 v[44:45], v66
ds_read_b64 v[42:43], v67
ds_read_b64 v[40:41], v68
ds_read_b64 v[38:39], v69
v_mov_b32_e32 v26, 0
v_mov_b32_e32 v30, 0
v_mov_b32_e32 v31, 0
v_mov_b32_e32 v32, 0
v_mov_b32_e32 v33, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_15
.loc 1 0 30
v_add_u32_e32 v8, v4, v58
v_ashrrev_i32_e32 v9, 31, v8
v_lshl_add_u64 v[8:9], v[8:9], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[30:33], v[8:9], off
.LBB0_15:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_mov_b32_e32 v27, 0
v_mov_b32_e32 v28, 0
v_mov_b32_e32 v29, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_17
.loc 1 48 62
v_add_u32_e32 v8, v4, v59
.loc 1 49 38
v_ashrrev_i32_e32 v9, 31, v8
v_lshl_add_u64 v[8:9], v[8:9], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[26:29], v[8:9], off
.LBB0_17:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
s_lshl_b32 s0, s11, 6
v_or3_b32 v80, s0, v5, v6
.loc 1 49 30
v_add_u32_e32 v70, 0, v80
ds_read_b64 v[4:5], v70 offset:8192
v_xor_b32_e32 v6, 16, v80
v_add_u32_e32 v71, 0, v6
v_xor_b32_e32 v6, 32, v80
v_add_u32_e32 v72, 0, v6
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v77, v5, v5
v_max_f32_e32 v76, v4, v4
v_xor_b32_e32 v6, 48, v80
v_max_f32_e32 v79, v3, v3
v_max_f32_e32 v78, v2, v2
.loc 1 49 30
v_add_u32_e32 v73, 0, v6
ds_read_b64 v[52:53], v71 offset:8192
ds_read_b64 v[54:55], v72 offset:8192
ds_read_b64 v[74:75], v73 offset:8192
.loc 1 49 17
v_mfma_f32_32x32x4_xf32 v[2:17], v[76:77], v[78:79], 0
v_max_f32_e32 v51, v51, v51
s_waitcnt lgkmcnt(2)
v_max_f32_e32 v53, v53, v53
v_max_f32_e32 v52, v52, v52
v_max_f32_e32 v50, v50, v50
v_max_f32_e32 v49, v49, v49
v_max_f32_e32 v48, v48, v48
v_max_f32_e32 v47, v47, v47
v_mfma_f32_32x32x4_xf32 v[2:17], v[52:53], v[50:51], v[2:17]
s_waitcnt lgkmcnt(1)
v_max_f32_e32 v51, v55, v55
v_max_f32_e32 v50, v54, v54
v_max_f32_e32 v46, v46, v46
v_max_f32_e32 v45, v45, v45
v_max_f32_e32 v44, v44, v44
v_max_f32_e32 v43, v43, v43
v_max_f32_e32 v42, v42, v42
v_mfma_f32_32x32x4_xf32 v[2:17], v[50:51], v[48:49], v[2:17]
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v49, v75, v75
v_max_f32_e32 v48, v74, v74
v_xor_b32_e32 v50, 64, v80
v_xor_b32_e32 v51, 0x50, v80
.loc 1 49 30
v_add_u32_e32 v74, 0, v50
v_add_u32_e32 v75, 0, v51
ds_read_b64 v[50:51], v74 offset:8192
.loc 1 49 17
v_mfma_f32_32x32x4_xf32 v[2:17], v[48:49], v[46:47], v[2:17]
v_xor_b32_e32 v46, 0x60, v80
.loc 1 49 30
v_add_u32_e32 v76, 0, v46
v_xor_b32_e32 v46, 0x70, v80
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v51, v51, v51
v_max_f32_e32 v50, v50, v50
.loc 1 49 30
v_add_u32_e32 v77, 0, v46
ds_read_b64 v[46:47], v75 offset:8192
ds_read_b64 v[48:49], v76 offset:8192
ds_read_b64 v[52:53], v77 offset:8192
.loc 1 49 17
v_mfma_f32_32x32x4_xf32 v[2:17], v[50:51], v[44:45], v[2:17]
s_waitcnt lgkmcnt(2)
v_max_f32_e32 v45, v47, v47
v_max_f32_e32 v44, v46, v46
v_max_f32_e32 v41, v41, v41
v_max_f32_e32 v40, v40, v40
v_max_f32_e32 v39, v39, v39
v_max_f32_e32 v38, v38, v38
s_mov_b32 s13, 32
v_mfma_f32_32x32x4_xf32 v[2:17], v[44:45], v[42:43], v[2:17]
s_waitcnt lgkmcnt(1)
v_max_f32_e32 v43, v49, v49
v_max_f32_e32 v42, v48, v48
.loc 1 45 5
s_cmp_lt_u32 s12, 33
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(0)
ds_write2st64_b64 v60, v[22:23], v[18:19] offset1:8
ds_write2st64_b64 v61, v[24:25], v[20:21] offset1:8
.loc 1 49 30
ds_write2st64_b64 v60, v[30:31], v[26:27] offset0:16 offset1:24
.loc 1 49 17
v_mfma_f32_32x32x4_xf32 v[2:17], v[42:43], v[40:41], v[2:17]
v_max_f32_e32 v41, v53, v53
v_max_f32_e32 v40, v52, v52
.loc 1 49 30
ds_write2st64_b64 v61, v[32:33], v[28:29] offset0:16 offset1:24
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x4_xf32 v[2:17], v[40:41], v[38:39], v[2:17]
.loc 1 45 5
s_cbranch_scc0 .LBB0_19
s_branch .LBB0_28
.LBB0_18:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
ds_read_b64 v[54:55], v70 offset:8192
.loc 1 49 17
s_waitcnt lgkmcnt(8)
v_max_f32_e32 v53, v53, v53
v_max_f32_e32 v52, v52, v52
s_waitcnt lgkmcnt(7)
v_max_f32_e32 v51, v51, v51
v_max_f32_e32 v50, v50, v50
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v55, v55, v55
v_max_f32_e32 v54, v54, v54
v_max_f32_e32 v49, v49, v49
v_max_f32_e32 v48, v48, v48
v_max_f32_e32 v47, v47, v47
v_mfma_f32_32x32x4_xf32 v[2:17], v[54:55], v[52:53], v[2:17]
.loc 1 49 30
ds_read_b64 v[52:53], v71 offset:8192
.loc 1 49 17
v_max_f32_e32 v46, v46, v46
v_max_f32_e32 v45, v45, v45
v_max_f32_e32 v44, v44, v44
v_max_f32_e32 v43, v43, v43
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v53, v53, v53
v_max_f32_e32 v52, v52, v52
v_max_f32_e32 v42, v42, v42
v_max_f32_e32 v41, v41, v41
v_mfma_f32_32x32x4_xf32 v[2:17], v[52:53], v[50:51], v[2:17]
.loc 1 49 30
ds_read_b64 v[50:51], v72 offset:8192
.loc 1 49 17
v_max_f32_e32 v40, v40, v40
v_max_f32_e32 v39, v39, v39
v_max_f32_e32 v38, v38, v38
.loc 1 45 5
s_cmp_lt_i32 s13, s12
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v51, v51, v51
v_max_f32_e32 v50, v50, v50
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[50:51], v[48:49], v[2:17]
.loc 1 49 30
ds_read_b64 v[48:49], v73 offset:8192
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v49, v49, v49
v_max_f32_e32 v48, v48, v48
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[48:49], v[46:47], v[2:17]
.loc 1 49 30
ds_read_b64 v[46:47], v74 offset:8192
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v47, v47, v47
v_max_f32_e32 v46, v46, v46
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[46:47], v[44:45], v[2:17]
.loc 1 49 30
ds_read_b64 v[44:45], v75 offset:8192
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v45, v45, v45
v_max_f32_e32 v44, v44, v44
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[44:45], v[42:43], v[2:17]
.loc 1 49 30
ds_read_b64 v[42:43], v76 offset:8192
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v43, v43, v43
v_max_f32_e32 v42, v42, v42
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[42:43], v[40:41], v[2:17]
.loc 1 49 30
ds_read_b64 v[40:41], v77 offset:8192
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(0)
ds_write2st64_b64 v60, v[22:23], v[18:19] offset1:8
ds_write2st64_b64 v61, v[24:25], v[20:21] offset1:8
.loc 1 49 30
ds_write2st64_b64 v60, v[30:31], v[26:27] offset0:16 offset1:24
.loc 1 49 17
v_max_f32_e32 v41, v41, v41
v_max_f32_e32 v40, v40, v40
.loc 1 49 30
ds_write2st64_b64 v61, v[32:33], v[28:29] offset0:16 offset1:24
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x4_xf32 v[2:17], v[40:41], v[38:39], v[2:17]
.loc 1 45 5
s_cbranch_scc0 .LBB0_28
.LBB0_19:
s_add_i32 s13, s13, 32
.loc 1 46 13
v_or_b32_e32 v54, s13, v57
.loc 1 47 24
v_ashrrev_i32_e32 v55, 31, v54
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v54
v_mov_b32_e32 v18, 0
v_mov_b32_e32 v22, 0
v_mov_b32_e32 v23, 0
v_mov_b32_e32 v24, 0
v_mov_b32_e32 v25, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_21
.loc 1 0 16
v_lshl_add_u64 v[20:21], v[54:55], 2, v[34:35]
.loc 1 47 16
global_load_dwordx4 v[22:25], v[20:21], off
.LBB0_21:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b32_e32 v19, 0
v_mov_b32_e32 v20, 0
v_mov_b32_e32 v21, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_23
.loc 1 47 24
v_lshl_add_u64 v[18:19], v[54:55], 2, v[36:37]
.loc 1 47 16
global_load_dwordx4 v[18:21], v[18:19], off
.LBB0_23:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b64 v[52:53], v62
ds_read_b64 v[50:51], v63
ds_read_b64 v[48:49], v64
ds_read_b64 v[46:47], v65
ds_read_b64 v[44:45], v66
ds_read_b64 v[42:43], v67
ds_read_b64 v[40:41], v68
ds_read_b64 v[38:39], v69
v_mov_b32_e32 v26, 0
v_mov_b32_e32 v30, 0
v_mov_b32_e32 v31, 0
v_mov_b32_e32 v32, 0
v_mov_b32_e32 v33, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_25
.loc 1 0 30
v_add_u32_e32 v28, v54, v58
v_ashrrev_i32_e32 v29, 31, v28
v_lshl_add_u64 v[28:29], v[28:29], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[30:33], v[28:29], off
.LBB0_25:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_mov_b32_e32 v27, 0
v_mov_b32_e32 v28, 0
v_mov_b32_e32 v29, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_18
.loc 1 48 62
v_add_u32_e32 v26, v54, v59
.loc 1 49 38
v_ashrrev_i32_e32 v27, 31, v26
v_lshl_add_u64 v[26:27], v[26:27], 2, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[26:29], v[26:27], off
s_branch .LBB0_18
.LBB0_27:
.loc 1 0 30
v_mov_b32_e32 v17, 0
v_mov_b32_e32 v16, v17
v_mov_b32_e32 v15, v17
v_mov_b32_e32 v14, v17
v_mov_b32_e32 v13, v17
v_mov_b32_e32 v12, v17
v_mov_b32_e32 v11, v17
v_mov_b32_e32 v10, v17
v_mov_b32_e32 v9, v17
v_mov_b32_e32 v8, v17
v_mov_b32_e32 v7, v17
v_mov_b32_e32 v6, v17
v_mov_b32_e32 v5, v17
v_mov_b32_e32 v4, v17
v_mov_b32_e32 v3, v17
v_mov_b32_e32 v2, v17
.LBB0_28:
.loc 1 45 5
s_add_i32 s9, s9, 31
s_cmp_lt_i32 s9, 32
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_30
.loc 1 47 16
v_lshlrev_b32_e32 v0, 3, v0
v_and_b32_e32 v0, 0x78, v0
v_lshrrev_b32_e32 v18, 2, v56
v_lshlrev_b32_e32 v26, 7, v1
.loc 1 49 30
s_lshl_b32 s0, s11, 6
.loc 1 47 16
v_xor_b32_e32 v0, v0, v18
.loc 1 49 30
v_or3_b32 v34, s0, v26, v0
v_xad_u32 v18, v34, 48, 0
v_xad_u32 v20, v34, 32, 0
v_xad_u32 v22, v34, 16, 0
v_add_u32_e32 v24, 0, v34
ds_read_b64 v[18:19], v18 offset:8192
ds_read_b64 v[20:21], v20 offset:8192
ds_read_b64 v[22:23], v22 offset:8192
ds_read_b64 v[24:25], v24 offset:8192
.loc 1 47 16
s_lshl_b32 s0, s3, 5
v_or3_b32 v0, s0, v26, v0
v_xad_u32 v26, v0, 48, 0
v_xad_u32 v28, v0, 32, 0
v_xad_u32 v30, v0, 16, 0
v_add_u32_e32 v32, 0, v0
ds_read_b64 v[26:27], v26
ds_read_b64 v[28:29], v28
ds_read_b64 v[30:31], v30
ds_read_b64 v[32:33], v32
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_max_f32_e32 v25, v25, v25
v_max_f32_e32 v24, v24, v24
v_max_f32_e32 v23, v23, v23
v_max_f32_e32 v22, v22, v22
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v33, v33, v33
v_max_f32_e32 v32, v32, v32
v_max_f32_e32 v21, v21, v21
v_max_f32_e32 v20, v20, v20
v_mfma_f32_32x32x4_xf32 v[2:17], v[24:25], v[32:33], v[2:17]
.loc 1 49 30
v_xor_b32_e32 v24, 0x50, v34
v_add_u32_e32 v33, 0, v24
.loc 1 49 17
v_max_f32_e32 v25, v31, v31
v_max_f32_e32 v24, v30, v30
v_max_f32_e32 v19, v19, v19
v_max_f32_e32 v18, v18, v18
.loc 1 49 30
v_xor_b32_e32 v35, 0x70, v34
.loc 1 49 17
v_mfma_f32_32x32x4_xf32 v[2:17], v[22:23], v[24:25], v[2:17]
v_max_f32_e32 v23, v29, v29
v_max_f32_e32 v22, v28, v28
.loc 1 49 30
v_add_u32_e32 v35, 0, v35
v_xor_b32_e32 v36, 0x60, v34
v_add_u32_e32 v32, 0, v36
v_xad_u32 v30, v34, 64, 0
.loc 1 49 17
v_max_f32_e32 v27, v27, v27
v_mfma_f32_32x32x4_xf32 v[2:17], v[20:21], v[22:23], v[2:17]
.loc 1 49 30
ds_read_b64 v[20:21], v35 offset:8192
ds_read_b64 v[22:23], v32 offset:8192
ds_read_b64 v[24:25], v33 offset:8192
ds_read_b64 v[28:29], v30 offset:8192
.loc 1 49 17
v_max_f32_e32 v26, v26, v26
.loc 1 47 16
v_xad_u32 v30, v0, 64, 0
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_max_f32_e32 v23, v23, v23
s_waitcnt lgkmcnt(1)
v_max_f32_e32 v25, v25, v25
v_max_f32_e32 v24, v24, v24
v_max_f32_e32 v22, v22, v22
v_mfma_f32_32x32x4_xf32 v[2:17], v[18:19], v[26:27], v[2:17]
.loc 1 47 16
ds_read_b64 v[18:19], v30
.loc 1 49 17
s_waitcnt lgkmcnt(1)
v_max_f32_e32 v27, v29, v29
v_max_f32_e32 v26, v28, v28
.loc 1 47 16
v_xor_b32_e32 v28, 0x50, v0
v_add_u32_e32 v28, 0, v28
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v19, v19, v19
v_max_f32_e32 v18, v18, v18
v_max_f32_e32 v21, v21, v21
v_max_f32_e32 v20, v20, v20
v_mfma_f32_32x32x4_xf32 v[2:17], v[26:27], v[18:19], v[2:17]
.loc 1 47 16
ds_read_b64 v[18:19], v28
v_xor_b32_e32 v26, 0x60, v0
v_add_u32_e32 v26, 0, v26
v_xor_b32_e32 v0, 0x70, v0
v_add_u32_e32 v0, 0, v0
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v19, v19, v19
v_max_f32_e32 v18, v18, v18
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[24:25], v[18:19], v[2:17]
.loc 1 47 16
ds_read_b64 v[18:19], v26
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v19, v19, v19
v_max_f32_e32 v18, v18, v18
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[22:23], v[18:19], v[2:17]
.loc 1 47 16
ds_read_b64 v[18:19], v0
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_max_f32_e32 v19, v19, v19
v_max_f32_e32 v18, v18, v18
s_nop 1
v_mfma_f32_32x32x4_xf32 v[2:17], v[20:21], v[18:19], v[2:17]
.LBB0_30:
.loc 1 42 45
v_lshrrev_b32_e32 v0, 3, v56
s_lshr_b32 s0, s11, 1
v_or_b32_e32 v0, s0, v0
s_lshr_b32 s0, s3, 2
v_or_b32_e32 v1, s0, v1
.loc 1 42 21
v_or_b32_e32 v1, s10, v1
.loc 1 50 18
v_mul_lo_u32 v18, v1, s8
.loc 1 42 63
v_or_b32_e32 v0, s2, v0
.loc 1 50 14
v_ashrrev_i32_e32 v19, 31, v18
v_lshl_add_u64 v[18:19], v[18:19], 2, s[6:7]
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, v[18:19]
.loc 1 50 5
global_store_dwordx4 v[0:1], v[2:5], off
global_store_dwordx4 v[0:1], v[6:9], off offset:32
global_store_dwordx4 v[0:1], v[10:13], off offset:64
global_store_dwordx4 v[0:1], v[14:17], off offset:96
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
.amdhsa_kernarg_size 48
.amdhsa_user_sgpr_count 14
.amdhsa_user_sgpr_dispatch_ptr 0
.amdhsa_user_sgpr_queue_ptr 0
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 0
.amdhsa_user_sgpr_kernarg_preload_length 12
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 1
.amdhsa_system_sgpr_workgroup_id_z 0
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 0
.amdhsa_next_free_vgpr 81
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 84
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
.set .Lmatmul.num_vgpr, 81
.set .Lmatmul.num_agpr, 0
.set .Lmatmul.numbered_sgpr, 16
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
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 48
    .max_flat_workgroup_size: 256
    .name:           matmul
    .private_segment_fixed_size: 0
    .sgpr_count:     22
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     81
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
