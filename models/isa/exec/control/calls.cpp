#include <fmt/format.h>

#include <algorithm>

#include "heddle/models/isa/exec/control/control.h"
#include "heddle/models/isa/exec/generic_addresses.h"

// A call's terminator has a `send` for the function pointer, one for each argument, then a `receive` for each
// result. A `ret` has a `send` for each result, and a routine a `receive` for each parameter.
namespace heddle::isa::exec::calls {
namespace {

constexpr unsigned return_address_bytes = 8;

/// An argument or a result as one side of a call holds it: in registers, or in its frame.
class Passed {
public:
    Passed(Engine& engine, const Op& op, const Frame& frame)
        : row_bytes_(engine.row_bytes), in_frame_(op.immediate != Op::in_register) {
        engine.enter(frame);
        const Ref* refs = op.code == Code::send ? op.sources.data() : op.results.data();
        if (in_frame_) {
            halves_[0] = engine.warp->storage->local.data();
            start_ = frame.local + op.immediate;
        } else {
            halves_ = {engine.at(refs[0]), engine.at(refs[1])};
        }
    }

    bool word_aligned() const { return start_ % 4 == 0; }
    /// Lane 0's byte at `offset`. The lanes are 4 bytes apart.
    std::byte* at(unsigned offset) const {
        if (!in_frame_) return halves_[offset / 4] + offset % 4;
        return halves_[0] + std::size_t{(start_ + offset) / 4} * row_bytes_ + (start_ + offset) % 4;
    }

private:
    std::array<std::byte*, 2> halves_{};
    unsigned start_ = 0, row_bytes_;
    bool in_frame_;
};

/// Copies for the engine's active lanes, and leaves it in the frame `to`.
void pass(Engine& engine, const Op& send, const Frame& from, const Op& receive, const Frame& to) {
    if (send.extent == 0 && receive.extent == 0) {
        engine.enter(from);
        const LaneMask value = engine.predicate(send.sources[0], send.inverted);
        engine.enter(to);
        return engine.set_predicate(receive.results[0], value);
    }
    const Passed source(engine, send, from), destination(engine, receive, to);
    const unsigned size = std::min(send.extent, receive.extent);
    unsigned done = 0;
    for (; source.word_aligned() && destination.word_aligned() && done + 4 <= size; done += 4) {
        const std::byte* in = source.at(done);
        std::byte* out = destination.at(done);
        if (!engine.partial) {
            std::memcpy(out, in, engine.row_bytes);
        } else {
            for (const unsigned lane : engine.lanes) std::memcpy(out + 4 * lane, in + 4 * lane, 4);
        }
    }
    for (; done < size; ++done) {
        for (const unsigned lane : engine.lanes) destination.at(done)[4 * lane] = source.at(done)[4 * lane];
    }
}

/// A frame starts as zeros, so that no result depends on which block ran here before.
void clear_frame(Engine& engine, const Frame& frame, const RoutinePlan& routine) {
    std::byte* row = engine.warp->storage->local.data() + std::size_t{frame.local} / 4 * engine.row_bytes;
    for (unsigned offset = 0; offset < routine.frame_bytes; offset += 4, row += engine.row_bytes) {
        if (!engine.partial) {
            std::memset(row, 0, engine.row_bytes);
        } else {
            for (const unsigned lane : engine.lanes) std::memset(row + 4 * lane, 0, 4);
        }
    }
    engine.enter(frame);
    engine.clear_uninitialised(routine);
}

/// What a card's stack would hold of the calls in progress, before the innermost allocates anything.
std::uint32_t stack_used(const Engine& engine) {
    const Routine& routine = engine.flow.routines[engine.plans[engine.warp->segment].routine];
    return engine.warp->storage->frame().stack_used + routine.body->local_size;
}

std::uint64_t stack_room(const Engine& engine) {
    return engine.flow.stack_size + engine.grid.launch().stack_limit.count() +
           return_address_bytes * engine.code.routines.size();
}

void write_local_word(const Engine& engine, unsigned lane, std::size_t offset, std::uint32_t word) {
    std::memcpy(engine.warp->storage->local.data() + offset / 4 * engine.row_bytes + 4 * lane, &word, 4);
}

/// Returns where the new bytes start. They are zeros, as a frame's are.
std::uint32_t allocate(const Op& op, Engine& engine, unsigned lane, std::uint64_t size) {
    const std::uint32_t base = engine.local_bytes(), top = base + engine.allocated_bytes(lane);
    const std::uint64_t start = round_up(top, op.immediate), end = start + round_up(size, 4);
    if (size > window_bytes / 2 || end > window_bytes / 2 ||
        stack_used(engine) + (end - base) > stack_room(engine)) {
        engine.fail(Fault::Kind::stack_overflow, op.instruction, lane,
                    fmt::format("stack overflow in an alloca of {} bytes: the limit is {} bytes a thread "
                                "(cudaLimitStackSize)",
                                size, engine.grid.launch().stack_limit.count()));
    }
    engine.warp->storage->local.grow(end / 4 * engine.row_bytes);
    for (std::size_t offset = top; offset < end; offset += 4) write_local_word(engine, lane, offset, 0);
    write_local_word(engine, lane, base - 4, end - base);
    return start;
}

void restore_stack(const Op& op, Engine& engine, unsigned lane, std::uint64_t saved) {
    const std::uint32_t base = engine.local_bytes();
    if (saved - base > engine.allocated_bytes(lane) || saved % 4 != 0) {
        engine.fail(Fault::Kind::illegal_instruction, op.instruction, lane,
                    fmt::format("stackrestore to {:#x}, which no stacksave of this call still holds", saved));
    }
    write_local_word(engine, lane, base - 4, saved - base);
}

}  // namespace

const Op* move_stack(const Op* op, Engine& engine) {
    const ptx::Opcode opcode = engine.instruction(*op).opcode;
    for (const unsigned lane : engine.lanes) {
        const std::uint64_t operand = engine.wide(op->sources.data(), lane);
        if (opcode == ptx::Opcode::stackrestore) restore_stack(*op, engine, lane, operand);
        engine.row(op->results[0])[lane] = opcode == ptx::Opcode::alloca_
                                               ? allocate(*op, engine, lane, operand)
                                               : engine.local_bytes() + engine.allocated_bytes(lane);
    }
    return op + 1;
}

Frame enter(Engine& engine, const SegmentPlan& plan, std::span<const Side> callees) {
    Warp& warp = *engine.warp;
    WarpStorage& storage = *warp.storage;
    const Frame outer = storage.frame();
    const RoutinePlan& caller = engine.code.routines[plan.routine];
    // The lanes share one frame, which lies above all that any of them has allocated.
    std::uint32_t allocated = 0;
    if (caller.allocates) {
        for (const unsigned lane : warp.taken) allocated = std::max(allocated, engine.allocated_bytes(lane));
    }
    const std::uint32_t end = outer.local + caller.frame_bytes + allocated;
    const Frame frame{outer.rows + caller.row_bytes, outer.predicates + caller.predicate_bytes,
                      static_cast<std::uint32_t>(round_up(end, engine.code.frame_alignment)), warp.segment,
                      stack_used(engine) + allocated + return_address_bytes};
    if (frame.stack_used > stack_room(engine) || frame.local > window_bytes / 2) {
        engine.fail(
            Fault::Kind::stack_overflow, terminator_of(engine, warp.segment), warp.taken.lowest(),
            fmt::format("stack overflow, {} calls deep: the limit is {} bytes a thread (cudaLimitStackSize)",
                        storage.calls.size() + 1, engine.grid.launch().stack_limit.count()));
    }
    for (const Side& side : callees) {
        const RoutinePlan& callee = engine.code.routines[engine.plans[side.segment].routine];
        storage.rows.grow(frame.rows + callee.row_bytes);
        storage.predicates.grow(frame.predicates + callee.predicate_bytes);
        storage.local.grow(std::size_t{frame.local + callee.frame_bytes} / 4 * engine.row_bytes);
        bind_frame(warp);
        engine.activate(side.lanes);
        clear_frame(engine, frame, callee);
        std::uint32_t argument = plan.end_op + 1;
        for (std::uint32_t parameter = callee.first_parameter; parameter < callee.end_parameters;
             ++parameter) {
            if (argument == plan.end_operands || engine.ops[argument].code != Code::send) break;
            pass(engine, engine.ops[argument++], outer, engine.ops[parameter], frame);
        }
    }
    return frame;
}

void pass_results(Engine& engine, const SegmentPlan& plan) {
    const std::vector<Frame>& frames = engine.warp->storage->calls;
    const Frame outer = frames.size() > 1 ? frames[frames.size() - 2] : Frame{};
    const SegmentPlan& call = engine.plans[frames.back().call];
    engine.activate(engine.warp->taken);
    std::uint32_t result = plan.end_op;
    for (std::uint32_t i = call.end_op; i < call.end_operands && result < plan.end_operands; ++i) {
        if (engine.ops[i].code == Code::receive)
            pass(engine, engine.ops[result++], frames.back(), engine.ops[i], outer);
    }
}

std::uint32_t target_of(Engine& engine, const SegmentPlan& plan, unsigned lane) {
    const Op& op = engine.ops[plan.end_op];
    Address pointer = engine.wide(op.sources.data(), lane);
    if (op.extent == 4) pointer = in_window(static_cast<std::uint32_t>(pointer));
    const Address offset = pointer - function_address(0);
    const Routine* routine = nullptr;
    if (offset % function_spacing == 0 &&
        offset / function_spacing < engine.flow.module->functions().size()) {
        routine = engine.flow.routine_of(offset / function_spacing);
    }
    if (routine == nullptr || routine == engine.flow.routines.data()) {
        engine.fail(Fault::Kind::illegal_instruction, op.instruction, lane,
                    fmt::format("call through {:#x}, which is not a function that takes these arguments",
                                engine.wide(op.sources.data(), lane)));
    }
    return routine->first_segment;
}

}  // namespace heddle::isa::exec::calls
