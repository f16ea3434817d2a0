// Wide arrays are scanned row by row, with the columns shared among the threads. Narrow ones are
// cut into chunks of rows: each is scanned by itself, and then takes on the last row of the one
// before, while it is still in the cache.
#include "backend/settings.hpp"
#include "cpu/loops/routine_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/scratch.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

namespace {

constexpr std::int64_t wide_row_bytes = 4096;
constexpr std::int64_t chunk_bytes = 64 << 10;
constexpr double cycles_per_byte = 0.2;

class Scanning {
 public:
  explicit Scanning(const Scan& scan)
      : scanner_(find_scanner(scan.reduction, scalar::register_type(scan.in.dtype),
                              is_complex(scan.in.dtype))),
        in_(scan.in.address()),
        out_(scan.out.address()),
        lines_(scan.in.shape[0]),
        length_(scan.in.shape[1]),
        columns_(scan.in.shape[2] * (is_complex(scan.in.dtype) ? 2 : 1)),
        row_bytes_(scan.in.shape[2] * static_cast<std::int64_t>(itemsize(scan.in.dtype))),
        chunk_rows_(std::max<std::int64_t>(chunk_bytes / row_bytes_, 1)),
        chunks_(ceil_divide(length_, chunk_rows_)) {}

  void run() const {
    const std::int64_t threads = settings().thread_count.load(std::memory_order_relaxed);
    if (row_bytes_ >= wide_row_bytes) {
      share_columns(ceil_divide(threads, lines_));
    } else if (chunks_ < 4 || lines_ >= 4 * threads || threads == 1) {
      share_lines();
    } else {
      for (std::int64_t line = 0; line < lines_; ++line) share_chunks(line, 4 * threads);
    }
  }

 private:
  std::int64_t offset(std::int64_t line, std::int64_t chunk) const {
    return (line * length_ + chunk * chunk_rows_) * row_bytes_;
  }
  Tile tile(std::int64_t chunk) const {
    return {std::min(chunk_rows_, length_ - chunk * chunk_rows_), columns_};
  }
  void scan_chunk(std::int64_t line, std::int64_t chunk) const {
    scanner_.scan(out_ + offset(line, chunk), in_ + offset(line, chunk), columns_, tile(chunk));
  }
  void carry(std::int64_t line, std::int64_t chunk, Tile rows, std::int64_t first_row = 0) const {
    std::byte* start = out_ + offset(line, chunk);
    if (chunk > 0)
      scanner_.carry(start + first_row * row_bytes_, start - row_bytes_, columns_, rows);
  }

  void share_columns(std::int64_t wanted_strips) const {
    const std::int64_t size = row_bytes_ / columns_;
    const std::int64_t width =
        round_up(ceil_divide(columns_, wanted_strips), 4 * cache_line / size);
    const std::int64_t strips = ceil_divide(columns_, width);
    const std::int64_t grain =
        grain_for(cycles_per_byte * static_cast<double>(width * size * length_));
    parallel_for(lines_ * strips, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t piece = begin; piece < end; ++piece) {
        const std::int64_t column = piece % strips * width;
        const std::int64_t start = offset(piece / strips, 0) + column * size;
        scanner_.scan(out_ + start, in_ + start, columns_,
                      {length_, std::min(width, columns_ - column)});
      }
    });
  }

  void share_lines() const {
    const std::int64_t grain =
        grain_for(20 + cycles_per_byte * static_cast<double>(row_bytes_ * length_));
    parallel_for(lines_, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t line = begin; line < end; ++line) {
        for (std::int64_t chunk = 0; chunk < chunks_; ++chunk) {
          scan_chunk(line, chunk);
          carry(line, chunk, tile(chunk));
        }
      }
    });
  }

  // Only the chunks' last rows need be finished in order.
  void share_chunks(std::int64_t line, std::int64_t batch) const {
    for (std::int64_t first = 0; first < chunks_; first += batch) {
      const std::int64_t count = std::min(batch, chunks_ - first);
      parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t chunk = first + begin; chunk < first + end; ++chunk)
          scan_chunk(line, chunk);
      });
      for (std::int64_t chunk = first; chunk < first + count; ++chunk) {
        carry(line, chunk, {1, columns_}, tile(chunk).rows - 1);
      }
      parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t chunk = first + begin; chunk < first + end; ++chunk) {
          carry(line, chunk, {tile(chunk).rows - 1, columns_});
        }
      });
    }
  }

  Scanner scanner_;
  const std::byte* in_;
  std::byte* out_;
  std::int64_t lines_;
  std::int64_t length_;
  std::int64_t columns_;  // Of real numbers.
  std::int64_t row_bytes_;
  std::int64_t chunk_rows_;
  std::int64_t chunks_;
};

}  // namespace

void scan(const Scan& scan) {
  count(counters.launches);
  Scanning(scan).run();
}

}  // namespace trine::detail::cpu
