#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "heddle/platforms/host/driver/driver.h"

namespace heddle::cudart {

/// Runs the program's host functions as their streams reach them: in order, and on a thread of their own, as
/// CUDA does. That thread is scheduled as the program's are, so a function takes no simulated time unless it
/// sleeps or waits, and its stream waits for it.
class Callbacks {
public:
    explicit Callbacks(Driver& driver) : driver_(driver) {}

    /// `function` is told the GPU's sticky error, if it has one. All here need the turn.
    void enqueue(std::function<void(const Failure*)> function, Stream stream);
    /// As cudaLaunchHostFunc: it is not called on a GPU that has failed.
    void enqueue(void (*function)(void*), void* data, Stream stream);
    /// Starts the thread, unless it runs.
    void start();
    /// Has the started thread call `function` soon, with no stream waiting for it.
    void post(void (*function)(void*), void* data);
    /// Whether any has been queued and has not returned.
    bool pending() const { return pending_ > 0; }
    /// From now on none is called: the program's exit handlers have run, and its objects are gone.
    void cancel() { cancelled_ = true; }

private:
    struct Job {
        std::function<void()> function;
        std::optional<Driver::Hold> hold;
    };

    void reach(Job job);
    void work();
    void release(std::optional<Driver::Hold> hold);

    Driver& driver_;
    std::deque<Job> jobs_;  ///< Those that their streams have reached.
    unsigned pending_ = 0;
    bool has_thread_ = false, cancelled_ = false;
};

}  // namespace heddle::cudart
