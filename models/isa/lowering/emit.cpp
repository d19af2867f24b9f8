#include <algorithm>
#include <queue>

#include "heddle/models/isa/lowering/liveness.h"
#include "heddle/models/isa/lowering/passes.h"
#include "heddle/models/isa/lowering/register_allocation.h"

namespace heddle::isa::lowering {
namespace {

constexpr unsigned max_names = 0xffff;

/// A linear scan, with each value taken as live from its first gap to its last. That may need more names than
/// the card needs registers, which costs nothing: occupancy counts the values that are truly live.
std::vector<Register> name_values(const Code& code, const Liveness& liveness, unsigned& scoreboard_size) {
    std::vector<std::pair<std::uint32_t, Value>> by_start;
    for (Value v = 1; v < code.values.size(); ++v) {
        if (!liveness.ranges(v).empty()) by_start.emplace_back(liveness.ranges(v).front().from, v);
    }
    std::sort(by_start.begin(), by_start.end());

    // A result that nothing reads may still be on its way, so its name is not reused: a write would wait for
    // it.
    std::vector<bool> read(code.values.size());
    for (const Node& node : code.nodes) node.for_each_read([&read](Value v) { read[v] = true; });
    constexpr std::uint32_t unread_rest = 64;

    using Tenancy = std::pair<std::uint32_t, Register>;  // Until which gap.
    std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> tenancies;
    std::vector<Register> names(code.values.size());
    for (const auto& [from, v] : by_start) {
        if (!tenancies.empty() && (tenancies.top().first <= from || scoreboard_size == max_names)) {
            names[v] = tenancies.top().second;
            tenancies.pop();
        } else {
            names[v] = static_cast<Register>(scoreboard_size < max_names ? scoreboard_size++ : 1);
        }
        tenancies.emplace(liveness.ranges(v).back().to + (read[v] ? 0 : unread_rest), names[v]);
    }
    return names;
}

template <unsigned capacity>
void add_once(RegisterList<capacity>& list, std::optional<std::uint8_t> number) {
    if (number && std::ranges::count(list, *number) == 0) list.numbers[list.count++] = *number;
}

bool issues_in(unsigned copy, Trips trips) {
    switch (trips) {
        case Trips::first: return copy == 0;
        case Trips::round_ends: return copy == 0 || copy == trips_in_round;
        default: return trips == Trips::all;
    }
}

class Emitter {
public:
    Emitter(const Code& code, const Liveness& liveness, const RegisterAllocation& allocation,
            std::uint32_t first_segment, MachineCode& machine)
        : code_(code),
          starts_(liveness.segment_starts()),
          names_(name_values(code, liveness, machine.scoreboard_size)),
          allocation_(allocation),
          first_segment_(first_segment),
          machine_(machine) {}

    void run() {
        machine_.ops.reserve(machine_.ops.size() + code_.nodes.size());
        auto loop = code_.unrolled.begin();
        for (std::uint32_t s = 0; s < code_.segment_count(); ++s) {
            machine_.segments[first_segment_ + s] = emit_segment(s, 0, 1);
            if (loop != code_.unrolled.end() && loop->last == s) emit_round(*loop++);
        }
    }

private:
    /// Copy 0 of a loop's body serves its first trip. Copies 1 to 4 follow it, and then serve in turn.
    void emit_round(const UnrolledLoop& loop) {
        for (std::uint32_t s = loop.head; s <= loop.last; ++s) {
            SegmentCode& first = machine_.segments[first_segment_ + s];
            first.later_copies = static_cast<std::uint32_t>(machine_.segments.size());
            first.next_copy = s == loop.last ? 1 : 0;
            machine_.segments.resize(machine_.segments.size() + trips_in_round);
        }
        for (unsigned copy = 1; copy <= trips_in_round; ++copy) {
            for (std::uint32_t s = loop.head; s <= loop.last; ++s) {
                SegmentCode code = emit_segment(s, copy, loop.overlapped);
                code.next_copy = s == loop.last ? copy % trips_in_round + 1 : copy;
                machine_.segments[machine_.segments[first_segment_ + s].later_copies + copy - 1] = code;
            }
        }
    }

    SegmentCode emit_segment(std::uint32_t s, unsigned copy, unsigned overlapped) {
        const auto first_op = static_cast<std::uint32_t>(machine_.ops.size());
        for (std::uint32_t gap = starts_[s]; gap < starts_[s + 1]; ++gap) {
            const Node& node = code_.nodes[gap];
            if (node.action == Action::receive || !issues_in(copy, node.trips)) continue;
            MachineOp& op = machine_.ops.emplace_back(operation(node));
            // A trip's addresses are known only when it runs, so its loads cannot move up to an earlier trip.
            // The same loads overlap if only the first of those trips waits for its own, and so does other
            // work.
            if ((node.leads || node.interleaved) && copy > 0 && (copy - 1) % overlapped != 0 &&
                machine_.scoreboard_size < max_names) {
                op.results = {static_cast<Register>(machine_.scoreboard_size++)};
            }
        }
        return {first_op, static_cast<std::uint32_t>(machine_.ops.size()) - first_op};
    }

    MachineOp operation(const Node& node) const {
        MachineOp op;
        op.op_class = node.op_class;
        op.part = node.part;
        op.access = node.access;
        op.passes = node.passes;
        op.copy_role = node.copy_role;
        op.whole_card = node.whole_card;
        op.guard = names_[node.guard];
        op.flops = node.flops;
        op.instruction = node.instruction;
        std::ranges::transform(node.results, op.results.begin(), [this](Value v) { return names_[v]; });
        auto end = op.operands.begin();
        node.for_each_read([&](Value v) {
            if (names_[v] != 0 && std::find(op.operands.begin(), end, names_[v]) == end) *end++ = names_[v];
        });
        for (const Value v : node.results) add_once(op.destinations, allocation_.register_of(v));
        node.for_each_read([&](Value v) { add_once(op.sources, allocation_.register_of(v)); });
        return op;
    }

    const Code& code_;
    const std::vector<std::uint32_t>& starts_;
    const std::vector<Register> names_;
    const RegisterAllocation& allocation_;
    std::uint32_t first_segment_;
    MachineCode& machine_;
};

}  // namespace

void emit_machine_code(const Code& code, const Liveness& liveness, const RegisterAllocation& allocation,
                       std::uint32_t first_segment, MachineCode& machine) {
    Emitter(code, liveness, allocation, first_segment, machine).run();
}

}  // namespace heddle::isa::lowering
