#include "heddle/models/memory/cache/cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace heddle {
namespace {

/// How far the pipeline may fall behind before the socket pushes back: its input buffer.
constexpr Cycles buffered_cycles = 8_cycles;

unsigned fill_sectors(const CacheSetup& setup) {
    const Bytes size = setup.sectored ? std::clamp(setup.least_fill, 32_B, setup.line_size) : setup.line_size;
    return std::bit_floor(size / Bytes(sector_bytes));
}

}  // namespace

Cache::Cache(const sc_core::sc_module_name& name, const CacheSetup& setup, ClockDomain& wake_clock,
             const EventSource& events, std::span<std::byte> store)
    : Component(name, setup.kind),
      Wakeable(wake_clock),
      setup_(setup),
      port_("socket", *this),
      next_level_(*this, setup),
      line_shift_(std::countr_zero(setup.line_size.count())),
      fill_sectors_(fill_sectors(setup)),
      always_hits_(setup.ideal ? setup.keeps : CacheSetup::TrafficSet()),
      write_policy_(setup),
      store_merger_(setup.merge_lines, Clock(setup.clock).time_of(setup.merge_cycles)),
      atomic_unit_(setup),
      hooks_(*this, setup_, events),
      store_(store) {
    const Clock own(setup.clock);
    latency_ = own.time_of(setup.latency);
    far_latency_ = own.time_of(setup.far_latency);
    far_time_ = own.time_of(setup.far_cycles);
    request_time_ = own.time_of(setup.request_cycles);
    input_buffer_ = own.time_of(buffered_cycles);
    sector_time_ = sector_time(own, setup.width, setup.efficiency);
    far_sector_time_ = sector_time(own, setup.far_width, 1);
    shape_ = &add_shape(setup.size, setup.ways, *this);
    apply_shape();
    if (setup.large_size != 0_B) {
        large_ = std::make_unique<Component>("large", setup.kind);
        add_shape(setup.large_size, setup.large_ways, *large_);
    }
}

/// A replacement policy is made for one shape, so each shape has tags and a policy of its own.
Cache::Shape& Cache::add_shape(Bytes size, unsigned ways, Component& host) {
    shapes_.push_back({size, ways, TagArray(setup_, size, ways, [this] { return describe(looking_up_); })});
    Shape& shape = shapes_.back();
    if (setup_.allocate_on_fill) shape.fill_buffers = FillBuffers(shape.tags);
    if (shape.tags.exists()) host.host(shape.tags.policy(), hooks_.events().for_policies());
    return shape;
}

void Cache::invalidate() {
    if (untouched_) warm_start();
    tags_->drop_all();
    if (fill_buffers_ != nullptr) fill_buffers_->drop_all();
}

void Cache::reshape(Bytes size, unsigned ways) {
    const auto is_wanted = [&](const Shape& shape) { return shape.size == size && shape.ways == ways; };
    if (is_wanted(*shape_)) return;
    const auto known = std::find_if(shapes_.begin(), shapes_.end(), is_wanted);
    shape_ = known != shapes_.end() ? &*known : &add_shape(size, ways, *this);
    invalidate();
    reshaping_ = true;
    choose_path();
}

void Cache::apply_shape() {
    reshaping_ = false;
    choose_path();
    tags_ = &shape_->tags;
    tags_->clear();
    fill_buffers_ = setup_.allocate_on_fill ? &shape_->fill_buffers : nullptr;
    shape_->fill_buffers.drop_all();
    caches_reads_ = tags_->exists() ? setup_.keeps : CacheSetup::TrafficSet();
    caches_writes_ = tags_->exists() ? setup_.writes_back : CacheSetup::TrafficSet();
}

[[gnu::noinline]] CacheAccess Cache::describe(LookUp look_up) const {
    return {look_up.info->issuer,
            setup_.to_physical(look_up.address),
            tags_->set_of(look_up.address >> line_shift_),
            look_up.kind,
            look_up.info->traffic,
            hooks_.events().cycle_at(look_up.start),
            look_up.info->evict_first};
}

void Cache::wake() {
    next_level_.send_queued();
    if (is_stalled_) retry();
}

void Cache::on_accepted(unsigned /*port*/, Time /*at*/) {
    if (is_stalled_ || next_level_.has_queued()) wake_now();
}

[[gnu::flatten]] void Cache::on_response(unsigned /*port*/, Payload& payload, Time at) {
    const AccessInfo& info = *access_info(payload);
    const CacheTag tag = info.cache_tag;
    if (tag.purpose == Purpose::fill && none_simple_) [[unlikely]] {
        hooks_.on_fill(info.issuer, (*tags_)[tag.record].number << line_shift_, at);
    }
    next_level_.finish(payload, info, at);
    if (is_stalled_) wake_now();

    if (tag.purpose == Purpose::fill) at = land_fill((*tags_)[tag.record], at);
    if (tag.forwarded) {
        respond({&payload, at});
    } else if (tag.purpose == Purpose::pass_through) {
        if (const auto answer = miss_table_.end_wait(tag.record, at)) respond(*answer);
    }
}

/// Returns when the line has the fill's data. The last of its fills answers the requests that wait for it.
Time Cache::land_fill(CacheLine& line, Time at) {
    const Time ready = later(line.ready, at);
    line.ready = ready;
    --fills_;
    if (--line.fills == 0) {
        line.pending = 0;
        miss_table_.end_waits_for(line, [this](MissTable::Answer answer) { respond(answer); });
    }
    return ready;
}

/// Loosely timed: the latency of an unloaded miss. The lines are left as they are.
Time Cache::on_blocking(unsigned /*port*/, Payload& payload, Time at) {
    if (store_.admit(payload) == nullptr) return at + latency_;
    Transaction& below = next_level_.make(payload.get_command(), payload.get_address(),
                                          std::min(extent_of(payload), TransactionPool::max_length));
    sc_core::sc_time delay = delay_until(at);
    memory->b_transport(below, delay);
    payload.set_response_status(below.get_response_status());
    below.release();
    return time_after(delay) + latency_;
}

void Cache::declare_counters(Counters& counters) const {
    counters.add("hits", hits_, "lines", "Loads and atomics that found their sectors");
    counters.add("misses", misses_, "lines", "Loads and atomics that did not");
    counters.add("merged_misses", merged_misses_, "lines", "Misses whose sectors were on their way already");
    counters.add("uncached", uncached_, "requests", "Requests that passed through to the next level");
    read_bytes_.declare(counters, "read_bytes", "bytes",
                        "Sectors asked for by loads and atomics, cached or not");
    counters.add("fill_bytes", fill_bytes_, "bytes", "Sectors fetched into lines");
    counters.add("stalls", stalls_, "requests", "Requests that it pushed back");
    if (setup_.takes_stores()) {
        write_bytes_.declare(counters, "write_bytes", "bytes", "Sectors stored to, cached or not");
        counters.add("write_backs", write_backs_, "lines", "Dirty lines evicted");
    }
    if (store_merger_.exists()) {
        counters.add("merged_stores", merged_stores_, "requests",
                     "Stores that joined an earlier one to their line");
    }
    if (setup_.partitioned) {
        counters.add("crossings", crossings_, "lines", "Accesses that had to cross to the other partition");
        counters.add("crossing_time", crossing_time_, "ps", "Their further time in the pipeline");
    }
    if (setup_.shared) {
        counters.add("partial_write_time", partial_write_time_, "ps",
                     "Further time in the pipeline of stores that fill only part of a sector");
        counters.add("atomics", atomic_unit_.lanes, "lanes", "Atomic operations performed");
        counters.add("lock_time", atomic_unit_.serial_time, "ps",
                     "Time for which atomics that had to run one after another held their locks, summed");
    }
    next_level_.declare_counters(counters, setup_.takes_stores());
    hooks_.declare_counters(counters);
}

void Cache::declare_probes(Probes& probes) { next_level_.declare_probes(probes, setup_.takes_stores()); }

void Cache::describe_waits(std::vector<std::string>& waits) const {
    port_.describe_waits(waits);
    next_level_.describe_waits(waits);
    if (!is_stalled_) return;
    waits.push_back(fmt::format("{} has stalled a {} of {:#x} until the next level answers", name(),
                                stalled_.payload->is_write() ? "write" : "read",
                                setup_.to_physical(stalled_.next)));
}

}  // namespace heddle
