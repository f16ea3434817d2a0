// Tensors made from the caller's numbers, or filled with one.
#include "trine/creation.hpp"

#include <utility>

#include "backend/capture_rules.hpp"
#include "backend/registry.hpp"
#include "core/text.hpp"
#include "ops/map.hpp"
#include "ops/transfer.hpp"
#include "trine/error.hpp"
#include "trine/runtime.hpp"

namespace trine {

using namespace detail;

namespace {

TensorOptions like(const Tensor& x, const TensorOptions& options) {
  return {options.dtype.value_or(x.dtype()), options.device.value_or(x.device())};
}

Tensor filled(std::string_view function, const Shape& shape, Scalar value,
              const TensorOptions& options) {
  checked_size(function, shape);
  const Device device = choose_device(options.device);
  const DType dtype = choose_dtype(function, device, options.dtype, value.dtype());
  return fill(function, {device, shape}, dtype, value);
}

// The extents along the first entry of each level.
Shape leading_shape(const NestedList& values) {
  Shape shape;
  for (const NestedList* level = &values; !level->number(); level = level->items().data()) {
    shape.push_back(std::ssize(level->items()));
    if (level->items().empty()) break;
  }
  return shape;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than the shape, which has been checked.
void flatten(const NestedList& values, const Shape& shape, std::size_t depth,
             std::vector<Scalar>& numbers) {
  const std::optional<Scalar>& number = values.number();
  if (number && depth == shape.size()) {
    numbers.push_back(*number);
    return;
  }
  if (number || depth == shape.size() || std::ssize(values.items()) != shape[depth]) {
    fail<ValueError>("array", "the list is ragged: its first entries have shape ", shape,
                     ", but a later one differs along axis ", depth);
  }
  for (const NestedList& item : values.items()) flatten(item, shape, depth + 1, numbers);
}

}  // namespace

NestedList::NestedList(Scalar number) : number_(number) {}
NestedList::NestedList(std::initializer_list<NestedList> items) : items_(items) {}

Tensor array(const NestedList& values, const TensorOptions& options) {
  const Shape shape = leading_shape(values);
  checked_size("array", shape);
  std::vector<Scalar> numbers;
  flatten(values, shape, 0, numbers);
  Promoter promoter;
  for (const Scalar& number : numbers) promoter.add(number);
  const Device device = choose_device(options.device);
  const DType dtype =
      choose_dtype("array", device, options.dtype, numbers.empty() ? float64 : promoter.result());
  std::vector<std::byte> bytes(numbers.size() * itemsize(dtype));
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    write_element("array", numbers[index], dtype, &bytes[index * itemsize(dtype)]);
  }
  return upload(device, dtype, shape, bytes.data());
}

Tensor from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape,
                  const TensorOptions& options) {
  if (bytes.size() % itemsize(dtype) != 0) {
    fail<ValueError>("from_bytes", bytes.size(), " bytes are not a whole number of ", dtype,
                     " elements");
  }
  const Shape resolved =
      resolve_shape("array", shape, static_cast<std::int64_t>(bytes.size() / itemsize(dtype)));
  const Device device = choose_device(options.device);
  const DType wanted = options.dtype.value_or(dtype);
  require_dtype("array", device, wanted);
  if (wanted == dtype) return upload(device, dtype, resolved, bytes.data());
  // On the host, since the device may lack the data's own dtype.
  Tensor result = convert(upload(Device(), dtype, resolved, bytes.data()), wanted).to(device);
  eval({&result, 1});
  return result;
}

Tensor empty(const Shape& shape, const TensorOptions& options) {
  const Device device = choose_device(options.device);
  const DType dtype = choose_dtype("empty", device, options.dtype, float64);
  if (checked_size("empty", shape) == 0) return empty_tensor(shape, dtype, device);
  Backend& backend = backend_of(device);
  BufferView memory = backend.allocate(dtype, shape);
  note_unspecified(backend, *memory.storage);
  return wrap(backend, std::move(memory));
}

Tensor zeros(const Shape& shape, const TensorOptions& options) {
  return filled("zeros", shape, 0.0, options);
}

Tensor ones(const Shape& shape, const TensorOptions& options) {
  return filled("ones", shape, 1.0, options);
}

Tensor full(const Shape& shape, Scalar value, const TensorOptions& options) {
  return filled("full", shape, value, options);
}

Tensor empty_like(const Tensor& x, const TensorOptions& options) {
  return empty(x.shape(), like(x, options));
}

Tensor zeros_like(const Tensor& x, const TensorOptions& options) {
  return zeros(x.shape(), like(x, options));
}

Tensor ones_like(const Tensor& x, const TensorOptions& options) {
  return ones(x.shape(), like(x, options));
}

Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options) {
  return full(x.shape(), value, like(x, options));
}

}  // namespace trine
