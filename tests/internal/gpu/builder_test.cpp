// Each feature of the kernel language, run on the device.
#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "gpu/collectives.hpp"
#include "internal/drivers/fixture.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {
namespace {

using Words = std::vector<std::uint32_t>;
using Body = std::function<void(KernelBuilder&, const Buffer& in, const Buffer& out)>;

TRINE_DRIVER_SUITE(Language);

// What a kernel makes of `initial` as its output, given `input`.
Words run(GpuBackend& backend, std::uint32_t group_size, std::int64_t groups, const Words& input,
          const Words& initial, const Body& body, const std::vector<Scalar>& arguments = {}) {
  KernelBuilder builder(backend.machine(), group_size);
  const Buffer in = builder.input(uint32);
  body(builder, in, builder.output(uint32));
  const BufferView out = upload(backend, initial, initial.size());
  backend.launch(backend.compile("a test", builder.finish()), groups,
                 {upload(backend, input, input.size()), out}, arguments);
  return download<std::uint32_t>(backend, out);
}

Value plus(Value a, Value b) { return a + b; }

TEST_P(Language, GridsPassTheLimitOfOneAxis) {
  constexpr std::uint32_t groups = 2 * 65'535 + 8;
  Words expected(groups + 16);
  std::iota(expected.begin(), expected.begin() + groups, 1);
  EXPECT_EQ(run(backend(), 1, groups, {0}, Words(expected.size()),
                [](KernelBuilder& builder, const Buffer&, const Buffer& out) {
                  out.atomic(Atomic::add, builder.group(), builder.group() + 1U);
                }),
            expected);
}

TEST_P(Language, DivisorsAreExact) {
  Words dividends = scrambled_words(256, 1);
  for (std::uint32_t& dividend : dividends) dividend >>= 1U;
  for (const std::uint32_t divisor : {1U, 3U, 7U, 256U, 65'537U, 0x40000001U, 0x7FFFFFFFU}) {
    std::ranges::copy(Words{0, divisor - 1, divisor, 0x7FFFFFFF}, dividends.begin());
    Words expected;
    for (const std::uint32_t dividend : dividends) {
      expected.insert(expected.end(), {dividend / divisor, dividend % divisor});
    }
    const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
      const auto result = builder.divisor().divide(in.load(builder.thread()).real);
      out.store_pack(builder.thread(), {{uint32, result.quotient}, {uint32, result.remainder}});
    };
    EXPECT_EQ(run(backend(), 256, 1, dividends, Words(512), body, {divisor}), expected) << divisor;
  }
}

TEST_P(Language, ArgumentsNeedNotFitPushConstants) {
  const Words expected = scrambled_words(300, 2);
  const auto body = [](KernelBuilder& builder, const Buffer&, const Buffer& out) {
    for (std::uint32_t i = 0; i < 300; ++i) out.store(builder.u32(i), builder.argument(Type::u32));
  };
  EXPECT_EQ(run(backend(), 1, 1, {0}, Words(300), body, {expected.begin(), expected.end()}),
            expected);
}

TEST_P(Language, LoopsRunAsLongAsEachThreadNeeds) {
  const Words limits{0, 1, 10, 70'000};
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Variable total(builder.u32(0));
    builder.for_loop(builder.u32(0), in.load(builder.thread()).real, [&](Value i) {
      builder.when((i & 1U) == 0U, [&] { total.set(total.get() + i); },
                   [&] { total.set(total.get() + 1U); });
    });
    out.store(builder.thread(), total.get());
  };
  EXPECT_EQ(run(backend(), 4, 1, limits, Words(4), body), (Words{0, 0, 25, 35'000U * 35'000U}));
}

TEST_P(Language, SharedMemoryMixesWidths) {
  const Words input = scrambled_words(256, 3);
  Words expected(input.rbegin(), input.rend());
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Buffer tile = builder.shared(uint32, 256);
    const Elements pack = in.load_pack(builder.thread(), 4);
    for (std::uint32_t i = 0; i < 4; ++i) tile.store(255U - builder.thread() * 4U - i, pack[i]);
    builder.barrier();
    out.store_pack(builder.thread(), tile.load_pack(builder.thread(), 4));
  };
  EXPECT_EQ(run(backend(), 64, 1, input, Words(256), body), expected);
}

TEST_P(Language, NarrowStoresLeaveTheirNeighbours) {
  const Words input = scrambled_words(64, 4);
  Words expected = scrambled_words(64, 5);
  const Words initial = expected;
  for (std::size_t i = 0; i < 64; ++i)
    expected[i] = (expected[i] & 0xFF00U) | (input[i] & ~0xFF00U);
  // The bytes of one word are written by different groups.
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Value byte = builder.thread() * 4U + builder.group();
    builder.when(builder.group() != 1U,
                 [&] { out.as(uint8).store(byte, in.as(uint8).load(byte)); });
  };
  EXPECT_EQ(run(backend(), 64, 4, input, initial, body), expected);
}

TEST_P(Language, AtomicsSeeEveryThread) {
  const Words input = scrambled_words(1024, 6);
  Words expected{0, ~0U, 0, ~0U, 0, 0, 1};
  const Words initial = expected;
  for (const std::uint32_t word : input) {
    expected = {expected[0] + word,           std::min(expected[1], word),
                std::max(expected[2], word),  expected[3] & (word | 0xF0U),
                expected[4] | (word & 0xF0U), expected[5] ^ word,
                expected[6] * (word | 1U)};
  }
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Value word = in.load(builder.global_thread()).real;
    const Values operands{word, word, word, word | 0xF0U, word & 0xF0U, word};
    for (std::uint32_t i = 0; i < operands.size(); ++i) {
      out.atomic(static_cast<Atomic>(i), builder.u32(i), operands[i]);
    }
    const Value last = builder.u32(6);
    builder.while_loop(
        [&] {
          const Value old = out.atomic(Atomic::add, last, builder.u32(0));
          return !out.compare_exchange(last, old, old * (word | 1U));
        },
        [] {});
  };
  EXPECT_EQ(run(backend(), 128, 8, input, initial, body), expected);
}

TEST_P(Language, TeamsOfEveryShapeReduce) {
  const Words input = scrambled_words(256, 7);
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Team team{builder.argument(Type::u32), builder.argument(Type::u32)};
    out.store(builder.thread(), team_reduce(builder, team, in.load(builder.thread()).real, plus));
  };
  for (const auto& [size, stride] : {std::pair{1U, 1U}, {4, 1}, {256, 1}, {8, 32}, {64, 2}}) {
    Words expected(256);
    for (std::uint32_t thread = 0; thread < 256; ++thread) {
      for (std::uint32_t i = 0; i < size; ++i) expected[thread] += input[thread ^ (i * stride)];
    }
    EXPECT_EQ(run(backend(), 256, 1, input, Words(256), body, {size, stride}), expected) << size;
  }
}

TEST_P(Language, GroupsScanInOrder) {
  const Words input = scrambled_words(128, 8);
  const std::uint32_t total = std::accumulate(input.begin(), input.end(), 0U);
  Words expected;
  std::uint32_t before = 0;
  for (const std::uint32_t word : input) {
    expected.insert(expected.end(), {before + word, before, total, input[0]});
    before += word;
  }
  const auto body = [](KernelBuilder& builder, const Buffer& in, const Buffer& out) {
    const Value word = in.load(builder.thread()).real;
    const Scanned<Value> sums = group_scan(builder, word, builder.u32(0), plus);
    const Value first = group_scan(builder, word, word, [](Value a, Value) { return a; }).inclusive;
    out.store_pack(builder.thread(), {{uint32, sums.inclusive},
                                      {uint32, sums.exclusive},
                                      {uint32, sums.total},
                                      {uint32, first}});
  };
  EXPECT_EQ(run(backend(), 128, 1, input, Words(512), body), expected);
}

TEST_P(Language, FaultsCountOnlyWhereTheMaskHolds) {
  const auto body = [](KernelBuilder& builder, const Buffer&, const Buffer&) {
    builder.mask_faults(builder.thread() < builder.argument(Type::u32));
    builder.fault(builder.thread() == 9U, scalar::Fault::index_out_of_range);
  };
  EXPECT_NO_THROW(run(backend(), 32, 1, {0}, {0}, body, {9}));
  EXPECT_THROW(run(backend(), 32, 1, {0}, {0}, body, {10}), IndexError);
  EXPECT_NO_THROW(backend().synchronize());
}

TEST_P(Language, AKernelThatNeedsTooMuchIsRefused) {
  KernelBuilder builder(backend().machine(), 64);
  const std::uint32_t limit = backend().capabilities().max_shared_bytes;
  builder.shared(uint8, limit + 16);
  EXPECT_EQ(message_of<DeviceError>([&] { builder.finish(); }),
            text_of("kernel: it needs ", limit + 16, " bytes of shared memory, and the device has ",
                    limit));
}

}  // namespace
}  // namespace trine::detail::gpu
