#include <map>
#include <utility>

#include "heddle/models/isa/lowering/definitions.h"
#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

/// A shift writes an address register directly, and one can be set or stepped by a constant.
bool can_write_address_register(const Node& node) {
    const bool steps = node.action == Action::add && node.arguments[1].is_immediate();
    return node.action == Action::shift_left || node.action == Action::copy ||
           node.action == Action::terminator || steps;
}

class Legaliser {
public:
    Legaliser(Code& code, const LoweringParams& card, bool limits_loads)
        : code_(code),
          card_(card),
          limits_loads_(limits_loads),
          definitions_(code),
          address_register_(code.values.size()) {}

    void run() {
        if (card_.address_registers) find_address_registers();
        out_.reserve(code_.nodes.size() + code_.nodes.size() / 4);
        for (const Node& original : code_.nodes) {
            Node node = original;
            if (!out_.empty() && out_.back().segment != node.segment) begin_segment();
            if (node.is_near()) address_near(node);
            if (node.address_arguments > 0 && !node.is_near()) address_far(node);
            if (card_.multiply_bits < 32) expand_multiply(node);
            if (node.action == Action::conditional) expand_conditional(node);
            if (node.action == Action::multiply_wide ||
                (node.action == Action::multiply_high && card_.wide_multiply))
                node.passes = 2;
            pad(original);
            out_.push_back(node);
            for (const Value result : original.results) load_address_register(node, result);
            definitions_.pass();
        }
        code_.nodes = std::move(out_);
    }

private:
    void begin_segment() {
        windows_.clear();
        has_copied_ = false;
    }

    /// ptxas puts three instructions that do nothing before a run of asynchronous copies.
    void pad(const Node& node) {
        if (node.copy_role == CopyRole::copy && !std::exchange(has_copied_, true))
            out_.insert(out_.end(), 3, node.padding());
    }

    Argument add_helper(const Node& node, OpClass op_class, const Arguments& from,
                        ValueKind kind = ValueKind::word) {
        const Value result = code_.add_value(kind);
        out_.push_back(node.helper(op_class, result, from));
        return value(result);
    }

    /// An address lives in an address register alone if nothing else reads it, and otherwise has a copy
    /// there.
    void find_address_registers() {
        std::vector<bool> needs_word(code_.values.size());
        for (const Node& node : code_.nodes) {
            for (unsigned i = 0; i < node.arguments.size(); ++i) {
                if (!node.arguments[i].is_value()) continue;
                const Value v = node.arguments[i].bits;
                if (i == 0 && node.is_near()) {
                    address_register_[v] = v;
                } else if (node.action != Action::add || node.results[0] != v) {
                    needs_word[v] = true;
                }
            }
            if (can_write_address_register(node)) continue;
            for (const Value result : node.results) needs_word[result] = true;
        }
        for (Value v = 1; v < address_register_.size(); ++v) {
            if (address_register_[v] == 0) continue;
            if (needs_word[v]) address_register_[v] = code_.add_value();
            code_.values[address_register_[v]] = ValueKind::address;
        }
    }

    void load_address_register(const Node& node, Value result) {
        const Value address = address_register_[result];
        if (address == 0) return;
        std::erase_if(windows_, [address](const auto& window) { return window.first.first == address; });
        if (address != result && node.action != Action::terminator)
            out_.push_back(node.helper(OpClass::shift, address, {value(result)}));
    }

    /// An operand beyond the reach of its address register takes another, which is shared by its neighbours.
    void address_near(Node& node) {
        Argument& base = node.arguments[0];
        if (base.is_value() && address_register_[base.bits] != 0) base = value(address_register_[base.bits]);
        const bool limited = node.op_class != OpClass::memory || (limits_loads_ && !node.writes_memory);
        if (card_.shared_operand_reach == 0 || node.memories != in_shared || !limited) return;
        const std::uint32_t window =
            (node.offset + (base.is_immediate() ? base.bits : 0)) / card_.shared_operand_reach;
        if (window == 0) return;
        const std::pair key(base.is_value() ? base.bits : 0, window);
        if (!windows_.contains(key)) {
            if (windows_.size() == spare_address_registers) windows_.clear();
            windows_[key] = add_helper(node, OpClass::integer, {base}, ValueKind::address);
        }
        base = windows_[key];
    }

    void address_far(Node& node) {
        if (node.offset == 0 || node.size == 0 || card_.global_offsets) return;
        node.arguments[0] = add_helper(node, OpClass::integer, {node.arguments[0], immediate(node.offset)});
        node.offset = 0;
    }

    /// The multiplier ignores a factor's upper bits, which nvcc clears first for `__umul24`.
    Argument unmasked(Argument factor) const {
        const Node* mask = definitions_.foldable(factor, Action::extend);
        const bool needless = mask != nullptr && mask->arguments.size() == 2 &&
                              mask->arguments[1].is((1U << card_.multiply_bits) - 1);
        return needless ? mask->arguments[0] : factor;
    }

    /// A 32-bit product from 16-bit halves, as in the SDK's cubins. `node` becomes the last step.
    void expand_multiply(Node& node) {
        if ((node.action != Action::multiply && node.action != Action::multiply_high) || node.short_factors)
            return;
        const unsigned x_width = width_of(definitions_, node.arguments[0]),
                       y_width = width_of(definitions_, node.arguments[1]);
        if (node.action == Action::multiply && std::max(x_width, y_width) <= card_.multiply_bits) {
            for (unsigned i = 0; i < 2; ++i) node.arguments[i] = unmasked(node.arguments[i]);
            return;
        }
        for (unsigned i = 0; i < 2; ++i) {  // Only a register has halves.
            if (node.arguments[i].is_constant())
                node.arguments[i] = add_helper(node, OpClass::logic, {node.arguments[i]});
        }
        const Argument x = node.arguments[0], y = node.arguments[1];
        Argument sum = add_helper(node, OpClass::multiply, {x, y});
        const auto is_short_number = [](Argument factor) {
            return factor.is_immediate() && factor.bits <= 0xffff;
        };
        if (!is_short_number(x) && !is_short_number(y))
            sum = add_helper(node, OpClass::multiply, {x, y, sum});
        const Argument middle = sum;
        sum = add_helper(node, OpClass::shift, {middle});
        if (node.action == Action::multiply_high) {  // The low product is needed too, for its carry.
            const Argument upper = add_helper(node, OpClass::shift, {middle});
            const Argument carry = add_helper(node, OpClass::multiply, {x, y, sum}, ValueKind::carry);
            sum = add_helper(node, OpClass::integer, {upper, carry});
        }
        if (node.arguments.size() == 2) return node.arguments.push_back(sum);
        node.arguments[0] = add_helper(node, OpClass::multiply, {x, y, sum});
        node.arguments.erase(1);
        node.op_class = OpClass::integer;
    }

    /// The result starts as the value that other lanes keep. That copy goes if the value is needed no
    /// further.
    void expand_conditional(Node& node) {
        const unsigned count = node.arguments.size();
        const Argument kept = node.arguments[count - 2];
        node.guard = node.arguments[count - 1].bits;
        node.arguments.erase(count - 1);
        node.arguments.erase(count - 2);
        out_.push_back(node.helper(OpClass::logic, node.results[0], {kept}));
        out_.back().action = Action::copy;
        std::ranges::replace(node.arguments, kept, value(node.results[0]));
        node.action = Action::other;
        node.partial = true;
    }

    static constexpr std::size_t spare_address_registers = 2;

    Code& code_;
    const LoweringParams& card_;
    bool limits_loads_;
    Definitions definitions_;
    std::vector<Value> address_register_;  ///< By value: the one that holds it as an address, or 0.
    std::map<std::pair<Value, std::uint32_t>, Argument> windows_;  ///< By base and multiple of the reach.
    bool has_copied_ = false;                                      ///< In this segment.
    std::vector<Node> out_;
};

}  // namespace

void legalise(Code& code, const LoweringParams& card, unsigned ptx_target) {
    // Code for compute capability 1.0 has no load from shared memory, but only a move with such an operand.
    Legaliser(code, card, ptx_target == 10).run();
}

}  // namespace heddle::isa::lowering
