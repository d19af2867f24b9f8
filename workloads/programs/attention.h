// The inputs and the check that the attention programs share.
#pragma once

#include <cuda_fp16.h>

#include "programs.h"

// Q, K, V and the output are each heads x tokens x DIM.
constexpr int DIM = 64;
constexpr float SCALE = 0.125f;

inline bool isAttention(const std::vector<__half>& q, const std::vector<__half>& k,
                        const std::vector<__half>& v, const std::vector<float>& out, int tokens) {
    bool ok = true;
    for (size_t i = 0; i < out.size(); i += 17 * SAMPLE) {
        const size_t row = i / DIM, first = row / tokens * tokens;
        double total = 0, weighted = 0;
        for (size_t key = first; key < first + tokens; key++) {
            double score = 0;
            for (int d = 0; d < DIM; d++) score += (float)q[row * DIM + d] * (float)k[key * DIM + d];
            total += exp(score * SCALE);
            weighted += exp(score * SCALE) * (float)v[key * DIM + i % DIM];
        }
        ok &= closeTo(out[i], weighted / total, 1e-2);
    }
    return ok;
}
