// The nodes of the pending graph.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "core/dtypes.hpp"
#include "core/storage.hpp"
#include "scalar/op.hpp"

namespace trine::detail {

struct Node;
struct PendingList;

/// An operand of a node. At each point of the node's space it is a constant, or the position
/// offset + dot(point, strides): of an element of another node, or as a number (an iota).
///
/// A pending node is only ever seen whole, permuted, reshaped or broadcast, because a view that
/// shifts stores its base first. So an edge to one has no offset and no negative stride.
struct Edge {
  enum class Kind : std::uint8_t {
    node,
    constant,
    words,  ///< Four uint32 constants, which are as many operands of the op.
    iota,
  };

  Kind kind = Kind::node;
  DType dtype = float32;
  bool is_contiguous = false;  ///< Whether the strides give the point's own row-major number.
  Node* node = nullptr;
  std::int64_t offset = 0;
  Strides strides;  ///< Left empty if it is contiguous.
  Constant constant;

  bool is_constant() const { return kind == Kind::constant || kind == Kind::words; }
};

/// How a pending node is computed. Its elements are numbered in row-major order over the axes of
/// `space` that are not reduced.
struct Recipe {
  StepKind kind = StepKind::map;  ///< map, reduce, or gather (the array, then the indices).
  Op op = Op::cast;
  Reduction reduction = Reduction::sum;
  DType dtype = float32;
  std::uint8_t input_count = 0;
  Shape space;
  AxisSet reduced = 0;
  std::int64_t gather_extent = 0;
  std::int64_t gather_stride = 0;
  std::uint64_t function = 0;  ///< As in Step, with the result that is meant.
  std::uint16_t result = 0;
  std::array<Edge, 3> few_edges;
  std::vector<Edge> many_edges;  ///< All of them, if they do not fit above.

  std::span<const Edge> inputs() const {
    return {input_count <= few_edges.size() ? few_edges.data() : many_edges.data(), input_count};
  }
  /// Makes room for another input, whose fields the caller sets.
  Edge& add_input() {
    if (input_count < few_edges.size()) return few_edges[input_count++];
    if (input_count++ == few_edges.size()) many_edges.assign(few_edges.begin(), few_edges.end());
    return many_edges.emplace_back();
  }
};

/// A flat array that is either stored or still a recipe. Storing it keeps its numbering, so views
/// of it stay valid. All but `handles` is guarded by the graph's lock.
struct Node {
  /// Tensors that refer to it. Falls to zero only under the lock, and never rises from there.
  std::atomic<std::uint32_t> handles{0};
  std::uint32_t edges = 0;  ///< From pending nodes.
  std::uint32_t pins = 0;   ///< From evaluations under way.

  bool has_run = false;     ///< It has been computed inside a kernel.
  bool is_running = false;  ///< Some thread is about to store it.
  bool is_listed = false;   ///< It is in `list`.
  bool is_orphan = false;   ///< It is stored, and no tensor refers to it.
  bool is_foreign = false;  ///< Dropping its storage runs a user's code.

  /// Scratch for whoever holds the lock: an index into their own list, if that points back here.
  std::uint32_t mark = 0;
  std::uint64_t sequence = 0;   ///< Rises in record order, so inputs come before their consumers.
  PendingList* list = nullptr;  ///< That of the thread or the capture that recorded it.
  Node* previous = nullptr;
  Node* next = nullptr;

  Backend* backend = nullptr;
  std::int64_t size = 0;
  std::shared_ptr<Storage> storage;
  Recipe recipe;  ///< Only the dtype is meaningful once the node is stored.

  bool is_pending() const { return storage == nullptr; }
  bool is_held() const { return handles.load(std::memory_order_acquire) > 0; }
  std::int64_t bytes() const { return size * static_cast<std::int64_t>(itemsize(recipe.dtype)); }
};

}  // namespace trine::detail
