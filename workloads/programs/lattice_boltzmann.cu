// Two steps of a fluid on a periodic grid with nine velocities. Each step reads nine arrays and writes nine.
#define BENCH_NAME "lattice_boltzmann"
#include "programs.h"

const int WIDTH = 1024, HEIGHT = 640, CELLS = WIDTH * HEIGHT;

__host__ __device__ inline void streamAndCollide(const float* from, float* to, int x, int y) {
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        const int dx = q % 3 - 1, dy = q / 3 - 1;
        f[q] = from[q * CELLS + (y - dy + HEIGHT) % HEIGHT * WIDTH + (x - dx + WIDTH) % WIDTH];
        density += f[q];
        ux += dx * f[q];
        uy += dy * f[q];
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        const int dx = q % 3 - 1, dy = q / 3 - 1;
        const float weight = (dx ? 1.0f / 6 : 2.0f / 3) * (dy ? 1.0f / 6 : 2.0f / 3), along = 3 * (dx * ux + dy * uy);
        const float balanced = weight * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        to[q * CELLS + y * WIDTH + x] = f[q] + 1.2f * (balanced - f[q]);
    }
}

__global__ void step(const float* from, float* to) {
    streamAndCollide(from, to, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y);
}

int main() {
    Rng rng;
    std::vector<float> fluid = rng.floats(9 * CELLS);
    for (float& f : fluid) f = 0.11f + 0.01f * f;
    float *dEven = toDevice(fluid), *dOdd = deviceAlloc<float>(fluid.size());

    step<<<dim3(WIDTH / 128, HEIGHT), 128>>>(dEven, dOdd);
    step<<<dim3(WIDTH / 128, HEIGHT), 128>>>(dOdd, dEven);

    const std::vector<float> odd = toHost(dOdd, fluid.size()), even = toHost(dEven, fluid.size());
    std::vector<float> want(fluid.size());
    bool ok = true;
    for (int cell = 0; cell < CELLS; cell += SAMPLE) {
        streamAndCollide(fluid.data(), want.data(), cell % WIDTH, cell / WIDTH);
        for (int i = cell; i < 9 * CELLS; i += CELLS) ok &= closeTo(odd[i], want[i], 1e-5);
        streamAndCollide(odd.data(), want.data(), cell % WIDTH, cell / WIDTH);
        for (int i = cell; i < 9 * CELLS; i += CELLS) ok &= closeTo(even[i], want[i], 1e-5);
    }
    return verdict(ok);
}
