// Objects of the program's that graphs keep alive.
#include <climits>
#include <memory>

#include "heddle/platforms/frontends/cudart/graphs/graph.h"
#include "heddle/platforms/frontends/cudart/runtime/runtime.h"

using namespace heddle::cudart;

namespace {

unsigned checked_count(unsigned count) {
    require(count > 0 && count <= INT_MAX);
    return count;
}

}  // namespace

cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* object, cudaHostFn_t destructor,
                                 unsigned count, unsigned flags) {
    return call([&](Runtime& runtime) {
        require(handle && destructor && flags == cudaUserObjectNoDestructorSync);
        checked_count(count);
        runtime.callbacks.start();
        const auto made = std::make_shared<UserObject>(destructor, object);
        runtime.user_objects.retain(*made, count);
        *handle = made.get();
    });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
    return call(
        [&](Runtime& runtime) { runtime.user_objects.retain(UserObject::of(object), checked_count(count)); });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
    return call([&](Runtime& runtime) {
        runtime.user_objects.release(UserObject::of(object), checked_count(count));
    });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
    return call([&](Runtime& runtime) {
        require(flags == 0 || flags == cudaGraphUserObjectMove);
        References& references = Graph::of(graph).user_objects;
        const std::shared_ptr<UserObject> held = UserObject::of(object).shared_from_this();
        checked_count(count);
        if (flags == cudaGraphUserObjectMove) runtime.user_objects.release(*held, count);
        references.retain(*held, count);
    });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
    return call([&](Runtime&) {
        Graph::of(graph).user_objects.release(UserObject::of(object), checked_count(count));
    });
}
