#include <bit>
#include <tuple>
#include <utility>

#include "heddle/models/isa/lowering/definitions.h"
#include "heddle/models/isa/lowering/passes.h"

namespace heddle::isa::lowering {
namespace {

class Combiner {
public:
    Combiner(Code& code, const LoweringParams& card) : code_(code), card_(card), definitions_(code) {}

    void run() {
        for (Node& node : code_.nodes) {
            if (node.action == Action::float_add) contract(node);
            if (node.is_add()) combine_add(node);
            if (node.action == Action::add_high && card_.wide_multiply) combine_address(node);
            if (node.action == Action::extremum && card_.three_input_add) combine_extremum(node);
            if (node.is_bitwise() && card_.three_input_logic) combine_logic(node);
            if (node.action == Action::predicate_logic && card_.predicate_logic) combine_predicates(node);
            if (node.action == Action::equality && card_.zero_flags) use_zero_flag(node);
            if (node.action == Action::select) predicate_maker(node);
            if (card_.shared_operands) take_shared_operand(node);
            const bool ordered = node.action == Action::ordered;
            if (ordered || (node.writes_memory && (node.memories & in_shared) != 0))
                last_shared_write_ = &node;
            definitions_.pass();
        }
    }

private:
    /// The node that computes this argument for the present one alone.
    Node* private_maker(Argument argument) const {
        Node* maker = definitions_.maker(argument);
        const bool alone = maker != nullptr && maker->is_pure() && definitions_.arguments_last(*maker) &&
                           definitions_.reads(argument.bits) == 1 && definitions_.in_present_segment(*maker);
        return alone ? maker : nullptr;
    }

    /// The node that does `action` for adds alone, so that it goes once each of them has absorbed it.
    Node* maker_for_adds(Argument argument, Action action) const {
        Node* maker = definitions_.foldable(argument, action);
        return maker != nullptr && maker->is_pure() && definitions_.only_added(argument.bits) ? maker
                                                                                              : nullptr;
    }

    /// Puts `inputs` in place of those arguments of `node` that are the maker's results.
    static Node joined(Node node, const Node& maker, Arguments inputs) {
        for (const Argument& argument : node.arguments) {
            if (!argument.is_value() || std::ranges::count(maker.results, argument.bits) == 0)
                inputs.push_back(argument);
        }
        node.arguments = inputs;
        return node;
    }

    /// Does so if that needs no register for a constant.
    static bool absorb(Node& node, const Node& maker, const Arguments& inputs) {
        const Node both = joined(node, maker, inputs);
        if (both.constants() > both.constant_slots) return false;
        const bool sums = node.is_add() || node.action == Action::add_high;
        node = both;
        node.action = sums ? Action::sum : Action::other;
        return true;
    }

    bool absorb_private(Node& node, Action action) const {
        for (const Argument argument : Arguments(node.arguments)) {
            const Node* maker = private_maker(argument);
            if (maker != nullptr && maker->action == action && maker->results.size() == 1 &&
                absorb(node, *maker, maker->arguments)) {
                return true;
            }
        }
        return false;
    }

    /// A multiply-add is worth a register for a second constant.
    void contract(Node& node) const {
        for (const Argument argument : Arguments(node.arguments)) {
            const Node* product = maker_for_adds(argument, Action::float_multiply);
            if (product == nullptr || product->results.size() != node.results.size() ||
                !definitions_.in_present_segment(*product)) {
                continue;
            }
            node = joined(node, *product, product->arguments);
            node.action = Action::other;
            node.flops += product->flops;
            return;
        }
    }

    bool absorb_product(Node& node, Argument argument) const {
        const Node* product = private_maker(argument);
        if (product == nullptr || product->action != Action::multiply || product->arguments.size() > 2)
            return false;
        node = joined(node, *product, product->arguments);
        node.become(Action::multiply, OpClass::multiply, node.arguments);
        node.short_factors = product->short_factors;
        return true;
    }

    bool absorb_shift(Node& node, Argument argument) const {
        const Node* shift = maker_for_adds(argument, Action::shift_left);
        if (shift == nullptr && card_.wide_multiply) shift = maker_for_adds(argument, Action::shift_right);
        if (shift == nullptr || !shift->arguments[1].is_immediate()) return false;
        if (shift->arguments[0].is_constant() && !definitions_.in_present_segment(*shift)) return false;
        if (node.results.size() > 1 &&
            !card_.wide_multiply) {  // Only a multiply-add scales and gives a carry.
            if (definitions_.reads(argument.bits) > 1 && !definitions_.in_present_segment(*shift))
                return false;
            node = joined(node, *shift, shift->arguments);
            node.become(Action::other, OpClass::multiply, node.arguments);
            node.signed_index = shift->signed_index;
            return true;
        }
        if (!absorb(node, *shift, {shift->arguments[0]})) return false;
        node.op_class = OpClass::shift;
        return true;
    }

    void combine_add(Node& node) const {
        for (const Argument argument : Arguments(node.arguments)) {
            if ((card_.shift_add && absorb_shift(node, argument)) || absorb_product(node, argument)) return;
        }
        if (!card_.three_input_add || node.results.size() > 1) return;
        if (!absorb_private(node, Action::add)) absorb_private(node, Action::subtract);
    }

    void combine_extremum(Node& node) const {
        if (absorb_private(node, Action::add)) return;
        for (const Argument argument : Arguments(node.arguments)) {
            const Node* maker = private_maker(argument);
            const bool alike =
                maker != nullptr && maker->action == Action::extremum && maker->signature == node.signature;
            if (alike && absorb(node, *maker, maker->arguments)) return;
        }
    }

    /// Makes one multiply-add of a 64-bit add and the product that it adds.
    bool absorb_wide_product(Node& high) const {
        Node* low = definitions_.maker(high.arguments[2]);
        if (low == nullptr || low->action != Action::add || high.partial) return false;
        for (unsigned term = 0; term < 2; ++term) {
            const Node* product = definitions_.foldable(high.arguments[term], Action::multiply_wide);
            if (product == nullptr || product->arguments.size() > 2 ||
                high.arguments[term].bits != product->results[1])
                continue;
            const auto* half = std::ranges::find(low->arguments, value(product->results[0]));
            if (half == low->arguments.end()) continue;
            const Argument addend = low->arguments[half == low->arguments.begin() ? 1 : 0];
            low->become(Action::multiply_wide, OpClass::multiply,
                        {product->arguments[0], product->arguments[1], addend, high.arguments[1 - term]});
            low->results = {low->results[0], high.results[0]};
            high.discard();
            return true;
        }
        return false;
    }

    /// The upper half of a scaled index is shifted, or extended, by the add itself.
    void combine_address(Node& high) const {
        if (absorb_wide_product(high)) return;
        for (const Argument argument : {high.arguments[0], high.arguments[1]}) {
            const Node* maker = maker_for_adds(argument, Action::funnel_left);
            if (maker == nullptr) maker = maker_for_adds(argument, Action::sign);
            if (maker == nullptr || !absorb(high, *maker, maker->arguments)) continue;
            high.op_class = OpClass::shift;
            return;
        }
    }

    void combine_logic(Node& node) const {
        for (const Argument argument : Arguments(node.arguments)) {
            const Node* maker = private_maker(argument);
            if (maker == nullptr || !maker->is_bitwise() || maker->results.size() > 1) continue;
            Arguments inputs;
            for (const Argument& input : joined(node, *maker, maker->arguments).arguments) {
                if (std::ranges::count(inputs, input) == 0) inputs.push_back(input);
            }
            if (inputs.size() <= 3 && std::ranges::count_if(inputs, &Argument::takes_constant_slot) <= 1) {
                node.become(Action::bitwise, OpClass::logic, inputs);
            }
        }
    }

    void combine_predicates(Node& node) const {
        for (const Argument argument : {node.arguments[1], node.arguments[0]}) {
            const Node* comparison = private_maker(argument);
            if (comparison == nullptr || !comparison->is_comparison() || comparison->results.size() > 1)
                continue;
            node = joined(node, *comparison, comparison->arguments);
            node.become(Action::other, comparison->op_class, node.arguments);
            node.constant_slots = comparison->constant_slots;
            return;
        }
    }

    void use_zero_flag(Node& test) {
        Node* maker = definitions_.maker(test.arguments[0]);
        if (maker == nullptr || !maker->is_bitwise() || maker->results.size() > 1 ||
            !definitions_.in_present_segment(*maker) || !test.arguments[1].is(0) || !test.is_pure() ||
            test.results.size() > 1 || code_.values[test.results[0]] != ValueKind::predicate ||
            definitions_.writes(test.results[0]) > 1) {
            return;
        }
        if (definitions_.reads(maker->results[0]) == 1) maker->results = {};
        maker->results.push_back(test.results[0]);
        if (card_.three_input_logic) share_bit_test(*maker);
        if (maker->action != Action::receive) maker->action = Action::other;
        test.discard();
    }

    /// One instruction moves up to seven bits of a byte to predicates.
    void share_bit_test(Node& test) {
        constexpr std::uint32_t movable_bits = 0x7f7f7f7f;
        if (test.results.size() > 1 || test.action == Action::merge || test.action == Action::bitwise ||
            test.arguments.size() != 2 || !test.arguments[0].is_value() || !test.arguments[1].is_immediate())
            return;
        const std::uint32_t bit = test.arguments[1].bits;
        if (!std::has_single_bit(bit) || (bit & movable_bits) == 0 ||
            definitions_.writes(test.arguments[0].bits) > 1)
            return;
        const ByteTest byte{test.segment, test.arguments[0].bits, std::countr_zero(bit) / 8};
        if (std::exchange(last_tested_, byte) == byte) test.action = Action::receive;
    }

    /// A choice between a register and a result that nothing else needs is that operation under a guard.
    void predicate_maker(Node& select) const {
        for (unsigned chosen = 0; chosen < 2 && !select.partial; ++chosen) {
            const Node* maker = private_maker(select.arguments[chosen]);
            const Argument kept = select.arguments[1 - chosen];
            if (maker == nullptr || !kept.is_value() || maker->results.size() > 1 ||
                !(maker->is_add() || maker->op_class <= OpClass::fp32_mul) ||
                maker->action == Action::modifier) {
                continue;
            }
            Arguments inputs = maker->arguments;
            inputs.push_back(kept);
            inputs.push_back(select.arguments[2]);
            select.become(Action::conditional, maker->op_class, inputs);
            select.flops = maker->flops;
            return;
        }
    }

    void take_shared_operand(Node& node) const {
        if (node.op_class > OpClass::convert || node.action == Action::multiply ||
            node.action == Action::multiply_high || node.action == Action::copy ||
            node.action == Action::conditional) {
            return;
        }
        for (const Argument argument : Arguments(node.arguments)) {
            Node* load = private_load(argument);
            if (load == nullptr) continue;
            node = joined(node, *load, load->arguments);
            // A shift can still write an address register, so an index that was loaded costs no more.
            if (node.action != Action::shift_left) node.action = Action::other;
            node.kept = true;
            node.memories = load->memories;
            node.address_arguments = load->address_arguments;
            node.offset = load->offset;
            node.size = load->size;
            node.access = load->access;
            load->kept = false;
            return;
        }
    }

    Node* private_load(Argument argument) const {
        Node* load = definitions_.foldable(argument, Action::other);
        const bool fits = load != nullptr && load->op_class == OpClass::memory &&
                          load->memories == in_shared && load->size == 4 && load->results.size() == 1 &&
                          definitions_.reads(argument.bits) == 1 && definitions_.in_present_segment(*load) &&
                          (last_shared_write_ == nullptr || last_shared_write_ < load);
        return fits ? load : nullptr;
    }

    using ByteTest = std::tuple<std::uint32_t, Value, int>;  ///< The segment, the word and its byte.

    Code& code_;
    const LoweringParams& card_;
    Definitions definitions_;
    const Node* last_shared_write_ = nullptr;
    ByteTest last_tested_;
};

}  // namespace

void combine(Code& code, const LoweringParams& card) { Combiner(code, card).run(); }

void remove_dead(Code& code) {
    std::vector<std::uint8_t> needed(code.values.size()), alive(code.nodes.size());
    for (bool changed = true; changed;) {  // Once more for each loop that a need goes round.
        changed = false;
        for (std::size_t i = code.nodes.size(); i-- > 0;) {
            if (alive[i] != 0) continue;
            const Node& node = code.nodes[i];
            if (node.kept ||
                std::any_of(node.results.begin(), node.results.end(), [&](Value v) { return needed[v]; })) {
                alive[i] = 1;
                changed = true;
                node.for_each_read([&needed](Value v) { needed[v] = 1; });
            }
        }
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < code.nodes.size(); ++i) {
        if (alive[i] == 0) continue;
        Node& node = code.nodes[kept++] = code.nodes[i];
        // A carry, the upper half of a product and a texture's components can each be left unwritten.
        const bool optional = node.action == Action::multiply_wide || node.is_texture();
        for (unsigned n = node.results.size(); n-- > 0 && node.results.size() > 1;) {
            const Value result = node.results[n];
            if (needed[result] == 0 && (optional || code.values[result] == ValueKind::carry))
                node.results.erase(n);
        }
        if (node.action == Action::multiply_wide && node.results.size() == 1) node.action = Action::multiply;
    }
    code.nodes.resize(kept);
}

}  // namespace heddle::isa::lowering
