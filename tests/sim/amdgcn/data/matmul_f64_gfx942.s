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
v_readfirstlane_b32 s0, v0
.loc 1 42 21
s_lshl_b32 s10, s14, 6
.loc 1 42 45
s_and_b32 s11, s0, 0x80
s_and_b32 s13, s0, 64
.loc 1 42 63
s_lshl_b32 s12, s15, 6
.loc 1 42 45
v_and_b32_e32 v65, 15, v0
.loc 1 45 5
s_cmp_lt_i32 s9, 1
.loc 1 42 45
v_and_b32_e32 v82, 48, v0
.loc 1 45 5
s_cbranch_scc1 .LBB0_19
.loc 1 50 5
s_and_b32 s0, s0, 0xc0
.loc 1 42 45
v_and_or_b32 v8, v0, 63, s0
v_lshrrev_b32_e32 v9, 4, v8
v_or_b32_e32 v0, s10, v9
.loc 1 42 21
v_or_b32_e32 v1, 16, v0
v_or_b32_e32 v3, 32, v0
v_or_b32_e32 v5, 48, v0
.loc 1 47 28
v_mul_lo_u32 v0, v0, s9
v_mul_lo_u32 v2, v1, s9
v_mul_lo_u32 v4, v3, s9
.loc 1 47 24
v_ashrrev_i32_e32 v1, 31, v0
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[66:67], v[0:1], 3, s[2:3]
v_lshl_add_u64 v[68:69], v[2:3], 3, s[2:3]
v_lshrrev_b32_e32 v1, 1, v8
v_lshrrev_b32_e32 v2, 1, v82
v_mul_u32_u24_e32 v3, 0x108, v65
.loc 1 47 28
v_mul_lo_u32 v6, v5, s9
v_lshlrev_b32_e32 v0, 4, v8
v_and_b32_e32 v1, 0x78, v1
v_xor_b32_e32 v2, v3, v2
.loc 1 45 5
v_add_u32_e32 v8, s12, v9
.loc 1 43 13
v_lshlrev_b32_e32 v64, 1, v65
.loc 1 47 24
v_ashrrev_i32_e32 v5, 31, v4
v_ashrrev_i32_e32 v7, 31, v6
v_xor_b32_e32 v0, v1, v0
v_lshl_or_b32 v3, s11, 5, v2
v_lshl_or_b32 v2, s13, 6, v2
.loc 1 45 5
v_add_u32_e32 v9, 48, v8
.loc 1 47 24
v_lshl_add_u64 v[70:71], v[4:5], 3, s[2:3]
v_lshl_add_u64 v[72:73], v[6:7], 3, s[2:3]
v_xor_b32_e32 v1, 8, v0
v_xor_b32_e32 v4, 32, v3
v_xor_b32_e32 v5, 64, v3
v_xor_b32_e32 v6, 0x60, v3
v_xor_b32_e32 v7, 32, v2
v_xor_b32_e32 v10, 64, v2
v_xor_b32_e32 v11, 0x60, v2
.loc 1 45 5
v_mad_u64_u32 v[74:75], s[0:1], s9, v8, v[64:65]
v_mad_u64_u32 v[76:77], s[0:1], s9, v9, v[64:65]
v_add_u32_e32 v32, 32, v8
v_add_u32_e32 v33, 16, v8
v_mov_b64_e32 v[8:9], 0
s_mov_b32 s2, 0
v_add_u32_e32 v75, 0, v0
v_add_u32_e32 v77, 0, v1
v_add_u32_e32 v83, 0, v3
v_add_u32_e32 v84, 0, v4
v_add_u32_e32 v85, 0, v5
v_add_u32_e32 v86, 0, v6
v_add_u32_e32 v87, 0, v2
v_add_u32_e32 v88, 0, v7
v_add_u32_e32 v89, 0, v10
v_add_u32_e32 v90, 0, v11
v_mov_b64_e32 v[10:11], v[8:9]
v_mov_b64_e32 v[12:13], v[8:9]
v_mov_b64_e32 v[14:15], v[8:9]
v_mov_b64_e32 v[24:25], v[8:9]
v_mov_b64_e32 v[26:27], v[8:9]
v_mov_b64_e32 v[28:29], v[8:9]
v_mov_b64_e32 v[30:31], v[8:9]
v_mov_b64_e32 v[16:17], v[8:9]
v_mov_b64_e32 v[18:19], v[8:9]
v_mov_b64_e32 v[20:21], v[8:9]
v_mov_b64_e32 v[22:23], v[8:9]
v_mov_b64_e32 v[0:1], v[8:9]
v_mov_b64_e32 v[2:3], v[8:9]
v_mov_b64_e32 v[4:5], v[8:9]
v_mov_b64_e32 v[6:7], v[8:9]
v_mad_u64_u32 v[78:79], s[0:1], s9, v32, v[64:65]
v_mad_u64_u32 v[80:81], s[0:1], s9, v33, v[64:65]
s_branch .LBB0_3
.LBB0_2:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_barrier
s_waitcnt vmcnt(0)
ds_write2st64_b64 v75, v[32:33], v[40:41] offset1:8
ds_write2st64_b64 v75, v[36:37], v[48:49] offset0:16 offset1:24
ds_write2st64_b64 v77, v[34:35], v[42:43] offset1:8
ds_write2st64_b64 v77, v[38:39], v[50:51] offset0:16 offset1:24
v_add_u32_e32 v36, 0x2000, v83
v_add_u32_e32 v48, 0x2000, v84
s_waitcnt lgkmcnt(0)
s_barrier
v_add_u32_e32 v79, 0x2000, v85
v_add_u32_e32 v81, 0x2000, v86
ds_read2_b64 v[32:35], v83 offset1:16
ds_read2_b64 v[36:39], v36 offset1:16
ds_read2_b64 v[40:43], v84 offset1:16
ds_read2_b64 v[48:51], v48 offset1:16
ds_read2_b64 v[92:95], v85 offset1:16
ds_read2_b64 v[96:99], v79 offset1:16
ds_read2_b64 v[100:103], v81 offset1:16
ds_read2_b64 v[104:107], v86 offset1:16
.loc 1 49 30
s_waitcnt lgkmcnt(0)
s_barrier
ds_write2st64_b64 v75, v[44:45], v[56:57] offset1:8
ds_write2st64_b64 v77, v[46:47], v[58:59] offset1:8
ds_write2st64_b64 v75, v[52:53], v[60:61] offset0:16 offset1:24
ds_write2st64_b64 v77, v[54:55], v[62:63] offset0:16 offset1:24
s_waitcnt lgkmcnt(0)
s_barrier
ds_read2_b64 v[44:47], v87 offset1:16
v_add_u32_e32 v52, 0x2000, v87
ds_read2_b64 v[52:55], v52 offset1:16
ds_read2_b64 v[56:59], v88 offset1:16
v_add_u32_e32 v60, 0x2000, v88
ds_read2_b64 v[60:63], v60 offset1:16
ds_read2_b64 v[108:111], v89 offset1:16
.loc 1 49 17
s_waitcnt lgkmcnt(3)
v_mfma_f64_16x16x4_f64 v[24:31], v[52:53], v[32:33], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[52:53], v[36:37], v[0:7]
.loc 1 49 30
ds_read2_b64 v[116:119], v90 offset1:16
.loc 1 45 5
s_add_i32 s2, s2, 32
s_cmp_lt_i32 s2, s9
.loc 1 49 17
v_mfma_f64_16x16x4_f64 v[8:15], v[44:45], v[32:33], v[8:15]
.loc 1 49 30
v_add_u32_e32 v32, 0x2000, v89
ds_read2_b64 v[112:115], v32 offset1:16
v_add_u32_e32 v32, 0x2000, v90
ds_read2_b64 v[120:123], v32 offset1:16
.loc 1 49 17
v_mfma_f64_16x16x4_f64 v[16:23], v[44:45], v[36:37], v[16:23]
s_waitcnt lgkmcnt(4)
v_mfma_f64_16x16x4_f64 v[24:31], v[60:61], v[40:41], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[60:61], v[48:49], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[56:57], v[40:41], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[56:57], v[48:49], v[16:23]
s_waitcnt lgkmcnt(1)
v_mfma_f64_16x16x4_f64 v[24:31], v[112:113], v[92:93], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[112:113], v[96:97], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[108:109], v[92:93], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[108:109], v[96:97], v[16:23]
s_waitcnt lgkmcnt(0)
v_mfma_f64_16x16x4_f64 v[24:31], v[120:121], v[104:105], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[120:121], v[100:101], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[116:117], v[104:105], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[116:117], v[100:101], v[16:23]
v_mfma_f64_16x16x4_f64 v[24:31], v[54:55], v[34:35], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[54:55], v[38:39], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[46:47], v[34:35], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[46:47], v[38:39], v[16:23]
v_mfma_f64_16x16x4_f64 v[24:31], v[62:63], v[42:43], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[62:63], v[50:51], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[58:59], v[42:43], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[58:59], v[50:51], v[16:23]
v_mfma_f64_16x16x4_f64 v[24:31], v[114:115], v[94:95], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[114:115], v[98:99], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[110:111], v[94:95], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[110:111], v[98:99], v[16:23]
v_mfma_f64_16x16x4_f64 v[24:31], v[122:123], v[106:107], v[24:31]
v_mfma_f64_16x16x4_f64 v[0:7], v[122:123], v[102:103], v[0:7]
v_mfma_f64_16x16x4_f64 v[8:15], v[118:119], v[106:107], v[8:15]
v_mfma_f64_16x16x4_f64 v[16:23], v[118:119], v[102:103], v[16:23]
.loc 1 45 5
s_cbranch_scc0 .LBB0_20
.LBB0_3:
.loc 1 47 24
v_add_u32_e32 v46, s2, v64
v_ashrrev_i32_e32 v47, 31, v46
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v46
v_mov_b64_e32 v[32:33], 0
v_mov_b64_e32 v[34:35], 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_5
.loc 1 0 16
v_lshl_add_u64 v[32:33], v[46:47], 3, v[66:67]
.loc 1 47 16
global_load_dwordx4 v[32:35], v[32:33], off
.LBB0_5:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[36:37], 0
v_mov_b64_e32 v[40:41], 0
v_mov_b64_e32 v[42:43], 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_7
.loc 1 47 24
v_lshl_add_u64 v[38:39], v[46:47], 3, v[68:69]
.loc 1 47 16
global_load_dwordx4 v[40:43], v[38:39], off
.LBB0_7:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[38:39], 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_9
.loc 1 47 24
v_lshl_add_u64 v[36:37], v[46:47], 3, v[70:71]
.loc 1 47 16
global_load_dwordx4 v[36:39], v[36:37], off
.LBB0_9:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[44:45], 0
v_mov_b64_e32 v[48:49], 0
v_mov_b64_e32 v[50:51], 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_11
.loc 1 47 24
v_lshl_add_u64 v[46:47], v[46:47], 3, v[72:73]
.loc 1 47 16
global_load_dwordx4 v[48:51], v[46:47], off
.LBB0_11:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[46:47], 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_13
.loc 1 0 30
v_add_u32_e32 v44, s2, v74
v_ashrrev_i32_e32 v45, 31, v44
v_lshl_add_u64 v[44:45], v[44:45], 3, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[44:47], v[44:45], off
.LBB0_13:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[52:53], 0
v_mov_b64_e32 v[56:57], 0
v_mov_b64_e32 v[58:59], 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_15
.loc 1 48 62
v_add_u32_e32 v54, s2, v80
.loc 1 49 38
v_ashrrev_i32_e32 v55, 31, v54
v_lshl_add_u64 v[54:55], v[54:55], 3, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[56:59], v[54:55], off
.LBB0_15:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[54:55], 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_17
.loc 1 48 62
v_add_u32_e32 v52, s2, v78
.loc 1 49 38
v_ashrrev_i32_e32 v53, 31, v52
v_lshl_add_u64 v[52:53], v[52:53], 3, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[52:55], v[52:53], off
.LBB0_17:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_mov_b64_e32 v[60:61], 0
v_mov_b64_e32 v[62:63], 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_2
.loc 1 49 38
v_add_u32_e32 v60, s2, v76
v_ashrrev_i32_e32 v61, 31, v60
v_lshl_add_u64 v[60:61], v[60:61], 3, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[60:63], v[60:61], off
s_branch .LBB0_2
.LBB0_19:
.loc 1 0 30
v_mov_b64_e32 v[6:7], 0
v_mov_b64_e32 v[4:5], v[6:7]
v_mov_b64_e32 v[2:3], v[6:7]
v_mov_b64_e32 v[0:1], v[6:7]
v_mov_b64_e32 v[22:23], v[6:7]
v_mov_b64_e32 v[20:21], v[6:7]
v_mov_b64_e32 v[18:19], v[6:7]
v_mov_b64_e32 v[16:17], v[6:7]
v_mov_b64_e32 v[30:31], v[6:7]
v_mov_b64_e32 v[28:29], v[6:7]
v_mov_b64_e32 v[26:27], v[6:7]
v_mov_b64_e32 v[24:25], v[6:7]
v_mov_b64_e32 v[14:15], v[6:7]
v_mov_b64_e32 v[12:13], v[6:7]
v_mov_b64_e32 v[10:11], v[6:7]
v_mov_b64_e32 v[8:9], v[6:7]
.LBB0_20:
.loc 1 42 45
s_lshr_b32 s0, s13, 2
v_lshrrev_b32_e32 v32, 4, v82
v_or_b32_e32 v32, s0, v32
s_lshr_b32 s0, s11, 3
v_or_b32_e32 v33, s0, v65
.loc 1 42 21
v_or_b32_e32 v33, s10, v33
.loc 1 42 63
v_or_b32_e32 v32, s12, v32
.loc 1 42 21
v_or_b32_e32 v35, 32, v33
.loc 1 50 18
v_mul_lo_u32 v34, v33, s8
v_mul_lo_u32 v36, v35, s8
.loc 1 50 14
v_ashrrev_i32_e32 v35, 31, v34
v_ashrrev_i32_e32 v33, 31, v32
v_lshl_add_u64 v[34:35], v[34:35], 3, s[6:7]
v_ashrrev_i32_e32 v37, 31, v36
v_lshlrev_b64 v[32:33], 3, v[32:33]
v_lshl_add_u64 v[36:37], v[36:37], 3, s[6:7]
v_lshl_add_u64 v[34:35], v[34:35], 0, v[32:33]
v_lshl_add_u64 v[32:33], v[36:37], 0, v[32:33]
.loc 1 50 5
global_store_dwordx2 v[34:35], v[8:9], off
global_store_dwordx2 v[34:35], v[10:11], off offset:32
global_store_dwordx2 v[34:35], v[12:13], off offset:64
global_store_dwordx2 v[34:35], v[14:15], off offset:96
global_store_dwordx2 v[34:35], v[24:25], off offset:256
global_store_dwordx2 v[34:35], v[26:27], off offset:288
global_store_dwordx2 v[34:35], v[28:29], off offset:320
global_store_dwordx2 v[34:35], v[30:31], off offset:352
global_store_dwordx2 v[32:33], v[16:17], off
global_store_dwordx2 v[32:33], v[18:19], off offset:32
global_store_dwordx2 v[32:33], v[20:21], off offset:64
global_store_dwordx2 v[32:33], v[22:23], off offset:96
global_store_dwordx2 v[32:33], v[0:1], off offset:256
global_store_dwordx2 v[32:33], v[2:3], off offset:288
global_store_dwordx2 v[32:33], v[4:5], off offset:320
global_store_dwordx2 v[32:33], v[6:7], off offset:352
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
.amdhsa_next_free_vgpr 124
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 124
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
.set .Lmatmul.num_vgpr, 124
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
    .vgpr_count:     124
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
