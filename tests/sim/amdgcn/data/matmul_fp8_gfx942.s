; Compiled by Triton 3.9.0. Shared bytes: 4096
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
v_and_or_b32 v6, v0, 63, s3
.loc 1 43 13
v_lshlrev_b32_e32 v1, 3, v0
.loc 1 42 45
v_lshrrev_b32_e32 v17, 2, v6
.loc 1 43 13
v_and_b32_e32 v16, 24, v1
s_mov_b64 s[0:1], s[6:7]
.loc 1 42 21
s_lshl_b32 s2, s14, 6
.loc 1 42 63
s_lshl_b32 s3, s15, 6
.loc 1 47 24
v_mad_u64_u32 v[2:3], s[6:7], v17, s9, v[16:17]
s_mul_i32 s10, s9, s2
.loc 1 49 38
s_mul_i32 s6, s9, s3
.loc 1 47 24
v_add_u32_e32 v1, s10, v2
.loc 1 47 16
s_mov_b32 s15, 0x27000
s_mov_b32 s14, 0x7ffffffe
v_bfrev_b32_e32 v8, 1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v16
.loc 1 49 38
v_add_u32_e32 v9, s6, v2
.loc 1 47 16
s_and_b32 s13, s13, 0xffff
v_cndmask_b32_e32 v3, v8, v1, vcc
.loc 1 49 30
s_and_b32 s5, s5, 0xffff
s_mov_b32 s6, s14
s_mov_b32 s7, s15
v_cndmask_b32_e32 v2, v8, v9, vcc
.loc 1 47 16
buffer_load_dwordx2 v[4:5], v3, s[12:15], 0 offen
v_lshrrev_b32_e32 v7, 1, v0
.loc 1 49 30
buffer_load_dwordx2 v[2:3], v2, s[4:7], 0 offen
.loc 1 47 16
v_and_b32_e32 v19, 24, v7
v_lshlrev_b32_e32 v6, 3, v6
.loc 1 45 5
s_sub_i32 s16, s9, 32
.loc 1 42 45
s_and_b32 s10, s11, 0x80
.loc 1 47 16
v_xor_b32_e32 v6, v6, v19
.loc 1 42 45
v_and_b32_e32 v18, 15, v0
.loc 1 45 5
s_cmp_lt_i32 s16, 1
.loc 1 47 16
v_add_u32_e32 v21, 0, v6
v_lshlrev_b32_e32 v20, 1, v0
.loc 1 0 0
s_waitcnt vmcnt(0)
ds_write2st64_b64 v21, v[4:5], v[2:3] offset1:4
.loc 1 45 5
s_cbranch_scc1 .LBB0_4
.loc 1 0 5
v_and_b32_e32 v0, 24, v20
v_lshl_or_b32 v0, v18, 5, v0
s_lshl_b32 s17, s11, 3
.loc 1 46 13
v_or_b32_e32 v2, 32, v16
v_xor_b32_e32 v0, v0, v19
s_and_b32 s17, s17, 0x200
v_add_u32_e32 v1, 32, v1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s9, v2
.loc 1 49 30
v_add_u32_e32 v22, s17, v0
s_lshl2_add_u32 s17, s10, 0
.loc 1 47 16
v_cndmask_b32_e32 v1, v8, v1, vcc
buffer_load_dwordx2 v[28:29], v1, s[12:15], 0 offen
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 30
ds_read2st64_b64 v[10:13], v22 offset0:4 offset1:6
v_add_u32_e32 v23, s17, v0
.loc 1 47 16
ds_read2st64_b64 v[24:27], v23 offset1:2
v_add_u32_e32 v9, 32, v9
.loc 1 49 30
v_cndmask_b32_e32 v14, v8, v9, vcc
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[10:11], v[24:25], 0
.loc 1 46 13
s_mov_b32 s17, 32
.loc 1 45 5
s_cmp_lt_u32 s16, 33
.loc 1 49 17
v_mfma_f32_16x16x32_fp8_fp8 v[4:7], v[12:13], v[24:25], 0
.loc 1 49 30
buffer_load_dwordx2 v[24:25], v14, s[4:7], 0 offen
.loc 1 47 16
s_barrier
.loc 1 49 17
v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[10:11], v[26:27], 0
.loc 1 47 16
s_waitcnt vmcnt(0)
.loc 1 0 0
ds_write2st64_b64 v21, v[28:29], v[24:25] offset1:4
.loc 1 49 17
v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[12:13], v[26:27], 0
.loc 1 45 5
s_cbranch_scc1 .LBB0_5
v_add_u32_e32 v24, s2, v17
v_add_u32_e32 v25, s3, v17
v_mul_lo_u32 v24, s9, v24
v_or_b32_e32 v16, 64, v16
v_mul_lo_u32 v25, s9, v25
v_bfrev_b32_e32 v26, 1
s_mov_b32 s6, s14
s_mov_b32 s7, s15
.LBB0_3:
.loc 1 47 60
v_add_u32_e32 v27, v24, v16
v_cmp_gt_i32_e32 vcc, s9, v16
.loc 1 45 5
s_add_i32 s17, s17, 32
s_cmp_lt_i32 s17, s16
.loc 1 47 16
v_cndmask_b32_e32 v27, v26, v27, vcc
buffer_load_dwordx2 v[28:29], v27, s[12:15], 0 offen
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 30
ds_read_b64 v[32:33], v22 offset:2048
.loc 1 47 16
ds_read_b64 v[30:31], v23
.loc 1 49 30
ds_read_b64 v[34:35], v22 offset:3072
.loc 1 47 16
ds_read_b64 v[36:37], v23 offset:1024
.loc 1 49 30
v_add_u32_e32 v27, v25, v16
v_cndmask_b32_e32 v27, v26, v27, vcc
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[32:33], v[30:31], v[0:3]
.loc 1 45 5
v_add_u32_e32 v16, 32, v16
.loc 1 49 17
s_waitcnt lgkmcnt(1)
v_mfma_f32_16x16x32_fp8_fp8 v[4:7], v[34:35], v[30:31], v[4:7]
.loc 1 49 30
buffer_load_dwordx2 v[30:31], v27, s[4:7], 0 offen
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 17
v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[32:33], v[36:37], v[8:11]
.loc 1 47 16
s_waitcnt vmcnt(0)
.loc 1 0 0
ds_write2st64_b64 v21, v[28:29], v[30:31] offset1:4
.loc 1 49 17
v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[34:35], v[36:37], v[12:15]
.loc 1 45 5
s_cbranch_scc1 .LBB0_3
s_branch .LBB0_5
.LBB0_4:
.loc 1 0 5
v_mov_b32_e32 v0, 0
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
.LBB0_5:
.loc 1 45 5
s_add_i32 s9, s9, 31
s_cmp_lt_i32 s9, 32
.loc 1 47 16
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_7
.loc 1 47 16
v_and_b32_e32 v16, 24, v20
.loc 1 49 30
s_lshl_b32 s4, s11, 3
.loc 1 47 16
v_lshl_or_b32 v16, v18, 5, v16
.loc 1 49 30
s_and_b32 s4, s4, 0x200
.loc 1 47 16
v_xor_b32_e32 v16, v16, v19
.loc 1 49 30
v_add_u32_e32 v19, s4, v16
ds_read2st64_b64 v[20:23], v19 offset0:4 offset1:6
.loc 1 47 16
s_lshl2_add_u32 s4, s10, 0
v_add_u32_e32 v16, s4, v16
ds_read2st64_b64 v[24:27], v16 offset1:2
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[20:21], v[24:25], v[0:3]
v_mfma_f32_16x16x32_fp8_fp8 v[4:7], v[22:23], v[24:25], v[4:7]
v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[20:21], v[26:27], v[8:11]
v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[22:23], v[26:27], v[12:15]
.LBB0_7:
.loc 1 42 45
s_lshr_b32 s4, s10, 3
.loc 1 50 14
s_mul_i32 s2, s8, s2
.loc 1 42 45
v_and_b32_e32 v16, 28, v17
v_or_b32_e32 v18, s4, v18
.loc 1 50 14
s_add_i32 s2, s2, s3
.loc 1 42 45
v_or_b32_e32 v17, 32, v16
v_or_b32_e32 v19, 32, v18
.loc 1 50 14
v_mul_lo_u32 v18, v18, s8
v_or_b32_e32 v16, s2, v16
v_add_u32_e32 v20, s2, v18
v_or_b32_e32 v21, s2, v17
.loc 1 50 5
s_and_b32 s1, s1, 0xffff
s_mov_b32 s3, 0x27000
s_mov_b32 s2, 0x7ffffffe
v_add_lshl_u32 v18, v16, v18, 2
.loc 1 50 14
v_mul_lo_u32 v19, v19, s8
.loc 1 50 5
buffer_store_dwordx4 v[0:3], v18, s[0:3], 0 offen
s_nop 1
v_add_lshl_u32 v0, v20, v17, 2
buffer_store_dwordx4 v[4:7], v0, s[0:3], 0 offen
v_add_lshl_u32 v0, v16, v19, 2
buffer_store_dwordx4 v[8:11], v0, s[0:3], 0 offen
v_add_lshl_u32 v0, v21, v19, 2
buffer_store_dwordx4 v[12:15], v0, s[0:3], 0 offen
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
.amdhsa_next_free_vgpr 38
.amdhsa_next_free_sgpr 18
.amdhsa_accum_offset 40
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
.set .Lmatmul.num_vgpr, 38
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
    .vgpr_count:     38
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
