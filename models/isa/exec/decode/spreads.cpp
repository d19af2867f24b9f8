// A short cut: of the accesses of a segment that have the same index and the same lanes, only the first looks
// at the lanes' addresses. Of those that also have the same base, only the first checks its bounds, and it
// does so for them all. Loads from one tile of shared memory are also brought together, to run in one loop,
// which makes sgemm 13% faster with --functional.
#include <algorithm>
#include <vector>

#include "heddle/models/isa/exec/decode/draft.h"

namespace heddle::isa::exec {
namespace {

/// An atomic without a slot goes lane by lane.
bool has_spread(const Op& op) {
    return uses_spread(op.code) && (op.code != Code::atomic || op.slot != Op::no_slot);
}

bool same_distances(const Op& a, const Op& b) {
    const Ref high_a = a.sources[base_high], high_b = b.sources[base_high];
    return a.sources[address_index] == b.sources[address_index] && a.signed_index == b.signed_index &&
           a.index_shift == b.index_shift &&
           (high_a == high_b || (high_a.file() == File::constants && high_b.file() == File::constants));
}

/// Of two with the same distances: whether one is aligned if the other is, and they differ only in offset.
bool same_target(const Op& a, const Op& b) {
    return a.sources[base_high] == b.sources[base_high] && a.sources[base_low] == b.sources[base_low] &&
           a.space == b.space && a.extent == b.extent &&
           (std::int64_t{a.immediate} - b.immediate) % a.extent == 0;
}

bool changes_address(const Op& op, const Op& access) {
    return std::ranges::any_of(op.results, [&](Ref result) {
        return result == access.sources[address_index] || result == access.sources[base_high];
    });
}

bool loads_shared_word(const Op& op) {
    return op.code == Code::load && op.space == ptx::Space::shared && op.extent == 4;
}

bool may_pass(const Op& load, const Op& earlier) {
    if (has_effect(earlier.code) && !loads_shared_word(earlier)) return false;
    const auto is_result = [&](Ref ref) { return ref == load.results[0]; };
    return !changes_address(earlier, load) && std::ranges::none_of(earlier.sources, is_result) &&
           std::ranges::none_of(earlier.results, is_result);
}

/// Each load of a run needs a row until its value is used, so a longer one would crowd the host's cache.
constexpr unsigned longest_run = 32;

void count_runs(std::span<Op> ops) {
    Op* first = nullptr;
    for (Op& op : ops) {
        if (!loads_shared_word(op) || op.merges || op.results[0].file() != File::scratch) {
            first = nullptr;
            continue;
        }
        if (first == nullptr || op.binds || op.spread != first->spread || first->count == longest_run)
            first = &op;
        ++first->count;
    }
}

}  // namespace

void group_shared_loads(Draft& draft) {
    constexpr std::ptrdiff_t furthest = 3 * longest_run;
    for (const Draft::Span span : draft.spans) {
        const auto begin = draft.ops.begin() + span.first, end = draft.ops.begin() + span.end;
        for (auto load = begin; load != end; ++load) {
            if (!loads_shared_word(*load)) continue;
            for (auto place = load; place != begin && load - place < furthest && may_pass(*load, place[-1]);
                 --place) {
                if (!loads_shared_word(place[-1]) || !same_distances(place[-1], *load)) continue;
                std::rotate(place, load, load + 1);
                break;
            }
        }
    }
}

void share_spreads(std::span<Op> ops, unsigned& taken) {
    std::vector<Op*> binders;  // The latest for each Spread that is still true.
    for (Op& op : ops) {
        // The lanes change, or an allocation may go.
        if (op.code == Code::skip || op.code == Code::rejoin || op.code == Code::deallocate) binders.clear();
        if (has_spread(op)) {
            const auto found = std::ranges::find_if(
                binders, [&](const Op* earlier) { return !op.fewer_lanes && same_distances(*earlier, op); });
            op.surveys = found == binders.end();
            op.binds = op.surveys || !same_target(**found, op);
            // They are given out in turn, so that an access is likely to find there what it left last time.
            op.spread = op.surveys ? taken++ % Op::spread_count : (*found)->spread;
            if (op.binds) {
                op.least_offset = op.most_offset = op.immediate;
                std::erase_if(binders, [&](const Op* earlier) { return earlier->spread == op.spread; });
                if (!op.fewer_lanes) binders.push_back(&op);
            } else {
                (*found)->least_offset = std::min((*found)->least_offset, op.immediate);
                (*found)->most_offset = std::max((*found)->most_offset, op.immediate);
            }
        }
        std::erase_if(binders, [&](const Op* earlier) { return changes_address(op, *earlier); });
    }
    count_runs(ops);
}

}  // namespace heddle::isa::exec
