#pragma once

#include <span>

#include "heddle/models/isa/exec/engine.h"

// What happens between segments. Except where a block is given, these act on the warp that the engine has
// entered.
namespace heddle::isa::exec {

/// Lanes that go to the same segment next.
struct Side {
    LaneMask lanes;
    std::uint32_t segment = 0;
};

/// Notes which lanes take the terminator, while its guard is still at hand.
inline void end_segment(Engine& engine, const SegmentPlan& plan) {
    Warp& warp = *engine.warp;
    warp.taken = engine.predicate(plan.guard, plan.guard_inverted) & warp.lanes;
    warp.executed = true;
}

/// Performs the terminator of the segment that a warp has executed.
Block::Step terminate(BlockState& block, unsigned number);

/// The SIMT stack. Lanes that part at a branch meet again at its immediate post-dominator.
namespace stack {

/// Sends the active lanes on, in the order given. With no sides, they have all left.
void go(Engine& engine, std::span<const Side> sides, std::uint32_t reconvergence);
/// Sends some active lanes into routines; all of them go on at `next` afterwards.
void call(Engine& engine, std::span<const Side> callees, const Frame& frame, std::uint32_t next);
/// Takes lanes that have returned out of the entries of their call.
void leave_call(Engine& engine, LaneMask lanes);
/// The inactive lanes whose next segment is quiet, and leads to an exit unless `or_barrier`.
LaneMask idle_lanes(const Engine& engine, bool or_barrier);

}  // namespace stack

/// What stands in for the stack from when one path must yield to another until all the lanes meet again.
/// Code for sm_70 and later counts on every path making progress, which a stack does not give.
namespace loose {

/// Turns the stack into paths if the segment that the warp has come to would otherwise wait for ever.
void check_progress(Engine& engine);
void begin(Engine& engine);
/// Adds a path with the calls of the one that has just run.
Path& add(Engine& engine, Side side);
/// Drops the path that has just run, whose lanes are now in others, and chooses the next.
void go(Engine& engine);

}  // namespace loose

namespace barrier {

/// Reads the operands of a barrier for the lanes that take it.
void note_arrival(Engine& engine, const SegmentPlan& plan);
/// The warp as a whole arrives where its lanes have.
void arrive(Engine& engine);
/// All of that, and the move to the next segment, for a whole warp at a SegmentPlan::plain_barrier.
Block::Step wait_at(BlockState& block, unsigned number, const SegmentPlan& plan);
/// Frees the warps that were waiting only for one which has now exited.
void note_exit(Engine& engine);

}  // namespace barrier

namespace calls {

/// Makes the frame of a call, and passes it the arguments of each side's lanes.
Frame enter(Engine& engine, const SegmentPlan& plan, std::span<const Side> callees);
/// Passes the results of the lanes that take a `ret` to their caller.
void pass_results(Engine& engine, const SegmentPlan& plan);
/// The handler of Code::move_stack.
const Op* move_stack(const Op* op, Engine& engine);
/// The first segment of the routine that a lane's function pointer names.
std::uint32_t target_of(Engine& engine, const SegmentPlan& plan, unsigned lane);

}  // namespace calls

/// The index of a segment's last instruction.
inline std::uint32_t terminator_of(const Engine& engine, std::uint32_t segment) {
    return engine.flow.segments[segment].first + engine.flow.segments[segment].count - 1;
}

}  // namespace heddle::isa::exec
