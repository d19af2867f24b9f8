#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "heddle/models/base/booked_counter.h"
#include "heddle/models/base/component.h"
#include "heddle/models/base/response_port.h"
#include "heddle/models/memory/backing_store.h"
#include "heddle/models/memory/cache/atomic_unit.h"
#include "heddle/models/memory/cache/cache_hooks.h"
#include "heddle/models/memory/cache/cache_setup.h"
#include "heddle/models/memory/cache/fill_buffers.h"
#include "heddle/models/memory/cache/miss_table.h"
#include "heddle/models/memory/cache/next_level.h"
#include "heddle/models/memory/cache/store_merger.h"
#include "heddle/models/memory/cache/tag_array.h"
#include "heddle/models/memory/cache/write_policy.h"
#include "heddle/models/memory/sectors.h"
#include "heddle/models/memory/wakeable.h"

namespace heddle {

/// A set-associative cache of 32-byte sectors: an L1, a texture or constant cache, or a slice of the L2.
/// look_up() in cache_pipeline.cpp gives its steps.
///
/// Requests go through one pipeline in order, `width` bytes a cycle. A hit answers at once, `latency` later;
/// a miss answers `latency` after its data comes. A miss takes its line at once and holds a miss register
/// until the fill lands, and later misses to those sectors wait with it. A store that leaves the cache holds
/// a write buffer until it is acknowledged. When one of these, a way or the next level is not to be had, the
/// pipeline stalls and pushes back. With a size of 0, only the pipeline and those limits remain.
///
/// With `allocate_on_fill`, a load's miss takes a fill buffer, and the lines in its set stay until its data
/// has landed. It gets its way at the set's next look-up, which is the first that could tell.
///
/// Under a limit of `dirty_lines`, a line is written back, and kept, once that many later ones have become
/// dirty.
///
/// A shared cache performs atomics, during which the line is locked. Without a line to work in, it reads and
/// writes the DRAM.
///
/// Left out: values (see BackingStore), byte masks (a sector written in part stays partial until it is
/// fetched or, with `completes_sectors`, written again), and a limit on the requests that wait for one fill.
class Cache final : public Component, private Wakeable {
    const CacheSetup setup_;
    ResponsePort<Cache> port_;
    NextLevel next_level_;

public:
    TargetSocket& socket = port_.socket;
    tlm::tlm_initiator_socket<>& memory = next_level_.socket();

    /// `wake_clock` only schedules its work; it runs at `setup.clock`.
    Cache(const sc_core::sc_module_name& name, const CacheSetup& setup, ClockDomain& wake_clock,
          const EventSource& events, std::span<std::byte> store = {});

    /// Forgets every line, dirty or not, and takes no time.
    void invalidate();
    /// A change of shape forgets every line.
    void reshape(Bytes size, unsigned ways);
    /// Leaves the tags as a global access to some sectors of one line would. Bit 0 of `sectors` is the one at
    /// `address`. It takes no time, sends nothing and counts nothing.
    void warm(Address address, unsigned sectors, bool written);
    /// Does to those sectors what a second store to part of each would, likewise at no cost. Returns false if
    /// the first has not come.
    bool complete(Address address, unsigned sectors);

    void declare_counters(Counters& counters) const override;
    void declare_probes(Probes& probes) override;
    void describe_waits(std::vector<std::string>& waits) const override;

private:
    friend class ResponsePort<Cache>;
    friend class RequestPort<Cache>;
    friend class NextLevel;
    using Purpose = CacheTag::Purpose;
    using Found = CacheHooks::Found;

    /// The request in the pipeline. Functions that are not inlined take a copy, so that it stays in
    /// registers.
    struct Request {
        Payload* payload;
        const AccessInfo* info;
        Address next, end;  // What is left of it.
        Time start;         // When that may go through the pipeline.
        Time done;          // When its data is there, as far as is known.
        CacheAccess::Kind kind;
        bool shared;  // As in the setup. The compiler knows it for a simple request.
        bool simple;  // See is_simple().
        MissTable::Entry entry = MissTable::none;
        bool forwarded = false;  // The payload itself is at the next level.

        /// False if that time is not known yet.
        bool stall_until(Time at) {
            if (at == Time::max()) return false;
            start = later(start, at);
            return true;
        }
        /// One of its sector masks, as seen from `next` on.
        std::uint32_t rest_of(std::uint32_t mask) const {
            return simple ? mask : mask_from(mask, *payload, next);
        }
    };
    /// What is needed to describe a look-up to a policy.
    struct LookUp {
        LookUp() = default;
        explicit LookUp(const Request& request)
            : info(request.info), address(request.next), start(request.start), kind(request.kind) {}

        const AccessInfo* info = nullptr;
        Address address = 0;
        Time start;
        CacheAccess::Kind kind = CacheAccess::Kind::load;
    };
    /// The sectors of one line that a request covers, uses, and writes in part.
    struct Sectors {
        unsigned covered, used, partial;
    };
    /// A request's way to a line whose home is the other partition.
    struct Crossing {
        bool needed = false;
        unsigned copy = TagArray::none;  // The index of the line that keeps its data on the request's side.
    };
    struct Shape {
        Bytes size;
        unsigned ways;
        TagArray tags;
        FillBuffers fill_buffers{};
    };

    // cache_pipeline.cpp. A step that returns false, or no way, has stalled, and is tried again later.
    Reply on_request(unsigned port, Payload& payload, Time at);
    void expect(Address address) const {
        tags_->prefetch_to_host_cache(tags_->set_of(address >> line_shift_));
    }
    bool is_simple(const Payload& payload) const;
    template <CacheAccess::Kind kind, bool shared>
    [[gnu::noinline, gnu::flatten]] Reply take_simple(Transaction& payload, Time at);
    [[gnu::noinline, gnu::flatten]] Reply take_any(Payload& payload, Time at);
    Reply take(Request request);
    void retry();
    bool serve(Request& request);
    bool caches(const Request& request) const;
    bool look_up(Request& request, Address end);
    Sectors sectors_of(const Request& request, Address end) const;
    unsigned allocate(Request& request, unsigned set, std::uint64_t number);
    void replace(const Request& request, unsigned set, unsigned way, std::uint64_t number);
    bool is_buffered(unsigned set, std::uint64_t number);
    unsigned take_fill_buffer(const Request& request, unsigned set, unsigned last, std::uint64_t number);
    bool install_landed(Request& request, unsigned set, std::uint64_t number, FillBuffers::Search& search);
    bool install(Request& request, unsigned set, const FillBuffers::Buffer& buffer);
    unsigned make_room(Request& request, unsigned set);
    unsigned spare(Request& request, unsigned set, unsigned way);
    bool clean_earliest(Request& request, DirtyLines& dirty_lines);
    bool write_back(Request& request, CacheLine& line);
    void occupy_pipeline(const Request& request, unsigned sectors, unsigned partial);
    void count(Found found);
    unsigned widen(unsigned sectors) const;
    void fetch(Request& request, unsigned index, unsigned sectors, bool forward);
    Transaction& make_transaction(tlm::tlm_command command, std::uint64_t number, unsigned sectors);
    void perform_atomic(Request& request, CacheLine& line, unsigned sectors);
    void start_atomic(Request& request);
    Time leave_pipeline(const Request& request);

    // cache_bypass.cpp: requests that meet no line.
    bool pass_through(Request& request, Address end, Visit::Outcome outcome = Visit::Outcome::passed);
    bool merge_store(Request& request, Address end);
    void keep_written(const Request& request, Address end);
    void pass_copy(Request& request, Address end);
    static bool can_forward(const Request& request, Address end);
    bool bypass(Request& request, Address end);
    void hit_ideally(Request request);

    // cache_partitions.cpp
    bool choose_partition(Request& request, unsigned sectors, unsigned& set, Crossing& crossing);
    bool is_filling(const Request& request, unsigned set, std::uint64_t number);
    void cross(const Request& request, Crossing crossing, Sectors sectors);

    // cache_prefetch.cpp
    void issue_prefetches(Request request);
    bool prefetch(Request request, unsigned set, std::uint64_t number);

    // cache_warming.cpp
    void warm_start();
    unsigned warm_line(unsigned set, std::uint64_t number, unsigned sectors);

    // cache_visits.cpp. While requests are followed, none is simple.
    bool followed(const Request& request) const { return !request.simple && hooks_.events().followed(); }
    void show_look_up(Request request, unsigned index, Found found);
    void show_visit(Request request, Visit::Outcome outcome, RequestId merged_with = 0);
    RequestId& fill_cause(unsigned index);

    // cache.cpp: responses, shapes, and the other calls of the sockets.
    void on_accepted(unsigned port, Time at);
    void on_response(unsigned port, Payload& payload, Time at);
    Time land_fill(CacheLine& line, Time at);
    void respond(MissTable::Answer answer) {
        port_.respond(*answer.payload, answer.at + take_latency(*answer.payload));
    }
    /// What the cache adds to a request that it is about to answer.
    Time take_latency(const Payload& payload) const {
        const AccessInfo* const info = setup_.partitioned ? access_info(payload) : nullptr;
        return info != nullptr && std::exchange(info->crossed, false) ? latency_ + far_latency_ : latency_;
    }
    void wake() override;
    Shape& add_shape(Bytes size, unsigned ways, Component& host);
    void apply_shape();
    void choose_path() {
        none_simple_ =
            setup_.ideal || reshaping_ || untouched_ || hooks_.active() || hooks_.events().followed();
    }
    /// By now every policy has said what it listens to.
    void start_of_simulation() override { choose_path(); }
    CacheAccess describe(const Request& request) const { return describe(LookUp(request)); }
    CacheAccess describe(LookUp look_up) const;
    Time on_blocking(unsigned port, Payload& payload, Time at);
    unsigned on_debug(unsigned /*port*/, Payload& payload) { return store_.debug(payload); }

    // The pipeline.
    Time pipeline_free_;
    Time latency_, far_latency_, input_buffer_, sector_time_, far_sector_time_, far_time_, request_time_;
    unsigned line_shift_;
    unsigned fill_sectors_;  // A miss fetches whole aligned groups of this many.
    CacheSetup::TrafficSet caches_reads_, caches_writes_, always_hits_;
    LookUp looking_up_;                   // For the replacement policy.
    std::optional<Placement> placement_;  // Of the line being looked up, kept while its request stalls.
    bool is_stalled_ = false;
    bool none_simple_ = false;  // Every request takes the general path.
    Request stalled_{};
    Time arrived_;                        // Of the request in the pipeline, unless it is simple.
    std::vector<RequestId> fill_causes_;  // Of each line's latest fill, while requests are followed.

    // Its parts.
    TagArray* tags_ = nullptr;
    FillBuffers* fill_buffers_ = nullptr;  // Null unless it allocates on a fill.
    AccessInfo installing_;                // What `looking_up_` refers to while a landed line takes its way.
    MissTable miss_table_;
    WritePolicy write_policy_;
    StoreMerger store_merger_;
    AtomicUnit atomic_unit_;
    CacheHooks hooks_;
    BackingStore store_;

    std::deque<Shape> shapes_;
    Shape* shape_ = nullptr;                   // The one asked for last.
    bool reshaping_ = false;                   // Until no fill refers to the old lines.
    std::array<std::uint32_t, 32> crossed_{};  // The last few lines that crossed, by their numbers' low bits.
    bool untouched_ = setup_.dirty_at_start != 0_B;
    bool warms_far_side_ = false, spared_last_ = false;
    unsigned fills_ = 0;                // On their way, at a time not known yet.
    std::unique_ptr<Component> large_;  // Hosts the replacement policy of the large shape.

    Counter hits_ = 0, misses_ = 0, merged_misses_ = 0, fill_bytes_ = 0;
    Counter uncached_ = 0, stalls_ = 0, write_backs_ = 0, partial_write_time_ = 0;
    Counter crossings_ = 0, crossing_time_ = 0, merged_stores_ = 0;
    BookedCounter read_bytes_, write_bytes_;
};

}  // namespace heddle
