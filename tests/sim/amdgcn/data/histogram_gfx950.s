; Compiled by Triton 3.9.0. Shared bytes: 0
 .amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
.amdhsa_code_object_version 5
.text
.globl histogram
.p2align 8
.type histogram,@function
histogram:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 35 0 prologue_end
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
.loc 1 36 34
v_readfirstlane_b32 s0, v0
.loc 1 37 5
s_and_b32 s0, s0, 0xc0
.loc 1 36 9
s_lshl_b32 s1, s12, 8
.loc 1 36 34
v_and_b32_e32 v5, 63, v0
.loc 1 36 9
s_or_b32 s0, s0, s1
v_or_b32_e32 v2, s0, v5
.loc 1 37 43
v_cmp_gt_i32_e32 vcc, s6, v2
.loc 1 37 28
v_mov_b64_e32 v[0:1], 0
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_2
.loc 1 0 28
v_ashrrev_i32_e32 v3, 31, v2
v_lshl_add_u64 v[0:1], v[2:3], 3, s[2:3]
.loc 1 37 28
global_load_dwordx2 v[0:1], v[0:1], off
.LBB0_2:
.loc 1 0 28
s_or_b64 exec, exec, s[0:1]
.loc 1 37 28
s_mov_b32 s2, 0x78787879
s_waitcnt vmcnt(0)
v_mul_hi_u32 v2, v0, s2
v_mov_b32_e32 v3, 0
v_mad_u64_u32 v[6:7], s[0:1], v1, s2, v[2:3]
v_mov_b32_e32 v2, v7
v_mov_b32_e32 v7, v3
s_mov_b32 s3, 0x78787878
v_mad_u64_u32 v[6:7], s[0:1], v0, s3, v[6:7]
v_mov_b32_e32 v6, v7
v_mov_b32_e32 v7, v3
v_lshl_add_u64 v[6:7], v[2:3], 0, v[6:7]
v_mad_u64_u32 v[6:7], s[0:1], v1, s3, v[6:7]
v_ashrrev_i32_e32 v2, 31, v1
v_mad_u64_u32 v[6:7], s[0:1], v2, s2, v[6:7]
v_mul_lo_u32 v4, v2, s3
v_mul_lo_u32 v2, v2, s2
v_add3_u32 v7, v2, v7, v4
v_ashrrev_i64 v[8:9], 3, v[6:7]
v_lshrrev_b32_e32 v2, 31, v7
v_lshl_add_u64 v[6:7], v[8:9], 0, v[2:3]
v_mad_u64_u32 v[8:9], s[0:1], v6, 17, 0
v_mov_b32_e32 v2, v9
v_mad_u64_u32 v[6:7], s[0:1], v7, 17, v[2:3]
v_sub_co_u32_e64 v0, s[0:1], v0, v8
.loc 1 37 5
v_cndmask_b32_e64 v2, 0, 1, vcc
.loc 1 37 28
s_nop 0
v_subb_co_u32_e64 v1, s[0:1], v1, v6, s[0:1]
.loc 1 37 5
v_mov_b32_e32 v6, v3
v_mov_b32_e32 v7, v3
v_add_u32_dpp v4, v2, v2 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
v_mov_b32_dpp v6, v2 row_shr:2 row_mask:0xf bank_mask:0xf
v_mov_b32_dpp v7, v2 row_shr:3 row_mask:0xf bank_mask:0xf
v_add3_u32 v4, v4, v6, v7
v_bfrev_b32_e32 v7, 0.5
.loc 1 37 19
v_lshl_add_u64 v[0:1], v[0:1], 2, s[4:5]
.loc 1 37 5
v_add_u32_dpp v4, v4, v4 row_shr:4 row_mask:0xf bank_mask:0xe
s_barrier
s_nop 0
v_add_u32_dpp v4, v4, v4 row_shr:8 row_mask:0xf bank_mask:0xc
s_nop 1
v_add_u32_dpp v4, v4, v4 row_bcast:15 row_mask:0xa bank_mask:0xf
s_nop 1
v_add_u32_dpp v4, v4, v4 row_bcast:31 row_mask:0xc bank_mask:0xf
v_cndmask_b32_e32 v4, 0, v4, vcc
v_lshl_add_u32 v6, v4, 2, -4
v_cmp_ne_u32_e32 vcc, 0, v4
v_mov_b32_e32 v4, 1
s_nop 0
v_cndmask_b32_e32 v6, v7, v6, vcc
ds_permute_b32 v4, v6, v4
ds_permute_b32 v0, v6, v0
ds_permute_b32 v1, v6, v1
v_cmp_ne_u32_e32 vcc, 0, v2
s_bcnt1_i32_b64 s0, vcc
v_cmp_gt_u32_e32 vcc, s0, v5
s_and_saveexec_b64 s[0:1], vcc
s_cbranch_execz .LBB0_11
v_mov_b32_e32 v2, v3
s_waitcnt lgkmcnt(0)
v_mov_b32_dpp v3, v1 wave_shl:1 row_mask:0xf bank_mask:0xf
v_lshl_add_u64 v[6:7], v[0:1], 0, 4
v_mov_b32_dpp v2, v0 wave_shl:1 row_mask:0xf bank_mask:0xf
v_cmp_eq_u64_e32 vcc, v[6:7], v[2:3]
s_lshr_b64 s[2:3], vcc, 1
s_and_b32 s3, s3, 0x55555555
s_and_b32 s2, s2, 0x55555555
s_sub_u32 s2, vcc_lo, s2
s_mov_b32 s4, 0x33333333
s_subb_u32 s3, vcc_hi, s3
s_mov_b32 s5, s4
s_and_b64 s[6:7], s[2:3], s[4:5]
s_lshr_b64 s[2:3], s[2:3], 2
s_and_b64 s[2:3], s[2:3], s[4:5]
s_add_u32 s2, s2, s6
s_addc_u32 s3, s3, s7
s_lshr_b64 s[4:5], s[2:3], 4
s_add_u32 s2, s4, s2
s_addc_u32 s3, s5, s3
s_and_b32 s2, s2, 0xf0f0f0f
s_and_b32 s3, s3, 0xf0f0f0f
s_mul_i32 s4, s2, 0x1010101
s_mul_hi_u32 s2, s2, 0x1010101
s_add_i32 s2, s2, s4
s_mul_i32 s3, s3, 0x1010101
s_add_i32 s2, s2, s3
s_cmp_gt_u32 s2, 0x1fffffff
s_cbranch_scc1 .LBB0_9
.loc 1 0 5
s_mov_b32 s4, 0
s_mov_b64 s[2:3], 0
.LBB0_5:
.loc 1 37 5
v_readfirstlane_b32 s6, v0
v_readfirstlane_b32 s7, v1
v_mov_b32_e32 v5, s4
s_nop 0
v_cmp_eq_u64_e64 s[6:7], s[6:7], v[0:1]
s_bcnt1_i32_b64 s5, s[6:7]
s_add_i32 s4, s4, s5
v_mov_b64_e32 v[2:3], s[6:7]
v_mov_b32_e32 v6, s5
s_or_b64 s[2:3], s[6:7], s[2:3]
s_andn2_b64 exec, exec, s[2:3]
s_cbranch_execnz .LBB0_5
.loc 1 0 5
s_or_b64 exec, exec, s[2:3]
.loc 1 37 5
v_mbcnt_lo_u32_b32 v2, v2, 0
v_mbcnt_hi_u32_b32 v2, v3, v2
v_sub_u32_e32 v3, v6, v2
v_cmp_eq_u32_e32 vcc, 0, v2
v_add_lshl_u32 v5, v2, v5, 2
v_lshlrev_b32_e32 v3, 8, v3
v_cndmask_b32_e64 v2, 0, 1, vcc
v_or3_b32 v2, v3, v2, v5
ds_permute_b32 v2, v5, v2
ds_permute_b32 v0, v5, v0
ds_permute_b32 v1, v5, v1
ds_permute_b32 v4, v5, v4
v_mov_b32_e32 v3, 1
s_waitcnt lgkmcnt(3)
v_cmp_ne_u32_sdwa vcc, v2, v3 src0_sel:BYTE_1 src1_sel:DWORD
s_cbranch_vccz .LBB0_8
s_waitcnt lgkmcnt(0)
ds_bpermute_b32 v5, v2, v4 offset:128
v_mov_b32_e32 v6, 32
v_cmp_gt_u32_sdwa vcc, v2, v6 src0_sel:BYTE_1 src1_sel:DWORD
v_mov_b32_e32 v6, 16
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v5, 0, v5, vcc
v_add_u32_e32 v4, v5, v4
ds_bpermute_b32 v5, v2, v4 offset:64
v_cmp_gt_u32_sdwa vcc, v2, v6 src0_sel:BYTE_1 src1_sel:DWORD
v_mov_b32_e32 v6, 8
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v5, 0, v5, vcc
v_add_u32_e32 v4, v4, v5
ds_bpermute_b32 v5, v2, v4 offset:32
v_cmp_gt_u32_sdwa vcc, v2, v6 src0_sel:BYTE_1 src1_sel:DWORD
v_mov_b32_e32 v6, 4
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v5, 0, v5, vcc
v_add_u32_e32 v4, v4, v5
ds_bpermute_b32 v5, v2, v4 offset:16
v_cmp_gt_u32_sdwa vcc, v2, v6 src0_sel:BYTE_1 src1_sel:DWORD
v_mov_b32_e32 v6, 2
s_waitcnt lgkmcnt(0)
v_cndmask_b32_e32 v5, 0, v5, vcc
v_add_u32_e32 v4, v4, v5
ds_bpermute_b32 v5, v2, v4 offset:8
v_cmp_gt_u32_sdwa vcc, v2, v6 src0_sel:BYTE_1 src1_sel:DWORD
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v5, 0, v5, vcc
v_add_u32_e32 v4, v4, v5
ds_bpermute_b32 v5, v2, v4 offset:4
v_cmp_gt_u32_sdwa vcc, v2, v3 src0_sel:BYTE_1 src1_sel:DWORD
s_waitcnt lgkmcnt(0)
s_nop 0
v_cndmask_b32_e32 v3, 0, v5, vcc
v_add_u32_e32 v4, v4, v3
.LBB0_8:
v_and_b32_e32 v2, 1, v2
v_cmp_eq_u32_e64 s[2:3], 1, v2
s_and_b64 exec, exec, s[2:3]
s_cbranch_execnz .LBB0_10
s_branch .LBB0_11
.LBB0_9:
.loc 1 0 5
s_mov_b64 s[2:3], -1
s_and_b64 exec, exec, s[2:3]
s_cbranch_execz .LBB0_11
.LBB0_10:
.loc 1 37 5
buffer_wbl2 sc1
s_waitcnt vmcnt(0) lgkmcnt(0)
global_atomic_add v[0:1], v4, off
s_waitcnt vmcnt(0)
buffer_inv sc1
.LBB0_11:
.loc 1 0 5
s_or_b64 exec, exec, s[0:1]
.loc 1 37 5
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 35 1
s_endpgm
.Lfunc_end0:
.size histogram, .Lfunc_end0-histogram
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel histogram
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
.amdhsa_next_free_vgpr 10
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
.set .Lhistogram.num_vgpr, 10
.set .Lhistogram.num_agpr, 0
.set .Lhistogram.numbered_sgpr, 13
.set .Lhistogram.num_named_barrier, 0
.set .Lhistogram.private_seg_size, 0
.set .Lhistogram.uses_vcc, 1
.set .Lhistogram.uses_flat_scratch, 0
.set .Lhistogram.has_dyn_sized_stack, 0
.set .Lhistogram.has_recursion, 0
.set .Lhistogram.has_indirect_call, 0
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
    .name:           histogram
    .private_segment_fixed_size: 0
    .sgpr_count:     19
    .sgpr_spill_count: 0
    .symbol:         histogram.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     10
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
