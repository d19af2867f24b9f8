#include <gtest/gtest.h>
#include <pty.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "heddle/platforms/outputs/counters/counter_set.h"
#include "heddle/platforms/outputs/progress_line.h"
#include "heddle/platforms/support/format.h"
#include "heddle/platforms/support/json_writer.h"

namespace heddle::report {
namespace {

TEST(Format, GivesThreeDigitsAndCarriesIntoTheNextUnit) {
    EXPECT_EQ(format_time(12'345_ns), "12.3 us");
    EXPECT_EQ(format_time(999'600_ns), "1.00 ms");
    EXPECT_EQ(format_bytes(1536_KiB), "1.50 MiB");
    EXPECT_EQ(format_rate(177.4e9), "177 GB/s");
    EXPECT_EQ(format_percent(28.0 / 48), "58.3%");
}

TEST(Format, ShortensNamesToWhatTheSourceCallsThem) {
    EXPECT_EQ(short_name("vecadd"), "vecadd");
    EXPECT_EQ(short_name("_Z6vecaddPKfS0_Pfi"), "vecadd");
    EXPECT_EQ(short_name("_Z4tileIjLi16EEvPT_"), "tile<unsigned int, 16>");
    EXPECT_EQ(short_name("_ZN12_GLOBAL__N_14stepEPFviE"), "(anonymous namespace)::step");
    EXPECT_EQ(short_name("_Znonsense"), "_Znonsense");
    EXPECT_EQ(abbreviate("a\033[2Jbcdefgh", 9), "a?[2Jb...");
}

TEST(Format, APatternSelectsWholeScopes) {
    for (const char* pattern : {"sm1", "gpu0.sm1", "warp*.state", "sm?.warp2", "*", "state"}) {
        EXPECT_TRUE(selects(pattern, "machine.gpu0.sm1.warp2.state")) << pattern;
    }
    for (const char* pattern : {"sm", "m1", "sm1.state", "sm10", ""}) {
        EXPECT_FALSE(selects(pattern, "machine.gpu0.sm1.warp2.state")) << pattern;
    }
}

TEST(JsonWriter, WritesValidJsonWhateverItIsGiven) {
    TextFile out;
    JsonWriter json(out);
    json.array([&] {
        json.value("\"\\\n\x01</b> \xc3\xa9 \xff \xed\xa0\x80")
            .value(std::numeric_limits<double>::infinity());
        json.value(1'000'050_ps).value(~std::uint64_t{0}).value(-0.25).object([] {});
    });
    EXPECT_EQ(out.take(),
              "[\"\\\"\\\\\\n\\u0001\\u003c/b> \xc3\xa9 \\ufffd \\ufffd\\ufffd\\ufffd\",null,1000.05,"
              "18446744073709551615,-0.25,{}]");
}

TEST(CounterSet, PacksRisesExactlyAndLeavesOutOtherGpus) {
    std::vector<Counter> values(1000, 7);
    std::vector<CounterInfo> list;
    list.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        list.push_back(
            {"sm", i % 2 == 0 ? "even" : "odd", "", "", i < 900 ? "top.gpu0.sm" : "top.gpu1.sm", &values[i]});
    }
    const CounterSet counters(list, "top");
    const std::vector<Counter> before = counters.read();
    std::vector<Counter> rises(values.size());
    std::mt19937_64 random(1);
    for (std::size_t i = 0; i < 900; i += 2) rises[i] = i == 4 ? ~0ULL - 7 : 1'000'000 + random() % 50;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += i < 900 ? rises[i] : 5;
    const std::string packed = counters.pack_rises(counters.rises(before, 0));
    EXPECT_EQ(counters.unpack_rises(packed), rises);
    EXPECT_LT(packed.size(), 450U + 50);  // A byte for each that moved.
}

TEST(CounterSet, GuessingTheNextTotalGivesWhatLookingEachUpWould) {
    constexpr std::array kinds{"sm", "l1", "l2"};
    constexpr std::array names{"hits", "misses", "bytes", "stalls"};
    const Counter value = 0;
    std::vector<CounterInfo> list;
    std::map<std::string, std::vector<unsigned>> members;
    std::vector<std::string> order;
    // Most modules declare their counters in one order. Some leave one out, or start at another.
    std::mt19937 random(1);
    for (unsigned module = 0; module < 200; ++module) {
        const char* const kind = kinds[random() % kinds.size()];
        const unsigned first = random() % 4 == 0 ? random() % names.size() : 0;
        for (unsigned i = 0; i < names.size(); ++i) {
            if (random() % 6 == 0) continue;
            const char* const name = names[(first + i) % names.size()];
            const std::string total = std::string(kind) + '.' + name;
            if (!members.contains(total)) order.push_back(total);
            members[total].push_back(list.size());
            list.push_back({kind, name, "", "", "top.gpu0.part", &value});
        }
    }
    const CounterSet counters(list, "top");
    ASSERT_EQ(counters.totals().size(), order.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
        EXPECT_EQ(counters.totals()[i].name, order[i]);
        EXPECT_EQ(counters.totals()[i].members, members[order[i]]);
    }
}

TEST(ProgressLine, EstimatesTheTimeLeft) {
    EXPECT_EQ(ProgressLine::describe({2_ms, 0.5, "scale", 3, 0.25, 60}, 100),
              "heddle: 2.00 ms simulated; launch 3, scale, at 25%, about 3 min left");
    EXPECT_EQ(ProgressLine::describe({2_ms, 0.2}, 30),
              "heddle: 2.00 ms simulated, 20% done, about 2 min left");
}

TEST(ProgressLine, ALogGetsPlainLinesAtGapsThatDoubleUpToAMinute) {
    char* text = nullptr;
    std::size_t size = 0;
    std::FILE* log = open_memstream(&text, &size);
    ProgressLine line(log);
    for (int second = 0; second <= 200; ++second) {
        if (line.due(second)) line.show({1_us}, second);
    }
    line.clear();
    std::fclose(log);
    std::string expected;
    for (const char* second : {"5", "10", "20", "40", "80", "140", "200"})
        expected += std::string("heddle: 1.00 us simulated (after ") + second + " s)\n";
    EXPECT_EQ(text, expected);
    std::free(text);
}

TEST(ProgressLine, ATerminalGetsOneLineThatIsRenewedAfterTheFirstSecond) {
    int screen = 0, device = 0;
    if (openpty(&screen, &device, nullptr, nullptr, nullptr) != 0)
        GTEST_SKIP() << "no pseudo-terminal is to be had";
    std::FILE* terminal = fdopen(device, "w");
    ProgressLine line(terminal);
    EXPECT_FALSE(line.due(0.9));
    ASSERT_TRUE(line.due(1));
    line.show({1_us}, 1);
    EXPECT_FALSE(line.due(1.1));
    line.clear();
    const std::string expected = "\r\033[Kheddle: 1.00 us simulated\r\r\033[K";
    std::string shown;
    for (char c = 0; shown.size() < expected.size() && read(screen, &c, 1) == 1;) shown += c;
    EXPECT_EQ(shown, expected);
    std::fclose(terminal);
    close(screen);
}

}  // namespace
}  // namespace heddle::report
