// An L2 in two partitions. Each line has its home in one, and each SM reaches only one directly. A request
// for a line whose home is the other crosses over, and leaves a copy on its own side for the next. An upload
// goes straight to its home.
//
// A Cache here holds lines of both partitions. A line's copy lies in the set beside its home, so no request
// passes between slices.
#include <bit>
#include <utility>

#include "heddle/models/memory/cache/cache.h"

namespace heddle {

/// Turns `set` from the line's home into that of its copy, if that can serve the request. Otherwise it says
/// in `crossing` whether the request must cross, and makes a place for the copy.
bool Cache::choose_partition(Request& request, unsigned sectors, unsigned& set, Crossing& crossing) {
    const std::uint64_t number = request.next >> line_shift_;
    const unsigned other_set = set ^ 1;
    // The card's fills and copies within its memory are kernels, and so come from both sides.
    const unsigned own_partition =
        (request.info->traffic == Traffic::copy ? number / 2 : request.info->issuer.sm) % 2;
    const bool load = request.kind == CacheAccess::Kind::load;
    if (other_set == tags_->sets()) return true;
    crossing.needed = (set + tags_->scatter_bit(number)) % 2 != own_partition && !request.info->is_upload();
    if (load && !crossing.needed) return true;

    looking_up_ = LookUp(request);
    unsigned way = tags_->find(other_set, number);
    if (!crossing.needed || request.kind == CacheAccess::Kind::atomic) {
        if (way != TagArray::none) tags_->drop(other_set, way);  // The copy would go stale.
        return true;
    }
    if (way == TagArray::none) {
        way = make_room(request, other_set);
        if (way == TagArray::none) return false;
        tags_->insert(other_set, way, number, 0);
    } else if (load && (sectors & ~tags_->line(other_set, way).valid) == 0 &&
               !is_filling(request, set, number)) {
        set = other_set;
        crossing.needed = false;
        return true;
    } else {
        tags_->touch(other_set, way);
    }
    crossing.copy = tags_->index_of(other_set, way);
    return true;
}

/// Whether the line is in that set, and some of its data has yet to come.
bool Cache::is_filling(const Request& request, unsigned set, std::uint64_t number) {
    const unsigned way = tags_->find(set, number);
    return way != TagArray::none && tags_->line(set, way).settled_at() > request.start;
}

/// The request's sectors go through the slices of both partitions.
void Cache::cross(const Request& request, Crossing crossing, Sectors sectors) {
    // An atomic's operands cross, and its sectors stay at home.
    const bool atomic = request.kind == CacheAccess::Kind::atomic;
    Time pass = (atomic ? sector_time_ : far_sector_time_) * std::popcount(sectors.used);
    // Requests for one line that follow each other closely cross together.
    const auto number = static_cast<std::uint32_t>(request.next >> line_shift_);
    if (std::exchange(crossed_[number % crossed_.size()], number) != number) pass = later(pass, far_time_);
    pipeline_free_ += pass;
    crossing_time_ += pass.count();
    ++crossings_;
    request.info->crossed = true;
    if (crossing.copy == TagArray::none) return;
    CacheLine& copy = (*tags_)[crossing.copy];
    copy.valid |= sectors.used & ~sectors.partial;
    if (request.kind != CacheAccess::Kind::load) return;
    copy.ready = later(copy.ready, request.start + far_latency_);
    if (followed(request)) fill_cause(crossing.copy) = request.info->issuer.request;
}

}  // namespace heddle
