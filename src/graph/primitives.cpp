#include "graph/primitives.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "backend/registry.hpp"
#include "backend/settings.hpp"
#include "graph/bounds.hpp"
#include "graph/evaluate.hpp"
#include "trine/runtime.hpp"

namespace trine::detail {

Edge& Primitive::add_edge(Edge::Kind kind, DType dtype, const Strides& strides,
                          std::int64_t offset) {
  Edge& edge = recipe_.add_input();
  edge.kind = kind;
  edge.dtype = dtype;
  edge.is_contiguous = is_contiguous(recipe_.space, strides);
  if (!edge.is_contiguous) edge.strides = strides;
  edge.offset = offset;
  return edge;
}

Primitive& Primitive::add(Tensor& tensor) {
  const Strides& strides = TensorAccess::strides(tensor);
  if (tensor.shape() == recipe_.space) return add(tensor, strides);
  return add(tensor, broadcast_strides("broadcast", tensor.shape(), strides, recipe_.space));
}

Primitive& Primitive::add(Tensor& tensor, const Strides& strides) {
  tensors_.at(recipe_.input_count) = &tensor;
  add_edge(Edge::Kind::node, tensor.dtype(), strides, TensorAccess::offset(tensor)).node =
      TensorAccess::node(tensor);
  return *this;
}

Primitive& Primitive::add_constant(DType dtype, const Constant& value) {
  Edge& edge = recipe_.add_input();
  edge.kind = Edge::Kind::constant;
  edge.dtype = dtype;
  edge.constant = value;
  return *this;
}

Primitive& Primitive::add_words(const std::array<std::uint32_t, 4>& words) {
  Edge& edge = recipe_.add_input();
  edge.kind = Edge::Kind::words;
  edge.dtype = uint32;
  edge.constant = std::bit_cast<Constant>(words);
  return *this;
}

Primitive& Primitive::add_iota(DType dtype, const Strides& strides, std::int64_t offset) {
  add_edge(Edge::Kind::iota, dtype, strides, offset);
  return *this;
}

Tensor Primitive::map(Op op) {
  recipe_.op = op;
  return record(recipe_.space);
}

Tensor Primitive::call(std::uint64_t function, std::uint16_t result) {
  recipe_.function = function;
  recipe_.result = result;
  return record(recipe_.space);
}

Tensor Primitive::gather(std::int64_t extent, std::int64_t stride) {
  recipe_.kind = StepKind::gather;
  recipe_.gather_extent = extent;
  recipe_.gather_stride = stride;
  return record(recipe_.space);
}

Tensor Primitive::reduce(Reduction reduction, AxisSet axes, const Shape& shape) {
  recipe_.kind = StepKind::reduce;
  recipe_.reduction = reduction;
  recipe_.reduced = axes;
  return record(shape);
}

// The new node's edges now keep the operands alive. Without their handles, the scheduler can tell
// a temporary from a tensor that the user still has.
void Primitive::let_go_of_operands(Graph& graph) {
  for (Tensor* tensor : tensors_) {
    if (tensor == nullptr) continue;
    if (Node* node = TensorAccess::detach(*tensor)) graph.drop_handle(*node);
  }
}

Tensor Primitive::record(const Shape& shape) {
  Backend& backend = backend_of(device_);
  const bool fuses = settings().fusion.load(std::memory_order_relaxed);
  Tensor result = TensorAccess::blank(shape, recipe_.dtype, device_);
  const std::int64_t size = result.size();
  if (size == 0) return result;
  Graph graph;
  Node* node = graph.add_pending(backend, recipe_, size);
  TensorAccess::attach(result, node);
  let_go_of_operands(graph);
  if (fuses) {
    keep_bounded(graph, backend);
  } else {
    evaluate(graph, *node);
  }
  return result;
}

void Primitive::map_into(Op op, const BufferView& destination) {
  recipe_.op = op;
  Backend& backend = backend_of(device_);
  Tensor handle;
  Graph graph;
  Node* node = graph.add_pending(backend, recipe_, destination.size(), false);
  TensorAccess::attach(handle, node);
  let_go_of_operands(graph);
  evaluate(graph, *node, {node, &destination});
}

Tensor view(Tensor x, Layout layout, Coverage coverage) {
  if (element_count(layout.shape) == 0) {
    return empty_tensor(std::move(layout.shape), x.dtype(), x.device());
  }
  if (coverage == Coverage::shifted) eval({&x, 1});
  TensorAccess::set_layout(x, std::move(layout));
  return x;
}

Tensor call_routine(
    std::span<const Tensor> operands,
    const std::function<BufferView(Backend&, std::span<const BufferView>)>& routine) {
  eval(operands);
  std::vector<BufferView> views;
  views.reserve(operands.size());
  for (const Tensor& operand : operands) views.push_back(stored_view(operand));
  Backend& backend = backend_of(operands[0].device());
  return wrap(backend, routine(backend, views));
}

BufferView stored_view(const Tensor& x) {
  return {stored_memory(x), x.dtype(), x.shape(), TensorAccess::strides(x),
          TensorAccess::offset(x)};
}

std::shared_ptr<Storage> stored_memory(const Tensor& x) {
  Node& node = *TensorAccess::node(x);
  Graph graph;
  evaluate(graph, node);
  return storage_of(node);
}

bool is_stored(const Tensor& x) {
  const Graph graph;
  return !TensorAccess::node(x)->is_pending();
}

bool is_stored_and_own(const Tensor& x) {
  const Node& node = *TensorAccess::node(x);
  const Graph graph;
  return !node.is_pending() && !node.storage->borrowed();
}

bool try_lone_map_into(const Tensor& x, void* destination) {
  Node& node = *TensorAccess::node(x);
  const auto is_borrowed = [](const Edge& edge) {
    return edge.node != nullptr && edge.node->storage->borrowed();
  };
  Graph graph;
  if (!node.is_pending() || node.has_run || !Scheduler::stands_alone(node) ||
      std::ranges::any_of(node.recipe.inputs(), is_borrowed)) {
    return false;
  }
  node.has_run = true;
  Storage block(destination, static_cast<std::size_t>(node.bytes()));
  BufferView target;
  target.storage = {std::shared_ptr<void>(), &block};  // Owns nothing, so allocates nothing.
  evaluate(graph, node, {&node, &target});
  return true;
}

Tensor wrap(Backend& backend, BufferView memory, bool is_foreign) {
  Tensor result = empty_tensor(memory.shape, memory.dtype, backend.device());
  if (memory.size() == 0) return result;
  TensorAccess::set_layout(result,
                           {std::move(memory.shape), std::move(memory.strides), memory.offset});
  Graph graph;
  Node* node = graph.add_stored(backend, memory.storage, memory.dtype);
  node->is_foreign = is_foreign;
  TensorAccess::attach(result, node);
  return result;
}

}  // namespace trine::detail
