// Attention in one pass, with a running softmax in registers between two mma.sync products.
#define BENCH_NAME "attention_mma"
#include "attention.h"
#include "warp_matrix.h"

const int TILE = 64, PITCH = DIM + 8, THREADS = 128;

__device__ void stage(__half (*tile)[PITCH], const __half* from) {
    for (int i = threadIdx.x; i < TILE * DIM / 8; i += THREADS) copyAsync(&tile[i / 8][i % 8 * 8], from + 8 * i);
    commitCopies();
}

__global__ void __launch_bounds__(THREADS)
    attend(const __half* q, const __half* k, const __half* v, float* out, int tokens) {
    __shared__ __align__(16) __half keys[TILE][PITCH], values[TILE][PITCH];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int head = blockIdx.y * tokens * DIM, queries = head + blockIdx.x * TILE * DIM;
    stage(keys, q + queries);
    waitForCopies<0>();
    __syncthreads();
    unsigned query[DIM / 16][4];
    for (int d = 0; d < DIM / 16; d++) loadMatrices(query[d], &keys[16 * warp + lane % 16][16 * d + lane / 16 * 8]);

    float sum[DIM / 8][4] = {}, most[2] = {-1e30f, -1e30f}, total[2] = {};
    for (int first = 0; first < tokens; first += TILE) {
        __syncthreads();
        stage(keys, k + head + first * DIM);
        stage(values, v + head + first * DIM);
        waitForCopies<1>();
        __syncthreads();
        float score[TILE / 8][4] = {};
#pragma unroll
        for (int j = 0; j < TILE / 8; j++) {
#pragma unroll
            for (int d = 0; d < DIM / 16; d += 2) {
                unsigned b[4];
                loadMatrices(b, &keys[8 * j + lane % 8][16 * d + lane / 8 * 8]);
                addHalfProduct(score[j], query[d], b[0], b[1]);
                addHalfProduct(score[j], query[d + 1], b[2], b[3]);
            }
        }
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float top = most[r];
            for (auto& s : score) top = fmaxf(top, fmaxf(s[2 * r], s[2 * r + 1]));
            top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 1));
            top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 2));
            const float shrink = __expf((most[r] - top) * SCALE);
            most[r] = top;
            total[r] *= shrink;
            for (int c = 2 * r; c < 2 * r + 2; c++) {
                for (auto& s : sum) s[c] *= shrink;
                for (auto& s : score) total[r] += s[c] = __expf((s[c] - top) * SCALE);
            }
        }
        waitForCopies<0>();
        __syncthreads();
#pragma unroll
        for (int j = 0; j < TILE / 16; j++) {
            const float *left = score[2 * j], *right = score[2 * j + 1];
            const unsigned weights[4] = {packHalves(left[0], left[1]), packHalves(left[2], left[3]),
                                         packHalves(right[0], right[1]), packHalves(right[2], right[3])};
#pragma unroll
            for (int d = 0; d < DIM / 16; d++) {
                unsigned b[4];
                loadTransposedMatrices(b, &values[16 * j + lane % 16][16 * d + lane / 16 * 8]);
                addHalfProduct(sum[2 * d], weights, b[0], b[1]);
                addHalfProduct(sum[2 * d + 1], weights, b[2], b[3]);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
        total[r] += __shfl_xor_sync(ALL_LANES, total[r], 1);
        total[r] += __shfl_xor_sync(ALL_LANES, total[r], 2);
        const float inverse = 1 / total[r];
        float2* row = (float2*)(out + queries + (16 * warp + 8 * r + lane / 4) * DIM) + lane % 4;
        for (int d = 0; d < DIM / 8; d++) row[4 * d] = {sum[d][2 * r] * inverse, sum[d][2 * r + 1] * inverse};
    }
}

int main() {
    const int heads = 32, tokens = 512, size = heads * tokens * DIM;
    Rng rng;
    const auto q = smallNumbers<__half>(rng, size), k = smallNumbers<__half>(rng, size),
               v = smallNumbers<__half>(rng, size);
    __half *dQ = toDevice(q), *dK = toDevice(k), *dV = toDevice(v);
    float* dOut = deviceAlloc<float>(size);

    attend<<<dim3(tokens / TILE, heads), THREADS>>>(dQ, dK, dV, dOut, tokens);

    return verdict(isAttention(q, k, v, toHost(dOut, size), tokens));
}
