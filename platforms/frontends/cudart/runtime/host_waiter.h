#pragma once

#include <vector>

#include "heddle/platforms/frontends/cudart/clocks/clocks.h"
#include "heddle/platforms/frontends/cudart/runtime/hang_watch.h"
#include "heddle/platforms/host/session/session.h"

namespace heddle::cudart {

class Callbacks;

/// Joins the simulation to the scheduler of the program's threads (clocks/clocks.h): a thread that waits in
/// the driver waits in the scheduler, and the scheduler has the GPUs simulated. All here need the turn.
class HostWaiter final : public Waiter {
public:
    HostWaiter(Session& session, const Callbacks& callbacks)
        : session_(session), driver_(session.driver()), callbacks_(callbacks), hang_watch_(driver_) {}

    void spend(Time cost) override;
    void wait_until(const std::function<bool()>& done) override;
    /// The same for the thread of the callbacks, which is idle meanwhile.
    void wait_for_callback(const std::function<bool()>& ready) { wait(ready, false); }

    /// The host has asked whether work is done, and was told `done`.
    void polled(bool done);
    /// Work has been queued that may write memory of the host's, which could see that without a call.
    void expose_work() { visible_ = true; }

    /// The scheduler moves time alone while the GPUs are idle. This brings the simulation up to it.
    void catch_up();
    void enter_call();
    void leave_call();
    /// As clocks::Simulator::advance.
    Time advance(const clocks::HostState& host);
    /// The simulation has ended, so the calls that wait for it fail.
    void close();

private:
    struct Waiting {
        clocks::Thread* thread;
        const std::function<bool()>* done;
        bool in_call;
    };

    void wait(const std::function<bool()>& done, bool in_call);
    void resume();
    void simulate(const clocks::HostState& host);
    void watch_for_managed_memory();
    bool any_call_waits() const;
    void wake_those_done();
    void tell_scheduler() const;

    Session& session_;
    Driver& driver_;
    const Callbacks& callbacks_;
    HangWatch hang_watch_;
    std::vector<Waiting> waiting_;
    std::size_t allocations_seen_ = 0;
    bool visible_ = false;
};

}  // namespace heddle::cudart
