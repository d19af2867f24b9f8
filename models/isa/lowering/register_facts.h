#pragma once

#include <vector>

#include "heddle/models/isa/flow/flow.h"

namespace heddle::isa::lowering {

/// What holds of a PTX register throughout its function.
struct RegisterFacts {
    std::int32_t parameter = -1;  ///< The kernel parameter that it is an offset from, or -1.
    std::int32_t base = -1;       ///< Its only write adds a number to this register, which has one write too.
    std::uint64_t offset = 0;     ///< That number.
    bool pointer = false;         ///< An offset from something known to be an address.
    bool table = false;           ///< That address is of a module variable with an initial value.
    bool varies = false;          ///< May differ among a warp's lanes, other than through control flow.
    bool literal = false;         ///< Its only write moves a number into it.
    bool read = false;
};

/// Whether the operand names a module variable with an initial value.
bool is_table(const Flow& flow, const ptx::Operand& operand);

std::vector<RegisterFacts> find_register_facts(const Flow& flow, const Routine& routine);

}  // namespace heddle::isa::lowering
