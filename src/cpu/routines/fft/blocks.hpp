// Transforms of many lines at once, one in each lane of a block.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/fft_tables.hpp"
#include "backend/interruption.hpp"
#include "cpu/loops/fft_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

/// Past this, a stage's direct sums cost more than Bluestein's method.
inline constexpr std::int64_t largest_fft_radix = 101;

/// The least length of at least `least` that has no prime factor but 2, 3 and 5.
std::int64_t quick_length(std::int64_t least);

/// Bluestein's tables, with the kernel transformed and divided by its length.
template <class T>
Chirp<T> transformed_chirp(std::int64_t length, std::int64_t padded);

/// A complex transform of one length: decimation in time, in place, or else Bluestein's method.
template <class T>
class BlockTransform {
 public:
  explicit BlockTransform(std::int64_t length);

  std::int64_t length() const { return length_; }
  /// The entries that a block needs, one more than the length included.
  std::int64_t room() const { return padded_ ? padded_->room() : length_ + 1; }
  bool needs_spare() const { return padded_ != nullptr; }
  /// Where each input must lie, and then the length itself. The inverse transform is the forward
  /// one of the inputs in reverse.
  const std::int32_t* places(bool inverse) const { return (inverse ? reversed_ : places_).data(); }
  /// Leaves the results in order: only their first half, for real inputs of odd length.
  void run(T* block, T* spare, bool is_real = false) const;
  std::size_t bytes() const;

 private:
  void plan_stages();
  void run_stages(T* block, std::size_t count, bool is_real) const;

  std::int64_t length_;
  std::vector<std::int32_t> places_;
  std::vector<std::int32_t> reversed_;
  std::vector<FftStage<T>> stages_;
  std::vector<std::vector<std::complex<T>>> tables_;  // The stages', or the chirp and its kernel.
  std::unique_ptr<BlockTransform> padded_;
};

/// Lines on their way through blocks.
template <class T>
struct Sweep {
  const T* in;
  LineLayout from;
  T* out;
  LineLayout to;
  std::int64_t lines;
  bool inverse;
  T scale;
};

/// Gathers the lines, calls work(block, spare, first line) on each block, and scatters them, on the
/// pool. Blocks begin at multiples of the lanes within a run, if the runs are long or there is one.
template <class T, class Work>
void sweep_blocks(const Sweep<T>& sweep, const BlockTransform<T>& transform, const Work& work) {
  const FftLoops<T>& loops = fft_loops<T>();
  // An odd number of entries spreads a panel's blocks over the sets of the cache.
  const std::int64_t block_size = 2 * loops.lanes * (transform.room() | 1);
  const std::int64_t run = sweep.from.run >= 4 * loops.lanes ? sweep.from.run : sweep.lines;
  constexpr std::int64_t panel_size = (std::int64_t{272} << 10U) / std::int64_t{sizeof(T)};
  const std::int64_t most_blocks = std::min(panel_size / block_size, sweep.lines / loops.lanes / 8);
  const std::int64_t blocks =
      run == sweep.from.run ? std::clamp<std::int64_t>(most_blocks, 1, 8) : 1;
  const std::int64_t width = blocks * loops.lanes;
  const std::int64_t panels = ceil_divide(run, width);

  const auto sweep_range = [&](std::int64_t begin, std::int64_t end) {
    Scratch scratch;
    T* const memory = scratch.take<T>(blocks * block_size);
    T* const spare = transform.needs_spare() ? scratch.take<T>(block_size) : nullptr;
    for (std::int64_t item = begin; item < end; ++item) {
      check_for_interruption();
      const std::int64_t within = item % panels * width;
      const LinePanel<T> panel{memory, block_size, item / panels * run + within,
                               std::min(width, run - within)};
      const std::int64_t used = ceil_divide(panel.lines, loops.lanes);
      // Missing imaginary parts are 0, and idle lanes must not hold denormals, which are slow.
      const std::int64_t filled = sweep.from.fills_pairs ? panel.lines / loops.lanes : 0;
      std::fill(memory + filled * block_size, memory + used * block_size, T{0});
      loops.gather(panel, sweep.in, sweep.from, transform.places(sweep.inverse));
      for (std::int64_t i = 0; i < used; ++i) {
        work(memory + i * block_size, spare, panel.first_line + i * loops.lanes);
      }
      loops.scatter(sweep.out, sweep.to, panel, sweep.scale);
    }
  };
  // Less than the true cycles, as sharing also moves lines between the cores' caches.
  const auto cost = static_cast<double>(6 * blocks * transform.room());
  parallel_for(sweep.lines / run * panels, grain_for(cost), sweep_range);
}

}  // namespace trine::detail::cpu
