#pragma once

#include <map>
#include <set>

#include "heddle/platforms/frontends/cudart/graphs/captures.h"
#include "heddle/platforms/frontends/cudart/graphs/graph_memory.h"
#include "heddle/platforms/frontends/cudart/graphs/user_object.h"
#include "heddle/platforms/frontends/cudart/runtime/call.h"
#include "heddle/platforms/frontends/cudart/runtime/callbacks.h"
#include "heddle/platforms/frontends/cudart/runtime/host_waiter.h"

// What a cudaArray_t points to: texels in pitched device memory.
struct cudaArray {
    heddle::Pitched memory;
    cudaChannelFormatDesc format;
    cudaExtent extent;  ///< In texels, as it was asked for: 0 for a dimension that it lacks.
    unsigned flags;
    std::size_t texel_bytes;
};

namespace heddle {
struct GpuParams;
}

namespace heddle::cudart {

/// What CUDA keeps for one GPU beyond what the Driver does. cudaDeviceReset drops it.
struct Context {
    struct TextureRecord {
        cudaResourceDesc resource;
        cudaTextureDesc sampling;
    };

    unsigned flags = cudaDeviceMapHost;
    cudaFuncCache cache = cudaFuncCachePreferNone;
    std::size_t printf_buffer = 1 << 20;
    std::size_t l2_fetch_granularity = 64;    ///< A hint, which is only reported.
    bool printed = false, used_heap = false;  ///< By a launch so far. That fixes the size of each.
    std::set<unsigned> peers;
    std::map<Stream, unsigned> stream_flags;
    std::map<Stream, int> stream_priorities;  ///< Those that are not 0, the lowest.
    std::map<Stream, std::map<cudaStreamAttrID, cudaStreamAttrValue>> stream_hints;
    std::map<Event, unsigned> event_flags;
    std::map<Address, unsigned> host_flags;  ///< Of the pinned, registered and managed allocations.
    std::map<const cudaArray*, std::unique_ptr<cudaArray>> arrays;
    std::map<cudaTextureObject_t, TextureRecord> textures;
    std::vector<cudaTextureObject_t> retired_textures;  ///< Destroyed, but queued work may still read them.
};

/// The simulation behind the API. Use it only in the thread's turn, which call() takes.
class Runtime {
public:
    Runtime(const MachineParams& params, const RunOptions& options);

    // A program knows a GPU by a device number, which CUDA_VISIBLE_DEVICES may set apart from the machine's.

    /// The calling thread's current GPU.
    static unsigned gpu();
    Context& context() { return contexts[gpu()]; }
    /// Refuses a device number that is no GPU's, and any if there is no GPU to be seen.
    unsigned checked_gpu(int device) const;
    int device_of(unsigned gpu) const;
    const GpuParams& card(unsigned index) const;

    /// Refuses with the GPU's sticky error, if it has one.
    void check_health(unsigned index) const;

    /// The stream that a handle means to the calling thread. Refuses one that does not exist.
    Stream stream(cudaStream_t handle);
    unsigned stream_flags(Stream stream) const;
    /// CUDA's: from 0 down to the card's highest.
    int stream_priority(Stream stream) const;
    /// Waits for a launch if CUDA_LAUNCH_BLOCKING says so.
    void block_if_asked(Stream stream);
    /// Refuses a copy whose `kind` does not agree with its addresses.
    void check_copy(const Copy& copy, cudaMemcpyKind kind) const;
    /// Queues or captures a copy, or with `wait` does it as cudaMemcpy does.
    void copy(const Copy& copy, cudaMemcpyKind kind, cudaStream_t handle, bool wait);
    /// The array behind a handle. Refuses one that does not exist.
    const cudaArray& array(cudaArray_const_t handle) const;
    /// The flags that the host allocation at `start` was made with.
    unsigned host_flags(Address start) const;

    /// A kernel or copy has been queued, which may write any memory of the host's that the GPUs can reach.
    void queued(bool has_managed_variables = false);
    /// Finishes the work that the program left behind when it ended.
    void drain();

    Session session;
    Driver& driver;
    std::vector<Context> contexts;
    const std::vector<unsigned> devices;  ///< The GPU of each device number.
    const bool blocking_launches;
    bool timed_by_events = false;  ///< The program has asked for the time between two.
    Captures captures{*this};
    GraphMemory graph_memory{*this};
    Callbacks callbacks;
    References user_objects;  ///< The program's own.
    HostWaiter waiter;
};

cudaError_t error_of(const Failure& failure);

// Handles are the driver's numbers, moved clear of null and of CUDA's special streams.
constexpr std::uintptr_t first_handle = 0x1000;

template <class Handle, class Number>
Handle handle_of(Number number) {
    return std::bit_cast<Handle>(first_handle + static_cast<std::uintptr_t>(number));
}

template <class Number>
Number number_of(const void* handle) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle) - first_handle;
    require(number <= UINT32_MAX, cudaErrorInvalidResourceHandle);
    return static_cast<Number>(number);
}

}  // namespace heddle::cudart
