// Highway includes this file once more for each host instruction set. Only its headers are used: loading its
// library, for the choice at run time, would add to the start of every run.
#ifdef __x86_64__
#define HWY_BASELINE_TARGETS HWY_SSE4
#endif
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128)
#define HWY_DISABLE_PCLMUL_AES
#define HWY_BROKEN_EMU128 0
#define HWY_IS_DEBUG_BUILD 0

// These come first, so that their inline functions are compiled for any host.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numbers>
#include <span>
#include <utility>

#include "heddle/models/base/physical_map.h"
#include "heddle/models/isa/exec/engine.h"
#include "heddle/models/isa/exec/generic_addresses.h"
#include "heddle/models/isa/exec/scalar/handlers.h"
#include "heddle/models/isa/exec/scalar/memory.h"
#include "heddle/models/isa/exec/vector/handlers.h"
#include "heddle/models/isa/ptx/matrices.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heddle/models/isa/exec/vector/targets.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace heddle::isa::exec::HWY_NAMESPACE {
namespace {

// clang-format off
#include "heddle/models/isa/exec/vector/vectors.h"
#include "heddle/models/isa/exec/vector/rows.h"
#include "heddle/models/isa/exec/vector/integers.h"
#include "heddle/models/isa/exec/vector/floats.h"
#include "heddle/models/isa/exec/vector/halves.h"
#include "heddle/models/isa/exec/vector/sectors.h"
#include "heddle/models/isa/exec/vector/spreads.h"
#include "heddle/models/isa/exec/vector/addresses.h"
#include "heddle/models/isa/exec/vector/accesses.h"
#include "heddle/models/isa/exec/vector/shuffles.h"
#include "heddle/models/isa/exec/vector/transfers.h"
#if HWY_TARGET == HWY_AVX3
using N_AVX2::multiply_matrices;  // A row of a tile is too short for a vector of 16.
#else
#include "heddle/models/isa/exec/vector/products.h"
#endif
#include "heddle/models/isa/exec/vector/table.h"
// clang-format on

#if HWY_TARGET == HWY_SSE4  // Few hosts need it, so it is kept quick to compile.
constexpr HostVectors host_vectors{handler, run_each};
#else
#include "heddle/models/isa/exec/vector/common_ops.h"
constexpr HostVectors host_vectors{handler, run_ops};
#endif

}  // namespace
}  // namespace heddle::isa::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heddle::isa::exec {

const HostVectors& widest_host_vectors() {
#ifdef __x86_64__
    if (std::getenv("HEDDLE_NO_AVX2") == nullptr && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        const bool avx512 = std::getenv("HEDDLE_NO_AVX512") == nullptr &&
                            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw");
        return avx512 ? N_AVX3::host_vectors : N_AVX2::host_vectors;
    }
#endif
    return HWY_NAMESPACE::host_vectors;
}

}  // namespace heddle::isa::exec
#endif
