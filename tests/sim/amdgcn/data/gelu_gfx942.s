; Compiled by Triton 3.9.0. Shared bytes: 0
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
.amdhsa_code_object_version 5
.text
.globl gelu
.p2align 8
.type gelu,@function
gelu:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 12 0 prologue_end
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
.loc 1 13 34
v_readfirstlane_b32 s2, v0
.loc 1 15 5
s_and_b32 s2, s2, 0xc0
.loc 1 13 9
s_lshl_b32 s3, s12, 9
.loc 1 13 34
v_and_or_b32 v0, v0, 63, s2
.loc 1 13 9
v_lshl_or_b32 v0, v0, 1, s3
v_or_b32_e32 v1, 1, v0
.loc 1 14 9
v_lshlrev_b32_e32 v2, 1, v0
v_bfrev_b32_e32 v3, 1
.loc 1 14 24
v_cmp_gt_i32_e32 vcc, s6, v0
.loc 1 14 9
s_and_b32 s1, s1, 0xffff
s_mov_b32 s3, 0x27000
s_mov_b32 s2, 0x7ffffffe
v_cndmask_b32_e32 v4, v3, v2, vcc
v_lshlrev_b32_e32 v0, 1, v1
.loc 1 14 24
v_cmp_gt_i32_e32 vcc, s6, v1
.loc 1 14 9
s_nop 1
v_cndmask_b32_e32 v5, v3, v0, vcc
buffer_load_ushort v0, v4, s[0:3], 0 offen
buffer_load_ushort v2, v5, s[0:3], 0 offen
s_mov_b32 s0, 0x3f3504f3
s_waitcnt vmcnt(1)
v_lshlrev_b32_e32 v1, 16, v0
s_waitcnt vmcnt(0)
v_lshlrev_b32_e32 v0, 16, v2
.loc 1 15 43
v_pk_mul_f32 v[2:3], v[0:1], s[0:1] op_sel_hi:[1,0]
.loc 1 15 36
s_nop 0
v_cmp_nlt_f32_e64 s[0:1], |v3|, 1.0
s_and_saveexec_b64 s[2:3], s[0:1]
s_xor_b64 s[0:1], exec, s[2:3]
s_cbranch_execz .LBB0_2
.loc 1 0 36
s_mov_b32 s2, 0x378e98ab
.loc 1 15 36
v_mov_b32_e32 v6, 0xb9c68948
v_fma_f32 v6, |v3|, s2, v6
s_mov_b32 s2, 0x3b7cd369
v_fma_f32 v6, |v3|, v6, s2
s_mov_b32 s2, 0xbcc618b2
v_fma_f32 v6, |v3|, v6, s2
s_mov_b32 s2, 0x3dda74e4
v_fma_f32 v6, |v3|, v6, s2
s_mov_b32 s2, 0x3f228afd
v_fma_f32 v6, |v3|, v6, s2
s_mov_b32 s2, 0x3e03c728
v_fma_f32 v6, |v3|, v6, s2
v_fma_f32 v6, |v3|, v6, |v3|
s_mov_b32 s2, 0xbfb8aa3b
v_mul_f32_e32 v7, 0xbfb8aa3b, v6
v_fma_f32 v8, v6, s2, -v7
v_rndne_f32_e32 v9, v7
v_fmamk_f32 v8, v6, 0xb2a5705f, v8
v_sub_f32_e32 v7, v7, v9
v_add_f32_e32 v7, v7, v8
v_exp_f32_e32 v7, v7
v_cvt_i32_f32_e32 v8, v9
s_mov_b32 s2, 0x42ce8ed0
v_cmp_nlt_f32_e32 vcc, s2, v6
s_mov_b32 s2, 0xc2b17218
v_ldexp_f32 v7, v7, v8
v_cndmask_b32_e32 v7, 0, v7, vcc
v_mov_b32_e32 v8, 0x7f800000
v_cmp_ngt_f32_e32 vcc, s2, v6
s_nop 1
v_cndmask_b32_e32 v6, v8, v7, vcc
v_sub_f32_e32 v6, 1.0, v6
.LBB0_2:
.loc 1 0 36
s_andn2_saveexec_b64 s[0:1], s[0:1]
.loc 1 15 36
v_mul_f32_e32 v6, v3, v3
v_mov_b32_e32 v7, 0x3ba10414
v_fmac_f32_e32 v7, 0xba1345e1, v6
v_fmaak_f32 v7, v6, v7, 0xbcdac9b8
v_fmaak_f32 v7, v6, v7, 0x3de703be
v_fmaak_f32 v7, v6, v7, 0xbec09330
v_fmaak_f32 v6, v6, v7, 0x3e0375d0
v_fma_f32 v6, |v3|, v6, |v3|
.loc 1 0 36
s_or_b64 exec, exec, s[0:1]
.loc 1 15 36
v_cmp_nlt_f32_e64 s[0:1], |v2|, 1.0
s_and_saveexec_b64 s[2:3], s[0:1]
s_xor_b64 s[0:1], exec, s[2:3]
s_cbranch_execz .LBB0_6
.loc 1 0 36
s_mov_b32 s2, 0x378e98ab
.loc 1 15 36
v_mov_b32_e32 v7, 0xb9c68948
v_fma_f32 v7, |v2|, s2, v7
s_mov_b32 s2, 0x3b7cd369
v_fma_f32 v7, |v2|, v7, s2
s_mov_b32 s2, 0xbcc618b2
v_fma_f32 v7, |v2|, v7, s2
s_mov_b32 s2, 0x3dda74e4
v_fma_f32 v7, |v2|, v7, s2
s_mov_b32 s2, 0x3f228afd
v_fma_f32 v7, |v2|, v7, s2
s_mov_b32 s2, 0x3e03c728
v_fma_f32 v7, |v2|, v7, s2
v_fma_f32 v7, |v2|, v7, |v2|
s_mov_b32 s2, 0xbfb8aa3b
v_mul_f32_e32 v8, 0xbfb8aa3b, v7
v_fma_f32 v9, v7, s2, -v8
v_rndne_f32_e32 v10, v8
v_fmamk_f32 v9, v7, 0xb2a5705f, v9
v_sub_f32_e32 v8, v8, v10
v_add_f32_e32 v8, v8, v9
v_exp_f32_e32 v8, v8
v_cvt_i32_f32_e32 v9, v10
s_mov_b32 s2, 0x42ce8ed0
v_cmp_nlt_f32_e32 vcc, s2, v7
s_mov_b32 s2, 0xc2b17218
v_ldexp_f32 v8, v8, v9
v_cndmask_b32_e32 v8, 0, v8, vcc
v_mov_b32_e32 v9, 0x7f800000
v_cmp_ngt_f32_e32 vcc, s2, v7
s_nop 1
v_cndmask_b32_e32 v7, v9, v8, vcc
v_sub_f32_e32 v7, 1.0, v7
.LBB0_6:
.loc 1 0 36
s_andn2_saveexec_b64 s[0:1], s[0:1]
.loc 1 15 36
v_mul_f32_e32 v7, v2, v2
v_mov_b32_e32 v8, 0x3ba10414
v_fmac_f32_e32 v8, 0xba1345e1, v7
v_fmaak_f32 v8, v7, v8, 0xbcdac9b8
v_fmaak_f32 v8, v7, v8, 0x3de703be
v_fmaak_f32 v8, v7, v8, 0xbec09330
v_fmaak_f32 v7, v7, v8, 0x3e0375d0
v_fma_f32 v7, |v2|, v7, |v2|
.loc 1 0 36
s_or_b64 exec, exec, s[0:1]
.loc 1 15 36
s_brev_b32 s0, -2
v_bfi_b32 v3, s0, v6, v3
v_bfi_b32 v2, s0, v7, v2
.loc 1 15 21
v_pk_mul_f32 v[0:1], v[0:1], 0.5 op_sel_hi:[1,0]
.loc 1 15 32
v_pk_add_f32 v[2:3], v[2:3], 1.0 op_sel_hi:[1,0]
.loc 1 15 5
s_movk_i32 s0, 0x7fff
.loc 1 15 21
v_pk_mul_f32 v[0:1], v[0:1], v[2:3]
.loc 1 15 5
s_and_b32 s5, s5, 0xffff
v_bfe_u32 v2, v1, 16, 1
v_add3_u32 v2, v1, v2, s0
v_bfe_u32 v3, v0, 16, 1
v_cmp_o_f32_e32 vcc, v1, v1
v_mov_b32_e32 v1, 0x7fff
v_add3_u32 v3, v0, v3, s0
v_cndmask_b32_sdwa v2, v1, v2, vcc dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:WORD_1
v_cmp_o_f32_e32 vcc, v0, v0
s_mov_b32 s7, 0x27000
s_mov_b32 s6, 0x7ffffffe
v_cndmask_b32_sdwa v0, v1, v3, vcc dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:WORD_1
buffer_store_short v2, v4, s[4:7], 0 offen
buffer_store_short v0, v5, s[4:7], 0 offen
.loc 1 12 1
s_endpgm
.Lfunc_end0:
.size gelu, .Lfunc_end0-gelu
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel gelu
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
.amdhsa_next_free_vgpr 11
.amdhsa_next_free_sgpr 13
.amdhsa_accum_offset 12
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
.set .Lgelu.num_vgpr, 11
.set .Lgelu.num_agpr, 0
.set .Lgelu.numbered_sgpr, 13
.set .Lgelu.num_named_barrier, 0
.set .Lgelu.private_seg_size, 0
.set .Lgelu.uses_vcc, 1
.set .Lgelu.uses_flat_scratch, 0
.set .Lgelu.has_dyn_sized_stack, 0
.set .Lgelu.has_recursion, 0
.set .Lgelu.has_indirect_call, 0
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
      - .offset:         16
        .size:           4
        .value_kind:     by_value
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
    .name:           gelu
    .private_segment_fixed_size: 0
    .sgpr_count:     19
    .sgpr_spill_count: 0
    .symbol:         gelu.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     11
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
