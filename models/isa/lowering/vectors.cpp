#include "heddle/models/isa/lowering/vectors.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_set>
#include <utility>

#include "heddle/models/isa/lowering/passes.h"
#include "heddle/models/isa/lowering/register_allocation.h"

namespace heddle::isa::lowering {
namespace {

class VectorGatherer {
public:
    VectorGatherer(Code& code, const LoweringParams& card)
        : code_(code), card_(card), vector_of_(code.values.size()), place_(code.values.size()) {}

    void run() {
        for (const Node& node : code_.nodes) {
            if (node.results.size() < 2 ||
                !std::ranges::all_of(node.results, [this](Value v) { return is_word(value(v)); }))
                continue;
            ++vectors_;
            for (unsigned n = 0; n < node.results.size(); ++n) {
                vector_of_[node.results[n]] = vectors_;
                place_[node.results[n]] = n;
            }
        }
        out_.reserve(code_.nodes.size() + code_.nodes.size() / 8);
        for (Node node : code_.nodes) {
            // A sequence's own moves are among its steps.
            if (node.signature != 0 && !node.from_sequence) {
                for_each_vector_argument(node, [&](std::span<Argument> words) { gather(node, words); });
            }
            if (node.a_words != 0) {
                const std::span words(node.arguments.begin(), node.arguments.end());
                gather_factor(node, words.last(node.a_words));
                gather_factor(node, words.last(node.a_words + node.b_words).first(node.b_words));
            }
            out_.push_back(node);
        }
        code_.nodes = std::move(out_);
    }

private:
    bool is_word(Argument argument) const {
        return argument.is_value() && code_.values[argument.bits] == ValueKind::word;
    }

    void gather(const Node& node, std::span<Argument> words) {
        if (!std::ranges::all_of(words, [this](Argument word) { return is_word(word); })) return;
        // The vector lies where its first placed word does, unless a store is still to read other words
        // there.
        const bool all_placed =
            std::ranges::all_of(words, [this](Argument word) { return vector_of_[word.bits] != 0; });
        const auto placed = std::ranges::find_if(words, [&](Argument word) {
            return vector_of_[word.bits] != 0 && (all_placed || !stored_.contains(vector_of_[word.bits]));
        });
        const unsigned vector = placed == words.end() ? ++vectors_ : vector_of_[placed->bits];
        if ((node.writes_memory && words.size() > 2) || (node.is_texture() && card_.register_pairs))
            stored_.insert(vector);
        for (auto word = words.begin(); word != words.end(); ++word) {
            const bool repeats = std::find(words.begin(), word, *word) != word;
            const unsigned own = vector_of_[word->bits];
            if (!repeats && (own == 0 || own == vector)) {
                vector_of_[word->bits] = vector;
                continue;
            }
            copy_into(vector, node, *word);
        }
    }

    /// A product's factor must lie in order in neighbouring registers. Its words come last to first.
    void gather_factor(const Node& node, std::span<Argument> words) {
        const auto is_placed = [this](Argument word) { return is_word(word) && vector_of_[word.bits] != 0; };
        if (words.size() < 2 || !std::ranges::all_of(words, is_placed)) return;
        // Words of different loads can be loaded side by side. Those of one load cannot be moved apart.
        const auto out_of_order = [this](Argument second, Argument first) {
            return vector_of_[first.bits] == vector_of_[second.bits] &&
                   place_[first.bits] + 1 != place_[second.bits];
        };
        if (std::ranges::adjacent_find(words, out_of_order) == words.end()) return;
        ++vectors_;
        for (Argument& word : words) copy_into(vectors_, node, word);
    }

    void copy_into(unsigned vector, const Node& reader, Argument& word) {
        out_.push_back(reader.helper(OpClass::logic, code_.add_value(), {word}));
        out_.back().action = Action::copy;
        word = value(out_.back().results[0]);
        vector_of_.push_back(vector);
        place_.push_back(0);
    }

    Code& code_;
    const LoweringParams& card_;
    std::vector<unsigned> vector_of_;      ///< By value: the number of the vector that it lies in, or 0.
    std::vector<unsigned> place_;          ///< By value: which of its operation's results it is.
    std::unordered_set<unsigned> stored_;  ///< The vectors that a store or a texture fetch has taken.
    unsigned vectors_ = 0;
    std::vector<Node> out_;
};

}  // namespace

void gather_vectors(Code& code, const LoweringParams& card) { VectorGatherer(code, card).run(); }

void zero_in_pairs(Code& code, const RegisterAllocation& allocation) {
    std::map<unsigned, Node*> zeroed;  // By register, in the present segment.
    std::uint32_t segment = 0;
    for (Node& node : code.nodes) {
        if (std::exchange(segment, node.segment) != node.segment) zeroed.clear();
        node.for_each_needed([&](Value v) {
            if (const auto number = allocation.register_of(v); number && !zeroed.empty())
                zeroed.erase(*number);
        });
        if (node.action != Action::copy || !node.arguments[0].is(0) || node.partial ||
            node.trips != Trips::all)
            continue;
        const auto number = allocation.register_of(node.results[0]);
        if (!number) continue;
        if (const auto other = zeroed.extract(*number ^ 1)) {
            node.results.push_back(other.mapped()->results[0]);
            other.mapped()->trips = Trips::none;
        } else {
            zeroed[*number] = &node;
        }
    }
}

}  // namespace heddle::isa::lowering
