// Shortest paths between all pairs, in tiles: the diagonal one, then its row and column, then the rest.
#define BENCH_NAME "floyd_warshall"
#include "programs.h"

const int TILE = 32, N = 192;

enum Phase { DIAGONAL, CROSS, REST };

template <Phase PHASE>
__global__ void relax(int* distance, int pivot) {
    __shared__ int to[TILE][TILE], from[TILE][TILE];
    int row = blockIdx.y, col = blockIdx.x;
    if (PHASE == DIAGONAL) row = col = pivot;
    if (PHASE == CROSS) row = blockIdx.y ? blockIdx.x : pivot, col = blockIdx.y ? pivot : blockIdx.x;
    if (PHASE == CROSS && blockIdx.x == pivot) return;
    if (PHASE == REST && (row == pivot || col == pivot)) return;
    const int x = threadIdx.x, y = threadIdx.y;
    int& own = distance[(row * TILE + y) * N + col * TILE + x];
    int best = own;
    to[y][x] = distance[(row * TILE + y) * N + pivot * TILE + x];
    from[y][x] = distance[(pivot * TILE + y) * N + col * TILE + x];
    __syncthreads();
    for (int k = 0; k < TILE; k++) {
        best = min(best, to[y][k] + from[k][x]);
        if (PHASE != DIAGONAL) continue;
        __syncthreads();
        to[y][x] = from[y][x] = best;
        __syncthreads();
    }
    own = best;
}

int main() {
    Rng rng;
    std::vector<int> want(N * N);
    for (int i = 0; i < N * N; i++) want[i] = i / N == i % N ? 0 : 1 + rng.below(1000);
    int* dDistance = toDevice(want);

    const dim3 threads(TILE, TILE);
    for (int pivot = 0; pivot < N / TILE; pivot++) {
        relax<DIAGONAL><<<1, threads>>>(dDistance, pivot);
        relax<CROSS><<<dim3(N / TILE, 2), threads>>>(dDistance, pivot);
        relax<REST><<<dim3(N / TILE, N / TILE), threads>>>(dDistance, pivot);
    }

    for (int k = 0; k < N; k++)
        for (int i = 0; i < N * N; i++) want[i] = std::min(want[i], want[i / N * N + k] + want[k * N + i % N]);
    return verdict(toHost(dDistance, N * N) == want);
}
