// The inputs of the benchmarks and their right answers, for trine and its baselines alike.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace bench {

/// Numbers in [-1, 1) that depend on the seed alone.
std::vector<float> random_values(std::int64_t count, std::uint32_t seed);

/// Row-major operands for the array programs.
struct Arrays {
  Arrays(std::int64_t row_count, std::int64_t column_count);

  std::int64_t rows;
  std::int64_t columns;
  std::vector<float> a;           ///< (rows, columns)
  std::vector<float> b;           ///< (rows, columns)
  std::vector<float> thresholds;  ///< (columns,)
  std::vector<float> fills;       ///< (rows, 1)
};

enum class Program : std::uint8_t {
  add,          ///< a + b
  chain,        ///< exp(-(maximum(sqrt(abs(a * b + 0.5 - a) + 1), b) * a)), which is 10 ops
  where,        ///< where(a > thresholds, a, fills)
  sum_all,      ///< sum(a)
  sum_rows,     ///< sum(a, 1)
  sum_columns,  ///< sum(a, 0)
};

struct ProgramInfo {
  Program program;
  std::string_view name;
  int arrays_moved;  ///< The fewest (rows, columns) arrays that must be read or written.
};

inline constexpr std::array<ProgramInfo, 6> programs{{{Program::add, "add", 3},
                                                      {Program::chain, "chain", 3},
                                                      {Program::where, "where", 2},
                                                      {Program::sum_all, "sum_all", 1},
                                                      {Program::sum_rows, "sum_rows", 1},
                                                      {Program::sum_columns, "sum_columns", 1}}};

/// Throws std::runtime_error unless the result agrees with a plain loop in double precision.
void check(Program program, const Arrays& arrays, std::span<const float> result);

/// Two row-major square matrices.
struct Factors {
  /// With `narrow`, every entry is exact in bfloat16.
  Factors(std::int64_t order, bool narrow);

  std::int64_t size;
  bool is_bfloat16;
  std::vector<float> a;
  std::vector<float> b;
};

/// Throws std::runtime_error unless sampled entries of the product are right. In float32 the bound
/// is too tight for TF32.
void check(const Factors& factors, std::span<const float> product);

}  // namespace bench
