#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "heddle/models/base/units.h"

namespace heddle {

/// The last few lines to which an L1 has passed stores on. Another store to the same sectors, soon after,
/// is merged with those and goes no further. The more sectors a line has waiting, the longer it stays open.
///
/// Transactions carry no byte masks, and the L2 takes a sector that is written in part twice to be whole. So
/// the L2 must hear of a second store to part of a sector, even if that is merged.
class StoreMerger {
public:
    StoreMerger(unsigned lines, Time window) : window_(window), entries_(lines) {}

    bool exists() const { return !entries_.empty(); }

    /// Whether a store to those sectors of line `number` is merged. If it is the second to part of some,
    /// `complete` is called with those, and may refuse.
    template <class Complete>
    bool merge(std::uint64_t number, unsigned sectors, Time at, Complete complete) {
        const auto entry = std::ranges::find(entries_, number, &Entry::number);
        if (entry == entries_.end() || at >= entry->until || (sectors & ~entry->written) != 0) return false;
        if ((sectors & ~entry->whole) != 0 && !complete(sectors & ~entry->whole)) return false;
        entry->whole |= sectors;
        entry->until = at + window_ * std::popcount(entry->written);
        return true;
    }

    /// Notes a store that is passed on.
    void add(std::uint64_t number, unsigned sectors, unsigned partial, Time at) {
        auto entry = std::ranges::find(entries_, number, &Entry::number);
        if (entry == entries_.end()) {
            entry = entries_.begin() + oldest_;
            oldest_ = oldest_ + 1 == entries_.size() ? 0 : oldest_ + 1;
        }
        if (entry->number != number || at >= entry->until) *entry = {number};
        entry->whole |= sectors & (entry->written | ~partial);
        entry->written |= sectors;
        entry->until = at + window_ * std::popcount(entry->written);
    }

private:
    struct Entry {
        std::uint64_t number = 0;
        Time until{};
        unsigned written = 0, whole = 0;
    };

    Time window_;
    std::vector<Entry> entries_;
    unsigned oldest_ = 0;
};

}  // namespace heddle
