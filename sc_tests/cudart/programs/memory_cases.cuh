#pragma once

#include "kernels.cuh"

__device__ int counters[4] = {10, 20, 30, 40};
__constant__ int weights[8];
__managed__ int shared_total = 7;

namespace nested {
static __device__ int hidden = 5;
}

__global__ void weigh() {
    counters[threadIdx.x] *= weights[threadIdx.x];
    atomicAdd(&shared_total, nested::hidden);
}

CASE(allocations_are_aligned_and_freed_once) {
    size_t free_before = 0, free_after = 0, total = 0;
    OK(cudaMemGetInfo(&free_before, &total));
    char *block = nullptr, *none = (char*)1;
    OK(cudaMalloc(&block, 64 << 20));
    EQUAL(size_t(block) % 256, 0);
    OK(cudaMemGetInfo(&free_after, &total));
    HOLDS(free_after <= free_before - (64 << 20));

    OK(cudaMalloc(&none, 0));
    HOLDS(none == nullptr);
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&none, total + 1));
    FAILS(cudaErrorMemoryAllocation, cudaMalloc(&none, ~size_t(0)));
    FAILS(cudaErrorInvalidValue, cudaMalloc((void**)nullptr, 4));

    OK(cudaFree(nullptr));
    FAILS(cudaErrorInvalidValue, cudaFree(block + 256));
    FAILS(cudaErrorInvalidValue, cudaFree(&total));
    FAILS(cudaErrorInvalidValue, cudaFreeHost(block));
    FAILS(cudaErrorInvalidValue, cudaFree(pinned_array(1)));
    OK(cudaFree(block));
    FAILS(cudaErrorInvalidValue, cudaFree(block));
}

CASE(copies_go_in_every_direction_and_are_checked) {
    int source[4] = {1, 2, 3, 4}, result[4] = {}, other[4] = {};
    int *a = device_array(4), *b = device_array(4), *pinned = pinned_array(4);
    OK(cudaMemcpy(a, source, 16, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(b, a, 16, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(pinned, b, 16, cudaMemcpyDefault));
    OK(cudaMemcpy(other, pinned, 16, cudaMemcpyHostToHost));
    OK(cudaMemcpy(result, other, 16, cudaMemcpyDefault));
    EQUAL(memcmp(result, source, 16), 0);

    OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(nullptr, source, 4, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(nullptr, a, 4, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(a + 1, source, 16, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(result, a + 1, 16, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(a, source, 4, cudaMemcpyKind(7)));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(result, a, 4, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(a, source, 4, cudaMemcpyDeviceToHost));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(a, source, 4, cudaMemcpyDeviceToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy(result, a, 4, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(b, a, 4, cudaMemcpyHostToDevice));
    OK(cudaMemcpy(b, a, 4, cudaMemcpyDeviceToHost));
    OK(cudaMemcpy(a, source, 4, cudaMemcpyHostToHost));
    OK(cudaMemcpy(a, pinned, 4, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(pinned, a, 4, cudaMemcpyHostToDevice));
}

CASE(a_pageable_source_may_be_reused_when_an_async_copy_returns) {
    std::vector<int> values(1 << 16, 3);
    int* array = device_array(values.size());
    const auto stream = new_stream();
    busy<<<1, 1, 0, stream>>>(20000);
    OK(cudaMemcpyAsync(array, values.data(), values.size() * 4, cudaMemcpyHostToDevice, stream));
    values.assign(values.size(), 9);
    OK(cudaMemcpyAsync(values.data(), array, values.size() * 4, cudaMemcpyDeviceToHost, stream));
    EQUAL(values.back(), 3);
}

CASE(memset_fills_bytes_of_device_and_pinned_memory) {
    int *array = device_array(4), *pinned = pinned_array(2), pageable = 0;
    OK(cudaMemset((char*)array + 1, 0x1ab, 2));
    EQUAL(fetch(array), 0x00abab00);
    OK(cudaMemset(pinned, 1, 4));
    EQUAL(pinned[0], 0x01010101);
    EQUAL(pinned[1], 0);
    OK(cudaMemset(nullptr, 0, 0));
    FAILS(cudaErrorInvalidValue, cudaMemset(array, 0, 17));
    FAILS(cudaErrorInvalidValue, cudaMemset(&pageable, 0, 4));
    FAILS(cudaErrorInvalidValue, cudaMemset(nullptr, 0, 4));
}

CASE(pitched_copies_and_fills_touch_only_their_rows) {
    char *rows = nullptr, source[3][5] = {"abcd", "efgh", "ijkl"}, result[3][6] = {};
    size_t pitch = 0;
    OK(cudaMallocPitch(&rows, &pitch, 5, 3));
    EQUAL(pitch, 512);
    OK(cudaMemset2D(rows, pitch, '.', 5, 3));
    OK(cudaMemcpy2D(rows + pitch + 1, pitch, source, 5, 3, 2, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DAsync(result, 6, rows, pitch, 5, 3, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    EQUAL(memcmp(result, ".....\0.abc.\0.efg.", 18), 0);

    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(rows, pitch, source, 4, 5, 3, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(rows, 4, source, 5, 5, 3, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy2D(rows, pitch, source, 4, 5, 1, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemcpy2D(rows + pitch, pitch, source, 5, 5, 3, cudaMemcpyHostToDevice));
    FAILS(cudaErrorInvalidValue, cudaMemset2D(rows, 4, 0, 5, 3));
    OK(cudaMemcpy2D(rows, pitch, source, 5, 0, 3, cudaMemcpyHostToDevice));
}

CASE(a_3d_copy_moves_a_box_between_positions) {
    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, {4, 4, 4}));
    EQUAL(volume.xsize, 4);
    EQUAL(volume.ysize, 4);
    OK(cudaMemset3D(volume, 99, {4, 4, 4}));
    char source[3][3][3], result[4][4][4];
    for (int i = 0; i < 27; ++i) (&source[0][0][0])[i] = i;

    cudaMemcpy3DParms in = {};
    in.srcPtr = {source, 3, 3, 3};
    in.srcPos = {1, 1, 1};
    in.dstPtr = volume;
    in.dstPos = {2, 1, 0};
    in.extent = {2, 2, 2};
    in.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&in));
    cudaMemcpy3DParms back = {};
    back.srcPtr = volume;
    back.dstPtr = {result, 4, 4, 4};
    back.extent = {4, 4, 4};
    back.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&back));
    for (int i = 0; i < 64; ++i) {
        const int x = i % 4, y = i / 4 % 4, z = i / 16;
        const bool inside = x >= 2 && (y == 1 || y == 2) && z < 2;
        EQUAL(result[z][y][x], inside ? source[z + 1][y][x - 1] : 99);
    }

    back.extent = {5, 4, 4};
    FAILS(cudaErrorInvalidPitchValue, cudaMemcpy3D(&back));
    in.srcPos = {2, 0, 0};
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&in));
    in.srcPos = {0, 2, 0};
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&in));
    in.srcPtr.ptr = nullptr;
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(&in));
    FAILS(cudaErrorInvalidValue, cudaMemcpy3D(nullptr));
}

CASE(symbols_are_copied_by_their_host_names) {
    const int factors[3] = {2, 3, 4};
    int result[4] = {}, total = 0;
    OK(cudaMemcpyToSymbol(weights, factors, 12, 4));
    EQUAL(shared_total, 7);
    shared_total = 100;
    weigh<<<1, 4>>>();
    OK(cudaMemcpyFromSymbol(result, counters, 16));
    EQUAL(result[0], 0);
    EQUAL(result[3], 160);
    EQUAL(shared_total, 120);
    OK(cudaMemcpyFromSymbol(&total, shared_total, 4));
    EQUAL(total, 120);
    OK(cudaMemcpyFromSymbol(&total, nested::hidden, 4));
    EQUAL(total, 5);

    size_t size = 0;
    int* address = nullptr;
    OK(cudaGetSymbolSize(&size, weights));
    EQUAL(size, 32);
    OK(cudaGetSymbolAddress((void**)&address, counters));
    add<<<1, 4>>>(address, 1);
    EQUAL(fetch(address + 1), 41);
    OK(cudaMemset(address, 0, 16));
    FAILS(cudaErrorInvalidValue, cudaFree(address));
    FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, factors, 12, 24));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(total, factors, 4));
    FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol("weights", factors, 4));
    FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(weights, factors, 4, 0, cudaMemcpyDeviceToHost));
}

CASE(pointer_attributes_tell_the_kinds_of_memory_apart) {
    int *device = device_array(4), *pinned = pinned_array(4), *managed = nullptr, pageable = 0;
    OK(cudaMallocManaged(&managed, 16));
    const auto expect = [](void* pointer, cudaMemoryType type, int gpu, bool on_device, bool on_host) {
        cudaPointerAttributes found;
        OK(cudaPointerGetAttributes(&found, pointer));
        EQUAL(found.type, type);
        EQUAL(found.device, gpu);
        HOLDS(found.devicePointer == (on_device ? pointer : nullptr));
        HOLDS(found.hostPointer == (on_host ? pointer : nullptr));
    };
    expect(device + 1, cudaMemoryTypeDevice, 0, true, false);
    expect(pinned + 1, cudaMemoryTypeHost, 0, true, true);
    expect(managed + 1, cudaMemoryTypeManaged, 0, true, true);
    expect(&shared_total, cudaMemoryTypeManaged, 0, true, true);
    expect(&pageable, cudaMemoryTypeUnregistered, cudaInvalidDeviceId, false, true);
    expect(nullptr, cudaMemoryTypeUnregistered, cudaInvalidDeviceId, false, false);
}

CASE(kernels_reach_mapped_registered_and_managed_memory) {
    int *pinned = pinned_array(32), *managed = nullptr, *mapped = nullptr;
    std::vector<int> own(4096, 5);
    OK(cudaMallocManaged(&managed, 128));
    OK(cudaHostRegister(own.data(), 16384, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, own.data() + 32, 0));
    pinned[31] = managed[31] = 5;
    for (int* array : {pinned, managed, mapped}) add<<<1, 32>>>(array, 2);
    OK(cudaDeviceSynchronize());
    EQUAL(pinned[31], 7);
    EQUAL(managed[31], 7);
    EQUAL(own[63], 7);
    EQUAL(own[64], 5);

    unsigned flags = 0;
    OK(cudaHostGetFlags(&flags, pinned));
    EQUAL(flags, cudaHostAllocMapped);
#if CUDART_VERSION >= 13000
    const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
    OK(cudaMemPrefetchAsync(managed, 128, gpu, 0));
#else
    const int gpu = 0;
    OK(cudaMemPrefetchAsync(managed, 128, gpu));
#endif
    OK(cudaMemAdvise(managed, 128, cudaMemAdviseSetReadMostly, gpu));
    FAILS(cudaErrorInvalidValue, cudaMemAdvise(device_array(32), 128, cudaMemAdviseSetReadMostly, gpu));
    OK(cudaStreamAttachMemAsync(new_stream(), managed));

    FAILS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(own.data() + 8, 64, 0));
    FAILS(cudaErrorInvalidValue, cudaHostRegister(pinned, 128, 0));
    FAILS(cudaErrorInvalidValue, cudaHostUnregister(own.data() + 8));
    FAILS(cudaErrorInvalidValue, cudaFreeHost(own.data()));
    OK(cudaHostUnregister(own.data()));
    FAILS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
    FAILS(cudaErrorInvalidValue, cudaHostGetDevicePointer(&mapped, own.data(), 0));
    FAILS(cudaErrorInvalidValue, cudaHostAlloc(&mapped, 4, 64));
    FAILS(cudaErrorInvalidValue, cudaMallocManaged(&mapped, 4, 0));
    OK(cudaMallocManaged(&mapped, 0));
    OK(cudaMallocHost(&mapped, 0));
    OK(cudaFree(managed));
    OK(cudaFreeHost(pinned));
    FAILS(cudaErrorInvalidValue, cudaFreeHost(pinned));
}

CASE(stream_ordered_memory_lasts_until_the_stream_frees_it) {
    const auto stream = new_stream();
    int *scratch = nullptr, *result = pinned_array(1);
    OK(cudaMallocAsync(&scratch, 4, stream));
    busy<<<1, 1, 0, stream>>>(20000);
    store<<<1, 1, 0, stream>>>(scratch, 8);
    OK(cudaMemcpyAsync(result, scratch, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaStreamSynchronize(stream));
    EQUAL(*result, 8);

    cudaMemPool_t pool;
    unsigned long long threshold = 4096, kept = 0;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    EQUAL(kept, 4096);
#if CUDART_VERSION >= 13000
    cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
    cudaMemPool_t by_location = nullptr, current = nullptr;
    OK(cudaMemGetDefaultMemPool(&by_location, &gpu, cudaMemAllocationTypePinned));
    OK(cudaMemSetMemPool(&gpu, cudaMemAllocationTypePinned, by_location));
    OK(cudaMemGetMemPool(&current, &gpu, cudaMemAllocationTypePinned));
    HOLDS(current == pool);
#endif
}

CASE(a_stream_reuses_the_memory_that_it_has_freed) {
    const auto stream = new_stream();
    char *first = nullptr, *later = nullptr;
    OK(cudaMallocAsync(&first, 256 << 20, stream));
    Gate gate(stream);
    OK(cudaFreeAsync(first, stream));
    FAILS(cudaErrorInvalidValue, cudaFreeAsync(first, stream));
    FAILS(cudaErrorInvalidValue, cudaFree(first));
    for (int round = 0; round < 20; ++round) {
        OK(cudaMallocAsync(&later, 256 << 20, stream));
        HOLDS(later == first);
        store<<<1, 1, 0, stream>>>((int*)later, round);
        OK(cudaFreeAsync(later, stream));
    }
    gate.open();
    OK(cudaStreamSynchronize(stream));
}

CASE(a_pool_counts_what_is_in_use_and_outlasts_a_reset) {
    cudaMemPoolProps properties = {};
    cudaMemPool_t pool, usual;
    FAILS(cudaErrorInvalidValue, cudaMemPoolCreate(&pool, &properties));
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, 0};
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaDeviceSetMemPool(0, pool));
    const auto attribute = [&](cudaMemPoolAttr which) {
        unsigned long long bytes = 1;
        OK(cudaMemPoolGetAttribute(pool, which, &bytes));
        return bytes;
    };
    int *a = nullptr, *b = nullptr;
    OK(cudaMallocAsync(&a, 1024, 0));
    OK(cudaMallocFromPoolAsync(&b, 4096, pool, 0));
    OK(cudaFreeAsync(b, 0));
    EQUAL(attribute(cudaMemPoolAttrUsedMemCurrent), 1024);
    EQUAL(attribute(cudaMemPoolAttrUsedMemHigh), 1024 + 4096);
    OK(cudaFreeAsync(a, 0));
    OK(cudaMemPoolDestroy(pool));
    OK(cudaDeviceGetMemPool(&usual, 0));
    FAILS(cudaErrorInvalidValue, cudaMemPoolDestroy(usual));

    cudaPointerAttributes where;
    OK(cudaMallocAsync(&a, 4, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceReset());
    OK(cudaPointerGetAttributes(&where, a));
    EQUAL(where.type, cudaMemoryTypeDevice);
}

CASE(a_small_pageable_copy_waits_for_its_stream) {
    int *flag = pinned_array(1), *array = device_array(1), value = 1;
    busy<<<1, 1>>>(200000);
    store<<<1, 1>>>(flag, 42);
    OK(cudaMemcpy(array, &value, 4, cudaMemcpyHostToDevice));
    EQUAL(*(volatile int*)flag, 42);
}

CASE(an_async_copy_of_managed_memory_does_not_wait_and_a_plain_one_does) {
    int *a = nullptr, *b = nullptr;
    OK(cudaMallocManaged(&a, 4));
    OK(cudaMallocManaged(&b, 4));
    *a = 3;
    const auto stream = new_stream();
    Gate gate(stream);
    OK(cudaMemcpyAsync(b, a, 4, cudaMemcpyDeviceToDevice, stream));
    gate.open();
    OK(cudaStreamSynchronize(stream));
    add<<<1, 1>>>(b, 1);
    OK(cudaMemcpy(a, b, 4, cudaMemcpyDeviceToDevice));
    EQUAL(*a, 4);
}

CASE(advice_and_prefetches_can_be_read_back) {
    char* data = nullptr;
    constexpr size_t half = 2 << 20;
    OK(cudaMallocManaged(&data, 2 * half));
    const auto attribute = [&](cudaMemRangeAttribute which, size_t size) {
        int value = 99;
        OK(cudaMemRangeGetAttribute(&value, sizeof value, which, data, size));
        return value;
    };
#if CUDART_VERSION >= 13000
    const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, host{cudaMemLocationTypeHost, 0};
    OK(cudaMemPrefetchAsync(data, 64, gpu, 0));
#else
    const int gpu = 0, host = cudaCpuDeviceId;
    OK(cudaMemPrefetchAsync(data, 64, gpu));
#endif
    OK(cudaDeviceSynchronize());
    EQUAL(attribute(cudaMemRangeAttributeLastPrefetchLocation, 64), 0);
    EQUAL(attribute(cudaMemRangeAttributeLastPrefetchLocation, 2 * half), cudaInvalidDeviceId);
    OK(cudaMemAdvise(data, half, cudaMemAdviseSetPreferredLocation, host));
    OK(cudaMemAdvise(data, half, cudaMemAdviseSetAccessedBy, gpu));
    OK(cudaMemAdvise(data, half, cudaMemAdviseSetReadMostly, gpu));
    EQUAL(attribute(cudaMemRangeAttributePreferredLocation, half), cudaCpuDeviceId);
    EQUAL(attribute(cudaMemRangeAttributeAccessedBy, half), 0);
    EQUAL(attribute(cudaMemRangeAttributeAccessedBy, 2 * half), cudaInvalidDeviceId);
    EQUAL(attribute(cudaMemRangeAttributeReadMostly, half), 1);
    EQUAL(attribute(cudaMemRangeAttributeReadMostly, 2 * half), 0);
    FAILS(cudaErrorInvalidValue, cudaMemAdvise(data, half, cudaMemoryAdvise(9), gpu));
    FAILS(cudaErrorInvalidValue, cudaStreamAttachMemAsync(new_stream(), data + 4));
    FAILS(cudaErrorInvalidValue, cudaFree(&shared_total));
}
