// The vector loops that the CPU back end is made of. Each find function returns the loop for the
// best instruction set that the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cpu/cache.hpp"
#include "scalar/op.hpp"
#include "scalar/program.hpp"
#include "trine/dtype.hpp"

namespace trine::detail::cpu {

/// Loops over registers work on whole granules of this many elements, so they have no remainder.
/// It is a multiple of every target's vector length.
inline constexpr std::int64_t granule = 16;

/// The bytes of one element in a register. A boolean is 32 equal bits.
constexpr std::int64_t width_of(scalar::Type type) { return scalar::bit_width(type) / 8; }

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
  Window moved(std::int64_t row, std::int64_t column, std::int64_t itemsize) const {
    return {address + (row * row_stride + column * column_stride) * itemsize, row_stride,
            column_stride};
  }
  Window flipped() const { return {address, column_stride, row_stride}; }
};

/// A value for each element of some rows.
struct Operand {
  const std::byte* data;
  std::int64_t varies;         ///< 1, or 0 if a row is a single granule of equal elements.
  std::int64_t row_bytes = 0;  ///< From one row to the next, so 0 if all are the same.
};

/// What a loop asks of memory as it runs: one fetch at the start of each row, and after every
/// `interval` elements within it, until none is left.
struct Fetches {
  static constexpr std::int64_t stride = 2 * granule;  ///< An interval is a multiple of it.

  const Fetch* next = nullptr;
  const Fetch* end = nullptr;
  std::int64_t interval = 0;
};

/// The rows that a loop writes.
struct Rows {
  std::int64_t count;
  std::int64_t length;  ///< In elements: whole granules.
  std::int64_t bytes;   ///< From one row to the next.
  Fetches fetches{};
};

/// Such as "AVX2".
std::string_view instruction_set();

/// Keeps later calls of the find functions from choosing anything above "avx2" or "baseline".
/// Throws ValueError for another name.
void limit_instruction_set(std::string_view limit);

/// One instruction. The result may replace an operand of the same width that varies.
using Loop = void (*)(std::byte* result, const Operand& a, const Operand& b, const Operand& c,
                      const Operand& d, const Rows& rows);
/// These are null where there is no accurate loop. `operand` is the first operand's type.
Loop find_arithmetic(scalar::Opcode opcode, scalar::Type result, scalar::Type operand);
Loop find_elementary(scalar::Opcode opcode, scalar::Type type);

/// A step of a run, which combines the value so far with the next operand.
enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  subtract_from,
  multiply,
  divide,
  divide_into
};
/// The loop for two or three steps on floats, such as (a * b + c) - d, or null. It rounds after
/// each step, and saves the stores and loads between them.
Loop find_run(std::span<const Arithmetic> steps, scalar::Type type);

/// Other loops on floats that stand for several instructions.
enum class Compound : std::uint8_t {
  sum_of_products,
  difference_of_products,
  sum_of_squares,
  difference_of_squares,
  sum_of_squares_is_less,
  squared_difference,
  plus_squared_difference,
  horner,  ///< Two multiply_add by b.
  sum_is_less,
  if_less,
  if_less_equal,
  sum_if,  ///< For 32 bits only, as booleans are; so are the next two.
  difference_if,
  product_if,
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

/// The positions that a gather reads along one axis. A negative one counts from the end.
struct Picks {
  const std::byte* indices;
  std::int64_t row_stride;  ///< Of the indices.
  std::int64_t extent;
  std::int64_t stride;  ///< Of the axis.
};

/// Moves tiles between arrays and registers, whose rows are `pitch` elements apart. None touches an
/// array outside the window's footprint.
struct Transfers {
  /// Fills a register, which needs a spare granule past the tile.
  void (*pack)(std::byte* to, std::int64_t pitch, const Window& from, Tile tile);
  /// Fills one granule with the element at `from`.
  void (*spread)(std::byte* to, const std::byte* from);
  void (*unpack)(const Window& to, const std::byte* from, std::int64_t pitch, Tile tile);
  /// As pack, with each element moved by its pick. Returns the first index that is out of range, if
  /// there is one.
  using Gather = std::optional<std::int64_t> (*)(std::byte* to, std::int64_t pitch,
                                                 const Window& from, Tile tile, const Picks& picks);
  Gather gather_by_i32;
  Gather gather_by_i64;

  // The rest are for bits32 and bits64.

  /// As pack with no gaps, of an array whose every element is its own position.
  void (*number)(std::byte* to, std::int64_t first, const Window& steps, Tile tile);
  /// Move `count` records, which lie `stride` elements apart, to or from a row for each field.
  void (*split)(std::span<std::byte* const> fields, const std::byte* records, std::int64_t stride,
                std::int64_t count);
  void (*join)(std::byte* records, std::int64_t stride, std::span<const std::byte* const> fields,
               std::int64_t count);
};
const Transfers& find_transfers(Format format);

/// Copies whole cache lines, to the start of one, with streaming stores.
using WriteLines = void (*)(std::byte* to, const std::byte* from, std::int64_t bytes);
WriteLines find_write_lines();

/// Whether `count` integers of 4 or 8 bytes count up by ones, without overflow. False for less
/// than a granule.
bool is_ramp(const std::byte* integers, std::int64_t width, std::int64_t count);

/// Reduces a tile along one axis; the window's column stride is 1. With `onto` set, the results are
/// combined with those that are there.
using Fold = void (*)(std::byte* results, const Window& values, Tile tile, bool onto);
struct Folds {
  Fold each_row;
  Fold each_column;
  /// The first column that equals `wanted`, or is NaN if that is. There must be one.
  std::int64_t (*search)(const std::byte* row, std::int64_t columns, const std::byte* wanted);
  /// The same down every column, with each row's number an integer as wide as the values.
  void (*search_columns)(std::byte* rows, const Window& values, Tile tile, const std::byte* wanted);
};
/// For sum, prod, max and min.
Folds find_folds(Reduction reduction, scalar::Type type);

}  // namespace trine::detail::cpu
