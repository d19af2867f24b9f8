// A 3x3 convolution of many channels as products on the tensor cores. A warp makes 16 pixels of every output channel.
#define BENCH_NAME "wmma_conv"
#include <mma.h>

#include "programs.h"

using namespace nvcuda::wmma;

const int SIDE = 64, PADDED = SIDE + 2, CHANNELS = 64;

// Channels come last in the images. The filters are tap x output channel x input channel.
__global__ void convolve(const half* in, const half* filters, float* out) {
    const int x = threadIdx.y * 16, y = blockIdx.x, image = blockIdx.y;
    fragment<accumulator, 16, 16, 16, float> sum[CHANNELS / 16];
    for (auto& s : sum) fill_fragment(s, 0.0f);
    for (int tap = 0; tap < 9; tap++) {
        const half* pixels = in + ((image * PADDED + y + tap / 3) * PADDED + x + tap % 3) * CHANNELS;
        for (int c = 0; c < CHANNELS; c += 16) {
            fragment<matrix_a, 16, 16, 16, half, row_major> a;
            load_matrix_sync(a, pixels + c, CHANNELS);
            for (int o = 0; o < CHANNELS / 16; o++) {
                fragment<matrix_b, 16, 16, 16, half, col_major> b;
                load_matrix_sync(b, filters + (tap * CHANNELS + 16 * o) * CHANNELS + c, CHANNELS);
                mma_sync(sum[o], a, b, sum[o]);
            }
        }
    }
    for (int o = 0; o < CHANNELS / 16; o++) {
        for (float& value : sum[o].x) value = fmaxf(value, 0.0f);
        store_matrix_sync(out + ((image * SIDE + y) * SIDE + x) * CHANNELS + 16 * o, sum[o], CHANNELS, mem_row_major);
    }
}

int main() {
    const int images = 4, size = images * SIDE * SIDE * CHANNELS;
    Rng rng;
    const auto in = smallNumbers<half>(rng, images * PADDED * PADDED * CHANNELS);
    const auto filters = smallNumbers<half>(rng, 9 * CHANNELS * CHANNELS);
    half *dIn = toDevice(in), *dFilters = toDevice(filters);
    float* dOut = deviceAlloc<float>(size);

    convolve<<<dim3(SIDE, images), dim3(32, SIDE / 16)>>>(dIn, dFilters, dOut);

    const std::vector<float> out = toHost(dOut, size);
    bool ok = true;
    for (int i = 0; i < size; i += SAMPLE) {
        const int pixel = i / CHANNELS, x = pixel % SIDE, y = pixel / SIDE % SIDE, image = pixel / SIDE / SIDE;
        float want = 0;
        for (int tap = 0; tap < 9; tap++)
            for (int c = 0; c < CHANNELS; c++)
                want += (float)in[((image * PADDED + y + tap / 3) * PADDED + x + tap % 3) * CHANNELS + c] *
                        (float)filters[(tap * CHANNELS + i % CHANNELS) * CHANNELS + c];
        ok &= out[i] == fmaxf(want, 0.0f);
    }
    return verdict(ok);
}
