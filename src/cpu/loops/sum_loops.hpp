// The loops that add up many operands at once, as a stencil or a step of an integrator does.
#pragma once

#include <array>
#include <cstddef>

#include "cpu/loops/loops.hpp"

namespace trine::detail::cpu {

/// (the sum of the inner terms) * scale + (the sum of the outer terms), on floats. Each term has a
/// weight, and they are added in order, with rounding after each step. A weight of 1 changes no
/// bit, and a negative one gives the bits of a subtraction.
struct WeightedSum {
  static constexpr std::size_t least_inner = 2;
  static constexpr std::size_t most_inner = 8;
  static constexpr std::size_t max_terms = most_inner + 2;

  struct Weight {
    const std::byte* number;  ///< Null for 1.
    float sign;
  };

  std::array<Operand, max_terms> terms;  ///< The inner ones first.
  std::array<Weight, max_terms> weights;
  Weight scale;
};

/// The result may replace a term, as for a Loop.
using SumLoop = void (*)(std::byte* result, const WeightedSum& sum, const Rows& rows);

/// Which loop a sum takes.
struct SumShape {
  std::size_t inner = 0;
  std::size_t outer = 0;  ///< 1 or 2.
  bool is_plain = false;  ///< Whether every inner weight but the last is 1.
};

/// May be null for two outer terms.
SumLoop find_sum(SumShape shape, scalar::Type type);

}  // namespace trine::detail::cpu
