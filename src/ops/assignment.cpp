// Writing through indices.
#include "ops/assignment.hpp"

#include <optional>
#include <utility>

#include "graph/ownership.hpp"
#include "ops/advanced_index.hpp"
#include "ops/indexing.hpp"
#include "ops/leaf.hpp"
#include "ops/map.hpp"
#include "ops/rebuilding.hpp"
#include "ops/rules/rules.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

// What a write does with the old values: nothing, or it combines them with the new by an op.
struct Update {
  std::string_view function = "assign";
  std::optional<Op> op{};

  Tensor apply(Tensor old_values, Operand value) const {
    const DType dtype = old_values.dtype();
    require_fits(function, value, old_values);
    Operand old(std::move(old_values));
    return convert_in_place(function, map(function, *op, {&old, &value}), dtype);
  }
};

// NumPy lets a value have extra leading axes of length 1.
void fit_shape(std::string_view function, Tensor& value, const Tensor& x, const Shape& shape) {
  require_same_device(function, x.device(), value.device());
  while (value.shape().size() > shape.size() && value.shape()[0] == 1) {
    value = squeeze(std::move(value), 0);
  }
  broadcast_strides(function, value.shape(), TensorAccess::strides(value), shape);
}

void write_view(std::string_view function, Tensor& x, std::span<const Index> indices,
                Operand value) {
  const Layout picked = indexed_layout(x, indices);
  Tensor* source = TensorAccess::tensor(value);
  if (source != nullptr) {
    fit_shape(function, *source, x, picked.shape);
  } else {
    make_constant(function, TensorAccess::scalar(value), x.dtype());
  }
  if (element_count(picked.shape) == 0) return;
  if (picks_everything(x, indices, picked)) {
    // Nothing of the old values is left, so the new ones can stay pending and fuse.
    x = reshape(fill(function, {x.device(), picked.shape}, x.dtype(), std::move(value)), x.shape());
    return;
  }
  if (is_traced(x) || (source != nullptr && is_traced(*source))) {
    const std::vector<Index> list(indices.begin(), indices.end());
    const auto write = [function, list](Tensor& target, Tensor values) {
      write_view(function, target, list, std::move(values));
    };
    Tensor values = as_tensor(function, x.device(), x.dtype(), std::move(value));
    return traced_write(function, x, std::move(values),
                        {[list](Tensor from) { return index(std::move(from), list); }, write});
  }
  if (source != nullptr) {
    if (element_count(picked.shape) > x.size() / 2 &&
        try_rebuild(x, row_major_part(x, indices), *source))
      return;
    separate(*source, x);
  }
  make_writable(x);
  Layout place = indexed_layout(x, indices);  // x may now be a copy that lies differently.
  Primitive write(x.device(), place.shape, x.dtype());
  add_operand(function, write, value, x.dtype());
  write.map_into(Op::cast, {stored_memory(x), x.dtype(), std::move(place.shape),
                            std::move(place.strides), place.offset});
}

// One value fits whatever the mask selects, so nothing need be counted.
void write_one_value(const Update& update, Tensor& x, AdvancedIndex list, Operand value) {
  if (Tensor* tensor = TensorAccess::tensor(value)) fit_shape(update.function, *tensor, x, {});
  const std::vector<Index> view = list.view();
  Tensor old = index(x, view);
  Frame frame{x.device(), old.shape()};
  if (update.op) value = update.apply(old, std::move(value));
  Operand mask(std::move(list).mask_over_view());
  Operand rest(std::move(old));
  write_view(update.function, x, view,
             select(update.function, frame, x.dtype(), mask, value, rest));
}

void write_advanced(const Update& update, Tensor& x, AdvancedIndex list, Operand value) {
  const Tensor* tensor = TensorAccess::tensor(value);
  if (list.has_mask_alone() && (tensor == nullptr || tensor->size() == 1)) {
    write_one_value(update, x, std::move(list), std::move(value));
    return;
  }
  Lookup lookup = std::move(list).lookup();
  if (update.op) value = update.apply(read_at(update.function, x, lookup), std::move(value));
  Tensor values = fitted_value(update.function, std::move(value), x, lookup.shape);
  write_at(update.function, x, std::move(lookup), std::move(values));
}

// Empties the list, since an index that views x would make the write copy x.
void write_selection(const Update& update, Tensor& x, std::vector<Index>& indices, Operand value) {
  const bool adds = update.op == Op::add || update.op == Op::subtract;
  write_to(x, adds && is_constant(value), [&] {
    if (is_basic(indices)) {
      if (update.op) value = update.apply(index(x, indices), std::move(value));
      write_view(update.function, x, indices, std::move(value));
      return;
    }
    AdvancedIndex list(x, indices);
    indices.clear();
    write_advanced(update, x, std::move(list), std::move(value));
  });
}

}  // namespace

Tensor detail::fitted_value(std::string_view function, Operand value, const Tensor& x,
                            const Shape& shape) {
  Tensor* tensor = TensorAccess::tensor(value);
  if (tensor == nullptr) return fill(function, {x.device(), {}}, x.dtype(), std::move(value));
  fit_shape(function, *tensor, x, shape);
  return convert(std::move(*tensor), x.dtype());
}

void assign(Tensor& x, std::span<const Index> indices, Operand value) {
  write_to(x, false, [&] {
    if (is_basic(indices)) {
      write_view(Update().function, x, indices, std::move(value));
    } else {
      write_advanced({}, x, AdvancedIndex(x, indices), std::move(value));
    }
  });
}

Selection::Selection(Tensor& target, std::vector<Index> indices)
    : target_(target), indices_(std::move(indices)) {}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Selection::operator=(Operand value) && {
  write_selection({}, target_, indices_, std::move(value));
}

#define TRINE_COMPOUND_ASSIGNMENT(symbol, op)                                \
  void Selection::operator symbol(Operand value) && {                        \
    write_selection({#symbol, Op::op}, target_, indices_, std::move(value)); \
  }
TRINE_COMPOUND_ASSIGNMENT(+=, add)
TRINE_COMPOUND_ASSIGNMENT(-=, subtract)
TRINE_COMPOUND_ASSIGNMENT(*=, multiply)
TRINE_COMPOUND_ASSIGNMENT(/=, divide)
TRINE_COMPOUND_ASSIGNMENT(%=, remainder)
TRINE_COMPOUND_ASSIGNMENT(&=, bitwise_and)
TRINE_COMPOUND_ASSIGNMENT(|=, bitwise_or)
TRINE_COMPOUND_ASSIGNMENT(^=, bitwise_xor)
TRINE_COMPOUND_ASSIGNMENT(<<=, bitwise_left_shift)
TRINE_COMPOUND_ASSIGNMENT(>>=, bitwise_right_shift)
#undef TRINE_COMPOUND_ASSIGNMENT

}  // namespace trine
