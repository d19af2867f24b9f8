// The driver's kernel launches, and how it finds that they hang.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "heddle/models/base/kernel_time.h"
#include "heddle/models/control/block_scheduler.h"
#include "heddle/models/control/command_processor.h"
#include "heddle/models/isa/functional_runner.h"
#include "heddle/models/sm/core/decode.h"
#include "heddle/models/sm/kernel_run.h"
#include "heddle/models/sm/request_counter.h"
#include "heddle/platforms/host/driver/driver_state.h"
#include "heddle/platforms/machine/gpu.h"
#include "heddle/platforms/support/format.h"

namespace heddle {
namespace {

/// A functional slice: about a millisecond of the host's time.
constexpr std::uint64_t segments_per_slice = 20'000;

Failure::Kind failure_kind(isa::Fault::Kind kind) {
    switch (kind) {
        case isa::Fault::Kind::illegal_address: return Failure::Kind::illegal_address;
        case isa::Fault::Kind::misaligned_address: return Failure::Kind::misaligned_address;
        case isa::Fault::Kind::illegal_instruction: return Failure::Kind::illegal_instruction;
        case isa::Fault::Kind::stack_overflow: return Failure::Kind::stack_overflow;
        case isa::Fault::Kind::assertion: return Failure::Kind::assertion;
        case isa::Fault::Kind::hang: return Failure::Kind::hang;
        case isa::Fault::Kind::instruction_limit:
        case isa::Fault::Kind::trap: break;
    }
    return Failure::Kind::trap;
}

const char* key_of(Occupancy::Limit limit) {
    constexpr std::array keys = {"sm.max_threads", "sm.max_blocks", "sm.registers.count", "sm.shared.size"};
    return keys.at(static_cast<unsigned>(limit));
}

Occupancy occupancy_for(const SmParams& sm, const isa::Kernel& kernel, Dim3 block, Bytes dynamic_shared,
                        bool prefer_l1, std::optional<unsigned> carveout) {
    BlockDemand demand = demand_of(sm, kernel, block.volume(), dynamic_shared, prefer_l1);
    demand.carveout = carveout;
    return occupancy_of(sm, demand);
}

/// Preferring shared memory is asking for all of it.
std::optional<unsigned> carveout_of(const Launch& launch) {
    if (launch.carveout) return launch.carveout;
    if (launch.cache == CachePreference::shared) return 100;
    return launch.cache == CachePreference::equal ? std::optional(50U) : std::nullopt;
}

void check_residency(Driver::State& driver, const SmParams& sm, const Launch& launch) {
    const Occupancy occupancy = occupancy_for(sm, *launch.kernel, launch.block, launch.dynamic_shared,
                                              launch.cache == CachePreference::l1, carveout_of(launch));
    if (launch.grid.volume() <= std::uint64_t{occupancy.blocks_per_sm} * sm.count) return;
    driver.refuse(
        RefusalRecord::Kind::launch, DriverError::Code::not_resident,
        fmt::format("kernel {} cannot launch: a cooperative grid of {} blocks is beyond the {} that the "
                    "card holds at once, {} on each of {} SMs ({})",
                    report::short_name(launch.kernel->name), launch.grid.volume(),
                    occupancy.blocks_per_sm * sm.count, occupancy.blocks_per_sm, sm.count,
                    key_of(occupancy.limited_by)));
}

/// The memory in which a cooperative grid's barrier counts.
Address allocate_workspace(Driver::State& driver, unsigned gpu) {
    constexpr Bytes size = 32_B;
    isa::AddressSpace& memory = driver.machine.gpu(gpu).address_space();
    const Address address = memory.allocate(size, "the grid's barrier");
    if (address == 0) {
        driver.refuse(RefusalRecord::Kind::allocation, DriverError::Code::out_of_memory,
                      fmt::format("GPU {} has no room for a cooperative launch's barrier (dram.size)", gpu));
    }
    std::fill_n(memory.bytes(address, size), size.count(), std::byte{0});
    return address;
}

void check(Driver::State& driver, const SmParams& sm, const Launch& launch) {
    using Code = DriverError::Code;
    if (launch.kernel == nullptr) throw DriverError(Code::invalid_value, "a launch needs a kernel");
    const isa::Kernel& kernel = *launch.kernel;
    if (launch.arguments.size() < kernel.parameter_bytes) {
        throw DriverError(Code::invalid_value,
                          fmt::format("{} takes {} bytes of arguments, not {}", kernel.name,
                                      kernel.parameter_bytes, launch.arguments.size()));
    }
    const auto refusal = check_launch(sm, kernel, launch.grid, launch.block, launch.dynamic_shared);
    if (!refusal) {
        if (launch.cooperative) check_residency(driver, sm, launch);
        if (launch.grid.x <= sm.limits.grid_side) return;
        return driver.note(
            fmt::format("Kernel {} ran with a grid of more than the card's {} blocks along x, as its PTX's "
                        "target, sm_{}, "
                        "allows. To refuse such a grid, set sm.limits.grid_side.",
                        report::short_name(kernel.name), sm.limits.grid_side, kernel.target));
    }
    Code code = Code::out_of_resources;
    if (refusal->reason == LaunchRefusal::Reason::shared) code = Code::too_much_shared;
    if (refusal->reason == LaunchRefusal::Reason::shape) {
        const auto one_block = check_launch(sm, kernel, {}, launch.block, launch.dynamic_shared);
        code = one_block && one_block->reason == refusal->reason ? Code::invalid_block : Code::invalid_grid;
    }
    driver.refuse(
        RefusalRecord::Kind::launch, code,
        fmt::format("kernel {} cannot launch: {}", report::short_name(kernel.name), refusal->cause));
}

}  // namespace

/// One launch. It holds only its arguments until its turn comes, and nothing once it has ended.
class LaunchOperation final : public QueuedOperation, private Command {
public:
    LaunchOperation(Driver::State& driver, LaunchRecord& record, const Launch& launch, Address workspace)
        : Command(record.timed ? Kind::kernel : Kind::functional_kernel),
          driver_(driver),
          record_(record),
          arguments_(launch.arguments.begin(), launch.arguments.end()),
          stack_limit_(driver.gpus[record.gpu].stack_limit),
          printf_limit_(driver.gpus[record.gpu].printf_limit),
          prefer_l1_(launch.cache == CachePreference::l1),
          carveout_(carveout_of(launch)),
          references_(launch.references),
          workspace_(workspace) {
        const unsigned levels = driver.machine.params().gpus[record.gpu].commands.priorities;
        priority = std::min(launch.priority, std::max(levels, 1U) - 1);
        in_graph = driver.in_graph;
        driver.gpus[record.gpu].queued[record.number] = this;
    }

    Command* command() override { return this; }

    void abandon() override {
        if (!active_) return;
        if (record_.timed) gpu().block_scheduler().halt();
        end(false);
    }

    bool timed() const { return record_.timed; }
    /// Of a functional launch: whether its last slice found that only others can end its wait.
    bool waits() const { return active_->waits; }

    /// `held_up` is the part of the report that is about the GPU's other work.
    void report_hang(const std::string& held_up) {
        const std::string waits =
            record_.timed ? gpu().describe_waits(active_->grid) : active_->runner->describe_waits();
        if (waits.empty()) return;  // None of its blocks has found room.
        active_->grid.report_hang(waits + describe_unstarted_blocks() + held_up);
        report_fault();
    }

    /// A line for a launch none of whose blocks has started, while other kernels hang. Otherwise nothing.
    std::string describe_if_held_up() const {
        if (active_ && blocks_started() > 0) return "";
        const unsigned at_once = driver_.machine.params().gpus[record_.gpu].commands.concurrent_kernels;
        std::string cause = "the GPU takes launches in the order of issue, and an earlier one still waits";
        if (active_) {
            cause = "no SM has room for a block of it";
        } else if (!released()) {
            cause = "it follows work that has not ended, by its stream or an event";
        } else if (driver_.gpus[record_.gpu].running.size() >= at_once) {
            cause = fmt::format("the card runs {} at a time (commands.concurrent_kernels)", at_once);
        }
        return fmt::format("Launch {}, of kernel {}, cannot start: {}\n", record_.number,
                           report::short_name(record_.kernel->name), cause);
    }

private:
    struct Active {
        Active(const isa::Kernel& kernel, isa::AddressSpace& memory, isa::Launch launch)
            : grid(kernel, memory, std::move(launch)) {}

        isa::Grid grid;
        KernelRun run{grid};
        std::optional<isa::FunctionalRunner> runner;
        bool waits = false;
    };

    Gpu& gpu() const { return driver_.machine.gpu(record_.gpu); }
    bool dropped() const override { return driver_.drops_work(record_.gpu); }

    std::uint64_t blocks_started() const {
        return record_.timed ? active_->run.blocks_started : active_->runner->blocks_started();
    }

    std::string describe_unstarted_blocks() const {
        const std::uint64_t all = record_.grid.volume();
        if (blocks_started() == all) return "";
        const Occupancy& occupancy = active_->run.occupancy;
        const unsigned sms = driver_.machine.params().gpus[record_.gpu].sm.count;
        if (record_.timed && !gpu().block_scheduler().describe_policy().empty())
            return fmt::format("{} of its {} blocks have not started\n", all - blocks_started(), all);
        return fmt::format(
            "{} of its {} blocks have not started, as the card holds {} at once: {} on each of {} SMs "
            "({}){}. "
            "Blocks that wait for each other must all be resident, so launch no more than that\n",
            all - blocks_started(), all, occupancy.blocks_per_sm * sms, occupancy.blocks_per_sm, sms,
            key_of(occupancy.limited_by),
            driver_.gpus[record_.gpu].running.size() > 1 ? ", less what other kernels take" : "");
    }

    KernelRun* start_kernel() override {
        const SmParams& sm = driver_.machine.params().gpus[record_.gpu].sm;
        isa::Launch launch{record_.grid,
                           record_.block,
                           record_.dynamic_shared,
                           std::move(arguments_),
                           sm.divergence,
                           record_.number,
                           sm.count,
                           sm.max_warps(),
                           sm.clock,
                           stack_limit_,
                           sm.allow_stray_loads};
        launch.output_limit = std::max(launch.output_limit, printf_limit_);
        launch.references = std::move(references_);
        launch.grid_workspace = workspace_;
        if (driver_.instruction_budget) launch.instruction_budget = &*driver_.instruction_budget;
        active_ = std::make_unique<Active>(*record_.kernel, gpu().address_space(), std::move(launch));
        KernelRun& run = active_->run;
        run.prefer_l1 = prefer_l1_;
        run.carveout = carveout_;
        run.priority = priority;
        run.start = record_.start = kernel_time();
        record_.started = true;
        if (!record_.timed) {
            run.occupancy = occupancy_for(sm, *record_.kernel, record_.block, record_.dynamic_shared,
                                          prefer_l1_, carveout_);
            active_->runner.emplace(active_->grid, run.occupancy.blocks_per_sm * sm.count);
        } else if (const auto& decoded = driver_.gpus[record_.gpu].decoded[record_.kernel]) {
            run.decoded = decoded;
            run.regions.resize(decoded->regions.size());
        }
        driver_.gpus[record_.gpu].queued.erase(record_.number);
        driver_.gpus[record_.gpu].running.push_back(this);
        for (DriverObserver* observer : driver_.observers) observer->launch_started(record_, run);
        return &run;
    }

    Slice run_slice() override {
        using Status = isa::FunctionalRunner::Status;
        if (dropped()) return Slice::last;
        const Status status = active_->runner->run(segments_per_slice);
        set_requests(active_->run.stats, active_->grid.requests());
        active_->waits = status == Status::stuck;
        return active_->waits ? Slice::waits : status == Status::running ? Slice::more : Slice::last;
    }

    void on_end() override {
        if (!active_) return;
        report_fault();
        // A timed kernel that ends with no fault of its own has run whole, unless its GPU has failed.
        const bool whole = record_.timed && !active_->grid.fault() && !driver_.gpus[record_.gpu].failure;
        end(whole || !dropped());
    }

    void report_fault() {
        const std::optional<isa::Fault>& fault = active_->grid.fault();
        if (!fault) return;
        if (fault->kind == isa::Fault::Kind::instruction_limit) {
            driver_.instruction_limit_reached = true;
            driver_.work.progress.notify(sc_core::SC_ZERO_TIME);
        } else {
            driver_.fail(record_.gpu, failure_kind(fault->kind), fault->message);
        }
    }

    void end(bool finished) {
        KernelRun& run = active_->run;
        if (!record_.timed) run.end = kernel_time();
        if (run.decoded != nullptr) driver_.gpus[record_.gpu].decoded[record_.kernel] = run.decoded;
        record_.start = run.start;
        record_.end = std::max(run.start, run.end);
        record_.finished = finished;
        record_.skipped_blocks = run.estimate.skipped_blocks;
        const std::string_view printed = active_->grid.output();
        if (!printed.empty()) std::fwrite(printed.data(), 1, printed.size(), stdout);
        std::fputs(active_->grid.error_output().c_str(), stderr);
        if (const std::string& place = active_->grid.stray_load(); !place.empty()) {
            driver_.note(fmt::format("The load at {} strayed out of bounds and read zeros.", place));
        }
        if (run.stats.broken_lockstep != 0) {
            const isa::Kernel& kernel = active_->grid.kernel();
            driver_.note(
                fmt::format("The instruction at {}:{} needs a warp's threads together, and ran in regrouped "
                            "warps. Its values are "
                            "right here, but hardware that regroups threads would have broken it.",
                            kernel.ptx_file, kernel.origins[run.first_broken_lockstep].ptx_line));
        }
        for (DriverObserver* observer : driver_.observers) observer->launch_finished(record_, run);
        std::erase(driver_.gpus[record_.gpu].running, this);
        active_.reset();
    }

    void on_signal() override {
        if (!record_.started) record_.start = record_.end = kernel_time();
        driver_.gpus[record_.gpu].queued.erase(record_.number);
        if (workspace_ != 0) gpu().address_space().release(workspace_);
        complete();
    }

    Driver::State& driver_;
    LaunchRecord& record_;
    std::vector<std::byte> arguments_;
    Bytes stack_limit_, printf_limit_;
    bool prefer_l1_;
    std::optional<unsigned> carveout_;
    std::vector<isa::BoundReference> references_;
    Address workspace_;
    std::unique_ptr<Active> active_;
};

void Driver::check_launch(const Launch& launch, unsigned gpu) {
    state_->gpu(gpu);
    check(*state_, params().gpus[gpu].sm, launch);
}

std::uint64_t Driver::launch(const Launch& launch, Stream stream) {
    check_launch(launch, gpu_of(stream));
    const State::Call call(*state_, "launch", state_->host.launch_cost);
    const unsigned gpu = gpu_of(stream);
    const Address workspace = launch.cooperative ? allocate_workspace(*state_, gpu) : 0;
    const std::uint64_t number = state_->records.launches.size();
    LaunchRecord& record = state_->records.launches.emplace_back(
        LaunchRecord{number, launch.kernel, gpu, stream, launch.grid, launch.block, launch.dynamic_shared,
                     state_->selector.timed(launch.kernel->name, number)});
    record.label = launch.label;
    record.issued = record.start = record.end = now();
    const ManagedMemory::Needs held = state_->managed.acquire(launch, stream);
    state_->work.issue(std::make_unique<LaunchOperation>(*state_, record, launch, workspace), stream, gpu);
    state_->managed.release_after(held, stream);
    state_->wait_for_queue(gpu);
    return number;
}

bool Driver::stuck() const {
    if (state_->work.host_busy()) return false;
    bool any_running = false;
    for (unsigned index = 0; index < gpu_count(); ++index) {
        const State::GpuState& state = state_->gpus[index];
        if (machine().gpu(index).command_processor().busy()) return false;
        if (state.running.empty()) continue;
        if (state.failure) return false;
        any_running = true;
        bool any_timed = false;
        for (const LaunchOperation* launch : state.running) {
            if (!launch->timed() && !launch->waits()) return false;
            any_timed |= launch->timed();
        }
        if (any_timed && !machine().gpu(index).stuck()) return false;
    }
    return any_running;
}

void Driver::declare_host_hang(std::string report) {
    state_->records.failures.push_back({Failure::Kind::hang, 0, now(), std::move(report), true});
}

void Driver::declare_hang() {
    constexpr std::size_t most_described = 4;
    for (unsigned index = 0; index < gpu_count(); ++index) {
        const State::GpuState& state = state_->gpus[index];
        std::string held_up;
        for (const LaunchOperation* launch : state.running) held_up += launch->describe_if_held_up();
        auto queued = state.queued.begin();
        for (std::size_t n = 0; n < std::min(most_described, state.queued.size()); ++n)
            held_up += queued++->second->describe_if_held_up();
        if (state.queued.size() > most_described)
            held_up +=
                fmt::format("{} later launches cannot start either\n", state.queued.size() - most_described);
        if (const std::size_t copies = machine().gpu(index).command_processor().transfers_held_up()) {
            held_up += fmt::format(
                "Copies that cannot start: {}. A DMA engine takes them in the order of issue, and an earlier "
                "one "
                "still waits\n",
                copies);
        }
        for (LaunchOperation* launch : state.running) {
            if (!state.failure) launch->report_hang(held_up);
        }
    }
}

}  // namespace heddle
