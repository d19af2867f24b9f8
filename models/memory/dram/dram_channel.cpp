#include "heddle/models/memory/dram/dram_channel.h"

#include <algorithm>
#include <bit>

#include "heddle/models/base/registry.h"
#include "heddle/models/memory/invalid_answer.h"

namespace heddle {

DramChannel::DramChannel(const sc_core::sc_module_name& name, const DramParams& params,
                         ClockDomain& wake_clock, std::span<std::byte> store,
                         const std::optional<EventSource>& events)
    : Component(name, "dram"),
      Wakeable(wake_clock),
      port_("socket", *this),
      params_(params),
      dram_clock_(params.clock),
      burst_shift_(std::countr_zero(params.burst_size().count())),
      row_shift_(std::countr_zero(params.row_size.count())),
      banks_(params.banks),
      hash_banks_(params.bank_map == "hashed"),
      store_(store),
      own_bus_(events ? nullptr : std::make_unique<EventBus>(wake_clock.frequency())),
      events_(events ? *events : EventSource(*own_bus_)),
      device_(params, events_),
      scheduler_(Registry<DramScheduler>::create(params.scheduler, params_, params.policies)),
      row_policy_(Registry<RowPolicy>::create(params.row_policy, params_, params.policies)),
      reads_(params.read_queue),
      writes_(params.write_queue),
      read_check_bits_(params),
      write_check_bits_(params),
      row_timeouts_(params.banks) {
    host(*scheduler_, events_.for_policies());
    host(*row_policy_, events_.for_policies());
}

[[gnu::flatten]] Reply DramChannel::on_request(unsigned /*port*/, Payload& payload, Time at) {
    const AccessInfo* info = store_.admit(payload);
    if (info == nullptr) [[unlikely]] {
        return Reply::completed(at + params_.latency);
    }
    const bool write = payload.is_write();
    const Address address = payload.get_address(), end = address + extent_of(payload);
    if (params_.ideal) [[unlikely]] {
        device_.count_bytes(write, Counter{bursts_in(address, end)} << burst_shift_);
        if (events_.followed()) show_arrival(payload, *info, at, at);
        return Reply::completed(at + params_.latency + (write ? Time{} : params_.timing.cl));
    }

    const Cycles arrival = dram_clock_.edge_at(at + params_.latency);
    serve_until(arrival);
    // The first count is this function's own, so that a read is not answered before all of it is queued.
    const Index owner = write ? nobody : open_reads_.add({&payload, 1, {}});
    if (write && info->partial_sectors != 0 && (params_.ecc || !params_.write_masks)) [[unlikely]] {
        enqueue(address, end, *info, false, nobody);
    }
    enqueue(address, end, *info, write, owner);
    if (!write) end_wait(owner, {});

    const bool stalled = now_ != arrival;
    const Time accepted = stalled ? dram_clock_.time_of(now_) - params_.latency : at;
    stalls_ += stalled ? 1 : 0;
    if (events_.followed()) [[unlikely]] {
        show_arrival(payload, *info, at, accepted);
    }
    plan_wake();
    return write ? Reply::completed(accepted + params_.latency, accepted) : Reply::accepted(accepted);
}

/// Queues a request for each row of a range. A read that is `nobody`'s serves only to complete a write.
void DramChannel::enqueue(Address address, Address end, const AccessInfo& info, bool write, Index owner) {
    DramQueue& queue = write ? writes_ : reads_;
    while (address != end) {
        // Nothing can arrive while this request waits at the door, so the commands until then are certain.
        while (queue.full()) serve_next(Cycles::max());

        const Address stop = std::min(end, ((address >> row_shift_) + 1) << row_shift_);
        DramRequest& request = queue.vacancy();
        decode(address, request);
        request.owner = owner;
        request.issuer = info.issuer;
        if (!write && owner == nobody) request.issuer.role = Issuer::Role::store_fill;
        request.traffic = info.traffic;
        request.bursts = bursts_in(address, stop);
        if (params_.ecc) [[unlikely]] {
            request.ecc_bursts = (write ? write_check_bits_ : read_check_bits_).bursts_for(address, stop);
            request.bursts += request.ecc_bursts;
            if (!write && owner == nobody) request.ecc_bursts = request.bursts;
        }
        close_if_timed_out(request.bank, now_);
        scheduler_->on_arrival(queue, queue.push(device_.is_open(request)), write);
        if (owner != nobody) ++open_reads_[owner].waits;
        show_queue(write, 1);
        next_column_ = later(now_, sooner(device_.bus_free(false), device_.bus_free(true)));
        address = stop;
    }
}

/// Starts a request that arrives now, with its row, bank and bank group.
void DramChannel::decode(Address address, DramRequest& request) const {
    const std::uint64_t page = address >> row_shift_, row = banks_.quotient(page);
    const std::uint64_t position = page - row * banks_.divisor();
    request.arrival = now_;
    request.address = address;
    request.row = row;
    request.bank = hash_banks_ ? banks_.wrap(position + banks_.scatter(row)) : position;
    request.group = request.bank & (params_.bank_groups - 1);
    request.ecc_bursts = 0;
}

void DramChannel::serve_until(Cycles limit) {
    while (next_column_ <= limit && !(reads_.empty() && writes_.empty()) && serve_next(limit)) {
    }
    now_ = later(now_, limit);
}

/// Performs the next request or refresh, unless it would start after `limit`. A request must be waiting.
[[gnu::noinline, gnu::flatten]] bool DramChannel::serve_next(Cycles limit) {
    // 1. Choose the direction, and let the scheduler choose a request.
    const bool write = should_write();
    DramQueue& queue = write ? writes_ : reads_;
    const unsigned place = pick(queue, write);
    const DramRequest& request = queue[place];

    // 2. Find when its column command can go out.
    const Cycles column = later(device_.column_time(request, write), now_);
    if (column > limit) {
        next_column_ = column;
        return false;
    }

    // 3. Refresh first, if that is due. One request gets through between refreshes, whatever the timings.
    if (column >= device_.refresh_due() && !just_refreshed_) [[unlikely]] {
        refresh(column);
        return true;
    }
    just_refreshed_ = false;

    // 4. A change of direction starts a turn.
    if (write != writing_) {
        writing_ = write;
        const unsigned batch = params_.write_batch != 0 ? params_.write_batch : params_.write_queue;
        turn_left_ = write ? batch : reads_.size();
    }
    if (turn_left_ != 0) --turn_left_;

    // 5. Open its row if need be, and move its data.
    const bool opens = !device_.is_open(request);
    const Cycles done = device_.perform(request, write, column);
    (write ? write_queue_cycles_ : read_queue_cycles_) += (column - request.arrival).count();
    queue.remove(place);
    if (opens) {
        reads_.on_open(request.bank, request.row);
        writes_.on_open(request.bank, request.row);
    }
    now_ = column;
    next_column_ = device_.bus_free(write);
    show_queue(write, -1);
    if (events_.followed()) [[unlikely]] {
        show_served(request, write, opens, column, done);
    }

    // 6. Tell the policies, and answer a read that has all its rows.
    scheduler_->on_served(queue, place, write);
    apply_row_policy(request);
    if (request.owner != nobody) end_wait(request.owner, done);
    return true;
}

bool DramChannel::should_write() const {
    if (reads_.empty() || writes_.empty()) return reads_.empty();
    if (turn_left_ != 0) return writing_;
    return !writing_ && writes_.full();
}

unsigned DramChannel::pick(const DramQueue& queue, bool write) const {
    // A starving request shuts the queue, so it goes as soon as that wastes no time on the bus.
    if (queue.starving()) {
        const unsigned oldest = queue.oldest(queue.all());
        if (device_.column_time(queue[oldest], write) <= later(device_.bus_free(write), now_)) return oldest;
    }
    const unsigned place = scheduler_->pick(queue, device_, write);
    if (place >= DramQueue::max_depth || !queue.all().has(place)) [[unlikely]] {
        refuse_answer(DramScheduler::family, *scheduler_, "place", place, "that of a waiting request");
    }
    return place;
}

[[gnu::noinline]] void DramChannel::refresh(Cycles at) {
    for (unsigned bank = 0; bank < row_timeouts_.size(); ++bank) {
        close_if_timed_out(bank, device_.refresh_due());
        row_timeouts_[bank].at = Cycles::max();
    }
    device_.refresh(at);
    reads_.on_close_all();
    writes_.on_close_all();
    just_refreshed_ = true;
}

void DramChannel::apply_row_policy(const DramRequest& served) {
    const Cycles open_for = row_policy_->keep_open(served, reads_, writes_);
    RowTimeout& timeout = row_timeouts_[served.bank];
    timeout.at = Cycles::max();
    if (open_for == 0_cycles) {
        close_row(served, device_.last_column());
    } else if (open_for < Cycles::max() - device_.last_column()) {
        timeout = {device_.last_column() + open_for, served};
    }
}

/// A row's timeout matters only to what next comes to its bank, so it is looked at only then.
void DramChannel::close_if_timed_out(unsigned bank, Cycles now) {
    RowTimeout& timeout = row_timeouts_[bank];
    if (timeout.at > now) return;
    const bool wanted =
        (reads_.hits() & reads_.in_bank(bank)).any() || (writes_.hits() & writes_.in_bank(bank)).any();
    if (!wanted) close_row(timeout.served, timeout.at);
    timeout.at = Cycles::max();
}

void DramChannel::close_row(const DramRequest& served, Cycles at) {
    device_.precharge(served, at);
    reads_.on_close(served.bank);
    writes_.on_close(served.bank);
}

void DramChannel::end_wait(Index index, Cycles at) {
    Read& read = open_reads_[index];
    read.done = later(read.done, at);
    if (--read.waits != 0) return;
    const Time done = dram_clock_.time_of(read.done);
    answers_.push({read.payload, done});
    // Soon, because the caches above cannot plan the reuse of a miss register until they hear.
    const Time lead = params_.latency / 2;
    wake_between({}, sooner(earlier_by(done, lead), kernel_time() + lead));
    open_reads_.remove(index);
}

/// The channel sees `latency` ahead. It sleeps until half of that lead is gone, and so works in batches.
void DramChannel::plan_wake() {
    if (reads_.empty() && writes_.empty()) return;
    const Time next = dram_clock_.time_of(next_column_);
    wake_between(earlier_by(next, params_.latency), earlier_by(next, params_.latency / 2));
}

void DramChannel::wake() {
    serve_until(dram_clock_.edge_at(kernel_time() + params_.latency));
    while (!answers_.empty()) {
        const Answer answer = answers_.front();
        answers_.pop();
        port_.respond(*answer.payload, answer.at);
    }
    plan_wake();
}

[[gnu::noinline]] void DramChannel::show_arrival(const Payload& payload, const AccessInfo& info, Time at,
                                                 Time accepted) const {
    Visit visit{info.issuer, Visit::Level::dram, Visit::Outcome::queued, info.traffic, payload.is_write()};
    visit.address = payload.get_address();
    visit.bytes = extent_of(payload);
    visit.arrived = at;
    visit.started = visit.until = accepted;
    visit.service = params_.latency + (visit.write ? Time{} : params_.timing.cl);
    events_.show(visit);
}

/// Opening its row counts as a request's service, and closing another's as waiting.
[[gnu::noinline]] void DramChannel::show_served(const DramRequest& request, bool write, bool opened,
                                                Cycles column, Cycles done) const {
    Visit visit{request.issuer, Visit::Level::dram, opened ? Visit::Outcome::miss : Visit::Outcome::hit,
                request.traffic, write};
    visit.address = request.address;
    visit.bytes = (request.bursts - request.ecc_bursts) << burst_shift_;
    visit.arrived = earlier_by(dram_clock_.time_of(request.arrival), params_.latency);
    visit.started = dram_clock_.time_of(column);
    visit.until = dram_clock_.time_of(device_.bus_free(write));
    visit.service =
        params_.latency + (opened ? params_.timing.rcd : Time{}) + dram_clock_.time_of(done - column);
    events_.show(visit);
}

void DramChannel::show_queue(bool write, int change) {
    LevelProbe& probe = write ? writes_probe_ : reads_probe_;
    if (probe.connected()) [[unlikely]] {
        probe.add(dram_clock_.time_of(now_), change);
    }
}

/// Loosely timed: an unloaded access to a closed row. The banks are left as they are.
Time DramChannel::on_blocking(unsigned /*port*/, Payload& payload, Time at) {
    if (store_.admit(payload) == nullptr) return at + params_.latency;
    const unsigned bursts = bursts_in(payload.get_address(), payload.get_address() + extent_of(payload));
    const Cycles transfer(std::uint64_t{bursts} * params_.burst_length / params_.transfers_per_clock);
    return at + params_.latency + params_.timing.rcd + params_.timing.cl + dram_clock_.time_of(transfer);
}

void DramChannel::declare_counters(Counters& counters) const {
    device_.declare_counters(counters);
    counters.add("stalls", stalls_, "requests", "Requests that had to wait to join a queue");
    counters.add("read_queue_cycles", read_queue_cycles_, "DRAM clocks",
                 "From reads' joining their queue until their command, summed");
    counters.add("write_queue_cycles", write_queue_cycles_, "DRAM clocks", "The same for writes");
}

void DramChannel::declare_probes(Probes& probes) {
    probes.add("read_queue", reads_probe_, std::bit_width(params_.read_queue), "Reads waiting");
    probes.add("write_queue", writes_probe_, std::bit_width(params_.write_queue), "Writes waiting");
    device_.declare_probes(probes);
}

}  // namespace heddle
