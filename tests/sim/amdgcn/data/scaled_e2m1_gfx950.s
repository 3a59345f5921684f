; Compiled by Triton 3.9.0. Shared bytes: 4096
 .amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
.amdhsa_code_object_version 5
.text
.globl scaled_matmul
.p2align 8
.type scaled_matmul,@function
scaled_matmul:
.Lfunc_begin0:
.cfi_sections .debug_frame
.cfi_startproc
.file 1 "triton_kernels.py"
.loc 1 13 0 prologue_end
s_load_dwordx2 s[2:3], s[0:1], 0x0
s_load_dwordx8 s[4:11], s[0:1], 0x8
s_load_dwordx4 s[12:15], s[0:1], 0x28
s_waitcnt lgkmcnt(0)
s_branch .LBB0_0
.loc 1 0 0
.p2align 8
.LBB0_0:
.cfi_escape 0x0f, 0x04, 0x30, 0x36, 0xe9, 0x02
.cfi_undefined 16
s_mov_b64 s[12:13], s[6:7]
.loc 1 17 73
v_readfirstlane_b32 s6, v0
.loc 1 18 5
s_and_b32 s7, s6, 0xc0
.loc 1 14 27
v_and_or_b32 v1, v0, 63, s7
.loc 1 15 31
v_lshlrev_b32_e32 v7, 4, v1
v_and_b32_e32 v6, 3, v0
v_and_b32_e32 v16, 0xfc0, v7
.loc 1 15 27
v_mov_b32_e32 v17, 0
.loc 1 15 31
v_lshlrev_b32_e32 v2, 4, v6
.loc 1 15 27
v_lshl_add_u64 v[4:5], s[2:3], 0, v[16:17]
v_mov_b32_e32 v3, v17
v_lshl_add_u64 v[4:5], v[4:5], 0, v[2:3]
.loc 1 15 19
global_load_dwordx4 v[10:13], v[4:5], off
.loc 1 15 71
v_lshl_add_u64 v[4:5], s[4:5], 0, v[16:17]
.loc 1 16 13
s_movk_i32 s2, 0xfc
.loc 1 17 33
s_mov_b32 s15, 0x27000
s_mov_b32 s14, 0x7ffffffe
s_mov_b64 s[0:1], s[10:11]
.loc 1 15 71
v_lshl_add_u64 v[2:3], v[4:5], 0, v[2:3]
.loc 1 17 33
s_and_b32 s13, s13, 0xffff
.loc 1 16 13
v_and_or_b32 v1, v1, s2, v6
.loc 1 17 73
s_and_b32 s9, s9, 0xffff
s_mov_b32 s10, s14
s_mov_b32 s11, s15
.loc 1 15 63
global_load_dwordx4 v[20:23], v[2:3], off
.loc 1 17 33
buffer_load_ubyte v14, v1, s[12:15], 0 offen
.loc 1 17 73
buffer_load_ubyte v15, v1, s[8:11], 0 offen
.loc 1 15 31
v_and_b32_e32 v16, 31, v0
.loc 1 15 27
v_and_b32_e32 v18, 32, v0
.loc 1 15 19
v_and_b32_e32 v1, 48, v0
v_lshlrev_b32_e32 v2, 2, v0
.loc 1 17 33
v_and_b32_e32 v3, 60, v0
v_lshrrev_b32_e32 v0, 3, v0
.loc 1 15 31
s_and_b32 s2, s6, 0x80
.loc 1 15 27
s_and_b32 s3, s6, 64
.loc 1 15 19
v_lshrrev_b32_e32 v5, 1, v18
.loc 1 17 33
v_and_b32_e32 v0, 2, v0
v_lshlrev_b32_e32 v9, 1, v18
.loc 1 15 19
v_lshlrev_b32_e32 v4, 6, v16
.loc 1 17 33
s_lshr_b32 s4, s6, 7
v_and_b32_e32 v8, 60, v2
.loc 1 15 19
s_lshl_b32 s5, s2, 4
v_bitop3_b32 v2, v2, v5, 48 bitop3:0x6c
.loc 1 15 63
s_lshl_b32 s7, s3, 5
.loc 1 17 33
s_lshr_b32 s8, s3, 5
v_add3_u32 v0, 0, v0, v9
v_lshl_add_u32 v6, v6, 6, 0
.loc 1 15 19
v_or3_b32 v5, s5, v4, v2
.loc 1 15 63
v_or3_b32 v2, s7, v4, v2
.loc 1 17 33
s_or_b32 s5, s4, s8
v_add3_u32 v4, v0, s4, v8
.loc 1 17 73
s_bfe_u32 s4, s6, 0x10006
.loc 1 15 19
v_xad_u32 v1, v7, v1, 0
v_add_u32_e32 v7, 0, v5
.loc 1 15 63
v_add_u32_e32 v9, 0, v2
v_xad_u32 v2, v2, 32, 0
.loc 1 17 33
v_add3_u32 v3, v6, v3, s5
.loc 1 17 73
v_add3_u32 v0, v0, s4, v8
.loc 1 15 19
v_xad_u32 v5, v5, 32, 0
.loc 1 17 13
s_mov_b32 s4, 0xc0c0004
.loc 1 15 31
s_lshr_b32 s2, s2, 2
.loc 1 15 27
v_lshrrev_b32_e32 v18, 3, v18
s_lshr_b32 s3, s3, 1
.loc 1 15 31
v_or_b32_e32 v16, s2, v16
.loc 1 18 14
v_lshlrev_b32_e32 v16, 8, v16
.loc 1 15 19
s_waitcnt vmcnt(3)
ds_write_b128 v1, v[10:13]
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b128 v[10:13], v7
ds_read_b128 v[24:27], v5
.loc 1 15 63
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(2)
ds_write_b128 v1, v[20:23]
s_waitcnt lgkmcnt(0)
s_barrier
ds_read_b128 v[28:31], v9
ds_read_b128 v[32:35], v2
.loc 1 17 33
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(1)
ds_write_b8 v3, v14
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 17 13
ds_read_u8 v1, v4 offset:128
ds_read_u8 v2, v4
.loc 1 17 73
s_waitcnt lgkmcnt(0)
s_barrier
s_waitcnt vmcnt(0)
ds_write_b8 v3, v15
s_waitcnt lgkmcnt(0)
s_barrier
.loc 1 17 13
ds_read_u8 v3, v0 offset:128
ds_read_u8 v0, v0
v_perm_b32 v19, v2, v1, s4
.loc 1 15 27
v_or_b32_e32 v21, s3, v18
.loc 1 17 13
s_waitcnt lgkmcnt(0)
v_perm_b32 v20, v0, v3, s4
s_nop 1
v_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[28:31], v[10:13], 0, v20, v19 op_sel_hi:[0,0,0] cbsz:4 blgp:4
v_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[32:35], v[24:27], v[0:15], v20, v19 op_sel:[1,1,0] op_sel_hi:[0,0,0] cbsz:4 blgp:4
.loc 1 18 14
v_lshl_add_u64 v[18:19], s[0:1], 0, v[16:17]
v_lshlrev_b32_e32 v16, 2, v21
v_lshl_add_u64 v[16:17], v[18:19], 0, v[16:17]
.loc 1 18 5
s_nop 8
global_store_dwordx4 v[16:17], v[0:3], off
global_store_dwordx4 v[16:17], v[4:7], off offset:32
global_store_dwordx4 v[16:17], v[8:11], off offset:64
global_store_dwordx4 v[16:17], v[12:15], off offset:96
.loc 1 13 1
s_endpgm
.Lfunc_end0:
.size scaled_matmul, .Lfunc_end0-scaled_matmul
.cfi_endproc
.section .rodata,"a",@progbits
.p2align 6, 0x0
.amdhsa_kernel scaled_matmul
.amdhsa_group_segment_fixed_size 0
.amdhsa_private_segment_fixed_size 0
.amdhsa_kernarg_size 56
.amdhsa_user_sgpr_count 16
.amdhsa_user_sgpr_dispatch_ptr 0
.amdhsa_user_sgpr_queue_ptr 0
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_user_sgpr_dispatch_id 0
.amdhsa_user_sgpr_kernarg_preload_length 14
.amdhsa_user_sgpr_kernarg_preload_offset 0
.amdhsa_user_sgpr_private_segment_size 0
.amdhsa_uses_dynamic_stack 0
.amdhsa_enable_private_segment 0
.amdhsa_system_sgpr_workgroup_id_x 1
.amdhsa_system_sgpr_workgroup_id_y 0
.amdhsa_system_sgpr_workgroup_id_z 0
.amdhsa_system_sgpr_workgroup_info 0
.amdhsa_system_vgpr_workitem_id 0
.amdhsa_next_free_vgpr 36
.amdhsa_next_free_sgpr 16
.amdhsa_accum_offset 36
.amdhsa_reserve_vcc 0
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
.set .Lscaled_matmul.num_vgpr, 36
.set .Lscaled_matmul.num_agpr, 0
.set .Lscaled_matmul.numbered_sgpr, 16
.set .Lscaled_matmul.num_named_barrier, 0
.set .Lscaled_matmul.private_seg_size, 0
.set .Lscaled_matmul.uses_vcc, 0
.set .Lscaled_matmul.uses_flat_scratch, 0
.set .Lscaled_matmul.has_dyn_sized_stack, 0
.set .Lscaled_matmul.has_recursion, 0
.set .Lscaled_matmul.has_indirect_call, 0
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
      - .address_space:  global
        .offset:         40
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         48
        .size:           8
        .value_kind:     global_buffer
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 56
    .max_flat_workgroup_size: 256
    .name:           scaled_matmul
    .private_segment_fixed_size: 0
    .sgpr_count:     22
    .sgpr_spill_count: 0
    .symbol:         scaled_matmul.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     36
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
