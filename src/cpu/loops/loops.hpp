// The vector loops that the CPU back end is made of. Each find function returns the loop for the
// best instruction set that the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "scalar/op.hpp"
#include "scalar/program.hpp"
#include "trine/dtype.hpp"

namespace trine::detail::cpu {

/// Loops over registers work on whole granules of this many elements, so they have no remainder.
/// It is a multiple of every target's vector length.
inline constexpr std::int64_t granule = 16;

/// The bytes of one element in a register. A boolean is 32 equal bits.
constexpr std::int64_t width_of(scalar::Type type) { return scalar::bit_width(type) / 8; }

/// A tile's elements are packed row after row, with no gaps.
struct Tile {
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  std::int64_t size() const { return rows * columns; }
};

/// Where a tile lies in an array. The strides count elements.
struct Window {
  std::byte* address;
  std::int64_t row_stride;
  std::int64_t column_stride;

  bool is_uniform() const { return row_stride == 0 && column_stride == 0; }
  bool is_packed(Tile tile) const {
    return column_stride == 1 && (row_stride == tile.columns || tile.rows == 1);
  }
};

/// A value for each element of a tile. A uniform one is a single granule of equal elements.
struct Operand {
  const std::byte* data;
  std::int64_t varies;  ///< 1, or 0 if it is uniform.
};

/// Such as "AVX2".
std::string_view instruction_set();

/// Keeps later calls of the find functions from choosing anything above "avx2" or "baseline".
/// Throws ValueError for another name.
void limit_instruction_set(std::string_view limit);

/// One instruction on `count` elements, rounded up to whole granules. The result may replace an
/// operand of the same width.
using Loop = void (*)(std::byte* result, const Operand& a, const Operand& b, const Operand& c,
                      const Operand& d, std::int64_t count);
/// These are null where there is no accurate loop. `operand` is the first operand's type.
Loop find_arithmetic(scalar::Opcode opcode, scalar::Type result, scalar::Type operand);
Loop find_elementary(scalar::Opcode opcode, scalar::Type type);

/// A step of a run, which combines the value so far with the next operand.
enum class Arithmetic : std::uint8_t { add, subtract, subtract_from, multiply };
/// The loop for two or three steps on floats, such as (a * b + c) - d, or null. It rounds after
/// each step, and saves the stores and loads between them.
Loop find_run(std::span<const Arithmetic> steps, scalar::Type type);

/// Other loops on floats that stand for several instructions.
enum class Compound : std::uint8_t {
  sum_of_products,
  difference_of_products,
  horner,  ///< Two multiply_add by b.
  if_less,
  if_less_equal,
  interleave,  ///< Writes complex numbers, so twice as many elements.
};
Loop find_compound(Compound kind, scalar::Type type);

/// Whether one of the first `count` booleans is true.
using AnyTrue = bool (*)(const std::byte* booleans, std::int64_t count);
AnyTrue find_any_true();

/// How elements lie in memory. Those of fewer than 32 bits widen to 32 in a register.
enum class Format : std::uint8_t { boolean, signed8, bits8, signed16, bits16, bits32, bits64 };

constexpr std::int64_t width_of(Format format) {
  if (format >= Format::bits32) return format == Format::bits64 ? 8 : 4;
  return format >= Format::signed16 ? 2 : 1;
}

constexpr Format format_of(scalar::Type type) {
  return width_of(type) == 8 ? Format::bits64 : Format::bits32;
}

/// Moves tiles between arrays and registers. None touches an array outside the window's footprint.
struct Transfers {
  /// Fills a register, which needs a spare granule past the tile.
  void (*pack)(std::byte* to, const Window& from, Tile tile);
  /// Fills one granule with the element at `from`.
  void (*spread)(std::byte* to, const std::byte* from);
  void (*unpack)(const Window& to, const std::byte* from, Tile tile);
  /// As pack, with each element moved by `stride` times its index along an axis of `extent`; a
  /// negative index counts from the end. Returns the first index that is out of range, or null.
  const std::int64_t* (*gather)(std::byte* to, const Window& from, Tile tile,
                                const std::int64_t* indices, std::int64_t extent,
                                std::int64_t stride);
  /// For bits32 and bits64: as pack, of an array whose every element is its own position.
  void (*number)(std::byte* to, std::int64_t first, const Window& steps, Tile tile);
};
const Transfers& find_transfers(Format format);

/// Reduces a tile along one axis; the window's column stride is 1. With `onto` set, the results are
/// combined with those that are there.
using Fold = void (*)(std::byte* results, const Window& values, Tile tile, bool onto);
struct Folds {
  Fold each_row;
  Fold each_column;
  /// The first column that equals `wanted`, or is NaN if that is. There must be one.
  std::int64_t (*search)(const std::byte* row, std::int64_t columns, const std::byte* wanted);
};
/// For sum, prod, max and min.
Folds find_folds(Reduction reduction, scalar::Type type);

}  // namespace trine::detail::cpu
