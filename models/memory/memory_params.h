#pragma once

#include <string>

#include "heddle/models/base/parameters.h"

// The settings of the memory system's models. declare() gives each its meaning.
namespace heddle {

/// What every cache has. Cycles are of the cache's own clock.
struct CacheParams {
    Bytes size;
    Bytes line_size;
    unsigned ways{};
    bool sectored{};
    std::string index;
    std::string replacement;
    Cycles latency;
    Bytes width;
    double efficiency = 1;
    unsigned miss_registers{};
    bool ideal = false;
    PolicyParams policies;

    void declare(Parameters& parameters);
};

/// A cache that also takes stores.
struct DataCacheParams : CacheParams {
    unsigned write_buffers{};
    std::string insertion = "none";
};

struct L1Params : DataCacheParams {
    Bytes large_size;
    unsigned large_ways{};
    bool allocate_on_fill{};
    bool write_through{};
    unsigned merge_lines{};
    Cycles merge_cycles;
    std::string prefetcher = "none";

    L1Params();
    void declare(Parameters& parameters);
};

/// `size` is the whole chip's; the rest describes one slice.
struct L2Params : DataCacheParams {
    unsigned slices = 0;  ///< 0 for one for each DRAM channel.
    Bytes read_only_size = 0_B;
    unsigned dirty_percent = 100;
    double merge_efficiency = 1;
    Cycles partial_write_cycles;
    unsigned atomic_lanes{};
    Cycles atomic_interval;
    Cycles float_atomic_interval;
    Cycles request_cycles;
    unsigned partitions = 1;
    Cycles far_latency, far_cycles;
    Bytes far_width = 64_B;
    Bytes fetch_size = 32_B;
    bool completes_sectors{};
    unsigned copy_dirty_percent{};
    bool spares_dirty{};
    Bytes dirty_at_start;
    bool flush_between_launches = false;

    L2Params();
    unsigned slice_count(unsigned channels) const { return slices != 0 ? slices : channels; }
    void declare(Parameters& parameters);
};

/// A level behind the SMs' constant and instruction caches that several SMs share.
struct ConstantLevelParams {
    Bytes size;
    Bytes line_size = 256_B;
    unsigned ways = 4;
    Cycles latency;

    void declare(Parameters& parameters);
};

struct CrossbarParams {
    Frequency clock;  ///< The data sheet's core clock. The L2 runs on it too.
    Cycles latency;
    unsigned cluster_size{};
    Bytes cluster_width;
    Bytes channel_width;
    Bytes write_width;
    Bytes request_width;  ///< 0 for `cluster_width`.
    bool byte_masks{};
    unsigned merge_reads = 1, merge_groups = 1;
    double efficiency = 1;
    Cycles input_buffer;
    unsigned output_queue{};
    bool ideal = false;

    CrossbarParams();
    void declare(Parameters& parameters);
};

struct TlbParams {
    Bytes page_size;
    unsigned l1_entries{};
    unsigned l2_entries{};
    Cycles l2_latency;
    Cycles walk_latency;
    unsigned walkers{};
    bool copies = true;

    TlbParams();
    void declare(Parameters& parameters);
};

/// The array's timings are times, and the interface's are DRAM clocks, so that the clock can be swept.
struct DramTimingParams {
    Time rcd, rp, ras, rrd, cl;
    Time wr, wtr, rtp;
    Time refi, rfc;
    Cycles wl, ccd_long, turnaround;
    Time faw;

    void declare(Parameters& parameters);
};

struct DramParams {
    Bytes size;
    Frequency clock;
    unsigned channels{};
    unsigned bus_bits{};
    unsigned transfers_per_clock{};
    unsigned burst_length{};
    unsigned banks{};
    unsigned bank_groups{};
    Bytes row_size;
    std::string address_map;
    Bytes interleave;
    std::string bank_map;
    std::string scheduler;
    unsigned read_queue{};
    unsigned write_queue{};
    unsigned write_batch{};
    Time latency;
    double efficiency = 1;
    bool ecc = false;
    unsigned ecc_cache{};
    bool write_masks = true;
    bool ideal = false;
    DramTimingParams timing;
    std::string row_policy;
    PolicyParams policies;

    DramParams();
    /// The least that a channel moves at once.
    Bytes burst_size() const { return Bytes(std::uint64_t{bus_bits} / 8 * burst_length); }
    /// At the pins of all channels together.
    Bandwidth peak_bandwidth() const {
        return Bandwidth(clock.count() * transfers_per_clock * (bus_bits / 8) * channels);
    }
    void declare(Parameters& parameters);
};

}  // namespace heddle
