#pragma once

#include <cstdint>
#include <vector>

#include "heddle/models/base/units.h"
#include "heddle/models/memory/divider.h"

namespace heddle {

/// The reads that one L2 slice is serving. Another read of the same sectors, from the same group of ports,
/// need not reach the slice: one response goes to both.
///
/// Left out: reads that wait for the DRAM, with which the slice merges later ones itself.
class ReadMerger {
public:
    struct Read {
        Address address = 0;
        Time ready{};               ///< When its response leaves the slice.
        std::uint32_t sectors = 0;  ///< Bit 0 is the one at `address`.
        std::uint16_t group = 0;
        std::uint16_t room = 0;  ///< For further reads.
    };

    /// The earlier read that one which arrives at `at` has joined, or null.
    const Read* join(Address address, std::uint32_t sectors, unsigned group, Time at) {
        Read& read = place_of(address, group);
        if (read.address != address || read.group != group || read.ready <= at || read.room == 0)
            return nullptr;
        if ((sectors & ~read.sectors) != 0) return nullptr;
        --read.room;
        return &read;
    }
    void add(const Read& read) { place_of(read.address, read.group) = read; }

private:
    static constexpr unsigned place_bits = 6;

    Read& place_of(Address address, unsigned group) {
        return reads_[((address + group) * Divider::golden_ratio) >> (64 - place_bits)];
    }

    std::vector<Read> reads_{std::size_t{1} << place_bits};
};

}  // namespace heddle
