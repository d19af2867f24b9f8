#include "heddle/models/isa/lowering/builder.h"

namespace heddle::isa::lowering {
namespace {

using ptx::Opcode;

/// Whether the present instruction stands alone after a conditional branch over it. `@p bra A; bra B; A:` is
/// `@!p bra B`, and likewise for an exit.
bool joins_previous_branch(const Builder& b) {
    const std::uint32_t index = b.placed().segment;
    const Segment& segment = b.flow.segments[index];
    if (b.in().guard || index == b.routine.first_segment || segment.count > 1 || segment.loop_head)
        return false;
    const Segment& before = b.flow.segments[index - 1];
    return before.end == Segment::End::branch && before.next == index && before.target == index + 1;
}

/// Whether the segment is nothing but an exit, which those that lead to it perform in its place. One after a
/// conditional branch or a barrier has nowhere else to go.
bool is_absorbed_exit(const Builder& b, std::uint32_t index) {
    if (!b.card.guarded_exit || index == no_segment || index == b.routine.first_segment) return false;
    const Segment &segment = b.flow.segments[index], &before = b.flow.segments[index - 1];
    return segment.end == Segment::End::exit && segment.count == 1 && segment.next == no_segment &&
           (before.end == Segment::End::fall_through || before.next == no_segment);
}

void terminate(Builder& b, OpClass op_class, const Arguments& arguments) {
    Node& node = b.emit(op_class, b.results(), arguments, Action::terminator);
    node.kept = true;
    node.constant_slots = arguments.size();
}

void jump(Builder& b) {
    const std::uint32_t target = b.flow.segments[b.placed().segment].target;
    const bool to_next = !b.in().guard && target == b.placed().segment + 1 && !is_absorbed_exit(b, target);
    if (b.placed().skip_to == 0 && !to_next && !joins_previous_branch(b)) terminate(b, OpClass::branch, {});
}

Arguments registers_among(const Builder& b, std::span<const ptx::Operand> operands) {
    Arguments arguments;
    for (const ptx::Operand& operand : operands) {
        if (!operand.is_register()) continue;
        arguments.push_back(b.read(operand).low);
        arguments.push_back(b.read(operand).high);
    }
    return arguments;
}

void leave(Builder& b) {
    if (b.flow.segments[b.placed().segment].end == Segment::End::exit) {
        const Node* before = b.last_node();
        const bool flagged = b.card.exit_flag && !b.in().guard && before != nullptr && before->writes_memory;
        if (flagged || joins_previous_branch(b) || is_absorbed_exit(b, b.placed().segment)) return;
    }
    terminate(b, OpClass::branch, registers_among(b, b.routine.body->returns));
}

void call(Builder& b) {
    Arguments arguments = registers_among(b, b.in().sources);
    Results results;
    for (const Argument& word : registers_among(b, b.in().results)) results.push_back(word.bits);
    if (b.placed().builtin != Builtin::none) {  // A library routine's own instructions are not timed.
        Node& node = b.emit(OpClass::logic, results, arguments, Action::ordered);
        node.kept = true;
        // The calling convention lets it overwrite the first sixteen registers, but for the stack pointer.
        if (b.card.stack_pointer) node.callee_registers = 15;
        return;
    }
    if (b.in().address.is_register()) arguments.push_back(b.read(b.in().address).low);
    b.emit(OpClass::branch, results, arguments, Action::terminator).kept = true;
}

void wait_at_barrier(Builder& b) {
    using enum OpClass;
    if (b.in().results.empty() || b.card.ballot) return terminate(b, barrier, b.sources());
    b.note_emulated();  // Through a counter in shared memory.
    const Value counted = b.temporary();
    b.chain({logic, logic, logic, integer, logic, logic, logic}, {counted}, b.sources());
    terminate(b, barrier, {value(counted)});
}

}  // namespace

void select_control(Builder& b) {
    switch (b.in().opcode) {
        case Opcode::bar: return wait_at_barrier(b);
        case Opcode::bra: return jump(b);
        case Opcode::brx: return terminate(b, OpClass::branch, {b.compute(OpClass::shift, b.sources())});
        case Opcode::call: return call(b);
        default: return leave(b);
    }
}

void select_falling_exit(Builder& b) {
    const Segment& segment = b.flow.segments[b.placed().segment];
    if (segment.end != Segment::End::fall_through || &b.in() != &b.flow.last_of(segment) ||
        !is_absorbed_exit(b, segment.next))
        return;
    b.begin(b.flow.segments[segment.next].first, 0);
    terminate(b, OpClass::branch, {});
    --b.last_node()->segment;
}

void select_prologue(Builder& b) {
    // These write registers that lowering does not follow, so only their issue is timed.
    const auto issue = [&b](OpClass op_class) { b.emit(op_class, {}, {}).kept = true; };
    if (b.card.packed_thread_index) b.emit(OpClass::logic, {b.thread_index()}, {}, Action::receive);
    const bool is_kernel = b.routine.first_segment == 0;
    if (b.card.stack_pointer && is_kernel) issue(OpClass::state_read);
    if (b.card.stack_pointer && b.routine.body->frame_size > 0) issue(OpClass::integer);
    const auto is_global = [](const ptx::Instruction& in) { return in.space == ptx::Space::global; };
    if (b.card.uniform_datapath && std::ranges::any_of(b.routine.body->instructions, is_global)) {
        issue(OpClass::uniform);  // The descriptor that global accesses name.
    }
}

}  // namespace heddle::isa::lowering
