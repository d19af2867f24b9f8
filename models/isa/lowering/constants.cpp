#include <utility>

#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

class ConstantLoader {
public:
    ConstantLoader(Code& code, const LoweringParams& card) : code_(code), card_(card) {}

    void run() {
        const std::vector<bool> starts = code_.reuse_starts(card_.uniform_datapath);
        out_.reserve(code_.nodes.size() + code_.nodes.size() / 4);
        std::uint32_t segment = 0;
        for (Node node : code_.nodes) {
            while (segment < node.segment) {
                if (starts[++segment] || card_.shared_operands) begin_block(segment);
            }
            if (node.loads_constant()) {
                if (node.op_class != OpClass::uniform)
                    node.op_class = class_of_load(node.arguments[0], ValueKind::word);
            } else {
                for (unsigned i = 0; i < node.address_arguments; ++i) load_address(node, node.arguments[i]);
                if (node.op_class == OpClass::fp64) {
                    load_doubles(node);
                } else {
                    load_words(node);
                }
                if (card_.uniform_datapath) load_operands(node);
            }
            out_.push_back(node);
        }
        code_.nodes = std::move(out_);
    }

private:
    struct Loaded {
        Argument held;
        Value in;
        std::size_t node;  ///< In `out_`.
    };

    /// The numbers in uniform registers stay there for the blocks that theirs dominates, short of a loop.
    void begin_block(std::uint32_t segment) {
        const auto is_lost = [this](const Loaded& loaded) {
            return !loaded.held.is_immediate() || code_.values[loaded.in] != ValueKind::uniform;
        };
        std::erase_if(loaded_, is_lost);
        if (loaded_.empty()) return;
        if (dominators_.empty()) dominators_ = immediate_dominators(code_.graph, 0);
        const bool is_head = std::ranges::count(code_.loops, segment, &Loop::head) > 0;
        // Each that is left dominates the block before, so it does this one unless it lies between.
        std::erase_if(loaded_, [&](const Loaded& loaded) {
            return is_head || dominators_[segment] > segment ||
                   out_[loaded.node].segment > dominators_[segment];
        });
    }

    OpClass class_of_load(Argument held, ValueKind kind) const {
        if (kind == ValueKind::uniform) return OpClass::uniform;
        return held.is_constant() && card_.uniform_datapath ? OpClass::state_read : OpClass::logic;
    }

    /// Forgets the oldest constant in that kind of register, if it holds as many as it may.
    void make_room(ValueKind kind) {
        const auto is_of_kind = [&](const Loaded& loaded) { return code_.values[loaded.in] == kind; };
        const std::ptrdiff_t most = kind == ValueKind::uniform ? 32 : card_.uniform_datapath ? 16 : 4;
        if (std::ranges::count_if(loaded_, is_of_kind) == most)
            loaded_.erase(std::ranges::find_if(loaded_, is_of_kind));
    }

    /// A register with the constant in it, which the next few readers in the block share.
    Argument in_register(const Node& reader, Argument held, ValueKind kind = ValueKind::word) {
        const auto find = [&](Argument wanted) {
            return std::ranges::find_if(
                loaded_, [&](const Loaded& l) { return l.held == wanted && code_.values[l.in] == kind; });
        };
        if (const auto found = find(held); found != loaded_.end()) return value(found->in);
        const Value result = code_.add_value(kind);
        std::size_t node = out_.size();
        // Where constants are loaded, one load brings an aligned pair.
        const auto other_half =
            held.is_constant() && card_.uniform_datapath ? find(constant(held.bits ^ 4)) : loaded_.end();
        if (other_half != loaded_.end() && out_[other_half->node].results.size() == 1) {
            node = other_half->node;
            out_[node].results.push_back(result);
        } else {
            out_.push_back(reader.helper(class_of_load(held, kind), result, {held}));
            out_.back().action = Action::copy;
        }
        make_room(kind);
        loaded_.push_back({held, result, node});
        return value(result);
    }

    void load_address(const Node& node, Argument& address) {
        const bool fixed = node.is_near() ? address.is_immediate() : node.is_texture();
        if (!address.is_value() && !fixed) address = in_register(node, address);
    }

    bool takes_slot(Argument argument) const {
        return argument.takes_constant_slot() ||
               (argument.is_value() && code_.values[argument.bits] == ValueKind::uniform);
    }

    void load_words(Node& node) {
        const std::span data(node.arguments.begin() + node.address_arguments, node.arguments.end());
        auto excess =
            std::ranges::count_if(data, [this](Argument a) { return takes_slot(a); }) - node.constant_slots;
        // Parameters then lie in shared memory, which has its own place in an instruction.
        if (card_.shared_operands && node.constant_slots > 0 &&
            std::ranges::any_of(data, &Argument::is_constant) &&
            std::ranges::any_of(data, [](Argument a) { return a.is_immediate() && a.bits != 0; })) {
            --excess;
        }
        // Numbers stay operands if they can, but for a signed index's scale. Of the others, the last go
        // first.
        for (const bool numbers : {node.signed_index, !node.signed_index}) {
            for (auto argument = data.rbegin(); argument != data.rend() && excess > 0; ++argument) {
                if (!argument->takes_constant_slot() || argument->is_immediate() != numbers) continue;
                *argument = in_register(node, *argument);
                --excess;
            }
        }
    }

    /// One double may be an operand. Beside a uniform datapath, a number can be only if its lower half is
    /// zero.
    void load_doubles(Node& node) {
        bool has_slot = !card_.doubles_in_registers;
        for (unsigned i = 0; i + 1 < node.arguments.size(); i += 2) {
            Argument &low = node.arguments[i], &high = node.arguments[i + 1];
            if (!low.takes_constant_slot() && !high.takes_constant_slot()) continue;
            const bool is_operand = std::exchange(has_slot, false);
            if (is_operand && (!card_.uniform_datapath || low.is(0))) continue;
            for (Argument* half : {&low, &high}) {
                if (!half->is_value())
                    *half = in_register(node, *half, is_operand ? ValueKind::uniform : ValueKind::word);
            }
        }
    }

    void load_operands(Node& node) {
        for (unsigned i = node.address_arguments; i < node.arguments.size(); ++i) {
            Argument& argument = node.arguments[i];
            if (argument.is_constant()) argument = in_register(node, argument, ValueKind::uniform);
        }
    }

    Code& code_;
    const LoweringParams& card_;
    std::vector<Node> out_;
    std::vector<Loaded> loaded_;
    std::vector<std::uint32_t> dominators_;  ///< By segment, once they are needed.
};

}  // namespace

void load_constants(Code& code, const LoweringParams& card) { ConstantLoader(code, card).run(); }

}  // namespace heddle::isa::lowering
