#include "heddle/platforms/frontends/cudart/graphs/user_object.h"

#include "heddle/platforms/frontends/cudart/runtime/process.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"

using namespace heddle::cudart;

CUuserObject_st::~CUuserObject_st() {
    if (Runtime* const runtime = runtime_if_running()) runtime->callbacks.post(destructor_, object_);
}

void References::retain(UserObject& object, unsigned count) { counts_[object.shared_from_this()] += count; }

void References::release(UserObject& object, unsigned count) {
    const auto found = counts_.find(object.shared_from_this());
    require(found != counts_.end() && found->second >= count);
    found->second -= count;
    if (found->second == 0) counts_.erase(found);
}
