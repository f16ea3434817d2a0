// Sorting a few thousand elements within one group. What is sorted is one tag for each: some bits
// of its key above its slot in the tile. The elements themselves move once, at the end.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/collectives.hpp"

namespace trine::detail::gpu {

/// The threads of every sorting kernel: one for each value of a byte.
inline constexpr std::uint32_t sorting_threads = 256;

/// A scan of u32 sums over the group that needs fewer barriers and less memory than group_scan.
class PrefixSum {
 public:
  explicit PrefixSum(KernelBuilder& builder);
  /// A barrier must come between two calls.
  Scanned<Value> operator()(Value value) const;

 private:
  KernelBuilder& builder_;
  std::vector<Buffer> levels_;
};

/// The elements that a tile takes, which lie side by side.
struct Stretch {
  Value start;
  Value count;

  /// Where to read for each of this thread's slots; the last element for a vacant one.
  Values indices(KernelBuilder& builder) const;
  /// The same stretch, as far as no compiler can tell, and depending on `after`. What is read
  /// through it is read anew, from the cache. Keeping it in registers while the tags are sorted
  /// would halve the groups that a GPU can run at once.
  Stretch afresh(KernelBuilder& builder, Value after) const;
};

/// The slots of a tile, in shared memory. Thread t holds slots t, t + 256 and so on, and a Values
/// has one register for each. The whole group calls each function together.
class Tile {
 public:
  static constexpr std::uint32_t slot_bits = 16;
  static constexpr std::uint32_t round_bits = 4;
  /// The key bits of a slot with no element, which keep it last.
  static constexpr std::uint32_t vacant = 0xFFFF;

  static std::uint32_t capacity(const Capabilities& capabilities);
  /// This thread's slots.
  static Values slots(KernelBuilder& builder);

  explicit Tile(KernelBuilder& builder);

  /// From the low 16 bits of each key.
  void set_tags(const Values& keys, const Values& slots) const;
  /// Sorts the tags stably by this many rounds' worth of their lowest key bits.
  void sort_tags(Value rounds) const;
  struct Tags {
    Values keys;
    Values slots;
  };
  Tags tags() const;
  /// The words that were given for the slots `sources`. This overwrites the tags.
  Values exchange(const Values& words, const Values& sources) const;

  const PrefixSum& prefix_sum() const { return prefix_sum_; }

 private:
  void fill(const Values& words) const;
  void sort_round(Value shift) const;
  void scan_counters() const;

  KernelBuilder& builder_;
  Values slots_;
  Buffer words_;
  PrefixSum prefix_sum_;
};

}  // namespace trine::detail::gpu
