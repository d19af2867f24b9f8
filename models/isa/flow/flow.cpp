#include "heddle/models/isa/flow/flow.h"

#include <fmt/format.h>

#include <algorithm>

#include "heddle/models/isa/flow/segments.h"

namespace heddle::isa {
namespace {

using ptx::Operand;

constexpr std::uint64_t max_static_shared = 1U << 30;
constexpr std::uint64_t frame_unit = 16;

/// Finds what a kernel can reach, and lays out its memory.
class FlowBuilder {
public:
    explicit FlowBuilder(Flow& flow)
        : flow_(flow), module_(*flow.module), routine_of_(module_.functions().size(), unreached) {}

    void add_routines(std::uint32_t kernel) {
        reach(kernel);
        for (std::uint32_t r = 0; r < flow_.routines.size(); ++r) {
            const Routine caller = flow_.routines[r];
            for (const ptx::Instruction& in : caller.body->instructions) {
                if (in.opcode != ptx::Opcode::call || builtin_called(module_, in) != Builtin::none) continue;
                if (in.address.is_register()) {
                    reach_all_that_fit(r, in, *caller.body);
                } else {
                    require_definition(caller, in);
                    calls_.emplace_back(r, reach(in.address.index));
                }
            }
        }
    }

    void link_calls() {
        for (Segment& segment : flow_.segments) {
            const Operand& callee = flow_.last_of(segment).address;
            if (segment.end == Segment::End::call && !callee.is_register()) {
                segment.target = flow_.routines[routine_of_[callee.index]].first_segment;
            }
        }
    }

    /// Only variables that some instruction names take room, in the order of their declaration.
    void lay_out_shared() {
        const auto& variables = module_.variables();
        flow_.shared_offsets.assign(variables.size(), 0);
        std::vector<std::pair<const ptx::Variable*, std::uint32_t*>> used;
        for (Routine& routine : flow_.routines) {
            const ptx::Body& body = *routine.body;
            routine.shared_offsets.assign(body.variables.size(), 0);
            const auto note = [&](const Operand& operand, std::uint32_t line) {
                if (!operand.is_variable()) return;
                const bool own = operand.kind == Operand::Kind::body_variable;
                const ptx::Variable& variable = (own ? body.variables : variables)[operand.index];
                if (variable.space == ptx::Space::shared) {
                    std::uint32_t& offset =
                        (own ? routine.shared_offsets : flow_.shared_offsets)[operand.index];
                    if (std::exchange(offset, 1) == 0) used.emplace_back(&variable, &offset);
                } else if (variable.external) {
                    throw InputError(
                        module_.location(routine.function, line),
                        fmt::format("'{}' is declared .extern but never defined", variable.name));
                }
            };
            for (const ptx::Instruction& in : body.instructions) {
                note(in.address, in.line);
                for (const Operand& source : in.sources) note(source, in.line);
            }
        }
        // Names point into the text, so within a unit their addresses give the order.
        const auto position = [this](const ptx::Variable* variable) {
            const auto& units = module_.units();
            for (std::size_t u = 0; u < units.size(); ++u) {
                const std::string& text = *units[u].source.text;
                const auto offset = reinterpret_cast<std::uintptr_t>(variable->name.data()) -
                                    reinterpret_cast<std::uintptr_t>(text.data());
                if (offset < text.size()) return std::pair(u, offset);
            }
            return std::pair<std::size_t, std::uintptr_t>();
        };
        std::sort(used.begin(), used.end(),
                  [&](auto a, auto b) { return position(a.first) < position(b.first); });
        place_shared(used);
    }

    void measure_stack() {
        const auto count = static_cast<std::uint32_t>(flow_.routines.size());
        const Digraph graph(count, calls_);
        std::vector<std::uint64_t> depth(count);
        std::vector<bool> done(count);
        for (const std::uint32_t r : graph.post_order(0)) {
            for (const std::uint32_t callee : graph.successors(r)) {
                if (done[callee]) depth[r] = std::max(depth[r], depth[callee]);
                flow_.recursive |= !done[callee];
            }
            depth[r] += round_up(flow_.routines[r].body->frame_size, frame_unit);
            done[r] = true;
        }
        flow_.stack_size = static_cast<std::uint32_t>(std::min<std::uint64_t>(depth[0], 1U << 31));
    }

private:
    std::uint32_t reach(std::uint32_t function) {
        if (routine_of_[function] == unreached) {
            const ptx::Body& body = module_.body(function);
            routine_of_[function] = static_cast<std::uint32_t>(flow_.routines.size());
            Routine& routine = flow_.routines.emplace_back();
            routine.function = function;
            routine.body = &body;
        }
        return routine_of_[function];
    }

    void require_definition(const Routine& caller, const ptx::Instruction& call) const {
        const ptx::Function& callee = module_.functions()[call.address.index];
        if (callee.defined) return;
        const bool runtime = callee.name.starts_with("cuda") || callee.name.starts_with("__cuda");
        throw InputError(module_.location(caller.function, call.line),
                         fmt::format("'{}' is called but never defined{}", callee.name,
                                     runtime ? "; the device-side runtime is not supported" : ""));
    }

    /// Whether a function and all that it calls directly are defined and free of faults.
    bool usable(std::uint32_t function) const {
        std::vector<std::uint32_t> found{function};
        try {
            for (std::size_t i = 0; i < found.size(); ++i) {
                for (const ptx::Instruction& in : module_.body(found[i]).instructions) {
                    if (in.opcode == ptx::Opcode::call && !in.address.is_register() &&
                        builtin_called(module_, in) == Builtin::none &&
                        std::find(found.begin(), found.end(), in.address.index) == found.end()) {
                        found.push_back(in.address.index);
                    }
                }
            }
        } catch (const InputError&) {
            return false;  // It fails the kernel only if a call does reach it.
        }
        return true;
    }

    void reach_all_that_fit(std::uint32_t caller, const ptx::Instruction& call, const ptx::Body& body) {
        const auto fit = [&body](const std::vector<ptx::Variable>& declared,
                                 std::span<const Operand> passed) {
            return std::equal(declared.begin(), declared.end(), passed.begin(), passed.end(),
                              [&body](const ptx::Variable& parameter, const Operand& argument) {
                                  return argument.kind != Operand::Kind::body_variable ||
                                         parameter.size == body.variables[argument.index].size;
                              });
        };
        for (std::uint32_t f = 0; f < routine_of_.size(); ++f) {
            const ptx::Function& function = module_.functions()[f];
            if (function.defined && !function.is_entry && fit(function.parameters, call.sources) &&
                fit(function.returns, call.results) && (routine_of_[f] != unreached || usable(f))) {
                calls_.emplace_back(caller, reach(f));
            }
        }
    }

    void place_shared(const std::vector<std::pair<const ptx::Variable*, std::uint32_t*>>& used) {
        std::uint64_t end = 0, dynamic_alignment = 1;
        for (const auto& [variable, offset] : used) {
            if (variable->external) {
                dynamic_alignment = std::max<std::uint64_t>({dynamic_alignment, variable->alignment, 16});
                continue;
            }
            *offset = static_cast<std::uint32_t>(round_up(end, variable->alignment));
            end = *offset + variable->size;
            if (end > max_static_shared) {
                const std::uint32_t kernel = flow_.routines[0].function;
                throw InputError(module_.location(kernel, module_.functions()[kernel].line),
                                 fmt::format("'{}' is larger than any shared memory", variable->name));
            }
        }
        flow_.static_shared = static_cast<std::uint32_t>(end);
        flow_.dynamic_shared_offset = static_cast<std::uint32_t>(round_up(end, dynamic_alignment));
        for (const auto& [variable, offset] : used) {
            if (variable->external) *offset = flow_.dynamic_shared_offset;
        }
    }

    Flow& flow_;
    const ptx::Module& module_;
    std::vector<std::uint32_t> routine_of_;  ///< By function.
    std::vector<Digraph::Edge> calls_;       ///< Between routines.
};

}  // namespace

Flow::Flow(std::shared_ptr<const ptx::Module> linked, std::uint32_t kernel, const Predication& predication)
    : module(std::move(linked)) {
    const ptx::Unit& unit = module->units()[module->functions().at(kernel).unit];
    address_bits = unit.address_bits;
    target = unit.target;
    FlowBuilder builder(*this);
    builder.add_routines(kernel);
    for (std::uint32_t r = 0; r < routines.size(); ++r) cut_into_segments(*this, r, predication);
    builder.link_calls();
    builder.lay_out_shared();
    builder.measure_stack();
}

Placement Flow::place(const Routine& routine, const Operand& variable) const {
    const bool own = variable.kind == Operand::Kind::body_variable;
    const ptx::Variable& declared = (own ? routine.body->variables : module->variables())[variable.index];
    const std::uint32_t start = declared.space == ptx::Space::shared
                                    ? (own ? routine.shared_offsets : shared_offsets)[variable.index]
                                    : declared.offset;
    return {declared.space, variable.index, start + variable.value};
}

const Routine* Flow::routine_of(std::uint32_t function) const {
    const auto found = std::find_if(routines.begin(), routines.end(), [function](const Routine& routine) {
        return routine.function == function;
    });
    return found == routines.end() ? nullptr : &*found;
}

}  // namespace heddle::isa
