// Cuts convolutions into tasks that each stay in one core's cache. No result depends on the number
// of threads.
#include <algorithm>
#include <cstring>

#include "backend/copy.hpp"
#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "cpu/cache_size.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/convolution/canvas.hpp"
#include "cpu/routines/routines.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

namespace {

constexpr std::int64_t least_positions = 400;
constexpr std::int64_t most_positions = 2048;

// A canvas and a task's outputs each take about a third of the second-level cache.
std::int64_t cache_share() {
  return std::clamp<std::int64_t>(second_level_cache_bytes() / 3, 160 << 10, 512 << 10);
}

std::int64_t bytes_of(const Correlation& job, std::int64_t elements) {
  return elements * static_cast<std::int64_t>(itemsize(job.out.dtype));
}

std::int64_t filters_per_task(const Correlation& job) {
  return std::clamp<std::int64_t>(
      round_up(cache_share() / bytes_of(job, 2 * least_positions), std::int64_t{64}), 128, 256);
}

std::int64_t grain_of(const Correlation& job, std::int64_t tasks) {
  const double products = static_cast<double>(job.out.size()) * static_cast<double>(job.depth());
  return grain_for(200 + products / 8 / static_cast<double>(tasks));
}

// The fewest cuts of each piece, from `least` to `most`, that give the threads even shares.
std::int64_t even_cuts(std::int64_t pieces, std::int64_t least, std::int64_t most,
                       std::int64_t threads) {
  std::int64_t cuts = least;
  while (cuts < most && 8 * pieces * cuts < 7 * round_up(pieces * cuts, threads)) ++cuts;
  return cuts;
}

// Cached memory, since the system's would come with page faults on every call.
BufferView take_room(Backend& backend, std::int64_t bytes) {
  return backend.allocate(uint8, bytes);
}

// Finds out, a tile of filters at a time.
class Correlator {
 public:
  explicit Correlator(const Correlation& job)
      : job_(job),
        canvas_(job, std::clamp(32768 / job.filter_count(), least_positions, most_positions),
                std::clamp<std::int64_t>(job.filter_count(), 2, filters_per_task(job))),
        height_(tile_height()),
        tiles_(job.filter_count(), height_, height_),
        filters_(share_out_filters()),
        channels_(job.channels(), cache_share() / canvas_.channel_bytes()),
        offsets_(canvas_.offsets(channels_.length)) {}

  void run(Backend& backend) {
    // Weights that few blocks use are better packed as they are needed, while in the cache.
    if (canvas_.block_count() > 2) pack_all(backend);
    const std::int64_t tasks = job_.groups() * canvas_.block_count() * filters_.count;
    parallel_for(tasks, grain_of(job_, tasks), [&](std::int64_t begin, std::int64_t end) {
      const std::int64_t rows = channels_.count > 1 ? round_up(filters_.length, height_) : height_;
      const Room room{take_room(backend, channels_.length * canvas_.channel_bytes()),
                      take_room(backend, rows * canvas_.plane_bytes()),
                      take_room(backend, bytes_of(job_, std::ssize(offsets_) * height_))};
      for (std::int64_t task = begin; task < end; ++task) {
        check_for_interruption();
        std::int64_t number = task;
        const Interval filters = filters_.take_digit(number);
        correlate(canvas_.block(number % job_.groups(), number / job_.groups()), filters, room);
      }
    });
  }

 private:
  struct Room {
    BufferView canvas;
    BufferView sums;
    BufferView weights;
  };

  std::int64_t tile_height() const {
    if (job_.filter_count() == 1) return 1;
    return job_.filter_count() > 4 ? canvas_.loops().most_filters : 4;
  }

  // Each cut draws the canvas again.
  Partition share_out_filters() const {
    const std::int64_t cuts = even_cuts(job_.groups() * canvas_.block_count(),
                                        ceil_divide(job_.filter_count(), filters_per_task(job_)),
                                        tiles_.count, settings().thread_count);
    return {job_.filter_count(), ceil_divide(job_.filter_count(), cuts), height_};
  }

  // Some channels of a tile, counted over all groups, become (terms, height). The filters past the
  // last are zeros.
  void pack(std::byte* to, std::int64_t tile, Interval channels) const {
    const auto [first, count] = tiles_.take_digit(tile);
    const std::int64_t taps = job_.taps();
    if (count < height_) {
      std::memset(to, 0, static_cast<std::size_t>(bytes_of(job_, channels.count * taps * height_)));
    }
    const Strides& strides = job_.filters.strides;
    const std::int64_t columns = job_.filters.shape[Correlation::column];
    const auto copy = [&](std::int64_t channel, std::int64_t tap, std::int64_t terms,
                          std::int64_t to_step, std::int64_t from_step) {
      std::byte* from = address_in(
          job_.filters, {tile, first, channels.first + channel, tap / columns, tap % columns});
      canvas_.loops().copy(
          {to + bytes_of(job_, (channel * taps + tap) * height_), to_step * height_, 1},
          {from, from_step, strides[Correlation::item]}, {terms, count});
    };
    // Runs of neighbours are transposed by shuffles.
    if (strides[Correlation::channel] == taps && strides[Correlation::column] == 1 &&
        strides[Correlation::row] == columns) {
      copy(0, 0, channels.count * taps, 1, 1);
    } else if (strides[Correlation::column] == -1 && strides[Correlation::row] == -columns) {
      for (std::int64_t c = 0; c < channels.count; ++c) copy(c, taps - 1, taps, -1, 1);
    } else {
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        copy(0, tap, channels.count, taps, strides[Correlation::channel]);
      }
    }
  }

  void pack_all(Backend& backend) {
    const std::int64_t tiles = job_.groups() * tiles_.count;
    packed_ = backend.allocate(job_.out.dtype, {tiles, job_.depth(), height_});
    const std::int64_t size = job_.depth() * height_;
    parallel_for(
        tiles, grain_for(static_cast<double>(size)), [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t tile = begin; tile < end; ++tile) {
            pack(packed_.address() + bytes_of(job_, tile * size), tile, {0, job_.channels()});
          }
        });
  }

  const std::byte* weights_of(std::int64_t tile, Interval channels, std::byte* room) const {
    if (packed_.storage) {
      const std::int64_t term = tile * job_.depth() + channels.first * job_.taps();
      return packed_.address() + bytes_of(job_, term * height_);
    }
    pack(room, tile, channels);
    return room;
  }

  void correlate(const Block& block, Interval filters, const Room& room) const {
    const std::int64_t end = filters.first + filters.count;
    for (std::int64_t part = 0; part < channels_.count; ++part) {
      const Interval channels = channels_[part];
      canvas_.draw(room.canvas.address(), block, channels);
      const auto depth = static_cast<std::size_t>(channels.count * job_.taps());
      const Terms terms{room.canvas.address(), std::span(offsets_).first(depth),
                        canvas_.positions(block)};
      for (std::int64_t first = filters.first; first < end; first += height_) {
        const std::int64_t tile = block.group * tiles_.count + first / height_;
        std::byte* rows = room.sums.address();
        if (channels_.count > 1) rows += (first - filters.first) * canvas_.plane_bytes();
        canvas_.loops().add_filters({rows, canvas_.plane_size(), 1},
                                    weights_of(tile, channels, room.weights.address()), height_,
                                    terms, part > 0);
        if (part + 1 < channels_.count) continue;
        for (std::int64_t row = 0; row < std::min(height_, end - first); ++row) {
          canvas_.write_outputs(rows + row * canvas_.plane_bytes(), block, first + row);
        }
      }
    }
  }

  const Correlation& job_;
  Canvas canvas_;
  std::int64_t height_;  // The filters in a tile.
  Partition tiles_;
  Partition filters_;
  Partition channels_;
  std::vector<std::int64_t> offsets_;
  BufferView packed_;
};

// Finds the filters, which are contiguous, as is out. Each is the dot products of its outputs with
// the terms. Vectors run across the filters if there are enough, and otherwise along the positions.
class FilterGradient {
 public:
  explicit FilterGradient(const Correlation& job)
      : job_(job),
        uses_panels_(job.filter_count() > 4),
        canvas_(job, uses_panels_ ? least_positions : most_positions,
                uses_panels_ ? 0 : job.filter_count()),
        filters_(job.filter_count(), 128, canvas_.loops().panel_width),
        channels_(job.channels(),
                  std::min(cache_share() / canvas_.channel_bytes(),
                           cache_share() / bytes_of(job, filters_.length * job.taps()))),
        slices_(slice_blocks()),
        offsets_(canvas_.offsets(channels_.length)) {}

  void run(Backend& backend) const {
    if (slices_.count == 1) return find_slices(backend, job_.filters.address());
    const std::int64_t size = job_.filters.size();
    const BufferView partials = backend.allocate(job_.out.dtype, {slices_.count, size});
    find_slices(backend, partials.address());
    const BufferView totals = backend.allocate(job_.out.dtype, size + granule);
    find_folds(Reduction::sum, scalar::register_type(job_.out.dtype))
        .each_column(totals.address(), {partials.address(), size, 1}, {slices_.count, size}, false);
    std::memcpy(job_.filters.address(), totals.address(),
                static_cast<std::size_t>(bytes_of(job_, size)));
  }

 private:
  // So many rows of a panel stay in the first-level cache while all the terms pass.
  static constexpr std::int64_t panel_bytes = std::int64_t{24} << 10U;

  std::int64_t parts() const { return job_.groups() * filters_.count * channels_.count; }

  // Slices cost a pass over their results. They follow the machine's cores and not the threads,
  // since they set the order of the sums.
  Partition slice_blocks() const {
    const std::int64_t cores = machine_cores();
    const std::int64_t blocks = canvas_.block_count();
    return {blocks, ceil_divide(blocks, even_cuts(parts(), 1, blocks, cores))};
  }

  void find_slices(Backend& backend, std::byte* results) const {
    const std::int64_t tasks = parts() * slices_.count;
    const std::int64_t depth = round_up(std::ssize(offsets_), term_granule);
    const std::int64_t width = uses_panels_ ? round_up(filters_.length, granule) : filters_.length;
    const std::int64_t outputs_bytes =
        canvas_.plane_bytes() * (uses_panels_ ? canvas_.loops().panel_width : 1);
    parallel_for(tasks, grain_of(job_, tasks), [&](std::int64_t begin, std::int64_t end) {
      const std::array rooms{take_room(backend, channels_.length * canvas_.channel_bytes()),
                             take_room(backend, outputs_bytes),
                             take_room(backend, bytes_of(job_, depth * width))};
      std::byte* canvas = rooms[0].address();
      std::byte* outputs = rooms[1].address();
      // A panel's spare columns are multiplied too, and denormals among them would be slow.
      std::memset(outputs, 0, static_cast<std::size_t>(outputs_bytes));
      // Its rows are the filters, and its columns the terms.
      const Window sums{rooms[2].address(), uses_panels_ ? 1 : depth, uses_panels_ ? width : 1};
      for (std::int64_t task = begin; task < end; ++task) {
        check_for_interruption();
        // The rest numbers the group within the slice, as the results are laid out.
        std::int64_t rest = task;
        const Interval channels = channels_.take_digit(rest);
        const Interval filters = filters_.take_digit(rest);
        const Interval blocks = slices_[rest / job_.groups()];
        const std::span offsets =
            std::span(offsets_).first(static_cast<std::size_t>(channels.count * job_.taps()));
        std::memset(sums.address, 0, static_cast<std::size_t>(bytes_of(job_, depth * width)));
        for (std::int64_t index = 0; index < blocks.count; ++index) {
          const Block block = canvas_.block(rest % job_.groups(), blocks.first + index);
          canvas_.draw(canvas, block, channels);
          const Terms terms{canvas, offsets, canvas_.positions(block)};
          uses_panels_ ? add_panels(sums, terms, block, filters, outputs)
                       : add_dots(sums, terms, block, filters, outputs);
        }
        const std::int64_t first = (rest * job_.filter_count() + filters.first) * job_.depth() +
                                   channels.first * job_.taps();
        canvas_.loops().copy({results + bytes_of(job_, first), job_.depth(), 1}, sums,
                             {filters.count, std::ssize(offsets)});
      }
    });
  }

  void add_panels(const Window& sums, const Terms& terms, const Block& block, Interval filters,
                  std::byte* panel) const {
    const std::int64_t width = canvas_.loops().panel_width;
    const std::vector<std::int64_t> places = canvas_.places(block);
    const Partition runs(std::ssize(places), panel_bytes / bytes_of(job_, width));
    for (std::int64_t done = 0; done < filters.count; done += width) {
      const std::int64_t count = std::min(width, filters.count - done);
      canvas_.read_panel({panel, width, 1}, block, {filters.first + done, count});
      for (std::int64_t index = 0; index < runs.count; ++index) {
        const Interval run = runs[index];
        canvas_.loops().add_panel(
            {sums.address + bytes_of(job_, done), sums.column_stride, 1},
            {panel + bytes_of(job_, run.first * width), width, 1}, count, terms,
            {places.begin() + run.first, static_cast<std::size_t>(run.count)});
      }
    }
  }

  void add_dots(const Window& sums, const Terms& terms, const Block& block, Interval filters,
                std::byte* row) const {
    for (std::int64_t done = 0; done < filters.count; ++done) {
      canvas_.read_outputs(row, block, filters.first + done);
      canvas_.loops().add_dots(sums.address + bytes_of(job_, done * sums.row_stride), row, terms);
    }
  }

  const Correlation& job_;
  bool uses_panels_;
  Canvas canvas_;
  Partition filters_;
  Partition channels_;
  Partition slices_;
  std::vector<std::int64_t> offsets_;
};

void convolve_widened(Backend& backend, const Convolution& job) {
  Convolution wide = job;
  for (BufferView* view : {&wide.first, &wide.second, &wide.result}) {
    *view = backend.allocate(wide_dtype(view->dtype), view->shape);
  }
  copy_view(backend, job.first, wide.first);
  copy_view(backend, job.second, wide.second);
  backend.routines().convolve(wide);
  copy_view(backend, wide.result, job.result);
}

}  // namespace

void convolve(Backend& backend, const Convolution& job) {
  if (wide_dtype(job.result.dtype) != job.result.dtype) return convolve_widened(backend, job);
  count(counters.launches);
  if (job.unknown == Convolution::Part::weight) {
    const Correlation forward = as_correlation(job);
    return FilterGradient(forward).run(backend);
  }
  for (const Correlation& part : prepare_correlations(backend, job)) Correlator(part).run(backend);
}

}  // namespace trine::detail::cpu
