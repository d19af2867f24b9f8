#include "heddle/models/isa/flow/segments.h"
#include "heddle/models/isa/lowering/builder.h"
#include "heddle/models/isa/lowering/joins.h"
#include "heddle/models/isa/lowering/passes.h"
#include "heddle/models/isa/lowering/select_extensions.h"

namespace heddle::isa::lowering {
namespace {

using ptx::Opcode;
using ptx::Special;

/// The first axis is the lower half of the register. The others share the upper half, and need a mask.
void unpack_thread_index(Builder& b, Special axis) {
    Argument half = value(b.thread_index());
    if (axis != Special::tid_x)
        half = b.compute(OpClass::logic, {half, immediate(static_cast<unsigned>(axis))});
    b.emit(OpClass::convert, b.results(), {half, immediate(0)}).width = 11;
}

void read_special(Builder& b) {
    const auto special = static_cast<Special>(b.in().sources[0].index);
    const bool block_index = special >= Special::ctaid_x && special <= Special::ctaid_z;
    const bool size = special >= Special::ntid_x && special <= Special::nctaid_z && !block_index;
    const std::uint8_t width = special <= Special::ntid_z ? 11 : special <= Special::nsmid ? 16 : 32;
    if (size || special == Special::warp_size || (block_index && b.card.block_index_operand)) {
        b.copy(b.result(), constant(b.source(0).low.bits, width));
        b.copy(b.high_result(), immediate(0));
    } else if (ptx::reads_time(special)) {
        b.emit(OpClass::logic, b.results(), {}, Action::boundary).kept = true;
    } else if (special <= Special::tid_z && b.card.packed_thread_index) {
        unpack_thread_index(b, special);
    } else {
        Node& node =
            b.emit(OpClass::state_read, b.results(), {}, block_index ? Action::block_index : Action::other);
        node.width = width;
        node.signature = mixed(node.signature, static_cast<unsigned>(special));
    }
}

void copy_halves(Builder& b, Halves from) {
    b.copy(b.result(), from.low);
    b.copy(b.high_result(), from.high);
}

void repack(Builder& b) {
    const ptx::Instruction& in = b.in();
    const bool packs = in.opcode == Opcode::pack;
    const auto parts = packs ? in.sources : in.results;
    if (size_of(parts[0].type) == 4 && packs) return copy_halves(b, {b.source(0).low, b.source(1).low});
    if (packs) {
        Argument whole = b.source(0).low;
        for (unsigned i = 1; i < parts.size(); ++i) {
            Argument part = b.source(i).low;
            if (!b.card.bit_fields) part = b.compute(OpClass::shift, {part});
            const Results to = i + 1 == parts.size() ? b.results() : Results{b.temporary()};
            const Action of_halves = whole == part ? Action::swizzle : Action::pack;
            b.emit(OpClass::shift, to, {whole, part}, parts.size() == 2 ? of_halves : Action::other);
            whole = value(to[0]);
        }
        return;
    }
    const Halves whole = b.source(0);
    for (unsigned i = 0; i < parts.size(); ++i) {
        const unsigned byte = i * size_of(parts[i].type);
        const Argument word = byte < 4 ? whole.low : whole.high;
        if (byte % 4 == 0) {
            b.copy(b.result(i), word);
        } else {
            b.emit(OpClass::shift, {b.result(i)}, {word},
                   parts.size() == 2 ? Action::swizzle : Action::other);
        }
    }
}

void select_between(Builder& b) {
    Argument condition = b.source(2).low;
    const Halves x = b.source(0), y = b.source(1);
    const OpClass op_class = b.in().opcode == Opcode::slct ? OpClass::integer : OpClass::logic;
    if (!condition.is_value()) condition = {};
    const bool plain = b.in().opcode == Opcode::selp && condition.is_value() && b.high_result() == 0;
    b.emit(op_class, {b.result()}, {x.low, y.low, condition}, plain ? Action::select : Action::other);
    if (b.high_result() != 0) b.emit(op_class, {b.high_result()}, {x.high, y.high, condition});
}

void memory_fence(Builder& b) {
    Arguments arrived;
    if (b.card.fence_by_loads && b.in().mode != ptx::Mode::cta) {
        // As in the SDK's threadFenceReduction. The loads are timed as moves, and the fence waits for memory.
        Argument address = b.compute(OpClass::logic, {b.compute(OpClass::state_read, {})});
        for (unsigned channel = 0; channel < 8; ++channel) {
            address = b.compute(OpClass::integer, {address});
            const Value waited = b.temporary(ValueKind::carry);
            b.emit(OpClass::convert, {waited}, {b.compute(OpClass::logic, {address})});
            arrived.push_back(value(waited));
        }
    }
    Node& fence = b.emit(OpClass::fence, {}, arrived, Action::ordered);
    fence.kept = true;
    fence.whole_card = b.in().mode != ptx::Mode::cta;
}

void warp_level(Builder& b) {
    using enum OpClass;
    const ptx::Instruction& in = b.in();
    switch (in.opcode) {
        // Through shared memory: the lane's address and its partner's, a store and a load.
        case Opcode::shfl:
            return b.native_or(b.card.shuffle, shuffle, {integer, shift, shift, logic, logic, logic, logic});
        // Four rounds of taking a lane's value, comparing and voting.
        case Opcode::match:
            return b.native_or(b.card.warp_reduce, shuffle,
                               {logic, shift,   logic, logic, integer, logic,   logic, logic, shift,   logic,
                                logic, integer, logic, logic, logic,   shift,   logic, logic, integer, logic,
                                logic, logic,   shift, logic, logic,   integer, logic, logic});
        case Opcode::warp_sync:  // A warp on a SIMT stack is in step already.
            if (b.card.convergence_barriers) b.emit(uniform, {}, {}, Action::ordered).kept = true;
            return;
        default: break;
    }
    const Arguments predicate{in.opcode == Opcode::vote ? b.source(0).low : Argument{}};
    if (b.card.ballot || in.type == ptx::Type::pred) {
        b.emit(logic, b.results(), predicate).signature = 0;  // The result depends on the active lanes.
        return;
    }
    b.note_emulated();
    b.chain({shift, logic, logic, logic, logic, logic, logic}, b.results(), predicate);
}

void select_instruction(Builder& b) {
    if (select_extension(b)) return;
    const ptx::Instruction& in = b.in();
    switch (in.opcode) {
        case Opcode::mov:
        case Opcode::cvt:
            if (in.sources[0].kind == ptx::Operand::Kind::special) return read_special(b);
            if (in.opcode == Opcode::cvt) return select_conversion(b);
            return copy_halves(b, b.source(0));
        case Opcode::cvta: return copy_halves(b, b.source(0));
        case Opcode::pack:
        case Opcode::unpack: return repack(b);
        case Opcode::cvt_pack:
            return b.chain({OpClass::convert, OpClass::convert, OpClass::shift, OpClass::logic});
        case Opcode::selp:
        case Opcode::slct: return select_between(b);
        case Opcode::isspacep: return b.chain({OpClass::logic, OpClass::integer});
        case Opcode::ld:
        case Opcode::st:
        case Opcode::atom:
        case Opcode::red:
        case Opcode::suld:
        case Opcode::sust:
        case Opcode::sured:
        case Opcode::tex:
        case Opcode::tld4: return select_memory(b);
        case Opcode::shfl:
        case Opcode::vote:
        case Opcode::match:
        case Opcode::activemask:
        case Opcode::warp_sync: return warp_level(b);
        case Opcode::membar: return memory_fence(b);
        case Opcode::bar:
        case Opcode::bra:
        case Opcode::brx:
        case Opcode::call:
        case Opcode::ret:
        case Opcode::exit: return select_control(b);
        // The stack pointer is moved down and aligned, and then copied.
        case Opcode::alloca_: return b.chain({OpClass::integer, OpClass::logic, OpClass::logic});
        case Opcode::stacksave:
        case Opcode::stackrestore:
        case Opcode::txq:
        case Opcode::prefetch:
        case Opcode::trap:
        case Opcode::nanosleep:
        case Opcode::nop: b.emit(OpClass::logic, b.results(), {}).kept = true; return;
        default: return ptx::is_float(in.sources[0].type) ? select_float(b) : select_integer(b);
    }
}

/// A segment that starts only because a shuffle or the like waits for other lanes is no limit to an
/// assembler. The operations of a predicated region stay in their segment, which knows their lanes.
std::vector<bool> find_interleaved(const Flow& flow, const Routine& routine, const LoweringParams& card,
                                   const Code& code) {
    std::vector<bool> interleaved(routine.segment_count);
    if (!card.interleave_shuffles) return interleaved;
    const std::vector<bool> block_starts = code.block_starts();
    const auto segments = std::span(flow.segments).subspan(routine.first_segment, routine.segment_count);
    for (std::uint32_t s = 1; s < segments.size(); ++s) {
        const Segment &before = segments[s - 1], &segment = segments[s];
        const Opcode opcode = flow.instructions[segment.first].ptx->opcode;
        interleaved[s] = opcode >= Opcode::shfl && opcode <= Opcode::elect && !block_starts[s] &&
                         before.end == Segment::End::fall_through && !before.predicated &&
                         !segment.predicated;
    }
    return interleaved;
}

}  // namespace

Code select_operations(const Flow& flow, const Routine& routine, const LoweringParams& card,
                       const std::vector<RegisterFacts>& facts, std::vector<std::string>& emulated) {
    Code code(control_graph(flow, routine));
    Builder b(flow, routine, card, facts, emulated, code);
    const Joins joins(flow, routine, card, facts, code.loops);
    code.divergent = joins.divergent;
    code.interleaved = find_interleaved(flow, routine, card, code);
    Value region = 0;
    std::uint32_t region_end = 0;
    for (std::uint32_t n = 0; n < routine.body->instructions.size(); ++n) {
        const std::uint32_t index = routine.first_instruction + n;
        b.begin(index, index < region_end ? region : 0);
        if (n == 0) select_prologue(b);
        if (flow.segments[b.placed().segment].first == index) joins.mark(b);
        select_instruction(b);
        select_falling_exit(b);
        if (b.placed().skip_to == 0) continue;
        if (b.in().guard) region = b.read(b.in().guard).low.bits;
        region_end = std::max(region_end, b.placed().skip_to);
    }
    return code;
}

}  // namespace heddle::isa::lowering
