// Captured functions. Every case replays on values that the recording never saw.
#include <algorithm>
#include <barrier>
#include <map>
#include <numeric>
#include <thread>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Capture);

using Values = std::vector<double>;

Tensor floats(const Values& values) { return array(values, {.dtype = float32}); }
Tensor whole_numbers(const Values& values) { return array(values, {.dtype = int32}); }

// 0 to 6 in no order, with no period of a power of two.
Values scrambled(std::int64_t count, int seed) {
  Values values;
  for (std::int64_t i = 0; i < count; ++i) values.push_back(1.0 * ((i * i + seed * i + seed) % 7));
  return values;
}

TEST_P(Capture, RecordsOnceForEachSignatureAndKeepsEarlierResults) {
  int calls = 0;
  const auto twice_less_sum = capture([&](const Tensor& x) {
    ++calls;
    return 2 * x - sum(x);
  });
  std::vector<Tensor> results;
  results.reserve(8);
  for (int i = 0; i < 8; ++i) results.push_back(twice_less_sum(floats({1, 2, 1.0 * i})));
  for (int i = 0; i < 8; ++i) EXPECT_HOLDS(results[i], {3}, {-1.0 - i, 1.0 - i, i - 3.0});
  EXPECT_EQ(calls, 1);
  EXPECT_HOLDS(twice_less_sum(floats({1, 2})), {2}, {-1, 1});
  EXPECT_EQ(twice_less_sum(whole_numbers({1, 2})).dtype(), native(int64));
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(twice_less_sum.recording_count(), 3);

  const Tensor x = floats({4, 5, 6});
  const Stats cost = cost_of([&] { twice_less_sum(x); });
  EXPECT_EQ(cost.compiles + cost.transfers_from_host + cost.transfers_to_host, 0);
  EXPECT_EQ(cost.bytes_allocated, 12);
  EXPECT_TRUE(cost.launches == 1 || cost.launches == 2);
  twice_less_sum.clear();
  EXPECT_EQ(twice_less_sum.recording_count(), 0);
}

TEST_P(Capture, TakesArgumentsOfAnyLayout) {
  int calls = 0;
  const auto subtract = capture([&](Tensor a, Tensor b, Tensor nothing) {
    ++calls;
    return std::pair(a - 2 * b, nothing + 1);
  });
  const Tensor none = zeros({0, 2});
  const Tensor x = counting({2, 2});
  EXPECT_HOLDS(subtract(x, x, none).first, {2, 2}, {0, -1, -2, -3});
  EXPECT_HOLDS(subtract(x + 1, matrix_transpose(x), none).first, {2, 2}, {1, -2, 1, -2});
  const Tensor stack = counting({40, 2, 2});
  for (const int i : {1, 16, 39}) {
    EXPECT_HOLDS(subtract(stack(i), broadcast_to(floats({1}), {2, 2}), none).first, {2, 2},
                 {4.0 * i - 2, 4.0 * i - 1, 4.0 * i, 4.0 * i + 1});
  }
  const Tensor aligned = stack(32);
  EXPECT_EQ(cost_of([&] { subtract(aligned, x, none); }).launches, 1);
  EXPECT_EQ(subtract(x, flip(x), none).second.shape(), Shape({0, 2}));
  EXPECT_EQ(calls, 1);
}

TEST_P(Capture, ReturnsArgumentsConstantsAndViews) {
  Tensor table = floats({7, 8});
  const auto mix = capture([&](const Tensor& x) {
    const Tensor y = x + 1;
    return std::tuple(x, x(slice(1, _)), table, std::vector{y, flip(y), y}, floats({9}), 3);
  });
  for (const double first : {1, 10, 100}) {
    const Tensor x = floats({0, first, 2})(slice(1, _));
    auto [same, tail, constant, list, uploaded, number] = mix(x);
    EXPECT_HOLDS(same, {2}, {first, 2});
    EXPECT_HOLDS(tail, {1}, {2});
    EXPECT_HOLDS(constant, {2}, {7, 8});
    EXPECT_HOLDS(uploaded, {1}, {9});
    EXPECT_EQ(number, 3);
    for (Tensor* result : {&same, &constant, &uploaded, list.data(), &table}) result->at(0) = -1;
    EXPECT_HOLDS(x, {2}, {first, 2});
    EXPECT_HOLDS(list[1], {2}, {3, first + 1});
    EXPECT_HOLDS(list[2], {2}, {first + 1, 3});
  }
}

TEST_P(Capture, KeysOnOtherArguments) {
  using Named = std::map<std::string, Tensor>;
  const auto scaled = capture([](Named named, double factor, std::optional<Tensor> extra) {
    return std::array{named.begin()->second * factor + (extra ? *extra : named.begin()->second)};
  });
  const Tensor x = floats({1, 2});
  const std::optional<Tensor> none;
  for (int round = 0; round < 2; ++round) {
    EXPECT_HOLDS(scaled(Named{{"a", x}}, 2.0, none)[0], {2}, {3, 6});
    EXPECT_HOLDS(scaled(Named{{"a", x}}, 3.0, none)[0], {2}, {4, 8});
    EXPECT_HOLDS(scaled(Named{{"b", x}}, 3.0, std::optional(-x))[0], {2}, {2, 4});
  }
  EXPECT_EQ(scaled.recording_count(), 3);
  for (int factor = 0; factor < 100; ++factor) scaled(Named{{"a", x}}, 1.0 * factor, none);
  EXPECT_EQ(scaled.recording_count(), 64);
}

TEST_P(Capture, TakesComplexNumbersAndGivesAnyStructOfResults) {
  const auto summarise = capture([](const Tensor& x, std::complex<float> factor) {
    const Tensor y = imag(x * factor);
    return std::tuple(topk(y, 1), mode(y), histogram(y, 2, {.range = std::pair(0.0, 20.0)}),
                      nn::max_pool1d_with_indices(reshape(y, {1, 3}), 3));
  });
  summarise(floats({1, 2, 3}), std::complex(0.0F, 1.0F));
  summarise(floats({1, 2, 3}), std::complex(0.0F, 2.0F));
  const auto [top, commonest, counts, peak] =
      summarise(floats({2, 7, 2}), std::complex(0.0F, 2.0F));
  EXPECT_EQ(summarise.recording_count(), 2);
  EXPECT_HOLDS(top.values, {1}, {14});
  EXPECT_HOLDS(commonest.mode, {}, {4});
  EXPECT_HOLDS(counts.hist, {2}, {2, 1});
  EXPECT_HOLDS(peak.indices, {1, 1}, {1});

  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a copy shares the recordings.
  const Captured twin = summarise;
  twin.clear();
  EXPECT_EQ(summarise.recording_count(), 0);
}

TEST_P(Capture, ConstantsOutlastWritesAndLoans) {
  Tensor weight = floats({1, 2, 3});
  Tensor pending = floats({5, 10, 15}) * 2;
  std::vector<float> host{100, 200, 300};
  std::optional<Borrow> loan(std::in_place, ForeignMemory{host.data(), float32, {3}});
  const auto add_all =
      capture([&](const Tensor& x) { return x + weight + pending + loan->tensor().to(device()); });
  EXPECT_HOLDS(add_all(weight), {3}, {112, 224, 336});
  weight.at(0) = 0;
  pending.at(1) = 0;
  loan.reset();
  host.assign(3, 0);
  const Tensor unrelated = weight * 3;
  EXPECT_EQ(cost_of([&] { add_all(weight); }).launches, 1);
  EXPECT_HOLDS(add_all(weight), {3}, {111, 224, 336});
  EXPECT_HOLDS(unrelated, {3}, {0, 6, 9});
}

TEST_P(Capture, WritesInsideStartAfreshOnEveryReplay) {
  const Tensor constant = floats({1, 1});
  Tensor leaked;
  const auto edit = capture([&](Tensor x) {
    leaked = x * 2;
    std::vector<Tensor> all{constant, floats({2, 2}), zeros_like(x), empty_like(x), x};
    all[3].at(0) = 0;
    all[3].at(1) = 0;
    for (Tensor& target : all) target.at(0) += x(1);
    return all;
  });
  for (const double step : {3, 4, 5}) {
    Tensor x = floats({10, step});
    const std::vector<Tensor> all = edit(x);
    EXPECT_HOLDS(x, {2}, {10, step});
    x.at(0) = 0;
    const Values starts{1, 2, 0, 0};
    for (std::size_t i = 0; i < 4; ++i) EXPECT_HOLDS(all[i], {2}, {starts[i] + step, starts[i]});
    EXPECT_HOLDS(all[4], {2}, {10 + step, step});
  }
  EXPECT_HOLDS(constant, {2}, {1, 1});
  EXPECT_HOLDS(leaked, {2}, {20, 6});
}

TEST_P(Capture, WritesToAMovedArgumentInPlace) {
  const auto append = capture([](Tensor cache, const Tensor& position, const Tensor& row) {
    cache.at(position) = row;
    const Tensor total = sum(cache);
    return std::pair(std::move(cache), total);
  });
  Tensor cache = zeros({512, 4}, {.dtype = float32});
  Tensor snapshot;
  for (int i = 0; i < 6; ++i) {
    const Tensor position = whole_numbers({1.0 * i});
    const Tensor row = floats({1, 2, 3, 1.0 * i});
    if (i == 2) snapshot = cache;
    Tensor total;
    const Stats cost =
        cost_of([&] { std::tie(cache, total) = append(std::move(cache), position, row); });
    EXPECT_HOLDS(total, {}, {6.0 * (i + 1) + i * (i + 1) / 2.0});
    EXPECT_TRUE(i < 3 || cost.bytes_allocated == 4) << cost.bytes_allocated;
  }
  EXPECT_HOLDS(snapshot(slice(0, 3), 3), {3}, {0, 1, 0});
  EXPECT_HOLDS(cache(slice(0, 7), 3), {7}, {0, 1, 2, 3, 4, 5, 0});
}

TEST_P(Capture, ReplaysRoutines) {
  constexpr std::int64_t n = 96;
  const auto routines = capture([](const Tensor& a, const Tensor& b) {
    const Tensor flat = ravel(a);
    return std::array{matmul(matmul(a, b) - 1, b), cumulative_sum(flat), sort(flat),
                      topk(flat, 2).values,
                      scatter_reduce(zeros_like(flat(slice(0, 7))), 0, flat.astype(int32), ravel(b),
                                     ScatterReduction::sum)};
  });
  const auto product = [](const Values& a, const Values& b, double less) {
    Values result(n * n, -less);
    for (std::int64_t i = 0; i < n * n; ++i) {
      for (std::int64_t k = 0; k < n; ++k) result[i] += a[i / n * n + k] * b[k * n + i % n];
    }
    return result;
  };
  // Results that are kept have new addresses, of which there are more than a recording has graphs.
  std::vector<std::array<Tensor, 5>> results;
  results.reserve(7);
  for (int seed = 0; seed < 7; ++seed) {
    results.push_back(routines(reshape(floats(scrambled(n * n, seed)), {n, n}),
                               reshape(floats(scrambled(n * n, seed + 3)), {n, n})));
  }
  for (int seed = 0; seed < 7; ++seed) {
    Values a = scrambled(n * n, seed);
    const Values b = scrambled(n * n, seed + 3);
    EXPECT_HOLDS(results[seed][0], {n, n}, product(product(a, b, 1), b, 0));
    Values sums(a.size());
    std::partial_sum(a.begin(), a.end(), sums.begin());
    EXPECT_HOLDS(results[seed][1], {n * n}, sums);
    Values bins(7);
    for (std::size_t i = 0; i < a.size(); ++i) bins[static_cast<std::size_t>(a[i])] += b[i];
    EXPECT_HOLDS(results[seed][4], {7}, bins);
    std::ranges::sort(a);
    EXPECT_HOLDS(results[seed][2], {n * n}, a);
    EXPECT_HOLDS(results[seed][3], {2}, {a.back(), a.back()});
  }
}

TEST_P(Capture, TemporariesShareMemory) {
  constexpr std::int64_t size = 1 << 16;
  const auto steps = capture([](Tensor x) {
    for (int i = 0; i < 100; ++i) x = flip(x) + 1;
    return x;
  });
  const Tensor x = counting(size);
  const std::size_t before = memory_stats(device()).bytes_in_use;
  steps(x);
  EXPECT_EQ(cost_of([&] { steps(x); }).bytes_allocated, 3 * 4 * size);
  EXPECT_HOLDS(steps(x * 2)(slice(0, 2)), {2}, {100, 102});
  steps.clear();
  EXPECT_EQ(memory_stats(device()).bytes_in_use, before);
}

// More launches than the arguments of one ordinary WebGPU batch have room for.
TEST_P(Capture, ReplaysALongChainWhileEarlierCallsAreQueued) {
  const auto steps = capture([](Tensor x) {
    for (int i = 0; i < 1100; ++i) x = flip(x) + i % 2;
    return x;
  });
  const std::array results{steps(floats({0, 0})), steps(floats({1, 2})), steps(floats({3, 4}))};
  EXPECT_HOLDS(results[1], {2}, {551, 552});
  EXPECT_HOLDS(results[2], {2}, {553, 554});
}

TEST_P(Capture, DrawsWhatTheFunctionWould) {
  const auto draw = [](Generator& generator, const Tensor& x) {
    Generator fixed(3);
    Generator copy = generator;
    const Tensor ahead = copy.random(4, {.dtype = float32});
    generator.random(0);
    return std::array{ahead, x + generator.random(4, {.dtype = float32}),
                      generator.integers(0, 1000, 4, {.dtype = int32}),
                      fixed.random(4, {.dtype = float32})};
  };
  int calls = 0;
  const auto captured = capture([&](Generator& generator, const Tensor& x) {
    ++calls;
    return draw(generator, x);
  });
  Generator plain(1);
  Generator replayed(1);
  const Tensor x = floats({1, 2, 3, 4});
  const auto compare = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const auto got = captured(replayed, x);
      const auto wanted = draw(plain, x);
      for (std::size_t i = 0; i < 4; ++i) EXPECT_HOLDS(got[i], {4}, wanted[i].to_vector<double>());
      EXPECT_EQ(replayed.position(), plain.position());
      plain.random(0);
      replayed.random(0);
    }
  };
  compare(3);
  EXPECT_EQ(calls, 1);
  plain = Generator(2);
  plain.advance((std::uint64_t{1} << 32U) - 9);
  replayed = plain;
  compare(6);
  EXPECT_EQ(calls, 4);  // For the new seed, for the call that carries, and after it.
}

TEST_P(Capture, AGeneratorThatIsMadeAndKeptGoesOn) {
  std::optional<Generator> lazy;
  const auto draw = capture([&] {
    if (!lazy) lazy.emplace(5);
    return lazy->random(4, {.dtype = float32});
  });
  Generator plain(5);
  for (int i = 0; i < 4; ++i) {
    EXPECT_HOLDS(draw(), {4}, plain.random(4, {.dtype = float32}).to_vector<double>());
  }
}

TEST_P(Capture, ChecksIndicesOnEveryReplay) {
  const Tensor table = floats({10, 20, 30});
  const auto pick = capture([&](const Tensor& at) { return table(at); });
  const auto place = capture([](Tensor x, const Tensor& at) {
    x.at(at) = 1;
    return flip(x) + 1;
  });
  const auto hot = capture([](const Tensor& at) { return one_hot(at, 3, float32); });
  const auto power = capture([](const Tensor& at) { return pow(2, at); });
  for (const double good : {0, 2}) {
    EXPECT_HOLDS(pick(whole_numbers({good})), {1}, {10 + 10 * good});
    EXPECT_HOLDS(pick(whole_numbers(Values(100, good))), {100}, Values(100, 10 + 10 * good));
    EXPECT_HOLDS(place(table, whole_numbers({good}))(1), {}, {21});
    EXPECT_HOLDS(hot(whole_numbers({good})), {1, 3}, {1 - good / 2, 0, good / 2});
    EXPECT_HOLDS(power(whole_numbers({good})), {1}, {1 + 1.5 * good});
    EXPECT_HOLDS(place(table, whole_numbers({-1})), {3}, {2, 21, 11});
    EXPECT_FAILS(IndexError, "out of range", pick(whole_numbers({3})).bytes());
    EXPECT_FAILS(IndexError, "out of range", pick(whole_numbers(Values(100, -4))).bytes());
    EXPECT_FAILS(IndexError, "out of range", place(table, whole_numbers({1 << 30})).bytes());
    EXPECT_FAILS(IndexError, "out of range", hot(whole_numbers({-1})).bytes());
    EXPECT_FAILS(ValueError, "negative", power(whole_numbers({-1})).bytes());
  }
}

TEST_P(Capture, RefusesToRead) {
  Generator generator(1);
  const Tensor x = whole_numbers({1, 2});
  const auto inside = [&](const std::function<void(Tensor)>& action) {
    capture([&](Tensor argument) {
      action(argument);
      return argument;
    })(x);
  };
  const std::vector<std::function<void(Tensor)>> reads{
      [](Tensor y) { y(0).item(); },
      [](Tensor y) { (y + 1).to_vector<std::int32_t>(); },
      [](Tensor y) { y.bytes(); },
      [](Tensor y) { y.read<std::int32_t, 1>(); },
      [](Tensor y) { y.write<std::int32_t, 1>([](const auto& /*elements*/) {}); },
      [](Tensor y) { to_string(y); },
      [](Tensor y) { allclose(y, y); },
      [](Tensor y) { export_memory(y); },
      [&](Tensor /*y*/) { x(0).item(); },
      [&](Tensor /*y*/) { generator.position(); },
      [](Tensor y) { y(y > 1); },
      [](Tensor y) { nonzero(y); },
      [](Tensor y) { unique(y); },
      [](Tensor y) { bincount(y); },
      [](Tensor y) { repeat(y, y); }};
  for (const auto& read : reads) EXPECT_FAILS(CaptureError, "captured function", inside(read));
  if (!device().is_cpu()) {
    EXPECT_FAILS(CaptureError, "captured function", inside([](Tensor y) { y.to(Device()); }));
    const auto move = capture([](const Tensor& y) { return (y + 1).to(device()); });
    EXPECT_FAILS(CaptureError, "change device", move(x.to(Device())));
  }
  EXPECT_HOLDS(x + 1, {2}, {2, 3});
}

TEST_P(Capture, NestsAndSurvivesAThrow) {
  bool throws = true;
  const auto inner = capture([&](const Tensor& x) {
    eval(x * 5);
    if (throws) throw std::logic_error("from the function");
    return x + 1;
  });
  const auto outer = capture([&](const Tensor& x, const Tensor& on_host) {
    return std::pair(inner(inner(x)) * 2, on_host - 1);
  });
  const Tensor host = floats({5}).to(Device());
  EXPECT_THROW(outer(floats({1}), host), std::logic_error);
  EXPECT_EQ(outer.recording_count(), 0);
  throws = false;
  for (const double value : {1, 2, 3}) {
    EXPECT_HOLDS(inner(floats({value})), {1}, {value + 1});
    const auto [nested, other] = outer(floats({value}), host * value);
    EXPECT_HOLDS(nested, {1}, {2 * value + 4});
    EXPECT_HOLDS(other, {1}, {5 * value - 1});
  }
}

TEST_P(Capture, ThreadsShareOneCallable) {
  const auto steps = capture([](Tensor x) {
    for (int i = 0; i < 4; ++i) x = flip(x) + 1;
    return x;
  });
  constexpr int threads = 4;
  std::barrier start(threads);
  std::vector<std::jthread> pool;
  pool.reserve(threads);
  for (int id = 0; id < threads; ++id) {
    pool.emplace_back([&, id] {
      start.arrive_and_wait();
      for (int i = 0; i < 20; ++i) {
        const Tensor aside = floats({1.0 * id}) + 1;
        EXPECT_HOLDS(steps(floats({1.0 * id, 1.0 * i})), {2}, {id + 4.0, i + 4.0});
        EXPECT_HOLDS(aside, {1}, {id + 1.0});
      }
    });
  }
}

}  // namespace
}  // namespace trine::test
