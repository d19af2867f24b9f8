#pragma once

#include <array>
#include <string>
#include <vector>

#include "heddle/models/base/host_cache.h"
#include "heddle/models/base/physical_map.h"
#include "heddle/models/isa/exec/block_state.h"
#include "heddle/models/isa/exec/executable.h"
#include "heddle/models/isa/request_counts.h"

namespace heddle::isa::exec {

/// Unwinds from an op once the grid has its fault, or once a trial has seen enough.
struct Stop {};

struct PieceCounts : InstructionCounts {
    /// Of a piece that is not its segment's first: who ran it last, and in which execution of the segment.
    LaneMask latest;
    std::uint64_t visit = 0;
};

/// Where the first active lane's address leads, before an access adds its offset.
struct Target {
    std::byte* origin = nullptr;  ///< In the host's memory. Null if the lanes do not all reach one place.
    Address reported = 0;         ///< As Access has it.
    Access::Space space = Access::Space::global;
};

/// How the active lanes' addresses lie. The accesses of a segment that have the same index share this. It
/// outlasts the segment, as the next warp's lanes are likely to lie in the same way.
struct Spread {
    static constexpr std::int32_t irregular = 1 << 30;
    static constexpr std::uint32_t far_apart = ~0U;

    // Of the warp in hand.
    Target target;
    std::uint32_t index = 0;  ///< The first lane's.

    // All the rest follows from the lanes, the shift and the distances.
    std::uint8_t shift = 0;
    LaneMask lanes;
    std::int32_t least = 0, most = 0;  ///< Of the distances.
    std::uint32_t bits = 0;            ///< The low bits of all the distances together, or `far_apart`.
    std::int32_t stride = 0;           ///< From each lane to the next, or `irregular`.
    std::int32_t vector_stride = 0;    ///< The same within each host vector, if every lane is active.
    std::uint64_t shape = 0;           ///< For Access::shape.
    /// How many sectors the lanes touch, by the first one's place in its sector. 0 until they are counted.
    std::array<std::uint8_t, sector_bytes> sectors{};
    /// In bytes, from the first active lane. Inactive lanes have 0.
    alignas(64) std::array<std::int32_t, max_warp_size> distances{};
};

/// An access's index, in bytes.
inline Address scaled_index(const Op& op, std::uint32_t index) {
    const std::int64_t extended = op.signed_index ? std::int64_t{static_cast<std::int32_t>(index)} : index;
    return static_cast<Address>(extended) << op.index_shift;
}

/// Where each lane's data lies in the host's memory.
using LanePlaces = std::array<std::byte*, max_warp_size>;

/// What the ops of one launch work with. It is pointed at one warp at a time.
struct alignas(64) Engine {
    explicit Engine(Grid& launch);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    std::array<std::byte*, 8> files{};  ///< By File.
    LaneMask lanes;                     ///< Active, after predication.
    bool partial = false;               ///< Some live lane is not active.
    /// This is a copy of a block, run to see whether it is stuck: nothing outside it may change.
    bool trial = false;
    bool taken_first = true, strict = false;  ///< From ControlFlowParams.
    unsigned row_bytes = 0;
    Warp* warp = nullptr;
    BlockState* block = nullptr;
    AccessObserver* observer = nullptr;
    Cycles clock;
    std::int64_t* instruction_budget = nullptr;  ///< The Launch's.

    const Op* ops = nullptr;
    Runner run = nullptr;
    const SegmentPlan* plans = nullptr;
    std::vector<PieceCounts> counts;  ///< By Piece.
    std::vector<LaneMask> parked;     ///< The lanes that wait for each `rejoin`.
    AddressSpace::Window* windows = nullptr;
    std::uint32_t shared_bytes = 0;
    std::uint32_t program_shared = 0;  ///< The part of it that the program declared or asked for.
    std::uint32_t thread_bytes = 0;    ///< Of one warp's part of `thread_rows`.
    unsigned warp_size = 0;
    LaneMask last_warp_lanes;
    std::uint64_t warps_launched = 0, yields = 0;
    RequestCounts requests;  ///< Of the accesses that had no observer.
    Address last_read =
        0;  ///< In a trial: the generic address of the latest load or atomic outside the thread.

    static inline std::uint64_t shapes = 0;  ///< Given out so far, in all launches.

    Grid& grid;
    const Executable& code;
    const Flow& flow;
    Buffer constants, thread_rows, scratch, flags;

    /// A row in which lanes exchange values.
    alignas(64) std::array<std::uint32_t, max_warp_size> staging{};
    alignas(64) std::array<Address, max_warp_size> addresses{};  ///< Of the access in hand, for the observer.
    std::array<Spread, Op::spread_count> spreads;
    Spread local_spread;  ///< The distances of a local access, in the interleaved rows that hold it.
    std::array<const std::uint32_t*, 32> offered{};  ///< Rows; see Code::offer.
    alignas(64) std::array<std::array<std::uint32_t, max_warp_size>, 8> product{};
    LanePlaces copied{};  ///< From `read_copy` to `write_copy`.

    std::byte* at(Ref ref) const { return files[static_cast<unsigned>(ref.file())] + ref.offset(); }
    std::uint32_t* row(Ref ref) const { return reinterpret_cast<std::uint32_t*>(at(ref)); }
    /// One lane of the 64-bit value in `halves[0]` and `halves[1]`.
    std::uint64_t wide(const Ref* halves, unsigned lane) const {
        return std::uint64_t{row(halves[1])[lane]} << 32 | row(halves[0])[lane];
    }
    /// What an access adds that lane's index to.
    Address base_of(const Op& op, unsigned lane) const {
        return Address{row(op.sources[base_high])[lane]} << 32 | row(op.sources[base_low])[lane];
    }
    void set_wide(const Ref* halves, unsigned lane, std::uint64_t value) const {
        row(halves[0])[lane] = static_cast<std::uint32_t>(value);
        row(halves[1])[lane] = static_cast<std::uint32_t>(value >> 32);
    }
    LaneMask predicate(Ref ref, bool inverted = false) const {
        std::uint64_t bits = 0;
        std::memcpy(&bits, at(ref), sizeof bits);
        return LaneMask(bits ^ (std::uint64_t{0} - inverted));
    }
    /// Sets it for the active lanes.
    void set_predicate(Ref ref, LaneMask value) const {
        const std::uint64_t bits = ((predicate(ref) & ~lanes) | (value & lanes)).bits();
        std::memcpy(at(ref), &bits, sizeof bits);
    }

    /// Runs a Code::logic.
    void combine_predicates(const Op& op) const {
        const LaneMask a = predicate(op.sources[0]), b = predicate(op.sources[1]);
        const auto row = [&](unsigned bit) { return LaneMask(std::uint64_t{0} - (op.immediate >> bit & 1)); };
        set_predicate(op.results[0],
                      (~a & ~b & row(0)) | (a & ~b & row(1)) | (~a & b & row(2)) | (a & b & row(3)));
    }

    void enter(BlockState& state, unsigned number) {
        block = &state;
        warp = &state.warps[number];
        file(File::thread) = thread_rows.data() + std::size_t{number} * thread_bytes;
        file(File::block) = state.fixed.data();
        file(File::rows) = warp->rows;
        file(File::predicates) = warp->predicates;
        activate(warp->lanes);
    }
    /// Makes operands those of another call of the same warp.
    void enter(const Frame& frame) {
        file(File::rows) = warp->storage->rows.data() + frame.rows;
        file(File::predicates) = warp->storage->predicates.data() + frame.predicates;
    }
    void activate(LaneMask active) {
        lanes = active;
        partial = active != warp->live;
    }
    void count(std::uint32_t piece) {
        ++counts[piece].executions;
        counts[piece].lanes += lanes.count();
    }

    /// Each runs the op of its name, and returns the next to run.
    const Op* skip(const Op* op) {
        const LaneMask leaving = predicate(op->sources[0], op->inverted) & lanes;
        parked[op->immediate] |= leaving;
        activate(lanes & ~leaving);
        if (lanes.none()) return op + op->extent;
        if (op->piece != 0) {
            counts[op->piece - 1].divergent += leaving.any();
            start_piece(op->piece);
        }
        return op + 1;
    }
    const Op* rejoin(const Op* op) {
        activate(lanes | parked[op->immediate]);
        parked[op->immediate] = {};
        if (lanes.none()) return op + op->extent;
        if (op->piece != 0) start_piece(op->piece);
        return op + 1;
    }

    const ptx::Instruction& instruction(const Op& op) const { return *flow.instructions[op.instruction].ptx; }
    /// The end of the active lanes' local memory, but for what `alloca` has added in the present call.
    std::uint32_t local_bytes() const {
        return warp->storage->frame().local + code.routines[plans[warp->segment].routine].frame_bytes;
    }
    /// How many bytes that is for one lane.
    std::uint32_t allocated_bytes(unsigned lane) const;
    /// Zeroes the registers of the present frame that a routine may read before it writes them.
    void clear_uninitialised(const RoutinePlan& routine) const;

    /// The PTX instructions of the segment just executed, without those that every lane skipped.
    std::uint32_t instructions_run(const SegmentPlan& plan) const;
    GridCounts totals() const;
    /// A thread's position in its block.
    Dim3 thread_of(unsigned warp_number, unsigned lane) const;
    /// "kernel.ptx:31 (kernel.cu:7)".
    std::string place_of(std::uint32_t instruction) const;
    void stop_at_instruction_limit();
    void note_stray_load(std::uint32_t instruction);
    /// Gives the grid its fault, which is in that lane of the present warp, and throws Stop.
    [[noreturn]] void fail(Fault::Kind kind, std::uint32_t instruction, unsigned lane,
                           const std::string& cause, Address address = 0);

private:
    std::byte*& file(File which) { return files[static_cast<unsigned>(which)]; }
    void start_piece(std::uint32_t piece) {
        count(piece);
        counts[piece].latest = lanes;
        counts[piece].visit = counts[plans[warp->segment].first_piece].executions;
    }
    void fill_constants();
    void fill_thread_rows();
};

/// A kernel's name as its source has it.
std::string readable_name(const std::string& name);
/// "(1, 2, 3)".
std::string to_text(Dim3 position);

}  // namespace heddle::isa::exec
