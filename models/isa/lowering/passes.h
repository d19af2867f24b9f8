#pragma once

#include <string>

#include "heddle/models/isa/flow/flow.h"
#include "heddle/models/isa/lowering/code.h"
#include "heddle/models/isa/lowering/register_facts.h"
#include "heddle/models/isa/target.h"

// The steps of lowering one routine, in the order in which they run.
namespace heddle::isa::lowering {

/// Chooses operations for each PTX instruction, on 32-bit halves. Adds to `emulated` those the card lacks.
Code select_operations(const Flow& flow, const Routine& routine, const LoweringParams& card,
                       const std::vector<RegisterFacts>& facts, std::vector<std::string>& emulated);

/// Gives a new value to each write that its own segment overwrites, so that reuse of a name ties nothing.
void rename_within_segments(Code& code);

/// Makes readers take what they can take for free: copies, constants, modifiers and offsets.
void propagate(Code& code, const LoweringParams& card);

/// Removes what nothing needs, such as the upper halves of addresses that the card does not use.
void remove_dead(Code& code);

/// Turns words that only carry a truth value to a test into predicates. Returns whether there were any.
bool recover_predicates(Code& code);

/// Removes each operation whose result an earlier one within Code::reuse_starts() has computed.
void share_common_values(Code& code, const LoweringParams& card);

/// Joins accesses to neighbouring words of shared memory, where their alignment is known.
void merge_shared_accesses(Code& code, const LoweringParams& card);

/// Joins an operation with the reader of its result, where the card has one instruction for both.
void combine(Code& code, const LoweringParams& card);

/// Adds what the card needs beyond that: multiply sequences and address arithmetic.
void legalise(Code& code, const LoweringParams& card, unsigned ptx_target);

/// Moves the values that a warp's lanes have in common to uniform registers, where their readers allow it.
void use_uniform_registers(Code& code);

/// Loads the constants that cannot be operands.
void load_constants(Code& code, const LoweringParams& card);

/// Moves the first few constants and invariant steps of sequences out of each inner loop.
void move_out_of_loops(Code& code, const LoweringParams& card);

/// Removes each copy whose two values can share a register.
void coalesce_copies(Code& code);

/// Copies each word that is wanted in a vector or pair, but already lies in another.
void gather_vectors(Code& code, const LoweringParams& card);

/// Adds the operations that find a shared variable in the block's window, wherever the PTX names one anew.
void locate_shared_variables(Code& code, const Flow& flow, const Routine& routine);

/// Chooses the loops to unroll, and marks what their later trips leave out or issue early.
void unroll_loops(Code& code, const Flow& flow, const Routine& routine, const LoweringParams& card);

/// In an inner loop that it has not unrolled, ptxas steps a pointer's halves in registers of their own, and
/// moves them to a pair for the accesses.
void copy_stepped_pointers(Code& code);

class Liveness;
class RegisterAllocation;

/// Keeps values in local memory until `limit` registers will do. It uses words of the thread's spill area
/// from `first_word` on, and returns how many.
unsigned spill(Code& code, const Liveness& liveness, unsigned limit, const LoweringParams& card,
               unsigned first_word);

/// How many values may be live because of what has moved up.
struct Budget {
    unsigned loads = 0;  ///< With what their addresses need.
    unsigned arithmetic = 0;
};

/// Reorders each segment, or run of Code::interleaved segments, to hide latency.
void schedule(Code& code, const Liveness& liveness, const LoweringParams& card, Budget budget);

/// Puts an instruction that does nothing after each matrix product that the next instruction has to wait for,
/// since that wait is longer than an instruction's stall count can say.
void pad_products(Code& code);

/// Lets unrolled loops overlap the loads of as many trips as `budget` allows. `pressure` is that of each gap.
/// Returns the most registers that any of them then needs.
unsigned overlap_trips(Code& code, const LoweringParams& card, std::span<const unsigned> pressure,
                       unsigned budget);

/// Gives moves, adds and left shifts to the multiplier, where the integer pipe has more to do.
void balance_pipes(Code& code);

/// Makes one operation of two that zero the halves of an aligned pair of registers.
void zero_in_pairs(Code& code, const RegisterAllocation& allocation);

/// Names the values for the scoreboard, above those in use, and appends the operations to `machine`.
void emit_machine_code(const Code& code, const Liveness& liveness, const RegisterAllocation& allocation,
                       std::uint32_t first_segment, MachineCode& machine);

}  // namespace heddle::isa::lowering
