#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "heddle/models/isa/ptx/module.h"

namespace heddle::isa {

constexpr std::uint32_t no_segment = 0xffffffff;

/// A function that the PTX only declares and the machine provides. A call to one does not end a segment.
enum class Builtin : std::uint8_t { none, vprintf, assert_fail, malloc, free };

/// One PTX instruction in its place in a kernel. Its index is that of Kernel::origins.
struct FlowInstruction {
    static constexpr std::uint16_t no_slot = 0xffff;

    const ptx::Instruction* ptx = nullptr;
    std::uint32_t segment = 0;
    /// Not 0 for a `bra` that has become predication: the lanes that take it sit out until this instruction,
    /// which is later in the same segment, or just past its end if the segment falls through. Such branches
    /// may nest or overlap, as those of an if-else do, and one may have no guard.
    std::uint32_t skip_to = 0;
    /// The Access::slot of a load, store, atomic or texture fetch. Those in `param` and `frame` have none.
    std::uint16_t slot = no_slot;
    bool rejoins = false;  ///< Some `skip_to` in this segment names this instruction.
    Builtin builtin = Builtin::none;
};

/// A straight piece of PTX, whose values are all computed at once. Only its first instruction can be a
/// fence, an atomic, a volatile access, a clock read, or one that waits for other lanes (Flag::sync).
struct Segment {
    /// Unless it is `fall_through`, the last instruction is the terminator, and may have a guard. Lanes whose
    /// guard fails go to `next`.
    enum class End : std::uint8_t {
        fall_through,
        branch,   ///< `bra`, to `target`.
        table,    ///< `brx`: see Flow::targets_of().
        call,     ///< To the routine that starts at `target` (no_segment if indirect), and back to `next`.
        ret,      ///< From a called routine.
        exit,     ///< Also `ret` in the kernel itself.
        barrier,  ///< `bar`, then on to `next`.
    };

    std::uint32_t first = 0, count = 0;  ///< In Flow::instructions. Never empty.
    std::uint32_t routine = 0;
    End end = End::fall_through;
    bool predicated = false;  ///< Holds a `skip_to`.
    bool polls = false;       ///< Starts with an atomic, a volatile load, a fence, a clock read or a sleep.
    bool loop_head = false;   ///< The target of a backward branch.
    std::uint16_t slots = 0;
    std::uint32_t next = no_segment, target = no_segment;
    /// The immediate post-dominator, or no_segment if the paths from here meet only on leaving the routine.
    std::uint32_t reconvergence = no_segment;
    std::uint32_t first_target = 0;  ///< Of a `table`, in Flow::table_targets.
};

/// The kernel or a function that it can reach.
struct Routine {
    std::uint32_t function = 0;  ///< Indexes ptx::Module::functions().
    const ptx::Body* body = nullptr;
    /// Instruction n of the body is Flow::instructions[first_instruction + n].
    std::uint32_t first_instruction = 0;
    std::uint32_t first_segment = 0, segment_count = 0;  ///< It starts at the first.
    std::vector<std::uint32_t> shared_offsets;           ///< By body variable.
};

/// Where the variable that an operand names lies.
struct Placement {
    ptx::Space space = ptx::Space::global;
    std::uint32_t variable =
        0;  ///< In `global`, `constant` and `reference`: indexes ptx::Module::variables().
    /// From the start of that variable, the block's shared memory, the arguments or the routine's frame. It
    /// includes the operand's own offset.
    std::uint64_t offset = 0;
};

/// A forward branch over at most so many instructions becomes predication. The highest limit that applies
/// holds.
struct Predication {
    unsigned limit = 0;       ///< 0 keeps every branch.
    unsigned with_loads = 0;  ///< Some load from memory off the SM, whose wait other work can then hide.
    unsigned with_else = 0;   ///< They are both sides of an if and else.
    bool matrices = true;     ///< Whether matrix instructions may be among them.
};

/// The PTX of a kernel and all that it calls, cut into segments.
struct Flow {
    /// Throws InputError if any of that PTX is faulty.
    Flow(std::shared_ptr<const ptx::Module> linked, std::uint32_t kernel, const Predication& predication);

    std::shared_ptr<const ptx::Module> module;
    /// The kernel first. With an indirect call, also every function that its arguments fit.
    std::vector<Routine> routines;
    std::vector<FlowInstruction> instructions;
    std::vector<Segment> segments;  ///< A warp starts at 0.
    std::vector<std::uint32_t> table_targets;
    std::vector<std::uint32_t> shared_offsets;  ///< By module variable.

    std::uint32_t static_shared = 0;          ///< Bytes.
    std::uint32_t dynamic_shared_offset = 0;  ///< `static_shared`, aligned for the `.extern` arrays.
    /// The frames of the deepest chain of calls, in bytes, each rounded up to 16. A recursion counts once.
    std::uint32_t stack_size = 0;
    bool recursive = false;  ///< Or may be, through an indirect call.
    unsigned address_bits = 64;
    unsigned target = 10;  ///< Of the kernel's unit: 75 for `sm_75`.

    Placement place(const Routine& routine, const ptx::Operand& variable) const;
    /// Null if the kernel cannot reach that function of the module.
    const Routine* routine_of(std::uint32_t function) const;

    const ptx::Instruction& last_of(const Segment& segment) const {
        return *instructions[segment.first + segment.count - 1].ptx;
    }
    /// The segments that a `table` chooses among.
    std::span<const std::uint32_t> targets_of(const Segment& segment) const {
        return {table_targets.data() + segment.first_target, last_of(segment).sources.size() - 1};
    }
};

}  // namespace heddle::isa
