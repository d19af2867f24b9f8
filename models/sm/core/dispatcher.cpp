#include "heddle/models/sm/core/dispatcher.h"

#include <algorithm>

#include "heddle/models/sm/lsu/access_planner.h"
#include "heddle/models/sm/lsu/shared_memory.h"
#include "heddle/models/sm/pipes/arithmetic_pipe.h"
#include "heddle/models/sm/pipes/issue_links.h"

namespace heddle {

Route::Route(std::vector<Choice> all)
    : until{all.front().until, all.back().until},
      direct_pipes{all.front().port->direct_pipe, all.back().port->direct_pipe},
      simple(all.size() <= 2 && all.front().joined == nullptr && all.back().joined == nullptr),
      choices(std::move(all)) {
    static constexpr Cycles unknown = Cycles::max();
    if (!simple) until = {&unknown, &unknown};
}

[[gnu::noinline]] Cycles Route::first_free_choice() const {
    Cycles soonest = Cycles::max();
    for (const Choice& choice : choices) soonest = sooner(soonest, choice.free_at());
    return soonest;
}

Dispatcher::Dispatcher(const SmParams& params, IssueLinks& links, unsigned sub_core, AccessPlanner& planner,
                       SharedMemory& shared_memory)
    : load_store_(links.to_load_store()),
      shared_route_(params.shared.through_sp ? move_route : load_store_route),
      sub_core_(sub_core),
      replays_take_slots_(params.scheduler.replays),
      sp_is_shared_(params.sp.shared),
      gives_lanes_(links.has_module()),
      regroups_(params.divergence.regroups()),
      shared_memory_(shared_memory),
      interval_(params.scheduler.interval),
      crossbar_latency_(params.divergence.crossbar_latency),
      planner_(planner) {
    const BitSet<unsigned> move_rows = links.table().serving(isa::OpClass::logic);
    add_route(move_rows, links, sub_core);
    routes_.front().warps = ~WarpSet();
    routes_.push_back(Route({{&load_store_, &load_store_.until()}}));
    routes_.push_back(Route({{&load_store_, &load_store_.back_pressure().queue_until}}));

    // Classes that the same pipes serve share a route.
    std::vector<BitSet<unsigned>> rows_of_route{move_rows, {}, {}};
    for (unsigned op_class = 0; op_class < isa::op_class_count; ++op_class) {
        const BitSet<unsigned> rows = links.table().serving(static_cast<isa::OpClass>(op_class));
        route_of_class_[op_class] = std::ranges::find(rows_of_route, rows) - rows_of_route.begin();
        if (route_of_class_[op_class] < routes_.size()) continue;
        rows_of_route.push_back(rows);
        add_route(rows, links, sub_core);
    }
}

void Dispatcher::add_route(BitSet<unsigned> rows, IssueLinks& links, unsigned sub_core) {
    std::vector<Route::Choice> choices;
    for (const unsigned row : rows) {
        IssuePort& port = links.to_pipe(row, sub_core);
        const PipeParams& pipe = links.table().rows()[row].params;
        const bool joins_sp = pipe.joins_sp || pipe.excludes_sp;
        IssuePort* const joined = joins_sp ? &links.to_pipe(PipeTable::sp_row, sub_core) : nullptr;
        choices.push_back({&port, &port.until(), joined, pipe.excludes_sp});
    }
    std::ranges::reverse(choices);
    routes_.emplace_back(std::move(choices));
}

RouteIndex Dispatcher::route_before_execution(const DecodedOp& op) const {
    if (op.memory == DecodedOp::Memory::access) return load_store_route;
    if (op.memory == DecodedOp::Memory::spill) return queue_route;
    return route_of_class_[static_cast<unsigned>(op.op_class)];
}

std::optional<Cycles> Dispatcher::fixed_latency(const DecodedOp& op) const {
    if (op.memory != DecodedOp::Memory::none || op.passes != 1 || regroups_) return std::nullopt;
    Cycles longest;
    for (const Route::Choice& choice : routes_[op.route].choices) {
        if (choice.port->direct_pipe == nullptr) return std::nullopt;
        longest = later(longest, choice.port->direct_pipe->timing_of(op).latency);
    }
    return longest;
}

void Dispatcher::choose_path(DecodedOp& op) const {
    if (op.copy_role != isa::CopyRole::none) return;
    if (op.memory == DecodedOp::Memory::access && load_store_.direct_load_store != nullptr) {
        op.path = DecodedOp::Path::banks;
    }
    const Route& route = routes_[op.route];
    const auto [first, last] = route.direct_pipes;
    if (op.memory != DecodedOp::Memory::none || !route.simple || first == nullptr || last == nullptr) return;
    const ArithmeticPipe::Timing on_first = first->timing_of(op), on_last = last->timing_of(op);
    if (on_first.latency != on_last.latency) return;
    op.path = DecodedOp::Path::pipe;
    op.holds = {static_cast<std::uint32_t>(on_first.hold.count()),
                static_cast<std::uint32_t>(on_last.hold.count())};
    op.latency = on_first.latency.count() + op.write_back;
}

Stall Dispatcher::stall_of(const Route& route) const {
    if (route.direct_pipes[0] != nullptr) return Stall::pipe_busy;
    const BackPressure& pipe = route.choices.front().port->back_pressure();
    if (&route == &routes_[queue_route] && pipe.queue_until > pipe.until) return Stall::memory;
    return pipe.replaying ? Stall::replay : Stall::pipe_busy;
}

/// Gives the instruction its AccessPlan, if it has one, and takes it through the shared memory's banks.
inline void Dispatcher::attach_access(Warp& warp, Issue& instruction) {
    const DecodedOp& op = *warp.op;
    SegmentRecord& record = warp.record;
    if (op.memory == DecodedOp::Memory::spill) [[unlikely]] {
        warp.access = planner_.plan_spill(warp, op);
    } else if (op.memory == DecodedOp::Memory::operand) {
        const AccessPlan* const operand = record.plan(op.access);
        warp.access = operand != nullptr ? *operand : AccessPlan();
    }
    const AccessPlan& plan = warp.access;
    if (plan.passes == 0 && plan.bursts == 0) return;  // It has no active lane.
    instruction.access = &plan;
    if (plan.passes != 0) shared_memory_.access(instruction);
    if (plan.bursts != 0) {
        instruction.bursts = &record.bursts[plan.first_burst];
        record.bursts_sent = plan.first_burst + plan.bursts;
    }
}

/// Charges for threads outside their home lanes: a slot for each further pass over the register file, and
/// the way through its crossbar.
[[gnu::noinline]] void Dispatcher::cross_lanes(const Warp& warp, Sent& sent) const {
    const isa::MachineOp& op = *warp.op->machine;
    const unsigned further_passes =
        op.sources.count + op.destinations.count == 0 ? 0 : warp.record.register_passes - 1;
    sent.replay_slots += further_passes;
    if (!sent.result.known()) return;
    sent.result = {sent.result.until() + interval_ * further_passes + crossbar_latency_,
                   sent.result.reason()};
}

Dispatcher::Sent Dispatcher::send_to_banks(Warp& warp, Cycles now) {
    const DecodedOp& op = *warp.op;
    Issue instruction{.op = &op, .at = now, .access = &warp.access};
    shared_memory_.access(instruction);
    load_store_.send_shared_access(instruction);
    return {{instruction.result_at + Cycles(op.write_back), Stall::dependency},
            {instruction.warp_free_at, Stall::replay},
            (replays_take_slots_ ? instruction.replays : 0U) + op.bank_slots};
}

Dispatcher::Sent Dispatcher::send(Warp& warp, Cycles now) {
    const DecodedOp& op = *warp.op;
    Issue instruction{&op, now, warp.slot, sub_core_};
    if (gives_lanes_) [[unlikely]] {
        instruction.lanes = warp.lanes();
    }
    if (op.memory != DecodedOp::Memory::none) attach_access(warp, instruction);

    const Route::Choice& choice = routes_[warp.route].free_choice(now);
    Sent sent;
    if (choice.port->send(instruction)) {
        sent.result = {instruction.result_at + Cycles(op.write_back), Stall::dependency};
    } else {
        sent.result = Wait::unknown(warp.route == queue_route ? Stall::memory : Stall::dependency);
    }
    sent.warp_wait = {instruction.warp_free_at, Stall::replay};
    // Where the scalar processors make the access, each further pass is an issue of its own.
    if (instruction.replays != 0 && (replays_take_slots_ || warp.route == move_route)) {
        sent.replay_slots = instruction.replays;
    }
    sent.replay_slots += op.bank_slots;
    if (choice.joined != nullptr) [[unlikely]] {
        instruction.at = now;
        instruction.takes_all_groups = true;
        if (choice.holds_joined) instruction.least_hold = later(*choice.until, now) - now;
        choice.joined->send(instruction);
        sent.took_every_slot = sp_is_shared_;
    }
    if (regroups_ && warp.record.crosses_lanes) [[unlikely]] {
        cross_lanes(warp, sent);
    }
    return sent;
}

}  // namespace heddle
