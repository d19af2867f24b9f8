// Three rounds of PageRank, in which each vertex pushes its share along its edges with atomic additions.
#define BENCH_NAME "pagerank"
#include "graph.h"

const float DAMPING = 0.85f;

__global__ void push(const int* starts, const int* targets, const float* rank, float* incoming, int n) {
    const int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;
    const float share = rank[v] / (starts[v + 1] - starts[v]);
    for (int e = starts[v]; e < starts[v + 1]; e++) atomicAdd(&incoming[targets[e]], share);
}

__global__ void update(float* rank, float* incoming, int n) {
    const int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;
    rank[v] = 1 - DAMPING + DAMPING * incoming[v];
    incoming[v] = 0;
}

int main() {
    const int n = 100000, blocks = (n + 255) / 256, rounds = 3;
    Rng rng;
    const Graph graph(rng, n, 24);
    std::vector<float> want(n, 1.0f);
    int *dStarts = toDevice(graph.starts), *dTargets = toDevice(graph.targets);
    float *dRank = toDevice(want), *dIncoming = deviceZeros<float>(n);

    for (int round = 0; round < rounds; round++) {
        push<<<blocks, 256>>>(dStarts, dTargets, dRank, dIncoming, n);
        update<<<blocks, 256>>>(dRank, dIncoming, n);
    }

    for (int round = 0; round < rounds; round++) {
        std::vector<float> next(n, 1 - DAMPING);
        for (int v = 0; v < n; v++)
            for (int e = graph.starts[v]; e < graph.starts[v + 1]; e++)
                next[graph.targets[e]] += DAMPING * want[v] / (graph.starts[v + 1] - graph.starts[v]);
        want = next;
    }
    const std::vector<float> rank = toHost(dRank, n);
    return verdict(
        std::equal(rank.begin(), rank.end(), want.begin(), [](float x, float y) { return closeTo(x, y, 1e-4); }));
}
