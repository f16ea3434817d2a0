// Lines that are too few to keep a GPU busy are cut into chunks: one launch totals each chunk, the
// totals are scanned, and a last launch scans each chunk from its carry. That reads the input twice
// where a single pass that looks back would read it once, but no group waits for another, which
// WebGPU does not allow, and the order of the sums is the same on every run.
#include <algorithm>
#include <bit>
#include <vector>

#include "backend/copy.hpp"
#include "gpu/routines/routines.hpp"
#include "gpu/routines/scan_kernel.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::int64_t group_size = ScanKernel::group_size;
// The neighbouring elements that threads must read together to use whole cache lines.
constexpr std::int64_t coalesced = 32;

// The logarithm of the least power of two that is at least `count`, or of `limit` if that is less.
int bits_for(std::int64_t count, std::int64_t limit) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::min(count, limit) - 1)));
}

// How threads are laid over (outer, length, inner).
struct Geometry {
  Geometry(const Shape& shape, std::int64_t run_length)
      : lines(shape[0] * shape[2]), length(shape[1]), inner(shape[2]) {
    // Neighbouring threads take neighbouring lines. Teams cost barriers, so they are left out
    // where such lines are plenty.
    stride_bits = bits_for(inner, coalesced);
    const bool needs_teams = inner < coalesced || lines < busy_threads;
    size_bits =
        needs_teams ? bits_for(ceil_divide(length, run_length), group_size >> stride_bits) : 0;

    // A carry is rounded once for each tile, so a bound on the tiles in a chunk bounds the error.
    constexpr std::int64_t max_tiles = 256;
    constexpr std::int64_t few_tiles = 8;
    const std::int64_t tile_length = run_length << size_bits;
    const std::int64_t tiles = ceil_divide(length, tile_length);
    const std::int64_t threads = lines << size_bits;
    const bool is_whole = tiles <= few_tiles || 2 * threads >= busy_threads;
    const std::int64_t wanted_chunks = is_whole ? 1 : 16 * busy_threads / threads;
    chunk_length = std::min(ceil_divide(tiles, wanted_chunks), max_tiles) * tile_length;
    chunks = ceil_divide(length, chunk_length);
  }

  std::int64_t lines;
  std::int64_t length;
  std::int64_t inner;
  int stride_bits = 0;
  int size_bits = 0;
  std::int64_t chunk_length = 0;
  std::int64_t chunks = 0;
};

bool has_aligned_lines(const BufferView& view) {
  const std::int64_t lanes = vector_lanes(view.dtype);
  return view.shape[2] == 1 && view.offset % lanes == 0 &&
         (view.shape[0] == 1 || view.shape[1] % lanes == 0);
}

ScanAccess choose_access(const Scan& job, const Geometry& geometry) {
  if (has_aligned_lines(job.in) && has_aligned_lines(job.out)) return ScanAccess::packed;
  return geometry.size_bits > 0 && geometry.inner < coalesced ? ScanAccess::staged
                                                              : ScanAccess::direct;
}

void launch(GpuBackend& backend, const ScanKernel& kernel, const Geometry& geometry,
            const std::vector<BufferView>& views, bool has_seed) {
  const std::int64_t chunks = geometry.chunks - (kernel.only_totals ? 1 : 0);
  const std::int64_t all_chunks = geometry.lines * chunks;
  backend.launch(backend.kernel(kernel.name(), group_size,
                                [&](KernelBuilder& builder) { kernel.build(builder); }),
                 ceil_divide(all_chunks, group_size >> geometry.size_bits), views,
                 {all_chunks, geometry.inner, chunks, geometry.length, geometry.chunk_length,
                  geometry.size_bits, geometry.stride_bits, has_seed ? 1 : 0});
}

// A seed, if there is one, is the result that precedes each line of a job with one outer entry.
void scan_addressable(GpuBackend& backend, const Scan& job, const BufferView* seed) {
  const Geometry geometry(job.in.shape, scan_run_length(job.in.dtype));
  const ScanKernel kernel{.reduction = job.reduction,
                          .dtype = job.in.dtype,
                          .access = choose_access(job, geometry),
                          .is_one_team = (1 << geometry.size_bits) == group_size};
  // `in` stands in for the buffers that will not be read.
  BufferView carries = job.in;
  if (geometry.chunks > 1) {
    const Shape shape{job.in.shape[0], geometry.chunks - 1, geometry.inner};
    const BufferView totals = backend.allocate(kernel.dtype, shape);
    carries = backend.allocate(kernel.dtype, shape);
    ScanKernel totalling = kernel;
    totalling.only_totals = true;
    launch(backend, totalling, geometry, {job.in, totals}, false);
    scan_addressable(backend, {job.reduction, totals, carries}, seed);
  }
  launch(backend, kernel, geometry, {job.in, job.out, carries, seed != nullptr ? *seed : job.in},
         seed != nullptr);
}

// Halves the first axis that is longer than 1, which keeps the halves contiguous.
void scan_in_pieces(GpuBackend& backend, const Scan& job, const BufferView* seed) {
  if (is_addressable(backend, job.in)) return scan_addressable(backend, job, seed);
  const Shape& shape = job.in.shape;
  std::size_t axis = 0;
  while (shape[axis] == 1) ++axis;
  const std::int64_t cut = middle(shape[axis]);
  const auto scan_part = [&](std::int64_t begin, std::int64_t end, const BufferView* before) {
    BufferView narrowed;
    if (axis == 2 && before != nullptr) before = &(narrowed = sliced(*before, axis, begin, end));
    scan_in_pieces(
        backend,
        {job.reduction, sliced(job.in, axis, begin, end), sliced(job.out, axis, begin, end)},
        before);
  };
  scan_part(0, cut, seed);
  if (axis != 1) return scan_part(cut, shape[axis], seed);
  // One launch cannot both read and write out's block.
  const BufferView last = backend.allocate(job.out.dtype, {1, 1, shape[2]});
  copy_view(backend, sliced(job.out, axis, cut - 1, cut), last);
  scan_part(cut, shape[axis], &last);
}

}  // namespace

void scan(GpuBackend& backend, const Scan& job) { scan_in_pieces(backend, job, nullptr); }

}  // namespace trine::detail::gpu
