// Each group counts in shared memory, in as many copies as fit so that its threads seldom meet, and
// adds its totals to the result at the end. More bins than fit are counted in the result itself.
#include <algorithm>
#include <bit>

#include "backend/zeros.hpp"
#include "core/text.hpp"
#include "gpu/routines/statistics/routines.hpp"
#include "gpu/routines/views.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t binning_threads = 256;
constexpr std::uint32_t shared_counters = 4096;
// A thread loads so many elements before it looks at any.
constexpr std::uint32_t binned_together = 4;

enum class BinUse : std::uint8_t { list, count_in_group, count_in_result };

class BinEdges {
 public:
  BinEdges(KernelBuilder& builder, DType dtype)
      : builder_(builder),
        edges_(builder.input(dtype)),
        bins_(builder.argument(Type::u32)),
        is_even_(builder.argument(Type::u32) != 0U),
        first_(edge(builder.u32(0))),
        last_(edge(bins_)),
        scale_(convert(bins_, first_.type()) / (last_ - first_)) {}

  Value bins() const { return bins_; }

  // A guess may be spoiled by rounding next to an edge, so it is checked.
  Value bin_of(Value x) const {
    const Value is_inside = (x >= first_) & (x <= last_) & !is_nan(x);
    const Variable bin(bins_);
    builder_.when(is_inside & is_even_, [&] {
      const Value guess = min(convert((x - first_) * scale_, Type::u32), bins_ - 1U);
      bin.set(select((edge(guess) <= x) & (x < edge(guess + 1U)), guess, bins_));
    });
    builder_.when(is_inside & (bin.get() == bins_), [&] {
      const Variable left(bins_);
      bin.set(builder_.u32(0));
      builder_.while_loop([&] { return left.get() > 1U; },
                          [&] {
                            const Value half = left.get() >> 1U;
                            const Value further = bin.get() + half;
                            bin.set(select(edge(further) <= x, further, bin.get()));
                            left.set(left.get() - half);
                          });
    });
    return bin.get();
  }

 private:
  Value edge(Value index) const { return edges_.load(index).real; }

  KernelBuilder& builder_;
  Buffer edges_;
  Value bins_, is_even_, first_, last_, scale_;
};

void build_binning(KernelBuilder& builder, DType dtype, DType edge_dtype, BinUse use) {
  const BinEdges edges(builder, edge_dtype);
  const Buffer in = builder.input(dtype);
  const Buffer out = builder.output(uint32);
  const Value size = builder.argument(Type::u32);
  const Value stride = builder.argument(Type::u32);
  const Value copies = builder.argument(Type::u32);
  const Value thread = builder.thread();
  const Value threads = builder.u32(binning_threads);

  Buffer own;
  if (use == BinUse::count_in_group) {
    own = builder.shared(uint32, shared_counters);
    builder.for_loop(thread, edges.bins() * copies, threads,
                     [&](Value counter) { own.store(counter, builder.u32(0)); });
    builder.barrier();
  }
  const auto record = [&](Value index, Value bin) {
    if (use == BinUse::list) return out.store(index, bin);
    builder.when(bin < edges.bins(), [&] {
      if (use == BinUse::count_in_result) {
        out.atomic(Atomic::add, bin, builder.u32(1));
      } else {
        own.atomic(Atomic::add, bin * copies + (thread & (copies - 1U)), builder.u32(1));
      }
    });
  };
  const Value start = builder.group() * (binned_together * binning_threads) + thread;
  builder.for_loop(start, size, stride, [&](Value first) {
    Values numbers;
    for (std::uint32_t i = 0; i < binned_together; ++i) {
      const Element element = in.load(min(first + i * binning_threads, size - 1U));
      numbers.push_back(cast(element, edge_dtype).real);
    }
    for (std::uint32_t i = 0; i < binned_together; ++i) {
      const Value index = first + i * binning_threads;
      builder.when(index < size, [&] { record(index, edges.bin_of(numbers[i])); });
    }
  });
  if (use != BinUse::count_in_group) return;

  builder.barrier();
  builder.for_loop(thread, edges.bins(), threads, [&](Value bin) {
    const Variable total(builder.u32(0));
    // Each thread starts at another copy, and so in another bank.
    builder.for_loop(thread, thread + copies, [&](Value turn) {
      total.set(total.get() + own.load(bin * copies + (turn & (copies - 1U))).real);
    });
    builder.when(total.get() != 0U, [&] { out.atomic(Atomic::add, bin, total.get()); });
  });
}

}  // namespace

void histogram(GpuBackend& backend, const Histogram& job) {
  const std::int64_t size = job.in.shape[0];
  const std::int64_t bins = job.edges.shape[0] - 1;
  BinUse use = BinUse::list;
  if (job.counts.storage) {
    if (size > UINT32_MAX) {
      fail<DeviceError>("histogram", size, " elements are too many for ", backend.device(),
                        ", which counts up to ", UINT32_MAX);
    }
    use = bins <= shared_counters ? BinUse::count_in_group : BinUse::count_in_result;
    write_zeros(backend, job.counts);
  }
  const DType dtype = job.in.dtype;
  const CompiledKernel& kernel = backend.kernel(
      text_of("histogram_", dtype, '_', job.edges.dtype, '_', static_cast<int>(use)),
      binning_threads,
      [&](KernelBuilder& builder) { build_binning(builder, dtype, job.edges.dtype, use); });
  const std::uint64_t copies =
      std::bit_floor(std::clamp<std::uint64_t>(shared_counters / bins, 1, 32));
  const std::int64_t span = std::min(max_span(backend, dtype), max_span(backend, int32));
  constexpr std::int64_t step = binned_together * binning_threads;
  for (std::int64_t begin = 0; begin < size; begin += span) {
    const std::int64_t end = std::min(begin + span, size);
    const std::int64_t groups = std::min<std::int64_t>(ceil_divide(end - begin, 8 * step), 2048);
    backend.launch(kernel, groups,
                   {job.edges, sliced(job.in, 0, begin, end),
                    use == BinUse::list ? sliced(job.positions, 0, begin, end) : job.counts},
                   {bins, job.is_even ? 1 : 0, end - begin, groups * step, copies});
  }
}

}  // namespace trine::detail::gpu
