# Hopper's instruction set (compute capability 9.0), and how its assembler uses it.
# SASS: seen in the output of CUDA 13.0's ptxas. fitted: to that output, with scripts/compare-assembler.
lowering:
  address_bits: 64            # SASS, as is all that names no other source
  multiply_bits: 32
  predication_limit: 9        # SASS: it predicates up to 7 of its own instructions, and branches over 9
  predication_with_loads: 22  # SASS: 20 of its own
  predication_with_else: 15   # SASS: 14 of its own
  register_cap: 0             # none: the card's own limit holds
  reserved_registers: 3       # the stack pointer, and two that every count includes
  predicates: 7
  hoist_registers: 32         # the most that leaves full occupancy
  hoist_margin: 8             # fitted
  spill_margin_percent: 1     # fitted
  interleave_percent: 50      # fitted
  shared_load_distance: 24
  unroll_limit: 68            # SASS
  unmarked_limit: 0
  shared_vector_bytes: 16
  shared_operand_reach: 0
  constant_line: 256          # CAL
  global_offsets: true
  shared_operands: false
  address_registers: false
  block_index_operand: false
  constant_tables: false
  join_markers: true
  shift_add: true
  contract: true
  predicate_logic: true
  bit_fields: true
  fused_fp32: true
  subnormals: true
  fp64: true
  float_atomics: true
  double_atomics: true
  shared_atomics: true
  ballot: true
  shuffle: true
  funnel_shift: true
  three_input_logic: true
  fp16: true
  dot_product: true
  stack_pointer: true
  packed_thread_index: false
  exit_flag: false
  zero_flags: true
  merge_shared: true
  wide_multiply: true
  three_input_add: true
  uniform_datapath: true
  convergence_barriers: true
  inline_routines: true
  balance_pipes: true
  shared_window: true
  warp_atomics: true
  unroll_again: true
  guarded_exit: true
  register_pairs: true
  interleave_shuffles: true
  doubles_in_registers: false
  fence_by_loads: false
  tensor_cores: true
  async_copy: true
  warp_reduce: true
  bf16: true
