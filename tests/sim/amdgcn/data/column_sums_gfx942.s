; Compiled by Triton 3.9.0. Shared bytes: 1024
 .amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
.amdhsa_code_object_version 5
.text
.globl column_sums
.p2align 8
.type column_sums,@function
column_sums:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 40 0 prologue_end
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
s_mov_b64 s[8:9], s[2:3]
.loc 1 44 5
v_readfirstlane_b32 s2, v0
.loc 1 41 45
v_and_b32_e32 v6, 63, v0
s_and_b32 s3, s2, 0xc0
v_or_b32_e32 v16, s3, v6
v_and_b32_e32 v1, 15, v0
.loc 1 42 17
v_lshlrev_b32_e32 v2, 2, v16
.loc 1 0 0
s_lshl_b32 s3, s12, 10
.loc 1 42 17
v_lshlrev_b32_e32 v17, 2, v1
v_and_b32_e32 v2, 0x3c0, v2
v_or3_b32 v2, v2, s3, v17
.loc 1 42 9
s_and_b32 s9, s9, 0xffff
s_mov_b32 s11, 0x27000
s_mov_b32 s10, 0x7ffffffe
v_lshlrev_b32_e32 v2, 2, v2
buffer_load_dwordx4 v[2:5], v2, s[8:11], 0 offen
.file 2 "standard.py"
.loc 2 314 12
v_lshlrev_b32_e32 v18, 2, v6
v_lshlrev_b32_e32 v7, 4, v0
v_lshlrev_b32_e32 v8, 5, v0
v_lshlrev_b32_e32 v9, 2, v0
v_xor_b32_e32 v23, 0x80, v18
v_and_b32_e32 v15, 0x70, v7
v_and_b32_e32 v19, 0x100, v8
v_and_b32_e32 v11, 0x300, v8
v_and_b32_e32 v20, 0x80, v9
.loc 1 43 5
v_lshlrev_b32_e32 v10, 1, v0
.loc 2 314 12
v_xor_b32_e32 v24, 64, v18
.loc 1 43 5
v_and_b32_e32 v22, 0x7c, v10
.loc 2 314 12
v_add_u32_e32 v25, 0, v11
s_lshl_b32 s8, s2, 3
.loc 1 44 5
s_lshr_b32 s3, s2, 6
.loc 2 314 12
s_and_b32 s2, s2, 0x80
s_and_b32 s8, s8, 0x200
s_or_b32 s2, s2, s8
v_add3_u32 v20, v25, v20, v15
v_add3_u32 v15, s2, v19, v15
.loc 1 43 5
v_bfe_i32 v14, v0, 0, 1
v_lshlrev_b32_e32 v21, 3, v1
v_add_u32_e32 v19, 0, v21
s_and_b32 s5, s5, 0xffff
s_cmp_eq_u32 s3, 0
s_cselect_b64 vcc, -1, 0
s_mov_b64 s[0:1], s[6:7]
s_mov_b32 s6, s10
s_mov_b32 s7, s11
.loc 1 44 5
v_and_or_b32 v0, v0, 48, s3
.loc 2 314 12
s_waitcnt vmcnt(0)
ds_bpermute_b32 v6, v23, v2
ds_bpermute_b32 v7, v23, v3
ds_bpermute_b32 v8, v23, v4
ds_bpermute_b32 v9, v23, v5
.loc 2 287 12
s_waitcnt lgkmcnt(2)
v_pk_add_f32 v[6:7], v[2:3], v[6:7]
.loc 2 314 12
ds_bpermute_b32 v10, v24, v6
.loc 2 287 12
s_waitcnt lgkmcnt(1)
v_pk_add_f32 v[8:9], v[4:5], v[8:9]
.loc 2 314 12
ds_bpermute_b32 v11, v24, v7
ds_bpermute_b32 v12, v24, v8
ds_bpermute_b32 v13, v24, v9
.loc 2 196 12
v_max_f32_e32 v3, v3, v3
v_max_f32_e32 v2, v2, v2
.loc 2 287 12
s_waitcnt lgkmcnt(2)
v_pk_add_f32 v[6:7], v[6:7], v[10:11]
.loc 1 43 5
v_and_b32_e32 v10, 0xc0, v14
.loc 2 287 12
s_waitcnt lgkmcnt(0)
v_pk_add_f32 v[8:9], v[8:9], v[12:13]
.loc 2 314 12
ds_write_b128 v15, v[6:9]
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b128 v[6:9], v20
.loc 1 43 5
v_xad_u32 v20, v21, 64, 0
v_xad_u32 v21, v10, v22, 0
s_waitcnt lgkmcnt(0)
s_barrier
.loc 2 314 12
ds_bpermute_b32 v10, v23, v6
ds_bpermute_b32 v11, v23, v8
ds_bpermute_b32 v12, v23, v7
ds_bpermute_b32 v13, v23, v9
.loc 2 287 12
v_mov_b32_e32 v14, v6
v_mov_b32_e32 v15, v8
v_mov_b32_e32 v8, v7
s_waitcnt lgkmcnt(2)
v_pk_add_f32 v[6:7], v[14:15], v[10:11]
s_waitcnt lgkmcnt(0)
v_pk_add_f32 v[8:9], v[8:9], v[12:13]
.loc 2 314 12
ds_bpermute_b32 v10, v24, v6
ds_bpermute_b32 v11, v24, v7
ds_bpermute_b32 v12, v24, v8
ds_bpermute_b32 v13, v24, v9
.loc 1 43 5
s_waitcnt lgkmcnt(0)
.loc 2 196 12
v_max_f32_e32 v2, v2, v3
.loc 2 287 12
v_pk_add_f32 v[6:7], v[6:7], v[10:11]
.loc 2 196 12
v_max3_f32 v2, v2, v4, v5
.loc 2 287 12
v_pk_add_f32 v[8:9], v[8:9], v[12:13]
.loc 1 43 5
ds_write_b64 v19, v[6:7]
ds_write_b64 v20, v[8:9] offset:128
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v7, v21
v_bfrev_b32_e32 v6, 1
v_cndmask_b32_e32 v6, v6, v18, vcc
s_waitcnt lgkmcnt(0)
s_barrier
buffer_wbl2 sc1
s_waitcnt vmcnt(0)
buffer_atomic_add_f32 v7, v6, s[4:7], 0 offen
.loc 2 216 16
v_mov_b32_dpp v3, v2 row_ror:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 196 12
v_max_f32_e32 v3, v3, v3
v_max_f32_e32 v2, v2, v3
.loc 1 43 5
s_waitcnt vmcnt(0)
buffer_inv sc1
.loc 2 216 16
v_mov_b32_dpp v3, v2 row_half_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 1 43 5
s_barrier
.loc 2 216 16
s_nop 0
v_mov_b32_dpp v3, v3 quad_perm:[3,2,1,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 196 12
v_max_f32_e32 v3, v3, v3
v_max_f32_e32 v2, v2, v3
.loc 1 44 5
s_barrier
.loc 2 216 16
s_nop 0
v_mov_b32_dpp v3, v2 quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 196 12
v_max_f32_e32 v3, v3, v3
v_max_f32_e32 v2, v2, v3
.loc 1 44 5
v_cmp_eq_u32_e32 vcc, 0, v0
.loc 2 216 16
s_nop 0
v_mov_b32_dpp v3, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
.loc 2 196 12
v_max_f32_e32 v3, v3, v3
v_max_f32_e32 v2, v2, v3
.loc 1 44 33
v_cvt_i32_f32_e32 v2, v2
.loc 1 44 5
v_lshrrev_b32_e32 v3, 2, v16
v_and_b32_e32 v3, 60, v3
v_add_u32_e32 v3, 0, v3
ds_write_b32 v3, v2
v_add_u32_e32 v2, 0, v17
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b32 v2, v2
s_waitcnt lgkmcnt(0)
s_barrier
s_and_saveexec_b64 s[2:3], vcc
s_cbranch_execz .LBB0_2
.loc 1 0 5
v_lshl_or_b32 v0, s12, 4, v1
v_ashrrev_i32_e32 v1, 31, v0
v_lshl_add_u64 v[0:1], v[0:1], 2, s[0:1]
.loc 1 44 5
buffer_wbl2 sc1
s_waitcnt vmcnt(0)
global_atomic_smax v[0:1], v2, off
s_waitcnt vmcnt(0)
buffer_inv sc1
.LBB0_2:
.loc 1 0 5
s_or_b64 exec, exec, s[2:3]
.loc 1 44 5
s_barrier
.loc 1 40 1
s_endpgm
.Lfunc_end0:
.size column_sums, .Lfunc_end0-column_sums
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel column_sums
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
.amdhsa_next_free_vgpr 26
.amdhsa_next_free_sgpr 13
.amdhsa_accum_offset 28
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
.set .Lcolumn_sums.num_vgpr, 26
.set .Lcolumn_sums.num_agpr, 0
.set .Lcolumn_sums.numbered_sgpr, 13
.set .Lcolumn_sums.num_named_barrier, 0
.set .Lcolumn_sums.private_seg_size, 0
.set .Lcolumn_sums.uses_vcc, 1
.set .Lcolumn_sums.uses_flat_scratch, 0
.set .Lcolumn_sums.has_dyn_sized_stack, 0
.set .Lcolumn_sums.has_recursion, 0
.set .Lcolumn_sums.has_indirect_call, 0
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
    .name:           column_sums
    .private_segment_fixed_size: 0
    .sgpr_count:     19
    .sgpr_spill_count: 0
    .symbol:         column_sums.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     26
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
