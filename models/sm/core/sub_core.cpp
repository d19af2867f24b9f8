// A sub-core's dealings with the rest of its SM.
#include "heddle/models/sm/core/sub_core.h"

#include <fmt/format.h>

#include "heddle/models/sm/pipes/issue_links.h"
#include "heddle/models/sm/regroup/regrouper.h"

namespace heddle {

SubCore::SubCore(const sc_core::sc_module_name& name, const SmParams& params, unsigned index,
                 const SharedParts& parts)
    : Component(name, "scheduler"),
      regrouper_(parts.regrouper),
      slots_(params.scheduler.interval),
      dispatcher_(params, parts.links, index, parts.planner, parts.shared_memory),
      ledger_(params, parts.loop, parts.probes, warps_),
      scheduler_(params, index, parts.loop, dispatcher_, ledger_),
      fetch_(params, parts.instructions, parts.planner, scheduler_, ledger_, parts.blocks, parts.regrouper),
      params_(params),
      parts_(parts),
      index_(index) {
    host(scheduler_.policy(), Events(parts.events, parts.sm));
    ledger_.set_ages(scheduler_.view().by_age);
    parts.loop.add(*this);
}

void SubCore::start_of_simulation() {
    watched_ = parts_.probes.on() || parts_.events.heard(GpuEvent::Kind::issue) || regrouper_ != nullptr;
}

Warp& SubCore::warp_in(unsigned slot) {
    const unsigned sub_cores = params_.scheduler.count;
    if (warps_.empty()) {
        warps_ = std::vector<Warp>(divide_up(params_.warp_slots(), sub_cores));
        scheduler_.set_warps(warps_);
        for (unsigned number = 0; number < warps_.size(); ++number) {
            Warp& warp = warps_[number];
            warp.number = number;
            warp.slot = number * sub_cores + index_;
            warp.sub_core = index_;
        }
    }
    return warps_[slot / sub_cores];
}

void SubCore::admit(ResidentBlock& block, Cycles dispatched) {
    WarpSet admitted;
    for (const Warp* warp : block.warps) {
        if (warp->sub_core == index_) admitted |= warp->alone();
    }
    if (admitted.none()) return;
    const Cycles first_issue = dispatched + params_.block_start;
    if (scheduler_.view().resident.none()) ledger_.settle(slots_.at(first_issue));
    scheduler_.add(admitted);
    for (const unsigned number : admitted) {
        Warp& warp = warps_[number];
        if (warp.state == Warp::State::absent) continue;  // The block has faulted already.
        fetch_.start(warp, dispatched, first_issue + params_.warp_start * warp.in_block);
    }
}

void SubCore::drop(Warp& warp, Cycles at) {
    if (warp.state == Warp::State::absent || warp.state == Warp::State::draining) return;
    // The run's tallies took the whole segment to be issued.
    for (const DecodedOp* op = warp.op; warp.executed && op != warp.segment_end; ++op) {
        InstructionProfile& profile = warp.block->profile[op->instruction];
        --profile.machine_instructions;
        profile.active_lanes -= warp.record.lanes[op->region].count();
    }
    scheduler_.cancel(warp);
    const Cycles wait_over = warp.state == Warp::State::scheduled ? warp.wait.until() : at;
    fetch_.exit(warp, std::max({at, wait_over, slots_.cycle_of(ledger_.open_slot())}));
}

void SubCore::add_spare(Warp& warp) {
    if (!scheduler_.view().resident.has(warp.number)) scheduler_.add_to_block(warp);
}

void SubCore::remove_spare(Warp& warp) {
    ledger_.wait(warp, Stall::no_warp);
    scheduler_.remove(warp);
}

void SubCore::on_fetch() {
    const Cycles now = parts_.loop.now();
    for (const unsigned number : scheduler_.view().resident) {
        Warp& warp = warps_[number];
        if (warp.state == Warp::State::fetching) fetch_.retry(warp, now, now + parts_.loop.window());
    }
}

[[gnu::flatten]] void SubCore::on_result(Warp& warp, const Issue& reply, Stall reason) {
    const auto& op = static_cast<const DecodedOp&>(*reply.op);
    if (op.has_result) {
        --warp.pending_results;
        warp.results_done = later(warp.results_done, reply.result_at);
        warp.scoreboard.set(op.dependencies, {reply.result_at + Cycles(op.write_back), reason});
    } else {
        warp.stores_done = later(warp.stores_done, reply.result_at);
        const bool copies = op.copy_role == isa::CopyRole::copy;
        if (copies) warp.copies.on_answer(op, reply.result_at);
        if (--warp.pending_stores != 0 && !copies) return;
    }
    if (warp.state == Warp::State::awaiting) {
        scheduler_.schedule(warp);
        if (warp.state == Warp::State::scheduled) warp.prefetch_to_host_cache();
    } else if (warp.state == Warp::State::draining && !warp.has_pending()) {
        fetch_.exit(warp, later(warp.wait.until(), reply.result_at));
    } else if (warp.state == Warp::State::vacant) {
        regrouper_->on_answer(warp);
    }
}

void SubCore::on_back_pressure() {
    if (scheduler_.ready().none()) return;
    stall_from(parts_.loop.open_slot());
    scheduler_.look_again();
}

void SubCore::declare_counters(Counters& counters) const {
    ledger_.declare_counters(counters);
    fetch_.declare_counters(counters);
}

void SubCore::describe_waits(std::vector<std::string>& waits) const {
    unsigned for_answer = 0, for_fetch = 0;
    for (const Warp& warp : warps_) {
        if (warp.has_pending()) ++for_answer;
        if (warp.state == Warp::State::fetching) ++for_fetch;
    }
    const auto add = [&](unsigned warps, std::string_view what) {
        if (warps != 0) waits.push_back(fmt::format("{}: {} of its warps wait for {}", name(), warps, what));
    };
    add(for_answer, "a pipe or the load/store unit to answer");
    add(for_fetch, "an instruction fetch");
    dispatcher_.for_each_route(scheduler_.ready(), [&](const Route& route, WarpSet warps) {
        if (route.free_at() != Cycles::max()) return;
        add(warps.count(),
            fmt::format("the back-pressure on {} to be lifted", route.choices.front().port->name()));
    });
}

}  // namespace heddle
