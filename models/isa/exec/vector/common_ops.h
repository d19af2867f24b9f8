// Included once for each host instruction set, inside its namespace; see handlers.h.
// A short cut: the commonest ops run in one function, without the call of a handler. On workloads/bench it
// makes --functional 30% faster. Warps of 64 lanes call every handler, and the conformance tests
// hold both ways to the same results.

inline Floats plain_sum(Floats a, Floats b) { return a + b; }
inline Floats plain_difference(Floats a, Floats b) { return a - b; }
inline Floats plain_product(Floats a, Floats b) { return a * b; }

/// `Function` may give any NaN. One test finds those of two vectors.
template <auto Function>
void compute_floats_in_line(const Op& op, const Engine& engine) {
    const auto value_at = Lanewise<Function>::of(op, engine);
    auto* row = reinterpret_cast<Floats*>(engine.at(op.results[0]));
#pragma GCC unroll 2
    for (unsigned i = 0; i < group_vectors; i += 2) {
        const Floats a = value_at(i), b = value_at(i + 1);
        row[i] = a;
        row[i + 1] = b;
        if (any_nan(a + b)) [[unlikely]] {
            row[i] = canonical(a);
            row[i + 1] = canonical(b);
        }
    }
}

/// What locate() does, for shared or global memory. It gives null in place of locate_alone().
template <ptx::Space Space, unsigned Size = 4>
std::byte* locate_in_line(const Op& op, Engine& engine, Access::Kind kind, Spread& spread) {
    constexpr bool shared = Space == ptx::Space::shared;
    constexpr Access::Space space = shared ? Access::Space::shared : Access::Space::global;
    if (op.binds) {
        if (op.surveys) survey<Space>(op, engine, spread);
        const Offsets offsets{op.least_offset, op.most_offset};
        spread.target = shared ? shared_target(engine, spread, spread.index, offsets, Size)
                               : global_target(op, engine, spread, offsets, Size, space);
    }
    if (spread.target.origin == nullptr) [[unlikely]] {
        return nullptr;
    }
    std::byte* const origin = spread.target.origin + op.immediate;
    if (!shared) prefetch_ahead(spread, origin, Size);
    report(op, engine, kind, space, spread, spread.target.reported + op.immediate);
    return origin;
}

template <ptx::Space Space>
void load_word_in_line(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    std::byte* const origin = locate_in_line<Space>(op, engine, Access::Kind::load, spread);
    Words* row = vectors(engine, op.results[0]);
    const auto origin_of = [&](unsigned i) { return i == 0 ? origin : origin + spread.distances[i * width]; };
    if (origin == nullptr) {
        load_from<std::uint32_t, 1>(&op, engine, locate_alone(op, engine));
    } else if (spread.vector_stride == 4) {
        over_group([&](unsigned i) { row[i] = read<Words>(origin_of(i)); });
    } else if (spread.vector_stride == 0) {
        over_group([&](unsigned i) { row[i] = splat(read<std::uint32_t>(origin_of(i))); });
    } else if (spread.stride == 0) {
        over_group([&](unsigned i) { row[i] = splat(read<std::uint32_t>(origin)); });
    } else if (has_masked_accesses && spread.stride == 4) {
        const LaneMask lanes = engine.lanes;
        over_group([&](unsigned i) { row[i] = read_lanes(lanes, i, origin - 4 * lanes.lowest()); });
    } else {
        gather<std::uint32_t, 1>(op, engine, {origin, &spread});
    }
}

/// Returns the next op to run, which is the second of the run if their lanes do not read whole vectors.
inline const Op* load_shared_words(const Op* op, Engine& engine) {
    load_word_in_line<ptx::Space::shared>(*op, engine);
    const Spread& spread = engine.spreads[op->spread];
    const std::byte* const origin = spread.target.origin;
    if (origin == nullptr || (spread.vector_stride != 4 && spread.vector_stride != 0)) return op + 1;

    const std::span<const Op> others(op + 1, op + op->count);
    if (engine.observer == nullptr) {
        engine.requests.shared += others.size();
    } else {
        for (const Op& load : others) {
            if (engine.observer->on_same_load(load.instruction, load.slot)) continue;
            tell_observer(load, engine, Access::Kind::load, Access::Space::shared, spread,
                          spread.target.reported + load.immediate);
        }
    }
    const std::byte* origins[group_vectors];
    over_group([&](unsigned i) { origins[i] = origin + spread.distances[i * width]; });
    std::byte* const scratch = engine.at(sink);
    const auto fill_rows = [&](auto value_at) {
        for (const Op& load : others) {
            auto* const row = reinterpret_cast<Words*>(scratch + load.results[0].offset());
            const std::ptrdiff_t offset = load.immediate;
            over_group([&](unsigned i) { row[i] = value_at(origins[i] + offset); });
        }
    };
    if (spread.vector_stride == 4) {
        fill_rows([](const std::byte* place) { return read<Words>(place); });
    } else {
        fill_rows([](const std::byte* place) { return splat(read<std::uint32_t>(place)); });
    }
    return op + op->count;
}

/// Four words for each lane, which are often the same for all.
inline void load_shared_vector(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    std::byte* const origin = locate_in_line<ptx::Space::shared, 16>(op, engine, Access::Kind::load, spread);
    if (origin == nullptr || spread.stride != 0) {
        load_from<std::uint32_t, 4>(&op, engine,
                                    origin != nullptr ? Reach{origin, &spread} : locate_alone(op, engine));
        return;
    }
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; ++n) {
        Words* row = vectors(engine, op.results[n]);
        const Words value = splat(read<std::uint32_t>(origin, n));
        over_group([&](unsigned i) { row[i] = value; });
    }
}

inline void add_to_shared_word(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    std::byte* const origin = locate_in_line<ptx::Space::shared>(op, engine, kind_of(op), spread);
    if (origin == nullptr) {
        op.run(&op, engine);
        return;
    }
    const std::uint32_t* operands = engine.row(op.sources[2]);
    if (op.results[0] != sink) {
        return update_in_turn(engine.lanes, origin, spread.distances.data(), operands,
                              engine.row(op.results[0]), std::plus());
    }
    over_lanes(engine.lanes, [&](std::size_t lane) {
        std::byte* const place = origin + spread.distances[lane];
        write(place, 0, read<std::uint32_t>(place) + operands[lane]);
    });
}

template <ptx::Space Space>
void store_word_in_line(const Op& op, Engine& engine) {
    Spread& spread = engine.spreads[op.spread];
    std::byte* const origin = locate_in_line<Space>(op, engine, Access::Kind::store, spread);
    const Words* row = vectors(engine, op.sources[2]);
    if (origin == nullptr) {
        store_to<std::uint32_t, 1>(&op, engine, locate_alone(op, engine));
    } else if (spread.vector_stride == 4) {
        over_group([&](unsigned i) { write(origin + spread.distances[i * width], 0, row[i]); });
    } else if (has_masked_accesses && spread.stride == 4) {
        const LaneMask lanes = engine.lanes;
        over_group([&](unsigned i) { write_lanes(lanes, i, origin - 4 * lanes.lowest(), row[i]); });
    } else {
        store_to<std::uint32_t, 1>(&op, engine, {origin, &spread});
    }
}

/// Returns the next op to run.
inline const Op* run_op(const Op* op, Engine& engine) {
    switch (op->common[engine.partial]) {
        case Common::none: return op->run(op, engine);
        case Common::copy: compute_in_line<same>(*op, engine); break;
        case Common::add: compute_in_line<add>(*op, engine); break;
        case Common::subtract: compute_in_line<subtract>(*op, engine); break;
        case Common::multiply: compute_in_line<multiply>(*op, engine); break;
        case Common::multiply_add: compute_in_line<multiply_add>(*op, engine); break;
        case Common::and_: compute_in_line<bitwise_and>(*op, engine); break;
        case Common::or_: compute_in_line<bitwise_or>(*op, engine); break;
        case Common::xor_: compute_in_line<bitwise_xor>(*op, engine); break;
        case Common::shift_left: compute_in_line<shift_left>(*op, engine); break;
        case Common::shift_right_s32: compute_in_line<shift_right_signed>(*op, engine); break;
        case Common::shift_right_u32: compute_in_line<shift_right>(*op, engine); break;
        case Common::multiply_add_wide_s32: compute_in_line<multiply_add_wide<Ints>>(*op, engine); break;
        case Common::multiply_add_wide_u32: compute_in_line<multiply_add_wide<Words>>(*op, engine); break;
        case Common::add64: compute_in_line<add64>(*op, engine); break;
        case Common::add_f32: compute_floats_in_line<plain_sum>(*op, engine); break;
        case Common::subtract_f32: compute_floats_in_line<plain_difference>(*op, engine); break;
        case Common::multiply_f32: compute_floats_in_line<plain_product>(*op, engine); break;
        case Common::fma_f32: compute_floats_in_line<fused<Floats>>(*op, engine); break;
        case Common::equal: compare_in_line<equal<Words>>(*op, engine); break;
        case Common::less_s32: compare_in_line<less<Ints>>(*op, engine); break;
        case Common::less_u32: compare_in_line<less<Words>>(*op, engine); break;
        case Common::logic: engine.combine_predicates(*op); break;
        case Common::load_shared_word: load_word_in_line<ptx::Space::shared>(*op, engine); break;
        case Common::load_global_word: load_word_in_line<ptx::Space::global>(*op, engine); break;
        case Common::store_shared_word: store_word_in_line<ptx::Space::shared>(*op, engine); break;
        case Common::store_global_word: store_word_in_line<ptx::Space::global>(*op, engine); break;
        case Common::add_to_shared_word: add_to_shared_word(*op, engine); break;
        case Common::load_shared_vector: load_shared_vector(*op, engine); break;
        case Common::load_shared_words: return load_shared_words(op, engine);
        case Common::skip: return engine.skip(op);
        case Common::rejoin: return engine.rejoin(op);
        default: __builtin_unreachable();
    }
    return op + 1;
}

[[gnu::flatten]] inline void run_ops(const Op* op, const Op* end, Engine& engine) {
    while (op != end) op = run_op(op, engine);
}
