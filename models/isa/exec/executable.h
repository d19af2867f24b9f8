#pragma once

#include <memory>
#include <span>
#include <vector>

#include "heddle/models/isa/exec/op.h"
#include "heddle/models/isa/flow/flow.h"

namespace heddle::isa {
namespace exec {

constexpr unsigned barrier_count = 16;  ///< Of a block.

/// What fills a row that no op writes.
struct FixedRow {
    enum class Kind : std::uint8_t { number, argument, special };

    Kind kind = Kind::number;
    std::uint32_t value = 0;  ///< The number, the offset in the arguments, or the ptx::Special.

    friend auto operator<=>(const FixedRow&, const FixedRow&) = default;  // NOLINT(modernize-use-nullptr)
};

/// A run of PTX instructions that are always executed by the same lanes, and so are counted together.
struct Piece {
    std::uint32_t first = 0, count = 0;
    bool branches = false;  ///< Its last instruction is a `bra` or a `brx`.
};

struct SegmentPlan {
    std::uint32_t first_op = 0, end_op = 0;
    std::uint32_t end_operands = 0;  ///< The terminator's `send` and `receive` ops lie from `end_op` to here.
    std::uint32_t first_piece = 0, last_piece = 0;
    std::uint32_t next = no_segment, target = no_segment, reconvergence = no_segment;
    std::uint32_t routine = 0;
    std::uint32_t sync_op = 0;  ///< If it `syncs`: the op that does.
    Ref guard;
    bool guard_inverted = true;  ///< With the default `guard`, every lane takes the terminator.
    Segment::End end = Segment::End::fall_through;
    std::int8_t plain_barrier =
        -1;                  ///< The barrier, if it ends in `bar.sync` of a constant and nothing more.
    bool syncs = false;      ///< It starts by waiting for other lanes of the warp.
    bool converges = false;  ///< It holds an instruction that needs the whole warp.
    bool polls = false;      ///< It may be the place where a loop waits for another thread.
    bool quiet = false;      ///< It changes no memory, and takes every lane to a barrier, or on to an exit.

    /// Whether lanes that come here may have to wait for others of their warp.
    bool may_wait() const { return syncs || converges || polls; }
};

struct RoutinePlan {
    std::uint32_t row_bytes = 0, predicate_bytes = 0,
                  frame_bytes = 0;  ///< Of one call, for one warp or lane.
    bool allocates = false;  ///< The frame's last word counts the bytes that `alloca` has added after it.
    std::uint32_t first_parameter = 0, end_parameters = 0;  ///< `receive` ops.
    std::vector<Ref> uninitialised;  ///< May be read before they are written, and so start as zeros.
};

}  // namespace exec

/// A kernel and all that it calls, decoded for the host.
struct Executable {
    unsigned warp_size = 32;
    unsigned row_bytes = 128;  ///< A row has 32 lanes at least.

    std::vector<exec::Op> ops;
    exec::Runner run = exec::run_each;
    std::vector<exec::SegmentPlan> segments;
    std::vector<exec::RoutinePlan> routines;
    std::vector<exec::Piece> pieces{1};  ///< The first is empty: it takes the counts that mean nothing.
    std::vector<exec::FixedRow> constants{1}, thread_rows, block_rows;

    std::uint32_t scratch_bytes = 0, flag_bytes = 0;
    std::uint32_t rejoins = 0;  ///< The most in one segment.
    std::uint32_t frame_alignment = 16;
    bool uses_reserved_shared = false;
};

namespace exec {

/// `addresses` has that of each module variable in memory. Throws InputError for PTX that is not implemented.
std::shared_ptr<const Executable> decode(const Flow& flow, std::span<const Address> addresses,
                                         Address device_base, unsigned warp_size);

}  // namespace exec
}  // namespace heddle::isa
