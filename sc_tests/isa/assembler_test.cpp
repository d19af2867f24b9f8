// The expected code is what the cubins of SDK 4.2 hold, and what CUDA 13.0's ptxas makes for sm_90.
#include "heddle/models/isa/lowering/listing.h"
#include "sc_tests/isa/lowered.h"

namespace heddle::isa {
namespace {

Target hopper(Change change = nullptr) {
    static const Target stock = preset("h100");
    Target target = stock;
    target.lowering.balance_pipes = false;  // So that each operation keeps its own letter.
    if (change != nullptr) change(target.lowering);
    return target;
}

Target gt200(Change change = nullptr) {
    static const Target stock = preset("gtx285");
    Target target = stock;
    if (change != nullptr) change(target.lowering);
    return target;
}

Kernel whole_kernel(const std::string& body, const Target& target, const std::string& ptx_target = "sm_75") {
    const std::string text = ".version 8.0\n.target " + ptx_target +
                             "\n.address_size 64\n.shared .align 16 .b8 tile[1024];\n"
                             ".entry k(.param .u64 from, .param .u64 to, .param .u32 n) {\n"
                             ".reg .b32 r<20>; .reg .b64 R<20>; .reg .pred p;\n" +
                             body + "}\n";
    return lower(std::make_shared<const ptx::Module>(text, "k.ptx"), "k", target);
}

const std::string guarded_copy =
    "ld.param.u64 R1, [from]; ld.param.u64 R2, [to]; ld.param.u32 r1, [n];"
    "mov.u32 r2, %ctaid.x; mov.u32 r3, %ntid.x; mov.u32 r4, %tid.x; mad.lo.s32 r5, r2, r3, r4;"
    "setp.ge.s32 p, r5, r1; @p bra END; mul.wide.s32 R3, r5, 4; add.s64 R4, R1, R3; ld.global.f32 r6, [R4];"
    "add.s64 R5, R2, R3; st.global.f32 [R5], r6; END: ret;";

TEST(Assembler, AGuardedCopyIsAsLongAsOnEachCard) {
    // The SDK's vectorAdd and ptxas's, less the second load with its address, and the add.
    EXPECT_EQ(whole_kernel(guarded_copy, gt200()).code.ops.size(), 10U);
    EXPECT_EQ(whole_kernel(guarded_copy, card()).code.ops.size(), 15U);
    EXPECT_EQ(whole_kernel(guarded_copy, hopper()).code.ops.size(), 16U);
}

TEST(Assembler, AKernelStartsAndEndsAsItsCardNeeds) {
    const auto length = [](const std::string& body, const Target& target) {
        return whole_kernel(body, target).code.ops.size();
    };
    const std::string store = "mov.u32 r1, %tid.y; st.shared.u32 [tile], r1; ret;";
    EXPECT_EQ(length(store, card([](auto& c) { c.stack_pointer = false; })), 3U);
    EXPECT_EQ(length(store, card()), 4U);
    EXPECT_EQ(length(store, card([](auto& c) { c.exit_flag = true; })), 3U);
    EXPECT_EQ(length(store, card([](auto& c) { c.packed_thread_index = true; })), 5U);
    EXPECT_EQ(length(store, card([](auto& c) { c.shared_window = true; })), 7U);
}

TEST(Assembler, WordsThatOnlyCarryATruthValueBecomePredicates) {
    const std::string either =
        "set.le.u32.s32 r1, a, b; neg.s32 r2, r1; set.le.u32.s32 r3, a, c; neg.s32 r4, r3; or.b32 r5, r2, r4;"
        "mov.u32 r6, 0; setp.eq.s32 q1, r5, r6; @q1 st.global.u32 [A], a;";
    EXPECT_EQ(ops(either, gt200()), "iiM");
    EXPECT_EQ(ops(either + "st.global.u32 [B], r5;", gt200()).size(), 7U);
}

TEST(Assembler, AValueIsComputedOnceUnlessItsInputsChange) {
    const auto twice = [](const std::string& between, const std::string& second) {
        return std::ranges::count(
            ops("add.f32 r1, a, b;" + between + second + "st.shared.v2.u32 [c], {r1, r2};"), 'f');
    };
    EXPECT_EQ(twice("", "add.f32 r2, a, b;"), 1);
    EXPECT_EQ(twice("@p mov.u32 a, c;", "add.f32 r2, a, b;"), 2);
    EXPECT_EQ(twice("neg.f32 r3, b;", "add.f32 r2, a, r3;"), 2);
}

TEST(Assembler, AlignedNeighboursInSharedMemoryAreOneAccess) {
    const auto accesses = [](const std::string& address, const std::string& between = "",
                             Change change = nullptr) {
        return std::ranges::count(ops(address + "ld.shared.u32 r2, [r1]; ld.shared.u32 r3, [r1+4];" +
                                          between + "ld.shared.u32 r4, [r1+8]; ld.shared.u32 r5, [r1+12];",
                                      change),
                                  'M');
    };
    EXPECT_EQ(accesses("shl.b32 r1, a, 4;"), 1);
    EXPECT_EQ(accesses("mul.lo.u32 r1, a, 24;"), 2);
    EXPECT_EQ(accesses("shl.b32 r1, a, 2;"), 4);
    EXPECT_EQ(accesses("shl.b32 r1, a, 4;", "st.shared.u32 [b], c;"), 3);
    EXPECT_EQ(accesses("shl.b32 r1, a, 4;", "", [](auto& c) { c.merge_shared = false; }), 4);
    EXPECT_EQ(ops("shl.b32 r1, a, 3; st.shared.u32 [r1], b; st.shared.u32 [r1+4], c;"), "sM");
    EXPECT_EQ(ops("shl.b32 r1, a, 3; st.shared.u32 [r1+4], b; st.shared.u32 [r1+8], c;"), "sMM");
}

TEST(Assembler, AnOperandBeyondItsReachTakesAnotherAddressRegister) {
    const auto sum_at = [](const std::string& offsets, Change change = nullptr) {
        return ops("shl.b32 r1, a, 2; ld.shared.f32 r2, [r1+" + offsets + "]; add.f32 r3, r2, b;",
                   gt200(change));
    };
    EXPECT_EQ(sum_at("124"), "sa");
    EXPECT_EQ(sum_at("128"), "sia");
    EXPECT_EQ(sum_at("128", [](auto& c) { c.shared_operand_reach = 0; }), "sa");
}

TEST(Assembler, AFenceOrADoublesConstantCanCostMore) {
    EXPECT_EQ(ops("membar.gl;", gt200()).size(), 27U);
    EXPECT_EQ(ops("membar.cta;", gt200()), "F");
    EXPECT_EQ(ops("membar.gl;", gt200([](auto& c) { c.fence_by_loads = false; })), "F");
    const std::string scale = "mul.f64 R1, A, 0.1;";
    EXPECT_EQ(ops(scale), "d");
    EXPECT_EQ(ops(scale, [](auto& c) { c.doubles_in_registers = true; }), "lld");
    EXPECT_EQ(ops(scale, hopper()), "UUd");
    EXPECT_EQ(ops("mul.f64 R1, A, 0.5;", hopper()), "d");
}

TEST(Assembler, AnIndexBecomesAnAddressInOneMultiplyOrTwoShifts) {
    const std::string load = "add.s64 R2, A, R1; ld.global.u32 r1, [R2+16];";
    EXPECT_EQ(ops("mul.wide.s32 R1, a, 12;" + load, hopper()), "mM");
    EXPECT_EQ(ops("shl.b64 R1, B, 2;" + load, hopper()), "ssM");
    EXPECT_EQ(ops("cvt.s64.s32 R1, a;" + load, hopper()), "isM");
    EXPECT_EQ(ops("cvt.s64.s32 R1, a;" + load, hopper([](auto& c) { c.wide_multiply = false; })).size(), 4U);
}

TEST(Assembler, ThreeTermsOrThreeMasksAreOneInstruction) {
    const std::string sum = "add.s32 r1, a, b; sub.s32 r2, r1, c;";
    EXPECT_EQ(ops(sum, hopper()), "i");
    EXPECT_EQ(ops(sum, hopper([](auto& c) { c.three_input_add = false; })), "ii");
    EXPECT_EQ(ops(sum + "add.s32 r3, r2, a;", hopper()), "ii");
    EXPECT_EQ(ops("max.s32 r1, a, b; max.s32 r2, r1, c;", hopper()), "i");
    EXPECT_EQ(ops("max.s32 r1, a, b; min.s32 r2, r1, c;", hopper()), "ii");
    EXPECT_EQ(ops("and.b32 r1, a, b; not.b32 r2, a; and.b32 r3, r2, c; or.b32 r4, r1, r3;", hopper()), "l");
    const std::string test = "and.b32 r1, a, 3; setp.eq.u32 q1, r1, 0; @q1 st.shared.u32 [b], c;";
    EXPECT_EQ(ops(test, hopper()), "lM");
    EXPECT_EQ(ops(test, hopper([](auto& c) { c.zero_flags = false; })), "liM");
}

TEST(Assembler, AChoiceOfAnUpdateIsTheUpdateUnderAGuard) {
    const std::string update = "add.s32 r1, a, 1; selp.b32 r2, r1, a, p; st.shared.u32 [b], r2;";
    EXPECT_EQ(ops(update), "iM");
    EXPECT_EQ(ops(update + "st.shared.u32 [c], a;"), "liMM");
}

TEST(Assembler, WhatAllLanesShareRunsInTheUniformDatapath) {
    const std::string index = "mov.u32 r1, %ctaid.y; mov.u32 r2, %nctaid.x; mul.lo.u32 r3, r1, r2;";
    EXPECT_EQ(sorted(ops(index + "xor.b32 r4, r3, a;", hopper())), sorted("rUUl"));
    // A store takes its data from an ordinary register.
    EXPECT_EQ(sorted(ops(index + "st.shared.u32 [a], r3;", hopper())), sorted("rrmM"));
    EXPECT_EQ(
        ops("ld.const.u32 r1, [table]; ld.const.u32 r2, [table+4]; add.f32 r3, a, r1; add.f32 r4, r3, r2;",
            hopper([](auto& c) { c.constant_line = 0; })),
        "Uff");
}

TEST(Assembler, BranchesToOneJoinShareAConvergenceBarrier) {
    const std::string two =
        "@p bra OVER; setp.eq.u32 q1, a, c; @q1 bra OVER; st.global.u32 [A], a; OVER: st.global.u32 [B], a;";
    EXPECT_EQ(ops(two, hopper([](auto& c) { c.predication_limit = 0; })), "bbibMbM");
    EXPECT_EQ(ops(two, hopper([](auto& c) { c.predication_limit = 0, c.convergence_barriers = false; })),
              "lbibMM");
}

TEST(Assembler, AddsGoToTheMultiplierWhenTheIntegerPipeHasMoreToDo) {
    const Target balanced = hopper([](auto& c) { c.balance_pipes = true; });
    EXPECT_EQ(ops(repeated(3, "add.u32 a, a, b; xor.b32 a, a, c;"), balanced), "mlmlml");
    EXPECT_EQ(ops(repeated(3, "add.u32 a, a, b; mul.hi.u32 a, a, a;"), balanced), "imimim");
    EXPECT_EQ(ops("max.f32 r1, a, b;", balanced), "i");
}

TEST(Assembler, AWarpAddsToOneCounterOnce) {
    const std::string count =
        "ld.param.u64 R1, [to]; atom.global.add.u32 r1, [R1], 1; st.shared.u32 [a], r1;";
    EXPECT_NE(ops(count, hopper()).find('w'), std::string::npos);
    EXPECT_EQ(ops(count, hopper([](auto& c) { c.warp_atomics = false; })).find('w'), std::string::npos);
    EXPECT_EQ(ops("atom.global.add.u32 r1, [A], b;", hopper()), "M");
}

TEST(Assembler, AStoredVectorIsBuiltAfreshUnlessItIsTheSame) {
    const std::string first =
        "add.u32 r1, a, 1; add.u32 r2, a, 2; add.u32 r3, a, 3; add.u32 r4, a, 4;"
        "st.global.v4.u32 [A], {r1, r2, r3, r4};";
    EXPECT_EQ(sorted(ops(first + "st.global.v4.u32 [B], {r1, r2, r3, r4};")), sorted("iiiiMM"));
    EXPECT_EQ(sorted(ops(first + "add.u32 r5, a, 5; st.global.v4.u32 [B], {r5, r2, r3, r4};")),
              sorted("iiiiilllMM"));
}

TEST(Assembler, AFactorIsMovedTogetherUnlessItWasLoadedInOrder) {
    const auto moves = [](const std::string& factor) {
        const std::string body =
            "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r1, r2, r3, r4}, [a];"
            "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r5, r6}, " +
            factor + ", {c}, {a, b}; st.shared.u32 [a], r5;";
        return std::ranges::count(ops(body, hopper()), 'l');
    };
    EXPECT_EQ(moves("{r3, r4}"), 0);
    EXPECT_EQ(moves("{r1, r3}"), 2);
}

TEST(Assembler, OnlyTheFirstReadOfALineOfConstantsCanMiss) {
    const std::string reads =
        "ld.const.u32 r1, [table]; ld.const.u32 r2, [table+8]; mad.lo.u32 r3, a, r1, r2;";
    const auto accesses = [&reads](Change change) {
        return std::ranges::count(ops(reads, hopper(change)), 'M');
    };
    EXPECT_EQ(accesses(nullptr), 1);
    EXPECT_EQ(accesses([](auto& c) { c.constant_line = 8; }), 2);
    EXPECT_EQ(accesses([](auto& c) { c.constant_line = 0; }), 0);
}

TEST(Assembler, CopiesAndDependentProductsArePadded) {
    const std::string copy = "cp.async.cg.shared.global [a], [A], 16;";
    EXPECT_EQ(sorted(ops(copy + copy, hopper())), sorted("UUUMM"));
    const auto product = [](const std::string& to, const std::string& from) {
        return "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 " + to + ", {a, b}, {c}, " + from + ";";
    };
    const std::string first = product("{r1, r2}", "{a, b}"),
                      use = "st.shared.u32 [a], r1; st.shared.u32 [b], r3;";
    EXPECT_EQ(std::ranges::count(ops(first + product("{r3, r4}", "{r1, r2}") + use, hopper()), 'U'), 1);
    EXPECT_EQ(std::ranges::count(ops(first + product("{r3, r4}", "{b, c}") + use, hopper()), 'U'), 0);
}

TEST(Assembler, AFragmentOfTf32TakesAMultiplyForEachWord) {
    const auto multiplies = [](const std::string& shape_and_type) {
        const std::string load =
            "wmma.load.a.sync.aligned.row." + shape_and_type + " {r1, r2, r3, r4}, [A], 64;";
        return std::ranges::count(ops(load, hopper()), 'm');
    };
    EXPECT_EQ(multiplies("m16n16k16.global.bf16"), 1);  // For the lane's own offset.
    EXPECT_EQ(multiplies("m16n16k8.global.tf32"), 1 + 4);
}

/// A loop that sums `n` words, in segment 1.
Kernel summing(const Target& target, const std::string& more = "", const std::string& ptx_target = "sm_75") {
    return whole_kernel(
        "ld.param.u64 R1, [from]; ld.param.u32 r1, [n]; mov.u32 r2, %tid.x; mov.u32 r3, 0;"
        "TOP: " +
            more +
            "ld.global.f32 r4, [R1]; add.f32 r3, r3, r4; add.s64 R1, R1, 4; add.s32 r2, r2, 1;"
            "setp.lt.s32 p, r2, r1; @p bra TOP; st.shared.u32 [tile], r3; ret;",
        target, ptx_target);
}

/// The code of the loop's trips after the first.
std::vector<std::span<const MachineOp>> later_trips(const Kernel& kernel, unsigned count) {
    std::vector<std::span<const MachineOp>> trips;
    const SegmentCode& first = kernel.code.segments[1];
    for (const SegmentCode* code = &first; trips.size() < count;) {
        code = &kernel.code.segments[first.later_copies + code->next_copy - 1];
        trips.push_back(std::span(kernel.code.ops).subspan(code->first_op, code->op_count));
    }
    return trips;
}

/// Of the first four of those trips.
unsigned trips_that_wait(const Kernel& kernel) {
    return std::ranges::count_if(later_trips(kernel, 4), [](std::span<const MachineOp> trip) {
        const auto load = std::ranges::find_if(
            trip, [](const MachineOp& op) { return op.op_class == OpClass::memory && op.results[0] != 0; });
        return std::ranges::count(std::ranges::find(trip, OpClass::fp32, &MachineOp::op_class)->operands,
                                  load->results[0]) > 0;
    });
}

TEST(Unrolling, ARoundOfFourTripsStepsTestsAndBranchesOnce) {
    const Kernel kernel = summing(hopper());
    ASSERT_NE(kernel.code.segments[1].later_copies, 0U);
    std::vector<std::size_t> lengths;
    for (const auto trip : later_trips(kernel, 8)) lengths.push_back(trip.size());
    EXPECT_EQ(lengths, (std::vector<std::size_t>{2, 2, 2, 7, 2, 2, 2, 7}));
    EXPECT_TRUE(testing::mentions(listing(kernel), {"segment 1, unrolled copy 4"}));
}

TEST(Unrolling, LoadsOverlapAsFarAsRegistersAndStoresAllow) {
    EXPECT_EQ(trips_that_wait(summing(hopper())), 1U);
    EXPECT_EQ(trips_that_wait(summing(hopper([](auto& c) { c.hoist_registers = 0, c.hoist_margin = 1; }))),
              2U);
    EXPECT_EQ(trips_that_wait(summing(hopper(), "st.global.u32 [R1+64], r3;")), 4U);
}

TEST(Unrolling, ALoopStaysIfItIsLongUncountedOrMarked) {
    const auto unrolled = [](const Kernel& kernel) { return kernel.code.segments[1].later_copies != 0; };
    EXPECT_FALSE(unrolled(summing(hopper([](auto& c) { c.unroll_limit = 6; }))));
    EXPECT_FALSE(unrolled(summing(hopper(), "xor.b32 r1, r1, r3;")));
    EXPECT_FALSE(unrolled(summing(hopper(), ".pragma \"nounroll\";")));
    EXPECT_TRUE(unrolled(summing(card(), "", "sm_20")));
    EXPECT_FALSE(unrolled(summing(card(), "", "sm_75")));
    EXPECT_TRUE(unrolled(summing(card([](auto& c) { c.unroll_again = true; }), "", "sm_75")));
}

TEST(Unrolling, ALoopThatStaysMovesItsPointerToAPair) {
    // The load, the add, three steps, the test and the branch.
    const std::string stays = ".pragma \"nounroll\";";
    EXPECT_EQ(summing(hopper(), stays).code.segments[1].op_count, 7U + 2U);
    EXPECT_EQ(summing(card(), stays).code.segments[1].op_count, 7U);
}

TEST(Unrolling, AKnownTripCountNeedsNoTestsAndAShortOneNoBranch) {
    const auto first_trip = [](const std::string& trips) {
        const std::string loop =
            "mov.u32 r1, %tid.x; mov.u32 r2, 0; TOP: mul.lo.u32 r1, r1, r1; add.s32 r2, r2, 1;"
            "setp.lt.s32 p, r2, " +
            trips + "; @p bra TOP; st.shared.u32 [tile], r1; ret;";
        return whole_kernel("ld.param.u32 r3, [n];" + loop, hopper()).code.segments[1].op_count;
    };
    EXPECT_EQ(first_trip("8"), 1U);
    EXPECT_EQ(first_trip("1000"), 4U);
    EXPECT_EQ(first_trip("r3"), 4U + 10U);
}

TEST(Unrolling, AnAddressThatMovesByANumberIsWorkedOutOnceInARound) {
    const auto second_trip = [](const std::string& address) {
        const std::string loop =
            "ld.param.u64 R1, [from]; ld.param.u32 r1, [n]; mov.u32 r2, %tid.x; mov.u32 r3, 0; mov.u32 r5, "
            "%tid.y;"
            "TOP: " +
            address +
            "add.s64 R3, R1, R2; ld.global.f32 r4, [R3]; add.f32 r3, r3, r4;"
            "add.s64 R1, R1, 4; add.s32 r2, r2, 1; setp.lt.s32 p, r2, r1; @p bra TOP; st.shared.u32 [tile], "
            "r3; ret;";
        return later_trips(whole_kernel(loop, hopper()), 1)[0].size();
    };
    EXPECT_EQ(second_trip("mul.wide.s32 R2, r5, 4;"), 2U);
    // A word may wrap around, so the address and both steps stay.
    EXPECT_EQ(second_trip("mul.wide.s32 R2, r2, 4;"), 2U + 1U + 3U);
}

TEST(Unrolling, ALoopOfUnknownTripCountMayBeLongerIfItLoads) {
    const auto unrolled = [](const std::string& load, unsigned products) {
        const std::string loop =
            "ld.param.u64 R1, [from]; ld.param.u32 r1, [n]; mov.u32 r2, 0; mov.u32 r3, %tid.x;"
            "mov.u32 r4, %tid.y; TOP:" +
            load + repeated(products, "mul.rn.f32 r3, r3, r4;") +
            "add.s32 r2, r2, 1; setp.lt.s32 p, r2, r1; @p bra TOP; st.shared.u32 [tile], r3; ret;";
        return whole_kernel(loop, hopper()).code.segments[1].later_copies != 0;
    };
    EXPECT_TRUE(unrolled("", 16));
    EXPECT_FALSE(unrolled("", 24));
    EXPECT_TRUE(unrolled("ld.global.f32 r4, [R1]; add.s64 R1, R1, 4;", 40));
    EXPECT_FALSE(unrolled("ld.global.f32 r4, [R1]; add.s64 R1, R1, 4;", 48));
}

TEST(Unrolling, LaterTripsOfARoundWaitOnlyAlongRecurrences) {
    const auto trips_that_wait_for_the_root = [](const std::string& root) {
        return std::ranges::count_if(
            later_trips(summing(hopper(), root), 4), [](std::span<const MachineOp> trip) {
                const auto special = std::ranges::find(trip, OpClass::special, &MachineOp::op_class);
                return std::any_of(special + 1, trip.end(), [&special](const MachineOp& op) {
                    return std::ranges::count(op.operands, special->results[0]) > 0;
                });
            });
    };
    EXPECT_EQ(trips_that_wait_for_the_root("sqrt.approx.ftz.f32 r5, r2; add.f32 r3, r3, r5;"), 1);
    EXPECT_EQ(trips_that_wait_for_the_root("sqrt.approx.ftz.f32 r5, r3; add.f32 r3, r3, r5;"), 4);
}

TEST(Unrolling, ALoopWithAnExactDivisionStays) {
    EXPECT_EQ(summing(hopper(), "div.rn.f32 r3, r3, r2;").code.segments[1].later_copies, 0U);
}

TEST(Assembler, OtherWorkFillsTheSlotsBetweenProducts) {
    const std::string products =
        repeated(2, "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r1#, r2#}, {a, b}, {c}, {r3#, r4#};");
    const Kernel kernel = lowered(products + "xor.b32 r1, a, c; xor.b32 r2, b, c;", hopper(), {},
                                  "st.shared.u32 [r1], r10; st.shared.u32 [r2], r11;");
    EXPECT_EQ(letters(kernel), "tllt");
}

TEST(Assembler, ASharedVariableIsLocatedBeforeTheInnerLoopThatNamesIt) {
    const auto length = [](const std::string& access, Change change) {
        const Kernel kernel = summing(hopper(change), ".pragma \"nounroll\";" + access);
        return std::pair(kernel.code.segments[0].op_count, kernel.code.segments[1].op_count);
    };
    const auto with = length("st.shared.u32 [tile], r2;", nullptr);
    const auto without = length("st.shared.u32 [tile], r2;", [](auto& c) { c.shared_window = false; });
    EXPECT_EQ(with, std::pair(without.first + 3, without.second));
}

bool is_predicated(const std::string& region) {
    const std::string body = "@p bra OVER;" + region + "OVER: st.shared.u32 [c], a;";
    return ops(body, hopper()).find('b') == std::string::npos;
}

TEST(Predication, ALongerRegionIsPredicatedIfItLoadsFromMemoryOrHasAnElse) {
    const std::string seven = repeated(7, "fma.rn.f32 a, a, b, b;");
    EXPECT_TRUE(is_predicated(seven));
    EXPECT_FALSE(is_predicated("ld.shared.u32 b, [c];" + seven + seven));
    EXPECT_TRUE(is_predicated("ld.global.u32 b, [A];" + seven + seven));
    EXPECT_FALSE(is_predicated("ld.global.u32 b, [A];" + repeated(4, seven)));
    EXPECT_FALSE(is_predicated("ld.global.u32 b, [A]; setp.eq.u32 q0, a, c; @q0 bra OVER;" + seven + seven));
    EXPECT_EQ(
        ops("@p bra ELSE;" + seven + "bra JOIN; ELSE:" + seven + "JOIN: st.shared.u32 [c], a;", hopper()),
        std::string(14, 'f') + "M");
}

TEST(Assembler, ABranchToTheExitIsTheOnlyOneThatALeavingWarpIssues) {
    const Kernel with = whole_kernel(guarded_copy, hopper());
    const Kernel without = whole_kernel(guarded_copy, hopper([](auto& c) { c.guarded_exit = false; }));
    EXPECT_EQ(with.code.segments[2].op_count, 0U);
    EXPECT_EQ(without.code.segments[2].op_count, 1U);
    EXPECT_EQ(with.code.segments[1].op_count, without.code.segments[1].op_count + 1);
}

TEST(Assembler, IndependentShufflesOverlapAndALoadRisesAboveThem) {
    const std::string sums =
        "shfl.sync.bfly.b32 r1, a, 1, 31, -1; add.rn.f32 r1, r1, a; shfl.sync.bfly.b32 r2, b, 1, 31, -1;"
        "add.rn.f32 r2, r2, b; ld.global.u32 r3, [A]; st.shared.u32 [r3], r1; st.shared.u32 [r3+64], r2;";
    EXPECT_EQ(ops(sums, hopper()), "MwwffMM");
    EXPECT_EQ(ops(sums, hopper([](auto& c) { c.interleave_shuffles = false; })), "wfMwfMM");
}

TEST(Assembler, PairsOfRegistersAreZeroedAndSpilledTogether) {
    const std::string zeros = "mov.b64 R1, 0; @p ld.global.u64 R1, [A]; st.global.u64 [B], R1;";
    EXPECT_EQ(ops(zeros, hopper()), "lMM");
    EXPECT_EQ(ops(zeros, hopper([](auto& c) { c.register_pairs = false; })), "llMM");

    const auto reloads = [](Change change) {
        const Kernel kernel = lowered(repeated(8, "ld.shared.u64 R#, [c+#00];"), hopper(change),
                                      {.max_registers = 12}, repeated(8, "st.global.u32 [R#], 0;"));
        return std::ranges::count(kernel.code.ops, OpClass::spill_load, &MachineOp::op_class);
    };
    EXPECT_GT(reloads(nullptr), 0);
    EXPECT_LT(3 * reloads(nullptr), 2 * reloads([](auto& c) { c.register_pairs = false; }));
}

TEST(Assembler, AMarginMakesAKernelThatSpillsSpillMore) {
    const auto spilled = [](unsigned registers, Change change) {
        return lowered(repeated(40, "ld.global.u32 r#, [A+#00];"), hopper(change),
                       {.max_registers = registers}, repeated(40, "st.global.u32 [B+#00], r#;"))
            .spilled;
    };
    const Change tenth = [](auto& c) { c.spill_margin_percent = 10; };
    EXPECT_EQ(spilled(33, tenth), spilled(33, [](auto& c) { c.spill_margin_percent = 0; }) + 3 * 4_B);
    EXPECT_EQ(spilled(50, tenth), 0_B);
}

TEST(Assembler, ALoadIsNotRepeatedUnlessAStoreMayHaveChangedItsValue) {
    const auto loads = [](const std::string& between, const std::string& again, const Target& target) {
        const Kernel kernel = lowered("ld.shared.u32 r1, [a];" + between + "ld.shared.u32 r2, " + again + ";",
                                      target, {}, "st.global.u32 [A], r1; st.global.u32 [B], r2;");
        return std::ranges::count(letters(kernel), 'M') - (between.empty() ? 0 : 1);
    };
    EXPECT_EQ(loads("", "[a]", hopper()), 1);
    EXPECT_EQ(loads("", "[a+64]", hopper()), 2);
    EXPECT_EQ(loads("st.global.u32 [A], c;", "[a]", hopper()), 1);
    EXPECT_EQ(loads("st.shared.u32 [b], c;", "[a]", hopper()), 2);
    EXPECT_EQ(loads("", "[a]", card()), 2);
}

TEST(Assembler, FragmentsAtDifferentOffsetsFromOneBaseAreBothLoaded) {
    const auto loads = [](const std::string& offset) {
        const std::string load = "wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 ";
        const Kernel kernel =
            lowered("add.s64 R1, A, 32; add.s64 R2, A, " + offset + ";" + load +
                        "{r1, r2, r3, r4}, [R1], 64;" + load + "{r5, r6, r7, r8}, [R2], 64;",
                    hopper());
        return std::ranges::count(letters(kernel), 'M');
    };
    EXPECT_EQ(loads("32"), 4);
    EXPECT_EQ(loads("64"), 8);
}

TEST(Assembler, HalfPrecisionArithmeticPicksItsHalvesAndContracts) {
    const std::string halves = "{ .reg .b16 l, h; .reg .b32 w; mov.b32 {l, h}, a;";
    EXPECT_EQ(ops(halves + "add.f16 l, l, h; st.shared.u16 [c], l; }", hopper()), "hM");
    EXPECT_EQ(ops(halves + "mov.b32 w, {l, h}; st.shared.u32 [c], w; }", hopper()), "M");
    EXPECT_EQ(ops(halves + "mov.b32 w, {h, l}; st.shared.u32 [c], w; }", hopper()), "ssM");
    EXPECT_EQ(ops("mul.f16x2 r1, a, b; add.f16x2 r2, r1, a; st.shared.u32 [c], r2;", hopper()), "hM");
}

TEST(Assembler, AProductNeedsNoMaskOnItsTf32Factors) {
    const std::string product =
        "cvt.rna.tf32.f32 r1, a; mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {r2, r3, r4, r5}, {b, "
        "c}, "
        "{r1}, {r6, r7, r8, r9}; st.shared.u32 [c], r2;";
    EXPECT_EQ(ops(product, hopper()), "imtUM");
    EXPECT_EQ(ops("cvt.rna.tf32.f32 r1, a; st.shared.u32 [c], r1;", hopper()), "imlM");
}

TEST(Assembler, TheBitsOfAByteAreTestedAtOnce) {
    std::string tests;
    for (const char* bit : {"1", "2", "4", "256"}) {
        tests += std::string("and.b32 r") + bit[0] + "0, a, " + bit + "; setp.ne.u32 q0, r" + bit[0] +
                 "0, 0; @q0 st.shared.u32 [c], b;";
    }
    EXPECT_EQ(sorted(ops(tests, hopper())), "MMMMll");
}

TEST(Assembler, ANumberInUniformRegistersServesTheBlocksThatItsOwnDominates) {
    const std::string scale = "mul.f64 B, B, 0d3FD3333333333333;";
    const std::string skip = "@p bra OVER; st.volatile.shared.u32 [c], a;", store = "st.shared.u64 [c], B;";
    EXPECT_EQ(std::ranges::count(ops(scale + skip + "OVER:" + scale + store, hopper()), 'U'), 2);
    EXPECT_EQ(std::ranges::count(ops(skip + scale + "OVER:" + scale + store, hopper()), 'U'), 4);
}

TEST(RegisterAllocation, AVectorIsAlignedAndTheStackPointerKeepsItsRegister) {
    const Kernel kernel =
        lowered("ld.global.v4.u32 {r1, r2, r3, r4}, [A]; st.global.v4.u32 [B], {r1, r2, r3, r4};");
    for (const MachineOp& op : kernel.code.ops) {
        EXPECT_EQ(std::ranges::count(op.destinations, 1), 0);
        for (unsigned word = 0; op.destinations.count > 1 && word < op.destinations.count; ++word) {
            EXPECT_EQ(op.destinations.numbers[word] % op.destinations.count, word);
        }
    }
}

}  // namespace
}  // namespace heddle::isa
