#include <algorithm>
#include <bit>

#include "heddle/models/isa/exec/decode/builder.h"
#include "heddle/models/isa/exec/vector/handlers.h"
#include "heddle/models/isa/ptx/matrices.h"

namespace heddle::isa::exec {
namespace {

using ptx::Opcode;
using End = Segment::End;

void decode_exchange(Builder& out, const ptx::Instruction& in) {
    const Code code = in.opcode == Opcode::shfl    ? Code::shuffle
                      : in.opcode == Opcode::vote  ? Code::vote
                      : in.opcode == Opcode::match ? Code::match
                      : in.opcode == Opcode::redux ? Code::reduce
                      : in.opcode == Opcode::elect ? Code::elect
                                                   : Code::warp_sync;
    const Pair value = code == Code::vote    ? Pair{out.predicate(in.sources[0])}
                       : code >= Code::elect ? Pair{}
                                             : out.read(in.sources[0]);
    const Ref all = out.number(~0U);
    const Ref lane = code == Code::shuffle ? out.word(in.sources[1]) : zero;
    const Ref clamp = code == Code::shuffle ? out.word(in.sources[2]) : zero;
    const Ref members = in.has(ptx::Flag::sync) ? out.word(in.sources.back()) : all;
    Op& op = out.emit(
        code, {}, {value.low, value.high, lane, clamp, members, in.guard ? out.predicate(in.guard) : all});
    op.inverted = in.sources[0].negated;
    for (const ptx::Operand& result : in.results)
        op.results[result.type == ptx::Type::pred] = out.rows_of(result).low;
}

bool moves_stack(const ptx::Instruction& in) {
    return in.opcode >= Opcode::alloca_ && in.opcode <= Opcode::stackrestore;
}

void decode_stack_move(Builder& out, const ptx::Instruction& in) {
    constexpr std::uint64_t least_alignment = 8, most_alignment = 1 << 23;
    std::uint64_t alignment = least_alignment;
    if (in.sources.size() > 1) {
        alignment = in.sources[1].value;
        if (in.sources[1].kind != ptx::Operand::Kind::immediate || !std::has_single_bit(alignment) ||
            alignment > most_alignment)
            out.refuse("needs an alignment that is a constant power of two, of at most 2^23");
    }
    const Pair operand = in.sources.empty() ? Pair{} : out.read(in.sources[0]);
    const Ref address = out.temporary();
    out.emit(Code::move_stack, {address}, {operand.low, size_of(in.type) == 8 ? operand.high : zero})
        .immediate = static_cast<std::int32_t>(std::max(alignment, least_alignment));
    if (!in.results.empty()) out.assign(in.results[0], address);
}

void decode_instruction(Builder& out, const ptx::Instruction& in) {
    switch (in.opcode) {
        case Opcode::testp:
        case Opcode::set:
        case Opcode::setp:
        case Opcode::selp:
        case Opcode::slct: return decode_comparison(out, in);
        case Opcode::mov:
        case Opcode::pack:
        case Opcode::unpack:
        case Opcode::cvta:
        case Opcode::isspacep: return decode_move(out, in);
        case Opcode::cvt:
        case Opcode::cvt_pack: return decode_conversion(out, in);
        case Opcode::ld:
        case Opcode::st:
        case Opcode::atom:
        case Opcode::red: return decode_access(out, in);
        case Opcode::tex:
        case Opcode::tld4:
        case Opcode::suld:
        case Opcode::sust:
        case Opcode::sured:
        case Opcode::txq: return decode_texture(out, in);
        case Opcode::shfl:
        case Opcode::vote:
        case Opcode::match:
        case Opcode::redux:
        case Opcode::elect:
        case Opcode::warp_sync: return decode_exchange(out, in);
        case Opcode::cp_async:
        case Opcode::cp_bulk: return decode_copy(out, in);
        case Opcode::mbarrier: return decode_mbarrier(out, in);
        case Opcode::activemask: return out.assign(in.results[0], out.compute(Code::active_mask, {}));
        case Opcode::call: return decode_builtin(out, in);
        case Opcode::alloca_:
        case Opcode::stacksave:
        case Opcode::stackrestore: return decode_stack_move(out, in);
        case Opcode::trap: out.emit(Code::trap, {}, {}); return;
        case Opcode::prefetch:
        case Opcode::cp_commit:
        case Opcode::cp_wait:
        case Opcode::membar:
        case Opcode::nanosleep:
        case Opcode::nop: return;  // They only take time.
        default: break;
    }
    if (ptx::is_matrix_opcode(in.opcode)) return decode_matrix(out, in);
    if (in.opcode >= Opcode::vadd) return out.assign(in.results[0], out.lane_by_lane(Code::other_video, in));
    return ptx::is_float(in.type) ? decode_float(out, in) : decode_integer(out, in);
}

/// Decodes one routine into the Executable.
class RoutineDecoder {
public:
    RoutineDecoder(Builder& out, const Routine& routine, Executable& code)
        : out_(out), flow_(out.flow()), routine_(routine), code_(code) {}

    void decode(const HostVectors& vectors) {
        const ptx::Body& body = *routine_.body;
        draft_.ops.reserve(3 * body.instructions.size() / 2);
        out_.start(routine_, draft_);
        if (&routine_ != flow_.routines.data()) {
            for (const ptx::Operand& parameter : body.parameters) pass(Code::receive, parameter);
        }
        draft_.spans.push_back({0, size()});
        for (std::uint32_t i = 0; i < routine_.segment_count; ++i) draft_segment(routine_.first_segment + i);

        simplify(draft_, code_);
        group_shared_loads(draft_);
        find_polls();
        RoutinePlan& plan = code_.routines.emplace_back();
        plan.allocates = std::ranges::any_of(body.instructions, moves_stack);
        plan.frame_bytes = round_up(body.frame_size, 4) + (plan.allocates ? 4 : 0);
        code_.frame_alignment = std::max(code_.frame_alignment, body.frame_alignment);
        place_values(draft_, flow_, routine_, code_, plan);

        plan.first_parameter = code_.ops.size();
        code_.ops.insert(code_.ops.end(), draft_.ops.begin(), draft_.ops.begin() + draft_.spans[0].end);
        plan.end_parameters = code_.ops.size();
        for (std::uint32_t i = 0; i < routine_.segment_count; ++i) {
            finish_segment(code_.segments[routine_.first_segment + i], draft_.spans[i + 1], vectors);
        }
        settle_quiet();
    }

private:
    std::uint32_t size() const { return draft_.ops.size(); }

    Op& pass(Code code, const ptx::Operand& operand) {
        if (operand.is_variable() && flow_.place(routine_, operand).space == ptx::Space::frame) {
            Op& op = out_.emit(code, {}, {});
            op.immediate = static_cast<std::int32_t>(flow_.place(routine_, operand).offset);
            op.extent = routine_.body->variables[operand.index].size;
            return op;
        }
        ptx::Operand whole = operand;
        if (operand.is_register()) whole.type = routine_.body->registers[operand.index];
        const Pair rows = code == Code::receive           ? out_.rows_of(whole)
                          : whole.type == ptx::Type::pred ? Pair{out_.predicate(whole)}
                                                          : out_.read(whole);
        Op& op = code == Code::receive ? out_.emit(code, {rows.low, rows.high}, {})
                                       : out_.emit(code, {}, {rows.low, rows.high});
        // Lanes that fail the guard keep what they had.
        if (code == Code::receive && !draft_.spans.empty() && out_.placed().ptx->guard)
            op.sources = {rows.low, rows.high};
        op.immediate = Op::in_register;
        op.extent = size_of(whole.type);
        op.inverted = operand.negated;
        return op;
    }

    void draft_barrier(const ptx::Instruction& in) {
        const bool reduces = !in.results.empty();
        pass(Code::send, in.sources[0]).immediate = in.mode != ptx::Mode::arrive;
        pass(Code::send, in.sources.size() > 1U + reduces ? in.sources[1] : ptx::Operand{});
        pass(Code::send, reduces ? in.sources.back() : ptx::Operand{});
        if (reduces) pass(Code::receive, in.results[0]);
    }

    void draft_terminator(const ptx::Instruction& in, End end) {
        if (in.guard) out_.emit(Code::guard, {}, {out_.predicate(in.guard)}).inverted = in.guard.negated;
        if (end == End::table) pass(Code::send, in.sources[0]);
        if (end == End::barrier) draft_barrier(in);
        if (end == End::ret) {
            for (const ptx::Operand& result : routine_.body->returns) pass(Code::send, result);
        }
        if (end != End::call) return;
        pass(Code::send, in.address.is_register() ? in.address : ptx::Operand{});
        for (const ptx::Operand& argument : in.sources) pass(Code::send, argument);
        for (const ptx::Operand& result : in.results) pass(Code::receive, result);
    }

    /// Starts a Piece, and returns its number.
    std::uint32_t start_piece(std::uint32_t first) {
        code_.pieces.push_back({first, 0});
        return code_.pieces.size() - 1;
    }

    /// The `immediate` of the rejoin at an instruction. 0 is that of every instruction's own guard.
    std::int32_t rejoin_number(std::uint32_t instruction) {
        const auto found = std::find(rejoins_.begin(), rejoins_.end(), instruction);
        const auto number = static_cast<std::int32_t>(found - rejoins_.begin()) + 1;
        if (found == rejoins_.end()) rejoins_.push_back(instruction);
        return number;
    }

    void draft_instruction(std::uint32_t index) {
        const FlowInstruction& placed = flow_.instructions[index];
        const ptx::Instruction& in = *placed.ptx;
        if (placed.skip_to != 0) {
            code_.pieces.back().branches = true;
            Op& skip = out_.emit(Code::skip, {}, {in.guard ? out_.predicate(in.guard) : zero});
            skip.inverted = !in.guard || in.guard.negated;
            skip.immediate = rejoin_number(placed.skip_to);
            skip.piece = start_piece(index + 1);
            return;
        }
        if (in.guard) out_.emit(Code::skip, {}, {out_.predicate(in.guard)}).inverted = !in.guard.negated;
        decode_instruction(out_, in);
        out_.end_instruction();
        if (in.guard) out_.emit(Code::rejoin, {}, {});
    }

    void draft_segment(std::uint32_t number) {
        const Segment& segment = flow_.segments[number];
        SegmentPlan& plan = code_.segments[number];
        plan.next = segment.next;
        plan.target = segment.target;
        plan.reconvergence = segment.reconvergence;
        plan.routine = segment.routine;
        plan.end = segment.end;
        plan.syncs = flow_.instructions[segment.first].ptx->has(ptx::Flag::sync);
        plan.first_piece = start_piece(segment.first);

        const std::uint32_t first_op = size(), end = segment.first + segment.count;
        rejoins_.clear();
        for (std::uint32_t index = segment.first; index < end; ++index) {
            out_.move_to(index);
            if (flow_.instructions[index].rejoins) {
                Op& rejoin = out_.emit(Code::rejoin, {}, {});
                rejoin.immediate = rejoin_number(index);
                rejoin.piece = start_piece(index);
            }
            ++code_.pieces.back().count;
            if (index + 1 == end && segment.end != End::fall_through) {
                code_.pieces.back().branches = segment.end == End::branch || segment.end == End::table;
                draft_terminator(*flow_.instructions[index].ptx, segment.end);
            } else {
                draft_instruction(index);
            }
        }
        if (std::find(rejoins_.begin(), rejoins_.end(), end) != rejoins_.end()) {
            out_.emit(Code::rejoin, {}, {}).immediate = rejoin_number(end);
        }
        plan.last_piece = code_.pieces.size() - 1;
        code_.rejoins = std::max<std::uint32_t>(code_.rejoins, rejoins_.size() + 1);
        draft_.spans.push_back({first_op, size()});
    }

    /// A loop that only counts with an atomic, or only reads the clock, is waiting for nobody.
    void find_polls() {
        std::vector<bool> steers;
        for (std::uint32_t i = 0; i < routine_.segment_count; ++i) {
            const Segment& segment = flow_.segments[routine_.first_segment + i];
            if (!segment.polls) continue;
            if (steers.empty()) steers = steering_values(draft_);
            const Opcode opcode = flow_.instructions[segment.first].ptx->opcode;
            bool& polls = code_.segments[routine_.first_segment + i].polls;
            polls = opcode == Opcode::membar || opcode == Opcode::nanosleep;
            for (std::uint32_t n = draft_.spans[i + 1].first; n < draft_.spans[i + 1].end; ++n) {
                const Op& op = draft_.ops[n];
                if (op.instruction != segment.first) break;
                if (op.code != Code::load && op.code != Code::atomic && op.code != Code::mbarrier) continue;
                for (const Ref result : op.results)
                    polls = polls || (is_value(result) && steers[number_of(result)]);
            }
        }
    }

    /// Unoptimised code reaches its exit through a chain of jumps, all of them forward.
    void settle_quiet() {
        for (std::uint32_t i = routine_.first_segment + routine_.segment_count;
             i-- > routine_.first_segment;) {
            SegmentPlan& plan = code_.segments[i];
            if (plan.end == End::exit || plan.end == End::barrier) continue;
            const std::uint32_t to = plan.end == End::branch ? plan.target : plan.next;
            plan.quiet = plan.quiet && plan.end <= End::branch && to > i && code_.segments[to].quiet &&
                         code_.segments[to].end != End::barrier;
        }
    }

    void finish_segment(SegmentPlan& plan, Draft::Span span, const HostVectors& vectors) {
        std::vector<Op>& ops = code_.ops;
        plan.first_op = ops.size();
        plan.quiet = true;
        for (std::uint32_t i = span.first; i < span.end; ++i) {
            Op& op = draft_.ops[i];
            if (op.code >= Code::guard) continue;
            if (op.code > Code::load && op.code < Code::set_rounding) plan.quiet = false;
            if (op.code == Code::whole_warp) plan.converges = true;
            op.run = handler_of(op, vectors);
            ops.push_back(op);
        }
        plan.end_op = ops.size();
        share_spreads(std::span(ops).subspan(plan.first_op), spreads_taken_);
        for (Op& op : std::span(ops).subspan(plan.first_op))
            op.common = common_forms_of(op, *flow_.instructions[op.instruction].ptx);
        for (std::uint32_t i = plan.end_op, next_rejoin = i; i-- > plan.first_op;) {
            if (ops[i].code == Code::skip || ops[i].code == Code::rejoin) ops[i].extent = next_rejoin - i;
            if (ops[i].code == Code::rejoin) next_rejoin = i;
            if (exchanges(ops[i].code)) plan.sync_op = i;
        }
        for (std::uint32_t i = span.first; i < span.end; ++i) {
            const Op& op = draft_.ops[i];
            if (op.code > Code::guard) ops.push_back(op);
            if (op.code != Code::guard) continue;
            plan.guard = op.sources[0];
            plan.guard_inverted = op.inverted;
            plan.quiet = false;
        }
        plan.end_operands = ops.size();
        if (plan.end == End::barrier) {
            const ptx::Instruction& in = *flow_.instructions[ops.back().instruction].ptx;
            const bool plain = !in.guard && in.mode != ptx::Mode::arrive && in.sources.size() == 1 &&
                               !in.sources[0].is_register() && in.sources[0].value < barrier_count;
            if (plain) plan.plain_barrier = static_cast<std::int8_t>(in.sources[0].value);
        }
    }

    Builder& out_;
    const Flow& flow_;
    const Routine& routine_;
    Executable& code_;
    Draft draft_;
    unsigned spreads_taken_ = 0;
    std::vector<std::uint32_t> rejoins_;  // Of the segment in hand, by instruction.
};

}  // namespace

std::shared_ptr<const Executable> decode(const Flow& flow, std::span<const Address> addresses,
                                         Address device_base, unsigned warp_size) {
    auto code = std::make_shared<Executable>();
    code->warp_size = warp_size;
    code->row_bytes = 4 * std::max(warp_size, 32U);
    code->segments.resize(flow.segments.size());
    code->ops.reserve(flow.instructions.size());
    const HostVectors& vectors = widest_host_vectors();
    code->run = warp_size <= 32 ? vectors.run : run_each;
    Builder builder(flow, addresses, device_base, *code);
    for (const Routine& routine : flow.routines) RoutineDecoder(builder, routine, *code).decode(vectors);
    return code;
}

}  // namespace heddle::isa::exec
