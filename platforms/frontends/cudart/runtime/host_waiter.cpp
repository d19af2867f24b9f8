#include "heddle/platforms/frontends/cudart/runtime/host_waiter.h"

#include <algorithm>

#include "heddle/platforms/frontends/cudart/runtime/process.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"
#include "heddle/platforms/frontends/cudart/runtime/turn.h"

namespace heddle::cudart {

void HostWaiter::spend(Time cost) {
    tell_scheduler();
    Turn::lend([cost] { clocks::spend(cost); });
    resume();
}

void HostWaiter::wait_until(const std::function<bool()>& done) {
    wait(done, true);
    hang_watch_.finished();
}

void HostWaiter::wait(const std::function<bool()>& done, bool in_call) {
    if (done()) return;
    waiting_.push_back({&clocks::current_thread(), &done, in_call});
    tell_scheduler();
    Turn::lend([in_call] { clocks::wait_for_wake(in_call); });
    resume();
}

void HostWaiter::resume() {
    if (Session::interrupted()) throw Interrupted();
    require(runtime_if_running() != nullptr, cudaErrorCudartUnloading);
    catch_up();
}

void HostWaiter::polled(bool done) {
    if (!done) hang_watch_.unfinished(true);
}

void HostWaiter::catch_up() {
    if (driver_.now() < clocks::now()) session_.run_for(clocks::now() - driver_.now());
}

void HostWaiter::enter_call() {
    hang_watch_.called();
    catch_up();
}

void HostWaiter::leave_call() {
    session_.print_problems();
    watch_for_managed_memory();
    hang_watch_.called();
    if (driver_.idle()) visible_ = false;
    // A user object's destructor may be due with no work on the GPUs, and so with no advance() to come.
    if (driver_.idle() && callbacks_.pending()) wake_those_done();
    tell_scheduler();
    clocks::end_call();
}

/// The driver finds afterwards which managed pages the host has touched. A timer round them must include
/// their migration.
void HostWaiter::watch_for_managed_memory() {
    const auto migrate = [] {
        if (may_call()) describe([](Runtime& runtime) { runtime.driver.migrate_touched_pages(); });
    };
    const auto& allocations = driver_.records().allocations;
    for (; allocations_seen_ < allocations.size(); ++allocations_seen_) {
        if (allocations[allocations_seen_].kind == MemoryKind::managed) clocks::call_before_readings(migrate);
    }
}

Time HostWaiter::advance(const clocks::HostState& host) {
    catch_up();
    if (!driver_.idle()) {
        simulate(host);
    } else {
        if (visible_ && hang_watch_.has_new_failure())
            hang_watch_.check_for_waiting_host(host.depends_on_gpus);
        if (host.until != Time::max() && host.until > driver_.now())
            session_.run_for(host.until - driver_.now());
    }
    // After a failure the host is watched until its next call, in case it waits for what will not be written.
    if (driver_.idle() && !hang_watch_.has_new_failure()) visible_ = false;
    wake_those_done();
    tell_scheduler();
    return driver_.now();
}

void HostWaiter::wake_those_done() {
    std::erase_if(waiting_, [](const Waiting& each) {
        const bool done = (*each.done)();
        if (done) clocks::wake(*each.thread);
        return done;
    });
}

void HostWaiter::simulate(const clocks::HostState& host) {
    const std::function<bool()> host_can_go_on = [this] {
        return driver_.idle() ||
               std::ranges::any_of(waiting_, [](const Waiting& each) { return (*each.done)(); });
    };
    if (session_.run_slice(host_can_go_on, host.until)) return;
    if (!host.depends_on_gpus || host.spinning || clocks::find_new_threads()) {
        hang_watch_.unfinished(host.spinning || any_call_waits());
    } else if (callbacks_.pending()) {
        // A callback may be waiting for a signal or for another process.
        session_.run_until(host_can_go_on);
    } else {
        session_.wait_until(host_can_go_on);
    }
}

void HostWaiter::close() {
    for (const Waiting& each : waiting_) {
        if (each.in_call) clocks::wake(*each.thread);
    }
    waiting_.clear();
    clocks::set_gpu_state({});
}

bool HostWaiter::any_call_waits() const { return std::ranges::any_of(waiting_, &Waiting::in_call); }

void HostWaiter::tell_scheduler() const {
    const bool busy = !driver_.idle();
    clocks::set_gpu_state({.busy = busy || (visible_ && hang_watch_.has_new_failure()),
                           .awaited = any_call_waits() || callbacks_.pending(),
                           .visible = visible_});
}

}  // namespace heddle::cudart
