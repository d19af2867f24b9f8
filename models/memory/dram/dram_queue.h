#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "heddle/models/base/bit_set.h"
#include "heddle/models/base/events.h"
#include "heddle/models/base/traffic.h"
#include "heddle/models/base/units.h"

namespace heddle {

/// An access to one row of one bank. Times are in DRAM clocks.
struct DramRequest {
    Cycles arrival;
    std::uint64_t row;
    std::uint32_t owner;   ///< For the channel's own use.
    std::uint16_t bursts;  ///< With those for ECC.
    std::uint8_t bank, group;
    Address address = 0;  ///< Within the channel.
    Issuer issuer;        ///< It names no instruction for a write-back or a copy.
    Traffic traffic = Traffic::global;
    std::uint16_t ecc_bursts = 0;
};

/// The reads, or the writes, that a DRAM scheduler may choose from. Requests take places in turn round a
/// ring, so that sets of them are bit masks and no request is overtaken by more than a ring's worth.
class DramQueue {
public:
    using Places = BitSet<std::uint64_t>;
    static constexpr unsigned max_depth = Places::capacity, max_banks = 64, max_groups = 16;

    explicit DramQueue(unsigned depth) : depth_(depth) {}

    bool empty() const { return size_ == 0; }
    unsigned size() const { return size_; }
    const DramRequest& operator[](unsigned place) const { return requests_[place]; }

    Places all() const { return all_; }
    /// Those whose row is open.
    Places hits() const { return hits_; }
    Places in_bank(unsigned bank) const { return in_bank_[bank]; }
    Places in_group(unsigned group) const { return in_group_[group]; }
    /// `places` must not be empty.
    unsigned oldest(Places places) const {
        return (std::countr_zero(std::rotr(places.bits(), static_cast<int>(next_))) + next_) % max_depth;
    }

    /// Whether the oldest request has been overtaken as often as it may be.
    bool starving() const { return all_.has(next_); }
    bool full() const { return size_ == depth_ || starving(); }

    /// Where the next request is written. Copying one there just after making it would stall the host.
    DramRequest& vacancy() { return requests_[next_]; }
    /// Queues that request, and returns its place.
    unsigned push(bool hit) {
        const DramRequest& request = requests_[next_];
        all_.add(next_);
        if (hit) hits_.add(next_);
        in_bank_[request.bank].add(next_);
        in_group_[request.group].add(next_);
        ++size_;
        return std::exchange(next_, (next_ + 1) % max_depth);
    }
    void remove(unsigned place) {
        all_.remove(place);
        hits_.remove(place);
        in_bank_[requests_[place].bank].remove(place);
        in_group_[requests_[place].group].remove(place);
        --size_;
    }
    void on_open(unsigned bank, std::uint64_t row) {
        on_close(bank);
        for (const unsigned place : in_bank_[bank]) {
            if (requests_[place].row == row) hits_.add(place);
        }
    }
    void on_close(unsigned bank) { hits_ &= ~in_bank_[bank]; }
    void on_close_all() { hits_ = {}; }

private:
    unsigned depth_, size_ = 0, next_ = 0;
    Places all_, hits_;
    std::array<Places, max_groups> in_group_{};
    std::array<Places, max_banks> in_bank_{};
    std::array<DramRequest, max_depth> requests_{};
};

}  // namespace heddle
