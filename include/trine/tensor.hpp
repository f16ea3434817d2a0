// The array class.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "trine/accessor.hpp"
#include "trine/device.hpp"
#include "trine/dtype.hpp"
#include "trine/export.hpp"
#include "trine/scalar.hpp"
#include "trine/shape.hpp"

namespace trine {

class Selection;
struct BackwardOptions;

namespace detail {
struct Node;
struct TensorAccess;
struct Tracer;

/// Host memory that `data` keeps alive, with the tensor's shape.
struct HostMemory {
  std::shared_ptr<void> data;
  Strides strides;
};
}  // namespace detail

/// An n-dimensional array with a run-time dtype and device.
///
/// A Tensor is a value. Copies and views take constant time and share memory, and a write copies
/// first if the memory is shared, so it never changes another tensor. Ops are recorded, and run
/// fused when a result is needed. Any number of threads may read one tensor.
class TRINE_API Tensor {
 public:
  /// A float64 tensor of shape (0,) on the CPU. A tensor that was moved from has that shape too.
  Tensor() = default;
  /// These take constant time.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  // Assigning to a temporary, as in `u(0) = a`, would be lost, so it does not compile.
  Tensor& operator=(const Tensor& other) &;
  Tensor& operator=(Tensor&& other) & noexcept;
  ~Tensor() {
    if (node_ != nullptr || tracer_ != nullptr) release();
  }

  /// The type of the elements.
  DType dtype() const { return dtype_; }
  /// Where they live.
  Device device() const { return device_; }
  /// The extent of each axis.
  const Shape& shape() const& { return shape_; }
  Shape shape() const&& { return shape_; }
  /// One extent; a negative axis counts from the last. Throws ValueError for a bad axis.
  std::int64_t shape(Axis axis) const;
  /// The number of axes.
  int ndim() const { return static_cast<int>(shape_.size()); }
  /// The number of elements.
  std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape_) count *= extent;
    return count;
  }
  /// In elements.
  Strides strides() const { return strides_; }
  /// Whether the elements lie side by side in row-major order.
  bool is_contiguous() const;

  /// The same values on another device. Throws TypeError if that device lacks the dtype.
  Tensor to(Device device) const;
  /// The same as the free function.
  Tensor astype(DType dtype) const&;
  Tensor astype(DType dtype) &&;

  // Gradients by `backward`; backward.hpp has more, and autograd.hpp the functional forms.

  /// Whether this is a leaf, or was computed from one outside NoGrad.
  bool requires_grad() const;
  /// Makes this a leaf, unless it is one, or with false a constant. Throws TypeError if a leaf's
  /// dtype is not floating or complex.
  Tensor& set_requires_grad(bool enabled = true) &;
  [[nodiscard]] Tensor set_requires_grad(bool enabled = true) && {
    return std::move(set_requires_grad(enabled));
  }
  /// These three are the same as the free functions.
  Tensor detach() const;
  void backward() const;
  void backward(const BackwardOptions& options) const;
  /// What backward has added up for this leaf: zeros, at first. Throws GradientError unless this is
  /// a leaf.
  Tensor grad() const;
  /// Forgets what grad has added up. Throws as grad does.
  void zero_grad() const;

  // Indexing.

  /// Reads by index, as `u[...]` does in NumPy: `u(0, slice(1, -1))`. See indexing.hpp.
  template <class... Indices>
  Tensor operator()(Indices&&... indices) const&;
  template <class... Indices>
  Tensor operator()(Indices&&... indices) &&;
  /// Writes by index: `u.at(0, _) = 1` or `u.at(u < 0) *= 2`.
  template <class... Indices>
  [[nodiscard]] Selection at(Indices&&... indices) &;

  // Giving elements to the host. On a GPU these wait for the device.

  /// The only element, converted as by astype. Throws ValueError unless there is exactly one.
  template <ElementType T = double>
  T item() const {
    T value{};
    read_item(&value, dtype_of<T>);
    return value;
  }
  /// Whether the only element is nonzero. Throws ValueError unless there is exactly one.
  explicit operator bool() const { return item<bool>(); }

  /// The elements in row-major order, converted as by astype.
  template <ElementType T>
  std::vector<T> to_vector() const& {
    store();
    return copy_to_vector<T>();
  }
  /// A temporary is evaluated straight into the vector.
  template <ElementType T>
  std::vector<T> to_vector() && {
    return copy_to_vector<T>();
  }
  /// The elements' own bytes in row-major order.
  std::vector<std::byte> bytes() const;

  /// Evaluates straight into host memory in row-major order, converting as by astype. Throws
  /// ValueError unless the span has exactly size() elements.
  template <ElementType T, std::size_t Extent>
  void copy_to(std::span<T, Extent> destination) const {
    copy_row_major(destination.data(), dtype_of<T>, destination.size());
  }
  /// The same with one stride for each axis, in elements. No two elements may share a place.
  template <ElementType T>
  void copy_to(T* destination, const Strides& strides) const {
    copy_to(destination, dtype_of<T>, strides);
  }
  /// The same with a run-time dtype.
  void copy_to(void* destination, DType dtype, const Strides& strides) const;
  // A length after the pointer would be taken for a stride. Pass a span, or `{stride}`.
  template <ElementType T, detail::Integer Length>
  void copy_to(T* destination, Length length) const = delete;
  template <detail::Integer Length>
  void copy_to(void* destination, DType dtype, Length length) const = delete;

  /// A snapshot for a loop on the host, valid for as long as the accessor lives. Throws TypeError
  /// unless T is the dtype's type, and ValueError unless N is the number of axes.
  template <ElementType T, std::size_t N>
  Accessor<const T, N> read() const {
    const detail::HostMemory memory = begin_read(dtype_of<T>, N);
    return {std::static_pointer_cast<const T>(memory.data), shape_.data(), memory.strides.data()};
  }
  /// Calls `edit` with an Accessor<T, N> that may change the elements until it returns. On a GPU
  /// they travel to the host and back. Checks as read does; `edit` must not use the tensor itself.
  template <ElementType T, std::size_t N, class Function>
  void write(Function&& edit) & {
    const detail::HostMemory memory = begin_write(dtype_of<T>, N);
    std::forward<Function>(edit)(Accessor<T, N>(std::static_pointer_cast<T>(memory.data),
                                                shape_.data(), memory.strides.data()));
    end_write(memory);
  }

 private:
  friend struct detail::TensorAccess;

  void release() noexcept;
  void store() const;
  std::size_t size_on_host(std::size_t element_bytes) const;
  template <ElementType T>
  std::vector<T> copy_to_vector() const {
    if constexpr (dtype_of<T> == bool_) {
      const std::vector<std::uint8_t> flags = astype(bool_).template to_vector<std::uint8_t>();
      return std::vector<bool>(flags.begin(), flags.end());
    } else {
      std::vector<T> values(size_on_host(sizeof(T)));
      copy_to(std::span<T>(values));
      return values;
    }
  }
  void read_item(void* destination, DType dtype) const;
  void copy_row_major(void* destination, DType dtype, std::size_t count) const;
  detail::HostMemory begin_read(DType dtype, std::size_t ndim) const;
  detail::HostMemory begin_write(DType dtype, std::size_t ndim);
  void end_write(const detail::HostMemory& memory);

  detail::Node* node_ = nullptr;
  detail::Tracer* tracer_ = nullptr;  ///< Set while it is being differentiated.

  Shape shape_{0};
  Strides strides_{1};
  std::int64_t offset_ = 0;
  DType dtype_ = float64;
  Device device_;
};

/// An argument that is a tensor or a number.
///
/// Ops take tensors by value and let go of them at once, so a temporary does not outlive its use.
class Operand {
 public:
  /// From a tensor, or from a number.
  Operand(const Tensor& tensor) : tensor_(tensor), is_tensor_(true) {}
  Operand(Tensor&& tensor) : tensor_(std::move(tensor)), is_tensor_(true) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <Number T>
  Operand(T number) : scalar_(number) {}

 private:
  friend struct detail::TensorAccess;
  Tensor tensor_;
  Scalar scalar_ = false;
  bool is_tensor_ = false;
};

/// The options of to_string, as in NumPy's set_printoptions.
struct PrintOptions {
  int precision = 8;              ///< The most digits after the point.
  std::int64_t threshold = 1000;  ///< Larger tensors are summarised.
  int edge_items = 3;             ///< Kept at each end of a summarised axis.
  int line_width = 75;
};

/// The text that NumPy's `print` gives.
TRINE_API std::string to_string(const Tensor& x, const PrintOptions& options = {});
/// Writes what to_string gives.
TRINE_API std::ostream& operator<<(std::ostream& stream, const Tensor& x);

}  // namespace trine

// The definitions of operator() and at.
#include "trine/indexing.hpp"  // NOLINT(misc-header-include-cycle)
