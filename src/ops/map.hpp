// Checking, converting and recording the operands of elementwise ops. Each function here empties
// the tensors that it is given.
#pragma once

#include <span>
#include <string_view>

#include "graph/primitives.hpp"
#include "ops/typing.hpp"

namespace trine::detail {

/// What the operands of an op have in common.
struct Frame {
  Device device;
  Shape shape;
};

/// Throws ValueError if the tensors are on different devices or do not broadcast. Numbers alone
/// are on the default device.
Frame frame_of(std::string_view function, Operands operands);
/// Throws ValueError if the two are on different devices.
void require_same_device(std::string_view function, Device a, Device b);
/// Throws ValueError unless the operand is a number, or broadcasts to x's shape on x's device.
void require_fits(std::string_view function, const Operand& operand, const Tensor& x);

/// The dtype that the tensors promote to. Throws ValueError if there are none, or if they are on
/// different devices.
DType common_dtype(std::string_view function, std::span<const Tensor> tensors);
inline DType common_dtype(std::string_view function, const Tensor& a, const Tensor& b) {
  require_same_device(function, a.device(), b.device());
  return native_dtype(a.device(), promote_types(a.dtype(), b.dtype()));
}

/// astype without the check on the device.
Tensor convert(Tensor x, DType dtype);
/// Gives the primitive its next operand, converted to `dtype`.
void add_operand(std::string_view function, Primitive& primitive, Operand& operand, DType dtype);

/// The op on the operands, all converted to `dtype`.
Tensor map_as(std::string_view function, Op op, const Frame& frame, DType dtype, Operands operands);
/// The op by the rules of its row in the op table.
Tensor map(std::string_view function, Op op, Operands operands);
inline Tensor map(Op op, Operands operands) { return map(info(op).name, op, operands); }

/// `where` into a given dtype.
Tensor select(std::string_view function, const Frame& frame, DType dtype, Operand& condition,
              Operand& a, Operand& b);

/// The operand, converted and broadcast, as a tensor of its own.
Tensor fill(std::string_view function, const Frame& frame, DType dtype, Operand value);

/// The operand as a tensor of the dtype, a number becoming a 0-d one on the device.
Tensor as_tensor(std::string_view function, Device device, DType dtype, Operand value);

/// dot(index, strides) at each index, in their position_dtype.
Tensor iota(std::string_view function, const Frame& frame, const Strides& strides);

/// `result` in the dtype of the tensor that a compound assignment stores it in. Throws TypeError
/// if that is of a lower kind.
Tensor convert_in_place(std::string_view function, Tensor result, DType dtype);

}  // namespace trine::detail
