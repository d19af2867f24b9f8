#include <fmt/format.h>

#include "heddle/models/isa/exec/scalar/handlers.h"
#include "heddle/models/isa/exec/scalar/numbers.h"
#include "heddle/models/isa/ptx/matrices.h"

// The tensor cores' arithmetic, for every form and every value. vector/products.h has the common cases again,
// for speed. PTX leaves the rounding open; this is what an H100 does, bit for bit.
namespace heddle::isa::exec {
namespace {

using ptx::Flag;
using ptx::lanes_per_line;
using ptx::Type;

/// A product is not normalised: its exponent is the sum of its factors'.
struct Term {
    double value = 0;
    int exponent = 0;

    Term() = default;
    Term(double number, Type type)
        : value(number),
          exponent(std::isfinite(number) && number != 0 ? std::max(std::ilogb(number), least_exponent(type))
                                                        : 0) {}
    Term& operator*=(const Term& other) {
        value *= other.value;
        exponent += other.exponent;
        return *this;
    }
};

/// The adder aligns all its terms to the greatest exponent, and cuts each off 25 bits below that. It adds
/// them exactly, and then rounds once: towards zero for an f32, and to nearest for an f16.
double aligned_sum(std::span<const Term> terms, Type type) {
    constexpr int kept_bits = 25, least_alignment = -133;
    int greatest = least_alignment;
    for (const Term& term : terms) {
        if (term.value != 0) greatest = std::max(greatest, term.exponent);
    }
    const double unit = std::ldexp(1.0, greatest - kept_bits);
    double sum = 0;
    for (const Term& term : terms) sum += std::trunc(term.value / unit) * unit;
    if (std::fabs(sum) >= 0x1p128) return sum * INFINITY;
    const auto rounding = type == Type::f16 ? ptx::Rounding::rn : ptx::Rounding::rz;
    return real_value(real_bits(sum, type, rounding), type) + 0.0;  // A zero has no sign.
}

/// One tile's operands, for 32 lanes.
class Tile {
public:
    Tile(const ptx::Instruction& in, Engine& engine, unsigned first)
        : in_(in),
          engine_(engine),
          tiling_(ptx::tiling_of(in)),
          first_(first),
          bits_(bits_in(in.second_type)),
          run_(std::max(32 / bits_, 1U)),
          b_row_(tiling_.a.count * size_of_register()),
          c_row_(b_row_ + tiling_.b.count * size_of_register()) {}

    void multiply() {
        const unsigned count = ptx::is_fourfold(in_) ? 8 : 2 * tiling_.row_registers;
        if (!ptx::is_fourfold(in_)) read_factors();
        for (unsigned lane = 0; lane < ptx::matrix_lanes; ++lane) {
            for (unsigned i = 0; i < count; ++i) set_result(lane, i, result(lane, i));
        }
    }

private:
    static constexpr unsigned lines = ptx::lines_per_register, greatest_depth = 256;

    /// The bits of an element of A, and of the one in B that it meets.
    struct Factors {
        std::uint64_t a, b;
    };

    unsigned size_of_register() const { return bits_ == 64 ? 2 : 1; }

    /// Element `index` of a lane's part of the fragment that starts at `row`.
    std::uint64_t element(unsigned row, unsigned lane, unsigned index, unsigned bits) const {
        const auto word = [&](unsigned n) -> std::uint64_t {
            return engine_.offered[row + n][first_ + lane];
        };
        if (bits == 64) return word(2 * index + 1) << 32 | word(2 * index);
        return word(index * bits / 32) >> (index * bits % 32) & low_bits(bits);
    }
    std::uint64_t addend(unsigned lane, unsigned index) const {
        return element(c_row_, lane, index, bits_in(in_.fourth_type));
    }
    void set_result(unsigned lane, unsigned index, std::uint64_t value) {
        const unsigned bits = bits_in(in_.type), row = index * bits / 32;
        std::uint32_t& word = engine_.product[row][first_ + lane];
        word = bits == 16 && index % 2 == 1 ? word | value << 16 : value;
        if (bits == 64) engine_.product[row + 1][first_ + lane] = value >> 32;
    }

    /// Element `k` of a line, whose group's first lane is `lane`. Its registers are `step` apart.
    std::uint64_t along_line(unsigned row, unsigned lane, unsigned first, unsigned step, unsigned k) const {
        const unsigned number = first + k / (lanes_per_line * run_) * step;
        return element(row, lane + k / run_ % lanes_per_line, number * run_ + k % run_, bits_);
    }

    /// Where the `stored`th element of a sparse row lies in the whole row. Each 4 bits of metadata name two
    /// quarters of a chunk. A quarter is half a tf32, two 4-bit elements, or else one element.
    unsigned sparse_position(unsigned lane, unsigned half, unsigned stored) const {
        const unsigned quarter_bits = std::clamp(bits_, 8U, 16U), quarter = stored * bits_ / quarter_bits;
        const unsigned chunk = quarter / 2, lanes = in_.shape.k * bits_ / quarter_bits / 16;
        const unsigned first =
            lane + static_cast<unsigned>(in_.sources.back().value) * lanes % lanes_per_line;
        // Of wider elements a lane describes 4 chunks of both its rows, and of narrower ones 8 of one.
        const unsigned holder = bits_ >= 16 ? chunk / 4 : chunk / 8 * 2 + half;
        const unsigned place = bits_ >= 16 ? half * 4 + chunk % 4 : chunk % 8;
        const auto chosen = element(c_row_ + tiling_.c.count, first + holder, 2 * place + quarter % 2, 2);
        return ((4 * chunk + chosen) * quarter_bits + stored * bits_ % quarter_bits) / bits_;
    }

    void read_factors() {
        for (unsigned line = 0; line < lines; ++line) {
            const unsigned group = line * lanes_per_line;
            for (unsigned k = 0; k < in_.shape.k; ++k) b_[line][k] = along_line(b_row_, group, 0, 1, k);
            for (unsigned half = 0; half < tiling_.row_registers; ++half) {
                for (unsigned k = 0; k < depth(); ++k) {
                    a_[half][line][k] = along_line(0, group, half, tiling_.row_registers, k);
                    positions_[half][line][k] = in_.has(Flag::sparse) ? sparse_position(group, half, k) : k;
                }
            }
        }
    }

    /// The `k`th pair of factors of element `index` of a lane's results.
    Factors factors(unsigned lane, unsigned index, unsigned k) const {
        const unsigned line = lane / lanes_per_line, half = index / 2;
        const unsigned column = 2 * (lane % lanes_per_line) + index % 2;
        return {a_[half][line][k], b_[column][positions_[half][line][k]]};
    }
    unsigned depth() const { return in_.has(Flag::sparse) ? in_.shape.k / 2 : in_.shape.k; }

    std::uint64_t result(unsigned lane, unsigned index) const {
        if (ptx::is_fourfold(in_)) return fourfold_result(lane, index);
        if (in_.type == Type::s32) return integer_sum(lane, index);
        return in_.type == Type::f64 ? double_sum(lane, index) : real_sum(lane, index);
    }

    std::uint64_t integer_sum(unsigned lane, unsigned index) const {
        const auto number = [this](std::uint64_t bits, Type type) {
            return extended(bits, bits_, type == Type::s8 || type == Type::s4);
        };
        Integer sum = extended(addend(lane, index), Type::s32);
        for (unsigned k = 0; k < depth(); ++k) {
            const auto [a, b] = factors(lane, index, k);
            sum +=
                in_.mode == ptx::Mode::xor_ ? a ^ b : number(a, in_.second_type) * number(b, in_.third_type);
        }
        return static_cast<std::uint32_t>(in_.has(Flag::satfinite) ? saturated(sum, 32, true) : sum);
    }

    /// A chain of fused multiply-adds, in the host's rounding mode.
    std::uint64_t double_sum(unsigned lane, unsigned index) const {
        std::uint64_t sum = addend(lane, index);
        for (unsigned k = 0; k < depth(); ++k) {
            const auto [a, b] = factors(lane, index, k);
            const double next = std::fma(as_f64(a), as_f64(b), as_f64(sum));
            const auto is_nan = [](std::uint64_t bits) { return std::isnan(as_f64(bits)); };
            const std::uint64_t nan = is_nan(b) ? b : is_nan(sum) ? sum : is_nan(a) ? a : nan_f64;
            sum = std::isnan(next) ? nan | quiet_f64 : std::bit_cast<std::uint64_t>(next);
        }
        return sum;
    }

    /// The 8-bit floats are widened to f16. Their products are summed in two turns, of two from each four,
    /// and C is then added by an ordinary addition.
    std::uint64_t real_sum(unsigned lane, unsigned index) const {
        const bool bytes = bits_ == 8;
        const Type sum_type = in_.type == in_.fourth_type ? in_.type : Type::f32;
        const unsigned sums = bytes ? depth() / 16 : tiling_.sums;
        const double c = real_value(addend(lane, index), in_.fourth_type);
        const auto term = [bytes](std::uint64_t bits, Type type) {
            return Term(real_value(bits, type), bytes ? Type::f16 : type);
        };
        double sum = bytes ? 0 : c;
        for (unsigned turn = 0; turn < sums; ++turn) {
            std::array<Term, 17> terms{Term(sum, sum_type)};
            unsigned count = 1;
            for (unsigned k = 0; k < depth(); ++k) {
                if ((bytes ? k / 2 % sums : k * sums / depth()) != turn) continue;
                const auto [a, b] = factors(lane, index, k);
                terms[count++] = term(a, in_.second_type) *= term(b, in_.third_type);
            }
            sum = aligned_sum(std::span(terms).first(count), sum_type);
        }
        return real_bits(bytes ? sum + c : sum, in_.type, ptx::Rounding::rn, false, in_.has(Flag::satfinite));
    }

    /// Later cards have no such operation, and make it of f32 multiply-adds. Lanes 4n to 4n + 3 hold the
    /// first four lines of product n, and those 16 further on the rest.
    std::uint64_t fourfold_result(unsigned lane, unsigned index) const {
        const unsigned quad = lane & 12, upper = lane / 16 * 4;
        const auto lane_of = [quad](unsigned line, unsigned within) {
            return quad + line / 4 * 16 + within % 4;
        };
        const auto factor = [&](unsigned row, bool by_lines, unsigned line, unsigned k) {
            const auto bits = element(row, lane_of(line, by_lines ? line : k), by_lines ? k : line % 4, 16);
            return static_cast<float>(real_value(bits, Type::f16));
        };
        const bool singles = in_.type == Type::f32;
        const unsigned row = upper + (singles ? (lane & 1) + (index & 2) : lane % 4);
        const unsigned column = singles ? (index & 5) + (lane & 2) : index;
        const auto product = [&](unsigned k) {
            return factor(0, !in_.has(Flag::transposed), row, k) *
                   factor(b_row_, in_.has(Flag::transposed_b), column, k);
        };
        const auto c = static_cast<float>(
            real_value(in_.fourth_type == in_.type ? addend(lane, index) : addend(lane_of(row, row), column),
                       in_.fourth_type));
        if (singles) return result_bits(0.0F + product(0) + product(1) + product(2) + product(3) + c);
        return real_bits(c + (product(0) + product(1)) + (product(2) + product(3)), Type::f16);
    }

    const ptx::Instruction& in_;
    Engine& engine_;
    const ptx::Tiling tiling_;
    const unsigned first_;
    const unsigned bits_, run_;     ///< Of a factor, and how many of them a register holds.
    const unsigned b_row_, c_row_;  ///< In Engine::offered.
    // By the half of the rows, the row or column, and k. A position is that of the element of B that is met.
    std::uint64_t a_[2][lines][greatest_depth], b_[lines][greatest_depth];
    std::uint8_t positions_[2][lines][greatest_depth];
};

}  // namespace

const Op* require_whole_warp(const Op* op, Engine& engine) {
    for (const unsigned first : {0U, ptx::matrix_lanes}) {
        const auto present = static_cast<std::uint32_t>(engine.lanes.bits() >> first);
        if (present == 0 || present == ~0U) continue;
        engine.fail(
            Fault::Kind::illegal_instruction, op->instruction, first + std::countr_zero(present),
            fmt::format("a matrix instruction needs all 32 lanes of its warp, and has only {:#x}", present));
    }
    return op + 1;
}

void multiply_tile(const ptx::Instruction& in, Engine& engine, unsigned first) {
    Tile(in, engine, first).multiply();
}

}  // namespace heddle::isa::exec
