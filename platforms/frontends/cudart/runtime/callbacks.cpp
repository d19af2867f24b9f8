#include "heddle/platforms/frontends/cudart/runtime/callbacks.h"

#include <cfenv>
#include <system_error>
#include <utility>

#include "heddle/platforms/frontends/cudart/runtime/process.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"
#include "heddle/platforms/frontends/cudart/runtime/turn.h"

namespace heddle::cudart {

void Callbacks::start() {
    if (std::exchange(has_thread_, true)) return;
    const auto body = [](void* self) -> void* {
        static_cast<Callbacks*>(self)->work();
        return nullptr;
    };
    if (const int error = clocks::start_thread(clocks::Role::callbacks, body, this))
        throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

void Callbacks::post(void (*function)(void*), void* data) {
    ++pending_;
    reach({[=] { function(data); }, std::nullopt});
}

void Callbacks::enqueue(std::function<void(const Failure*)> function, Stream stream) {
    start();
    const unsigned gpu = driver_.gpu_of(stream);
    driver_.hold(
        [this, gpu, function = std::move(function)](Driver::Hold hold) {
            const auto* failure = driver_.failure(gpu);
            const auto copy = failure ? std::optional(*failure) : std::nullopt;
            reach({[function, copy] { function(copy ? &*copy : nullptr); }, hold});
        },
        stream);
    ++pending_;
}

void Callbacks::enqueue(void (*function)(void*), void* data, Stream stream) {
    enqueue(
        [=](const Failure* failure) {
            if (!failure) function(data);
        },
        stream);
}

void Callbacks::reach(Job job) {
    if (cancelled_) return release(job.hold);
    jobs_.push_back(std::move(job));
    driver_.announce_progress();
}

void Callbacks::work() {
    this_thread().in_callback = true;
    std::fesetenv(FE_DFL_ENV);
    for (std::optional<Job> job;; job->function()) {
        clocks::begin_call();
        const Turn turn;
        try {
            HostWaiter& waiter = running_runtime().waiter;
            waiter.catch_up();
            if (job) release(job->hold);
            waiter.wait_for_callback([this] { return !jobs_.empty(); });
        } catch (const Refusal&) {
            return;
        } catch (...) {
            stop_for_exception();
        }
        job = std::move(jobs_.front());
        jobs_.pop_front();
    }
}

void Callbacks::release(std::optional<Driver::Hold> hold) {
    --pending_;
    if (hold) driver_.release(*hold);
}

}  // namespace heddle::cudart
