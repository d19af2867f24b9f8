#include "heddle/platforms/frontends/cudart/graphs/graph_launch.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "heddle/models/isa/address_space.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"

namespace heddle::cudart {
namespace {

std::byte* value_of(Driver& driver, const GraphBlock& condition) {
    return driver.address_space(condition.gpu).bytes(condition.address, condition.size);
}

/// A conditional node whose turn has come. It holds its stream, and issues a body once the condition is
/// known.
class ConditionalRun : public std::enable_shared_from_this<ConditionalRun> {
public:
    ConditionalRun(Runtime& runtime, ConditionalWork work, std::optional<int> priority)
        : runtime_(runtime), driver_(runtime.driver), work_(std::move(work)), priority_(priority) {}

    void decide(Driver::Hold hold) {
        Graph* const body = chosen_body();
        if (!body) return end(hold);
        driver_.issue_graph(0, [&] {
            const Stream stream = own_stream_.at(driver_, work_.condition->gpu, 0);
            issue_nodes(runtime_, *body, stream, side_streams_, priority_);
            driver_.call(
                [self = shared_from_this(), hold] {
                    return self->work_.kind == ConditionalWork::Kind::while_ ? self->decide(hold)
                                                                             : self->end(hold);
                },
                stream);
        });
    }

private:
    Graph* chosen_body() const {
        if (driver_.failure(work_.condition->gpu) || driver_.instruction_limit_reached()) return nullptr;
        unsigned value = 0;
        std::memcpy(&value, value_of(driver_, *work_.condition), sizeof value);
        const std::size_t index = work_.kind == ConditionalWork::Kind::switch_ ? value : value != 0 ? 0 : 1;
        return index < work_.bodies.size() ? work_.bodies[index].get() : nullptr;
    }

    void end(Driver::Hold hold) {
        own_stream_.destroy(driver_);
        side_streams_.destroy(driver_);
        driver_.release(hold);
    }

    Runtime& runtime_;
    Driver& driver_;
    const ConditionalWork work_;
    const std::optional<int> priority_;
    SideStreams own_stream_, side_streams_;
};

/// One launch. A chain of nodes shares a stream, and events join the chains.
class GraphLaunch {
public:
    GraphLaunch(Runtime& runtime, Stream stream, SideStreams& side_streams, std::optional<int> priority)
        : runtime_(runtime),
          driver_(runtime.driver),
          launch_stream_(stream),
          side_streams_(side_streams),
          priority_(priority) {}
    GraphLaunch(const GraphLaunch&) = delete;
    GraphLaunch& operator=(const GraphLaunch&) = delete;
    ~GraphLaunch() {
        for (const Event event : events_) driver_.destroy(event);
    }

    void issue(Graph& graph, Stream main) {
        struct Issued {
            Stream stream;
            std::optional<Event> end;
        };
        for (const Condition& condition : graph.conditions) assign_default(condition, main);
        if (!graph.user_objects.empty()) user_objects.push_back(graph.user_objects);
        const Event start = mark(main);
        std::unordered_map<const Node*, Issued> issued;
        std::map<Stream, const Node*> last;
        for (const Node* const node : graph.in_order()) {
            const auto is_open = [&](const Node* dependency) {
                return dependency->gpu == node->gpu && last[issued.at(dependency).stream] == dependency;
            };
            const auto followed = std::ranges::find_if(node->dependencies, is_open);
            const bool takes_main = !last.contains(main) && driver_.gpu_of(main) == node->gpu;
            const Stream stream = followed != node->dependencies.end() ? issued.at(*followed).stream
                                  : takes_main                         ? main
                                                                       : side_stream(node->gpu);
            if (node->dependencies.empty() && stream != main) driver_.wait(stream, start);
            for (const Node* const dependency : node->dependencies) {
                const Issued& before = issued.at(dependency);
                if (before.stream != stream) driver_.wait(stream, before.end.value());
            }
            if (node->enabled) std::visit([&](const auto& work) { perform(work, stream); }, node->work);
            last[stream] = node;
            issued[node] = {stream, is_awaited_elsewhere(*node) ? std::optional(mark(stream)) : std::nullopt};
        }
        for (const auto& [stream, node] : last) {
            if (stream != main) driver_.wait(main, mark(stream));
        }
    }

    /// The blocks that the launch uses.
    std::vector<std::shared_ptr<GraphBlock>> blocks;
    std::vector<References> user_objects;  ///< Of the graph and its children.

private:
    static bool is_awaited_elsewhere(const Node& node) {
        return std::ranges::any_of(node.dependents, [&](const Node* next) {
            return node.dependents.size() > 1 || next->dependencies.size() > 1 || next->gpu != node.gpu;
        });
    }

    Event mark(Stream stream) {
        driver_.record(events_.emplace_back(driver_.create_event()), stream);
        return events_.back();
    }

    Stream side_stream(unsigned gpu) { return side_streams_.at(driver_, gpu, side_streams_used_[gpu]++); }

    void assign_default(const Condition& condition, Stream stream) {
        blocks.push_back(condition.block);
        if (!condition.default_value) return;
        driver_.call([place = value_of(driver_, *condition.block),
                      value = *condition.default_value] { std::memcpy(place, &value, sizeof value); },
                     stream);
    }

    void perform(const KernelWork& work, Stream stream) {
        launch(runtime_, work, stream, priority_.value_or(work.priority));
    }
    void perform(const ConditionalWork& work, Stream stream) {
        // It has bodies of its own, as the program may update or destroy the graph meanwhile.
        const auto run =
            std::make_shared<ConditionalRun>(runtime_, std::get<ConditionalWork>(clone(work)), priority_);
        driver_.hold([run](Driver::Hold hold) { run->decide(hold); }, stream);
        runtime_.queued(true);  // Its kernels may write managed variables.
    }
    void perform(const CopyWork& work, Stream stream) {
        driver_.copy_async(work.copy, stream);
        if (!driver_.gpu_of(work.copy.to.address)) runtime_.queued();
    }
    void perform(const FillWork& work, Stream stream) {
        driver_.fill_async(work.fill, stream);
        if (!driver_.gpu_of(work.fill.to.address)) runtime_.queued();
    }
    void perform(const HostWork& work, Stream stream) {
        runtime_.callbacks.enqueue(work.call.fn, work.call.userData, stream);
    }
    void perform(const ChildWork& work, Stream stream) { issue(*work.graph, stream); }
    static void perform(const EmptyWork& /*work*/, Stream /*stream*/) {}
    void perform(const WaitWork& work, Stream stream) { driver_.wait(stream, number_of<Event>(work.event)); }
    void perform(const RecordWork& work, Stream stream) {
        runtime_.captures.forget(number_of<Event>(work.event));
        driver_.record(number_of<Event>(work.event), stream);
    }
    void perform(const AllocateWork& work, Stream /*stream*/) {
        runtime_.graph_memory.allocate(*blocks.emplace_back(work.block), launch_stream_);
    }
    void perform(const FreeWork& work, Stream /*stream*/) {
        blocks.emplace_back(work.block)->allocated = false;
    }

    Runtime& runtime_;
    Driver& driver_;
    const Stream launch_stream_;
    SideStreams& side_streams_;
    const std::optional<int> priority_;
    std::map<unsigned, std::size_t> side_streams_used_;  // By GPU.
    std::vector<Event> events_;
};

}  // namespace

Stream SideStreams::at(Driver& driver, unsigned gpu, std::size_t number) {
    const auto [entry, is_new] = streams_.try_emplace({gpu, number});
    // A reset destroys them.
    if (is_new || !driver.exists(entry->second))
        entry->second = driver.create_stream(gpu, Driver::StreamKind::non_blocking);
    return entry->second;
}

void SideStreams::destroy(Driver& driver) {
    for (const auto& [place, stream] : std::exchange(streams_, {})) {
        if (driver.exists(stream)) driver.destroy(stream);
    }
}

void issue_nodes(Runtime& runtime, Graph& graph, Stream stream, SideStreams& side_streams,
                 std::optional<int> priority) {
    GraphLaunch issuing(runtime, stream, side_streams, priority);
    issuing.issue(graph, stream);
    for (const auto& block : issuing.blocks) {
        if (!block->allocated) block->freed_in = stream;
    }
    // Its blocks and user objects must outlast it, even if the program destroys the graph at once.
    if (!issuing.blocks.empty() || !issuing.user_objects.empty())
        runtime.driver.call([blocks = issuing.blocks, objects = issuing.user_objects] {}, stream);
}

}  // namespace heddle::cudart
