#include <numeric>
#include <set>
#include <utility>

#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

/// By segment: the one where ptxas works out the addresses that it names. An inner loop has that done
/// before it.
std::vector<std::uint32_t> find_places(const Code& code) {
    std::vector<std::uint32_t> places(code.segment_count());
    std::iota(places.begin(), places.end(), 0);
    for (const Loop& loop : code.inner_loops()) {
        if (code.is_entered_from_above(loop))
            std::fill(&places[loop.head], &places[loop.last] + 1, loop.head - 1);
    }
    return places;
}

}  // namespace

void locate_shared_variables(Code& code, const Flow& flow, const Routine& routine) {
    const std::vector<std::uint32_t> places = find_places(code);
    const std::vector<bool> starts = code.reuse_starts(true);
    std::set<std::pair<ptx::Operand::Kind, std::uint32_t>> located;
    std::vector<Node> added;
    for (std::uint32_t s = 0; s < code.segment_count(); ++s) {
        if (starts[s] && places[s] == s) located.clear();
        const Segment& segment = flow.segments[routine.first_segment + s];
        for (std::uint32_t i = segment.first; i < segment.first + segment.count; ++i) {
            const ptx::Instruction& in = *flow.instructions[i].ptx;
            const ptx::Operand& named = in.address || in.sources.empty() ? in.address : in.sources[0];
            if (!named.is_variable() || flow.place(routine, named).space != ptx::Space::shared ||
                !located.emplace(named.kind, named.index).second)
                continue;
            // The block's rank is read once. Each variable's offset is moved to a register, and the rank
            // added. The addresses stay numbers, so only the issue of these is timed.
            const Node step = Node{.instruction = i, .segment = places[s]}.padding();
            added.insert(added.end(), 2, step);
            if (located.size() == 1) added.emplace_back(step).op_class = OpClass::state_read;
        }
    }
    code.add_nodes(added);
}

}  // namespace heddle::isa::lowering
