#pragma once

#include <array>
#include <cstdint>

#include "heddle/models/isa/ptx/instruction.h"

// The threaded code that a kernel is decoded to. A value is a row, 32 bits for each lane of the warp, or a
// predicate, one bit for each. A 64-bit register is two rows. In a narrower one the upper bits are undefined.
namespace heddle::isa::exec {

struct Engine;
struct Op;

/// Where a value lives. Only the last two take room in each warp, which keeps warps small in the host's
/// cache.
enum class File : std::uint8_t {
    constants,   ///< The same throughout a launch: numbers, arguments, addresses, sizes.
    thread,      ///< The same in every block: `%tid` and its like.
    block,       ///< The same throughout a block: `%ctaid` and `%smid`.
    scratch,     ///< Rows that do not outlive their segment, which all warps share.
    flags,       ///< Likewise, predicates.
    rows,        ///< The warp's own.
    predicates,  ///< Likewise.
    unplaced,    ///< While decoding: the offset numbers a value that has no place yet.
};

/// A file and an offset in it, which is a multiple of 8 bytes.
class [[gnu::packed]] Ref {
public:
    /// The first constant: a row of zeros, and so also a false predicate.
    constexpr Ref() = default;
    constexpr Ref(File file, std::uint32_t offset) : offset_(offset), file_(file) {}

    constexpr File file() const { return file_; }
    constexpr std::uint32_t offset() const { return offset_; }
    friend constexpr bool operator==(Ref, Ref) = default;

private:
    std::uint32_t offset_ = 0;
    File file_ = File::constants;
};

constexpr Ref zero;
/// Takes the results that nothing reads.
constexpr Ref sink(File::scratch, 0);

// clang-format off
/// Operands are in PTX's order. One of 64 bits takes two places, its low half first.
enum class Code : std::uint8_t {
    // On host vectors (vector/).
    copy, select, add, subtract, multiply, multiply_add, and_, or_, xor_,
    min_s32, min_u32, max_s32, max_u32, shift_left, shift_right_s32, shift_right_u32,
    multiply_add_wide_s32, multiply_add_wide_u32, divide_s32, divide_u32, count_ones, leading_zeros,
    add64, subtract64, multiply64, shift_left64, shift_right_s64, shift_right_u64,
    equal, less_s32, less_u32, equal64, less_s64, less_u64,
    add_f32, subtract_f32, multiply_f32, fma_f32, divide_f32, multiply_ftz, fma_ftz, divide_ftz,
    sqrt_f32, rsqrt_f32, min_f32, max_f32, abs_f32, negate_f32, flush_f32, saturate_f32,
    exp2_f32, log2_f32, sin_f32, cos_f32, nearest_f32, truncate_f32, floor_f32, ceiling_f32,
    equal_f32, unequal_f32, less_f32, less_equal_f32, ordered_f32,
    add_f64, subtract_f64, multiply_f64, fma_f64, divide_f64, sqrt_f64,
    abs_f64, negate_f64, min_f64, max_f64,
    equal_f64, unequal_f64, less_f64, less_equal_f64, ordered_f64,
    f32_from_s32, f32_from_u32, s32_from_f32, u32_from_f32, f64_from_s32, f64_from_f32, f32_from_f64,
    f32_from_f16, f16_from_f32, bf16_from_f32,
    fma_to_odd,  ///< Of f32, rounded to odd, so that rounding it again to 16 bits rounds as if once.
    transpose,   ///< `movmatrix`.
    logic,  ///< Of two predicates; `immediate` is a truth table over (a + 2b).

    // Lane by lane, as the PTX instruction says (scalar/). The first three sources take two places each.
    other_integer, other_float, other_convert, other_video,
    in_space, frame_address, active_mask, clock, query_texture,

    // From here on an op has an effect, and stays even if nothing reads its results.
    load, store, atomic,  ///< See AddressSource. The data starts at the third place.
    load_matrix, store_matrix,  ///< `count` blocks; transposed if `inverted`.
    read_copy, write_copy,      ///< The two ends of a `cp.async`. The data is how many bytes to read.
    mbarrier,                   ///< Results: the state's two halves, then the outcome of a test.
    bulk_copy,                  ///< Sources: from (two places), to, the bytes, the mbarrier.
    compare_and_swap128,        ///< Its data has been offered.
    whole_warp,                 ///< Faults unless all 32 lanes are active.
    /// For an op with too many sources: `count` of them, from number `immediate` on. It follows at once.
    offer,
    multiply_matrices,  ///< One ptx::Tiling tile. Its operands have been offered; it writes Engine::product.
    take_product,       ///< `count` rows of that, from number `immediate` on.
    texture, surface,
    shuffle, vote, match, reduce, elect, warp_sync,  ///< See SyncSource.
    move_stack,  ///< `alloca`, whose alignment is `immediate`, or `stacksave` or `stackrestore`.
    print, fail_assertion, allocate, deallocate, trap,
    set_rounding,
    skip,    ///< The lanes whose predicate holds sit out until the `rejoin` with the same `immediate`.
    rejoin,

    // Never run: they tell the terminator where its operands are.
    guard, send, receive,
};
// clang-format on

constexpr bool has_effect(Code code) { return code >= Code::load; }
constexpr bool uses_spread(Code code) { return code >= Code::load && code <= Code::mbarrier; }
constexpr bool exchanges(Code code) { return code >= Code::shuffle && code <= Code::warp_sync; }

// clang-format off
/// The commonest ops, which vector/common_ops.h runs without a call.
enum class Common : std::uint8_t {
    none,
    copy, add, subtract, multiply, multiply_add, and_, or_, xor_, shift_left, shift_right_s32, shift_right_u32,
    multiply_add_wide_s32, multiply_add_wide_u32, add64, add_f32, subtract_f32, multiply_f32, fma_f32,
    equal, less_s32, less_u32, logic, skip, rejoin,
    load_shared_word, load_global_word, store_shared_word, store_global_word, add_to_shared_word,
    load_shared_vector,
    load_shared_words,  ///< `count` loads in a row, which have one Target and do not merge.
};
// clang-format on

/// Places among the sources of the ops that exchange values between lanes.
enum SyncSource : std::uint8_t { sync_value = 0, sync_lane = 2, sync_clamp, sync_members, sync_guard };

/// Places among the sources of an access. Its address is a base of 64 bits, plus an index of 32 that is
/// extended and shifted, plus `immediate`. A plain pointer's low half is the index, and `base_low` is zero.
enum AddressSource : std::uint8_t { address_index = 0, base_high = 1, base_low = 6 };

/// Runs an op, and returns the next one to run.
using Handler = const Op* (*)(const Op* op, Engine& engine);

/// Runs the ops of a segment.
using Runner = void (*)(const Op* op, const Op* end, Engine& engine);

struct Op {
    static constexpr std::uint16_t no_slot = 0xffff;
    static constexpr std::int32_t in_register = -1;
    static constexpr unsigned spread_count = 32;

    Handler run = nullptr;
    std::array<Ref, 4> results{sink, sink, sink, sink};
    std::array<Ref, 7> sources{};
    Code code = Code::copy;
    /// For an access, the offset. For `send` and `receive`, the variable's offset in the frame, or
    /// `in_register`.
    std::int32_t immediate = 0;
    std::uint32_t instruction = 0;  ///< Indexes Flow::instructions.
    /// For `skip` and `rejoin`, how far ahead the next `rejoin` is. For an access, `send` and `receive`, the
    /// bytes of one lane; 0 is a predicate.
    std::uint32_t extent = 0;
    std::uint32_t piece = 0;  ///< For `skip` and `rejoin`: the Piece that starts here, or 0.
    std::uint16_t slot = no_slot;
    ptx::Space space = ptx::Space::generic;
    bool merges = false;    ///< Inactive lanes must keep what they have in the results.
    bool inverted = false;  ///< Negates a comparison, or the predicate that the op reads.
    bool bypass_l1 = false;
    bool narrow = false;  ///< The address has 32 bits.
    /// Not every active lane's address counts, so its Spread is of no use to others.
    bool fewer_lanes = false;
    std::uint8_t count = 0;
    std::array<Common, 2> common{};  ///< By Engine::partial.

    // Of an access.
    bool signed_index = false;
    std::uint8_t index_shift = 0;
    std::uint8_t spread = 0;  ///< Indexes Engine::spreads.
    bool surveys = true;      ///< No earlier access has left its lanes' distances there.
    bool binds = true;        ///< Nor its Target.
    /// If it binds: among its own `immediate` and those of the accesses that use its Target.
    std::int32_t least_offset = 0, most_offset = 0;
};

struct HostVectors;

/// The handler of an op whose other fields are final.
Handler handler_of(const Op& op, const HostVectors& vectors);

/// The same for Op::common.
std::array<Common, 2> common_forms_of(const Op& op, const ptx::Instruction& in);

/// The plain Runner.
inline void run_each(const Op* op, const Op* end, Engine& engine) {
    while (op != end) op = op->run(op, engine);
}

}  // namespace heddle::isa::exec
