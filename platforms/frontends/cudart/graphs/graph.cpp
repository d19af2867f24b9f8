#include "heddle/platforms/frontends/cudart/graphs/graph.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

using namespace heddle::cudart;

namespace {

std::uint64_t nodes_made = 0;

/// cudaGraphNodeTypeConditional, which came with CUDA 12.3.
constexpr auto conditional_type = static_cast<cudaGraphNodeType>(13);

std::shared_ptr<Graph> inner_clone(const Graph& graph) {
    std::shared_ptr<Graph> inner = graph.clone();
    inner->program_owns = false;
    return inner;
}

}  // namespace

CUgraphNode_st::CUgraphNode_st(Graph& owner, Work its_work, unsigned its_gpu)
    : graph(owner), work(std::move(its_work)), gpu(its_gpu), id(++nodes_made) {}

cudaGraphNodeType CUgraphNode_st::type() const {
    constexpr std::array<cudaGraphNodeType, std::variant_size_v<Work>> by_work = {
        cudaGraphNodeTypeKernel,
        cudaGraphNodeTypeMemcpy,
        cudaGraphNodeTypeMemset,
        cudaGraphNodeTypeHost,
        cudaGraphNodeTypeGraph,
        cudaGraphNodeTypeEmpty,
        cudaGraphNodeTypeWaitEvent,
        cudaGraphNodeTypeEventRecord,
        cudaGraphNodeTypeMemAlloc,
        cudaGraphNodeTypeMemFree,
        conditional_type};
    return by_work[work.index()];
}

std::vector<Graph*> CUgraphNode_st::inner_graphs() const {
    if (const auto* child = std::get_if<ChildWork>(&work)) return {child->graph.get()};
    if (const auto* conditional = std::get_if<ConditionalWork>(&work)) return conditional->handles;
    return {};
}

Node& CUgraph_st::own(Node* node) const {
    require(&Node::of(node).graph == this);
    return *node;
}

Node& CUgraph_st::add(Work work, unsigned gpu, std::span<Node* const> dependencies) {
    std::unordered_set<const Node*> seen;
    for (Node* const dependency : dependencies) require(seen.insert(&own(dependency)).second);
    Node& node = nodes.emplace_back(*this, std::move(work), gpu);
    node.dependencies.assign(dependencies.begin(), dependencies.end());
    for (Node* const dependency : dependencies) dependency->dependents.push_back(&node);
    return node;
}

void CUgraph_st::remove(Node& node) {
    for (Node* const dependency : node.dependencies) std::erase(dependency->dependents, &node);
    for (Node* const dependent : node.dependents) std::erase(dependent->dependencies, &node);
    nodes.remove_if([&](const Node& other) { return &other == &node; });
}

void CUgraph_st::connect(Node* from, Node* to) {
    require(&own(from) != &own(to) && std::ranges::count(to->dependencies, from) == 0);
    to->dependencies.push_back(from);
    from->dependents.push_back(to);
}

void CUgraph_st::disconnect(Node* from, Node* to) {
    require(std::erase(own(to).dependencies, &own(from)) == 1);
    std::erase(from->dependents, to);
}

std::unique_ptr<Graph> CUgraph_st::clone() const {
    auto copy = std::make_unique<Graph>();
    copy->conditions = conditions;
    copy->user_objects = user_objects;
    std::unordered_map<const Node*, Node*> clones;
    for (const Node& node : nodes) {
        Node& cloned = copy->add(heddle::cudart::clone(node.work), node.gpu, {});
        cloned.source = node.id;
        clones[&node] = &cloned;
    }
    for (const Node& node : nodes) {
        for (const Node* const dependency : node.dependencies)
            clones[&node]->dependencies.push_back(clones[dependency]);
        for (const Node* const dependent : node.dependents)
            clones[&node]->dependents.push_back(clones[dependent]);
    }
    return copy;
}

Node* CUgraph_st::clone_of(const Node& original) {
    for (Node& node : nodes) {
        if (node.source == original.id) return &node;
        for (Graph* const inner : node.inner_graphs()) {
            if (Node* const found = inner->clone_of(original)) return found;
        }
    }
    return nullptr;
}

Nodes CUgraph_st::in_order() {
    std::map<std::uint64_t, Node*> ready;  // By id.
    std::unordered_map<const Node*, std::size_t> met;
    for (Node& node : nodes) {
        if (node.dependencies.empty()) ready[node.id] = &node;
    }
    Nodes order;
    while (!ready.empty()) {
        order.push_back(ready.extract(ready.begin()).mapped());
        for (Node* const dependent : order.back()->dependents) {
            if (++met[dependent] == dependent->dependencies.size()) ready[dependent->id] = dependent;
        }
    }
    require(order.size() == nodes.size());
    return order;
}

bool CUgraph_st::has_memory_nodes() const {
    return std::ranges::any_of(
        nodes, [](const Node& node) { return node.holds<AllocateWork>() || node.holds<FreeWork>(); });
}

std::unordered_set<const Node*> heddle::cudart::with_ancestors(std::span<Node* const> nodes) {
    std::unordered_set<const Node*> found;
    for (Nodes left(nodes.begin(), nodes.end()); !left.empty();) {
        const Node* const node = left.back();
        left.pop_back();
        if (found.insert(node).second)
            left.insert(left.end(), node->dependencies.begin(), node->dependencies.end());
    }
    return found;
}

ChildWork heddle::cudart::child_work(cudaGraph_t graph) {
    require(!Graph::of(graph).has_memory_nodes(), cudaErrorNotSupported);
    return {inner_clone(*graph)};
}

Work heddle::cudart::clone(const Work& work) {
    Work copy = work;
    if (auto* child = std::get_if<ChildWork>(&copy)) child->graph = inner_clone(*child->graph);
    if (auto* conditional = std::get_if<ConditionalWork>(&copy)) {
        for (std::size_t i = 0; i < conditional->bodies.size(); ++i) {
            conditional->bodies[i] = inner_clone(*conditional->bodies[i]);
            conditional->handles[i] = conditional->bodies[i].get();
        }
    }
    return copy;
}
