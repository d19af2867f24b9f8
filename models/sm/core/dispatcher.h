#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "heddle/models/sm/core/warp.h"
#include "heddle/models/sm/pipes/issue_port.h"

namespace heddle {

class AccessPlanner;
class IssueLinks;
class SharedMemory;

/// The pipes that an instruction can go to, and the warps of one sub-core whose next instruction is such.
struct alignas(host_line) Route {
    struct Choice {
        IssuePort* port = nullptr;
        const Cycles* until = nullptr;  ///< The part of the port's back-pressure that applies.
        IssuePort* joined = nullptr;    ///< A pipe whose groups the instruction takes too; see `joins_sp`.
        bool holds_joined = false;      ///< It keeps them for as long as its own; see `excludes_sp`.

        Cycles free_at() const {
            return joined == nullptr ? *until : later(*until, joined->all_groups_until());
        }
    };

    WarpSet warps;
    /// Of its first choice and its last, like the next. Unless it is `simple`, they are Cycles::max().
    std::array<const Cycles*, 2> until;
    std::array<ArithmeticPipe*, 2> direct_pipes;
    bool simple;                  ///< It has no other choice, and neither joins another pipe.
    std::vector<Choice> choices;  ///< The first that is free is taken.

    explicit Route(std::vector<Choice> all);

    Cycles free_at() const {
        if (simple) [[likely]] {
            return sooner(*until[0], *until[1]);
        }
        return first_free_choice();
    }
    bool is_busy(Cycles now) const {
        return *until[0] > now && *until[1] > now && (simple || first_free_choice() > now);
    }
    /// One of them must be free.
    const Choice& free_choice(Cycles now) const {
        const Choice* choice = choices.data();
        while (choice != &choices.back() && choice->free_at() > now) ++choice;
        return *choice;
    }

private:
    Cycles first_free_choice() const;
};

/// A sub-core's dispatch unit. It knows which pipes each warp's next instruction can go to, and from their
/// back-pressure when it can; and it sends the instruction.
class Dispatcher {
public:
    /// What the pipes have answered.
    struct Sent {
        Wait result;     ///< Unknown if a reply will bring it.
        Wait warp_wait;  ///< For its replays.
        unsigned replay_slots = 0;
        bool took_every_slot = false;  ///< No other sub-core may issue in this slot.
    };

    Dispatcher(const SmParams& params, IssueLinks& links, unsigned sub_core, AccessPlanner& planner,
               SharedMemory& shared_memory);

    /// A memory instruction's route depends on the spaces that it reaches. Until those are known, it is taken
    /// to need the load/store unit.
    RouteIndex route_before_execution(const DecodedOp& op) const;
    /// Nothing unless every pipe that the operation can go to promises its latency.
    std::optional<Cycles> fixed_latency(const DecodedOp& op) const;

    /// Sets the operation's `path`, and the times that go with it.
    void choose_path(DecodedOp& op) const;

    /// Files the warp under the route of its next instruction. Every warp slot is under one, at first the
    /// first.
    void route(Warp& warp) {
        const DecodedOp& op = *warp.op;
        RouteIndex route = op.route;
        if (op.memory == DecodedOp::Memory::access && warp.executed) {
            const AccessPlan* const plan = warp.record.plan(op.access);
            warp.access = plan != nullptr ? *plan : AccessPlan();
            route = plan == nullptr ? move_route : plan->bursts != 0 ? queue_route : shared_route_;
            if (route == queue_route) prefetch_now(&warp.record.bursts[plan->first_burst]);
        }
        if (route == warp.route) return;
        const unsigned number = warp.number;
        routes_[warp.route].warps.remove(number);
        routes_[route].warps.add(number);
        warp.route = route_of_warp_[number] = route;
    }

    /// Calls `visit(route, those of warps that are under it)` for each route that has some.
    template <class Visit>
    void for_each_route(WarpSet warps, Visit visit) const {
        while (warps.any()) {
            const Route& route = routes_[route_of_warp_[warps.lowest()]];
            visit(route, warps & route.warps);
            warps &= ~route.warps;
        }
    }
    const Route& route_of(const Warp& warp) const { return routes_[warp.route]; }
    /// Why a route that is not free holds its warps up.
    Stall stall_of(const Route& route) const;
    /// Those of `warps` whose pipe is free on that cycle.
    WarpSet with_free_pipe(WarpSet warps, Cycles now) const {
        // Looking at the commonest routes whether or not they have a warp saves the host a few branches.
        const Route &moves = routes_[move_route], &shared = routes_[load_store_route],
                    &queued = routes_[queue_route];
        const WarpSet others = warps & ~(moves.warps | shared.warps | queued.warps);
        if (moves.is_busy(now)) warps &= ~moves.warps;
        if (*shared.until[0] > now) warps &= ~shared.warps;
        if (*queued.until[0] > now) warps &= ~queued.warps;
        for_each_route(others, [&](const Route& route, WarpSet waiting) {
            if (route.is_busy(now)) warps = warps ^ waiting;
        });
        return warps;
    }
    /// The first cycle on which the pipe of one of `warps` is free, as far as is known.
    Cycles first_free_pipe(WarpSet warps) const {
        Cycles first = Cycles::max();
        for_each_route(warps, [&](const Route& route, WarpSet) { first = sooner(first, route.free_at()); });
        return first;
    }

    /// Sends the warp's next instruction, whose pipe must be free.
    Sent send(Warp& warp, Cycles now);
    /// The same for Path::pipe, while no probe is on.
    Sent send_to_pipe(const DecodedOp& op, Cycles now) {
        const Route& route = routes_[op.route];
        if (*route.until[0] <= now) [[likely]] {
            route.direct_pipes[0]->take_one_group(now, Cycles(op.holds[0]));
        } else {
            route.direct_pipes[1]->take_one_group(now, Cycles(op.holds[1]));
        }
        return {{now + Cycles(op.latency), Stall::dependency}, {}, op.bank_slots};
    }
    /// The same for Path::banks, if the access has turned out to reach only shared memory.
    Sent send_to_banks(Warp& warp, Cycles now);

    /// The commonest routes come first: that of moves and most arithmetic, and those to the load/store unit,
    /// without and with a place in its queue.
    static constexpr RouteIndex move_route = 0, load_store_route = 1, queue_route = 2;

private:
    void add_route(BitSet<unsigned> rows, IssueLinks& links, unsigned sub_core);
    void attach_access(Warp& warp, Issue& instruction);
    void cross_lanes(const Warp& warp, Sent& sent) const;

    std::vector<Route> routes_;
    IssuePort& load_store_;
    const RouteIndex shared_route_;
    const std::uint8_t sub_core_;
    const bool replays_take_slots_, sp_is_shared_, gives_lanes_, regroups_;
    SharedMemory& shared_memory_;
    const Cycles interval_, crossbar_latency_;
    AccessPlanner& planner_;
    std::array<RouteIndex, WarpSet::capacity> route_of_warp_{};  // Copies, which lie together.
    std::array<RouteIndex, isa::op_class_count> route_of_class_{};
};

}  // namespace heddle
