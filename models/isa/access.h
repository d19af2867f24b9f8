#pragma once

#include <cstdint>

#include "heddle/models/base/bit_set.h"
#include "heddle/models/base/units.h"

namespace heddle::isa {

/// One warp instruction's access to one memory space, as the timing model needs it.
struct Access {
    enum class Space : std::uint8_t { global, shared, local, constant, texture };
    enum class Kind : std::uint8_t { load, store, atomic, reduction };
    /// `strided`: lane n's address is `base + n * stride`, for the active lanes. Otherwise `addresses[n]`.
    enum class Pattern : std::uint8_t { strided, scattered };

    Space space = Space::global;
    Kind kind = Kind::load;
    Pattern pattern = Pattern::scattered;
    bool bypass_l1 = false;         ///< Volatile, or `.cg` and its like.
    std::uint16_t size = 4;         ///< Bytes a lane.
    std::uint16_t slot = 0;         ///< Counts the segment's memory instructions from 0.
    std::uint32_t instruction = 0;  ///< Indexes Kernel::origins.
    LaneMask lanes;                 ///< Never empty.

    /// Global, constant and texture addresses are physical (see physical_map.h). A shared address is an
    /// offset in the block's shared memory, and a local one in the thread's local memory.
    Address base = 0;
    std::int64_t stride = 0;
    const Address* addresses = nullptr;  ///< One for each lane of the warp; valid during the call only.
    /// If not 0: all accesses with the same value have the same lanes, the same distances apart.
    std::uint64_t shape = 0;

    Address address(unsigned lane) const {
        return pattern == Pattern::strided ? base + lane * static_cast<Address>(stride) : addresses[lane];
    }
};

/// Is told of each access while a segment runs. An instruction with no active lane is not reported; a
/// generic one is reported once for each space that its lanes reach, under the same slot. Loads from shared
/// memory may come in another order among themselves.
class AccessObserver {
public:
    virtual void on_access(const Access& access) = 0;
    /// A short cut for a load of shared memory that is the one last reported, but for its offset and for
    /// these. If it returns false, on_access() follows.
    virtual bool on_same_load(std::uint32_t /*instruction*/, std::uint16_t /*slot*/) { return false; }

    /// An asynchronous copy moves its values at once, so only timing knows when an mbarrier may report it.
    /// `phase` names one phase of one of the block's mbarriers. It is to wait for the copies that the warp
    /// has issued, and for the `more` that it issues next.
    virtual void tie_copies(Address /*phase*/, unsigned /*more*/) {}
    virtual bool copies_under_way(Address /*phase*/, Cycles /*now*/) const { return false; }

protected:
    ~AccessObserver() = default;
};

}  // namespace heddle::isa
