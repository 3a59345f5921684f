; Compiled by Triton 3.9.0. Shared bytes: 8192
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
v_and_or_b32 v2, v0, 63, s0
.loc 1 42 21
s_lshl_b32 s10, s14, 6
.loc 1 42 45
v_lshrrev_b32_e32 v3, 2, v2
.loc 1 42 21
v_or_b32_e32 v3, s10, v3
.loc 1 42 45
v_lshlrev_b32_e32 v1, 3, v0
.loc 1 47 28
v_mul_lo_u32 v4, v3, s9
.loc 1 43 13
v_and_b32_e32 v24, 24, v1
.loc 1 47 24
v_ashrrev_i32_e32 v5, 31, v4
v_lshl_add_u64 v[18:19], v[4:5], 1, s[2:3]
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v24
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v8, 0
v_mov_b32_e32 v9, 0
v_mov_b32_e32 v10, 0
v_mov_b32_e32 v11, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_2
.loc 1 0 16
v_lshlrev_b32_e32 v6, 1, v24
v_mov_b32_e32 v7, v4
v_lshl_add_u64 v[6:7], v[18:19], 0, v[6:7]
.loc 1 47 16
global_load_dwordx4 v[8:11], v[6:7], off
.LBB0_2:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 63
s_lshl_b32 s2, s15, 6
.loc 1 43 13
v_lshrrev_b32_e32 v25, 3, v2
.loc 1 42 63
v_and_or_b32 v20, v1, 56, s2
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v25
v_mov_b32_e32 v5, 0
v_mov_b32_e32 v6, 0
v_mov_b32_e32 v7, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_4
.loc 1 0 30
v_mad_u64_u32 v[4:5], s[12:13], v25, s8, v[20:21]
v_ashrrev_i32_e32 v5, 31, v4
v_lshl_add_u64 v[4:5], v[4:5], 1, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[4:7], v[4:5], off
.LBB0_4:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
v_lshlrev_b32_e32 v2, 4, v2
v_and_b32_e32 v3, 56, v0
v_xor_b32_e32 v3, v2, v3
.loc 1 42 45
s_and_b32 s3, s11, 0x80
s_and_b32 s11, s11, 64
.loc 1 47 16
v_add_u32_e32 v26, 0, v3
v_xor_b32_e32 v3, 8, v3
.loc 1 45 5
s_sub_i32 s12, s9, 32
.loc 1 42 45
v_and_b32_e32 v1, 31, v0
v_and_b32_e32 v21, 32, v0
.loc 1 47 16
v_add_u32_e32 v27, 0, v3
.loc 1 49 30
v_add_u32_e32 v28, 0, v2
.loc 1 45 5
s_cmp_lt_i32 s12, 1
.loc 1 47 16
s_waitcnt vmcnt(0)
ds_write_b64 v26, v[8:9]
ds_write_b64 v27, v[10:11]
.loc 1 49 30
ds_write_b128 v28, v[4:7] offset:4096
.loc 1 45 5
s_cbranch_scc1 .LBB0_16
.loc 1 46 13
v_or_b32_e32 v2, 32, v24
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v2
v_mov_b32_e32 v34, 0
v_mov_b32_e32 v38, 0
v_mov_b32_e32 v39, 0
v_mov_b32_e32 v40, 0
v_mov_b32_e32 v41, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_7
.loc 1 0 16
v_lshlrev_b32_e32 v2, 1, v24
v_mov_b32_e32 v3, v34
v_lshl_add_u64 v[2:3], v[18:19], 0, v[2:3]
.loc 1 47 16
global_load_dwordx4 v[38:41], v[2:3], off offset:64
.LBB0_7:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
v_lshlrev_b32_e32 v3, 2, v0
v_and_b32_e32 v3, 56, v3
v_lshrrev_b32_e32 v4, 2, v21
v_lshlrev_b32_e32 v2, 6, v1
s_lshl_b32 s0, s3, 4
v_xor_b32_e32 v3, v3, v4
v_or3_b32 v3, s0, v2, v3
v_xor_b32_e32 v4, 16, v3
v_xor_b32_e32 v5, 32, v3
v_xor_b32_e32 v6, 48, v3
.loc 1 47 16
v_add_u32_e32 v29, 0, v3
s_waitcnt lgkmcnt(0)
s_barrier
v_add_u32_e32 v30, 0, v4
v_add_u32_e32 v31, 0, v5
v_add_u32_e32 v32, 0, v6
ds_read_b64 v[46:47], v29
ds_read_b64 v[44:45], v30
ds_read_b64 v[42:43], v31
ds_read_b64 v[22:23], v32
.loc 1 46 13
v_or_b32_e32 v2, 32, v25
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v2
v_mov_b32_e32 v35, 0
v_mov_b32_e32 v36, 0
v_mov_b32_e32 v37, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_9
.loc 1 0 30
v_mad_u64_u32 v[2:3], s[14:15], v2, s8, v[20:21]
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[2:3], v[2:3], 1, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[34:37], v[2:3], off
.LBB0_9:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
v_lshlrev_b32_e32 v2, 1, v1
v_lshlrev_b32_e32 v3, 4, v21
.loc 1 49 30
v_add3_u32 v2, 0, v3, v2
v_add_u32_e32 v33, s11, v2
ds_read_u16 v2, v33 offset:4096
ds_read_u16 v3, v33 offset:4224
ds_read_u16 v4, v33 offset:4352
ds_read_u16 v5, v33 offset:4480
ds_read_u16 v50, v33 offset:5120
ds_read_u16 v51, v33 offset:5248
ds_read_u16 v52, v33 offset:5376
ds_read_u16 v53, v33 offset:5504
.loc 1 49 17
s_mov_b32 s13, 0x5040100
s_waitcnt lgkmcnt(4)
v_perm_b32 v49, v5, v4, s13
v_perm_b32 v48, v3, v2, s13
.loc 1 45 5
s_cmp_lt_u32 s12, 33
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[48:49], v[46:47], 0
s_waitcnt lgkmcnt(0)
v_perm_b32 v47, v53, v52, s13
v_perm_b32 v46, v51, v50, s13
s_nop 1
v_mfma_f32_32x32x8_f16 v[2:17], v[46:47], v[44:45], v[2:17]
.loc 1 49 30
ds_read_u16 v44, v33 offset:6144
ds_read_u16 v46, v33 offset:6272
ds_read_u16 v45, v33 offset:6400
ds_read_u16 v47, v33 offset:6528
ds_read_u16 v48, v33 offset:7168
ds_read_u16 v49, v33 offset:7296
ds_read_u16 v50, v33 offset:7424
ds_read_u16 v51, v33 offset:7552
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v45, v47, v45, s13
v_perm_b32 v44, v46, v44, s13
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(0)
ds_write_b64 v26, v[38:39]
ds_write_b64 v27, v[40:41]
.loc 1 49 17
v_mfma_f32_32x32x8_f16 v[2:17], v[44:45], v[42:43], v[2:17]
v_perm_b32 v43, v51, v50, s13
v_perm_b32 v42, v49, v48, s13
.loc 1 49 30
ds_write_b128 v28, v[34:37] offset:4096
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[42:43], v[22:23], v[2:17]
.loc 1 45 5
s_cbranch_scc1 .LBB0_17
.loc 1 0 5
s_mov_b32 s14, 32
s_branch .LBB0_12
.LBB0_11:
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
ds_read_u16 v22, v33 offset:4096
ds_read_u16 v50, v33 offset:4224
ds_read_u16 v23, v33 offset:4352
ds_read_u16 v51, v33 offset:4480
ds_read_u16 v52, v33 offset:5120
ds_read_u16 v53, v33 offset:5248
ds_read_u16 v54, v33 offset:5376
ds_read_u16 v55, v33 offset:5504
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v23, v51, v23, s13
v_perm_b32 v22, v50, v22, s13
.loc 1 45 5
s_cmp_lt_i32 s14, s12
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[22:23], v[48:49], v[2:17]
s_waitcnt lgkmcnt(0)
v_perm_b32 v23, v55, v54, s13
v_perm_b32 v22, v53, v52, s13
s_nop 1
v_mfma_f32_32x32x8_f16 v[2:17], v[22:23], v[46:47], v[2:17]
.loc 1 49 30
ds_read_u16 v22, v33 offset:6144
ds_read_u16 v46, v33 offset:6272
ds_read_u16 v23, v33 offset:6400
ds_read_u16 v47, v33 offset:6528
ds_read_u16 v48, v33 offset:7168
ds_read_u16 v49, v33 offset:7296
ds_read_u16 v50, v33 offset:7424
ds_read_u16 v51, v33 offset:7552
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v23, v47, v23, s13
v_perm_b32 v22, v46, v22, s13
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(0)
ds_write_b64 v26, v[38:39]
ds_write_b64 v27, v[40:41]
.loc 1 49 17
v_mfma_f32_32x32x8_f16 v[2:17], v[22:23], v[44:45], v[2:17]
v_perm_b32 v23, v51, v50, s13
v_perm_b32 v22, v49, v48, s13
.loc 1 49 30
ds_write_b128 v28, v[34:37] offset:4096
.loc 1 49 17
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[22:23], v[42:43], v[2:17]
.loc 1 45 5
s_cbranch_scc0 .LBB0_17
.LBB0_12:
.loc 1 45 5
s_add_i32 s14, s14, 32
.loc 1 46 13
v_or_b32_e32 v22, s14, v24
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v22
v_mov_b32_e32 v34, 0
v_mov_b32_e32 v38, 0
v_mov_b32_e32 v39, 0
v_mov_b32_e32 v40, 0
v_mov_b32_e32 v41, 0
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_14
.loc 1 0 16
v_ashrrev_i32_e32 v23, 31, v22
v_lshl_add_u64 v[22:23], v[22:23], 1, v[18:19]
.loc 1 47 16
global_load_dwordx4 v[38:41], v[22:23], off
.LBB0_14:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b64 v[48:49], v29
ds_read_b64 v[46:47], v30
ds_read_b64 v[44:45], v31
ds_read_b64 v[42:43], v32
.loc 1 46 13
v_or_b32_e32 v22, s14, v25
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v22
v_mov_b32_e32 v35, 0
v_mov_b32_e32 v36, 0
v_mov_b32_e32 v37, 0
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_11
.loc 1 0 30
v_mad_u64_u32 v[22:23], s[16:17], v22, s8, v[20:21]
v_ashrrev_i32_e32 v23, 31, v22
v_lshl_add_u64 v[22:23], v[22:23], 1, s[4:5]
.loc 1 49 30
global_load_dwordx4 v[34:37], v[22:23], off
s_branch .LBB0_11
.LBB0_16:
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
.LBB0_17:
.loc 1 45 5
s_add_i32 s9, s9, 31
s_cmp_lt_i32 s9, 32
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_19
.loc 1 49 30
v_lshlrev_b32_e32 v18, 1, v1
v_lshl_add_u32 v19, v21, 4, 0
v_add3_u32 v20, v19, v18, s11
ds_read_u16 v18, v20 offset:4480
ds_read_u16 v19, v20 offset:4352
ds_read_u16 v22, v20 offset:4224
ds_read_u16 v23, v20 offset:4096
.loc 1 47 16
v_lshlrev_b32_e32 v0, 2, v0
v_and_b32_e32 v0, 56, v0
v_lshrrev_b32_e32 v25, 2, v21
v_lshlrev_b32_e32 v24, 6, v1
s_lshl_b32 s0, s3, 4
v_xor_b32_e32 v0, v0, v25
v_or3_b32 v0, s0, v24, v0
v_add_u32_e32 v24, 0, v0
.loc 1 49 17
s_mov_b32 s0, 0x5040100
.loc 1 47 16
ds_read_b64 v[28:29], v24
.loc 1 49 17
s_waitcnt lgkmcnt(3)
v_perm_b32 v19, v18, v19, s0
s_waitcnt lgkmcnt(1)
v_perm_b32 v18, v22, v23, s0
.loc 1 47 16
v_xad_u32 v26, v0, 16, 0
ds_read_b64 v[30:31], v26
.loc 1 49 30
ds_read_u16 v22, v20 offset:5504
ds_read_u16 v23, v20 offset:5376
ds_read_u16 v24, v20 offset:5248
ds_read_u16 v25, v20 offset:5120
.loc 1 49 17
s_waitcnt lgkmcnt(5)
v_mfma_f32_32x32x8_f16 v[2:17], v[18:19], v[28:29], v[2:17]
s_waitcnt lgkmcnt(2)
v_perm_b32 v23, v22, v23, s0
.loc 1 47 16
v_xad_u32 v26, v0, 32, 0
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_perm_b32 v22, v24, v25, s0
.loc 1 49 30
ds_read_u16 v18, v20 offset:6528
ds_read_u16 v19, v20 offset:6400
ds_read_u16 v24, v20 offset:6272
ds_read_u16 v25, v20 offset:6144
.loc 1 47 16
ds_read_b64 v[26:27], v26
v_xad_u32 v0, v0, 48, 0
.loc 1 49 17
s_waitcnt lgkmcnt(3)
v_perm_b32 v19, v18, v19, s0
v_mfma_f32_32x32x8_f16 v[2:17], v[22:23], v[30:31], v[2:17]
s_waitcnt lgkmcnt(1)
v_perm_b32 v18, v24, v25, s0
.loc 1 49 30
ds_read_u16 v22, v20 offset:7552
ds_read_u16 v23, v20 offset:7424
ds_read_u16 v24, v20 offset:7296
ds_read_u16 v20, v20 offset:7168
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_mfma_f32_32x32x8_f16 v[2:17], v[18:19], v[26:27], v[2:17]
.loc 1 47 16
ds_read_b64 v[26:27], v0
.loc 1 49 17
s_waitcnt lgkmcnt(3)
v_perm_b32 v19, v22, v23, s0
s_waitcnt lgkmcnt(1)
v_perm_b32 v18, v24, v20, s0
s_waitcnt lgkmcnt(0)
s_nop 0
v_mfma_f32_32x32x8_f16 v[2:17], v[18:19], v[26:27], v[2:17]
.LBB0_19:
.loc 1 42 45
v_lshrrev_b32_e32 v0, 3, v21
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
.amdhsa_next_free_vgpr 56
.amdhsa_next_free_sgpr 18
.amdhsa_accum_offset 56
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
.set .Lmatmul.num_vgpr, 56
.set .Lmatmul.num_agpr, 0
.set .Lmatmul.numbered_sgpr, 18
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
    .sgpr_count:     24
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     56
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
