#include "heddle/models/isa/lowering/lower.h"

#include <fmt/format.h>

#include "heddle/models/isa/lowering/liveness.h"
#include "heddle/models/isa/lowering/passes.h"
#include "heddle/models/isa/lowering/register_allocation.h"

namespace heddle::isa {
namespace {

using namespace lowering;

/// The most registers that a thread of this kernel may have.
unsigned register_limit(const ptx::Function& entry, const Target& target, const LoweringOptions& options) {
    unsigned limit = target.max_registers;
    for (const unsigned cap : {target.lowering.register_cap, options.max_registers, entry.max_registers}) {
        if (cap != 0) limit = std::min(limit, cap);
    }
    if (entry.max_threads != 0) {
        // Registers are handed out to pairs of warps, and in pairs.
        const std::uint64_t threads = round_up(entry.max_threads, 2 * target.warp_size);
        const unsigned for_one_block = target.registers_per_sm / threads & ~1U;
        const unsigned for_all = for_one_block / std::max(entry.min_blocks, 1U) & ~1U;
        // A request that no useful allocation meets is dropped, as ptxas drops it.
        constexpr unsigned least_useful = 16;
        if (for_one_block > 0) limit = std::min(limit, for_all >= least_useful ? for_all : for_one_block);
    }
    return limit;
}

/// Lowers the routines of one kernel, each after those that it calls.
class KernelLowering {
public:
    KernelLowering(Kernel& kernel, const LoweringParams& card, unsigned limit)
        : kernel_(kernel),
          flow_(*kernel.flow),
          card_(card),
          limit_(without_reserved(limit)),
          registers_(flow_.routines.size()) {}

    /// Returns the registers that the kernel's values need.
    unsigned run() {
        kernel_.code.segments.resize(flow_.segments.size());
        for (const Segment& segment : flow_.segments) {
            kernel_.code.access_slots = std::max<unsigned>(kernel_.code.access_slots, segment.slots);
        }
        for (const std::uint32_t routine : call_graph().post_order(0)) lower_routine(routine);
        kernel_.spilled = Bytes(4) * spill_words_;
        return registers_[0];
    }

private:
    unsigned without_reserved(unsigned registers) const {
        return registers - std::min(registers, card_.reserved_registers);
    }

    Digraph call_graph() const {
        const auto count = static_cast<std::uint32_t>(flow_.routines.size());
        std::vector<Digraph::Edge> calls;
        std::vector<bool> calls_any(count);
        for (const Segment& segment : flow_.segments) {
            if (segment.end != Segment::End::call) continue;
            if (segment.target != no_segment) {
                calls.emplace_back(segment.routine, flow_.segments[segment.target].routine);
            } else if (!calls_any[segment.routine]) {
                calls_any[segment.routine] = true;
                for (std::uint32_t callee = 1; callee < count; ++callee)
                    calls.emplace_back(segment.routine, callee);
            }
        }
        return {count, calls};
    }

    /// A callee's registers lie above those that are live across the call.
    void note_callees(Code& code, const Routine& routine) const {
        for (Node& node : code.nodes) {
            const Segment& segment = flow_.segments[routine.first_segment + node.segment];
            if (node.action != Action::terminator || segment.end != Segment::End::call) continue;
            node.callee_registers = segment.target != no_segment
                                        ? registers_[flow_.segments[segment.target].routine]
                                        : *std::max_element(registers_.begin(), registers_.end());
        }
    }

    void note_parameters(const Routine& routine, const std::vector<RegisterFacts>& facts) {
        for (std::size_t n = 0; n < routine.body->instructions.size(); ++n) {
            const std::size_t index = routine.first_instruction + n;
            const ptx::Operand& address = routine.body->instructions[n].address;
            if (flow_.instructions[index].slot != FlowInstruction::no_slot && address.is_register()) {
                kernel_.origins[index].parameter = facts[address.index].parameter;
            }
        }
    }

    void lower_routine(std::uint32_t index) {
        const Routine& routine = flow_.routines[index];
        const std::vector<RegisterFacts> facts = find_register_facts(flow_, routine);
        note_parameters(routine, facts);

        Code code = select_operations(flow_, routine, card_, facts, kernel_.emulated);
        simplify(code);
        fit_to_card(code);
        if (card_.shared_window) locate_shared_variables(code, flow_, routine);
        unroll_loops(code, flow_, routine, card_);
        if (card_.wide_multiply) copy_stepped_pointers(code);
        note_callees(code, routine);

        Liveness liveness(code);
        const unsigned needed = liveness.peak_pressure(code, card_.predicates);
        if (needed > limit_) {
            const unsigned kept = limit_ - limit_ * card_.spill_margin_percent / 100;
            spill_words_ += spill(code, liveness, kept, card_, spill_words_);
            liveness = Liveness(code);
        }
        const Budget budget = budget_for(needed);
        schedule(code, liveness, card_, budget);
        if (card_.tensor_cores) pad_products(code);
        if (card_.balance_pipes) balance_pipes(code);
        liveness = Liveness(code);
        const unsigned in_loops =
            overlap_trips(code, card_, liveness.pressure(code, card_.predicates), budget.loads);
        const RegisterAllocation allocation(code, liveness, card_.stack_pointer);
        // An assembler adds moves rather than let alignment take it beyond its budget.
        const unsigned allocated = std::min(allocation.count(), budget.loads);
        const unsigned used = std::max({allocated, liveness.peak_pressure(code, card_.predicates), in_loops});
        registers_[index] = std::min(used, limit_);
        if (card_.register_pairs) zero_in_pairs(code, allocation);
        emit_machine_code(code, liveness, allocation, routine.first_segment, kernel_.code);
    }

    void simplify(Code& code) const {
        rename_within_segments(code);
        propagate(code, card_);
        remove_dead(code);
        if (recover_predicates(code)) propagate(code, card_);
        share_common_values(code, card_);
        if (card_.merge_shared) merge_shared_accesses(code, card_);
        remove_dead(code);
        combine(code, card_);
        remove_dead(code);
    }

    void fit_to_card(Code& code) const {
        legalise(code, card_, flow_.target);
        if (card_.multiply_bits < 32) remove_dead(code);
        if (card_.uniform_datapath) use_uniform_registers(code);
        load_constants(code, card_);
        move_out_of_loops(code, card_);
        coalesce_copies(code);
        gather_vectors(code, card_);
    }

    /// `needed` is what the code takes in the PTX's own order.
    Budget budget_for(unsigned needed) const {
        const unsigned usual = without_reserved(card_.hoist_registers);
        const unsigned loads = std::min(needed <= usual ? usual : needed + card_.hoist_margin, limit_);
        return {.loads = loads,
                .arithmetic = std::min(needed + needed * card_.interleave_percent / 100, loads)};
    }

    Kernel& kernel_;
    const Flow& flow_;
    const LoweringParams& card_;
    unsigned limit_;
    std::vector<unsigned> registers_;  ///< By routine, with all that it calls.
    unsigned spill_words_ = 0;
};

std::uint32_t find_entry(const ptx::Module& module, std::string_view name) {
    const auto index = module.find_function(name);
    if (index && module.functions()[*index].is_entry) return *index;
    const std::vector<std::string> kernels = module.kernel_names();
    const std::string cause = fmt::format("there is no kernel '{}'; {}", name,
                                          kernels.empty() ? "the PTX has none" : suggest(name, kernels));
    if (module.units().size() != 1) throw InputError(cause);
    throw InputError({module.units()[0].source.file, 0}, cause);
}

void describe(Kernel& kernel, const ptx::Function& entry) {
    const Flow& flow = *kernel.flow;
    const ptx::Source& source = flow.module->units()[entry.unit].source;
    kernel.name = entry.name;
    kernel.ptx_file = source.file;
    kernel.ptx_text = source.text;
    kernel.source_files = flow.module->source_files();
    for (const ptx::Variable& parameter : entry.parameters) {
        kernel.parameters.push_back({std::string(parameter.name), std::string(name_of(parameter.type)),
                                     parameter.offset, static_cast<unsigned>(parameter.size)});
    }
    kernel.parameter_bytes = entry.parameter_bytes;
    kernel.shared = Bytes(flow.static_shared);
    kernel.local = Bytes(flow.stack_size);
    kernel.max_threads = entry.max_threads;
    kernel.max_registers = entry.max_registers;
    kernel.target = flow.module->units()[entry.unit].target;
    kernel.origins.reserve(flow.instructions.size());
    for (const FlowInstruction& placed : flow.instructions) {
        // A function from another unit has no line in this text, so it goes under the kernel's own.
        const std::uint32_t function = flow.routines[flow.segments[placed.segment].routine].function;
        const bool same_unit = flow.module->functions()[function].unit == entry.unit;
        kernel.origins.push_back(
            {same_unit ? placed.ptx->line : entry.line, placed.ptx->source.file, placed.ptx->source.line});
    }
}

}  // namespace

Kernel lower(const std::shared_ptr<const ptx::Module>& module, std::string_view name, const Target& target,
             const LoweringOptions& options) {
    const std::uint32_t index = find_entry(*module, name);
    const ptx::Function& entry = module->functions()[index];
    Kernel kernel;
    const LoweringParams& card = target.lowering;
    kernel.flow = std::make_shared<const Flow>(module, index,
                                               Predication{.limit = card.predication_limit,
                                                           .with_loads = card.predication_with_loads,
                                                           .with_else = card.predication_with_else,
                                                           .matrices = !card.tensor_cores});
    describe(kernel, entry);
    const unsigned limit = register_limit(entry, target, options);
    const unsigned used = KernelLowering(kernel, card, limit).run() + card.reserved_registers;
    kernel.registers = options.registers != 0 ? options.registers : std::max(std::min(used, limit), 1U);
    return kernel;
}

}  // namespace heddle::isa
