// What a Cache does with requests that meet no line.
#include <bit>

#include "heddle/models/memory/cache/cache.h"
#include "heddle/models/memory/sectors.h"

namespace heddle {

/// Hands the request, up to `end`, to the next level.
bool Cache::pass_through(Request& request, Address end, Visit::Outcome outcome) {
    const AccessInfo& info = *request.info;
    const bool store = request.kind == CacheAccess::Kind::store;
    const bool performs_atomic = request.shared && request.kind == CacheAccess::Kind::atomic;
    const bool one_line = request.simple || (request.next ^ (end - 1)) >> line_shift_ == 0;
    const bool plain_store = store && one_line && !info.bypass_l1;
    if (plain_store && store_merger_.exists() && merge_store(request, end)) return true;
    Time ready = store ? next_level_.can_write_at() : next_level_.can_read_at();
    if (performs_atomic) ready = later(ready, next_level_.can_write_at());
    if (!request.stall_until(ready)) return false;

    const unsigned used = request.rest_of(info.used_sectors);
    occupy_pipeline(request, used_sector_count(request.next, end - request.next, used),
                    store ? request.rest_of(info.partial_sectors) : 0);
    ++uncached_;
    if (followed(request)) show_visit(request, outcome);

    if (plain_store && store_merger_.exists()) {
        const Sectors sectors = sectors_of(request, end);
        store_merger_.add(request.next >> line_shift_, sectors.used, sectors.partial, request.start);
    }

    // An SM's cache would go stale, so whatever changes memory behind it updates the line, or evicts it.
    if (plain_store && setup_.write_through && tags_->exists()) {
        keep_written(request, end);
    } else if (request.kind != CacheAccess::Kind::load && !request.shared && tags_->exists()) {
        std::uint64_t number = request.next >> line_shift_;
        do {
            const unsigned set = tags_->set_of(number), way = tags_->find(set, number);
            if (way != TagArray::none) tags_->drop(set, way);
            if (fill_buffers_ == nullptr) continue;
            if (FillBuffers::Buffer* const buffer = fill_buffers_->find(*tags_, set, number))
                buffer->dropped = true;
        } while (!request.simple && ++number << line_shift_ < end);
    }

    if (performs_atomic || !can_forward(request, end)) {
        pass_copy(request, end);
        return true;
    }
    const Time answer =
        next_level_.send(*request.payload, info, {0, Purpose::pass_through, true}, request.start);
    request.forwarded = answer == Time::max();
    if (!request.forwarded) request.done = answer;
    return true;
}

/// Returns whether the store has joined an earlier one, whose acknowledgement then stands for both.
bool Cache::merge_store(Request& request, Address end) {
    const Sectors sectors = sectors_of(request, end);
    const std::uint64_t number = request.next >> line_shift_;
    const auto complete = [&](unsigned twice) { return setup_.complete_below(number << line_shift_, twice); };
    if (!store_merger_.merge(number, sectors.used, request.start, complete)) return false;
    occupy_pipeline(request, std::popcount(sectors.used), 0);
    ++merged_stores_;
    if (followed(request)) show_visit(request, Visit::Outcome::hit);
    return true;
}

/// Puts what a store writes through into its line, if it can have one without a wait. A sector that is
/// written in part counts as present, since the loads that follow are nearly always of the bytes that were
/// written. A store that is to be evicted first takes no line.
void Cache::keep_written(const Request& request, Address end) {
    const std::uint64_t number = request.next >> line_shift_;
    const unsigned set = tags_->set_of(number);
    looking_up_ = LookUp(request);
    unsigned way = tags_->find(set, number);
    if (way != TagArray::none) {
        tags_->touch(set, way);
    } else {
        if (request.info->evict_first || is_buffered(set, number)) return;
        way = tags_->victim(set, request.start);
        if (way == TagArray::none || tags_->line(set, way).ready > request.start) return;
        if (!request.simple && hooks_.active()) placement_.emplace();
        replace(request, set, way, number);
    }
    tags_->line(set, way).valid |= sectors_of(request, end).used;
}

/// Whether the payload itself can stand for the request up to `end` at the next level.
bool Cache::can_forward(const Request& request, Address end) {
    if (request.simple) return true;
    return end - request.next == request.payload->get_data_length() && !request.info->from_outside &&
           request.info->cache_tag.purpose == Purpose::none;
}

/// For a request that cannot go on as it is: an outsider's, a part of one, or an atomic that ends here.
void Cache::pass_copy(Request& request, Address end) {
    const AccessInfo& info = *request.info;
    const auto length = static_cast<unsigned>(end - request.next);
    Transaction& copy = next_level_.make(request.payload->get_command(), request.next, length);
    copy.info = info;
    copy.info.from_outside = false;
    copy.info.used_sectors = request.rest_of(info.used_sectors);
    copy.info.partial_sectors = request.rest_of(info.partial_sectors);
    const bool performs_atomic = request.shared && request.kind == CacheAccess::Kind::atomic;
    if (performs_atomic) {
        // With no line to lock, the whole unit waits for each result.
        start_atomic(request);
        atomic_unit_.block_until(request.start + atomic_unit_.lock_time(info));
        atomic_unit_.serial_time += atomic_unit_.lock_time(info).count();
        request.done = later(request.done, atomic_unit_.free_at());
        copy.info.atomic_lanes = copy.info.atomic_depth = 0;
    }
    request.entry = miss_table_.add_wait(request.entry, *request.payload);
    const Time answer =
        next_level_.send(copy, copy.info, {request.entry, Purpose::pass_through}, request.start);
    if (answer != Time::max()) miss_table_.end_wait(request.entry, answer);
    if (performs_atomic) {
        Transaction& result = next_level_.make(tlm::TLM_WRITE_COMMAND, request.next, length);
        result.info.issuer = info.issuer;
        result.info.issuer.role = Issuer::Role::write_back;
        next_level_.send(result, result.info, {.purpose = Purpose::write_back}, request.start);
    }
}

/// A miss that the insertion policy keeps out of the cache.
bool Cache::bypass(Request& request, Address end) {
    if (!pass_through(request, end, Visit::Outcome::miss)) return false;
    placement_.reset();
    if (request.kind == CacheAccess::Kind::load) count(Found::missing);
    hooks_.on_look_up(describe(request), Found::missing, request.start);
    issue_prefetches(request);
    return true;
}

[[gnu::noinline]] void Cache::hit_ideally(Request request) {
    const AccessInfo& info = *request.info;
    const bool store = request.kind == CacheAccess::Kind::store;
    const unsigned sectors = used_sector_count(request.next, request.end - request.next, info.used_sectors);
    (store ? write_bytes_ : read_bytes_).add(Counter{sectors} * sector_bytes);
    if (!store) count(Found::present);
    atomic_unit_.lanes += info.atomic_lanes;
    if (followed(request)) show_visit(request, Visit::Outcome::hit);
    if (!hooks_.active()) return;
    for (; request.next < request.end; request.next = ((request.next >> line_shift_) + 1) << line_shift_) {
        hooks_.on_look_up(describe(request), Found::present, request.start);
    }
}

}  // namespace heddle
