#pragma once

#include <cstdint>

#include "heddle/models/base/clock_domain.h"
#include "heddle/models/base/message_socket.h"
#include "heddle/models/base/registry.h"
#include "heddle/models/isa/machine_code.h"
#include "heddle/models/sm/coalescing_rule.h"

// The issue link, from an SM's warp schedulers to one of its pipes, and the modules that can be bound to it.
namespace heddle {

/// What is known of a machine instruction before it runs.
struct Operation {
    const isa::MachineOp* machine = nullptr;  ///< Has its registers, and the PTX instruction that it is from.
    std::uint32_t pc = 0;                     ///< Its number in the kernel's machine code.
    isa::OpClass op_class = isa::OpClass::logic;
    bool has_result = false;
    std::uint8_t passes = 1;   ///< It holds its pipe so many times as long as its class does.
    bool evict_first = false;  ///< Its accesses carry that hint.
};

/// What the timing of one memory instruction needs to know. It is worked out from the addresses when the
/// instruction's values are computed.
struct AccessPlan {
    std::uint32_t visit = 0;        ///< Which run of its segment this is for; see SegmentRecord.
    std::uint32_t first_burst = 0;  ///< Among its segment's.
    std::uint16_t bursts = 0;       ///< Transactions to the caches.
    std::uint16_t passes = 0;       ///< Over shared memory.
    std::uint8_t conflicts = 0;     ///< Those of the passes that lengthen the latency.
    std::uint8_t retries = 0;       ///< Further turns of a shared atomic's lock loop.
    isa::Access::Space space = isa::Access::Space::global;  ///< Of the bursts.
    bool writes : 1 = false;
    bool bypass_l1 : 1 = false;
};

/// The cycles until which a pipe takes no further instruction. Cycles::max() means until further notice.
struct BackPressure {
    Cycles until;
    Cycles all_groups_until;  ///< For an instruction that takes all of its groups of lanes.
    Cycles queue_until;       ///< For one that needs room in the load/store queue.
    bool replaying = false;   ///< What holds it is a conflicting or uncoalesced access.
};

/// One warp instruction on its way to a pipe.
///
/// The target sets `back_pressure` in every answer. If it knows when the result comes, it sets `result_at`
/// and completes the transaction. If not, it accepts it, and later sends back its `op` and `warp`, with
/// `result_at`. To change the back-pressure between answers, it sends back an Issue with no `op`.
///
/// `at` may lie ahead of the kernel's time, by up to the run-ahead window. So a module delays an instruction
/// by passing it on at once with a later `at`, and what it sends back cannot take effect in slots already
/// run.
struct Issue {
    const Operation* op = nullptr;  ///< Valid until the instruction has had its result.
    Cycles at;
    std::uint16_t warp = 0;  ///< Its slot in the SM.
    std::uint8_t sub_core = 0;
    /// The instruction runs in another pipe, and only takes this one's lanes: see `sm.dp.joins_sp`.
    bool takes_all_groups = false;
    LaneMask lanes;                      ///< Those that are active. Set only if a module is bound in the SM.
    const AccessPlan* access = nullptr;  ///< Null unless it reaches memory. Valid during the call only.
    const Burst* bursts = nullptr;       ///< As many as `access` says, and as long valid.
    Cycles least_hold;                   ///< An access to shared memory keeps the pipe at least this long.

    Cycles result_at;      ///< When a dependent instruction may issue. A target only makes it later.
    Cycles warp_free_at;   ///< Before which the warp cannot go on, if that is later than usual.
    unsigned replays = 0;  ///< Further passes, each of which may cost an issue slot.
    BackPressure back_pressure;
};

/// The two ends of an issue link. A MessageInitiator and a MessageTarget of Issue are the easy way to have
/// them.
using IssueInitiatorSocket =
    tlm::tlm_base_initiator_socket<32, MessageForward<Issue>, MessageBackward<Issue>>;
using IssueTargetSocket = tlm::tlm_base_target_socket<32, MessageForward<Issue>, MessageBackward<Issue>>;

/// A whole pipe, or a module between the schedulers and Heddle's pipe: the key `module` of each pipe. It is
/// constructed inside a SystemC module of its own, so it may have sockets, processes and modules.
class IssueModule : public PolicyBase {
public:
    static constexpr const char* family = "issue module";

    struct Context {
        const char* pipe;  ///< "sp", "lsu", or the name of a row of `sm.pipes`.
        unsigned sm;
        unsigned warp_size;
        ClockDomain& clock;  ///< The shader clock.
    };

    /// Where instructions arrive.
    virtual IssueTargetSocket& from_scheduler() = 0;
    /// Where they go on to Heddle's pipe. A module that is the whole pipe has none.
    virtual IssueInitiatorSocket* to_pipe() { return nullptr; }
};

}  // namespace heddle
