// The random graph that the graph programs share.
#pragma once

#include "programs.h"

// In compressed rows. Degrees are skewed, half of the edges are short, and each vertex's are sorted and
// distinct.
struct Graph {
    std::vector<int> starts{0}, targets;

    Graph(Rng& rng, int vertices, int mostEdges) {
        for (int v = 0; v < vertices; v++) {
            const int degree = 1 + rng.below(1 + rng.below(mostEdges));
            for (int e = 0; e < degree; e++)
                targets.push_back((v + 1 + rng.below(e % 2 ? vertices - 1 : 64)) % vertices);
            std::sort(targets.begin() + starts.back(), targets.end());
            targets.erase(std::unique(targets.begin() + starts.back(), targets.end()), targets.end());
            starts.push_back((int)targets.size());
        }
    }
};
