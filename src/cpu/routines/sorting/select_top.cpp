// A sample of a row gives a key that a little more than k elements are likely to reach, one pass
// lists those, and only they are sorted (after Floyd and Rivest, "Expected time bounds for
// selection"). A limit that proves too tight is raised, so the sample never decides the result.
#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <numeric>
#include <vector>

#include "backend/settings.hpp"
#include "cpu/loops/key_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/routines/sorting/integers.hpp"
#include "cpu/routines/sorting/rows.hpp"

namespace trine::detail::cpu {

namespace {

using Positions = std::vector<std::uint64_t>;

// Finds candidates in rows of one length, and keeps its memory from one to the next.
class Selector {
 public:
  Selector(const BufferView& matrix, std::int64_t k)
      : k_(k), find_(find_key_loops(itemsize(matrix.dtype)).find) {
    const auto samples = static_cast<std::size_t>(sample_count(matrix.shape[1]));
    // Three standard deviations above the number of the top k that the sample should hold.
    const double expected = static_cast<double>(samples) * static_cast<double>(k) /
                            static_cast<double>(matrix.shape[1]);
    first_rank_ = static_cast<std::size_t>(expected + 3 * std::sqrt(expected) + 2);
    if (2 * first_rank_ < samples) sample_.resize(samples);
  }

  // Positions that include those of the top k, in any order.
  Positions& candidates(const Row& row, int threads) {
    for (std::int64_t i = 0; i < std::ssize(sample_); ++i) {
      sample_[i] = sample_position(i, std::ssize(sample_), row.length());
    }
    row.look_up_keys(sample_);
    sort_integers(sample_, threads);
    for (std::size_t rank = first_rank_; rank < sample_.size(); rank *= 2) {
      list_all(row, sample_[rank], threads);
      if (std::ssize(found_) >= k_) return found_;
    }
    found_.resize(static_cast<std::size_t>(row.length()));
    std::iota(found_.begin(), found_.end(), 0);
    return found_;
  }

 private:
  static constexpr std::int64_t block = 512;
  using Block = std::array<std::uint64_t, block>;

  void list_all(const Row& row, std::uint64_t limit, int threads) {
    found_.clear();
    if (threads == 1) return list(row, 0, row.length(), limit, found_);
    std::mutex mutex;
    parallel_for(row.length(), row_grain, [&](std::int64_t begin, std::int64_t end) {
      Positions part;
      list(row, begin, end, limit, part);
      const std::scoped_lock lock(mutex);
      found_.insert(found_.end(), part.begin(), part.end());
    });
  }

  void list(const Row& row, std::int64_t begin, std::int64_t end, std::uint64_t limit,
            Positions& found) const {
    Block hits;
    for (; begin < end; begin += block) {
      // Once there are k, a later element that only equals the limit cannot displace any.
      const bool drops_ties = std::ssize(found) >= k_ && row.words() == 1;
      if (drops_ties && limit == 0) return;
      const std::int64_t count =
          find(row, begin, std::min(begin + block, end), drops_ties ? limit - 1 : limit, hits);
      found.insert(found.end(), hits.begin(), hits.begin() + count);
    }
  }

  std::int64_t find(const Row& row, std::int64_t begin, std::int64_t end, std::uint64_t limit,
                    Block& hits) const {
    if (!is_complex(row.dtype())) {
      return find_(hits.data(), row.data(), begin, end, row.rule(), limit);
    }
    const std::span<std::uint64_t> keys(hits.data(), end - begin);
    std::iota(keys.begin(), keys.end(), begin);
    row.look_up_keys(keys);
    std::int64_t count = 0;
    for (std::int64_t i = 0; i < end - begin; ++i) {
      if (keys[i] <= limit) hits[count++] = begin + i;
    }
    return count;
  }

  std::int64_t k_;
  decltype(KeyLoops::find) find_;
  std::size_t first_rank_ = 0;
  Positions sample_;  // Empty where most of a row would be listed anyway.
  Positions found_;
};

}  // namespace

void select_top(const SelectTop& job) {
  count(counters.launches);
  const KeyRule rule = key_rule(job);
  share_rows(job.in.shape, 2, [&](std::int64_t begin, std::int64_t end, int threads) {
    Selector selector(job.in, job.values.shape[1]);
    for (std::int64_t index = begin; index < end; ++index) {
      const Row row(job.in, index, rule);
      Positions& positions = selector.candidates(row, threads);
      row.order(positions, threads);
      row.write(positions.data(), job.values, job.positions);
    }
  });
}

}  // namespace trine::detail::cpu
