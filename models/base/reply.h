#pragma once

#include "heddle/models/base/transaction.h"

namespace heddle {

/// A target's first answer to a request.
struct Reply {
    Time at;        ///< Of the response, or Time::max() if that is still to come.
    Time taken_at;  ///< Time::max() while the request is held.

    /// Not taken yet: the initiator sends nothing more until accept() or respond().
    static Reply held() { return {Time::max(), Time::max()}; }
    /// Taken at `taken_at`; respond() follows.
    static Reply accepted(Time taken_at) { return {Time::max(), taken_at}; }
    /// Answered at `at`, and taken at once or at `taken_at`. The response status is set already.
    static Reply completed(Time at, Time taken_at = {}) { return {at, taken_at}; }

    bool is_held() const { return taken_at == Time::max(); }
    bool is_completed() const { return at != Time::max(); }
};

/// What a ResponsePort offers a RequestPort that is bound straight to it: BEGIN_REQ and its return value,
/// in absolute times. The outcome is that of nb_transport_fw(), which costs more.
class DirectTarget {
public:
    virtual Reply offer(Payload& payload, Time at) = 0;
    /// The next request will be for that address. A target with much state can have the host fetch the part
    /// that it will need, which takes 4% off a run on an H100. It changes no result.
    virtual void expect(Address address) const = 0;

protected:
    ~DirectTarget() = default;
};

}  // namespace heddle
