#include "heddle/models/isa/functional_runner.h"

#include <algorithm>

#include "heddle/models/isa/float_mode.h"

namespace heddle::isa {
namespace {

// In a round, each ready warp of a block runs a segment. So a block whose one warp spins soon gives way.
constexpr unsigned rounds_per_turn = 256;

// Both in segments.
constexpr std::uint64_t admission_wait = 1 << 14;   // With no block finishing, before more are let in.
constexpr std::uint64_t hang_check_wait = 1 << 20;  // Long enough that asking costs a few percent.

constexpr Cycles cycles_per_segment{16};
constexpr unsigned blocks_described = 4;

}  // namespace

FunctionalRunner::FunctionalRunner(Grid& grid, unsigned resident_blocks, AccessObserver* observer)
    : grid_(grid), observer_(observer), limit_(std::max(resident_blocks, 1U)), end_(grid.size().volume()) {}

void FunctionalRunner::choose_blocks(std::uint64_t first, std::uint64_t count) {
    started_ = first;
    end_ = first + count;
    rounds_ = {};
}

bool FunctionalRunner::admit() {
    if (busy_ == limit_ || started_ == end_) return false;
    if (busy_ == residents_.size()) residents_.emplace_back();
    Resident& resident = residents_[busy_++];
    resident.rounds = 0;
    const std::uint64_t number = started_++;
    resident.block.start(grid_, grid_.block_at(number), number % grid_.launch().sm_count);
    for (unsigned warp = 0; warp < grid_.warps_per_block(); ++warp) resident.ready.push_back(warp);
    progress_ = executed_;
    return true;
}

bool FunctionalRunner::take_turn(Resident& resident) {
    const bool moves = !resident.ready.empty();
    Cycles clock = cycles_per_segment * executed_;
    for (unsigned round = 0; round < rounds_per_turn && !resident.ready.empty(); ++round) {
        ++resident.rounds;
        if (!resident.block.run_round(resident.ready, next_round_, observer_, clock, cycles_per_segment))
            break;
        resident.ready.swap(next_round_);
    }
    executed_ = clock / cycles_per_segment;
    return moves;
}

bool FunctionalRunner::all_stuck() const {
    return std::all_of(residents_.begin(), residents_.begin() + busy_,
                       [](const Resident& resident) { return resident.block.stuck(); });
}

FunctionalRunner::Status FunctionalRunner::run(std::uint64_t segments) {
    const DefaultFloatMode float_mode;
    for (const std::uint64_t start = executed_; executed_ - start < segments;) {
        if (grid_.fault()) return Status::faulted;
        if (busy_ == 0 && !admit()) return Status::finished;
        bool moved = false;
        for (unsigned i = 0; i < busy_;) {
            moved |= take_turn(residents_[i]);
            if (grid_.fault()) return Status::faulted;
            if (residents_[i].block.finished()) {
                rounds_ = {rounds_.sum + residents_[i].rounds, std::max(rounds_.most, residents_[i].rounds)};
                if (i != --busy_) std::swap(residents_[i], residents_[busy_]);
                progress_ = executed_;
            } else {
                ++i;
            }
        }
        if (moved && executed_ - progress_ < admission_wait) continue;
        if (admit()) {
            for (unsigned more = busy_; more > 2 && admit();) --more;
        } else if (!moved) {
            return Status::stuck;
        } else if (executed_ >= std::max(next_check_, progress_ + hang_check_wait)) {
            if (all_stuck()) return Status::stuck;  // And the next run asks again at once.
            next_check_ = executed_ + hang_check_wait;
        }
    }
    return Status::running;
}

bool FunctionalRunner::run_to_end() {
    const Status status = run(~std::uint64_t{0});
    if (status == Status::stuck) grid_.report_hang(describe_waits());
    return status == Status::finished;
}

std::string FunctionalRunner::describe_waits() const {
    std::string text;
    for (unsigned i = 0; i < std::min(busy_, blocks_described); ++i)
        text += residents_[i].block.describe_waits();
    if (busy_ > blocks_described)
        text += "  and " + std::to_string(busy_ - blocks_described) + " more blocks\n";
    return text;
}

}  // namespace heddle::isa
