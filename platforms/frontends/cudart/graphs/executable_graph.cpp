#include "heddle/platforms/frontends/cudart/graphs/executable_graph.h"

#include <unordered_map>
#include <utility>

#include "heddle/models/isa/address_space.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"

using namespace heddle;
using namespace heddle::cudart;

namespace {

/// Those of inner graphs too. Refuses a cycle.
std::size_t count_nodes(Graph& graph) {
    std::size_t count = 0;
    for (const Node* const node : graph.in_order()) {
        ++count;
        for (Graph* const inner : node->inner_graphs()) count += count_nodes(*inner);
    }
    return count;
}

/// A conditional node's body holds only work for the GPU.
void check_bodies(const Graph& graph, bool in_body) {
    for (const Node& node : graph.nodes) {
        const bool for_gpu = !node.holds<HostWork>() && !node.holds<WaitWork>() &&
                             !node.holds<RecordWork>() && !node.holds<AllocateWork>() &&
                             !node.holds<FreeWork>();
        require(for_gpu || !in_body, cudaErrorNotSupported);
        for (const Graph* const inner : node.inner_graphs())
            check_bodies(*inner, in_body || node.holds<ConditionalWork>());
    }
}

/// Refuses a launch that would allocate what is still allocated, or free what is not.
void check_allocations(Graph& graph, bool frees_first) {
    std::unordered_set<const GraphBlock*> seen;
    for (const Node* const node : graph.in_order()) {
        if (const auto* work = std::get_if<AllocateWork>(&node->work);
            work && seen.insert(work->block.get()).second)
            require(frees_first || !work->block->allocated);
        if (const auto* work = std::get_if<FreeWork>(&node->work);
            work && seen.insert(work->block.get()).second)
            require(work->block->allocated);
    }
}

/// Pairs the nodes of two graphs in the order of their adding, as a second capture of the same code does.
class Update {
public:
    explicit Update(const ExecutableGraph& executable) : executable_(executable) {}

    cudaGraphExecUpdateResultInfo compare(Graph& own, Graph& source) {
        if (own.nodes.size() != source.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
        graphs_.emplace_back(&own, &source);
        auto next = own.nodes.begin();
        for (const Node& node : source.nodes) partners_[&node] = &*next++;
        for (Node& node : source.nodes) {
            Node& partner = *partners_[&node];
            if (node.dependencies.size() != partner.dependencies.size())
                return {cudaGraphExecUpdateErrorTopologyChanged, &node};
            for (std::size_t i = 0; i < node.dependencies.size(); ++i) {
                if (partners_[node.dependencies[i]] != partner.dependencies[i])
                    return {cudaGraphExecUpdateErrorTopologyChanged, &node, node.dependencies[i]};
            }
            if (const auto result = check_update(executable_, partner, node.work)) return {result, &node};
            if (node.type() == cudaGraphNodeTypeKernel && node.gpu != partner.gpu)
                return {cudaGraphExecUpdateErrorUnsupportedFunctionChange, &node};
            const std::vector<Graph*> own_inner = partner.inner_graphs(), new_inner = node.inner_graphs();
            for (std::size_t i = 0; i < own_inner.size(); ++i) {
                const auto outcome = compare(*own_inner[i], *new_inner[i]);
                if (outcome.result != cudaGraphExecUpdateSuccess) return outcome;
            }
        }
        return {cudaGraphExecUpdateSuccess};
    }

    void apply() const {
        for (const auto& [node, partner] : partners_) {
            if (node->inner_graphs().empty()) partner->work = node->work;
            if (const auto* work = std::get_if<ConditionalWork>(&node->work))
                partner->as<ConditionalWork>().condition = work->condition;
        }
        for (const auto& [own, source] : graphs_) {
            own->conditions = source->conditions;
            own->user_objects = source->user_objects;
        }
    }

private:
    const ExecutableGraph& executable_;
    std::unordered_map<const Node*, Node*> partners_;
    std::vector<std::pair<Graph*, const Graph*>> graphs_;
};

}  // namespace

CUgraphExec_st::CUgraphExec_st(const Graph& source, unsigned long long its_flags)
    : graph(source.clone()), flags(its_flags) {
    graph->program_owns = false;
    count_nodes(*graph);
    check_bodies(*graph, false);
}

void CUgraphExec_st::launch(Runtime& runtime, Stream stream) {
    Driver& driver = runtime.driver;
    check_allocations(*graph, flags & cudaGraphInstantiateFlagAutoFreeOnLaunch);
    driver.issue_graph(count_nodes(*graph), [&] {
        if (!latest_end) latest_end = driver.create_event();
        driver.wait(stream, *latest_end);
        const bool own_priorities = flags & cudaGraphInstantiateFlagUseNodePriority;
        issue_nodes(runtime, *graph, stream, side_streams,
                    own_priorities ? std::nullopt : std::optional(runtime.stream_priority(stream)));
        driver.record(*latest_end, stream);
    });
}

cudaGraphExecUpdateResultInfo heddle::cudart::update(const ExecutableGraph& executable, Graph& own,
                                                     Graph& source) {
    Update pairing(executable);
    const cudaGraphExecUpdateResultInfo outcome = pairing.compare(own, source);
    if (outcome.result == cudaGraphExecUpdateSuccess) pairing.apply();
    return outcome;
}

Node& CUgraphExec_st::node_for(cudaGraphNode_t original) const {
    return out(graph->clone_of(Node::of(original)));
}

void CUgraphExec_st::release(Runtime& runtime) {
    side_streams.destroy(runtime.driver);
    if (latest_end) runtime.driver.destroy(*std::exchange(latest_end, std::nullopt));
}

cudaGraphExecUpdateResult heddle::cudart::check_update(const ExecutableGraph& executable, const Node& node,
                                                       const Work& work) {
    if (node.work.index() != work.index()) return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (const auto* kernel = std::get_if<KernelWork>(&work)) {
        const auto& before = std::get<KernelWork>(node.work);
        const bool own_priority = executable.flags & cudaGraphInstantiateFlagUseNodePriority;
        if (kernel->launch.cooperative != before.launch.cooperative ||
            (own_priority && kernel->priority != before.priority))
            return cudaGraphExecUpdateErrorAttributesChanged;
    }
    if (const auto* conditional = std::get_if<ConditionalWork>(&work)) {
        const auto& before = std::get<ConditionalWork>(node.work);
        if (conditional->kind != before.kind || conditional->bodies.size() != before.bodies.size())
            return cudaGraphExecUpdateErrorParametersChanged;
    }
    if (const auto* copying = std::get_if<CopyWork>(&work)) {
        const Copy &now = copying->copy, &before = std::get<CopyWork>(node.work).copy;
        const auto gpu_of = isa::AddressSpace::gpu_of;
        if (gpu_of(now.to.address) != gpu_of(before.to.address) ||
            gpu_of(now.from.address) != gpu_of(before.from.address))
            return cudaGraphExecUpdateErrorParametersChanged;
    }
    return cudaGraphExecUpdateSuccess;
}
