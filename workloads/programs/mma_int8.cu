// An 8-bit integer product with mma.sync and ldmatrix. The next tiles wait in registers while these are multiplied.
#define BENCH_NAME "mma_int8"
#include "programs.h"
#include "warp_matrix.h"

const int TILE = 64, DEPTH = 64, PITCH = DEPTH + 16, THREADS = 128;

__global__ void gemm(const signed char* a, const signed char* b, int* c, int n, int k) {
    __shared__ __align__(16) signed char tileA[TILE][PITCH], tileB[TILE][PITCH];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, row = warp / 2 * 32, col = warp % 2 * 32;
    const int r = threadIdx.x / 4, d = threadIdx.x % 4 * 16;
    a += (blockIdx.y * TILE + r) * k + d;
    b += (blockIdx.x * TILE + r) * k + d;
    int4 nextA[2], nextB[2];
    const auto fetch = [&](int base) {
        for (int i = 0; i < 2; i++) {
            nextA[i] = *(const int4*)(a + 32 * i * k + base);
            nextB[i] = *(const int4*)(b + 32 * i * k + base);
        }
    };
    int sum[2][4][4] = {};
    fetch(0);
    for (int base = 0; base < k; base += DEPTH) {
        for (int i = 0; i < 2; i++) {
            *(int4*)&tileA[r + 32 * i][d] = nextA[i];
            *(int4*)&tileB[r + 32 * i][d] = nextB[i];
        }
        __syncthreads();
        if (base + DEPTH < k) fetch(base + DEPTH);
        unsigned y[4][4];
        for (int j = 0; j < 4; j++) loadMatrices(y[j], &tileB[col + 8 * j + lane % 8][lane / 8 * 16]);
#pragma unroll
        for (int step = 0; step < 2; step++) {
#pragma unroll
            for (int i = 0; i < 2; i++) {
                unsigned x[4];
                loadMatrices(x, &tileA[row + 16 * i + lane % 16][32 * step + lane / 16 * 16]);
                for (int j = 0; j < 4; j++) addInt8Product(sum[i][j], x, y[j][2 * step], y[j][2 * step + 1]);
            }
        }
        __syncthreads();
    }
    c += (blockIdx.y * TILE + row + lane / 4) * n + blockIdx.x * TILE + col + lane % 4 * 2;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
            for (int e = 0; e < 4; e++) c[(16 * i + e / 2 * 8) * n + 8 * j + e % 2] = sum[i][j][e];
}

int main() {
    const int m = 1024, n = 1536, k = 1024;
    Rng rng;
    const auto a = smallNumbers<signed char>(rng, m * k), b = smallNumbers<signed char>(rng, n * k);
    signed char *dA = toDevice(a), *dB = toDevice(b);
    int* dC = deviceAlloc<int>(m * n);

    gemm<<<dim3(n / TILE, m / TILE), THREADS>>>(dA, dB, dC, n, k);

    return verdict(isProduct(a, b, toHost(dC, m * n), n, k));
}
