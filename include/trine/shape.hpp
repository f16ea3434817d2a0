// Lists of extents, strides and axes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>

#include "trine/dtype.hpp"
#include "trine/export.hpp"

namespace trine {

/// The most axes that a tensor may have.
inline constexpr int max_ndim = 64;

/// Any integer, so that one braced list may mix signed and unsigned ones. An unsigned value past
/// the range of int64 saturates, so it is refused later and never read as a negative one.
struct AnyInteger {
  std::int64_t value;
  /// From any integer type but bool.
  template <detail::Integer T>
  constexpr AnyInteger(T from)
      : value(from > 0 && static_cast<std::int64_t>(from) < 0 ? INT64_MAX
                                                              : static_cast<std::int64_t>(from)) {}
};

namespace detail {
template <class Range>
concept IntegerRange = requires(const Range& range) {
  range.end();
  requires Integer<std::remove_cvref_t<decltype(*range.begin())>>;
  requires !OneOf<std::remove_cvref_t<decltype(*range.begin())>, char>;
};
}  // namespace detail

/// A list of int64 that needs no allocation for up to six entries.
class TRINE_API Shape {
 public:
  // The member types of a std::vector.
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  // It is made from a braced list, one integer or any range of them, and copies as a value does.
  Shape() = default;
  Shape(std::initializer_list<AnyInteger> values) {
    for (const AnyInteger entry : values) push_back(entry.value);
  }
  template <detail::Integer T>
  Shape(T value) {
    push_back(AnyInteger(value).value);
  }
  template <detail::IntegerRange Range>
  Shape(const Range& values) {
    for (const AnyInteger entry : values) push_back(entry.value);
  }
  Shape(const Shape& other) : local_(other.local_), size_(other.size_) {
    if (other.heap_ != nullptr) copy_heap(other);
  }
  Shape(Shape&& other) noexcept { take(other); }
  Shape& operator=(const Shape& other) {
    if (this != &other) *this = Shape(other);
    return *this;
  }
  Shape& operator=(Shape&& other) noexcept {
    if (this != &other) {
      delete[] heap_;
      take(other);
    }
    return *this;
  }
  ~Shape() { delete[] heap_; }

  // These read as a std::vector's do.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* data() { return heap_ != nullptr ? heap_ : local_.data(); }
  const std::int64_t* data() const { return heap_ != nullptr ? heap_ : local_.data(); }
  iterator begin() { return data(); }
  iterator end() { return data() + size_; }
  const_iterator begin() const { return data(); }
  const_iterator end() const { return data() + size_; }
  /// Not checked. Tensor::shape(axis) is, and takes negative axes.
  std::int64_t& operator[](std::size_t position) { return data()[position]; }
  std::int64_t operator[](std::size_t position) const { return data()[position]; }
  std::int64_t& back() { return data()[size_ - 1]; }
  std::int64_t back() const { return data()[size_ - 1]; }

  // These change it as a std::vector's do.
  void push_back(std::int64_t value) {
    if (size_ == capacity_) grow();
    data()[size_++] = value;
  }
  void resize(std::size_t size, std::int64_t value = 0) {
    while (size_ < size) push_back(value);
    size_ = static_cast<std::uint32_t>(size);
  }
  void clear() { size_ = 0; }
  void insert(const_iterator position, std::int64_t value);
  void erase(const_iterator position);

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint32_t local_capacity = 6;

  void grow();
  void copy_heap(const Shape& other);
  void take(Shape& other) noexcept {
    local_ = other.local_;
    heap_ = other.heap_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.heap_ = nullptr;
    other.size_ = 0;
    other.capacity_ = local_capacity;
  }

  std::array<std::int64_t, local_capacity> local_{};
  std::int64_t* heap_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = local_capacity;
};

/// The distance between neighbours along each axis, in elements.
using Strides = Shape;

/// NumPy's spelling: "(3, 4)", "(3,)" or "()".
TRINE_API std::string to_string(const Shape& shape);
/// Writes what to_string gives.
TRINE_API std::ostream& operator<<(std::ostream& stream, const Shape& shape);

/// The shape that both broadcast to. Throws ValueError if there is none.
TRINE_API Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The type of `all_axes`.
struct AllAxes {
  explicit AllAxes() = default;
};
/// Stands for every axis, as `axis=None` does in NumPy.
inline constexpr AllAxes all_axes{};

/// One axis, several, or `all_axes`. Negative axes count from the last.
class Axes {
 public:
  /// `{}` could mean no axes or all of them. Pass `all_axes`, or an empty Shape for none.
  Axes() = delete;
  /// From `all_axes`, one axis, a braced list or any range of integers.
  Axes(AllAxes /*tag*/) : all_(true) {}
  template <detail::Integer T>
  Axes(T axis) : list_(axis) {}
  Axes(std::initializer_list<AnyInteger> axes) : list_(axes) {}
  template <detail::IntegerRange Range>
  Axes(const Range& axes) : list_(axes) {}

  /// Whether it was made from `all_axes`.
  bool is_all() const { return all_; }
  /// The axes as given; empty for `all_axes`.
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = false;
};

/// Exactly one axis; a bool or a float does not convert to it.
using Axis = AnyInteger;

}  // namespace trine
