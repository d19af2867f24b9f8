#include "heddle/models/sm/lsu/access_planner.h"

#include <algorithm>
#include <bit>
#include <span>

#include "heddle/models/sm/request_counter.h"

namespace heddle {
namespace {

using Space = isa::Access::Space;
using Kind = isa::Access::Kind;
using Pattern = isa::Access::Pattern;

constexpr unsigned word_bytes = 4;

bool is_atomic(const isa::Access& access) { return access.kind >= Kind::atomic; }

/// Whether two lists of addresses, a multiple of 8 long, differ by a constant.
bool same_offsets(const Address* a, const Address* b, unsigned count) {
    const Address shift = a[0] - b[0];
    Address difference = 0;
    for (const Address* const end = a + count; a != end; a += 8, b += 8) {
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < 8; ++lane) difference |= (a[lane] - b[lane]) ^ shift;
    }
    return difference == 0;
}

/// What a shared access's cost depends on, beside its lanes and their distances.
inline std::uint64_t traits_of(const isa::Access& access) {
    const Address misalignment =
        access.size < word_bytes ? access.address(access.lanes.lowest()) % word_bytes : 0;
    return access.size << 8 | misalignment << 4 | static_cast<unsigned>(access.kind) << 1;
}

void charge_passes(const BankPasses& cost, AccessPlan& plan, InstructionProfile& profile) {
    plan.passes = cost.passes;
    plan.conflicts = std::min(cost.conflicts, 255U);
    profile.bank_conflicts += cost.conflicts;
}

InstructionProfile::Sample sample_of(const isa::Access& access) {
    const unsigned first = access.lanes.lowest();
    InstructionProfile::Sample sample{access.space, access.kind, access.size, access.address(first)};
    if (const LaneMask rest = ++LaneMask(access.lanes); rest.any()) {
        sample.stride = static_cast<std::int64_t>(access.address(rest.lowest()) - sample.address) /
                        static_cast<std::int64_t>(rest.lowest() - first);
    }
    return sample;
}

/// Adds the bursts from `first` on to an instruction's profile and, unless it is null, to `by_size`.
void count_bursts(const std::vector<Burst>& bursts, std::size_t first, InstructionProfile& profile,
                  std::array<Counter, 3>* by_size) {
    Counter small = 0, medium = 0, large = 0;
    for (const Burst& burst : std::span(bursts).subspan(first)) {
        if (burst.in_pieces) {
            small += std::popcount(burst.used);
        } else {
            small += burst.sectors == 1 ? 1 : 0;
            medium += burst.sectors == 2 ? 1 : 0;
            large += burst.sectors == 4 ? 1 : 0;
        }
    }
    profile.transactions += small + medium + large;
    profile.transaction_bytes += sector_bytes * (small + 2 * medium + 4 * large);
    if (by_size != nullptr) *by_size = {(*by_size)[0] + small, (*by_size)[1] + medium, (*by_size)[2] + large};
}

}  // namespace

HiddenMemory::HiddenMemory(Bytes dram_size) {
    constexpr Address page = 4096;
    const Address eighth = std::max(page, dram_size.count() / 8 / page * page);
    local_base = 4 * eighth;
    local_size = 3 * eighth;
    code_base = 7 * eighth;
    code_size = eighth;
}

AccessPlanner::AccessPlanner(const SmParams& params, unsigned sm, HiddenMemory hidden)
    : warp_size_(params.warp_size),
      first_warp_(sm * params.max_warps()),
      cache_global_loads_(params.coalescer.cache_global_loads),
      lane_bytes_(params.coalescer.lane_bytes.count()),
      hidden_(hidden),
      merge_atomics_(params.coalescer.merge_atomics),
      atomic_banks_(params.shared.atomic_units ? params.shared.banks : 0),
      coalescer_(Registry<CoalescingRule>::create(params.coalescer.rule,
                                                  {std::min(params.coalescer.lanes, params.warp_size)},
                                                  params.coalescer.policy_params)),
      banks_(Registry<BankRule>::create(params.shared.rule, {params.shared.banks},
                                        params.shared.policy_params)) {}

void AccessPlanner::on_access(const isa::Access& access) {
    Warp& warp = *warp_;
    InstructionProfile& profile = warp.block->profile[access.instruction];
    AccessPlan& plan = warp.record.plan_to_fill(access.slot);
    const bool is_first = profile.requests++ == 0;
    // Warp after warp makes shared accesses of the same shape.
    const RecentShape& recent = recent_[access.shape % recent_.size()];
    if (access.space != Space::shared || is_first || recent.shape != access.shape ||
        recent.traits != traits_of(access))
        return plan_anew(access, plan, profile);
    ++warp.block->run->stats.shared_requests;
    last_cost_ = recent.cost;
    charge_passes(last_cost_, plan, profile);
}

bool AccessPlanner::on_same_load(std::uint32_t instruction, std::uint16_t slot) {
    Warp& warp = *warp_;
    InstructionProfile& profile = warp.block->profile[instruction];
    if (profile.requests == 0) return false;  // Its sample needs the addresses.
    ++profile.requests;
    ++warp.block->run->stats.shared_requests;
    charge_passes(last_cost_, warp.record.plan_to_fill(slot), profile);
    return true;
}

bool AccessPlanner::copies_under_way(Address phase, Cycles now) const {
    return std::ranges::any_of(warp_->block->warps,
                               [&](const Warp* warp) { return warp->copies.under_way(phase, now); });
}

[[gnu::noinline]] void AccessPlanner::plan_anew(const isa::Access& access, AccessPlan& plan,
                                                InstructionProfile& profile) {
    if (profile.requests == 1) profile.sample = sample_of(access);
    return access.space == Space::shared ? plan_shared(access, plan, profile)
                                         : plan_bursts(access, plan, profile);
}

[[gnu::noinline]] void AccessPlanner::plan_bursts(const isa::Access& access, AccessPlan& plan,
                                                  InstructionProfile& profile) {
    Warp& warp = *warp_;
    KernelRun& run = *warp.block->run;
    const std::size_t first = warp.record.bursts.size();
    if (plan.bursts == 0) plan.first_burst = first;
    plan.space = access.space;
    plan.writes = access.kind == Kind::store;
    plan.bypass_l1 = access.bypass_l1 || is_atomic(access);
    unsigned sectors = 0;
    std::array<Counter, 3>* by_size = nullptr;
    if (access.space == Space::global) {
        if (run.access_watcher != nullptr) run.access_watcher->on_access(access);
        if (access.kind == Kind::load && !cache_global_loads_) {
            isa::Access uncached = access;
            plan.bypass_l1 = uncached.bypass_l1 = true;
            sectors = plan_global(uncached, profile);
        } else {
            sectors = plan_global(access, profile);
        }
        if (!is_atomic(access)) {
            by_size =
                plan.writes ? &run.stats.global_store_transactions : &run.stats.global_load_transactions;
        }
    } else if (access.space == Space::local) {
        plan_local(warp, home_warp_, access, run.grid.kernel().spilled.count());
    } else if (access.space == Space::constant) {
        plan_constant(access);
    } else {
        for (const LineUse& line : Footprint(access, access.lanes)) {
            warp.record.bursts.push_back(Burst::around(line, line.used_sectors()));
        }
    }
    plan.bursts = warp.record.bursts.size() - plan.first_burst;
    count_request(run.stats, access, sectors);
    count_bursts(warp.record.bursts, first, profile, by_size);
}

void AccessPlanner::plan_shared(const isa::Access& access, AccessPlan& plan, InstructionProfile& profile) {
    count_request(warp_->block->run->stats, access, 0);
    if (is_atomic(access)) return plan_shared_atomic(access, plan, profile);
    last_cost_ = look_up_shape(access);
    if (access.shape != 0)
        recent_[access.shape % recent_.size()] = {access.shape, traits_of(access), last_cost_};
    charge_passes(last_cost_, plan, profile);
}

void AccessPlanner::plan_shared_atomic(const isa::Access& access, AccessPlan& plan,
                                       InstructionProfile& profile) {
    // Without atomic units, every kind needs the loop.
    const AtomicKind kind =
        atomic_banks_ != 0 ? atomic_kind(warp_->block->run->grid.kernel(), access) : AtomicKind::real;
    if (kind != AtomicKind::real) {
        if (kind == AtomicKind::increment || is_merged(access, kind))
            return charge_passes(look_up_shape(access), plan, profile);
        const unsigned passes = most_lanes_in_a_bank(access, atomic_banks_);
        return charge_passes({passes, passes - 1}, plan, profile);
    }
    // Each turn of the loop loads, and then stores, which takes a pass, or compares and swaps, which takes
    // three.
    const unsigned turn = atomic_banks_ != 0 ? 4 : 2;
    const BankPasses cost = look_up_shape(access);
    charge_passes(cost, plan, profile);
    plan.retries = (cost.same_address != 0 ? cost.same_address : deepest_address(access, access.lanes)) - 1;
    plan.passes = turn * (cost.passes + plan.retries);
}

/// Whether one lane makes the access for the whole warp.
bool AccessPlanner::is_merged(const isa::Access& access, AtomicKind kind) const {
    return merge_atomics_ && access.pattern == Pattern::strided && access.stride == 0 &&
           (kind == AtomicKind::increment || kind == AtomicKind::integer);
}

BankPasses AccessPlanner::look_up_shape(const isa::Access& access) {
    const bool strided = access.pattern == Pattern::strided;
    if (!strided && is_atomic(access)) return banks_->cost(access);  // Such shapes seldom repeat.

    const auto spread = static_cast<std::uint32_t>(
        strided ? access.stride : access.addresses[warp_size_ - 1] - access.addresses[0]);
    const std::uint64_t key = std::uint64_t{spread} << 32 | traits_of(access) | unsigned{strided};
    KnownShape* const set = &known_[((key + access.lanes.bits()) * 0x9e37'79b9'7f4a'7c15) >> 61 << 1];
    for (const KnownShape* known : {set, set + 1}) {
        if (known->key != key || known->lanes != access.lanes) continue;
        if (strided || same_offsets(access.addresses, known->addresses.data(), warp_size_))
            return known->cost;
    }

    KnownShape& known = set[++replacements_ % 2];
    known.key = key;
    known.lanes = access.lanes;
    if (!strided) std::copy_n(access.addresses, warp_size_, known.addresses.begin());
    return known.cost = banks_->cost(access);
}

unsigned AccessPlanner::plan_global(const isa::Access& access, InstructionProfile& profile) {
    const Footprint whole(access, access.lanes);
    const std::size_t first = warp_->record.bursts.size();
    coalescer_->coalesce(access, whole, warp_->record.bursts);
    if (lane_bytes_ != 0 && !is_atomic(access)) {
        for (unsigned done = lane_bytes_; done < access.size; done += lane_bytes_)
            coalescer_->coalesce(access, whole, warp_->record.bursts);
    }
    if (is_atomic(access)) mark_atomics(access, first);
    profile.used_bytes += whole.used_bytes();
    return whole.sectors();
}

void AccessPlanner::mark_atomics(const isa::Access& access, std::size_t first_burst) {
    // A line may have a burst for each group of lanes. The first takes every lane in it; the others are
    // left with one, which keeps the total within a few lanes of the truth.
    const AtomicKind kind = atomic_kind(warp_->block->run->grid.kernel(), access);
    LaneMask waiting = is_merged(access, kind) ? LaneMask::only(access.lanes.lowest()) : access.lanes;
    for (std::size_t index = first_burst; index < warp_->record.bursts.size(); ++index) {
        Burst& burst = warp_->record.bursts[index];
        LaneMask inside;
        for (const unsigned lane : waiting) {
            if (access.address(lane) - burst.address < burst.sectors * sector_bytes) inside.add(lane);
        }
        waiting &= ~inside;
        burst.real_atomic = kind == AtomicKind::real;
        burst.atomic_lanes = std::max(1U, inside.count());
        burst.atomic_depth = burst.atomic_lanes == 1 ? 1 : deepest_address(access, inside);
    }
}

void AccessPlanner::plan_local(Warp& warp, unsigned home_warp, const isa::Access& access,
                               Address frame_offset) {
    // Consecutive words of a thread's frame lie a warp's width apart, so that equal offsets coalesce.
    const isa::Kernel& kernel = warp.block->run->grid.kernel();
    const Address row = Address{warp_size_} * word_bytes;
    const Address frame = (divide_up((kernel.local + kernel.spilled).count(), word_bytes) | 1) * row;
    const Address start = (first_warp_ + home_warp) * frame;
    const auto place = [&](Address offset) {
        offset += frame_offset;
        return hidden_.local_base + (start + offset / word_bytes * row) % hidden_.local_size +
               offset % word_bytes;
    };

    std::array<Address, max_warp_size> addresses;
    isa::Access word = access;
    word.size = std::min<unsigned>(access.size, word_bytes);
    word.addresses = addresses.data();
    word.stride = word_bytes;
    const bool uniform = access.pattern == Pattern::strided && access.stride == 0;
    word.pattern = uniform ? Pattern::strided : Pattern::scattered;
    for (unsigned byte = 0; byte < access.size; byte += word_bytes) {
        if (uniform) {
            word.base = place(access.base + byte);
        } else {
            for (const unsigned lane : access.lanes) {
                addresses[lane] = place(access.address(lane) + byte) + lane * word_bytes;
            }
        }
        coalescer_->coalesce(word, Footprint(word, word.lanes), warp.record.bursts);
    }
}

void AccessPlanner::plan_constant(const isa::Access& access) {
    // The constant cache broadcasts one address at a time.
    for (LaneMask waiting = access.lanes; waiting.any();) {
        const Address address = access.address(waiting.lowest());
        warp_->record.bursts.push_back({address / sector_bytes * sector_bytes, 1, 1});
        if (access.pattern == Pattern::strided && access.stride == 0) return;
        for (const unsigned lane : LaneMask(waiting)) {
            if (access.address(lane) == address) waiting.remove(lane);
        }
    }
}

AccessPlan AccessPlanner::plan_spill(Warp& warp, const DecodedOp& op) {
    isa::Access access;
    access.space = Space::local;
    access.kind = op.op_class == isa::OpClass::spill_store ? Kind::store : Kind::load;
    access.pattern = Pattern::strided;
    access.lanes = warp.record.lanes[0];
    access.base = Address{op.access} * word_bytes;
    access.size = op.passes * word_bytes;

    AccessPlan plan{.first_burst = static_cast<std::uint32_t>(warp.record.bursts.size())};
    plan.space = Space::local;
    plan.writes = access.kind == Kind::store;
    if (warp.record.threads.empty()) plan_local(warp, warp.slot, access, 0);
    for (const SegmentRecord::Threads& threads : warp.record.threads) {
        access.lanes = threads.lanes;
        plan_local(warp, threads.home_warp, access, 0);
    }
    plan.bursts = warp.record.bursts.size() - plan.first_burst;
    count_bursts(warp.record.bursts, plan.first_burst, warp.block->run->profile[op.instruction], nullptr);
    return plan;
}

}  // namespace heddle
