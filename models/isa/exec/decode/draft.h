#pragma once

#include <span>
#include <vector>

#include "heddle/models/isa/exec/executable.h"

namespace heddle::isa::exec {

/// The ops of one routine while its values are only numbered.
struct Draft {
    /// A segment's ops. The first span of all is not a segment's: it receives the parameters.
    struct Span {
        std::uint32_t first = 0, end = 0;
    };

    std::vector<Op> ops;
    std::vector<Span> spans;
    std::vector<bool> is_predicate;  ///< By value.
};

constexpr Ref value_ref(std::uint32_t number) { return {File::unplaced, 8 * number}; }
constexpr bool is_value(Ref ref) { return ref.file() == File::unplaced; }
constexpr std::uint32_t number_of(Ref ref) { return ref.offset() / 8; }

/// Makes ops read what copies were copied from, joins a widening multiply to the add that follows it and both
/// to an access, and removes the ops that nothing then needs.
void simplify(Draft& draft, const Executable& code);

/// Moves up each load of a shared word to the last that has the same address register, where that is safe.
void group_shared_loads(Draft& draft);

/// By value: whether it may steer a branch, even by way of memory or a caller.
std::vector<bool> steering_values(const Draft& draft);

/// Gives each value a place, in the warp if it outlives a segment and in the scratch files otherwise, and
/// marks the ops that must merge.
void place_values(Draft& draft, const Flow& flow, const Routine& routine, Executable& code,
                  RoutinePlan& plan);

/// Gives each access among a segment's placed ops its Spread, and finds the loads that can be run as
/// one. `taken` counts those given out so far.
void share_spreads(std::span<Op> ops, unsigned& taken);

}  // namespace heddle::isa::exec
