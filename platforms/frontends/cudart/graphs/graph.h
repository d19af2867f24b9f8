#pragma once

#include <list>
#include <span>
#include <unordered_set>

#include "heddle/platforms/frontends/cudart/graphs/handle.h"
#include "heddle/platforms/frontends/cudart/graphs/user_object.h"
#include "heddle/platforms/frontends/cudart/graphs/work.h"

namespace heddle::cudart {

/// What a cudaGraphConditionalHandle stands for.
struct Condition {
    std::shared_ptr<GraphBlock> block;
    std::optional<unsigned> default_value;  ///< Assigned each time that its graph starts.
};

using Graph = CUgraph_st;
using Node = CUgraphNode_st;
using Nodes = std::vector<Node*>;

}  // namespace heddle::cudart

/// What a cudaGraphNode_t points to.
struct CUgraphNode_st : heddle::cudart::Handle<CUgraphNode_st> {
    CUgraphNode_st(CUgraph_st& owner, heddle::cudart::Work its_work, unsigned its_gpu);

    cudaGraphNodeType type() const;
    /// A child graph, or the bodies of a conditional node.
    std::vector<CUgraph_st*> inner_graphs() const;
    template <class Kind>
    bool holds() const {
        return std::holds_alternative<Kind>(work);
    }
    /// Refuses a node of another type.
    template <class Kind>
    Kind& as() {
        heddle::cudart::require(holds<Kind>());
        return std::get<Kind>(work);
    }

    CUgraph_st& graph;
    heddle::cudart::Work work;
    unsigned gpu;
    const std::uint64_t id;    ///< Never used again, as an address may be.
    std::uint64_t source = 0;  ///< The id of the node that this is a clone of.
    bool enabled = true;
    heddle::cudart::Nodes dependencies, dependents;
    std::vector<void*> argument_pointers;  ///< What cudaGraphKernelNodeGetParams last gave.
};

/// What a cudaGraph_t points to.
struct CUgraph_st : heddle::cudart::Handle<CUgraph_st> {
    /// Refuses dependencies that are not this graph's, or that are repeated.
    CUgraphNode_st& add(heddle::cudart::Work work, unsigned gpu,
                        std::span<CUgraphNode_st* const> dependencies);
    void remove(CUgraphNode_st& node);
    void connect(CUgraphNode_st* from, CUgraphNode_st* to);
    void disconnect(CUgraphNode_st* from, CUgraphNode_st* to);
    /// Refuses a node that is not this graph's.
    CUgraphNode_st& own(CUgraphNode_st* node) const;

    /// Inner graphs are cloned too.
    std::unique_ptr<CUgraph_st> clone() const;
    /// The clone of `original`, here or in an inner graph; null if there is none.
    CUgraphNode_st* clone_of(const CUgraphNode_st& original);
    /// Each node after its dependencies, and otherwise in the order of their adding. Refuses a cycle.
    heddle::cudart::Nodes in_order();
    bool has_memory_nodes() const;

    std::list<CUgraphNode_st> nodes;
    std::vector<heddle::cudart::Condition> conditions;
    heddle::cudart::References user_objects;
    bool program_owns = true;  ///< False for an inner graph, and while it is being captured.
};

namespace heddle::cudart {

/// These nodes and all that they depend on.
std::unordered_set<const Node*> with_ancestors(std::span<Node* const> nodes);

/// With clones of its inner graphs.
Work clone(const Work& work);

/// A child graph's node. Refuses a graph with allocations.
ChildWork child_work(cudaGraph_t graph);

}  // namespace heddle::cudart
