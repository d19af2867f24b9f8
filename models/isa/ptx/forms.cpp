#include "heddle/models/isa/ptx/forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "heddle/models/isa/ptx/matrices.h"
#include "heddle/models/isa/ptx/names.h"
#include "heddle/models/isa/ptx/opcode_table.h"

namespace heddle::ptx {
namespace {

// Each list is in the order of its enumeration.
constexpr std::string_view rounding_words[] = {"", "rn", "rz", "rm", "rp", "rna", "rni", "rzi", "rmi", "rpi"};
constexpr std::string_view compare_words[] = {"",    "eq",  "ne",  "lt",  "le",  "gt",  "ge", "equ",
                                              "neu", "ltu", "leu", "gtu", "geu", "num", "nan"};
// clang-format off
constexpr std::string_view mode_words[] = {
    "", "lo", "hi", "wide", "and", "or", "xor", "add", "inc", "dec", "min", "max", "exch", "cas", "popc", "arrive",
    "up", "down", "bfly", "idx", "all", "any", "uni", "ballot", "l", "r", "f4e", "b4e", "rc8", "ecl", "ecr", "rc16",
    "finite", "infinite", "number", "notanumber", "normal", "subnormal", "cta", "gpu", "sys", "shr7", "shr15",
    "", "g", "b", "a", "width", "height", "depth", "array_size", "channel_data_type", "channel_order",
    "normalized_coords", "filter_mode", "addr_mode_0", "addr_mode_1", "addr_mode_2",
    "init", "inval", "arrive_drop", "expect_tx", "complete_tx", "test_wait", "try_wait", "pending_count"};
constexpr std::pair<std::string_view, Flag> flag_words[] = {
    {"ftz", Flag::ftz}, {"sat", Flag::sat}, {"approx", Flag::approx}, {"full", Flag::full}, {"cc", Flag::cc},
    {"clamp", Flag::clamp}, {"shiftamt", Flag::shiftamt}, {"to", Flag::to}, {"nc", Flag::read_only},
    {"volatile", Flag::volatile_}, {"relaxed", Flag::volatile_}, {"acquire", Flag::volatile_},
    {"release", Flag::volatile_}, {"sync", Flag::sync}, {"aligned", Flag::uniform}, {"po", Flag::plus_one},
    {"relu", Flag::relu}, {"satfinite", Flag::satfinite}, {"NaN", Flag::keeps_nan}, {"xorsign", Flag::xorsign},
    {"trans", Flag::transposed}, {"sp", Flag::sparse}, {"sp::ordered_metadata", Flag::sparse},
    {"parity", Flag::parity}, {"noinc", Flag::no_increment}};
// clang-format on

/// "m16n8k16".
MatrixShape shape_named(std::string_view word) {
    MatrixShape shape;
    const char* next = word.data();
    for (std::uint16_t* extent : {&shape.m, &shape.n, &shape.k})
        next = std::from_chars(next + 1, word.data() + word.size(), *extent).ptr;
    return shape;
}

/// The operands of an `mbarrier`.
std::string_view barrier_operands(const Instruction& in) {
    switch (in.mode) {
        case Mode::arrive:
        case Mode::arrive_drop: return in.has(Flag::expects_bytes) ? "Tau" : "Ta?u";
        case Mode::test_wait: return in.has(Flag::parity) ? "Pau" : "Pat";
        case Mode::try_wait: return in.has(Flag::parity) ? "Pau?u" : "Pat?u";
        case Mode::pending_count: return "Ut";
        case Mode::inval:
        case Mode::copies_arrive: return "a";
        default: return "au";
    }
}

/// Only some pairs of types convert, where one of them is packed, a tf32 or narrower than a byte.
bool is_conversion(Type to, Type from) {
    const auto is_plain = [](Type type) {
        return bits_in(type) >= 8 && !is_pair(type) && type != Type::tf32;
    };
    if (is_plain(to)) return is_plain(from);
    if (from == Type::f32) return is_float(to);
    return is_pair(to) && is_pair(from) && size_of(to) != size_of(from) &&
           (to == Type::f16x2 || from == Type::f16x2);
}

class MnemonicDecoder {
public:
    MnemonicDecoder(std::string_view mnemonic, const Unit& unit, const Lexer& lexer, std::uint32_t line)
        : lexer_(lexer),
          line_(line),
          options_(unit.source.options),
          legacy_(unit.target < 20),
          in_(form_.instruction) {
        in_.mnemonic = mnemonic;
    }

    Form decode() {
        std::string_view rest = in_.mnemonic;
        const auto next_word = [&rest] {
            const std::size_t dot = std::min(rest.find('.'), rest.size());
            std::string_view word = rest.substr(0, dot);
            rest.remove_prefix(std::min(dot + 1, rest.size()));
            return word.substr(0, word.find_first_of(" \t\r\n"));
        };
        find_opcode(next_word());
        for (auto dots = std::ranges::count(syntax_->name, '.'); dots > 0; --dots) next_word();
        while (!rest.empty()) modifier(next_word());
        apply_cache_operator();
        complete_operands();
        if (types_ != wanted_types_) {
            fail(fmt::format("'{}' needs {} type{}, such as .u32, and has {}", in_.mnemonic, wanted_types_,
                             wanted_types_ == 1 ? "" : "s", types_));
        }
        if (legacy_) apply_legacy_rules();
        check_arithmetic();
        check_choices();
        check_newer_forms();
        // A 128-bit register is a vector of two.
        if (in_.type == Type::b128) {
            in_.type = Type::b64;
            in_.vector = 2;
        }
        // Only operations that name no rounding may be contracted.
        if (!options_.contract && is({Opcode::mul, Opcode::add, Opcode::sub}) && is_float(in_.type) &&
            in_.rounding == Rounding::none) {
            in_.rounding = Rounding::rn;
        }
        return std::move(form_);
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { lexer_.fail_at(line_, cause); }
    void need(bool holds, std::string_view what) const {
        if (!holds) fail(fmt::format("'{}' {}", in_.mnemonic, what));
    }
    bool is(std::initializer_list<Opcode> opcodes) const {
        return std::find(opcodes.begin(), opcodes.end(), in_.opcode) != opcodes.end();
    }

    void find_opcode(std::string_view name) {
        if (name.starts_with('v') && (name.ends_with('2') || name.ends_with('4'))) {
            in_.vector = name.back() - '0';
            name.remove_suffix(1);
        }
        const auto table = opcode_table();
        for (const OpcodeSyntax& row : table) {
            if (!row.name.starts_with(name)) continue;
            const std::size_t length = row.name.size();
            const bool has_more_words =
                length > name.size() && row.name[name.size()] == '.' &&
                (std::string(in_.mnemonic) + '.').starts_with(std::string(row.name) + '.');
            if ((row.name == name || has_more_words) && (syntax_ == nullptr || length > syntax_->name.size()))
                syntax_ = &row;
        }
        if (syntax_ == nullptr) {
            if (is_unsupported_opcode(name))
                fail(fmt::format("the instruction '{}' is not supported", in_.mnemonic));
            std::vector<std::string> names;
            for (const OpcodeSyntax& row : table) names.emplace_back(row.name);
            const std::string close = nearest(name, names);
            fail(fmt::format("unknown instruction '{}'{}", in_.mnemonic,
                             close.empty() ? "" : fmt::format("; did you mean '{}'?", close)));
        }
        in_.opcode = syntax_->opcode;
        form_.operands = syntax_->operands;
        wanted_types_ = syntax_->type_count;
        if (name == "ldu") in_.set(Flag::read_only);
        if (name == "bar") in_.set(Flag::uniform);
        if (name == "cp" && in_.opcode == Opcode::mbarrier) in_.mode = Mode::copies_arrive;
    }

    /// Sets `field` if `word` is among the `words` of its enumeration.
    template <class Enum, std::size_t count>
    bool choose(Enum& field, const std::string_view (&words)[count], std::string_view word) const {
        const auto found = std::find(words + 1, words + count, word);
        if (found == words + count) return false;
        need(field == Enum::none, "has modifiers that exclude each other");
        field = static_cast<Enum>(found - words);
        return true;
    }

    void type_modifier(Type type, std::string_view word) {
        const bool packed_container = in_.opcode == Opcode::cvt_pack && type == Type::b32;
        if (!packed_container && !list_holds(syntax_->types, word)) {
            fail(fmt::format("'{}' does not take the type .{} (in '{}')", syntax_->name, word, in_.mnemonic));
        }
        Type* const places[] = {&in_.type, &in_.second_type, &in_.third_type, &in_.fourth_type};
        *places[std::min(types_++, 3U)] = type;
    }

    bool matrix_modifier(std::string_view word) {
        if (word == "row" || word == "col") {
            if (word == "col") in_.set(layouts_ == 0 ? Flag::transposed : Flag::transposed_b);
            ++layouts_;
        } else if (word.size() == 1) {
            in_.mode = word == "a" ? Mode::matrix_a : word == "b" ? Mode::matrix_b : Mode::accumulator;
        } else if (list_holds("SHAPE", word)) {
            in_.shape = shape_named(word);
        } else if (list_holds("x1 x2 x4", word)) {
            in_.vector = word[1] - '0';
        } else {
            return word == "sync" ||
                   word == "popc";  // The whole warp takes part, so there is no member mask.
        }
        return true;
    }

    /// Words whose meaning depends on the opcode.
    bool special_modifier(std::string_view word) {
        if (is_matrix_opcode(in_.opcode)) return matrix_modifier(word);
        if (is({Opcode::set, Opcode::setp})) {
            constexpr std::string_view unsigned_words[] = {"", "", "", "lo", "ls", "hi", "hs"};
            if (choose(in_.compare, unsigned_words, word)) return true;
        }
        if (word == "uni" && in_.opcode != Opcode::vote) {
            in_.set(Flag::uniform);
        } else if (word == "r" && in_.opcode == Opcode::tld4) {
            in_.mode = Mode::red;
        } else if (is({Opcode::suld, Opcode::sust, Opcode::sured}) && list_holds("b p zero", word)) {
            if (word != "b") in_.set(word == "p" ? Flag::formatted : Flag::zero);
        } else if (word.ends_with("cube")) {
            in_.dimensions = 3;
            in_.set(Flag::cube);
            if (word[0] == 'a') in_.set(Flag::layered);
        } else if (word == "gl" || (word == "cluster" && in_.opcode == Opcode::membar)) {
            in_.mode = Mode::gpu;
        } else if (word == "proxy") {
            in_.mode = Mode::cta;
        } else if (word == "expect_tx" && in_.mode != Mode::none) {
            in_.set(Flag::expects_bytes);
        } else if (word == "L2::cache_hint") {
            has_policy_ = true;
        } else if (word == "pack") {
            in_.opcode = Opcode::cvt_pack;
        } else if (word == "warp") {
            in_.opcode = Opcode::warp_sync;
        } else if (word == "cta" || word == "gpu" || word == "sys") {
            return in_.opcode != Opcode::membar;  // Elsewhere a scope changes neither a value nor a path.
        } else {
            return (word == "idx" && in_.opcode == Opcode::brx) ||
                   (word == "sync" && in_.opcode == Opcode::bar);
        }
        return true;
    }

    void modifier(std::string_view word) {
        if (const auto type = type_named(word)) return type_modifier(*type, word);
        if (!list_holds(syntax_->modifiers, word)) {
            fail(fmt::format("'{}' is not supported: '{}' does not take .{}", in_.mnemonic, syntax_->name,
                             word));
        }
        if (const auto space = space_named(word.substr(0, word.find(':')))) {
            if (is({Opcode::cp_async, Opcode::cp_bulk}) && in_.space != Space::generic) {
                need(in_.space == Space::shared && *space == Space::global,
                     "is supported only as .shared.global");
                names_source_ = true;
                return;
            }
            need(in_.space == Space::generic, "names two state spaces");
            in_.space = *space;
            return;
        }
        if (special_modifier(word) || choose(in_.rounding, rounding_words, word) ||
            choose(in_.compare, compare_words, word) || choose(in_.mode, mode_words, word)) {
            return;
        }
        for (const auto& [name, flag] : flag_words) {
            if (name == word) return in_.set(flag);
        }
        if (list_holds("ca cg cs lu cv wb wt", word)) {
            cache_operator_ = word;
        } else if (word == "L2::evict_first") {
            in_.set(Flag::evict_first);
        } else if (word == "v2" || word == "v4" || word == "v8") {
            in_.vector = word[1] - '0';
        } else if (word.size() <= 3 && word.ends_with('d') &&
                   is({Opcode::tex, Opcode::tld4, Opcode::suld, Opcode::sust, Opcode::sured})) {
            in_.dimensions = word[word.size() - 2] - '0';
            if (word[0] == 'a') in_.set(Flag::layered);
        }
        // What is left are hints to caches, and words that only repeat what the operands show.
    }

    void apply_cache_operator() {
        if (is({Opcode::ld, Opcode::st}) && (in_.space == Space::global || in_.space == Space::generic)) {
            const auto& given = in_.opcode == Opcode::ld ? options_.loads : options_.stores;
            if (cache_operator_.empty()) cache_operator_ = given.unless_written;
            if (!given.forced.empty()) cache_operator_ = given.forced;
        }
        if (cache_operator_ == "cs") in_.set(Flag::evict_first);
        if (cache_operator_ == "cv") in_.set(Flag::volatile_);
        if (cache_operator_ == "cg" || in_.opcode == Opcode::cp_bulk || in_.has(Flag::volatile_))
            in_.set(Flag::bypass_l1);
    }

    void complete_operands() {
        std::string& operands = form_.operands;
        if (is({Opcode::set, Opcode::setp}) && in_.mode != Mode::none) operands += 'p';
        if (in_.opcode == Opcode::atom && in_.mode == Mode::cas) operands += 'v';
        if (in_.opcode == Opcode::lop3 && in_.mode != Mode::none) operands = "T|tttup";
        if (in_.opcode == Opcode::cvt && is_pair(in_.type) && in_.second_type == Type::f32) operands += 's';
        if (in_.opcode == Opcode::mbarrier) operands = barrier_operands(in_);
        if (in_.has(Flag::sparse)) operands += "eu";
        if (has_policy_) operands += 'k';
        if (in_.opcode == Opcode::wmma_mma &&
            types_ == 2) {  // Only D's and C's are written if A and B are f16.
            in_.fourth_type = in_.second_type;
            in_.second_type = in_.third_type = Type::f16;
            wanted_types_ = 2;
        }
        if (in_.opcode == Opcode::warp_sync) operands.clear();
        if (in_.has(Flag::sync)) operands += 'u';
        if (in_.opcode == Opcode::bar && in_.mode != Mode::none && in_.mode != Mode::arrive) {
            operands = "Tu?up";
            wanted_types_ = 1;
        }
        if (in_.opcode == Opcode::cvt_pack) {
            wanted_types_ = size_of(in_.type) == 1 ? 3 : 2;
            operands = wanted_types_ == 3 ? "Ussu" : "Uss";
        }
    }

    /// Before sm_20, single precision has no subnormals, and the modifiers that are now required had
    /// defaults.
    void apply_legacy_rules() {
        const bool wide_conversion =
            in_.opcode == Opcode::cvt && (size_of(in_.type) == 8 || size_of(in_.second_type) == 8);
        const bool single = is({Opcode::set, Opcode::slct})
                                ? in_.second_type == Type::f32
                                : in_.type == Type::f32 || in_.second_type == Type::f32;
        if (single && !wide_conversion && list_holds(syntax_->modifiers, "ftz")) in_.set(Flag::ftz);
        if (in_.rounding != Rounding::none || !is_float(in_.type)) return;
        if (in_.opcode == Opcode::mad && in_.type == Type::f32) in_.set(Flag::truncated);
        if (in_.opcode == Opcode::cvt && narrows_to_float()) in_.rounding = Rounding::rn;
        if (list_holds(syntax_->modifiers, "approx") && !in_.has(Flag::approx) && !in_.has(Flag::full)) {
            if (in_.type == Type::f64 && in_.opcode != Opcode::rsqrt) {
                in_.rounding = Rounding::rn;
            } else {
                in_.set(Flag::approx);
            }
        }
    }

    bool narrows_to_float() const {
        return is_float(in_.type) &&
               (!is_float(in_.second_type) || size_of(in_.second_type) > size_of(in_.type));
    }

    void check_arithmetic() const {
        const bool rounds = in_.rounding != Rounding::none, to_integer = in_.rounding >= Rounding::rni;
        if (is({Opcode::mul, Opcode::mad, Opcode::madc, Opcode::mul24, Opcode::mad24})) {
            need(is_float(in_.type) || in_.mode != Mode::none, "needs .lo, .hi or .wide");
            need(!is_float(in_.type) || in_.mode == Mode::none, "takes .lo, .hi and .wide only on integers");
            need(in_.mode != Mode::wide || size_of(in_.type) < 8, "would have a 128-bit result");
        }
        if (is_matrix_opcode(in_.opcode)) return;
        if (in_.opcode == Opcode::cvt) {
            if (narrows_to_float()) {
                need(rounds && !to_integer, "needs .rn, .rz, .rm or .rp");
            } else if (is_float(in_.second_type) && !is_float(in_.type)) {
                need(to_integer, "needs .rni, .rzi, .rmi or .rpi");
            } else {
                need(!rounds || is_float(in_.type), "cannot round, as both types are integers");
            }
        } else if (is_float(in_.type)) {
            need(!in_.has(Flag::cc), "takes .cc only on integers");
            if (in_.opcode == Opcode::fma) need(rounds, "needs .rn, .rz, .rm or .rp");
            if (list_holds(syntax_->modifiers, "approx")) {
                need(rounds + in_.has(Flag::approx) + in_.has(Flag::full) == 1,
                     "needs either .approx or a rounding modifier");
            }
        } else {
            need(!rounds && !in_.has(Flag::approx) && !in_.has(Flag::full), "cannot round an integer");
        }
    }

    void check_choices() const {
        if (is({Opcode::set, Opcode::setp, Opcode::vset})) {
            need(in_.compare != Compare::none, "needs a comparison, such as .eq");
            const Type compared = in_.opcode == Opcode::set ? in_.second_type : in_.type;
            need(is_float(compared) || in_.compare <= Compare::ge, "has a comparison that only floats have");
        }
        if (is({Opcode::atom, Opcode::red, Opcode::shfl, Opcode::vote, Opcode::match, Opcode::shf,
                Opcode::testp, Opcode::dp2a, Opcode::membar, Opcode::tld4, Opcode::txq, Opcode::redux,
                Opcode::mbarrier})) {
            need(in_.mode != Mode::none, "lacks the modifier that says what it does");
        }
        if (is({Opcode::cvta, Opcode::isspacep})) need(in_.space != Space::generic, "needs a state space");
        if (is({Opcode::tex, Opcode::tld4}))
            need(in_.dimensions != 0 && in_.vector > 1, "needs a geometry and .v4");
        if (in_.opcode == Opcode::st) need(in_.space != Space::constant, "cannot write constant memory");
    }

    void check_newer_forms() const {
        if (in_.opcode == Opcode::cvt) {
            need(is_conversion(in_.type, in_.second_type), "cannot convert between these types");
            need(in_.rounding != Rounding::rna || in_.type == Type::tf32, "takes .rna only for a .tf32");
        }
        if (in_.opcode == Opcode::cvt_pack)
            need(!is_float(in_.type) && bits_in(in_.type) <= 16, "packs only integers of up to 16 bits");
        if (in_.type == Type::b128) need(in_.vector == 1, "cannot have a vector of .b128");
        if (is({Opcode::atom, Opcode::red})) {
            need(in_.type != Type::b128 || in_.mode == Mode::exch || in_.mode == Mode::cas,
                 "has only .exch and .cas for 128 bits");
            need(in_.vector == 1 || (is_float(in_.type) && in_.mode != Mode::cas),
                 "has vectors only of floats");
        }
        if (is({Opcode::redux, Opcode::elect})) need(in_.has(Flag::sync), "needs .sync");
        if (is({Opcode::cp_async, Opcode::cp_bulk}))
            need(names_source_, "is supported only as .shared.global");
        if (is({Opcode::mma, Opcode::wmma_mma, Opcode::wmma_load, Opcode::wmma_store}))
            need(is_matrix_form(in_), "has a shape, types and layouts that do not go together");
    }

    const Lexer& lexer_;
    std::uint32_t line_;
    const AssemblerOptions& options_;
    bool legacy_;
    Form form_;
    Instruction& in_;
    const OpcodeSyntax* syntax_ = nullptr;
    std::string_view cache_operator_;
    unsigned types_ = 0, wanted_types_ = 0, layouts_ = 0;
    bool has_policy_ = false, names_source_ = false;
};

}  // namespace

Form decode_mnemonic(std::string_view mnemonic, const Unit& unit, const Lexer& lexer, std::uint32_t line) {
    return MnemonicDecoder(mnemonic, unit, lexer, line).decode();
}

}  // namespace heddle::ptx
