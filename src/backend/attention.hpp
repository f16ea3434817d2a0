// Attention as a routine: for a few queries on GPUs, and for any number on the CPU.
#pragma once

#include <cstdint>

#include "core/storage.hpp"

namespace trine::detail {

/// For each row, out = softmax(scale * key @ query + mask) @ value, or zeros if the mask hides
/// every key. Each row reads its keys and values anew, but not those that are hidden.
///
/// All views have the same row axes and any strides, but `out` is contiguous. Each spans less than
/// max_bytes and than the device's Limits::largest_shared_block. They have one floating dtype, but
/// the mask is of bools or of the wide_dtype, and may have no storage.
struct Attention {
  static constexpr std::int64_t max_width = 256;  ///< And the most outputs.
  static constexpr std::int64_t max_bytes = std::int64_t{1} << 31U;

  BufferView query;  ///< (rows..., width)
  BufferView key;    ///< (rows..., keys, width)
  BufferView value;  ///< (rows..., keys, outputs)
  BufferView mask;   ///< (rows..., keys)
  BufferView out;    ///< (rows..., outputs)
  double scale = 1;
};

/// out = softmax(scale * query @ key^T + mask) @ value, with zeros for a query that sees no key.
///
/// All views have the same batch axes and any strides, but `out` is contiguous. They are all
/// float32 or all float64, but the mask may be of bools, or have no storage.
struct BandedAttention {
  BufferView query;  ///< (batch..., queries, width)
  BufferView key;    ///< (batch..., keys, width)
  BufferView value;  ///< (batch..., keys, outputs)
  BufferView mask;   ///< (batch..., queries, keys)
  BufferView out;    ///< (batch..., queries, outputs)
  double scale = 1;
  bool is_causal = false;
};

/// The gradients of that. Here `out` is the result's cotangent, which is read and has any strides.
/// The gradients are contiguous. Those of the keys and values come as the sum of any number of
/// slices, which threads can fill side by side, and are not wanted if they have no storage.
struct AttentionGradients : BandedAttention {
  static constexpr std::int64_t max_keys = 32768;  ///< Each takes 768 bytes in every thread.

  std::int64_t slices = 1;
  BufferView of_query;  ///< (batch..., queries, width)
  BufferView of_key;    ///< (slices, batch..., keys, width)
  BufferView of_value;  ///< (slices, batch..., keys, outputs)
};

}  // namespace trine::detail
