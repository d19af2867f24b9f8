#include "heddle/models/isa/lowering/recurrences.h"

#include <bitset>
#include <unordered_map>

namespace heddle::isa::lowering {

std::vector<bool> find_recurrences(std::span<const Node> body) {
    // A bit for each value that a trip reads before it writes it. Past 128 they share, which adds
    // recurrences.
    using Carried = std::bitset<128>;
    using ByValue = std::unordered_map<Value, Carried>;
    ByValue carried, sources;
    std::vector<Carried> comes_from(body.size());
    for (std::size_t n = 0; n < body.size(); ++n) {
        body[n].for_each_needed([&](Value v) {
            if (!sources.contains(v)) {
                const std::size_t bit = carried.size() % Carried().size();
                sources[v] = carried[v].set(bit);
            }
            comes_from[n] |= sources[v];
        });
        for (const Value result : body[n].results) sources[result] = comes_from[n];
    }

    std::vector<bool> recurs(body.size());
    ByValue& feeds = carried;  // From the end backwards: the next trip's values that each goes into.
    for (std::size_t n = body.size(); n-- > 0;) {
        Carried goes_to;
        for (const Value result : body[n].results) {
            goes_to |= feeds[result];
            feeds.erase(result);
        }
        recurs[n] = (comes_from[n] & goes_to).any();
        body[n].for_each_needed([&](Value v) { feeds[v] |= goes_to; });
    }
    return recurs;
}

}  // namespace heddle::isa::lowering
