#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "heddle/models/base/component.h"
#include "heddle/models/base/response_port.h"
#include "heddle/models/base/slots.h"
#include "heddle/models/memory/backing_store.h"
#include "heddle/models/memory/divider.h"
#include "heddle/models/memory/dram/check_bit_cache.h"
#include "heddle/models/memory/dram/dram_scheduler.h"
#include "heddle/models/memory/dram/row_policy.h"
#include "heddle/models/memory/level_probe.h"
#include "heddle/models/memory/wakeable.h"

namespace heddle {

/// One DRAM channel: its controller and chips. Addresses are the channel's own, from 0. serve_next() gives
/// the controller's steps.
///
/// A request spends `latency` in the controller, is cut at row boundaries, and joins the read or the write
/// queue; a full queue pushes back. A write is acknowledged on joining. Reads go first. Writes drain when
/// their queue fills or no read waits, up to `write_batch` at a time.
///
/// With ECC, a burst of check bits covers eight of data and moves with them, unless it is among the last
/// `ecc_cache` used; a sector written in part is read first.
///
/// Requests reach the queues in order, so each arrival settles every command before it, and the channel
/// needs a wake-up only to answer. An idle channel has none, not even to refresh or to close a row.
///
/// Left out: the command bus, power states, and reads served from the write queue.
class DramChannel final : public Component, private Wakeable {
    ResponsePort<DramChannel> port_;

public:
    TargetSocket& socket = port_.socket;

    /// `wake_clock` only schedules its work; it runs at `params.clock`. Without `events`, its policies hear
    /// only this channel.
    DramChannel(const sc_core::sc_module_name& name, const DramParams& params, ClockDomain& wake_clock,
                std::span<std::byte> store = {}, const std::optional<EventSource>& events = {});

    void declare_counters(Counters& counters) const override;
    void declare_probes(Probes& probes) override;
    void describe_waits(std::vector<std::string>& waits) const override { port_.describe_waits(waits); }

private:
    friend class ResponsePort<DramChannel>;
    using Index = std::uint32_t;
    static constexpr Index nobody = ~Index{0};

    /// A read, until each of its rows has been read.
    struct Read {
        Payload* payload;
        unsigned waits;
        Cycles done;
    };
    struct Answer {
        Payload* payload;
        Time at;
    };
    /// When a bank's row closes if no request wants it, and the request that used it last.
    struct RowTimeout {
        Cycles at = Cycles::max();
        DramRequest served{};
    };

    Reply on_request(unsigned port, Payload& payload, Time at);
    Time on_blocking(unsigned port, Payload& payload, Time at);
    unsigned on_debug(unsigned /*port*/, Payload& payload) { return store_.debug(payload); }
    void wake() override;

    void enqueue(Address address, Address end, const AccessInfo& info, bool write, Index owner);
    void decode(Address address, DramRequest& request) const;
    void serve_until(Cycles limit);
    bool serve_next(Cycles limit);
    bool should_write() const;
    unsigned pick(const DramQueue& queue, bool write) const;
    void refresh(Cycles at);
    void apply_row_policy(const DramRequest& served);
    void close_if_timed_out(unsigned bank, Cycles now);
    void close_row(const DramRequest& served, Cycles at);
    void end_wait(Index index, Cycles at);
    void plan_wake();
    void show_arrival(const Payload& payload, const AccessInfo& info, Time at, Time accepted) const;
    void show_served(const DramRequest& request, bool write, bool opened, Cycles column, Cycles done) const;
    void show_queue(bool write, int change);
    unsigned bursts_in(Address address, Address end) const {
        return ((end - 1) >> burst_shift_) - (address >> burst_shift_) + 1;
    }

    DramParams params_;
    Clock dram_clock_;
    unsigned burst_shift_, row_shift_;
    Divider banks_;
    bool hash_banks_;
    BackingStore store_;
    std::unique_ptr<EventBus> own_bus_;
    EventSource events_;
    DramDevice device_;
    std::unique_ptr<DramScheduler> scheduler_;
    std::unique_ptr<RowPolicy> row_policy_;
    DramQueue reads_, writes_;
    CheckBitCache read_check_bits_, write_check_bits_;
    std::vector<RowTimeout> row_timeouts_;  // For each bank.
    Slots<Read> open_reads_;
    Ring<Answer> answers_;

    Cycles now_;          // Everything before it is settled.
    Cycles next_column_;  // The next command is no earlier.
    bool writing_ = false, just_refreshed_ = false;
    unsigned turn_left_ = 0;  // Requests to serve before the other direction may interrupt.

    Counter stalls_ = 0, read_queue_cycles_ = 0, write_queue_cycles_ = 0;
    LevelProbe reads_probe_, writes_probe_;
};

}  // namespace heddle
