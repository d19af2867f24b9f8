// The short cuts that speed the memory system up must change no time.
#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <vector>

#include "heddle/models/base/protocol_checker.h"
#include "heddle/models/base/registry.h"
#include "heddle/models/memory/cache/cache.h"
#include "heddle/models/memory/crossbar/crossbar.h"
#include "heddle/models/memory/dram/dram_channel.h"
#include "heddle/platforms/machine/gpu_memory.h"
#include "heddle/platforms/tools/testing/requester.h"

namespace heddle::testing {
namespace {

/// The summed latency of mixed traffic from three SMs through small caches, the crossbar and the DRAM.
/// A checker on every link forces each call through the base protocol's phases.
double latency_of_mixed_traffic(bool checked) {
    return isolated([&] {
        MemoryParams params;
        params.l1.size = 2_KiB;
        params.l1.miss_registers = 6;
        params.l2.size = 24_KiB;
        std::deque<ProtocolChecker> checkers;
        const auto link = [&](auto& initiator, auto& target) {
            if (checked) {
                checkers.emplace_back(initiator, target);
            } else {
                initiator.bind(target);
            }
        };

        ClockDomain clock("clock", 1000_MHz);
        EventBus bus(1000_MHz);
        const AddressMap map(params.dram);
        Crossbar crossbar("crossbar", params.crossbar, params.tlb, map, {0, 0, 1}, 2, clock);
        std::deque<Requester> sms;
        std::deque<Cache> caches;
        std::deque<DramChannel> channels;
        const auto name = [] { return sc_core::sc_gen_unique_name("part"); };
        for (unsigned sm = 0; sm < 3; ++sm) {
            Cache& l1 = caches.emplace_back(name(), CacheSetup::l1(params.l1, params.dram, 1000_MHz), clock,
                                            EventSource(bus));
            link(sms.emplace_back(name()).socket, l1.socket);
            link(l1.memory, crossbar.input(sm));
        }
        for (unsigned channel = 0; channel <= map.channels(); ++channel) {
            Cache& l2 = caches.emplace_back(name(), CacheSetup::l2_slice(params.l2, params.dram, 1000_MHz),
                                            clock, EventSource(bus));
            link(channel < map.channels() ? crossbar.to_slice(channel) : crossbar.to_host(), l2.socket);
            link(l2.memory, channels.emplace_back(name(), params.dram, clock).socket);
        }

        std::mt19937 random(1);
        std::vector<const Requester::Access*> accesses;
        for (unsigned n = 0; n < 6000; ++n) {
            const Address address = Address{128} * (random() % (n % 2 == 0 ? 24 : 600));
            Requester& sm = sms[n % sms.size()];
            Requester::Access& access = random() % 4 == 0 ? sm.write(address, 64_B) : sm.read(address, 128_B);
            access.info.used_sectors = 1 + random() % 3;
            accesses.push_back(&access);
        }
        for (Requester& sm : sms) sm.run();
        Time sum;
        for (const Requester::Access* access : accesses) sum += access->latency();
        return static_cast<double>(sum.count());
    });
}

TEST(ShortCuts, PortsBoundToEachOtherGiveTheTimesOfTheBaseProtocol) {
    EXPECT_EQ(latency_of_mixed_traffic(false), latency_of_mixed_traffic(true));
}

TEST(ShortCuts, LruEvictsWhatAPlainListWould) {
    std::mt19937_64 random(1);
    for (const unsigned ways : {2U, 4U, 8U, 9U, 24U, 64U}) {
        const auto lru = Registry<Replacement>::create("lru", {2, ways}, {});
        std::array<std::vector<unsigned>, 2> newest_first;
        for (unsigned way = ways; way-- != 0;) {
            for (auto& order : newest_first) order.push_back(way);
        }
        for (unsigned step = 0; step < 2000; ++step) {
            const unsigned set = random() % 2, way = random() % ways;
            const unsigned position = random() % 4 == 0 ? random() % ways : 0;
            position == 0 ? lru->on_hit(set, way) : lru->on_insert(set, way);
            if (position != 0) lru->on_demote(set, way, position);
            std::vector<unsigned>& order = newest_first[set];
            std::erase(order, way);
            order.insert(order.begin() + position, way);

            Replacement::Ways candidates = Replacement::Ways(random()) & Replacement::Ways::first(ways);
            candidates.add(way);
            const auto oldest = std::find_if(order.rbegin(), order.rend(),
                                             [&](unsigned other) { return candidates.has(other); });
            ASSERT_EQ(lru->victim(set, candidates), *oldest) << ways << " ways, step " << step;
        }
    }
}

}  // namespace
}  // namespace heddle::testing
