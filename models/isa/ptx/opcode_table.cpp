#include "heddle/models/isa/ptx/opcode_table.h"

#include <utility>

namespace heddle::ptx {
namespace {

constexpr std::pair<std::string_view, std::string_view> word_sets[] = {
    {"INT", "s32 u32 s64 u64 s16 u16"},
    {"WORD", "s32 u32 s64 u64"},
    {"BITS", "b32 b64 b16"},
    {"REAL", "f32 f64"},
    {"HALF", "f16 f16x2"},
    {"BRAIN", "bf16 bf16x2"},
    {"PAIR", "s16x2 u16x2"},
    {"ELEMENT", "f16 bf16 tf32 f32 f64 e4m3 e5m2 s32 s8 u8 s4 u4 b1"},
    {"SHAPE",
     "m8n8k4 m8n8k16 m8n8k32 m8n8k128 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256 "
     "m16n16k8 m16n16k16 m32n8k16 m8n32k16"},
    {"MATRIX", "sync aligned row col SHAPE"},
    {"SHARED", "shared shared::cta shared::cluster"},
    {"DATA", "REAL INT BITS u8 s8 b8"},
    {"ROUND", "rn rz rm rp"},
    {"COMPARE", "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"},
    {"BOOL", "and or xor"},
    {"SPACE", "global SHARED local const param param::entry param::func"},
    {"SCOPE", "cta cluster gpu sys"},
    {"HINT",
     "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate L2::64B L2::128B "
     "L2::256B L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged L2::cache_hint"},
    {"ATOMIC", "global SHARED BOOL add inc dec min max noftz SCOPE relaxed release v2 v4 v8 L2::cache_hint"},
    {"SIZE", "width height depth array_size channel_data_type channel_order"},
    {"SURFACE", "b p 1d 2d 3d a1d a2d trap clamp zero"},
    {"VIDEO", "sat add min max"},
};

using O = Opcode;

// clang-format off
constexpr OpcodeSyntax opcodes[] = {
    {"ld", O::ld, "Va", 1, "DATA HALF b128", "SPACE v2 v4 nc volatile ca cg cs lu cv weak relaxed acquire mmio SCOPE HINT"},
    {"st", O::st, "av", 1, "DATA HALF b128", "SPACE v2 v4 volatile wb cg cs wt weak relaxed release mmio SCOPE HINT"},
    {"mov", O::mov, "*", 1, "DATA pred HALF b128", "v2 v4"},
    {"add", O::add, "Ttt", 1, "INT REAL HALF BRAIN PAIR", "ROUND ftz sat cc"},
    {"sub", O::sub, "Ttt", 1, "INT REAL HALF BRAIN", "ROUND ftz sat cc"},
    {"mul", O::mul, "Wtt", 1, "INT REAL HALF BRAIN", "lo hi wide ROUND ftz sat"},
    {"mad", O::mad, "Wttw", 1, "INT REAL", "lo hi wide ROUND ftz sat cc"},
    {"fma", O::fma, "Tttt", 1, "REAL HALF BRAIN", "ROUND ftz sat relu"},
    {"setp", O::setp, "P|tt", 1, "INT REAL BITS HALF BRAIN", "COMPARE BOOL ftz"},
    {"bra", O::bra, "*", 0, "", "uni"},
    {"cvt", O::cvt, "Ts", 2, "INT REAL u8 s8 HALF BRAIN tf32 e4m3x2 e5m2x2 u4 s4 u2 s2",
     "ROUND rna rni rzi rmi rpi ftz sat pack relu satfinite"},
    {"cvta", O::cvta, "Tt", 1, "u64 u32", "to SPACE"},
    {"shl", O::shl, "Ttu", 1, "BITS INT", ""},
    {"shr", O::shr, "Ttu", 1, "INT BITS", ""},
    {"and", O::and_, "Ttt", 1, "BITS pred INT", ""},
    {"or", O::or_, "Ttt", 1, "BITS pred INT", ""},
    {"xor", O::xor_, "Ttt", 1, "BITS pred INT", ""},
    {"not", O::not_, "Tt", 1, "BITS pred INT", ""},
    {"cnot", O::cnot, "Tt", 1, "BITS", ""},
    {"selp", O::selp, "Tttp", 1, "INT REAL BITS", ""},
    {"ret", O::ret, "", 0, "", "uni"},
    {"bar", O::bar, "u?u", 0, "u32 pred", "sync arrive red popc and or warp cta aligned"},
    {"barrier", O::bar, "u?u", 0, "u32 pred", "sync arrive red popc and or cta aligned"},
    {"mul24", O::mul24, "Ttt", 1, "s32 u32", "lo hi"},
    {"mad24", O::mad24, "Tttt", 1, "s32 u32", "lo hi sat"},
    {"sad", O::sad, "Tttt", 1, "INT", ""},
    {"div", O::div, "Ttt", 1, "INT REAL", "ROUND approx full ftz"},
    {"rem", O::rem, "Ttt", 1, "INT", ""},
    {"abs", O::abs, "Tt", 1, "s32 s64 s16 REAL HALF BRAIN", "ftz"},
    {"neg", O::neg, "Tt", 1, "s32 s64 s16 REAL HALF BRAIN", "ftz"},
    {"min", O::min, "Ttt", 1, "INT REAL HALF BRAIN PAIR", "ftz relu NaN xorsign abs"},
    {"max", O::max, "Ttt", 1, "INT REAL HALF BRAIN PAIR", "ftz relu NaN xorsign abs"},
    {"addc", O::addc, "Ttt", 1, "WORD", "cc"},
    {"subc", O::subc, "Ttt", 1, "WORD", "cc"},
    {"madc", O::madc, "Tttt", 1, "WORD", "lo hi cc"},
    {"popc", O::popc, "Ut", 1, "b32 b64", ""},
    {"clz", O::clz, "Ut", 1, "b32 b64", ""},
    {"bfind", O::bfind, "Ut", 1, "WORD", "shiftamt"},
    {"fns", O::fns, "Tttt", 1, "b32", ""},
    {"brev", O::brev, "Tt", 1, "b32 b64", ""},
    {"bfe", O::bfe, "Ttuu", 1, "WORD", ""},
    {"bfi", O::bfi, "Tttuu", 1, "b32 b64", ""},
    {"bmsk", O::bmsk, "Tuu", 1, "b32", "clamp wrap"},
    {"szext", O::szext, "Ttu", 1, "s32 u32", "clamp wrap"},
    {"dp4a", O::dp4a, "Utsu", 2, "s32 u32", ""},
    {"dp2a", O::dp2a, "Utsu", 2, "s32 u32", "lo hi"},
    {"testp", O::testp, "Pt", 1, "REAL", "finite infinite number notanumber normal subnormal"},
    {"copysign", O::copysign, "Ttt", 1, "REAL", ""},
    {"rcp", O::rcp, "Tt", 1, "REAL", "ROUND approx ftz"},
    {"sqrt", O::sqrt, "Tt", 1, "REAL", "ROUND approx ftz"},
    {"rsqrt", O::rsqrt, "Tt", 1, "REAL", "approx ftz"},
    {"sin", O::sin, "Tt", 1, "f32", "approx ftz"},
    {"cos", O::cos, "Tt", 1, "f32", "approx ftz"},
    {"lg2", O::lg2, "Tt", 1, "f32", "approx ftz"},
    {"ex2", O::ex2, "Tt", 1, "f32 HALF BRAIN", "approx ftz"},
    {"tanh", O::tanh, "Tt", 1, "f32 HALF BRAIN", "approx"},
    {"set", O::set, "Tss", 2, "INT REAL BITS HALF BRAIN", "COMPARE BOOL ftz"},
    {"slct", O::slct, "Ttts", 2, "INT REAL BITS", "ftz"},
    {"lop3", O::lop3, "Ttttu", 1, "b32", "and or"},
    {"shf", O::shf, "Tttu", 1, "b32", "l r clamp wrap"},
    {"prmt", O::prmt, "Tttt", 1, "b32", "f4e b4e rc8 ecl ecr rc16"},
    {"isspacep", O::isspacep, "Pt", 0, "", "SPACE"},
    {"ldu", O::ld, "Va", 1, "DATA HALF b128", "global v2 v4"},
    {"atom", O::atom, "Vav", 1, "WORD BITS b128 REAL HALF BRAIN", "ATOMIC exch cas acquire acq_rel"},
    {"red", O::red, "av", 1, "WORD b32 b64 REAL HALF BRAIN", "ATOMIC"},
    {"tex", O::tex, "*", 2, "f32 s32 u32 HALF", "1d 2d 3d a1d a2d cube acube v2 v4 base level grad"},
    {"tld4", O::tld4, "*", 2, "f32 s32 u32", "r g b a 2d a2d cube acube v4"},
    {"txq", O::txq, "Ta", 1, "b32", "SIZE normalized_coords filter_mode addr_mode_0 addr_mode_1 addr_mode_2"},
    {"suq", O::txq, "Ta", 1, "b32", "SIZE"},
    {"suld", O::suld, "*", 1, "b8 BITS u32 s32 f32", "SURFACE v2 v4 ca cg cs cv"},
    {"sust", O::sust, "*", 1, "b8 BITS u32 s32 f32", "SURFACE v2 v4 wb cg cs wt"},
    {"sured", O::sured, "*", 1, "WORD b32 b64", "SURFACE add min max and or"},
    {"prefetch", O::prefetch, "a", 0, "", "global local L1 L2 HINT"},
    {"prefetchu", O::prefetch, "a", 0, "", "L1"},
    {"applypriority", O::prefetch, "au", 0, "", "global L2::evict_normal"},
    {"discard", O::prefetch, "au", 0, "", "global L2"},
    {"createpolicy.fractional", O::nop, "T?e", 1, "b64", "HINT"},
    {"createpolicy.range", O::nop, "Tauu", 1, "b64", "global HINT"},
    {"createpolicy.cvt", O::nop, "Tt", 1, "b64", "L2"},
    {"ldmatrix", O::ldmatrix, "Qa", 1, "b16", "sync aligned m8n8 x1 x2 x4 trans SHARED"},
    {"stmatrix", O::stmatrix, "aq", 1, "b16", "sync aligned m8n8 x1 x2 x4 trans SHARED"},
    {"movmatrix", O::movmatrix, "Ee", 1, "b16", "sync aligned m8n8 trans"},
    {"mma", O::mma, "Zxyz", 4, "ELEMENT", "MATRIX sp sp::ordered_metadata satfinite ROUND and xor popc"},
    {"wmma.mma", O::wmma_mma, "Zxyz", 4, "ELEMENT", "MATRIX satfinite ROUND and xor popc"},
    {"wmma.load", O::wmma_load, "Fa?u", 1, "ELEMENT", "MATRIX a b c global SHARED"},
    {"wmma.store", O::wmma_store, "af?u", 1, "ELEMENT", "MATRIX d global SHARED"},
    {"cp.async", O::cp_async, "amu?n", 0, "", "ca cg SHARED global HINT"},
    {"cp.async.bulk", O::cp_bulk, "amum", 0, "", "SHARED global mbarrier::complete_tx::bytes L2::cache_hint"},
    {"cp.async.commit_group", O::cp_commit, "", 0, "", ""},
    {"cp.async.wait_group", O::cp_wait, "u", 0, "", ""},
    {"cp.async.wait_all", O::cp_wait, "", 0, "", ""},
    {"cp.async.mbarrier.arrive", O::mbarrier, "a", 1, "b64", "noinc SHARED"},
    {"mbarrier", O::mbarrier, "a", 1, "b64",
     "init inval arrive arrive_drop expect_tx complete_tx test_wait try_wait pending_count parity noComplete "
     "relaxed release acquire SCOPE SHARED"},
    {"shfl", O::shfl, "T|ttt", 1, "b32", "sync up down bfly idx"},
    {"vote", O::vote, "Tp", 1, "pred b32", "sync all any uni ballot"},
    {"match", O::match, "U|t", 1, "b32 b64", "sync all any"},
    {"redux", O::redux, "Tt", 1, "s32 u32 b32", "sync add min max BOOL"},
    {"elect", O::elect, "U|", 0, "", "sync"},
    {"activemask", O::activemask, "T", 1, "b32", ""},
    {"membar", O::membar, "", 0, "", "cta gl sys proxy alias"},
    {"fence", O::membar, "", 0, "", "SCOPE sc acq_rel acquire release mbarrier_init proxy alias async global SHARED"},
    {"brx", O::brx, "*", 0, "", "idx uni"},
    {"call", O::call, "*", 0, "", "uni"},
    {"alloca", O::alloca_, "Tt?u", 1, "u32 u64", "local"},
    {"stacksave", O::stacksave, "T", 1, "u32 u64", ""},
    {"stackrestore", O::stackrestore, "t", 1, "u32 u64", ""},
    {"exit", O::exit, "", 0, "", ""},
    {"trap", O::trap, "", 0, "", ""},
    {"nanosleep", O::nanosleep, "t", 1, "u32", ""},
    {"griddepcontrol", O::nop, "", 0, "", "wait launch_dependents"},
    {"brkpt", O::nop, "", 0, "", ""},
    {"pmevent", O::nop, "u", 0, "", "mask"},
    {"vadd", O::vadd, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vsub", O::vsub, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vavrg", O::vavrg, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vabsdiff", O::vabsdiff, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vmin", O::vmin, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vmax", O::vmax, "Tsr?t", 3, "s32 u32", "VIDEO"},
    {"vshl", O::vshl, "Tsr?t", 3, "s32 u32", "VIDEO clamp wrap"},
    {"vshr", O::vshr, "Tsr?t", 3, "s32 u32", "VIDEO clamp wrap"},
    {"vmad", O::vmad, "Tsrt", 3, "s32 u32", "sat po shr7 shr15"},
    {"vset", O::vset, "Uts?u", 2, "s32 u32", "eq ne lt le gt ge add min max"},
};
// clang-format on

}  // namespace

std::span<const OpcodeSyntax> opcode_table() { return opcodes; }

bool list_holds(std::string_view list, std::string_view word) {
    for (std::size_t start = 0; start < list.size();) {
        std::size_t stop = start;
        while (stop < list.size() && list[stop] != ' ') ++stop;
        const std::string_view entry = list.substr(start, stop - start);
        start = stop + 1;
        const bool names_set = entry.size() > 2 && entry[1] >= 'A' && entry[1] <= 'Z';
        if (!names_set) {
            if (entry == word) return true;
            continue;
        }
        for (const auto& [name, members] : word_sets) {
            if (name == entry && list_holds(members, word)) return true;
        }
    }
    return false;
}

bool is_unsupported_opcode(std::string_view name) {
    return list_holds(
        "wgmma tcgen05 cp mapa getctarank multimem setmaxnreg tensormap istypep clusterlaunchcontrol", name);
}

}  // namespace heddle::ptx
