#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "heddle/models/isa/lowering/passes.h"
#include "heddle/models/isa/lowering/recurrences.h"

namespace heddle::isa::lowering {
namespace {

std::span<Node> nodes_of(Code& code, const std::vector<std::uint32_t>& starts, const Loop& loop) {
    return std::span(code.nodes).subspan(starts[loop.head], starts[loop.last + 1] - starts[loop.head]);
}

/// The body of a loop with no branch but the one that closes it.
class StraightLoop {
public:
    StraightLoop(std::span<Node> body, std::span<const ValueKind> kinds) : body_(body), kinds_(kinds) {
        for (Node& node : body) {
            for (const Value result : node.results) {
                const auto [place, is_first] = writers_.emplace(result, &node);
                if (!is_first) place->second = nullptr;
            }
        }
    }

    /// The comparison that ends the loop, if it holds a counter that has just moved by a number against a
    /// limit.
    Node* counted_test() const {
        Node* test = writer(value(body_.back().guard));
        if (test == nullptr || !test->is_comparison() || test->arguments.size() != 2) return nullptr;
        for (unsigned side = 0; side < 2; ++side) {
            const Node* step = writer(test->arguments[side]);
            if (step != nullptr && step < test && steps_by_number(*step) &&
                is_invariant(test->arguments[1 - side]))
                return test;
        }
        return nullptr;
    }

    /// How many trips it makes, if its counter runs from one number to another. Otherwise 0.
    unsigned known_trips(const Node& test, const std::vector<Argument>& initial) const {
        for (unsigned side = 0; side < 2; ++side) {
            const Node* step = writer(test.arguments[side]);
            const Argument limit = test.arguments[1 - side];
            if (step == nullptr || !steps_by_number(*step) || !limit.is_immediate()) continue;
            const Argument start = initial[step->results[0]];
            const auto stride = static_cast<std::int32_t>(step->arguments[1].bits);
            if (!start.is_immediate() || stride == 0) continue;
            const std::int64_t distance = static_cast<std::int32_t>(limit.bits - start.bits);
            return std::max<std::int64_t>(distance / stride, 1);
        }
        return 0;
    }

    /// Marks what the trips of a round can share: values that do not change, and addresses that move by a
    /// number, which later trips add as an offset.
    void mark_shared_addresses(Trips trips) const {
        const std::unordered_map<Value, bool> stepped = find_stepped_values();
        std::unordered_set<Value> in_each_trip;
        for (std::size_t n = body_.size(); n-- > 0;) {
            Node& node = body_[n];
            if (is_step(node)) continue;
            const auto is_needed = [&](Value v) { return in_each_trip.contains(v); };
            const bool is_address = !node.results.empty() && stepped.contains(node.results[0]) &&
                                    std::ranges::none_of(node.results, is_needed);
            if (is_address || is_constant_load(node)) {
                node.trips = trips;
                continue;
            }
            for (const Argument data : std::span(node.arguments).subspan(node.address_arguments)) {
                if (data.is_value()) in_each_trip.insert(data.bits);
            }
        }
    }

    /// Marks the test with its limit, the branch, and the steps of what only they and addresses read.
    void mark_control(Node& test, Trips trips) const {
        test.trips = body_.back().trips = trips;
        for (const Argument argument : test.arguments) {
            Node* limit = writer(argument);
            if (limit != nullptr && limit->loads_constant() && limit->results.size() == 1 &&
                !has_other_reader(*limit, test))
                limit->trips = trips;
        }
        for (Node& step : body_) {
            if (!steps_by_number(step) || has_other_reader(step, test)) continue;
            step.trips = trips;
            for (Node& high : body_) {
                if (high.action == Action::add_high && writer(high.arguments[2]) == &step) high.trips = trips;
            }
        }
    }

    /// A load leads if no store in the loop may alias it, and its address needs nothing from the trip before.
    void mark_leading_loads() const {
        unsigned written = no_memory;
        for (const Node& node : body_) {
            if (node.action == Action::ordered || node.action == Action::boundary ||
                node.op_class == OpClass::barrier)
                return;
            if (node.writes_memory) written |= node.memories;
        }
        std::unordered_set<Value> foreseen;
        for (const Node& node : body_) {
            if (is_induction(node)) foreseen.insert(node.results.begin(), node.results.end());
        }
        for (Node& node : body_) {
            if (is_induction(node)) continue;
            bool known = (node.memories & written) == 0;
            node.for_each_needed(
                [&](Value v) { known = known && (!writers_.contains(v) || foreseen.contains(v)); });
            node.leads =
                known && node.op_class == OpClass::memory && !node.results.empty() && !node.is_near();
            for (const Value result : node.results) {
                foreseen.erase(result);
                if (known) foreseen.insert(result);
            }
        }
    }

private:
    /// The one node of the loop that writes it, or null.
    Node* writer(Argument argument) const {
        const auto found = argument.is_value() ? writers_.find(argument.bits) : writers_.end();
        return found == writers_.end() ? nullptr : found->second;
    }

    bool is_invariant(Argument argument) const {
        const Node* load = writer(argument);
        return !argument.is_value() || !writers_.contains(argument.bits) ||
               (load != nullptr && load->loads_constant());
    }

    bool steps_by_number(const Node& node) const {
        return node.action == Action::add && !node.partial && writer(node.arguments[0]) == &node &&
               node.arguments[1].is_immediate();
    }

    bool is_step(const Node& node) const {
        const Node* low = node.action == Action::add_high ? writer(node.arguments[2]) : &node;
        return low != nullptr && steps_by_number(*low);
    }

    bool is_constant_load(const Node& node) const {
        return node.loads_constant() && !node.partial && writer(value(node.results[0])) == &node;
    }

    /// The values that move by a number in each trip, and whether each is part of 64 bits. A word may wrap
    /// around, so 64 bits that are made from one do not.
    std::unordered_map<Value, bool> find_stepped_values() const {
        std::unordered_map<Value, bool> stepped;
        for (const Node& node : body_) {
            if (!is_step(node)) continue;
            for (const Value result : node.results) stepped[result] = is_wide(node);
        }
        for (const Node& node : body_) {
            const bool multiplies = node.action == Action::multiply || node.action == Action::multiply_wide;
            bool linear = !is_step(node) && node.is_pure() &&
                          (multiplies || node.action == Action::add || node.action == Action::add_high ||
                           node.action == Action::sum || node.action == Action::shift_left);
            bool moves = false;
            for (unsigned i = 0; i < node.arguments.size() && linear; ++i) {
                if (is_invariant(node.arguments[i])) continue;
                const auto found = stepped.find(node.arguments[i].bits);
                const bool is_factor = (multiplies || node.action == Action::shift_left) && i < 2;
                linear = found != stepped.end() && (found->second || !is_wide(node)) &&
                         (!is_factor || node.arguments[1 - i].is_immediate());
                moves = true;
            }
            for (const Value result : node.results) {
                if (linear && moves && writer(value(result)) == &node) stepped[result] = is_wide(node);
            }
        }
        return stepped;
    }

    /// Whether it works on half of a 64-bit number.
    bool is_wide(const Node& node) const {
        bool wide = node.results.size() > 1;
        node.for_each_read([&](Value v) { wide = wide || kinds_[v] == ValueKind::carry; });
        return wide;
    }

    bool is_induction(const Node& node) const {
        const bool adds =
            node.is_add() || node.action == Action::add_high || node.action == Action::multiply_wide;
        return adds && !node.partial && std::ranges::all_of(node.arguments, [&](Argument term) {
                   const Node* maker = writer(term);
                   return is_invariant(term) || maker == &node ||
                          (node.action == Action::add_high && maker != nullptr && term == node.arguments[2]);
               });
    }

    bool has_other_reader(const Node& step, const Node& test) const {
        return std::ranges::any_of(body_, [&](const Node& node) {
            return &node != &step && &node != &test && node.trips == Trips::all &&
                   std::count(node.arguments.begin() + node.address_arguments, node.arguments.end(),
                              value(step.results[0])) > 0;
        });
    }

    std::span<Node> body_;
    std::span<const ValueKind> kinds_;
    std::unordered_map<Value, Node*> writers_;  ///< Null for a value that it writes more than once.
};

bool may_unroll(const Code& code, const Flow& flow, const Routine& routine, const Loop& loop) {
    for (std::uint32_t s = loop.head; s <= loop.last; ++s) {
        const Segment& segment = flow.segments[routine.first_segment + s];
        const bool goes_on =
            segment.end == Segment::End::fall_through || segment.end == Segment::End::barrier;
        if (segment.predicated || segment.polls || (s < loop.last && !goes_on) ||
            (s > loop.head && segment.loop_head))
            return false;
    }
    const Segment& head = flow.segments[routine.first_segment + loop.head];
    return code.is_entered_from_above(loop) && !flow.instructions[head.first].ptx->has(ptx::Flag::no_unroll);
}

/// How long a loop of unknown trip count may be for ptxas to unroll it, given the limit for a known one. It
/// goes further where it can then overlap loads. Found by assembling loops of each kind in many lengths.
std::size_t longest_of_unknown_count(std::span<const Node> body, unsigned limit) {
    std::size_t longest = limit / 3, shared_loads = 0;
    for (const Node& node : body) {
        if (node.op_class != OpClass::memory || (node.results.empty() && node.copy_role == CopyRole::none))
            continue;
        if (node.is_near()) {
            ++shared_loads;
        } else {
            longest = (3 * limit - 1) / 4;
        }
    }
    return std::min<std::size_t>(longest + 4 * shared_loads, 3 * limit / 2);
}

/// ptxas leaves a loop alone if a routine or a `wmma` has brought branches into it.
bool hides_branches(std::span<const Node> body, const Flow& flow) {
    return std::ranges::any_of(body, [&flow](const Node& node) {
        return node.action == Action::boundary ||
               flow.instructions[node.instruction].ptx->opcode == ptx::Opcode::wmma_mma;
    });
}

/// Once all of a loop's loads lead, its trips are interleaved, and wait for each other only along
/// recurrences.
void mark_interleaved(std::span<Node> body) {
    const bool waits = std::ranges::any_of(body, [](const Node& node) {
        const bool loads = node.op_class == OpClass::memory && !node.results.empty();
        return node.action == Action::ordered || node.op_class == OpClass::barrier ||
               (loads && !node.leads && !node.is_near()) || (node.writes_memory && node.is_near());
    });
    if (waits) return;
    const std::vector<bool> recurs = find_recurrences(body);
    for (std::size_t n = 0; n < body.size(); ++n)
        body[n].interleaved = !recurs[n] && body[n].trips == Trips::all && !body[n].results.empty();
}

/// By value: the constant that it holds before its only other write, if there is one.
std::vector<Argument> initial_constants(const Code& code) {
    const std::vector<unsigned> writes = code.write_counts();
    std::vector<Argument> initial(code.values.size());
    for (const Node& node : code.nodes) {
        if (node.loads_constant() && !node.partial && node.results.size() == 1 &&
            writes[node.results[0]] == 2)
            initial[node.results[0]] = node.arguments[0];
    }
    return initial;
}

}  // namespace

void move_out_of_loops(Code& code, const LoweringParams& card) {
    // Each value that moves holds a register throughout. A long loop loads uniform constants again instead.
    constexpr unsigned most_constants = 4, longest_with_uniform = 40;
    const std::vector<unsigned> writes = code.write_counts();
    const std::vector<std::uint32_t> starts = code.segment_starts();
    const std::vector<bool> block_starts = code.block_starts();
    bool any = false;
    for (const Loop& loop : code.inner_loops()) {
        if (!code.is_entered_from_above(loop)) continue;
        const std::span<Node> body = nodes_of(code, starts, loop);
        std::unordered_set<Value> changing;
        for (const Node& node : body) changing.insert(node.results.begin(), node.results.end());
        const bool is_short = !card.uniform_datapath || body.size() <= longest_with_uniform;
        unsigned room = most_constants;
        // Not every trip may need what lies beyond the first basic block.
        Loop always{loop.head, loop.head};
        while (always.last < loop.last && !block_starts[always.last + 1]) ++always.last;
        for (Node& node : nodes_of(code, starts, always)) {
            const bool takes_room = node.loads_constant() && node.op_class != OpClass::uniform;
            bool moves = !node.partial && (node.loads_constant() ? is_short && (room > 0 || !takes_room)
                                                                 : node.from_sequence && node.is_pure());
            // A parameter in shared memory is read where it is needed.
            if (node.loads_constant() && node.arguments[0].is_constant() && card.shared_operands) continue;
            node.for_each_read([&](Value v) { moves = moves && !changing.contains(v); });
            if (!moves || std::ranges::any_of(node.results, [&writes](Value v) { return writes[v] > 1; }))
                continue;
            if (takes_room) --room;
            for (const Value result : node.results) changing.erase(result);
            node.segment = loop.head - 1;
            any = true;
        }
    }
    if (any) code.sort_by_segment();
}

void unroll_loops(Code& code, const Flow& flow, const Routine& routine, const LoweringParams& card) {
    constexpr unsigned first_unrolling_compiler = 35;
    const bool again = flow.target >= first_unrolling_compiler;
    if (card.unroll_limit == 0 || (again && !card.unroll_again)) return;
    if (code.loops.empty()) return;
    const std::size_t longest_complete = std::size_t{again ? 7U : 8U} * card.unroll_limit;
    const std::vector<std::uint32_t> starts = code.segment_starts();
    const std::vector<Argument> initial = initial_constants(code);
    std::vector<Node> tests;
    for (const Loop& loop : code.loops) {
        const std::span<Node> body = nodes_of(code, starts, loop);
        if (body.empty() || 2 * body.size() > longest_complete || body.back().action != Action::terminator ||
            !may_unroll(code, flow, routine, loop)) {
            continue;
        }
        const StraightLoop straight(body, code.values);
        Node* test = straight.counted_test();
        if (test == nullptr) continue;
        const unsigned trips = straight.known_trips(*test, initial);
        // The second time, an access counts for three quarters more.
        const std::size_t length =
            body.size() + (again ? 3 * std::ranges::count(body, OpClass::memory, &Node::op_class) / 4 : 0);
        const bool completely = trips != 0 && trips * length <= longest_complete;
        const std::size_t longest =
            again && trips == 0 ? longest_of_unknown_count(body, card.unroll_limit) : card.unroll_limit;
        if (!completely && (length > longest || (again && hides_branches(body, flow)))) continue;
        if (card.wide_multiply) straight.mark_shared_addresses(completely ? Trips::first : Trips::round_ends);
        straight.mark_control(*test, completely ? Trips::none : Trips::round_ends);
        straight.mark_leading_loads();
        if (again) mark_interleaved(body);
        code.unrolled.push_back({loop});
        if (trips != 0) continue;
        // The trip count is tested before the rounds and the remainder, with convergence barriers around
        // each.
        Node count_test = body.back().helper(OpClass::integer, 0, {});
        count_test.trips = Trips::first;
        tests.insert(tests.end(), card.convergence_barriers ? 10 : 4, count_test);
    }
    code.add_nodes(tests);
}

void copy_stepped_pointers(Code& code) {
    const std::vector<std::uint32_t> starts = code.segment_starts();
    std::vector<Node> moves;
    for (const Loop& loop : code.inner_loops()) {
        const std::span<Node> body = nodes_of(code, starts, loop);
        if (body.empty() || body.back().trips != Trips::all) continue;
        std::unordered_set<Value> upper_halves;
        for (const Node& node : body) {
            if (node.address_arguments == 2) upper_halves.insert(node.arguments[1].bits);
        }
        for (const Node& node : body) {
            const bool steps = node.action == Action::add_high && node.arguments[0] == value(node.results[0]);
            if (!steps || upper_halves.erase(node.results[0]) == 0) continue;
            for (unsigned half = 0; half < 2; ++half) {  // Only their issue is timed.
                moves.push_back(node.helper(OpClass::logic, code.add_value(), {immediate(0)}));
                moves.back().action = Action::copy;
            }
        }
    }
    code.add_nodes(moves);
}

unsigned overlap_trips(Code& code, const LoweringParams& card, std::span<const unsigned> pressure,
                       unsigned budget) {
    // While it is worked out. Without a wide multiply, the index is still needed for the upper half.
    const unsigned address_registers = card.address_bits / 32 + (card.wide_multiply ? 0 : 1);
    const std::vector<std::uint32_t> starts = code.segment_starts();
    unsigned most = 0;
    for (UnrolledLoop& loop : code.unrolled) {
        unsigned peak = 0, loaded = 0;
        std::unordered_set<Value> computed;  // In each trip. A load's result can take its address's place.
        for (std::uint32_t n = starts[loop.head]; n < starts[loop.last + 1]; ++n) {
            const Node& node = code.nodes[n];
            peak = std::max(peak, pressure[n]);
            if (node.leads) {
                const bool own_address = computed.erase(node.arguments[0].bits) > 0;
                loaded += std::max<unsigned>(node.results.size(), own_address ? address_registers : 0);
            }
            if (node.trips == Trips::all) computed.insert(node.results.begin(), node.results.end());
        }
        while (loop.overlapped < trips_in_round && peak + (2 * loop.overlapped - 1) * loaded <= budget)
            loop.overlapped *= 2;
        most = std::max(most, peak + (loop.overlapped - 1) * loaded);
    }
    return most;
}

}  // namespace heddle::isa::lowering
