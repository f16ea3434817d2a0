#include "extension/exchange.hpp"

#include <memory>
#include <utility>

#include "backend/interruption.hpp"
#include "core/text.hpp"
#include "graph/graph.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "graph/tracer.hpp"
#include "trine/creation.hpp"
#include "trine/error.hpp"
#include "trine/selection.hpp"

namespace trine::detail {

namespace {

bool is_needed_elsewhere(const Node& node) {
  const Graph graph;
  return node.handles > 1 || node.edges > 0;
}

// Unlike end_loan, this does not wait for the block's other users, of which its owner is one.
void move_to_copy(Node& node, DType dtype) {
  const Uninterrupted uninterrupted;
  std::shared_ptr<Storage> copy;
  try {
    copy = stored_memory(stored_copy(wrap(*node.backend, {node.storage, dtype, node.size, 1})));
  } catch (const std::exception&) {
    static Storage revoked(nullptr, 0, true);  // Reading it throws MemoryError.
    copy = {std::shared_ptr<void>(), &revoked};
  }
  Graph graph;
  while (node.pins > 0) graph.wait();
  node.storage.swap(copy);
}

}  // namespace

Exchange::~Exchange() {
  for (const Tensor& x : lent_) {
    Node& node = *TensorAccess::node(x);
    if (is_needed_elsewhere(node)) move_to_copy(node, x.dtype());
  }
}

Tensor Exchange::lend(const BufferView& input) {
  return lent_.emplace_back(wrap(backend_, input, true));
}

void Exchange::require_place(std::string_view name, const Tensor& result,
                             const BufferView& output) const {
  if (result.shape() != output.shape) {
    fail<ValueError>("replace_routine", "the replacement of ", routine_, " gave ", name,
                     " of shape ", result.shape(), ", not ", output.shape);
  }
  if (result.device() != backend_.device()) {
    fail<ValueError>("replace_routine", "the replacement of ", routine_, " gave ", name, " on ",
                     result.device(), ", not on ", backend_.device());
  }
}

Tensor Exchange::checked(std::string_view name, Tensor result, const BufferView& output) const {
  require_place(name, result, output);
  if (result.dtype() != output.dtype) {
    fail<TypeError>("replace_routine", "the replacement of ", routine_, " gave ", name, " of ",
                    result.dtype(), ", not of ", output.dtype);
  }
  return untraced(std::move(result));
}

void Exchange::take(std::string_view name, Tensor result, const BufferView& output) const {
  if (output.storage) write_output(checked(name, std::move(result), output), output);
}

void Exchange::take_indices(std::string_view name, Tensor result, std::int64_t extent,
                            const BufferView& output) const {
  if (!output.storage) return;
  require_place(name, result, output);
  if (!is_integer(result.dtype())) {
    fail<TypeError>("replace_routine", "the replacement of ", routine_, " gave ", name, " of ",
                    result.dtype(), ", not of integers");
  }
  // Later work trusts them. A lookup checks them as each device does, and leaves none out of range.
  Tensor positions = arange(extent, {output.dtype, backend_.device()});
  write_output(trine::take(std::move(positions), std::move(result)), output);
}

void write_output(Tensor x, const BufferView& output) { copy_into({&x, 1}, {&output, 1}); }

}  // namespace trine::detail
