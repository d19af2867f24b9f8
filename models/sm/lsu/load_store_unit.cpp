#include "heddle/models/sm/lsu/load_store_unit.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>

#include "heddle/models/base/request_observer.h"
#include "heddle/models/sm/kernel_run.h"

namespace heddle {

namespace {

using Space = isa::Access::Space;

Traffic traffic_of(Space space) {
    return space == Space::global    ? Traffic::global
           : space == Space::local   ? Traffic::local
           : space == Space::texture ? Traffic::texture
                                     : Traffic::constant;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const sc_core::sc_module_name& name, const SmParams& params, unsigned sm,
                             ClockDomain& clock, EventBus& events, SharedMemory& banks)
    : Component(name, "lsu"),
      Clocked(clock),
      departures_(std::bit_ceil(params.lsu.queue)),
      events_(events),
      pending_(Events(events).shared<Slots<Pending>>()),
      pool_(Events(events).shared<TransactionPool>()),
      queue_limit_(params.lsu.queue),
      outstanding_limit_(params.lsu.outstanding),
      load_lines_(params.lsu.load_lines != 0 ? params.lsu.load_lines : ~0U),
      sm_(sm),
      shared_through_sp_(params.shared.through_sp),
      latency_(params.lsu.latency),
      interval_(params.lsu.interval),
      texture_cycles_(params.lsu.texture_cycles),
      address_cycles_(divide_up(params.warp_size, params.lsu.lanes)),
      replays_(params.warp_slots()),
      banks_(banks),
      owners_(params.warp_slots()) {}

/// Queues an instruction's transactions. Each after the first is a replay, unless it is a texture fetch's.
[[gnu::noinline]] void LoadStoreUnit::enqueue(Issue& instruction) {
    const AccessPlan& plan = *instruction.access;
    const Cycles at = instruction.at;
    const bool load = !plan.writes && instruction.bursts->atomic_lanes == 0;
    const Slots<Pending>::Index index = pending_.add(
        {instruction.op, at, instruction.result_at, instruction.result_at,
         load ? &owners_[instruction.warp].run->load_latency : nullptr, instruction.warp, plan.bursts});
    const Header header{index, static_cast<std::uint16_t>(interval_.count()), traffic_of(plan.space),
                        plan.writes, plan.bypass_l1};
    const bool was_empty = queue_.empty();
    if (was_empty) queue_.clear();  // It then uses the same lines of the host's cache again.
    const std::span bursts(instruction.bursts, plan.bursts);
    unsigned passes = 0;
    for (const Burst& burst : bursts) passes += burst.passes;
    const Cycles sending = interval_ * passes;
    // An access that reaches shared memory too, as an asynchronous copy does, has booked some of its passes.
    const bool through_banks = plan.space == Space::global || plan.space == Space::local;
    if (through_banks && load) pending_[index].reading = banks_.further_latency(passes);
    const Cycles unbooked = later(sending, instruction.least_hold) - instruction.least_hold;
    const Cycles start = through_banks ? banks_.take_banks(at, unbooked) : at;
    const unsigned at_once =
        load && through_banks ? std::min<unsigned>(plan.bursts, load_lines_) : plan.bursts;
    const unsigned queued = replays_.holds(instruction.warp) ? 0 : at_once;
    for (const Burst& burst : bursts.first(queued)) {
        Queued& entry = queue_.extend();
        entry.burst = burst;
        entry.not_before = start;
        entry.header = header;
        entry.header.gap *= burst.passes;
    }
    if (queued != plan.bursts) [[unlikely]] {
        hold_back(pending_[index], bursts.subspan(queued), at_once - queued, {{}, start, header});
    }
    if (plan.space == Space::texture) {
        if (texture_cycles_ > sending) {
            Queued& last = queued != 0 ? queue_.back() : replays_.back(instruction.warp);
            last.header.gap += (texture_cycles_ - sending).count();
        }
        back_pressure_.until = at + address_cycles_;
        busy_cycles_ += later(texture_cycles_, sending).count();
    } else {
        back_pressure_.until = later(back_pressure_.until, at + later(address_cycles_, sending));
        busy_cycles_ += later(address_cycles_, sending).count();
        instruction.replays += std::max(passes, 1U) - 1;
    }

    // The next instruction needs the place of the transaction that is a whole queue behind it.
    pushed_ += queued;
    if (pushed_ >= queue_limit_) {
        const std::uint64_t needed = pushed_ - queue_limit_;
        back_pressure_.queue_until =
            needed < departed_ ? departures_[needed & (departures_.size() - 1)] + latency_ : Cycles::max();
    }
    if (was_empty) {
        wake_for_head(at);
        announce_head();
    }
}

/// Gives `bursts` to the replay queue. All but the first `at_once` wait there for answers.
[[gnu::noinline]] void LoadStoreUnit::hold_back(Pending& pending, std::span<const Burst> bursts,
                                                unsigned at_once, Queued entry) {
    pending.replays = bursts.size() - at_once;
    for (unsigned n = 0; n < bursts.size(); ++n) {
        entry.burst = bursts[n];
        entry.header.gap = interval_.count() * bursts[n].passes;
        entry.header.needs_answer = n >= at_once;
        replays_.add(pending.warp, entry);
    }
}

inline void LoadStoreUnit::wake_for_head(Cycles earliest) {
    if (!queue_.empty()) wake_by(later(later(earliest, next_send_), queue_.front().not_before));
}

inline void LoadStoreUnit::announce_head() {
    if (!queue_.empty()) port_for(queue_.front()).announce(queue_.front().burst.address);
}

inline void LoadStoreUnit::wake_by(Cycles edge) {
    if (edge >= wake_) return;
    wake_ = edge;
    if (!ticking_) wake_at(edge);
}

[[gnu::flatten]] void LoadStoreUnit::tick(Cycles now) {
    if (now != wake_) return;
    wake_ = Cycles::max();
    ticking_ = true;
    pushed_ += replays_.release(now, queue_);
    send_due(now);
    ticking_ = false;
    wake_ = sooner(wake_, later(replays_.next_release(), next_send_));
    if (wake_ != Cycles::max()) wake_at(wake_);
}

inline void LoadStoreUnit::send_due(Cycles now) {
    const Time present = kernel_time();
    while (!queue_.empty()) {
        const Queued& head = queue_.front();
        RequestPort<LoadStoreUnit>& port = port_for(head);
        if (port.held()) return;
        const Cycles due = later(next_send_, head.not_before);
        if (port.free_at() > present) return wake_by(later(due, clock().edge_at(port.free_at())));
        if (due > now) return wake_by(due);
        if (outstanding_ + arrivals_.size() >= outstanding_limit_ && !below_limit(now)) return;
        queue_.pop();
        next_send_ = now + Cycles(head.header.gap);
        departures_[departed_ & (departures_.size() - 1)] = now;
        if (departed_++ + queue_limit_ == pushed_) announce_room(now);
        announce_head();
        send(head, port, now, present);
    }
}

/// If not, asks for a tick when the next response that is on its way arrives.
[[gnu::noinline]] bool LoadStoreUnit::below_limit(Cycles now) {
    std::erase_if(arrivals_, [now](Cycles arrival) { return arrival <= now; });
    if (outstanding_ + arrivals_.size() < outstanding_limit_) return true;
    if (!arrivals_.empty()) wake_for_head(std::ranges::min(arrivals_, std::less<Cycles>()));
    return false;
}

[[gnu::noinline]] void LoadStoreUnit::announce_room(Cycles now) {
    back_pressure_.queue_until = now + latency_;
    reply_.op = nullptr;
    show(reply_.back_pressure);
    issue.reply(reply_);
}

void LoadStoreUnit::send(const Queued& entry, RequestPort<LoadStoreUnit>& port, Cycles now, Time present) {
    const Header header = entry.header;
    const Burst& burst = entry.burst;
    const unsigned length = burst.sectors * sector_bytes;
    Transaction& transaction =
        pool_.take(header.writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, burst.address, length);
    transaction.tag = header.pending;
    AccessInfo& info = transaction.info;
    const Pending& pending = pending_[header.pending];
    info.issuer = {sm_, pending.warp, pending.op->pc, events_.new_request()};
    info.traffic = header.traffic;
    info.bypass_l1 = header.bypass_l1;
    info.evict_first = pending.op->evict_first;
    info.atomic_lanes = burst.atomic_lanes;
    info.atomic_depth = burst.atomic_depth;
    info.real_atomic = burst.real_atomic;
    info.used_sectors = burst.used;
    info.partial_sectors = header.writes ? burst.partial : 0;

    ++transactions_;
    bytes_ += length;
    ++outstanding_;
    pending_[header.pending].outstanding_cycles -= now.count();
    if (queue_probe_.connected() || outstanding_probe_.connected()) [[unlikely]] {
        show_levels(now);
    }
    if (events_.heard(GpuEvent::Kind::access)) [[unlikely]] {
        events_.publish({info.issuer, GpuEvent::Kind::access, now, burst.address, 0, header.writes});
    }
    if (events_.followed()) [[unlikely]] {
        show_send(transaction, pending, now);
    }
    const Time response = port.send(transaction, present);
    if (response != Time::max()) answer(transaction, response);
}

[[gnu::noinline]] void LoadStoreUnit::show_send(const Transaction& transaction, const Pending& pending,
                                                Cycles now) const {
    using Sent = SentRequest::Kind;
    const AccessInfo& info = transaction.info;
    const Owner& owner = owners_[pending.warp];
    SentRequest request{info.issuer, owner.run->grid.launch().number, owner.block};
    request.instruction = pending.op->machine->instruction;
    request.kind = info.atomic_lanes != 0 ? Sent::atomic : transaction.is_write() ? Sent::store : Sent::load;
    request.traffic = info.traffic;
    request.has_result = pending.op->has_result;
    request.address = transaction.get_address();
    request.bytes = transaction.get_data_length();
    request.issued = pending.issued;
    request.sent = now;
    for (RequestObserver* follower : events_.followers()) follower->on_send(request);
}

[[gnu::noinline]] void LoadStoreUnit::show_done(const Issuer& issuer, Time answered, Cycles done) const {
    for (RequestObserver* follower : events_.followers()) follower->on_done(issuer, answered, done);
}

[[gnu::noinline]] void LoadStoreUnit::show_levels(Cycles now) const {
    // The schedulers run ahead, so the queue may hold transactions of instructions yet to issue.
    std::size_t waiting = 0;
    while (waiting < queue_.size() && queue_[waiting].not_before <= now) ++waiting;
    queue_probe_.set(kernel_time(), waiting);
    outstanding_probe_.set(kernel_time(), outstanding_);
}

void LoadStoreUnit::on_accepted(unsigned /*port*/, Time at) { wake_for_head(clock().edge_at(at)); }

void LoadStoreUnit::on_response(unsigned /*port*/, Payload& payload, Time at) {
    const bool was_full = outstanding_ + arrivals_.size() >= outstanding_limit_;
    answer(static_cast<Transaction&>(payload), at);
    if (was_full) wake_for_head(clock().edge_at(at));
}

void LoadStoreUnit::answer(Transaction& transaction, Time at) {
    const auto index = static_cast<std::uint32_t>(transaction.tag);
    const Cycles arrival = clock().edge_at(at);
    --outstanding_;
    arrivals_.push_back(arrival);
    if (outstanding_probe_.connected()) outstanding_probe_.set(kernel_time(), outstanding_);

    Pending& pending = pending_[index];
    const Cycles done = later(pending.least_done, arrival + latency_ + pending.reading);
    const Issuer& issuer = transaction.info.issuer;
    if (pending.latency != nullptr)
        pending.latency->add(done - pending.issued, issuer.request, pending.issued);
    if (events_.followed()) [[unlikely]] {
        show_done(issuer, at, done);
    }
    transaction.release();
    if (pending.replays != 0) [[unlikely]] {
        --pending.replays;
        replays_.on_answer(pending.warp, arrival);
        wake_by(later(arrival, next_send_));
    }
    pending.done = later(pending.done, done);
    pending.outstanding_cycles += arrival.count();
    if (--pending.unanswered != 0) return;

    outstanding_cycles_ += pending.outstanding_cycles;
    pending_.remove(index);
    if (pending.op->has_result) {
        ++loads_;
        load_cycles_ += (pending.done - pending.issued).count();
    }
    reply_.op = pending.op;
    reply_.at = pending.issued;
    reply_.warp = pending.warp;
    reply_.result_at = pending.done;
    issue.reply(reply_);
}

void LoadStoreUnit::declare_counters(Counters& counters) const {
    counters.add("transactions", transactions_, "transactions",
                 "Sent to the data, texture and constant caches");
    counters.add("bytes", bytes_, "bytes", "The length of those transactions");
    counters.add("loads", loads_, "instructions",
                 "Loads and atomics, other than shared ones, that gave a result");
    counters.add("load_cycles", load_cycles_, "cycles", "From their issue until it could be used, summed");
    counters.add("busy_cycles", busy_cycles_, "cycles",
                 "Time that it needs for the addresses and transactions of accesses other than shared ones");
    counters.add("outstanding_cycles", outstanding_cycles_, "cycles",
                 "From the sending of finished instructions' transactions until their responses, summed");
}

void LoadStoreUnit::declare_probes(Probes& probes) {
    probes.add("queue", queue_probe_, 16, "Transactions that were waiting when the last one left");
    probes.add("outstanding", outstanding_probe_, 17, "Transactions whose response has not set out");
}

void LoadStoreUnit::describe_waits(std::vector<std::string>& waits) const {
    if (outstanding_ == 0) return;
    waits.push_back(fmt::format("{} waits for answers to {} transactions, and has {} more to send", name(),
                                outstanding_, queue_.size()));
}

}  // namespace heddle
