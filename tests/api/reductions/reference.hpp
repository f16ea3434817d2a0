// What each reduction must give, worked out in long double or in exact integers.
#pragma once

#include <gtest/gtest.h>

#include <span>
#include <string_view>
#include <vector>

#include "support/exact.hpp"
#include "trine/trine.hpp"

namespace trine::test {

/// The true result for one group of elements.
struct Truth {
  Exact value;
  /// What an inexact result may be off by before its last rounding, in the accumulator's epsilons.
  Real slack = 0;
};

enum class Yields : std::uint8_t { total, mean, spread, same, index, truth };

struct ReductionCase {
  std::string_view name;
  Tensor (*call)(const Tensor& x, const Axes& axes, bool keepdims);
  Yields yields;
  /// The group is in row-major order, and the dtype is the result's.
  Truth (*truth)(const Exacts& group, DType dtype);
  bool takes_complex = true;
};

std::span<const ReductionCase> reduction_cases();
/// The cases of these names.
std::vector<ReductionCase> reduction_cases(std::initializer_list<std::string_view> names);

/// A tensor, and its values in row-major order.
struct Sample {
  Tensor tensor;
  Exacts values;
};

/// Evaluates the reductions together, and checks their dtypes, shapes and values.
void check_reductions(std::span<const ReductionCase> cases, const Sample& sample, const Shape& axes,
                      bool keepdims = false);

}  // namespace trine::test
