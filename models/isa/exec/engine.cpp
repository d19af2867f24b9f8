#include "heddle/models/isa/exec/engine.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace heddle::isa::exec {
namespace {

using ptx::Special;

/// Cards from sm_80 on keep this much shared memory for each block's own use. Here it follows the program's.
constexpr std::uint32_t reserved_shared_bytes = 1024, reserved_shared_alignment = 16;

std::uint32_t launch_value(Special special, const Engine& engine) {
    const Launch& launch = engine.grid.launch();
    switch (special) {
        case Special::ntid_x: return launch.block.x;
        case Special::ntid_y: return launch.block.y;
        case Special::ntid_z: return launch.block.z;
        case Special::nctaid_x: return launch.grid.x;
        case Special::nctaid_y: return launch.grid.y;
        case Special::nctaid_z: return launch.grid.z;
        case Special::nwarpid: return launch.warps_per_sm;
        case Special::nsmid: return launch.sm_count;
        case Special::gridid: return static_cast<std::uint32_t>(launch.number);
        case Special::total_smem_size: return engine.program_shared;
        case Special::reserved_shared: return round_up(engine.program_shared, reserved_shared_alignment);
        case Special::dynamic_smem_size: return static_cast<std::uint32_t>(launch.dynamic_shared.count());
        case Special::warp_size: return engine.warp_size;
        case Special::envreg1: return static_cast<std::uint32_t>(launch.grid_workspace >> 32);
        case Special::envreg2: return static_cast<std::uint32_t>(launch.grid_workspace);
        default: return 0;
    }
}

std::uint32_t thread_value(Special special, Dim3 thread, unsigned warp, unsigned lane) {
    const std::uint32_t own =
        1U << (lane % 32);  // Lane masks have 32 bits, so each covers half a warp of 64.
    switch (special) {
        case Special::tid_x: return thread.x;
        case Special::tid_y: return thread.y;
        case Special::tid_z: return thread.z;
        case Special::laneid: return lane;
        case Special::warpid: return warp;
        case Special::lanemask_eq: return own;
        case Special::lanemask_lt: return own - 1;
        case Special::lanemask_le: return own | (own - 1);
        case Special::lanemask_ge: return ~(own - 1);
        default: return ~(own | (own - 1));
    }
}

}  // namespace

Engine::Engine(Grid& launch) : grid(launch), code(*launch.kernel().executable), flow(*launch.kernel().flow) {
    taken_first = grid.launch().control_flow.first == "taken";
    strict = grid.launch().control_flow.strict;
    instruction_budget = grid.launch().instruction_budget;
    row_bytes = code.row_bytes;
    ops = code.ops.data();
    run = code.run;
    plans = code.segments.data();
    counts.resize(code.pieces.size());
    parked.resize(code.rejoins);
    windows = grid.memory().windows().data();
    const auto dynamic = static_cast<std::uint32_t>(grid.dynamic_shared().count());
    shared_bytes = program_shared = dynamic == 0 ? flow.static_shared : flow.dynamic_shared_offset + dynamic;
    if (code.uses_reserved_shared) shared_bytes += reserved_shared_bytes;
    thread_bytes = code.thread_rows.size() * row_bytes;
    warp_size = code.warp_size;
    last_warp_lanes = LaneMask::first(grid.block_size().volume() - (grid.warps_per_block() - 1) * warp_size);

    scratch.grow(code.scratch_bytes);
    flags.grow(code.flag_bytes);
    file(File::scratch) = scratch.data();
    file(File::flags) = flags.data();
    fill_constants();
    fill_thread_rows();
}

void Engine::fill_constants() {
    constants.grow(code.constants.size() * row_bytes);
    file(File::constants) = constants.data();
    const std::vector<std::byte>& arguments = grid.launch().arguments;
    auto* words = reinterpret_cast<std::uint32_t*>(constants.data());
    for (const FixedRow& fixed : code.constants) {
        std::uint32_t value = fixed.value;
        if (fixed.kind == FixedRow::Kind::special) {
            value = launch_value(static_cast<Special>(fixed.value), *this);
        } else if (fixed.kind == FixedRow::Kind::argument) {
            value = 0;
            if (fixed.value < arguments.size()) {
                std::memcpy(&value, &arguments[fixed.value],
                            std::min(sizeof value, arguments.size() - fixed.value));
            }
        }
        words = std::fill_n(words, row_bytes / 4, value);
    }
}

void Engine::fill_thread_rows() {
    thread_rows.grow(std::size_t{thread_bytes} * grid.warps_per_block());
    const Dim3 size = grid.block_size();
    Dim3 thread{0, 0, 0};
    for (unsigned number = 0; number < grid.warps_per_block(); ++number) {
        auto* words =
            reinterpret_cast<std::uint32_t*>(thread_rows.data() + std::size_t{number} * thread_bytes);
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            for (std::size_t i = 0; i < code.thread_rows.size(); ++i) {
                const auto special = static_cast<Special>(code.thread_rows[i].value);
                words[i * (row_bytes / 4) + lane] = thread_value(special, thread, number, lane);
            }
            if (++thread.x < size.x) continue;
            thread.x = 0;
            if (++thread.y < size.y) continue;
            thread.y = 0;
            ++thread.z;
        }
    }
}

void Engine::clear_uninitialised(const RoutinePlan& routine) const {
    for (const Ref ref : routine.uninitialised) {
        if (ref.file() == File::predicates) {
            set_predicate(ref, {});
        } else if (!partial) {
            std::memset(at(ref), 0, row_bytes);
        } else {
            for (const unsigned lane : lanes) row(ref)[lane] = 0;
        }
    }
}

std::uint32_t Engine::instructions_run(const SegmentPlan& plan) const {
    std::uint32_t sum = code.pieces[plan.first_piece].count;
    for (std::uint32_t i = plan.first_piece + 1; i <= plan.last_piece; ++i) {
        if (counts[i].visit == counts[plan.first_piece].executions) sum += code.pieces[i].count;
    }
    return sum;
}

GridCounts Engine::totals() const {
    GridCounts sum;
    sum.warps_launched = warps_launched;
    sum.yields = yields;
    for (std::size_t i = 1; i < counts.size(); ++i) {
        const Piece& piece = code.pieces[i];
        sum.warp_instructions += counts[i].executions * piece.count;
        sum.thread_instructions += counts[i].lanes * piece.count;
        if (piece.branches) {
            sum.branches += counts[i].executions;
            sum.divergent_branches += counts[i].divergent;
        }
    }
    return sum;
}

Dim3 Engine::thread_of(unsigned warp_number, unsigned lane) const {
    const Dim3 size = grid.block_size();
    const unsigned thread = warp_number * warp_size + lane;
    return {thread % size.x, thread / size.x % size.y, thread / size.x / size.y};
}

std::string Engine::place_of(std::uint32_t index) const {
    const FlowInstruction& placed = flow.instructions[index];
    const ptx::Instruction& found = *placed.ptx;
    const Routine& routine = flow.routines[flow.segments[placed.segment].routine];
    std::string text =
        fmt::format("{}:{}", flow.module->location(routine.function, found.line).file, found.line);
    const std::vector<std::string>& sources = flow.module->source_files();
    const auto name = [&](ptx::SourceLine line) {
        return fmt::format("{}:{}", line.file < sources.size() ? sources[line.file] : "?", line.line);
    };
    if (found.source.line == 0) return text;
    text += " (" + name(found.source);
    if (found.inlined_at.line != 0) text += ", inlined at " + name(found.inlined_at);
    return text + ")";
}

void Engine::stop_at_instruction_limit() { grid.fault_.emplace().kind = Fault::Kind::instruction_limit; }

std::uint32_t Engine::allocated_bytes(unsigned lane) const {
    std::uint32_t bytes = 0;
    if (code.routines[plans[warp->segment].routine].allocates) {
        const std::size_t last_row = local_bytes() / 4 - 1;
        std::memcpy(&bytes, warp->storage->local.data() + last_row * row_bytes + 4 * lane, 4);
    }
    return bytes;
}

void Engine::note_stray_load(std::uint32_t index) {
    if (!trial && grid.stray_load_.empty()) grid.stray_load_ = place_of(index);
}

void Engine::fail(Fault::Kind kind, std::uint32_t index, unsigned lane, const std::string& cause,
                  Address address) {
    if (!trial && !grid.fault_) {
        const Dim3 thread = thread_of(block->number_of(*warp), lane);
        const std::string message =
            fmt::format("{}\n  in kernel {}\n  at {}: {}\n  by block {}, thread {}", cause,
                        readable_name(grid.kernel().name), place_of(index),
                        flow.instructions[index].ptx->mnemonic, to_text(block->index), to_text(thread));
        grid.fault_ = Fault{kind, message, index, block->index, thread, address};
    }
    throw Stop{};
}

std::string readable_name(const std::string& name) {
    if (!name.starts_with("_Z")) return name;
    char* plain = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr);
    std::string result = plain != nullptr ? plain : name;
    std::free(plain);
    return result;
}

std::string to_text(Dim3 position) { return fmt::format("({}, {}, {})", position.x, position.y, position.z); }

}  // namespace heddle::isa::exec
