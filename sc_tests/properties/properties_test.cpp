// Rules that hold for every configuration.
#include <set>
#include <sstream>

#include "sc_tests/properties/random_machines.h"

namespace heddle {
namespace {

/// The instruction counts and a hash of the output; or nothing, if the machine is too small for the work.
std::string outcome_of(Scenario scenario) {
    const ScratchFolder folder;
    scenario.variables = {"racing=false", "saved=" + folder.file("results")};
    const std::string json = scenario.simulate();
    if (json.starts_with("refused")) return "";
    const testing::Results results(json);
    return std::to_string(results["sum(kernels.warp_instructions)"]) + " " +
           std::to_string(results["sum(kernels.thread_instructions)"]) + " " +
           std::to_string(std::hash<std::string>()(read_file(folder.file("results"), 1_GiB)));
}

TEST(Properties, NoTimingSettingChangesAnOutputOrAnInstructionCount) {
    const std::string reference = outcome_of({HEDDLE_EXERCISE, default_preset});
    ASSERT_NE(reference, "");
    for_random_machines(0, 30, [&](const Scenario& scenario) {
        const std::string outcome = outcome_of(scenario);
        EXPECT_TRUE(outcome.empty() || outcome == reference) << outcome << " is not " << reference;
        return !outcome.empty();
    });
}

// The random machines have these policies too, but not each of them on each generation.
TEST(Properties, NoDivergencePolicyChangesAnOutputOrDependsOnTheRun) {
    const std::string reference = outcome_of({HEDDLE_EXERCISE, default_preset});
    for (const char* preset : {"gtx285", "gtx480", "h100"}) {
        for (const std::string policy : {"warp_formation", "block_compaction", "ideal"}) {
            const Scenario scenario{
                HEDDLE_EXERCISE, preset, {"sm.count=2", "sm.divergence.policy=" + policy}};
            SCOPED_TRACE(scenario.command());
            EXPECT_EQ(outcome_of(scenario), reference);
            EXPECT_TRUE(scenario.simulate() == scenario.simulate());
        }
    }
}

TEST(Properties, TwoRunsGiveTheSameBytes) {
    for_random_machines(1000, 16, [](Scenario scenario) {
        static unsigned turn = 0;
        if (const Scenario other = scenario.with("sm.warp_size=" + std::to_string(8 << turn++ % 4));
            other.params())
            scenario = other;
        SCOPED_TRACE(scenario.machine.back());
        const std::string first = scenario.simulate();
        // The second run's host memory lies elsewhere.
        const std::vector<char> shift(1 << 20), small_shift(1000);
        EXPECT_NE(first, "failed");
        EXPECT_TRUE(scenario.simulate() == first);
        return first.starts_with('{');
    });
}

TEST(Properties, WatchingARunChangesNoResult) {
    for_random_machines(2000, 12, [](const Scenario& scenario) {
        const std::string unwatched = scenario.simulate();
        EXPECT_NE(unwatched, "failed");
        const ScratchFolder folder;
        RunOptions watched;
        watched.outputs.vcd = folder.file("run.vcd");
        watched.outputs.vcd_selection.signals = {"*"};
        watched.outputs.timeline = folder.file("timeline.json");
        watched.outputs.report = folder.file("report.html");
        watched.outputs.requests = folder.file("requests.csv");
        watched.outputs.samples = folder.file("samples.csv");
        EXPECT_TRUE(scenario.simulate(watched) == unwatched);
        return unwatched.starts_with('{');
    });
}

TEST(Properties, ACountOrASizeNeedsNoSecondSettingToKeepInStep) {
    for (const char* preset : {"gtx285", "gtx480"}) {
        for (const char* setting :
             {"dram.channels=3", "dram.channels=5", "dram.channels=144", "sm.count=1", "sm.count=100",
              "l1.size=8KiB", "l2.size=1MiB", "sm.warp_size=8", "sm.warp_size=64"}) {
            const Scenario scenario{HEDDLE_EXERCISE, preset, {setting}};
            ASSERT_TRUE(scenario.params()) << scenario.command();
            EXPECT_TRUE(scenario.simulate().starts_with('{')) << scenario.command();
        }
    }
}

/// Machines on which a little work meets every limit, most telling first.
std::vector<Scenario> stressed_machines() {
    const Sets tight = {"sm.count=2", "l2.size=48KiB", "tlb.page_size=4KiB", "tlb.l2_entries=32"};
    const Scenario fermi{HEDDLE_EXERCISE, "gtx480", tight};
    return {
        fermi.with("sm.divergence.stack_entries=1"),
        {HEDDLE_EXERCISE, "gtx285", {"sm.count=2"}},
        {HEDDLE_EXERCISE,
         "m2090",
         {"sm.scheduler.policy=two_level", "texture_cache.size=0", "constant_cache.size=0",
          "sm.allow_stray_loads=true"},
         {"stray=true"}},
        {HEDDLE_EXERCISE,
         "gtx480",
         {"sm.count=1", "sm.max_blocks=1", "l1.size=2KiB", "l2.size=48KiB", "l1.prefetcher=stride",
          "l1.insertion=pc_bypass", "l2.insertion=pc_bypass"}},
        // The H100's mechanisms. Its own preset has further pipes, whose keys would shift the others' places.
        {HEDDLE_EXERCISE,
         "gtx480",
         {"sm.count=2", "l2.size=48KiB", "l2.partitions=2", "crossbar.merge_reads=4",
          "sm.coalescer.rule=sectors", "sm.shared.atomic_units=true", "lowering.convergence_barriers=true",
          "lowering.uniform_datapath=true", "lowering.shuffle=true", "lowering.fp16=true"}},
        {HEDDLE_ASSEMBLED,
         "gtx480",
         {"sm.count=1", "lowering.tensor_cores=true", "l1.merge_lines=8", "l1.merge_cycles=1000"}},
        {HEDDLE_ASSEMBLED, "gtx480", {"sm.count=1", "lowering.unroll_again=true"}},
        {HEDDLE_ASSEMBLED,
         "gtx480",
         {"sm.count=1", "lowering.tensor_cores=true", "sm.registers.banks=2", "sm.registers.collectors=0"}},
        {HEDDLE_ASSEMBLED, "gtx285", {"sm.count=1"}},
        {HEDDLE_ASSEMBLED,
         "gtx480",
         {"sm.count=1", "lowering.predication_limit=1", "lowering.predication_with_loads=3",
          "lowering.predication_with_else=3"}},
        fermi.with("sm.registers.banks=2").with("texture_cache.line_size=128B"),
        {HEDDLE_EXERCISE, "gtx285", {"sm.count=6"}},
        {testing::example("matmul.yaml"), "gtx480", {"sm.count=1"}, {"n=16"}},
        {testing::example("studies/kernels/tree_traversal.yaml"),
         "gtx480",
         {"sm.count=1", "sm.divergence.policy=warp_formation"},
         {"blocks=1"}},
        fermi.with("sm.divergence.policy=block_compaction"),
        fermi.with("sm.divergence.policy=warp_formation")
            .with("sm.divergence.warp_formation.pool=2")
            .with("sm.divergence.crossbar_ports=1"),
        fermi.with("sm.scheduler.policy=warp_limit").with("l1.prefetcher=next_line"),
        {testing::example("studies/kernels/table_walks.yaml"),
         "gtx480",
         {"sm.count=1", "sm.scheduler.policy=ccws"},
         {"blocks=8"}},
        {testing::example("studies/kernels/table_walks.yaml"),
         "gtx480",
         {"sm.count=1", "block_scheduler.policy=throttle"},
         {"blocks=8"}},
        {testing::example("studies/kernels/reused_sum.yaml"),
         "geforce320m",
         {"coherent.mapped=true", "dram.scheduler=cpu_first", "cpu.cache.size=48KiB",
          "cpu.traffic.rate=8GB/s", "cpu.traffic.pattern=random", "cpu.traffic.store_share=0.25",
          "cpu.traffic.start=0", "cpu.traffic.footprint=256KiB"},
         {"n=2048", "blocks=1"}},
        {testing::example("matmul.yaml"),
         "gtx480",
         {"sm.count=4", "crossbar.cluster_size=1", "crossbar.merge_reads=4", "l2.copy_dirty_percent=50"},
         {"n=32"}},
    };
}

/// Graphs that compete for GPUs and for the host's cores.
std::vector<Scenario> contending_graphs() {
    const std::string wide = testing::example("ptask/wide_graph.yaml");
    const std::string gesture = testing::example("ptask/gesture.yaml");
    const Sets small = {"width=4", "depth=3", "n=32", "rounds=3"};
    const Sets loaded = {"frames=3", "width=32", "height=24", "load=2"};
    return {{wide, "gtx580", {"gpus=2", "sm.count=2"}, small},
            {gesture, "gtx580", {"host.cores=1", "sm.count=2"}, loaded},
            {testing::example("ptask/matrix_chain.yaml"), "gtx580", {"sm.count=2"}, {"n=32"}},
            {wide, "gtx580", {"gpus=2", "sm.count=2", "ptask.policy=first_available"}, small},
            {gesture, "gtx580", {"sm.count=2", "ptask.mode=pipes"}, loaded},
            {gesture,
             "gtx580",
             {"host.cores=1", "sm.count=2"},
             {"frames=3", "width=32", "height=24", "load=2", "proxy=-1"}}};
}

bool is_for_graphs(const std::string& key) { return key.starts_with("ptask.") || key == "host.cores"; }

/// Fails for each key that `selects` and that changes no result in any of the scenarios.
void expect_effects(const std::vector<Scenario>& scenarios, bool (*selects)(const std::string& key)) {
    std::vector<std::string> baselines;
    baselines.reserve(scenarios.size());
    for (const Scenario& scenario : scenarios) {
        baselines.push_back(Scenario::without(scenario.simulate(), "config"));
        ASSERT_TRUE(baselines.back().starts_with('{')) << scenario.command() << ": " << baselines.back();
    }
    const auto matters = [&](std::size_t index) {
        for (std::size_t place = 0; place < scenarios.size(); ++place) {
            MachineParams machine = scenarios[place].params().value();
            const Parameter parameter = declarations_of(machine).all()[index];
            unsigned tries = 0;
            for (const std::string& value : other_values(parameter, true)) {
                const Scenario changed = scenarios[place].with(parameter.key + "=" + value);
                if (!changed.params()) continue;
                if (Scenario::without(changed.simulate(), "config") != baselines[place]) return true;
                if (++tries == 3) break;
            }
        }
        return false;
    };
    MachineParams machine;
    const Parameters declared = declarations_of(machine);
    for (std::size_t index = 0; index < declared.all().size(); ++index) {
        const std::string& key = declared.all()[index].key;
        if (selects(key) && !matters(index)) ADD_FAILURE() << key << " changes nothing";
    }
}

TEST(Properties, EveryHardwareParameterChangesAResult) {
    // The tests of the runtime and the driver check these, which need a CUDA program, a file or a launch
    // made for them.
    static const std::set<std::string> elsewhere = {"name",
                                                    "compute_capability",
                                                    "cubin_target",
                                                    "cpu.traffic.trace",
                                                    "host.clocks",
                                                    "host.graph_node_cost",
                                                    "commands.graph_setup",
                                                    "commands.priorities",
                                                    "commands.stream_queues",
                                                    "sm.limits.strict_grid",
                                                    "sm.limits.shared",
                                                    "sm.limits.parameters",
                                                    "sm.limits.constants",
                                                    "sm.shared.splits"};
    // The tests of energy check these, which need a curve, an instruction or an L2 that the scenarios lack.
    static const std::set<std::string> priced = {
        "energy.sm_voltage",     "energy.crossbar_voltage", "energy.ops.half_pj",
        "energy.ops.tensor_pj",  "energy.ops.tensor64_pj",  "energy.ops.uniform_pj",
        "energy.ops.shuffle_pj", "area.tensor_lane_mm2",    "energy.crossing_pj"};
    // A `module` needs a plug-in, which the tests of the SM have.
    expect_effects(stressed_machines(), [](const std::string& key) {
        return !is_for_graphs(key) && !elsewhere.contains(key) && !priced.contains(key) &&
               !key.ends_with(".module");
    });
}

TEST(Properties, EveryPtaskParameterChangesAResult) {
    // These two need a contest that is set up for them, which the tests of PTask have.
    expect_effects(contending_graphs(), [](const std::string& key) {
        return is_for_graphs(key) && key != "ptask.migration_threshold" &&
               key != "ptask.weights.proxy_priority";
    });
}

TEST(Properties, EveryCounterCountsSomething) {
    std::set<std::string> declared, counted;
    for (const Scenario& scenario : stressed_machines()) {
        const std::string json = scenario.simulate();
        const std::size_t start = json.find("\n  \"counters\":");
        ASSERT_NE(start, std::string::npos) << scenario.command();
        std::istringstream lines(json.substr(start + 1, json.find("\n  }", start) - start));
        std::string name, value;
        for (lines >> name >> value; lines >> name >> value;) {
            declared.insert(name);
            if (std::stoull(value) != 0) counted.insert(name);
        }
    }
    EXPECT_GT(declared.size(), 50U);
    // No SM sends the shared constant caches what they would pass on. The tests of regrouping have a spin.
    counted.insert({"\"constant_l2.uncached\":", "\"constant_l3.uncached\":", "\"regrouper.starvations\":"});
    for (const std::string& name : declared) EXPECT_TRUE(counted.contains(name)) << name << " is always 0";
}

}  // namespace
}  // namespace heddle
