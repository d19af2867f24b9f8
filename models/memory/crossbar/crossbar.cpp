#include "heddle/models/memory/crossbar/crossbar.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "heddle/models/memory/sectors.h"

namespace heddle {
namespace {

unsigned port_count(const std::vector<unsigned>& port_of_input) {
    return port_of_input.empty() ? 0 : 1 + *std::max_element(port_of_input.begin(), port_of_input.end());
}

}  // namespace

Crossbar::Crossbar(const sc_core::sc_module_name& name, const CrossbarParams& params, const TlbParams& tlb,
                   const AddressMap& map, const std::vector<unsigned>& port_of_input, unsigned clusters,
                   ClockDomain& wake_clock, std::span<std::byte> store,
                   const std::optional<EventSource>& events)
    : Component(name, "crossbar"),
      Wakeable(wake_clock),
      own_bus_(events ? nullptr : std::make_unique<EventBus>(wake_clock.frequency())),
      events_(events ? *events : EventSource(*own_bus_)),
      tlb_("tlb", tlb, params.clock, port_count(port_of_input)),
      store_(store),
      map_(map),
      ideal_(params.ideal),
      byte_masks_(params.byte_masks),
      translates_copies_(tlb.copies),
      turn_(params.input_buffer.count()),
      merged_reads_limit_(params.merge_reads) {
    const Clock own(params.clock);
    const auto flit_time = [&](Bytes width, double efficiency) {
        return ideal_ ? Time{} : sector_time(own, width, efficiency);
    };
    latency_ = ideal_ ? Time{} : own.time_of(params.latency);
    write_flit_time_ = flit_time(params.write_width, params.efficiency);
    input_buffer_ = own.time_of(params.input_buffer);
    for (unsigned n = 0; n < port_count(port_of_input); ++n) {
        const Bytes width = n < clusters ? params.cluster_width : params.channel_width * map.channels();
        const Bytes request_width =
            n < clusters && params.request_width != 0_B ? params.request_width : width;
        ports_.emplace_back(flit_time(width, 1), flit_time(request_width, 1)).group = n % params.merge_groups;
    }
    for (unsigned number = 0; number < port_of_input.size(); ++number) {
        const std::string socket = "input" + std::to_string(number);
        inputs_.emplace_back(new Input{.port = ports_[port_of_input[number]],
                                       .port_number = port_of_input[number],
                                       .end = {socket.c_str(), *this, number}});
    }
    for (unsigned number = 0; number <= map.channels(); ++number) {
        const std::string socket =
            number == map.channels() ? "to_host" : "to_channel" + std::to_string(number);
        outputs_.push_back(std::make_unique<Output>(socket.c_str(), *this, number,
                                                    flit_time(params.channel_width, params.efficiency),
                                                    params.output_queue));
        if (merged_reads_limit_ > 1 && !ideal_ && number != map.channels()) outputs_.back()->merger.emplace();
    }
    host_ = outputs_.back().get();

    const auto count = [&](const std::string& link_name, const char* kind, const CrossbarLink& link) {
        link_counters_.push_back(std::make_unique<LinkCounters>(link_name.c_str(), kind, link));
    };
    for (unsigned n = 0; n < std::min<std::size_t>(clusters, ports_.size()); ++n) {
        count("port" + std::to_string(n), "crossbar_port", ports_[n]);
    }
    for (unsigned n = 0; n < map.channels(); ++n) {
        count("channel" + std::to_string(n), "crossbar_channel", *outputs_[n]);
    }
}

[[gnu::flatten]] Reply Crossbar::on_request(unsigned number, Payload& payload, Time at) {
    const Request request{inputs_[number].get(), &payload, store_.admit(payload), at};
    if (request.info == nullptr) [[unlikely]] {
        return Reply::completed(at + 2 * latency_);
    }
    if (request.info->issuer.request == 0 && !request.info->from_outside) [[unlikely]] {
        request.info->issuer.request = events_.new_request();
    }
    const Time now = kernel_time();
    if (!may_go(request, now)) [[unlikely]] {
        return hold(request);
    }
    const Time answer = dispatch(request, now), taken = request.input->busy_until;
    stalls_ += taken > at ? 1 : 0;
    return {answer, taken};
}

[[gnu::noinline]] Reply Crossbar::hold(Request request) {
    ++stalls_;
    held_.push_back(request);
    plan_wake(request);
    return Reply::held();
}

/// A request that is sent before the one ahead of it has been taken waits until that is near.
bool Crossbar::may_go(const Request& request, Time now) const {
    return request.input->port.blocked == 0 && request.input->busy_until <= now + input_buffer_;
}

void Crossbar::plan_wake(const Request& request) {
    const Time taken = request.input->busy_until;
    if (request.input->port.blocked == 0) wake_between(earlier_by(taken, input_buffer_), taken);
}

void Crossbar::wake() {
    while (!freed_outputs_.empty()) {
        const unsigned number = freed_outputs_.back();
        freed_outputs_.pop_back();
        drain(number);
    }

    // Accepting a request may bring the next one in, which must queue behind those that go on waiting.
    const Time now = kernel_time();
    trying_.swap(held_);
    std::size_t kept = 0;
    for (Request request : trying_) {
        if (!may_go(request, now)) {
            trying_[kept++] = request;
            continue;
        }
        request.at = later(request.at, now);
        const Time answer = dispatch(request, now), taken = request.input->busy_until;
        request.input->end.accept(taken);
        if (answer != Time::max()) request.input->end.respond(*request.payload, later(answer, taken));
    }
    held_.insert(held_.begin(), trying_.begin(), trying_.begin() + kept);
    trying_.clear();
    for (const Request& request : held_) plan_wake(request);
}

/// Sends the packets that wait for an output, while its target takes them.
void Crossbar::drain(unsigned number) {
    Output& output = *outputs_[number];
    while (!output.waiting.empty() && !output.end.held()) {
        const Output::Packet packet = output.waiting.front();
        output.waiting.pop();
        if (!ideal_ && output.full()) {
            Port& port = *output.waiting[output.depth - 1].port;
            --port.blocked;
            port.free = later(port.free, earlier_by(output.end.free_at(), latency_));
        }
        const Time answer = output.send(*packet.payload, later(packet.arrival, kernel_time()));
        if (answer != Time::max()) on_response(number, *packet.payload, answer);
    }
}

void Crossbar::on_accepted(unsigned number, Time /*at*/) {
    if (outputs_[number]->waiting.empty()) return;
    freed_outputs_.push_back(number);
    wake_now();
}

/// Loosely timed: an unloaded round trip to the first byte's slice, and the time that the port needs.
Time Crossbar::on_blocking(unsigned number, Payload& payload, Time at) {
    if (store_.admit(payload) == nullptr) return at + 2 * latency_;
    const Address address = payload.get_address();
    const unsigned length = extent_of(payload);
    const AddressMap::Place place = place_of(address);
    const unsigned first_part = std::min<unsigned>(length, sector_bytes - address % sector_bytes);
    Transaction& packet = pool_.take(payload.get_command(), place.address, first_part);
    sc_core::sc_time delay = delay_until(at + latency_);
    outputs_[place.channel]->end.socket->b_transport(packet, delay);
    payload.set_response_status(packet.get_response_status());
    packet.release();
    return time_after(delay) + latency_ + inputs_[number]->port.flit_time * sectors_in(address, length);
}

void Crossbar::declare_counters(Counters& counters) const {
    const auto reads_ahead = [](const Output& output) { return output.responses.ahead(sector_bytes); };
    const auto writes_ahead = [](const Output& output) { return output.write_bytes.ahead(); };
    const auto on_all_outputs = [this](auto ahead) {
        return [this, ahead] {
            Counter sum = 0;
            for (const auto& output : outputs_) sum += ahead(*output);
            return sum;
        };
    };
    counters.add("packets", packets_, "packets", "Requests carried, one for each slice that they reach");
    counters.add("read_bytes", read_bytes_, "bytes", "Flits carried back for loads, fills and atomics",
                 on_all_outputs(reads_ahead));
    counters.add("write_bytes", write_bytes_, "bytes", "Sectors carried for stores and write-backs",
                 on_all_outputs(writes_ahead));
    counters.add("host_bytes", host_bytes_, "bytes",
                 "The part of both that was for memory across the PCIe link",
                 [this, reads_ahead, writes_ahead] { return reads_ahead(*host_) + writes_ahead(*host_); });
    counters.add("merged_reads", merged_reads_, "requests",
                 "Reads that shared the response to an earlier one");
    counters.add("stalls", stalls_, "requests", "Requests held back because their port was busy or blocked");
}

void Crossbar::declare_probes(Probes& probes) {
    probed_ = true;
    const auto add = [&](const std::string& link_name, CrossbarLink& link) {
        probes.add(link_name + ".request", link.request_probe, 1, "Carrying a request");
        probes.add(link_name + ".response", link.response_probe, 4, "Responses being carried");
    };
    for (unsigned n = 0; n < ports_.size(); ++n) add("port" + std::to_string(n), ports_[n]);
    for (unsigned n = 0; n < map_.channels(); ++n) add("channel" + std::to_string(n), *outputs_[n]);
    add("host", *host_);
}

void Crossbar::describe_waits(std::vector<std::string>& waits) const {
    for (const auto& input : inputs_) input->end.describe_waits(waits);
    for (const auto& output : outputs_) output->end.describe_waits(waits);
    if (held_.empty()) return;
    waits.push_back(
        fmt::format("{} holds back {} of its inputs behind a full output queue", name(), held_.size()));
}

}  // namespace heddle
