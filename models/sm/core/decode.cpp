#include "heddle/models/sm/core/decode.h"

#include <algorithm>
#include <span>
#include <vector>

#include "heddle/models/isa/flow/flow.h"
#include "heddle/models/sm/core/dispatcher.h"
#include "heddle/models/sm/core/instruction_cache.h"

namespace heddle {
namespace {

DecodedOp::Memory memory_of(const isa::MachineOp& op) {
    using Memory = DecodedOp::Memory;
    if (op.op_class >= isa::OpClass::spill_load) return Memory::spill;
    if (op.access == isa::MachineOp::no_access || op.part != 0) return Memory::none;
    return op.op_class == isa::OpClass::memory ? Memory::access : Memory::operand;
}

/// A pipe's latency is that of a result forwarded to the very next instruction.
bool is_written_back(const isa::MachineOp& op, const isa::MachineOp& next) {
    return static_cast<unsigned>(op.op_class) < pipe_op_classes &&
           std::ranges::find(next.operands, op.results[0]) == next.operands.end();
}

/// Whether the operation's result is the condition of a branch, or a guard, further on in the same straight
/// code.
bool is_condition(const isa::MachineCode& code, std::uint32_t pc) {
    const isa::MachineOp& op = code.ops[pc];
    if (static_cast<unsigned>(op.op_class) >= pipe_op_classes || op.results[0] == 0) return false;
    constexpr std::size_t look_ahead = 64;  // Beyond that many instructions, the result has long come.
    const auto rest = std::span(code.ops).subspan(pc + 1);
    for (const isa::MachineOp& next : rest.first(std::min(rest.size(), look_ahead))) {
        if (next.guard == op.results[0]) return true;
        if (next.op_class == isa::OpClass::branch && std::ranges::count(next.operands, op.results[0]) != 0)
            return true;
        if (next.results[0] == op.results[0]) break;
    }
    return false;
}

/// For how long an operation holds the register banks because it is a matrix product, or an access among
/// products. Elsewhere an access uses the cycles that arithmetic leaves free.
Cycles product_cycles_of(const isa::MachineCode& code, std::uint32_t pc, Cycles each) {
    const isa::MachineOp& op = code.ops[pc];
    if (each == 0_cycles) return {};
    if (op.op_class == isa::OpClass::tensor) return each * op.passes - 1_cycles;
    if (op.op_class != isa::OpClass::memory) return {};
    constexpr std::size_t reach = 16;
    const auto before = std::span(code.ops).first(std::min(pc + reach, code.ops.size()));
    const auto around = before.last(std::min(2 * reach, before.size()));
    if (std::ranges::count(around, isa::OpClass::tensor, &isa::MachineOp::op_class) == 0) return {};
    return each * std::min(std::max<unsigned>(op.sources.count, op.destinations.count / 2), 2U);
}

/// Without operand collectors, the order of the code alone settles each conflict between register banks.
unsigned bank_slots_of(const isa::MachineCode& code, std::uint32_t pc, const SmParams& params) {
    const RegisterParams& file = params.registers;
    const isa::MachineOp& op = code.ops[pc];
    if (file.banks == 0 || file.collectors != 0) return 0;
    if (const Cycles held = product_cycles_of(code, pc, file.product_cycles); held != 0_cycles)
        return divide_up(held.count(), params.scheduler.interval.count()) - 1;
    if (op.op_class >= isa::OpClass::memory) return 0;
    const auto reused = [&](std::uint8_t number) {
        return file.reuse && pc != 0 && std::ranges::count(code.ops[pc - 1].sources, number) != 0 &&
               std::ranges::count(code.ops[pc - 1].destinations, number) == 0;
    };
    std::vector<unsigned> reads(file.banks);
    for (const std::uint8_t number : op.sources) {
        if (!reused(number)) ++reads[number % file.banks];
    }
    constexpr Cycles free_cycles{2};
    const Cycles further = later(file.bank_cycles * std::ranges::max(reads), free_cycles) - free_cycles;
    return std::min<std::uint64_t>(divide_up(further.count(), params.scheduler.interval.count()), 255);
}

/// The assembler keeps a warp's accesses apart by stalling it, for what the instructions between them leave.
Cycles interval_of(const isa::MachineCode& code, std::uint32_t pc, const SmParams& params) {
    const Cycles usual = params.scheduler.warp_interval, least = params.lsu.warp_interval;
    const auto is_access = [&code](std::size_t n) { return code.ops[n].op_class >= isa::OpClass::memory; };
    if (pc + 1 == code.ops.size() || !is_access(pc + 1)) return usual;
    for (std::uint32_t between = 0; between <= pc && usual * (between + 1) < least; ++between) {
        if (is_access(pc - between)) return least - usual * between;
    }
    return usual;
}

/// How many instructions of its warp must issue before an operation's results have surely come.
unsigned reach_of(const DecodedOp& op, const SmParams& params, const Dispatcher& dispatcher) {
    const std::optional<Cycles> latency = dispatcher.fixed_latency(op);
    if (!latency) return DependencyPlan::unbounded;
    return divide_up(latency->count() + op.write_back, params.scheduler.warp_interval.count());
}

/// Adds the regions of the segment whose operations these are.
void add_regions(const isa::Flow& flow, std::span<DecodedOp> ops, DecodedCode& decoded) {
    std::vector<LaneRegion>& regions = decoded.regions;
    const std::size_t first = regions.size();
    regions.emplace_back();
    for (DecodedOp& op : ops) {
        const isa::Segment& segment = flow.segments[flow.instructions[op.instruction].segment];
        std::uint32_t start = segment.predicated ? op.instruction : segment.first;
        while (start != segment.first && !flow.instructions[start].rejoins &&
               flow.instructions[start - 1].skip_to == 0)
            --start;
        auto region = regions.begin() + static_cast<std::ptrdiff_t>(first);
        if (start != segment.first)
            region = std::ranges::find(region + 1, regions.end(), start, &LaneRegion::instruction);
        if (region == regions.end()) region = regions.insert(region, {start});
        ++region->ops;
        op.region = region - regions.begin() - first;
    }
    decoded.most_regions = std::max<unsigned>(decoded.most_regions, regions.size() - first);
}

}  // namespace

DecodedCode decode(const isa::Kernel& kernel, Address address, const SmParams& params,
                   const Dispatcher& dispatcher) {
    const isa::MachineCode& code = kernel.code;
    std::vector<DecodedOp> ops(code.ops.size());
    std::vector<unsigned> reach(ops.size());
    for (std::uint32_t pc = 0; pc < ops.size(); ++pc) {
        const isa::MachineOp& machine = code.ops[pc];
        DecodedOp& op = ops[pc];
        static_cast<Operation&>(op) = {&machine, pc, machine.op_class, machine.results[0] != 0};
        op.copy_role = machine.copy_role;
        if (op.copy_role == isa::CopyRole::none) op.passes = machine.passes;
        op.memory = memory_of(machine);
        op.evict_first = op.memory == DecodedOp::Memory::access &&
                         kernel.flow->instructions[machine.instruction].ptx->has(ptx::Flag::evict_first);
        op.route = dispatcher.route_before_execution(op);
        op.bank_slots = bank_slots_of(code, pc, params);
        op.interval = interval_of(code, pc, params).count();
        op.access = machine.access;
        op.instruction = machine.instruction;
        if (pc + 1 < ops.size() && is_written_back(machine, code.ops[pc + 1])) {
            op.write_back = static_cast<std::uint8_t>(params.write_back.count());
        }
        if (params.condition_latency.count() > op.write_back && is_condition(code, pc)) {
            op.write_back = static_cast<std::uint8_t>(params.condition_latency.count());
        }
        dispatcher.choose_path(op);
        reach[pc] = reach_of(op, params, dispatcher);
    }

    const DependencyPlan plan(code, reach, params.lsu.warp_loads);
    for (std::size_t pc = 0; pc < ops.size(); ++pc) ops[pc].dependencies = plan.ops[pc];
    const Address end = address + ops.size() * InstructionCache::instruction_bytes;
    DecodedCode decoded{std::move(ops), plan.entries, address, end};
    for (const isa::SegmentCode& segment : code.segments) {
        decoded.first_regions.push_back(decoded.regions.size());
        add_regions(*kernel.flow, std::span(decoded.ops).subspan(segment.first_op, segment.op_count),
                    decoded);
    }
    decoded.first_regions.push_back(decoded.regions.size());
    if (params.divergence.regroups())
        decoded.traits = segment_traits(*kernel.flow, params.divergence.first == "taken");
    return decoded;
}

}  // namespace heddle
