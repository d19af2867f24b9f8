// Included once for each host instruction set, inside its namespace; see handlers.h.
// How far apart the lanes of an access lie.

/// The active lanes' indices, and the upper halves of their bases, beside those of the first.
template <ptx::Space Space = ptx::Space::generic>
class Indices {
public:
    Indices(const Op& op, const Engine& engine)
        : lanes_(engine.lanes),
          indices_(vectors(engine, op.sources[address_index])),
          highs_(vectors(engine, op.sources[base_high])),
          first_(engine.row(op.sources[address_index])[lanes_.lowest()]),
          first_high_(engine.row(op.sources[base_high])[lanes_.lowest()]) {}

    std::uint32_t first() const { return first_; }
    /// Both are 0 in an inactive lane.
    Ints from_first(unsigned i) const { return (Ints)pick(lanes_, i, indices_[i] - first_, Words{}); }
    Words high_differences(unsigned i) const {
        return Space == ptx::Space::shared ? Words{} : pick(lanes_, i, highs_[i] ^ first_high_, Words{});
    }

private:
    LaneMask lanes_;
    const Words *indices_, *highs_;
    std::uint32_t first_, first_high_;
};

inline std::int32_t stride_of(const Engine& engine, const Spread& spread) {
    constexpr std::int32_t widest = 1 << 24;  // So that no distance overflows.
    if (spread.least == spread.most) return 0;
    // Lanes that are evenly spaced lie to one side of the first, and the last is the furthest.
    if (spread.least != 0 && spread.most != 0) return Spread::irregular;
    const LaneMask lanes = spread.lanes;
    const int first = lanes.lowest(), last = 63 - __builtin_clzll(lanes.bits());
    const std::int32_t span = spread.least + spread.most, stride = span / (last - first);
    if (stride * (last - first) != span) return Spread::irregular;
    if (stride > widest || stride < -widest) return Spread::irregular;
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    Words differences{};
    over_row(engine, [&](unsigned i) {
        const Words expected = (lane_numbers(each_lane) + (i * width - first)) * stride;
        differences |= distances[i] ^ pick(lanes, i, expected, Words{});
    });
    return any(differences) ? Spread::irregular : stride;
}

inline std::int32_t vector_stride_of(const Engine& engine, const Spread& spread) {
    if (spread.lanes != LaneMask::first(engine.row_bytes / 4)) return Spread::irregular;
    if (spread.stride != Spread::irregular) return spread.stride;
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    const std::uint32_t step = spread.distances[1];
    if (static_cast<std::uint32_t>(spread.distances[2]) != 2 * step) return Spread::irregular;
    Words differences{};
    over_row(engine, [&](unsigned i) {
        differences |= distances[i] - lane_numbers(each_lane) * step - spread.distances[i * width];
    });
    return any(differences) ? Spread::irregular : static_cast<std::int32_t>(step);
}

[[gnu::noinline, gnu::flatten]] inline void survey_anew(const Op& op, Engine& engine, Spread& spread) {
    constexpr std::uint32_t widest_access = 16;
    spread.lanes = engine.lanes;
    spread.shift = op.index_shift;
    spread.shape = ++Engine::shapes;
    if (engine.lanes.count() == 1) {
        spread.least = spread.most = spread.stride = 0;
        spread.bits = 0;
        spread.vector_stride = Spread::irregular;
        spread.sectors.fill(1);
        over_row_unrolled(
            engine, [&](unsigned i) { reinterpret_cast<Words*>(spread.distances.data())[i] = Words{}; });
        return;
    }
    const Indices<> indices(op, engine);
    const unsigned shift = op.index_shift;
    auto* distances = reinterpret_cast<Words*>(spread.distances.data());
    Ints least{}, most{};
    Words bits{}, high_differences{};
    over_row_unrolled(engine, [&](unsigned i) {
        const Ints steps = indices.from_first(i);
        distances[i] = (Words)steps << shift;
        least = smaller(least, steps);
        most = larger(most, steps);
        bits |= (Words)steps;
        high_differences |= indices.high_differences(i);
    });
    const std::int64_t lowest = std::int64_t{fold<smaller<Ints>>(least)[0]} << shift;
    const std::int64_t highest = std::int64_t{fold<larger<Ints>>(most)[0]} << shift;
    spread.least = static_cast<std::int32_t>(lowest);
    spread.most = static_cast<std::int32_t>(highest);
    if (spread.least != lowest || spread.most != highest || any(high_differences)) [[unlikely]] {
        spread.bits = Spread::far_apart;
        spread.lanes = {};
        return;
    }
    spread.sectors.fill(0);
    spread.bits = 1U << shift >= widest_access ? 0 : (fold<bitwise_or>(bits)[0] << shift) % widest_access;
    spread.stride = stride_of(engine, spread);
    if (spread.stride != Spread::irregular) spread.bits |= spread.stride & (widest_access - 1);
    spread.vector_stride = vector_stride_of(engine, spread);
}

/// A short cut: if the lanes lie as those did that last used this Spread, all that it says still holds.
/// With the short cuts of decode/, it makes --functional 4% faster, and 20% on transpose.
template <ptx::Space Space>
bool lie_as_before(const Op& op, const Engine& engine, const Spread& spread, const Indices<Space>& indices) {
    if (spread.lanes != engine.lanes || spread.shift != op.index_shift) return false;
    const auto* distances = reinterpret_cast<const Ints*>(spread.distances.data());
    const unsigned shift = Space == ptx::Space::shared ? 0 : op.index_shift;
    Words differences{};
    const auto compare = [&](unsigned i) {
        differences |= (Words)(indices.from_first(i) ^ (distances[i] >> shift)) | indices.high_differences(i);
    };
    Space == ptx::Space::generic ? over_row(engine, compare) : over_group(compare);
    return !any(differences);
}

/// Fills in all of the Spread but its Target. `Space` is `generic` for any op. Otherwise it is the op's, and
/// a row has 32 lanes.
template <ptx::Space Space>
void survey(const Op& op, Engine& engine, Spread& spread) {
    const Indices<Space> indices(op, engine);
    if (!lie_as_before(op, engine, spread, indices)) survey_anew(op, engine, spread);
    spread.index = indices.first();
}
