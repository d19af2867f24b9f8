#pragma once

#include <vector>

#include "heddle/models/base/component.h"
#include "heddle/models/sm/core/fetch_unit.h"

namespace heddle {

/// A part of an SM with its own warps, which issues one instruction in each slot: a fetch unit, a warp
/// scheduler with each warp's scoreboard, and a dispatch unit. A warp issues in order, and switching warps
/// costs nothing. Its counters go under the name `scheduler`.
///
/// Left out: issuing two instructions of one warp together, as compute capability 2.1 does.
class SubCore final : public Component {
public:
    /// What an SM's sub-cores have in common.
    struct SharedParts {
        unsigned sm;
        BlockControl& blocks;
        IssueLoop& loop;
        InstructionCache& instructions;
        AccessPlanner& planner;
        SharedMemory& shared_memory;
        IssueLinks& links;
        WarpProbes& probes;
        EventBus& events;
        Regrouper* regrouper;  ///< Null if each warp keeps its threads.
    };
    enum class Outcome : std::uint8_t { idle, issued, took_every_slot };

    SubCore(const sc_core::sc_module_name& name, const SmParams& params, unsigned index,
            const SharedParts& parts);

    const Dispatcher& dispatcher() const { return dispatcher_; }
    const StallLedger& ledger() const { return ledger_; }
    const std::vector<Warp>& warps() const { return warps_; }

    // For the SM.

    /// The warp in the SM's slot `slot`, which must be one of this sub-core's.
    Warp& warp_in(unsigned slot);
    /// Takes on its share of a new block's warps.
    void admit(ResidentBlock& block, Cycles dispatched);
    void release(Warp& warp, Cycles at) { fetch_.release(warp, at); }
    /// Ends a warp wherever it is.
    void drop(Warp& warp, Cycles at);
    void pause(WarpSet warps) { scheduler_.pause(warps); }
    /// Looks again at the warps that wait for an instruction fetch.
    void on_fetch();
    /// A pipe has sent back an instruction of this sub-core's. Waiting for it counts under `reason`.
    void on_result(Warp& warp, const Issue& reply, Stall reason);
    void on_back_pressure();
    /// Accounts for the slots before `at`.
    void settle(Cycles at) { ledger_.settle(slots_.at(at)); }
    /// The slots before `at` are not counted at all.
    void resume(Cycles at) { ledger_.skip(slots_.at(at)); }

    // For the Regrouper.

    /// Threads have come to that slot, and run one of MachineCode::segments.
    void enter(Warp& warp, std::uint32_t code, Cycles now) { fetch_.enter_code(warp, code, now); }
    /// None have come to a home warp's slot. Its own wait for `reason`.
    void rest(Warp& warp, Stall reason) { scheduler_.park(warp, Warp::State::vacant, reason); }
    /// The policy sees a spare slot only while threads run in it.
    void add_spare(Warp& warp);
    void remove_spare(Warp& warp);
    /// Something that the warp waits for may be known now.
    void look_again(Warp& warp) { scheduler_.schedule(warp); }
    /// A home warp's threads have all exited.
    void end(Warp& warp, Cycles at) { fetch_.exit(warp, at); }

    // For the IssueLoop.

    void begin_window() { ledger_.begin_window(); }
    /// `taken`: another sub-core's instruction has taken this one's slot too.
    template <bool is_watched>
    Outcome run_slot(Slot slot, Cycles now, bool taken);
    /// By a probe, a policy that hears of each issue, or the Regrouper.
    bool watched() const { return watched_; }
    Slot next_chance(Slot slot) const { return scheduler_.next_chance(slot); }
    /// The loop skips that slot, and perhaps more.
    void stall_from(Slot slot);

    void declare_counters(Counters& counters) const override;
    void describe_waits(std::vector<std::string>& waits) const override;

private:
    void start_of_simulation() override;
    WarpSet with_free_pipe(Cycles now) const;
    bool begin_segment(Warp& warp, Cycles now);
    template <bool is_watched>
    Outcome issue(Warp& warp, Slot slot, Cycles now);
    Dispatcher::Sent send_through_socket(Warp& warp, Cycles now);
    void note_busy_pipes(Slot slot, WarpSet free);
    void note_idle(Slot slot, WarpSet free, bool taken);
    void show_replay(Slot slot);
    bool takes_slot(Warp& warp, Slot slot);
    bool issue_in_spare_lanes(Warp& warp, Cycles now);
    void announce(const Warp& warp, Slot slot);
    void offer_idle_slot(Cycles now);

    bool watched_ = false;
    Regrouper* const regrouper_;
    const IssueSlots slots_;
    std::vector<Warp> warps_;  // Empty until the first block comes.
    Dispatcher dispatcher_;
    StallLedger ledger_;
    WarpScheduler scheduler_;
    FetchUnit fetch_;
    const SmParams& params_;
    const SharedParts parts_;
    const unsigned index_;
    std::vector<unsigned> spare_lanes_;  // By route: those that its last instructions left unused.
};

}  // namespace heddle
