#include "heddle/models/isa/lowering/liveness.h"
#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

/// How far ahead an operation is looked for.
constexpr std::uint32_t window = 96;

/// From one matrix product to the next.
constexpr std::uint32_t product_slots = 4;

bool is_product(const Node& node) {
    return node.op_class == OpClass::tensor || node.op_class == OpClass::tensor64;
}

/// An assembler's rough idea of a latency, in issue slots of one warp. It need not match the card: one
/// schedule then serves every point of a sweep over timings.
std::uint32_t assumed_latency(const Node& node, const LoweringParams& card) {
    if (node.results.empty() || node.action == Action::receive) return 1;
    switch (node.op_class) {
        case OpClass::memory: return node.part == 0 && !node.is_near() ? 100 : card.shared_load_distance;
        case OpClass::state_read: return card.uniform_datapath ? card.shared_load_distance : 4;
        case OpClass::shuffle:
        case OpClass::tensor:
        case OpClass::tensor64: return card.shared_load_distance;
        case OpClass::spill_load: return card.spill_margin_percent > 0 ? 100 : 12;
        case OpClass::special:
        case OpClass::fp64: return 6;
        default: return 4;
    }
}

/// Orders one segment at a time: of the operations whose inputs are there, the one with the longest chain
/// after it goes first. One may overtake others only if every gap that it crosses stays within the budget.
class Scheduler {
public:
    Scheduler(Code& code, const Liveness& liveness, const LoweringParams& card, Budget budget)
        : code_(code), liveness_(liveness), card_(card), budget_(budget), states_(code.values.size()) {}

    void run() {
        const std::vector<unsigned> pressure = liveness_.pressure(code_, card_.predicates);
        const auto& starts = liveness_.segment_starts();
        for (std::uint32_t end = 0; end < code_.segment_count();) {
            segment_ = end++;
            while (end < code_.segment_count() && code_.interleaved[end]) ++end;
            std::uint32_t count = starts[end] - starts[segment_];
            const std::span<Node> all(code_.nodes.data() + starts[segment_], count);
            if (count > 0 && all.back().action == Action::terminator) --count;
            if (count < 2) continue;
            nodes_ = all.first(count);
            tasks_.assign(count, {});
            for (std::uint32_t i = 0; i < count; ++i)
                tasks_[i].pressure = static_cast<int>(pressure[starts[segment_] + i]);
            find_dependences();
            for (const Value v : liveness_.live_out(end - 1)) outlives(v);
            if (count < all.size()) all.back().for_each_needed([this](Value v) { outlives(v); });
            order();
        }
    }

private:
    static constexpr std::uint32_t nobody = 0xffffffff;

    struct Task {
        std::uint32_t waits = 0, ready = 0, height = 0;
        std::uint32_t first_edge = nobody, first_use = 0, use_count = 0;
        int pressure = 0;  ///< After it, if it and those before it go in their present order.
        int writes = 0;
        bool for_load = false;  ///< It is a load, or one needs its result.
    };
    struct Edge {
        std::uint32_t to, latency, next;
    };
    /// A value as one write leaves it.
    struct Version {
        std::uint32_t writer = nobody, readers = 0, last_use = nobody;
        Value value = 0;
    };
    struct Use {
        std::uint32_t node, version, previous;
    };
    struct State {
        std::uint32_t segment = nobody, version = 0;
    };

    int weight(Value v) const {
        return code_.values[v] == ValueKind::carry || code_.values[v] == ValueKind::uniform ? 0 : 1;
    }

    std::uint32_t version_of(Value v) {
        if (states_[v].segment != segment_) begin_version(v, nobody);
        return states_[v].version;
    }
    void begin_version(Value v, std::uint32_t writer) {
        states_[v] = {segment_, static_cast<std::uint32_t>(versions_.size())};
        versions_.push_back({writer, 0, nobody, v});
    }
    void outlives(Value v) { ++versions_[version_of(v)].readers; }

    void depend(std::uint32_t first, std::uint32_t then, std::uint32_t latency) {
        if (first == nobody || first == then) return;
        edges_.push_back({then, latency, tasks_[first].first_edge});
        tasks_[first].first_edge = static_cast<std::uint32_t>(edges_.size() - 1);
        ++tasks_[then].waits;
    }

    void register_dependences(std::uint32_t i) {
        tasks_[i].first_use = static_cast<std::uint32_t>(uses_.size());
        nodes_[i].for_each_needed([&](Value v) {
            const std::uint32_t index = version_of(v);
            Version& version = versions_[index];
            if (version.last_use != nobody && uses_[version.last_use].node == i) return;
            if (version.writer != nobody)
                depend(version.writer, i, assumed_latency(nodes_[version.writer], card_));
            uses_.push_back({i, index, version.last_use});
            version.last_use = static_cast<std::uint32_t>(uses_.size() - 1);
            ++version.readers;
            ++tasks_[i].use_count;
        });
        for (const Value result : nodes_[i].results) {
            if (states_[result].segment == segment_) {
                const Version& old = versions_[states_[result].version];
                depend(old.writer, i, 1);
                for (std::uint32_t use = old.last_use; use != nobody; use = uses_[use].previous)
                    depend(uses_[use].node, i, 0);
            }
            begin_version(result, i);
            tasks_[i].writes += weight(result);
        }
    }

    /// Two accesses are known to be apart only in different memories, or at different offsets from one base.
    bool must_keep_order(std::uint32_t first, std::uint32_t then) const {
        const Node &a = nodes_[first], &b = nodes_[then];
        if (a.action == Action::ordered || b.action == Action::ordered || a.access == b.access) return true;
        if (a.segment != b.segment) return true;  // An access's addresses are known only in its own segment.
        if ((a.memories & b.memories) == 0 || (!a.writes_memory && !b.writes_memory)) return false;
        if (a.memories == in_spills) return a.access < b.access + b.passes && b.access < a.access + a.passes;
        if (a.writes_memory && b.writes_memory) return true;
        const Argument x = a.arguments[0], y = b.arguments[0];
        std::int64_t distance = std::int64_t{b.offset} - a.offset;
        if (x.is_immediate() && y.is_immediate()) {
            distance += std::int64_t{y.bits} - x.bits;
        } else if (x != y || (x.is_value() && bases_[first] != bases_[then])) {
            return true;
        }
        return distance < a.size && -distance < b.size;
    }

    void find_dependences() {
        edges_.clear();
        uses_.clear();
        versions_.clear();
        accesses_.clear();
        bases_.resize(nodes_.size());
        std::uint32_t boundary = nobody;
        for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
            const Node& node = nodes_[i];
            if (node.address_arguments > 0 && node.arguments[0].is_value())
                bases_[i] = version_of(node.arguments[0].bits);
            register_dependences(i);
            depend(boundary, i, 0);
            if (node.action == Action::boundary) {
                for (std::uint32_t earlier = boundary + 1; earlier < i; ++earlier) depend(earlier, i, 0);
                boundary = i;
            }
            if (node.access == MachineOp::no_access && node.action != Action::ordered) continue;
            // What lies more than a window back has gone before this is looked at.
            for (auto earlier = accesses_.rbegin(); earlier != accesses_.rend() && *earlier + window >= i;
                 ++earlier) {
                if (must_keep_order(*earlier, i)) depend(*earlier, i, 0);
            }
            accesses_.push_back(i);
        }
        for (std::size_t i = nodes_.size(); i-- > 0;) {
            tasks_[i].height = assumed_latency(nodes_[i], card_);
            // Where shared memory serves operands, a load from it is as quick as arithmetic.
            tasks_[i].for_load = nodes_[i].op_class == OpClass::memory && !nodes_[i].results.empty() &&
                                 !(nodes_[i].is_near() && card_.shared_operands);
            for (std::uint32_t e = tasks_[i].first_edge; e != nobody; e = edges_[e].next) {
                tasks_[i].for_load |= edges_[e].latency > 0 && tasks_[edges_[e].to].for_load;
                tasks_[i].height =
                    std::max(tasks_[i].height, edges_[e].latency + tasks_[edges_[e].to].height);
            }
        }
    }

    /// How many more values are live once it has gone.
    int growth(const Task& task) const {
        int change = task.writes;
        for (std::uint32_t use = task.first_use; use < task.first_use + task.use_count; ++use) {
            const Version& version = versions_[uses_[use].version];
            if (version.readers == 1) change -= weight(version.value);
        }
        return change;
    }

    /// A product leaves slots free after it, for any work but another product.
    std::uint32_t earliest(std::uint32_t i, std::uint32_t now) const {
        return std::max({tasks_[i].ready, now, is_product(nodes_[i]) ? next_product_ : 0});
    }

    std::uint32_t choose(std::uint32_t head, std::uint32_t now) const {
        std::uint32_t best = head;
        int crossed = tasks_[head].pressure - std::min(growth(tasks_[head]), 0);
        const std::uint32_t end = std::min<std::size_t>(head + window, tasks_.size());
        for (std::uint32_t i = head + 1; i < end; ++i) {
            const Task& task = tasks_[i];
            if (task.waits == 0) {
                const std::uint32_t start = earliest(i, now), rival = earliest(best, now);
                const bool better = start < rival || (start == rival && task.height > tasks_[best].height);
                const auto budget = static_cast<int>(task.for_load ? budget_.loads : budget_.arithmetic);
                if (better && growth(task) <= std::max(budget - crossed, 0)) best = i;
            }
            crossed = std::max(crossed, task.pressure);
        }
        return best;
    }

    void order() {
        ordered_.clear();
        next_product_ = 0;
        for (std::uint32_t head = 0, now = 0; head < tasks_.size(); ++now) {
            const std::uint32_t chosen = choose(head, now);
            Task& task = tasks_[chosen];
            const int change = growth(task);
            for (std::uint32_t i = head; i < chosen; ++i) {
                if (tasks_[i].waits != nobody) tasks_[i].pressure += change;
            }
            now = earliest(chosen, now);
            if (is_product(nodes_[chosen])) next_product_ = now + product_slots;
            for (std::uint32_t e = task.first_edge; e != nobody; e = edges_[e].next) {
                Task& later = tasks_[edges_[e].to];
                --later.waits;
                later.ready = std::max(later.ready, now + edges_[e].latency);
            }
            for (std::uint32_t n = 0; n < task.use_count; ++n)
                --versions_[uses_[task.first_use + n].version].readers;
            task.waits = nobody;
            task.pressure = 0;
            ordered_.push_back(nodes_[chosen]);
            while (head < tasks_.size() && tasks_[head].waits == nobody) ++head;
        }
        std::uint32_t segment = segment_;
        for (Node& node : ordered_) {
            if (node.access != MachineOp::no_access) segment = node.segment;
            node.segment = segment;
        }
        std::copy(ordered_.begin(), ordered_.end(), nodes_.begin());
    }

    Code& code_;
    const Liveness& liveness_;
    const LoweringParams& card_;
    Budget budget_;
    std::vector<State> states_;  ///< By value.

    std::uint32_t segment_ = 0;  ///< The first of those that are being ordered.
    std::span<Node> nodes_;      ///< Theirs, without the terminator.
    std::uint32_t next_product_ = 0;
    std::vector<Task> tasks_;
    std::vector<Edge> edges_;
    std::vector<Version> versions_;
    std::vector<Use> uses_;
    std::vector<std::uint32_t> accesses_, bases_;
    std::vector<Node> ordered_;
};

}  // namespace

void schedule(Code& code, const Liveness& liveness, const LoweringParams& card, Budget budget) {
    Scheduler(code, liveness, card, budget).run();
}

void pad_products(Code& code) {
    const auto waits = [](const Node& product, const Node& next) {
        if (!is_product(product)) return false;
        // Products of doubles are that far apart even if they are independent.
        bool found = product.op_class == OpClass::tensor64 && next.op_class == OpClass::tensor64;
        next.for_each_read([&](Value v) { found = found || std::ranges::count(product.results, v) > 0; });
        return found && product.segment == next.segment;
    };
    if (std::ranges::adjacent_find(code.nodes, waits) == code.nodes.end()) return;
    std::vector<Node> padded;
    for (const Node& node : code.nodes) {
        if (!padded.empty() && waits(padded.back(), node)) padded.push_back(padded.back().padding());
        padded.push_back(node);
    }
    code.nodes = std::move(padded);
}

}  // namespace heddle::isa::lowering
