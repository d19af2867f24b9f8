#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "heddle/models/isa/access.h"
#include "heddle/models/isa/grid.h"

namespace heddle::isa {

namespace exec {

struct BlockState;
struct WarpStorage;

/// What a warp needs for every segment, in one line of the host's cache. It holds the top of the SIMT stack.
struct alignas(64) Warp {
    LaneMask lanes;             ///< Active.
    LaneMask live;              ///< Those that have not exited.
    LaneMask taken;             ///< Those whose guard held at the terminator of the segment just executed.
    std::byte* rows = nullptr;  ///< The registers of the routine that is running.
    std::byte* predicates = nullptr;  ///< Likewise.
    WarpStorage* storage = nullptr;
    std::uint32_t segment = 0;
    std::uint32_t reconvergence = 0;
    std::uint32_t depth = 0;  ///< The entries of the stack beneath this one.
    std::uint16_t spins = 0;  ///< Polls, while diverged, since a lane last left the loop.
    bool loose = false;       ///< A path has yielded, and the paths have yet to meet again.
    bool executed = false;    ///< Between execute() and advance().
};

}  // namespace exec

/// The values of one thread block: its warps' registers and SIMT stacks, its shared and local memory and its
/// barriers. It knows nothing of time. To run a warp, call execute() and advance() in turn until it waits or
/// exits. One object serves block after block, of any grid, and allocates only to grow.
///
/// The host's floating-point mode must be the default while it runs; see float_mode.h.
class Block {
public:
    struct Step {
        enum class State : std::uint8_t { runs, waits, exited };

        State state = State::runs;
        bool diverged = false;  ///< The terminator split the active lanes.
        /// Other warps that a barrier or an exit has just freed. Valid until the next advance().
        std::span<const std::uint16_t> released;
    };

    Block();
    Block(Block&&) noexcept;
    Block& operator=(Block&&) noexcept;
    ~Block();

    /// Makes this the block at `index`, with every warp at segment 0. `sm` is what `%smid` reads.
    void start(Grid& grid, Dim3 index, unsigned sm);
    Dim3 index() const;
    /// Whether every warp has exited.
    bool finished() const;

    /// The segment that the warp runs next, or has executed and not yet left.
    std::uint32_t segment(unsigned warp) const { return warps_[warp].segment; }
    LaneMask lanes(unsigned warp) const { return warps_[warp].lanes; }
    /// Those that have not exited.
    LaneMask live_lanes(unsigned warp) const { return warps_[warp].live; }
    /// The entries on the warp's SIMT stack beneath the one that runs: 0 in a kernel that has not diverged.
    unsigned stack_depth(unsigned warp) const { return warps_[warp].depth; }

    /// What execute() reads first for a warp, and where its registers were when the block started.
    const void* head_of(unsigned warp) const { return &warps_[warp]; }
    std::span<const std::byte> registers_of(unsigned warp) const;

    /// Computes the values of the warp's segment, and tells `observer` (which may be null) of its accesses.
    /// Returns false if the grid has faulted, here or before. Then the warp must not advance.
    bool execute(unsigned warp, AccessObserver* observer, Cycles clock);
    /// The lanes that ran an instruction of the segment just executed, which in a predicated region are fewer
    /// than lanes(). Valid until the next execute() of any warp of the grid.
    LaneMask lanes_at(std::uint32_t instruction) const;
    /// Performs the segment's terminator. A fault in it shows at the grid's next execute().
    Step advance(unsigned warp);
    /// Executes and advances each of `warps` in turn, and lists in `next` those that can then run. The clock
    /// moves on before each. Returns false as execute() does.
    bool run_round(std::span<const std::uint16_t> warps, std::vector<std::uint16_t>& next,
                   AccessObserver* observer, Cycles& clock, Cycles per_segment);

    /// Whether this block can never end, or change global memory, unless something else changes that first:
    /// every live warp waits at a barrier or is proved to repeat itself for ever. It tries a copy of the
    /// block for up to a millisecond of host time, so ask seldom. It changes nothing, and may be called at
    /// any point.
    bool stuck() const;
    /// Which warps wait where and on what, a line for each group of warps. Each line ends in a newline.
    std::string describe_waits() const;

private:
    exec::Warp* warps_ = nullptr;
    std::unique_ptr<exec::BlockState> state_;
};

}  // namespace heddle::isa
