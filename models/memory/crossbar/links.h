#pragma once

#include <optional>
#include <vector>

#include "heddle/models/base/booked_counter.h"
#include "heddle/models/base/component.h"
#include "heddle/models/base/request_port.h"
#include "heddle/models/base/ring.h"
#include "heddle/models/memory/crossbar/flit_calendar.h"
#include "heddle/models/memory/crossbar/read_merger.h"
#include "heddle/models/memory/level_probe.h"

// The two sides of a Crossbar.
namespace heddle {

class Crossbar;

/// The wires of a port or an output: requests one way, in order, and responses the other.
struct CrossbarLink {
    explicit CrossbarLink(Time flit) : flit_time(flit), responses(later(flit, 1_ps)) {}

    Time flit_time;
    Time free;  ///< For the next request.
    FlitCalendar responses;
    Counter request_time = 0, response_flits = 0;
    LevelProbe request_probe, response_probe;
};

/// Publishes the counters of one link, which are not the whole crossbar's.
class LinkCounters final : public Component {
public:
    LinkCounters(const sc_core::sc_module_name& name, const char* kind, const CrossbarLink& link)
        : Component(name, kind), link_(link) {}

    void declare_counters(Counters& counters) const override {
        counters.add("request_time", link_.request_time, "ps", "Time that its requests take on the wires");
        counters.add("response_flits", link_.response_flits, "flits", "Flits of responses carried",
                     [this] { return link_.responses.ahead(1); });
    }

private:
    const CrossbarLink& link_;
};

/// What the inputs of one cluster of SMs share.
struct CrossbarPort : CrossbarLink {
    CrossbarPort(Time response_flit, Time request_flit)
        : CrossbarLink(response_flit), request_flit_time(request_flit) {}

    Time request_flit_time;
    std::uint16_t group = 0;  ///< Of ports whose reads may be merged.
    unsigned blocked = 0;     ///< Its packets that wait for room at an output.
};

/// The way to one L2 slice or to the host, with its queue of `depth` packets.
struct CrossbarOutput : CrossbarLink {
    struct Packet {
        Payload* payload;
        Time arrival;
        CrossbarPort* port;
    };

    CrossbarOutput(const char* name, Crossbar& owner, unsigned position, Time flit, unsigned queue)
        : CrossbarLink(flit), number(position), depth(queue), departures(queue), end(name, owner, position) {}

    bool full() const { return waiting.size() >= depth; }
    /// When the packet a whole queue ahead of the next one leaves. The queue must not be full.
    Time room_at() const {
        const std::size_t ahead = oldest + waiting.size();
        return departures[ahead < depth ? ahead : ahead - depth];
    }
    /// Returns the time of the answer if the target gave it at once, and otherwise Time::max().
    Time send(Payload& packet, Time at) {
        const Time answer = end.send(packet, at);
        departures[oldest] = later(at, end.free_at());
        oldest = oldest + 1 == depth ? 0 : oldest + 1;
        return answer;
    }

    unsigned number, depth, oldest = 0;
    std::vector<Time> departures;  ///< Of the last packets sent, oldest at `oldest`.
    Ring<Packet> waiting;          ///< While the target holds one back.
    std::optional<ReadMerger> merger;
    BookedCounter write_bytes;
    RequestPort<Crossbar> end;
};

}  // namespace heddle
