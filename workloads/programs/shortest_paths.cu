// Rounds of Bellman-Ford from many sources. A vertex that comes nearer is queued for the next round.
#define BENCH_NAME "shortest_paths"
#include "graph.h"

const int FAR = 1 << 30, SPACING = 16;

__host__ __device__ inline int lengthOf(int edge) { return 1 + scramble(edge) % 15; }

// Lengths are added to the distances of the round before, so the result does not depend on the threads' order.
__global__ void relax(const int* starts, const int* targets, const int* queue, int count, const int* before,
                      int* distance, int* nextQueue, int* nextCount) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const int v = queue[i], here = before[v];
    for (int e = starts[v], end = starts[v + 1]; e < end; e++) {
        const int to = targets[e], offer = here + lengthOf(e), old = before[to];
        if (offer < old && atomicMin(&distance[to], offer) == old) nextQueue[atomicAdd(nextCount, 1)] = to;
    }
}

int main() {
    const int n = 200000, rounds = 4;
    Rng rng;
    const Graph graph(rng, n, 16);
    std::vector<int> want(n, FAR), queue(n);
    int count = 0;
    for (int v = 0; v < n; v += SPACING) want[queue[count++] = v] = 0;
    int *dStarts = toDevice(graph.starts), *dTargets = toDevice(graph.targets), *dQueue = toDevice(queue);
    int *dDistance = toDevice(want), *dBefore = deviceAlloc<int>(n), *dNext = deviceAlloc<int>(n),
        *dCounts = deviceZeros<int>(rounds);

    for (int round = 0; round < rounds; round++) {
        CHECK(cudaMemcpy(dBefore, dDistance, n * sizeof(int), cudaMemcpyDeviceToDevice));
        relax<<<(count + 127) / 128, 128>>>(dStarts, dTargets, dQueue, count, dBefore, dDistance, dNext,
                                            dCounts + round);
        count = toHost(dCounts + round, 1)[0];
        std::swap(dQueue, dNext);
    }

    for (int round = 0; round < rounds; round++) {
        const std::vector<int> before = want;
        for (int v = 0; v < n; v++)
            for (int e = graph.starts[v]; e < graph.starts[v + 1]; e++)
                want[graph.targets[e]] = std::min(want[graph.targets[e]], before[v] + lengthOf(e));
    }
    return verdict(toHost(dDistance, n) == want);
}
