// An SM whose L1 has the banks of its shared memory. Expected values are the H100's, from
// workloads/calibration/h100.csv.
#include "sc_tests/sm/kernels.h"

namespace heddle {
namespace {

constexpr unsigned warps = 32, threads = 32 * warps;

/// Leaves a lane's address in shared memory in %r5, and in global memory in %a0. Lanes go in groups that are
/// `stride` bytes apart, and repeat after `period`.
std::string lanes_at(unsigned stride, unsigned group = 1, unsigned period = 32) {
    return "rem.u32 %r6, %t, " + std::to_string(period) + ";\ndiv.u32 %r6, %r6, " + std::to_string(group) +
           ";\nmul.lo.u32 %r6, %r6, " + std::to_string(stride) +
           ";\nmov.u32 %r5, tile;\nadd.u32 %r5, %r5, %r6;\ncvt.u64.u32 %a0, %r6;\nadd.u64 %a0, %a0, %base;\n";
}

Counter passes_of(OneSm& gpu, const std::string& setup, const std::string& access) {
    return gpu.run_body(setup + access, 32).counters["shared.passes"];
}

HEDDLE_TEST(PairedBanks, AWideLoadTakesHalfThePassesIfItsLanesGoInPairs) {
    OneSm gpu("h100");
    const std::string load8 = "ld.shared.v2.u32 {%r0, %r1}, [%r5];\n",
                      load16 = "ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [%r5];\n";
    EXPECT_EQ(passes_of(gpu, lanes_at(8), load8), 2U);
    EXPECT_EQ(passes_of(gpu, lanes_at(8, 2), load8), 1U);
    EXPECT_EQ(passes_of(gpu, lanes_at(16), load16), 4U);
    EXPECT_EQ(passes_of(gpu, lanes_at(32), load16), 8U);
    EXPECT_EQ(passes_of(gpu, lanes_at(0), load16), 2U);
    EXPECT_EQ(passes_of(gpu, lanes_at(16, 1, 2), load16), 2U);
    EXPECT_EQ(passes_of(gpu, lanes_at(16, 1, 4), load16), 4U);
    EXPECT_EQ(passes_of(gpu, lanes_at(0), "st.shared.v4.u32 [%r5], {%r0, %r1, %r2, %r3};\n"), 4U);
}

HEDDLE_TEST(AtomicUnits, TakeALaneAPassButCountIncrementsTogether) {
    OneSm gpu("h100");
    EXPECT_EQ(passes_of(gpu, lanes_at(4), "atom.shared.add.u32 %r0, [%r5], %t;\n"), 1U);
    EXPECT_EQ(passes_of(gpu, lanes_at(4, 4), "atom.shared.add.u32 %r0, [%r5], %t;\n"), 4U);
    EXPECT_EQ(passes_of(gpu, lanes_at(4, 4), "red.shared.add.u32 [%r5], 1;\n"), 1U);
    EXPECT_EQ(gpu.counters()["shared.lock_retries"], 0U);
    EXPECT_EQ(passes_of(gpu, lanes_at(4, 4), "red.shared.add.f32 [%r5], %f0;\n"), 4U * 4);
    EXPECT_EQ(gpu.counters()["shared.lock_retries"], 3U);
}

HEDDLE_TEST(MergedAtomics, OneLaneAddsAWarpsIntegersButNotItsFloats) {
    OneSm gpu("h100");
    EXPECT_EQ(gpu.run_body("red.global.add.u32 [%base], %t;\n", 32).counters["l2.atomics"], 1U);
    EXPECT_EQ(gpu.run_body("red.global.add.f32 [%base], %f0;\n", 32).counters["l2.atomics"], 32U);
}

HEDDLE_TEST(SectorCoalescing, ALoadTakesThePassesThatItsTagsOrItsBanksNeed) {
    OneSm gpu("h100");
    const auto passes = [&gpu](unsigned stride, const std::string& load) {
        return gpu.run_body(lanes_at(stride) + load, 32).counters["lsu.busy_cycles"];
    };
    const std::string load = "ld.global.u32 %r0, [%a0];\n";
    EXPECT_EQ(passes(4, load), 1U);
    EXPECT_EQ(passes(4, "ld.global.u32 %r0, [%a0+4];\n"), 1U);
    EXPECT_EQ(passes(16, load), 4U);
    EXPECT_EQ(passes(128, load), 32U);
    EXPECT_EQ(passes(132, load), 32U / 4);
    // Lines 0, 7, 10 and 13 have their tags in one bank, and these words of them lie in different ones.
    EXPECT_EQ(gpu.run_body("mad.lo.u32 %r6, %t, 3, 4;\nsetp.eq.u32 %p1, %t, 0;\nselp.u32 %r6, 0, %r6, %p1;\n"
                           "mul.wide.u32 %a0, %r6, 132;\nadd.u64 %a0, %a0, %base;\n" +
                               load,
                           4)
                  .counters["lsu.busy_cycles"],
              4U);
    EXPECT_EQ(passes(0, "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%a0];\n"), 4U);
}

HEDDLE_TEST(Passes, EachFurtherOneDelaysAResultByTwoCyclesInSharedMemoryAndInTheL1) {
    OneSm gpu("h100", {"l1.ideal=true"});
    const auto cycles = [&gpu](unsigned stride, const std::string& load) {
        return gpu.cycles_per(load, 32, lanes_at(stride));
    };
    // Each step adds 0 to its address.
    const std::string
        shared = "ld.volatile.shared.u32 %r0, [%r5];\nmul.hi.u32 %r0, %r0, %one;\nadd.u32 %r5, %r5, %r0;\n",
        global = "ld.global.u32 %r0, [%a0];\ncvt.u64.u32 %a1, %r0;\nadd.u64 %a0, %a0, %a1;\n";
    EXPECT_NEAR(cycles(128, shared) - cycles(4, shared), 2 * 31, 1);
    EXPECT_NEAR(cycles(128, global) - cycles(4, global), 2 * 31, 1);
}

HEDDLE_TEST(Passes, LoadsThatTheAssemblerMergesCostWhatAVectorDoes) {
    OneSm gpu("h100");
    EXPECT_EQ(passes_of(gpu, "",
                        "ld.shared.u32 %r0, [tile];\nld.shared.u32 %r1, [tile+4];\n"
                        "ld.shared.u32 %r2, [tile+8];\nld.shared.u32 %r3, [tile+12];\n"),
              2U);
}

TEST(Hints, AStreamingStoreLeavesNothingInTheL1) {
    const auto hits = [](const std::string& store) {
        return testing::isolated([&] {
            OneSm gpu("h100");
            const std::string body = store + ".u32 [%a0], %t;\nbar.sync 0;\nld.global.u32 %r0, [%a0];\n";
            return static_cast<double>(gpu.run_body(lanes_at(4) + body, 32).counters["l1.hits"]);
        });
    };
    EXPECT_EQ(hits("st.global"), 1);
    EXPECT_EQ(hits("st.global.cs"), 0);
}

HEDDLE_TEST(Reductions, NoWarpWaitsForAnAtomicWhoseResultIsUnused) {
    OneSm gpu("h100");
    const auto results = [&gpu](const std::string& into) {
        return gpu.run_body(lanes_at(4) + "atom.global.add.f32 " + into + ", [%a0], %f0;\n", 32)
            .counters["lsu.loads"];
    };
    EXPECT_EQ(results("%f1"), 1U);
    EXPECT_EQ(results("%f7"), 0U);
}

TEST(FixedReads, AnInstructionTakesASlotForEachCycleOfReadingBeyondTwo) {
    const auto cycles = [](const std::string& reuse) {
        return testing::isolated([&] {
            OneSm gpu("h100",
                      {"sm.registers.banks=1", "sm.registers.bank_cycles=2", "sm.registers.reuse=" + reuse});
            return gpu.cycles_per("fma.rn.f32 %f0, %f1, %f2, %f0;\n", threads,
                                  "add.f32 %f1, %f0, 0f3f800000;\nadd.f32 %f2, %f0, 0f40000000;\n");
        });
    };
    // A scheduler has 8 warps. With reuse, only the sum comes from the bank.
    EXPECT_NEAR(cycles("false"), 8 * (1 + 3 * 2 - 2), 1);
    EXPECT_NEAR(cycles("true"), 8, 1);
}

TEST(Branches, WaitForTheirConditionAndWherePathsJoin) {
    const auto cycles = [](const std::string& condition, const std::string& join) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.condition_latency=" + condition, "sm.join=" + join,
                               "lowering.predication_limit=0"});
            const std::string body =
                "bar.sync 0;\nsetp.lt.u32 %p1, %t, 64;\n@%p1 bra PAST;\nadd.f32 %f0, %f0, %f1;\nPAST:\n";
            return static_cast<double>(gpu.run_body(body, 32).cycles);
        });
    };
    EXPECT_EQ(cycles("120", "0") - cycles("20", "0"), 2 * 100);  // The kernel's last store has a guard.
    EXPECT_EQ(cycles("20", "100") - cycles("20", "0"), 100);
}

TEST(Guards, WaitForTheirConditionAsBranchesDo) {
    const auto cycles = [](const std::string& condition) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.condition_latency=" + condition});
            return gpu.cycles_per("setp.ne.u32 %p1, %r0, 0;\n@%p1 add.u32 %r0, %r0, %t;\n", 32);
        });
    };
    EXPECT_EQ(cycles("120") - cycles("20"), 100);
}

HEDDLE_TEST(Accesses, OfOneWarpIssueFourCyclesApartAndThoseOfFourWarpsFillTheGaps) {
    OneSm gpu("h100");
    const std::string store = "st.volatile.shared.u32 [%r5], %t;\n";
    EXPECT_NEAR(gpu.cycles_per(store, 32, lanes_at(4)), 4, 0.1);
    EXPECT_NEAR(gpu.cycles_per(store, 4 * 32, lanes_at(4)), 4, 0.1);
}

HEDDLE_TEST(Fences, OneForTheWholeCardTakesItsTimeWithOrWithoutAStore) {
    OneSm gpu("h100");
    EXPECT_NEAR(gpu.cycles_per("membar.gl;\n", 32), 679, 15);
    EXPECT_NEAR(gpu.cycles_per("st.global.u32 [%a0], %t;\nmembar.gl;\n", 32, lanes_at(4)), 677, 15);
    EXPECT_LT(gpu.cycles_per("membar.cta;\n", 32), 20);
}

TEST(Products, LeaveArithmeticOnlyTheCyclesInWhichTheyHoldNoBanks) {
    const auto cycles = [](const std::string& held) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.registers.product_cycles=" + held});
            const std::string product =
                "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r1}, {%t, %g}, {%t}, {%r0, %r1};\n";
            return gpu.cycles_per(product + "add.rn.f32 %f0, %f0, %f0;\nadd.rn.f32 %f1, %f1, %f1;\n",
                                  threads);
        });
    };
    // A scheduler has 8 warps, and the product has two passes.
    EXPECT_NEAR(cycles("16") - cycles("8"), 8 * 2 * (16 - 8), 4);
}

TEST(Preload, AFirstLaunchFindsItsCodeInTheInstructionCache) {
    const auto misses = [](const std::string& preload) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.instruction_cache.size=16KiB", "sm.instruction_cache.preload=" + preload});
            return static_cast<double>(gpu.run_body("", 32).counters["instruction_cache.misses"]);
        });
    };
    EXPECT_EQ(misses("true"), 0);
    EXPECT_GT(misses("false"), 0);
}

HEDDLE_TEST(Backlog, SharedAndGlobalAccessesTakeTurnsAtTheBanks) {
    OneSm gpu("h100", {"l1.ideal=true"});
    const std::string shared = "st.volatile.shared.u32 [%r5], %t;\n", global = "st.global.u32 [%a0], %t;\n";
    EXPECT_NEAR(gpu.cycles_per(shared, threads, lanes_at(16)), warps * 4, 2);
    EXPECT_NEAR(gpu.cycles_per(shared + global, threads, lanes_at(16)), warps * (4 + 4), 4);
}

TEST(Backlog, LetsAWarpGoOnWhileItsAccessesWait) {
    // Two stores of 32 passes each, and then additions that outlast both.
    const auto cycles = [](const std::string& backlog) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.shared.backlog=" + backlog});
            const std::string body = lanes_at(128) + repeated("st.volatile.shared.u32 [%r5], %t;\n", 2) +
                                     "membar.cta;\n" + repeated("add.rn.f32 %f0, %f0, %f1;\n", 32);
            return static_cast<double>(gpu.run_body(body, 32).cycles);
        });
    };
    EXPECT_NEAR(cycles("0") - cycles("64"), 32 - 4, 2);  // The second is 4 cycles behind in any case.
}

TEST(ExitBeforeStores, FreesABlocksRoomSoonerAndTheLaunchStillWaits) {
    const auto cycles = [](const std::string& early, unsigned blocks) {
        return testing::isolated([&] {
            OneSm gpu("h100", {"sm.exit_before_stores=" + early, "sm.max_blocks=1", "l2.latency=2000",
                               "block_scheduler.retire=0"});
            return static_cast<double>(gpu.run_body("st.global.u32 [%base], %t;\n", 32, blocks).cycles);
        });
    };
    EXPECT_EQ(cycles("true", 1), cycles("false", 1));
    EXPECT_GT(cycles("false", 4) - cycles("false", 1), 3 * 2000);
    EXPECT_LT(cycles("true", 4) - cycles("true", 1), 2000);
}

HEDDLE_TEST(BlockScheduler, StartsABatchEachIntervalAfterTheLaunchsLatency) {
    testing::Simulation gpu("h100", {"block_scheduler.interval=60", "block_scheduler.batch=5",
                                     "block_scheduler.launch_latency=10000", "sm.instruction_cache.size=0B"});
    gpu.load_text(kernel_with(""));
    const auto data = gpu.buffer<float>(1);
    const Counter one = gpu.run("k", {1}, {32}, {data, 1}).cycles;
    EXPECT_GT(one, 10000U);
    EXPECT_LT(one, 11000U);
    EXPECT_EQ(gpu.run("k", {5}, {32}, {data, 1}).cycles, one);
    EXPECT_EQ(gpu.run("k", {101}, {32}, {data, 1}).cycles, one + 100 / 5 * 60);
}

}  // namespace
}  // namespace heddle
