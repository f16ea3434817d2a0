// The rows of a sort: sharing them out, and putting the positions of one in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>

#include "backend/sort_keys.hpp"

namespace trine::detail::cpu {

/// Calls body(begin, end, threads) on ranges of the rows of a matrix, with the number of threads
/// that each row may use: the pool works either across the rows or within them.
void share_rows(const Shape& shape, double cycles_per_element,
                const std::function<void(std::int64_t, std::int64_t, int)>& body);

/// Calls `visit` with a zero of the unsigned type of this size.
template <class Visitor>
auto visit_bits(std::size_t size, const Visitor& visit) {
  switch (size) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

template <class Bits>
Bits bits_at(const std::byte* elements, std::uint64_t position) {
  Bits bits;
  std::memcpy(&bits, elements + position * sizeof(Bits), sizeof(Bits));
  return bits;
}

/// One row of a contiguous matrix of any dtype.
class Row {
 public:
  Row(const BufferView& matrix, std::int64_t index, const KeyRule& rule);

  const std::byte* data() const { return data_; }
  std::int64_t length() const { return length_; }
  DType dtype() const { return dtype_; }
  const KeyRule& rule() const { return rule_; }

  /// The 64-bit words of a key, which are compared in turn.
  int words() const { return dtype_ == complex128 ? 2 : 1; }
  /// Replaces each position by the first word of its element's key.
  void look_up_keys(std::span<std::uint64_t> positions) const;

  /// Sorts distinct positions by their elements, and equal elements by position. That leaves other
  /// bits above them, which `write` ignores.
  void order(std::span<std::uint64_t> positions, int threads) const;
  /// Writes the elements at the positions, and the positions, to this row of those outputs that
  /// have storage.
  void write(const std::uint64_t* positions, const BufferView& values,
             const BufferView& positions_out) const;

 private:
  void order_from(int word, std::span<std::uint64_t> entries, int threads) const;
  void order_ties(int word, std::span<std::uint64_t> entries, int threads) const;
  template <class Visitor>
  void visit_keys(int word, std::span<std::uint64_t> entries, const Visitor& visit) const;

  std::int64_t index_;
  std::int64_t length_;
  DType dtype_;
  const std::byte* data_;
  KeyRule rule_;
  int position_bits_;
  std::uint64_t position_mask_;
};

}  // namespace trine::detail::cpu
