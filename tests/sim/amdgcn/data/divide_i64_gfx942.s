; Compiled by Triton 3.9.0. Shared bytes: 0
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
.amdhsa_code_object_version 5
.text
.globl divide
.p2align 8
.type divide,@function
divide:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 22 0 prologue_end
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
s_mov_b64 s[0:1], s[2:3]
.loc 1 23 9
v_readfirstlane_b32 s2, v0
.loc 1 26 9
s_and_b32 s2, s2, 0xc0
.loc 1 24 12
s_mov_b32 s3, 0x27000
.loc 1 23 9
v_and_or_b32 v0, v0, 63, s2
s_mov_b32 s2, 0x7ffffffe
s_mov_b64 s[8:9], s[6:7]
.loc 1 24 12
s_and_b32 s1, s1, 0xffff
v_lshlrev_b32_e32 v6, 3, v0
.loc 1 24 28
s_and_b32 s5, s5, 0xffff
s_mov_b32 s6, s2
s_mov_b32 s7, s3
.loc 1 24 12
buffer_load_dwordx2 v[0:1], v6, s[0:3], 0 offen
.loc 1 24 28
buffer_load_dwordx2 v[2:3], v6, s[4:7], 0 offen
.loc 1 26 27
s_waitcnt vmcnt(0)
v_or_b32_e32 v4, v1, v3
v_cmp_ne_u32_e32 vcc, 0, v4
s_and_saveexec_b64 s[0:1], vcc
s_xor_b64 s[2:3], exec, s[0:1]
s_cbranch_execz .LBB0_2
v_ashrrev_i32_e32 v4, 31, v3
v_mov_b32_e32 v5, v4
v_lshl_add_u64 v[2:3], v[2:3], 0, v[4:5]
v_xor_b32_e32 v5, v3, v4
v_xor_b32_e32 v7, v2, v4
v_cvt_f32_u32_e32 v2, v7
v_cvt_f32_u32_e32 v3, v5
v_sub_co_u32_e32 v14, vcc, 0, v7
v_mov_b32_e32 v11, 0
v_fmamk_f32 v2, v3, 0x4f800000, v2
v_rcp_f32_e32 v2, v2
v_subb_co_u32_e32 v15, vcc, 0, v5, vcc
v_mul_f32_e32 v2, 0x5f7ffffc, v2
v_mul_f32_e32 v3, 0x2f800000, v2
v_trunc_f32_e32 v3, v3
v_fmamk_f32 v2, v3, 0xcf800000, v2
v_cvt_u32_f32_e32 v12, v3
v_cvt_u32_f32_e32 v13, v2
v_mul_lo_u32 v8, v14, v12
v_mul_lo_u32 v9, v15, v13
v_mad_u64_u32 v[2:3], s[0:1], v14, v13, 0
v_add3_u32 v16, v3, v8, v9
v_mad_u64_u32 v[8:9], s[0:1], v13, v16, 0
v_mul_hi_u32 v10, v13, v2
v_lshl_add_u64 v[8:9], v[10:11], 0, v[8:9]
v_mad_u64_u32 v[2:3], s[0:1], v12, v2, 0
v_add_co_u32_e32 v2, vcc, v8, v2
s_nop 1
v_addc_co_u32_e32 v10, vcc, v9, v3, vcc
v_mad_u64_u32 v[2:3], s[0:1], v12, v16, 0
s_nop 0
v_addc_co_u32_e32 v3, vcc, 0, v3, vcc
v_lshl_add_u64 v[2:3], v[10:11], 0, v[2:3]
v_add_co_u32_e32 v16, vcc, v13, v2
s_nop 1
v_addc_co_u32_e32 v17, vcc, v12, v3, vcc
v_mad_u64_u32 v[2:3], s[0:1], v14, v16, 0
v_mul_lo_u32 v10, v14, v17
v_mul_lo_u32 v12, v15, v16
v_add3_u32 v14, v3, v10, v12
v_mad_u64_u32 v[12:13], s[0:1], v16, v14, 0
v_mul_hi_u32 v10, v16, v2
v_mad_u64_u32 v[8:9], s[0:1], v17, v2, 0
v_lshl_add_u64 v[2:3], v[10:11], 0, v[12:13]
v_add_co_u32_e32 v2, vcc, v2, v8
s_nop 1
v_addc_co_u32_e32 v10, vcc, v3, v9, vcc
v_mad_u64_u32 v[2:3], s[0:1], v17, v14, 0
s_nop 0
v_addc_co_u32_e32 v3, vcc, 0, v3, vcc
v_lshl_add_u64 v[2:3], v[10:11], 0, v[2:3]
v_add_co_u32_e32 v8, vcc, v16, v2
v_ashrrev_i32_e32 v2, 31, v1
s_nop 0
v_addc_co_u32_e32 v12, vcc, v17, v3, vcc
v_mov_b32_e32 v3, v2
v_lshl_add_u64 v[0:1], v[0:1], 0, v[2:3]
v_xor_b32_e32 v13, v0, v2
v_xor_b32_e32 v3, v1, v2
v_mad_u64_u32 v[0:1], s[0:1], v13, v12, 0
v_mul_hi_u32 v10, v13, v8
v_lshl_add_u64 v[0:1], v[10:11], 0, v[0:1]
v_mad_u64_u32 v[8:9], s[0:1], v3, v8, 0
v_add_co_u32_e32 v0, vcc, v0, v8
v_xor_b32_e32 v2, v2, v4
s_nop 0
v_addc_co_u32_e32 v10, vcc, v1, v9, vcc
v_mad_u64_u32 v[0:1], s[0:1], v3, v12, 0
s_nop 0
v_addc_co_u32_e32 v1, vcc, 0, v1, vcc
v_lshl_add_u64 v[0:1], v[10:11], 0, v[0:1]
v_mul_lo_u32 v10, v5, v0
v_mul_lo_u32 v11, v7, v1
v_mad_u64_u32 v[8:9], s[0:1], v7, v0, 0
v_add3_u32 v12, v9, v11, v10
v_sub_u32_e32 v9, v3, v12
v_sub_co_u32_e32 v13, vcc, v13, v8
s_nop 1
v_subb_co_u32_e64 v8, s[0:1], v9, v5, vcc
v_sub_co_u32_e64 v9, s[0:1], v13, v7
v_subb_co_u32_e32 v3, vcc, v3, v12, vcc
s_nop 0
v_subbrev_co_u32_e64 v8, s[0:1], 0, v8, s[0:1]
v_cmp_ge_u32_e64 s[0:1], v8, v5
v_cmp_ge_u32_e32 vcc, v3, v5
s_nop 0
v_cndmask_b32_e64 v10, 0, -1, s[0:1]
v_cmp_ge_u32_e64 s[0:1], v9, v7
s_nop 1
v_cndmask_b32_e64 v9, 0, -1, s[0:1]
v_cmp_eq_u32_e64 s[0:1], v8, v5
s_nop 1
v_cndmask_b32_e64 v14, v10, v9, s[0:1]
v_lshl_add_u64 v[8:9], v[0:1], 0, 2
v_lshl_add_u64 v[10:11], v[0:1], 0, 1
v_cmp_ne_u32_e64 s[0:1], 0, v14
s_nop 1
v_cndmask_b32_e64 v9, v11, v9, s[0:1]
v_cndmask_b32_e64 v11, 0, -1, vcc
v_cmp_ge_u32_e32 vcc, v13, v7
s_nop 1
v_cndmask_b32_e64 v7, 0, -1, vcc
v_cmp_eq_u32_e32 vcc, v3, v5
s_nop 1
v_cndmask_b32_e32 v3, v11, v7, vcc
v_cmp_ne_u32_e32 vcc, 0, v3
v_cndmask_b32_e64 v3, v10, v8, s[0:1]
s_nop 0
v_cndmask_b32_e32 v0, v0, v3, vcc
v_cndmask_b32_e32 v1, v1, v9, vcc
v_xor_b32_e32 v0, v0, v2
v_xor_b32_e32 v1, v1, v2
v_sub_co_u32_e32 v4, vcc, v0, v2
s_nop 1
v_subb_co_u32_e32 v5, vcc, v1, v2, vcc
.LBB0_2:
.loc 1 0 27
s_andn2_saveexec_b64 s[0:1], s[2:3]
s_cbranch_execz .LBB0_4
.loc 1 26 27
v_cvt_f32_u32_e32 v1, v2
v_sub_u32_e32 v3, 0, v2
v_mov_b32_e32 v5, 0
v_rcp_iflag_f32_e32 v1, v1
s_nop 0
v_mul_f32_e32 v1, 0x4f7ffffe, v1
v_cvt_u32_f32_e32 v1, v1
v_mul_lo_u32 v3, v3, v1
v_mul_hi_u32 v3, v1, v3
v_add_u32_e32 v1, v1, v3
v_mul_hi_u32 v1, v0, v1
v_mul_lo_u32 v3, v1, v2
v_sub_u32_e32 v0, v0, v3
v_add_u32_e32 v4, 1, v1
v_sub_u32_e32 v3, v0, v2
v_cmp_ge_u32_e32 vcc, v0, v2
s_nop 1
v_cndmask_b32_e32 v0, v0, v3, vcc
v_cndmask_b32_e32 v1, v1, v4, vcc
v_add_u32_e32 v3, 1, v1
v_cmp_ge_u32_e32 vcc, v0, v2
s_nop 1
v_cndmask_b32_e32 v4, v1, v3, vcc
.LBB0_4:
.loc 1 0 27
s_or_b64 exec, exec, s[0:1]
.loc 1 26 9
s_and_b32 s9, s9, 0xffff
s_mov_b32 s11, 0x27000
s_mov_b32 s10, 0x7ffffffe
buffer_store_dwordx2 v[4:5], v6, s[8:11], 0 offen
.loc 1 22 1
s_endpgm
.Lfunc_end0:
.size divide, .Lfunc_end0-divide
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel divide
.amdhsa_group_segment_fixed_size 0
.amdhsa_private_segment_fixed_size 0
.amdhsa_kernarg_size 40
.amdhsa_user_sgpr_count 12
.amdhsa_user_sgpr_dispatch_ptr 0
.amdhsa_user_sgpr_queue_ptr 0
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 0
.amdhsa_user_sgpr_kernarg_preload_length 10
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 0
.amdhsa_system_sgpr_workgroup_id_z 0
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 0
.amdhsa_next_free_vgpr 18
.amdhsa_next_free_sgpr 12
.amdhsa_accum_offset 20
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
.set .Ldivide.num_vgpr, 18
.set .Ldivide.num_agpr, 0
.set .Ldivide.numbered_sgpr, 12
.set .Ldivide.num_named_barrier, 0
.set .Ldivide.private_seg_size, 0
.set .Ldivide.uses_vcc, 1
.set .Ldivide.uses_flat_scratch, 0
.set .Ldivide.has_dyn_sized_stack, 0
.set .Ldivide.has_recursion, 0
.set .Ldivide.has_indirect_call, 0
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
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 40
    .max_flat_workgroup_size: 256
    .name:           divide
    .private_segment_fixed_size: 0
    .sgpr_count:     18
    .sgpr_spill_count: 0
    .symbol:         divide.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     18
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
