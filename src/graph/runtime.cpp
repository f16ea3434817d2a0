#include "trine/runtime.hpp"

#include <vector>

#include "backend/registry.hpp"
#include "backend/settings.hpp"
#include "core/text.hpp"
#include "graph/evaluate.hpp"
#include "graph/tensor_access.hpp"
#include "trine/error.hpp"

namespace trine {

using detail::backend_of;
using detail::Node;
using detail::settings;

namespace {

std::vector<Node*> nodes_of(std::span<const Tensor> tensors) {
  std::vector<Node*> nodes;
  nodes.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (Node* node = detail::TensorAccess::node(tensor)) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace

void eval(std::span<const Tensor> tensors) {
  detail::Graph graph;
  if (tensors.size() != 1) {
    evaluate(graph, nodes_of(tensors), detail::Need::result);
  } else if (Node* node = detail::TensorAccess::node(tensors[0])) {
    evaluate(graph, *node, detail::Need::result);  // The usual case needs no list.
  }
}

std::string explain(std::span<const Tensor> tensors) {
  detail::Graph graph;
  return describe_evaluation(graph, nodes_of(tensors));
}

void synchronize(Device device) { backend_of(device).synchronize(); }

void synchronize() {
  for (detail::Backend* backend : detail::open_backends()) backend->synchronize();
}

Stats stats() {
  const detail::Counters& now = detail::counters;
  return {.launches = now.launches,
          .compiles = now.compiles,
          .disk_cache_hits = now.disk_cache_hits,
          .bytes_allocated = now.bytes_allocated,
          .transfers_to_host = now.transfers_to_host,
          .transfers_from_host = now.transfers_from_host};
}

Stats operator-(const Stats& later, const Stats& earlier) {
  return {.launches = later.launches - earlier.launches,
          .compiles = later.compiles - earlier.compiles,
          .disk_cache_hits = later.disk_cache_hits - earlier.disk_cache_hits,
          .bytes_allocated = later.bytes_allocated - earlier.bytes_allocated,
          .transfers_to_host = later.transfers_to_host - earlier.transfers_to_host,
          .transfers_from_host = later.transfers_from_host - earlier.transfers_from_host};
}

MemoryStats memory_stats(Device device) { return backend_of(device).allocator().stats(); }

void reset_peak_memory(Device device) { backend_of(device).allocator().reset_peak(); }

void set_memory_limit(Device device, std::optional<std::size_t> bytes) {
  backend_of(device).allocator().set_limit(bytes);
}

void release_cached_memory(Device device) { backend_of(device).allocator().release_cache(); }

void release_cached_memory() {
  for (detail::Backend* backend : detail::open_backends()) backend->allocator().release_cache();
}

int thread_count() { return settings().thread_count; }

void set_thread_count(int count) {
  if (count < 1 || count > detail::max_thread_count) {
    detail::fail<ValueError>("set_thread_count", count, " is not from 1 to ",
                             detail::max_thread_count);
  }
  settings().thread_count = count;
}

bool fusion_enabled() { return settings().fusion; }
void set_fusion_enabled(bool enabled) { settings().fusion = enabled; }
bool vendor_routines_enabled() { return settings().vendor_routines; }
void set_vendor_routines_enabled(bool enabled) { settings().vendor_routines = enabled; }
bool tf32_enabled() { return settings().tf32; }
void set_tf32_enabled(bool enabled) { settings().tf32 = enabled; }

const char* version() { return TRINE_VERSION; }

}  // namespace trine
