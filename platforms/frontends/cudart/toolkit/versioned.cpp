// The functions whose structures or arguments differ between CUDA 12 and 13. Compiled for each toolkit.
#include <cstring>
#include <optional>

#include "heddle/platforms/frontends/cudart/api/attributes.h"
#include "heddle/platforms/frontends/cudart/api/memory.h"
#include "heddle/platforms/frontends/cudart/runtime/environment.h"
#include "heddle/platforms/frontends/cudart/toolkit/toolkit.h"
#include "heddle/platforms/machine/gpu_params.h"

using namespace heddle;
using namespace heddle::cudart;

namespace {

cudaDeviceProp properties_of(const GpuParams& card, unsigned gpu) {
    const auto get = [&](cudaDeviceAttr which) { return attribute(card, gpu, which); };
    const auto get_all = [&](int* values, std::initializer_list<cudaDeviceAttr> attributes) {
        for (const auto which : attributes) *values++ = get(which);
    };

    cudaDeviceProp p;
    std::memset(&p, 0, sizeof p);
    card.name.copy(p.name, sizeof p.name - 1);
    uuid_of(gpu).copy(p.uuid.bytes, sizeof p.uuid.bytes);
    p.major = get(cudaDevAttrComputeCapabilityMajor);
    p.minor = get(cudaDevAttrComputeCapabilityMinor);
    p.pciBusID = get(cudaDevAttrPciBusId);

    p.multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
    p.warpSize = get(cudaDevAttrWarpSize);
    p.maxThreadsPerBlock = get(cudaDevAttrMaxThreadsPerBlock);
    get_all(p.maxThreadsDim, {cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ});
    get_all(p.maxGridSize, {cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ});
    p.maxThreadsPerMultiProcessor = get(cudaDevAttrMaxThreadsPerMultiProcessor);
    p.maxBlocksPerMultiProcessor = get(cudaDevAttrMaxBlocksPerMultiprocessor);
    p.regsPerBlock = get(cudaDevAttrMaxRegistersPerBlock);
    p.regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerMultiprocessor);
    p.sharedMemPerBlock = get(cudaDevAttrMaxSharedMemoryPerBlock);
    p.sharedMemPerBlockOptin = get(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    p.sharedMemPerMultiprocessor = get(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    p.reservedSharedMemPerBlock = get(cudaDevAttrReservedSharedMemoryPerBlock);
    p.cooperativeLaunch = get(cudaDevAttrCooperativeLaunch);
    p.streamPrioritiesSupported = get(cudaDevAttrStreamPrioritiesSupported);
    p.concurrentKernels = get(cudaDevAttrConcurrentKernels);

    p.totalGlobalMem = card.memory.dram.size.count();
    p.totalConstMem = get(cudaDevAttrTotalConstantMemory);
    p.memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
    p.integrated = get(cudaDevAttrIntegrated);
    p.ECCEnabled = get(cudaDevAttrEccEnabled);
    p.l2CacheSize = get(cudaDevAttrL2CacheSize);
    p.globalL1CacheSupported = get(cudaDevAttrGlobalL1CacheSupported);
    p.localL1CacheSupported = get(cudaDevAttrLocalL1CacheSupported);
    p.memPitch = get(cudaDevAttrMaxPitch);
    p.asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
    p.canMapHostMemory = get(cudaDevAttrCanMapHostMemory);
    p.unifiedAddressing = get(cudaDevAttrUnifiedAddressing);
    p.managedMemory = get(cudaDevAttrManagedMemory);
    p.concurrentManagedAccess = get(cudaDevAttrConcurrentManagedAccess);
    p.canUseHostPointerForRegisteredMem = get(cudaDevAttrCanUseHostPointerForRegisteredMem);
    p.hostRegisterSupported = get(cudaDevAttrHostRegisterSupported);
    p.hostRegisterReadOnlySupported = get(cudaDevAttrHostRegisterReadOnlySupported);
    p.memoryPoolsSupported = get(cudaDevAttrMemoryPoolsSupported);

    p.textureAlignment = get(cudaDevAttrTextureAlignment);
    p.texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
    p.maxTexture1D = get(cudaDevAttrMaxTexture1DWidth);
    get_all(p.maxTexture2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
    get_all(p.maxTexture2DLinear, {cudaDevAttrMaxTexture2DLinearWidth, cudaDevAttrMaxTexture2DLinearHeight,
                                   cudaDevAttrMaxTexture2DLinearPitch});
    get_all(p.maxTexture2DGather, {cudaDevAttrMaxTexture2DGatherWidth, cudaDevAttrMaxTexture2DGatherHeight});
    get_all(p.maxTexture3D,
            {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth});
    get_all(p.maxTexture1DLayered,
            {cudaDevAttrMaxTexture1DLayeredWidth, cudaDevAttrMaxTexture1DLayeredLayers});
    get_all(p.maxTexture2DLayered, {cudaDevAttrMaxTexture2DLayeredWidth, cudaDevAttrMaxTexture2DLayeredHeight,
                                    cudaDevAttrMaxTexture2DLayeredLayers});
    p.maxTextureCubemap = get(cudaDevAttrMaxTextureCubemapWidth);
    get_all(p.maxTextureCubemapLayered,
            {cudaDevAttrMaxTextureCubemapLayeredWidth, cudaDevAttrMaxTextureCubemapLayeredLayers});
    p.surfaceAlignment = get(cudaDevAttrSurfaceAlignment);
    p.maxSurface1D = get(cudaDevAttrMaxSurface1DWidth);
    get_all(p.maxSurface2D, {cudaDevAttrMaxSurface2DWidth, cudaDevAttrMaxSurface2DHeight});
    get_all(p.maxSurface3D,
            {cudaDevAttrMaxSurface3DWidth, cudaDevAttrMaxSurface3DHeight, cudaDevAttrMaxSurface3DDepth});
    get_all(p.maxSurface1DLayered,
            {cudaDevAttrMaxSurface1DLayeredWidth, cudaDevAttrMaxSurface1DLayeredLayers});
    get_all(p.maxSurface2DLayered, {cudaDevAttrMaxSurface2DLayeredWidth, cudaDevAttrMaxSurface2DLayeredHeight,
                                    cudaDevAttrMaxSurface2DLayeredLayers});
    p.maxSurfaceCubemap = get(cudaDevAttrMaxSurfaceCubemapWidth);
    get_all(p.maxSurfaceCubemapLayered,
            {cudaDevAttrMaxSurfaceCubemapLayeredWidth, cudaDevAttrMaxSurfaceCubemapLayeredLayers});
#if CUDART_VERSION < 13000
    p.clockRate = get(cudaDevAttrClockRate);
    p.memoryClockRate = get(cudaDevAttrMemoryClockRate);
    p.deviceOverlap = get(cudaDevAttrGpuOverlap);
    p.maxTexture1DLinear = get(cudaDevAttrMaxTexture1DLinearWidth);
    p.singleToDoublePrecisionPerfRatio = get(cudaDevAttrSingleToDoublePrecisionPerfRatio);
#endif
    return p;
}

/// How many of the main properties that `wanted` sets a card meets.
int merit(const cudaDeviceProp& card, const cudaDeviceProp& wanted) {
    return (std::strcmp(card.name, wanted.name) == 0) + (card.totalGlobalMem >= wanted.totalGlobalMem) +
           (card.multiProcessorCount >= wanted.multiProcessorCount) +
           (std::pair(card.major, card.minor) >= std::pair(wanted.major, wanted.minor));
}

#if CUDART_VERSION >= 12020
std::optional<int> device_at(cudaMemLocation location) {
    switch (location.type) {
        case cudaMemLocationTypeDevice: return location.id;
        case cudaMemLocationTypeHost:
        case cudaMemLocationTypeHostNuma:
        case cudaMemLocationTypeHostNumaCurrent: return cudaCpuDeviceId;
        default: return std::nullopt;
    }
}
#endif

#if CUDART_VERSION >= 13000
bool is_device_pool(const cudaMemLocation* location, cudaMemAllocationType type) {
    return location && location->type == cudaMemLocationTypeDevice && type == cudaMemAllocationTypePinned;
}

cudaError_t refuse_pool(const cudaMemLocation* location) {
    return call([&](Runtime&) {
        require(location != nullptr);
        refuse_as_not_modelled("a pool of host or managed memory");
    });
}
#endif

/// In a function whose name ends in _ptsz, stream 0 is the calling thread's own.
cudaStream_t per_thread(cudaStream_t stream) { return stream ? stream : cudaStreamPerThread; }

}  // namespace

int heddle::cudart::toolkit_version() { return CUDART_VERSION; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    return describe([&](Runtime& runtime) {
        auto& result = out(properties);
        const auto gpu = runtime.checked_gpu(device);
        result = properties_of(runtime.card(gpu), gpu);
    });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
    return describe([&](Runtime& runtime) {
        require(device && wanted);
        runtime.checked_gpu(0);
        int best = -1;
        for (const unsigned gpu : runtime.devices) {
            const int score = merit(properties_of(runtime.card(gpu), gpu), *wanted);
            if (score <= best) continue;
            best = score;
            *device = runtime.device_of(gpu);
        }
    });
}

extern "C" {
#if CUDART_VERSION >= 13000

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
    return prefetch_managed(pointer, size, device_at(location), flags, stream);
}

cudaError_t cudaMemPrefetchAsync_ptsz(const void* pointer, size_t size, cudaMemLocation location,
                                      unsigned flags, cudaStream_t stream) {
    return cudaMemPrefetchAsync(pointer, size, location, flags, per_thread(stream));
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
    return advise_managed(pointer, size, advice, device_at(location));
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location,
                                     cudaMemAllocationType type) {
    return is_device_pool(location, type) ? cudaDeviceGetDefaultMemPool(pool, location->id)
                                          : refuse_pool(location);
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
    return is_device_pool(location, type) ? cudaDeviceGetMemPool(pool, location->id) : refuse_pool(location);
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
    return is_device_pool(location, type) ? cudaDeviceSetMemPool(location->id, pool) : refuse_pool(location);
}

#else

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t size, int device, cudaStream_t stream) {
    return prefetch_managed(pointer, size, device, 0, stream);
}

cudaError_t cudaMemPrefetchAsync_ptsz(const void* pointer, size_t size, int device, cudaStream_t stream) {
    return cudaMemPrefetchAsync(pointer, size, device, per_thread(stream));
}

cudaError_t cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, int device) {
    return advise_managed(pointer, size, advice, device);
}

#if CUDART_VERSION >= 12020
cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t size, cudaMemLocation location,
                                    unsigned flags, cudaStream_t stream) {
    return prefetch_managed(pointer, size, device_at(location), flags, stream);
}

cudaError_t cudaMemPrefetchAsync_v2_ptsz(const void* pointer, size_t size, cudaMemLocation location,
                                         unsigned flags, cudaStream_t stream) {
    return cudaMemPrefetchAsync_v2(pointer, size, location, flags, per_thread(stream));
}

cudaError_t cudaMemAdvise_v2(const void* pointer, size_t size, cudaMemoryAdvise advice,
                             cudaMemLocation location) {
    return advise_managed(pointer, size, advice, device_at(location));
}
#endif

#endif
}  // extern "C"
