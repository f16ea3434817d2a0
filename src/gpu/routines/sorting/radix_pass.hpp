// One pass of a radix sort or a radix select over rows of many tiles.
#pragma once

#include <cstdint>

#include "gpu/routines/sorting/rows.hpp"

namespace trine::detail::gpu {

/// What a pass sorts or counts the elements by.
struct Digit {
  enum class Kind : std::uint8_t {
    byte,           ///< The byte of the key at `shift`.
    matching_byte,  ///< The same, counting only keys whose higher bytes are the threshold's.
    side,           ///< 0, 1 or 2 for a key below, at or above the threshold.
  };
  Kind kind = Kind::byte;
  std::int64_t shift = 0;
  /// (rows, words of a key), with the least significant first; unset for Kind::byte.
  BufferView thresholds{};
};

/// Making one counts the digits. There is one row, or else all the rows together span no more than
/// max_rows_span.
class RadixPass {
 public:
  RadixPass(GpuBackend& backend, const KeyRule& rule, Rows source, Digit digit);

  /// (rows, 256): how often each digit occurs in each row. Not contiguous.
  BufferView totals() const;
  /// Writes the rows in a stable order of their digits. Not for Kind::matching_byte.
  void scatter(const Rows& destination) const;

 private:
  /// Calls `launch` with each stretch of the rows that a kernel can span, and where it begins.
  void for_each_piece(const Rows& rows,
                      const std::function<void(const Rows&, std::int64_t)>& launch) const;
  void launch(std::string_view name, void (*build)(KernelBuilder&, DType, Digit::Kind),
              const Rows& piece, std::int64_t begin, Operands operands) const;

  GpuBackend& backend_;
  KeyRule rule_;
  Rows source_;
  Digit digit_;
  std::int64_t tile_length_;
  BufferView counts_;  ///< (rows, tiles, 256)
  BufferView ends_;    ///< Their running totals over the tiles.
};

}  // namespace trine::detail::gpu
