#include "cpu/loops/product_bands.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/interruption.hpp"
#include "cpu/cache_size.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

constexpr std::int64_t band_rows = 64;
constexpr std::int64_t most_depth = 384;
constexpr std::int64_t most_lines_ahead = 6144;

// The L2 cache also holds two bands, and the next block as it lies in b.
std::int64_t panel_block_bytes() {
  return std::clamp<std::int64_t>(second_level_cache_bytes() / 4, 192 << 10, 512 << 10);
}

// The extent of about equal pieces, none longer than `most`.
std::int64_t even_piece(std::int64_t extent, std::int64_t most) {
  return ceil_divide(extent, ceil_divide(extent, most));
}

class BandWalk {
 public:
  BandWalk(const Product& product, const BandLoops& loops)
      : product_(product),
        loops_(loops),
        depth_(even_piece(product.k, most_depth)),
        breadth_(round_up(even_piece(product.n, panel_block_bytes() / loops.itemsize / depth_),
                          loops.tile.columns)) {}

  void run() {
    Scratch scratch;
    std::byte* panels = scratch.take(depth_ * breadth_ * loops_.itemsize);
    std::byte* slivers =
        needs_slivers() ? scratch.take(depth_ * band_rows * loops_.itemsize) : nullptr;
    lines_ =
        scratch.take<const std::byte*>((is_one_band() ? 0 : most_lines_ahead) + Lookahead::burst);
    for (std::optional<Corner> corner = Corner{}; corner; corner = next_band(*corner)) {
      const Product band = band_at(*corner);
      if (corner->row == 0) {
        check_for_interruption();
        loops_.pack_panels(panels, band.b, {band.k, band.n});
      }
      if (slivers != nullptr) loops_.pack_slivers(slivers, band.a.flipped(), {band.k, band.m});
      Lookahead lookahead = look_ahead(*corner, band);
      loops_.multiply(band, panels, slivers, lookahead);
      if (product_.finish != nullptr && corner->step + band.k == product_.k) {
        (*product_.finish)(band.out.address, {band.m, band.n});
      }
    }
  }

 private:
  struct Corner {
    std::int64_t column = 0;
    std::int64_t step = 0;
    std::int64_t row = 0;
  };

  bool is_one_band() const { return !next_band({}); }

  // a is read where it is if it lies along the depth, or is too small and too little used for a
  // copy to pay.
  bool needs_slivers() const {
    const std::int64_t stride = product_.a.column_stride;
    return stride != 1 && (stride * loops_.itemsize > 512 || product_.n > 128);
  }

  std::optional<Corner> next_block(Corner corner) const {
    if (corner.step + depth_ < product_.k) return Corner{corner.column, corner.step + depth_};
    if (corner.column + breadth_ < product_.n) return Corner{corner.column + breadth_};
    return std::nullopt;
  }
  std::optional<Corner> next_band(Corner corner) const {
    corner.row += band_rows;
    return corner.row < product_.m ? corner : next_block(corner);
  }

  Product band_at(Corner corner) const {
    const auto [column, step, row] = corner;
    return {product_.out.moved(row, column, loops_.itemsize),
            product_.a.moved(row, step, loops_.itemsize),
            product_.b.moved(step, column, loops_.itemsize),
            std::min(band_rows, product_.m - row),
            std::min(breadth_, product_.n - column),
            std::min(depth_, product_.k - step),
            product_.onto || step > 0};
  }

  // The next band's parts of a and the result, and this band's share of the next block of b.
  Lookahead look_ahead(Corner corner, const Product& band) {
    const std::int64_t steps = ceil_divide(band.m, loops_.tile.rows) *
                               ceil_divide(band.n, loops_.tile.columns) *
                               ceil_divide(band.k, Lookahead::period(loops_.tile.rows));
    room_ = std::min(steps * Lookahead::burst, most_lines_ahead);
    count_ = 0;
    if (const std::optional<Corner> next = next_band(corner)) {
      const Product later = band_at(*next);
      list_lines(later.a, {later.m, later.k});
      list_lines(later.out, {later.m, later.n});
    }
    if (const std::optional<Corner> next = next_block(corner)) {
      const Product later = band_at(*next);
      list_lines(later.b, {later.k, later.n}, corner.row / band_rows,
                 ceil_divide(product_.m, band_rows));
    }
    std::fill_n(lines_ + count_, Lookahead::burst, band.a.address);
    return {lines_, (count_ << Lookahead::fraction_bits) / steps};
  }

  // Lists one of so many parts of a matrix, as far as there is room.
  void list_lines(Window window, Tile tile, std::int64_t part = 0, std::int64_t parts = 1) {
    if (window.column_stride != 1) {
      window = window.flipped();
      std::swap(tile.rows, tile.columns);
    }
    const std::int64_t across = ceil_divide(tile.columns * loops_.itemsize, cache_line);
    const std::int64_t first = tile.rows * part / parts;
    const std::int64_t end =
        std::min(tile.rows * (part + 1) / parts, first + (room_ - count_) / across);
    const std::byte** next = lines_ + count_;
    for (std::int64_t row = first; row < end; ++row) {
      const std::byte* start = window.moved(row, 0, loops_.itemsize).address;
      for (std::int64_t line = 0; line < across; ++line) *next++ = start + line * cache_line;
    }
    count_ = next - lines_;
  }

  const Product& product_;
  const BandLoops& loops_;
  std::int64_t depth_;  // A block's extents.
  std::int64_t breadth_;
  const std::byte** lines_ = nullptr;
  std::int64_t count_ = 0;
  std::int64_t room_ = 0;
};

}  // namespace

void multiply_by_bands(const Product& product, const BandLoops& loops) {
  BandWalk(product, loops).run();
}

}  // namespace trine::detail::cpu
