#include <array>
#include <numeric>
#include <unordered_map>

#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

bool computes_the_same(const Node& earlier, const Node& node) {
    return earlier.signature == node.signature && earlier.action == node.action &&
           earlier.results.size() == node.results.size() && earlier.offset == node.offset &&
           earlier.guard == node.guard && std::ranges::equal(earlier.arguments, node.arguments) &&
           (earlier.region == 0 || earlier.region == node.region);
}

/// Knows which of a segment's loads would still bring the same values.
class LoadHistory {
public:
    static bool is_plain_load(const Node& node) {
        return node.op_class == OpClass::memory && node.action == Action::other && node.size > 0 &&
               !node.results.empty() && !node.writes_memory && !node.partial;
    }

    void pass(const Node& node) {
        const bool fences = node.action == Action::ordered;
        for (unsigned memory = 0; memory < last_store_.size(); ++memory) {
            if (fences || (node.writes_memory && (node.memories >> memory & 1) != 0))
                last_store_[memory] = &node;
        }
    }

    bool still_holds(const Node& earlier, const Node& load) const {
        for (unsigned memory = 0; memory < last_store_.size(); ++memory) {
            const Node* store = last_store_[memory];
            if ((load.memories >> memory & 1) != 0 && store != nullptr && store > &earlier) return false;
        }
        return earlier.segment == load.segment;
    }

private:
    std::array<const Node*, 3>
        last_store_{};  ///< To global, shared and local memory, as Memories numbers them.
};

}  // namespace

void share_common_values(Code& code, const LoweringParams& card) {
    const std::vector<unsigned> writes = code.write_counts();
    const std::vector<bool> starts = code.reuse_starts(card.uniform_datapath);
    std::vector<Value> shared(code.values.size());
    std::iota(shared.begin(), shared.end(), 0);
    std::vector<const Node*> last_writer(code.values.size());
    std::unordered_map<std::uint32_t, const Node*> computed;  // By a hash of signature and arguments.
    LoadHistory loads;
    std::uint32_t segment = 0;
    for (Node& node : code.nodes) {
        while (segment < node.segment) {
            if (starts[++segment] && !computed.empty()) computed = {};
        }
        node.rename_reads([&shared](Value v) { return shared[v]; });
        const bool alone = std::ranges::all_of(node.results, [&writes](Value v) { return writes[v] == 1; });
        const bool reads_index =
            card.uniform_datapath && node.op_class == OpClass::state_read && !node.kept && !node.partial;
        const bool is_load = card.uniform_datapath && LoadHistory::is_plain_load(node);
        loads.pass(node);
        if ((node.is_pure() || reads_index || is_load) && node.signature != 0 &&
            node.action != Action::copy && alone) {
            std::uint32_t key = is_load ? mixed(node.signature, node.offset) : node.signature;
            for (const Argument& argument : node.arguments) key = mixed(key, argument.bits);
            const Node*& earlier = computed[key];
            bool stands = earlier != nullptr && computes_the_same(*earlier, node) &&
                          (!is_load || loads.still_holds(*earlier, node));
            node.for_each_read(
                [&](Value v) { stands = stands && (last_writer[v] == nullptr || last_writer[v] < earlier); });
            if (stands) {
                for (unsigned i = 0; i < node.results.size(); ++i)
                    shared[node.results[i]] = earlier->results[i];
                node.discard();
            } else {
                earlier = &node;
            }
        }
        for (const Value result : node.results) last_writer[result] = &node;
    }
    // A loop may read a value above its write.
    for (Node& node : code.nodes) node.rename_reads([&shared](Value v) { return shared[v]; });
}

}  // namespace heddle::isa::lowering
