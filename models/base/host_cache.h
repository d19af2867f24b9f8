#pragma once

#include <algorithm>
#include <cstddef>

namespace heddle {

constexpr std::size_t host_line = 64;

/// Asks the host to bring bytes into its cache, so that it need not wait for them later. It changes no
/// result, and the bytes need not exist.
inline void prefetch(const void* first, std::size_t bytes = 1) {
    constexpr std::size_t most = 32 * host_line;
    const char* const begin = static_cast<const char*>(first);
    for (std::size_t offset = 0; offset < std::min(bytes, most); offset += host_line) {
        __builtin_prefetch(begin + offset, 0, 2);
    }
    // Without this, GCC takes a function that only prefetches to do nothing, and drops its calls.
    asm volatile("");
}

/// The same, into the nearest of its caches, for a few lines that are needed next.
[[gnu::always_inline]] inline void prefetch_now(const void* first, std::size_t bytes = 1) {
    for (std::size_t offset = 0; offset < bytes; offset += host_line) {
        __builtin_prefetch(static_cast<const char*>(first) + offset);
    }
    asm volatile("");
}

}  // namespace heddle
