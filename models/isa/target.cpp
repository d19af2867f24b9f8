#include "heddle/models/isa/target.h"

namespace heddle::isa {

void LoweringParams::declare(Parameters& p) {
    p.add("address_bits", address_bits, 32, 64,
          "Width of an address, 32 or 64. At 32, the upper halves of PTX's 64-bit addresses cost nothing");
    p.add("multiply_bits", multiply_bits, 24, 32,
          "Width of the native integer multiply, 24 or 32. The other width is a sequence");
    p.add("predication_limit", predication_limit, 0, 64,
          "A forward branch over at most this many instructions becomes predication; 0 keeps every branch");
    p.add("predication_with_loads", predication_with_loads, 0, 64,
          "The limit, if it is higher, where those instructions load from memory off the SM");
    p.add("predication_with_else", predication_with_else, 0, 64,
          "The limit, if it is higher, for both sides of an if and else together");
    p.add("register_cap", register_cap, 0, 1024,
          "Most registers a thread may use, as nvcc's -maxrregcount; the rest spill. 0 leaves the card's "
          "limit");
    p.add("reserved_registers", reserved_registers, 0, 8,
          "Registers that every thread has beyond its values");
    p.add("predicates", predicates, 1, 64,
          "Predicate registers of a thread; further predicates take registers");
    p.add("hoist_registers", hoist_registers, 0, 256,
          "Registers that a thread may reach so that loads and independent work move up");
    p.add("hoist_margin", hoist_margin, 0, 256,
          "Registers that a thread which needs more than that anyway may add for the same purpose");
    p.add("spill_margin_percent", spill_margin_percent, 0, 50,
          "A kernel that spills frees this share of its registers more, and moves its reloads up as it does "
          "loads");
    p.add("shared_vector_bytes", shared_vector_bytes, 4, 16,
          "Most bytes a lane that one shared-memory instruction moves");
    p.add("interleave_percent", interleave_percent, 0, 1000,
          "How many more registers than it needs a thread may take so that arithmetic moves up; never more "
          "than for loads");
    p.add("shared_load_distance", shared_load_distance, 0, 256,
          "Instructions that the assembler tries to put between a shared-memory load and its first use");
    p.add("unroll_limit", unroll_limit, 0, 1024,
          "A counted inner loop of at most this many instructions is unrolled four times; 0 unrolls none");
    p.add("unmarked_limit", unmarked_limit, 0, 1024,
          "A branch over at most this many instructions, none of them a branch, needs no join marker");
    p.add("shared_operand_reach", shared_operand_reach, 0, 65536,
          "An operand in shared memory lies less than this many bytes from its address register; 0 is any");
    p.add("constant_line", constant_line, 0, 65536,
          "Outside loops, a routine's first read of each so many bytes of a constant variable goes to the "
          "constant cache, and may miss. With 0, none at a fixed address does");
    p.flag("global_offsets", global_offsets,
           "Global loads and stores add a constant to their address at no cost");
    p.flag("shared_operands", shared_operands, "Arithmetic can take one operand straight from shared memory");
    p.flag("address_registers", address_registers,
           "Shared, constant and local memory are addressed through address registers, which a shift loads");
    p.flag("block_index_operand", block_index_operand,
           "A block's index is an operand, as its size is, and needs no instruction to read it");
    p.flag("constant_tables", constant_tables,
           "A read-only load from an initialised array, at one address for all lanes, is timed as constant "
           "memory, where the card's own compiler kept the math library's tables");
    p.flag("join_markers", join_markers,
           "A forward branch that may diverge follows an instruction that names where its paths join");
    p.flag("shift_add", shift_add, "A left shift by a constant and an add are one instruction");
    p.flag("contract", contract, "A multiply and an add with no rounding modifier become one multiply-add");
    p.flag("predicate_logic", predicate_logic, "A comparison can combine its result with another predicate");
    p.flag("bit_fields", bit_fields,
           "Bit-field, byte-permute, population-count and leading-zero instructions exist");
    p.flag("fused_fp32", fused_fp32,
           "Single-precision division and square root are refined to the exact result. Without a fused "
           "multiply-add they are timed as the approximations that the card's own compiler used");
    p.flag("subnormals", subnormals, "Approximate functions without .ftz rescale subnormal arguments");
    p.flag("fp64", fp64, "Double-precision instructions exist");
    p.flag("float_atomics", float_atomics, "Single-precision atomic add exists");
    p.flag("double_atomics", double_atomics, "Double-precision atomic add exists");
    p.flag("shared_atomics", shared_atomics, "A shared-memory atomic is one instruction, not a lock loop");
    p.flag("ballot", ballot, "Ballot and counting barriers exist");
    p.flag("shuffle", shuffle, "Warp shuffles exist");
    p.flag("funnel_shift", funnel_shift, "A shift across two registers exists");
    p.flag("three_input_logic", three_input_logic, "Any logic function of three inputs is one instruction");
    p.flag("fp16", fp16, "Half-precision arithmetic exists");
    p.flag("dot_product", dot_product, "Byte dot products and packed video instructions exist");
    p.flag("stack_pointer", stack_pointer, "A kernel's first instruction loads the stack pointer");
    p.flag("packed_thread_index", packed_thread_index,
           "A thread starts with its index in one register, from which a conversion extracts each axis");
    p.flag("exit_flag", exit_flag, "An instruction can end its thread, so that the last exit costs nothing");
    p.flag("zero_flags", zero_flags,
           "A logic instruction can also say whether its result is zero, in place of a comparison");
    p.flag("merge_shared", merge_shared,
           "Neighbouring shared-memory accesses of known alignment become one vector access");
    p.flag("wide_multiply", wide_multiply,
           "One multiply-add gives a 64-bit result, and two shift-adds scale an index into an address");
    p.flag("three_input_add", three_input_add, "An integer add takes three terms");
    p.flag("uniform_datapath", uniform_datapath,
           "Values that a warp's lanes have in common can lie in uniform registers, with instructions of "
           "their own. Constants are loaded, and are not operands");
    p.flag("convergence_barriers", convergence_barriers,
           "Where paths that may have diverged join, an instruction waits for them");
    p.flag("inline_routines", inline_routines,
           "Exact division and roots are inline, with a branch around the call for special arguments");
    p.flag("balance_pipes", balance_pipes,
           "Floating-point comparisons are integer instructions, and moves, adds and left shifts go to the "
           "multiplier where that evens out the load");
    p.flag("shared_window", shared_window,
           "A block works out where its shared memory starts from its place in its cluster");
    p.flag(
        "warp_atomics", warp_atomics,
        "An integer atomic add of all lanes to one address is preceded by instructions that sum the lanes");
    p.flag("unroll_again", unroll_again,
           "Loops are also unrolled in PTX for sm_35 or later, whose compiler has unrolled them once");
    p.flag("guarded_exit", guarded_exit, "A branch to an exit is itself an exit");
    p.flag("register_pairs", register_pairs,
           "One instruction zeroes, spills or reloads two neighbouring registers, and each texture fetch has "
           "its coordinates in registers of its own");
    p.flag(
        "interleave_shuffles", interleave_shuffles,
        "Instructions are reordered across shuffles, votes and the like, so that independent ones overlap");
    p.flag("doubles_in_registers", doubles_in_registers,
           "A double-precision instruction takes no constant operand");
    p.flag("fence_by_loads", fence_by_loads,
           "A fence for the whole card is a sequence that reads a word from each of eight memory channels");
    p.flag("tensor_cores", tensor_cores, "Matrix multiply-adds and matrix loads exist");
    p.flag("async_copy", async_copy, "Asynchronous copies to shared memory and barriers in memory exist");
    p.flag("warp_reduce", warp_reduce, "Reductions and matches across a warp exist");
    p.flag("bf16", bf16,
           "Arithmetic on bfloat16 numbers and conversions of the narrow floating-point types exist");
    p.require(address_bits == 32 || address_bits == 64, {"address_bits"}, "an address has 32 or 64 bits");
    p.require(multiply_bits == 24 || multiply_bits == 32, {"multiply_bits"}, "a multiply has 24 or 32 bits");
    p.require(shared_vector_bytes == 4 || shared_vector_bytes == 8 || shared_vector_bytes == 16,
              {"shared_vector_bytes"}, "a shared-memory instruction moves 4, 8 or 16 bytes");
    p.require(register_cap == 0 || register_cap >= 4, {"register_cap"},
              "a thread needs at least 4 registers");
}

}  // namespace heddle::isa
