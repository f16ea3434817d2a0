#include "graph/primitives.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "backend/recorder.hpp"
#include "backend/registry.hpp"
#include "backend/settings.hpp"
#include "graph/bounds.hpp"
#include "graph/evaluate.hpp"
#include "graph/tracer.hpp"

namespace trine::detail {

namespace {

// The ops see to their derivatives before they come here. This is for one that did not.
void refuse_if_traced(const Tensor& x) { refuse_derivative("this operation", x); }

Edge& add_constant_edge(Recipe& recipe, Edge::Kind kind, DType dtype, const Constant& value) {
  Edge& edge = recipe.add_input();
  edge.kind = kind;
  edge.dtype = dtype;
  edge.node = nullptr;
  edge.constant = value;
  return edge;
}

// Evaluates what a routine or a shifted view is about to read.
void demand(std::span<const Tensor> operands) {
  std::array<Node*, max_arity> nodes{};
  for (std::size_t i = 0; i < operands.size(); ++i) nodes.at(i) = TensorAccess::node(operands[i]);
  Graph graph;
  evaluate(graph, {nodes.data(), operands.size()}, Need::operand);
}

// Whether the node is one map of trine's own stored memory.
bool is_lone_map(const Node& node) {
  return node.recipe.kind == StepKind::map &&
         std::ranges::all_of(node.recipe.inputs(), [](const Edge& edge) {
           return edge.node == nullptr ||
                  (!edge.node->is_pending() && !edge.node->storage->borrowed());
         });
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): only the first tensor_count_ of tensors_ are read.
Primitive::Primitive(Device device, const Shape& space, DType dtype)
    : device_(device), thread_(ThreadState::current()), node_(thread_.take_node()) {
  Recipe& recipe = node_->recipe;
  recipe.kind = StepKind::map;
  recipe.op = Op::cast;
  recipe.reduction = Reduction::sum;
  recipe.dtype = dtype;
  recipe.reduced = 0;
  recipe.function = 0;
  recipe.result = 0;
  recipe.space.clear();
  for (const std::int64_t extent : space) recipe.space.push_back(extent);
}

void Primitive::discard() noexcept {
  node_->recipe.input_count = 0;
  thread_.give_back(node_);
}

Edge& Primitive::add_edge(DType dtype, const Strides& strides, std::int64_t offset) {
  Edge& edge = node_->recipe.add_input();
  edge.dtype = dtype;
  edge.is_contiguous = is_contiguous(node_->recipe.space, strides);
  edge.strides.clear();
  if (!edge.is_contiguous) edge.strides = strides;
  edge.offset = offset;
  return edge;
}

Primitive& Primitive::add(Tensor& tensor) {
  const Shape& space = node_->recipe.space;
  const Strides& strides = TensorAccess::strides(tensor);
  if (tensor.shape() == space) return add(tensor, strides);
  return add(tensor, broadcast_strides("broadcast", tensor.shape(), strides, space));
}

Primitive& Primitive::add(Tensor& tensor, const Strides& strides) {
  if (is_traced(tensor) && kind_of(node_->recipe.dtype) > Kind::integer) refuse_if_traced(tensor);
  tensors_.at(tensor_count_++) = &tensor;
  Edge& edge = add_edge(tensor.dtype(), strides, TensorAccess::offset(tensor));
  edge.kind = Edge::Kind::node;
  edge.node = TensorAccess::node(tensor);
  return *this;
}

Primitive& Primitive::add_constant(DType dtype, const Constant& value) {
  add_constant_edge(node_->recipe, Edge::Kind::constant, dtype, value);
  return *this;
}

Primitive& Primitive::add_words(const std::array<std::uint32_t, 4>& words) {
  add_constant_edge(node_->recipe, Edge::Kind::words, uint32, std::bit_cast<Constant>(words));
  return *this;
}

Primitive& Primitive::add_iota(DType dtype, const Strides& strides, std::int64_t offset) {
  Edge& edge = add_edge(dtype, strides, offset);
  edge.kind = Edge::Kind::iota;
  edge.node = nullptr;
  return *this;
}

Tensor Primitive::map(Op op) {
  node_->recipe.op = op;
  return record(node_->recipe.space);
}

Tensor Primitive::call(std::uint64_t function, std::uint16_t result) {
  node_->recipe.function = function;
  node_->recipe.result = result;
  return record(node_->recipe.space);
}

Tensor Primitive::gather(std::int64_t extent, std::int64_t stride) {
  Recipe& recipe = node_->recipe;
  recipe.kind = StepKind::gather;
  recipe.gather_extent = extent;
  recipe.gather_stride = stride;
  return record(recipe.space);
}

Tensor Primitive::reduce(Reduction reduction, AxisSet axes, const Shape& shape) {
  Recipe& recipe = node_->recipe;
  recipe.kind = StepKind::reduce;
  recipe.reduction = reduction;
  recipe.reduced = axes;
  return record(shape);
}

Node& Primitive::enter(Graph& graph, Backend& backend, Tensor& handle, std::int64_t size,
                       bool listed) {
  if (current_recorder != nullptr) {
    for (const Edge& edge : node_->recipe.inputs()) {
      if (edge.node != nullptr) evaluate_if_outside_capture(graph, *edge.node);
    }
  }
  Node& node = *std::exchange(node_, nullptr);
  graph.add_pending(node, backend, size, listed);
  TensorAccess::attach(handle, &node);
  // The node's edges now keep the operands alive. Without their handles, the scheduler can tell a
  // temporary from a tensor that the user still has.
  for (std::size_t i = 0; i < tensor_count_; ++i) {
    if (Node* operand = TensorAccess::detach(*tensors_[i])) graph.drop_handle(*operand);
  }
  return node;
}

Tensor Primitive::record(const Shape& shape) {
  Backend& backend = backend_of(device_);
  const bool fuses = settings().fusion.load(std::memory_order_relaxed);
  Tensor result = TensorAccess::blank(shape, node_->recipe.dtype, device_);
  const std::int64_t size = result.size();
  if (size == 0) return result;
  Graph graph(thread_);
  Node& node = enter(graph, backend, result, size, true);
  if (fuses) {
    keep_bounded(graph, node);
  } else {
    evaluate(graph, node, Need::targets_alone);
  }
  return result;
}

void Primitive::map_into(Op op, const BufferView& destination) {
  node_->recipe.op = op;
  Backend& backend = backend_of(device_);
  Tensor handle;
  Graph graph;
  Node& node = enter(graph, backend, handle, destination.size(), false);
  evaluate(graph, node, Need::operand, {&destination, 1});
}

[[gnu::flatten]] Tensor map_alike(std::string_view function, Op op, const Tensor& model,
                                  std::initializer_list<Operand*> operands) {
  const DType dtype = model.dtype();
  Primitive primitive(model.device(), model.shape(), dtype);
  for (Operand* operand : operands) {
    if (Tensor* tensor = TensorAccess::tensor(*operand)) {
      primitive.add(*tensor, TensorAccess::strides(*tensor));
    } else {
      primitive.add_constant(dtype, make_constant(function, TensorAccess::scalar(*operand), dtype));
    }
  }
  return primitive.map(op);
}

void copy_into(std::span<Tensor> sources, std::span<const BufferView> parts) {
  // One launch may not store twice in so large a block.
  if (parts.size() > 1 &&
      parts[0].storage->bytes() > backend_of(sources[0].device()).limits().largest_shared_block) {
    for (std::size_t index = 0; index < sources.size(); ++index) {
      copy_into(sources.subspan(index, 1), parts.subspan(index, 1));
    }
    return;
  }
  std::vector<Tensor> copies(sources.size());
  std::vector<Node*> nodes;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const BufferView& part = parts[index];
    Primitive copy(sources[index].device(), part.shape, part.dtype);
    Backend& backend = backend_of(copy.device_);
    copy.add(sources[index]);
    Graph graph;
    nodes.push_back(&copy.enter(graph, backend, copies[index], part.size(), false));
  }
  Graph graph;
  evaluate(graph, nodes, Need::operand, parts);
}

Tensor view(Tensor x, Layout layout, Coverage coverage) {
  refuse_if_traced(x);
  if (element_count(layout.shape) == 0) {
    return empty_tensor(layout.shape, x.dtype(), x.device());
  }
  if (coverage == Coverage::shifted) demand({&x, 1});
  TensorAccess::set_layout(x, std::move(layout));
  return x;
}

Tensor call_routine(
    std::span<const Tensor> operands,
    const std::function<BufferView(Backend&, std::span<const BufferView>)>& routine) {
  std::ranges::for_each(operands, refuse_if_traced);
  demand(operands);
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
  evaluate(graph, node, Need::result);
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
  if (current_recorder != nullptr) return false;
  Graph graph;
  if (!node.is_pending() || node.has_run || node.is_running || !is_lone_map(node)) return false;
  node.has_run = true;
  Storage block(destination, static_cast<std::size_t>(node.bytes()));
  BufferView target;
  target.storage = {std::shared_ptr<void>(), &block};  // Owns nothing, so allocates nothing.
  evaluate(graph, node, Need::targets_alone, {&target, 1});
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
