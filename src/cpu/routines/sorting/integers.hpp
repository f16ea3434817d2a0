// Sorting unsigned integers, which every sort on the CPU comes down to.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace trine::detail::cpu {

/// The fewest elements of one row that are handed to a thread.
inline constexpr std::int64_t row_grain = 16384;

/// Sorts in place, on about this many of the pool's threads.
void sort_integers(std::span<std::uint32_t> numbers, int threads);
void sort_integers(std::span<std::uint64_t> numbers, int threads);

/// How many elements of a row topk samples.
inline std::int64_t sample_count(std::int64_t length) {
  return static_cast<std::int64_t>(std::pow(static_cast<double>(length), 2.0 / 3) / 2);
}

/// Where the i-th of `samples` evenly spread positions below `count` is. Each is moved within its
/// share by a fixed hash, so that data with a period is sampled fairly.
inline std::int64_t sample_position(std::int64_t i, std::int64_t samples, std::int64_t count) {
  const std::int64_t share = count / samples;
  const std::uint64_t hash = static_cast<std::uint64_t>((i + 1) * (i + 7)) * 0x9E3779B97F4A7C15U;
  return i * share + static_cast<std::int64_t>((hash >> 32U) * share >> 32U);
}

}  // namespace trine::detail::cpu
