#include "heddle/models/isa/lowering/code.h"

#include <numeric>
#include <utility>

namespace heddle::isa::lowering {

Node Node::helper(OpClass helper_class, Value result, const Arguments& from) const {
    Node node;
    node.op_class = helper_class;
    node.instruction = instruction;
    node.segment = segment;
    node.results.push_back(result);
    node.arguments = from;
    return node;
}

Node Node::padding() const {
    Node node = helper(OpClass::uniform, 0, {});
    node.kept = true;
    return node;
}

std::vector<std::uint32_t> Code::segment_starts() const {
    std::vector<std::uint32_t> starts(segment_count() + 1);
    for (const Node& node : nodes) ++starts[node.segment + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
}

std::vector<bool> Code::block_starts() const {
    std::vector<bool> starts(graph.size());
    starts[0] = true;
    for (std::uint32_t s = 0; s < segment_count(); ++s) {
        const auto next = graph.successors(s);
        if (next.size() == 1 && next[0] == s + 1) continue;
        starts[s + 1] = true;
        for (const std::uint32_t target : next) starts[target] = true;
    }
    return starts;
}

std::vector<bool> Code::reuse_starts(bool past_branches) const {
    if (!past_branches) return block_starts();
    std::vector<bool> starts(graph.size());
    for (std::uint32_t s = 0; s < segment_count(); ++s) {
        for (const std::uint32_t next : graph.successors(s)) {
            if (next != s + 1) starts[next] = true;
        }
    }
    return starts;
}

std::vector<unsigned> Code::write_counts() const {
    std::vector<unsigned> writes(values.size());
    for (const Node& node : nodes) {
        for (const Value result : node.results) ++writes[result];
    }
    return writes;
}

std::vector<Loop> Code::inner_loops() const {
    std::vector<Loop> inner;
    std::uint32_t first_free = 0;  // The first segment after the last loop.
    for (const Loop& loop : loops) {
        if (std::exchange(first_free, loop.last + 1) <= loop.head) inner.push_back(loop);
    }
    return inner;
}

bool Code::is_entered_from_above(const Loop& loop) const {
    return loop.head > 0 && std::ranges::count(graph.successors(loop.head - 1), loop.head) > 0;
}

void Code::sort_by_segment() {
    std::ranges::stable_sort(nodes, {}, [](const Node& node) {
        return std::pair(node.segment, node.action == Action::terminator);
    });
}

void Code::add_nodes(std::span<const Node> added) {
    if (added.empty()) return;
    nodes.insert(nodes.end(), added.begin(), added.end());
    sort_by_segment();
}

std::vector<Loop> find_loops(const Digraph& graph) {
    std::vector<Loop> loops;
    for (std::uint32_t s = 0; s + 1 < graph.size(); ++s) {
        for (const std::uint32_t next : graph.successors(s)) {
            if (next > s) continue;
            std::erase_if(loops, [next](const Loop& loop) { return loop.head == next; });
            loops.push_back({next, s});
        }
    }
    return loops;
}

}  // namespace heddle::isa::lowering
