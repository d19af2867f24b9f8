#include "heddle/models/memory/memory_params.h"

#include <bit>

#include "heddle/models/memory/address_map.h"
#include "heddle/models/memory/cache/insertion_policy.h"
#include "heddle/models/memory/cache/prefetcher.h"
#include "heddle/models/memory/cache/replacement.h"
#include "heddle/models/memory/dram/dram_scheduler.h"
#include "heddle/models/memory/dram/row_policy.h"

namespace heddle {
namespace {

constexpr Cycles longest_latency = 100'000_cycles;
constexpr double least_efficiency = 0.1;
constexpr Frequency slowest_clock = 1_MHz, fastest_clock = 20'000_MHz;

void require_power_of_two(Parameters& p, std::string_view name, std::uint64_t value) {
    p.require(std::has_single_bit(value), {name}, "it must be a power of two");
}

void require_a_line(Parameters& p, std::string_view name, Bytes size, Bytes line_size) {
    p.require(size == 0_B || size >= line_size, {name, "line_size"},
              "a cache must hold a line, or have size 0");
}

void declare_cache(Parameters& p, CacheParams& cache, const char* size_meaning, bool has_lines) {
    p.add("size", cache.size, 0_B, 1_GiB, size_meaning);
    p.add("line_size", cache.line_size, 32_B, 256_B, "What one tag covers");
    p.add("ways", cache.ways, 1, Replacement::Ways::capacity, "Lines in a set");
    p.flag("sectored", cache.sectored,
           "A miss fetches only the 32-byte sectors it needs, not the whole line");
    p.choice("index", cache.index, {"folded", "hashed", "linear"},
             "How a line finds its set: by its number, with five higher bits folded in, or through a hash");
    p.policy("replacement", cache.replacement, Replacement::family, cache.policies,
             "Which line of a set is evicted");
    p.add("latency", cache.latency, 0_cycles, longest_latency,
          "Added to every access, hit or miss, even at size 0; shader clocks in an SM, crossbar clocks in "
          "the L2");
    p.add("width", cache.width, 1_B, 4_KiB, "Bytes through its pipeline in a clock");
    p.add("efficiency", cache.efficiency, least_efficiency, 1, "The share of that width that it reaches");
    p.add("miss_registers", cache.miss_registers, 1, 4096,
          "Reads outstanding at the next level, even at size 0");
    p.flag("ideal", cache.ideal, "Limit study: every access by a kernel hits, with no limit on bandwidth");
    require_power_of_two(p, "line_size", cache.line_size.count());
    require_a_line(p, "size", cache.size, cache.line_size);
    p.applies(has_lines, {"line_size", "ways", "sectored", "index", "replacement"}, "the cache's size is 0");
}

void declare_data_cache(Parameters& p, DataCacheParams& cache, bool has_lines) {
    p.add("write_buffers", cache.write_buffers, 1, 4096,
          "Writes outstanding at the next level, even at size 0");
    p.optional_policy(
        "insertion", cache.insertion, InsertionPolicy::family, cache.policies,
        "Which lines bypass the cache, and where in their set the others go; with `none`, all go in first");
    p.applies(has_lines, {"insertion"}, "the cache's size is 0");
}

}  // namespace

void CacheParams::declare(Parameters& p) {
    declare_cache(p, *this, "Capacity in each SM, rounded down to whole sets; 0 for none", size != 0_B);
}

void L1Params::declare(Parameters& p) {
    CacheParams::declare(p);
    declare_data_cache(p, *this, size != 0_B);
    p.add("large_size", large_size, 0_B, 1_GiB, "Capacity for a kernel that prefers the L1 to shared memory");
    p.add("large_ways", large_ways, 1, Replacement::Ways::capacity, "Lines in a set at that capacity");
    p.flag("allocate_on_fill", allocate_on_fill,
           "A line that a load misses takes its way when the data lands, and not at the miss");
    p.flag("write_through", write_through,
           "Every store goes on to the L2 and stays in the L1 too; otherwise a global one evicts its line, "
           "and a "
           "local one is written back");
    p.add("merge_lines", merge_lines, 0, 64,
          "The last lines stored to, whose further stores to the same sectors need not go on to the L2");
    p.add("merge_cycles", merge_cycles, 0_cycles, longest_latency,
          "For how long after the last store to a line, for each of its sectors that were written");
    p.applies(merge_lines != 0, {"merge_cycles"}, "no stores are merged");
    p.optional_policy("prefetcher", prefetcher, Prefetcher::family, policies,
                      "Which lines are fetched before a load asks for them");
    require_a_line(p, "large_size", large_size, line_size);
    p.applies(size != 0_B, {"large_size", "large_ways", "allocate_on_fill", "prefetcher"},
              "the cache's size is 0");
}

void L2Params::declare(Parameters& p) {
    const bool has_lines = size != 0_B || read_only_size != 0_B;
    declare_cache(p, *this, "Capacity of the chip, shared out among the slices in whole sets; 0 for none",
                  has_lines);
    declare_data_cache(p, *this, has_lines);
    p.add("slices", slices, 0, 1024,
          "Slices, each with an output of the crossbar; 0 for one for each DRAM channel");
    p.add("read_only_size", read_only_size, 0_B, 1_GiB,
          "With size 0: capacity for texture, constant and instruction fetches alone");
    p.add("dirty_percent", dirty_percent, 1, 100,
          "The share of a slice's lines that may be dirty; past it, the earliest is written back and kept");
    p.add("merge_efficiency", merge_efficiency, least_efficiency, 1,
          "The share of those lines that a slice manages to keep dirty, and so to merge stores in");
    p.applies(size != 0_B, {"merge_efficiency"}, "l2.size is 0, so no store is kept");
    p.add(
        "partial_write_cycles", partial_write_cycles, 0_cycles, 1000_cycles,
        "Added to a store's time in a slice for each sector that it fills only in part; at least 1 with ECC");
    p.add("atomic_lanes", atomic_lanes, 1, 1024, "Atomics that a slice starts in a clock");
    p.add("atomic_interval", atomic_interval, 0_cycles, longest_latency, "Between atomics on one address");
    p.add("float_atomic_interval", float_atomic_interval, 0_cycles, longest_latency,
          "The same for floating-point atomics, if it is longer");
    p.add("request_cycles", request_cycles, 0_cycles, 1000_cycles,
          "Fewest clocks that a request holds a slice");
    p.add("partitions", partitions, 1, 2,
          "With 2, each has half the SMs and half the lines, and keeps copies of the other's lines that its "
          "SMs use");
    p.add("far_latency", far_latency, 0_cycles, longest_latency,
          "Added to an access that has to cross to the other partition");
    p.add("far_width", far_width, 1_B, 4_KiB,
          "Bytes in a clock at which such an access crosses, while it holds its slice");
    p.add("far_cycles", far_cycles, 0_cycles, 1000_cycles,
          "Fewest clocks that it does so, unless another has just crossed for the same line");
    p.add("fetch_size", fetch_size, 32_B, 256_B, "The least that a miss fetches, if a DRAM burst is less");
    p.flag("completes_sectors", completes_sectors,
           "A sector that is written in part twice is taken to be whole, and so need not be fetched");
    p.add("copy_dirty_percent", copy_dirty_percent, 0, 100,
          "Unless this is 0, what copies write stays in the L2, and uploads may make that share of it dirty");
    p.flag("spares_dirty", spares_dirty,
           "A clean line is evicted in place of a dirty one, which is written back every other time");
    p.add("dirty_at_start", dirty_at_start, 0_B, 1_GiB,
          "What the driver has written, and left in the L2, when a program starts");
    p.flag("flush_between_launches", flush_between_launches, "Limit study: every launch finds the L2 empty");
    require_a_line(p, "read_only_size", read_only_size, line_size);
    p.applies(size != 0_B, {"dirty_percent", "copy_dirty_percent", "spares_dirty", "dirty_at_start"},
              "l2.size is 0, so no store is kept");
    require_power_of_two(p, "fetch_size", fetch_size.count());
    p.applies(size != 0_B, {"partitions", "completes_sectors"}, "l2.size is 0");
    p.applies(has_lines, {"fetch_size"}, "the cache's size is 0");
    p.applies(size != 0_B && partitions > 1, {"far_latency", "far_width", "far_cycles"},
              "the L2 is not in partitions");
    p.applies(size == 0_B, {"read_only_size"}, "the L2 holds those fetches unless l2.size is 0");
}

void ConstantLevelParams::declare(Parameters& p) {
    p.add("size", size, 0_B, 1_GiB,
          "Capacity for constants and instructions: of each cluster's second level, or the chip's third; 0 "
          "for none");
    p.add("line_size", line_size, 32_B, 256_B, "What one tag covers, and a miss fetches");
    p.add("ways", ways, 1, Replacement::Ways::capacity, "Lines in a set");
    p.add("latency", latency, 0_cycles, longest_latency, "Shader clocks added to every access, hit or miss");
    require_power_of_two(p, "line_size", line_size.count());
    require_a_line(p, "size", size, line_size);
    p.applies(size != 0_B, {"line_size", "ways", "latency"}, "the cache's size is 0");
}

void CrossbarParams::declare(Parameters& p) {
    p.add("clock", clock, slowest_clock, fastest_clock,
          "The core clock, of the crossbar, the TLBs and the L2");
    p.add("latency", latency, 0_cycles, longest_latency, "Each way");
    p.add("cluster_size", cluster_size, 1, 1024, "SMs that share a port");
    p.add("cluster_width", cluster_width, 1_B, 1_KiB, "Bytes a clock each way at a cluster's port");
    p.add("channel_width", channel_width, 1_B, 1_KiB,
          "Bytes a clock out of an L2 slice, and of read requests into it");
    p.add("write_width", write_width, 1_B, 1_KiB, "Bytes a clock of stores into an L2 slice");
    p.add("request_width", request_width, 0_B, 1_KiB,
          "Bytes a clock from a cluster's port to the L2; 0 for cluster_width");
    p.flag("byte_masks", byte_masks,
           "A store to part of a sector takes one more flit at its port, for its mask");
    p.add("merge_reads", merge_reads, 1, 1024,
          "The most reads of the same sectors that one response from a slice serves");
    p.add("merge_groups", merge_groups, 1, 1024,
          "The ports are dealt into so many groups, and only reads from one group are merged");
    p.applies(merge_reads > 1, {"merge_groups"}, "no reads are merged");
    p.add("efficiency", efficiency, least_efficiency, 1, "The share of a slice's two widths that it reaches");
    p.add("input_buffer", input_buffer, 1_cycles, 1000_cycles,
          "The backlog at which a port pushes back, and the most packets in an input's turn");
    p.add("output_queue", output_queue, 1, 4096, "Requests that may wait for one L2 slice");
    p.flag("ideal", ideal, "Limit study: no latency, and no limit on bandwidth or queues");
}

void TlbParams::declare(Parameters& p) {
    p.add("page_size", page_size, 4_KiB, 1_GiB, "What one entry covers");
    p.add("l1_entries", l1_entries, 0, 4096, "Pages in each crossbar port's TLB; 0 makes translation free");
    p.add("l2_entries", l2_entries, 1, 16384, "Pages in the TLB that the ports share");
    p.add("l2_latency", l2_latency, 0_cycles, longest_latency, "Crossbar clocks added by a first-level miss");
    p.add("walk_latency", walk_latency, 0_cycles, longest_latency,
          "Crossbar clocks added by a second-level miss");
    p.add("walkers", walkers, 1, 1024, "Second-level misses served at once");
    p.flag("copies", copies, "Copies use these TLBs too, and so leave their pages there for kernels");
    require_power_of_two(p, "page_size", page_size.count());
    p.applies(l1_entries != 0, {"page_size", "l2_entries", "l2_latency", "walk_latency", "walkers", "copies"},
              "tlb.l1_entries is 0");
}

void DramTimingParams::declare(Parameters& p) {
    p.add("rcd", rcd, 0_ns, 10_us, "tRCD: from an activate to a read or write");
    p.add("rp", rp, 0_ns, 10_us, "tRP: from a precharge to an activate");
    p.add("ras", ras, 0_ns, 10_us, "tRAS: from an activate to its precharge");
    p.add("rrd", rrd, 0_ns, 10_us, "tRRD: between activates in different banks");
    p.add("faw", faw, 0_ns, 10_us, "tFAW: the window that holds at most four activates");
    p.add("cl", cl, 0_ns, 10_us, "CAS latency: from a read to its data");
    p.add("wr", wr, 0_ns, 10_us, "tWR: from the end of written data to a precharge");
    p.add("wtr", wtr, 0_ns, 10_us, "tWTR: from the end of written data to a read");
    p.add("rtp", rtp, 0_ns, 10_us, "tRTP: from a read to a precharge");
    p.add("refi", refi, 100_ns, 1_ms, "tREFI: between refreshes");
    p.add("rfc", rfc, 0_ns, 100_us, "tRFC: how long a refresh shuts the channel; 0 for no refresh");
    p.add("wl", wl, 0_cycles, 1000_cycles, "Write latency: DRAM clocks from a write to its data");
    p.add("ccd_long", ccd_long, 0_cycles, 1000_cycles, "tCCDL: DRAM clocks between bursts in one bank group");
    p.add("turnaround", turnaround, 0_cycles, 1000_cycles, "Idle DRAM clocks between read and written data");
    p.require(2 * rfc <= refi, {"rfc", "refi"}, "refresh may take at most half of the time");
    p.applies(rfc != 0_ns, {"refi"}, "dram.timing.rfc is 0");
}

void DramParams::declare(Parameters& p) {
    p.add("size", size, 1_MiB, 1024_GiB, "Capacity of the card");
    p.add("clock", clock, slowest_clock, fastest_clock, "The command clock");
    p.add("channels", channels, 1, 1024, "Independent controllers");
    p.add("bus_bits", bus_bits, 8, 1024, "Data pins of a channel");
    p.add("transfers_per_clock", transfers_per_clock, 1, 32, "2 for GDDR3, 4 for GDDR5");
    p.add("burst_length", burst_length, 1, 64, "Transfers for one read or write command");
    p.add("banks", banks, 1, DramQueue::max_banks, "In a channel");
    p.add("bank_groups", bank_groups, 1, DramQueue::max_groups, "In a channel; 1 for none");
    p.add("row_size", row_size, 256_B, 32_KiB, "A row across all the chips of a channel");
    p.policy("address_map", address_map, ChannelOrder::family, policies,
             "How addresses are dealt to channels, and to L2 slices");
    p.add("interleave", interleave, 128_B, 64_KiB, "Consecutive bytes in one channel");
    p.choice("bank_map", bank_map, {"hashed", "linear"},
             "Consecutive rows take the banks in turn; `hashed` starts each round at a different bank");
    p.policy("scheduler", scheduler, DramScheduler::family, policies, "Which waiting request goes next");
    p.policy("row_policy", row_policy, RowPolicy::family, policies,
             "How long a row stays open after a request");
    p.add("read_queue", read_queue, 1, DramQueue::max_depth, "Reads that a scheduler chooses from");
    p.add("write_queue", write_queue, 1, DramQueue::max_depth, "Writes that it chooses from");
    p.add("write_batch", write_batch, 0, 1024,
          "Writes drained at a time while reads wait; 0 for a whole queue");
    p.add("latency", latency, 0_ns, 100_us, "Through the controller, there and back");
    p.add("efficiency", efficiency, least_efficiency, 1,
          "The share of the peak that bursts reach back to back, before refresh, rows and turnarounds");
    p.flag("ecc", ecc, "Check bits are kept in the DRAM itself, and cost bandwidth");
    p.add("ecc_cache", ecc_cache, 0, 256, "Bursts of check bits that a controller keeps, for each direction");
    p.flag("write_masks", write_masks,
           "Part of a sector can be written without reading it first, as long as `ecc` is off");
    p.flag("ideal", ideal, "Limit study: every access is an unloaded row hit, with no limit on bandwidth");
    p.group("timing", timing);
    require_power_of_two(p, "bus_bits", bus_bits);
    require_power_of_two(p, "burst_length", burst_length);
    require_power_of_two(p, "bank_groups", bank_groups);
    require_power_of_two(p, "row_size", row_size.count());
    require_power_of_two(p, "interleave", interleave.count());
    p.require(burst_length % transfers_per_clock == 0, {"burst_length", "transfers_per_clock"},
              "a burst must last a whole number of clocks");
    p.require(burst_size() <= row_size, {"row_size", "burst_length", "bus_bits"}, "a row must hold a burst");
    p.applies(ecc, {"ecc_cache"}, "dram.ecc is off");
    p.applies(bank_groups > 1, {"timing.ccd_long"}, "there are no bank groups");
}

}  // namespace heddle
