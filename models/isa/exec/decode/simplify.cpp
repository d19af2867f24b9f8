#include <algorithm>
#include <bit>

#include "heddle/models/isa/exec/decode/draft.h"

namespace heddle::isa::exec {
namespace {

/// A value whose only definition copies a fixed row is that row, wherever it is read.
void replace_fixed_values(Draft& draft) {
    const std::size_t count = draft.is_predicate.size();
    std::vector<std::uint8_t> definitions(count);
    for (const Op& op : draft.ops) {
        for (const Ref result : op.results) {
            if (is_value(result) && definitions[number_of(result)] < 2) ++definitions[number_of(result)];
        }
    }
    std::vector<Ref> fixed(count, sink);
    const auto replace_sources = [&](Op& op) {
        for (Ref& source : op.sources) {
            if (is_value(source) && fixed[number_of(source)] != sink) source = fixed[number_of(source)];
        }
    };
    for (Op& op : draft.ops) {
        replace_sources(op);
        if (op.code == Code::copy && !is_value(op.sources[0]) && definitions[number_of(op.results[0])] == 1) {
            fixed[number_of(op.results[0])] = op.sources[0];
        }
    }
    for (Op& op : draft.ops) replace_sources(op);  // A use may be written before its definition.
}

/// Looks back from each op over those that the same lanes, or more, have run.
class Lookback {
public:
    Lookback(Draft& draft, const Executable& code)
        : ops_(draft.ops), code_(code), defined_(draft.is_predicate.size(), none) {}

    void run(Draft::Span span) {
        horizon_ = span.first;
        for (std::uint32_t i = span.first; i < span.end; ++i) {
            Op& op = ops_[i];
            if (op.code == Code::rejoin) horizon_ = i;
            for (Ref& source : op.sources) {
                const Op* copy = maker_of(source);
                if (copy != nullptr && copy->code == Code::copy && op.code != Code::receive)
                    source = copy->sources[0];
            }
            if (op.code == Code::add64) join_multiply(op);
            if (op.code >= Code::load && op.code <= Code::atomic) join_index(op);
            for (const Ref result : op.results) {
                if (is_value(result)) defined_[number_of(result)] = i;
            }
        }
    }

private:
    static constexpr std::uint32_t none = ~0U;

    /// The op that made a value, if its sources still hold what it read.
    const Op* maker_of(Ref value) const {
        const std::uint32_t index = is_value(value) ? defined_[number_of(value)] : none;
        if (index == none || index < horizon_) return nullptr;
        for (const Ref source : ops_[index].sources) {
            if (is_value(source) && defined_[number_of(source)] != none &&
                defined_[number_of(source)] >= index)
                return nullptr;
        }
        return &ops_[index];
    }

    /// The widening multiply that made both halves of a value, or null.
    const Op* product_in(Ref low, Ref high) const {
        const Op* product = maker_of(low);
        if (product == nullptr || maker_of(high) != product) return nullptr;
        const bool widens =
            product->code == Code::multiply_add_wide_s32 || product->code == Code::multiply_add_wide_u32;
        return widens && product->results[0] == low && product->results[1] == high ? product : nullptr;
    }

    void join_multiply(Op& add) const {
        for (const unsigned side : {0, 2}) {
            const Op* product = product_in(add.sources[side], add.sources[side + 1]);
            if (product == nullptr || product->sources[2] != zero || product->sources[3] != zero) continue;
            add.code = product->code;
            add.sources = {product->sources[0], product->sources[1], add.sources[2 - side],
                           add.sources[3 - side]};
            return;
        }
    }

    /// A short cut: an access to an array that the whole launch shares takes its index as it stands, and no
    /// op works out each lane's address.
    void join_index(Op& access) const {
        constexpr std::uint32_t largest_element = 1 << 16;
        const Op* product = product_in(access.sources[address_index], access.sources[base_high]);
        if (product == nullptr) return;
        const auto is_constant = [](Ref ref) { return ref.file() == File::constants; };
        if (!std::ranges::all_of(std::span(product->sources).subspan(1, 3), is_constant)) return;
        const FixedRow& element = code_.constants[product->sources[1].offset() / code_.row_bytes];
        if (element.kind != FixedRow::Kind::number || !std::has_single_bit(element.value) ||
            element.value > largest_element) {
            return;
        }
        access.sources[address_index] = product->sources[0];
        access.sources[base_low] = product->sources[2];
        access.sources[base_high] = product->sources[3];
        access.signed_index = product->code == Code::multiply_add_wide_s32;
        access.index_shift = std::countr_zero(element.value);
    }

    std::vector<Op>& ops_;
    const Executable& code_;
    std::vector<std::uint32_t> defined_;  // By value: the latest op to write it.
    std::uint32_t horizon_ = 0;
};

void remove_unused(Draft& draft) {
    std::vector<std::uint32_t> uses(draft.is_predicate.size());
    for (const Op& op : draft.ops) {
        for (const Ref source : op.sources) {
            if (is_value(source)) ++uses[number_of(source)];
        }
    }
    const auto is_needed = [&](const Op& op) {
        return has_effect(op.code) || std::any_of(op.results.begin(), op.results.end(), [&](Ref result) {
                   return is_value(result) && uses[number_of(result)] != 0;
               });
    };
    std::vector<bool> kept(draft.ops.size());
    for (std::size_t i = draft.ops.size(); i-- > 0;) {
        kept[i] = is_needed(draft.ops[i]);
        if (Ref& old = draft.ops[i].results[0];
            draft.ops[i].code == Code::atomic && is_value(old) && uses[number_of(old)] == 0)
            old = sink;
        for (const Ref source : draft.ops[i].sources) {
            if (!kept[i] && is_value(source)) --uses[number_of(source)];
        }
    }
    std::uint32_t next = 0;
    for (Draft::Span& span : draft.spans) {
        const std::uint32_t first = next;
        for (std::uint32_t i = span.first; i < span.end; ++i) {
            if (kept[i]) draft.ops[next++] = draft.ops[i];
        }
        span = {first, next};
    }
    draft.ops.resize(next);
}

}  // namespace

void simplify(Draft& draft, const Executable& code) {
    replace_fixed_values(draft);
    Lookback lookback(draft, code);
    for (const Draft::Span span : draft.spans) lookback.run(span);
    remove_unused(draft);
}

std::vector<bool> steering_values(const Draft& draft) {
    std::vector<bool> steers(draft.is_predicate.size());
    for (bool changed = true; changed;) {
        changed = false;
        for (auto op = draft.ops.rbegin(); op != draft.ops.rend(); ++op) {
            const bool keeps = op->code == Code::store && op->space != ptx::Space::global;
            const bool feeds = std::any_of(op->results.begin(), op->results.end(), [&](Ref result) {
                return is_value(result) && steers[number_of(result)];
            });
            if (!feeds && !keeps && op->code != Code::guard && op->code != Code::send &&
                op->code != Code::skip)
                continue;
            for (std::size_t i = keeps ? 2 : 0; i < op->sources.size(); ++i) {
                if (!is_value(op->sources[i]) || steers[number_of(op->sources[i])]) continue;
                steers[number_of(op->sources[i])] = true;
                changed = true;
            }
        }
    }
    return steers;
}

}  // namespace heddle::isa::exec
