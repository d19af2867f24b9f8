// The SIMT stack, barriers, calls, yielding and hangs.
#include <gtest/gtest.h>

#include "sc_tests/exec/rig.h"
#include "sc_tests/support.h"

namespace heddle::isa {
namespace {

using heddle::testing::mentions;
using Words = std::vector<std::uint32_t>;
using State = Block::Step::State;

class ControlFlow : public ::testing::Test, public Rig {
protected:
    /// Starts one block of a body.
    Block& start(const std::string& body, unsigned threads) {
        load_body(body);
        out = buffer(Words(threads), "out");
        block.start(prepare("k", {1}, {threads}, {out}), {0, 0, 0}, 0);
        return block;
    }

    Block::Step step(unsigned warp) {
        EXPECT_TRUE(block.execute(warp, nullptr, {}));
        return block.advance(warp);
    }

    /// The active lanes of each segment that warp 0 runs.
    std::vector<std::uint64_t> masks() {
        std::vector<std::uint64_t> seen;
        do {
            seen.push_back(block.lanes(0).bits());
            deepest = std::max(deepest, block.stack_depth(0));
        } while (step(0).state == State::runs);
        return seen;
    }

    Block block;
    Address out = 0;
    unsigned deepest = 0;
};

constexpr const char* odd_or_even = R"(and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra ODD;
    mov.u32 %r1, 10; add.u32 %r1, %r1, %t; bra JOIN;
    ODD: mov.u32 %r1, 7;
    JOIN: st.global.u32 [%own], %r1;)";

TEST_F(ControlFlow, AnEvenOddBranchRunsTheTakenSideThenTheOtherThenAll) {
    target.warp_size = 8;
    target.lowering.predication_limit = 0;
    start(odd_or_even, 8);
    EXPECT_EQ(masks(), (std::vector<std::uint64_t>{0xff, 0b10101010, 0b01010101, 0xff}));
    EXPECT_EQ(deepest, 2U);
    EXPECT_EQ(read(out), (Words{10, 7, 12, 7, 14, 7, 16, 7}));
}

TEST_F(ControlFlow, TheSideThatRunsFirstIsAParameter) {
    target.warp_size = 8;
    target.lowering.predication_limit = 0;
    launch.control_flow.first = "fall_through";
    start(odd_or_even, 8);
    EXPECT_EQ(masks(), (std::vector<std::uint64_t>{0xff, 0b01010101, 0b10101010, 0xff}));
}

TEST_F(ControlFlow, CountsFollowThePtxWhetherOrNotABranchIsPredicated) {
    for (const unsigned limit : {0, 7}) {
        target.lowering.predication_limit = limit;
        words(odd_or_even, 33);
        // The rig adds 3 instructions before the body and a `ret`. The second warp has one thread, which is
        // even.
        const GridCounts counts = grid->counts();
        EXPECT_EQ(counts.warps_launched, 2U);
        EXPECT_EQ(counts.warp_instructions, (6 + 3 + 1 + 2) + (6 + 3 + 2U));
        EXPECT_EQ(counts.thread_instructions, 33 * 8 + 17 * 3 + 16U);
        EXPECT_EQ(counts.branches, 4U);
        EXPECT_EQ(counts.divergent_branches, 1U);
        const std::vector<InstructionCounts> each = grid->instruction_counts();
        EXPECT_EQ(each[5].divergent, 1U);
        EXPECT_EQ(each[9].executions, 1U);
        EXPECT_EQ(each[9].lanes, 16U);
        grid->release();
        EXPECT_EQ(grid->counts().warp_instructions, counts.warp_instructions);
    }
}

TEST_F(ControlFlow, APredicatedRegionTellsWhichLanesRanEachInstruction) {
    start(odd_or_even, 33);
    ASSERT_TRUE(block.execute(0, nullptr, {}));
    EXPECT_EQ(block.lanes_at(5).bits(), 0xffffffffU);
    EXPECT_EQ(block.lanes_at(6).bits(), 0x55555555U);
    EXPECT_EQ(block.lanes_at(9).bits(), 0xaaaaaaaaU);
    ASSERT_TRUE(block.execute(1, nullptr, {}));
    EXPECT_EQ(block.lanes_at(9).bits(), 0U);
    EXPECT_EQ(block.lanes_at(10).bits(), 1U);
}

TEST_F(ControlFlow, ALoopThatLanesLeaveOneByOneNeedsOneStackEntry) {
    start(
        "mov.u32 %r0, 0; AGAIN: add.u32 %r0, %r0, 1; setp.le.u32 %p0, %r0, %t; @%p0 bra AGAIN; st.global.u32 "
        "[%own], %r0;",
        32);
    EXPECT_EQ(masks().size(), 1 + 32 + 1U);
    EXPECT_EQ(deepest, 1U);
    EXPECT_EQ(read(out), table(32, [](unsigned t) { return t + 1; }));
}

TEST_F(ControlFlow, TheLastWarpAtABarrierFreesTheOthers) {
    start("bar.sync 0; st.global.u32 [%own], 1;", 96);
    EXPECT_EQ(step(2).state, State::waits);
    EXPECT_EQ(step(0).state, State::waits);
    const Block::Step last = step(1);
    EXPECT_EQ(last.state, State::runs);
    EXPECT_EQ(Words(last.released.begin(), last.released.end()), (Words{0, 2}));
}

TEST_F(ControlFlow, AWarpThatExitsIsNotWaitedFor) {
    for (const std::string barrier : {"bar.sync 0;", "barrier.sync 3, 64;"}) {
        start("setp.ge.u32 %p0, %t, 32; @%p0 exit; " + barrier, 64);
        step(0);
        EXPECT_EQ(step(0).state, State::waits);
        const Block::Step exit = step(1);
        EXPECT_EQ(exit.state, State::exited);
        EXPECT_EQ(exit.released.size(), 1U);
    }
}

TEST_F(ControlFlow, LanesThatReturnBeforeABarrierNeedNoYield) {
    EXPECT_EQ(
        words("setp.ge.u32 %p0, %t, 40; @%p0 bra END; bar.sync 0; st.global.u32 [%own], 1; END: ret;", 64),
        table(64, [](unsigned t) { return t < 40; }));
    EXPECT_EQ(grid->counts().yields, 0U);
}

TEST_F(ControlFlow, NorDoLanesThatReachTheirReturnThroughJumps) {
    target.lowering.predication_limit = 0;
    words(
        "setp.ge.u32 %p0, %t, 8; @!%p0 bra WORK; bra.uni HOP; WORK: bar.sync 0; bra.uni END; HOP: bra.uni "
        "END; END: ret;",
        32);
    EXPECT_EQ(grid->counts().yields, 0U);
}

constexpr const char* barrier_on_each_side =
    R"(.shared .u32 tile[32]; mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0;
    xor.b32 %r2, %r1, 64; setp.lt.u32 %p0, %t, 16; @%p0 bra LOW;
    st.shared.u32 [%r1], 2; barrier.sync 0; ld.shared.u32 %r3, [%r2]; bra END;
    LOW: st.shared.u32 [%r1], 1; barrier.sync 0; ld.shared.u32 %r3, [%r2];
    END: st.global.u32 [%own], %r3;)";

TEST_F(ControlFlow, PathsAtDifferentBarrierInstructionsWaitForEachOtherUnlessStrict) {
    EXPECT_EQ(words(barrier_on_each_side, 32), table(32, [](unsigned t) { return t < 16 ? 2 : 1; }));
    EXPECT_EQ(grid->counts().yields, 1U);
    launch.control_flow.strict = true;
    EXPECT_EQ(words(barrier_on_each_side, 32), table(32, [](unsigned t) { return t < 16 ? 0 : 1; }));
}

constexpr const char* lock_in_a_warp = R"(
    TRY: atom.global.cas.b32 %r0, [%buffer], 0, 1;
    setp.ne.u32 %p0, %r0, 0; @%p0 bra TRY;
    ld.volatile.global.u32 %r1, [%buffer+4]; add.u32 %r1, %r1, 1; st.volatile.global.u32 [%buffer+4], %r1;
    membar.gl; atom.global.exch.b32 %r0, [%buffer], 0;)";

TEST_F(ControlFlow, APathThatSpinsOnALockYieldsToItsHolder) {
    EXPECT_EQ(words(lock_in_a_warp, 96)[1], 96U);
    EXPECT_GT(grid->counts().yields, 0U);
}

TEST_F(ControlFlow, InStrictModeThatLockHangsAndTheReportSaysWhy) {
    launch.control_flow.strict = true;
    EXPECT_TRUE(mentions(failure(lock_in_a_warp, 32),
                         {"kernel k hangs", "warp 0: spinning at test.ptx:2", "0 bytes into 'out'",
                          "lanes 0x1 waiting", "sm.divergence.strict"}));
    EXPECT_EQ(grid->fault()->kind, Fault::Kind::hang);
}

TEST_F(ControlFlow, ALongLoopOfAtomicsInOnePathIsNoReasonToYield) {
    EXPECT_EQ(words(R"(setp.ne.u32 %p0, %t, 0; @%p0 bra END; mov.u32 %r0, 0;
        AGAIN: atom.global.add.u32 %r1, [%buffer], 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 1000; @%p1 bra AGAIN;
        END: red.global.add.u32 [%buffer], 1;)",
                    32)[0],
              1032U);
    EXPECT_EQ(grid->counts().yields, 0U);
}

TEST_F(ControlFlow, ACompareAndSwapLoopThatLanesLeaveIsNoReasonToYield) {
    EXPECT_EQ(words(R"(ld.global.u32 %r0, [%buffer];
        AGAIN: mov.u32 %r1, %r0; add.u32 %r2, %r1, 3; atom.global.cas.b32 %r0, [%buffer], %r1, %r2;
        setp.ne.u32 %p0, %r0, %r1; @%p0 bra AGAIN; st.global.u32 [%buffer+4], 1;)",
                    64)[0],
              192U);
    EXPECT_EQ(grid->counts().yields, 0U);
}

TEST_F(ControlFlow, WarpsAtDifferentNamedBarriersAreADeadlock) {
    EXPECT_TRUE(mentions(
        failure("setp.lt.u32 %p0, %t, 64; @%p0 bra A;\nbar.sync 2, 96; ret;\nA: bar.sync 1, 96;", 96),
        {"block (0, 0, 0), warps 0-1: waiting at barrier 1, which has 2 of its 3 warps, at test.ptx:3",
         "warp 2: waiting at barrier 2, which has 1 of its 3 warps, at test.ptx:2"}));
}

TEST_F(ControlFlow, LanesOfOneWarpAtDifferentBarriersAreADeadlock) {
    EXPECT_TRUE(
        mentions(failure("setp.lt.u32 %p0, %t, 4; @%p0 bra A; barrier.sync 2; ret; A: barrier.sync 1;", 32),
                 {"lanes waiting at different barriers"}));
}

TEST_F(ControlFlow, ASpinThatNothingCanEndIsALivelock) {
    const std::string poll =
        "ld.volatile.global.u32 %r0, [%buffer+8]; setp.eq.u32 %p0, %r0, 0; @%p0 bra SPIN;";
    const std::string loops[] = {
        "SPIN: " + poll,
        "SPIN: add.u32 %r1, %r1, 1; " + poll + " st.global.u32 [%own], %r1;",  // It counts its attempts.
        "SPIN: st.global.u32 [%buffer], 5; " + poll,
        "SPIN: bar.sync 0; " + poll,
        "SPIN: mov.u32 %r1, 0; DELAY: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 100; @%p1 bra DELAY; " +
            poll,
        "mov.u32 %r1, 1; SPIN: nanosleep.u32 %r1; shl.b32 %r1, %r1, 1; min.u32 %r1, %r1, 256; " + poll,
        "setp.ne.u32 %p1, %t, 0; @%p1 bra END; SPIN: " + poll + " END: bar.sync 0;",
        "setp.ne.u32 %p1, %t, 0; @%p1 bra END; SPIN: " + poll +
            " END: st.global.u32 [%buffer], 1; bar.sync 0;",
        "and.b32 %r1, %t, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra SPIN; OTHER: atom.global.or.b32 %r0, "
        "[%buffer+8], 0;"
        " setp.eq.u32 %p0, %r0, 0; @%p0 bra OTHER; ret; SPIN: " +
            poll,
    };
    for (const std::string& loop : loops) {
        start(loop, 96);
        FunctionalRunner runner(*grid, 1);
        runner.run(5000);
        const std::string waits = runner.describe_waits();
        EXPECT_TRUE(mentions(waits, {"spinning at test.ptx:1, on 0x", "8 bytes into 'out'"})) << loop;
        EXPECT_EQ(waits.find("running"), std::string::npos) << waits;
    }
    EXPECT_TRUE(mentions(failure(loops[1], 32), {"hangs", "spinning"}));
    EXPECT_TRUE(mentions(failure("EVER: bra EVER;", 32), {"hangs", "spinning at test.ptx:1"}));
}

TEST_F(ControlFlow, WarpsKeepAbreastAndSoWinARaceThatACardWins) {
    const auto seen =
        words(R"(mov.u32 %r0, cells; mad.lo.u32 %r1, %t, 4, %r0; add.u32 %r2, %t, 1; st.shared.u32 [%r1], %r2;
        mov.u32 %r3, 0; WORK: add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 3; @%p0 bra WORK;
        sub.u32 %r4, 63, %t; mad.lo.u32 %r4, %r4, 4, %r0; ld.shared.u32 %r5, [%r4]; st.global.u32 [%own], %r5;)",
              64, ".shared .align 4 .b8 cells[256];");
    EXPECT_EQ(seen, table(64, [](unsigned thread) { return 64 - thread; }));
}

TEST_F(ControlFlow, ALongLoopThatWillEndIsNeverStuck) {
    // NOLINTBEGIN(bugprone-suspicious-missing-comma): long bodies are split across lines.
    const std::string loops[] = {
        "AGAIN: add.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra AGAIN;",
        // The count steers only by way of two other registers, memory, the clock, or another warp.
        "AGAIN: mov.u32 %r2, %r1; shr.u32 %r1, %r0, 30; add.u32 %r0, %r0, 1; setp.eq.u32 %p0, %r2, 0; @%p0 "
        "bra AGAIN;",
        ".local .u32 n; AGAIN: ld.local.u32 %r0, [n]; add.u32 %r0, %r0, 1; st.local.u32 [n], %r0; "
        "setp.ne.u32 %p0, %r0, 0; @%p0 bra AGAIN;",
        "AGAIN: atom.global.add.u32 %r0, [%buffer], 1; setp.ne.u32 %p0, %r0, -1; @%p0 bra AGAIN;",
        "AGAIN: mov.u64 %rd0, %clock64; shr.u64 %rd0, %rd0, 40; setp.eq.u64 %p0, %rd0, 0; @%p0 bra AGAIN;",
        "AGAIN: add.u32 %r0, %r0, 1; setp.eq.u32 %p1, %r0, 0; setp.lt.and.u32 %p1, %t, 32, %p1; "
        "bar.red.or.pred %p0, 0, %p1; @!%p0 bra AGAIN;",
        "setp.lt.u32 %p1, %t, 32; selp.u32 %r1, 0, 1, %p1; AGAIN: bar.sync 0; add.u32 %r0, %r0, %r1; "
        "setp.ne.u32 %p0, %r0, -1; @%p0 bra AGAIN;",
        "AGAIN: add.u32 %r0, %r0, 1; setp.eq.u32 %p0, %r0, 0; @%p0 st.global.u32 [%buffer], 1; "
        "ld.volatile.global.u32 %r1, [%buffer]; setp.eq.u32 %p1, %r1, 0; @%p1 bra AGAIN;",
    };
    // NOLINTEND(bugprone-suspicious-missing-comma)
    for (const std::string& loop : loops) {
        start(loop, 64);
        for (unsigned round = 0; round < 5; ++round) {
            EXPECT_FALSE(block.stuck()) << loop;
            step(0);
            ASSERT_TRUE(block.execute(1, nullptr, {}));
            EXPECT_FALSE(block.stuck()) << loop;
            block.advance(1);
        }
    }
}

TEST_F(ControlFlow, ASpinningKernelGoesOnOnceTheHostWritesItsFlag) {
    start("SPIN: ld.volatile.global.u32 %r0, [%buffer]; setp.eq.u32 %p0, %r0, 0; @%p0 bra SPIN;", 32);
    FunctionalRunner runner(*grid, 1);
    EXPECT_EQ(runner.run(10'000'000), FunctionalRunner::Status::stuck);
    *memory.bytes(out, 1_B) = std::byte{1};
    EXPECT_EQ(runner.run(1000), FunctionalRunner::Status::finished);
}

TEST_F(ControlFlow, BlocksThatWaitForEachOtherEndIfTheCardCouldHoldThemAll) {
    load_body(R"(red.global.add.u32 [%buffer], 1;
        SPIN: ld.volatile.global.u32 %r0, [%buffer]; setp.lt.u32 %p0, %r0, 8; @%p0 bra SPIN;)");
    EXPECT_EQ(run("k", {8}, {1}, {buffer(Words(1))}), "");
    resident_blocks = 7;
    EXPECT_TRUE(
        mentions(run("k", {8}, {1}, {buffer(Words(1))}), {"hangs", "block (3, 0, 0)", "and 3 more blocks"}));
}

constexpr const char* sum_to =
    R"(.func (.reg .b32 %sum) sum_to(.reg .b32 %n) { .reg .pred %p; .reg .b32 %less;
    .local .b8 room[24]; st.local.u32 [room], %n; mov.u32 %sum, 0; setp.eq.u32 %p, %n, 0; @%p ret;
    sub.u32 %less, %n, 1; call (%sum), sum_to, (%less); ld.local.u32 %less, [room]; add.u32 %sum, %sum, %less; })";

TEST_F(ControlFlow, RecursionGoesAsDeepAsTheStackLimit) {
    const std::string body = "add.u32 %r0, %t, 90; call (%r1), sum_to, (%r0); st.global.u32 [%own], %r1;";
    EXPECT_TRUE(mentions(failure(body, 32, sum_to), {"stack overflow", "1024 bytes", "cudaLimitStackSize"}));
    EXPECT_EQ(grid->fault()->kind, Fault::Kind::stack_overflow);
    launch.stack_limit = 4_KiB;
    EXPECT_EQ(words(body, 32, sum_to), table(32, [](unsigned t) { return (t + 90) * (t + 91) / 2; }));
}

// It keeps its argument in each of that many words, calls itself with one less, and adds the first and last.
constexpr const char* sum_on_stack = R"(.func (.reg .b32 %sum) f(.reg .b32 %n) {
    .reg .pred %p; .reg .b32 %size, %first, %last, %word;
    mov.u32 %sum, 0; setp.eq.u32 %p, %n, 0; @%p ret;
    shl.b32 %size, %n, 2; alloca.u32 %first, %size, 16; add.u32 %last, %first, %size;
    st.local.u32 [%first], %n; st.local.u32 [%last-4], %n;
    sub.u32 %word, %n, 1; call (%sum), f, (%word);
    ld.local.u32 %word, [%first]; add.u32 %sum, %sum, %word;
    ld.local.u32 %word, [%last-4]; add.u32 %sum, %sum, %word; })";

TEST_F(ControlFlow, EachLaneAllocatesItsOwnAmountWhichCallsLeaveAlone) {
    EXPECT_EQ(
        words("rem.u32 %r0, %t, 11; call (%r1), f, (%r0); st.global.u32 [%own], %r1;", 64, sum_on_stack),
        table(64, [](unsigned t) { return t % 11 * (t % 11 + 1); }));
}

TEST_F(ControlFlow, AnAllocationIsAlignedAndLastsUntilTheStackIsRestored) {
    const std::string loop =
        "mov.u32 %r0, 0; TOP: stacksave.u32 %r1; alloca.u32 %r2, 4; alloca.u32 %r2, 100, 64;";
    const std::string end =
        "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 50; @%p0 bra TOP; and.b32 %r2, %r2, 63; add.u32 %r2, "
        "%r2, %r0;"
        "st.global.u32 [%own], %r2;";
    EXPECT_EQ(words(loop + "stackrestore.u32 %r1;" + end, 2), (Words{50, 50}));
    EXPECT_TRUE(mentions(failure(loop + end, 2), {"stack overflow", "alloca", "cudaLimitStackSize"}));
    EXPECT_TRUE(
        mentions(failure(loop + "stackrestore.u32 %r1; st.local.u32 [%r2], 1;", 2), {"out-of-bounds"}));
}

TEST_F(ControlFlow, AMisusedStackIsAFault) {
    EXPECT_TRUE(mentions(failure("alloca.u32 %r0, 8; st.local.u32 [%r0+8], 1;", 1), {"out-of-bounds"}));
    EXPECT_TRUE(mentions(failure("alloca.u32 %r0, -4;", 1), {"stack overflow"}));
    EXPECT_TRUE(mentions(failure("stacksave.u32 %r0; add.u32 %r0, %r0, 8; stackrestore.u32 %r0;", 1),
                         {"no stacksave"}));
}

TEST_F(ControlFlow, LanesMayExitInsideAFunctionThatOthersReturnFrom) {
    EXPECT_EQ(words("call (%p1), f, (%t); selp.u32 %r0, 1, 2, %p1; st.global.u32 [%own], %r0;", 6,
                    ".func (.reg .pred %low) f(.reg .b32 %n) { .reg .pred %p; setp.eq.u32 %p, %n, 2; @%p "
                    "exit; setp.lt.u32 %low, %n, 4; }"),
              (Words{1, 1, 0, 1, 2, 2}));
}

TEST_F(ControlFlow, AJumpOrCallToNowhereIsAFault) {
    EXPECT_TRUE(mentions(failure("T: .branchtargets A, A; brx.idx %t, T; A: ret;", 4),
                         {"entry 2 of a table of 2", "thread (2, 0, 0)"}));
    EXPECT_TRUE(
        mentions(failure("P: .callprototype _ (); mov.u64 %rd0, 0; call %rd0, P;", 1), {"call through 0x0"}));
    EXPECT_TRUE(mentions(failure("add.u32 %r0, %t, 16; bar.sync %r0;", 1), {"no barrier 16"}));
    EXPECT_EQ(grid->fault()->kind, Fault::Kind::illegal_instruction);
}

TEST_F(ControlFlow, ABlockThatWasAbandonedLeavesNothingForTheNext) {
    target.lowering.predication_limit = 0;
    start(barrier_on_each_side, 64);
    for (unsigned i = 0; i < 2; ++i) step(0);
    start(
        ".shared .u32 tile[32]; .local .u32 own; bar.sync 0; ld.shared.u32 %r0, [tile]; ld.local.u32 %r1, "
        "[own];"
        " add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r9; st.global.u32 [%own], %r0;",
        32);
    EXPECT_EQ(masks().size(), 2U);
    EXPECT_TRUE(block.finished());
    EXPECT_EQ(read(out), Words(32));
}

}  // namespace
}  // namespace heddle::isa
