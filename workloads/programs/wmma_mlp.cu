// Four layers of a narrow neural network in one kernel. The activations stay in shared memory, in half precision.
#define BENCH_NAME "wmma_mlp"
#include <mma.h>

#include "programs.h"

using namespace nvcuda::wmma;

const int WIDTH = 64, PITCH = WIDTH + 8, LAYERS = 4, BATCH = 128, THREADS = 128;
const float GAIN = 0.125f;

// Each warp has 16 of a layer's neurons.
__global__ void infer(const half* in, const half* weights, half* out) {
    __shared__ __align__(32) half active[BATCH][PITCH];
    const int neurons = threadIdx.x / 32 * 16, first = blockIdx.x * BATCH * WIDTH;
    for (int i = threadIdx.x * 8; i < BATCH * WIDTH; i += THREADS * 8)
        *(int4*)&active[i / WIDTH][i % WIDTH] = *(const int4*)&in[first + i];
    for (int layer = 0; layer < LAYERS; layer++) {
        fragment<matrix_b, 16, 16, 16, half, col_major> w[WIDTH / 16];
        for (int d = 0; d < WIDTH / 16; d++)
            load_matrix_sync(w[d], weights + (layer * WIDTH + neurons) * WIDTH + 16 * d, WIDTH);
        __syncthreads();
        fragment<accumulator, 16, 16, 16, half> sum[BATCH / 16];
#pragma unroll
        for (int i = 0; i < BATCH / 16; i++) {
            fill_fragment(sum[i], 0.0f);
            for (int d = 0; d < WIDTH / 16; d++) {
                fragment<matrix_a, 16, 16, 16, half, row_major> x;
                load_matrix_sync(x, &active[16 * i][16 * d], PITCH);
                mma_sync(sum[i], x, w[d], sum[i]);
            }
            for (int e = 0; e < sum[i].num_elements; e++) sum[i].x[e] = __hmax(sum[i].x[e] * half(GAIN), half(0.0f));
        }
        __syncthreads();
        for (int i = 0; i < BATCH / 16; i++) store_matrix_sync(&active[16 * i][neurons], sum[i], PITCH, mem_row_major);
    }
    __syncthreads();
    for (int i = threadIdx.x * 8; i < BATCH * WIDTH; i += THREADS * 8)
        *(int4*)&out[first + i] = *(const int4*)&active[i / WIDTH][i % WIDTH];
}

int main() {
    const int rows = 512 * BATCH;
    Rng rng;
    const auto in = smallNumbers<half>(rng, rows * WIDTH), weights = smallNumbers<half>(rng, LAYERS * WIDTH * WIDTH);
    half *dIn = toDevice(in), *dWeights = toDevice(weights), *dOut = deviceAlloc<half>(in.size());

    infer<<<rows / BATCH, THREADS>>>(dIn, dWeights, dOut);

    const std::vector<half> out = toHost(dOut, in.size());
    bool ok = true;
    for (int row = 0; row < rows; row += 5 * SAMPLE) {
        std::vector<float> x(&in[row * WIDTH], &in[row * WIDTH] + WIDTH);
        for (int layer = 0; layer < LAYERS; layer++) {
            std::vector<float> y(WIDTH);
            for (int i = 0; i < WIDTH * WIDTH; i++)
                y[i / WIDTH] += x[i % WIDTH] * (float)weights[layer * WIDTH * WIDTH + i];
            for (int i = 0; i < WIDTH; i++) x[i] = fmaxf(y[i] * GAIN, 0.0f);
        }
        for (int i = 0; i < WIDTH; i++) ok &= closeTo((float)out[row * WIDTH + i], x[i], 2e-2);
    }
    return verdict(ok);
}
