#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "heddle/models/isa/flow/flow.h"
#include "heddle/models/isa/lowering/code.h"
#include "heddle/models/isa/lowering/register_facts.h"
#include "heddle/models/isa/lowering/sequence.h"
#include "heddle/models/isa/target.h"

namespace heddle::isa::lowering {

/// The two words of a 64-bit operand. A narrower one has only `low`.
struct Halves {
    Argument low, high;
};

/// Appends the nodes that stand for one PTX instruction after another.
class Builder {
public:
    Builder(const Flow& whole, const Routine& part, const LoweringParams& params,
            const std::vector<RegisterFacts>& register_facts, std::vector<std::string>& emulated, Code& code);

    const Flow& flow;
    const Routine& routine;
    const LoweringParams& card;
    const std::vector<RegisterFacts>& facts;

    /// Moves on to an instruction of the Flow. `region` is the predicate of the region that it lies in, if
    /// any.
    void begin(std::uint32_t instruction, Value region);
    const ptx::Instruction& in() const { return *placed_->ptx; }
    const FlowInstruction& placed() const { return *placed_; }

    /// An operand's words, as wide as the instruction takes it.
    Halves read(const ptx::Operand& operand) const;
    Halves source(unsigned index) const { return read(in().sources[index]); }
    Arguments sources() const;  ///< All of them.
    Value result(unsigned index = 0) const { return read(in().results[index]).low.bits; }
    Value high_result(unsigned index = 0) const { return read(in().results[index]).high.bits; }
    Results results() const;
    /// Where a register is 64 bits wide and the instruction's type is not, fills the upper half.
    void extend_result(unsigned index, bool with_sign);

    Value temporary(ValueKind kind = ValueKind::word) { return code_.add_value(kind); }
    ValueKind kind_of(Value v) const { return code_.values[v]; }
    Value carry() const { return carry_; }  ///< PTX's own.

    /// The reference lasts until the next node is added.
    Node& emit(OpClass op_class, const Results& to, const Arguments& from, Action action = Action::other);
    /// Emits into a new value.
    Argument compute(OpClass op_class, const Arguments& from, Action action = Action::other);
    void copy(Value to, Argument from);
    /// The whole instruction as one operation.
    Node& single(OpClass op_class, Action action = Action::other) {
        return emit(op_class, results(), sources(), action);
    }

    /// Emits operations of which each reads the one before. The first reads `from`, and the last writes `to`.
    void chain(std::initializer_list<OpClass> classes, const Results& to, const Arguments& from);
    void chain(std::initializer_list<OpClass> classes) { chain(classes, results(), sources()); }

    /// Emits the parts one after another, for the whole instruction. If they call a routine, that may use
    /// `scratch` registers more for special arguments.
    void sequence(std::initializer_list<Sequence> parts, unsigned scratch = 0);
    /// One operation if the card has the instruction; otherwise the chain, with a note that it is lacking.
    void native_or(bool exists, OpClass op_class, std::initializer_list<OpClass> replacement);
    /// Whether a source is a number, or a register that only ever holds one.
    bool is_literal(unsigned index) const;
    /// Null before the first.
    Node* last_node() { return code_.nodes.empty() ? nullptr : &code_.nodes.back(); }
    /// The register in which a thread gets its index, if the card has `packed_thread_index`.
    Value thread_index() const { return thread_index_; }
    void note_emulated();
    /// Whether the present instruction lies outside all loops, and is the first there to ask about that line.
    bool is_first_to_read(std::uint32_t constant_line);

private:
    std::vector<std::string>& emulated_;
    Code& code_;
    std::vector<Value> first_value_;  ///< By PTX register.
    std::vector<bool> written_;       ///< By value of a PTX register.
    std::unordered_set<std::uint32_t> constant_lines_;
    Value carry_ = 0, thread_index_ = 0, own_guard_ = 0, region_ = 0;
    const FlowInstruction* placed_ = nullptr;
    std::uint32_t instruction_ = 0;
    std::uint32_t signature_ = 0;  ///< Of the next node.
    bool unread_ = false;
};

/// Each chooses the operations for the builder's present instruction.
void select_integer(Builder& b);
void select_float(Builder& b);
void select_conversion(Builder& b);
void select_memory(Builder& b);
void select_control(Builder& b);

/// One double-precision operation on a card that has none.
void emulate_double(Builder& b, const Results& to, const Arguments& from);

/// After a segment's last instruction: the exit that it falls into, where every branch there is an exit
/// itself.
void select_falling_exit(Builder& b);

/// What a routine does before its first instruction.
void select_prologue(Builder& b);

}  // namespace heddle::isa::lowering
