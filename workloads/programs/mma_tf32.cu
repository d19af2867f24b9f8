// A TF32 product with mma.sync, whose tiles come through cp.async into two buffers and are read word by word.
#define BENCH_NAME "mma_tf32"
#include "programs.h"
#include "warp_matrix.h"

const int ROWS = 128, COLS = 64, DEPTH = 16, PITCH = DEPTH + 4, THREADS = 256;

__device__ unsigned toTf32(float x) {
    unsigned rounded;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(x));
    return rounded;
}

__global__ void __launch_bounds__(THREADS) gemm(const float* a, const float* b, float* c, int n, int k) {
    __shared__ __align__(16) float tileA[2][ROWS][PITCH], tileB[2][COLS][PITCH];
    const int warp = threadIdx.x / 32, group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    const int row = warp / 2 * 32 + group, col = warp % 2 * 32;
    const auto stage = [&](int buffer, int base) {
        const int r = threadIdx.x / 4, d = 4 * member;
        copyAsync(&tileA[buffer][r][d], &a[(blockIdx.y * ROWS + r) * k + base + d]);
        copyAsync(&tileA[buffer][r + 64][d], &a[(blockIdx.y * ROWS + r + 64) * k + base + d]);
        copyAsync(&tileB[buffer][r][d], &b[(blockIdx.x * COLS + r) * k + base + d]);
    };
    float sum[2][4][4] = {};
    stage(0, 0);
    commitCopies();
    for (int base = 0, now = 0; base < k; base += DEPTH, now ^= 1) {
        if (base + DEPTH < k) stage(now ^ 1, base + DEPTH);
        commitCopies();
        waitForCopies<1>();
        __syncthreads();
#pragma unroll
        for (int d = 0; d < DEPTH; d += 8) {
            unsigned x[2][4];
            for (int i = 0; i < 2; i++)
                for (int e = 0; e < 4; e++)
                    x[i][e] = toTf32(tileA[now][row + 16 * i + e % 2 * 8][d + member + e / 2 * 4]);
#pragma unroll
            for (int j = 0; j < 4; j++) {
                const float* y = &tileB[now][col + 8 * j + group][d + member];
                for (int i = 0; i < 2; i++) addTf32Product(sum[i][j], x[i], toTf32(y[0]), toTf32(y[4]));
            }
        }
        __syncthreads();
    }
    c += (blockIdx.y * ROWS + row) * n + blockIdx.x * COLS + col + 2 * member;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
            for (int h = 0; h < 2; h++)
                *(float2*)&c[(16 * i + 8 * h) * n + 8 * j] = {sum[i][j][2 * h], sum[i][j][2 * h + 1]};
}

int main() {
    const int m = 1024, n = 1024, k = 512;
    Rng rng;
    const auto a = smallNumbers<float>(rng, m * k), b = smallNumbers<float>(rng, n * k);
    float *dA = toDevice(a), *dB = toDevice(b), *dC = deviceAlloc<float>(m * n);

    gemm<<<dim3(n / COLS, m / ROWS), THREADS>>>(dA, dB, dC, n, k);

    return verdict(isProduct(a, b, toHost(dC, m * n), n, k));
}
