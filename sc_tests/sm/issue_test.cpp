// Schedulers, pipes, divergence, barriers and shared memory, against arithmetic.
#include <algorithm>
#include <numeric>

#include "heddle/models/base/clock.h"
#include "heddle/platforms/machine/machine_params.h"
#include "sc_tests/sm/kernels.h"

namespace heddle {
namespace {

using testing::KernelResult;
using testing::Trace;

const std::string add = "add.rn.f32 %f0, %f0, %f1;\n";
const std::string multiply_add = "fma.rn.f32 %f0, %f0, %f1, %f1;\n";
const std::string double_add = "add.rn.f64 %d0, %d0, %d1;\n";
const std::string root = "rsqrt.approx.ftz.f32 %f0, %f0;\n";

const SmParams& sm_of(const OneSm& gpu) { return gpu.params().gpus[0].sm; }
double latency_of(const OneSm& gpu, isa::OpClass op_class) {
    return static_cast<double>(sm_of(gpu).ops[op_class].latency.count());
}

/// The cycles on which a warp began each run of issues.
std::vector<std::uint64_t> issue_cycles(const OneSm& gpu, const Trace& state) {
    const Clock clock(sm_of(gpu).clock);
    const std::vector<std::string> names = state.states();
    const std::vector<Trace::Change> changes = state.changes();
    std::vector<std::uint64_t> cycles;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (names[index] == "issuing") cycles.push_back(clock.edge_at(changes[index].at).count());
    }
    return cycles;
}

HEDDLE_TEST(Pipe, OneInstructionFor48ThreadsInWarpsOf8HoldsAn8LanePipeFor6Cycles) {
    OneSm gpu("gtx285", {"sm.warp_size=8", "sm.scheduler.interval=1"});
    const Counter before = gpu.run_body(add, 48).counters["sp.busy_cycles"];
    EXPECT_EQ(gpu.run_body(add + add, 48).counters["sp.busy_cycles"] - before, 6U);
}

HEDDLE_TEST(Pipe, AnSmWith64LanesRunsTwoOfFourWarpsAtATime) {
    OneSm gpu("gtx480", {"sm.sp.lanes=32", "sm.scheduler.interval=1", "sm.warp_start=0"});
    std::vector<const Trace*> states;
    for (const char warp : {'0', '1', '2', '3'})
        states.push_back(&gpu.record(std::string("sm0.warp") + warp + ".state"));
    gpu.run_body(add, 128);
    const std::uint64_t first = issue_cycles(gpu, *states[0]).front();
    EXPECT_EQ(issue_cycles(gpu, *states[1]).front(), first);
    EXPECT_EQ(issue_cycles(gpu, *states[2]).front(), first + 1);
    EXPECT_EQ(issue_cycles(gpu, *states[3]).front(), first + 1);
}

HEDDLE_TEST(Pipe, Gt200TakesFourCyclesAWarpOnItsSps16OnItsSfusAnd32ForADouble) {
    OneSm gpu("gtx285", {"sm.scheduler.policy=lrr"});
    EXPECT_NEAR(gpu.cycles_per(add, 512), 16 * 4, 0.5);
    EXPECT_NEAR(gpu.cycles_per(root, 512), 16 * 16, 2);
    EXPECT_NEAR(gpu.cycles_per(double_add, 512), 16 * 32, 4);
}

HEDDLE_TEST(Pipe, Gt200MultipliesOnItsSfusBesideAMultiplyAdd) {
    OneSm gpu("gtx285");
    const std::string pair = multiply_add + "mul.rn.f32 %f2, %f2, %f1;\n";
    EXPECT_LT(gpu.cycles_per(pair, 512), 16 * 8 * 0.9);
    EXPECT_GT(gpu.counters()["sfu.instructions"], 0U);
}

HEDDLE_TEST(Pipe, FermiRunsAWarpACycleAndHalfThatForShiftsAndIntegerProducts) {
    OneSm gpu("gtx480", {"sm.scheduler.policy=lrr"});
    EXPECT_NEAR(gpu.cycles_per(add, 1024), 32, 0.5);
    EXPECT_NEAR(gpu.cycles_per("mul.lo.u32 %r0, %r0, %r1;\n", 1024), 64, 1);
    EXPECT_NEAR(gpu.cycles_per("shr.u32 %r0, %r0, %r1;\n", 1024), 64, 1);
    EXPECT_NEAR(gpu.cycles_per(root, 1024), 32 * 8, 2);
    EXPECT_NEAR(gpu.cycles_per(double_add, 1024), 32 * 8, 2);  // A GeForce card has 4 double lanes.
}

HEDDLE_TEST(Pipe, FermiJoinsBothGroupsForADouble) {
    OneSm gpu("c2050", {"sm.scheduler.policy=lrr"});
    EXPECT_NEAR(gpu.cycles_per(double_add, 1024), 32 * 2, 1);
    // Were the double-precision pipe apart, the single would be free.
    EXPECT_GE(gpu.cycles_per(double_add + add, 1024), 32 * (2 + 1) - 1);
}

HEDDLE_TEST(Pipe, Gt200sScalarProcessorsWaitWhileADoubleRuns) {
    OneSm gpu("gtx285", {"sm.scheduler.policy=lrr"});
    EXPECT_NEAR(gpu.cycles_per(double_add, 512), 16 * 32, 2);
    EXPECT_NEAR(gpu.cycles_per(double_add + add + add, 512), 16 * (32 + 4 + 4), 4);
}

HEDDLE_TEST(Pipe, ADoublePipeThatStandsApartHidesTheScalarWork) {
    OneSm gpu("gtx285", {"sm.scheduler.policy=lrr", "sm.dp.excludes_sp=false"});
    EXPECT_LT(gpu.cycles_per(double_add + add + add, 512), 16 * (32 + 1));
}

HEDDLE_TEST(Scoreboard, ADependentAddWaits18CyclesOnFermi) {
    EXPECT_EQ(OneSm("gtx480").cycles_per(add, 32), 18);
}
HEDDLE_TEST(Scoreboard, ADependentAddWaits24CyclesOnGt200) {
    EXPECT_EQ(OneSm("gtx285").cycles_per(add, 32), 24);
}

HEDDLE_TEST(Scoreboard, IndependentInstructionsOfOneWarpOverlapAndWaitForTheWriteBack) {
    OneSm gpu("gtx480", {"sm.scheduler.warp_interval=4", "sm.write_back=6"});
    EXPECT_NEAR(gpu.cycles_per(add + "add.rn.f32 %f2, %f2, %f1;\nadd.rn.f32 %f3, %f3, %f1;\n", 32), 18 + 6,
                0.2);
    EXPECT_EQ(gpu.cycles_per(add, 32), 18);
}

HEDDLE_TEST(Scoreboard, SwitchingWarpsCostsNothing) {
    OneSm gpu("gtx285", {"sm.scheduler.policy=lrr"});
    EXPECT_NEAR(gpu.cycles_per(add, 6 * 32), 24, 0.1);  // Six warps of 4 cycles just fill the latency.
}

/// How far warp 0 has got when the last warp of its scheduler issues its first instruction.
double head_start(const std::string& policy) {
    return testing::isolated([&] {
        std::vector<std::string> settings = {"sm.scheduler.policy=" + policy,
                                             "sm.scheduler.warp_interval=2",
                                             "sm.ops.logic.latency=2",
                                             "sm.ops.integer.latency=2",
                                             "sm.warp_start=0",
                                             "sm.write_back=0"};
        if (policy == "two_level") settings.emplace_back("sm.scheduler.active_warps=2");
        OneSm gpu("gtx480", settings);
        const Trace &first = gpu.record("sm0.warp0.pc"), &last = gpu.record("sm0.warp30.state");
        gpu.run_body(repeated(add, 40), 1024);
        return static_cast<double>(
            first.at(Clock(sm_of(gpu).clock).time_of(Cycles(issue_cycles(gpu, last).front()))));
    });
}

TEST(WarpPolicy, RoundRobinKeepsWarpsAbreastAndTheOthersLetTheOldestRunAhead) {
    EXPECT_EQ(head_start("lrr"), 0);
    EXPECT_GT(head_start("gto"), 10);
    EXPECT_GT(head_start("two_level"), 40);
}

const std::string even_and_odd = "and.b32 %r4, %t, 1;\nsetp.eq.u32 %p1, %r4, 1;\n@%p1 bra odd;\n" +
                                 repeated(add, 20) + "bra.uni both;\nodd:\n" + repeated(multiply_add, 20) +
                                 "both:\n";

HEDDLE_TEST(Divergence, AnEvenOddBranchRunsEachSideThenReconverges) {
    OneSm gpu("gtx480", {"sm.warp_size=8"});
    const Trace &mask = gpu.record("sm0.warp0.mask"), &depth = gpu.record("sm0.warp0.depth");
    EXPECT_EQ(gpu.run_body(even_and_odd, 8).divergent_branches, 1U);
    EXPECT_EQ(mask.values(), (std::vector<std::uint64_t>{0b11111111, 0b10101010, 0b01010101, 0b11111111}));
    EXPECT_EQ(depth.values().back(), 0U);
}

HEDDLE_TEST(Divergence, AShortBranchBecomesPredicationAndShowsItsMasksToo) {
    OneSm gpu("gtx480", {"sm.warp_size=8"});
    const Trace &mask = gpu.record("sm0.warp0.mask"), &depth = gpu.record("sm0.warp0.depth");
    gpu.run_body("and.b32 %r4, %t, 1;\nsetp.eq.u32 %p1, %r4, 1;\n@%p1 bra over;\n" + add + "over:\n", 8);
    const std::vector<std::uint64_t> masks = mask.values();
    EXPECT_EQ(std::count(masks.begin(), masks.end(), 0b01010101), 1);
    EXPECT_TRUE(depth.values().empty());
}

HEDDLE_TEST(Divergence, WhichSideRunsFirstIsASetting) {
    OneSm gpu("gtx480", {"sm.warp_size=8", "sm.divergence.first=fall_through"});
    const Trace& mask = gpu.record("sm0.warp0.mask");
    gpu.run_body(even_and_odd, 8);
    EXPECT_EQ(mask.values(), (std::vector<std::uint64_t>{0b11111111, 0b01010101, 0b10101010, 0b11111111}));
}

TEST(Divergence, EachEntryBeyondTheOnChipStackCostsAPushAndAPop) {
    const auto cycles = [](const std::string& entries) {
        return testing::isolated([&] {
            OneSm gpu("gtx480", {"sm.divergence.stack_entries=" + entries, "sm.divergence.spill_cost=1000"});
            const KernelResult result = gpu.run_body(even_and_odd, 32);
            EXPECT_EQ(result.counters["scheduler.stack_spills"], entries == "1" ? 2U : 0U);
            return static_cast<double>(result.cycles);
        });
    };
    EXPECT_NEAR(cycles("1") - cycles("2"), 2 * 1000, 20);
}

HEDDLE_TEST(Barrier, HoldsEveryWarpUntilTheSlowestArrives) {
    OneSm gpu("gtx480");
    const auto work_for = [](const char* warp, const std::string& label) {
        return std::string("shr.u32 %r4, %t, 5;\nsetp.ne.u32 %p1, %r4, ") + warp + ";\n@%p1 bra " + label +
               ";\n" + repeated(add, 100) + label + ":\n";
    };
    const KernelResult apart = gpu.run_body(work_for("0", "a") + work_for("1", "b"), 64);
    const KernelResult in_turn = gpu.run_body(work_for("0", "a") + "bar.sync 0;\n" + work_for("1", "b"), 64);
    EXPECT_NEAR(static_cast<double>(in_turn.cycles - apart.cycles), 100 * 18, 100);
    EXPECT_NEAR(static_cast<double>(in_turn.counters["scheduler.stall_barrier"]), 100 * 18 / 2.0, 60);
}

std::string tile_at_stride(unsigned words) {
    return "mov.u32 %r5, tile;\nand.b32 %r6, %t, 31;\nmad.lo.u32 %r5, %r6, " + std::to_string(4 * words) +
           ", %r5;\n";
}
const std::string chase = "ld.shared.u32 %r4, [%r5];\nadd.u32 %r5, %r5, %r4;\nadd.u32 %r0, %r0, %r5;\n";

HEDDLE_TEST(SharedMemory, EachConflictAddsToTheLatency) {
    OneSm gpu("gtx480");
    const SharedMemoryParams& shared = sm_of(gpu).shared;
    for (const unsigned ways : {1, 2, 8, 32}) {
        const Cycles latency = shared.latency + shared.conflict_latency * (ways - 1);
        EXPECT_NEAR(gpu.cycles_per(chase, 32, tile_at_stride(ways)),
                    static_cast<double>(latency.count()) + latency_of(gpu, isa::OpClass::integer), 1.1);
    }
}

// The executor brings each tile's loads together, and describes only the first of them in full.
HEDDLE_TEST(SharedMemory, LoadsThatShareAnAddressRegisterEachPayForTheirOwnConflicts) {
    OneSm gpu("gtx480");
    // From %r5 the two halves of a warp meet in every bank that they use. From %r6 no lanes meet.
    std::string body =
        "mov.u32 %r4, tile; and.b32 %r7, %t, 31; mad.lo.u32 %r6, %r7, 4, %r4;"
        "and.b32 %r7, %t, 16; mad.lo.u32 %r5, %r7, 4, %r6; .reg .b32 %v<6>;";
    for (const char* load :
         {"%v0, [%r5]", "%v1, [%r6]", "%v2, [%r5+20]", "%v3, [%r6+20]", "%v4, [%r5+40]", "%v5, [%r6+40]"})
        body += std::string("ld.shared.u32 ") + load + ";";
    for (const char* value : {"%v0", "%v1", "%v2", "%v3", "%v4", "%v5"})
        body += std::string("add.u32 %r0, %r0, ") + value + ";";
    const KernelResult result = gpu.run_body(body, 8 * 32);
    EXPECT_EQ(result.stats.shared_requests, 8U * 6);
    EXPECT_EQ(result.stats.shared_bank_conflicts, 8U * 3);
    EXPECT_EQ(result.counters["shared.passes"], 8U * (3 * 2 + 3));
}

HEDDLE_TEST(SharedMemory, ConflictsDivideItsThroughput) {
    OneSm gpu("gtx480");
    const std::string store = "st.volatile.shared.u32 [%r5], %t;\n";
    EXPECT_NEAR(gpu.cycles_per(store, 1024, tile_at_stride(1)), 32 * 2, 1);
    EXPECT_NEAR(gpu.cycles_per(store, 1024, tile_at_stride(4)), 32 * 2 * 4, 2);
    const KernelResult result = gpu.run_body(tile_at_stride(4) + store, 1024);
    EXPECT_EQ(result.stats.shared_bank_conflicts, 32U * 3);
    EXPECT_EQ(result.counters["shared.accesses"], 32U);
    EXPECT_EQ(result.counters["shared.passes"], 32U * 4);
    EXPECT_GE(result.counters["scheduler.stall_replay"], 32U * 3);
}

HEDDLE_TEST(SharedMemory, OnGt200ConflictsHoldTheScalarProcessorsAndCountAsReplays) {
    OneSm gpu("gtx285");
    const std::string store = "st.volatile.shared.u32 [%r5], %t;\n";
    EXPECT_NEAR(gpu.cycles_per(store, 512, tile_at_stride(4)), 16 * 4 * 4, 2);
    EXPECT_EQ(gpu.run_body(tile_at_stride(4) + store, 512).counters["scheduler.stall_replay"], 16U * 2 * 3);
}

HEDDLE_TEST(SharedMemory, Gt200TakesSixCyclesForAMultiplyAddWithASharedOperand) {
    OneSm gpu("gtx285");
    constexpr unsigned reach = 128;  // Of an operand, without another address register.
    std::string steps;
    for (unsigned word = 0; word < 192; ++word) {
        steps += "ld.shared.f32 %f4, [tile+" + std::to_string(4 * word % reach) +
                 "];\nfma.rn.f32 %f0, %f4, %f1, %f0;\n";
    }
    const Counter without = gpu.run_body("", 32).counters["sp.busy_cycles"];
    EXPECT_NEAR(static_cast<double>(gpu.run_body(steps, 32).counters["sp.busy_cycles"] - without), 192 * 6,
                8);
}

HEDDLE_TEST(SharedMemory, AnAtomicGoesRoundOnceForEachLaneOnAnAddress) {
    OneSm gpu("gtx480");
    const std::string atomic = "atom.shared.add.u32 %r0, [%r5], 1;\n";
    const KernelResult apart = gpu.run_body(tile_at_stride(1) + atomic, 32);
    const KernelResult together = gpu.run_body(tile_at_stride(0) + atomic, 32);
    EXPECT_EQ(apart.counters["shared.lock_retries"], 0U);
    EXPECT_EQ(together.counters["shared.lock_retries"], 31U);
    EXPECT_NEAR(static_cast<double>(together.cycles - apart.cycles),
                static_cast<double>(31 * sm_of(gpu).shared.atomic_latency.count()), 60);
}

HEDDLE_TEST(Stalls, IssuedAndStalledSlotsAreAllTheSlotsOfALaunch) {
    testing::Simulation gpu("gtx480");
    const std::string body =
        tile_at_stride(2) + chase + "bar.sync 0;\n" + even_and_odd + root + root +
        "mul.wide.u32 %a0, %g, 32;\nadd.u64 %a0, %a0, %base;\nld.global.f32 %f1, [%a0];\n";
    gpu.load_text(kernel_with(body));
    const auto data = gpu.buffer<float>(1 << 20);
    for (const unsigned blocks : {1, 200}) {
        const KernelResult result = gpu.run("k", {blocks}, {192}, {data, 1});
        const Clock clock(1401_MHz);
        const std::uint64_t slots = divide_up(clock.edge_at(result.end).count(), 2) -
                                    divide_up(clock.edge_at(result.start).count(), 2);
        EXPECT_EQ(result.stats.issue_slots(), slots * 2 * 15);
        EXPECT_EQ(result.counters["scheduler.issued"], result.stats.machine_instructions);
        for (unsigned reason = 0; reason < stall_count; ++reason) {
            EXPECT_EQ(result.counters[std::string("scheduler.stall_") + stall_names[reason]],
                      result.stats.stalls[reason]);
            EXPECT_TRUE(blocks == 1 || result.stats.stalls[reason] != 0) << stall_names[reason];
        }
    }
}

/// The slots that each further copy of `step` adds to a stall, when one warp runs alone.
double stalls_per(OneSm& gpu, const std::string& reason, const std::string& step) {
    const auto slots = [&](unsigned copies) {
        return static_cast<double>(
            gpu.run_body(repeated(step, copies), 32).counters["scheduler.stall_" + reason]);
    };
    const double fewer = slots(64);
    return (slots(128) - fewer) / 64;
}

HEDDLE_TEST(Stalls, ALoneChainWaitsOutItsLatencyWhileTheOtherSchedulerHasNoWarp) {
    OneSm gpu("gtx480", {"sm.scheduler.warp_interval=2"});
    const double slots = latency_of(gpu, isa::OpClass::fp32) / 2;
    EXPECT_NEAR(stalls_per(gpu, "dependency", add), slots - 1, 0.1);
    EXPECT_NEAR(stalls_per(gpu, "no_warp", add), slots, 0.1);
}

HEDDLE_TEST(Stalls, TheGapBetweenTwoInstructionsOfAWarpCountsAsABusyPipe) {
    OneSm gpu("gtx480", {"sm.scheduler.warp_interval=40"});
    EXPECT_NEAR(stalls_per(gpu, "pipe_busy", add), 40.0 / 2 - 1, 0.1);
}

TEST(Stalls, ASlowerCacheAddsItsLatencyToTheWaitForMemory) {
    const auto waits_with = [](const std::string& latency) {
        return testing::isolated([&] {
            OneSm gpu("gtx480", {"l1.latency=" + latency});
            // Each load gives 0, so all but the first hit.
            const std::string step = "ld.global.u64 %a0, [%base];\nadd.u64 %base, %base, %a0;\n";
            stalls_per(gpu, "memory", step);  // Warms the L2 and the TLB.
            return stalls_per(gpu, "memory", step);
        });
    };
    EXPECT_NEAR(waits_with("240") - waits_with("40"), 200.0 / 2, 1);
}

TEST(Stalls, EachTakenBranchWaitsForItsTarget) {
    const auto waits_with = [](const std::string& jump) {
        return testing::isolated([&] {
            OneSm gpu("gtx480", {"sm.jump=" + jump});
            const char* const loop =
                "again: add.u32 %r0, %r0, %one; setp.le.u32 %p1, %r0, 50; @%p1 bra again;";
            return gpu.run_body(loop, 32).counters["scheduler.stall_instruction_fetch"];
        });
    };
    EXPECT_EQ(waits_with("216") - waits_with("16"), 49U * 200 / 2);
}

HEDDLE_TEST(InstructionCache, FetchesEachLineOnceIfTheCodeFitsItsSecondLevel) {
    testing::Simulation gpu("gtx480", {"sm.count=1"});
    gpu.load_text(kernel_with(repeated(add, 2000)));  // 16 KB: beyond the first level.
    const auto data = gpu.buffer<float>(1);
    const KernelResult cold = gpu.run("k", {1}, {32}, {data, 1}), warm = gpu.run("k", {1}, {32}, {data, 1});
    const Counter lines = divide_up(cold.stats.machine_instructions, 16);
    EXPECT_EQ(cold.counters["instruction_cache.fills"], lines);
    EXPECT_EQ(warm.counters["instruction_cache.fills"], 0U);
    EXPECT_EQ(warm.counters["instruction_cache.misses"], lines);
    EXPECT_LT(warm.cycles, cold.cycles);
}

}  // namespace
}  // namespace heddle
