// What a binary file holds, as its headers tell.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "trine/io.hpp"

namespace trine::detail::io {

/// The functions give tensors on the CPU, need the open file, and may throw FormatError.
struct ListedArray {
  std::string name{};
  DType dtype = float64;
  Shape shape{};
  std::function<Tensor()> read{};
  /// A vector of the elements that are stored first. There must be so many.
  std::function<Tensor(std::int64_t count)> read_start{};
  std::string fault{};  ///< If this tells why it cannot be read, only the name is set.
};

struct Listing {
  std::vector<ListedArray> arrays;
  Archive::Metadata metadata;
};

}  // namespace trine::detail::io
