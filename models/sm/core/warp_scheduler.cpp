#include "heddle/models/sm/core/warp_scheduler.h"

#include <algorithm>
#include <string>

#include "heddle/models/base/error.h"
#include "heddle/models/sm/sm_params.h"

namespace heddle {
namespace {

/// When what the warp's next instruction waits for is over, or Cycles::max() if that is not known yet.
[[gnu::noinline]] Cycles fence_passes(const Warp& warp) {
    switch (warp.op->copy_role) {
        case isa::CopyRole::commit: return {};
        case isa::CopyRole::wait: return warp.copies.groups_land(warp.op->machine->passes);
        default: return warp.pending_stores != 0 ? Cycles::max() : warp.stores_done;
    }
}

}  // namespace

unsigned WarpView::pc(unsigned warp) const { return warps_[warp].op->pc; }

bool WarpView::loads_next(unsigned number) const {
    const Warp& warp = warps_[number];
    // Until its segment has been executed, any access may turn out to reach the caches.
    const bool may_be_cached = warp.route == Dispatcher::queue_route ||
                               (warp.route == Dispatcher::load_store_route && !warp.executed);
    return may_be_cached && warp.op->has_result;
}

WarpScheduler::WarpScheduler(const SmParams& params, unsigned index, IssueLoop& loop, Dispatcher& dispatcher,
                             StallLedger& ledger)
    : view_(index, params.scheduler.count),
      policy_(Registry<WarpPolicy>::create(
          params.scheduler.policy,
          {view_, params.scheduler.active_warps,
           static_cast<unsigned>(divide_up(params.max_warps(), params.scheduler.count))},
          params.scheduler.policy_params)),
      slots_(params.scheduler.interval),
      fence_latency_(params.lsu.fence_latency),
      dispatcher_(dispatcher),
      ledger_(ledger),
      loop_(loop) {}

void WarpScheduler::add(WarpSet block) {
    view_.resident |= block;
    view_.by_age.push_back(block);
}

void WarpScheduler::add_to_block(const Warp& warp) {
    const auto block = std::ranges::find(
        view_.by_age, warp.block, [this](WarpSet warps) { return view_.warps_[warps.lowest()].block; });
    if (block == view_.by_age.end()) return add(warp.alone());
    view_.resident.add(warp.number);
    *block |= warp.alone();
}

void WarpScheduler::remove(Warp& warp) {
    view_.resident.remove(warp.number);
    view_.parked.remove(warp.number);
    view_.at_barrier_.remove(warp.number);
    view_.exited_.remove(warp.number);
    for (WarpSet& block : view_.by_age) block &= ~warp.alone();
    std::erase(view_.by_age, WarpSet());
}

void WarpScheduler::pause(WarpSet warps) {
    view_.paused_ = warps;
    look_again();
}

/// Sets the warp's `wait` and its route. Returns false if it needs a result whose cycle is not known yet.
inline bool WarpScheduler::work_out_wait(Warp& warp, Wait least) {
    const DecodedOp& op = *warp.op;
    Wait wait = later(warp.scoreboard.wait_of(op.dependencies), least);
    if (op.op_class == isa::OpClass::fence) [[unlikely]] {
        Cycles done = fence_passes(warp);
        if (op.machine->whole_card && fence_latency_ != 0_cycles)
            done = later(done, least.until() + fence_latency_);
        wait = later(wait, done == Cycles::max() ? Wait::unknown(Stall::memory) : Wait(done, Stall::memory));
    }
    if (!wait.known()) [[unlikely]] {
        warp.wait = least;
        park(warp, Warp::State::awaiting, wait.reason());
        return false;
    }
    if (wait.reason() == Stall::memory) [[unlikely]] {
        view_.parked.add(warp.number);
    }
    warp.wait = wait;
    dispatcher_.route(warp);
    return true;
}

void WarpScheduler::schedule(Warp& warp) {
    warp.state = Warp::State::scheduled;
    view_.at_barrier_.remove(warp.number);
    if (!work_out_wait(warp, warp.wait)) return;
    const Slot open = loop_.open_slot();
    const Slot slot = std::max({slots_.at(warp.wait.until()), ledger_.open_slot(), open});
    due_.add(warp.number, slot, open - 1);  // Other sub-cores may have yet to run the one before.
    ledger_.wait(warp, warp.wait.reason());
    loop_.wake_by(slot);
}

bool WarpScheduler::schedule_after_issue(Warp& warp, Slot slot, Wait least) {
    if (!work_out_wait(warp, least)) return false;
    due_.add(warp.number, slots_.at(warp.wait.until()), slot);
    return true;
}

[[gnu::noinline]] void WarpScheduler::park(Warp& warp, Warp::State state, Stall reason) {
    warp.state = state;
    view_.parked.add(warp.number);
    if (state == Warp::State::barrier || state == Warp::State::vacant) view_.at_barrier_.add(warp.number);
    if (state == Warp::State::draining) view_.exited_.add(warp.number);
    ledger_.wait(warp, reason);
}

/// For the warps that are ready already.
inline Slot WarpScheduler::first_free_pipe(Slot earliest) const {
    const WarpSet waiting = not_paused(ready_);
    if (waiting.none()) return no_slot;
    const Cycles free_at = dispatcher_.first_free_pipe(waiting);
    return free_at == Cycles::max() ? no_slot : std::max({slots_.at(free_at), earliest, ledger_.open_slot()});
}

Slot WarpScheduler::next_chance(Slot slot) const {
    const Slot due = due_.next_due(slot + 1);
    return due == slot + 1 ? due : std::min(due, first_free_pipe(slot + 1));
}

void WarpScheduler::look_again() {
    if (ready().any()) loop_.wake_by(first_free_pipe(loop_.open_slot()));
}

/// The policy has not picked a warp that can issue. It may let slots pass, but not for ever.
[[gnu::noinline]] void WarpScheduler::check_pass(unsigned answer) {
    constexpr Counter most_passes = 1'000'000;
    const auto refuse = [this](const std::string& fault) {
        throw InputError(std::string("the warp scheduling policy '") + policy_->policy_name() + "' " + fault);
    };
    if (answer != WarpPolicy::no_warp) refuse("picked a warp that is not ready");
    if (std::exchange(issued_before_passes_, ledger_.issued()) != ledger_.issued()) passes_ = 0;
    if (++passes_ == most_passes) {
        refuse("has let " + std::to_string(most_passes) + " slots in a row pass while warps were ready");
    }
}

}  // namespace heddle
