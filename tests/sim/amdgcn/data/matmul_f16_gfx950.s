; Compiled by Triton 3.9.0. Shared bytes: 16944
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
v_and_b32_e32 v22, 0x3ff, v0
.loc 1 42 21
s_lshl_b32 s4, s16, 6
.loc 1 49 30
v_readfirstlane_b32 s0, v22
.loc 1 50 5
s_bfe_u32 s7, s0, 0x20006
.loc 1 42 45
v_and_or_b32 v1, v0, 60, s7
.loc 1 43 13
v_and_b32_e32 v2, 3, v0
.loc 1 45 5
s_cmp_gt_i32 s15, 0
.loc 1 42 21
v_or_b32_e32 v1, s4, v1
.loc 1 43 13
v_lshlrev_b32_e32 v23, 3, v2
.loc 1 45 5
s_cselect_b64 s[0:1], -1, 0
s_cmp_lt_i32 s15, 1
.loc 1 42 45
v_and_b32_e32 v25, 63, v0
.loc 1 47 28
v_mul_lo_u32 v0, v1, s15
.loc 1 45 5
s_cselect_b64 s[2:3], -1, 0
.loc 1 47 60
v_cmp_le_i32_e32 vcc, s15, v23
.loc 1 47 24
v_ashrrev_i32_e32 v1, 31, v0
s_or_b64 s[2:3], s[2:3], vcc
.loc 1 47 16
s_mul_i32 s6, s7, 0x410
s_and_saveexec_b64 s[18:19], s[2:3]
s_xor_b64 s[2:3], exec, s[18:19]
s_cbranch_execz .LBB0_2
v_mov_b32_e32 v4, 0
v_lshl_add_u32 v3, v25, 4, s6
v_mov_b32_e32 v5, v4
v_mov_b32_e32 v6, v4
v_mov_b32_e32 v7, v4
ds_write_b128 v3, v[4:7] offset:8640
.LBB0_2:
.loc 1 0 16
s_or_saveexec_b64 s[2:3], s[2:3]
v_lshl_add_u64 v[16:17], v[0:1], 1, s[8:9]
s_xor_b64 exec, exec, s[2:3]
s_cbranch_execz .LBB0_4
.loc 1 47 24
v_lshlrev_b32_e32 v0, 1, v23
v_mov_b32_e32 v1, 0
v_lshl_add_u64 v[0:1], v[16:17], 0, v[0:1]
.loc 1 47 16
s_add_i32 m0, s6, 0x21c0
s_nop 0
global_load_lds_dwordx4 v[0:1], off
.LBB0_4:
.loc 1 0 16
s_or_b64 exec, exec, s[2:3]
.loc 1 42 45
s_lshl_b32 s5, s7, 6
s_and_b32 s2, s5, 0x80
.loc 1 43 13
v_lshrrev_b32_e32 v0, 2, v22
s_and_b32 s16, s7, 1
s_lshr_b32 s18, s2, 3
v_and_b32_e32 v0, 14, v0
s_or_b32 s3, s18, s16
v_or_b32_e32 v3, s3, v0
.loc 1 49 49
v_cmp_le_i32_e32 vcc, s15, v3
.loc 1 45 5
s_xor_b64 s[0:1], s[0:1], -1
.loc 1 42 45
v_lshlrev_b32_e32 v1, 3, v22
s_or_b64 s[0:1], s[0:1], vcc
.loc 1 49 30
s_mulk_i32 s7, 0x440
s_and_saveexec_b64 s[8:9], s[0:1]
s_xor_b64 s[0:1], exec, s[8:9]
s_cbranch_execz .LBB0_6
v_mov_b32_e32 v4, 0
v_lshl_add_u32 v3, v25, 4, s7
v_mov_b32_e32 v5, v4
v_mov_b32_e32 v6, v4
v_mov_b32_e32 v7, v4
ds_write_b128 v3, v[4:7]
.LBB0_6:
.loc 1 0 30
s_or_saveexec_b64 s[0:1], s[0:1]
s_lshl_b32 s3, s17, 6
v_and_b32_e32 v1, 56, v1
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_8
.loc 1 42 63
v_or_b32_e32 v4, s3, v1
.loc 1 48 17
v_mad_u64_u32 v[4:5], s[8:9], v3, s14, v[4:5]
.loc 1 49 38
v_ashrrev_i32_e32 v5, 31, v4
v_lshl_add_u64 v[4:5], v[4:5], 1, s[10:11]
.loc 1 49 30
s_mov_b32 m0, s7
s_nop 0
global_load_lds_dwordx4 v[4:5], off
.LBB0_8:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 45 5
s_sub_i32 s8, s15, 32
s_mov_b32 s9, 0
s_cmp_gt_i32 s8, 0
v_lshlrev_b32_e32 v26, 4, v22
v_lshlrev_b32_e32 v4, 8, v22
v_lshlrev_b32_e32 v3, 1, v22
s_cbranch_scc1 .LBB0_10
.loc 1 49 30
v_and_b32_e32 v28, 0x400, v4
v_and_b32_e32 v27, 0x280, v26
v_and_b32_e32 v29, 32, v3
v_lshrrev_b32_e32 v30, 4, v28
s_mov_b64 s[0:1], 0
s_branch .LBB0_11
.LBB0_10:
.loc 1 0 30
s_mov_b64 s[0:1], -1
.LBB0_11:
s_and_b32 s5, s5, 64
s_and_b64 s[0:1], s[0:1], exec
v_and_b32_e32 v24, 32, v22
s_cselect_b32 s0, 1, 0
s_cmp_lg_u32 s0, 1
v_lshlrev_b32_e32 v31, 10, v2
v_lshrrev_b32_e32 v32, 1, v24
v_lshlrev_b32_e32 v33, 4, v2
s_cbranch_scc1 .LBB0_22
.loc 1 45 5
s_add_i32 s16, s16, s18
v_add3_u32 v35, s16, v0, 32
v_and_b32_e32 v28, 0x400, v4
v_mul_lo_u32 v0, s14, v35
v_mov_b32_e32 v38, 0
v_and_b32_e32 v34, 0x1c0, v26
s_lshl_b32 s17, s2, 2
v_and_b32_e32 v27, 0x280, v26
v_and_b32_e32 v29, 32, v3
v_lshrrev_b32_e32 v30, 4, v28
v_add3_u32 v18, v0, s3, v1
s_lshl_b32 s18, s14, 5
s_mov_b32 s21, 0
s_movk_i32 s16, 0x21c0
v_or_b32_e32 v36, 32, v23
v_mov_b32_e32 v39, v38
v_mov_b32_e32 v40, v38
v_mov_b32_e32 v41, v38
s_mov_b32 s19, 0
v_mov_b32_e32 v0, v38
v_mov_b32_e32 v1, v38
v_mov_b32_e32 v2, v38
v_mov_b32_e32 v3, v38
v_mov_b32_e32 v4, v38
v_mov_b32_e32 v5, v38
v_mov_b32_e32 v6, v38
v_mov_b32_e32 v7, v38
v_mov_b32_e32 v8, v38
v_mov_b32_e32 v9, v38
v_mov_b32_e32 v10, v38
v_mov_b32_e32 v11, v38
v_mov_b32_e32 v12, v38
v_mov_b32_e32 v13, v38
v_mov_b32_e32 v14, v38
v_mov_b32_e32 v15, v38
s_mov_b32 s20, 0
s_branch .LBB0_14
.LBB0_13:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
v_add3_u32 v19, s21, v27, v29
v_add3_u32 v19, v19, v23, v28
v_add3_u32 v19, v19, s5, v30
ds_read_b64_tr_b16 v[50:51], v19
ds_read_b64_tr_b16 v[52:53], v19 offset:256
ds_read_b64_tr_b16 v[54:55], v19 offset:2176
ds_read_b64_tr_b16 v[56:57], v19 offset:2432
.loc 1 45 5
s_add_i32 s20, s20, 32
.loc 1 49 17
s_waitcnt lgkmcnt(2)
v_mfma_f32_32x32x16_f16 v[0:15], v[50:53], v[46:49], v[0:15]
.loc 1 47 16
s_add_i32 s16, s22, 0x21c0
.loc 1 45 5
v_add_u32_e32 v18, s18, v18
s_cmp_lt_i32 s20, s8
s_mov_b32 s21, s9
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[0:15], v[54:57], v[42:45], v[0:15]
.loc 1 45 5
s_cbranch_scc0 .LBB0_23
.LBB0_14:
s_add_i32 s0, s19, 1
s_cmp_lt_i32 s0, 2
s_cselect_b32 s19, s0, 0
.loc 1 47 16
s_lshl_b32 s9, s19, 11
s_lshl_b32 s23, s19, 12
s_lshr_b32 s0, s9, 5
.loc 1 46 13
v_add_u32_e32 v20, s20, v36
.loc 1 47 16
s_add_i32 s22, s23, s0
.loc 1 47 60
v_cmp_le_i32_e32 vcc, s15, v20
.loc 1 47 16
s_add_i32 s24, s22, s6
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
v_lshl_add_u32 v19, v25, 4, s24
ds_write_b128 v19, v[38:41] offset:8640
.loc 1 0 16
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_18
.loc 1 47 24
v_ashrrev_i32_e32 v21, 31, v20
v_lshl_add_u64 v[20:21], v[20:21], 1, v[16:17]
.loc 1 47 16
s_add_i32 m0, s24, 0x21c0
s_nop 0
global_load_lds_dwordx4 v[20:21], off
.LBB0_18:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_add_i32 s0, s16, s17
v_add3_u32 v20, s0, v34, v31
v_add3_u32 v20, v20, v32, v33
ds_read_b128 v[46:49], v20
ds_read_b128 v[42:45], v20 offset:32
.loc 1 49 30
s_lshr_b32 s0, s9, 3
.loc 1 47 60
v_add_u32_e32 v19, s20, v35
.loc 1 49 30
s_add_i32 s9, s23, s0
.loc 1 49 49
v_cmp_le_i32_e32 vcc, s15, v19
.loc 1 49 30
s_add_i32 s16, s9, s7
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
v_lshl_add_u32 v19, v25, 4, s16
ds_write_b128 v19, v[38:41]
.loc 1 0 30
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_13
.loc 1 49 38
v_ashrrev_i32_e32 v19, 31, v18
v_lshl_add_u64 v[20:21], v[18:19], 1, s[10:11]
.loc 1 49 30
s_mov_b32 m0, s16
s_nop 0
global_load_lds_dwordx4 v[20:21], off
s_branch .LBB0_13
.LBB0_22:
.loc 1 0 30
v_mov_b32_e32 v15, 0
s_movk_i32 s16, 0x21c0
v_mov_b32_e32 v14, v15
v_mov_b32_e32 v13, v15
v_mov_b32_e32 v12, v15
v_mov_b32_e32 v11, v15
v_mov_b32_e32 v10, v15
v_mov_b32_e32 v9, v15
v_mov_b32_e32 v8, v15
v_mov_b32_e32 v7, v15
v_mov_b32_e32 v6, v15
v_mov_b32_e32 v5, v15
v_mov_b32_e32 v4, v15
v_mov_b32_e32 v3, v15
v_mov_b32_e32 v2, v15
v_mov_b32_e32 v1, v15
v_mov_b32_e32 v0, v15
.LBB0_23:
.loc 1 49 30
v_add3_u32 v16, s9, v27, v29
v_add3_u32 v16, v16, v23, v28
v_add3_u32 v20, v16, s5, v30
.loc 1 47 16
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
.loc 1 49 30
ds_read_b64_tr_b16 v[16:17], v20
ds_read_b64_tr_b16 v[18:19], v20 offset:256
ds_read_b64_tr_b16 v[34:35], v20 offset:2176
ds_read_b64_tr_b16 v[36:37], v20 offset:2432
.loc 1 45 5
s_add_i32 s15, s15, 31
s_cmp_lt_i32 s15, 32
.loc 1 49 17
s_cbranch_scc1 .LBB0_25
.loc 1 47 16
v_and_b32_e32 v20, 0x1c0, v26
s_lshl2_add_u32 s0, s2, s16
v_add3_u32 v20, s0, v20, v31
v_add3_u32 v20, v20, v32, v33
ds_read_b128 v[26:29], v20
ds_read_b128 v[30:33], v20 offset:32
.loc 1 49 17
s_waitcnt lgkmcnt(1)
v_mfma_f32_32x32x16_f16 v[0:15], v[16:19], v[26:29], v[0:15]
s_waitcnt lgkmcnt(0)
v_mfma_f32_32x32x16_f16 v[0:15], v[34:37], v[30:33], v[0:15]
.LBB0_25:
.loc 1 42 45
s_waitcnt lgkmcnt(3)
v_lshrrev_b32_e32 v16, 3, v24
s_lshr_b32 s0, s5, 1
v_or_b32_e32 v16, s0, v16
s_lshr_b32 s0, s2, 2
v_and_or_b32 v17, v22, 31, s0
.loc 1 42 21
v_or_b32_e32 v17, s4, v17
.loc 1 50 18
s_waitcnt lgkmcnt(2)
v_mul_lo_u32 v18, v17, s14
.loc 1 42 63
v_or_b32_e32 v16, s3, v16
.loc 1 50 14
v_ashrrev_i32_e32 v19, 31, v18
v_lshl_add_u64 v[18:19], v[18:19], 2, s[12:13]
v_ashrrev_i32_e32 v17, 31, v16
v_lshl_add_u64 v[16:17], v[16:17], 2, v[18:19]
.loc 1 50 5
global_store_dwordx4 v[16:17], v[0:3], off
global_store_dwordx4 v[16:17], v[4:7], off offset:32
global_store_dwordx4 v[16:17], v[8:11], off offset:64
global_store_dwordx4 v[16:17], v[12:15], off offset:96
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
.amdhsa_next_free_vgpr 58
.amdhsa_next_free_sgpr 25
.amdhsa_accum_offset 60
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
.set .Lmatmul.num_vgpr, 58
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
    .vgpr_count:     58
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
