#include "heddle/models/isa/lowering/register_facts.h"

#include "heddle/models/isa/ptx/matrices.h"

#include <algorithm>

namespace heddle::isa::lowering {
namespace {

using ptx::Opcode;
using ptx::Operand;

bool differs_by_lane(ptx::Special special) {
    using ptx::Special;
    return special <= Special::tid_z || special == Special::laneid ||
           (special >= Special::lanemask_eq && special <= Special::lanemask_gt);
}

bool makes_varying(const ptx::Instruction& in, const std::vector<RegisterFacts>& facts) {
    if (in.opcode == Opcode::vote || in.opcode == Opcode::redux || in.opcode == Opcode::bar) return false;
    bool varies =
        in.opcode == Opcode::atom || in.opcode == Opcode::call || in.opcode == Opcode::elect ||
        ptx::is_matrix_opcode(in.opcode) ||
        (in.opcode == Opcode::ld && (in.space == ptx::Space::local || in.space == ptx::Space::frame));
    in.for_each_read([&](std::uint32_t r) { varies |= facts[r].varies; });
    for (const Operand& source : in.sources) {
        varies |=
            source.kind == Operand::Kind::special && differs_by_lane(static_cast<ptx::Special>(source.index));
    }
    return varies;
}

/// The sources that an address passes through.
std::span<const Operand> address_carriers(const ptx::Instruction& in) {
    if (!ptx::is_integer(in.type)) return {};
    switch (in.opcode) {
        case Opcode::mov:
        case Opcode::cvta:
        case Opcode::sub:
        case Opcode::and_: return in.sources.first(1);
        case Opcode::add:
        case Opcode::or_:
        case Opcode::selp: return in.sources.first(2);
        case Opcode::mad: return in.sources.last(1);
        default: return {};
    }
}

RegisterFacts origin_of(const ptx::Instruction& in, const std::vector<RegisterFacts>& facts,
                        const Flow& flow) {
    RegisterFacts origin;
    if (in.opcode == Opcode::ld && in.space == ptx::Space::param && in.address.is_variable() &&
        ptx::is_integer(in.type) && 8 * size_of(in.type) == flow.address_bits) {
        origin.parameter = static_cast<std::int32_t>(in.address.index);
    }
    for (const Operand& source : address_carriers(in)) {
        RegisterFacts candidate = source.is_register() ? facts[source.index] : RegisterFacts{};
        candidate.pointer |= source.is_variable();
        candidate.table |= is_table(flow, source);
        if (!origin.pointer && (candidate.pointer || origin.parameter < 0)) origin = candidate;
    }
    origin.pointer |= in.opcode == Opcode::cvta;
    return origin;
}

}  // namespace

bool is_table(const Flow& flow, const Operand& operand) {
    return operand.kind == Operand::Kind::module_variable &&
           !flow.module->variables()[operand.index].initial.empty();
}

std::vector<RegisterFacts> find_register_facts(const Flow& flow, const Routine& routine) {
    const ptx::Body& body = *routine.body;
    std::vector<RegisterFacts> facts(body.registers.size());
    std::vector<unsigned> writes(facts.size());
    for (const ptx::Instruction& in : body.instructions) {
        in.for_each_read([&](std::uint32_t r) { facts[r].read = true; });
        const bool moves_number = in.opcode == Opcode::mov && in.sources[0].kind == Operand::Kind::immediate;
        in.for_each_write([&](std::uint32_t r) { facts[r].literal = ++writes[r] == 1 && moves_number; });
    }
    for (const ptx::Instruction& in : body.instructions) {
        if (in.opcode != Opcode::add || !in.results[0].is_register() || !in.sources[0].is_register() ||
            in.sources[1].kind != Operand::Kind::immediate)
            continue;
        const std::uint32_t sum = in.results[0].index, term = in.sources[0].index;
        if (writes[sum] != 1 || writes[term] != 1) continue;
        facts[sum].base = facts[term].base >= 0 ? facts[term].base : static_cast<std::int32_t>(term);
        facts[sum].offset = facts[term].offset + in.sources[1].value;
    }
    for (const Operand& parameter : body.parameters) {
        if (parameter.is_register()) facts[parameter.index].varies = true;
    }
    // The facts only guide timing and reports, so a chain that runs far against the text may stay unfollowed.
    constexpr unsigned max_rounds = 8;
    bool changed = true;
    for (unsigned round = 0; changed && round < max_rounds; ++round) {
        changed = false;
        for (const ptx::Instruction& in : body.instructions) {
            const bool varies = makes_varying(in, facts);
            const RegisterFacts origin = origin_of(in, facts, flow);
            in.for_each_write([&](std::uint32_t r) {
                RegisterFacts& known = facts[r];
                if (varies && !known.varies) changed = known.varies = true;
                if (!known.pointer && (origin.pointer || (known.parameter < 0 && origin.parameter >= 0))) {
                    known.pointer = origin.pointer;
                    known.table = origin.table;
                    known.parameter = origin.parameter;
                    changed = true;
                }
            });
        }
    }
    return facts;
}

}  // namespace heddle::isa::lowering
