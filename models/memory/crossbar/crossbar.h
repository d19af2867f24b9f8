#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "heddle/models/base/component.h"
#include "heddle/models/base/response_port.h"
#include "heddle/models/base/slots.h"
#include "heddle/models/memory/address_map.h"
#include "heddle/models/memory/backing_store.h"
#include "heddle/models/memory/crossbar/links.h"
#include "heddle/models/memory/crossbar/tlb.h"
#include "heddle/models/memory/event_source.h"
#include "heddle/models/memory/wakeable.h"

namespace heddle {

/// Joins a GPU's initiators to its L2 slices and to the host. dispatch() and carry_request() give its steps.
///
/// Inputs share ports: a cluster of SMs has one. Each port and each output carries requests one way and
/// responses the other, in flits of 32 bytes, and a packet arrives `latency` after both have carried it. A
/// read request is one flit, and a write's acknowledgement takes none. A request that spans slices becomes
/// one packet for each, with that slice's own address; the host's addresses stay as they are.
///
/// A packet for an output whose queue is full blocks its port, and so whatever is behind it. A port with more
/// than `input_buffer` of work pushes back. An input keeps its turn for as many packets as that buffer has
/// clocks, while they are for one output, so that they reach the DRAM together.
///
/// Packets go to their outputs at once, in the order of the calls. What a packet would have waited beyond
/// that, for its port, for its own start or for the TLB, delays its response instead. Only one turn of
/// each input gets ahead of its time in this way.
class Crossbar final : public Component, private Wakeable {
public:
    /// Each of `map`'s channels is a slice. Input n is on port `port_of_input[n]`. The first `clusters` ports
    /// are the SMs'; the others are as wide as all the slices together. `wake_clock` only schedules its work.
    Crossbar(const sc_core::sc_module_name& name, const CrossbarParams& params, const TlbParams& tlb,
             const AddressMap& map, const std::vector<unsigned>& port_of_input, unsigned clusters,
             ClockDomain& wake_clock, std::span<std::byte> store = {},
             const std::optional<EventSource>& events = {});

    TargetSocket& input(unsigned number) { return inputs_.at(number)->end.socket; }
    tlm::tlm_initiator_socket<>& to_slice(unsigned number) { return outputs_.at(number)->end.socket; }
    tlm::tlm_initiator_socket<>& to_host() { return host_->end.socket; }

    void declare_counters(Counters& counters) const override;
    void declare_probes(Probes& probes) override;
    void describe_waits(std::vector<std::string>& waits) const override;

private:
    friend class ResponsePort<Crossbar>;
    friend class RequestPort<Crossbar>;
    using Index = std::uint32_t;
    using Port = CrossbarPort;
    using Output = CrossbarOutput;

    struct Input {
        Port& port;
        unsigned port_number;
        unsigned last_output = 0, turn_left = 0;
        Time busy_until{};  // When its last request was taken.
        ResponsePort<Crossbar> end;
    };
    struct Request {
        Input* input;
        Payload* payload;
        const AccessInfo* info;
        Time at;
    };
    /// A request, until all of its packets are answered. A packet's AccessInfo::route names it.
    struct Route {
        Payload* payload;
        Input* input;
        unsigned waits;
        Time done, translation;
        Time lateness{};  // By how much its packets reached their outputs too soon.
        // If the payload is its own packet. Any other packet has its response's flits in its tag.
        unsigned response_flits = 0;
        std::uint32_t route = 0;  // As it came, like the next.
        CacheTag cache_tag{};
    };
    /// What became of a packet.
    struct Sent {
        Time answer;  // Time::max() if it is still to come.
        Time lateness;
        unsigned response_flits;
    };

    // crossbar.cpp: who may go, and the other calls of the sockets.
    Reply on_request(unsigned number, Payload& payload, Time at);
    Reply hold(Request request);
    bool may_go(const Request& request, Time now) const;
    void plan_wake(const Request& request);
    void on_accepted(unsigned number, Time at);
    void wake() override;
    void drain(unsigned number);
    Time on_blocking(unsigned number, Payload& payload, Time at);
    unsigned on_debug(unsigned /*number*/, Payload& payload) { return store_.debug(payload); }

    // crossbar_packets.cpp: a request's way out and back.
    Time dispatch(const Request& request, Time now);
    Time forward(const Request& request, Time now, AddressMap::Place place, Time translation);
    Time join(const Request& request, Time now, Output& output, const ReadMerger::Read& read,
              Time translation);
    Time send_copies(Request request, Time now, Time translation);
    void send_copy(const Request& request, Time now, Index route, AddressMap::Place place, unsigned length,
                   bool whole);
    Sent carry_request(const Request& request, Time now, Output& output, Payload& packet,
                       const AccessInfo& info);
    void on_response(unsigned number, Payload& payload, Time at);
    void take_answer(Output& output, Payload& packet, Time at);
    Time carry_response(Output& output, Port& port, Time at, unsigned flits);
    void show_translation(Request request, Time translation) const;
    void show_packet(Request request, const Output& output, const Payload& packet, Time start,
                     Time service) const;
    void show_answer(const Output& output, const AccessInfo& info, Time at) const {
        if (events_.followed()) [[unlikely]] {
            events_.show_answer(info.issuer, &output == host_ ? Visit::Level::host : Visit::Level::l2, at);
        }
    }
    AddressMap::Place place_of(Address address) const {
        return address >= host_window ? AddressMap::Place{map_.channels(), address} : map_.locate(address);
    }

    std::unique_ptr<EventBus> own_bus_;  // Only if it was given no events.
    EventSource events_;
    Tlb tlb_;
    BackingStore store_;
    AddressMap map_;
    bool ideal_, byte_masks_, translates_copies_, probed_ = false;
    unsigned turn_;
    std::uint16_t merged_reads_limit_;
    Time latency_, input_buffer_, write_flit_time_;
    std::vector<Port> ports_;
    std::vector<std::unique_ptr<Input>> inputs_;
    std::vector<std::unique_ptr<Output>> outputs_;  // The slices', then the host's.
    Output* host_ = nullptr;
    std::vector<std::unique_ptr<LinkCounters>> link_counters_;
    std::vector<Request> held_, trying_;  // Oldest first.
    std::vector<unsigned> freed_outputs_;
    Slots<Route> routes_;
    TransactionPool pool_;

    Counter packets_ = 0, read_bytes_ = 0, write_bytes_ = 0, host_bytes_ = 0, stalls_ = 0, merged_reads_ = 0;
};

}  // namespace heddle
