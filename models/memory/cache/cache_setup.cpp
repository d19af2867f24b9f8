#include "heddle/models/memory/cache/cache_setup.h"

#include <algorithm>
#include <cmath>

#include "heddle/models/base/traffic.h"

namespace heddle {
namespace {

CacheSetup::TrafficSet set_of(std::initializer_list<Traffic> members) {
    CacheSetup::TrafficSet set;
    for (const Traffic traffic : members) set.add(static_cast<unsigned>(traffic));
    return set;
}

CacheSetup::TrafficSet fetches() {
    return set_of({Traffic::texture, Traffic::constant, Traffic::instruction});
}
CacheSetup::TrafficSet kernel_traffic() { return fetches() | set_of({Traffic::global, Traffic::local}); }

}  // namespace

CacheSetup CacheSetup::read_only(const char* kind, const CacheParams& params, Frequency clock) {
    CacheSetup setup;
    static_cast<CacheParams&>(setup) = params;
    setup.kind = kind;
    setup.clock = clock;
    setup.keeps = kernel_traffic();
    setup.write_buffers = params.miss_registers;  // An outside initiator's stores pass through.
    return setup;
}

CacheSetup CacheSetup::constant_level(const char* kind, const ConstantLevelParams& params,
                                      const CacheParams& first, Frequency clock) {
    CacheSetup setup = read_only(kind, first, clock);
    setup.size = params.size;
    setup.line_size = params.line_size;
    setup.ways = params.ways;
    setup.latency = params.latency;
    setup.sectored = false;
    setup.ideal = false;
    return setup;
}

CacheSetup CacheSetup::l1(const L1Params& params, const DramParams& dram, Frequency clock) {
    CacheSetup setup = read_only("l1", params, clock);
    using enum GpuEvent::Kind;
    setup.events = {l1_hit, l1_miss, l1_fill, l1_eviction};
    setup.write_buffers = params.write_buffers;
    setup.insertion = params.insertion;
    setup.write_through = params.write_through;
    setup.merge_lines = params.merge_lines;
    setup.merge_cycles = params.merge_cycles;
    if (!params.write_through) setup.writes_back = set_of({Traffic::local});
    if (params.size != 0_B && params.large_size > params.size) {
        setup.large_size = params.large_size;
        setup.large_ways = params.large_ways;
    }
    setup.allocate_on_fill = params.allocate_on_fill && params.size != 0_B;
    setup.prefetcher = params.prefetcher;
    setup.memory_size = dram.size;
    return setup;
}

CacheSetup CacheSetup::l2_slice(const L2Params& params, const DramParams& dram, Frequency clock) {
    CacheSetup setup = read_only("l2", params, clock);
    using enum GpuEvent::Kind;
    setup.events = {l2_hit, l2_miss, l2_fill, l2_eviction};
    const bool for_data = params.size != 0_B || params.ideal;
    const Bytes total = for_data ? params.size : params.read_only_size;
    setup.size = total == 0_B ? 0_B : std::max(total / params.slice_count(dram.channels), params.line_size);
    setup.write_buffers = params.write_buffers;
    setup.insertion = params.insertion;
    setup.keeps = for_data ? kernel_traffic() : fetches();
    setup.writes_back = for_data ? kernel_traffic() : TrafficSet();
    setup.shared = true;
    const auto lines_in = [&](unsigned percent) {
        return divide_up(setup.size / params.line_size * percent, 100);
    };
    const unsigned dirty_percent = std::max(std::lround(params.dirty_percent * params.merge_efficiency), 1L);
    if (dirty_percent < 100) setup.dirty_lines = lines_in(dirty_percent);
    if (params.size != 0_B && params.copy_dirty_percent != 0) {
        setup.writes_back.add(static_cast<unsigned>(Traffic::copy));
        setup.copied_dirty_lines = lines_in(params.copy_dirty_percent);
    }
    setup.spares_dirty = params.spares_dirty;
    setup.dirty_at_start =
        params.size != 0_B ? params.dirty_at_start / params.slice_count(dram.channels) : 0_B;
    setup.memory_size = dram.size / params.slice_count(dram.channels);
    setup.partitioned = params.size != 0_B && params.partitions == 2;
    setup.far_latency = params.far_latency;
    setup.far_cycles = params.far_cycles;
    setup.request_cycles = params.request_cycles;
    setup.far_width = params.far_width;
    setup.completes_sectors = params.completes_sectors;
    setup.least_fill = std::max(dram.burst_size(), params.fetch_size);
    // DRAM masks bytes, but check bits can only be worked out from whole words.
    setup.fetch_on_partial_write = dram.ecc;
    // The slice has check bits too, and takes a clock more to check the words that it merges into.
    setup.partial_write_cycles = later(params.partial_write_cycles, dram.ecc ? 1_cycles : 0_cycles);
    setup.atomic_interval = params.atomic_interval;
    setup.real_atomic_interval = later(params.atomic_interval, params.float_atomic_interval);
    setup.atomic_lanes = params.atomic_lanes;
    return setup;
}

}  // namespace heddle
