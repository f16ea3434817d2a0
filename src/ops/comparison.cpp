#include "ops/comparison.hpp"

#include <utility>

#include "ops/map.hpp"

namespace trine::detail {

namespace {

// What the comparison gives for operands that are known to differ.
bool outcome(Op op, bool first_is_less) {
  if (op == Op::equal || op == Op::not_equal) return op == Op::not_equal;
  return (op == Op::less || op == Op::less_equal) == first_is_less;
}

// -1 or 1 for a number below or above the range of an integer dtype; otherwise 0.
int side_of_range(const Operand& operand, DType dtype) {
  const Scalar& number = TensorAccess::scalar(operand);
  if (TensorAccess::tensor(operand) != nullptr || fits(number, dtype)) return 0;
  return number.real() < 0 ? -1 : 1;
}

// The unsigned operand's dtype is the widest there is, so a negative number is told apart first.
Tensor compare_signs(Op op, const Frame& frame, Operand& a, Operand& b, bool first_is_signed) {
  const std::string_view function = info(op).name;
  const DType dtype = TensorAccess::tensor(first_is_signed ? b : a)->dtype();
  Operand with_sign = first_is_signed ? a : b;
  Operand zero(0);
  Operand is_negative = map(function, Op::less, {&with_sign, &zero});
  Operand if_negative(outcome(op, first_is_signed));
  Operand otherwise = map_as(function, op, frame, dtype, {&a, &b});
  return select(function, frame, bool_, is_negative, if_negative, otherwise);
}

}  // namespace

Tensor compare(Op op, Operand& a, Operand& b) {
  const std::string_view function = info(op).name;
  Frame frame = frame_of(function, {&a, &b});
  const DType dtype = operand_dtype(function, op, frame.device, {&a, &b});
  const Tensor* x = TensorAccess::tensor(a);
  const Tensor* y = TensorAccess::tensor(b);
  if (x != nullptr && y != nullptr) {
    const bool first_is_signed = is_signed_integer(x->dtype());
    const bool signs_differ =
        first_is_signed ? is_unsigned_integer(y->dtype())
                        : is_unsigned_integer(x->dtype()) && is_signed_integer(y->dtype());
    if (signs_differ && itemsize(dtype) <= itemsize((first_is_signed ? y : x)->dtype())) {
      return compare_signs(op, frame, a, b, first_is_signed);
    }
  } else if (is_integer(dtype)) {
    const int order = side_of_range(a, dtype) - side_of_range(b, dtype);
    if (order != 0) return fill(function, frame, bool_, outcome(op, order < 0));
  }
  return map_as(function, op, frame, dtype, {&a, &b});
}

}  // namespace trine::detail
