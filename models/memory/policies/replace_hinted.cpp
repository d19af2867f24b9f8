#include <memory>
#include <vector>

#include "heddle/models/base/registry.h"
#include "heddle/models/memory/cache/replacement.h"

namespace heddle {
namespace {

/// LRU in two classes. A line that came in with the hint `evict_first` goes before any other, until an access
/// without the hint has used it. So an upload or a stream cannot push out what kernels have been using.
class Hinted final : public Replacement {
public:
    explicit Hinted(const Context& shape)
        : order_(Registry<Replacement>::create("lru", shape, {})), first_(shape.sets) {}

    void on_insert(unsigned set, unsigned way) override {
        order_->on_insert(set, way);
        classify(set, way);
    }
    void on_demote(unsigned set, unsigned way, unsigned position) override {
        order_->on_demote(set, way, position);
    }
    void on_hit(unsigned set, unsigned way) override {
        order_->on_hit(set, way);
        if (first_[set].has(way)) classify(set, way);
    }
    unsigned victim(unsigned set, Ways candidates) override {
        const Ways first = candidates & first_[set];
        return order_->victim(set, first.any() ? first : candidates);
    }

private:
    void classify(unsigned set, unsigned way) {
        if (access().evict_first) {
            first_[set].add(way);
        } else {
            first_[set].remove(way);
        }
    }

    std::unique_ptr<Replacement> order_;
    std::vector<Ways> first_;  // For each set.
};

const Register<Replacement, Hinted> hinted("hinted");

}  // namespace
}  // namespace heddle
