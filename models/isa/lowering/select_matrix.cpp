#include <map>

#include "heddle/models/isa/lowering/select_extensions.h"
#include "heddle/models/isa/ptx/matrices.h"

namespace heddle::isa::lowering {
namespace {

using ptx::Flag;
using ptx::Opcode;
using ptx::Type;
using Words = std::vector<Argument>;

constexpr unsigned block_line_size = 16;

Words words_of(const Builder& b, std::span<const ptx::Operand> operands) {
    Words words;
    for (const ptx::Operand& operand : operands) {
        const Halves halves = b.read(operand);
        words.push_back(halves.low);
        if (size_of(operand.type) == 8) words.push_back(halves.high);
    }
    return words;
}

/// The words repeat if there are more results.
void copy_words(Builder& b, std::span<const ptx::Operand> results, const Words& words) {
    const Words targets = words_of(b, results);
    for (std::size_t i = 0; i < targets.size(); ++i) b.copy(targets[i].bits, words[i % words.size()]);
}

/// Makes each of `count` words from the one at the same place in `from`, and from that in `with` if given.
Words each_word(Builder& b, OpClass op_class, std::size_t count, const Words& from, const Words& with = {}) {
    Words made;
    for (std::size_t i = 0; i < count; ++i) {
        made.push_back(
            b.compute(op_class, {from[i * from.size() / count], with.empty() ? Argument{} : with[i]}));
    }
    return made;
}

/// Chooses the operations for one tile of a product.
class TileSelector {
public:
    TileSelector(Builder& b, const ptx::Tiling& tiling, unsigned tile)
        : b_(b),
          in_(b.in()),
          tiling_(tiling),
          a_(source_words(tiling.a, tile)),
          b_words_(source_words(tiling.b, tile)),
          c_(source_words(tiling.c, tile)),
          d_words_(words_of(b, in_.results).size() / tiling.tiles) {}

    /// Returns D.
    Words select() {
        const unsigned bits = bits_in(in_.second_type);
        if (!b_.card.tensor_cores || ptx::is_fourfold(in_)) return in_plain_arithmetic();
        if (bits == 4) return in_bytes();
        if (in_.mode == ptx::Mode::xor_) return by_complements();
        if (bits == 8 && ptx::is_float(in_.second_type)) return in_halves();
        if (in_.type == in_.fourth_type) return multiply(a_, b_words_, c_, tiling_.sums);
        // The tensor cores do not mix f16 and f32 sums.
        if (in_.type == Type::f32) return multiply(a_, b_words_, each_word(b_, OpClass::half, d_words_, c_));
        const Words singles = multiply(a_, b_words_, c_);
        return {b_.compute(OpClass::logic, {singles[0], singles[1]}),
                b_.compute(OpClass::logic, {singles[2], singles[3]})};
    }

private:
    Words source_words(const ptx::Tiling::Part& part, unsigned tile) const {
        return words_of(b_, in_.sources.subspan(part.first_of(tile), part.count));
    }

    /// As `steps` operations along k. Each takes a pass for its sums and, up to three, one for each of B's
    /// registers; in double precision only the latter.
    Words multiply(const Words& a, const Words& b, Words sums, unsigned steps = 1) {
        const bool doubles = in_.type == Type::f64;
        const unsigned a_count = a.size() / steps, b_count = b.size() / steps;
        for (unsigned step = 0; step < steps; ++step) {
            Words operands(&a[step * a_count], &a[step * a_count] + a_count);
            operands.insert(operands.end(), &b[step * b_count], &b[step * b_count] + b_count);
            operands.insert(operands.end(), sums.begin(), sums.end());
            // The two words of a double arrive together, and its tiles have more than an operation can name.
            const std::size_t stride = doubles ? divide_up(operands.size(), 10) : 1;
            Arguments arguments;
            for (std::size_t i = operands.size(); i >= stride; i -= stride)
                arguments.push_back(operands[i - 1]);
            Results results;
            for (std::size_t i = 0; i < sums.size(); ++i) {
                if (sums.size() <= 4 || i % 2 == 0) results.push_back(b_.temporary());
                sums[i] = value(results[results.size() - 1]);
            }
            Node& node = b_.emit(doubles ? OpClass::tensor64 : OpClass::tensor, results, arguments);
            node.constant_slots = 0;
            // The assembler lays out a `wmma`'s fragments itself.
            if (in_.opcode == Opcode::mma && !doubles && arguments.size() == operands.size()) {
                node.a_words = a_count;
                node.b_words = b_count;
            }
            node.passes = doubles ? b_count / 2 : 1 + std::min(b_count, 3U);
            if (ptx::is_float(in_.type)) node.flops = flops_of_lane(a_count);
        }
        return sums;
    }

    /// Each element of A meets 8 columns.
    unsigned flops_of_lane(unsigned a_words) const {
        return 2 * 8 * a_words * 32 / std::max(bits_in(in_.second_type), 16U);
    }

    /// Each word of 8-bit floats is widened to two. The sums start from zero, and C is added last.
    Words in_halves() {
        const Words a = each_word(b_, OpClass::logic, 2 * a_.size(), a_);
        const Words b = each_word(b_, OpClass::logic, 2 * b_words_.size(), b_words_);
        const Words sums = multiply(a, b, Words(d_words_, immediate(0)), b_words_.size() > 1 ? 2 : 1);
        return each_word(b_, in_.type == Type::f16 ? OpClass::half : OpClass::fp32, d_words_, sums, c_);
    }

    /// Each word of 4-bit integers is widened to two of bytes, with 15 operations for each.
    Words in_bytes() {
        const auto widened = [this](const Words& words) {
            Words bytes = each_word(b_, OpClass::shift, 2 * words.size(), words);
            for (unsigned step = 1; step < 15; ++step)
                bytes = each_word(b_, step % 2 == 0 ? OpClass::shift : OpClass::logic, bytes.size(), bytes);
            return bytes;
        };
        const Words a = widened(a_);
        return multiply(a, widened(b_words_), c_, 2);
    }

    /// The bits that differ are those of A and not B, and those of B and not A.
    Words by_complements() {
        const Words first = multiply(a_, each_word(b_, OpClass::logic, b_words_.size(), b_words_), c_);
        return multiply(each_word(b_, OpClass::logic, a_.size(), a_), b_words_, first);
    }

    /// Each lane fetches the rows and columns of its sums from other lanes, and multiplies them itself.
    Words in_plain_arithmetic() {
        if (!b_.card.tensor_cores) b_.note_emulated();
        const Type type = in_.second_type;
        const unsigned bits = bits_in(type), run = bits == 1 ? 1 : std::max(32 / bits, 1U);
        const unsigned rows = ptx::is_fourfold(in_) ? 2 : tiling_.row_registers,
                       columns = ptx::is_fourfold(in_) ? 4 : 2;
        const unsigned depth = in_.shape.k / (bits == 1 ? 32 : 1) / (in_.has(Flag::sparse) ? 2 : 1);
        const OpClass arithmetic = type == Type::f64 && b_.card.fp64 ? OpClass::fp64
                                   : ptx::is_float(type)             ? OpClass::fp32
                                                                     : OpClass::multiply;
        Words sums(rows * columns), lines(rows + columns);
        for (unsigned i = 0; i < sums.size(); ++i) sums[i] = c_[i * c_.size() / sums.size()];
        for (unsigned k = 0; k < depth; ++k) {
            for (unsigned i = 0; k % run == 0 && i < lines.size(); ++i) {
                const Words& fragment = i < rows ? a_ : b_words_;
                lines[i] = exchange(b_, fragment[(k * fragment.size() / depth + i) % fragment.size()]);
            }
            const Words factors = run == 1 ? lines : each_word(b_, OpClass::convert, lines.size(), lines);
            for (unsigned i = 0; i < sums.size(); ++i) {
                const Value sum = b_.temporary();
                b_.emit(arithmetic, {sum}, {factors[i / columns], factors[rows + i % columns], sums[i]})
                    .flops = ptx::is_float(type) ? 2 : 0;
                sums[i] = value(sum);
            }
        }
        if (in_.type != Type::f16) return sums;
        Words pairs;
        for (unsigned i = 0; i < sums.size(); i += 2)
            pairs.push_back(b_.compute(OpClass::convert, {sums[i], sums[i + 1]}));
        return pairs;
    }

    Builder& b_;
    const ptx::Instruction& in_;
    const ptx::Tiling& tiling_;
    const Words a_, b_words_, c_;
    const std::size_t d_words_;
};

void select_product(Builder& b) {
    const ptx::Tiling tiling = ptx::tiling_of(b.in());
    for (unsigned tile = 0; tile < tiling.tiles; ++tile) {
        copy_words(b, b.in().results.subspan(tiling.d.first_of(tile), tiling.d.count),
                   TileSelector(b, tiling, tile).select());
    }
}

/// MOVM, or two exchanges whose halves are then put together.
Argument transposed(Builder& b, Argument block) {
    if (b.card.tensor_cores) return b.compute(OpClass::shuffle, {block});
    b.note_emulated();
    const Argument first = exchange(b, block);
    return b.compute(OpClass::shift, {first, exchange(b, block)});
}

/// An `ldmatrix` has all its words in one operation. Without it, each further one is a load of its own.
void load_blocks(Builder& b, Halves address, std::int32_t offset, const Results& words, unsigned number) {
    emit_access(b, ptx::Space::shared, address, offset, b.card.tensor_cores ? words : Results{words[0]}, {},
                number)
        .size = block_line_size;
    if (b.card.tensor_cores) return;
    b.note_emulated();
    for (unsigned part = 1; part < words.size(); ++part) {
        Node& node = b.emit(OpClass::memory, {words[part]}, {value(words[0])});
        node.kept = true;
        node.access = b.placed().slot + number;
        node.part = part;
    }
}

/// A constant that the PTX adds to a fragment's address becomes an offset of each access, but for tf32 and
/// where the PTX names shared memory.
ptx::Operand base_of(const Builder& b) {
    ptx::Operand address = b.in().address;
    if (b.card.tensor_cores && b.in().type != Type::tf32 && b.in().space != ptx::Space::shared &&
        address.is_register() && b.facts[address.index].base >= 0) {
        address.value += b.facts[address.index].offset;
        address.index = b.facts[address.index].base;
    }
    return address;
}

/// The addresses of a `wmma`'s accesses, as ptxas works them out. It adds the lane's own offset to the base,
/// and then a multiple of the stride for each strip of rows, unless that is a constant. For tf32, it scales
/// an index for every access.
class FragmentAddresses {
public:
    explicit FragmentAddresses(Builder& b) : b_(b), in_(b.in()), base_(b.read(base_of(b))) {
        if (in_.space == ptx::Space::shared || b.card.address_bits == 32) base_.high = {};
        const std::size_t data =
            in_.opcode == Opcode::wmma_store ? ptx::fragment_registers(in_, ptx::Matrix::c) : 0;
        if (in_.sources.size() > data && !b.is_literal(data)) stride_ = b.source(data).low;
        const Argument lane = step(OpClass::logic, {}, 0);
        own_offset_ = step(OpClass::multiply,
                           {step(OpClass::shift, {lane}, 1), stride_, step(OpClass::logic, {lane}, 2)}, 3);
        if (in_.type != Type::tf32) {
            base_ = added(base_, own_offset_, 4);
        } else if (offset_of(in_.address) != 0) {
            base_ = added(base_, immediate(offset_of(in_.address)), 4);
        }
    }

    Halves of(const ptx::FragmentAccess& access) {
        constexpr unsigned first_scaling = 8;
        if (in_.type == Type::tf32) return scaled(own_offset_, first_scaling + access.word);
        if (!stride_.is_value() || access.strip == 0) return base_;
        const auto [found, fresh] = by_strip_.try_emplace(access.strip);
        if (fresh) found->second = scaled(stride_, first_scaling + access.strip);
        return found->second;
    }

private:
    /// Steps of one `number` and the same inputs are shared between instructions, and may leave a loop
    /// unless they are for `ldmatrix`.
    void emit_step(OpClass op_class, const Results& to, const Arguments& from, unsigned number) {
        Node& node = b_.emit(op_class, to, from);
        node.signature = mixed(static_cast<unsigned>(Opcode::wmma_load), number);
        node.from_sequence = !b_.card.tensor_cores || in_.space != ptx::Space::shared;
    }
    Argument step(OpClass op_class, const Arguments& from, unsigned number) {
        const Value result = b_.temporary();
        emit_step(op_class, {result}, from, number);
        return value(result);
    }

    Halves added(Halves base, Argument offset, unsigned number) {
        const Argument low = step(OpClass::integer, {base.low, offset}, number);
        return {low,
                base.high == Argument{} ? base.high : step(OpClass::integer, {base.high, low}, number + 1)};
    }

    Halves scaled(Argument index, unsigned number) {
        const Value low = b_.temporary(), high = base_.high == Argument{} ? 0 : b_.temporary();
        emit_step(OpClass::multiply, {low, high}, {index, base_.low, base_.high}, number);
        return {value(low), value(high)};
    }

    Builder& b_;
    const ptx::Instruction& in_;
    Halves base_;
    Argument stride_, own_offset_;
    std::map<unsigned, Halves> by_strip_;
};

/// So large that the scheduler takes it to overlap any other access from the same base.
constexpr std::uint8_t fragment_size = 0xff;

void load_fragment(Builder& b) {
    const ptx::Instruction& in = b.in();
    const ptx::FragmentPlan plan = ptx::plan_fragment(in);
    FragmentAddresses addresses(b);
    Words words(plan.words);
    for (unsigned n = 0; n < plan.operations(); ++n) {
        const ptx::FragmentAccess& access = plan.accesses[n * std::max(plan.per_ldmatrix, 1U)];
        Results loaded;
        for (unsigned i = 0; i < std::max(plan.per_ldmatrix, (plan.size + 3) / 4); ++i)
            loaded.push_back(b.temporary());
        if (plan.per_ldmatrix != 0) {
            load_blocks(b, addresses.of(access), offset_of(base_of(b)), loaded, n);
        } else {
            emit_access(b, in.space, addresses.of(access), offset_of(base_of(b)), loaded, {}, n).size =
                fragment_size;
        }
        for (unsigned i = 0; i < loaded.size(); ++i) {
            Argument& word = words[access.word + i];
            word = access.shift != 0 ? b.compute(OpClass::shift, {word, value(loaded[i])}) : value(loaded[i]);
            if (plan.transposes && plan.per_ldmatrix == 0) word = transposed(b, word);
        }
    }
    copy_words(b, in.results, words);
}

void store_fragment(Builder& b) {
    const ptx::Instruction& in = b.in();
    const ptx::FragmentPlan plan = ptx::plan_fragment(in);
    FragmentAddresses addresses(b);
    const Words words = words_of(b, in.sources);
    for (unsigned n = 0; n < plan.operations(); ++n) {
        const ptx::FragmentAccess& access = plan.accesses[n];
        Arguments data;
        for (unsigned i = 0; i < plan.size / 4; ++i)
            data.push_back(plan.transposes ? transposed(b, words[access.word]) : words[access.word + i]);
        Node& node = emit_access(b, in.space, addresses.of(access), offset_of(base_of(b)), {}, data, n);
        node.writes_memory = true;
        node.size = fragment_size;
    }
}

}  // namespace

void select_matrix(Builder& b) {
    const ptx::Instruction& in = b.in();
    switch (in.opcode) {
        case Opcode::ldmatrix:
            return load_blocks(b, b.read(in.address), offset_of(in.address), b.results(), 0);
        case Opcode::stmatrix: {
            if (!b.card.tensor_cores) b.note_emulated();
            Node& node = emit_access(b, ptx::Space::shared, b.read(in.address), offset_of(in.address), {},
                                     b.sources());
            node.writes_memory = true;
            node.size = block_line_size;
            return;
        }
        case Opcode::movmatrix: return b.copy(b.result(), transposed(b, b.source(0).low));
        case Opcode::wmma_load: return load_fragment(b);
        case Opcode::wmma_store: return store_fragment(b);
        default: select_product(b);
    }
}

}  // namespace heddle::isa::lowering
