#include <bit>
#include <numeric>

#include "heddle/models/isa/lowering/definitions.h"
#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

class Propagator {
public:
    Propagator(Code& code, const LoweringParams& card) : code_(code), card_(card), definitions_(code) {}

    void run() {
        for (Node& node : code_.nodes) {
            if (node.guard != 0) node.guard = look_through(node, value(node.guard)).bits;
            for (Argument& argument : node.arguments) argument = look_through(node, argument);
            apply_identities(node);
            if (node.address_arguments > 0) fold_address(node);
            take_constants(node);
            bound_width(node);
            definitions_.pass();
        }
    }

private:
    /// A chain is shortened as it is passed, so it is long only where it runs against the text.
    static constexpr unsigned max_chain = 4;

    bool applies(const Node& modifier, const Node& reader) const {
        if (code_.values[modifier.results[0]] == ValueKind::predicate) return reader.action != Action::copy;
        switch (modifier.op_class) {
            case OpClass::integer: return reader.is_add();
            case OpClass::logic: return reader.is_bitwise();
            default:
                return reader.op_class <= OpClass::fp32_mul || reader.action == Action::compare ||
                       (reader.op_class >= OpClass::convert && reader.op_class <= OpClass::half);
        }
    }

    bool is_free(const Node& maker, const Node& reader) const {
        switch (maker.action) {
            case Action::copy: return true;
            case Action::modifier: return applies(maker, reader);
            case Action::swizzle: return reader.op_class == OpClass::half;
            case Action::tf32_cut: return reader.op_class == OpClass::tensor;
            default: return false;
        }
    }

    /// The register that `reader` can take in place of `argument`.
    Argument look_through(Node& reader, Argument argument) const {
        for (unsigned step = 0; step < max_chain; ++step) {
            const Node* maker = definitions_.maker(argument);
            if (maker == nullptr || maker->arguments.empty() || !maker->arguments[0].is_value()) break;
            if (!is_free(*maker, reader) || !definitions_.arguments_last(*maker)) break;
            argument = maker->arguments[0];
            if (maker->action != Action::copy && reader.signature != 0) {
                reader.signature = mixed(reader.signature, maker->signature + argument.bits);
            }
        }
        return argument;
    }

    /// The constant that an argument holds, or the argument itself.
    Argument known(Argument argument) const {
        const Node* maker = definitions_.maker(argument);
        return maker != nullptr && maker->action == Action::copy && !maker->arguments[0].is_value()
                   ? maker->arguments[0]
                   : argument;
    }

    /// Whether it holds a block's index or size, where those are 16-bit operands.
    bool is_half_word(Argument argument) const {
        const Argument held = known(argument);
        return card_.block_index_operand && held.is_constant() && held.width <= 16;
    }

    /// A multiply can take one, and does so if that saves the register.
    bool takes_half_word(const Node& node, Argument argument) const {
        return is_half_word(argument) && argument.is_value() && definitions_.reads(argument.bits) == 1 &&
               node.action == Action::multiply &&
               std::ranges::none_of(node.arguments, &Argument::is_constant);
    }

    void simplify_multiply(Node& node) const {
        if (node.arguments.size() > 3 || node.results.size() > 1) return;
        if (known(node.arguments[0]).is_immediate()) std::swap(node.arguments[0], node.arguments[1]);
        const Argument factor = known(node.arguments[1]);
        const bool adds = node.arguments.size() == 3;
        if (factor.is(0)) {
            node.become(Action::copy, OpClass::logic, {adds ? node.arguments[2] : factor});
        } else if (!adds && !takes_half_word(node, node.arguments[0]) && factor.is_immediate() &&
                   std::has_single_bit(factor.bits)) {
            node.become(Action::shift_left, OpClass::shift,
                        {node.arguments[0], immediate(std::countr_zero(factor.bits))});
            node.signature = static_cast<std::uint32_t>(Action::shift_left);
        }
    }

    /// Whether it puts together again the two halves of one word.
    bool repacks(const Node& node) const {
        const Node* upper = definitions_.foldable(node.arguments[1], Action::swizzle);
        return upper != nullptr && upper->arguments.size() == 1 && upper->arguments[0] == node.arguments[0];
    }

    void apply_identities(Node& node) const {
        Arguments& arguments = node.arguments;
        if (node.action == Action::multiply) simplify_multiply(node);
        const bool commutes = node.action == Action::add || node.action == Action::merge;
        // A register comes first, and a number last.
        if (commutes && (known(arguments[0]).is_immediate() || known(arguments[1]).is_value()) &&
            !known(arguments[0]).is_value())
            std::swap(arguments[0], arguments[1]);
        if (node.action == Action::subtract && known(arguments[1]).is_immediate() &&
            node.results.size() == 1) {
            node.become(Action::add, OpClass::integer, {arguments[0], immediate(-known(arguments[1]).bits)});
        }
        const bool keeps_first = (commutes && node.results.size() == 1) || node.action == Action::shift_left;
        if ((keeps_first && known(arguments[1]).is(0)) ||
            (node.action == Action::shift_left && known(arguments[0]).is(0)) ||
            (node.action == Action::pack && card_.fp16 && repacks(node)) ||
            (node.action == Action::extend && width_of(definitions_, arguments[0]) <= node.width)) {
            node.become(Action::copy, OpClass::logic, {arguments[0]});
        }
    }

    void fold_address(Node& node) const {
        const bool near = node.memories != no_memory && (node.memories & in_global) == 0;
        Arguments& address = node.arguments;
        for (unsigned step = 0; step < max_chain && node.size > 0 && (near || card_.global_offsets); ++step) {
            const Node* low = definitions_.foldable(address[0], Action::add);
            if (low == nullptr || low->arguments[0].is_immediate() ||
                !known(low->arguments[1]).is_immediate())
                break;
            if (node.address_arguments == 2) {
                const Node* high = definitions_.maker(address[1]);
                if (high == nullptr || high->action != Action::add_high ||
                    high->instruction != low->instruction)
                    break;
                address[1] = high->arguments[known(high->arguments[0]).is_immediate() ? 1 : 0];
            }
            node.offset = static_cast<std::int32_t>(static_cast<std::uint32_t>(node.offset) +
                                                    known(low->arguments[1]).bits);
            address[0] = low->arguments[0];
        }
        if (near && known(address[0]).is_immediate()) address[0] = known(address[0]);
    }

    /// Every reader takes a constant in place of its register. load_constants() gives it a register again,
    /// near the reader, if it cannot be an operand.
    void take_constants(Node& node) const {
        for (Argument& argument : node.arguments) {
            const Argument held = known(argument);
            const bool fits = !is_half_word(argument) || takes_half_word(node, argument);
            const bool is_predicate =
                argument.is_value() && code_.values[argument.bits] == ValueKind::predicate;
            if (fits && !is_predicate) argument = held;
        }
    }

    void bound_width(Node& node) const {
        const auto width = [&](unsigned i) { return width_of(definitions_, node.arguments[i]); };
        unsigned bound = 32;
        if (node.action == Action::copy) bound = width(0);
        if (node.action == Action::merge) bound = std::max(width(0), width(1));
        if (node.action == Action::add) bound = std::max(width(0), width(1)) + 1;
        if (node.action == Action::shift_left && node.arguments[1].is_immediate()) {
            bound = width(0) + std::min(node.arguments[1].bits, 32U);
        }
        if (node.action == Action::multiply) {
            bound = width(0) + width(1);
            if (node.arguments.size() > 2) bound = std::max(bound, width(2)) + 1;
        }
        node.width = std::min<unsigned>(node.width, bound);
    }

    Code& code_;
    const LoweringParams& card_;
    Definitions definitions_;
};

}  // namespace

unsigned width_of(const Definitions& definitions, Argument argument) {
    if (argument.is_immediate()) return std::bit_width(argument.bits);
    if (argument.is_constant()) return argument.width;
    const Node* maker = definitions.maker(argument);
    return maker != nullptr ? maker->width : 32;
}

void propagate(Code& code, const LoweringParams& card) { Propagator(code, card).run(); }

void rename_within_segments(Code& code) {
    std::vector<Value> present(code.values.size());
    std::iota(present.begin(), present.end(), 0);
    std::vector<std::uint32_t> last_write(code.values.size());
    const std::vector<std::uint32_t> starts = code.segment_starts();
    for (std::uint32_t s = 0; s < code.segment_count(); ++s) {
        for (std::uint32_t i = starts[s]; i < starts[s + 1]; ++i) {
            if (code.nodes[i].partial) continue;
            for (const Value result : code.nodes[i].results) last_write[result] = i;
        }
        for (std::uint32_t i = starts[s]; i < starts[s + 1]; ++i) {
            Node& node = code.nodes[i];
            node.rename_reads([&present](Value v) { return present[v]; });
            for (Value& result : node.results) {
                if (!node.partial)
                    present[result] = last_write[result] == i ? result : code.add_value(code.values[result]);
                result = present[result];
            }
        }
    }
}

}  // namespace heddle::isa::lowering
