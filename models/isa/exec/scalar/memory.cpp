#include "heddle/models/isa/exec/scalar/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heddle/models/base/physical_map.h"
#include "heddle/models/isa/exec/generic_addresses.h"
#include "heddle/models/isa/exec/scalar/handlers.h"
#include "heddle/models/isa/exec/scalar/numbers.h"

namespace heddle::isa::exec {
namespace {

using ptx::Space;

/// What one lane reaches.
struct Place {
    std::byte* data = nullptr;
    unsigned word_step = 4;
    Space space = Space::global;
    Address reported = 0;

    std::uint32_t word(unsigned n, unsigned size) const {
        std::uint32_t value = 0;
        std::memcpy(&value, data + n * word_step, std::min(size, 4U));
        return value;
    }
    std::uint64_t value(unsigned size) const {
        return word(0, size) | (size > 4 ? std::uint64_t{word(1, size)} << 32 : 0);
    }
};

/// A pointer of 32 bits as one of 64.
Address widened(const Engine& engine, std::uint32_t address) {
    return address >= param_window ? in_window(address) : engine.grid.memory().base() + address;
}

std::uint64_t size_of_space(const Engine& engine, Space space, unsigned lane) {
    return space == Space::shared  ? engine.shared_bytes
           : space == Space::param ? engine.grid.launch().arguments.size()
                                   : engine.local_bytes() + engine.allocated_bytes(lane);
}

[[noreturn]] void refuse(const Op& op, Engine& engine, unsigned lane, Space space, Address address,
                         unsigned size, const char* advice = "") {
    const Access::Kind kind = kind_of(op);
    const char* what = op.code == Code::mbarrier     ? "mbarrier access"
                       : kind == Access::Kind::load  ? "load"
                       : kind == Access::Kind::store ? "store"
                                                     : "atomic";
    const char* owner = space == Space::shared  ? "the block's shared memory"
                        : space == Space::param ? "the kernel's read-only argument list"
                                                : "the thread's local memory";
    const std::string where = window_of(space) == 0 ? describe_address(engine, address)
                                                    : fmt::format("offset {} in {}, which has {} bytes",
                                                                  static_cast<std::int32_t>(address), owner,
                                                                  size_of_space(engine, space, lane));
    const bool aligned = address % size == 0;
    engine.fail(aligned ? Fault::Kind::illegal_address : Fault::Kind::misaligned_address, op.instruction,
                lane,
                fmt::format("{} {} of {} byte{} at {}{}", aligned ? "out-of-bounds" : "misaligned", what,
                            size, size == 1 ? "" : "s", where, advice),
                address);
}

/// Much old code reads a little beyond its arrays and discards the values, which a real card does not notice.
Place out_of_bounds(const Op& op, Engine& engine, unsigned lane, Space space, Address address,
                    unsigned size) {
    static std::array<std::byte, 16> zeros{};
    const AddressSpace& memory = engine.grid.memory();
    const bool global = window_of(space) == 0;
    const bool near =
        global ? address - (memory.base() - window_bytes) < memory.capacity().count() + window_bytes
               : space == Space::shared;
    if (op.code != Code::load || !near) refuse(op, engine, lane, space, address, size);
    if (!engine.grid.launch().allow_stray_loads) {
        refuse(op, engine, lane, space, address, size,
               "\n  (if the value is never used, --set sm.allow_stray_loads=true reads it as 0)");
    }
    engine.note_stray_load(op.instruction);
    return {zeros.data(), 4, space, global ? std::max(address, memory.base()) - memory.base() : address};
}

Place find_place(const Op& op, Engine& engine, unsigned lane, Space space, Address address, unsigned size) {
    if (space == Space::generic) {
        space = space_of(address);
        if (space != Space::global) address %= window_bytes;
    } else if (window_of(space) != 0) {
        address = static_cast<std::uint32_t>(address);
    }
    if ((address & (size - 1)) != 0) refuse(op, engine, lane, space, address, size);
    if (window_of(space) == 0) {
        AddressSpace::Window& window = engine.windows[op.instruction % AddressSpace::window_count];
        if (address - window.address >= window.size) window = engine.grid.memory().window_at(address);
        const Address offset = address - window.address;
        if (offset >= window.size || window.size - offset < size)
            return out_of_bounds(op, engine, lane, space, address, size);
        return {window.data + offset, 4, space, window.physical + offset};
    }
    const bool writes = kind_of(op) != Access::Kind::load;
    if (address + size > size_of_space(engine, space, lane) || (space == Space::param && writes))
        return out_of_bounds(op, engine, lane, space, address, size);
    if (space == Space::shared) return {engine.block->shared.data() + address, 4, space, address};
    if (space == Space::param)
        return {const_cast<std::byte*>(engine.grid.launch().arguments.data()) + address, 4, space, address};
    return {engine.warp->storage->local.data() + address / 4 * engine.row_bytes + 4 * lane + address % 4,
            engine.row_bytes, Space::local, address};
}

void write_word(const Engine& engine, const Place& place, unsigned n, unsigned size, std::uint32_t value) {
    std::byte* data = place.data + n * place.word_step;
    size = std::min(size, 4U);
    if (engine.trial && place.space != Space::local) {
        if (std::memcmp(data, &value, size) != 0) throw Stop{};
    } else {
        std::memcpy(data, &value, size);
    }
}

void perform(const Op& op, Engine& engine, unsigned lane, const Place& place) {
    const unsigned size = op.extent, words = divide_up(size, 4);
    if (op.code == Code::load) {
        for (unsigned n = 0; n < words; ++n) engine.row(op.results[n])[lane] = place.word(n, size);
    } else if (op.code == Code::store) {
        for (unsigned n = 0; n < words; ++n)
            write_word(engine, place, n, size, engine.row(op.sources[2 + n])[lane]);
    } else if (op.code == Code::compare_and_swap128) {
        std::array<std::uint32_t, 4> old{}, expected{}, fresh{};
        for (unsigned n = 0; n < words; ++n) {
            old[n] = place.word(n, size);
            expected[n] = engine.offered[n][lane];
            fresh[n] = engine.offered[words + n][lane];
        }
        for (unsigned n = 0; n < words; ++n) {
            if (old == expected) write_word(engine, place, n, size, fresh[n]);
            engine.row(op.results[n])[lane] = old[n];
        }
    } else {
        const std::uint64_t old = place.value(size);
        const std::uint64_t fresh =
            atomic_result(engine.instruction(op), place.space, old, engine.wide(&op.sources[2], lane),
                          engine.wide(&op.sources[4], lane));
        for (unsigned n = 0; n < words; ++n) write_word(engine, place, n, size, fresh >> (32 * n));
        engine.set_wide(op.results.data(), lane, old);
    }
}

/// Of an f16 or a bf16, or of a pair.
std::uint64_t atomic_halves(const ptx::Instruction& in, std::uint64_t a, std::uint64_t b) {
    const ptx::Type type = ptx::element_of(in.type);
    const auto half = [&](unsigned shift) {
        if (in.mode != ptx::Mode::add)
            return real_extremum(in, in.mode == ptx::Mode::min, type, a >> shift, b >> shift) << shift;
        return real_bits(real_value(a >> shift, type) + real_value(b >> shift, type), type) << shift;
    };
    return ptx::is_pair(in.type) ? half(0) | half(16) : half(0);
}

Address address_of(const Op& op, const Engine& engine, unsigned lane) {
    const Address index = scaled_index(op, engine.row(op.sources[address_index])[lane]);
    const Address address = engine.base_of(op, lane) + index + op.immediate;
    return op.narrow && window_of(op.space) == 0 ? widened(engine, address) : address;
}

unsigned sectors_among(const Engine& engine, LaneMask lanes) {
    std::array<Address, max_warp_size> sectors{};
    auto end = sectors.begin();
    for (const unsigned lane : lanes) *end++ = engine.addresses[lane] / sector_bytes;
    std::sort(sectors.begin(), end);
    return std::unique(sectors.begin(), end) - sectors.begin();
}

std::uint64_t atomic_sum(ptx::Type type, Space space, std::uint64_t a, std::uint64_t b) {
    using ptx::Type;
    if (type == Type::f32) {
        const bool flush = space != Space::shared;  // Only global memory's adder flushes subnormals.
        const auto sum = static_cast<float>(real_value(a, type, flush) + real_value(b, type, flush));
        return result_bits(static_cast<float>(real_value(result_bits(sum), type, flush)));
    }
    if (type != Type::f64) return a + b;
    const double sum = as_f64(a) + as_f64(b);
    if (!std::isnan(sum)) return std::bit_cast<std::uint64_t>(sum);
    if (space == Space::shared)
        return std::isnan(as_f64(a)) ? a | quiet_f64 : std::isnan(as_f64(b)) ? b | quiet_f64 : nan_f64;
    return std::isnan(as_f64(b)) ? b : std::isnan(as_f64(a)) ? a : nan_f64;
}

}  // namespace

std::uint64_t atomic_result(const ptx::Instruction& in, Space space, std::uint64_t old, std::uint64_t b,
                            std::uint64_t c) {
    using ptx::Mode;
    if (ptx::is_half(in.type)) return atomic_halves(in, old, b);
    const Integer before = extended(old, in.type), operand = extended(b, in.type);
    switch (in.mode) {
        case Mode::and_: return old & b;
        case Mode::or_: return old | b;
        case Mode::xor_: return old ^ b;
        case Mode::inc: return before >= operand ? 0 : old + 1;
        case Mode::dec: return before == 0 || before > operand ? b : old - 1;
        case Mode::min: return std::min(before, operand);
        case Mode::max: return std::max(before, operand);
        case Mode::exch: return b;
        case Mode::cas: return before == operand ? c : old;
        default: return atomic_sum(in.type, space, old, b);
    }
}

const Op* access_each_lane(const Op* op, Engine& engine) {
    std::array<LaneMask, 4> reached;  // By Access::Space.
    for (const unsigned lane : engine.lanes) {
        const Address address = address_of(*op, engine, lane);
        const Place place = find_place(*op, engine, lane, op->space, address, op->extent);
        perform(*op, engine, lane, place);
        if (place.space == Space::param) continue;
        const Access::Space space = place.space == Space::shared     ? Access::Space::shared
                                    : place.space == Space::local    ? Access::Space::local
                                    : place.space == Space::constant ? Access::Space::constant
                                                                     : Access::Space::global;
        reached[static_cast<unsigned>(space)].add(lane);
        engine.addresses[lane] = place.reported;
        if (op->code != Code::store && place.space != Space::local) {
            engine.last_read =
                place.space == Space::shared ? in_window(shared_window + place.reported) : address;
        }
    }
    for (unsigned space = 0; space < reached.size(); ++space) {
        report_addresses(*op, engine, static_cast<Access::Space>(space), reached[space], op->extent);
    }
    return op + 1;
}

Found find_bytes(const Op& op, Engine& engine, unsigned lane, Space space, Address address, unsigned size) {
    if (op.narrow && space == Space::global) address = widened(engine, address);
    const Place place = find_place(op, engine, lane, space, address, size);
    return {place.data, place.reported};
}

void find_each_lane(const Op& op, Engine& engine, LanePlaces& places, const std::uint32_t* sizes) {
    for (const unsigned lane : engine.lanes) {
        const Address address = address_of(op, engine, lane);
        unsigned size = op.extent;
        if (sizes != nullptr && sizes[lane] < size && address % size == 0) {  // The rest need not exist.
            find_place(op, engine, lane, op.space, address + sizes[lane] - 1, 1);
            size = 1;
        }
        const Place place = find_place(op, engine, lane, op.space, address, size);
        places[lane] = place.data;
        engine.addresses[lane] = place.reported;
    }
    report_addresses(op, engine, op.space == Space::shared ? Access::Space::shared : Access::Space::global,
                     engine.lanes, op.extent);
}

void report_addresses(const Op& op, Engine& engine, Access::Space space, LaneMask lanes, unsigned size) {
    if (op.slot == Op::no_slot || lanes.none()) return;
    if (engine.observer == nullptr) {
        return engine.requests.add(space, kind_of(op),
                                   space == Access::Space::global ? sectors_among(engine, lanes) : 0);
    }
    Access access{space,
                  kind_of(op),
                  Access::Pattern::strided,
                  op.bypass_l1,
                  static_cast<std::uint16_t>(size),
                  op.slot,
                  op.instruction,
                  lanes};
    const auto& addresses = engine.addresses;
    access.addresses = addresses.data();
    const unsigned first = lanes.lowest();
    if (const LaneMask rest = lanes & ~LaneMask::only(first); rest.any()) {
        access.stride =
            static_cast<std::int64_t>(addresses[rest.lowest()] - addresses[first]) / (rest.lowest() - first);
    }
    access.base = addresses[first] - first * access.stride;
    for (const unsigned lane : lanes) {
        if (access.address(lane) == addresses[lane]) continue;
        access.pattern = Access::Pattern::scattered;
        break;
    }
    engine.observer->on_access(access);
}

std::uint64_t read_generic(const Op& op, Engine& engine, unsigned lane, Address address, unsigned size) {
    if (engine.flow.address_bits == 32) address = widened(engine, address);
    return find_place(op, engine, lane, Space::generic, address, size).value(size);
}

std::string describe_address(const Engine& engine, Address address) {
    if (space_of(address) == Space::shared)
        return fmt::format("offset {} in shared memory", address % window_bytes);
    return fmt::format("{:#x}: {}", address, engine.grid.memory().describe(address));
}

const Op* test_space(const Op* op, Engine& engine) {
    LaneMask inside;
    for (const unsigned lane : engine.lanes) {
        Address address = engine.wide(op->sources.data(), lane);
        if (op->narrow) address = widened(engine, address);
        Space space = space_of(address);
        if (op->space == Space::constant) {
            const Allocation* found = engine.grid.memory().find(address);
            if (found != nullptr && found->kind == Allocation::Kind::constant) space = Space::constant;
        }
        // The arguments' window lies inside the global one.
        if (space == op->space || (space == Space::param && op->space == Space::global)) inside.add(lane);
    }
    engine.set_predicate(op->results[0], inside);
    return op + 1;
}

}  // namespace heddle::isa::exec
