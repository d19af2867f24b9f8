// A product of doubles on the tensor cores, with tiles in shared memory and 16x32 results a warp.
#define BENCH_NAME "wmma_double"
#include <mma.h>

#include "programs.h"

using namespace nvcuda::wmma;

const int TILE = 64, DEPTH = 16, PITCH = DEPTH + 4, THREADS = 256;

__global__ void gemm(const double* a, const double* b, double* c, int n, int k) {
    __shared__ __align__(32) double tileA[TILE][PITCH], tileB[TILE][PITCH];
    const int warp = threadIdx.x / 32, row = warp / 2 * 16, col = warp % 2 * 32;
    fragment<accumulator, 8, 8, 4, double> sum[2][4];
    for (auto& line : sum)
        for (auto& s : line) fill_fragment(s, 0.0);
    for (int base = 0; base < k; base += DEPTH) {
        for (int i = threadIdx.x; i < TILE * DEPTH; i += THREADS) {
            tileA[i / DEPTH][i % DEPTH] = a[(blockIdx.y * TILE + i / DEPTH) * k + base + i % DEPTH];
            tileB[i / DEPTH][i % DEPTH] = b[(blockIdx.x * TILE + i / DEPTH) * k + base + i % DEPTH];
        }
        __syncthreads();
        for (int d = 0; d < DEPTH; d += 4) {
            for (int i = 0; i < 2; i++) {
                fragment<matrix_a, 8, 8, 4, double, row_major> x;
                load_matrix_sync(x, &tileA[row + 8 * i][d], PITCH);
                for (int j = 0; j < 4; j++) {
                    fragment<matrix_b, 8, 8, 4, double, col_major> y;
                    load_matrix_sync(y, &tileB[col + 8 * j][d], PITCH);
                    mma_sync(sum[i][j], x, y, sum[i][j]);
                }
            }
        }
        __syncthreads();
    }
    c += (blockIdx.y * TILE + row) * n + blockIdx.x * TILE + col;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++) store_matrix_sync(c + 8 * (i * n + j), sum[i][j], n, mem_row_major);
}

int main() {
    const int m = 1024, n = 1024, k = 160;
    Rng rng;
    const auto a = smallNumbers<double>(rng, m * k), b = smallNumbers<double>(rng, n * k);
    double *dA = toDevice(a), *dB = toDevice(b), *dC = deviceAlloc<double>(m * n);

    gemm<<<dim3(n / TILE, m / TILE), THREADS>>>(dA, dB, dC, n, k);

    return verdict(isProduct(a, b, toHost(dC, m * n), n, k));
}
