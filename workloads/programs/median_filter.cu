// The median of each 3x3 neighbourhood of an image of bytes, from a tile in shared memory.
#define BENCH_NAME "median_filter"
#include "programs.h"

const int TILE = 16;

__host__ __device__ inline int clampTo(int x, int size) { return x < 0 ? 0 : x >= size ? size - 1 : x; }

__global__ void median(const unsigned char* in, unsigned char* out, int width, int height) {
    __shared__ unsigned char tile[TILE + 2][TILE + 2];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int y = threadIdx.y; y < TILE + 2; y += TILE)
        for (int x = threadIdx.x; x < TILE + 2; x += TILE)
            tile[y][x] = in[clampTo(top + y - 1, height) * width + clampTo(left + x - 1, width)];
    __syncthreads();
    int near[9];
    for (int i = 0; i < 9; i++) near[i] = tile[threadIdx.y + i / 3][threadIdx.x + i % 3];
#pragma unroll
    for (int i = 0; i < 5; i++) {
#pragma unroll
        for (int j = i + 1; j < 9; j++) {
            const int low = min(near[i], near[j]);
            near[j] = max(near[i], near[j]);
            near[i] = low;
        }
    }
    out[(top + threadIdx.y) * width + left + threadIdx.x] = near[4];
}

int main() {
    const int width = 1280, height = 720;
    Rng rng;
    std::vector<unsigned char> in(width * height);
    for (unsigned char& pixel : in) pixel = rng.below(256);
    unsigned char *dIn = toDevice(in), *dOut = deviceAlloc<unsigned char>(in.size());

    median<<<dim3(width / TILE, height / TILE), dim3(TILE, TILE)>>>(dIn, dOut, width, height);

    const std::vector<unsigned char> out = toHost(dOut, in.size());
    bool ok = true;
    for (int i = 0; i < width * height; i += SAMPLE) {
        int near[9];
        for (int j = 0; j < 9; j++)
            near[j] = in[clampTo(i / width + j / 3 - 1, height) * width + clampTo(i % width + j % 3 - 1, width)];
        std::sort(near, near + 9);
        ok &= out[i] == near[4];
    }
    return verdict(ok);
}
