// Element access for a caller's own loops.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "trine/dtype.hpp"

namespace trine {

/// Strided host memory with N axes, from Tensor::read or Tensor::write. Indices are not checked.
template <class T, std::size_t N>
class Accessor {
 public:
  /// Keeps `data` alive, and copies N extents and N strides.
  Accessor(std::shared_ptr<T> data, const std::int64_t* shape, const std::int64_t* strides)
      : data_(std::move(data)) {
    for (std::size_t axis = 0; axis != N; ++axis) {
      shape_[axis] = shape[axis];
      strides_[axis] = strides[axis];
    }
  }

  /// The element at these indices.
  template <detail::Integer... Indices>
    requires(sizeof...(Indices) == N)
  T& operator()(Indices... indices) const {
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    ((offset += static_cast<std::int64_t>(indices) * strides_[axis++]), ...);
    return data_.get()[offset];
  }

  /// The element whose indices are all 0.
  T* data() const { return data_.get(); }
  /// The extent of an axis.
  std::int64_t shape(std::size_t axis) const { return shape_[axis]; }
  /// In elements.
  std::int64_t stride(std::size_t axis) const { return strides_[axis]; }

 private:
  std::shared_ptr<T> data_;
  std::array<std::int64_t, N> shape_{};
  std::array<std::int64_t, N> strides_{};
};

}  // namespace trine
