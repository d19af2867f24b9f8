// The executor's short cuts, against the plain way: mostly, what each lane would do by itself.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "heddle/models/base/physical_map.h"
#include "sc_tests/exec/rig.h"
#include "sc_tests/support.h"

namespace heddle::isa {
namespace {

using heddle::testing::mentions;
using Words = std::vector<std::uint32_t>;

class ShortCuts : public ::testing::Test, public Rig {};

/// Unless its index is negative, thread t sums three neighbouring words of one array and a word of another.
class WarpAfterWarp : public ShortCuts {
protected:
    static constexpr unsigned threads = 1024, array_words = 1 << 14;

    /// Most warps have the last one's pattern at another place. Some differ from it in one lane.
    std::vector<std::int32_t> next_indices() {
        std::vector<std::int32_t> indices, pattern(target.warp_size);
        while (indices.size() < threads) {
            const int change = below(4), step = below(4), reach = 1 << below(11), idle = below(5);
            for (int lane = 0; change == 0 && lane < std::ssize(pattern); ++lane)
                pattern[lane] = below(4) < idle ? -1 : lane * step + below(reach);
            if (change == 1) pattern[below(pattern.size())] = below(3) - 1;
            const int first = 1 + below(1000);
            for (const std::int32_t own : pattern) indices.push_back(own < 0 ? -1 : first + own);
        }
        return indices;
    }

    /// An element of 12 bytes has its address worked out lane by lane, and the others do not.
    void check(unsigned element_bytes) {
        load(fmt::format(
            R"(.version 7.0 .target sm_75 .address_size 64
            .entry k(.param .u64 p_own, .param .u64 p_a, .param .u64 p_b) {{
            .reg .b32 %r<6>; .reg .b64 %own, %a, %b, %at_a, %at_b; .reg .pred %p;
            ld.param.u64 %own, [p_own]; ld.param.u64 %a, [p_a]; ld.param.u64 %b, [p_b]; mov.u32 %r0, %tid.x;
            mad.wide.u32 %own, %r0, 4, %own; ld.global.u32 %r1, [%own]; setp.lt.s32 %p, %r1, 0; @%p exit;
            mad.wide.s32 %at_a, %r1, {0}, %a; mad.wide.s32 %at_b, %r1, {0}, %b;
            ld.global.u32 %r2, [%at_a]; ld.global.u32 %r3, [%at_a+-4]; ld.global.u32 %r4, [%at_b];
            ld.global.u32 %r5, [%at_a+36]; add.u32 %r2, %r2, %r3; add.u32 %r2, %r2, %r4; add.u32 %r2, %r2, %r5;
            st.global.u32 [%own], %r2; }})",
            element_bytes));
        const Words a = table(array_words, [](unsigned i) { return i * i; });
        const Words b = table(array_words, [](unsigned i) { return i << 18; });
        const std::vector<std::int32_t> indices = next_indices();
        Words sums(threads, ~0U);
        std::set<std::pair<unsigned, unsigned>> sectors;  // With the number of their request.
        for (unsigned t = 0; t < threads; ++t) {
            if (indices[t] < 0) continue;
            const unsigned at = indices[t] * element_bytes / 4;
            sums[t] = a[at] + a[at - 1] + b[at] + a[at + 9];
            unsigned request = t / target.warp_size * 4;
            for (const unsigned word : {at, at - 1, at, at + 9})
                sectors.emplace(request++, 4 * word / sector_bytes);
        }
        const Address own = buffer(indices);
        ASSERT_TRUE(
            FunctionalRunner(prepare("k", {1}, {threads}, {own, buffer(a), buffer(b)}), 1).run_to_end());
        ASSERT_EQ(read(own), sums);
        ASSERT_EQ(grid->requests().loads.sectors, 4 * threads / sector_bytes + sectors.size());
    }

private:
    int below(unsigned limit) { return static_cast<int>(random_() % limit); }

    std::minstd_rand random_;
};

TEST_F(WarpAfterWarp, WhatIsKeptFromTheLastAccessChangesNoValueAndNoCount) {
    const auto check_each_size = [this] {
        for (const unsigned warp_size : {16, 32, 64}) {
            target.warp_size = warp_size;
            for (const unsigned element_bytes : {4, 8, 12, 16}) check(element_bytes);
        }
    };
    check_each_size();
    for (const char* narrower : {"HEDDLE_NO_AVX512", "HEDDLE_NO_AVX2"}) {
        setenv(narrower, "1", 1);
        check_each_size();
        unsetenv(narrower);
    }
}

TEST_F(ShortCuts, IndicesThatAreNeighboursOnlyIn32BitsAreFarApart) {
    // Thread 0 reaches the buffer's first word. Thread 1's address is 16 GiB or 4 GiB from the second.
    const auto second_thread_fails = [&](const std::string& index, const char* type, std::int64_t base) {
        load(fmt::format(
            ".version 7.0 .target sm_75 .address_size 64 .entry k(.param .u64 p) {{ .reg .b32 %t, %i; "
            ".reg .b64 %base, %at; ld.param.u64 %base, [p]; mov.u32 %t, %tid.x; {}; "
            "mad.wide.{} %at, %i, 4, %base; st.global.u32 [%at], 7; }}",
            index, type));
        const Address out = buffer(Words(2));
        EXPECT_TRUE(mentions(run("k", {1}, {2}, {out + base}), {"out-of-bounds store", "thread (1, 0, 0)"}));
        EXPECT_EQ(read(out), (Words{7, 0}));
    };
    second_thread_fails("add.u32 %i, %t, 0x7fffffff", "s32", -4 * std::int64_t{0x7fffffff});
    second_thread_fails("add.u32 %i, %t, 0xffffffff", "u32", -4 * std::int64_t{0xffffffff});
    second_thread_fails("mul.lo.u32 %i, %t, 0x40000001", "u32", 0);
}

TEST_F(ShortCuts, ANegativeIndexReachesBackFromItsBase) {
    EXPECT_EQ(words("sub.s32 %r0, %t, 2; mad.wide.s32 %rd0, %r0, 4, %buffer; st.global.u32 [%rd0+8], %t;", 4),
              (Words{0, 1, 2, 3}));
}

TEST_F(ShortCuts, OfAccessesThatAreCheckedTogetherOnlyTheOneAstrayFaults) {
    const std::string first = "st.global.u32 [%own], 1;\n";
    EXPECT_TRUE(
        mentions(failure(first + "st.global.u32 [%own+4], 2;", 32), {"test.ptx:2", "thread (31, 0, 0)"}));
    EXPECT_TRUE(
        mentions(failure(first + "st.global.u32 [%own+-4], 2;", 32), {"test.ptx:2", "thread (0, 0, 0)"}));
    EXPECT_TRUE(mentions(failure(first + "st.global.u32 [%buffer], 1; st.global.u32 [%buffer+2], 2;", 32),
                         {"misaligned"}));
    EXPECT_TRUE(
        mentions(failure(".shared .u32 tile[2]; st.shared.u32 [tile], 1;\nst.shared.u32 [tile+8], 1;", 32),
                 {"test.ptx:2", "offset 8"}));
}

TEST_F(ShortCuts, TwoOffsetsFromOneRegisterMayLeadToTwoAllocations) {
    const Address first = buffer(Words(32)), second = buffer(Words(32));
    load_body(fmt::format("st.global.u32 [%own], 1; st.global.u32 [%own+{}], 2;", second - first));
    EXPECT_EQ(run("k", {1}, {32}, {first}), "");
    EXPECT_EQ(read(first), Words(32, 1));
    EXPECT_EQ(read(second), Words(32, 2));
}

/// Thread t's words of a tile in shared memory, whose word i holds i * i, start at `%r0`.
TEST_F(ShortCuts, LoadsFromATileThatRunTogetherReadWhatEachWouldInItsPlace) {
    const std::string fill =
        ".shared .u32 tile[256]; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1; "
        "mul.lo.u32 %r3, %t, %t; st.shared.u32 [%r2], %r3; bar.sync 0;";
    // The second load's register is read before it, and the last two follow a store and a new address.
    const std::string loads = R"(mad.lo.u32 %r0, %r0, 4, %r1; mov.u32 %r5, %t;
        ld.shared.u32 %r4, [%r0]; mad.lo.u32 %r9, %r4, 3, %r5; ld.shared.u32 %r8, [tile+8];
        ld.shared.u32 %r5, [%r0+4]; mad.lo.u32 %r9, %r5, 5, %r9; ld.shared.u32 %r6, [tile+12];
        ld.shared.u32 %r7, [%r0+68]; mad.lo.u32 %r9, %r7, %r8, %r9; ld.shared.u32 %r10, [%r0+8];
        mad.lo.u32 %r9, %r10, %r6, %r9; st.shared.u32 [tile+1020], 11; ld.shared.u32 %r11, [tile+1020];
        add.u32 %r0, %r0, 12; ld.shared.u32 %r12, [%r0]; mad.lo.u32 %r9, %r11, %r12, %r9; st.global.u32 [%own], %r9;)";
    for (const unsigned warp_size : {32, 64}) {
        target.warp_size = warp_size;
        // In order, the same for each half of a warp, the same for all, and scattered.
        for (const unsigned bits : {0x7f, 0x70, 0, 0x55}) {
            EXPECT_EQ(words(fmt::format("{}and.b32 %r0, %t, {};{}", fill, bits, loads), 256),
                      table(256, [&](unsigned t) {
                          const auto word = [&](unsigned n) { return ((t & bits) + n) * ((t & bits) + n); };
                          return 3 * word(0) + t + 5 * word(1) + 4 * word(17) + 9 * word(2) + 11 * word(3);
                      }));
            FunctionalRunner(prepare("k", {1}, {256}, {buffer(Words(256))}), 1).run_to_end();
            EXPECT_EQ(grid->requests().shared, 10 * 256 / warp_size);
        }
    }
}

TEST_F(ShortCuts, AnAccessAfterAFreeIsCheckedAgain) {
    const std::string report = failure(
        "call (%rd0), malloc, (16); st.global.u32 [%rd0], 1; call free, (%rd0);\nst.global.u32 [%rd0+4], 2;",
        1, ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);");
    EXPECT_TRUE(mentions(report, {"out-of-bounds store", "test.ptx:2"}));
}

TEST_F(ShortCuts, AProductOf8BitFloatsOnVectorsIsThatOfThePlainWay) {
    // Each lane has 4 words of A, 2 of B and 4 of C, which the result replaces.
    const auto product = [&](const std::string& form, const Words& operands) {
        const std::string c = form.ends_with("f16") ? "{%r6, %r7}" : "{%r6, %r7, %r8, %r9}";
        std::string kernel =
            ".version 8.7 .target sm_90 .address_size 64 .entry k(.param .u64 p) { .reg .b32 %r<11>; "
            ".reg .b64 %at; ld.param.u64 %at, [p]; mov.u32 %r10, %tid.x; mad.wide.u32 %at, %r10, 40, %at;";
        for (unsigned n = 0; n < 10; ++n) kernel += fmt::format("ld.global.u32 %r{}, [%at+{}];", n, 4 * n);
        kernel += fmt::format(
            "mma.sync.aligned.{} {}, {}, {};", form, c,
            form.starts_with("m16n8k32") ? "{%r0, %r1, %r2, %r3}, {%r4, %r5}" : "{%r0, %r1}, {%r4}", c);
        for (unsigned n = 6; n < 10; ++n) kernel += fmt::format("st.global.u32 [%at+{}], %r{};", 4 * n, n);
        load(kernel + "}");
        const Address data = buffer(operands);
        EXPECT_EQ(run("k", {1}, {32}, {data}), "");
        return read(data);
    };
    std::mt19937 random(1);
    for (const char* form : {"m16n8k32.row.col.f32.e4m3.e5m2.f32", "m16n8k32.row.col.f16.e4m3.e4m3.f16",
                             "m16n8k16.row.col.f32.e5m2.e4m3.f32", "m16n8k16.row.col.f16.e5m2.e5m2.f16"}) {
        for (unsigned round = 0; round < 12; ++round) {
            // The masks leave no infinity and no NaN, and some leave only small numbers.
            const std::uint32_t factors = std::array{0xf7f7f7f7, 0xbfbfbfbf, 0x8f8f8f8f}[round % 3];
            Words operands = table(320, [&](unsigned i) {
                return i % 10 < 6 ? random() & factors : (random() & 0x87ffbfff) | 0x38000000;
            });
            const Words quick = product(form, operands);
            operands[6] = ~0U;  // A NaN sends the whole tile the plain way, and spoils only its own result.
            Words plain = product(form, operands);
            plain[6] = quick[6];
            ASSERT_EQ(quick, plain) << form << ", round " << round;
        }
    }
}

}  // namespace
}  // namespace heddle::isa
