#include "heddle/models/isa/block.h"

#include <algorithm>

#include "heddle/models/isa/exec/control/control.h"
#include "heddle/models/isa/exec/control/trial.h"

namespace heddle::isa {
namespace {

void fill_block_rows(exec::BlockState& state, const Executable& code, unsigned sm) {
    state.fixed.grow(code.block_rows.size() * code.row_bytes);
    auto* words = reinterpret_cast<std::uint32_t*>(state.fixed.data());
    for (const exec::FixedRow& fixed : code.block_rows) {
        const auto special = static_cast<ptx::Special>(fixed.value);
        const std::uint32_t value = special == ptx::Special::ctaid_x   ? state.index.x
                                    : special == ptx::Special::ctaid_y ? state.index.y
                                    : special == ptx::Special::ctaid_z ? state.index.z
                                                                       : sm;
        for (unsigned lane = 0; lane < code.row_bytes / 4; lane += 32) words = std::fill_n(words, 32, value);
    }
}

[[gnu::always_inline]] inline bool run_segment(exec::BlockState& block, unsigned number,
                                               const exec::SegmentPlan& plan, Cycles clock) {
    exec::Engine& engine = *block.engine;
    if (engine.grid.fault()) [[unlikely]] {
        return false;
    }
    if (engine.instruction_budget != nullptr && *engine.instruction_budget <= 0) [[unlikely]] {
        engine.stop_at_instruction_limit();
        return false;
    }
    engine.enter(block, number);
    engine.clock = clock;
    engine.count(plan.first_piece);
    try {
        if (plan.first_op != plan.end_op)
            engine.run(engine.ops + plan.first_op, engine.ops + plan.end_op, engine);
    } catch (const exec::Stop&) {
        return false;
    }
    exec::end_segment(engine, plan);
    if (engine.instruction_budget != nullptr) [[unlikely]] {
        *engine.instruction_budget -= engine.instructions_run(plan);
    }
    return true;
}

[[gnu::always_inline]] inline Block::Step leave_segment(exec::BlockState& block, unsigned number,
                                                        const exec::SegmentPlan& plan) {
    exec::Warp& warp = block.warps[number];
    warp.executed = false;
    // The common cases, in which a whole warp goes one way.
    if (!warp.loose) {
        const bool all_take = warp.taken == warp.lanes;
        if (plan.end <= Segment::End::branch && (all_take || warp.taken.none())) {
            const std::uint32_t next = plan.end == Segment::End::branch && all_take ? plan.target : plan.next;
            if (warp.depth == 0 || (next != warp.reconvergence && !block.engine->plans[next].may_wait())) {
                warp.segment = next;
                return {};
            }
        }
    }
    if (warp.depth == 0 && !warp.loose) {
        if (plan.plain_barrier >= 0) return exec::barrier::wait_at(block, number, plan);
        if (plan.end == Segment::End::exit && warp.taken == warp.lanes && block.open_barriers == 0) {
            warp.lanes = warp.live = {};
            block.waits[number] = exec::BlockState::exited;
            --block.live_warps;
            return {Block::Step::State::exited};
        }
    }
    try {
        return exec::terminate(block, number);
    } catch (const exec::Stop&) {
        return {};
    }
}

}  // namespace

Block::Block() : state_(std::make_unique<exec::BlockState>()) {}
Block::Block(Block&&) noexcept = default;
Block& Block::operator=(Block&&) noexcept = default;
Block::~Block() = default;

void Block::start(Grid& grid, Dim3 index, unsigned sm) {
    exec::BlockState& state = *state_;
    exec::Engine& engine = grid.engine();
    const unsigned count = grid.warps_per_block();
    if (state.live_warps != 0) state.storage.clear();  // The last block was abandoned in mid-flight.
    if (state.open_barriers != 0) state.barriers.fill({});
    state.engine = &engine;
    state.index = index;
    state.live_warps = count;
    state.open_barriers = 0;
    state.warps.resize(count);
    if (state.storage.size() < count) state.storage.resize(count);
    state.waits.assign(count, exec::BlockState::running);
    state.waits_after.resize(count);
    // Memory starts as zeros, so that no result depends on which block ran here before.
    state.shared.reset(engine.shared_bytes);
    fill_block_rows(state, engine.code, sm);

    const exec::RoutinePlan& routine = engine.code.routines.front();
    for (unsigned number = 0; number < count; ++number) {
        exec::WarpStorage& storage = state.storage[number];
        storage.rows.grow(routine.row_bytes);
        storage.predicates.grow(routine.predicate_bytes);
        if (routine.frame_bytes != 0)
            storage.local.reset(std::size_t{routine.frame_bytes} / 4 * engine.row_bytes);
        const LaneMask lanes =
            number + 1 < count ? LaneMask::first(engine.warp_size) : engine.last_warp_lanes;
        state.warps[number] = {lanes,    lanes, {},        storage.rows.data(), storage.predicates.data(),
                               &storage, 0,     no_segment};
        if (!routine.uninitialised.empty()) {
            engine.enter(state, number);
            engine.clear_uninitialised(routine);
        }
    }
    warps_ = state.warps.data();
    engine.warps_launched += count;
}

Dim3 Block::index() const { return state_->index; }

std::span<const std::byte> Block::registers_of(unsigned warp) const {
    return {warps_[warp].rows, state_->engine->code.routines.front().row_bytes};
}

bool Block::finished() const { return state_->live_warps == 0; }

bool Block::execute(unsigned warp, AccessObserver* observer, Cycles clock) {
    exec::Engine& engine = *state_->engine;
    engine.observer = observer;
    return run_segment(*state_, warp, engine.plans[warps_[warp].segment], clock);
}

LaneMask Block::lanes_at(std::uint32_t instruction) const {
    const exec::Engine& engine = *state_->engine;
    const exec::SegmentPlan& plan = engine.plans[engine.flow.instructions[instruction].segment];
    for (std::uint32_t i = plan.first_piece; i <= plan.last_piece; ++i) {
        const exec::Piece& piece = engine.code.pieces[i];
        if (instruction - piece.first >= piece.count) continue;
        return i == plan.first_piece ? engine.warp->lanes
               : engine.counts[i].visit == engine.counts[plan.first_piece].executions
                   ? engine.counts[i].latest
                   : LaneMask();
    }
    return {};
}

Block::Step Block::advance(unsigned warp) {
    return leave_segment(*state_, warp, state_->engine->plans[warps_[warp].segment]);
}

[[gnu::flatten]] bool Block::run_round(std::span<const std::uint16_t> warps, std::vector<std::uint16_t>& next,
                                       AccessObserver* observer, Cycles& clock, Cycles per_segment) {
    exec::BlockState& state = *state_;
    exec::Engine& engine = *state.engine;
    engine.observer = observer;
    next.clear();
    for (const std::uint16_t warp : warps) {
        const exec::SegmentPlan& plan = engine.plans[state.warps[warp].segment];
        clock += per_segment;
        if (!run_segment(state, warp, plan, clock)) return false;
        const Step step = leave_segment(state, warp, plan);
        for (const std::uint16_t freed : step.released) next.push_back(freed);
        if (step.state == Step::State::runs) next.push_back(warp);
    }
    return true;
}

bool Block::stuck() const { return !finished() && exec::Trial(*state_).stuck(); }

std::string Block::describe_waits() const { return finished() ? "" : exec::Trial(*state_).describe(); }

}  // namespace heddle::isa
