// An FP8 product with mma.sync, whose operands come straight from global memory.
#define BENCH_NAME "mma_fp8"
#include <cuda_fp8.h>

#include "programs.h"
#include "warp_matrix.h"

using Fp8 = __nv_fp8_e4m3;

// A warp makes 16x32 results. Rows are `words` long.
__global__ void gemm(const unsigned* a, const unsigned* b, float* c, int n, int words) {
    const int group = threadIdx.x / 4, member = threadIdx.x % 4;
    const int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16 + group, col = blockIdx.x * 32;
    float sum[4][4] = {};
    for (int w = member; w < words; w += 8) {
        const unsigned* p = a + row * words + w;
        const unsigned x[4] = {p[0], p[8 * words], p[4], p[8 * words + 4]};
        for (int j = 0; j < 4; j++) {
            const unsigned* y = b + (col + 8 * j + group) * words + w;
            addFp8Product(sum[j], x, y[0], y[4]);
        }
    }
    for (int j = 0; j < 4; j++)
        for (int e = 0; e < 4; e++) c[(row + e / 2 * 8) * n + col + 8 * j + 2 * member + e % 2] = sum[j][e];
}

int main() {
    const int m = 768, n = 768, k = 544;
    Rng rng;
    const auto a = smallNumbers<Fp8>(rng, m * k), b = smallNumbers<Fp8>(rng, n * k);
    Fp8 *dA = toDevice(a), *dB = toDevice(b);
    float* dC = deviceAlloc<float>(m * n);

    gemm<<<dim3(n / 32, m / 64), dim3(32, 4)>>>((unsigned*)dA, (unsigned*)dB, dC, n, k / 4);

    return verdict(isProduct(a, b, toHost(dC, m * n), n, k));
}
