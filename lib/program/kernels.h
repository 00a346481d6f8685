/* The programs that are written in nasm, in arch/kernels. A name that is not in both places does not build. */
#pragma once

/* clang-format off */
#define KERNELS(X) \
    X(add_chain) X(branch_mix) X(chase_links) X(load_sum) X(share_loads) X(share_streams) X(share_writes) \
    X(mixed_8) X(mixed_16) X(mixed_32) X(mixed_64) \
    X(check_adds) X(check_multiplies) X(check_lengths) X(check_sum) X(check_string) X(check_self_modifying) \
    X(check_taken) X(check_not_taken) X(check_jumps) X(check_calls) X(check_returns) X(check_random) \
    X(check_wrong_path) X(check_fusable) X(check_fetches) X(check_far_jumps) X(check_cold_code) X(check_cold_itlb) \
    X(check_half_cold_code) \
    X(check_loads) X(check_stores) X(check_stores_16) X(check_stores_32) X(check_stores_64) X(check_memory_adds) \
    X(check_locked_adds) X(check_prefetches) X(check_split_loads) X(check_cold) X(check_cold_tlb) \
    X(check_one_register) X(check_scattered) X(check_widths) X(check_mixed) X(check_every) X(check_every_avx) \
    X(check_every_avx512) X(check_sparse_stream) \
    X(check_chase) X(check_chained_misses) X(check_one_walk) X(check_one_cold_line) X(check_one_code_walk) \
    X(check_hits_and_misses) X(check_tlb_hits_and_misses) X(check_gathers) \
    X(fair_plain) X(fair_targets) X(fair_vectors) X(fair_blocks) \
    X(modes_syscalls) X(modes_halves) X(modes_compat) X(modes_faults) X(modes_remap) X(modes_timer) \
    X(modes_shadows) X(modes_serializing) \
    X(stream_mov_4) X(stream_mov_8) X(stream_mov_16) X(stream_mov_32) X(stream_mov_64) X(stream_movnti_4) \
    X(stream_movnti_8) X(stream_movntq_8) X(stream_movntdq_16) X(stream_movntps_16) X(stream_movntpd_16) \
    X(stream_vmovntdq_16) X(stream_vmovntdq_32) X(stream_vmovntdq_64) X(stream_vmovntps_16) X(stream_vmovntps_32) \
    X(stream_vmovntps_64) X(stream_vmovntpd_16) X(stream_vmovntpd_32) X(stream_vmovntpd_64) X(stream_movntss_4) \
    X(stream_movntsd_8) X(stream_maskmovq_8) X(stream_maskmovdqu_16) X(stream_vmaskmovdqu_16) X(stream_clzero_64) \
    X(stream_movdiri_4) X(stream_movdiri_8) X(stream_movdir64b_64) X(stream_rep_stos_256) X(stream_rep_stos_4096) \
    X(stream_rep_stos_16384)

#define KERNEL_ID(name) KERNEL_##name,
enum kernel { KERNEL_NONE, KERNELS(KERNEL_ID) KERNEL_COUNT };
/* clang-format on */
