#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "heddle/models/isa/lowering/liveness.h"
#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

/// How often each segment runs, as a guess: eight times for each loop that it lies in.
std::vector<double> guess_frequencies(const Code& code) {
    std::vector<std::uint32_t> loop_end(code.segment_count());
    for (std::uint32_t s = 0; s < code.segment_count(); ++s) {
        for (const std::uint32_t next : code.graph.successors(s)) {
            if (next <= s) loop_end[next] = s + 1;
        }
    }
    std::vector<double> frequencies(code.segment_count(), 1);
    for (std::uint32_t head = 0; head < code.segment_count(); ++head) {
        for (std::uint32_t s = head; s < loop_end[head]; ++s)
            frequencies[s] = std::min(frequencies[s] * 8, 1e6);
    }
    return frequencies;
}

class Spiller {
public:
    Spiller(Code& code, const Liveness& liveness, bool in_pairs, unsigned first_word)
        : code_(code),
          liveness_(liveness),
          in_pairs_(in_pairs),
          candidates_(code.values.size()),
          next_word_(first_word) {
        const std::vector<double> frequencies = guess_frequencies(code);
        for (std::uint32_t n = 0; n < code.nodes.size(); ++n) {
            const Node& node = code.nodes[n];
            node.for_each_needed([&](Value v) {
                candidates_[v].cost += frequencies[node.segment];
                if (n > 0) candidates_[v].busy_gaps.push_back(n - 1);
            });
            for (const Value result : node.results) {
                Candidate& candidate = candidates_[result];
                candidate.cost += frequencies[node.segment];
                candidate.busy_gaps.push_back(n);
                const bool is_constant = node.action == Action::copy && !node.arguments[0].is_value();
                candidate.remade_by = ++candidate.writes == 1 && is_constant ? &node : nullptr;
                candidate.fixed |= node.action == Action::terminator;  // No store could follow it.
            }
        }
    }

    /// Wherever too many values are live, gives up the one that relieves most gaps for its loads and stores.
    void choose(unsigned limit, unsigned predicates) {
        pressure_ = liveness_.pressure(code_, predicates);
        std::vector<std::uint32_t> excess_before(pressure_.size() + 1);
        for (std::size_t gap = 0; gap < pressure_.size(); ++gap) {
            excess_before[gap + 1] = excess_before[gap] + (pressure_[gap] > limit ? 1 : 0);
        }
        std::vector<std::pair<double, Value>> by_worth;
        for (Value v = 1; v < candidates_.size(); ++v) {
            const Candidate& candidate = candidates_[v];
            double relief = 0;
            for (const auto& range : liveness_.ranges(v))
                relief += excess_before[range.to] - excess_before[range.from];
            if (relief > 0 && !candidate.fixed && code_.values[v] == ValueKind::word) {
                by_worth.emplace_back(-relief * (candidate.remade_by != nullptr ? 8 : 1) / candidate.cost, v);
            }
        }
        std::sort(by_worth.begin(), by_worth.end());
        for (const auto& [worth, v] : by_worth) {
            bool helps = false;
            for_each_idle_gap(v, [&](std::uint32_t gap) { helps |= pressure_[gap] > limit; });
            if (!helps) continue;
            for_each_idle_gap(v, [&](std::uint32_t gap) { --pressure_[gap]; });
            candidates_[v].spilled = true;
        }
    }

    /// Gives each spilled value a word of local memory. Values whose lives do not overlap share one.
    void place() {
        std::vector<std::pair<std::uint32_t, Value>> by_start;
        for (Value v = 1; v < candidates_.size(); ++v) {
            if (candidates_[v].spilled && !is_remade(v))
                by_start.emplace_back(liveness_.ranges(v).front().from, v);
        }
        std::ranges::sort(by_start);
        using Tenancy = std::pair<std::uint32_t, unsigned>;  // Until which gap, and the word.
        std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> tenancies;
        for (const auto& [from, v] : by_start) {
            const bool is_full = next_word_ + 1 >= MachineOp::no_access;
            if (!tenancies.empty() && (tenancies.top().first <= from || is_full)) {
                candidates_[v].word = tenancies.top().second;
                tenancies.pop();
            } else if (!is_full) {
                candidates_[v].word = next_word_++;
            }
            tenancies.emplace(liveness_.ranges(v).back().to, candidates_[v].word);
        }
    }

    void rewrite() {
        for (const Node& original : code_.nodes) {
            if (original.results.size() == 1 && is_remade(original.results[0])) continue;
            Node node = original;
            renamed_.clear();
            original.for_each_needed([&](Value v) { reload(original, v); });
            node.rename_reads([this](Value v) { return name_of(v); });
            for (Value& result : node.results) {
                if (candidates_[result].spilled) result = node.partial ? name_of(result) : code_.add_value();
            }
            out_.push_back(node);
            for (unsigned i = 0; i < node.results.size(); ++i) {
                const Candidate& candidate = candidates_[original.results[i]];
                if (candidate.spilled)
                    transfer(node.helper(OpClass::spill_store, 0, {value(node.results[i])}), candidate);
            }
        }
        code_.nodes = std::move(out_);
    }

    unsigned next_word() const { return next_word_; }

private:
    struct Candidate {
        double cost = 0;
        unsigned writes = 0, word = 0;
        const Node* remade_by = nullptr;       ///< A constant is loaded again, not stored.
        std::vector<std::uint32_t> busy_gaps;  ///< After each write and before each read, in order.
        bool fixed = false, spilled = false;
    };

    /// The gaps where the value is live but would not be in a register if it were spilled.
    template <class Visit>
    void for_each_idle_gap(Value v, Visit visit) const {
        const std::vector<std::uint32_t>& busy = candidates_[v].busy_gaps;
        for (const auto& range : liveness_.ranges(v)) {
            std::uint32_t gap = range.from;
            for (auto next = std::ranges::lower_bound(busy, gap); next != busy.end() && *next < range.to;
                 ++next) {
                for (; gap < *next; ++gap) visit(gap);
                gap = *next + 1;
            }
            for (; gap < range.to; ++gap) visit(gap);
        }
    }

    bool is_remade(Value v) const { return candidates_[v].spilled && candidates_[v].remade_by != nullptr; }

    Value name_of(Value v) const {
        for (const auto& [old, fresh] : renamed_) {
            if (old == v) return fresh;
        }
        return v;
    }

    void transfer(Node node, const Candidate& candidate) {
        node.kept = true;
        node.memories = in_spills;
        node.writes_memory = node.op_class == OpClass::spill_store;
        node.access = static_cast<std::uint16_t>(candidate.word);
        Node* before = out_.empty() ? nullptr : &out_.back();
        if (in_pairs_ && before != nullptr && before->op_class == node.op_class && before->passes == 1 &&
            before->instruction == node.instruction && before->access + 1 == node.access) {
            before->passes = 2;
            for (const Value result : node.results) before->results.push_back(result);
            for (const Argument stored : node.arguments) before->arguments.push_back(stored);
        } else {
            out_.push_back(node);
        }
    }

    void reload(const Node& reader, Value v) {
        if (!candidates_[v].spilled || name_of(v) != v) return;
        const Value fresh = code_.add_value();
        renamed_.emplace_back(v, fresh);
        if (is_remade(v)) {
            out_.push_back(reader.helper(OpClass::logic, fresh, {}));
        } else {
            transfer(reader.helper(OpClass::spill_load, fresh, {}), candidates_[v]);
        }
    }

    Code& code_;
    const Liveness& liveness_;
    bool in_pairs_;
    std::vector<Candidate> candidates_;  ///< By value.
    std::vector<unsigned> pressure_;
    unsigned next_word_;
    std::vector<Node> out_;
    std::vector<std::pair<Value, Value>> renamed_;  ///< For the node being rewritten.
};

}  // namespace

unsigned spill(Code& code, const Liveness& liveness, unsigned limit, const LoweringParams& card,
               unsigned first_word) {
    Spiller spiller(code, liveness, card.register_pairs, first_word);
    spiller.choose(limit, card.predicates);
    spiller.place();
    spiller.rewrite();
    return spiller.next_word() - first_word;
}

}  // namespace heddle::isa::lowering
