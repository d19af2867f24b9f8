#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "heddle/models/isa/flow/dominators.h"
#include "heddle/models/isa/machine_code.h"

// The form that lowering works on. It records what each operation reads, writes and costs, and only as much
// of what it computes as folding needs.
namespace heddle::isa::lowering {

/// A virtual register: 32 bits, a predicate or a carry. A 64-bit PTX register is two. 0 is none.
using Value = std::uint32_t;
enum class ValueKind : std::uint8_t {
    word,
    predicate,
    carry,    ///< Also the token by which an operation waits for a branch.
    address,  ///< In one of the registers that address shared, constant and local memory.
    uniform,  ///< In a register that the warp's lanes have in common.
};

struct Argument {
    /// `constant`: the hardware reads it as an operand, but its bits are not known, as a parameter's are not.
    enum class Kind : std::uint8_t { none, value, immediate, constant };

    Kind kind = Kind::none;
    std::uint8_t width = 32;  ///< A constant has no set bit at or above this.
    std::uint32_t bits = 0;   ///< The Value, the immediate, or the constant's address.

    bool is_value() const { return kind == Kind::value; }
    bool is_immediate() const { return kind == Kind::immediate; }
    bool is_constant() const { return kind == Kind::constant; }
    bool is(std::uint32_t immediate) const { return is_immediate() && bits == immediate; }
    /// Whether it takes the one place that an instruction has for a constant. A register reads as zero.
    bool takes_constant_slot() const { return is_constant() || (is_immediate() && bits != 0); }
    friend bool operator==(const Argument&, const Argument&) = default;
};

constexpr Argument value(Value v) { return {v == 0 ? Argument::Kind::none : Argument::Kind::value, 32, v}; }
constexpr Argument immediate(std::uint32_t bits) { return {Argument::Kind::immediate, 32, bits}; }
constexpr Argument constant(std::uint32_t address, std::uint8_t width = 32) {
    return {Argument::Kind::constant, width, address};
}

/// What a node does, where some pass cares.
enum class Action : std::uint8_t {
    other,
    copy,
    receive,   ///< Costs nothing: the value arrives in its register, as a call's argument does.
    modifier,  ///< Negation, absolute value or complement, which a reader of its class applies for free.
    swizzle,   ///< Picks or repeats a half of a word, as half-precision arithmetic does for free.
    pack,      ///< Two halves into a word.
    tf32_cut,  ///< Clears the bits that a tf32 lacks, which the tensor cores ignore.
    extend,    ///< With zeros, from `width` bits.
    sign,      ///< The upper half of a signed word's extension.
    add,       ///< A second result is the carry.
    subtract,
    add_high,  ///< The upper half of a 64-bit add.
    sum,       ///< An add that has taken in a shift or a third term.
    extremum,  ///< Integer minimum or maximum.
    mask,      ///< And.
    merge,     ///< Or, or exclusive or.
    bitwise,   ///< Any other function of up to three words, bit by bit.
    shift_left,
    shift_right,     ///< Unsigned, by a number.
    funnel_left,     ///< The upper half of a 64-bit shift by a number.
    multiply,        ///< The low 32 bits of a product, plus a third argument if there is one.
    multiply_high,   ///< Its high 32 bits.
    multiply_wide,   ///< All 64, plus the third and fourth arguments if there are any.
    float_multiply,  ///< With `float_add`: only those that may be contracted.
    float_add,
    compare,
    equality,  ///< A comparison of two words for being equal, or unequal.
    predicate_logic,
    select,       ///< The first or the second argument, as the third says.
    conditional,  ///< The operation's result or, as the last argument says, the one before that.
    block_index,  ///< Reads a special register that a warp's lanes have in common.
    ordered,      ///< No memory access moves across it, and it moves across none.
    boundary,     ///< Nothing moves across it: a clock read, or a branch within a sequence.
    terminator,
};

/// The trips of an unrolled loop in which an operation issues.
enum class Trips : std::uint8_t {
    all,
    first,       ///< It chooses between the unrolled loop and its remainder.
    round_ends,  ///< The first, and then the last of each round: it counts, tests or branches.
    none,        ///< It would do that, but the loop is unrolled completely; or another has taken its work.
};

/// The memories that accesses can alias in, as a set.
enum Memories : std::uint8_t {
    no_memory = 0,
    in_global = 1,
    in_shared = 2,
    in_local = 4,
    in_spills = 8,
    in_constant = 16
};

/// A list with its storage inline. What does not fit is dropped, which loses at worst a dependence.
template <class T, unsigned capacity>
class ShortList {
public:
    ShortList() = default;
    ShortList(std::initializer_list<T> items) {
        for (const T& item : items) push_back(item);
    }
    void push_back(const T& item) {
        if (size_ < capacity && item != T{}) items_[size_++] = item;
    }
    void erase(unsigned index) {
        std::move(begin() + index + 1, end(), begin() + index);
        --size_;
    }
    unsigned size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T& operator[](unsigned index) { return items_[index]; }
    const T& operator[](unsigned index) const { return items_[index]; }
    T* begin() { return items_.data(); }
    T* end() { return items_.data() + size_; }
    const T* begin() const { return items_.data(); }
    const T* end() const { return items_.data() + size_; }

private:
    std::array<T, capacity> items_{};
    std::uint8_t size_ = 0;
};

using Results = ShortList<Value, 4>;
using Arguments = ShortList<Argument, 11>;

/// A step of the FNV hash.
constexpr std::uint32_t mixed(std::uint32_t signature, std::uint64_t more) {
    return (signature ^ static_cast<std::uint32_t>(more)) * 16777619U;
}

/// One machine operation.
struct Node {
    Action action = Action::other;
    OpClass op_class = OpClass::logic;
    std::uint8_t constant_slots = 1;  ///< How many arguments may be constants: 2 for the halves of a double.
    std::uint8_t width = 32;          ///< The first result has no set bit at or above this.
    std::uint8_t flops = 0, part = 0, passes = 1;
    CopyRole copy_role = CopyRole::none;
    bool kept = false;           ///< Stays even if nothing reads its results.
    bool partial = false;        ///< Some lanes keep what the results held before.
    bool short_factors = false;  ///< A multiply whose factors have at most 24 bits, by its definition.
    bool signed_index = false;   ///< It scales a signed word into the lower half of a 64-bit product.
    bool whole_card = false;     ///< As in MachineOp.
    bool from_sequence = false;  ///< The compiler never saw it, so cannot have moved it out of a loop.
    Trips trips = Trips::all;
    bool leads = false;        ///< A load that an unrolled loop issues together with those of earlier trips.
    bool interleaved = false;  ///< Likewise for other work, which takes no register for that.

    /// Of an `mma`: how many of its last arguments are the words of A, and how many before those are B's.
    std::uint8_t a_words = 0, b_words = 0;

    std::uint8_t memories = no_memory;
    bool writes_memory = false;
    bool mergeable = false;              ///< A plain load or store, which may become part of a vector access.
    std::uint8_t address_arguments = 0;  ///< The first so many arguments are the address.
    std::uint8_t size = 0;               ///< Bytes a lane.
    std::uint16_t access = MachineOp::no_access;
    std::uint16_t callee_registers = 0;  ///< Of a call.
    std::int32_t offset = 0;

    std::uint32_t instruction = 0;  ///< In the Flow.
    std::uint32_t segment = 0;      ///< Counted from the routine's first.
    /// Two nodes with the same signature and arguments have the same results. 0 says nothing.
    std::uint32_t signature = 0;
    Value region = 0;  ///< The predicate of the short branch that it lies under.
    Value guard = 0;
    Results results;
    Arguments arguments;

    template <class Visit>
    void for_each_read(Visit visit) const {
        if (guard != 0) visit(guard);
        for (const Argument& argument : arguments) {
            if (argument.is_value()) visit(argument.bits);
        }
    }
    /// The same, with the results of a partial write: all that must be live before it.
    template <class Visit>
    void for_each_needed(Visit visit) const {
        for_each_read(visit);
        if (!partial) return;
        for (const Value result : results) visit(result);
    }
    template <class Rename>
    void rename_reads(Rename rename) {
        if (guard != 0) guard = rename(guard);
        for (Argument& argument : arguments) {
            if (argument.is_value()) argument.bits = rename(argument.bits);
        }
    }

    unsigned constants() const {
        return std::count_if(arguments.begin() + address_arguments, arguments.end(),
                             [](const Argument& argument) { return argument.takes_constant_slot(); });
    }
    bool is_bitwise() const {
        return op_class == OpClass::logic &&
               (action == Action::extend || (action >= Action::mask && action <= Action::bitwise));
    }
    bool is_comparison() const { return action == Action::compare || action == Action::equality; }
    bool is_add() const { return action == Action::add || action == Action::subtract; }
    bool loads_constant() const { return action == Action::copy && !arguments[0].is_value(); }
    /// Whether it reaches shared, constant or local memory, whose addresses have 32 bits.
    bool is_near() const {
        return address_arguments > 0 && memories != no_memory && (memories & in_global) == 0;
    }
    bool is_texture() const {
        return op_class == OpClass::memory && part == 0 && size == 0 && memories == no_memory;
    }
    /// Arithmetic that does nothing but write all lanes of its results.
    bool is_pure() const {
        return op_class <= OpClass::half && !kept && !partial && access == MachineOp::no_access &&
               action != Action::receive;
    }
    void become(Action new_action, OpClass new_class, const Arguments& from) {
        action = new_action;
        op_class = new_class;
        arguments = from;
    }
    /// Leaves a node that remove_dead() takes away.
    void discard() { *this = helper(OpClass::logic, 0, {}); }
    /// A new operation that stands for the same PTX instruction.
    Node helper(OpClass helper_class, Value result, const Arguments& from) const;
    /// The same, which does nothing but issue.
    Node padding() const;
};

/// The segments from `head` to `last`, the last that branches back to it.
struct Loop {
    std::uint32_t head = 0, last = 0;

    bool holds(std::uint32_t segment) const { return segment >= head && segment <= last; }
};

/// In the order of their ends, so an inner loop comes before the one around it.
std::vector<Loop> find_loops(const Digraph& graph);

/// Copies of an unrolled loop's body in one round. Both Fermi's and Hopper's assemblers make four.
constexpr unsigned trips_in_round = 4;

struct UnrolledLoop : Loop {
    unsigned overlapped = 1;  ///< How many trips' leading loads are on their way together.
};

/// One routine.
struct Code {
    explicit Code(Digraph control) : graph(std::move(control)), loops(find_loops(graph)) {}

    Digraph graph;  ///< Of the segments, and one more node for leaving.
    std::vector<Loop> loops;
    std::vector<UnrolledLoop> unrolled;
    std::vector<bool> divergent;    ///< By segment: it lies between a branch that may diverge and its join.
    std::vector<bool> interleaved;  ///< By segment: it is scheduled together with the one before.
    std::vector<Node> nodes;        ///< In the order of their segments.
    std::vector<ValueKind> values{ValueKind::word};

    Value add_value(ValueKind kind = ValueKind::word) {
        values.push_back(kind);
        return static_cast<Value>(values.size() - 1);
    }
    std::uint32_t segment_count() const { return graph.size() - 1; }
    /// Where each segment's nodes start, and then their end.
    std::vector<std::uint32_t> segment_starts() const;
    /// By segment: whether it starts a basic block. The others are always run straight after the one before.
    std::vector<bool> block_starts() const;
    /// By segment: whether the assembler forgets there what it has computed or loaded. The newer one goes on
    /// past a conditional branch, as far as the next place that a branch leads to.
    std::vector<bool> reuse_starts(bool past_branches) const;
    /// By value.
    std::vector<unsigned> write_counts() const;
    /// Those that hold no other.
    std::vector<Loop> inner_loops() const;
    bool is_entered_from_above(const Loop& loop) const;

    /// Puts the nodes back in the order of their segments, with each terminator last.
    void sort_by_segment();
    /// Puts each at the end of its segment, before any terminator.
    void add_nodes(std::span<const Node> added);
};

}  // namespace heddle::isa::lowering
