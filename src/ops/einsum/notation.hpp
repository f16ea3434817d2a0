// Reading einsum's subscripts.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "trine/tensor.hpp"

namespace trine::detail::einstein {

/// A letter's code, or below those the number of an ellipsis's axis, counted from its last.
using Label = std::size_t;
inline constexpr std::size_t label_count = 128;
using Labels = std::vector<Label>;
using LabelSet = std::bitset<label_count>;

LabelSet set_of(const Labels& labels);

struct Equation {
  std::vector<Labels> inputs;  ///< One label for each axis of each operand.
  Labels output;
  /// What each label's axes broadcast to.
  std::array<std::int64_t, label_count> extents{};

  Shape shape_of(const Labels& labels) const;
};

/// Throws ValueError if the subscripts are malformed or do not match the operands' shapes.
Equation parse(std::string_view subscripts, std::span<const Tensor> operands);

}  // namespace trine::detail::einstein
