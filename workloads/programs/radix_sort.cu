// Sorts 16-bit keys a byte at a time. Each warp counts its share, and later ranks equal digits with match_any.
#define BENCH_NAME "radix_sort"
#include "programs.h"

const int DIGITS = 256, WARPS = 8, SHARE = 512, SHARES = 1024;

__global__ void countDigits(const unsigned* keys, int shift, int* counts) {
    __shared__ int bins[WARPS][DIGITS];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, share = blockIdx.x * WARPS + warp;
    for (int d = lane; d < DIGITS; d += 32) bins[warp][d] = 0;
    __syncwarp();
    for (int i = lane; i < SHARE; i += 32) atomicAdd(&bins[warp][keys[share * SHARE + i] >> shift & 255], 1);
    __syncwarp();
    for (int d = lane; d < DIGITS; d += 32) counts[d * SHARES + share] = bins[warp][d];
}

// A block for each digit.
__global__ void scanCounts(int* counts, int* totals) {
    __shared__ int sums[SHARES];
    const int t = threadIdx.x, own = counts[blockIdx.x * SHARES + t];
    sums[t] = own;
    for (int distance = 1; distance < SHARES; distance *= 2) {
        __syncthreads();
        const int before = t >= distance ? sums[t - distance] : 0;
        __syncthreads();
        sums[t] += before;
    }
    counts[blockIdx.x * SHARES + t] = sums[t] - own;
    if (t == SHARES - 1) totals[blockIdx.x] = sums[t];
}

__global__ void scatter(const unsigned* keys, int shift, const int* counts, const int* totals, unsigned* sorted) {
    __shared__ int firsts[DIGITS], places[WARPS][DIGITS];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, share = blockIdx.x * WARPS + warp;
    if (threadIdx.x == 0)
        for (int d = 0, sum = 0; d < DIGITS; sum += totals[d++]) firsts[d] = sum;
    __syncthreads();
    for (int d = lane; d < DIGITS; d += 32) places[warp][d] = firsts[d] + counts[d * SHARES + share];
    for (int i = lane; i < SHARE; i += 32) {
        __syncwarp();
        const unsigned key = keys[share * SHARE + i], digit = key >> shift & 255,
                       peers = __match_any_sync(ALL_LANES, digit);
        const int rank = __popc(peers & ((1u << lane) - 1));
        sorted[places[warp][digit] + rank] = key;
        __syncwarp();
        if (rank == 0) places[warp][digit] += __popc(peers);
    }
}

int main() {
    Rng rng;
    std::vector<unsigned> keys(SHARES * SHARE);
    for (unsigned& key : keys) key = rng.below(1 << 16);
    unsigned *dKeys = toDevice(keys), *dSorted = deviceAlloc<unsigned>(keys.size());
    int *dCounts = deviceAlloc<int>(DIGITS * SHARES), *dTotals = deviceAlloc<int>(DIGITS);

    for (int shift = 0; shift < 16; shift += 8) {
        countDigits<<<SHARES / WARPS, 32 * WARPS>>>(dKeys, shift, dCounts);
        scanCounts<<<DIGITS, SHARES>>>(dCounts, dTotals);
        scatter<<<SHARES / WARPS, 32 * WARPS>>>(dKeys, shift, dCounts, dTotals, dSorted);
        std::swap(dKeys, dSorted);
    }

    std::sort(keys.begin(), keys.end());
    return verdict(toHost(dKeys, keys.size()) == keys);
}
