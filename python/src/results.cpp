#include "results.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "bind.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

// Recording takes less time than trading the GIL, but may run older ops to keep the graph small.
bool has_heavy_operand(Arguments call) {
  return std::ranges::any_of(call, [](PyObject* argument) {
    const Array* array = Array::from(argument);
    return array != nullptr && is_heavy(array->device(), array->shape());
  });
}

}  // namespace

Tensor compute(Unary function, Arguments call) {
  Tensor x = convert<Tensor>(call[0], call);
  const Unlocked scope(has_heavy_operand(call));
  return function(std::move(x));
}

Tensor compute(Binary function, Arguments call) {
  Operand a = convert<Operand>(call[0], call);
  Operand b = convert<Operand>(call[1], call);
  const Unlocked scope(has_heavy_operand(call));
  return function(std::move(a), std::move(b));
}

Tensor compute(Ternary function, Arguments call) {
  Operand a = convert<Operand>(call[0], call);
  Operand b = convert<Operand>(call[1], call);
  Operand c = convert<Operand>(call[2], call);
  const Unlocked scope(has_heavy_operand(call));
  return function(std::move(a), std::move(b), std::move(c));
}

Tensor fit(std::string_view function, Tensor result, const Tensor& target) {
  const auto mismatch = [&](const std::string& given, const std::string& wanted) {
    return std::string(function) + ": the result is " + given + ", but the array to write to is " +
           wanted;
  };
  if (result.device() != target.device()) {
    throw ValueError(
        mismatch("on " + to_string(result.device()), "on " + to_string(target.device())));
  }
  if (!can_cast(result.dtype(), target.dtype(), Casting::same_kind)) {
    throw TypeError(mismatch(std::string(name(result.dtype())), std::string(name(target.dtype()))));
  }
  if (result.shape() != target.shape()) {
    if (broadcast_shapes(result.shape(), target.shape()) != target.shape()) {
      throw ValueError(mismatch(to_string(result.shape()), to_string(target.shape())));
    }
    result = broadcast_to(std::move(result), target.shape());
  }
  return contiguous(astype(std::move(result), target.dtype()));
}

void store(std::string_view function, nb::handle out, Tensor result) {
  target_of(out).update([&](Tensor old) { return fit(function, std::move(result), old); });
}

}  // namespace trine::python
