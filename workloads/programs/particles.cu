// Moves particles that are stored as structures, in place, and counts how many are in each cell of a grid.
#define BENCH_NAME "particles"
#include "programs.h"

const int SIDE = 64;

struct Particle {
    float position[3], velocity[3], mass;
};

__host__ __device__ inline int advance(Particle& p) {
    int cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        p.position[axis] += 0.125f * p.velocity[axis];
        if (fabsf(p.position[axis]) > 1) p.velocity[axis] = -p.velocity[axis];
        cell = cell * SIDE + (int)((p.position[axis] + 2) * (SIDE / 4));
    }
    return cell;
}

__global__ void move(Particle* particles, int* counts, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Particle p = particles[i];
    atomicAdd(&counts[advance(p)], 1);
    particles[i] = p;
}

int main() {
    const int n = 1200000;
    Rng rng;
    std::vector<float> fields = rng.floats(n * sizeof(Particle) / sizeof(float));
    Particle* dParticles = (Particle*)toDevice(fields);
    int* dCounts = deviceZeros<int>(SIDE * SIDE * SIDE);

    move<<<(n + 255) / 256, 256>>>(dParticles, dCounts, n);

    std::vector<int> want(SIDE * SIDE * SIDE);
    for (int i = 0; i < n; i++) want[advance(((Particle*)fields.data())[i])]++;
    return verdict(toHost(dCounts, want.size()) == want && toHost((float*)dParticles, fields.size()) == fields);
}
