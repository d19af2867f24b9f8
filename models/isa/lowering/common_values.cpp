#include <numeric>
#include <unordered_map>

#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

bool computes_the_same(const Node& earlier, const Node& node) {
    return earlier.signature == node.signature && earlier.action == node.action &&
           earlier.results.size() == node.results.size() &&
           std::ranges::equal(earlier.arguments, node.arguments) &&
           (earlier.region == 0 || earlier.region == node.region);
}

}  // namespace

void share_common_values(Code& code, const LoweringParams& card) {
    const std::vector<unsigned> writes = code.write_counts();
    const std::vector<bool> starts = code.reuse_starts(card.uniform_datapath);
    std::vector<Value> shared(code.values.size());
    std::iota(shared.begin(), shared.end(), 0);
    std::vector<const Node*> last_writer(code.values.size());
    std::unordered_map<std::uint32_t, const Node*> computed;  // By a hash of signature and arguments.
    std::uint32_t segment = 0;
    for (Node& node : code.nodes) {
        while (segment < node.segment) {
            if (starts[++segment] && !computed.empty()) computed = {};
        }
        node.rename_reads([&shared](Value v) { return shared[v]; });
        const bool alone = std::ranges::all_of(node.results, [&writes](Value v) { return writes[v] == 1; });
        const bool reads_index =
            card.uniform_datapath && node.op_class == OpClass::state_read && !node.kept && !node.partial;
        if ((node.is_pure() || reads_index) && node.signature != 0 && node.action != Action::copy && alone) {
            std::uint32_t key = node.signature;
            for (const Argument& argument : node.arguments) key = mixed(key, argument.bits);
            const Node*& earlier = computed[key];
            bool stands = earlier != nullptr && computes_the_same(*earlier, node);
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
