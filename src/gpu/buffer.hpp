// Typed memory in the kernel language.
#pragma once

#include <cstdint>

#include "gpu/kernel_program.hpp"
#include "gpu/registers.hpp"

namespace trine::detail::gpu {

class KernelBuilder;

/// The most bytes that one instruction loads or stores.
inline constexpr std::uint32_t vector_bytes = 16;

/// The elements of `dtype` in the widest access.
constexpr std::uint32_t vector_lanes(DType dtype) {
  return vector_bytes / static_cast<std::uint32_t>(itemsize(dtype));
}

/// An array of any dtype, in a bound view or in shared memory.
///
/// Indices are u32 (on CUDA also u64), and count from the view's first element. They wrap, so a
/// negative stride works as a u32. They must be in range.
class Buffer {
 public:
  Buffer() = default;
  /// `origin` is where element 0 lies in the memory; unset for its start.
  Buffer(KernelBuilder& builder, std::uint32_t memory, DType dtype, Value origin)
      : builder_(&builder), memory_(memory), dtype_(dtype), origin_(origin) {}

  DType dtype() const { return dtype_; }
  /// The same bytes as another dtype, to which element 0 must be aligned.
  Buffer as(DType dtype) const;
  /// Another array in the same memory, which starts `origin` of its elements into it.
  Buffer beside(DType dtype, Value origin) const { return {*builder_, memory_, dtype, origin}; }
  /// The array that starts so many elements later, for loads and stores of packs that divide that
  /// number. Their indices must be in range without the move, and then share one address.
  Buffer moved(std::int32_t elements) const;

  Element load(Value index) const;
  /// Leaves the neighbouring bytes alone, even if other threads write them. In WGSL that takes
  /// atomics for 8- and 16-bit dtypes, so store whole packs where speed matters.
  void store(Value index, const Element& element) const;
  /// For a real dtype: `value` is an Element's register.
  void store(Value index, Value value) const { store(index, Element{dtype_, value}); }

  /// The `count` elements from `pack * count` on, in accesses of up to 16 bytes. `count` is a power
  /// of two, and the view's offset is a multiple of it. If the array may end within the pack,
  /// `valid` (a u32, at least 1) tells how many elements exist; the others are unspecified.
  Elements load_pack(Value pack, std::uint32_t count, Value valid = {}) const;
  /// The inverse. Elements from `valid` on keep their values; no other thread may write them.
  void store_pack(Value pack, const Elements& elements, Value valid = {}) const;

  /// Updates the bits of an element of 4 bytes with a u32, and returns the old bits.
  Value atomic(Atomic operation, Value index, Value operand) const;
  /// Stores `desired` if the bits are `expected`, and returns whether it did. It may fail without
  /// cause, so call it in a loop.
  Value compare_exchange(Value index, Value expected, Value desired) const;

 private:
  /// One access: `bytes` wide, at `index + displacement` such widths from the start of the memory.
  struct Place {
    Value index;
    std::uint32_t bytes;
    std::int32_t displacement = 0;
  };

  Value absolute(Value pack, std::uint32_t count) const;
  Place place_at(Value index, std::uint32_t lanes) const;
  Values read(Place place) const;
  void write(Place place, const Values& words) const;
  Value access(Intrinsic intrinsic, Type type, Place place, const Values& operands = {},
               std::uint32_t which = 0) const;

  KernelBuilder* builder_ = nullptr;
  std::uint32_t memory_ = 0;
  DType dtype_ = float32;
  Value origin_;
  std::int32_t displacement_ = 0;
};

}  // namespace trine::detail::gpu
