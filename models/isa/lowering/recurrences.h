#pragma once

#include <span>
#include <vector>

#include "heddle/models/isa/lowering/code.h"

namespace heddle::isa::lowering {

/// By node of a loop with no branch in it: whether it needs its own result from the trip before.
std::vector<bool> find_recurrences(std::span<const Node> body);

}  // namespace heddle::isa::lowering
