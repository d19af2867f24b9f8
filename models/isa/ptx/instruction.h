#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "heddle/models/isa/ptx/types.h"

namespace heddle::ptx {

// clang-format off
/// Named as in the PTX manual, whose order the operands keep too.
enum class Opcode : std::uint8_t {
    add, sub, mul, mad, fma, mul24, mad24, sad, div, rem, abs, neg, min, max,
    addc, subc, madc,  ///< These read the carry. Flag::cc writes it, also on add, sub and mad.
    popc, clz, bfind, fns, brev, bfe, bfi, bmsk, szext, dp4a, dp2a,
    testp, copysign, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh,
    set, setp, selp, slct,
    and_, or_, xor_, not_, cnot, lop3, shf, shl, shr, prmt,
    mov,
    pack,    ///< `mov.b64 d, {a, b}`: 2 or 4 sources, the lowest first.
    unpack,  ///< `mov.b64 {a, b}, s`: 2 or 4 results, the lowest first.
    cvt,
    cvt_pack,  ///< `cvt.pack.sat`: `type` is what each half becomes (16 or 8 bits).
    cvta,      ///< From `space` to generic; with Flag::to the other way.
    isspacep,
    ld,  ///< Also `ldu`. One result for each element.
    st,  ///< One source for each element.
    atom, red,
    tex,   ///< `address` is the texture; the sources are its coordinates, then the level or gradients.
    tld4,  ///< As `tex`; `mode` is the component.
    txq,
    suld, sust, sured,
    /// The matrix instructions; see matrices.h. Of a `wmma_load` or `wmma_store`, the last source is the stride.
    ldmatrix, stmatrix, movmatrix, mma, wmma_mma, wmma_load, wmma_store,
    /// `address` is where it writes. Sources: the address that it reads, the bytes, then those to read or a
    /// predicate that says to read none.
    cp_async,
    cp_bulk,    ///< As `cp_async`, but the third source is the address of an mbarrier.
    cp_commit,
    cp_wait,    ///< The source is how many groups may stay unfinished. `cp.async.wait_all` has none.
    mbarrier,   ///< Also `cp.async.mbarrier.arrive`.
    alloca_,    ///< Sources: the bytes, then the alignment if given.
    stacksave, stackrestore,
    prefetch,  ///< Also `prefetchu`. It has no effect on values.
    shfl,      ///< Sources: a, b, c. A second result is the predicate.
    vote, match, redux, elect, activemask,
    warp_sync,  ///< `bar.warp.sync`.
    bar,        ///< Also `barrier`. Sources: the barrier, the thread count if given, the predicate of `.red`.
    membar,     ///< Also `fence`.
    bra,        ///< `address` is the label.
    brx,        ///< The first source is the index, and the rest are the labels.
    call,       ///< `address` is the function, or a register. Each argument is a register, a number or a variable.
    ret, exit, trap, nanosleep,
    nop,  ///< `brkpt` and `pmevent`.
    /// Video instructions. `vector` is the 2 or 4 of `vadd2` and `vadd4`; `mode` is the second operation.
    vadd, vsub, vavrg, vabsdiff, vmin, vmax, vshl, vshr, vmad, vset,
};
// clang-format on

enum class Rounding : std::uint8_t { none, rn, rz, rm, rp, rna, rni, rzi, rmi, rpi };

/// `lo`, `ls`, `hi` and `hs` become `lt`, `le`, `gt` and `ge`: the type says whether they are signed.
enum class Compare : std::uint8_t { none, eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu, num, nan };

// clang-format off
/// The one choice that an opcode makes among several.
enum class Mode : std::uint8_t {
    none,
    lo, hi, wide,                                             ///< Multiplies and `dp2a`.
    and_, or_, xor_, add, inc, dec, min, max, exch, cas,      ///< Atomics, `set`, `setp`, `bar.red`, video.
    popc, arrive,                                             ///< `bar`, which waits unless it is `arrive`.
    up, down, bfly, idx,                                      ///< `shfl`.
    all, any, uni, ballot,                                    ///< `vote` and `match`.
    left, right,                                              ///< `shf`.
    f4e, b4e, rc8, ecl, ecr, rc16,                            ///< `prmt`.
    finite, infinite, number, notanumber, normal, subnormal,  ///< `testp`.
    cta, gpu, sys,                                            ///< `membar`.
    shr7, shr15,                                              ///< `vmad`.
    red, green, blue, alpha,                                  ///< `tld4`.
    width, height, depth, array_size, channel_data_type,      ///< `txq`.
    channel_order, normalized_coords, filter_mode, addr_mode_0, addr_mode_1, addr_mode_2,
    init, inval, arrive_drop, expect_tx, complete_tx,         ///< `mbarrier`, as is `arrive`.
    test_wait, try_wait, pending_count, copies_arrive,
    matrix_a, matrix_b, accumulator,                          ///< `wmma.load` and `wmma.store`.
};
// clang-format on

enum class Flag : std::uint32_t {
    ftz = 1U << 0,  ///< Also set where `.target sm_1x` implies it.
    sat = 1U << 1,
    approx = 1U << 2,
    full = 1U << 3,
    cc = 1U << 4,
    clamp = 1U << 5,  ///< As against `.wrap`.
    shiftamt = 1U << 6,
    to = 1U << 7,
    /// `.volatile`, `.relaxed`, `.acquire`, `.release` or `.cv`: other threads may be watching.
    volatile_ = 1U << 8,
    bypass_l1 = 1U << 9,   ///< With `volatile_`, and for `.cg`.
    read_only = 1U << 10,  ///< `.nc` and `ldu`.
    /// A warp-level instruction that waits for the lanes in its last source, the member mask.
    sync = 1U << 11,
    uniform = 1U << 12,    ///< `.uni` on a branch or call, `.aligned` on a barrier (implied by `bar`).
    truncated = 1U << 13,  ///< `mad.f32` under `.target sm_1x`, which truncates the product.
    plus_one = 1U << 14,   ///< `vmad.po`.
    layered = 1U << 15,    ///< `.a1d` and `.a2d`: the first coordinate is the layer.
    cube = 1U << 16,       ///< `.cube` and `.acube`.
    formatted = 1U << 17,  ///< `.p` on a surface access.
    zero = 1U << 18,       ///< `.zero` on a surface access.
    relu = 1U << 19,
    satfinite = 1U << 20,
    keeps_nan = 1U << 21,  ///< `.NaN` on `min` and `max`.
    xorsign = 1U << 22,    ///< `.xorsign.abs`.
    /// `.trans`, or `.col` as a matrix's layout. In a product, that is A's.
    transposed = 1U << 23,
    transposed_b = 1U << 24,  ///< `.col` as the layout of a product's B.
    sparse = 1U << 25,
    parity = 1U << 26,         ///< An mbarrier's phase is given by its parity.
    expects_bytes = 1U << 27,  ///< `mbarrier.arrive.expect_tx`.
    no_increment = 1U << 28,   ///< `cp.async.mbarrier.arrive.noinc`.
    no_unroll = 1U << 29,      ///< It follows `.pragma "nounroll"`.
    evict_first = 1U << 30,    ///< `.cs` and `L2::evict_first`.
};

struct Operand {
    enum class Kind : std::uint8_t {
        none,             ///< Absent, or the sink `_`.
        reg,              ///< `index` is in Body::registers.
        immediate,        ///< `value` has the bits, already in `type` and extended with zeros.
        special,          ///< `index` is a Special. Only as the source of `mov` or `cvt`.
        module_variable,  ///< The address of Module::variables()[index], in its own space, plus `value`.
        body_variable,    ///< The same for Body::variables[index].
        function,         ///< The address of Module::functions()[index].
        label,            ///< `index` is in Body::instructions.
    };

    Kind kind = Kind::none;
    /// What the instruction reads or writes it as. The register of a load, store or conversion may be wider.
    Type type = Type::none;
    bool negated = false;  ///< `!p`, or `-a` in `vmad`.
    /// Video instructions: 'b' or 'h' if the operand has a selector, whose digits are the nibbles of `value`
    /// (`.b3210` is 0x3210). On a result of `vadd2` or `vadd4` it is a mask, bit n for element n. Else 0.
    char selector = 0;
    std::uint32_t index = 0;
    std::uint64_t value = 0;

    bool is_register() const { return kind == Kind::reg; }
    bool is_variable() const { return kind == Kind::module_variable || kind == Kind::body_variable; }
    explicit operator bool() const { return kind != Kind::none; }
};

/// A position in the source that the PTX was compiled from. Line 0 is none.
struct SourceLine {
    std::uint32_t file = 0;  ///< Indexes Module::source_files().
    std::uint32_t line = 0;
};

/// Of a matrix product: A is m by k, and B is k by n.
struct MatrixShape {
    std::uint16_t m = 0, n = 0, k = 0;
};

/// One checked instruction: its types, modifiers and operand counts are ones that PTX allows.
struct Instruction {
    Opcode opcode = Opcode::nop;
    /// The type modifiers in the order written: `cvt.f32.s32` has `type` f32 and `second_type` s32.
    Type type = Type::none, second_type = Type::none, third_type = Type::none, fourth_type = Type::none;
    Space space = Space::generic;
    Rounding rounding = Rounding::none;
    Compare compare = Compare::none;
    Mode mode = Mode::none;
    std::uint8_t vector = 1;      ///< `.v2`, `.v4` or `.v8`; `.x1`, `.x2` or `.x4`.
    std::uint8_t dimensions = 0;  ///< Of a texture.
    MatrixShape shape;
    std::uint32_t flags = 0;

    Operand guard;  ///< `@p` or `@!p`.
    /// In brackets: a register or a variable, plus the offset in `value`, or an absolute `immediate`.
    Operand address;
    /// Vectors and `p|q` are flattened.
    std::span<const Operand> results, sources;

    std::string_view mnemonic;  ///< As written: "ld.global.v2.f32".
    std::uint32_t line = 0;     ///< In the PTX.
    SourceLine source;          ///< The innermost position.
    SourceLine inlined_at;      ///< The outermost call that it was inlined through, if any.

    bool has(Flag flag) const { return (flags & static_cast<std::uint32_t>(flag)) != 0; }
    void set(Flag flag) { flags |= static_cast<std::uint32_t>(flag); }

    /// Calls `visit` with the index of each register read: the guard, the address, then the sources.
    template <class Visit>
    void for_each_read(Visit visit) const {
        if (guard.is_register()) visit(guard.index);
        if (address.is_register()) visit(address.index);
        for (const Operand& operand : sources) {
            if (operand.is_register()) visit(operand.index);
        }
    }

    template <class Visit>
    void for_each_write(Visit visit) const {
        for (const Operand& operand : results) {
            if (operand.is_register()) visit(operand.index);
        }
    }
};

}  // namespace heddle::ptx
