// Many products of 32x32 matrices, one to a warp, which wait for the DRAM more than for the tensor cores.
#define BENCH_NAME "wmma_batched"
#include <mma.h>

#include "programs.h"

using namespace nvcuda::wmma;

const int N = 32;

__global__ void multiply(const half* a, const half* b, float* c, int count) {
    const int matrix = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
    if (matrix >= count) return;
    const size_t first = (size_t)matrix * N * N;
    for (int i = 0; i < N; i += 16) {
        for (int j = 0; j < N; j += 16) {
            fragment<accumulator, 16, 16, 16, float> sum;
            fill_fragment(sum, 0.0f);
            for (int k = 0; k < N; k += 16) {
                fragment<matrix_a, 16, 16, 16, half, row_major> x;
                fragment<matrix_b, 16, 16, 16, half, row_major> y;
                load_matrix_sync(x, a + first + i * N + k, N);
                load_matrix_sync(y, b + first + k * N + j, N);
                mma_sync(sum, x, y, sum);
            }
            store_matrix_sync(c + first + i * N + j, sum, N, mem_row_major);
        }
    }
}

int main() {
    const int count = 9000, size = count * N * N;
    Rng rng;
    const auto a = smallNumbers<half>(rng, size), b = smallNumbers<half>(rng, size);
    half *dA = toDevice(a), *dB = toDevice(b);
    float* dC = deviceAlloc<float>(size);

    multiply<<<(count + 7) / 8, 256>>>(dA, dB, dC, count);

    const std::vector<float> c = toHost(dC, size);
    bool ok = true;
    for (int i = 0; i < size; i += SAMPLE) {
        float want = 0;
        for (int k = 0; k < N; k++) want += (float)a[i / N * N + k] * (float)b[i / (N * N) * N * N + k * N + i % N];
        ok &= c[i] == want;
    }
    return verdict(ok);
}
