// Included once for each host instruction set, inside its namespace; see handlers.h.
// Where the lanes of an access lie, when they all reach one allocation or one space.

/// Lane n's data is at `origin + spread->distances[n]`. A null origin leaves the access to
/// access_each_lane().
struct Reach {
    std::byte* origin = nullptr;
    const Spread* spread = nullptr;
};

[[gnu::noinline, gnu::flatten]] inline void tell_observer(const Op& op, Engine& engine, Access::Kind kind,
                                                          Access::Space space, const Spread& spread,
                                                          Address first) {
    Access access{space,
                  kind,
                  Access::Pattern::strided,
                  op.bypass_l1,
                  static_cast<std::uint16_t>(op.extent),
                  op.slot,
                  op.instruction,
                  engine.lanes,
                  0,
                  0,
                  engine.addresses.data(),
                  spread.shape};
    if (spread.stride != Spread::irregular) {
        access.stride = spread.stride;
        access.base = first - access.stride * engine.lanes.lowest();
    } else {
        access.pattern = Access::Pattern::scattered;
        auto* addresses = reinterpret_cast<Longs*>(engine.addresses.data());
        over_row(engine, [&](unsigned i) {
            addresses[2 * i] = to_longs(&spread.distances[i * width]) + first;
            addresses[2 * i + 1] = to_longs(&spread.distances[i * width + width / 2]) + first;
        });
    }
    engine.observer->on_access(access);
}

/// `first` is the first active lane's address.
inline void report(const Op& op, Engine& engine, Access::Kind kind, Access::Space space, Spread& spread,
                   Address first) {
    if (engine.observer != nullptr) return tell_observer(op, engine, kind, space, spread, first);
    engine.requests.add(space, kind, space == Access::Space::global ? sectors_of(engine, spread, first) : 0);
}

/// Whether every lane's `size` bytes lie in `limit`, when the first lane's are at `offset`.
inline bool within(const Spread& spread, std::uint64_t offset, std::uint64_t size, std::uint64_t limit) {
    return offset < limit && static_cast<std::int64_t>(offset) + spread.least >= 0 &&
           offset + spread.most + size <= limit;
}

/// Local memory is interleaved by words, so lanes at one offset use whole rows.
inline Reach locate_local(const Op& op, Engine& engine, Spread& spread, std::uint32_t offset) {
    if (op.code == Code::atomic || !within(spread, offset, op.extent, engine.local_bytes())) return {};
    if (op.slot != Op::no_slot) report(op, engine, kind_of(op), Access::Space::local, spread, offset);
    const unsigned row_shift = __builtin_ctz(engine.row_bytes);
    Spread& rows = engine.local_spread;
    const bool whole_rows = spread.stride == 0 && op.extent >= 4;
    rows.stride = rows.vector_stride = whole_rows ? 4 : Spread::irregular;
    std::byte* data = engine.warp->storage->local.data();
    if (whole_rows) return {data + (std::size_t{offset} / 4 << row_shift), &rows};
    const auto* distances = reinterpret_cast<const Words*>(spread.distances.data());
    over_row(engine, [&](unsigned i) {
        const Words own = distances[i] + offset;
        reinterpret_cast<Words*>(rows.distances.data())[i] =
            (own >> 2 << row_shift) + (lane_numbers(each_lane) + i * width) * 4 + (own & 3);
    });
    return {data, &rows};
}

[[gnu::noinline]] inline bool find_window(Engine& engine, AddressSpace::Window& window, Address address) {
    window = engine.grid.memory().window_at(address);
    return window.size != 0;
}

/// The first active lane's, without the offset.
inline Address first_address(const Op& op, const Engine& engine, const Spread& spread) {
    return engine.base_of(op, engine.lanes.lowest()) + scaled_index(op, spread.index);
}

/// Whether every lane is aligned if the first is at `address`, and the Spread says where they all are.
inline bool aligned(const Spread& spread, Address address, unsigned size) {
    return ((address | spread.bits) & (size - 1)) == 0 && spread.bits != Spread::far_apart;
}

/// Whether the lanes' indices lie at both ends of their range. Then their distances are false, except in a
/// space whose addresses have 32 bits.
inline bool wraps(const Op& op, const Spread& spread) {
    const std::int64_t rank = spread.index ^ (op.signed_index ? sign_bit : 0);
    return ((rank + (spread.least >> op.index_shift)) | (rank + (spread.most >> op.index_shift))) >> 32 != 0;
}

/// The offsets that one access, or several, add to each lane's address.
struct Offsets {
    std::int64_t least, most;
};

// Each of these gives no origin unless all the lanes are aligned and in bounds at all the offsets.

inline Target shared_target(const Engine& engine, const Spread& spread, std::uint32_t first, Offsets offsets,
                            unsigned size) {
    const std::int64_t offset = static_cast<std::uint32_t>(first + offsets.least);
    if (!aligned(spread, offset, size) ||
        !within(spread, offset, offsets.most - offsets.least + size, engine.shared_bytes)) {
        return {};
    }
    const std::int64_t origin = offset - offsets.least;
    return {engine.block->shared.data() + origin, static_cast<Address>(origin), Access::Space::shared};
}

inline Target global_target(const Op& op, Engine& engine, const Spread& spread, Offsets offsets,
                            unsigned size, Access::Space space) {
    const Address address = first_address(op, engine, spread) + offsets.least;
    if (!aligned(spread, address, size) || wraps(op, spread)) return {};
    AddressSpace::Window& window = engine.windows[op.instruction % AddressSpace::window_count];
    if (address - window.address >= window.size && !find_window(engine, window, address)) return {};
    const auto offset = static_cast<std::int64_t>(address - window.address);
    if (!within(spread, offset, offsets.most - offsets.least + size, window.size)) return {};
    const std::int64_t origin = offset - offsets.least;
    return {window.data + origin, window.physical + origin, space};
}

/// Where the first lane leads, at that offset from its address.
struct Place {
    ptx::Space space;
    std::uint32_t low;  ///< The low half of its address in that space, without the offset.
};
inline Place place_of(const Op& op, const Engine& engine, const Spread& spread, std::int64_t offset) {
    if (op.space != ptx::Space::generic) return {op.space, spread.index};
    const Address first = first_address(op, engine, spread);
    const ptx::Space space = wraps(op, spread) ? ptx::Space::global : space_of(first + offset);
    return {space, static_cast<std::uint32_t>(first) - window_of(space)};
}

inline Target any_target(const Op& op, Engine& engine, const Spread& spread, Offsets offsets) {
    const Place place = place_of(op, engine, spread, offsets.least);
    if (place.space == ptx::Space::shared)
        return shared_target(engine, spread, place.low, offsets, op.extent);
    if (window_of(place.space) != 0) return {};
    return global_target(
        op, engine, spread, offsets, op.extent,
        place.space == ptx::Space::constant ? Access::Space::constant : Access::Space::global);
}

inline void prefetch_ahead(const Spread& spread, const std::byte* origin, std::int32_t size) {
    // Warps that go through an array in order do so too irregularly for the host to notice.
    constexpr std::size_t ahead = 2048, ahead_in_a_tile = 256;
    if (spread.stride == size) {
        prefetch(origin + ahead, std::size_t{32} * size);
    } else if (spread.vector_stride == size) {
        over_group([&](unsigned i) { prefetch(origin + spread.distances[i * width] + ahead_in_a_tile); });
    }
}

/// For an access whose Spread has no Target: it may be local, or another that shares the Spread may be
/// astray.
[[gnu::noinline, gnu::flatten]] inline Reach locate_alone(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    if (const Place place = place_of(op, engine, spread, op.immediate);
        window_of(place.space) == local_window) {
        const std::uint32_t offset = place.low + op.immediate;
        return aligned(spread, offset, op.extent) ? locate_local(op, engine, spread, offset) : Reach{};
    }
    const Target target = any_target(op, engine, spread, {op.immediate, op.immediate});
    if (target.origin == nullptr) return {};
    report(op, engine, kind_of(op), target.space, spread, target.reported + op.immediate);
    return {target.origin + op.immediate, &spread};
}

/// Checks the lanes' addresses and reports them.
[[gnu::noinline, gnu::flatten]] inline Reach locate(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    if (op.binds) {
        if (op.surveys) survey<ptx::Space::generic>(op, engine, spread);
        spread.target = any_target(op, engine, spread, {op.least_offset, op.most_offset});
    }
    const Target& target = spread.target;
    if (target.origin == nullptr) return locate_alone(op, engine);
    if (target.space != Access::Space::shared)
        prefetch_ahead(spread, target.origin + op.immediate, op.extent);
    report(op, engine, kind_of(op), target.space, spread, target.reported + op.immediate);
    return {target.origin + op.immediate, &spread};
}
