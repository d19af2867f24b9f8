#pragma once

#include <unordered_set>

#include "heddle/platforms/frontends/cudart/runtime/call.h"

namespace heddle::cudart {

/// An object whose address is a handle of the program's, which may be stale.
template <class Object>
class Handle {
public:
    Handle() { live().insert(this); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { live().erase(this); }

    static bool exists(const Object* handle) { return live().contains(handle); }
    /// Refuses a handle that is not, or no longer, an object's.
    static Object& of(Object* handle) {
        require(exists(handle));
        return *handle;
    }

private:
    /// It is never destroyed, as exit handlers may still destroy graphs.
    static std::unordered_set<const Handle*>& live() {
        static auto* handles = new std::unordered_set<const Handle*>;
        return *handles;
    }
};

}  // namespace heddle::cudart
