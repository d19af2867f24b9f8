#include "heddle/models/memory/cache/tag_array.h"

#include <algorithm>
#include <utility>

#include "heddle/models/base/registry.h"
#include "heddle/models/memory/invalid_answer.h"

namespace heddle {

TagArray::TagArray(const CacheParams& params, Bytes size, unsigned ways, std::function<CacheAccess()> access)
    : ways_(std::min<std::uint64_t>(ways, size / params.line_size)),
      row_bytes_(round_up(ways_, word_bytes)),
      index_(params.index == "hashed"   ? Index::hashed
             : params.index == "folded" ? Index::folded
                                        : Index::linear),
      all_ways_(Replacement::Ways::first(ways_)),
      sets_(ways_ == 0 ? 1 : size / params.line_size / ways_) {
    if (!exists()) return;
    partial_tags_.resize(sets_.divisor() * row_bytes_);
    replacement_ = Registry<Replacement>::create(
        params.replacement, {static_cast<unsigned>(sets_.divisor()), ways_}, params.policies);
    replacement_->access_ = std::move(access);
}

void TagArray::allocate_lines() {
    lines_.resize(sets_.divisor() * ways_);
    for (unsigned set = 0; set < sets(); ++set) std::fill_n(&partial_tags_[set * row_bytes_], ways_, empty);
}

unsigned TagArray::victim(unsigned set, Time at) {
    if (lines_.empty()) [[unlikely]] {
        allocate_lines();
    }
    const auto settled = [&](const CacheLine& line) { return line.fills == 0 && line.ready <= at; };
    if (const unsigned way = first_way(set, empty, settled); way != none) return way;
    // The first choice is nearly always settled, and then no other line need be looked at.
    const unsigned way = ask_policy(set, all_ways_);
    return settled(line(set, way)) ? way : victim_among_settled(set, at);
}

unsigned TagArray::victim_among_settled(unsigned set, Time at) {
    Replacement::Ways settled;
    unsigned soonest = none;
    Time soonest_at = Time::max();
    for (unsigned way = 0; way < ways_; ++way) {
        const Time settled_at = line(set, way).settled_at();
        if (settled_at <= at) settled.add(way);
        if (settled_at < soonest_at) {
            soonest = way;
            soonest_at = settled_at;
        }
    }
    return settled.any() ? ask_policy(set, settled) : soonest;
}

unsigned TagArray::clean_victim(unsigned set, Time at) {
    Replacement::Ways clean;
    for (unsigned way = 0; way < ways_; ++way) {
        if (line(set, way).dirty == 0 && line(set, way).settled_at() <= at) clean.add(way);
    }
    return clean.any() ? ask_policy(set, clean) : none;
}

unsigned TagArray::ask_policy(unsigned set, Replacement::Ways candidates) {
    const unsigned way = replacement_->victim(set, candidates);
    if (way >= ways_ || !candidates.has(way)) [[unlikely]] {
        refuse_answer(Replacement::family, *replacement_, "way", way, "one of its candidates");
    }
    return way;
}

void TagArray::insert(unsigned set, unsigned way, std::uint64_t number, unsigned position) {
    line(set, way) = {number};
    partial_tags_[set * row_bytes_ + way] = partial_tag(number);
    replacement_->on_insert(set, way);
    if (position != 0 && ways_ > 1) replacement_->on_demote(set, way, std::min(position, ways_ - 1));
}

unsigned TagArray::add_spare_line() {
    if (lines_.empty()) allocate_lines();
    lines_.emplace_back();
    return lines_.size() - 1;
}

/// Every launch does this to every L1, so it looks only at the words of partial tags that hold a line.
void TagArray::drop_all() {
    if (lines_.empty()) return;
    for (unsigned set = 0; set < sets_.divisor(); ++set) {
        for (unsigned first = 0; first < ways_; first += word_bytes) {
            if ((word_at(&partial_tags_[set * row_bytes_ + first]) & top_bits) == 0) continue;
            for (unsigned way = first; way < std::min(first + word_bytes, ways_); ++way) drop(set, way);
        }
    }
}

void TagArray::clear() {
    std::fill(lines_.begin(), lines_.end(), CacheLine());
    drop_all();
}

}  // namespace heddle
