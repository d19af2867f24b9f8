// Counts a graph's triangles by merging the sorted neighbours of each edge's two ends.
#define BENCH_NAME "triangles"
#include "graph.h"

__host__ __device__ inline int commonNeighbours(const int* starts, const int* targets, int u, int v) {
    int i = starts[u], j = starts[v], common = 0;
    const int endU = starts[u + 1], endV = starts[v + 1];
    while (i < endU && j < endV) {
        const int x = targets[i], y = targets[j];
        if (x == y) common++;
        if (x <= y) i++;
        if (y <= x) j++;
    }
    return common;
}

__global__ void count(const int* starts, const int* sources, const int* targets, int edges, unsigned long long* total) {
    int found = 0;
    for (int e = blockIdx.x * blockDim.x + threadIdx.x; e < edges; e += gridDim.x * blockDim.x)
        found += commonNeighbours(starts, targets, sources[e], targets[e]);
    found = __reduce_add_sync(ALL_LANES, found);
    if (threadIdx.x % 32 == 0) atomicAdd(total, found);
}

int main() {
    const int n = 20000;
    Rng rng;
    const Graph graph(rng, n, 40);
    std::vector<int> sources;
    for (int v = 0; v < n; v++) sources.resize(graph.starts[v + 1], v);
    int *dStarts = toDevice(graph.starts), *dSources = toDevice(sources), *dTargets = toDevice(graph.targets);
    auto* dTotal = deviceZeros<unsigned long long>(1);

    count<<<512, 256>>>(dStarts, dSources, dTargets, (int)sources.size(), dTotal);

    unsigned long long want = 0;
    for (size_t e = 0; e < sources.size(); e++)
        want += commonNeighbours(graph.starts.data(), graph.targets.data(), sources[e], graph.targets[e]);
    return verdict(toHost(dTotal, 1)[0] == want);
}
