#pragma once

#include "heddle/models/isa/flow/dominators.h"
#include "heddle/models/isa/flow/flow.h"

namespace heddle::isa {

/// The function that a call names, if the machine provides it.
Builtin builtin_called(const ptx::Module& module, const ptx::Instruction& instruction);

/// Appends the instructions and segments of one routine to `flow`, complete but for the targets of calls.
void cut_into_segments(Flow& flow, std::uint32_t routine, const Predication& predication);

/// How control passes among a routine's segments, numbered from its first. One more node stands for leaving.
Digraph control_graph(const Flow& flow, const Routine& routine);

}  // namespace heddle::isa
