#pragma once

#include <cstdint>
#include <vector>

#include "heddle/models/base/ring.h"
#include "heddle/models/base/sorted_queue.h"
#include "heddle/models/base/units.h"

namespace heddle {

/// Where the transactions of a scattered load wait until earlier ones of that load have been answered. The
/// warp's later transactions wait behind them, while those of other warps go by.
template <class Entry>
class ReplayQueue {
public:
    explicit ReplayQueue(unsigned warps) : warps_(warps) {}

    bool holds(unsigned warp) const { return entries_ != 0 && !warps_[warp].waiting.empty(); }
    Entry& back(unsigned warp) { return warps_[warp].waiting.back(); }

    /// An entry that `needs_answer()` takes the place of a transaction that has been answered.
    void add(unsigned warp, const Entry& entry) {
        warps_[warp].waiting.push(entry);
        ++entries_;
    }
    /// Call it once for each entry that needs an answer.
    void on_answer(unsigned warp, Cycles arrival) {
        answers_.push(arrival.count() << warp_bits | warp);
        next_release_ = sooner(next_release_, arrival);
    }

    /// Cycles::max() if no answer is on its way.
    Cycles next_release() const { return next_release_; }

    /// Moves the entries that may go at `now` to the back of `queue`, and returns their number.
    unsigned release(Cycles now, Ring<Entry>& queue) {
        unsigned released = 0;
        while (next_release_ <= now) {
            WarpState& warp = warps_[answers_.front() % (1U << warp_bits)];
            answers_.pop();
            next_release_ = answers_.empty() ? Cycles::max() : Cycles(answers_.front() >> warp_bits);
            ++warp.free_places;
            for (; !warp.waiting.empty(); warp.waiting.pop()) {
                const Entry& next = warp.waiting.front();
                if (next.needs_answer()) {
                    if (warp.free_places == 0) break;
                    --warp.free_places;
                }
                queue.push(next);
                ++released;
            }
            // The next load then uses the same lines of the host's cache.
            if (warp.waiting.empty()) warp.waiting.clear();
        }
        entries_ -= released;
        return released;
    }

private:
    static constexpr unsigned warp_bits = 16;
    struct WarpState {
        Ring<Entry> waiting;
        unsigned free_places = 0;
    };

    Cycles next_release_ = Cycles::max();
    unsigned entries_ = 0;  // Of all warps.
    std::vector<WarpState> warps_;
    SortedQueue<std::uint64_t> answers_;  // Each arrival, and below it its warp.
};

}  // namespace heddle
