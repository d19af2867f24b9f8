#pragma once

#include <functional>
#include <optional>
#include <string>

#include "heddle/models/base/bit_set.h"
#include "heddle/models/base/events.h"
#include "heddle/models/memory/memory_params.h"

namespace heddle {

/// A cache's settings together with the part that it plays in the memory system.
struct CacheSetup : DataCacheParams {
    using TrafficSet = BitSet<unsigned>;  ///< Of Traffic values.
    struct EventKinds {
        GpuEvent::Kind hit, miss, fill, eviction;
    };

    const char* kind = "cache";  ///< Heads the names of its counters.
    std::optional<EventKinds> events;
    Frequency clock;
    TrafficSet keeps;        ///< Other traffic passes through.
    TrafficSet writes_back;  ///< Other stores pass through, and evict the line.
    /// Every SM sees this cache: it performs atomics, and serves what bypasses the L1.
    bool shared = false;
    unsigned dirty_lines = 0;         ///< The most that there may be, or 0 for no limit.
    unsigned copied_dirty_lines = 0;  ///< The same, for those that uploads have written.
    bool spares_dirty = false;        ///< See Cache::spare().
    Bytes dirty_at_start;             ///< See Cache::warm_start().
    bool write_through = false;       ///< Stores that pass through go into the line too.
    bool partitioned = false;         ///< See cache_partitions.cpp.
    Cycles far_latency, far_cycles, request_cycles;
    Bytes far_width = 64_B;
    unsigned merge_lines = 0;  ///< See StoreMerger.
    Cycles merge_cycles;
    bool completes_sectors = false;
    bool allocate_on_fill = false;
    Bytes least_fill = 32_B;
    bool fetch_on_partial_write = false;
    Cycles partial_write_cycles, atomic_interval, real_atomic_interval;
    unsigned atomic_lanes = 1;

    /// The other shape that Cache::reshape() will be asked for, unless its size is 0.
    Bytes large_size;
    unsigned large_ways = 0;
    std::string prefetcher = "none";
    Bytes memory_size;  ///< Of the addresses that it is given. No prefetch goes beyond it.
    /// From the addresses that the cache is given to those that its policies and events show.
    std::function<Address(Address)> to_physical = [](Address address) { return address; };

    /// Calls Cache::complete() on the L2, for some sectors of the line at an address.
    std::function<bool(Address, unsigned)> complete_below = [](Address, unsigned) { return false; };

    bool takes_stores() const { return shared || write_through || writes_back.any(); }

    /// Write-evict for global memory and write-back for local memory, unless it is `write_through` for both.
    static CacheSetup l1(const L1Params& params, const DramParams& dram, Frequency clock);
    static CacheSetup read_only(const char* kind, const CacheParams& params, Frequency clock);
    /// It is as wide as `first`, the SMs' constant cache, and has as many miss registers.
    static CacheSetup constant_level(const char* kind, const ConstantLevelParams& params,
                                     const CacheParams& first, Frequency clock);
    static CacheSetup l2_slice(const L2Params& params, const DramParams& dram, Frequency clock);
};

}  // namespace heddle
