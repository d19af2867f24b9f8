#pragma once

#include <array>
#include <memory>

#include "heddle/models/sm/bank_rule.h"
#include "heddle/models/sm/core/warp.h"
#include "heddle/models/sm/lsu/atomics.h"
#include "heddle/models/sm/sm_params.h"

namespace heddle {

/// The physical addresses that timing needs for what a program never sees: local memory and code.
/// They lie in the upper half of the card's memory, and wrap round if they do not fit.
struct HiddenMemory {
    Address local_base = 0, local_size = 0;
    Address code_base = 0, code_size = 0;

    explicit HiddenMemory(Bytes dram_size);
};

/// An SM's coalescer and bank-conflict logic. It watches a segment's accesses as they are executed, while
/// their addresses are at hand, and leaves an AccessPlan for each in the warp's SegmentRecord.
class AccessPlanner final : public isa::AccessObserver {
public:
    AccessPlanner(const SmParams& params, unsigned sm, HiddenMemory hidden);

    CoalescingRule& coalescing_rule() { return *coalescer_; }
    BankRule& bank_rule() { return *banks_; }

    /// The accesses that follow are those of this warp's next segment.
    void begin_segment(Warp& warp) {
        warp_ = &warp;
        home_warp_ = warp.slot;
        warp.record.begin();
    }
    /// In a regrouped warp: the slot of the warp whose local memory the next accesses reach.
    void set_home_warp(unsigned slot) { home_warp_ = slot; }
    void on_access(const isa::Access& access) override;
    bool on_same_load(std::uint32_t instruction, std::uint16_t slot) override;
    void tie_copies(Address phase, unsigned more) override { warp_->copies.tie(phase, more); }
    bool copies_under_way(Address phase, Cycles now) const override;

    /// Appends the transactions of a spill's load or store to the warp's bursts.
    AccessPlan plan_spill(Warp& warp, const DecodedOp& op);

private:
    /// A shared access whose cost is known. Any other with the same shape costs the same.
    struct KnownShape {
        LaneMask lanes;
        std::uint64_t key = 0;
        BankPasses cost;
        std::array<Address, max_warp_size> addresses;  // If the access is scattered.
    };

    /// The same, by the number that the executor has given the shape.
    struct alignas(32) RecentShape {
        std::uint64_t shape = 0, traits = 0;
        BankPasses cost;
    };

    void plan_anew(const isa::Access& access, AccessPlan& plan, InstructionProfile& profile);
    void plan_shared(const isa::Access& access, AccessPlan& plan, InstructionProfile& profile);
    BankPasses look_up_shape(const isa::Access& access);
    void plan_bursts(const isa::Access& access, AccessPlan& plan, InstructionProfile& profile);
    unsigned plan_global(const isa::Access& access, InstructionProfile& profile);
    void plan_local(Warp& warp, unsigned home_warp, const isa::Access& access, Address frame_offset);
    void plan_constant(const isa::Access& access);
    void plan_shared_atomic(const isa::Access& access, AccessPlan& plan, InstructionProfile& profile);
    bool is_merged(const isa::Access& access, AtomicKind kind) const;
    void mark_atomics(const isa::Access& access, std::size_t first_burst);

    Warp* warp_ = nullptr;
    unsigned home_warp_ = 0;
    BankPasses last_cost_;  // Of the latest access to shared memory that was not atomic.
    std::array<RecentShape, 8> recent_;
    const unsigned warp_size_, first_warp_;
    const bool cache_global_loads_;
    const unsigned lane_bytes_;
    const HiddenMemory hidden_;
    const bool merge_atomics_;
    const unsigned atomic_banks_;  // Those of shared memory that have an atomic unit: all, or none.
    std::unique_ptr<CoalescingRule> coalescer_;
    std::unique_ptr<BankRule> banks_;
    std::array<KnownShape, 16> known_;  // In sets of two.
    unsigned replacements_ = 0;
};

}  // namespace heddle
