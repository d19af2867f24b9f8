#include "heddle/models/isa/lowering/select_extensions.h"

#include "heddle/models/isa/ptx/matrices.h"

namespace heddle::isa::lowering {
namespace {

using ptx::Flag;
using ptx::Mode;
using ptx::Opcode;
using ptx::Space;
using ptx::Type;

/// A load into registers, and a store that waits for it.
void copy_through_registers(Builder& b, unsigned size) {
    b.note_emulated();
    const ptx::Operand& from = b.in().sources[0];
    Results words;
    Arguments stored{b.read(b.in().address).low};
    for (unsigned n = 0; n < size / 4 && n < 4; ++n) {
        words.push_back(b.temporary());
        stored.push_back(value(words[n]));
    }
    emit_access(b, Space::global, b.read(from), offset_of(from), words, {}).size = size;
    Node& store = b.emit(OpClass::memory, {}, stored);
    store.kept = store.writes_memory = true;
    store.memories = in_shared;
    store.access = b.placed().slot;
    store.part = 1;
}

void copy_async(Builder& b) {
    const ptx::Instruction& in = b.in();
    const bool bulk = in.opcode == Opcode::cp_bulk;
    const unsigned size = bulk ? 16 : in.sources[1].value;
    if (!b.card.async_copy && !bulk) return copy_through_registers(b, size);
    if (!b.card.async_copy) b.note_emulated();
    // The operation has two addresses, each with an offset, and a node only one. This one is free.
    Node& destination = b.emit(OpClass::memory, {}, {b.read(in.address).low}, Action::receive);
    destination.kept = true;
    destination.address_arguments = 1;
    Arguments limit;
    if (in.sources.back().is_register()) limit.push_back(b.read(in.sources.back()).low);
    Node& node = emit_access(b, Space::global, b.source(0), offset_of(in.sources[0]), {}, limit);
    node.memories |= in_shared;
    node.writes_memory = true;
    node.size = size;
    node.copy_role = CopyRole::copy;
}

void mark_copies(Builder& b, CopyRole role, std::uint64_t groups) {
    if (!b.card.async_copy) return;
    Node& node = b.emit(OpClass::fence, {}, {}, Action::ordered);
    node.kept = true;
    node.copy_role = role;
    node.passes = std::min<std::uint64_t>(groups, 0xff);
}

void use_mbarrier(Builder& b) {
    const ptx::Instruction& in = b.in();
    if (!in.address) return b.chain({OpClass::shift, OpClass::logic});
    Arguments operand;
    if (!in.sources.empty() && in.sources[0].is_register()) operand.push_back(b.source(0).low);
    const bool tests = in.mode == Mode::test_wait || in.mode == Mode::try_wait;
    const Results results = b.card.async_copy ? b.results() : Results{b.temporary()};
    Node& node = emit_access(b, Space::shared, b.read(in.address), offset_of(in.address), results, operand);
    node.action = Action::ordered;
    node.writes_memory = !tests;
    if (b.card.async_copy) return;
    b.note_emulated();  // A counter in shared memory, whose phase is then worked out.
    b.emit(OpClass::integer, b.results(), {b.compute(OpClass::logic, {value(results[0])})}).kept = true;
}

void reduce_warp(Builder& b) {
    Argument sum = b.source(0).low;
    // The result comes in a uniform register, and is moved from there.
    if (b.card.warp_reduce) return b.chain({OpClass::shuffle, OpClass::logic}, b.results(), {sum});
    b.note_emulated();
    for (unsigned distance = 16; distance > 0; distance /= 2)
        sum = b.compute(OpClass::integer, {sum, exchange(b, sum)});
    b.copy(b.result(), sum);
}

/// The floats that `lowering.bf16` brings.
bool is_newer_real(Type type) { return type >= Type::bf16; }

/// Round to nearest with integer operations: add half a unit and the tie's bit, and cut.
void round_in_integers(Builder& b) {
    b.note_emulated();
    if (!ptx::is_pair(b.in().type))
        return b.chain({OpClass::shift, OpClass::logic, OpClass::integer, OpClass::shift});
    b.chain({OpClass::shift, OpClass::logic, OpClass::integer, OpClass::shift, OpClass::logic,
             OpClass::integer, OpClass::shift, OpClass::logic});
}

bool convert_narrow(Builder& b) {
    const ptx::Instruction& in = b.in();
    const Type to = in.type, from = in.second_type;
    const bool packs = ptx::is_pair(to) || (from == Type::f32 && (ptx::is_half(to) || to == Type::tf32));
    if (from == Type::bf16 && to == Type::f32) {
        b.single(OpClass::shift);
    } else if (in.rounding == ptx::Rounding::rna && b.card.tensor_cores) {
        const Argument x = b.source(0).low, is_finite = b.compute(OpClass::integer, {x});
        b.emit(OpClass::logic, b.results(), {b.compute(OpClass::multiply, {x, is_finite})}, Action::tf32_cut);
    } else if (in.rounding == ptx::Rounding::rna) {
        b.chain({OpClass::integer, OpClass::integer, OpClass::logic});
    } else if (b.card.bf16 && packs && in.rounding <= ptx::Rounding::rz) {
        b.single(OpClass::logic);  // F2FP runs at the rate of the integer pipe.
    } else if (b.card.bf16 && from == Type::f16 && to == Type::f32) {
        b.single(OpClass::half);
    } else if (!b.card.bf16 && (is_newer_real(to) || is_newer_real(from) || ptx::is_pair(to))) {
        round_in_integers(b);
    } else {
        return false;
    }
    b.extend_result(0, false);
    return true;
}

void compute_in_bf16(Builder& b) {
    const ptx::Instruction& in = b.in();
    const bool pair = ptx::is_pair(in.sources[0].type);
    const bool special = in.opcode == Opcode::ex2 || in.opcode == Opcode::tanh;
    if (b.card.bf16 && special && pair) return b.chain({OpClass::special, OpClass::special, OpClass::logic});
    if (b.card.bf16) {
        const unsigned flops = in.opcode == Opcode::fma ? 2 : in.opcode <= Opcode::mul ? 1 : 0;
        b.single(special ? OpClass::special : OpClass::half).flops = flops << pair;
        return;
    }
    b.note_emulated();
    Arguments halves;
    for (unsigned half = 0; half <= pair; ++half) {
        Arguments widened;
        for (const Argument& source : b.sources()) widened.push_back(b.compute(OpClass::shift, {source}));
        const Argument single = b.compute(special ? OpClass::special : OpClass::fp32, widened);
        halves.push_back(b.compute(OpClass::integer, {single, b.compute(OpClass::shift, {single})}));
    }
    b.emit(OpClass::shift, b.results(), halves);
}

}  // namespace

Node& emit_access(Builder& b, Space space, Halves address, std::int32_t offset, const Results& results,
                  const Arguments& data, unsigned number) {
    Arguments arguments{address.low};
    if (space != Space::shared && b.card.address_bits == 64) arguments.push_back(address.high);
    const unsigned address_arguments = arguments.size();
    for (const Argument& argument : data) arguments.push_back(argument);
    Node& node = b.emit(OpClass::memory, results, arguments);
    node.kept = true;
    node.access = b.placed().slot + number;
    node.memories =
        (space != Space::global ? in_shared : no_memory) | (space != Space::shared ? in_global : no_memory);
    node.address_arguments = address_arguments;
    node.offset = offset;
    return node;
}

Argument exchange(Builder& b, Argument from) {
    if (b.card.shuffle) return b.compute(OpClass::shuffle, {from});
    return b.compute(OpClass::logic, {b.compute(OpClass::logic, {from})});
}

bool select_extension(Builder& b) {
    const ptx::Instruction& in = b.in();
    switch (in.opcode) {
        case Opcode::cp_async:
        case Opcode::cp_bulk: copy_async(b); return true;
        case Opcode::cp_commit: mark_copies(b, CopyRole::commit, 1); return true;
        case Opcode::cp_wait:
            if (in.sources.empty()) mark_copies(b, CopyRole::commit, 1);
            mark_copies(b, CopyRole::wait, in.sources.empty() ? 0 : in.sources[0].value);
            return true;
        case Opcode::mbarrier: use_mbarrier(b); return true;
        case Opcode::redux: reduce_warp(b); return true;
        case Opcode::elect: b.emit(OpClass::logic, b.results(), {}); return true;
        case Opcode::cvt: return convert_narrow(b);
        default: break;
    }
    const bool computes = in.opcode <= Opcode::setp;
    if (ptx::is_matrix_opcode(in.opcode)) {
        select_matrix(b);
    } else if (computes && is_newer_real(in.sources[0].type)) {
        compute_in_bf16(b);
    } else if (computes && ptx::is_pair(in.type) && !ptx::is_float(in.type)) {
        if (!b.card.bf16) b.note_emulated();
        b.card.bf16
            ? b.chain({OpClass::integer})
            : b.chain({OpClass::shift, OpClass::shift, OpClass::integer, OpClass::integer, OpClass::logic});
    } else {
        return false;
    }
    return true;
}

}  // namespace heddle::isa::lowering
