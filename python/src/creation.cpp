// Making and converting arrays, and facts about dtypes.
#include "trine/creation.hpp"

#include <utility>

#include "bind.hpp"
#include "trine/elementwise.hpp"

namespace trine::python {

namespace {

nb::object astype_if_other(Arguments call) {
  const Array* array = Array::from(call[0]);
  const auto dtype = convert<DType>(call[1]);
  if (array == nullptr || array->dtype() == dtype) return nb::not_implemented();
  Tensor x = array->value();
  return wrap_recorded([&] { return astype(std::move(x), dtype); });
}

void add_dtype_facts(nb::module_& others) {
  bind_plain(others, "promote_types", promote_types);
  bind_plain(
      others, "can_cast", +[](DType from, DType to, const std::string& casting) {
        return can_cast(from, to,
                        choose<Casting>("casting", casting, {"no", "safe", "same_kind", "unsafe"}));
      });
  bind_plain(
      others, "promote_with_number", +[](std::optional<DType> dtype, Scalar number) {
        return dtype ? result_type(empty(0, {dtype, Device()}), number) : number.dtype();
      });
  define(others, "finfo", 1, [](Arguments call) {
    const FloatInfo info = finfo(convert<DType>(call[0]));
    return nb::make_tuple(info.bits, info.mantissa_bits, info.eps, info.max, info.min,
                          info.smallest_normal, info.smallest_subnormal, to_python(info.dtype));
  });
  define(others, "iinfo", 1, [](Arguments call) {
    const IntegerInfo info = iinfo(convert<DType>(call[0]));
    return nb::make_tuple(info.bits, info.min, info.max, to_python(info.dtype));
  });
}

}  // namespace

void add_creation(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      ops, "empty", +[](const Shape& shape, MaybeDType dtype, MaybeDevice device) {
        return Created{empty(shape, {dtype, device})};
      });
  bind_plain(
      ops, "full", +[](const Shape& shape, Scalar value, MaybeDType dtype, MaybeDevice device) {
        return Created{full(shape, value, {dtype, device})};
      });
  bind_plain(
      ops, "arange",
      +[](Scalar start, Scalar stop, Scalar step, MaybeDType dtype, MaybeDevice device) {
        return arange(start, stop, step, {dtype, device});
      });
  bind_plain(
      ops, "linspace",
      +[](Scalar start, Scalar stop, std::int64_t count, bool endpoint, MaybeDType dtype,
          MaybeDevice device) { return linspace(start, stop, count, {endpoint, dtype, device}); });
  bind_plain(
      ops, "eye",
      +[](std::int64_t rows, std::int64_t columns, std::int64_t k, MaybeDType dtype,
          MaybeDevice device) { return eye(rows, columns, {k, dtype, device}); });
  bind_recorded(
      ops, "astype", +[](Tensor x, DType dtype) { return Created{astype(std::move(x), dtype)}; });
  define(ops, "astype_if_other", 2, astype_if_other);
  define(ops, "itself_if_array", 1, [](Arguments call) {
    const Array* array = Array::from(call[0]);
    return array != nullptr && !array->is_scalar() ? nb::borrow(call[0]) : nb::not_implemented();
  });
  bind_plain(ops, "to_device", +[](Tensor x, Device device) { return Created{x.to(device)}; });
  add_dtype_facts(functions.others);
}

}  // namespace trine::python
