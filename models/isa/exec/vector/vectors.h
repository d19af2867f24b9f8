// Included once for each host instruction set, inside its namespace; see handlers.h.
// The compiler's vector types, which have C++'s operators. What they lack comes from Highway.

namespace hn = hwy::HWY_NAMESPACE;

constexpr unsigned width = HWY_LANES(std::uint32_t);
using Words = std::uint32_t __attribute__((vector_size(4 * width)));
using Ints = std::int32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));
using Longs = std::uint64_t __attribute__((vector_size(4 * width)));
using Doubles = double __attribute__((vector_size(4 * width)));

template <class Value>
using ElementOf = std::remove_reference_t<decltype(Value{}[0])>;
/// Highway's name for a whole vector of those elements, and for half of one.
template <class Value>
using Whole = hn::ScalableTag<ElementOf<Value>>;
template <class Value>
using Half = hn::Half<Whole<Value>>;

template <class Value>
hn::Vec<Whole<Value>> to_highway(Value a) {
    return __builtin_bit_cast(hn::Vec<Whole<Value>>, a);
}
template <class Value, class Vector>
Value from_highway(Vector a) {
    return __builtin_bit_cast(Value, a);
}

/// A bit for each lane in which a comparison of two `Value`s holds.
template <class Value>
unsigned bits_of(hn::Mask<Whole<Value>> mask) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(Whole<Value>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
}
/// The same for the result of C++'s operators, which on AVX-512 takes two more instructions.
inline unsigned bits_of(Ints mask) { return bits_of<Ints>(hn::MaskFromVec(to_highway(mask))); }

template <class Value>
unsigned equal(Value a, Value b) {
    return bits_of<Value>(hn::Eq(to_highway(a), to_highway(b)));
}
template <class Value>
unsigned less(Value a, Value b) {
    return bits_of<Value>(hn::Lt(to_highway(a), to_highway(b)));
}
template <class Value>
unsigned less_equal(Value a, Value b) {
    return bits_of<Value>(hn::Le(to_highway(a), to_highway(b)));
}
template <class Value>
unsigned ordered(Value a, Value b) {
    return equal(a, a) & equal(b, b);
}
template <class Value>
unsigned unequal(Value a, Value b) {
    return less(a, b) | less(b, a);
}
inline bool any(Words a) { return !hn::AllTrue(Whole<Words>(), hn::Eq(to_highway(a), to_highway(Words{}))); }
template <class Value>
bool any_nan(Value a) {
    return !hn::AllFalse(Whole<Value>(), hn::IsNaN(to_highway(a)));
}

/// Which lanes of a row's `index`th vector are in `lanes`.
inline hn::Mask<Whole<Words>> mask_of(LaneMask lanes, unsigned index) {
    const std::uint64_t bits = lanes.bits() >> (index * width);
    return hn::LoadMaskBits(Whole<Words>(), reinterpret_cast<const std::uint8_t*>(&bits));
}
/// `a` in those lanes, and `b` in the others.
inline Words pick(LaneMask lanes, unsigned index, Words a, Words b) {
    return from_highway<Words>(hn::IfThenElse(mask_of(lanes, index), to_highway(a), to_highway(b)));
}
inline Words pick(Ints mask, Words a, Words b) { return mask ? a : b; }

/// Whether the host can read and write some lanes of a vector without touching the others' memory.
constexpr bool has_masked_accesses = !HWY_MEM_OPS_MIGHT_FAULT;
inline Words read_lanes(LaneMask lanes, unsigned index, const std::byte* row) {
    const auto* words = reinterpret_cast<const std::uint32_t*>(row) + index * width;
    return from_highway<Words>(hn::MaskedLoad(mask_of(lanes, index), Whole<Words>(), words));
}
inline void write_lanes(LaneMask lanes, unsigned index, std::byte* row, Words a) {
    auto* words = reinterpret_cast<std::uint32_t*>(row) + index * width;
    hn::BlendedStore(to_highway(a), mask_of(lanes, index), Whole<Words>(), words);
}

/// PTX shifts by any count, and so do AVX2 and AVX-512.
inline Words cleared_by_large(Words count, Words shifted) {
    return HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 ? shifted : pick(count < 32, shifted, Words{});
}
inline Words shift_left(Words a, Words n) {
    return cleared_by_large(n, from_highway<Words>(to_highway(a) << to_highway(n)));
}
inline Words shift_right(Words a, Words n) {
    return cleared_by_large(n, from_highway<Words>(to_highway(a) >> to_highway(n)));
}

/// 64-bit values, by halves.
struct Wide {
    Words low, high;
};

/// `Value` is Ints or Words.
template <class Value>
Wide multiply_wide(Value a, Value b) {
    const auto of_even = [](Longs x, Longs y) {
        return from_highway<Longs>(hn::MulEven(to_highway((Value)x), to_highway((Value)y)));
    };
    const auto join = [](Longs even, Longs odd) {
        return from_highway<Words>(hn::OddEven(to_highway((Words)odd), to_highway((Words)even)));
    };
    const Longs even = of_even((Longs)a, (Longs)b), odd = of_even((Longs)a >> 32, (Longs)b >> 32);
    return {join(even, odd << 32), join(even >> 32, odd)};
}

/// Rounds once, which Highway's MulAdd does only on a host that has the instruction.
template <class Value>
Value fused(Value a, Value b, Value c) {
    if (HWY_NATIVE_FMA) return from_highway<Value>(hn::MulAdd(to_highway(a), to_highway(b), to_highway(c)));
    for (unsigned i = 0; i < sizeof a / sizeof a[0]; ++i) a[i] = std::fma(a[i], b[i], c[i]);
    return a;
}
template <class Value>
Value root(Value a) {
    return from_highway<Value>(hn::Sqrt(to_highway(a)));
}

/// The lower or the upper half of Ints or Floats.
template <class Value>
Doubles to_doubles(Value a, unsigned half) {
    const auto part =
        half == 0 ? hn::LowerHalf(Half<Value>(), to_highway(a)) : hn::UpperHalf(Half<Value>(), to_highway(a));
    return from_highway<Doubles>(hn::PromoteTo(Whole<Doubles>(), part));
}
/// To Floats, or to Ints by truncating.
template <class Value>
Value from_doubles(Doubles low, Doubles high) {
    return from_highway<Value>(hn::Combine(Whole<Value>(), hn::DemoteTo(Half<Value>(), to_highway(high)),
                                           hn::DemoteTo(Half<Value>(), to_highway(low))));
}
inline Longs to_longs(const std::int32_t* values) {
    return from_highway<Longs>(
        hn::PromoteTo(hn::ScalableTag<std::int64_t>(), hn::Load(Half<Ints>(), values)));
}
