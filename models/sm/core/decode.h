#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "heddle/models/isa/kernel.h"
#include "heddle/models/sm/core/dependencies.h"
#include "heddle/models/sm/issue.h"
#include "heddle/models/sm/regroup/segment_traits.h"

namespace heddle {

class Dispatcher;
struct SmParams;

/// Which of a Dispatcher's routes.
using RouteIndex = std::uint8_t;

/// A machine operation with what a sub-core would otherwise work out at each issue.
struct DecodedOp : Operation {
    /// Whether and how it reaches memory.
    enum class Memory : std::uint8_t {
        none,
        operand,  ///< It is arithmetic, and may take an operand from shared memory.
        access,   ///< A load, store, atomic or texture fetch, whose AccessPlan settles the route.
        spill,
    };

    /// Where no module stands on a link, its commonest instructions need not go through the socket.
    /// Through it, the benchmarks take 6% longer on a Fermi, and arithmetic 30% longer on an H100.
    enum class Path : std::uint8_t {
        socket,
        pipe,   ///< It reaches no memory, and its route's `direct_pipes` are all that it can go to.
        banks,  ///< An access, which needs the socket only if it reaches the caches.
    };

    Memory memory = Memory::none;
    Path path = Path::socket;
    RouteIndex route = 0;
    std::uint8_t write_back = 0;  ///< Cycles by which its results come later than its pipe says.
    isa::CopyRole copy_role = isa::CopyRole::none;
    std::uint8_t bank_slots = 0;  ///< Further issue slots that reading its registers takes.
    std::uint16_t access = 0;     ///< As in isa::MachineOp, like `instruction`.
    std::uint32_t instruction = 0;
    /// Only for Path::pipe: the cycles that it holds each of the `direct_pipes`, and until its results come.
    std::array<std::uint32_t, 2> holds{};
    std::uint32_t latency = 0;
    Dependencies dependencies;
    std::uint16_t region = 0;    ///< Counts the LaneRegions of its segment from 0.
    std::uint16_t interval = 1;  ///< Fewest cycles until its warp issues again.
};

/// The operations of a segment that run for the same lanes. The first region has all the segment's; there
/// are more where branches have become predication.
struct LaneRegion {
    std::uint32_t instruction = 0;  ///< Its first, in the PTX.
    std::uint32_t ops = 0;
};

struct DecodedCode {
    std::vector<DecodedOp> ops;
    unsigned scoreboard_size = 0;
    Address address = 0, end = 0;  ///< Where the code is taken to lie in the card's memory.

    std::vector<LaneRegion> regions;
    std::vector<std::uint32_t> first_regions;  ///< For each of MachineCode::segments, and then their end.
    unsigned most_regions = 1;                 ///< Of any segment.
    std::vector<SegmentTraits> traits;         ///< Of the PTX's segments, if warps are regrouped.

    std::span<const LaneRegion> regions_of(std::uint32_t code) const {
        return {regions.data() + first_regions[code], regions.data() + first_regions[code + 1]};
    }
};

/// `dispatcher` may be any sub-core's, since all are wired alike. `kernel` must outlive the result.
DecodedCode decode(const isa::Kernel& kernel, Address address, const SmParams& params,
                   const Dispatcher& dispatcher);

}  // namespace heddle
