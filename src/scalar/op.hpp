// The elementwise ops and reductions, and their rules for dtypes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace trine::detail {

enum class Op : std::uint8_t {
#define TRINE_OP(name, ...) name,
#include "scalar/op_table.inc"
};

/// The promoted dtypes that an op takes.
enum class Domain : std::uint8_t {
  any,
  numeric,  ///< All but bool.
  real,     ///< All but complex.
  bits,     ///< Bool and integers.
};

/// How the operands' promoted dtype turns into the one that they are all converted to.
enum class Promotion : std::uint8_t {
  common,
  bool_as_int8,
  smallest_float,  ///< Bools and integers become the first of float16, 32 and 64 that holds them.
  default_float,   ///< Bools and integers become float64.
  complex_part,    ///< float32 or float64.
  truth,           ///< bool.
};

/// The result's dtype, given the converted operands'.
enum class Result : std::uint8_t { same, boolean, real, complex };

/// Whether the op is cheap enough to repeat under a broadcast.
enum class Cost : std::uint8_t { cheap, costly };

inline constexpr std::size_t max_arity = 8;

struct OpInfo {
  std::string_view name;
  std::uint8_t arity;
  Domain domain;
  Promotion promotion;
  Result result;
  Cost cost;
};

inline constexpr std::array op_table{
#define TRINE_OP(name, arity, domain, promotion, result, cost) \
  OpInfo{#name, arity, Domain::domain, Promotion::promotion, Result::result, Cost::cost},
#include "scalar/op_table.inc"
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

/// Each is associative and commutative up to rounding. argmax and argmin reduce (value, position)
/// pairs: NaN beats any number, and the lowest position wins a tie.
enum class Reduction : std::uint8_t { sum, prod, max, min, argmax, argmin };

constexpr bool takes_position(Reduction reduction) { return reduction >= Reduction::argmax; }

constexpr std::string_view name(Reduction reduction) {
  constexpr std::array names{"sum", "prod", "max", "min", "argmax", "argmin"};
  return names[static_cast<std::size_t>(reduction)];
}

}  // namespace trine::detail
