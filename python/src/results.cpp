#include "results.hpp"

#include <array>
#include <string>
#include <utility>

#include "bind.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

// Whether converting the object runs no Python and cannot fail. Then it is converted straight into
// the function's parameter, as moving tensors about costs as much as the rest of the binding.
bool is_at_hand(PyObject* object) {
  if (const Array* array = Array::from(object)) return array->at_hand() != nullptr;
  if (PyFloat_CheckExact(object)) return true;
  if (!PyLong_CheckExact(object)) return false;
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

Operand operand_at_hand(PyObject* object) {
  if (const Array* array = Array::from(object)) return *array->at_hand();
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  return PyLong_AsLongLong(object);
}

template <class Function, std::size_t... Position>
nb::object compute_operands(Function function, Arguments call,
                            std::index_sequence<Position...> /*positions*/) {
  if ((is_at_hand(call[Position]) && ...)) {
    return wrap_recorded([&] { return function(operand_at_hand(call[Position])...); });
  }
  std::array operands{convert<Operand>(call[Position], call)...};
  return wrap_recorded([&] { return function(std::move(operands[Position])...); });
}

}  // namespace

nb::object compute(Unary function, Arguments call) {
  const Array* array = Array::from(call[0]);
  if (const Tensor* x = array != nullptr ? array->at_hand() : nullptr) {
    return Array::as_result(wrap_recorded([&] { return function(*x); }));
  }
  Tensor x = convert<Tensor>(call[0], call);
  return Array::as_result(wrap_recorded([&] { return function(std::move(x)); }));
}

nb::object compute(Binary function, Arguments call) {
  return Array::as_result(compute_operands(function, call, std::make_index_sequence<2>{}));
}

nb::object compute(Ternary function, Arguments call) {
  return Array::as_result(compute_operands(function, call, std::make_index_sequence<3>{}));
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
