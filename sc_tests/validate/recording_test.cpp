// Suites of programs that Nsight Compute has recorded, and the calibration of a preset.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "heddle/platforms/frontends/workload/modules.h"
#include "heddle/platforms/machine/config/config.h"
#include "heddle/platforms/machine/machine_params.h"
#include "heddle/platforms/support/process.h"
#include "heddle/platforms/tools/validate/outputs.h"
#include "sc_tests/support.h"

namespace heddle::validate {
namespace {

using testing::mentions;

constexpr const char* two_programs =
    "program,build,arguments,fitted\nseen,own.cu,2,yes\nnew,own.cu -DX,3,no\n";
constexpr const char* their_launches =
    "program,launch,warps,read,written\nseen,0,2,0,0\nnew,0,1,600,0\nnew,1,3,300,200\n";

std::string write_recorded_suite(const ScratchFolder& folder, const std::string& programs = two_programs,
                                 const std::string& recording = their_launches) {
    folder.write("programs.csv", programs);
    folder.write("recording.csv", recording);
    return folder.write("suite.yaml", R"(card: gtx480
programs: programs.csv
recording: recording.csv
nvcc_flags: [-O1]
counters:
  - {name: warps, unit: warps, recorded: warps, value: sum(kernels.warps_launched), mean: 10, worst: 35}
  - {name: traffic, unit: bytes, recorded: [read, written], above: 1000, value: 1100}
)");
}

/// With warps off by those fractions, and the traffic right.
std::vector<Score> scores_with(const Suite& suite, double fitted_error, double other_error) {
    std::vector<Outcome> outcomes;
    for (const Point& point : suite.points) {
        const double error = point.published.fitted ? fitted_error : other_error;
        outcomes.push_back({point, point.published.value * (point.counter == "warps" ? 1 + error : 1), {}});
    }
    return scores_of(outcomes, suite);
}

TEST(RecordedSuite, SumsLaunchesAndColumnsAndLeavesOutWhatIsTooSmall) {
    const ScratchFolder folder;
    const Suite suite(write_recorded_suite(folder));
    std::map<std::string, double> recorded;
    for (const Point& point : suite.points) recorded[point.published.quantity] = point.published.value;
    EXPECT_EQ(recorded,
              (std::map<std::string, double>{{"seen, warps", 2}, {"new, warps", 4}, {"new, traffic", 1100}}));
    EXPECT_EQ(suite.points[1].program.words, (std::vector<std::string>{"own.cu", "3"}));
    EXPECT_EQ(suite.points[1].program.nvcc_flags, (std::vector<std::string>{"-O1", "-DX"}));
}

TEST(RecordedSuite, FaultsAreRefusedWithFileAndLine) {
    const ScratchFolder folder;
    const std::string head = "program,build,arguments,fitted\n";
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, head)), "suite.yaml:2", "no rows");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, head + "lost,own.cu,,\n")), "programs.csv:2",
                   "no launch");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, head + "new,a.cu,,\nnew,b.cu,,\n")), "programs.csv:3",
                   "twice");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, head + "new,,,\n")), "programs.csv:2", "'build'");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, head + "new,own.cu,,maybe\n")), "programs.csv:2",
                   "maybe");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, two_programs, "program,warps\nnew,1\nseen,1\n")),
                   "recording.csv:1", "'read'");
    EXPECT_REFUSED(Suite(write_recorded_suite(folder, two_programs, "program,warps\nnew,n/a\n")),
                   "recording.csv:2", "n/a");
}

TEST(RecordedSuite, OnlyProgramsThatWereNotFittedAreHeldToTheLimits) {
    const ScratchFolder folder;
    const Suite suite(write_recorded_suite(folder));
    EXPECT_TRUE(failures_of(scores_with(suite, 0.5, 0.05)).empty());
    EXPECT_EQ(failures_of(scores_with(suite, 0, -0.2)).size(), 1U);
    const std::vector<std::string> failures = failures_of(scores_with(suite, 0, 0.4));
    ASSERT_EQ(failures.size(), 2U);
    EXPECT_TRUE(mentions(failures[1], {"worst error of warps", "40.0%", "35%"}));
}

TEST(RecordedSuite, EachCounterHasItsTableColumnAndPanel) {
    const ScratchFolder folder;
    const std::vector<Score> scores = scores_with(Suite(write_recorded_suite(folder)), 0.5, -0.25);
    const std::string tables = markdown_tables(scores);
    EXPECT_TRUE(mentions(tables, {"| gtx480 | warps | Not fitted | 1 | 25.0% | 25.0% |",
                                  "| new | -25.0% | 0.0% |", "| seen | +50.0% |  |"}));
    EXPECT_LT(tables.find("| new |"), tables.find("| seen |"));
    EXPECT_TRUE(mentions(scatter_plots(scores), {"Measured on gtx480, warps", "Measured on gtx480, bytes",
                                                 "Mean error of warps: Not fitted 25.0%"}));
    EXPECT_TRUE(mentions(json_of_all(scores), {"\"warps\": {", "\"traffic\": {", "\"simulated\": 3.0"}));
}

TEST(RecordedSuite, ChoosingItsOnlyCardStillChecksTheLimits) {
    if (workload::find_nvcc().empty()) GTEST_SKIP() << "nvcc is not installed";
    const ScratchFolder folder;
    write_recorded_suite(folder, "program,build,arguments\nnew,own.cu,3\n");
    folder.write("own.cu", R"(#include <cstdlib>
__global__ void nothing() {}
int main(int, char** arguments) { nothing<<<atoi(arguments[1]), 32>>>(); })");
    const auto outcome = testing::run_heddle("validate suite.yaml --card gtx480", folder.path());
    EXPECT_EQ(outcome.code, 1) << outcome.err;
    EXPECT_TRUE(mentions(outcome.err, {"the mean error of warps is 25.0%"}));
}

TEST(RecordedSuite, TheH100HasItsOwnAndAPublicOneAndEachKeepsProgramsOutOfTheFit) {
    const Suite own(suite_for({"h100"})), others(find_suite("h100-public"));
    const auto programs = [](const Suite& suite, bool fitted) {
        return std::ranges::count_if(suite.points, [&](const Point& point) {
            return point.counter == "cycles" && point.published.fitted == fitted;
        });
    };
    for (const Suite* suite : {&own, &others}) {
        EXPECT_GE(programs(*suite, false), 15);
        EXPECT_GE(programs(*suite, true), 15);
    }
}

CapturedRun calibrate(const std::string& recording) {
    return run_captured(
        {.arguments = {HEDDLE_CALIBRATE, "preset", recording}, .environment = {"PYTHONDONTWRITEBYTECODE=1"}});
}

TEST(Calibration, TheH100sRecordingGivesItsPreset) {
    const CapturedRun printed = calibrate(testing::example("calibration/h100.csv"));
    ASSERT_TRUE(printed.succeeded) << printed.errors;
    EXPECT_TRUE(mentions(printed.output, {"\nsm.count: 132 ", "\nsm.shared.latency: 23 "}));
    const ScratchFolder folder;
    const std::vector<ConfigValue> own = config_values(load_config(folder.write("own.yaml", printed.output))),
                                   preset = config_values(load_config("h100"));
    ASSERT_EQ(own.size(), preset.size());
    for (std::size_t n = 0; n < own.size(); ++n) {
        // The host's cost varies from one occasion to the next.
        if (own[n].key == "name" || own[n].key == "host.launch_cost") continue;
        EXPECT_EQ(own[n].text, preset[n].text) << own[n].key;
    }
}

TEST(Calibration, AFaultyRecordingIsRefused) {
    const ScratchFolder folder;
    EXPECT_TRUE(
        mentions(calibrate(folder.write("a.csv", "probe,value\ncard.sms,many\n")).errors, {"a.csv:2"}));
    EXPECT_TRUE(mentions(calibrate(folder.write("b.csv", "probe,value\n")).errors,
                         {"b.csv", "'card.major' is missing"}));
}

}  // namespace
}  // namespace heddle::validate
