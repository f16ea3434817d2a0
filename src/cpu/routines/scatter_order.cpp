#include "cpu/routines/scatter_order.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "cpu/parallel.hpp"

namespace trine::detail::cpu {

namespace {

constexpr std::int64_t chunk_length = 512;
constexpr std::int64_t strip_bytes = 1024;
constexpr std::int64_t cache_bytes = 256 << 10;

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  Range part(std::int64_t which, std::int64_t parts) const {
    const std::int64_t length = ceil_divide(size(), parts);
    return {std::min(begin + which * length, end), std::min(begin + (which + 1) * length, end)};
  }
};

class Ordering {
 public:
  Ordering(const Scatter& job, ScatterLoop loop)
      : job_(job),
        loop_(loop),
        outer_{0, job.values.shape[0]},
        count_(job.values.shape[1]),
        inner_{0, job.values.shape[2]},
        named_{0, job.target.shape[1]},
        row_bytes_(inner_.size() * static_cast<std::int64_t>(itemsize(job.target.dtype))) {}

  // Blocks and strips of columns cost nothing to share. Ranges of positions cost each thread a look
  // at the chunks of items that reach into its range.
  void run(std::int64_t most_threads) {
    const double cycles_per_row = 4 + static_cast<double>(row_bytes_) / 8;
    const std::int64_t threads = std::clamp<std::int64_t>(
        outer_.size() * count_ / (4 * grain_for(cycles_per_row)), 1, most_threads);
    const std::int64_t blocks = std::min(threads, outer_.size());
    const std::int64_t strips =
        std::clamp<std::int64_t>(row_bytes_ / strip_bytes, 1, threads / blocks);
    std::int64_t ranges = threads / (blocks * strips);
    if (ranges > 1) measure_chunks();
    if (named_.size() < cache_bytes / row_bytes_ && cycles_per_row < 12) ranges = 1;
    parallel_for(blocks * strips * ranges, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t piece = begin; piece < end; ++piece) {
        apply(outer_.part(piece % blocks, blocks), named_.part(piece / blocks % ranges, ranges),
              inner_.part(piece / blocks / ranges, strips));
      }
    });
  }

 private:
  Range items(std::int64_t chunk) const {
    return {chunk * chunk_length, std::min((chunk + 1) * chunk_length, count_)};
  }

  void measure_chunks() {
    reaches_.resize(static_cast<std::size_t>(ceil_divide(count_, chunk_length)));
    with_positions(job_.positions, [&](const auto* positions) {
      parallel_for(std::ssize(reaches_), grain_for(chunk_length),
                   [&](std::int64_t begin, std::int64_t end) {
                     for (std::int64_t chunk = begin; chunk < end; ++chunk) {
                       const Range some = items(chunk);
                       auto lowest = positions[some.begin];
                       auto highest = lowest;
                       for (std::int64_t k = some.begin; k < some.end; ++k) {
                         lowest = std::min(lowest, positions[k]);
                         highest = std::max(highest, positions[k]);
                       }
                       reaches_[chunk] = {lowest, std::int64_t{highest} + 1};
                     }
                   });
    });
    named_ = {std::ranges::min(reaches_, {}, &Range::begin).begin,
              std::ranges::max(reaches_, {}, &Range::end).end};
  }

  // Lists the offsets of the chunk's items whose positions are in the range, and counts them.
  std::int64_t list(std::int64_t chunk, Range range, std::int64_t* to, std::int64_t* from) const {
    const Range reach = reaches_.empty() ? named_ : reaches_[chunk];
    if (reach.begin >= range.end || reach.end <= range.begin) return 0;
    const Range some = items(chunk);
    const std::int64_t target_stride = job_.target.strides[1];
    const std::int64_t value_stride = job_.values.strides[1];
    const auto width = static_cast<std::uint64_t>(range.size());
    std::int64_t listed = 0;
    with_positions(job_.positions, [&](const auto* positions) {
      std::int64_t next = 0;
      for (std::int64_t k = some.begin; k < some.end; ++k) {
        const std::int64_t position = positions[k];
        to[next] = position * target_stride;
        from[next] = k * value_stride;
        next += static_cast<std::uint64_t>(position - range.begin) < width ? 1 : 0;
      }
      listed = next;
    });
    return listed;
  }

  void apply(Range blocks, Range range, Range columns) const {
    std::array<std::int64_t, chunk_length> to;
    std::array<std::int64_t, chunk_length> from;
    // Every chunk visits every block, so only as many go together as stay in the cache.
    const std::int64_t together =
        count_ <= chunk_length
            ? outer_.size()
            : 1 + cache_bytes / row_bytes_ / std::max<std::int64_t>(range.size(), 1);
    for (std::int64_t block = blocks.begin; block < blocks.end; block += together) {
      for (std::int64_t chunk = 0; chunk * chunk_length < count_; ++chunk) {
        const std::int64_t listed = list(chunk, range, to.data(), from.data());
        if (listed == 0) continue;
        loop_({side_of(job_.target, block, columns.begin, to.data()),
               side_of(job_.values, block, columns.begin, from.data()),
               std::min(together, blocks.end - block), listed, columns.size()});
      }
    }
  }

  const Scatter& job_;
  ScatterLoop loop_;
  Range outer_;
  std::int64_t count_;
  Range inner_;
  Range named_;  // Holds all the positions.
  std::int64_t row_bytes_;
  std::vector<Range> reaches_;  // The same for each chunk, if they have been measured.
};

}  // namespace

void apply_in_order(const Scatter& job, ScatterLoop loop, std::int64_t most_threads) {
  Ordering(job, loop).run(most_threads);
}

}  // namespace trine::detail::cpu
