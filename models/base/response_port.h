#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <tlm>
#include <utility>
#include <vector>

#include "heddle/models/base/kernel_time.h"
#include "heddle/models/base/reply.h"
#include "heddle/models/base/ring.h"

namespace heddle {

/// A base-protocol target socket that may be left unbound.
using TargetSocket =
    tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

/// The part of ResponsePort that does not depend on its owner.
class ResponsePortBase : public DirectTarget, public tlm::tlm_fw_transport_if<> {
protected:
    // These come first, so that a request touches one line of the host's cache.
    bool in_request_ = false;  // The standard forbids a backward call from inside a forward one.
    bool busy_ = false;        // The response exclusion rule forbids another response now.
    const unsigned port_;
    void* const owner_;

public:
    TargetSocket socket;

    /// Takes the held request at `at`. Not to be called from on_request(), which has Reply for that.
    void accept(Time at) {
        if (held_ == nullptr) return;  // It has had its response.
        Payload& payload = *std::exchange(held_, nullptr);
        tlm::tlm_phase phase = tlm::END_REQ;
        sc_core::sc_time delay = delay_to(at);
        socket->nb_transport_bw(payload, phase, delay);
    }

    /// Responds at `at`, or as soon after as the initiator allows. The response status is set already.
    /// The payload may be gone on return. Responding to a held request takes it, at that same time.
    void respond(Payload& payload, Time at) {
        if (in_request_ || busy_) [[unlikely]] {
            postpone(payload, at);
        } else {
            begin_response(payload, at);
        }
    }

    /// For Component::describe_waits(): names the initiator, if it has left a response open.
    void describe_waits(std::vector<std::string>& waits) const;

protected:
    ResponsePortBase(const char* name, void* owner, unsigned port);
    ~ResponsePortBase() override;

    void postpone(Payload& payload, Time at);
    tlm::tlm_sync_enum on_other_phase(const tlm::tlm_phase& phase, const sc_core::sc_time& delay);

    Payload* held_ = nullptr;
    Time free_at_;  // When the initiator ended the last response that it lingered over.

private:
    struct Response {
        Payload* payload;
        Time at;
    };

    static sc_core::sc_time delay_to(Time at) { return delay_until(std::max(at, kernel_time())); }

    void begin_response(Payload& payload, Time at) {
        if (held_ == &payload) held_ = nullptr;
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        const sc_core::sc_time sent = delay_to(std::max(at, free_at_));
        sc_core::sc_time delay = sent;
        if (socket->nb_transport_bw(payload, phase, delay) == tlm::TLM_ACCEPTED) [[unlikely]] {
            open_ = &payload;
            busy_ = true;
        } else if (delay != sent) [[unlikely]] {
            free_at_ = time_after(delay);
        }
    }
    void resume_soon();
    bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;

    Payload* open_ = nullptr;
    Ring<Response> postponed_;
    std::unique_ptr<sc_core::sc_event> resume_;  // With its process, made when first needed.
};

/// The target's end of a memory socket. It follows every path that the base protocol allows an initiator,
/// and keeps the exclusion rules on its owner's behalf. `Owner` has:
///
///     Reply on_request(unsigned port, Payload& payload, Time at);
///     Time on_blocking(unsigned port, Payload& payload, Time at);  // b_transport: when it is done
///     unsigned on_debug(unsigned port, Payload& payload);          // transport_dbg: the bytes moved
///     void expect(Address address) const;                          // if it likes; see DirectTarget
template <class Owner>
class ResponsePort final : public ResponsePortBase {
public:
    ResponsePort(const char* name, Owner& owner, unsigned port = 0) : ResponsePortBase(name, &owner, port) {}

private:
    Owner& owner() const { return *static_cast<Owner*>(owner_); }

    Reply offer(Payload& payload, Time at) override {
        in_request_ = true;
        const Reply reply = owner().on_request(port_, payload, at);
        in_request_ = false;
        if (reply.is_completed()) {
            if (!busy_) return reply;
            postpone(payload, later(reply.at, reply.taken_at));
        } else if (reply.is_held()) {
            held_ = &payload;
        }
        return Reply::accepted(later(at, reply.taken_at));
    }

    void expect([[maybe_unused]] Address address) const override {
        if constexpr (requires { owner().expect(address); }) owner().expect(address);
    }

    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override {
        if (phase != tlm::BEGIN_REQ) return on_other_phase(phase, delay);
        const Time at = time_after(delay);
        const Reply reply = offer(payload, at);
        if (reply.is_held()) return tlm::TLM_ACCEPTED;
        if (reply.is_completed()) {
            // An outside initiator can learn of a stall only from END_REQ.
            const AccessInfo* const info = access_info(payload);
            if (info != nullptr || reply.taken_at <= at) {
                if (info != nullptr) info->taken_at = reply.taken_at;
                delay = delay_until(later(reply.at, free_at_));
                return tlm::TLM_COMPLETED;
            }
            postpone(payload, later(reply.at, reply.taken_at));
        }
        delay = delay_until(reply.taken_at);
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }

    void b_transport(Payload& payload, sc_core::sc_time& delay) override {
        // The owner may pass the call on to a target that waits.
        const Time done = owner().on_blocking(port_, payload, time_after(delay));
        delay = delay_until(std::max(done, kernel_time()));
    }
    unsigned transport_dbg(Payload& payload) override { return owner().on_debug(port_, payload); }
};

}  // namespace heddle
