// One launch counts the chosen elements in each tile, the counts are scanned, and a second launch
// copies each tile's elements to their places.
#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "gpu/collectives.hpp"
#include "gpu/routines/routines.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t compact_threads = 256;
constexpr std::uint32_t compact_run = 8;
constexpr std::uint32_t compact_tile = compact_threads * compact_run;

Value add(Value a, Value b) { return a + b; }

// A thread's run of the mask.
struct Run {
  // Declares the mask and its length.
  Run(KernelBuilder& builder, std::uint32_t lanes) : count(builder.u32(0)) {
    const Buffer mask = builder.input(uint8);
    const Value length = builder.argument(Type::u32);
    const Value start = builder.global_thread() * compact_run;
    for (std::uint32_t first = 0; first < compact_run; first += lanes) {
      const Elements bytes = mask.load_pack(min(start + first, length - 1U) / lanes, lanes);
      for (std::uint32_t lane = 0; lane < lanes; ++lane) {
        is_chosen.push_back((bytes[lane].real != 0U) & (start + first + lane < length));
        count = count + convert(is_chosen.back(), Type::u32);
      }
    }
  }

  Values is_chosen;
  Value count;
};

void build_count(KernelBuilder& builder, std::uint32_t mask_lanes) {
  const Run run(builder, mask_lanes);
  const Buffer counts = builder.output(uint32);
  const Value total = group_reduce(builder, run.count, add);
  builder.when(builder.thread() == 0U, [&] { counts.store(builder.group(), total); });
}

// Calls `keep` with each chosen place in the tile, and its place in the result.
void for_each_chosen(KernelBuilder& builder, const Run& run, const Buffer& ends,
                     const std::function<void(Value, Value)>& keep) {
  // Listing the chosen places first lets neighbouring threads write neighbouring elements.
  const Buffer chosen = builder.shared(uint32, compact_tile);
  const Scanned<Value> counted = group_scan(builder, run.count, builder.u32(0), add);
  Value next = counted.exclusive;
  for (std::uint32_t i = 0; i < compact_run; ++i) {
    builder.when(run.is_chosen[i],
                 [&] { chosen.store(next, builder.global_thread() * compact_run + i); });
    next = next + convert(run.is_chosen[i], Type::u32);
  }
  builder.barrier();

  const Value first = ends.load(builder.group()).real - counted.total;
  builder.for_loop(builder.thread(), counted.total, builder.u32(compact_threads),
                   [&](Value i) { keep(chosen.load(i).real, first + i); });
}

// An element is `units` of an unsigned dtype, so that its bits are kept whatever they mean.
void build_copy(KernelBuilder& builder, std::uint32_t mask_lanes, DType unit, std::uint32_t units) {
  const Run run(builder, mask_lanes);
  const Buffer ends = builder.input(uint32);
  const Buffer values = builder.input(unit);
  const Buffer out = builder.output(unit);
  for_each_chosen(builder, run, ends,
                  [&](Value from, Value to) { out.store_pack(to, values.load_pack(from, units)); });
}

void build_positions(KernelBuilder& builder, std::uint32_t mask_lanes, DType dtype) {
  const Run run(builder, mask_lanes);
  const Buffer ends = builder.input(uint32);
  const Buffer out = builder.output(dtype);
  const Value begin = builder.argument(scalar::register_type(dtype));
  for_each_chosen(builder, run, ends, [&](Value from, Value to) {
    out.store(to, begin + convert(from, begin.type()));
  });
}

BufferView as_units(BufferView view, DType unit) {
  const auto units = static_cast<std::int64_t>(itemsize(view.dtype) / itemsize(unit));
  view.dtype = unit;
  view.shape[0] *= units;
  view.offset *= units;
  return view;
}

// As much of a job as one launch can take. Making one counts its elements.
class Piece {
 public:
  Piece(GpuBackend& backend, const Compact& job, std::int64_t begin, std::int64_t end)
      : backend_(&backend),
        values_(sliced(job.values, 0, begin, end)),
        mask_(sliced(job.mask, 0, begin, end)),
        mask_lanes_(mask_.offset % compact_run == 0 ? compact_run : 1),
        tiles_(ceil_divide<std::int64_t>(end - begin, compact_tile)),
        ends_(backend.allocate(uint32, {1, tiles_, 1})) {
    const BufferView counts = backend.allocate(uint32, ends_.shape);
    const auto build = [&](KernelBuilder& builder) { build_count(builder, mask_lanes_); };
    backend.launch(backend.kernel(text_of("compact_count_", mask_lanes_), compact_threads, build),
                   tiles_, {mask_, counts}, {mask_.size()});
    backend.routines().scan({Reduction::sum, counts, ends_});
    backend.download(*ends_.storage, static_cast<std::size_t>(tiles_ - 1) * sizeof(count_), &count_,
                     sizeof(count_));
  }

  std::int64_t count() const { return count_; }

  void list_positions(const BufferView& out) const {
    const auto build = [&](KernelBuilder& builder) {
      build_positions(builder, mask_lanes_, out.dtype);
    };
    const std::string name = text_of("compact_", out.dtype, "_positions_", mask_lanes_);
    backend_->launch(backend_->kernel(name, compact_threads, build), tiles_, {mask_, ends_, out},
                     {mask_.size(), values_.offset});
  }

  void copy_to(const BufferView& out) const {
    const std::size_t size = itemsize(out.dtype);
    const DType unit = size == 1 ? uint8 : (size == 2 ? uint16 : uint32);
    const auto build = [&](KernelBuilder& builder) {
      build_copy(builder, mask_lanes_, unit, static_cast<std::uint32_t>(size / itemsize(unit)));
    };
    backend_->launch(
        backend_->kernel(text_of("compact_", size, "_bytes_", mask_lanes_), compact_threads, build),
        tiles_, {mask_, ends_, as_units(values_, unit), as_units(out, unit)}, {mask_.size()});
  }

 private:
  GpuBackend* backend_;
  BufferView values_;
  BufferView mask_;
  std::uint32_t mask_lanes_;
  std::int64_t tiles_;
  BufferView ends_;  // For each tile, the chosen elements in it and before it.
  std::uint32_t count_ = 0;
};

}  // namespace

BufferView compact(GpuBackend& backend, const Compact& job) {
  const std::int64_t length = job.values.size();
  const std::int64_t piece_length =
      max_span(backend, job.values.dtype) / compact_tile * compact_tile;
  std::vector<Piece> pieces;
  std::int64_t total = 0;
  for (std::int64_t begin = 0; begin < length; begin += piece_length) {
    total +=
        pieces.emplace_back(backend, job, begin, std::min(begin + piece_length, length)).count();
  }
  if (total == 0) return {nullptr, job.values.dtype, {0}, {1}};

  BufferView out = backend.allocate(job.values.dtype, {total});
  std::int64_t done = 0;
  for (const Piece& piece : pieces) {
    if (piece.count() == 0) continue;
    const BufferView part = sliced(out, 0, done, done + piece.count());
    if (job.values.storage == nullptr) {
      piece.list_positions(part);
    } else {
      piece.copy_to(part);
    }
    done += piece.count();
  }
  return out;
}

}  // namespace trine::detail::gpu
