// An array with a chosen layout, and a copy on the host that says what it should hold.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "backend/backend.hpp"

namespace trine::detail {

enum class Order : std::uint8_t {
  contiguous,
  shifted,  ///< Contiguous from an odd offset.
  padded,   ///< With every run of the last axis aligned.
  flipped,  ///< Padded, and backwards along the first axis.
  stepped,  ///< Every third element, backwards.
  transposed,
  // The rest repeat elements, so they cannot be stored to.
  same_rows,
  same_columns,
  one_element,
};

/// Calls `visit` for each index of the shape, in row-major order.
void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit);

class HostArray {
 public:
  /// Fills the whole block, gaps included, with integers from `lowest` to `highest`.
  HostArray(Backend& backend, DType dtype, const Shape& shape, Order order, std::mt19937& random,
            int lowest = 0, int highest = 3);

  DType dtype() const { return block_.dtype; }
  ArrayArgument argument() const;
  /// Entries of `index` past the array's axes are ignored.
  std::int64_t& operator[](const Shape& index);

  /// Whether the device's block holds what the host's does.
  testing::AssertionResult matches_device() const;

 private:
  Backend& backend_;
  Layout layout_;
  BufferView block_;
  std::vector<std::int64_t> values_;
};

}  // namespace trine::detail
