; Compiled by Triton 3.9.0. Shared bytes: 8248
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
v_and_b32_e32 v16, 0x3ff, v0
.loc 1 42 45
v_and_b32_e32 v2, 60, v0
.loc 1 49 30
v_readfirstlane_b32 s2, v16
.loc 1 50 5
s_bfe_u32 s6, s2, 0x20006
.loc 1 42 45
s_lshl_b32 s18, s6, 6
v_or_b32_e32 v0, s18, v2
v_lshrrev_b32_e32 v17, 2, v0
.loc 1 43 13
v_lshlrev_b32_e32 v0, 2, v16
.loc 1 42 21
s_lshl_b32 s4, s16, 6
.loc 1 42 45
v_and_b32_e32 v3, 62, v17
v_or_b32_e32 v1, 1, v17
.loc 1 43 13
v_and_b32_e32 v0, 28, v0
.loc 1 47 24
s_mul_i32 s7, s15, s4
v_mad_u64_u32 v[4:5], s[2:3], v3, s15, v[0:1]
v_mad_u64_u32 v[6:7], s[2:3], v1, s15, v[0:1]
v_add_u32_e32 v3, s7, v4
v_add_u32_e32 v5, s7, v6
.loc 1 47 16
s_lshl_b32 s7, s6, 8
v_bfrev_b32_e32 v21, 1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s15, v0
s_mov_b64 s[0:1], s[10:11]
.loc 1 42 63
s_lshl_b32 s5, s17, 6
.loc 1 47 16
s_and_b32 s9, s9, 0xffff
s_mov_b32 s11, 0x27000
s_mov_b32 s10, 0x7ffffffe
v_cndmask_b32_e32 v3, v21, v3, vcc
s_mov_b32 m0, s7
.loc 1 49 38
s_mul_i32 s2, s15, s5
.loc 1 47 16
buffer_load_dword v3, s[8:11], 0 offen lds
s_add_i32 m0, s7, 0x408
v_cndmask_b32_e32 v3, v21, v5, vcc
buffer_load_dword v3, s[8:11], 0 offen lds
.loc 1 49 38
v_add_u32_e32 v3, s2, v4
v_add_u32_e32 v4, s2, v6
.loc 1 49 30
s_and_b32 s1, s1, 0xffff
s_mov_b32 s2, s10
s_mov_b32 s3, s11
s_add_i32 m0, s7, 0x1020
v_cndmask_b32_e32 v3, v21, v3, vcc
buffer_load_dword v3, s[0:3], 0 offen lds
s_add_i32 m0, s7, 0x1428
v_cndmask_b32_e32 v3, v21, v4, vcc
buffer_load_dword v3, s[0:3], 0 offen lds
.loc 1 42 45
s_and_b32 s6, s18, 0x80
.loc 1 45 5
s_sub_i32 s17, s15, 32
.loc 1 47 16
s_mov_b32 s16, 0
.loc 1 45 5
s_cmp_lt_i32 s17, 1
v_lshlrev_b32_e32 v18, 4, v16
v_lshrrev_b32_e32 v19, 1, v16
v_lshlrev_b32_e32 v20, 10, v16
s_cbranch_scc1 .LBB0_3
v_add_u32_e32 v2, s18, v2
v_lshrrev_b32_e32 v2, 2, v2
v_and_b32_e32 v3, 24, v19
s_movk_i32 s2, 0xe0
v_and_b32_e32 v2, 0x7e, v2
v_and_or_b32 v23, v18, s2, v3
v_add_u32_e32 v3, s5, v2
v_add_u32_e32 v2, s4, v2
v_mul_lo_u32 v2, s15, v2
v_add3_u32 v26, v2, v0, 32
v_add_u32_e32 v2, s4, v1
v_add_u32_e32 v1, s5, v1
v_and_b32_e32 v22, 0x400, v20
v_mul_lo_u32 v3, s15, v3
v_mul_lo_u32 v2, s15, v2
v_mul_lo_u32 v1, s15, v1
v_mov_b32_e32 v12, 0
s_lshl_b32 s19, s6, 1
v_lshrrev_b32_e32 v24, 7, v22
s_and_b32 s20, s7, 0x100
v_add3_u32 v25, v3, v0, 32
v_add3_u32 v27, v2, v0, 32
v_add3_u32 v28, v1, v0, 32
s_movk_i32 s18, 0x1020
v_or_b32_e32 v29, 32, v0
s_mov_b32 s21, 0
v_mov_b32_e32 v13, v12
v_mov_b32_e32 v14, v12
v_mov_b32_e32 v15, v12
v_mov_b32_e32 v8, v12
v_mov_b32_e32 v9, v12
v_mov_b32_e32 v10, v12
v_mov_b32_e32 v11, v12
v_mov_b32_e32 v4, v12
v_mov_b32_e32 v5, v12
v_mov_b32_e32 v6, v12
v_mov_b32_e32 v7, v12
v_mov_b32_e32 v0, v12
v_mov_b32_e32 v1, v12
v_mov_b32_e32 v2, v12
v_mov_b32_e32 v3, v12
s_mov_b32 s22, 0
.LBB0_2:
.loc 1 0 5
s_mov_b32 s23, s16
.loc 1 45 5
s_add_i32 s16, s21, 1
s_cmp_lt_i32 s16, 2
s_cselect_b32 s21, s16, 0
.loc 1 47 16
s_lshl_b32 s16, s21, 11
s_lshr_b32 s24, s16, 7
v_add_u32_e32 v30, s22, v29
s_add_i32 s16, s24, s16
.loc 1 47 24
v_add_u32_e32 v31, s22, v26
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s15, v30
.loc 1 47 16
s_add_i32 s24, s16, s7
.loc 1 47 60
v_add_u32_e32 v32, s22, v27
.loc 1 47 16
v_cndmask_b32_e32 v30, v21, v31, vcc
s_mov_b32 m0, s24
s_waitcnt vmcnt(0)
s_barrier
.loc 1 49 38
v_add_u32_e32 v33, s22, v25
.loc 1 47 16
v_cndmask_b32_e32 v31, v21, v32, vcc
buffer_load_dword v30, s[8:11], 0 offen lds
s_add_i32 m0, s24, 0x408
.loc 1 49 30
v_add_u32_e32 v34, s22, v28
s_mov_b32 s2, s10
s_mov_b32 s3, s11
v_cndmask_b32_e32 v32, v21, v33, vcc
.loc 1 47 16
buffer_load_dword v31, s[8:11], 0 offen lds
.loc 1 49 30
s_add_i32 m0, s24, 0x1020
v_cndmask_b32_e32 v33, v21, v34, vcc
buffer_load_dword v32, s[0:3], 0 offen lds
s_add_i32 m0, s24, 0x1428
.loc 1 45 5
s_add_i32 s22, s22, 32
.loc 1 49 30
buffer_load_dword v33, s[0:3], 0 offen lds
.loc 1 47 16
s_add_i32 s2, s19, s23
.loc 1 49 30
s_add_i32 s3, s20, s18
.loc 1 47 16
v_add_u32_e32 v30, s2, v22
.loc 1 49 30
v_add_u32_e32 v31, s3, v22
.loc 1 47 16
v_add3_u32 v30, v30, v23, v24
.loc 1 49 30
v_add3_u32 v31, v31, v23, v24
.loc 1 47 16
ds_read_b64 v[32:33], v30
ds_read_b64 v[34:35], v30 offset:512
.loc 1 49 30
ds_read_b64 v[36:37], v31
ds_read_b64 v[30:31], v31 offset:512
.loc 1 49 17
s_waitcnt lgkmcnt(1)
v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[36:37], v[32:33], v[12:15]
.loc 1 49 30
s_add_i32 s18, s16, 0x1020
.loc 1 45 5
s_cmp_lt_i32 s22, s17
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[30:31], v[32:33], v[8:11]
v_mfma_f32_16x16x32_fp8_fp8 v[4:7], v[36:37], v[34:35], v[4:7]
v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[30:31], v[34:35], v[0:3]
.loc 1 45 5
s_cbranch_scc1 .LBB0_2
s_branch .LBB0_4
.LBB0_3:
.loc 1 0 5
v_mov_b32_e32 v3, 0
s_movk_i32 s18, 0x1020
v_mov_b32_e32 v2, v3
v_mov_b32_e32 v1, v3
v_mov_b32_e32 v0, v3
v_mov_b32_e32 v7, v3
v_mov_b32_e32 v6, v3
v_mov_b32_e32 v5, v3
v_mov_b32_e32 v4, v3
v_mov_b32_e32 v11, v3
v_mov_b32_e32 v10, v3
v_mov_b32_e32 v9, v3
v_mov_b32_e32 v8, v3
v_mov_b32_e32 v15, v3
v_mov_b32_e32 v14, v3
v_mov_b32_e32 v13, v3
v_mov_b32_e32 v12, v3
.LBB0_4:
.loc 1 45 5
s_add_i32 s15, s15, 31
s_cmp_lt_i32 s15, 32
.loc 1 47 16
s_waitcnt vmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_6
.loc 1 49 30
s_and_b32 s0, s7, 0x100
.loc 1 47 16
v_and_b32_e32 v22, 0x400, v20
v_and_b32_e32 v19, 24, v19
s_movk_i32 s1, 0xe0
.loc 1 49 30
s_add_i32 s0, s0, s18
.loc 1 47 16
v_and_or_b32 v23, v18, s1, v19
.loc 1 49 30
v_lshrrev_b32_e32 v24, 7, v22
v_add_u32_e32 v18, s0, v22
v_add3_u32 v18, v18, v23, v24
ds_read2st64_b64 v[18:21], v18 offset1:1
.loc 1 47 16
s_lshl1_add_u32 s0, s6, s16
v_add_u32_e32 v22, s0, v22
v_add3_u32 v22, v22, v23, v24
ds_read2st64_b64 v[22:25], v22 offset1:1
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_fp8_fp8 v[4:7], v[18:19], v[24:25], v[4:7]
v_mfma_f32_16x16x32_fp8_fp8 v[12:15], v[18:19], v[22:23], v[12:15]
v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[20:21], v[22:23], v[8:11]
v_mfma_f32_16x16x32_fp8_fp8 v[0:3], v[20:21], v[24:25], v[0:3]
.LBB0_6:
.loc 1 42 45
s_lshr_b32 s0, s6, 3
v_and_or_b32 v16, v16, 15, s0
.loc 1 50 14
s_mul_i32 s0, s14, s4
s_add_i32 s0, s0, s5
.loc 1 42 45
v_or_b32_e32 v18, 32, v16
.loc 1 50 14
v_mul_lo_u32 v16, v16, s14
v_and_or_b32 v17, v17, 28, s0
v_mul_lo_u32 v18, v18, s14
v_or_b32_e32 v19, 32, v17
.loc 1 50 5
s_and_b32 s13, s13, 0xffff
s_mov_b32 s15, 0x27000
s_mov_b32 s14, 0x7ffffffe
v_add_lshl_u32 v20, v17, v16, 2
buffer_store_dwordx4 v[12:15], v20, s[12:15], 0 offen
s_nop 1
v_add_lshl_u32 v12, v19, v16, 2
buffer_store_dwordx4 v[8:11], v12, s[12:15], 0 offen
s_nop 1
v_add_lshl_u32 v8, v17, v18, 2
buffer_store_dwordx4 v[4:7], v8, s[12:15], 0 offen
s_nop 1
v_add_lshl_u32 v4, v19, v18, 2
buffer_store_dwordx4 v[0:3], v4, s[12:15], 0 offen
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
.amdhsa_next_free_vgpr 38
.amdhsa_next_free_sgpr 25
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
.set .Lmatmul.numbered_sgpr, 25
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
    .sgpr_count:     31
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     38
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
