// Writing through indices.
#include <utility>

#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "ops/indexing.hpp"
#include "ops/map.hpp"
#include "trine/error.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view assignment = "assign";

// The mask among the indices, if there is one. The value is then made 0-d.
const Tensor* mask_index(const Tensor& x, std::span<const Index> indices, Operand& value) {
  const Tensor* mask = tensor_index(x, indices);
  if (mask == nullptr) return nullptr;
  if (mask->dtype() != bool_) {
    fail<IndexError>(assignment, "a tensor of indices must be a bool mask, not ", mask->dtype());
  }
  if (Tensor* tensor = TensorAccess::tensor(value)) {
    require_same_device(assignment, x.device(), tensor->device());
    if (tensor->size() != 1) {
      fail<ValueError>(assignment, "a mask takes a single value, not shape ", tensor->shape());
    }
    *tensor = squeeze(std::move(*tensor));
  }
  return mask;
}

// NumPy lets a value have extra leading axes of length 1.
void fit_value(Tensor& value, const Tensor& x, const Shape& shape) {
  require_same_device(assignment, x.device(), value.device());
  while (value.shape().size() > shape.size() && value.shape()[0] == 1) {
    value = squeeze(std::move(value), 0);
  }
  broadcast_strides(assignment, value.shape(), TensorAccess::strides(value), shape);
}

void update(std::string_view function, Op op, Tensor& x, std::span<const Index> indices,
            Operand& value) {
  const Tensor* mask = mask_index(x, indices, value);
  Operand old = mask != nullptr ? x : index(x, indices);
  require_fits(function, value, *TensorAccess::tensor(old));
  Tensor result = convert_in_place(function, map(function, op, {&old, &value}), x.dtype());
  if (mask != nullptr) {
    x = masked_fill(x, *mask, std::move(result));
  } else {
    assign(x, indices, std::move(result));
  }
}

}  // namespace

void assign(Tensor& x, std::span<const Index> indices, Operand value) {
  if (const Tensor* mask = mask_index(x, indices, value)) {
    x = masked_fill(x, *mask, std::move(value));
    return;
  }
  const Layout picked = indexed_layout(x, indices);
  Tensor* source = TensorAccess::tensor(value);
  if (source != nullptr) {
    fit_value(*source, x, picked.shape);
  } else {
    make_constant(assignment, TensorAccess::scalar(value), x.dtype());
  }
  if (element_count(picked.shape) == 0) return;
  if (picks_everything(x, indices, picked)) {
    // Nothing of the old values is left, so the new ones can stay pending and fuse.
    x = reshape(fill(assignment, {x.device(), picked.shape}, x.dtype(), std::move(value)),
                x.shape());
    return;
  }
  if (source != nullptr) separate(*source, x);
  make_writable(x);
  Layout place = indexed_layout(x, indices);  // x may now be a copy that lies differently.
  Primitive write(x.device(), place.shape, x.dtype());
  add_operand(assignment, write, value, x.dtype());
  write.map_into(Op::cast, {stored_memory(x), x.dtype(), std::move(place.shape),
                            std::move(place.strides), place.offset});
}

void Selection::operator+=(Operand value) && { update("+=", Op::add, target_, indices_, value); }
void Selection::operator-=(Operand value) && {
  update("-=", Op::subtract, target_, indices_, value);
}
void Selection::operator*=(Operand value) && {
  update("*=", Op::multiply, target_, indices_, value);
}
void Selection::operator/=(Operand value) && { update("/=", Op::divide, target_, indices_, value); }
void Selection::operator%=(Operand value) && {
  update("%=", Op::remainder, target_, indices_, value);
}
void Selection::operator&=(Operand value) && {
  update("&=", Op::bitwise_and, target_, indices_, value);
}
void Selection::operator|=(Operand value) && {
  update("|=", Op::bitwise_or, target_, indices_, value);
}
void Selection::operator^=(Operand value) && {
  update("^=", Op::bitwise_xor, target_, indices_, value);
}
void Selection::operator<<=(Operand value) && {
  update("<<=", Op::bitwise_left_shift, target_, indices_, value);
}
void Selection::operator>>=(Operand value) && {
  update(">>=", Op::bitwise_right_shift, target_, indices_, value);
}

}  // namespace trine
