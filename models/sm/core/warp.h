#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "heddle/models/base/host_cache.h"
#include "heddle/models/isa/block.h"
#include "heddle/models/sm/core/decode.h"
#include "heddle/models/sm/core/scoreboard.h"
#include "heddle/models/sm/core/segment_record.h"
#include "heddle/models/sm/kernel_run.h"
#include "heddle/models/sm/lsu/async_copies.h"
#include "heddle/models/sm/warp_policy.h"

namespace heddle {

struct Warp;

/// One of an SM's block slots.
struct ResidentBlock {
    isa::Block values;
    KernelRun* run = nullptr;        ///< Null while the slot is free.
    std::span<const DecodedOp> ops;  ///< The kernel's, like the next two.
    const isa::SegmentCode* segments = nullptr;
    InstructionProfile* profile = nullptr;
    std::vector<Warp*> warps;
    unsigned unfinished = 0;
    Cycles started, ended;

    /// Which of `segments` a warp runs for a segment of the PTX, in that `copy` of an unrolled loop's body.
    /// Moves `copy` on.
    std::uint32_t enter_code(std::uint32_t segment, std::uint32_t& copy) const {
        const std::uint32_t later_copies = segments[segment].later_copies;
        const std::uint32_t code = copy == 0 || later_copies == 0 ? segment : later_copies + copy - 1;
        copy = segments[code].next_copy;
        return code;
    }
    /// Writes down the lanes of each region of the `code` that the warp has just executed.
    void note_lanes(unsigned warp, std::uint32_t code, std::vector<LaneMask>& lanes) const {
        const std::span<const LaneRegion> regions = run->decoded->regions_of(code);
        lanes[0] = values.lanes(warp);
        for (std::size_t region = 1; region < regions.size(); ++region)
            lanes[region] = values.lanes_at(regions[region].instruction);
    }
};

/// One of an SM's warp slots: where its warp is in the machine code, and what it waits for. What every issue
/// touches comes first, for the sake of the host's cache.
struct alignas(host_line) Warp {
    enum class State : std::uint8_t {
        absent,
        scheduled,  ///< It can issue when `wait` is over.
        awaiting,   ///< A result whose cycle is not known yet.
        fetching,   ///< Likewise, an instruction.
        barrier,
        released,  ///< From a barrier, and about to go on.
        draining,  ///< It has exited, but an instruction of its has yet to be answered.
        vacant,    ///< Its threads are with the Regrouper.
    };

    const DecodedOp* op = nullptr;    ///< The next to issue.
    const DecodedOp* stop = nullptr;  ///< The nearer of `segment_end` and `line_end`.
    Wait wait;                        ///< Of `op`, as far as is known.
    AccessPlan access;                ///< Of `op`, once it has been routed to memory. A copy from the record.
    ResidentBlock* block = nullptr;
    std::uint16_t slot = 0;   ///< Within its SM.
    std::uint8_t number = 0;  ///< Within its sub-core.
    std::uint8_t sub_core = 0;
    State state = State::absent;
    Stall stall = Stall::no_warp;  ///< What it counts as waiting for; the StallLedger keeps this.
    RouteIndex route = 0;          ///< Of `op`.
    bool executed = false;         ///< Whether its segment's values have been computed.
    Scoreboard scoreboard;         ///< Its first entries fill the second line.

    std::uint16_t in_block = 0;
    const DecodedOp* segment_end = nullptr;
    const DecodedOp* line_end = nullptr;  ///< The first one that has not been fetched.
    std::uint32_t code = 0;               ///< Its segment, among MachineCode::segments.
    std::uint32_t copy = 0;               ///< Of an unrolled loop's body: the one that it goes on in.
    unsigned stack_depth = 0;
    /// Instructions whose answer has yet to come: those with a result, and stores.
    unsigned pending_results = 0, pending_stores = 0;
    Cycles results_done, stores_done;

    alignas(host_line) SegmentRecord record;
    AsyncCopies copies;                    ///< They count among the stores.
    std::span<const std::byte> registers;  ///< Only to be prefetched, so they may have moved.

    /// The set of just this warp.
    WarpSet alone() const { return WarpSet::only(number); }
    bool has_pending() const { return pending_results + pending_stores != 0; }
    /// Of `op`, once its segment has been executed.
    LaneMask lanes() const { return record.lanes[op->region]; }

    /// Makes room for the code of that block.
    void join(ResidentBlock& joined) {
        block = &joined;
        const KernelRun& run = *joined.run;
        scoreboard.fit(run.decoded->scoreboard_size);
        record.fit(run.grid.kernel().code.access_slots, run.decoded->most_regions);
    }

    /// The host's cache cannot hold every warp. This fetches what the warp needs after a long wait.
    void prefetch_to_host_cache() const {
        record.prefetch_to_host_cache();
        prefetch(block->values.head_of(in_block));
        prefetch(registers.data(), registers.size());
    }
};

}  // namespace heddle
