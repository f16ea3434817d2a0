// Many short lines go through blocks, and few or long ones each by itself. A real line of even
// length is a complex one of half that, whose spectrum is then mirrored. One of odd length skips
// the butterflies that symmetry repeats. Pairing two lines would let one's NaN or size spoil the
// other.
#include "cpu/routines/fft/fft.hpp"

#include <tuple>

#include "backend/copy.hpp"
#include "backend/fft_cache.hpp"
#include "backend/interruption.hpp"
#include "backend/registry.hpp"
#include "backend/settings.hpp"
#include "core/lasting.hpp"
#include "cpu/routines/fft/long_line.hpp"

namespace trine::detail::cpu {

namespace {

bool is_halved(const FftLines& job) { return job.is_real() && job.length() % 2 == 0; }

bool is_odd_real(const FftLines& job) { return job.is_real() && !is_halved(job); }

std::int64_t complex_length(const FftLines& job) { return job.length() / (is_halved(job) ? 2 : 1); }

template <class T>
struct LinesPlan {
  LinesPlan(std::int64_t length, bool is_mirrored, bool is_long) {
    if (is_long) {
      long_line = std::make_unique<LongTransform<T>>(length);
    } else {
      blocks = std::make_unique<BlockTransform<T>>(length);
    }
    if (!is_mirrored) return;
    mirror_factors = UnitRoots(2 * length).table<T>(length / 2 + 1);
    for (std::complex<T>& root : mirror_factors) root = {root.imag(), -root.real()};
  }

  std::size_t bytes() const {
    return (blocks ? blocks->bytes() : long_line->bytes()) +
           mirror_factors.size() * sizeof(std::complex<T>);
  }

  std::unique_ptr<BlockTransform<T>> blocks;
  std::unique_ptr<LongTransform<T>> long_line;
  std::vector<std::complex<T>> mirror_factors;  // -i exp(-pi i k / length).
};

template <class T>
std::shared_ptr<const LinesPlan<T>> find_plan(const FftLines& job, bool is_long) {
  using Key = std::tuple<std::int64_t, bool, bool>;
  auto& cache =
      lasting([] { return FftCache<Key, LinesPlan<T>>(backend_of(Device()).allocator()); });
  const std::int64_t length = complex_length(job);
  return cache.get({length, is_halved(job), is_long},
                   [&] { return std::make_shared<LinesPlan<T>>(length, is_halved(job), is_long); });
}

LineLayout layout_of_lines(const BufferView& view, bool is_halved_line) {
  LineLayout layout = LineLayout::columns(view.shape[1], view.shape[2], is_complex(view.dtype));
  layout.fills_pairs |= is_halved_line;
  return layout;
}

template <class T>
void transform_even_block(const LinesPlan<T>& plan, bool inverse, T* block, T* spare) {
  const FftLoops<T>& loops = fft_loops<T>();
  const std::int64_t length = plan.blocks->length();
  const std::complex<T>* const factors = plan.mirror_factors.data();
  T* const last = block + 2 * length * loops.lanes;
  if (!inverse) {
    plan.blocks->run(block, spare);
    std::copy_n(block, 2 * loops.lanes, last);
    loops.mirror(block, nullptr, factors, length, 1);
  }
  for (T* const end : {block, last}) std::fill_n(end + loops.lanes, loops.lanes, T{0});
  if (inverse) {
    loops.mirror(block, plan.blocks->places(true), factors, length, -1);
    plan.blocks->run(block, spare);
  }
}

template <class T>
void transform_odd_block(const BlockTransform<T>& transform, bool inverse, T* block, T* spare) {
  const FftLoops<T>& loops = fft_loops<T>();
  if (inverse) loops.hartley(block, transform.places(false), transform.length());
  transform.run(block, spare, true);
  if (inverse) loops.hartley(block, nullptr, transform.length());
  std::fill_n(block + loops.lanes, loops.lanes, T{0});
}

// Mirroring doubles a forward transform.
template <class T>
T scale_of(const FftLines& job) {
  return static_cast<T>(is_halved(job) && !job.inverse ? job.scale / 2 : job.scale);
}

template <class T>
void transform_in_blocks(const FftLines& job) {
  const std::shared_ptr<const LinesPlan<T>> plan = find_plan<T>(job, false);
  const Sweep<T> sweep{.in = reinterpret_cast<const T*>(job.in.address()),
                       .from = layout_of_lines(job.in, is_halved(job)),
                       .out = reinterpret_cast<T*>(job.out.address()),
                       .to = layout_of_lines(job.out, is_halved(job)),
                       .lines = job.in.shape[0] * job.in.shape[2],
                       .inverse = job.inverse && !is_odd_real(job),
                       .scale = scale_of<T>(job)};
  sweep_blocks(sweep, *plan->blocks, [&](T* block, T* spare, std::int64_t /*line*/) {
    if (is_halved(job)) return transform_even_block(*plan, job.inverse, block, spare);
    if (job.is_real()) return transform_odd_block(*plan->blocks, job.inverse, block, spare);
    plan->blocks->run(block, spare);
  });
}

// Transforms one long line after another.
template <class T>
class LineWorker {
 public:
  using Complex = std::complex<T>;

  LineWorker(Backend& backend, const FftLines& job, const LinesPlan<T>& plan)
      : job_(job), plan_(plan), length_(complex_length(job)) {
    const std::int64_t copied = job.is_real() && job.inverse ? job.length() / 2 + 1 : 0;
    const LongTransform<T>& line = *plan.long_line;
    const std::int64_t size =
        copied + (is_odd_real(job) ? line.real_spare_size() : line.spare_size());
    if (size == 0) return;
    memory_ = backend.allocate(job.complex_dtype(), size);
    copy_ = reinterpret_cast<Complex*>(memory_.address());
    spare_ = copy_ + copied;
  }

  void run(std::int64_t line) const {
    check_for_interruption();
    const auto* in = start_of(job_.in, line);
    Complex* const out = start_of(job_.out, line);
    if (!job_.is_real()) return transform(in, out);
    if (is_halved(job_)) return job_.inverse ? even_inverse(in, out) : even_forward(in, out);
    if (job_.inverse) return odd_inverse(in, reinterpret_cast<T*>(out));
    plan_.long_line->run_real(reinterpret_cast<const T*>(in), out, spare_, scale_of<T>(job_));
  }

 private:
  static Complex* start_of(const BufferView& view, std::int64_t line) {
    const auto size = static_cast<std::int64_t>(itemsize(view.dtype));
    return reinterpret_cast<Complex*>(view.address() + line * view.shape[1] * size);
  }

  void transform(const Complex* in, Complex* out) const {
    plan_.long_line->run(in, out, spare_, job_.inverse, scale_of<T>(job_));
  }

  void mirror(const Complex* in, Complex* out) const {
    for_each_piece(length_ / 2, [&](std::int64_t begin, std::int64_t end) {
      fft_loops<T>().mirror_line(out, in, plan_.mirror_factors.data(), length_, begin + 1, end + 1,
                                 job_.inverse ? -1 : 1);
    });
  }

  void even_forward(const Complex* in, Complex* out) const {
    transform(in, out);
    mirror(out, out);
    out[length_] = 2 * (out[0].real() - out[0].imag());
    out[0] = 2 * (out[0].real() + out[0].imag());
  }

  void even_inverse(const Complex* in, Complex* out) const {
    copy_[0] = {in[0].real() + in[length_].real(), in[0].real() - in[length_].real()};
    mirror(in, copy_);
    transform(copy_, out);
  }

  // As FftLoops::hartley.
  void hartley(const Complex* in, T* out) const {
    out[0] = in[0].real();
    for_each_piece(length_ / 2, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t k = begin + 1; k <= end; ++k) {
        out[k] = in[k].real() - in[k].imag();
        out[length_ - k] = in[k].real() + in[k].imag();
      }
    });
  }

  void odd_inverse(const Complex* in, T* out) const {
    hartley(in, out);
    plan_.long_line->run_real(out, copy_, spare_, scale_of<T>(job_));
    hartley(copy_, out);
  }

  const FftLines& job_;
  const LinesPlan<T>& plan_;
  std::int64_t length_;
  BufferView memory_;
  Complex* copy_ = nullptr;
  Complex* spare_ = nullptr;
};

// The lines are rows, and `out` is not `in`.
template <class T>
void transform_long_rows(Backend& backend, const FftLines& job) {
  const std::shared_ptr<const LinesPlan<T>> plan = find_plan<T>(job, true);
  const std::int64_t lines = job.in.shape[0];
  // A few very long lines are better each shared among the threads.
  const bool shares_each = job.length() >= (1 << 15) && (lines < 32 || job.length() >= (1 << 20));
  const std::int64_t grain = shares_each ? lines : grain_for(4 * static_cast<double>(job.length()));
  parallel_for(lines, grain, [&](std::int64_t begin, std::int64_t end) {
    const LineWorker<T> worker(backend, job, *plan);
    for (std::int64_t line = begin; line < end; ++line) worker.run(line);
  });
}

template <class T>
bool suits_blocks(const FftLines& job) {
  const std::int64_t length = complex_length(job);
  const std::int64_t inner = job.in.shape[2];
  if (length < 128) return true;
  if (2 * job.in.shape[0] * inner <= fft_loops<T>().lanes) return false;
  // A block should stay in the second cache, but columns would otherwise have to be copied.
  const std::int64_t entries = is_smooth(length, largest_fft_radix) ? length : 4 * length;
  return entries <= (inner > 1 ? 32768 : 4096);
}

template <class T>
void transform_lines(Backend& backend, const FftLines& job) {
  if (suits_blocks<T>(job)) return transform_in_blocks<T>(job);
  if (job.in.shape[2] == 1 && job.in.storage != job.out.storage) {
    return transform_long_rows<T>(backend, job);
  }
  const auto rows_for = [&](const BufferView& view) {
    return backend.allocate(view.dtype, {view.shape[0] * view.shape[2], view.shape[1], 1});
  };
  const auto seen_as = [](BufferView rows, const BufferView& view) {
    rows.shape = view.shape;
    rows.strides = {view.shape[1] * view.shape[2], 1, view.shape[1]};
    return rows;
  };
  const FftLines rows{rows_for(job.in), rows_for(job.out), job.inverse, job.scale};
  copy_view(backend, job.in, seen_as(rows.in, job.in));
  transform_long_rows<T>(backend, rows);
  copy_view(backend, seen_as(rows.out, job.out), job.out);
}

}  // namespace

void fft(Backend& backend, const Fft& job) {
  transform_each_axis(backend, job, true, [&](const FftLines& lines) {
    count(counters.launches);
    if (lines.complex_dtype() == complex64) return transform_lines<float>(backend, lines);
    transform_lines<double>(backend, lines);
  });
}

}  // namespace trine::detail::cpu
