// Making tensors. A negative or overflowing shape throws ValueError, and a dtype that the device
// lacks throws TypeError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Unset, the dtype is the data's own or NumPy's default (float64 and int64, or their 32-bit kin
/// on a device without them), and the device is default_device().
struct TensorOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
};

/// A number, or a braced list of these.
class TRINE_API NestedList {
 public:
  // From a number, or from a list.
  template <Number T>
  NestedList(T number) : NestedList(Scalar(number)) {}
  NestedList(Scalar number);
  NestedList(std::initializer_list<NestedList> items);

  /// Unset for a list.
  const std::optional<Scalar>& number() const { return number_; }
  /// Empty for a number.
  const std::vector<NestedList>& items() const { return items_; }

 private:
  std::optional<Scalar> number_;
  std::vector<NestedList> items_;
};

/// A tensor of the listed numbers: `array({{1.0, 2.0}, {3.0, 4.0}})`. Throws ValueError if the
/// list is ragged or a number does not fit an integer dtype.
TRINE_API Tensor array(const NestedList& values, const TensorOptions& options = {});

/// A copy of row-major elements of `dtype`, converted to options.dtype if that is set. Throws
/// ValueError unless the bytes fill the shape exactly; one extent may be -1.
TRINE_API Tensor from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape = -1,
                            const TensorOptions& options = {});

/// A std::vector, std::array, std::span or the like.
template <class Range>
concept ElementRange = requires(const Range& range) {
  requires ElementType<typename decltype(std::span(range))::value_type>;
};

/// A copy of the values, with the given shape; one extent may be -1.
template <ElementRange Range, class Extents>
  requires std::is_convertible_v<Extents, Shape>
Tensor array(const Range& values, const Extents& shape, const TensorOptions& options = {}) {
  using Span = decltype(std::span(values));
  return from_bytes(std::as_bytes(Span(values)), dtype_of<typename Span::value_type>, shape,
                    options);
}
/// The same for a braced shape.
template <ElementRange Range, std::size_t N>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): only an array takes `{2, 3}` and refuses `{.dtype}`.
Tensor array(const Range& values, const AnyInteger (&shape)[N], const TensorOptions& options = {}) {
  Shape extents;
  for (const AnyInteger extent : shape) extents.push_back(extent.value);
  return array(values, extents, options);
}
/// A copy of the values, with one axis.
template <ElementRange Range>
Tensor array(const Range& values, const TensorOptions& options = {}) {
  return array(values, Shape(-1), options);
}
template <std::same_as<std::vector<bool>> Flags>
Tensor array(const Flags& values, const TensorOptions& options = {}) {
  const std::vector<std::uint8_t> bytes(values.begin(), values.end());
  return from_bytes({reinterpret_cast<const std::byte*>(bytes.data()), bytes.size()}, bool_, -1,
                    options);
}

/// Host memory that is not trine's own. Empty strides mean row-major order.
struct ForeignMemory {
  const void* data = nullptr;  ///< The element whose indices are all 0, aligned for the dtype.
  DType dtype = float64;
  Shape shape{};
  Strides strides{};  ///< In elements.
};

/// A CPU tensor that owns the memory, with no copy, and may write to it. `release` is called once
/// nothing uses the memory. If this throws, the memory is still the caller's.
TRINE_API Tensor adopt(const ForeignMemory& memory, std::function<void()> release);
/// The same for row-major elements of T.
template <ElementType T>
  requires(!std::is_const_v<T>)
Tensor adopt(T* data, const Shape& shape, std::function<void()> release) {
  return adopt({data, dtype_of<T>, shape}, std::move(release));
}

/// Lends host memory to trine, with no copy, for as long as this object lives. trine never writes
/// to it. Results are lazy, so call eval on them before you change the memory. When the loan ends,
/// tensors that still need the memory are evaluated or given a copy, and stay valid.
class TRINE_API Borrow {
 public:
  /// Begins the loan.
  explicit Borrow(const ForeignMemory& memory);
  Borrow(const Borrow&) = delete;
  Borrow(Borrow&& other) noexcept = default;
  Borrow& operator=(const Borrow&) = delete;
  Borrow& operator=(Borrow&&) = delete;
  /// Ends the loan. If memory runs out here, tensors that still need it throw when they are read.
  ~Borrow();

  /// A CPU tensor over the memory.
  Tensor tensor() const { return tensor_; }
  /// Ends the loan now. If this throws, the loan goes on.
  void end();

 private:
  Tensor tensor_;
};
/// A Borrow of elements of T. Empty strides mean row-major order.
template <ElementType T>
[[nodiscard]] Borrow borrow(const T* data, const Shape& shape, const Strides& strides = {}) {
  return Borrow({data, dtype_of<T>, shape, strides});
}

/// A tensor whose values are unspecified.
TRINE_API Tensor empty(const Shape& shape, const TensorOptions& options = {});
/// A tensor of zeros.
TRINE_API Tensor zeros(const Shape& shape, const TensorOptions& options = {});
/// A tensor of ones.
TRINE_API Tensor ones(const Shape& shape, const TensorOptions& options = {});
/// The dtype defaults to the value's. Throws ValueError if the value does not fit an integer one.
TRINE_API Tensor full(const Shape& shape, Scalar value, const TensorOptions& options = {});

// These take x's shape and, unless the options say otherwise, its dtype and device.
TRINE_API Tensor empty_like(const Tensor& x, const TensorOptions& options = {});
TRINE_API Tensor zeros_like(const Tensor& x, const TensorOptions& options = {});
TRINE_API Tensor ones_like(const Tensor& x, const TensorOptions& options = {});
TRINE_API Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {});

/// start, start + step, ... short of stop. Throws ValueError for a zero or non-finite argument.
TRINE_API Tensor arange(Scalar start, Scalar stop, Scalar step, const TensorOptions& options = {});
TRINE_API Tensor arange(Scalar start, Scalar stop, const TensorOptions& options = {});
TRINE_API Tensor arange(Scalar stop, const TensorOptions& options = {});

/// The options of linspace. With `endpoint` the last value is `stop`.
struct LinspaceOptions {
  bool endpoint = true;
  std::optional<DType> dtype{};
  std::optional<Device> device{};
};
/// `num` evenly spaced values from start to stop.
TRINE_API Tensor linspace(Scalar start, Scalar stop, AnyInteger num = 50,
                          const LinspaceOptions& options = {});

/// The options of eye.
struct EyeOptions {
  std::int64_t k = 0;  ///< The diagonal that holds the ones; positive is above the main one.
  std::optional<DType> dtype{};
  std::optional<Device> device{};
};
/// A matrix with ones on one diagonal.
TRINE_API Tensor eye(AnyInteger rows, AnyInteger columns, const EyeOptions& options = {});
TRINE_API Tensor eye(AnyInteger rows, const EyeOptions& options = {});

}  // namespace trine
