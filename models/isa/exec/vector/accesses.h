// Included once for each host instruction set, inside its namespace; see handlers.h.
// Loads, stores and atomics whose lanes all reach one allocation. Any other goes to access_each_lane(), which
// also reports the faults.

/// One vector of each of `Count` rows, from or to where the lanes' words lie together.
template <unsigned Count>
void read_together(const std::byte* data, Words* const* rows, unsigned i) {
    const auto at = [&](unsigned n) { return read<Words>(data, n); };
    if constexpr (Count == 1) {
        rows[0][i] = at(0);
    } else if constexpr (Count == 2) {
        const Wide pair = unzip(at(0), at(1));
        rows[0][i] = pair.low;
        rows[1][i] = pair.high;
    } else {
        const Wide front = unzip(at(0), at(1)), back = unzip(at(2), at(3));
        const Wide even = unzip(front.low, back.low), odd = unzip(front.high, back.high);
        rows[0][i] = even.low;
        rows[1][i] = odd.low;
        rows[2][i] = even.high;
        rows[3][i] = odd.high;
    }
}
template <unsigned Count>
void write_together(std::byte* data, const Words* const* rows, unsigned i) {
    const auto put = [&](unsigned n, Wide pair) {
        write(data, n, pair.low);
        write(data, n + 1, pair.high);
    };
    if constexpr (Count == 1) {
        write(data, 0, rows[0][i]);
    } else if constexpr (Count == 2) {
        put(0, zip(rows[0][i], rows[1][i]));
    } else {
        const Wide even = zip(rows[0][i], rows[2][i]), odd = zip(rows[1][i], rows[3][i]);
        put(0, zip(even.low, odd.low));
        put(2, zip(even.high, odd.high));
    }
}

/// Reads lane by lane. Since the fix for Gather Data Sampling, that is up to three times as fast as Intel's
/// gather.
template <class Element, unsigned Count>
[[gnu::noinline, gnu::flatten]] void gather(const Op& op, const Engine& engine, Reach reach) {
    const std::int32_t* distances = reach.spread->distances.data();
    const unsigned step = reach.spread == &engine.local_spread ? engine.row_bytes : 4;
    for (unsigned n = 0; n < Count; ++n, reach.origin += step) {
        // What is left in an idle lane may be a subnormal, on which the host's arithmetic is slow.
        if (engine.partial && !op.merges)
            over_row(engine, [&](unsigned i) { vectors(engine, op.results[n])[i] = Words{}; });
        std::uint32_t* row = engine.row(op.results[n]);
        over_lanes(engine.lanes,
                   [&](std::size_t lane) { row[lane] = read<Element>(reach.origin + distances[lane]); });
    }
}

/// `Element` is a word, of which a lane has `Count`, or less than one, which is extended with zeros.
template <class Element, unsigned Count>
[[gnu::noinline, gnu::flatten]] const Op* load_from(const Op* op, Engine& engine, Reach reach) {
    constexpr unsigned size = Count * sizeof(Element);
    const std::byte* origin = reach.origin;
    if (origin == nullptr) return access_each_lane(op, engine);
    const Spread& spread = *reach.spread;
    const std::int32_t* distances = spread.distances.data();
    const auto fill_rows = [&](auto value_of) {
#pragma GCC unroll 4
        for (unsigned n = 0; n < Count; ++n) {
            const Result result(*op, engine, n);
            over_row(engine, [&](unsigned i) { result.set(i, value_of(n, i)); });
        }
    };
    if (spread.stride == 0) {
        fill_rows([&](unsigned n, unsigned /*i*/) { return splat(read<Element>(origin, n)); });
    } else if (size >= 4 && &spread == &engine.local_spread && spread.stride == 4) {
        fill_rows([&](unsigned n, unsigned i) { return read<Words>(origin + n * engine.row_bytes, i); });
    } else if (size >= 4 && spread.vector_stride == size) {
        Words* rows[Count];
        for (unsigned n = 0; n < Count; ++n) rows[n] = vectors(engine, op->results[n]);
        over_row(engine, [&](unsigned i) { read_together<Count>(origin + distances[i * width], rows, i); });
    } else if (spread.vector_stride == 0) {
        fill_rows(
            [&](unsigned n, unsigned i) { return splat(read<Element>(origin + distances[i * width], n)); });
    } else if (has_masked_accesses && size == 4 && spread.stride == 4) {
        const LaneMask lanes = engine.lanes;
        fill_rows(
            [&](unsigned /*n*/, unsigned i) { return read_lanes(lanes, i, origin - 4 * lanes.lowest()); });
    } else {
        gather<Element, Count>(*op, engine, reach);
    }
    return op + 1;
}

/// Of lanes that write one place, the highest wins.
template <class Element, unsigned Count>
[[gnu::noinline, gnu::flatten]] const Op* store_to(const Op* op, Engine& engine, Reach reach) {
    constexpr unsigned size = Count * sizeof(Element);
    std::byte* origin = reach.origin;
    if (origin == nullptr) return access_each_lane(op, engine);
    const Words* rows[Count];
    for (unsigned n = 0; n < Count; ++n) rows[n] = vectors(engine, op->sources[2 + n]);
    const Spread& spread = *reach.spread;
    const bool local = &spread == &engine.local_spread;
    const unsigned step = local ? engine.row_bytes : 4;
    const auto write_lane = [&](std::byte* place, std::size_t lane) {
        for (unsigned n = 0; n < Count; ++n) {
            write(place + n * step, 0,
                  static_cast<Element>(reinterpret_cast<const std::uint32_t*>(rows[n])[lane]));
        }
    };
    const LaneMask lanes = engine.lanes;
    if (spread.stride == 0) {
        write_lane(origin, 63 - __builtin_clzll(lanes.bits()));
    } else if (size >= 4 && local && spread.stride == 4) {
        for (unsigned n = 0; n < Count; ++n, origin += step) {
            over_row(engine, [&](unsigned i) {
                write(origin, i, pick(lanes, i, rows[n][i], read<Words>(origin, i)));
            });
        }
    } else if (size >= 4 && spread.vector_stride == size) {
        over_row(engine,
                 [&](unsigned i) { write_together<Count>(origin + spread.distances[i * width], rows, i); });
    } else if (has_masked_accesses && size == 4 && spread.stride == 4) {
        over_row(engine, [&](unsigned i) { write_lanes(lanes, i, origin - 4 * lanes.lowest(), rows[0][i]); });
    } else {
        for (const std::size_t lane : lanes) write_lane(origin + spread.distances[lane], lane);
    }
    return op + 1;
}

template <class Element, unsigned Count>
const Op* load(const Op* op, Engine& engine) {
    return load_from<Element, Count>(op, engine, locate(*op, engine));
}
template <class Element, unsigned Count>
const Op* store(const Op* op, Engine& engine) {
    return store_to<Element, Count>(op, engine, locate(*op, engine));
}

template <class Combine>
[[gnu::noinline, gnu::flatten]] void update_in_turn(LaneMask lanes, std::byte* origin,
                                                    const std::int32_t* distances,
                                                    const std::uint32_t* operands, std::uint32_t* olds,
                                                    Combine combine) {
    over_lanes(lanes, [&](std::size_t lane) {
        std::byte* const place = origin + distances[lane];
        const auto old = read<std::uint32_t>(place);
        write<std::uint32_t>(place, 0, combine(old, operands[lane]));
        olds[lane] = old;
    });
}

/// The commonest atomics on words, each with a loop of its own. Returns false for any other.
template <class Update>
bool update_quickly(const ptx::Instruction& in, ptx::Space space, Update update) {
    using Word = std::uint32_t;
    const Word sign = ptx::is_signed(in.type) ? sign_bit : 0;
    if (in.mode == ptx::Mode::add && ptx::is_integer(in.type)) {
        update(std::plus());
    } else if (in.mode == ptx::Mode::add && in.type == ptx::Type::f32) {
        update([&in, space](Word a, Word b) -> Word {
            const auto x = std::bit_cast<float>(a), y = std::bit_cast<float>(b), sum = x + y;
            const auto ordinary = [](float value) { return std::abs(value) >= 0x1p-126F || value == 0; };
            return ordinary(x) && ordinary(y) && ordinary(sum) ? std::bit_cast<Word>(sum)
                                                               : atomic_result(in, space, a, b, 0);
        });
    } else if (in.mode == ptx::Mode::min && ptx::is_integer(in.type)) {
        update([sign](Word a, Word b) { return std::min(a ^ sign, b ^ sign) ^ sign; });
    } else if (in.mode == ptx::Mode::max && ptx::is_integer(in.type)) {
        update([sign](Word a, Word b) { return std::max(a ^ sign, b ^ sign) ^ sign; });
    } else {
        return false;
    }
    return true;
}

/// Lanes take effect in order, lowest first.
template <class Word>
[[gnu::flatten]] const Op* atomic(const Op* op, Engine& engine) {
    const Reach reach = locate(*op, engine);
    if (reach.origin == nullptr) return access_each_lane(op, engine);
    const Spread& spread = *reach.spread;
    const std::int32_t* distances = spread.distances.data();
    const ptx::Instruction& in = engine.instruction(*op);
    const ptx::Space space = place_of(*op, engine, spread, op->immediate).space;
    const auto update = [&](auto combine) {
        update_in_turn(engine.lanes, reach.origin, distances, engine.row(op->sources[2]),
                       engine.row(op->results[0]), combine);
    };
    if (sizeof(Word) == 4 && update_quickly(in, space, update)) return op + 1;
    for (const unsigned lane : engine.lanes) {
        std::byte* place = reach.origin + distances[lane];
        const auto old = read<Word>(place);
        write<Word>(place, 0,
                    atomic_result(in, space, old, engine.wide(&op->sources[2], lane),
                                  engine.wide(&op->sources[4], lane)));
        engine.set_wide(op->results.data(), lane, old);
    }
    return op + 1;
}
