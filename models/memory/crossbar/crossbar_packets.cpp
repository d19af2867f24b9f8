// A request's way through a Crossbar, and its response's way back.
#include <algorithm>
#include <utility>

#include "heddle/models/memory/crossbar/crossbar.h"
#include "heddle/models/memory/sectors.h"

namespace heddle {
namespace {

[[gnu::noinline]] void show_use(LevelProbe& probe, Time end, Time length) {
    probe.add(earlier_by(end, length), 1);
    probe.add(end, -1);
}

}  // namespace

/// Sends a request's packets. Returns the time of its response, or Time::max() if that is not known yet.
Time Crossbar::dispatch(const Request& request, Time now) {
    Input& input = *request.input;

    // 1. Translate its address.
    const Address address = request.payload->get_address();
    const bool for_host = address >= host_window;
    const bool translated = !for_host && (translates_copies_ || request.info->traffic != Traffic::copy);
    const Time translation = translated ? tlb_.delay(input.port_number, address, request.at) : Time{};
    if (translation != Time{} && events_.followed()) [[unlikely]] {
        show_translation(request, translation);
    }

    // 2. Send a packet to each output that it reaches.
    bool keeps_turn = false;
    Time answer;
    if (for_host || map_.in_one_piece(address, extent_of(*request.payload))) [[likely]] {
        const AddressMap::Place place = place_of(address);
        keeps_turn = input.last_output == place.channel && input.turn_left != 0;
        input.last_output = place.channel;
        answer = request.info->from_outside ? send_copies(request, now, translation)
                                            : forward(request, now, place, translation);
    } else {
        answer = send_copies(request, now, translation);
    }

    // 3. Within its turn, the input goes on at once. Otherwise it waits for room in the port's buffer.
    if (keeps_turn) {
        --input.turn_left;
        input.busy_until = request.at;
    } else {
        input.turn_left = turn_ - 1;
        input.busy_until = later(request.at, earlier_by(input.port.free, input_buffer_));
    }
    return answer;
}

/// One of Heddle's own requests that stays in one piece is its own packet.
Time Crossbar::forward(const Request& request, Time now, AddressMap::Place place, Time translation) {
    Payload& payload = *request.payload;
    const AccessInfo& info = *request.info;
    Output& output = *outputs_[place.channel];
    const bool may_merge = output.merger && payload.is_read() && info.atomic_lanes == 0;
    std::uint32_t sectors = 0;
    if (may_merge) {
        const unsigned count = sectors_in(place.address, extent_of(payload));
        sectors = count < 32 ? info.used_sectors & ((1U << count) - 1) : AccessInfo::every_sector;
        const Port& port = request.input->port;
        const Time arrival = later(request.at, port.free) + latency_;
        if (const ReadMerger::Read* read = output.merger->join(place.address, sectors, port.group, arrival))
            return join(request, now, output, *read, translation);
    }
    const CacheTag cache_tag = std::exchange(info.cache_tag, {});
    payload.set_address(place.address);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    const Sent sent = carry_request(request, now, output, payload, info);
    if (sent.answer == Time::max()) {
        info.route = routes_.add({&payload, request.input, 1, request.at, translation, sent.lateness,
                                  sent.response_flits, info.route, cache_tag});
        return Time::max();
    }
    info.cache_tag = cache_tag;
    show_answer(output, info, sent.answer);
    Port& port = request.input->port;
    const Time ready = sent.answer + translation + sent.lateness;
    const Time answer = carry_response(output, port, ready, sent.response_flits);
    if (may_merge) {
        const std::uint16_t room = merged_reads_limit_ - 1;
        output.merger->add({place.address, ready, sectors, port.group, room});
    }
    return later(request.at, answer);
}

/// A read that shares an earlier one's response takes only its own port, each way.
[[gnu::noinline]] Time Crossbar::join(const Request& request, Time now, Output& output,
                                      const ReadMerger::Read& read, Time translation) {
    Payload& payload = *request.payload;
    Port& port = request.input->port;
    const Time start = later(sooner(request.at, now + input_buffer_), port.free);
    port.free = start + port.request_flit_time;
    port.request_time += port.request_flit_time.count();
    ++merged_reads_;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);

    const unsigned flits = used_sector_count(read.address, extent_of(payload), request.info->used_sectors);
    const Time ready = later(read.ready, later(port.free, request.at) + latency_ + translation);
    port.response_flits += flits;
    const Time off_port = port.responses.book(ready, flits);
    if (probed_) {
        show_use(port.request_probe, port.free, port.request_flit_time);
        show_use(port.response_probe, off_port, port.flit_time * flits);
    }
    if (events_.followed()) {
        show_packet(request, output, payload, start,
                    port.request_flit_time + port.flit_time * flits + 2 * latency_);
        show_answer(output, *request.info, ready);
    }
    return off_port + latency_;
}

[[gnu::noinline]] Time Crossbar::send_copies(Request request, Time now, Time translation) {
    const Address address = request.payload->get_address(), length = extent_of(*request.payload);
    // The first count is this function's own, so that no answer goes out before every packet has.
    const Index index = routes_.add({request.payload, request.input, 1, request.at, translation});
    if (address >= host_window || map_.in_one_piece(address, length)) {
        send_copy(request, now, index, place_of(address), length, true);
    } else {
        for (Address done = 0; done < length; done += TransactionPool::max_length) {
            map_.split(address + done, std::min<Address>(length - done, TransactionPool::max_length),
                       [&](AddressMap::Place place, unsigned part) {
                           send_copy(request, now, index, place, part, false);
                       });
        }
    }
    Route& route = routes_[index];
    if (--route.waits != 0) return Time::max();
    routes_.remove(index);
    return route.done;
}

[[gnu::flatten]] void Crossbar::send_copy(const Request& request, Time now, Index index,
                                          AddressMap::Place place, unsigned length, bool whole) {
    Transaction& packet = pool_.take(request.payload->get_command(), place.address, length);
    const AccessInfo& info = *request.info;
    packet.info.issuer = info.issuer;
    packet.info.traffic = info.traffic;
    packet.info.evict_first = info.evict_first;
    packet.info.atomic_lanes = info.atomic_lanes;
    packet.info.atomic_depth = info.atomic_depth;
    packet.info.real_atomic = info.real_atomic;
    packet.info.route = index;
    if (whole) {
        packet.info.used_sectors = info.used_sectors;
        packet.info.partial_sectors = info.partial_sectors;
    }
    Output& output = *outputs_[place.channel];
    const Sent sent = carry_request(request, now, output, packet, packet.info);
    packet.tag = sent.response_flits;
    Route& route = routes_[index];
    ++route.waits;
    route.lateness = later(route.lateness, sent.lateness);
    if (sent.answer != Time::max()) take_answer(output, packet, sent.answer);
}

/// Books the wires for a packet, and sends it or queues it.
Crossbar::Sent Crossbar::carry_request(const Request& request, Time now, Output& output, Payload& packet,
                                       const AccessInfo& info) {
    // 1. Count its flits. An atomic carries a 4-byte operand for each lane, and brings a result back.
    const unsigned sectors = used_sector_count(packet.get_address(), extent_of(packet), info.used_sectors);
    const bool write = packet.is_write();
    const unsigned operand_flits = divide_up(info.atomic_lanes, sector_bytes / 4);
    const unsigned flits = std::max(write ? sectors : operand_flits, 1U);
    const unsigned response_flits = write ? 0 : std::max(sectors, operand_flits);
    ++packets_;

    // 2. It starts when its port is free and its output's queue has room. A full queue blocks the port.
    Port& port = request.input->port;
    const Time offered = sooner(request.at, now + input_buffer_);
    Time start = later(offered, port.free);
    if (!ideal_) {
        if (output.full()) [[unlikely]] {
            ++port.blocked;
        } else {
            start = later(start, earlier_by(output.room_at(), latency_));
        }
    }

    // 3. Book the port and the output.
    const unsigned mask_flits = byte_masks_ && write && info.partial_sectors != 0 ? 1 : 0;
    const Time on_port = port.request_flit_time * (flits + mask_flits);
    const Time on_output = (write ? write_flit_time_ : output.flit_time) * flits;
    port.free = start + on_port;
    output.free = later(offered, output.free) + on_output;
    port.request_time += on_port.count();
    output.request_time += on_output.count();
    if (write) {
        const Counter bytes = Counter{sectors} * sector_bytes;
        write_bytes_ += bytes;
        output.write_bytes.add(bytes, output.free - on_output, output.free);
        if (&output == host_) host_bytes_ += bytes;
    }
    if (probed_) [[unlikely]] {
        show_use(output.request_probe, output.free, on_output);
        show_use(port.request_probe, port.free, on_port);
    }
    if (events_.followed()) [[unlikely]] {
        const Time returning = later(port.flit_time, output.flit_time) * response_flits;
        show_packet(request, output, packet, start, later(on_port, on_output) + returning + 2 * latency_);
    }

    // 4. Hand it over, and note by how much that is sooner than its port allows.
    const Time arrival = output.free + latency_, off_port = later(port.free, request.at + on_port);
    const Time lateness = earlier_by(off_port + latency_, later(arrival, output.end.free_at()));
    if (output.end.held() || !output.waiting.empty()) [[unlikely]] {
        output.waiting.push({&packet, arrival, &port});
        return {Time::max(), lateness, response_flits};
    }
    return {output.send(packet, arrival), lateness, response_flits};
}

[[gnu::flatten]] void Crossbar::on_response(unsigned number, Payload& payload, Time at) {
    const Index index = access_info(payload)->route;
    take_answer(*outputs_[number], payload, at);
    const Route& route = routes_[index];
    if (route.waits != 0) return;
    routes_.remove(index);
    route.input->end.respond(*route.payload, route.done);
}

void Crossbar::take_answer(Output& output, Payload& packet, Time at) {
    const AccessInfo& info = *access_info(packet);
    show_answer(output, info, at);
    Route& route = routes_[info.route];
    unsigned flits = route.response_flits;
    if (&packet == route.payload) {
        info.cache_tag = route.cache_tag;
        info.route = route.route;
    } else {
        flits = static_cast<Transaction&>(packet).tag;
        if (packet.is_response_error()) route.payload->set_response_status(packet.get_response_status());
        packet.release();
    }
    const Time ready = at + route.translation + route.lateness;
    route.done = later(route.done, carry_response(output, route.input->port, ready, flits));
    --route.waits;
}

/// Books the wires for a response that is ready at `at`, and returns when it arrives.
Time Crossbar::carry_response(Output& output, Port& port, Time at, unsigned flits) {
    if (flits == 0) return at + latency_;
    read_bytes_ += Counter{flits} * sector_bytes;
    if (&output == host_) host_bytes_ += Counter{flits} * sector_bytes;
    if (ideal_) return at;
    output.response_flits += flits;
    port.response_flits += flits;
    const Time off_output = output.responses.book(at, flits), off_port = port.responses.book(at, flits);
    if (probed_) [[unlikely]] {
        show_use(output.response_probe, off_output, output.flit_time * flits);
        show_use(port.response_probe, off_port, port.flit_time * flits);
    }
    return later(off_output, off_port) + latency_;
}

[[gnu::noinline]] void Crossbar::show_translation(Request request, Time translation) const {
    Visit visit{request.info->issuer, Visit::Level::tlb, Visit::Outcome::miss, request.info->traffic,
                request.payload->is_write()};
    visit.port = request.input->port_number;
    visit.address = request.payload->get_address();
    visit.bytes = extent_of(*request.payload);
    visit.arrived = visit.started = request.at;
    visit.until = request.at + translation;
    visit.service = translation;
    events_.show(visit);
}

/// For a packet that has just been booked, from `start` on.
[[gnu::noinline]] void Crossbar::show_packet(Request request, const Output& output, const Payload& packet,
                                             Time start, Time service) const {
    Visit visit{request.info->issuer, Visit::Level::crossbar, Visit::Outcome::passed, request.info->traffic,
                packet.is_write()};
    visit.unit = output.number;
    visit.port = request.input->port_number;
    visit.address = packet.get_address();
    visit.bytes = extent_of(packet);
    visit.arrived = request.at;
    visit.started = start;
    visit.until = request.input->port.free;
    visit.service = service;
    events_.show(visit);
}

}  // namespace heddle
