// Every sort here is stable. Long rows take one radix pass for each byte, from the lowest. To find
// the top k of long rows, counting passes from the highest byte find the k-th key; one more pass
// gathers the elements up to it, and only those are sorted. Nothing waits for the device.
#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "gpu/routines/routines.hpp"
#include "gpu/routines/sorting/radix_pass.hpp"
#include "gpu/routines/sorting/short_rows.hpp"
#include "gpu/routines/sorting/tile.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

std::int64_t key_bytes(const Rows& rows) {
  return static_cast<std::int64_t>(itemsize(rows.values.dtype));
}

void sort_long_rows(GpuBackend& backend, const KeyRule& rule, Rows source,
                    const Rows& destination) {
  const bool can_lend = destination.values.storage && destination.length() == source.length();
  const std::int64_t passes = key_bytes(source);
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    Rows next = destination;
    if (const std::int64_t later = passes - 1 - pass; later > 0) {
      if (!can_lend || later % 2 == 1) {
        next.values = backend.allocate(source.values.dtype, source.shape());
      }
      if (next.positions.storage) next.positions = backend.allocate(uint32, source.shape());
    }
    RadixPass(backend, rule, std::move(source), {.shift = 8 * pass}).scatter(next);
    source = std::move(next);
  }
}

bool is_short(const GpuBackend& backend, const Rows& rows) {
  return rows.length() <= Tile::capacity(backend.capabilities());
}

void sort_rows(GpuBackend& backend, const KeyRule& rule, const Rows& source,
               const Rows& destination) {
  if (is_short(backend, source)) return sort_short_rows(backend, rule, source, destination);
  sort_long_rows(backend, rule, source, destination);
}

// One group for each row finds the digit of the last key that is wanted, adds it to the threshold,
// and leaves out of `wanted` those with lower digits.
void build_choice(KernelBuilder& builder, std::uint32_t words) {
  const Buffer totals = builder.input(uint32);
  const Buffer thresholds = builder.input(uint32);
  const Buffer wanted = builder.input(uint32);
  const Buffer next_thresholds = builder.output(uint32);
  const Buffer next_wanted = builder.output(uint32);
  const Value stride = builder.argument(Type::u32);
  const Value shift = builder.argument(Type::u32);
  const Value first_wanted = builder.argument(Type::u32);  // 0 after the first pass.

  const Value row = builder.group();
  const Value digit = builder.thread();
  const Value rank = select(first_wanted == 0U, wanted.load(row).real, first_wanted);
  const Scanned<Value> counted = PrefixSum(builder)(totals.load(row * stride + digit).real);
  builder.when((counted.exclusive < rank) & (rank <= counted.inclusive), [&] {
    Elements threshold = thresholds.load_pack(row, words);
    for (std::uint32_t i = 0; i < words; ++i) {
      threshold[i].real = select(first_wanted == 0U, threshold[i].real, 0U) |
                          select(shift / 32U == i, digit << (shift & 31U), 0U);
    }
    next_thresholds.store_pack(row, threshold);
    next_wanted.store(row, rank - counted.exclusive);
  });
}

// The k-th key of each row.
BufferView find_thresholds(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                           std::int64_t k) {
  const std::uint32_t words = Keys::word_count(source.values.dtype);
  const CompiledKernel& choice =
      backend.kernel(text_of("radix_choice_", words), sorting_threads,
                     [&](KernelBuilder& builder) { build_choice(builder, words); });
  BufferView thresholds = backend.allocate(uint32, {source.count(), words});
  BufferView wanted = backend.allocate(uint32, {source.count()});
  const std::int64_t top = 8 * (key_bytes(source) - 1);
  for (std::int64_t shift = top; shift >= 0; shift -= 8) {
    const Digit digit =
        shift == top ? Digit{.shift = shift} : Digit{Digit::Kind::matching_byte, shift, thresholds};
    const BufferView totals = RadixPass(backend, rule, source, digit).totals();
    const BufferView known = std::exchange(thresholds, backend.allocate(uint32, thresholds.shape));
    const BufferView rank = std::exchange(wanted, backend.allocate(uint32, wanted.shape));
    backend.launch(choice, source.count(), {totals, known, rank, thresholds, wanted},
                   {totals.strides[0], shift, shift == top ? k : 0});
  }
  return thresholds;
}

void select_rows(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                 const Rows& destination) {
  const std::int64_t k = destination.length();
  if (is_short(backend, source) || 2 * k > source.length() || key_bytes(source) == 1) {
    return sort_rows(backend, rule, source, destination);
  }
  const Rows chosen{backend.allocate(source.values.dtype, destination.shape()),
                    backend.allocate(uint32, destination.shape())};
  const Digit side{.kind = Digit::Kind::side,
                   .thresholds = find_thresholds(backend, rule, source, k)};
  RadixPass(backend, rule, source, side).scatter(chosen);
  sort_rows(backend, rule, chosen, destination);
}

// Runs on as many rows at a time as a kernel can span.
void in_batches(std::string_view function, decltype(&sort_rows) run, GpuBackend& backend,
                const KeyRule& rule, const Rows& source, const Rows& destination) {
  constexpr std::int64_t longest = std::int64_t{UINT32_MAX} - (1 << 16);
  if (source.length() > longest) {
    fail<DeviceError>(function, "an axis of ", source.length(), " is too long for ",
                      backend.device(), ", which takes up to ", longest);
  }
  const std::int64_t span = max_rows_span(backend, source.values.dtype);
  const std::int64_t batch = std::max<std::int64_t>(span / source.length(), 1);
  for (std::int64_t begin = 0; begin < source.count(); begin += batch) {
    const std::int64_t end = std::min(begin + batch, source.count());
    run(backend, rule, source.sliced(0, begin, end), destination.sliced(0, begin, end));
  }
}

}  // namespace

void sort(GpuBackend& backend, const Sort& job) {
  in_batches("sort", sort_rows, backend, key_rule(job), {job.in, {}}, {job.values, job.positions});
}

void select_top(GpuBackend& backend, const SelectTop& job) {
  in_batches("topk", select_rows, backend, key_rule(job), {job.in, {}},
             {job.values, job.positions});
}

}  // namespace trine::detail::gpu
