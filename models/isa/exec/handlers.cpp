#include <algorithm>
#include <cfenv>

#include "heddle/models/isa/exec/control/control.h"
#include "heddle/models/isa/exec/engine.h"
#include "heddle/models/isa/exec/scalar/handlers.h"
#include "heddle/models/isa/exec/scalar/memory.h"
#include "heddle/models/isa/exec/vector/handlers.h"

namespace heddle::isa::exec {
namespace {

const Op* combine_predicates(const Op* op, Engine& engine) {
    engine.combine_predicates(*op);
    return op + 1;
}

const Op* skip_lanes(const Op* op, Engine& engine) { return engine.skip(op); }
const Op* rejoin_lanes(const Op* op, Engine& engine) { return engine.rejoin(op); }

const Op* set_host_rounding(const Op* op, Engine& /*engine*/) {
    switch (static_cast<ptx::Rounding>(op->immediate)) {
        case ptx::Rounding::rz: std::fesetround(FE_TOWARDZERO); break;
        case ptx::Rounding::rm: std::fesetround(FE_DOWNWARD); break;
        case ptx::Rounding::rp: std::fesetround(FE_UPWARD); break;
        default: std::fesetround(FE_TONEAREST);
    }
    return op + 1;
}

const Op* broadcast(const Op* op, Engine& engine, std::uint32_t value) {
    std::uint32_t* row = engine.row(op->results[0]);
    if (op->merges && engine.partial) {
        for (const unsigned lane : engine.lanes) row[lane] = value;
    } else {
        for (unsigned lane = 0, count = engine.row_bytes / 4; lane < count; lane += 32)
            std::fill_n(row + lane, 32, value);
    }
    return op + 1;
}

const Op* give_frame_address(const Op* op, Engine& engine) {
    return broadcast(op, engine, engine.warp->storage->frame().local + op->immediate);
}

/// `immediate` is 0 for cycles, and 1 for nanoseconds.
const Op* read_clock(const Op* op, Engine& engine) {
    std::uint64_t value = engine.clock.count();
    if (op->immediate != 0)
        value = __uint128_t{value} * 1'000'000'000 / engine.grid.launch().shader_clock.count();
    for (const unsigned lane : engine.lanes) engine.set_wide(op->results.data(), lane, value);
    return op + 1;
}

const Op* offer_rows(const Op* op, Engine& engine) {
    for (unsigned i = 0; i < op->count; ++i) engine.offered[op->immediate + i] = engine.row(op->sources[i]);
    return op + 1;
}

const Op* do_nothing(const Op* op, Engine& /*engine*/) { return op + 1; }

const Op* take_trap(const Op* op, Engine& engine) {
    engine.fail(Fault::Kind::trap, op->instruction, engine.lanes.lowest(), "the kernel executed a trap");
}

Common common_access(const Op& op, Common shared, Common global) {
    if (op.extent != 4) return Common::none;
    return op.space == ptx::Space::shared ? shared : op.space == ptx::Space::global ? global : Common::none;
}

Common common_form_of(const Op& op, const ptx::Instruction& in) {
    switch (op.code) {
        case Code::copy: return Common::copy;
        case Code::add: return Common::add;
        case Code::subtract: return Common::subtract;
        case Code::multiply: return Common::multiply;
        case Code::multiply_add: return Common::multiply_add;
        case Code::and_: return Common::and_;
        case Code::or_: return Common::or_;
        case Code::xor_: return Common::xor_;
        case Code::shift_left: return Common::shift_left;
        case Code::shift_right_s32: return Common::shift_right_s32;
        case Code::shift_right_u32: return Common::shift_right_u32;
        case Code::multiply_add_wide_s32: return Common::multiply_add_wide_s32;
        case Code::multiply_add_wide_u32: return Common::multiply_add_wide_u32;
        case Code::add64: return Common::add64;
        case Code::add_f32: return Common::add_f32;
        case Code::subtract_f32: return Common::subtract_f32;
        case Code::multiply_f32: return Common::multiply_f32;
        case Code::fma_f32: return Common::fma_f32;
        case Code::equal: return Common::equal;
        case Code::less_s32: return Common::less_s32;
        case Code::less_u32: return Common::less_u32;
        case Code::logic: return Common::logic;
        case Code::skip: return Common::skip;
        case Code::rejoin: return Common::rejoin;
        case Code::load:
            if (op.count > 1) return Common::load_shared_words;
            if (op.extent == 16 && op.space == ptx::Space::shared) return Common::load_shared_vector;
            return common_access(op, Common::load_shared_word, Common::load_global_word);
        case Code::atomic:
            if (in.mode != ptx::Mode::add || !ptx::is_integer(in.type) || op.slot == Op::no_slot)
                return Common::none;
            return common_access(op, Common::add_to_shared_word, Common::none);
        case Code::store: return common_access(op, Common::store_shared_word, Common::store_global_word);
        default: return Common::none;
    }
}

}  // namespace

std::array<Common, 2> common_forms_of(const Op& op, const ptx::Instruction& in) {
    const Common form = common_form_of(op, in);
    const File file = op.results[0].file();
    const bool merges_rows = op.merges && file != File::flags && file != File::predicates;
    return {form, merges_rows ? Common::none : form};
}

Handler handler_of(const Op& op, const HostVectors& vectors) {
    switch (op.code) {
        case Code::logic: return combine_predicates;
        case Code::other_integer: return each_lane<integer_result>;
        case Code::other_float: return each_lane<float_result>;
        case Code::other_convert: return each_lane<converted>;
        case Code::other_video: return each_lane<video_result>;
        case Code::in_space: return test_space;
        case Code::frame_address: return give_frame_address;
        case Code::active_mask: return give_active_mask;
        case Code::clock: return read_clock;
        case Code::query_texture: return query_texture;
        case Code::texture: return fetch_texture;
        case Code::surface: return access_surface;

        case Code::vote: return take_vote;
        case Code::match: return match_lanes;
        case Code::reduce: return reduce_lanes;
        case Code::elect: return elect_lane;
        case Code::whole_warp: return require_whole_warp;
        case Code::offer: return offer_rows;
        case Code::bulk_copy: return copy_in_bulk;
        case Code::compare_and_swap128: return access_each_lane;
        case Code::atomic:
            if (op.slot == Op::no_slot) return access_each_lane;
            break;
        case Code::warp_sync: return do_nothing;
        case Code::move_stack: return calls::move_stack;
        case Code::print: return print_formatted;
        case Code::fail_assertion: return fail_assertion;
        case Code::allocate: return allocate_from_heap;
        case Code::deallocate: return return_to_heap;
        case Code::trap: return take_trap;
        case Code::set_rounding: return set_host_rounding;
        case Code::skip: return skip_lanes;
        case Code::rejoin: return rejoin_lanes;
        default: break;
    }
    return vectors.handler_of(op);
}

}  // namespace heddle::isa::exec
