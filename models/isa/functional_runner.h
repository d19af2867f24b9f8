#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heddle/models/isa/block.h"

namespace heddle::isa {

/// Runs a whole grid for its values alone, a slice at a time. It runs one block after another, and has more
/// of them resident only while they poll, so that blocks which wait for each other still end. A block's
/// warps take turns, a segment each. They keep abreast as on a card, which code that lacks a barrier relies
/// on.
class FunctionalRunner {
public:
    enum class Status : std::uint8_t {
        running,
        finished,
        faulted,  ///< See Grid::fault().
        /// Nothing can change unless the host or another kernel writes memory. The caller runs it again if
        /// that may happen, and otherwise calls Grid::report_hang() with describe_waits().
        stuck,
    };

    /// `resident_blocks` is the most that the card would hold at once.
    FunctionalRunner(Grid& grid, unsigned resident_blocks, AccessObserver* observer = nullptr);

    /// Makes it run only these blocks, in place of the whole grid. Those chosen before must have finished.
    void choose_blocks(std::uint64_t first, std::uint64_t count);

    /// Runs about `segments` more segments; 100,000 take a few milliseconds.
    Status run(std::uint64_t segments);
    /// Runs until the grid has finished or faulted; being stuck is reported as a hang. Returns true if it
    /// finished.
    bool run_to_end();

    std::string describe_waits() const;
    std::uint64_t blocks_started() const { return started_; }
    /// Since a block last started or finished.
    std::uint64_t segments_without_progress() const { return executed_ - progress_; }
    /// Of the blocks that have finished since they were chosen. In a round, each ready warp runs a segment.
    struct Rounds {
        std::uint64_t sum = 0, most = 0;
    };
    Rounds rounds() const { return rounds_; }

private:
    struct Resident {
        Block block;
        std::vector<std::uint16_t> ready;  // The warps that can run, in the order of their turns.
        std::uint64_t rounds = 0;
    };

    bool admit();
    bool take_turn(Resident& resident);
    bool all_stuck() const;

    Grid& grid_;
    AccessObserver* observer_;
    unsigned limit_;
    std::vector<Resident> residents_;  // The first `busy_` hold blocks that have not finished.
    unsigned busy_ = 0;
    std::uint64_t started_ = 0;   // Blocks.
    std::uint64_t end_;           // The first block that it does not run.
    std::uint64_t executed_ = 0;  // Segments; it stands in for the clock.
    std::uint64_t progress_ = 0;  // `executed_` when a block last started or finished.
    std::uint64_t next_check_ = 0;
    Rounds rounds_;
    std::vector<std::uint16_t> next_round_;
};

}  // namespace heddle::isa
