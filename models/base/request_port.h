#pragma once

#include <algorithm>
#include <string>
#include <tlm>
#include <utility>
#include <vector>

#include "heddle/models/base/kernel_time.h"
#include "heddle/models/base/reply.h"
#include "heddle/models/base/socket_wait.h"

namespace heddle {

/// The initiator's end of a memory socket. It follows every path that the base protocol allows a target,
/// and ends each response at once. `Owner` has:
///
///     void on_accepted(unsigned port, Time at);                    // a held request was taken
///     void on_response(unsigned port, Payload& payload, Time at);  // unless send() gave the time
template <class Owner>
class RequestPort final : public tlm::tlm_bw_transport_if<> {
    // These come first, so that a request touches one line of the host's cache.
    DirectTarget* target_ = nullptr;
    Payload* open_ = nullptr;
    Time free_at_;
    unsigned unanswered_ = 0;

public:
    tlm::tlm_initiator_socket<> socket;

    RequestPort(const char* name, Owner& owner, unsigned port = 0)
        : socket(name), owner_(owner), port_(port) {
        socket.bind(*this);
    }

    /// Whether the target is holding back the last request. Nothing may be sent until it takes it.
    bool held() const { return open_ != nullptr; }
    /// When the last request was taken, which may lie ahead.
    Time free_at() const { return free_at_; }

    /// Sends a request that takes effect at `at`, or at free_at() if that is later. Returns the time of the
    /// response if the target gave it at once, and otherwise Time::max(). The caller keeps its reference
    /// to the payload until it has the response.
    [[gnu::always_inline]] Time send(Payload& payload, Time at) {
        open_ = &payload;
        if (target_ == nullptr) [[unlikely]] {
            const Time answer = send_by_phases(payload, later(at, free_at_));
            if (answer == Time::max()) ++unanswered_;
            return answer;
        }
        const Reply reply = target_->offer(payload, later(at, free_at_));
        if (!reply.is_held()) {
            open_ = nullptr;
            free_at_ = later(free_at_, reply.taken_at);
        }
        if (!reply.is_completed()) ++unanswered_;
        return reply.at;
    }

    /// See DirectTarget::expect().
    void announce(Address address) const {
        if (target_ != nullptr) target_->expect(address);
    }

    /// For Component::describe_waits(): names the target, if it owes an answer.
    void describe_waits(std::vector<std::string>& waits) const {
        if (unanswered_ == 0) return;
        const std::string answer =
            "answer " + std::to_string(unanswered_) + (unanswered_ == 1 ? " request" : " requests");
        waits.push_back(socket_wait(socket, *this, held() ? answer + ", and to take the last" : answer));
    }

private:
    [[gnu::noinline]] Time send_by_phases(Payload& payload, Time at) {
        if (!std::exchange(knows_target_, true)) target_ = dynamic_cast<DirectTarget*>(socket.operator->());
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay = delay_until(at);
        const tlm::tlm_sync_enum status = socket->nb_transport_fw(payload, phase, delay);
        if (status == tlm::TLM_ACCEPTED) return Time::max();
        open_ = nullptr;
        const Time then = time_after(delay);
        if (status == tlm::TLM_COMPLETED) {
            if (const AccessInfo* info = access_info(payload)) {
                free_at_ = std::max(free_at_, std::exchange(info->taken_at, {}));
            }
            return then;
        }
        if (phase == tlm::END_REQ) {
            free_at_ = then;
            return Time::max();
        }
        phase = tlm::END_RESP;
        socket->nb_transport_fw(payload, phase, delay);
        return then;
    }

    tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override {
        const bool response = phase == tlm::BEGIN_RESP;
        if (!response && phase != tlm::END_REQ) return tlm::TLM_ACCEPTED;  // An ignorable phase.
        const Time at = time_after(delay);
        const bool accepted = open_ == &payload;  // A response implies the end of its request.
        if (accepted) {
            open_ = nullptr;
            free_at_ = at;
        }
        if (response) {
            --unanswered_;
            owner_.on_response(port_, payload, at);
        }
        if (accepted) owner_.on_accepted(port_, at);
        if (!response) return tlm::TLM_ACCEPTED;
        // TLM_COMPLETED would be as legal, but some targets overlook it, such as DRAMSys up to 5.5.
        phase = tlm::END_RESP;
        return tlm::TLM_UPDATED;
    }
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

    Owner& owner_;
    unsigned port_;
    bool knows_target_ = false;
};

}  // namespace heddle
