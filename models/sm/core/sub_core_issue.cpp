// What a sub-core does in each issue slot.
#include "heddle/models/sm/core/sub_core.h"
#include "heddle/models/sm/regroup/regrouper.h"

namespace heddle {

template <bool is_watched>
SubCore::Outcome SubCore::run_slot(Slot slot, Cycles now, bool taken) {
    scheduler_.visit(slot);
    if (scheduler_.ready().none()) {
        if (is_watched && regrouper_ != nullptr) offer_idle_slot(now);
        return Outcome::idle;
    }
    if (slot < ledger_.open_slot()) {
        if (is_watched) show_replay(slot);
        return Outcome::idle;
    }
    for (;;) {
        const WarpSet free = with_free_pipe(now), eligible = scheduler_.not_paused(free);
        Warp* const warp = taken || eligible.none() ? nullptr : scheduler_.pick(eligible, now);
        if (warp == nullptr) {
            note_idle(slot, free, taken);
            return Outcome::idle;
        }
        prefetch_now(warp + 1, 2 * host_line);  // Its neighbour is the likeliest to be next.
        if ((warp->executed || begin_segment(*warp, now)) && (!is_watched || takes_slot(*warp, slot)))
            [[likely]] {
            return issue<is_watched>(*warp, slot, now);
        }
    }
}
template SubCore::Outcome SubCore::run_slot<false>(Slot slot, Cycles now, bool taken);
template SubCore::Outcome SubCore::run_slot<true>(Slot slot, Cycles now, bool taken);

/// The ready warps whose pipe is free on that cycle.
inline WarpSet SubCore::with_free_pipe(Cycles now) const {
    const WarpSet ready = scheduler_.ready();
    // The first call is compiled for sets of one word.
    if (ready.in_first_word()) [[likely]] {
        return dispatcher_.with_free_pipe(ready.first_word(), now);
    }
    return dispatcher_.with_free_pipe(ready, now);
}

/// Executes the segment whose first instruction has been picked, and returns whether that can still issue.
[[gnu::noinline, gnu::flatten]] bool SubCore::begin_segment(Warp& warp, Cycles now) {
    if (!fetch_.execute(warp, now)) return false;
    if (warp.op->memory != DecodedOp::Memory::access) return true;
    dispatcher_.route(warp);
    return !dispatcher_.route_of(warp).is_busy(now);
}

template <bool is_watched>
SubCore::Outcome SubCore::issue(Warp& warp, Slot slot, Cycles now) {
    const DecodedOp& op = *warp.op;
    scheduler_.take(warp);
    ledger_.issue(warp, slot);

    Dispatcher::Sent sent;
    if (!is_watched && op.path == DecodedOp::Path::pipe) {
        sent = dispatcher_.send_to_pipe(op, now);
    } else if (!is_watched && op.path == DecodedOp::Path::banks &&
               warp.route == Dispatcher::load_store_route) {
        sent = dispatcher_.send_to_banks(warp, now);
    } else {
        sent = send_through_socket(warp, now);
    }
    warp.scoreboard.set(op.dependencies, sent.result);
    if (sent.replay_slots != 0) ledger_.replay(warp, sent.replay_slots);

    const Wait least = later(Wait(now + Cycles(op.interval), Stall::pipe_busy), sent.warp_wait);
    warp.op = &op + 1;
    if (warp.op == warp.stop) [[unlikely]] {
        warp.wait = least;
        fetch_.pass_stop(warp, now);
    } else if (scheduler_.schedule_after_issue(warp, slot, least)) {
        ledger_.wait_after_issue(warp, is_watched);
    }
    return sent.took_every_slot ? Outcome::took_every_slot : Outcome::issued;
}

[[gnu::noinline, gnu::flatten]] Dispatcher::Sent SubCore::send_through_socket(Warp& warp, Cycles now) {
    const DecodedOp& op = *warp.op;
    const Dispatcher::Sent sent = dispatcher_.send(warp, now);
    if (!sent.result.known()) ++(op.has_result ? warp.pending_results : warp.pending_stores);
    if (op.copy_role == isa::CopyRole::copy)
        warp.copies.add(op, sent.result.known() ? now : Cycles::max(), now);
    if (op.copy_role == isa::CopyRole::commit) warp.copies.commit(now);
    return sent;
}

/// Tells the ledger that the ready warps wait for their pipes in that slot, but for those that are `free`.
inline void SubCore::note_busy_pipes(Slot slot, WarpSet free) {
    dispatcher_.for_each_route(scheduler_.ready() & ~free, [&](const Route& route, WarpSet warps) {
        ledger_.hold(warps, slot, dispatcher_.stall_of(route));
    });
}

/// Tells the ledger why none of the ready warps issues in that slot.
[[gnu::noinline, gnu::flatten]] void SubCore::note_idle(Slot slot, WarpSet free, bool taken) {
    note_busy_pipes(slot, free);
    if (free.any()) ledger_.hold(free, slot, taken ? Stall::pipe_busy : scheduler_.stall_of_held_back());
}

void SubCore::stall_from(Slot slot) {
    if (scheduler_.ready().none()) return;
    if (watched_ && slot < ledger_.open_slot()) show_replay(slot);
    const Slot first = std::max(slot, ledger_.open_slot());
    note_idle(first, with_free_pipe(slots_.cycle_of(first)), false);
}

/// That slot has gone to a replay.
[[gnu::noinline]] void SubCore::show_replay(Slot slot) {
    if (!parts_.probes.on()) return;
    for (const unsigned number : scheduler_.ready()) {
        parts_.probes.show(warps_[number], slots_.cycle_of(slot), Stall::replay);
    }
}

[[gnu::noinline]] void SubCore::offer_idle_slot(Cycles now) {
    if (now >= regrouper_->fills_idle_slots_from()) regrouper_->on_idle_slot(now);
}

/// Tells all who watch of the instruction that is about to issue. Returns false if it has issued already,
/// without the slot.
[[gnu::noinline]] bool SubCore::takes_slot(Warp& warp, Slot slot) {
    if (regrouper_ != nullptr) {
        const Cycles now = slots_.cycle_of(slot);
        if (regrouper_->shares_slots() && issue_in_spare_lanes(warp, now)) return false;
        regrouper_->on_issue(warp, now);
    }
    announce(warp, slot);
    return true;
}

/// Where instructions share slots, one that fits in the lanes which those before it left unused needs neither
/// a slot nor a pipe. Its transactions still go through the load/store unit.
bool SubCore::issue_in_spare_lanes(Warp& warp, Cycles now) {
    const DecodedOp& op = *warp.op;
    if (op.copy_role != isa::CopyRole::none) return false;
    if (warp.route >= spare_lanes_.size()) spare_lanes_.resize(warp.route + 1);
    unsigned& spare = spare_lanes_[warp.route];
    const unsigned lanes = warp.lanes().count();
    if (lanes > spare) {
        spare += params_.warp_size - lanes;
        return false;
    }
    spare -= lanes;
    --warp.block->profile[op.instruction].machine_instructions;  // The run's tallies have counted it.

    const bool is_shared = op.memory == DecodedOp::Memory::access && warp.access.passes != 0;
    Wait result(
        now + (is_shared ? params_.shared.latency : params_.ops[op.op_class].latency + Cycles(op.write_back)),
        Stall::dependency);
    if (warp.route == Dispatcher::queue_route) result = dispatcher_.send(warp, now).result;
    warp.scoreboard.set(op.dependencies, result);
    if (!result.known()) ++(op.has_result ? warp.pending_results : warp.pending_stores);

    scheduler_.take(warp);
    warp.wait = {now + Cycles(op.interval), Stall::pipe_busy};
    if (++warp.op == warp.stop) {
        fetch_.pass_stop(warp, now);
    } else {
        scheduler_.schedule(warp);
    }
    return true;
}

void SubCore::announce(const Warp& warp, Slot slot) {
    const Cycles now = slots_.cycle_of(slot);
    if (parts_.probes.on()) {
        const WarpSet free = with_free_pipe(now);
        note_busy_pipes(slot, free);
        for (const unsigned number : free & ~warp.alone()) {
            parts_.probes.show_ready(warps_[number], now);
        }
        parts_.probes.show_issue(warp, now);
    }
    if (parts_.events.heard(GpuEvent::Kind::issue)) {
        const Issuer issuer{static_cast<std::uint16_t>(parts_.sm), warp.slot, warp.op->pc};
        parts_.events.publish({issuer, GpuEvent::Kind::issue, now, 0, index_});
    }
}

}  // namespace heddle
