#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "heddle/models/base/registry.h"
#include "heddle/models/memory/cache/replacement.h"

namespace heddle {
namespace {

/// Evicts the least recently used line. Each way has an age, from 0 for the last used to ways - 1. Eight are
/// worked on at a time, with no branch, and a set's take a quarter of the room that a linked list would.
class LeastRecentlyUsed : public Replacement {
public:
    explicit LeastRecentlyUsed(const Context& shape)
        : ways_(shape.ways), groups_(divide_up(shape.ways, group_ways)), ages_(groups_, Ages{} + no_way) {
        for (unsigned way = 0; way < ways_; ++way) {
            ages_[way / group_ways][way % group_ways] = static_cast<Age>(ways_ - 1 - way);
        }
        ages_.resize(std::size_t{shape.sets} * groups_);
        for (std::size_t group = groups_; group < ages_.size(); ++group)
            ages_[group] = ages_[group - groups_];
    }

    void on_insert(unsigned set, unsigned way) override { make_newest(set, way); }
    void on_hit(unsigned set, unsigned way) override { make_newest(set, way); }

    void on_demote(unsigned set, unsigned /*way*/, unsigned position) override {
        const auto age = static_cast<Age>(position);
        for (Ages& ages : ages_of(set)) ages = ages == 0 ? age : ages <= age ? ages - 1 : ages;
    }

    unsigned victim(unsigned set, Ways candidates) override {
        if (const unsigned oldest = oldest_way(set); candidates.has(oldest)) return oldest;
        unsigned oldest = 0;  // Its age, and below that its way.
        for (const unsigned way : candidates)
            oldest = std::max(oldest, age_of(set, way) * Ways::capacity + way);
        return oldest % Ways::capacity;
    }

private:
    static constexpr unsigned group_ways = 8;
    using Age = std::int8_t;
    using Ages = Age __attribute__((vector_size(group_ways)));
    static constexpr Age no_way = Ways::capacity;  // Pads a set's last group, and is too old to change.

    std::span<Ages> ages_of(unsigned set) { return {&ages_[std::size_t{set} * groups_], groups_}; }

    Age age_of(unsigned set, unsigned way) { return ages_of(set)[way / group_ways][way % group_ways]; }

    void make_newest(unsigned set, unsigned way) {
        const Age age = age_of(set, way);
        for (Ages& ages : ages_of(set)) ages = ages == age ? 0 : ages < age ? ages + 1 : ages;
    }

    unsigned oldest_way(unsigned set) {
        unsigned way = 0, first = 0;
        for (const Ages ages : ages_of(set)) {
            const auto matches = std::bit_cast<std::uint64_t>(ages == static_cast<Age>(ways_ - 1));
            way = matches != 0 ? first + std::countr_zero(matches) / 8 : way;
            first += group_ways;
        }
        return way;
    }

    unsigned ways_, groups_;
    std::vector<Ages> ages_;
};

/// The same, but a hit does not renew a line.
class FirstInFirstOut final : public LeastRecentlyUsed {
public:
    using LeastRecentlyUsed::LeastRecentlyUsed;

    void on_hit(unsigned /*set*/, unsigned /*way*/) override {}
};

const Register<Replacement, LeastRecentlyUsed> least_recently_used("lru");
const Register<Replacement, FirstInFirstOut> first_in_first_out("fifo");

}  // namespace
}  // namespace heddle
