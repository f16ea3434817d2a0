// Cuts matrix products into blocks, which the pool's threads multiply one by one. The cuts that
// change a result depend on the shapes and on the machine's cores, never on the thread count.
#include "cpu/routines/matmul_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/blas.hpp"
#include "cpu/scratch.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

namespace {

Window first_matrix(const BufferView& view) {
  const std::size_t last = view.shape.size() - 1;
  return {view.address(), view.strides[last - 1], view.strides[last]};
}

class Multiplication {
 public:
  Multiplication(const Matmul& matmul, const Method& method)
      : matmul_(matmul),
        method_(method),
        size_(static_cast<std::int64_t>(itemsize(matmul.out.dtype))),
        batch_axes_(matmul.out.shape.size() - 2),
        whole_{first_matrix(matmul.out),      first_matrix(matmul.a),  first_matrix(matmul.b),
               matmul.out.shape[batch_axes_], matmul.out.shape.back(), matmul.a.shape.back()} {
    whole_.out = {whole_.out.address, whole_.n, 1};
    for (std::size_t axis = 0; axis < batch_axes_; ++axis) batches_ *= matmul.out.shape[axis];
    is_symmetric_ = is_with_own_transpose();
    choose_blocks();
  }

  void run(Backend& backend) const {
    if (slices_ == 1) {
      multiply_into(whole_.out.address);
      return;
    }
    const std::int64_t reals = matmul_.out.size() * (is_complex(matmul_.out.dtype) ? 2 : 1);
    const BufferView partials = backend.allocate(matmul_.out.dtype, {slices_, matmul_.out.size()});
    multiply_into(partials.address());
    Scratch scratch;
    std::byte* totals = scratch.take((matmul_.out.size() + granule) * size_);
    find_folds(method_.reduction, scalar::register_type(matmul_.out.dtype))
        .each_column(totals, {partials.address(), reals, 1}, {slices_, reals}, false);
    std::memcpy(whole_.out.address, totals, static_cast<std::size_t>(matmul_.out.size() * size_));
    if (method_.finish) method_.finish(whole_.out.address, {whole_.m, whole_.n});
  }

 private:
  // Of a symmetric result, strips of about so many columns are computed from the diagonal down.
  static constexpr std::int64_t strip = 48;
  // About a second of a blocked multiplier's work.
  static constexpr double brief_cycles = 4e9;

  bool is_with_own_transpose() const {
    const auto& [out, a, b, m, n, k, onto, finish] = whole_;
    return a.address == b.address && m == n && n >= 2 * strip && k >= 32 &&
           a.row_stride == b.column_stride && a.column_stride == b.row_stride &&
           std::equal(matmul_.a.strides.begin(), matmul_.a.strides.end() - 2,
                      matmul_.b.strides.begin()) &&
           method_.reduction == Reduction::sum && !method_.finish && !is_complex(matmul_.out.dtype);
  }

  static double operations(std::int64_t m, std::int64_t n, std::int64_t k) {
    return static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
  }

  double block_cycles() const {
    const double moved = operations(rows_ + columns_, 1, depth_) + operations(rows_, columns_, 1);
    return 30 +
           static_cast<double>(size_) * (operations(rows_, columns_, depth_) / 64 + moved / 16);
  }

  void choose_blocks() {
    const std::int64_t cores = machine_cores();
    depth_ = whole_.k;
    cut_among(cores, true);
    // In a blocked multiplier an element has the same bits wherever its block begins.
    const std::int64_t threads = settings().thread_count.load(std::memory_order_relaxed);
    if (method_.is_blocked && threads != cores) cut_among(threads, false);
    if (method_.is_blocked && threads > 2) cut_for_unequal(threads);
    if (is_symmetric_) columns_ = std::min(columns_, whole_.n < 768 ? strip : 2 * strip);
    rows_ = within_limit(rows_, std::max(whole_.a.row_stride, whole_.out.row_stride));
    columns_ = within_limit(columns_, whole_.b.column_stride);
    depth_ = within_limit(depth_, 1);
    slices_ = ceil_divide(whole_.k, depth_);
    step_ = within_limit(depth_, std::max(whole_.a.column_stride, whole_.b.row_stride));
    // A blocked multiplier looks for an interruption by itself. The others are slower for their
    // size.
    const double steps = std::ceil(4 * block_cycles() / brief_cycles);
    if (!method_.is_blocked && steps > 1) step_ = cut(step_, static_cast<std::int64_t>(steps), 8);
  }

  // Every block packs its own operands, so there are no more blocks than it takes to give each
  // worker an even share, and to keep a wide block brief.
  void cut_among(std::int64_t workers, bool may_cut_depth) {
    rows_ = whole_.m;
    columns_ = whole_.n;
    std::int64_t row_cuts = 1;
    std::int64_t column_cuts = 1;
    std::int64_t depth_cuts = ceil_divide(whole_.k, depth_);
    for (;;) {
      const std::int64_t blocks = batches_ * row_cuts * column_cuts * depth_cuts;
      const bool is_even = 8 * blocks >= 7 * round_up(blocks, workers);
      const bool is_brief = block_cycles() < brief_cycles || std::max(rows_, columns_) <= 1024;
      if ((is_even && is_brief) || block_cycles() < 4 * cycles_worth_sharing) return;
      // Slices of k cost a pass over their results, which only a small result can afford.
      if (may_cut_depth && depth_ >= 16 * std::max(rows_, columns_) &&
          whole_.m * whole_.n <= 65536) {
        depth_ = cut(whole_.k, ++depth_cuts, 8);
      } else if (rows_ >= columns_) {
        rows_ = cut(whole_.m, ++row_cuts, 8);
      } else {
        columns_ = cut(whole_.n, ++column_cuts, granule);
      }
    }
  }

  // Among many cores some are slower: hyperthreads, small cores, or those that others use too. With
  // a few blocks each, the rest take over their work, for a few percent more packing.
  void cut_for_unequal(std::int64_t workers) {
    const auto blocks = [&] {
      return batches_ * ceil_divide(whole_.m, rows_) * ceil_divide(whole_.n, columns_) *
             ceil_divide(whole_.k, depth_);
    };
    while (blocks() < 3 * workers && std::max(rows_, columns_) >= 256) {
      if (rows_ > columns_) {
        rows_ = cut(rows_, 2, 8);
      } else {
        columns_ = cut(columns_, 2, granule);
      }
    }
  }

  static std::int64_t cut(std::int64_t extent, std::int64_t pieces, std::int64_t multiple) {
    return std::min(extent, round_up(ceil_divide(extent, pieces), multiple));
  }
  static std::int64_t within_limit(std::int64_t extent, std::int64_t stride) {
    return stride > blas_limit ? 1 : std::min(extent, blas_limit);
  }

  Product matrices(std::int64_t batch, std::byte* out) const {
    Product product = whole_;
    product.out.address = out + batch * whole_.m * whole_.n * size_;
    for (std::size_t axis = batch_axes_; axis-- > 0;) {
      const std::int64_t index = axis == 0 ? batch : batch % matmul_.out.shape[axis];
      if (axis > 0) batch /= matmul_.out.shape[axis];
      product.a.address += index * matmul_.a.strides[axis] * size_;
      product.b.address += index * matmul_.b.strides[axis] * size_;
    }
    return product;
  }

  void multiply_block(const Product& product, std::int64_t row, std::int64_t column,
                      std::int64_t slice) const {
    const std::int64_t row_end = std::min(whole_.m, row + rows_);
    if (is_symmetric_) row = std::max(row, column);
    if (row >= row_end) return;
    const std::int64_t end = std::min(whole_.k, (slice + 1) * depth_);
    const Window out = product.out.moved(row, column, size_);
    const Tile tile{row_end - row, std::min(columns_, whole_.n - column)};
    const Finisher* finish = method_.finish && slices_ == 1 ? &method_.finish : nullptr;
    for (std::int64_t i = slice * depth_; i < end; i += step_) {
      check_for_interruption();
      method_.multiply({out, product.a.moved(row, i, size_), product.b.moved(i, column, size_),
                        tile.rows, tile.columns, std::min(step_, end - i), i > slice * depth_,
                        i + step_ >= end ? finish : nullptr});
    }
    if (finish != nullptr && !method_.is_blocked) (*finish)(out.address, tile);
    const std::int64_t below = std::max(row, column + tile.columns);
    if (!is_symmetric_ || below >= row_end) return;
    find_transfers(size_ == 8 ? Format::bits64 : Format::bits32)
        .unpack({product.out.moved(column, below, size_).address, 1, whole_.n},
                product.out.moved(below, column, size_).address, whole_.n,
                {row_end - below, tile.columns});
  }

  // `out` has room for the whole result once for each slice.
  void multiply_into(std::byte* out) const {
    const std::int64_t across = ceil_divide(whole_.n, columns_);
    const std::int64_t blocks = ceil_divide(whole_.m, rows_) * across;
    const std::int64_t pieces = blocks * slices_;
    const std::int64_t slice_bytes = matmul_.out.size() * size_;
    parallel_for(batches_ * pieces, grain_for(block_cycles()),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     if (pieces == 1) {
                       multiply_block(matrices(task, out), 0, 0, 0);
                       continue;
                     }
                     const std::int64_t slice = task % pieces / blocks;
                     const std::int64_t block = task % blocks;
                     multiply_block(matrices(task / pieces, out + slice * slice_bytes),
                                    block / across * rows_, block % across * columns_, slice);
                   }
                 });
  }

  const Matmul& matmul_;
  const Method& method_;
  std::int64_t size_;
  std::size_t batch_axes_;
  Product whole_;
  bool is_symmetric_ = false;
  std::int64_t batches_ = 1;
  std::int64_t rows_ = 0;  // A block's extents.
  std::int64_t columns_ = 0;
  std::int64_t depth_ = 0;
  std::int64_t slices_ = 1;
  std::int64_t step_ = 0;  // The depth of one call of the multiplier.
};

}  // namespace

void multiply_in_blocks(Backend& backend, const Matmul& matmul, const Method& method) {
  count(counters.launches);
  Multiplication(matmul, method).run(backend);
}

}  // namespace trine::detail::cpu
