#pragma once

#include <span>
#include <vector>

#include "heddle/models/base/clock_domain.h"
#include "heddle/models/base/component.h"
#include "heddle/models/base/host_cache.h"
#include "heddle/models/base/request_port.h"
#include "heddle/models/base/ring.h"
#include "heddle/models/base/slots.h"
#include "heddle/models/sm/issue.h"
#include "heddle/models/sm/lsu/replay_queue.h"
#include "heddle/models/sm/lsu/shared_memory.h"
#include "heddle/models/sm/sm_params.h"

namespace heddle {

class LatencyHistogram;
struct KernelRun;

/// An SM's load/store unit. An access to shared memory only holds it; the transactions of any other join its
/// queue. They leave in order, one every `interval`, while their target takes them and fewer than
/// `outstanding` are unanswered. A load's result can be used `latency` after its last response. Memory
/// instructions stop issuing while the queue is full, or while the banks have their whole backlog.
///
/// A load has at most `load_lines` transactions on their way. The others are replayed as answers arrive, and
/// join the queue then, so a warp that misses falls behind those that hit.
///
/// Left out: a queue of their own for texture fetches.
class LoadStoreUnit final : public Component, private Clocked {
public:
    MessageTarget<Issue, LoadStoreUnit> issue{"issue", *this};
    RequestPort<LoadStoreUnit> data{"data", *this}, texture{"texture", *this}, constant{"constant", *this};

    LoadStoreUnit(const sc_core::sc_module_name& name, const SmParams& params, unsigned sm,
                  ClockDomain& clock, EventBus& events, SharedMemory& banks);

    /// Says whose warp has a slot from now on.
    void assign(unsigned warp, KernelRun& run, Dim3 block) { owners_[warp] = {&run, block}; }

    bool on_message(Issue& instruction) {
        take_addresses(instruction);
        const bool queued = instruction.access->bursts != 0;
        if (queued) enqueue(instruction);
        show_back_pressure(instruction);
        return !queued;
    }
    /// Its steps for any access.
    void take_addresses(const Issue& instruction) {
        if (instruction.access->passes == 0 || shared_through_sp_) return;
        back_pressure_.until = instruction.at + later(address_cycles_, instruction.least_hold);
    }
    void show_back_pressure(Issue& instruction) {
        if (banks_.queues()) back_pressure_.until = later(instruction.at + address_cycles_, banks_.room_at());
        back_pressure_.replaying = instruction.replays != 0;
        show(instruction.back_pressure);
    }

    void on_accepted(unsigned port, Time at);
    void on_response(unsigned port, Payload& payload, Time at);
    void declare_counters(Counters& counters) const override;
    void declare_probes(Probes& probes) override;
    void describe_waits(std::vector<std::string>& waits) const override;

private:
    /// An instruction with transactions that have not been answered.
    struct Pending {
        const Operation* op;
        Cycles issued, done;
        Cycles least_done;          ///< Whatever memory does, as some lanes may be in shared memory.
        LatencyHistogram* latency;  ///< Null unless it is a load.
        std::uint16_t warp;
        unsigned unanswered;
        unsigned replays = 0;            ///< Its transactions that wait for answers which have not set out.
        Counter outstanding_cycles = 0;  ///< Its transactions' arrivals less their departures.
        Cycles reading{};                ///< What its passes over the banks add after the last arrival.
    };
    struct Owner {
        KernelRun* run = nullptr;
        Dim3 block;
    };
    /// What the transactions of one instruction have in common.
    struct Header {
        std::uint32_t pending;
        std::uint16_t gap;  ///< Cycles until the next may leave.
        Traffic traffic;
        bool writes : 1, bypass_l1 : 1;
        bool needs_answer : 1 = false;  ///< In the ReplayQueue.
    };
    struct Queued {
        Burst burst;
        Cycles not_before;
        Header header;

        bool needs_answer() const { return header.needs_answer; }
    };

    void enqueue(Issue& instruction);
    void hold_back(Pending& pending, std::span<const Burst> bursts, unsigned at_once, Queued entry);
    // Field by field: a wide load of what narrow stores have just written would stall the host.
    void show(BackPressure& shown) const {
        shown.until = back_pressure_.until;
        shown.queue_until = later(back_pressure_.queue_until, banks_.queues() ? shown.until : Cycles{});
        shown.replaying = back_pressure_.replaying;
    }
    void tick(Cycles now) override;
    void send_due(Cycles now);
    void send(const Queued& entry, RequestPort<LoadStoreUnit>& port, Cycles now, Time present);
    void show_send(const Transaction& transaction, const Pending& pending, Cycles now) const;
    void show_done(const Issuer& issuer, Time answered, Cycles done) const;
    void show_levels(Cycles now) const;
    void answer(Transaction& transaction, Time at);
    bool below_limit(Cycles now);
    void announce_room(Cycles now);
    void wake_for_head(Cycles earliest);
    void announce_head();
    void wake_by(Cycles edge);
    RequestPort<LoadStoreUnit>& port_for(const Queued& entry) {
        const Traffic traffic = entry.header.traffic;
        if (traffic <= Traffic::local) [[likely]] {
            return data;
        }
        return traffic == Traffic::texture ? texture : constant;
    }

    // In the order of their use by a transaction, so that it touches few lines of the host's cache.
    alignas(host_line) Cycles wake_ = Cycles::max();
    Cycles next_send_;
    Ring<Queued> queue_;
    bool ticking_ = false;          // The clock hears of `wake_` only at the tick's end.
    unsigned outstanding_ = 0;      // With no response yet.
    std::vector<Cycles> arrivals_;  // Of responses; those in the past are weeded out only near the limit.
    std::uint64_t pushed_ = 0, departed_ = 0;
    std::vector<Cycles> departures_;  // When the last few left, by their number modulo its size.
    EventBus& events_;
    // One of each for all SMs, so that the next to be taken is in the host's cache.
    Slots<Pending>& pending_;
    TransactionPool& pool_;
    Counter transactions_ = 0, bytes_ = 0;
    Probe queue_probe_, outstanding_probe_;
    const unsigned queue_limit_, outstanding_limit_, load_lines_;
    const std::uint16_t sm_;
    const bool shared_through_sp_;
    const Cycles latency_, interval_, texture_cycles_, address_cycles_;
    ReplayQueue<Queued> replays_;
    SharedMemory& banks_;
    BackPressure back_pressure_;
    std::vector<Owner> owners_;  // By warp slot.
    Counter loads_ = 0, load_cycles_ = 0, busy_cycles_ = 0, outstanding_cycles_ = 0;
    Issue reply_;
};

}  // namespace heddle
