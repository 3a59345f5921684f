; Compiled by Triton 3.9.0. Shared bytes: 16832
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
v_lshrrev_b32_e32 v1, 1, v0
.loc 1 49 30
v_readfirstlane_b32 s2, v16
.loc 1 50 5
s_bfe_u32 s19, s2, 0x20006
.loc 1 42 45
s_lshl_b32 s5, s19, 6
v_and_b32_e32 v1, 30, v1
s_bfe_u32 s23, s2, 0x10006
s_and_b32 s6, s5, 0x80
.loc 1 43 13
v_and_b32_e32 v10, 32, v0
.loc 1 42 45
s_lshr_b32 s24, s6, 2
v_or_b32_e32 v2, s23, v1
v_lshlrev_b32_e32 v5, 3, v16
.loc 1 43 13
v_and_b32_e32 v3, 8, v0
v_lshrrev_b32_e32 v6, 2, v0
v_lshrrev_b32_e32 v0, 1, v10
.loc 1 42 21
s_lshl_b32 s4, s16, 6
.loc 1 42 45
v_or_b32_e32 v7, s24, v2
.loc 1 43 13
v_and_b32_e32 v2, 24, v5
v_and_b32_e32 v6, 4, v6
v_or_b32_e32 v8, v3, v0
v_or3_b32 v11, v8, v6, s19
.loc 1 47 24
s_mul_i32 s16, s15, s4
v_mad_u64_u32 v[8:9], s[2:3], v7, s15, v[2:3]
.loc 1 42 45
v_and_b32_e32 v4, 56, v5
.loc 1 42 63
s_lshl_b32 s7, s17, 6
.loc 1 47 16
s_mul_i32 s17, s19, 0x420
v_add_lshl_u32 v7, v8, s16, 1
v_bfrev_b32_e32 v12, 1
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s15, v2
s_mov_b64 s[0:1], s[10:11]
.loc 1 47 16
s_and_b32 s9, s9, 0xffff
s_mov_b32 s11, 0x27000
s_mov_b32 s10, 0x7ffffffe
v_cndmask_b32_e32 v7, v12, v7, vcc
s_mov_b32 m0, s17
.loc 1 49 38
v_mad_u64_u32 v[8:9], s[2:3], v11, s14, v[4:5]
.loc 1 47 16
buffer_load_dwordx4 v7, s[8:11], 0 offen lds
.loc 1 49 30
v_add_lshl_u32 v7, v8, s7, 1
.loc 1 45 5
v_cmp_gt_i32_e32 vcc, s15, v11
.loc 1 49 30
s_and_b32 s1, s1, 0xffff
s_mov_b32 s2, s10
s_mov_b32 s3, s11
s_add_i32 m0, s17, 0x20e0
v_cndmask_b32_e32 v7, v12, v7, vcc
buffer_load_dwordx4 v7, s[0:3], 0 offen lds
.loc 1 42 45
s_and_b32 s21, s5, 64
.loc 1 45 5
s_sub_i32 s18, s15, 32
.loc 1 47 16
s_mov_b32 s16, 0
.loc 1 45 5
s_cmp_gt_i32 s18, 0
v_lshlrev_b32_e32 v7, 8, v16
v_lshlrev_b32_e32 v18, 4, v10
s_cbranch_scc1 .LBB0_2
.loc 1 49 30
v_and_b32_e32 v19, 0xc00, v7
s_lshr_b32 s20, s21, 1
v_and_b32_e32 v20, 0x98, v5
v_lshrrev_b32_e32 v21, 5, v19
s_mov_b64 s[2:3], 0
v_mov_b32_e32 v24, s20
s_branch .LBB0_3
.LBB0_2:
.loc 1 0 30
s_mov_b64 s[2:3], -1
.LBB0_3:
s_and_b64 s[2:3], s[2:3], exec
s_cselect_b32 s2, 1, 0
s_cmp_lg_u32 s2, 1
v_lshlrev_b32_e32 v22, 5, v16
v_and_b32_e32 v17, 48, v16
v_lshlrev_b32_e32 v23, 10, v16
s_cbranch_scc1 .LBB0_7
.loc 1 45 5
v_add3_u32 v0, v0, v3, v6
v_add3_u32 v27, v0, s19, 32
v_mul_lo_u32 v0, s14, v27
s_add_i32 s2, s4, s24
v_add_u32_e32 v0, s7, v0
s_add_i32 s23, s23, s2
v_add_lshl_u32 v28, v0, v4, 1
v_add_u32_e32 v0, s23, v1
v_and_b32_e32 v25, 0x400, v23
v_and_b32_e32 v19, 0xc00, v7
v_mad_u64_u32 v[0:1], s[2:3], s15, v0, v[2:3]
v_mov_b32_e32 v4, 0
v_and_b32_e32 v24, 0x1c0, v22
s_lshl_b32 s20, s6, 2
v_lshrrev_b32_e32 v26, 5, v25
v_and_b32_e32 v20, 0x98, v5
s_lshr_b32 s21, s21, 1
v_lshrrev_b32_e32 v21, 5, v19
s_lshl_b32 s22, s14, 6
v_lshl_add_u32 v29, v0, 1, 64
s_movk_i32 s19, 0x20e0
v_or_b32_e32 v30, 32, v2
v_bfrev_b32_e32 v31, 1
s_mov_b32 s2, s10
s_mov_b32 s3, s11
s_mov_b32 s23, 0
v_mov_b32_e32 v5, v4
v_mov_b32_e32 v6, v4
v_mov_b32_e32 v7, v4
v_mov_b32_e32 v12, v4
v_mov_b32_e32 v13, v4
v_mov_b32_e32 v14, v4
v_mov_b32_e32 v15, v4
v_mov_b32_e32 v8, v4
v_mov_b32_e32 v9, v4
v_mov_b32_e32 v10, v4
v_mov_b32_e32 v11, v4
v_mov_b32_e32 v0, v4
v_mov_b32_e32 v1, v4
v_mov_b32_e32 v2, v4
v_mov_b32_e32 v3, v4
s_mov_b32 s24, 0
.LBB0_5:
.loc 1 0 5
s_mov_b32 s25, s16
.loc 1 45 5
s_add_i32 s16, s23, 1
s_cmp_lt_i32 s16, 2
s_cselect_b32 s23, s16, 0
.loc 1 47 16
s_lshl_b32 s16, s23, 11
s_lshr_b32 s26, s16, 5
s_add_i32 s26, s26, s16
.loc 1 46 13
v_add_u32_e32 v32, s24, v30
.loc 1 47 16
s_lshl1_add_u32 s16, s26, 0
v_add_u32_e32 v33, s24, v27
.loc 1 47 60
v_cmp_gt_i32_e32 vcc, s15, v32
.loc 1 47 16
s_add_i32 s26, s16, s17
s_mov_b32 m0, s26
v_cndmask_b32_e32 v32, v31, v29, vcc
.loc 1 49 49
v_cmp_gt_i32_e32 vcc, s15, v33
.loc 1 47 16
s_waitcnt vmcnt(0)
s_barrier
.loc 1 49 30
v_cndmask_b32_e32 v33, v31, v28, vcc
.loc 1 47 16
buffer_load_dwordx4 v32, s[8:11], 0 offen lds
.loc 1 49 30
s_add_i32 m0, s26, 0x20e0
.loc 1 47 16
s_add_i32 s25, s25, s20
.loc 1 49 30
buffer_load_dwordx4 v33, s[0:3], 0 offen lds
s_add_i32 s19, s21, s19
.loc 1 47 16
v_add3_u32 v32, s25, v24, v17
.loc 1 49 30
v_add3_u32 v33, s19, v18, v19
.loc 1 47 16
v_add3_u32 v32, v32, v25, v26
.loc 1 49 30
v_add3_u32 v33, v33, v20, v21
.loc 1 47 16
ds_read_b128 v[34:37], v32
ds_read_b128 v[38:41], v32 offset:2112
.loc 1 49 30
ds_read_b64_tr_b16 v[42:43], v33
ds_read_b64_tr_b16 v[44:45], v33 offset:256
ds_read_b64_tr_b16 v[48:49], v33 offset:320
ds_read_b64_tr_b16 v[46:47], v33 offset:64
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_mfma_f32_16x16x32_bf16 v[4:7], v[42:45], v[34:37], v[4:7]
.loc 1 45 5
s_add_i32 s24, s24, 32
.loc 1 49 30
s_add_i32 s19, s16, 0x20e0
.loc 1 45 5
v_add_u32_e32 v28, s22, v28
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_bf16 v[12:15], v[46:49], v[34:37], v[12:15]
.loc 1 45 5
v_add_u32_e32 v29, 64, v29
s_cmp_lt_i32 s24, s18
.loc 1 49 17
v_mfma_f32_16x16x32_bf16 v[8:11], v[42:45], v[38:41], v[8:11]
v_mfma_f32_16x16x32_bf16 v[0:3], v[46:49], v[38:41], v[0:3]
.loc 1 45 5
s_cbranch_scc1 .LBB0_5
.loc 1 0 5
v_mov_b32_e32 v24, s21
s_branch .LBB0_8
.LBB0_7:
v_mov_b32_e32 v3, 0
s_movk_i32 s19, 0x20e0
v_mov_b32_e32 v2, v3
v_mov_b32_e32 v1, v3
v_mov_b32_e32 v0, v3
v_mov_b32_e32 v11, v3
v_mov_b32_e32 v10, v3
v_mov_b32_e32 v9, v3
v_mov_b32_e32 v8, v3
v_mov_b32_e32 v15, v3
v_mov_b32_e32 v14, v3
v_mov_b32_e32 v13, v3
v_mov_b32_e32 v12, v3
v_mov_b32_e32 v7, v3
v_mov_b32_e32 v6, v3
v_mov_b32_e32 v5, v3
v_mov_b32_e32 v4, v3
.LBB0_8:
.loc 1 45 5
s_add_i32 s15, s15, 31
s_cmp_gt_i32 s15, 31
.loc 1 47 16
s_waitcnt vmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_10
.loc 1 0 17
s_mov_b64 s[0:1], 0
s_and_b64 s[0:1], s[0:1], exec
s_cselect_b32 s0, 1, 0
s_cmp_lg_u32 s0, 1
s_cbranch_scc0 .LBB0_11
s_branch .LBB0_12
.LBB0_10:
s_mov_b64 s[0:1], -1
s_and_b64 s[0:1], s[0:1], exec
s_cselect_b32 s0, 1, 0
s_cmp_lg_u32 s0, 1
s_cbranch_scc1 .LBB0_12
.LBB0_11:
v_add_u32_e32 v24, s19, v24
v_add3_u32 v18, v24, v18, v19
v_add3_u32 v18, v18, v20, v21
ds_read_b64_tr_b16 v[24:25], v18
ds_read_b64_tr_b16 v[26:27], v18 offset:256
ds_read_b64_tr_b16 v[30:31], v18 offset:320
ds_read_b64_tr_b16 v[28:29], v18 offset:64
.loc 1 47 16
v_and_b32_e32 v18, 0x1c0, v22
v_and_b32_e32 v19, 0x400, v23
s_lshl2_add_u32 s0, s6, s16
v_lshrrev_b32_e32 v20, 5, v19
v_add3_u32 v18, s0, v18, v17
v_add3_u32 v18, v18, v19, v20
ds_read_b128 v[20:23], v18
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_bf16 v[4:7], v[24:27], v[20:23], v[4:7]
v_mfma_f32_16x16x32_bf16 v[12:15], v[28:31], v[20:23], v[12:15]
.loc 1 47 16
ds_read_b128 v[18:21], v18 offset:2112
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_16x16x32_bf16 v[8:11], v[24:27], v[18:21], v[8:11]
v_mfma_f32_16x16x32_bf16 v[0:3], v[28:31], v[18:21], v[0:3]
.LBB0_12:
.loc 1 42 45
s_lshr_b32 s0, s6, 3
v_or_b32_e32 v17, s5, v17
v_and_or_b32 v16, v16, 15, s0
.loc 1 50 14
s_mul_i32 s0, s14, s4
.loc 1 42 45
v_lshrrev_b32_e32 v17, 2, v17
.loc 1 50 14
s_add_i32 s0, s0, s7
.loc 1 42 45
v_or_b32_e32 v18, 32, v16
.loc 1 50 14
v_mul_lo_u32 v16, v16, s14
v_and_or_b32 v19, v17, 28, s0
v_mul_lo_u32 v18, v18, s14
v_or3_b32 v17, v17, s0, 32
.loc 1 50 5
s_and_b32 s13, s13, 0xffff
s_mov_b32 s15, 0x27000
s_mov_b32 s14, 0x7ffffffe
v_add_lshl_u32 v20, v19, v16, 2
buffer_store_dwordx4 v[4:7], v20, s[12:15], 0 offen
s_nop 1
v_add_lshl_u32 v4, v17, v16, 2
buffer_store_dwordx4 v[12:15], v4, s[12:15], 0 offen
v_add_lshl_u32 v4, v19, v18, 2
buffer_store_dwordx4 v[8:11], v4, s[12:15], 0 offen
v_add_lshl_u32 v4, v17, v18, 2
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
.amdhsa_next_free_vgpr 50
.amdhsa_next_free_sgpr 27
.amdhsa_accum_offset 52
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
.set .Lmatmul.num_vgpr, 50
.set .Lmatmul.num_agpr, 0
.set .Lmatmul.numbered_sgpr, 27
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
    .sgpr_count:     33
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     50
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
