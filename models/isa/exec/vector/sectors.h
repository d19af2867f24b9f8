// Included once for each host instruction set, inside its namespace; see handlers.h.
// How many distinct sectors an access touches, for RequestCounts. `first` is its first active lane's address.

/// Moves each value up by `Distance` lanes. The lowest lanes take the highest of `below`.
template <unsigned Distance, std::size_t... Lane>
Words moved_up(Words below, Words a, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(below, a, (Lane + width - Distance)...);
}
/// In each lane, the greatest value up to that lane.
template <unsigned Distance = 1>
Words running_maximum(Words a) {
    if constexpr (Distance == width) {
        return a;
    } else {
        return running_maximum<2 * Distance>(larger(a, moved_up<Distance>(Words{}, a, each_lane)));
    }
}

/// A short cut for addresses that never fall from lane to lane, as in the rows of a sparse matrix. It gives 0
/// for any others.
inline unsigned count_rising_sectors(const Engine& engine, const Spread& spread, std::uint32_t first) {
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    std::uint64_t rises = 0, falls = 0;
    Words so_far{};
    over_row_unrolled(engine, [&](unsigned i) {
        const Words own = (distances[i] + first % sector_bytes) / sector_bytes;
        const Words up_to_own = larger(running_maximum(own), splat(so_far[width - 1]));
        const Words before_own = moved_up<1>(so_far, up_to_own, each_lane);
        rises |= std::uint64_t{less(before_own, own)} << (i * width);
        falls |= std::uint64_t{less(own, before_own)} << (i * width);
        so_far = up_to_own;
    });
    return (falls & engine.lanes.bits()) == 0 ? 1 + std::popcount(rises) : 0;
}

/// A short cut for lanes that lie within 64 sectors: each sets its sector's bit. `first` is from the lowest
/// sector's start.
inline unsigned count_near_sectors(const Engine& engine, const Spread& spread, std::uint32_t first) {
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    Words low{}, high{};
    over_row_unrolled(engine, [&](unsigned i) {
        const Words sector = (distances[i] + first) / sector_bytes;
        low |= shift_left(splat(1), sector);
        high |= shift_left(splat(1), sector - 32);
    });
    const Wide pairs = zip(low, high);
    const Words bits = fold<bitwise_or, 2>(pairs.low | pairs.high);
    return std::popcount(((Longs)bits)[0]);
}

/// For each lane of a vector, all ones in that lane and those before it.
constexpr auto up_to_lane = [] {
    std::array<std::array<std::uint32_t, width>, width> table{};
    for (unsigned lane = 0; lane < width; ++lane) std::fill_n(table[lane].begin(), lane + 1, ~0U);
    return table;
}();

/// Compares each lane's sector with those of all the lanes before it, which takes no branch that depends on
/// them. An inactive lane has the first active one's.
inline unsigned count_scattered_sectors(Engine& engine, const Spread& spread, std::uint32_t first) {
    const std::int64_t from_lowest = (first + spread.least) % sector_bytes - std::int64_t{spread.least};
    if (from_lowest + spread.most < std::int64_t{64} * sector_bytes)
        return count_near_sectors(engine, spread, from_lowest);
    if (const unsigned count = spread.least == 0 ? count_rising_sectors(engine, spread, first) : 0;
        count != 0)
        return count;
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    const std::uint32_t* sectors = engine.staging.data();
    auto* row = reinterpret_cast<Words*>(engine.staging.data());
    over_row_unrolled(engine, [&](unsigned i) { row[i] = (distances[i] + first) / sector_bytes; });
    unsigned count = 0;
    over_row(engine, [&](unsigned i) {
        const Words own = row[i];
        Words nearest = ~Words{};
#pragma GCC unroll 16
        for (unsigned lane = 0; lane < width - 1; ++lane) {
            const auto not_later = read<Words>(reinterpret_cast<const std::byte*>(&up_to_lane), lane);
            nearest = smaller(nearest, (own ^ sectors[std::size_t{i} * width + lane]) | not_later);
        }
        for (const std::uint32_t* earlier = sectors; earlier != sectors + i * width; earlier += width) {
#pragma GCC unroll 16
            for (unsigned lane = 0; lane < width; ++lane) nearest = smaller(nearest, own ^ earlier[lane]);
        }
        count += width - std::popcount(equal(nearest, Words{}));
    });
    return count;
}

[[gnu::noinline, gnu::flatten]] inline unsigned count_sectors(Engine& engine, const Spread& spread,
                                                              Address first) {
    if (spread.stride == 0) return 1;
    if (spread.stride == Spread::irregular) return count_scattered_sectors(engine, spread, first);
    if (std::abs(spread.stride) >= std::int32_t{sector_bytes}) return engine.lanes.count();
    const std::uint64_t run = engine.lanes.bits() >> engine.lanes.lowest();
    if ((run & (run + 1)) != 0) return count_scattered_sectors(engine, spread, first);
    return (first + spread.most) / sector_bytes - (first + spread.least) / sector_bytes + 1;
}

/// The count is kept for as long as the lanes lie alike.
inline unsigned sectors_of(Engine& engine, Spread& spread, Address first) {
    std::uint8_t& known = spread.sectors[first % sector_bytes];
    if (known == 0) known = count_sectors(engine, spread, first);
    return known;
}
