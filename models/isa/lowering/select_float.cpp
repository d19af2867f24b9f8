#include "heddle/models/isa/lowering/builder.h"
#include "heddle/models/isa/lowering/float_sequences.h"
#include "heddle/models/isa/lowering/integer_sequences.h"

namespace heddle::isa::lowering {
namespace {

using ptx::Flag;
using ptx::Opcode;
using ptx::Type;

// The registers that a routine's path for special arguments needs beyond those of its caller (SDK, ptxas).
constexpr unsigned single_scratch = 7, double_scratch = 10;

bool is_exact(const Builder& b) { return b.in().rounding != ptx::Rounding::none && b.card.fused_fp32; }
bool rescales(const Builder& b) { return b.card.subnormals && !b.in().has(Flag::ftz); }

void single_division(Builder& b) {
    using namespace sequences;
    const bool approximate = b.in().has(Flag::approx);
    if (is_exact(b)) {
        b.sequence({b.card.inline_routines ? Sequence(inline_division) : called_division}, single_scratch);
    } else if (b.is_literal(1)) {  // The assembler takes the reciprocal.
        b.single(fp32_mul);
    } else if (approximate && !rescales(b)) {
        b.sequence({quotient});
    } else if (approximate || !rescales(b)) {
        b.sequence({scale_operands, quotient});
    } else {
        b.sequence({scale_operands, scale_operands, quotient});  // Once for each limit.
    }
}

/// The sequence for a single-precision function of one argument, or none if it is one operation.
Sequence single_function(const Builder& b) {
    using namespace sequences;
    // Cards that run routines inline also need no separate reduction, and have a square root.
    const bool direct = b.card.inline_routines;
    const Sequence scaled = rescales(b) ? scaled_function : Sequence();
    switch (b.in().opcode) {
        case Opcode::sin:
        case Opcode::cos: return direct ? multiplied_function : reduced_function;
        case Opcode::ex2:
            if (direct) return scaled;
            return rescales(b) ? Sequence(scaled_reduced_exponential) : reduced_function;
        case Opcode::lg2: return rescales(b) && !direct ? scaled_logarithm : scaled;
        case Opcode::rcp:
            if (is_exact(b)) return direct ? Sequence(inline_reciprocal) : called_reciprocal;
            return rescales(b) && direct ? scaled_reciprocal : scaled;
        case Opcode::sqrt:
            if (is_exact(b)) return direct ? Sequence(inline_root) : called_root;
            if (direct) return scaled;
            return rescales(b) ? Sequence(scaled_root_by_reciprocal) : root_by_reciprocal;
        default: return scaled;
    }
}

void double_function(Builder& b) {
    using namespace sequences;
    const ptx::Instruction& in = b.in();
    const bool estimate =
        in.opcode == Opcode::rcp ? in.has(Flag::approx) : in.opcode == Opcode::rsqrt && in.has(Flag::ftz);
    if (estimate) return b.chain({special});
    if (in.opcode == Opcode::sqrt)
        return b.sequence({double_inverse_root, double_root, double_join}, single_scratch);
    if (in.opcode == Opcode::rcp) return b.sequence({double_reciprocal, double_join}, single_scratch);
    const bool divides = in.opcode == Opcode::div;
    if (b.card.inline_routines && divides) {
        b.sequence({double_reciprocal, double_quotient, double_join}, double_scratch);
    } else if (b.card.inline_routines) {
        b.sequence({double_inverse_root, double_join}, single_scratch);
    } else if (b.card.fused_fp32) {
        b.sequence({divides ? Sequence(called_double_division) : called_double_inverse_root}, double_scratch);
    } else {
        b.sequence({divides ? Sequence(unpacking_division) : unpacking_inverse_root}, double_scratch);
    }
}

void function(Builder& b) {
    if (b.in().sources[0].type == Type::f64) return double_function(b);
    if (b.in().opcode == Opcode::div) return single_division(b);
    const Sequence steps = single_function(b);
    if (steps.empty()) return b.chain({OpClass::special});
    b.sequence({steps}, single_scratch);
}

void arithmetic(Builder& b, OpClass op_class) {
    const ptx::Instruction& in = b.in();
    const bool contracts = b.card.contract && in.rounding == ptx::Rounding::none;
    Node& node =
        b.single(in.opcode == Opcode::mul && op_class == OpClass::fp32 ? OpClass::fp32_mul : op_class);
    switch (in.opcode) {
        case Opcode::mul:
            node.flops = 1;
            if (contracts && !in.has(Flag::sat)) node.action = Action::float_multiply;
            break;
        case Opcode::add:
        case Opcode::sub:
            node.flops = 1;
            if (contracts) node.action = Action::float_add;
            break;
        case Opcode::mad:
        case Opcode::fma: node.flops = 2; break;
        case Opcode::set:
        case Opcode::setp: node.action = in.sources.size() == 2 ? Action::compare : Action::other; break;
        case Opcode::min:
        case Opcode::max:
            if (op_class == OpClass::fp32 && b.card.balance_pipes) node.op_class = OpClass::integer;
            break;
        default: break;
    }
}

void integer_conversion(Builder& b) {
    const ptx::Instruction& in = b.in();
    const unsigned to = size_of(in.type), from = size_of(in.second_type);
    const Halves source = b.source(0);
    // Where conversions share the special-function unit, a byte permute extends a narrow integer.
    const OpClass extension = b.card.balance_pipes ? OpClass::logic : OpClass::convert;
    if (in.has(Flag::sat) && from == 8) return b.sequence({sequences::extremum64});
    if (in.has(Flag::sat)) return b.chain({OpClass::convert});
    // A 16-bit value's upper half is left undefined; a narrower one in a register must be extended.
    const bool fills_register =
        in.results[0].is_register() && size_of(b.routine.body->registers[in.results[0].index]) <= to;
    if (from >= 4 ? to >= 4 || fills_register : to <= from && fills_register) {
        b.copy(b.result(), source.low);
    } else if (ptx::is_signed(to <= from ? in.type : in.second_type)) {
        b.emit(extension, {b.result()}, {source.low});
    } else {
        b.emit(extension, {b.result()}, {source.low}, Action::extend).width = 8 * std::min(to, from);
    }
    if (to < 8) return;
    if (from < 8 && ptx::is_signed(in.second_type)) {
        b.emit(OpClass::shift, {b.high_result()}, {value(b.result())}, Action::sign);
    } else {
        b.copy(b.high_result(), from == 8 ? source.high : immediate(0));
    }
}

}  // namespace

void select_float(Builder& b) {
    const ptx::Instruction& in = b.in();
    const Type type = in.sources[0].type;
    if (in.opcode == Opcode::neg || in.opcode == Opcode::abs) {
        const Halves x = b.source(0);
        if (type == Type::f64) b.copy(b.result(), x.low);
        b.emit(OpClass::fp32, {type == Type::f64 ? b.high_result() : b.result()},
               {type == Type::f64 ? x.high : x.low}, Action::modifier);
        return;
    }
    using enum OpClass;
    if (type == Type::f64 && !b.card.fp64) b.note_emulated();
    switch (in.opcode) {
        case Opcode::sin:
        case Opcode::cos:
        case Opcode::ex2:
        case Opcode::lg2:
        case Opcode::rcp:
        case Opcode::rsqrt:
        case Opcode::sqrt:
        case Opcode::div: return function(b);
        case Opcode::tanh:
            return b.native_or(b.card.bf16, special, {fp32_mul, logic, special, fp32, special, fp32});
        case Opcode::testp: return b.chain({logic, integer});
        case Opcode::copysign:
            return b.card.three_input_logic ? b.chain({logic}) : b.chain({logic, logic, logic});
        default: break;
    }
    if (type == Type::f32) {
        arithmetic(b, fp32);
    } else if (type != Type::f64 && b.card.fp16) {
        arithmetic(b, half);
        if (ptx::is_pair(type)) b.last_node()->flops *= 2;
    } else if (type != Type::f64 && size_of(type) == 2) {
        b.native_or(false, half, {convert, convert, fp32, convert});
    } else if (type != Type::f64) {
        b.native_or(false, half, {convert, convert, convert, convert, fp32, fp32, convert, convert, logic});
    } else if (!b.card.fp64) {
        emulate_double(b, b.results(), b.sources());
    } else if ((in.opcode == Opcode::min || in.opcode == Opcode::max) && b.card.inline_routines) {
        b.sequence({sequences::double_extremum});
    } else {
        arithmetic(b, fp64);
    }
}

void emulate_double(Builder& b, const Results& to, const Arguments& from) {
    using enum OpClass;
    const auto stage = [&b](std::initializer_list<OpClass> classes, const Arguments& input) {
        const Results pair{b.temporary(), b.temporary()};
        b.chain(classes, pair, input);
        return Arguments{value(pair[0]), value(pair[1])};
    };
    const Arguments unpacked = stage({shift, shift, logic, logic}, from);
    const Arguments aligned = stage({integer, integer, shift, shift, logic}, unpacked);
    const Arguments operated = stage({multiply, multiply, multiply, multiply, integer, integer}, aligned);
    const Arguments normalised = stage({convert, shift, integer, shift, shift, logic}, operated);
    b.chain({integer, integer, integer, logic, shift, logic, logic}, to, normalised);  // Rounds and packs.
}

void select_conversion(Builder& b) {
    const ptx::Instruction& in = b.in();
    const bool wide = size_of(in.type) == 8 || size_of(in.second_type) == 8;
    if (ptx::is_integer(in.type) && ptx::is_integer(in.second_type)) {
        integer_conversion(b);
    } else if (wide) {
        using enum OpClass;
        b.native_or(b.card.fp64, convert64,
                    {shift, shift, logic, convert, integer, shift, shift, logic, integer, logic});
    } else if (in.type == in.second_type && in.rounding == ptx::Rounding::none) {
        b.single(OpClass::fp32, Action::modifier);  // `.sat` or `.ftz`, which a neighbour applies.
    } else if (b.card.balance_pipes && in.type == Type::f32 && in.rounding == ptx::Rounding::rn &&
               size_of(in.second_type) == 4) {
        b.single(OpClass::integer);  // The commonest conversion has a copy in that pipe.
    } else {
        b.single(OpClass::convert);
    }
    b.extend_result(0, ptx::is_signed(in.type));
}

}  // namespace heddle::isa::lowering
