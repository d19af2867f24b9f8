// Attention over short sequences with wmma. A block keeps the scores of 16 queries in shared memory.
#define BENCH_NAME "attention_wmma"
#include <mma.h>

#include "attention.h"

using namespace nvcuda::wmma;

const int TOKENS = 256, WARPS = 4;

__global__ void attend(const half* q, const half* k, const half* v, float* out) {
    __shared__ __align__(32) float scores[16][TOKENS + 4];
    __shared__ __align__(32) half weights[16][TOKENS + 8];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int head = blockIdx.y * TOKENS * DIM, queries = head + blockIdx.x * 16 * DIM;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<accumulator, 16, 16, 16, float> c;
    for (int key = 16 * warp; key < TOKENS; key += 16 * WARPS) {
        fill_fragment(c, 0.0f);
        for (int d = 0; d < DIM; d += 16) {
            fragment<matrix_b, 16, 16, 16, half, col_major> b;
            load_matrix_sync(a, q + queries + d, DIM);
            load_matrix_sync(b, k + head + key * DIM + d, DIM);
            mma_sync(c, a, b, c);
        }
        store_matrix_sync(&scores[0][key], c, TOKENS + 4, mem_row_major);
    }
    __syncthreads();
    for (int row = warp; row < 16; row += WARPS) {
        float top = -1e30f, total = 0;
        for (int j = lane; j < TOKENS; j += 32) top = fmaxf(top, scores[row][j]);
        for (int distance = 16; distance > 0; distance /= 2)
            top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, distance));
        for (int j = lane; j < TOKENS; j += 32) total += scores[row][j] = expf((scores[row][j] - top) * SCALE);
        const float inverse = 1 / warpSum(total);
        for (int j = lane; j < TOKENS; j += 32) weights[row][j] = __float2half(scores[row][j] * inverse);
    }
    __syncthreads();
    fill_fragment(c, 0.0f);
    for (int key = 0; key < TOKENS; key += 16) {
        fragment<matrix_b, 16, 16, 16, half, row_major> b;
        load_matrix_sync(a, &weights[0][key], TOKENS + 8);
        load_matrix_sync(b, v + head + key * DIM + 16 * warp, DIM);
        mma_sync(c, a, b, c);
    }
    store_matrix_sync(out + queries + 16 * warp, c, DIM, mem_row_major);
}

int main() {
    const int heads = 48, size = heads * TOKENS * DIM;
    Rng rng;
    const auto q = smallNumbers<half>(rng, size), k = smallNumbers<half>(rng, size), v = smallNumbers<half>(rng, size);
    half *dQ = toDevice(q), *dK = toDevice(k), *dV = toDevice(v);
    float* dOut = deviceAlloc<float>(size);

    attend<<<dim3(TOKENS / 16, heads), 32 * WARPS>>>(dQ, dK, dV, dOut);

    return verdict(isAttention(q, k, v, toHost(dOut, size), TOKENS));
}
