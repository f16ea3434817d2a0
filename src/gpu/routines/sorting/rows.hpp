// What every sorting kernel reads and writes: elements as raw words, their keys, and their
// positions. Only the size of a dtype is compiled in; its order, and which arrays exist, are
// arguments, so few kernels are compiled.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backend/sort_keys.hpp"
#include "gpu/gpu_backend.hpp"

namespace trine::detail::gpu {

/// Contiguous matrices of one shape. A source with no positions has each element's own, and its
/// positions are otherwise uint32. A destination may lack either, and keeps as many of the sorted
/// elements of a row as it has room for.
struct Rows {
  BufferView values;
  BufferView positions;

  const Shape& shape() const { return (values.storage ? values : positions).shape; }
  std::int64_t count() const { return shape()[0]; }
  std::int64_t length() const { return shape()[1]; }
  Rows sliced(std::size_t axis, std::int64_t begin, std::int64_t end) const;
};

/// The most elements of this dtype that a kernel may span, along with their positions.
std::int64_t max_rows_span(const GpuBackend& backend, DType dtype);

/// The views and arguments of a launch, in the order in which its kernel declares them.
struct Operands {
  std::vector<BufferView> views;
  std::vector<Scalar> arguments;

  Operands& add(const std::vector<BufferView>& more_views, const std::vector<Scalar>& more);
};

/// The elements of a source.
class Keys {
 public:
  /// Declares what `operands` gives.
  Keys(KernelBuilder& builder, DType dtype);
  static Operands operands(const BufferView& values, const KeyRule& rule);
  /// Part of the name of a kernel: the same for dtypes that can share it.
  static std::string label(DType dtype);
  /// The u32 words of an element, and of its key.
  static std::uint32_t word_count(DType dtype);

  DType dtype() const { return dtype_; }
  Values load_words(Value index) const;
  /// The least significant word first.
  Values load_key(Value index) const;

 private:
  Value key_of(Value bits) const;

  DType dtype_;
  Buffer values_;
  Value all_, sign_, flip_, largest_, nan_;
};

/// The bits of a key from `shift` on, up to the end of the word that they begin in.
Value key_bits(const Values& key, Value shift);

/// Takes elements and positions from a source to a destination.
class Mover {
 public:
  /// The place of an element that is not to be written.
  static constexpr std::uint32_t nowhere = ~0U;
  /// Gives a thread the words that it is to write, for those that it has read.
  using Exchange = std::function<Values(const Values&)>;

  /// Declares what `operands` gives.
  Mover(KernelBuilder& builder, const Keys& keys);
  static Operands operands(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                           const Rows& destination);

  /// Reads at `indices` and writes at `places`. `own_positions` are those of the elements to be
  /// written, for a source that has none. The whole group must call it.
  void move(const Values& indices, const Exchange& exchange, const Values& own_positions,
            const Values& places) const;

 private:
  void move_values(const Values& indices, const Exchange& exchange, const Values& places) const;
  void write(const Buffer& buffer, const Values& places, const std::vector<Values>& words) const;

  KernelBuilder& builder_;
  const Keys& keys_;
  Buffer positions_in_, values_out_, positions_out_;
  Value has_positions_, wants_values_, position_words_;
};

}  // namespace trine::detail::gpu
