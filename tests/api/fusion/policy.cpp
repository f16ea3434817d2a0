// What fuses, how often it compiles, and that graphs and their memory stay bounded.
#include <cmath>
#include <cstdlib>
#include <string>
#include <tuple>

#include "api/fusion/counts.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Fusion);

Tensor normal_cdf(const Tensor& d) {
  const Tensor k = 1.0 / (1.0 + 0.2316419 * abs(d));
  const Tensor polynomial =
      k * (0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274))));
  const Tensor tail = 0.3989423 * exp(-0.5 * d * d) * polynomial;
  return where(d > 0.0, 1.0 - tail, tail);
}

TEST_P(Fusion, StepsOnABroadcastNumberGiveEveryElementOneValue) {
  const Tensor same = broadcast_to(counting(2, native(float64))(1), 32);
  const Tensor x = counting(32) * 0 + 1;
  EXPECT_TRUE(holds_only(astype(same * 2, float32) * x, 2));
  EXPECT_TRUE(holds_only((same * 2 > 1) & (x > 0), 1));
  EXPECT_TRUE(holds_only(sum(same * 2 + 1), 96));
}

TEST_P(Fusion, AChainWithSeveralResultsIsOneKernel) {
  const Tensor spot = array({42.0F, 42.0F});
  const Tensor strike = array({40.0F, 40.0F});
  const Tensor years = array({0.5F, 0.5F});
  const Tensor spread = 0.2 * sqrt(years);
  const Tensor d1 = (log(spot / strike) + 0.12 * years) / spread;
  const Tensor discounted = strike * exp(-0.1 * years);
  const Tensor call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  const Tensor put = call - spot + discounted;
  const Stats cost = cost_of([&] { eval(call, put); });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.bytes_allocated, 2 * 8);
  EXPECT_TRUE(holds_only(call, 4.7594, 1e-3));
  EXPECT_TRUE(holds_only(put, 0.8086, 1e-3));
}

TEST_P(Fusion, RecordingRunsNothing) {
  const Tensor x = counting({8, 8});
  const Stats cost = cost_of([&] {
    const Tensor y = sum(reshape(exp(permute_dims(x * 2))(_, newaxis, _), {4, 16}), 1);
    EXPECT_EQ(y.shape(), Shape(4));
    EXPECT_NE(explain(y), "");
  });
  EXPECT_EQ(cost.launches, 0);
  EXPECT_EQ(cost.bytes_allocated, 0);
}

TEST_P(Fusion, MapsAndViewsJoinTheReductionThatTheyFeed) {
  const Tensor x = counting({6, 4});
  const Tensor y = sqrt(sum(square(permute_dims(x + 1) - x(_, 0)), 0) / 30);
  EXPECT_EQ(kernels_for(y), 1);
  EXPECT_TRUE(holds_only(y, 1, 1e-6));
  EXPECT_EQ(kernels_for(min(x, 1), max(x, 1), argmax(x * 2, 1)), 1);
  EXPECT_EQ(kernels_for(sum(reshape(x * x, {2, 3, 4}), 1)), 1);
}

TEST_P(Fusion, ALargeIntermediateIsNeverStored) {
  constexpr int n = 200;
  const Tensor points = counting({n, 3});
  const Tensor offsets = points(newaxis, _, _) - points(_, newaxis, _);
  const Stats cost = cost_of([&] {
    for (int pass = 0; pass < 3; ++pass)
      EXPECT_HOLDS(max(offsets * pass), {}, {pass * 3.0 * (n - 1)});
  });
  EXPECT_LT(cost.bytes_allocated, n * n);
}

TEST_P(Fusion, NumbersAndSizesDoNotRecompile) {
  const auto run = [](int size, double scale) {
    EXPECT_HOLDS((counting(size) * scale - 3)(-1), {}, {(size - 1) * scale - 3});
  };
  run(4096, 2);
  const Stats cost = cost_of([&] {
    for (int k = 2; k < 6; ++k) run(4096 * k, k + 0.5);
  });
  EXPECT_EQ(cost.compiles, 0);
}

TEST_P(Fusion, CyclingThroughATableDoesNotRecompile) {
  const Tensor table = counting(100);
  eval(table);
  for (const int size : {1, 64}) {
    const Tensor start = counting(size);
    eval(start);
    const auto run = [&](int first) {
      Tensor x = start;
      double wanted = 0;
      for (int step = first; step < first + 8; ++step) {
        x = x * 2 + table(step % 100);
        wanted = wanted * 2 + step % 100;
      }
      eval(x);
      EXPECT_EQ(x.to_vector<float>()[0], wanted);
    };
    run(0);
    const Stats cost = cost_of([&] {
      for (int first = 90; first < 100; ++first) run(first);
    });
    EXPECT_EQ(cost.compiles, 0);
  }
}

TEST_P(Fusion, AValueUsedAgainAndAgainIsKept) {
  const Tensor x = counting(1000);
  const Tensor costly = sin(x) * 0 + 1;
  for (int pass = 0; pass < 3; ++pass) EXPECT_HOLDS(sum(costly * pass), {}, {1000.0 * pass});
  EXPECT_EQ(kernels_for(costly), 0);
}

TEST_P(Fusion, ALongLoopRunsInFewKernels) {
  for (const int read_every : {100, 1 << 30}) {
    Tensor a = counting(64, int32);
    Tensor b = a;
    std::uint32_t p = 63;
    std::uint32_t q = 63;
    const Stats cost = cost_of([&] {
      for (int step = 1; step <= 10000; ++step) {
        a = a * 3 + b;
        b = (b ^ a) + step;
        p = p * 3 + q;
        q = (q ^ p) + static_cast<std::uint32_t>(step);
        if (step % read_every == 0) eval(a, b);
      }
      eval(a, b);
    });
    EXPECT_HOLDS(b(63), {}, {static_cast<double>(static_cast<std::int32_t>(q))});
    EXPECT_LE(cost.launches, 110);
    EXPECT_LE(cost.compiles, 6);
  }
}

TEST_P(Fusion, ALoopThroughReductionsDoesNotRedoItsPast) {
  Tensor plan = counting({8, 8}) + 1;
  const Stats cost = cost_of([&] {
    for (int step = 0; step < 100; ++step) {
      plan /= sum(plan, 0, keepdims);
      plan /= sum(plan, 1, keepdims);
    }
    eval(plan);
  });
  EXPECT_LE(cost.compiles, 12);
  EXPECT_TRUE(holds_only(sum(plan, 0), 1, 1e-5));
}

TEST_P(Fusion, WhatEveryStepOfALoopReadsIsComputedOnce) {
  const Tensor costs = counting({8, 8});
  const Tensor weights = exp(costs * 0);
  Tensor scale = counting(8) + 1;
  for (int step = 0; step < 10; ++step) scale = sum(weights * scale, 1) / 8;
  EXPECT_TRUE(holds_only(scale, 4.5, 1e-5));
  EXPECT_EQ(kernels_for(weights), 0);
}

TEST_P(Fusion, AHistoryReadBackwardsIsNotRedoneEachTime) {
  std::vector<Tensor> history{counting(64)};
  for (int step = 0; step < 200; ++step) history.push_back(history.back() + 1);
  const Stats cost = cost_of([&] {
    for (std::size_t step = 200; step > 0; --step) {
      EXPECT_EQ(min(history[step]).item<std::size_t>(), step);
    }
  });
  EXPECT_LE(cost.compiles, 40);
}

TEST_P(Fusion, ResultsThatAreNeverStoredStillLeaveTheGraphBounded) {
  const Tensor share = full(4, 0.25F);
  Tensor a = share;
  Tensor b = share * 2;
  for (int step = 0; step < 1000; ++step) {
    a = share * sum(a);
    b = share * sum(b);
  }
  EXPECT_LE(kernels_for(a, b), 520);
  EXPECT_TRUE(holds_only(a, 0.25));
  EXPECT_TRUE(holds_only(b, 0.5));
}

TEST_P(Fusion, AnExpressionMayReadMoreArraysThanAKernelCan) {
  std::vector<Tensor> parts;
  parts.reserve(70);
  for (int k = 0; k < 70; ++k) parts.push_back(array({k, -2 * k}, {.dtype = float32}));
  Tensor total = parts[0];
  for (const Tensor& part : parts) total += part;
  EXPECT_HOLDS(total, 2, {2415, -4830});

  std::vector<Tensor> results;
  results.reserve(70);
  for (int k = 0; k < 70; ++k) results.push_back(total + k);
  eval(results);
  EXPECT_HOLDS(results[69], 2, {2484, -4761});
}

TEST_P(Fusion, UnreadResultsDoNotPinTheirInputs) {
  constexpr std::size_t limit = 8 << 20;
  const std::vector<float> fresh(1 << 16, 0.5F);
  set_memory_limit(device(), memory_stats(device()).bytes_in_use + limit);
  Tensor total = zeros_like(array(fresh));
  std::vector<Tensor> means;
  const Stats adding = cost_of([&] {
    for (int pass = 0; pass < 1000; ++pass) total += array(fresh) * 2;  // 250 MiB in all.
  });
  const Stats averaging = cost_of([&] {
    for (int pass = 0; pass < 1000; ++pass) means.push_back(mean(array(fresh)));
  });
  EXPECT_LE(adding.compiles, 5);
  EXPECT_LE(averaging.compiles, 5);
  EXPECT_TRUE(holds_only(total, 1000));
  for (const Tensor& value : means) EXPECT_HOLDS(value, {}, {0.5});
}

TEST_P(Fusion, AReadTakesRelatedResultsAlongAndNoOthers) {
  const Tensor x = counting(64);
  Tensor shared = exp(x * 0);
  const Tensor first = shared + 1;
  const Tensor second = shared * 3;
  const Tensor wide = shared(_, newaxis) * x;
  const Tensor unrelated = x - 1;
  shared = {};
  EXPECT_EQ(cost_of([&] { eval(first); }).launches, 1);
  EXPECT_EQ(kernels_for(second), 0);
  EXPECT_GT(kernels_for(wide), 0);
  EXPECT_EQ(kernels_for(unrelated), 1);
  EXPECT_TRUE(holds_only(second, 3));
}

TEST_P(Fusion, AResultWithNoRoomIsNotTakenAlong) {
  constexpr int n = 1 << 18;
  const Tensor input = counting(n);
  Tensor shared = input * 0 + 2;
  const Tensor total = sum(shared);
  const Tensor large = shared * 3;
  const Tensor unrelated = counting(4);
  shared = {};
  set_memory_limit(device(), memory_stats(device()).bytes_in_use + n);
  EXPECT_HOLDS(total, {}, {2 * n});
  // Nor is it the fault of later ops, however long they take to age it out.
  Tensor count = unrelated * 0;
  for (int step = 0; step < 2000; ++step) count += 1;
  EXPECT_TRUE(holds_only(count, 2000));
  EXPECT_FAILS(MemoryError, "limit", eval(large));
  set_memory_limit(device(), {});
  EXPECT_TRUE(holds_only(large, 6));
}

TEST_P(Fusion, AnUpdateOverwritesTheArrayThatItReplaces) {
  constexpr int n = 1 << 18;
  Tensor u = counting(n, int32);
  Tensor v = counting(n, int32);
  const Stats cost = cost_of([&] {
    for (int step = 0; step < 3; ++step) {
      // Each new value needs both old ones.
      std::tie(u, v) = std::pair(v + u * 2, u - v);
      eval(u, v);
    }
  });
  EXPECT_EQ(cost.bytes_allocated, 0);
  EXPECT_TRUE(holds_only(u - 15 * counting(n, int32), 0));
  EXPECT_TRUE(holds_only(v - 3 * counting(n, int32), 0));
}

TEST_P(Fusion, AnArrayThatAnythingStillNeedsIsNotOverwritten) {
  constexpr int side = 512;
  const Tensor start = counting({side, side}, int32);
  const auto check = [&](const std::function<Tensor(const Tensor&)>& keep,
                         const std::function<Tensor(const Tensor&)>& update) {
    Tensor u = counting({side, side}, int32);
    const Tensor kept = keep(u);
    u = update(u);
    eval(u);
    EXPECT_TRUE(holds_only(u - update(start), 0));
    EXPECT_TRUE(holds_only(kept - keep(start), 0));
  };
  const auto evaluated = [](Tensor x) {
    eval(x);
    return x;
  };
  const auto plus_one = [&](const Tensor& u) { return u + 1; };
  check([](const Tensor& u) { return u(slice(1, _)); }, plus_one);
  check([](const Tensor& u) { return broadcast_to(u, {2, side, side}) * 2; }, plus_one);
  for (const auto& reads_elsewhere : std::vector<std::function<Tensor(const Tensor&)>>{
           [](const Tensor& u) { return u + permute_dims(u); },
           [](const Tensor& u) { return flip(u) + 1; }, [](const Tensor& u) { return u - u(0); },
           [](const Tensor& u) { return u - max(u, 1, keepdims); }}) {
    Tensor u = counting({side, side}, int32);
    u = reads_elsewhere(u);
    EXPECT_TRUE(holds_only(evaluated(u) - reads_elsewhere(start), 0));
  }
}

TEST_P(Fusion, AScheduleIsReusedWithOtherNumbersAndPlaces) {
  const Tensor table = counting({6, 20});
  for (int row = 0; row < 6; ++row) {
    for (const int other : {row, 0}) {
      const Tensor result = sum(table(row) * (row + 1) - table(other));
      EXPECT_HOLDS(result, {}, {(400.0 * row + 190) * (row + 1) - (400.0 * other + 190)});
    }
  }
}

TEST_P(Fusion, TurnedOffItRunsEachOpAsItIsCalled) {
  set_fusion_enabled(false);
  const Tensor x = counting(4);
  Tensor y;
  EXPECT_EQ(cost_of([&] { y = (x + 1) * 2 - x; }).launches, 3);
  EXPECT_EQ(kernels_for(y), 0);
  EXPECT_HOLDS(y, 4, {2, 3, 4, 5});
}

TEST_P(Fusion, ExplainShowsKernelsReasonsAndSource) {
  const Tensor x = counting({50000, 4});
  const std::string text = explain(x / sum(exp(x), 0));
  for (const char* part : {"kernel 2 of 2", "a reduction's result is needed later",
                           "it was asked for", "exp", "source:"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
  }
  EXPECT_EQ(explain(x), "nothing to run: already evaluated\n");
}

TEST(FusionWarning, ALoopThatKeepsCompilingIsToldOnceWhatToDo) {
  const auto loop = [] {
    const Tensor x = array({1, 2, 3}, {.device = "cpu"});
    for (int length = 1; length < 150; ++length) {
      Tensor y = x;
      for (int step = 0; step < length; ++step) y = (y << 1) | 1;
      eval(y);
    }
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(loop(), testing::ExitedWithCode(0),
              "^trine: warning: a loop keeps compiling[^\n]*Call eval[^\n]*\n$");
}

}  // namespace
}  // namespace trine::test
