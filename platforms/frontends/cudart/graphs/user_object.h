#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "heddle/platforms/frontends/cudart/graphs/handle.h"

/// What a cudaUserObject_t points to: something of the program's, whose destructor is called once neither the
/// program, a graph nor a launch refers to it.
struct CUuserObject_st : heddle::cudart::Handle<CUuserObject_st>,
                         std::enable_shared_from_this<CUuserObject_st> {
    CUuserObject_st(cudaHostFn_t destructor, void* object) : destructor_(destructor), object_(object) {}
    ~CUuserObject_st();

private:
    cudaHostFn_t destructor_;
    void* object_;
};

namespace heddle::cudart {

using UserObject = CUuserObject_st;

/// The references that one owner has to user objects.
class References {
public:
    void retain(UserObject& object, unsigned count);
    /// Refuses more than it has.
    void release(UserObject& object, unsigned count);
    bool empty() const { return counts_.empty(); }

private:
    std::map<std::shared_ptr<UserObject>, std::uint64_t> counts_;
};

}  // namespace heddle::cudart
