#pragma once

#include <memory>
#include <vector>

#include "heddle/models/sm/core/dispatcher.h"
#include "heddle/models/sm/core/due_warps.h"
#include "heddle/models/sm/core/stall_ledger.h"

namespace heddle {

/// Keeps track of when each of a sub-core's warps can issue, and lets its WarpPolicy choose among those that
/// can.
class WarpScheduler {
public:
    WarpScheduler(const SmParams& params, unsigned index, IssueLoop& loop, Dispatcher& dispatcher,
                  StallLedger& ledger);

    WarpPolicy& policy() { return *policy_; }
    const WarpView& view() const { return view_; }
    /// Its warp slots, by their numbers.
    void set_warps(std::vector<Warp>& warps) { view_.warps_ = warps.data(); }

    /// The warps of a new block, which is the youngest.
    void add(WarpSet block);
    /// A further warp of a block, as old as its others.
    void add_to_block(const Warp& warp);
    /// For a warp that has issued its last instruction or been cancelled.
    void remove(Warp& warp);
    /// The warp may be ready, or about to be, and must not issue after all.
    void cancel(const Warp& warp) {
        take(warp);
        due_.remove(warp.number);
    }
    /// These warps do not issue until they are left out of another call.
    void pause(WarpSet warps);

    /// The warp can issue its next instruction once its `wait` is over and the scoreboard allows.
    void schedule(Warp& warp);
    /// The same for the warp that has just issued in that slot, with `least` for its wait. Returns false if
    /// it is parked.
    bool schedule_after_issue(Warp& warp, Slot slot, Wait least);
    /// The warp waits for something whose end is not known.
    void park(Warp& warp, Warp::State state, Stall reason);

    /// Every slot that next_chance() names must be visited.
    void visit(Slot slot) {
        due_.take(slot, [this](WarpSet due) {
            ready_ |= due;
            view_.parked &= ~due;
        });
    }
    /// The warps that have their operands.
    WarpSet ready() const { return ready_; }
    WarpSet not_paused(WarpSet warps) const { return warps & ~view_.paused_; }
    /// One of `eligible`, which is not empty; or null, if the policy lets the slot pass.
    Warp* pick(WarpSet eligible, Cycles now) {
        view_.now = now;
        const unsigned number = policy_->pick(eligible);
        if (number < WarpSet::capacity && eligible.has(number)) [[likely]] {
            return &view_.warps_[number];
        }
        check_pass(number);
        return nullptr;
    }
    void take(const Warp& warp) { ready_.remove(warp.number); }

    /// What warps that could issue count as waiting for, when the policy or a pause holds them back: that is
    /// for the sake of other warps, so it is what those wait for.
    Stall stall_of_held_back() const {
        if (view_.parked.none()) return Stall::pipe_busy;
        return (view_.parked & ~view_.at_barrier_).any() ? Stall::memory : Stall::barrier;
    }

    /// The first slot after `slot` in which a warp may be able to issue.
    Slot next_chance(Slot slot) const;
    /// Wakes the loop, if a change of back-pressure or a pause lets a warp that is ready issue.
    void look_again();

private:
    bool work_out_wait(Warp& warp, Wait least);
    Slot first_free_pipe(Slot earliest) const;
    void check_pass(unsigned answer);

    WarpView view_;
    std::unique_ptr<WarpPolicy> policy_;
    const IssueSlots slots_;
    const Cycles fence_latency_;
    Dispatcher& dispatcher_;
    StallLedger& ledger_;
    IssueLoop& loop_;
    WarpSet ready_;
    DueWarps due_;
    // The policy has let this many slots pass since the sub-core issued that many instructions.
    Counter passes_ = 0, issued_before_passes_ = 0;
};

}  // namespace heddle
