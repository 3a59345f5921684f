; Compiled by Triton 3.9.0. Shared bytes: 8288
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
s_lshl_b32 s2, s16, 6
.loc 1 49 30
v_readfirstlane_b32 s0, v22
.loc 1 50 5
s_bfe_u32 s0, s0, 0x20006
.loc 1 42 45
v_and_b32_e32 v24, 63, v0
s_lshl_b32 s16, s0, 6
v_or_b32_e32 v0, s16, v24
v_lshrrev_b32_e32 v4, 2, v0
v_and_b32_e32 v5, 62, v4
.loc 1 42 21
v_or_b32_e32 v1, s2, v5
.loc 1 43 13
v_lshlrev_b32_e32 v0, 2, v22
v_and_b32_e32 v0, 28, v0
.loc 1 47 28
v_mul_lo_u32 v2, v1, s15
.loc 1 47 24
v_ashrrev_i32_e32 v3, 31, v2
v_mov_b32_e32 v1, 0
.loc 1 47 60
v_cmp_le_i32_e32 vcc, s15, v0
.loc 1 47 16
s_lshl_b32 s6, s0, 8
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
v_lshl_add_u32 v6, v24, 2, s6
ds_write_b32 v6, v1
.loc 1 0 16
s_or_saveexec_b64 s[0:1], s[0:1]
v_lshl_add_u64 v[16:17], s[8:9], 0, v[2:3]
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_4
.loc 1 47 24
v_lshl_add_u64 v[2:3], v[16:17], 0, v[0:1]
.loc 1 47 16
s_mov_b32 m0, s6
s_nop 0
global_load_lds_dword v[2:3], off
.LBB0_4:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
v_or_b32_e32 v4, 1, v4
.loc 1 42 21
v_or_b32_e32 v2, s2, v4
.loc 1 47 28
v_mul_lo_u32 v2, v2, s15
.loc 1 47 24
v_ashrrev_i32_e32 v3, 31, v2
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_6
v_lshl_add_u32 v1, v24, 2, s6
v_mov_b32_e32 v6, 0
ds_write_b32 v1, v6 offset:1040
s_or_saveexec_b64 s[0:1], s[0:1]
v_lshl_add_u64 v[18:19], s[8:9], 0, v[2:3]
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_8
s_branch .LBB0_7
.LBB0_6:
.loc 1 0 16
s_or_saveexec_b64 s[0:1], s[0:1]
v_lshl_add_u64 v[18:19], s[8:9], 0, v[2:3]
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_8
.LBB0_7:
.loc 1 47 24
v_lshl_add_u64 v[2:3], v[18:19], 0, v[0:1]
.loc 1 47 16
s_add_i32 m0, s6, 0x410
s_nop 0
global_load_lds_dword v[2:3], off
.LBB0_8:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_12
v_lshl_add_u32 v1, v24, 2, s6
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:4144
s_or_saveexec_b64 s[0:1], s[0:1]
s_lshl_b32 s3, s17, 6
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execnz .LBB0_13
.LBB0_10:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_14
.LBB0_11:
v_lshl_add_u32 v1, v24, 2, s6
v_mov_b32_e32 v2, 0
ds_write_b32 v1, v2 offset:5184
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execnz .LBB0_15
s_branch .LBB0_16
.LBB0_12:
.loc 1 0 30
s_or_saveexec_b64 s[0:1], s[0:1]
s_lshl_b32 s3, s17, 6
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_10
.LBB0_13:
.loc 1 42 63
v_or_b32_e32 v1, s3, v5
.loc 1 48 62
v_mad_u64_u32 v[2:3], s[4:5], v1, s15, v[0:1]
.loc 1 49 38
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[2:3], s[10:11], 0, v[2:3]
.loc 1 49 30
s_add_i32 m0, s6, 0x1030
s_nop 0
global_load_lds_dword v[2:3], off
s_or_b64 exec, exec, s[0:1]
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execnz .LBB0_11
.LBB0_14:
.loc 1 0 30
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_16
.LBB0_15:
.loc 1 42 63
v_or_b32_e32 v1, s3, v4
.loc 1 48 62
v_mad_u64_u32 v[2:3], s[4:5], v1, s15, v[0:1]
.loc 1 49 38
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[2:3], s[10:11], 0, v[2:3]
.loc 1 49 30
s_add_i32 m0, s6, 0x1440
s_nop 0
global_load_lds_dword v[2:3], off
.LBB0_16:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 42 45
s_and_b32 s4, s16, 0x80
v_and_b32_e32 v23, 32, v22
s_and_b32 s5, s16, 64
.loc 1 45 5
s_sub_i32 s7, s15, 32
v_mov_b32_e32 v28, 0
s_cmp_lt_i32 s7, 1
v_lshlrev_b32_e32 v26, 4, v22
v_lshlrev_b32_e32 v27, 10, v22
v_lshrrev_b32_e32 v25, 1, v23
s_cbranch_scc1 .LBB0_35
.loc 1 0 5
v_and_b32_e32 v1, 0x400, v27
s_movk_i32 s0, 0x1e0
v_and_or_b32 v29, v26, s0, v1
v_lshrrev_b32_e32 v30, 6, v1
.loc 1 45 5
v_add_u32_e32 v1, s16, v24
v_lshrrev_b32_e32 v1, 2, v1
v_and_b32_e32 v1, 0x7e, v1
v_add_u32_e32 v1, s3, v1
v_mul_lo_u32 v1, s15, v1
v_add3_u32 v31, v1, v0, 32
v_add_u32_e32 v1, s3, v4
v_mul_lo_u32 v1, s15, v1
s_lshl_b32 s8, s4, 2
s_lshl_b32 s9, s5, 3
v_add3_u32 v32, v1, v0, 32
s_mov_b32 s20, 0
s_movk_i32 s19, 0x1030
v_or_b32_e32 v33, 32, v0
v_mov_b32_e32 v1, 0
v_mov_b32_e32 v2, 0
v_mov_b32_e32 v3, 0
v_mov_b32_e32 v4, 0
v_mov_b32_e32 v5, 0
v_mov_b32_e32 v6, 0
v_mov_b32_e32 v7, 0
v_mov_b32_e32 v8, 0
v_mov_b32_e32 v9, 0
v_mov_b32_e32 v10, 0
v_mov_b32_e32 v11, 0
v_mov_b32_e32 v12, 0
v_mov_b32_e32 v13, 0
v_mov_b32_e32 v14, 0
v_mov_b32_e32 v15, 0
s_mov_b32 s17, 0
v_mov_b32_e32 v0, 0
s_mov_b32 s18, 0
s_branch .LBB0_19
.LBB0_18:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
v_add3_u32 v20, s19, v29, v25
v_add3_u32 v20, v20, s9, v30
ds_read_b128 v[40:43], v20
s_add_i32 s0, s16, 0x1030
.loc 1 45 5
s_add_i32 s18, s18, 32
s_cmp_lt_i32 s18, s7
s_mov_b32 s19, s0
s_mov_b32 s20, s16
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_i32_32x32x32_i8 v[0:15], v[40:43], v[36:39], v[0:15]
.loc 1 45 5
s_cbranch_scc0 .LBB0_36
.LBB0_19:
s_add_i32 s0, s17, 1
s_cmp_lt_i32 s0, 2
s_cselect_b32 s17, s0, 0
.loc 1 47 16
s_lshl_b32 s0, s17, 11
s_lshr_b32 s1, s0, 6
s_add_i32 s16, s1, s0
.loc 1 47 24
v_add_u32_e32 v20, s18, v33
.loc 1 47 16
s_add_i32 s21, s16, s6
.loc 1 47 60
v_cmp_le_i32_e32 vcc, s15, v20
v_lshl_add_u32 v34, v24, 2, s21
.loc 1 47 16
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_23
ds_write_b32 v34, v28
s_or_saveexec_b64 s[0:1], s[0:1]
v_ashrrev_i32_e32 v21, 31, v20
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execnz .LBB0_24
.LBB0_21:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_25
.LBB0_22:
ds_write_b32 v34, v28 offset:1040
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execnz .LBB0_26
s_branch .LBB0_27
.LBB0_23:
.loc 1 0 16
s_or_saveexec_b64 s[0:1], s[0:1]
v_ashrrev_i32_e32 v21, 31, v20
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execz .LBB0_21
.LBB0_24:
.loc 1 47 24
v_lshl_add_u64 v[36:37], v[16:17], 0, v[20:21]
.loc 1 47 16
s_mov_b32 m0, s21
s_nop 0
global_load_lds_dword v[36:37], off
s_or_b64 exec, exec, s[0:1]
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execnz .LBB0_22
.LBB0_25:
.loc 1 0 16
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_27
.LBB0_26:
.loc 1 47 24
v_lshl_add_u64 v[20:21], v[18:19], 0, v[20:21]
.loc 1 47 16
s_add_i32 m0, s21, 0x410
s_nop 0
global_load_lds_dword v[20:21], off
.LBB0_27:
.loc 1 0 16
s_or_b64 exec, exec, s[0:1]
.loc 1 47 16
v_add3_u32 v20, s20, v29, v25
v_add3_u32 v20, v20, s8, v30
ds_read_b128 v[36:39], v20
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_31
ds_write_b32 v34, v28 offset:4144
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execnz .LBB0_32
.LBB0_29:
.loc 1 0 30
s_or_b64 exec, exec, s[0:1]
.loc 1 49 30
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execz .LBB0_33
.LBB0_30:
ds_write_b32 v34, v28 offset:5184
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_18
s_branch .LBB0_34
.LBB0_31:
.loc 1 0 30
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_29
.LBB0_32:
.loc 1 49 38
v_add_u32_e32 v20, s18, v31
v_ashrrev_i32_e32 v21, 31, v20
v_lshl_add_u64 v[20:21], s[10:11], 0, v[20:21]
.loc 1 49 30
s_add_i32 m0, s21, 0x1030
s_nop 0
global_load_lds_dword v[20:21], off
s_or_b64 exec, exec, s[0:1]
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[0:1], exec, s[0:1]
s_cbranch_execnz .LBB0_30
.LBB0_33:
.loc 1 0 30
s_andn2_saveexec_b64 s[0:1], s[0:1]
s_cbranch_execz .LBB0_18
.LBB0_34:
.loc 1 49 38
v_add_u32_e32 v20, s18, v32
v_ashrrev_i32_e32 v21, 31, v20
v_lshl_add_u64 v[20:21], s[10:11], 0, v[20:21]
.loc 1 49 30
s_add_i32 m0, s21, 0x1440
s_nop 0
global_load_lds_dword v[20:21], off
s_branch .LBB0_18
.LBB0_35:
.loc 1 0 30
v_mov_b32_e32 v15, 0
s_mov_b32 s16, 0
s_movk_i32 s0, 0x1030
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
.LBB0_36:
.loc 1 45 5
s_add_i32 s15, s15, 31
s_cmp_lt_i32 s15, 32
.loc 1 47 16
s_waitcnt vmcnt(0) lgkmcnt(0)
s_barrier
.loc 1 49 17
s_cbranch_scc1 .LBB0_38
.loc 1 47 16
v_and_b32_e32 v16, 0x400, v27
s_movk_i32 s1, 0x1e0
v_and_or_b32 v17, v26, s1, v16
.loc 1 49 30
v_add3_u32 v18, s0, v17, v25
s_lshl_b32 s0, s5, 3
v_lshrrev_b32_e32 v16, 6, v16
v_add3_u32 v18, v18, s0, v16
ds_read_b128 v[18:21], v18
.loc 1 47 16
v_add3_u32 v17, s16, v17, v25
s_lshl_b32 s0, s4, 2
v_add3_u32 v16, v17, s0, v16
ds_read_b128 v[24:27], v16
.loc 1 49 17
s_waitcnt lgkmcnt(0)
v_mfma_i32_32x32x32_i8 v[0:15], v[18:21], v[24:27], v[0:15]
.LBB0_38:
.loc 1 42 45
v_lshrrev_b32_e32 v16, 3, v23
s_lshr_b32 s0, s5, 1
v_or_b32_e32 v16, s0, v16
s_lshr_b32 s0, s4, 2
v_and_or_b32 v17, v22, 31, s0
.loc 1 42 21
v_or_b32_e32 v17, s2, v17
.loc 1 50 18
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
.amdhsa_next_free_vgpr 44
.amdhsa_next_free_sgpr 22
.amdhsa_accum_offset 44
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
.set .Lmatmul.num_vgpr, 44
.set .Lmatmul.num_agpr, 0
.set .Lmatmul.numbered_sgpr, 22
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
    .sgpr_count:     28
    .sgpr_spill_count: 0
    .symbol:         matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     44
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
