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
s_mov_b64 s[12:13], s[2:3]
.loc 1 50 5
s_and_b32 s3, s11, 0xc0
.loc 1 42 45
v_and_or_b32 v2, v0, 63, s3
.loc 1 42 21
s_lshl_b32 s2, s14, 6
.loc 1 42 45
v_lshrrev_b32_e32 v16, 2, v2
v_lshlrev_b32_e32 v1, 3, v0
s_mov_b64 s[0:1], s[6:7]
v_and_b32_e32 v3, 56, v1
.loc 1 43 13
v_and_b32_e32 v21, 24, v1
.loc 1 47 24
s_mul_i32 s6, s9, s2
v_mul_lo_u32 v1, v16, s9
v_add3_u32 v23, v1, v21, s6
.loc 1 47 16
v_lshlrev_b32_e32 v1, 1, v23
v_bfrev_b32_e32 v8, 1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v21
.loc 1 42 63
s_lshl_b32 s3, s15, 6
.loc 1 43 13
v_lshrrev_b32_e32 v22, 3, v2
.loc 1 47 16
s_and_b32 s13, s13, 0xffff
s_mov_b32 s15, 0x27000
s_mov_b32 s14, 0x7ffffffe
v_cndmask_b32_e32 v4, v8, v1, vcc
buffer_load_dwordx4 v[10:13], v4, s[12:15], 0 offen
.loc 1 49 38
v_mul_lo_u32 v4, v22, s8
v_add3_u32 v24, v4, v3, s3
.loc 1 49 30
v_lshlrev_b32_e32 v9, 1, v24
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v22
.loc 1 49 30
s_and_b32 s5, s5, 0xffff
s_mov_b32 s6, s14
s_mov_b32 s7, s15
v_cndmask_b32_e32 v3, v8, v9, vcc
buffer_load_dwordx4 v[4:7], v3, s[4:7], 0 offen
.loc 1 42 45
v_and_b32_e32 v17, 15, v0
.loc 1 47 16
v_and_b32_e32 v3, 56, v0
v_lshlrev_b32_e32 v19, 2, v0
v_and_b32_e32 v18, 48, v0
v_lshlrev_b32_e32 v0, 4, v2
v_xor_b32_e32 v2, v0, v3
.loc 1 45 5
s_sub_i32 s16, s9, 32
.loc 1 42 45
s_and_b32 s10, s11, 0x80
.loc 1 49 30
v_add_u32_e32 v25, 0, v0
.loc 1 47 16
v_xor_b32_e32 v0, 8, v2
.loc 1 45 5
s_cmp_lt_i32 s16, 1
.loc 1 47 16
v_add_u32_e32 v26, 0, v2
v_add_u32_e32 v27, 0, v0
v_lshlrev_b32_e32 v20, 1, v17
s_waitcnt vmcnt(1)
ds_write_b64 v26, v[10:11]
ds_write_b64 v27, v[12:13]
.loc 1 49 30
s_waitcnt vmcnt(0)
ds_write_b128 v25, v[4:7] offset:4096
.loc 1 45 5
s_cbranch_scc1 .LBB0_4
.loc 1 0 5
v_and_b32_e32 v0, 56, v19
v_lshrrev_b32_e32 v2, 1, v18
v_lshl_or_b32 v0, v17, 6, v0
v_xor_b32_e32 v0, v0, v2
v_lshl_or_b32 v0, s10, 3, v0
v_add_u32_e32 v28, 0, v0
v_xor_b32_e32 v0, 32, v0
v_add_u32_e32 v29, 0, v0
.loc 1 46 13
v_or_b32_e32 v0, 32, v21
s_lshr_b32 s17, s11, 1
.loc 1 47 16
v_add_u32_e32 v1, 64, v1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v0
s_and_b32 s17, s17, 32
.loc 1 49 30
v_lshl_add_u32 v9, s8, 6, v9
.loc 1 47 16
v_cndmask_b32_e32 v0, v8, v1, vcc
buffer_load_dwordx4 v[46:49], v0, s[12:15], 0 offen
.loc 1 49 30
v_lshl_add_u32 v0, v18, 5, s17
v_add_u32_e32 v30, v0, v20
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 30
ds_read_u16 v0, v30 offset:4096
ds_read_u16 v1, v30 offset:4224
ds_read_u16 v2, v30 offset:4352
ds_read_u16 v3, v30 offset:4480
ds_read_u16 v4, v30 offset:4544
ds_read_u16 v5, v30 offset:4416
ds_read_u16 v31, v30 offset:4288
ds_read_u16 v36, v30 offset:4160
.loc 1 49 17
s_mov_b32 s17, 0x5040100
s_waitcnt lgkmcnt(4)
v_perm_b32 v15, v3, v2, s17
v_perm_b32 v14, v1, v0, s17
.loc 1 47 16
ds_read2st64_b64 v[10:13], v28 offset1:4
ds_read2st64_b64 v[32:35], v29 offset1:4
.loc 1 49 30
ds_read_u16 v6, v30 offset:6144
ds_read_u16 v7, v30 offset:6272
ds_read_u16 v0, v30 offset:6400
ds_read_u16 v1, v30 offset:6528
ds_read_u16 v37, v30 offset:6592
ds_read_u16 v38, v30 offset:6464
ds_read_u16 v39, v30 offset:6336
ds_read_u16 v44, v30 offset:6208
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v41, v1, v0, s17
v_perm_b32 v40, v7, v6, s17
v_perm_b32 v43, v4, v5, s17
v_perm_b32 v42, v31, v36, s17
v_mfma_f32_16x16x16_bf16 v[0:3], v[14:15], v[10:11], 0
s_waitcnt lgkmcnt(2)
v_perm_b32 v45, v37, v38, s17
s_waitcnt lgkmcnt(0)
v_perm_b32 v44, v39, v44, s17
s_mov_b32 s18, 32
v_mfma_f32_16x16x16_bf16 v[4:7], v[40:41], v[32:33], v[0:3]
.loc 1 45 5
s_cmp_lt_u32 s16, 33
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[0:3], v[42:43], v[10:11], 0
.loc 1 46 13
v_or_b32_e32 v10, 32, v22
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v10
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[36:39], v[14:15], v[12:13], 0
.loc 1 49 30
s_nop 0
v_cndmask_b32_e32 v14, v8, v9, vcc
buffer_load_dwordx4 v[50:53], v14, s[4:7], 0 offen
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[8:11], v[42:43], v[12:13], 0
.loc 1 47 16
s_barrier
s_waitcnt vmcnt(1)
ds_write_b64 v26, v[46:47]
ds_write_b64 v27, v[48:49]
.loc 1 49 30
s_waitcnt vmcnt(0)
ds_write_b128 v25, v[50:53] offset:4096
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[0:3], v[44:45], v[32:33], v[0:3]
v_mfma_f32_16x16x16_bf16 v[12:15], v[40:41], v[34:35], v[36:39]
v_mfma_f32_16x16x16_bf16 v[8:11], v[44:45], v[34:35], v[8:11]
.loc 1 45 5
s_cbranch_scc1 .LBB0_5
.loc 1 0 5
v_bfrev_b32_e32 v31, 1
s_mov_b32 s6, s14
s_mov_b32 s7, s15
.LBB0_3:
.loc 1 45 5
s_add_i32 s18, s18, 32
.loc 1 46 13
v_or_b32_e32 v32, s18, v21
v_or_b32_e32 v33, s18, v22
.loc 1 47 16
v_add_lshl_u32 v34, s18, v23, 1
.loc 1 49 38
s_mul_i32 s19, s18, s8
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v32
.loc 1 49 30
v_add_lshl_u32 v40, s19, v24, 1
.loc 1 45 5
s_cmp_lt_i32 s18, s16
.loc 1 47 16
v_cndmask_b32_e32 v32, v31, v34, vcc
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s9, v33
.loc 1 47 16
buffer_load_dwordx4 v[52:55], v32, s[12:15], 0 offen
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 30
v_cndmask_b32_e32 v44, v31, v40, vcc
ds_read_u16 v45, v30 offset:6144
ds_read_u16 v46, v30 offset:6272
ds_read_u16 v47, v30 offset:6400
ds_read_u16 v40, v30 offset:4096
ds_read_u16 v42, v30 offset:4224
ds_read_u16 v41, v30 offset:4352
ds_read_u16 v43, v30 offset:4480
ds_read_u16 v48, v30 offset:4544
ds_read_u16 v49, v30 offset:4416
ds_read_u16 v50, v30 offset:4288
ds_read_u16 v51, v30 offset:4160
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v41, v43, v41, s17
v_perm_b32 v40, v42, v40, s17
.loc 1 47 16
ds_read2st64_b64 v[32:35], v28 offset1:4
ds_read2st64_b64 v[36:39], v29 offset1:4
.loc 1 49 17
s_waitcnt lgkmcnt(4)
v_perm_b32 v43, v48, v49, s17
s_waitcnt lgkmcnt(1)
v_mfma_f32_16x16x16_bf16 v[4:7], v[40:41], v[32:33], v[4:7]
v_perm_b32 v42, v50, v51, s17
v_mfma_f32_16x16x16_bf16 v[12:15], v[40:41], v[34:35], v[12:15]
.loc 1 49 30
ds_read_u16 v40, v30 offset:6336
ds_read_u16 v41, v30 offset:6208
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[0:3], v[42:43], v[32:33], v[0:3]
.loc 1 49 30
ds_read_u16 v32, v30 offset:6528
ds_read_u16 v48, v30 offset:6592
ds_read_u16 v49, v30 offset:6464
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_perm_b32 v33, v32, v47, s17
v_mfma_f32_16x16x16_bf16 v[8:11], v[42:43], v[34:35], v[8:11]
v_perm_b32 v34, v40, v41, s17
.loc 1 49 30
buffer_load_dwordx4 v[40:43], v44, s[4:7], 0 offen
.loc 1 49 17
v_perm_b32 v32, v46, v45, s17
s_waitcnt lgkmcnt(0)
v_perm_b32 v35, v48, v49, s17
v_mfma_f32_16x16x16_bf16 v[4:7], v[32:33], v[36:37], v[4:7]
.loc 1 47 16
s_barrier
s_waitcnt vmcnt(1)
ds_write_b64 v26, v[52:53]
ds_write_b64 v27, v[54:55]
.loc 1 49 30
s_waitcnt vmcnt(0)
ds_write_b128 v25, v[40:43] offset:4096
.loc 1 49 17
v_mfma_f32_16x16x16_bf16 v[0:3], v[34:35], v[36:37], v[0:3]
v_mfma_f32_16x16x16_bf16 v[12:15], v[32:33], v[38:39], v[12:15]
v_mfma_f32_16x16x16_bf16 v[8:11], v[34:35], v[38:39], v[8:11]
.loc 1 45 5
s_cbranch_scc1 .LBB0_3
s_branch .LBB0_5
.LBB0_4:
.loc 1 0 5
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v5, v4
v_mov_b32_e32 v6, v4
v_mov_b32_e32 v7, v4
v_mov_b32_e32 v0, v4
v_mov_b32_e32 v1, v4
v_mov_b32_e32 v2, v4
v_mov_b32_e32 v3, v4
v_mov_b32_e32 v12, v4
v_mov_b32_e32 v13, v4
v_mov_b32_e32 v14, v4
v_mov_b32_e32 v15, v4
v_mov_b32_e32 v8, v4
v_mov_b32_e32 v9, v4
v_mov_b32_e32 v10, v4
v_mov_b32_e32 v11, v4
.LBB0_5:
.loc 1 45 5
s_add_i32 s9, s9, 31
s_cmp_lt_i32 s9, 32
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_7
.loc 1 49 30
s_lshr_b32 s4, s11, 1
s_and_b32 s4, s4, 32
v_lshlrev_b32_e32 v21, 5, v18
v_add3_u32 v32, s4, v21, v20
ds_read_u16 v30, v32 offset:4544
ds_read_u16 v31, v32 offset:4416
ds_read_u16 v33, v32 offset:4288
ds_read_u16 v34, v32 offset:4160
ds_read_u16 v22, v32 offset:4480
ds_read_u16 v23, v32 offset:4352
ds_read_u16 v24, v32 offset:4224
ds_read_u16 v25, v32 offset:4096
.loc 1 47 16
v_and_b32_e32 v19, 56, v19
v_lshl_or_b32 v19, v17, 6, v19
v_lshrrev_b32_e32 v18, 1, v18
.loc 1 49 30
ds_read_u16 v29, v32 offset:6528
ds_read_u16 v35, v32 offset:6400
ds_read_u16 v36, v32 offset:6272
ds_read_u16 v37, v32 offset:6144
.loc 1 47 16
v_xor_b32_e32 v18, v19, v18
v_lshl_or_b32 v28, s10, 3, v18
.loc 1 49 17
s_mov_b32 s4, 0x5040100
.loc 1 47 16
v_add_u32_e32 v18, 0, v28
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_perm_b32 v29, v29, v35, s4
v_perm_b32 v31, v30, v31, s4
v_perm_b32 v30, v33, v34, s4
.loc 1 49 30
ds_read_u16 v33, v32 offset:6464
ds_read_u16 v34, v32 offset:6592
ds_read_u16 v35, v32 offset:6336
ds_read_u16 v32, v32 offset:6208
.loc 1 47 16
ds_read2st64_b64 v[18:21], v18 offset1:4
.loc 1 49 17
v_perm_b32 v27, v22, v23, s4
v_perm_b32 v26, v24, v25, s4
.loc 1 47 16
v_xad_u32 v22, v28, 32, 0
ds_read2st64_b64 v[22:25], v22 offset1:4
.loc 1 49 17
s_waitcnt lgkmcnt(6)
v_perm_b32 v28, v36, v37, s4
s_waitcnt lgkmcnt(4)
v_perm_b32 v33, v34, v33, s4
s_waitcnt lgkmcnt(2)
v_perm_b32 v32, v35, v32, s4
s_waitcnt lgkmcnt(1)
v_mfma_f32_16x16x16_bf16 v[4:7], v[26:27], v[18:19], v[4:7]
v_mfma_f32_16x16x16_bf16 v[0:3], v[30:31], v[18:19], v[0:3]
v_mfma_f32_16x16x16_bf16 v[12:15], v[26:27], v[20:21], v[12:15]
v_mfma_f32_16x16x16_bf16 v[8:11], v[30:31], v[20:21], v[8:11]
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x16_bf16 v[4:7], v[28:29], v[22:23], v[4:7]
v_mfma_f32_16x16x16_bf16 v[0:3], v[32:33], v[22:23], v[0:3]
v_mfma_f32_16x16x16_bf16 v[12:15], v[28:29], v[24:25], v[12:15]
v_mfma_f32_16x16x16_bf16 v[8:11], v[32:33], v[24:25], v[8:11]
.LBB0_7:
.loc 1 42 45
s_lshr_b32 s4, s10, 3
.loc 1 50 14
s_mul_i32 s2, s8, s2
.loc 1 42 45
v_and_b32_e32 v16, 28, v16
v_or_b32_e32 v17, s4, v17
.loc 1 50 14
s_add_i32 s2, s2, s3
.loc 1 42 45
v_or_b32_e32 v18, 32, v16
v_or_b32_e32 v19, 32, v17
.loc 1 50 14
v_mul_lo_u32 v17, v17, s8
v_or_b32_e32 v16, s2, v16
v_add_u32_e32 v20, s2, v17
v_or_b32_e32 v21, s2, v18
.loc 1 50 5
s_and_b32 s1, s1, 0xffff
s_mov_b32 s3, 0x27000
s_mov_b32 s2, 0x7ffffffe
v_add_lshl_u32 v17, v16, v17, 2
.loc 1 50 14
v_mul_lo_u32 v19, v19, s8
.loc 1 50 5
buffer_store_dwordx4 v[4:7], v17, s[0:3], 0 offen
s_nop 1
v_add_lshl_u32 v4, v20, v18, 2
buffer_store_dwordx4 v[0:3], v4, s[0:3], 0 offen
s_nop 1
v_add_lshl_u32 v0, v16, v19, 2
buffer_store_dwordx4 v[12:15], v0, s[0:3], 0 offen
v_add_lshl_u32 v0, v21, v19, 2
buffer_store_dwordx4 v[8:11], v0, s[0:3], 0 offen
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
.amdhsa_next_free_sgpr 20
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
.set .Lmatmul.numbered_sgpr, 20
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
    .sgpr_count:     26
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
