#pragma once

#include <cstdint>
#include <memory>
#include <tlm>
#include <typeinfo>
#include <utility>
#include <vector>

#include "heddle/models/base/events.h"
#include "heddle/models/base/physical_map.h"
#include "heddle/models/base/traffic.h"

namespace heddle {

using Payload = tlm::tlm_generic_payload;

/// What a cache writes on a transaction that it sends to the next level, to know the response by.
struct CacheTag {
    enum class Purpose : std::uint8_t { none, fill, pass_through, write_back };

    std::uint32_t record = 0;  ///< The line that a fill is for, or the request that a copy passes on.
    Purpose purpose = Purpose::none;
    bool forwarded = false;  ///< It is the request that the cache was given, not one of the cache's own.
    Time sent{};
};

/// An ignorable extension that marks a transaction as Heddle's own, which carries time but no values:
/// Heddle's targets neither read nor write its data. A transaction without it reaches the backing store.
struct AccessInfo : tlm::tlm_extension<AccessInfo> {
    static constexpr std::uint32_t every_sector = ~std::uint32_t{0};

    /// The crossbar gives an id to a transaction that comes with none: a copy's, or an instruction fetch.
    mutable Issuer issuer;
    Traffic traffic = Traffic::global;
    bool bypass_l1 = false;    ///< Volatile or `.cg`: the L1 neither serves nor keeps it.
    bool evict_first = false;  ///< A hint that it will not be used again: `.cs`, or a copy from the host.
    /// For an atomic, which travels as a read: the lanes in it, and the most that share one address.
    std::uint8_t atomic_lanes = 0, atomic_depth = 0;
    bool real_atomic = false;  ///< It works on floating-point numbers.
    /// Bit n is the transaction's nth sector: those with a byte that is used, and those written in part.
    /// A cache that sends a read on as its own fill marks every sector used.
    mutable std::uint32_t used_sectors = every_sector;
    std::uint32_t partial_sectors = 0;

    mutable CacheTag cache_tag;
    /// Which of a crossbar's records waits for the response.
    mutable std::uint32_t route = 0;
    /// It stands in for an outside initiator's missing AccessInfo. Such a payload is never sent on.
    bool from_outside = false;
    /// Set by an L2 slice that had to cross to another partition for it, until it is answered.
    mutable bool crossed = false;
    /// Unless 0, when a target that completed the transaction at once will take another: the END_REQ that
    /// TLM_COMPLETED leaves unsaid.
    mutable Time taken_at;

    bool is_upload() const { return traffic == Traffic::copy && evict_first; }

    tlm::tlm_extension_base* clone() const override { return new AccessInfo(*this); }
    void copy_from(const tlm::tlm_extension_base& other) override {
        *this = static_cast<const AccessInfo&>(other);
    }
};

/// A pooled payload. Its initiator may cast a response back to this type.
struct Transaction : Payload {
    explicit Transaction(tlm::tlm_mm_interface* pool) : Payload(pool) { set_extension(&info); }
    ~Transaction() override { clear_extension(&info); }

    AccessInfo info;
    std::uint64_t tag = 0;  ///< For the initiator's own use.

private:
    friend class TransactionPool;
    Transaction* next_free_ = nullptr;
};

/// Null for an outside initiator's transaction.
inline const AccessInfo* access_info(const Payload& payload) {
    // Looking the extension up would be a library call and a miss in the host's cache.
    if (&typeid(payload) == &typeid(Transaction)) return &static_cast<const Transaction&>(payload).info;
    return payload.get_extension<AccessInfo>();
}

/// Reuses transactions, so that nothing is allocated once traffic is steady.
class TransactionPool final : public tlm::tlm_mm_interface {
public:
    static constexpr unsigned max_length = 64 << 10;

    /// A transaction with one reference, the caller's, and a default AccessInfo. Its data is scratch.
    Transaction& take(tlm::tlm_command command, Address address, unsigned length) {
        if (free_ == nullptr) [[unlikely]] {
            grow();
        }
        Transaction& transaction = *std::exchange(free_, free_->next_free_);
        transaction.set_command(command);
        transaction.set_address(address);
        transaction.set_data_length(length);
        transaction.set_streaming_width(length);
        transaction.set_dmi_allowed(false);
        transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
        transaction.info = {};
        transaction.acquire();
        return transaction;
    }

private:
    void grow();
    void free(Payload* payload) override;

    Transaction* free_ = nullptr;
    std::vector<std::unique_ptr<Transaction>> all_;
};

}  // namespace heddle
