#pragma once

#include <cstdint>

#include "heddle/models/base/clock.h"
#include "heddle/models/base/ring.h"
#include "heddle/models/memory/cache/cache_setup.h"
#include "heddle/models/memory/cache/tag_array.h"

namespace heddle {

/// Lines in the order in which they became dirty, under a limit on their number.
class DirtyLines {
public:
    /// 0 for no limit.
    explicit DirtyLines(unsigned limit) : limit_(limit) {}

    bool limited() const { return limit_ != 0; }
    /// Whether the earliest must be written back before another may become dirty.
    bool at_limit() const { return dirtied_.size() == limit_; }
    void add(unsigned index, std::uint64_t number) {
        dirtied_.push({index, static_cast<std::uint32_t>(number)});
    }
    /// Null if that line has been evicted or written back since.
    CacheLine* earliest(TagArray& tags) const {
        CacheLine& line = tags[dirtied_.front().index];
        const bool same_line = static_cast<std::uint32_t>(line.number) == dirtied_.front().number;
        return same_line && line.dirty != 0 ? &line : nullptr;
    }
    void forget_earliest() { dirtied_.pop(); }

private:
    struct Dirtied {
        std::uint32_t index;
        std::uint32_t number;  // The low bits of the line's.
    };

    unsigned limit_;
    Ring<Dirtied> dirtied_;
};

/// What a cache does about the stores that it keeps: when it fetches for them, what they cost, and when their
/// lines are written back before they are evicted.
class WritePolicy {
public:
    explicit WritePolicy(const CacheSetup& setup)
        : partial_write_time_(Clock(setup.clock).time_of(setup.partial_write_cycles)),
          fetch_on_partial_write_(setup.fetch_on_partial_write),
          stored_(setup.dirty_lines),
          copied_(setup.copied_dirty_lines) {}

    /// Of the sectors that a store writes in part, those that it must fetch.
    unsigned sectors_to_fetch(unsigned partial) const { return fetch_on_partial_write_ ? partial : 0; }
    /// What each such sector adds to the store's time in the pipeline.
    Time partial_write_time() const { return partial_write_time_; }

    DirtyLines& dirty_lines(bool uploaded) { return uploaded ? copied_ : stored_; }

private:
    Time partial_write_time_;
    bool fetch_on_partial_write_;
    DirtyLines stored_, copied_;
};

}  // namespace heddle
