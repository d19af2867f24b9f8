#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>

#include "heddle/platforms/host/driver/allocator.h"
#include "heddle/platforms/host/driver/driver.h"
#include "heddle/platforms/host/driver/kernel_selector.h"
#include "heddle/platforms/host/driver/managed_memory.h"
#include "heddle/platforms/host/driver/work_queue.h"
#include "heddle/platforms/machine/machine.h"

namespace heddle {

class LaunchOperation;
struct DecodedCode;

/// What the parts of the Driver share.
struct Driver::State {
    struct GpuState {
        std::optional<Failure> failure;
        Bytes stack_limit = 1_KiB;
        Bytes printf_limit;
        std::vector<LaunchOperation*> running;
        std::map<std::uint64_t, LaunchOperation*> queued;  ///< Launches that await their turn, by number.
        /// A short cut: what the SMs made of each kernel at its first launch. It saves 70 ns an operation.
        std::map<const isa::Kernel*, std::shared_ptr<const DecodedCode>> decoded;
    };
    struct EventState {
        Ticket ticket;
        std::shared_ptr<std::optional<Time>> reached;  ///< Null until it is recorded.
    };

    /// One call of the driver's by a host thread: charges its cost and records it.
    class Call {
    public:
        Call(State& state, const char* name, Time cost);
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;
        ~Call();

    private:
        State& state_;
        const char* name_;
        Time start_;
    };

    State(Machine& machine_to_drive, const DriverOptions& options);

    /// Refuses a GPU that the machine lacks.
    GpuState& gpu(unsigned index);
    /// Refuses an event that does not exist.
    EventState& event(Event handle);

    /// Device memory, for which managed pages make way. Returns 0 if there is no room.
    Address allocate(unsigned index, Bytes size, const std::string& name);
    void release(Address address);
    void migrate_touched_pages();

    /// Whether the caller is a thread for which time can pass.
    bool can_wait() const;
    /// Records that the calling thread has been in the driver since `start`.
    void record_call(const char* name, Time start);
    void spend(Time cost);
    /// Returns at once if `done` holds; otherwise `host.wake_latency` after it does.
    void wait_until(const std::function<bool()>& done);
    void wait_for(std::vector<Ticket> tickets);
    /// Waits for the work that has been issued to a GPU, or to them all.
    void drain(std::optional<unsigned> only);
    /// Issues an operation that has a command, and waits while the GPU's queues are over their depth.
    Ticket issue(std::unique_ptr<QueuedOperation> operation, Stream stream, unsigned engine_gpu);
    void wait_for_queue(unsigned index);
    void fail(unsigned index, Failure::Kind kind, std::string report);
    /// Whether the GPU's work is passed over: it has failed, or the run is at its end.
    bool drops_work(unsigned index) const { return gpus[index].failure || instruction_limit_reached; }
    void note(const std::string& text);
    void record_refusal(RefusalRecord::Kind kind, const std::string& reason);
    /// Records the refusal, and throws it.
    [[noreturn]] void refuse(RefusalRecord::Kind kind, DriverError::Code code, const std::string& reason);

    Machine& machine;
    const HostParams& host;
    KernelSelector selector;
    Records records;
    std::set<std::string> noted;
    std::map<std::string, std::size_t> refusal_index;  ///< In Records::refusals, by reason.
    std::optional<std::int64_t> instruction_budget;
    bool instruction_limit_reached = false;
    bool in_graph = false;  ///< During Driver::issue_graph(), which no other thread can interrupt.
    std::map<std::pair<unsigned, std::string>, Location> sites;
    const Location* site = nullptr;
    Allocator allocator;
    /// A reset leaves them here, since the records point to their kernels.
    std::list<isa::LoadedModule> modules;
    std::vector<GpuState> gpus;
    WorkQueue work;
    ManagedMemory managed;

    std::map<Event, EventState> events;
    std::uint32_t next_event = 1;
    std::map<Hold, Ticket> holds;  ///< Those that have been reached.
    std::uint64_t next_hold = 1;

    Waiter* outside_waiter = nullptr;
    Waiter* thread_waiter = nullptr;
    std::vector<DriverObserver*> observers;
};

}  // namespace heddle
