// Included once for each host instruction set, inside its namespace; see handlers.h.
// Rows as vectors, and the loops that apply a function to them.

/// Those of 32 lanes. A row has this many, or twice as many.
constexpr unsigned group_vectors = 32 / width;
constexpr auto each_lane = std::make_index_sequence<width>();

inline Words splat(std::uint32_t value) { return Words{} + value; }

template <std::size_t... Lane>
constexpr Words lane_numbers(std::index_sequence<Lane...> /*lanes*/) {
    return Words{Lane...};
}
template <unsigned Half, std::size_t... Lane>
Words interleave(Words a, Words b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (Half * width / 2 + Lane / 2 + Lane % 2 * width)...);
}
template <unsigned Odd, std::size_t... Lane>
Words alternate(Words a, Words b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * Lane + Odd)...);
}
/// From two rows to pairs of words as they lie in memory, and back.
inline Wide zip(Words a, Words b) { return {interleave<0>(a, b, each_lane), interleave<1>(a, b, each_lane)}; }
inline Wide unzip(Words a, Words b) { return {alternate<0>(a, b, each_lane), alternate<1>(a, b, each_lane)}; }

template <unsigned Distance, class Value, std::size_t... Lane>
Value swapped(Value a, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, a, (Lane ^ Distance)...);
}
/// Combines the lanes of a vector that are a multiple of `Kept` apart. Each then has its group's result.
template <auto Function, unsigned Kept = 1, unsigned Distance = width / 2, class Value>
Value fold(Value a) {
    if constexpr (Distance < Kept) {
        return a;
    } else {
        return fold<Function, Kept, Distance / 2>(Function(a, swapped<Distance>(a, each_lane)));
    }
}

template <class Value>
Value read(const std::byte* place, std::size_t index = 0) {
    Value value;
    std::memcpy(&value, place + index * sizeof(Value), sizeof(Value));
    return value;
}
template <class Value>
void write(std::byte* place, std::size_t index, Value value) {
    std::memcpy(place + index * sizeof(Value), &value, sizeof(Value));
}

inline Words* vectors(const Engine& engine, Ref ref) { return reinterpret_cast<Words*>(engine.at(ref)); }

/// Calls `body` with the index of each vector of the first 32 lanes.
template <class Body>
[[gnu::always_inline]] inline void over_group(Body body) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < group_vectors; ++i) body(i);
}

/// The same for each vector of a row.
template <class Body>
[[gnu::always_inline]] inline void over_row(const Engine& engine, Body body) {
    const unsigned count = engine.row_bytes / sizeof(Words);
    unsigned i = 0;
    do body(i);
    while (++i < count);
}

/// The same, unrolled, for the few loops that are worth the time that this takes to compile.
template <class Body>
[[gnu::always_inline]] inline void over_row_unrolled(const Engine& engine, Body body) {
    over_group(body);
    if (engine.row_bytes == group_vectors * sizeof(Words)) [[likely]] {
        return;
    }
    for (unsigned i = group_vectors; i < 2 * group_vectors; ++i) body(i);
}

/// Calls `body` with each lane, lowest first.
template <class Body>
[[gnu::always_inline]] inline void over_lanes(LaneMask lanes, Body body) {
    if (lanes == LaneMask::first(32)) {
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < 32; ++lane) body(lane);
    } else {
        for (const std::size_t lane : lanes) body(lane);
    }
}

/// A row that an op writes. If the op merges, the inactive lanes keep what they have.
class Result {
public:
    Result(const Op& op, const Engine& engine, unsigned number)
        : row_(vectors(engine, op.results[number])),
          lanes_(engine.lanes),
          merges_(engine.partial && op.merges) {}

    void set(unsigned i, Words value) const { row_[i] = merges_ ? pick(lanes_, i, value, row_[i]) : value; }

private:
    Words* row_;
    LaneMask lanes_;
    bool merges_;
};

template <class Value>
constexpr unsigned rows_of = sizeof(Value) / sizeof(Words);

/// One source of an op, read as vectors of `Value`, which is Wide or has the size of Words.
template <class Value>
struct Source {
    Source(const Engine& engine, const Ref* refs)
        : low(vectors(engine, refs[0])), high(rows_of<Value> == 2 ? vectors(engine, refs[1]) : nullptr) {}

    Value operator[](unsigned i) const {
        if constexpr (rows_of<Value> == 2) {
            return {low[i], high[i]};
        } else {
            return (Value)low[i];
        }
    }

    const Words *low, *high;
};

template <auto Function, class Signature = decltype(Function)>
struct Lanewise;

/// Applies `Function` to an op's sources. Its parameters say how those are laid out.
template <auto Function, class Value, class... Parameters>
struct Lanewise<Function, Value (*)(Parameters...)> {
    static constexpr bool is_wide = rows_of<Value> == 2;

    /// Gives a function from a vector's index to its value.
    static auto of(const Op& op, const Engine& engine) {
        return of(op, engine, std::index_sequence_for<Parameters...>());
    }

private:
    static constexpr unsigned place_of(std::size_t parameter) {
        constexpr unsigned rows[] = {rows_of<Parameters>...};
        unsigned place = 0;
        for (std::size_t i = 0; i < parameter; ++i) place += rows[i];
        return place;
    }
    template <std::size_t... N>
    static auto of(const Op& op, const Engine& engine, std::index_sequence<N...> /*each*/) {
        return of(
            Source<Parameters>(engine, &op.sources[std::integral_constant<unsigned, place_of(N)>()])...);
    }
    static auto of(Source<Parameters>... sources) {
        return [=](unsigned i) { return Function(sources[i]...); };
    }
};

template <auto Function>
[[gnu::flatten]] const Op* compute(const Op* op, Engine& engine) {
    const auto value_at = Lanewise<Function>::of(*op, engine);
    const Result low(*op, engine, 0), high(*op, engine, 1);
    over_row(engine, [&](unsigned i) {
        const auto value = value_at(i);
        if constexpr (Lanewise<Function>::is_wide) {
            low.set(i, value.low);
            high.set(i, value.high);
        } else {
            low.set(i, (Words)value);
        }
    });
    return op + 1;
}

/// The same for a row of 32 lanes, when nothing is to be merged.
template <auto Function>
void compute_in_line(const Op& op, const Engine& engine) {
    const auto value_at = Lanewise<Function>::of(op, engine);
    Words *low = vectors(engine, op.results[0]), *high = vectors(engine, op.results[1]);
    over_group([&](unsigned i) {
        const auto value = value_at(i);
        if constexpr (Lanewise<Function>::is_wide) {
            low[i] = value.low;
            high[i] = value.high;
        } else {
            low[i] = (Words)value;
        }
    });
}

template <auto Function>
[[gnu::flatten]] const Op* compare(const Op* op, Engine& engine) {
    const auto holds_at = Lanewise<Function>::of(*op, engine);
    std::uint64_t bits = 0;
    over_row(engine, [&](unsigned i) { bits |= std::uint64_t{holds_at(i)} << (i * width); });
    engine.set_predicate(op->results[0], LaneMask(op->inverted ? ~bits : bits));
    return op + 1;
}

/// The same for a row of 32 lanes.
template <auto Function>
void compare_in_line(const Op& op, const Engine& engine) {
    const auto holds_at = Lanewise<Function>::of(op, engine);
    std::uint64_t bits = 0;
    over_group([&](unsigned i) { bits |= holds_at(i) << (i * width); });
    engine.set_predicate(op.results[0], LaneMask(op.inverted ? ~bits : bits));
}

/// Sources: the rows for true and for false, then the predicate.
[[gnu::flatten]] inline const Op* select(const Op* op, Engine& engine) {
    const Result result(*op, engine, 0);
    const Words *a = vectors(engine, op->sources[0]), *b = vectors(engine, op->sources[1]);
    const LaneMask chosen = engine.predicate(op->sources[2], op->inverted);
    over_row(engine, [&](unsigned i) { result.set(i, pick(chosen, i, a[i], b[i])); });
    return op + 1;
}
