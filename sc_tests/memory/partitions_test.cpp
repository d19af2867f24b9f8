// An L2 in two partitions that keeps what copies write, an L1 that writes through, and the way between them.
#include "sc_tests/memory/cache_bench.h"
#include "sc_tests/memory/memory_bench.h"

namespace heddle::testing {
namespace {

/// Two sets of four lines. Even lines have their home in the partition of the even SMs.
L2Params two_partitions() {
    L2Params params = small_l2();
    params.ways = 4;
    params.index = "linear";
    params.partitions = 2;
    params.far_latency = 50_cycles;
    return params;
}

const Requester::Access& from_sm(std::uint16_t sm, Requester::Access& access) {
    access.info.issuer.sm = sm;
    return access;
}

HEDDLE_TEST(Partitions, OnlyTheFirstReadFromTheOtherSideCrosses) {
    CacheBench bench(two_partitions());
    const auto &near_miss = from_sm(0, bench.read(0)), &far_hit = from_sm(1, bench.read(0)),
               &copy_hit = from_sm(3, bench.read(0)), &far_miss = from_sm(0, bench.read(128));
    bench.requester.run();
    EXPECT_EQ(near_miss.latency(), 110_ns);
    EXPECT_EQ(far_hit.latency(), 60_ns);
    EXPECT_EQ(copy_hit.latency(), 10_ns);
    EXPECT_EQ(far_miss.latency(), 160_ns);
    EXPECT_EQ(bench.count("crossings"), 2);
    EXPECT_EQ(bench.memory.seen.size(), 2);
}

HEDDLE_TEST(Partitions, AFarStoreLeavesACopyAndANearOneRemovesIt) {
    CacheBench bench(two_partitions());
    const auto &far_store = from_sm(1, bench.write(0)), &copy_hit = from_sm(1, bench.read(0)),
               &near_store = from_sm(0, bench.write(0)), &far_hit = from_sm(1, bench.read(0));
    bench.requester.run();
    EXPECT_EQ(far_store.latency(), 60_ns);
    EXPECT_EQ(copy_hit.latency(), 10_ns);
    EXPECT_EQ(near_store.latency(), 10_ns);
    EXPECT_EQ(far_hit.latency(), 60_ns);
}

HEDDLE_TEST(Partitions, ACopyIsNoUseBeforeItsDataHasCome) {
    CacheBench bench(two_partitions());
    const auto &first = from_sm(1, bench.requester.read(0, 128_B)),
               &second = from_sm(1, bench.requester.read(0, 128_B, 70_ns));
    bench.requester.run();
    EXPECT_EQ(first.answered, 160_ns);
    EXPECT_EQ(second.answered, 160_ns);
}

TEST(Partitions, OneSmCanUseOnlyHalfTheCapacity) {
    const auto fills = [](Address lines) {
        return isolated([&] {
            CacheBench bench(two_partitions());
            for (const Address line : rounds(2, lines, 1)) from_sm(0, bench.read(128 * line));
            bench.requester.run();
            return static_cast<double>(bench.memory.seen.size());
        });
    };
    EXPECT_EQ(fills(4), 4);
    // Its own side's lines are pushed out by the copies; the other side's are still at home.
    EXPECT_EQ(fills(8), 8 + 4);
}

HEDDLE_TEST(Partitions, ACrossingHoldsItsSliceForItsBytesAtTheFarWidth) {
    L2Params params = two_partitions();
    params.far_width = 16_B;
    CacheBench bench(params);
    from_sm(1, bench.write(0));
    bench.requester.run();
    EXPECT_EQ(bench.count("crossing_time"), 128 / 16 * 1000);
}

HEDDLE_TEST(Partitions, ACrossingTakesItsLeastCyclesUnlessItsLineHasJustCrossed) {
    L2Params params = two_partitions();
    params.far_width = 32_B;
    params.far_cycles = 5_cycles;
    CacheBench bench(params);
    for (const Address address : {256, 512, 256 + 32}) from_sm(1, bench.write(address, 32_B));
    bench.requester.run();
    EXPECT_EQ(bench.count("crossing_time"), (5 + 5 + 1) * 1000);
}

TEST(Partitions, UnderAHashedIndexHalfTheLinesOfAnyStrideAreFar) {
    for (const Address stride : {1, 2, 6}) {
        const double crossings = isolated([&] {
            L2Params params = two_partitions();
            params.index = "hashed";
            params.size = 256_KiB;
            CacheBench bench(params);
            for (Address n = 0; n < 256; ++n) from_sm(0, bench.read(128 * stride * n));
            bench.requester.run();
            return static_cast<double>(bench.count("crossings"));
        });
        EXPECT_NEAR(crossings, 128, 24) << stride;  // Three standard deviations.
    }
}

void upload(Requester::Access& access) {
    access.info.traffic = Traffic::copy;
    access.info.evict_first = true;
}

HEDDLE_TEST(Partitions, AnUploadLeavesNoCopy) {
    L2Params params = two_partitions();
    params.copy_dirty_percent = 25;
    CacheBench bench(params);
    upload(bench.write(128));
    const auto &first = from_sm(0, bench.read(128)), &second = from_sm(0, bench.read(128));
    bench.requester.run();
    EXPECT_EQ(first.latency(), 60_ns);
    EXPECT_EQ(second.latency(), 10_ns);
}

HEDDLE_TEST(PartialSectors, OneWrittenTwiceIsWholeAndAMissFetchesTheLeastSize) {
    L2Params params = small_l2();
    params.completes_sectors = true;
    params.fetch_size = 128_B;
    CacheBench bench(params);
    for (const Address address : {0, 0, 128}) bench.write(address, 32_B).info.partial_sectors = 1;
    bench.read(0, 32_B);
    bench.read(128, 32_B);
    bench.requester.run();
    EXPECT_EQ(bench.memory.seen, (SeenList{{false, 128, 128}}));
}

HEDDLE_TEST(MergedStores, JoinARecentOneThatCoversTheirSectors) {
    L1Params params = small_l1();
    params.write_through = true;
    params.merge_lines = 2;
    params.merge_cycles = 3500_cycles;  // The bench's accesses are 1000 apart.
    CacheBench bench(params);
    bench.write(0, 64_B);
    bench.write(32, 32_B);  // Merged.
    bench.write(64, 32_B);
    bench.next += 10_us;
    bench.write(64, 32_B);                                                    // Too late.
    for (const Address address : {128, 256, 64}) bench.write(address, 32_B);  // The last has lost its place.
    bench.requester.run();
    EXPECT_EQ(bench.count("merged_stores"), 1);
    EXPECT_EQ(bench.memory.seen.size(), 6);
}

HEDDLE_TEST(MergedStores, TheSecondToPartOfASectorGoesOnIfTheL2CannotBeToldOfIt) {
    L1Params params = small_l1();
    params.merge_lines = 1;
    params.merge_cycles = 10000_cycles;
    CacheBench bench(params);
    for (unsigned n = 0; n < 5; ++n) bench.write(0, 32_B).info.partial_sectors = 1;
    bench.requester.run();
    EXPECT_EQ(bench.memory.seen.size(), 2);
}

HEDDLE_TEST(MergedStores, EachKeepsTheLineOpenForTheNext) {
    L1Params params = small_l1();
    params.merge_lines = 1;
    params.merge_cycles = 1500_cycles;
    CacheBench bench(params);
    for (unsigned n = 0; n < 5; ++n) bench.write(0, 32_B);
    bench.requester.run();
    EXPECT_EQ(bench.memory.seen.size(), 1);
}

HEDDLE_TEST(MergedStores, ThoseToPartsOfASectorCrossOnceAndLeaveItWholeInTheL2) {
    MemoryParams params;
    params.l1.merge_lines = 1;
    params.l1.merge_cycles = 10000_cycles;
    params.l2.completes_sectors = true;
    MemoryBench bench(params, 2);
    for (unsigned n = 0; n < 3; ++n) bench.requesters[0].write(160, 32_B, 1_us * n).info.partial_sectors = 1;
    bench.requesters[1].read(160, 32_B, 10_us).info.bypass_l1 = true;
    bench.run();
    EXPECT_EQ(bench.count("crossbar.write_bytes"), 32);
    EXPECT_EQ(bench.count("l2.hits"), 1);
}

TEST(MergedReads, OneResponseServesSoManyPortsOfOneGroup) {
    const auto merged = [](unsigned reads, unsigned groups, Time apart) {
        return isolated([&] {
            MemoryParams params;
            params.crossbar.cluster_size = 1;
            params.crossbar.merge_reads = reads;
            params.crossbar.merge_groups = groups;
            MemoryBench bench(params, 9);
            bench.requesters[8].read(0, 128_B);
            for (unsigned sm = 0; sm < 8; ++sm) bench.requesters[sm].read(0, 128_B, 10_us + apart * sm);
            bench.run();
            EXPECT_EQ(bench.count("l2.hits") + bench.count("crossbar.merged_reads"), 8);
            return static_cast<double>(bench.count("crossbar.merged_reads"));
        });
    };
    EXPECT_EQ(merged(1, 1, 1_ns), 0);
    EXPECT_EQ(merged(4, 1, 1_ns), 8 - 2);
    EXPECT_EQ(merged(8, 4, 1_ns), 8 - 4);
    EXPECT_EQ(merged(8, 1, 2_us), 0);
}

HEDDLE_TEST(HintedReplacement, AStreamPushesOutOnlyItsOwnLinesThatNothingElseHasUsed) {
    L2Params params = small_l2();
    params.replacement = "hinted";
    CacheBench bench(params);
    for (Address line = 0; line < 4; ++line) bench.read(128 * line);
    for (Address line = 4; line < 24; ++line) {
        bench.read(128 * line).info.evict_first = true;
        if (line == 4) bench.read(128 * line);
    }
    for (const Address line : {0, 1, 2, 3, 4, 21, 22, 23}) bench.read(128 * line);
    bench.requester.run();
    EXPECT_EQ(bench.count("hits"), 1 + 8);
}

L2Params sparing_l2() {
    L2Params params = small_l2();
    params.dirty_percent = 100;
    params.spares_dirty = true;
    return params;
}

HEDDLE_TEST(DirtyLines, CleanOnesGoInTheirPlaceAndEveryOtherTimeOneIsWrittenBack) {
    CacheBench bench(sparing_l2());
    for (Address line = 0; line < 2; ++line) bench.write(128 * line);
    for (Address line = 2; line < 8 + 2; ++line) bench.read(128 * line);
    for (Address line = 0; line < 2; ++line) bench.read(128 * line);
    bench.requester.run();
    EXPECT_EQ(bench.count("write_backs"), 1);
    EXPECT_EQ(bench.count("hits"), 2);
}

HEDDLE_TEST(DirtyLines, AStreamOfStoresTakesTheCleanLinesAndWritesNoneBack) {
    CacheBench bench(sparing_l2());
    for (Address line = 0; line < 2; ++line) bench.write(128 * line);
    for (Address line = 2; line < 8; ++line) bench.read(128 * line);
    for (Address line = 8; line < 14; ++line) bench.write(128 * line).info.evict_first = true;
    bench.requester.run();
    EXPECT_EQ(bench.count("write_backs"), 0);
}

HEDDLE_TEST(DirtyLines, TheDriversAreWrittenBackWhenAProgramNeedsTheirRoom) {
    L2Params params = small_l2();
    params.dirty_percent = 100;
    params.dirty_at_start = 6 * 3 * 128_B;
    CacheBench bench(params);
    for (Address line = 0; line < 7; ++line) bench.read(128 * line);
    bench.requester.run();
    EXPECT_EQ(bench.count("write_backs"), 3 + 7 - 8);
}

HEDDLE_TEST(CopiesInTheL2, StayForKernelsToHitAndFewStayDirty) {
    L2Params params = small_l2();
    params.copy_dirty_percent = 25;
    CacheBench bench(params);
    upload(bench.write(0, 1_KiB));
    const auto& load = bench.read(0);
    bench.requester.run();
    EXPECT_EQ(load.latency(), 10_ns);
    EXPECT_EQ(bench.count("write_backs"), 8 - 2);
}

HEDDLE_TEST(Atomics, FloatingPointOnesMayTakeLongerOnOneAddress) {
    L2Params params = small_l2();
    params.atomic_lanes = 32;
    params.atomic_interval = 1_cycles;
    params.float_atomic_interval = 3_cycles;
    CacheBench bench(params);
    bench.write(0);
    bench.next += 1_us;
    const auto& integers = bench.atomic(0, 32, 32);
    bench.next += 1_us;
    auto& floats = bench.atomic(0, 32, 32);
    floats.info.real_atomic = true;
    bench.requester.run();
    EXPECT_EQ(floats.latency() - integers.latency(), 64_ns);
}

HEDDLE_TEST(Cache, ARequestHoldsASliceForItsLeastCycles) {
    L2Params params = small_l2();
    params.request_cycles = 3_cycles;
    CacheBench bench(params);
    const auto &first = bench.requester.write(0, 32_B), &second = bench.requester.write(32, 32_B);
    bench.requester.run();
    EXPECT_EQ(second.answered - first.answered, 3_ns);
}

HEDDLE_TEST(WriteThrough, EveryStoreGoesOnAndItsSectorsThenHit) {
    L1Params params = small_l1();
    params.sectored = params.write_through = true;
    CacheBench bench(params);
    bench.write(0, 32_B);
    bench.write(128).info.traffic = Traffic::local;
    const auto &stored = bench.read(0, 32_B), &beside = bench.read(32, 32_B);
    bench.requester.run();
    EXPECT_EQ(stored.latency(), 10_ns);
    EXPECT_EQ(beside.latency(), 110_ns);
    EXPECT_EQ(bench.memory.seen, (SeenList{{true, 0, 32}, {true, 128, 128}, {false, 32, 32}}));
}

TEST(Tlb, AKernelWalksForAPageThatACopyHasWrittenUnlessCopiesUseTheTlbs) {
    const auto read_after_copy = [](bool copies) {
        return isolated([&] {
            MemoryParams params;
            params.crossbar.clock = 1000_MHz;
            params.tlb.walk_latency = 5000_cycles;
            params.tlb.copies = copies;
            MemoryBench bench(params);
            bench.requesters[0].write(0, 128_B).info.traffic = Traffic::copy;
            const auto& load = bench.requesters[0].read(128, 128_B, 20_us);
            bench.run();
            return nanoseconds(load.latency());
        });
    };
    EXPECT_NEAR(read_after_copy(false) - read_after_copy(true), 5000, 100);
}

TEST(Crossbar, APortsRequestsHaveTheirOwnWidthAndAPartialStoreAFlitMore) {
    const auto clocks_each = [](bool partial) {
        return isolated([&] {
            constexpr unsigned stores = 1000;
            MemoryParams params;
            params.crossbar.clock = 1000_MHz;
            params.crossbar.request_width = 4_B;
            params.crossbar.byte_masks = true;
            MemoryBench bench(params);
            for (Address line = 0; line < stores; ++line)
                bench.requesters[0].write(128 * line, 32_B).info.partial_sectors = partial ? 1 : 0;
            return nanoseconds(bench.run()) / stores;
        });
    };
    EXPECT_NEAR(clocks_each(false), 32.0 / 4, 0.6);
    EXPECT_NEAR(clocks_each(true), 2 * 32.0 / 4, 0.6);
}

}  // namespace
}  // namespace heddle::testing
