#pragma once

#include "heddle/models/base/events.h"
#include "heddle/models/base/traffic.h"

namespace heddle {

/// One look-up of one line, as a cache's policies see it.
struct CacheAccess : Issuer {
    enum class Kind : std::uint8_t { load, store, atomic, prefetch };

    Address address = 0;  ///< Physical, of the first byte that is asked for in the line.
    unsigned set = 0;
    Kind kind = Kind::load;
    Traffic traffic = Traffic::global;
    Cycles cycle;              ///< Of the shader clock.
    bool evict_first = false;  ///< As in AccessInfo.
};

/// What a cache remembers of a line for its policies.
struct LineHistory {
    Issuer issuer;        ///< Of the access that brought it in.
    Address address = 0;  ///< Physical.
    CacheAccess::Kind brought_by = CacheAccess::Kind::load;
    /// Later accesses that found their sectors in it, or on their way. The present one is included.
    unsigned reuses = 0;
};

}  // namespace heddle
