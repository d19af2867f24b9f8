#include "heddle/models/isa/flow/segments.h"

#include <algorithm>

#include "heddle/models/isa/ptx/matrices.h"

namespace heddle::isa {
namespace {

using ptx::Flag;
using ptx::Instruction;
using ptx::Opcode;

/// Bounds what one step of the executor does, and keeps slots and scheduling windows small.
constexpr std::uint32_t max_segment_length = 2048;

bool reads_clock(const Instruction& in) {
    return in.sources.size() == 1 && in.sources[0].kind == ptx::Operand::Kind::special &&
           ptx::reads_time(static_cast<ptx::Special>(in.sources[0].index));
}

bool watches_other_threads(const Instruction& in) {
    return in.opcode == Opcode::atom || in.opcode == Opcode::red || in.opcode == Opcode::membar ||
           in.opcode == Opcode::nanosleep || (in.opcode == Opcode::ld && in.has(Flag::volatile_)) ||
           reads_clock(in) || (in.opcode == Opcode::mbarrier && in.address) || in.opcode == Opcode::cp_bulk;
}

bool starts_segment(const Instruction& in) {
    return in.has(Flag::sync) || in.has(Flag::volatile_) || watches_other_threads(in);
}

bool has_slot(const Instruction& in) {
    if (in.opcode >= Opcode::tex && in.opcode <= Opcode::sured) return in.opcode != Opcode::txq;
    return in.opcode >= Opcode::ld && in.opcode <= Opcode::red && in.space != ptx::Space::param &&
           in.space != ptx::Space::frame;
}

unsigned slots_of(const Instruction& in) {
    switch (in.opcode) {
        case Opcode::wmma_load:
        case Opcode::wmma_store: return ptx::plan_fragment(in).operations();
        case Opcode::ldmatrix:
        case Opcode::stmatrix:
        case Opcode::cp_async:
        case Opcode::cp_bulk: return 1;
        case Opcode::mbarrier: return in.address ? 1 : 0;
        default: return has_slot(in) ? 1 : 0;
    }
}

bool loads_from_afar(const Instruction& in) {
    const bool far =
        in.space == ptx::Space::global || in.space == ptx::Space::local || in.space == ptx::Space::generic;
    return (in.opcode == Opcode::ld && far) || in.opcode == Opcode::cp_async || in.opcode == Opcode::tex ||
           in.opcode == Opcode::tld4;
}

constexpr unsigned sequence_weight = 8;

/// Roughly how many machine instructions an instruction becomes, to judge whether a region is short.
unsigned predication_weight(const Instruction& in) {
    switch (in.opcode) {
        case Opcode::cvta:
        case Opcode::bra: return 0;
        case Opcode::mov: return in.sources[0].kind == ptx::Operand::Kind::reg ? 1 : 0;
        case Opcode::ld: return in.space == ptx::Space::param ? 0 : 1;
        case Opcode::cvt:
            return ptx::is_integer(in.second_type) && in.type != ptx::Type::f64 && size_of(in.type) == 8 ? 0
                                                                                                         : 1;
        case Opcode::div:
        case Opcode::rem:
        case Opcode::rcp:
        case Opcode::sqrt: return in.has(Flag::approx) ? 2 : sequence_weight;
        default: return 1;
    }
}

class Cutter {
public:
    Cutter(Flow& flow, std::uint32_t routine)
        : flow_(flow),
          index_(routine),
          routine_(flow.routines[routine]),
          code_(routine_.body->instructions),
          size_(static_cast<std::uint32_t>(code_.size())),
          base_(static_cast<std::uint32_t>(flow.instructions.size())),
          first_source_(size_ + 1, size_),
          last_source_(size_ + 1, 0),
          leader_(size_ + 1) {}

    void cut(const Predication& predication) {
        routine_.first_instruction = base_;
        routine_.first_segment = static_cast<std::uint32_t>(flow_.segments.size());
        for (std::uint32_t i = 0; i < size_; ++i) {
            FlowInstruction& placed = flow_.instructions.emplace_back();
            placed.ptx = &code_[i];
            placed.builtin = builtin_called(*flow_.module, code_[i]);
            for_each_target(i, [&](std::uint32_t target) {
                first_source_[target] = std::min(first_source_[target], i);
                last_source_[target] = std::max(last_source_[target], i);
            });
        }
        if (predication.limit > 0) predicate(predication);
        find_leaders();
        make_segments();
        routine_.segment_count = static_cast<std::uint32_t>(flow_.segments.size()) - routine_.first_segment;
        link_segments();
        find_reconvergence();
    }

private:
    FlowInstruction& at(std::uint32_t i) { return flow_.instructions[base_ + i]; }

    template <class Visit>
    void for_each_target(std::uint32_t i, Visit visit) const {
        if (code_[i].opcode == Opcode::bra) visit(code_[i].address.index);
        if (code_[i].opcode != Opcode::brx) return;
        for (const ptx::Operand& label : code_[i].sources.subspan(1)) visit(label.index);
    }

    Segment::End end_of(std::uint32_t i) {
        using End = Segment::End;
        switch (code_[i].opcode) {
            case Opcode::bra: return at(i).skip_to != 0 ? End::fall_through : End::branch;
            case Opcode::brx: return End::table;
            case Opcode::call: return at(i).builtin != Builtin::none ? End::fall_through : End::call;
            case Opcode::ret: return index_ == 0 ? End::exit : End::ret;
            case Opcode::exit: return End::exit;
            case Opcode::bar: return End::barrier;
            default: return End::fall_through;
        }
    }

    /// Where the short region that the branch at `start` opens ends, or 0 if it opens none. Control enters a
    /// region only at its start, moves only forward in it, and leaves only at its end.
    std::uint32_t region_end(std::uint32_t start, const Predication& predication) {
        const unsigned highest = std::max({predication.limit, predication.with_loads, predication.with_else});
        std::uint32_t end = start + 1;
        unsigned weight = 0, limit = predication.limit;
        bool is_plain = true;  // The higher limits are not for nested conditions or sequences.
        for (std::uint32_t i = start; i < end; ++i) {
            const Instruction& in = code_[i];
            if (in.opcode == Opcode::bra) {
                if (in.address.index <= i) return 0;
                end = std::max(end, in.address.index);
                if (!in.guard && i > start + 1) limit = std::max(limit, predication.with_else);
            } else if (starts_segment(in) || in.opcode == Opcode::call || in.opcode == Opcode::trap ||
                       (ptx::is_matrix_opcode(in.opcode) && !predication.matrices) ||
                       end_of(i) != Segment::End::fall_through) {
                return 0;
            }
            if (loads_from_afar(in)) limit = std::max(limit, predication.with_loads);
            const bool nests = in.opcode == Opcode::bra && in.guard && i > start;
            if (nests || predication_weight(in) == sequence_weight) is_plain = false;
            weight += predication_weight(in);
            if (weight > highest || i - start > 8 * highest) return 0;
        }
        if (weight > (is_plain ? limit : predication.limit)) return 0;
        // A branch to an exit becomes a conditional exit, which costs no more and lets a whole warp leave.
        if (end < size_ && !code_[end].guard && end_of(end) == Segment::End::exit) return 0;
        for (std::uint32_t i = start + 1; i < end; ++i) {
            if (first_source_[i] < start || last_source_[i] >= end) return 0;
        }
        return end;
    }

    void predicate(const Predication& predication) {
        for (std::uint32_t i = 0; i < size_; ++i) {
            if (code_[i].opcode != Opcode::bra || !code_[i].guard) continue;
            const std::uint32_t end = region_end(i, predication);
            if (end == 0) continue;
            for (; i < end; ++i) {
                if (code_[i].opcode == Opcode::bra) at(i).skip_to = base_ + code_[i].address.index;
            }
            --i;
        }
    }

    void find_leaders() {
        leader_[0] = true;
        for (std::uint32_t i = 0; i < size_; ++i) {
            if (starts_segment(code_[i])) leader_[i] = true;
            if (end_of(i) == Segment::End::fall_through) continue;
            leader_[i + 1] = true;
            for_each_target(i, [&](std::uint32_t target) { leader_[target] = true; });
        }
    }

    void make_segments() {
        std::uint32_t region_end = 0;
        for (std::uint32_t i = 0; i < size_; ++i) {
            if (leader_[i] ||
                (flow_.segments.back().count >= max_segment_length && base_ + i >= region_end)) {
                leader_[i] = true;
                Segment& fresh = flow_.segments.emplace_back();
                fresh.first = base_ + i;
                fresh.routine = index_;
                fresh.polls = watches_other_threads(code_[i]);
                fresh.loop_head = first_source_[i] < size_ && last_source_[i] >= i;
            }
            Segment& segment = flow_.segments.back();
            ++segment.count;
            segment.end = end_of(i);
            segment.predicated |= at(i).skip_to != 0;
            region_end = std::max(region_end, at(i).skip_to);
            at(i).segment = static_cast<std::uint32_t>(flow_.segments.size() - 1);
            if (const unsigned slots = slots_of(code_[i]); slots != 0) {
                at(i).slot = segment.slots;
                segment.slots += slots;
            }
        }
        for (std::uint32_t i = 0; i < size_; ++i) {
            if (at(i).skip_to != 0 && !leader_[at(i).skip_to - base_])
                flow_.instructions[at(i).skip_to].rejoins = true;
        }
    }

    void link_segments() {
        using End = Segment::End;
        for (std::uint32_t s = routine_.first_segment; s < flow_.segments.size(); ++s) {
            Segment& segment = flow_.segments[s];
            const Instruction& last = flow_.last_of(segment);
            if (last.guard || segment.end == End::fall_through || segment.end == End::call ||
                segment.end == End::barrier) {
                segment.next = s + 1;
            }
            if (segment.end == End::branch) segment.target = at(last.address.index).segment;
            if (segment.end != End::table) continue;
            segment.first_target = static_cast<std::uint32_t>(flow_.table_targets.size());
            for (const ptx::Operand& label : last.sources.subspan(1))
                flow_.table_targets.push_back(at(label.index).segment);
        }
    }

    void find_reconvergence() {
        const std::uint32_t leaving = routine_.segment_count;
        const auto dominators = immediate_dominators(control_graph(flow_, routine_).reversed(), leaving);
        for (std::uint32_t s = 0; s < leaving; ++s) {
            if (dominators[s] < leaving) {
                flow_.segments[routine_.first_segment + s].reconvergence =
                    routine_.first_segment + dominators[s];
            }
        }
    }

    Flow& flow_;
    std::uint32_t index_;
    Routine& routine_;
    const std::vector<Instruction>& code_;
    std::uint32_t size_, base_;
    std::vector<std::uint32_t> first_source_, last_source_;  ///< By instruction: of the branches to it.
    std::vector<bool> leader_;
};

}  // namespace

Builtin builtin_called(const ptx::Module& module, const Instruction& instruction) {
    if (instruction.opcode != Opcode::call || instruction.address.is_register()) return Builtin::none;
    const ptx::Function& function = module.functions()[instruction.address.index];
    const auto is = [&function](std::string_view name, std::size_t parameters) {
        return !function.defined && function.name == name && function.parameters.size() == parameters;
    };
    if (is("vprintf", 2)) return Builtin::vprintf;
    if (is("__assertfail", 5)) return Builtin::assert_fail;
    if (is("malloc", 1)) return Builtin::malloc;
    return is("free", 1) ? Builtin::free : Builtin::none;
}

void cut_into_segments(Flow& flow, std::uint32_t routine, const Predication& predication) {
    Cutter(flow, routine).cut(predication);
}

Digraph control_graph(const Flow& flow, const Routine& routine) {
    using End = Segment::End;
    std::vector<Digraph::Edge> edges;
    for (std::uint32_t s = 0; s < routine.segment_count; ++s) {
        const Segment& segment = flow.segments[routine.first_segment + s];
        const auto to = [&](std::uint32_t target) { edges.emplace_back(s, target - routine.first_segment); };
        if (segment.next != no_segment) to(segment.next);
        if (segment.end == End::branch) to(segment.target);
        if (segment.end == End::ret || segment.end == End::exit) edges.emplace_back(s, routine.segment_count);
        if (segment.end != End::table) continue;
        for (const std::uint32_t target : flow.targets_of(segment)) to(target);
    }
    return {routine.segment_count + 1, edges};
}

}  // namespace heddle::isa
