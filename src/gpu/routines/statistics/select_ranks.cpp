// Elements become unsigned codes in the same order, and the code of a rank is found from its
// highest bit down. A team of threads holds a short row in registers, and counts the codes below a
// trial for each bit. Long rows are read once for each byte, to count the digits of the codes that
// match what is known so far. No element is moved, and nothing waits for the device.
#include <algorithm>
#include <bit>
#include <utility>

#include "backend/sort_keys.hpp"
#include "backend/zeros.hpp"
#include "core/text.hpp"
#include "gpu/routines/sorting/tile.hpp"
#include "gpu/routines/statistics/routines.hpp"
#include "gpu/routines/views.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t digit_count = sorting_threads;
// A thread loads so many elements before it looks at any.
constexpr std::uint32_t loads_in_flight = 8;

// Unlike a sort's keys, codes give back the elements. Only their width is compiled in.
class RankCodes {
 public:
  // Declares what `arguments` gives.
  RankCodes(KernelBuilder& builder, DType bits)
      : sign_(builder.argument(scalar::register_type(bits))),
        flip_(builder.argument(sign_.type())),
        nans_(builder.argument(sign_.type())) {}

  static std::vector<Scalar> arguments(DType dtype, const std::vector<Scalar>& later) {
    const KeyRule rule = key_rule(dtype, false, false);
    std::vector<Scalar> all{rule.sign, rule.flip,
                            rule.sign == 0 ? 0 : rule.sign - 1 - rule.largest};
    all.insert(all.end(), later.begin(), later.end());
    return all;
  }
  static DType dtype_for(DType dtype) { return itemsize(dtype) == 8 ? uint64 : uint32; }

  Value zero() const { return sign_.like(0); }
  // The subtraction wraps the negative NaNs round to the top.
  Value encode(Value bits) const { return (mirror(bits) ^ flip_) - nans_; }
  Value decode(Value code) const { return mirror((code + nans_) ^ flip_); }

 private:
  Value mirror(Value bits) const { return bits ^ select((bits & sign_) != 0U, sign_ - 1U, 0U); }

  Value sign_, flip_, nans_;
};

// The code after `found`, whose rank is `rank`, in a team's row.
Value find_successor(KernelBuilder& builder, const Team& team, const Values& codes, Value found,
                     Value rank) {
  Value reached = builder.u32(0);
  Value least = ~found.like(0);
  for (const Value& code : codes) {
    reached = reached + convert(code <= found, Type::u32);
    least = select(code > found, min(code, least), least);
  }
  const Values all = team_reduce(
      builder, team, Values{reached, least},
      [](const Values& a, const Values& b) { return Values{a[0] + b[0], min(a[1], b[1])}; });
  return select(all[0] > rank + 1U, found, all[1]);
}

// Each thread holds `share` codes.
void build_bisection(KernelBuilder& builder, DType bits, std::uint32_t share) {
  const Buffer in = builder.input(bits);
  const Buffer ranks = builder.input(uint32);
  const Buffer out = builder.output(bits);
  const RankCodes rule(builder, bits);
  const Value rows = builder.argument(Type::u32);
  const Value length = builder.argument(Type::u32);
  const Value team_bits = builder.argument(Type::u32);
  const Value rank_count = builder.argument(Type::u32);
  const Value rank_stride = builder.argument(Type::u32);
  const Value width = builder.argument(Type::u32);

  const Team team{1U << team_bits, builder.u32(1)};
  const Value lane = builder.thread() & (team.size - 1U);
  const Value own_row = builder.global_thread() >> team_bits;
  const Value row = min(own_row, rows - 1U);
  const Value writes = (lane == 0U) & (own_row < rows);
  Values codes;
  for (std::uint32_t i = 0; i < share; ++i) {
    const Value column = lane + i * team.size;
    const Value code = rule.encode(in.load(row * length + min(column, length - 1U)).real);
    codes.push_back(select(column < length, code, ~rule.zero()));
  }

  const auto bit_count = static_cast<std::uint32_t>(8 * itemsize(bits));
  builder.for_loop(builder.u32(0), rank_count, [&](Value j) {
    const Value rank = ranks.load(row * rank_stride + j).real;
    const Variable known(rule.zero());
    const Variable bit(rule.zero().like(std::uint64_t{1} << (bit_count - 1)));
    builder.for_loop(builder.u32(0), builder.u32(bit_count), [&](Value /*round*/) {
      const Value trial = known.get() | bit.get();
      Value below = builder.u32(0);
      for (const Value& code : codes) below = below + convert(code < trial, Type::u32);
      below = team_reduce(builder, team, below, [](Value a, Value b) { return a + b; });
      known.set(select(below <= rank, trial, known.get()));
      bit.set(bit.get() >> 1U);
    });
    const Value found = known.get();
    const Value place = (row * rank_count + j) * width;
    builder.when(writes, [&] { out.store(place, rule.decode(found)); });
    builder.when(width == 2U, [&] {
      const Value next = find_successor(builder, team, codes, found, rank);
      builder.when(writes, [&] {
        out.store(place + 1U, rule.decode(select(rank + 1U < length, next, found)));
      });
    });
  });
}

void select_in_short_rows(GpuBackend& backend, const SelectRanks& job) {
  const DType bits = RankCodes::dtype_for(job.in.dtype);
  const std::int64_t rows = job.in.shape[0];
  const std::int64_t length = job.in.shape[1];
  const std::uint32_t share = length <= 4 ? 4 : 16;
  const std::int64_t team_bits = std::bit_width(static_cast<std::uint64_t>((length - 1) / share));
  const CompiledKernel& kernel =
      backend.kernel(text_of("rank_bisection_", bits, '_', share), sorting_threads,
                     [&](KernelBuilder& builder) { build_bisection(builder, bits, share); });
  backend.launch(kernel, ceil_divide<std::int64_t>(rows << team_bits, sorting_threads),
                 {job.in, job.ranks, job.out},
                 RankCodes::arguments(job.in.dtype, {rows, length, team_bits, job.out.shape[1],
                                                     job.ranks.strides[0], job.out.shape[2]}));
}

// The searches of one row that go on side by side. The state of each is the part of its code that
// is known, and its rank among the codes that begin so. Those that know the same share the tally of
// the first of them.
class RankSearches {
 public:
  RankSearches(KernelBuilder& builder, DType bits, std::uint32_t count)
      : states_(builder.input(bits)),
        known_mask_(builder.argument(scalar::register_type(bits))),
        shift_(builder.argument(scalar::register_type(bits))),
        count_(count) {}

  Value shift() const { return shift_; }
  Value is_first_pass() const { return known_mask_ == 0U; }
  Value known(Value search) const { return states_.load(search * 2U).real & known_mask_; }
  Value rank(Value search) const { return convert(states_.load(search * 2U + 1U).real, Type::u32); }
  Values all_known(Value row) const {
    Values prefixes;
    for (std::uint32_t i = 0; i < count_; ++i) prefixes.push_back(known(row * count_ + i));
    return prefixes;
  }
  // Which tally a code belongs in; the number of searches if none.
  Value tally_of(Value code, const Values& prefixes) const {
    Value tally = code.builder().constant(Type::u32, count_);
    for (std::uint32_t i = count_; i-- > 0;) {
      tally = select((code & known_mask_) == prefixes[i], i, tally);
    }
    return tally;
  }

 private:
  Buffer states_;
  Value known_mask_;
  Value shift_;
  std::uint32_t count_;
};

// A group adds the digits of one chunk of a row to the row's tallies.
void build_tally(KernelBuilder& builder, DType bits, std::uint32_t count) {
  const RankCodes rule(builder, bits);
  const RankSearches searches(builder, bits, count);
  const Buffer in = builder.input(bits);
  const Buffer tallies = builder.output(uint32);
  const Value length = builder.argument(Type::u32);
  const Value chunk_length = builder.argument(Type::u32);
  const Divisor::Result place = builder.divisor().divide(builder.group());
  const Value row = place.quotient;

  // Several copies, since the leading bytes of real data take few values.
  const std::uint32_t copies = 8 / count;
  const Buffer own = builder.shared(uint32, count * digit_count * copies);
  for (std::uint32_t i = 0; i < count * copies; ++i) {
    own.store(i * digit_count + builder.thread(), builder.u32(0));
  }
  builder.barrier();

  const Values prefixes = searches.all_known(row);
  const Value copy = builder.thread() & (copies - 1);
  const Value begin = place.remainder * chunk_length;
  const Value end = begin + min(chunk_length, length - begin);
  const Value stride = builder.u32(loads_in_flight * sorting_threads);
  builder.for_loop(begin + builder.thread(), end, stride, [&](Value first) {
    Values codes;
    for (std::uint32_t i = 0; i < loads_in_flight; ++i) {
      const Value column = min(first + i * sorting_threads, end - 1U);
      codes.push_back(rule.encode(in.load(row * length + column).real));
    }
    for (std::uint32_t i = 0; i < loads_in_flight; ++i) {
      const Value tally = searches.tally_of(codes[i], prefixes);
      builder.when((tally < count) & (first + i * sorting_threads < end), [&] {
        const Value digit = convert(codes[i] >> searches.shift(), Type::u32) & (digit_count - 1);
        own.atomic(Atomic::add, (tally * digit_count + digit) * copies + copy, builder.u32(1));
      });
    }
  });
  builder.barrier();

  for (std::uint32_t i = 0; i < count; ++i) {
    const Value counter = i * digit_count + builder.thread();
    Value total = builder.u32(0);
    for (std::uint32_t j = 0; j < copies; ++j) total = total + own.load(counter * copies + j).real;
    builder.when(total != 0U, [&] {
      tallies.atomic(Atomic::add, row * (count * digit_count) + counter, total);
    });
  }
}

// A group finds the next digit of one search, and clears its tally for the next pass. A search past
// the last result repeats that one.
void build_digit_choice(KernelBuilder& builder, DType bits, std::uint32_t count) {
  const RankCodes rule(builder, bits);
  const RankSearches searches(builder, bits, count);
  const Buffer tallies = builder.input(uint32);
  const Buffer ranks = builder.input(uint32);
  const Buffer next_states = builder.output(bits);
  const Buffer next_tallies = builder.output(uint32);
  const Buffer out = builder.output(bits);
  const Value last_rank = builder.argument(Type::u32);
  const Value rank_stride = builder.argument(Type::u32);
  const Value has_successors = builder.argument(Type::u32);
  const Value first_result = builder.argument(Type::u32);
  const Value results = builder.argument(Type::u32);

  const Value search = builder.group();
  const Value row = search / count;
  const Value digit = builder.thread();
  const Value own_result = first_result + search % count;
  const Value result = min(own_result, results - 1U);
  const Value given = ranks.load(row * rank_stride + (result >> has_successors)).real;
  const Value rank =
      select(searches.is_first_pass(), min(given + (result & has_successors), last_rank),
             searches.rank(search));
  const Value known = searches.known(search);
  const Value tally = row * count + searches.tally_of(known, searches.all_known(row));
  const Scanned<Value> counted = PrefixSum(builder)(tallies.load(tally * digit_count + digit).real);
  next_tallies.store(search * digit_count + digit, builder.u32(0));
  builder.when((counted.exclusive <= rank) & (rank < counted.inclusive), [&] {
    const Value code = known | (convert(digit, known.type()) << searches.shift());
    next_states.store(search * 2U, code);
    next_states.store(search * 2U + 1U, convert(rank - counted.exclusive, known.type()));
    builder.when((searches.shift() == 0U) & (own_result < results),
                 [&] { out.store(row * results + result, rule.decode(code)); });
  });
}

// Finds `count` results of each row, from the one at `first_result`.
void select_in_long_rows(GpuBackend& backend, const SelectRanks& job, std::int64_t first_result,
                         std::uint32_t count) {
  const DType bits = RankCodes::dtype_for(job.in.dtype);
  const auto kernel = [&](std::string_view name, auto build) -> const CompiledKernel& {
    return backend.kernel(text_of(name, bits, '_', count), sorting_threads,
                          [&](KernelBuilder& builder) { build(builder, bits, count); });
  };
  const std::int64_t rows = job.in.shape[0];
  const std::int64_t length = job.in.shape[1];
  const std::int64_t span = max_span(backend, bits);
  constexpr std::int64_t step = loads_in_flight * sorting_threads;
  const std::int64_t chunk =
      round_up(std::max(std::min(rows * length, span) / 2048, 4 * step), step);

  BufferView states = backend.allocate(bits, {rows, count, 2});
  BufferView tallies = backend.allocate(uint32, {rows, count, digit_count});
  write_zeros(backend, tallies);
  std::uint64_t known_mask = 0;
  for (auto shift = static_cast<std::int64_t>(8 * itemsize(bits)) - 8; shift >= 0; shift -= 8) {
    for (std::int64_t begin = 0; begin < length; begin += span) {
      const std::int64_t extent = std::min(span, length - begin);
      const std::int64_t chunks = ceil_divide(extent, chunk);
      backend.launch(
          kernel("rank_tally_", build_tally), rows * chunks,
          {states, sliced(job.in, 1, begin, begin + extent), tallies},
          RankCodes::arguments(job.in.dtype, {known_mask, shift, extent, chunk, chunks}));
    }
    const BufferView known = std::exchange(states, backend.allocate(bits, states.shape));
    const BufferView counted = std::exchange(tallies, backend.allocate(uint32, tallies.shape));
    const std::int64_t width = job.out.shape[2];
    backend.launch(
        kernel("rank_digit_", build_digit_choice), rows * count,
        {known, counted, job.ranks, states, tallies, job.out},
        RankCodes::arguments(job.in.dtype, {known_mask, shift, length - 1, job.ranks.strides[0],
                                            width - 1, first_result, job.out.shape[1] * width}));
    known_mask |= std::uint64_t{digit_count - 1} << shift;
  }
}

}  // namespace

void select_ranks(GpuBackend& backend, const SelectRanks& job) {
  const std::int64_t rows = job.in.shape[0];
  const std::int64_t length = job.in.shape[1];
  if (job.ranks.dtype != int32) {
    fail<DeviceError>("quantile", "an axis of ", length, " is too long for ", backend.device(),
                      ", which takes up to ", INT32_MAX);
  }
  const std::int64_t results = job.out.shape[1] * job.out.shape[2];
  const std::int64_t batch =
      std::max<std::int64_t>(max_span(backend, job.in.dtype) / std::max(length, results), 1);
  for (std::int64_t begin = 0; begin < rows; begin += batch) {
    const std::int64_t end = std::min(begin + batch, rows);
    const SelectRanks part{sliced(job.in, 0, begin, end), sliced(job.ranks, 0, begin, end),
                           sliced(job.out, 0, begin, end)};
    if (length <= SelectRanks::short_row) {
      select_in_short_rows(backend, part);
      continue;
    }
    for (std::int64_t first = 0; first < results; first += 8) {
      select_in_long_rows(backend, part, first, results - first <= 2 ? 2 : 8);
    }
  }
}

}  // namespace trine::detail::gpu
