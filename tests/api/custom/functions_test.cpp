// Elementwise functions that users write.
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <thread>
#include <tuple>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"

namespace tr = trine;

namespace trine::test {
namespace {

using namespace custom;

TRINE_CORE_SUITE(UserFunction);

// The functions of symbols leave those of tensors with one meaning, so these can be passed on.
static_assert(std::is_function_v<decltype(tr::exp)> && std::is_function_v<decltype(tr::pow)>);

// NaNs count as equal, as their payloads are not promised.
void expect_same_bits(const Tensor& actual, const Tensor& expected, std::size_t position) {
  SCOPED_TRACE("result " + std::to_string(position));
  ASSERT_EQ(actual.dtype(), expected.dtype());
  ASSERT_EQ(actual.shape(), expected.shape());
  const auto bytes = [](const Tensor& x) {
    const Tensor host = x.to("cpu");
    return where(isnan(host), zeros_like(host) + ones_like(host), host).bytes();
  };
  EXPECT_EQ(bytes(actual), bytes(expected)) << actual << '\n' << expected;
}

// The same code runs on symbols and on tensors, and gives a tuple.
template <class Code, class... Arguments>
void expect_as_on_tensors(const Code& code, const Arguments&... arguments) {
  const auto actual = elementwise(code)(arguments...);
  const auto expected = std::apply([](const auto&... each) { return std::vector<Tensor>{each...}; },
                                   code(arguments...));
  eval(actual);
  eval(expected);
  for (std::size_t i = 0; i < actual.size(); ++i) expect_same_bits(actual[i], expected[i], i);
}

Tensor odd_floats(DType dtype) {
  return array({0.0, -0.0, 0.3, -0.75, 1.0, 2.5, -7.0, 100.0, 1e-3, inf, -inf, not_a_number},
               {.dtype = dtype});
}

TEST_P(UserFunction, FloatOpsHaveTheBitsOfTensors) {
  const Tensor x = odd_floats(float32);
  expect_as_on_tensors(
      [](const auto& a, const auto& b) {
        return std::tuple(a + b, a * b - a, (a + 1e8) - 1e8, a / 3, a % b, -a, a * 0, a + 0.0,
                          sqrt(a), exp(a), log1p(a), tanh(b), atan2(a, b), maximum(a, b),
                          floor_divide(a, 0.5), round(a), a != a, a < b || b >= 1, !a,
                          where(a > 0, a, 0.1 * b), clip(a, -1, b), fma(a, b, 0.1), leaky_relu(a),
                          elu(a, 0.3), gelu(a, GeluForm::tanh), softplus(a, 2), pow(a, 2),
                          pow(a, 3), pow(a, 0.5), pow(a, -1), pow(a, 1.7), astype(a, int16),
                          make_complex(a, b) * std::complex(0.5F, 2.0F));
      },
      x, contiguous(flip(x)));
}

TEST_P(UserFunction, DtypesPromoteAsTensorsDo) {
  const Tensor small = array({-128, -3, 0, 5, 127, 1}, {.dtype = int8});
  const Tensor wide = array({0U, 3U, 4'000'000'000U, 5U, 77U, 1U}, {.dtype = uint32});
  const Tensor half = array({0.1, -2.0, 300.0, 6e4, 0.0, 1.5}, {.dtype = float16});
  expect_as_on_tensors(
      [](const auto& i, const auto& u, const auto& h) {
        const auto widest = astype(u, native(uint64));
        return std::tuple(i * 3, i / 2, i + 0.5, floor_divide(i, 0), i % -3, i << 9, u >> 40, ~u,
                          sqrt(i), h * h + i, h * 0.1, leaky_relu(h, 0.123), i<u, widest> i,
                          widest == i, i < 1000, -1 >= u, pow(i, 5), clip(i, -1000, 4),
                          where(h, 1, 0.5), (i > 0) + (h > 0));
      },
      small, wide, half);
}

TEST_P(UserFunction, NumbersAreWeakAndNeverRecompile) {
  const auto code = [](const auto& x, const auto& rate, const auto& n) {
    return std::tuple(x * rate + n, pow(x, rate), astype(x, uint8) < n, x * (1 - rate));
  };
  const Tensor x = odd_floats(float32);
  for (const double rate : {2.0, 0.5, -1.0, 3.0, 0.25}) expect_as_on_tensors(code, x, rate, 300);
  const auto run = [&](double rate, int n) { eval(elementwise(code)(x, rate, n)); };
  EXPECT_EQ(cost_of([&] { run(0.7, -4), run(9.0, 1); }).compiles, 0);

  const auto add = elementwise([](Symbol a, Symbol b) { return a + b; });
  EXPECT_EQ(explain(add(x, 0.1)).find("float64"), std::string::npos);
  EXPECT_HOLDS(add(2, 0.5), {}, {2.5});
  EXPECT_HOLDS(add(counting({3}, uint8), 254), {3}, {254, 255, 0});
  EXPECT_FAILS(ValueError, "256 is outside the range of uint8", add(counting({3}, uint8), 256));
}

TEST_P(UserFunction, BroadcastsAndFusesWithItsNeighbours) {
  int traces = 0;
  const auto blend = elementwise([&](Symbol a, Symbol b, Symbol /*unused*/) {
    ++traces;
    return 10 * a + b;
  });
  const Tensor column = counting({2, 1});
  const Tensor row = counting({3});
  Tensor total;
  EXPECT_EQ(cost_of([&] { eval(total = sum(blend(column + 1, row, 0) * 2, 1)); }).launches, 1);
  EXPECT_HOLDS(total, {2}, {66, 126});
  EXPECT_HOLDS(blend(row, flip(row), 7), {3}, {2, 11, 20});
  EXPECT_EQ(traces, 1);
  EXPECT_HOLDS(blend(1, 2, column), {2, 1}, {12, 12});
  EXPECT_EQ(blend(zeros({0, 3}, {.dtype = float32}), row, 0).shape(), (Shape{0, 3}));
  set_fusion_enabled(false);
  EXPECT_HOLDS(blend(row, flip(row), 7), {3}, {2, 11, 20});
}

std::array<Symbol, 2> collatz(Symbol start, Symbol limit) {
  Variable n(start);
  Variable steps(0, int32);
  Variable highest(start);
  while_loop(
      limit, [&] { return n != 1; },
      [&] {
        when(n % 2 == 0, [&] { n >>= 1; }, [&] { highest = maximum(highest, n = 3 * n + 1); });
        steps += 1;
      });
  return {steps, highest};
}

TEST_P(UserFunction, EachElementLoopsAndBranchesByItself) {
  const Tensor starts = counting({1001}, int32) + 1;
  for (const int limit : {1000, 20, 0, -5}) {
    std::vector<double> steps(1001);
    std::vector<double> highest(1001);
    for (int i = 0; i < 1001; ++i) {
      highest[i] = i + 1;
      for (int n = i + 1; n != 1 && steps[i] < limit; ++steps[i]) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        highest[i] = std::max<double>(highest[i], n);
      }
    }
    const auto results = elementwise(collatz)(starts, limit);
    EXPECT_HOLDS(results[0], {1001}, steps);
    EXPECT_HOLDS(results[1], {1001}, highest);
  }
}

TEST_P(UserFunction, ResultsShareOneExpansion) {
  const auto loops_in = [](const std::string& text) {
    const std::string word = device().is_cpu() ? "unless any" : "break;";
    int count = 0;
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
    return count;
  };
  const auto [steps, highest] = elementwise(collatz)(counting({1}, int32) + 27, 500);
  EXPECT_GT(loops_in(explain(steps)), 0);
  EXPECT_EQ(loops_in(explain(steps, highest)), loops_in(explain(steps)));
  EXPECT_EQ(cost_of([&] { eval(steps, highest); }).launches, 1);
  EXPECT_HOLDS(highest - steps, {1}, {9232 - 111});
}

TEST_P(UserFunction, ResultsPastThe256thAreToldApart) {
  const auto sums = [](std::span<const Symbol> x) {
    std::vector<Symbol> results;
    results.reserve(257);
    for (int i = 0; i <= 256; ++i) results.push_back(x[0] + i);
    return results;
  };
  const DynamicElementwise function;
  const Tensor x = array({1, 2}, {.dtype = int32});
  for (const int wanted : {0, 256}) {
    std::array<Operand, 1> arguments{x};
    const Tensor result = function.call(sums, arguments)[static_cast<std::size_t>(wanted)];
    EXPECT_HOLDS(result, {2}, {1.0 + wanted, 2.0 + wanted});
  }
}

TEST_P(UserFunction, CountedLoopsNestAndDoNotWrap) {
  const auto count = elementwise([](Symbol begin, Symbol end, Symbol step) {
    Variable trips(0, int32);
    Variable weight(0, float32);
    for_loop(begin, end, step, [&](Symbol /*index*/) {
      trips += 1;
      for_loop(0, 4, [&](Symbol k) { weight += k * 0.5; });
    });
    return std::pair<Symbol, Symbol>(trips, weight);
  });
  const TensorOptions words{.dtype = int32};
  const auto [trips, weight] =
      count(array({0, -5, 9, INT32_MAX - 5, 0, 0}, words), array({3, 6, 2, INT32_MAX, 9, 9}, words),
            array({1, 4, 1, 3, 0, -1}, words));
  EXPECT_HOLDS(trips, {6}, {3, 3, 0, 2, 0, 0});
  EXPECT_HOLDS(weight, {6}, {9, 9, 0, 6, 0, 0});
}

TEST_P(UserFunction, IdleElementsChangeNothingAndRaiseNothing) {
  const auto function = elementwise([](Symbol n) {
    Variable power(-1, int32);
    when(n >= 0, [&] { power = pow(2, n); });
    Variable tests(0, int32);
    while_loop(100, [&] { return (tests += 1) != abs(n); }, [] {});
    return std::tuple(power, tests);
  });
  const auto [power, tests] = function(array({3, -2, 5, -7, 1}, {.dtype = int32}));
  EXPECT_HOLDS(power, {5}, {8, -1, 32, -1, 2});
  EXPECT_HOLDS(tests, {5}, {3, 2, 5, 7, 1});

  const auto unguarded = elementwise([](Symbol n) { return pow(2, n); });
  EXPECT_FAILS(ValueError, "negative", unguarded(array({1, -1}, {.dtype = int32})).bytes());
}

TEST_P(UserFunction, BitCasts) {
  const auto function = elementwise([](Symbol x) {
    const Symbol bits = bitcast(x, uint32);
    return std::array{bits, bitcast(bits ^ 0x80000000U, float32), bitcast(x.astype(float16), int16),
                      bitcast(Symbol(0x3FC0).astype(uint16), bfloat16)};
  });
  const auto [bits, negated, half, constant] = function(array({1.5F, -2.0F}));
  EXPECT_HOLDS(bits, {2}, {0x3FC00000, 0xC0000000});
  EXPECT_HOLDS(negated, {2}, {-1.5, 2});
  EXPECT_HOLDS(half, {2}, {0x3E00, -0x4000});
  EXPECT_HOLDS(constant, {2}, {1.5, 1.5});
}

TEST_P(UserFunction, EqualDefinitionsShareAKernelAndOthersDoNot) {
  const Tensor x = counting({4});
  const auto twice = elementwise([](Symbol a) { return a * 2; });
  const auto scaled = [&](double factor) {
    return elementwise([&](Symbol a) { return twice(a) * factor; })(x);
  };
  EXPECT_HOLDS(scaled(3), {4}, {0, 6, 12, 18});
  EXPECT_EQ(cost_of([&] { eval(scaled(3)); }).compiles, 0);
  EXPECT_HOLDS(scaled(4), {4}, {0, 8, 16, 24});

  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([&] { EXPECT_HOLDS(twice(x), {4}, {0, 2, 4, 6}); });
}

TEST_P(UserFunction, MisuseIsRefused) {
  const Tensor x = counting({3});
  const auto call = [&](const std::function<Symbol(Symbol)>& code) { return elementwise(code)(x); };
  Symbol kept;
  call([&](Symbol a) { return kept = a; });
  EXPECT_FAILS(ValueError, "escaped", kept + 1);
  EXPECT_FAILS(ValueError, "escaped from another function",
               call([&](Symbol a) { return a + kept; }));
  EXPECT_FAILS(ValueError, "escaped from the loop or branch", call([](Symbol a) {
                 for_loop(0, 3, [&](Symbol i) { a += i; });
                 return a;
               }));
  EXPECT_FAILS(TypeError, "use where", call([](Symbol a) { return a > 0 ? a : -a; }));
  EXPECT_FAILS(TypeError, "a variable of int32 cannot hold a value of float", call([](Symbol a) {
                 Variable total(0, int32);
                 for_loop(0, 3, [&](Symbol /*index*/) { total += a; });
                 return total.value();
               }));
  EXPECT_FAILS(TypeError, "counts in integers", call([](Symbol a) {
                 for_loop(0, a, [](Symbol /*index*/) {});
                 return a;
               }));
  EXPECT_FAILS(ValueError, "step must be positive", call([](Symbol a) {
                 for_loop(0, 3, 0, [](Symbol /*index*/) {});
                 return a;
               }));
  EXPECT_FAILS(TypeError, "not defined for float32", call([](Symbol a) { return a & 1; }));
  EXPECT_FAILS(TypeError, "of one size", call([](Symbol a) { return bitcast(a, int8); }));
  EXPECT_FAILS(ValueError, "negative power",
               call([](Symbol a) { return pow(a.astype(int8), -1); }));
  EXPECT_FAILS(ValueError, "not an elementwise function",
               call([](Symbol a) { return Symbol::apply("sum", {&a, 1}); }));

  const auto total = elementwise([](auto... each) { return (each + ...); });
  EXPECT_HOLDS(total(x, x, 1, x, 2, x, x, 3), {3}, {6, 11, 16});
  EXPECT_FAILS(ValueError, "1 to 8 arguments, not 9", total(x, x, x, x, x, x, x, x, x));
  EXPECT_FAILS(ValueError, "broadcast", total(x, counting({2})));
  if (!device().is_cpu()) {
    EXPECT_FAILS(ValueError, "different devices", total(x, x.to("cpu")));
  }
  const auto widen = [](Symbol a) { return a.astype(float64) + 1e-12; };
  if (supports(device(), float64)) {
    EXPECT_HOLDS(call(widen), {3}, {1e-12, 1 + 1e-12, 2 + 1e-12});
  } else {
    EXPECT_FAILS(TypeError, "has no float64", call(widen));
  }
}

}  // namespace
}  // namespace trine::test
