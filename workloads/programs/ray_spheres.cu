// Traces rays among spheres in constant memory. A ray that hits one is reflected, up to three times.
#define BENCH_NAME "ray_spheres"
#include "programs.h"

const int SPHERES = 24, SIDE = 448;

__constant__ float4 scene[SPHERES];

__host__ __device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__host__ __device__ inline float3 along(float3 from, float3 way, float t) {
    return {from.x + t * way.x, from.y + t * way.y, from.z + t * way.z};
}

__host__ __device__ inline float trace(const float4* spheres, int x, int y) {
    float3 at = {0, 0, 0}, way = {(float)x / SIDE - 0.5f, (float)y / SIDE - 0.5f, 1};
    way = along(at, way, 1 / sqrtf(dot(way, way)));
    float light = 0, weight = 1;
    for (int bounce = 0; bounce < 3; bounce++) {
        float nearest = 1e9f;
        int hit = -1;
        for (int s = 0; s < SPHERES; s++) {
            const float3 to = {spheres[s].x - at.x, spheres[s].y - at.y, spheres[s].z - at.z};
            const float middle = dot(to, way), square = middle * middle - dot(to, to) + spheres[s].w * spheres[s].w;
            if (square <= 0) continue;
            const float t = middle - sqrtf(square);
            if (t > 0.01f && t < nearest) nearest = t, hit = s;
        }
        if (hit < 0) break;
        at = along(at, way, nearest);
        const float4 s = spheres[hit];
        const float3 normal = {(at.x - s.x) / s.w, (at.y - s.y) / s.w, (at.z - s.z) / s.w};
        light += weight * fmaxf(0.1f, -normal.z);
        weight *= 0.4f;
        way = along(way, normal, -2 * dot(way, normal));
    }
    return light;
}

__global__ void render(float* image) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    image[y * SIDE + x] = trace(scene, x, y);
}

int main() {
    Rng rng;
    float4 spheres[SPHERES];
    for (float4& s : spheres) {
        const std::vector<float> r = rng.floats(4);
        s = {5 * r[0], 5 * r[1], 12 + 3 * r[2], 1 + 0.4f * r[3]};
    }
    CHECK(cudaMemcpyToSymbol(scene, spheres, sizeof spheres));
    float* dImage = deviceAlloc<float>(SIDE * SIDE);

    render<<<dim3(SIDE / 16, SIDE / 8), dim3(16, 8)>>>(dImage);

    // Rounding decides whether a grazing ray hits, so a few pixels may differ.
    const std::vector<float> image = toHost(dImage, SIDE * SIDE);
    int wrong = 0;
    for (int i = 0; i < SIDE * SIDE; i += SAMPLE) wrong += !closeTo(image[i], trace(spheres, i % SIDE, i / SIDE), 1e-2);
    return verdict(wrong < 5);
}
