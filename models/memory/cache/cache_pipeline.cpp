// What a Cache does with the request in its pipeline.
#include <algorithm>
#include <bit>
#include <utility>

#include "heddle/models/memory/cache/cache.h"

namespace heddle {

/// Nearly every request is simple. The pipeline is compiled again for simple loads and for simple
/// stores, in an SM's cache and in a shared one, from the same source and for any shape and replacement
/// policy. Without that, the memory system runs 17% more instructions on spmv.
Reply Cache::on_request(unsigned /*port*/, Payload& payload, Time at) {
    if (!is_simple(payload)) [[unlikely]] {
        return take_any(payload, at);
    }
    using enum CacheAccess::Kind;
    auto& transaction = static_cast<Transaction&>(payload);
    if (setup_.shared) {
        return payload.is_write() ? take_simple<store, true>(transaction, at)
                                  : take_simple<load, true>(transaction, at);
    }
    return payload.is_write() ? take_simple<store, false>(transaction, at)
                              : take_simple<load, false>(transaction, at);
}

/// A load or store of Heddle's own, within one line, of which no hook need hear.
bool Cache::is_simple(const Payload& payload) const {
    if (&typeid(payload) != &typeid(Transaction)) return false;
    const AccessInfo& info = static_cast<const Transaction&>(payload).info;
    const Address first = payload.get_address(), last = first + payload.get_data_length() - 1;
    return (first ^ last) >> line_shift_ == 0 && extent_of(payload) == payload.get_data_length() &&
           info.atomic_lanes == 0 && info.cache_tag.purpose == Purpose::none && !none_simple_;
}

template <CacheAccess::Kind kind, bool shared>
Reply Cache::take_simple(Transaction& payload, Time at) {
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    const Address address = payload.get_address();
    return take(
        {&payload, &payload.info, address, address + payload.get_data_length(), at, at, kind, shared, true});
}

Reply Cache::take_any(Payload& payload, Time at) {
    const AccessInfo* const info = store_.admit(payload);
    if (info == nullptr) return Reply::completed(at + latency_);
    if (reshaping_ && fills_ == 0) apply_shape();
    if (untouched_) warm_start();
    arrived_ = at;
    CacheAccess::Kind kind = payload.is_write() ? CacheAccess::Kind::store : CacheAccess::Kind::load;
    if (info->atomic_lanes != 0) kind = CacheAccess::Kind::atomic;
    const Address address = payload.get_address();
    return take({&payload, info, address, address + extent_of(payload), at, at, kind, setup_.shared, false});
}

Reply Cache::take(Request request) {
    const Time at = request.start;
    if (!serve(request)) [[unlikely]] {
        ++stalls_;
        stalled_ = request;
        stalled_.simple = false;
        is_stalled_ = true;
        return Reply::held();
    }
    const Time taken = earlier_by(request.start, input_buffer_);
    stalls_ += taken > at ? 1 : 0;
    return {leave_pipeline(request), taken};
}

[[gnu::flatten]] void Cache::retry() {
    stalled_.start = later(stalled_.start, kernel_time());
    if (!serve(stalled_)) return;
    is_stalled_ = false;
    Payload& payload = *stalled_.payload;
    const Time answer = leave_pipeline(stalled_);
    port_.accept(stalled_.start);
    if (answer != Time::max()) port_.respond(payload, answer);
}

/// Takes what is left of a request through the pipeline, a line at a time if it is cached.
bool Cache::serve(Request& request) {
    if (!request.simple && always_hits_.has(static_cast<unsigned>(request.info->traffic))) [[unlikely]] {
        hit_ideally(request);
        return true;
    }
    const bool cached = caches(request);
    const Address step = cached ? setup_.line_size.count() : TransactionPool::max_length;
    do {
        request.start = later(request.start, pipeline_free_);
        const Address end =
            request.simple ? request.end : std::min(request.end, (request.next | (step - 1)) + 1);
        if (!(cached ? look_up(request, end) : pass_through(request, end))) return false;
        request.next = end;
    } while (request.next < request.end);
    return true;
}

bool Cache::caches(const Request& request) const {
    const auto traffic = static_cast<unsigned>(request.info->traffic);
    if (!(request.kind == CacheAccess::Kind::store ? caches_writes_ : caches_reads_).has(traffic))
        return false;
    return request.shared || (!request.info->bypass_l1 && request.kind != CacheAccess::Kind::atomic);
}

/// Serves the request up to `end`, which is within one line.
bool Cache::look_up(Request& request, Address end) {
    const bool load = request.kind == CacheAccess::Kind::load,
               store = request.kind == CacheAccess::Kind::store;
    const Sectors sectors = sectors_of(request, end);
    if (sectors.used == 0) return true;

    // 1. Give the lines that have landed their ways, and compare the tags.
    const bool hooked = !request.simple && hooks_.active();
    const std::uint64_t number = request.next >> line_shift_;
    unsigned set = tags_->set_of(number);
    if (request.shared) tags_->prefetch_to_host_cache(set);  // Nothing has announced it.
    Crossing crossing;
    if (request.shared && setup_.partitioned && !choose_partition(request, sectors.used, set, crossing))
        return false;
    const bool buffers_fills = !request.shared && fill_buffers_ != nullptr;
    FillBuffers::Search buffered;
    if (buffers_fills && !install_landed(request, set, number, buffered)) return false;
    looking_up_ = LookUp(request);
    const unsigned way = tags_->find(set, number);
    unsigned index = way != TagArray::none ? tags_->index_of(set, way) : buffered.index;
    const bool absent = index == TagArray::none;
    const unsigned needed = store ? write_policy_.sectors_to_fetch(sectors.partial) : sectors.used;
    const unsigned missing = absent ? needed : needed & ~(*tags_)[index].valid;

    // 2. Let the insertion policy place an absent line, or keep it out.
    if (absent && hooked) [[unlikely]] {
        if (!placement_) placement_ = hooks_.place(describe(request));
        if (placement_->bypass) return bypass(request, end);
    }

    // 3. Wait for a miss register, for room among the dirty lines, and for a way.
    if (missing != 0 && !request.stall_until(next_level_.can_read_at())) return false;
    DirtyLines& dirty_lines = write_policy_.dirty_lines(request.info->is_upload());
    const bool dirties = !load && dirty_lines.limited() && (absent || (*tags_)[index].dirty == 0);
    if (dirties && dirty_lines.at_limit() && !clean_earliest(request, dirty_lines)) return false;
    if (absent) {
        index = load && buffers_fills ? take_fill_buffer(request, set, buffered.last, number)
                                      : allocate(request, set, number);
        if (index == TagArray::none) return false;
    } else if (way != TagArray::none) {
        tags_->touch(set, way);
    }

    // 4. Read or write the sectors.
    CacheLine& line = (*tags_)[index];
    if (dirties) dirty_lines.add(index, number);
    occupy_pipeline(request, std::popcount(sectors.used), sectors.partial);
    if (crossing.needed) cross(request, crossing, sectors);
    Found found = absent || missing != 0 ? Found::missing : Found::present;
    if (store) {
        if (setup_.completes_sectors) line.valid |= sectors.used & line.dirty;
        line.dirty |= sectors.used;
        line.valid |= sectors.used & ~sectors.partial;
    } else {
        // An atomic that waits only for another's lock has hit.
        const bool coming = (line.pending & sectors.used) != 0 || (load && line.ready > request.start);
        if (found == Found::present && coming) found = Found::on_their_way;
        count(found);
    }
    if (hooked) [[unlikely]] {
        hooks_.on_look_up(index, describe(request), found, request.start);
    }
    if (followed(request)) show_look_up(request, index, found);

    // 5. Fetch what is missing. A load that covers just those sectors goes on as its own fill.
    if (missing != 0) {
        const unsigned fill = widen(missing) & ~line.valid;
        fetch(request, index, fill, load && fill == sectors.covered && can_forward(request, end));
    }

    // 6. Perform an atomic, or find when a load has its data.
    if (request.kind == CacheAccess::Kind::atomic) [[unlikely]] {
        perform_atomic(request, line, sectors.used);
    } else if (load && !request.forwarded) {
        if ((line.pending & sectors.used) != 0) {
            request.entry = miss_table_.wait_for_fill(request.entry, *request.payload, line, {});
        } else {
            request.done = later(request.done, line.ready);
        }
    }

    // 7. Send the prefetches that the look-up has prompted.
    if (hooked) [[unlikely]] {
        issue_prefetches(request);
    }
    return true;
}

Cache::Sectors Cache::sectors_of(const Request& request, Address end) const {
    const unsigned first = (request.next & (setup_.line_size.count() - 1)) / sector_bytes;
    const unsigned covered = ((1U << sectors_in(request.next, end - request.next)) - 1) << first;
    const unsigned used = (request.rest_of(request.info->used_sectors) << first) & covered;
    if (request.kind != CacheAccess::Kind::store) return {covered, used, 0};
    return {covered, used, (request.rest_of(request.info->partial_sectors) << first) & used};
}

/// Gives line `number` a way of its set, and returns its index.
unsigned Cache::allocate(Request& request, unsigned set, std::uint64_t number) {
    const unsigned way = make_room(request, set);
    if (way == TagArray::none) return way;
    replace(request, set, way, number);
    return tags_->index_of(set, way);
}

/// Returns a way of the set, once that way's line has landed and been written back.
unsigned Cache::make_room(Request& request, unsigned set) {
    unsigned way = tags_->victim(set, request.start);
    if (request.shared && setup_.spares_dirty && way != TagArray::none && tags_->line(set, way).dirty != 0)
        way = spare(request, set, way);
    if (way == TagArray::none) return way;
    CacheLine& victim = tags_->line(set, way);
    request.start = later(request.start, victim.ready);
    if (victim.dirty != 0 && !write_back(request, victim)) return TagArray::none;
    return way;
}

/// Returns a clean way in place of the dirty one that the policy has chosen, if the set has one. Every other
/// time, the dirty line is written back and stays; but not for a store that is itself to be evicted first.
unsigned Cache::spare(Request& request, unsigned set, unsigned way) {
    const unsigned clean = tags_->clean_victim(set, request.start);
    if (clean == TagArray::none) return way;
    if (request.kind == CacheAccess::Kind::store && request.info->evict_first) return clean;
    if (spared_last_ && !write_back(request, tags_->line(set, way))) return TagArray::none;
    spared_last_ = !spared_last_;
    return clean;
}

void Cache::replace(const Request& request, unsigned set, unsigned way, std::uint64_t number) {
    unsigned position = 0;
    if (!request.simple && placement_) {
        position = std::exchange(placement_, std::nullopt)->position;
        const unsigned index = tags_->index_of(set, way);
        if (tags_->holds_line(set, way)) hooks_.on_eviction(index, request.start);
        hooks_.on_insert(index, describe(request));
    }
    tags_->insert(set, way, number, position);
}

bool Cache::is_buffered(unsigned set, std::uint64_t number) {
    return fill_buffers_ != nullptr && fill_buffers_->find(*tags_, set, number) != nullptr;
}

/// Returns the index of the buffer's line.
unsigned Cache::take_fill_buffer(const Request& request, unsigned set, unsigned last, std::uint64_t number) {
    FillBuffers::Buffer& buffer = fill_buffers_->add(*tags_, set, last, number);
    buffer.issuer = request.info->issuer;
    buffer.traffic = request.info->traffic;
    buffer.kind = request.kind;
    buffer.position = 0;
    if (!request.simple && placement_) {
        buffer.position = std::exchange(placement_, std::nullopt)->position;
        hooks_.on_insert(buffer.index, describe(request));
    }
    return buffer.index;
}

/// Empties the set's fill buffers whose data is there, and searches the others for line `number`.
bool Cache::install_landed(Request& request, unsigned set, std::uint64_t number,
                           FillBuffers::Search& search) {
    for (unsigned* link = &fill_buffers_->first(set); *link != FillBuffers::none;) {
        FillBuffers::Buffer& buffer = (*fill_buffers_)[*link];
        const CacheLine& line = (*tags_)[buffer.index];
        if (line.settled_at() > request.start) {
            if (line.number == number && !buffer.dropped) search.index = buffer.index;
            search.last = *link;
            link = &buffer.next;
            continue;
        }
        if (!buffer.dropped && !install(request, set, buffer)) return false;
        fill_buffers_->remove(*link);
    }
    return true;
}

bool Cache::install(Request& request, unsigned set, const FillBuffers::Buffer& buffer) {
    const CacheLine landed = (*tags_)[buffer.index];
    installing_.issuer = buffer.issuer;
    installing_.traffic = buffer.traffic;
    looking_up_.info = &installing_;
    looking_up_.address = landed.number << line_shift_;
    looking_up_.start = landed.ready;
    looking_up_.kind = buffer.kind;
    const unsigned way = make_room(request, set);
    if (way == TagArray::none) return false;
    const unsigned index = tags_->index_of(set, way);
    if (!request.simple && hooks_.active()) {
        if (tags_->holds_line(set, way)) hooks_.on_eviction(index, request.start);
        hooks_.on_move(buffer.index, index);
    }
    tags_->insert(set, way, landed.number, buffer.position);
    (*tags_)[index] = landed;
    return true;
}

/// Makes room for one more dirty line.
bool Cache::clean_earliest(Request& request, DirtyLines& dirty_lines) {
    CacheLine* const line = dirty_lines.earliest(*tags_);
    if (line != nullptr && !write_back(request, *line)) return false;
    dirty_lines.forget_earliest();
    return true;
}

/// Stalls the request until a dirty line can be written back, and does that.
bool Cache::write_back(Request& request, CacheLine& line) {
    if (!request.stall_until(later(line.settled_at(), next_level_.can_write_at()))) return false;
    Transaction& transaction = make_transaction(tlm::TLM_WRITE_COMMAND, line.number, line.dirty);
    transaction.info.issuer = {.request = request.info->issuer.request, .role = Issuer::Role::write_back};
    transaction.info.traffic = request.shared ? Traffic::global : Traffic::local;
    transaction.info.partial_sectors = (line.dirty & ~line.valid) >> std::countr_zero(line.dirty);
    ++write_backs_;
    next_level_.send(transaction, transaction.info, {.purpose = Purpose::write_back}, request.start);
    line.dirty = 0;
    return true;
}

/// `sectors` is a count, and `partial` a mask of those that are written in part.
void Cache::occupy_pipeline(const Request& request, unsigned sectors, unsigned partial) {
    pipeline_free_ = request.start + later(sector_time_ * sectors, request_time_);
    if (partial != 0) {
        const Time merging = write_policy_.partial_write_time() * std::popcount(partial);
        pipeline_free_ += merging;
        partial_write_time_ += merging.count();
    }
    BookedCounter& bytes = request.kind == CacheAccess::Kind::store ? write_bytes_ : read_bytes_;
    bytes.add(Counter{sectors} * sector_bytes, request.start, pipeline_free_);
}

void Cache::count(Found found) {
    hits_ += found == Found::present ? 1 : 0;
    misses_ += found != Found::present ? 1 : 0;
    merged_misses_ += found == Found::on_their_way ? 1 : 0;
}

/// `sectors`, widened to the whole groups that a miss fetches.
unsigned Cache::widen(unsigned sectors) const {
    unsigned widened = 0;
    do {
        const unsigned first = std::countr_zero(sectors) & ~(fill_sectors_ - 1);
        widened |= ((1U << fill_sectors_) - 1) << first;
        sectors &= ~widened;
    } while (sectors != 0);
    return widened;
}

/// Fetches sectors of a line: with a transaction of the cache's own, or with `forward`, the request's.
void Cache::fetch(Request& request, unsigned index, unsigned sectors, bool forward) {
    CacheLine& line = (*tags_)[index];
    line.valid |= sectors;
    fill_bytes_ += Counter{sector_bytes} * std::popcount(sectors);
    Payload* payload = request.payload;
    const AccessInfo* info = request.info;
    if (followed(request)) fill_cause(index) = info->issuer.request;
    if (forward) {
        info->used_sectors = AccessInfo::every_sector;
    } else {
        Transaction& own = make_transaction(tlm::TLM_READ_COMMAND, line.number, sectors);
        own.info.issuer = info->issuer;
        if (request.kind == CacheAccess::Kind::prefetch) own.info.issuer.role = Issuer::Role::prefetch;
        if (request.kind == CacheAccess::Kind::store) own.info.issuer.role = Issuer::Role::store_fill;
        own.info.traffic = info->traffic;
        own.info.evict_first = info->evict_first;
        payload = &own;
        info = &own.info;
    }
    const Time answer = next_level_.send(*payload, *info, {index, Purpose::fill, forward}, request.start);
    if (answer == Time::max()) {
        line.pending |= sectors;
        ++line.fills;
        ++fills_;
        request.forwarded = forward;
        return;
    }
    line.ready = later(line.ready, answer);
    if (!request.simple && hooks_.active()) {
        hooks_.on_fill(request.info->issuer, line.number << line_shift_, answer);
    }
}

/// A transaction from the first to the last of some sectors of line `number`.
Transaction& Cache::make_transaction(tlm::tlm_command command, std::uint64_t number, unsigned sectors) {
    const unsigned first = std::countr_zero(sectors);
    Transaction& transaction =
        next_level_.make(command, (number << line_shift_) + Address{first} * sector_bytes,
                         std::bit_width(sectors >> first) * sector_bytes);
    transaction.info.used_sectors = sectors >> first;
    return transaction;
}

void Cache::perform_atomic(Request& request, CacheLine& line, unsigned sectors) {
    start_atomic(request);
    const Time lock = atomic_unit_.lock_time(*request.info);
    if (line.ready > request.start || line.last_waiter != CacheLine::no_waiter) {
        atomic_unit_.serial_time += lock.count();
    }
    line.dirty |= sectors;
    if ((line.pending & sectors) != 0) {
        request.entry = miss_table_.wait_for_fill(request.entry, *request.payload, line, lock);
    } else {
        line.ready = later(request.start, line.ready) + lock;
        request.done = later(request.done, line.ready);
    }
}

/// The pipeline stalls while the atomic unit is busy.
void Cache::start_atomic(Request& request) {
    request.start = later(request.start, atomic_unit_.free_at());
    pipeline_free_ = later(pipeline_free_, request.start);
    atomic_unit_.start(*request.info, request.start);
    request.done = later(request.done, atomic_unit_.free_at());
}

/// Returns the time of the request's response, or Time::max() if it still waits for the next level.
Time Cache::leave_pipeline(const Request& request) {
    if (request.forwarded) return Time::max();
    const Time done = later(request.done, request.start);
    if (request.entry == MissTable::none) return done + take_latency(*request.payload);
    const std::optional<MissTable::Answer> answer = miss_table_.end_wait(request.entry, done);
    return answer ? answer->at + take_latency(*request.payload) : Time::max();
}

}  // namespace heddle
