// Graphs, and capturing them from streams.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "kernels.cuh"

__global__ void scale(int* value, int factor) { *value *= factor; }

/// Captures what `work` gives the stream.
template <class Work>
cudaGraph_t capture(cudaStream_t stream, Work work) {
    cudaGraph_t graph = nullptr;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
    cudaGraphExec_t executable = nullptr;
    OK(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

inline void run_graph(cudaGraphExec_t executable, cudaStream_t stream = nullptr) {
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamSynchronize(stream));
}

inline std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph) {
    size_t count = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    if (count > 0) OK(cudaGraphGetNodes(graph, nodes.data(), &count));
    return nodes;
}

/// A node for `kernel(value, number)`.
inline cudaGraphNode_t add_kernel(cudaGraph_t graph, std::vector<cudaGraphNode_t> after, void (*kernel)(int*, int),
                                  int* value, int number) {
    void* arguments[] = {&value, &number};
    const cudaKernelNodeParams given = {(void*)kernel, 1, 1, 0, arguments};
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &given));
    return node;
}

/// A user object whose destructor counts its calls.
inline cudaUserObject_t counting_object(std::atomic<int>& calls, unsigned references = 1) {
    cudaUserObject_t object = nullptr;
    const auto count = [](void* counter) { ++*static_cast<std::atomic<int>*>(counter); };
    OK(cudaUserObjectCreate(&object, &calls, count, references, cudaUserObjectNoDestructorSync));
    return object;
}

/// Destructors run on a thread of their own, and nothing waits for them.
inline int after_a_while(const std::atomic<int>& calls) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return calls;
}

CASE(a_user_object_is_destroyed_once_with_its_last_reference) {
    std::atomic<int> calls = 0;
    const cudaUserObject_t object = counting_object(calls, 2);
    OK(cudaUserObjectRetain(object, 1));
    OK(cudaUserObjectRelease(object, 2));
    FAILS(cudaErrorInvalidValue, cudaUserObjectRetain(object, 0));
    EQUAL(after_a_while(calls), 0);
    OK(cudaUserObjectRelease(object, 1));
    EQUAL(after_a_while(calls), 1);
}

CASE(a_user_object_outlives_the_clones_and_launches_of_its_graph) {
    std::atomic<int> calls = 0;
    static std::atomic<bool> may_end = false;
    const auto stream = new_stream();
    const auto child = capture(stream, [&] {
        const auto wait = [](void*) {
            while (!may_end) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        };
        OK(cudaLaunchHostFunc(stream, wait, nullptr));
    });
    OK(cudaGraphRetainUserObject(child, counting_object(calls), 1, cudaGraphUserObjectMove));
    cudaGraph_t parent = nullptr;
    cudaGraphNode_t node = nullptr;
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
    OK(cudaGraphDestroy(child));
    const auto executable = instantiate(parent);
    OK(cudaGraphDestroy(parent));
    EQUAL(after_a_while(calls), 0);

    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    EQUAL(after_a_while(calls), 0);
    may_end = true;
    OK(cudaStreamSynchronize(stream));
    EQUAL(after_a_while(calls), 1);
}

CASE(an_update_replaces_the_user_objects_of_an_executable_graph) {
    std::atomic<int> old_calls = 0, new_calls = 0;
    int* const value = device_array(1);
    const auto stream = new_stream();
    const auto graph_with = [&](std::atomic<int>& calls) {
        const auto graph = capture(stream, [&] { add<<<1, 1, 0, stream>>>(value, 1); });
        OK(cudaGraphRetainUserObject(graph, counting_object(calls), 1, cudaGraphUserObjectMove));
        return graph;
    };
    const auto first = graph_with(old_calls), second = graph_with(new_calls);
    const auto executable = instantiate(first);
    cudaGraphExecUpdateResultInfo info;
    OK(cudaGraphExecUpdate(executable, second, &info));
    OK(cudaGraphDestroy(first));
    OK(cudaGraphDestroy(second));
    EQUAL(after_a_while(old_calls), 1);
    EQUAL(new_calls.load(), 0);
    OK(cudaGraphExecDestroy(executable));
    EQUAL(after_a_while(new_calls), 1);
}

CASE(captured_work_runs_at_each_launch_and_not_before) {
    int *value = device_array(1), *result = pinned_array(1), pageable = 0, calls = 0;
    const auto stream = new_stream();
    const auto graph = capture(stream, [&] {
        OK(cudaMemcpyAsync(value, &pageable, 4, cudaMemcpyHostToDevice, stream));
        add<<<1, 1, 0, stream>>>(value, 5);
        OK(cudaMemcpyAsync(result, value, 4, cudaMemcpyDeviceToHost, stream));
        OK(cudaMemsetAsync(value, 1, 4, stream));
        OK(cudaLaunchHostFunc(stream, [](void* count) { ++*static_cast<int*>(count); }, &calls));
    });
    EQUAL(nodes_of(graph).size(), 5);
    const auto executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    EQUAL(fetch(value) + calls, 0);
    for (pageable = 1; pageable < 4; ++pageable) {
        run_graph(executable, stream);
        EQUAL(*result, pageable + 5);
        EQUAL(calls, pageable);
    }
    EQUAL(fetch(value), 0x01010101);
    OK(cudaGraphExecDestroy(executable));
}

CASE(events_fork_and_join_a_capture) {
    int* values = device_array(2);
    const auto origin = new_stream(), side = new_stream(cudaStreamNonBlocking);
    const auto event = new_event();
    const auto graph = capture(origin, [&] {
        store<<<1, 1, 0, origin>>>(values + 1, 3);
        OK(cudaEventRecord(event, origin));
        OK(cudaStreamWaitEvent(side, event));
        busy<<<1, 1, 0, side>>>(20000);
        scale<<<1, 1, 0, side>>>(values + 1, 7);
        store<<<1, 1, 0, origin>>>(values, 1);
        OK(cudaEventRecord(event, side));
        OK(cudaStreamWaitEvent(origin, event));
        add<<<1, 2, 0, origin>>>(values, 100);
        auto status = cudaStreamCaptureStatusNone;
        OK(cudaStreamIsCapturing(side, &status));
        EQUAL(status, cudaStreamCaptureStatusActive);
    });
    size_t roots = 0;
    OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
    EQUAL(roots, 1);
    run_graph(instantiate(graph));
    EQUAL(fetch(values), 101);
    EQUAL(fetch(values + 1), 121);
}

CASE(the_branches_of_a_graph_run_side_by_side) {
    int* flag = device_array(1);
    cudaGraph_t graph;
    OK(cudaGraphCreate(&graph, 0));
    add_kernel(graph, {}, (void (*)(int*, int))wait_for, flag, 1);
    add_kernel(graph, {}, store, flag, 1);
    run_graph(instantiate(graph));
}

CASE(what_breaks_a_capture_is_named_and_ends_it) {
    int* value = device_array(1);
    const auto stream = new_stream(), side = new_stream();
    const auto event = new_event();
    cudaGraph_t graph = nullptr;
    const auto begin = [&] { OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); };
    const auto end_broken = [&] { FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph)); };
    FAILS(cudaErrorStreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    FAILS(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));
    begin();
    FAILS(cudaErrorIllegalState, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(stream));
    FAILS(cudaErrorStreamCaptureInvalidated, cudaMemsetAsync(value, 0, 4, stream));
    end_broken();
    begin();
    FAILS(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(value, 0, 4, cudaStreamLegacy));
    end_broken();
    begin();
    FAILS(cudaErrorStreamCaptureUnsupported, cudaDeviceSynchronize());
    end_broken();
    begin();
    void* memory = nullptr;
    FAILS(cudaErrorStreamCaptureUnsupported, cudaMalloc(&memory, 4));
    end_broken();
    begin();
    OK(cudaEventRecord(event, stream));
    FAILS(cudaErrorCapturedEvent, cudaEventQuery(event));
    end_broken();
    FAILS(cudaErrorInvalidValue, cudaEventQuery(event));
    OK(cudaEventRecord(event, side));
    begin();
    FAILS(cudaErrorStreamCaptureIsolation, cudaStreamWaitEvent(stream, event));
    end_broken();
    begin();
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    OK(cudaMemsetAsync(value, 0, 4, side));
    FAILS(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
    HOLDS(graph == nullptr);

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    OK(cudaMalloc(&memory, 4));
    OK(cudaStreamEndCapture(stream, &graph));
    store<<<1, 1, 0, side>>>(value, 9);
    EQUAL(fetch(value), 9);
}

CASE(nodes_run_in_the_order_of_their_edges_and_can_be_read_back) {
    int* values = device_array(4);
    short result[8] = {};
    cudaGraph_t graph;
    cudaGraphNode_t fill, copy, empty;
    OK(cudaGraphCreate(&graph, 0));
    const cudaMemsetParams halves = {values, 8, 0x0102, 2, 3, 2};
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &halves));
    const auto times = add_kernel(graph, {fill}, scale, values, 2);
    OK(cudaGraphAddEmptyNode(&empty, graph, &times, 1));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &empty, 1, result, values, 16, cudaMemcpyDeviceToHost));
    run_graph(instantiate(graph));
    const short expected[8] = {0x204, 0x204, 0x102, 0, 0x102, 0x102, 0x102, 0};
    HOLDS(memcmp(result, expected, 16) == 0);

    cudaKernelNodeParams kernel;
    cudaMemsetParams filled;
    cudaGraphNodeType type;
    OK(cudaGraphKernelNodeGetParams(times, &kernel));
    EQUAL(*static_cast<int*>(kernel.kernelParams[1]), 2);
    OK(cudaGraphMemsetNodeGetParams(fill, &filled));
    EQUAL(filled.width * filled.elementSize, 6);
    OK(cudaGraphNodeGetType(copy, &type));
    EQUAL(type, cudaGraphNodeTypeMemcpy);
    FAILS(cudaErrorInvalidValue, cudaGraphKernelNodeGetParams(fill, &kernel));
    const cudaGraphNode_t twice[] = {fill, fill};
    FAILS(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&empty, graph, twice, 2));
#if CUDART_VERSION >= 13000
    cudaGraphExec_t executable;
    size_t edges = 0;
    OK(cudaGraphAddDependencies(graph, &copy, &fill, nullptr, 1));
    FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphDestroyNode(times));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    EQUAL(edges, 2);
#endif
}

CASE(a_clone_and_a_child_are_copies) {
    int* value = device_array(1);
    cudaGraph_t inner, outer, clone;
    cudaGraphNode_t child, found;
    OK(cudaGraphCreate(&inner, 0));
    add_kernel(inner, {add_kernel(inner, {}, add, value, 1)}, scale, value, 2);
    OK(cudaGraphCreate(&outer, 0));
    OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, inner));
    OK(cudaGraphAddChildGraphNode(&child, outer, &child, 1, inner));
    const auto last = add_kernel(outer, {child}, add, value, 100);
    add_kernel(inner, {}, store, value, -1);
    OK(cudaGraphClone(&clone, outer));
    OK(cudaGraphNodeFindInClone(&found, last, clone));
    OK(cudaGraphDestroyNode(found));
    run_graph(instantiate(outer));
    EQUAL(fetch(value), 106);
    run_graph(instantiate(clone));
    EQUAL(fetch(value), (107 * 2 + 1) * 2);
}

CASE(an_update_changes_later_launches_if_the_shape_is_the_same) {
    int* value = device_array(1);
    const auto stream = new_stream();
    const auto adding = [&](int amount, int times) {
        return capture(stream, [&] {
            for (int i = 0; i < times; ++i) add<<<1, 1, 0, stream>>>(value, amount);
        });
    };
    const auto first = adding(1, 2);
    const auto executable = instantiate(first);
    cudaGraphExecUpdateResultInfo info;
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecUpdate(executable, adding(10, 2), &info));
    run_graph(executable, stream);
    EQUAL(fetch(value), 22);
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, adding(10, 3), &info));
    EQUAL(info.result, cudaGraphExecUpdateErrorTopologyChanged);
    const auto fills = capture(stream, [&] {
        for (int i = 0; i < 2; ++i) OK(cudaMemsetAsync(value, 0, 4, stream));
    });
    FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, fills, &info));
    EQUAL(info.result, cudaGraphExecUpdateErrorNodeTypeChanged);

    int amount = 300;
    void* arguments[] = {&value, &amount};
    const cudaKernelNodeParams changed = {(void*)add, 1, 1, 0, arguments};
    OK(cudaGraphExecKernelNodeSetParams(executable, nodes_of(first)[0], &changed));
    OK(cudaGraphNodeSetEnabled(executable, nodes_of(first)[1], 0));
    run_graph(executable, stream);
    EQUAL(fetch(value), 322);
}

CASE(event_nodes_order_a_graph_with_streams_outside_it) {
    int* value = device_array(1);
    const auto stream = new_stream(cudaStreamNonBlocking), outside = new_stream(cudaStreamNonBlocking);
    const auto before = new_event(), after = new_event();
    const auto executable = instantiate(capture(stream, [&] {
        OK(cudaStreamWaitEvent(stream, before, cudaEventWaitExternal));
        scale<<<1, 1, 0, stream>>>(value, 3);
        OK(cudaEventRecordWithFlags(after, stream, cudaEventRecordExternal));
    }));
    busy<<<1, 1, 0, outside>>>(50000);
    store<<<1, 1, 0, outside>>>(value, 2);
    OK(cudaEventRecord(before, outside));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaStreamWaitEvent(outside, after));
    add<<<1, 1, 0, outside>>>(value, 1);
    OK(cudaStreamSynchronize(outside));
    EQUAL(fetch(value), 7);
}

CASE(a_graphs_allocation_lives_until_it_is_freed) {
    int *kept = nullptr, *scratch = nullptr, *reused = nullptr;
    const auto stream = new_stream();
    const auto graph = capture(stream, [&] {
        OK(cudaMallocAsync(&scratch, 1 << 20, stream));
        OK(cudaMallocAsync(&kept, 4, stream));
        store<<<1, 1, 0, stream>>>(scratch, 8);
        OK(cudaMemcpyAsync(kept, scratch, 4, cudaMemcpyDeviceToDevice, stream));
        OK(cudaFreeAsync(scratch, stream));
        OK(cudaMallocAsync(&reused, 1 << 20, stream));
        OK(cudaFreeAsync(reused, stream));
    });
    HOLDS(reused == scratch);
    cudaGraph_t clone;
    FAILS(cudaErrorNotSupported, cudaGraphClone(&clone, graph));
    auto executable = instantiate(graph);
    run_graph(executable, stream);
    EQUAL(fetch(kept), 8);
    FAILS(cudaErrorInvalidValue, cudaGraphLaunch(executable, stream));
    OK(cudaFreeAsync(kept, stream));
    run_graph(executable, stream);
    OK(cudaFree(kept));
    OK(cudaGraphExecDestroy(executable));

    executable = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    EQUAL(fetch(kept), 8);
    OK(cudaFree(kept));
    uint64_t footprint = 1;
    OK(cudaDeviceGraphMemTrim(0));
    OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &footprint));
    EQUAL(footprint, 0);
}

/// Three graphs that each allocate and free 1 MiB. A card counts in larger pages.
SIMULATED_CASE(measure_the_footprint_of_graphs) {
    const auto first = new_stream(), second = new_stream();
    const auto footprint_after_launch_in = [](cudaStream_t stream) {
        const auto graph = capture(stream, [&] {
            int* scratch = nullptr;
            OK(cudaMallocAsync(&scratch, 1 << 20, stream));
            OK(cudaFreeAsync(scratch, stream));
        });
        OK(cudaGraphLaunch(instantiate(graph), stream));
        uint64_t footprint = 0;
        OK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &footprint));
        return footprint;
    };
    EQUAL(footprint_after_launch_in(first), 1 << 20);
    EQUAL(footprint_after_launch_in(first), 1 << 20);
    EQUAL(footprint_after_launch_in(second), 2 << 20);
}

#if CUDART_VERSION >= 13000
__global__ void go_on_below(const int* value, int limit, cudaGraphConditionalHandle handle) {
    cudaGraphSetConditional(handle, *value < limit);
}

/// A loop that doubles up to 100, and then an if-else whose condition is 0.
SIMULATED_CASE(run_conditional_nodes) {
    int* value = device_array(1);
    cudaGraph_t graph;
    cudaGraphNode_t loop, choice;
    cudaGraphNodeParams repeat = {cudaGraphNodeTypeConditional}, choose = {cudaGraphNodeTypeConditional};
    OK(cudaGraphCreate(&graph, 0));
    repeat.conditional = {0, cudaGraphCondTypeWhile, 1};
    choose.conditional = {0, cudaGraphCondTypeIf, 2};
    OK(cudaGraphConditionalHandleCreate(&repeat.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    OK(cudaGraphConditionalHandleCreate(&choose.conditional.handle, graph, 0, cudaGraphCondAssignDefault));
    const auto first = add_kernel(graph, {}, add, value, 3);
    if (cudaGraphAddNode(&loop, graph, &first, nullptr, 1, &repeat) != cudaSuccess) return;
    OK(cudaGraphAddNode(&choice, graph, &loop, nullptr, 1, &choose));
    add_kernel(graph, {choice}, add, value, 1);
    add_kernel(choose.conditional.phGraph_out[0], {}, store, value, -1);
    add_kernel(choose.conditional.phGraph_out[1], {}, scale, value, 10);
    const auto stream = new_stream();
    OK(cudaStreamBeginCaptureToGraph(stream, repeat.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                     cudaStreamCaptureModeGlobal));
    scale<<<1, 1, 0, stream>>>(value, 2);
    go_on_below<<<1, 1, 0, stream>>>(value, 100, repeat.conditional.handle);
    OK(cudaStreamEndCapture(stream, nullptr));
    const auto executable = instantiate(graph);
    run_graph(executable);
    EQUAL(fetch(value), 3 * 64 * 10 + 1);
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    EQUAL(fetch(value), (1921 + 3) * 2 * 10 + 1);
}
#endif
