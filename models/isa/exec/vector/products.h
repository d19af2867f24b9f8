// Included once for each host instruction set, inside its namespace; see handlers.h.
// Dense products of 16 rows whose values are of ordinary size. scalar/products.cpp states the arithmetic, and
// takes all the others.

constexpr unsigned tile_rows = 16, tile_columns = 8;
constexpr unsigned row_vectors = tile_columns / width;

/// The operands of one tile, for 32 lanes.
struct TileRows {
    const std::uint32_t* const* rows;  ///< A, B and C, as Engine::offered has them.
    unsigned first_lane, b_registers;

    const Words* row(unsigned number) const {
        return reinterpret_cast<const Words*>(rows[number] + first_lane);
    }
    const Words* a(unsigned along, unsigned half) const { return row(2 * along + half); }
    const Words* b(unsigned along) const { return row(2 * b_registers + along); }
    const Words* c(unsigned number) const { return row(3 * b_registers + number); }
};

/// C or D, row by row.
struct Sums {
    Words vectors[tile_rows * row_vectors];

    /// The registers of a lane's two neighbouring columns, in the upper or lower 8 rows.
    void set(unsigned half, unsigned i, Words even, Words odd) {
        const Wide pairs = zip(even, odd);
        vectors[2 * (half * group_vectors + i)] = pairs.low;
        vectors[2 * (half * group_vectors + i) + 1] = pairs.high;
    }
    Wide get(unsigned half, unsigned i) const {
        return unzip(vectors[2 * (half * group_vectors + i)], vectors[2 * (half * group_vectors + i) + 1]);
    }
};

inline void read_sums(const TileRows& tile, bool halves, Sums& sums) {
    for (unsigned half = 0; half < 2; ++half) {
        for (unsigned i = 0; i < group_vectors; ++i) {
            if (halves) {
                const Words pair = tile.c(half)[i];
                sums.set(half, i, (Words)f32_from_f16(pair), (Words)f32_from_f16(pair >> 16));
            } else {
                sums.set(half, i, tile.c(2 * half)[i], tile.c(2 * half + 1)[i]);
            }
        }
    }
}

/// One that rounds to zero has no sign.
inline Words half_sum(Words single) {
    const Words bits = f16_from_f32((Floats)single);
    return pick(bits == 0x8000, Words{}, bits);
}

inline void write_sums(Engine& engine, unsigned first_lane, bool halves, const Sums& sums) {
    const auto row = [&](unsigned number) {
        return reinterpret_cast<Words*>(&engine.product[number][first_lane]);
    };
    for (unsigned half = 0; half < 2; ++half) {
        for (unsigned i = 0; i < group_vectors; ++i) {
            const Wide pair = sums.get(half, i);
            if (halves) {
                row(half)[i] = half_sum(pair.low) | half_sum(pair.high) << 16;
            } else {
                row(2 * half)[i] = pair.low;
                row(2 * half + 1)[i] = pair.high;
            }
        }
    }
}

/// The elements of A and B, or something that is known of each. The order along k is the same in both.
template <unsigned Depth>
struct Factors {
    /// Register by register and element by element, each over the lanes.
    alignas(sizeof(Words)) float a[Depth / ptx::lanes_per_line][tile_rows * ptx::lanes_per_line];
    Floats b[Depth][row_vectors];

    Floats& a_vector(unsigned part, unsigned half, unsigned i) {
        return reinterpret_cast<Floats*>(a[part])[half * group_vectors + i];
    }
    float of_a(unsigned row, unsigned k) const {
        return a[k / ptx::lanes_per_line][row * ptx::lanes_per_line + k % ptx::lanes_per_line];
    }
};

/// Splits `Depth / 4 / Run` registers of each factor into their `Run` elements, from register `along` on.
template <unsigned Run, unsigned Depth, class ElementA, class ElementB>
void read_factors(const TileRows& tile, unsigned along, Factors<Depth>& factors, ElementA of_a,
                  ElementB of_b) {
    for (unsigned first = 0; first < Depth / ptx::lanes_per_line; first += Run, ++along) {
        for (unsigned half = 0; half < 2; ++half) {
            for (unsigned i = 0; i < group_vectors; ++i) {
#pragma GCC unroll 4
                for (unsigned n = 0; n < Run; ++n)
                    factors.a_vector(first + n, half, i) = of_a(tile.a(along, half)[i], n);
            }
        }
        // Four vectors hold `width` columns. Unzipping them twice parts the four lanes of each column.
        for (unsigned i = 0; i < row_vectors; ++i) {
            const Words* b = tile.b(along) + ptx::lanes_per_line * i;
            const Wide front = unzip(b[0], b[1]), back = unzip(b[2], b[3]);
            const Wide even = unzip(front.low, back.low), odd = unzip(front.high, back.high);
            const Words by_lane[] = {even.low, odd.low, even.high, odd.high};
            for (unsigned lane = 0; lane < ptx::lanes_per_line; ++lane) {
#pragma GCC unroll 4
                for (unsigned n = 0; n < Run; ++n)
                    factors.b[(first + n) * ptx::lanes_per_line + lane][i] = of_b(by_lane[lane], n);
            }
        }
    }
}

/// The power of two that a number's exponent stands for, which for a subnormal is `least`. 0 for a zero.
inline Floats power_of(Floats a, float least) {
    return a == 0.0F ? Floats{} : larger((Floats)((Words)a & 0x7f800000), constant<Floats>(least));
}

/// Whether it is neither zero nor between `1 / limit` and `limit`. NaN is not between.
inline Ints is_extreme(Floats a, float limit) {
    return ~((a == 0.0F) | ((magnitude(a) >= 1 / limit) & (magnitude(a) <= limit)));
}

/// Adds `Depth` products to each sum. Returns false, with the sums spoilt, if an f32 may not hold a step.
template <ptx::Type Factor, unsigned Depth>
[[gnu::noinline, gnu::flatten]] bool add_real_products(const TileRows& tile, unsigned along, bool in_halves,
                                                       Sums& sums) {
    constexpr float least = Factor == ptx::Type::f16 ? 0x1p-14F : 0x1p-126F;
    Ints extreme{};
    const auto element = [&extreme](Words word, unsigned n) {
        const Floats value = Factor == ptx::Type::f16    ? f32_from_f16(word >> (16 * n))
                             : Factor == ptx::Type::bf16 ? (Floats)(word >> (16 * n) << 16)
                                                         : (Floats)(word & 0xffffe000);
        extreme |= Factor == ptx::Type::f16 ? ~(magnitude(value) < 0x1p16F) : is_extreme(value, 0x1p48F);
        return value;
    };
    Factors<Depth> values, powers;
    read_factors<32 / bits_in(Factor)>(tile, along, values, element, element);
    for (const Words sum : sums.vectors) extreme |= is_extreme((Floats)sum, 0x1p100F);
    if (bits_of(extreme) != 0) return false;
    for (unsigned part = 0; part < Depth / ptx::lanes_per_line; ++part) {
        for (unsigned i = 0; i < 2 * group_vectors; ++i)
            powers.a_vector(part, 0, i) = power_of(values.a_vector(part, 0, i), least);
    }

    for (unsigned i = 0; i < row_vectors; ++i) {
        for (unsigned k = 0; k < Depth; ++k) powers.b[k][i] = power_of(values.b[k][i], least);
        for (unsigned row = 0; row < tile_rows; ++row) {
            Words& sum = sums.vectors[row * row_vectors + i];
            auto greatest =
                (Ints)larger(power_of((Floats)sum, in_halves ? 0x1p-14F : 0), constant<Floats>(0x1p-100F));
#pragma GCC unroll 16
            for (unsigned k = 0; k < Depth; ++k)
                greatest = larger(greatest, (Ints)(powers.b[k][i] * powers.of_a(row, k)));
            // Each term becomes a whole number of units, which are 25 bits below the greatest exponent.
            const auto unit = (Floats)(greatest - (25 << 23));
            const auto per_unit = (Floats)((254U << 23) - (Words)unit);
            Ints units{};
#pragma GCC unroll 16
            for (unsigned k = 0; k < Depth; ++k)
                units += __builtin_convertvector(values.b[k][i] * values.of_a(row, k) * per_unit, Ints);
            const Ints addend = __builtin_convertvector((Floats)sum * per_unit, Ints);
            const auto rounded = [&](unsigned half) {
                const Doubles exact = to_doubles(units, half) + to_doubles(addend, half);
                return in_halves ? to_odd_single(exact) : cut_to_single(exact);
            };
            sum = (Words)(from_doubles<Floats>(rounded(0), rounded(1)) * unit);
        }
    }
    return true;
}

template <ptx::Type Factor>
bool multiply_reals(const ptx::Instruction& in, const TileRows& tile, Engine& engine) {
    constexpr unsigned per_register = ptx::lanes_per_line * 32 / bits_in(Factor);
    const bool in_halves = in.type == ptx::Type::f16;
    Sums sums;
    read_sums(tile, in_halves, sums);
    if (tile.b_registers == 2 && (Factor != ptx::Type::tf32 || in.opcode == ptx::Opcode::mma)) {
        if (!add_real_products<Factor, 2 * per_register>(tile, 0, in_halves, sums)) return false;
    } else {
        for (unsigned along = 0; along < tile.b_registers; ++along) {
            if (!add_real_products<Factor, per_register>(tile, along, in_halves, sums)) return false;
        }
    }
    write_sums(engine, tile.first_lane, in_halves, sums);
    return true;
}

/// Two neighbouring 8-bit floats, from the low half of a word, as a pair of f16.
inline Words widen_pair(Words bytes, ptx::Type type) {
    const Words pair = (bytes & 0xff) << 8 | (bytes & 0xff00) << 16;
    if (type == ptx::Type::e5m2) return pair;
    // Moved down by a bit, an e4m3 is an f16 whose exponent has 8 more of bias. Its NaN is all ones.
    const auto widen = [](Words half) {
        const Words size = half & 0x7f00;
        const Words value = f16_from_f32(f32_from_f16(size >> 1) * 0x1p8F) | (half & 0x8000);
        return pick(size == 0x7f00, splat(0x7fff), value);
    };
    return widen(pair) | widen(pair >> 16) << 16;
}

/// Each turn is a product of f16, to which two of each register's four bytes go.
[[gnu::noinline, gnu::flatten]] inline bool multiply_8bit_floats(const ptx::Instruction& in,
                                                                 const TileRows& tile, Engine& engine) {
    const bool in_halves = in.type == ptx::Type::f16;
    Words widened[6][group_vectors];
    const std::uint32_t* rows[6];
    for (unsigned n = 0; n < 6; ++n) rows[n] = reinterpret_cast<const std::uint32_t*>(widened[n]);
    Sums sums{};
    for (unsigned turn = 0; turn < tile.b_registers; ++turn) {
        for (unsigned n = 0; n < 6; ++n) {
            const bool of_a = n < 4;
            const unsigned place = of_a ? n / 2 : n - 4;
            const unsigned along = tile.b_registers == 2 ? place : 0,
                           pair = tile.b_registers == 2 ? turn : place;
            const Words* bytes = of_a ? tile.a(along, n % 2) : tile.b(along);
            for (unsigned i = 0; i < group_vectors; ++i)
                widened[n][i] = widen_pair(bytes[i] >> (16 * pair), of_a ? in.second_type : in.third_type);
        }
        if (!add_real_products<ptx::Type::f16, 16>({rows, 0, 2}, 0, in_halves, sums)) return false;
        if (!in_halves) continue;
        for (Words& sum : sums.vectors) sum = (Words)f32_from_f16(half_sum(sum));
    }
    Sums addends;
    read_sums(tile, in_halves, addends);
    for (unsigned i = 0; i < tile_rows * row_vectors; ++i) {
        if (bits_of(is_extreme((Floats)addends.vectors[i], 0x1p100F)) != 0) return false;
        sums.vectors[i] = (Words)((Floats)sums.vectors[i] + (Floats)addends.vectors[i]);
    }
    write_sums(engine, tile.first_lane, in_halves, sums);
    return true;
}

/// An f32 holds the sum of 16 products of bytes exactly.
[[gnu::noinline, gnu::flatten]] inline bool multiply_bytes(const ptx::Instruction& in, const TileRows& tile,
                                                           Engine& engine) {
    constexpr unsigned depth = 16;
    const auto byte_of = [](ptx::Type type) {
        return [mask = type == ptx::Type::s8 ? -1 : 0xff](Words word, unsigned n) {
            return f32_from_s32((Ints)(word << (24 - 8 * n)) >> 24 & mask);
        };
    };
    Sums sums;
    read_sums(tile, false, sums);
    for (unsigned along = 0; along < tile.b_registers; ++along) {
        Factors<depth> values;
        read_factors<4>(tile, along, values, byte_of(in.second_type), byte_of(in.third_type));
        for (unsigned i = 0; i < tile_rows * row_vectors; ++i) {
            Floats sum{};
#pragma GCC unroll 16
            for (unsigned k = 0; k < depth; ++k)
                sum += values.b[k][i % row_vectors] * values.of_a(i / row_vectors, k);
            // Only a sum near the limits can saturate.
            if (in.has(ptx::Flag::satfinite) && bits_of((Ints)(sums.vectors[i] + (1U << 30)) < 0) != 0)
                return false;
            sums.vectors[i] += (Words) __builtin_convertvector(sum, Ints);
        }
    }
    write_sums(engine, tile.first_lane, false, sums);
    return true;
}

inline bool multiply_quickly(const ptx::Instruction& in, Engine& engine, unsigned first_lane) {
    using ptx::Type;
    if (in.shape.m * in.shape.n < tile_rows * tile_columns || in.has(ptx::Flag::sparse) ||
        in.type != in.fourth_type || (in.has(ptx::Flag::satfinite) && in.type != Type::s32)) {
        return false;
    }
    const TileRows tile{engine.offered.data(), first_lane,
                        in.shape.k * bits_in(in.second_type) / (32 * ptx::lanes_per_line)};
    switch (in.second_type) {
        case Type::f16: return multiply_reals<Type::f16>(in, tile, engine);
        case Type::bf16: return multiply_reals<Type::bf16>(in, tile, engine);
        case Type::tf32: return multiply_reals<Type::tf32>(in, tile, engine);
        case Type::e4m3:
        case Type::e5m2: return multiply_8bit_floats(in, tile, engine);
        case Type::s8:
        case Type::u8: return multiply_bytes(in, tile, engine);
        default: return false;
    }
}

inline const Op* multiply_matrices(const Op* op, Engine& engine) {
    const ptx::Instruction& in = engine.instruction(*op);
    for_each_matrix_warp(engine, [&](unsigned first) {
        if (!multiply_quickly(in, engine, first)) multiply_tile(in, engine, first);
    });
    return op + 1;
}
