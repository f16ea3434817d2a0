// Making each allocation and each compile of a program fail in turn. A step that throws is simply
// taken again, so the results are right only if it had changed nothing.
#include <atomic>
#include <climits>
#include <cmath>
#include <string>

#include "backend/undertakings.hpp"
#include "support/checks.hpp"

namespace trine::test {
namespace {

using detail::Undertaking;

TRINE_CORE_SUITE(Injection);

// Lets some undertakings of one kind pass, and fails the next few.
struct Saboteur {
  static inline std::atomic<Undertaking> kind;
  static inline std::atomic<int> to_spare;
  static inline std::atomic<int> to_fail;
  static inline std::atomic<int> failed;

  Saboteur(Undertaking target, int spared, int failures) {
    kind = target;
    to_spare = spared;
    to_fail = failures;
    failed = 0;
    detail::undertaking_hook = strike;
  }
  Saboteur(const Saboteur&) = delete;
  Saboteur& operator=(const Saboteur&) = delete;
  ~Saboteur() { detail::undertaking_hook = nullptr; }

  static void strike(Undertaking undertaken) {
    if (undertaken != kind || to_spare-- > 0 || to_fail-- <= 0) return;
    ++failed;
    if (undertaken == Undertaking::allocation) throw MemoryError("injected");
    to_spare = 1;  // So each compile fails at its first try.
    throw DeviceError("injected");
  }
};

// Returns its results. `recover` is called each time that a step has failed.
std::vector<float> sample_program(const std::function<void()>& recover) {
  const auto step = [&](const auto& action) {
    for (;;) {
      try {
        action();
        return;
      } catch (const Error& error) {
        if (std::string(error.what()).find("injected") == std::string::npos) throw;
        recover();
      }
    }
  };
  const TensorOptions floats{.dtype = float32};
  Tensor a;
  Tensor v;
  Tensor earlier;
  Tensor places;
  step([&] { a = sin(counting({6, 6})) + 5 * eye(6, {.dtype = float32}); });
  step([&] { v = counting(6); });
  step([&] { places = array({4, 1, 4}); });
  step([&] { earlier = v * 2; });
  step([&] { v += sum(a, 0); });
  step([&] { v.at(slice(1, 3)) += 1; });
  step([&] { v.at(places) += 10; });
  step([&] { a.at(0, _) += a(1, _); });
  step([&] { a.at(a < -0.9) = 0; });
  step([&] { v = linalg::solve(a, v) + matmul(a, v); });
  step([&] { v = cumulative_sum(sort(v)) / 64; });
  step([&] { v = v + abs(fft::fft(v)) / 8; });
  step([&] { v += Generator(1).standard_normal(6, floats); });
  step([&] { v += grad([&](const Tensor& x) { return sum(tanh(matmul(a, x) / 64)); })(v); });
  step([&] { v = matmul(sparse::csr_array(a), v) / 8; });
  step([&] { v += roll(v, {2}) / 8; });
  const auto attend = [](const Tensor& x) { return nn::scaled_dot_product_attention(x, x, x); };
  step([&] { v += sum(attend(tile(a, {2, 1})), 0) / 64; });
  step(
      [&] { v += grad([&](const Tensor& x) { return sum(attend(x)); })(tile(a, {2, 1}))(0) / 64; });
  // On the CPU this works in OpenBLAS's buffers.
  step([&] {
    v += linalg::cholesky(4 * eye(40, {.dtype = float32}) + ones({40, 40}, floats))(5, slice(0, 6));
  });

  auto decay = capture([](Tensor x, const Tensor& m) {
    x -= matmul(m, x) / 64;
    return std::pair(x, sum(x));
  });
  Tensor total;
  for (int call = 0; call < 3; ++call) step([&] { std::tie(v, total) = decay(v, a); });

  // Large enough to be overwritten by its reader, and then a chain long enough to be aged out.
  Tensor large;
  step([&] { large = ones(1 << 18, floats) * total; });
  for (int pass = 0; pass < 2; ++pass) {
    step([&] { eval(large); });
    step([&] { large += 1; });
  }
  step([&] { eval(large); });
  for (int link = 0; link < 1100; ++link) step([&] { v += 0.25; });

  std::vector<float> results;
  step([&] {
    results = concat({earlier, v, reshape(a, -1), large(slice(0, 3))}).to_vector<float>();
  });
  return results;
}

void expect_results(const std::vector<float>& results, const std::vector<float>& wanted) {
  ASSERT_EQ(results.size(), wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    ASSERT_NEAR(results[i], wanted[i], 1e-4 * (1 + std::abs(wanted[i]))) << "result " << i;
  }
}

// One test, since only the first run of the program compiles.
TEST_P(Injection, NoFailureLosesAValueOrMemory) {
  const auto bytes_held = [] {
    release_cached_memory(device());
    return memory_stats(device()).bytes_in_use;
  };
  std::vector<float> despite_compiles;
  {
    const Saboteur saboteur(Undertaking::compilation, 0, INT_MAX);
    despite_compiles = sample_program([] {});
    EXPECT_GT(Saboteur::failed, 10);
  }
  const std::vector<float> wanted = sample_program([] { FAIL(); });
  EXPECT_EQ(wanted[5], 10);
  expect_results(despite_compiles, wanted);

  const std::size_t held = bytes_held();
  // One failure alone is often survived, by a schedule that needs less memory.
  for (const int failures : {1, 1000}) {
    int spared = 0;
    for (;; ++spared) {
      SCOPED_TRACE(testing::Message() << failures << " failures after " << spared);
      const Saboteur saboteur(Undertaking::allocation, spared, failures);
      expect_results(sample_program([] { Saboteur::to_fail = 0; }), wanted);
      ASSERT_EQ(bytes_held(), held);
      if (Saboteur::failed == 0 || HasFailure()) break;
    }
    EXPECT_GT(spared, 30);
  }
}

TEST_P(Injection, ALeafKeepsTheGradientThatItHad) {
  Tensor x = counting(1 << 15);
  x.set_requires_grad();
  sum(x).backward();
  const Tensor loss = sum(x * 2);
  {
    const Saboteur saboteur(Undertaking::allocation, 0, INT_MAX);
    EXPECT_FAILS(MemoryError, "injected", loss.backward());
  }
  EXPECT_TRUE(holds_only(x.grad(), 3));
}

TEST_P(Injection, AFullDeviceGivesUpItsFourierTables) {
  const Tensor signal = counting(10007);
  eval(signal);
  release_cached_memory(device());
  const std::size_t held = memory_stats(device()).bytes_in_use;
  EXPECT_HOLDS(real(fft::fft(signal)(0)), {}, {10007.0 * 5003}, 1e3);
  constexpr std::int64_t bytes = 1 << 20;
  set_memory_limit(device(), held + bytes);
  EXPECT_NO_THROW(eval(ones(bytes, {.dtype = uint8})));
  set_memory_limit(device(), std::nullopt);
}

}  // namespace
}  // namespace trine::test
