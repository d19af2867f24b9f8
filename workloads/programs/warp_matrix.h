// The PTX instructions that tensor-core kernels are written with, as functions.
#pragma once

#include <cuda_fp16.h>

__device__ inline unsigned sharedAddress(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }

// Four 8x8 matrices. Each lane gives the address of one row.
__device__ inline void loadMatrices(unsigned (&to)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(sharedAddress(row)));
}

__device__ inline void loadTransposedMatrices(unsigned (&to)[4], const void* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(sharedAddress(row)));
}

// Defines a function that adds the product of A and B to a 16x8 matrix of sums.
#define DEFINE_PRODUCT(name, shapeAndTypes, Sum, constraint)                                   \
    __device__ inline void name(Sum(&c)[4], const unsigned(&a)[4], unsigned b0, unsigned b1) { \
        asm volatile("mma.sync.aligned." shapeAndTypes                                         \
                     " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                  \
                     : constraint(c[0]), constraint(c[1]), constraint(c[2]), constraint(c[3])  \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));          \
    }
DEFINE_PRODUCT(addHalfProduct, "m16n8k16.row.col.f32.f16.f16.f32", float, "+f")
DEFINE_PRODUCT(addTf32Product, "m16n8k8.row.col.f32.tf32.tf32.f32", float, "+f")
DEFINE_PRODUCT(addFp8Product, "m16n8k32.row.col.f32.e4m3.e4m3.f32", float, "+f")
DEFINE_PRODUCT(addInt8Product, "m16n8k32.row.col.s32.s8.s8.s32", int, "+r")

__device__ inline unsigned packHalves(float low, float high) {
    const __half2 pair = __floats2half2_rn(low, high);
    return *(const unsigned*)&pair;
}

// Copies 16 bytes from global to shared memory.
__device__ inline void copyAsync(void* to, const void* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(to)), "l"(from));
}
__device__ inline void commitCopies() { asm volatile("cp.async.commit_group;"); }
template <int PENDING>
__device__ void waitForCopies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING));
}
