#include "heddle/platforms/machine/gpu_memory.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "heddle/models/memory/cache/cache.h"
#include "heddle/models/memory/crossbar/channel_router.h"
#include "heddle/models/memory/crossbar/crossbar.h"
#include "heddle/models/memory/dram/dram_channel.h"
#include "heddle/platforms/machine/constant_levels.h"

namespace heddle {
namespace {

/// An SM's inputs to the crossbar. The copy engines' follow the last SM's, and the outside one comes last.
enum SmInput : std::uint8_t { data_input, texture_input, constant_input, instruction_input, inputs_per_sm };

std::vector<unsigned> crossbar_ports(unsigned sms, unsigned clusters, unsigned copy_engines) {
    // Blocks go to SMs in numerical order, and the hardware spreads them over its clusters first.
    std::vector<unsigned> ports;
    for (unsigned sm = 0; sm < sms; ++sm) ports.insert(ports.end(), inputs_per_sm, sm % clusters);
    for (unsigned other = 0; other <= copy_engines; ++other) ports.push_back(clusters + other);
    return ports;
}

/// Stands where the PCIe link would be, and answers everything with an address error.
class NoHost {
public:
    ResponsePort<NoHost> port{"no_host", *this};

    static Reply on_request(unsigned /*port*/, Payload& payload, Time at) {
        return Reply::completed(on_blocking(0, payload, at));
    }
    static Time on_blocking(unsigned /*port*/, Payload& payload, Time at) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return at;
    }
    static unsigned on_debug(unsigned /*port*/, Payload& /*payload*/) { return 0; }
};

}  // namespace

struct GpuMemory::Parts {
    L1Params l1_params;
    bool flush_l2;
    unsigned copy_engines;
    EventBus events;
    DramParams slice_params;  // The context of their address map, which may keep a reference to it.
    bool host_taken = false;
    std::vector<std::unique_ptr<Cache>> l1, texture, constant, l2;
    std::unique_ptr<Crossbar> crossbar;
    std::unique_ptr<ConstantLevels> constant_levels;
    std::unique_ptr<ChannelRouter> router;
    std::vector<std::unique_ptr<DramChannel>> dram;
    std::unique_ptr<NoHost> no_host;
    std::optional<AddressMap> slices;
    Bytes l2_piece;  // So much of a 128-byte line lies in one line of one slice.
};

GpuMemory::GpuMemory(const sc_core::sc_module_name& name, const MemoryParams& params, unsigned sms,
                     ClockDomain& shader_clock, std::span<std::byte> store, unsigned copy_engines)
    : sc_module(name),
      parts_(new Parts{params.l1, params.l2.flush_between_launches, copy_engines,
                       EventBus(shader_clock.frequency()), params.slices_as_channels()}) {
    Parts& parts = *parts_;
    const AddressMap slices(parts.slice_params);
    parts.slices = slices;
    parts.l2_piece = std::min({128_B, params.l2.line_size, slices.piece_size()});
    const unsigned clusters = divide_up(sms, params.crossbar.cluster_size);
    parts.crossbar = std::make_unique<Crossbar>("crossbar", params.crossbar, params.tlb, slices,
                                                crossbar_ports(sms, clusters, copy_engines), clusters,
                                                shader_clock, store, EventSource(parts.events));
    parts.crossbar->host(slices.policy(), Events(parts.events));

    const auto input_of = [&](unsigned sm, SmInput input) -> TargetSocket& {
        return parts.crossbar->input(sm * inputs_per_sm + input);
    };
    std::vector<ConstantLevels::Inputs> fetch_inputs(sms);
    for (unsigned sm = 0; sm < sms; ++sm)
        fetch_inputs[sm] = {&input_of(sm, constant_input), &input_of(sm, instruction_input)};
    parts.constant_levels = std::make_unique<ConstantLevels>(params, std::move(fetch_inputs), clusters,
                                                             shader_clock, parts.events, store);

    const auto add_caches = [&](auto& caches, const char* prefix, const CacheSetup& setup, SmInput input) {
        for (unsigned sm = 0; sm < sms; ++sm) {
            caches.push_back(std::make_unique<Cache>((prefix + std::to_string(sm)).c_str(), setup,
                                                     shader_clock, EventSource(parts.events, sm, sm), store));
            caches.back()->memory.bind(input == constant_input ? *parts.constant_levels->of_sm(sm).constant
                                                               : input_of(sm, input));
        }
    };
    const Frequency shader = shader_clock.frequency();
    CacheSetup l1 = CacheSetup::l1(params.l1, params.dram, shader);
    if (params.l1.line_size <= parts.l2_piece) {
        l1.complete_below = [&parts](Address line, unsigned sectors) {
            if (line >= host_window) return false;
            const auto place = parts.slices->locate(line);
            return parts.l2[place.channel]->complete(place.address, sectors);
        };
    }
    add_caches(parts.l1, "l1_cache", l1, data_input);
    add_caches(parts.texture, "texture_cache",
               CacheSetup::read_only("texture_cache", params.texture_cache, shader), texture_input);
    add_caches(parts.constant, "constant_cache",
               CacheSetup::read_only("constant_cache", params.constant_cache, shader), constant_input);

    // With a slice for each channel, both have the same addresses, and need no router unless the channels are
    // from outside.
    const bool paired = slices.channels() == params.dram.channels;
    const AddressMap channels = paired ? slices : AddressMap(params.dram);
    const bool outside = params.channel_provider != nullptr;
    if (!paired || outside) {
        parts.router =
            std::make_unique<ChannelRouter>("channel_router", slices, channels, shader_clock, outside);
        if (!paired) parts.router->host(channels.policy(), Events(parts.events));
    }
    const auto add_channel = [&](unsigned number, tlm::tlm_initiator_socket<>& from) {
        if (outside) {
            return params.channel_provider->bind(number, channels.channel_size(params.dram.size), from);
        }
        parts.dram.push_back(std::make_unique<DramChannel>(("dram" + std::to_string(number)).c_str(),
                                                           params.dram, shader_clock, std::span<std::byte>(),
                                                           EventSource(parts.events, number)));
        from.bind(parts.dram.back()->socket);
    };
    CacheSetup setup = CacheSetup::l2_slice(params.l2, params.dram, params.crossbar.clock);
    if (params.l2.size == 0_B && params.constant_l3.size != 0_B) {
        // The read-only cache is then the textures' alone.
        setup.keeps.remove(static_cast<unsigned>(Traffic::constant));
        setup.keeps.remove(static_cast<unsigned>(Traffic::instruction));
    }
    for (unsigned number = 0; number < slices.channels(); ++number) {
        setup.to_physical = [slices, number](Address address) {
            return slices.address_of({number, address});
        };
        Cache& l2 = *parts.l2.emplace_back(
            std::make_unique<Cache>(("l2_slice" + std::to_string(number)).c_str(), setup, shader_clock,
                                    EventSource(parts.events, number)));
        parts.crossbar->to_slice(number).bind(l2.socket);
        if (!parts.router) {
            add_channel(number, l2.memory);
        } else {
            l2.memory.bind(parts.router->from_slice(number));
        }
    }
    for (unsigned number = 0; parts.router && number < channels.channels(); ++number) {
        add_channel(number, parts.router->to_channel(number));
    }
}

GpuMemory::~GpuMemory() = default;

TargetSocket& GpuMemory::data(unsigned sm) { return parts_->l1.at(sm)->socket; }
TargetSocket& GpuMemory::texture(unsigned sm) { return parts_->texture.at(sm)->socket; }
TargetSocket& GpuMemory::constant(unsigned sm) { return parts_->constant.at(sm)->socket; }
TargetSocket& GpuMemory::instruction(unsigned sm) { return *parts_->constant_levels->of_sm(sm).instruction; }
TargetSocket& GpuMemory::copy(unsigned engine) {
    return parts_->crossbar->input(parts_->l1.size() * inputs_per_sm + engine);
}
TargetSocket& GpuMemory::outside() { return copy(parts_->copy_engines); }

tlm::tlm_initiator_socket<>& GpuMemory::host() {
    parts_->host_taken = true;
    return parts_->crossbar->to_host();
}

EventBus& GpuMemory::events() { return parts_->events; }

void GpuMemory::before_end_of_elaboration() {
    if (parts_->host_taken) return;
    parts_->no_host = std::make_unique<NoHost>();
    parts_->crossbar->to_host().bind(parts_->no_host->port.socket);
}

void GpuMemory::set_l1_size(unsigned sm, Bytes size) {
    const L1Params& l1 = parts_->l1_params;
    if (l1.size != 0_B) parts_->l1.at(sm)->reshape(size, size == l1.size ? l1.ways : l1.large_ways);
}

void GpuMemory::warm(Address line, unsigned sectors, bool written) {
    if (line >= host_window) return;
    const auto step = static_cast<unsigned>(parts_->l2_piece.count() / sector_bytes);
    for (Address piece = line; sectors != 0; sectors >>= step, piece += parts_->l2_piece.count()) {
        const unsigned touched = sectors & ((1U << step) - 1);
        if (touched == 0) continue;
        const auto place = parts_->slices->locate(piece);
        parts_->l2[place.channel]->warm(place.address, touched, written);
    }
}

void GpuMemory::begin_launch() {
    for (auto* caches : {&parts_->l1, &parts_->texture, &parts_->constant}) {
        for (const auto& cache : *caches) cache->invalidate();
    }
    parts_->constant_levels->invalidate();
    if (!parts_->flush_l2) return;
    for (const auto& slice : parts_->l2) slice->invalidate();
}

}  // namespace heddle
