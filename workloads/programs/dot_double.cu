// The update and the dot product of a conjugate-gradient step, on vectors of doubles that overflow the L2.
#define BENCH_NAME "dot_double"
#include "programs.h"

const int THREADS = 256;

__global__ void axpy(double alpha, const double* x, double* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += alpha * x[i];
}

__global__ void dot(const double* x, const double* y, double* result, int n) {
    __shared__ double partial[THREADS];
    double sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
    partial[threadIdx.x] = sum;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(result, partial[0]);
}

int main() {
    const int n = 3000000;
    Rng rng;
    const auto x = smallNumbers<double>(rng, n), y = smallNumbers<double>(rng, n);
    double *dX = toDevice(x), *dY = toDevice(y), *dResult = deviceZeros<double>(1);

    axpy<<<(n + THREADS - 1) / THREADS, THREADS>>>(0.5, dX, dY, n);
    dot<<<1024, THREADS>>>(dX, dY, dResult, n);

    double want = 0;
    for (int i = 0; i < n; i++) want += x[i] * (y[i] + 0.5 * x[i]);
    return verdict(toHost(dResult, 1)[0] == want);
}
