// The first levels of a quicksort run as parallel partitions in place, until there are a few pieces
// for each thread. Highway's VQSort (Wassenberg, Blacher, Giesen and Sanders, "Vectorized and
// performance-portable Quicksort") then sorts the pieces side by side.
#include "cpu/routines/sorting/integers.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include "backend/interruption.hpp"
#include "core/layout.hpp"
#include "cpu/loops/key_loops.hpp"
#include "cpu/parallel.hpp"

namespace trine::detail::cpu {

namespace {

constexpr std::int64_t block = 4096;
// One thread sorts so many in about a second, which an interruption must wait for.
constexpr std::size_t longest_piece = std::size_t{1} << 26U;

template <class T>
void sort_here(std::span<T> numbers) {
  check_for_interruption();
  hwy::VQSort(numbers.data(), numbers.size(), hwy::SortAscending());
}

struct Range {
  std::int64_t begin;
  std::int64_t end;
};
struct Swap {
  std::int64_t first;
  std::int64_t second;
  std::int64_t count;
};

// Each block holds its lows and then its highs. These swaps bring all the lows before `split`.
std::vector<Swap> plan_swaps(const std::vector<std::int64_t>& lows, std::int64_t split) {
  std::vector<Range> early_highs;
  std::vector<Range> late_lows;
  for (std::int64_t i = 0; i < std::ssize(lows); ++i) {
    const std::int64_t middle = i * block + lows[i];
    const Range high{middle, std::min((i + 1) * block, split)};
    const Range low{std::max(i * block, split), middle};
    if (high.begin < high.end) early_highs.push_back(high);
    if (low.begin < low.end) late_lows.push_back(low);
  }
  std::vector<Swap> swaps;
  auto low = late_lows.begin();
  for (Range high : early_highs) {
    while (high.begin < high.end) {
      const std::int64_t count = std::min(high.end - high.begin, low->end - low->begin);
      swaps.push_back({high.begin, low->begin, count});
      high.begin += count;
      low->begin += count;
      if (low->begin == low->end) ++low;
    }
  }
  return swaps;
}

// Moves the numbers below the pivot to the front, and returns how many they are.
template <class T>
std::size_t partition(std::span<T> numbers, T pivot) {
  check_for_interruption();
  const auto partition_block = find_key_loops(sizeof(T)).partition;
  T* const data = numbers.data();
  const std::int64_t count = std::ssize(numbers);
  std::vector<std::int64_t> lows(static_cast<std::size_t>(ceil_divide(count, block)));
  parallel_for(std::ssize(lows), row_grain / block, [&](std::int64_t begin, std::int64_t end) {
    std::array<T, block> spare;
    for (std::int64_t i = begin; i < end; ++i) {
      lows[i] = partition_block(data + i * block, std::min(block, count - i * block), pivot,
                                spare.data());
    }
  });
  const std::int64_t split = std::reduce(lows.begin(), lows.end());
  const std::vector<Swap> swaps = plan_swaps(lows, split);
  parallel_for(std::ssize(swaps), 16, [&](std::int64_t begin, std::int64_t end) {
    for (const auto& [first, second, length] : std::span(swaps).subspan(begin, end - begin)) {
      std::array<T, block> spare;
      std::copy_n(data + first, length, spare.data());
      std::copy_n(data + second, length, data + first);
      std::copy_n(spare.data(), length, data + second);
    }
  });
  return static_cast<std::size_t>(split);
}

template <class T>
T estimate_median(std::span<T> numbers) {
  std::array<T, 1024> memory;
  const std::span<T> sample(memory.data(), std::min(numbers.size() / 256, memory.size()));
  for (std::int64_t i = 0; i < std::ssize(sample); ++i) {
    sample[i] = numbers[sample_position(i, std::ssize(sample), std::ssize(numbers))];
  }
  sort_here(sample);
  return sample[sample.size() / 2];
}

// Two pieces that leave all in order once each is sorted.
template <class T>
std::array<std::span<T>, 2> halve(std::span<T> numbers) {
  const T pivot = estimate_median(numbers);
  const std::size_t lows = partition(numbers, pivot);
  std::span<T> highs = numbers.subspan(lows);
  // So lopsided a split means that many equal the pivot, and those need no sorting.
  if (lows < numbers.size() / 4) {
    const bool are_all_equal = pivot == std::numeric_limits<T>::max();
    highs = highs.subspan(are_all_equal ? highs.size() : partition<T>(highs, pivot + 1));
  }
  return {numbers.first(lows), highs};
}

template <class T>
void sort_in_pieces(std::span<T> numbers, int threads) {
  if (numbers.size() < (threads == 1 ? longest_piece : 2 * row_grain)) return sort_here(numbers);
  // A little over half a thread's share, so that halving all but ends on it.
  const std::size_t longest =
      std::clamp<std::size_t>(numbers.size() * 5 / 8 / threads, row_grain, longest_piece);
  std::vector<std::span<T>> pieces{numbers};
  // The bound is for an input that defeats the samples.
  for (auto levels = std::bit_width(numbers.size() / longest) + 2; levels > 0; --levels) {
    const auto short_ones =
        std::ranges::partition(pieces, [&](std::span<T> piece) { return piece.size() > longest; });
    const std::size_t before = pieces.size();
    const std::int64_t count = short_ones.begin() - pieces.begin();
    pieces.resize(before + count);
    // While the pieces are few, they take turns to use the whole pool.
    parallel_for(count, 2 * count >= threads ? 1 : count + 1,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t i = begin; i < end; ++i) {
                     const auto halves = halve(pieces[i]);
                     pieces[i] = halves[0];
                     pieces[before + i] = halves[1];
                   }
                 });
  }
  parallel_for(std::ssize(pieces), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) sort_here(pieces[i]);
  });
}

}  // namespace

void sort_integers(std::span<std::uint32_t> numbers, int threads) {
  sort_in_pieces(numbers, threads);
}

void sort_integers(std::span<std::uint64_t> numbers, int threads) {
  sort_in_pieces(numbers, threads);
}

}  // namespace trine::detail::cpu
