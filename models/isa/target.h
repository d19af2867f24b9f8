#pragma once

#include <string>

#include "heddle/models/base/parameters.h"

namespace heddle::isa {

/// What a card's instruction set offers, and how its assembler uses it. The keys are `lowering.*`.
struct LoweringParams {
    unsigned address_bits{};
    unsigned multiply_bits{};
    unsigned predication_limit{};
    unsigned predication_with_loads{};
    unsigned predication_with_else{};
    unsigned register_cap{};
    unsigned reserved_registers{};
    unsigned predicates{};
    unsigned hoist_registers{};
    unsigned hoist_margin{};
    unsigned spill_margin_percent{};
    unsigned shared_vector_bytes{};
    unsigned interleave_percent{};
    unsigned shared_load_distance{};
    unsigned unroll_limit{};
    unsigned unmarked_limit{};
    unsigned shared_operand_reach{};
    unsigned constant_line{};
    bool global_offsets{};
    bool shared_operands{};
    bool address_registers{};
    bool block_index_operand{};
    bool constant_tables{};
    bool join_markers{};
    bool shift_add{};
    bool contract{};
    bool predicate_logic{};
    bool bit_fields{};
    bool fused_fp32{};
    bool subnormals{};
    bool fp64{};
    bool float_atomics{};
    bool double_atomics{};
    bool shared_atomics{};
    bool ballot{};
    bool shuffle{};
    bool funnel_shift{};
    bool three_input_logic{};
    bool fp16{};
    bool dot_product{};
    bool stack_pointer{};
    bool packed_thread_index{};
    bool exit_flag{};
    bool zero_flags{};
    bool merge_shared{};
    bool wide_multiply{};
    bool three_input_add{};
    bool uniform_datapath{};
    bool convergence_barriers{};
    bool inline_routines{};
    bool balance_pipes{};
    bool shared_window{};
    bool warp_atomics{};
    bool unroll_again{};
    bool guarded_exit{};
    bool register_pairs{};
    bool interleave_shuffles{};
    bool doubles_in_registers{};
    bool fence_by_loads{};
    bool tensor_cores{};
    bool async_copy{};
    bool warp_reduce{};
    bool bf16{};

    LoweringParams();
    void declare(Parameters& parameters);
};

/// All that lowering needs to know of a card.
struct Target {
    LoweringParams lowering;
    unsigned warp_size = 32;
    unsigned max_registers = 63;        ///< For each thread.
    unsigned registers_per_sm = 32768;  ///< With `.maxntid`, this bounds a thread's registers too.
};

/// What one launch may ask of lowering. 0 leaves the choice to it.
struct LoweringOptions {
    unsigned registers = 0;      ///< The count that occupancy sees, whatever the code needs.
    unsigned max_registers = 0;  ///< As nvcc's `-maxrregcount`: values beyond it spill.

    friend bool operator==(const LoweringOptions&, const LoweringOptions&) = default;
};

}  // namespace heddle::isa
