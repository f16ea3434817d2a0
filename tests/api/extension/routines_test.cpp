// Replacing routines. tests/python/test_extension.py replaces each of them by NumPy's or SciPy's.
#include <atomic>
#include <memory>
#include <thread>
#include <trine/extension.hpp>
#include <vector>

#include "support/checks.hpp"

namespace tr = trine;
namespace ext = trine::extension;
using tr::test::counting;

namespace {

using MaybeTensor = std::optional<tr::Tensor>;

class ReplacingTest : public tr::test::CoreTest {
 protected:
  void TearDown() override {
    for (const ext::Replacement& each : made_) each.remove();
    CoreTest::TearDown();
  }

  template <class Routine>
  ext::Replacement replace(const ext::RoutineFunction<Routine>& function,
                           const ext::ReplacementOptions& options = {}) {
    return made_.emplace_back(ext::replace_routine<Routine>(device(), function, options));
  }

  // A wrong answer shows whose it is.
  ext::Replacement add_to_products(double excess, const ext::ReplacementOptions& options = {}) {
    return replace<ext::Matmul>(
        [this, excess](const ext::Matmul& call) {
          ++calls;
          return tr::matmul(call.a, call.b) + excess;
        },
        options);
  }

  static tr::Tensor squared() { return tr::matmul(counting({2, 2}), counting({2, 2})); }

  std::atomic<int> calls = 0;

 private:
  std::vector<ext::Replacement> made_;
};

}  // namespace

TRINE_SUITE(Replacing, ReplacingTest, tr::test::devices_under_test());

// The first example of docs/extending.md, word for word.
TEST(Docs, ReplacingMatmul) {
  int products = 0;
  const ext::Replacement mine = ext::replace_routine<ext::Matmul>(
      "cpu", [&](const ext::Matmul& call) -> std::optional<tr::Tensor> {
        if (call.a.ndim() != 2 || call.a.shape(1) > 4) return std::nullopt;  // declines
        ++products;
        return tr::sum(tr::expand_dims(call.a, 2) * call.b, 1);
      });
  const tr::Tensor a = tr::array({{1.0, 2.0}, {3.0, 4.0}}, {.device = "cpu"});
  const tr::Tensor square = tr::matmul(a, a);
  mine.remove();

  EXPECT_HOLDS(square, {2, 2}, {7, 10, 15, 22});
  EXPECT_HOLDS(tr::matmul(a, a), {2, 2}, {7, 10, 15, 22});
  EXPECT_EQ(products, 1);
}

TEST_P(Replacing, StacksDeclinesAndIsUndoneInAnyOrder) {
  const ext::Replacement tens = add_to_products(10);
  EXPECT_HOLDS(squared(), {2, 2}, {12, 13, 16, 21});
  const ext::Replacement hundreds = add_to_products(100);
  replace<ext::Matmul>([](const ext::Matmul&) { return std::nullopt; });
  EXPECT_HOLDS(squared(), {2, 2}, {112, 113, 116, 121});
  tens.remove();
  tens.remove();
  ext::Replacement().remove();
  EXPECT_HOLDS(squared(), {2, 2}, {102, 103, 106, 111});
  if (!device().is_cpu()) {
    const tr::Tensor on_cpu = counting({2, 2}).to("cpu");
    EXPECT_HOLDS(tr::matmul(on_cpu, on_cpu), {2, 2}, {2, 3, 6, 11});
  }
  hundreds.remove();
  EXPECT_HOLDS(squared(), {2, 2}, {2, 3, 6, 11});
}

TEST_P(Replacing, ReachesComposedOpsAndDerivatives) {
  add_to_products(10);
  const tr::Tensor x = counting({2, 2});
  EXPECT_HOLDS(tr::nn::linear(x, x, counting({2})), {2, 2}, {11, 14, 13, 24});
  EXPECT_HOLDS(tr::matmul(counting({2}), x), {2}, {12, 13});
  calls = 0;
  const auto total = [&](const tr::Tensor& a) { return tr::sum(tr::matmul(a, x)); };
  EXPECT_HOLDS(tr::grad(total)(x), {2, 2}, {11, 15, 11, 15});
  EXPECT_EQ(calls, 2);
}

TEST_P(Replacing, BuiltInRoutinesDoNotCallIt) {
  replace<ext::Scan>([](const ext::Scan&) -> MaybeTensor { throw std::logic_error("scan"); });
  const tr::Tensor x = counting({40000});
  EXPECT_HOLDS(tr::masked_select(x, x > 39997), {2}, {39998, 39999});
  EXPECT_THROW(tr::cumulative_sum(x), std::logic_error);
}

TEST_P(Replacing, ErrorsReachTheCallerAndLoseNothing) {
  std::function<tr::Tensor(const tr::Tensor&)> give;
  replace<ext::Matmul>([&](const ext::Matmul& call) { return give(call.a); });
  give = [](const tr::Tensor&) -> tr::Tensor { throw std::range_error("mine"); };
  EXPECT_THROW(squared(), std::range_error);
  give = [](const tr::Tensor& a) { return a(0); };
  EXPECT_FAILS(tr::ValueError, "Matmul gave a product of shape (2,), not (2, 2)", squared());
  give = [](const tr::Tensor& a) { return a.astype(tr::int32); };
  EXPECT_FAILS(tr::TypeError, "of int32, not of float32", squared());
  if (!device().is_cpu()) {
    give = [](const tr::Tensor& a) { return a.to("cpu"); };
    EXPECT_FAILS(tr::ValueError, "on cpu, not on", squared());
  }
  give = [](const tr::Tensor& a) { return tr::matrix_transpose(a); };
  EXPECT_HOLDS(squared(), {2, 2}, {0, 2, 1, 3});

  replace<ext::Sort>([](const ext::Sort& call) {
    return ext::Sort::Result{.indices = call.x.astype(tr::int32) + 1};
  });
  EXPECT_FAILS(tr::IndexError, "out of range", tr::argsort(counting({3})).to_vector<int>());
  EXPECT_FAILS(tr::ValueError, "values of shape (0,)", tr::sort(counting({3})));
  EXPECT_FAILS(tr::ValueError, "empty", ext::replace_routine<ext::Fft>(device(), nullptr));
  EXPECT_FAILS(tr::DeviceError, "cpu:1",
               ext::replace_routine<ext::Fft>("cpu:1", [](auto&) { return std::nullopt; }));
}

TEST_P(Replacing, OperandsAreValues) {
  tr::Tensor kept;
  tr::Tensor pending;
  replace<ext::Matmul>([&](const ext::Matmul& call) {
    kept = call.a;
    pending = call.b + 1;
    tr::Tensor scribbled = call.a;
    scribbled.at(0, 0) = 7;
    return scribbled;
  });
  tr::Tensor x = counting({2, 2});
  EXPECT_HOLDS(tr::matmul(x, x), {2, 2}, {7, 1, 2, 3});
  x.at(1, 1) = -1;
  EXPECT_HOLDS(x, {2, 2}, {0, 1, 2, -1});
  EXPECT_HOLDS(kept, {2, 2}, {0, 1, 2, 3});
  EXPECT_HOLDS(pending, {2, 2}, {1, 2, 3, 4});
}

TEST_P(Replacing, OperandsAreNotCopied) {
  replace<ext::Matmul>([](const ext::Matmul& call) { return call.a(tr::_, tr::slice(0, 1)); });
  const tr::Tensor a = counting({4, 256});
  const tr::Tensor b = counting({256, 1});
  EXPECT_LE(tr::test::cost_of([&] { tr::matmul(a, b); }).bytes_allocated, 64);
}

TEST_P(Replacing, ACaptureRunsInFullUnlessItIsCapturable) {
  auto step = tr::capture([](tr::Tensor x) { return tr::matmul(x + 1, x) * 2; });
  const tr::Tensor one = counting({1, 1}) + 1;
  EXPECT_HOLDS(step(one), {1, 1}, {4});

  const ext::Replacement reader = replace<ext::Matmul>([](const ext::Matmul& call) {
    const tr::Tensor doubled = tr::capture([](tr::Tensor x) { return x * 2; })(call.a);
    return tr::full_like(call.a, doubled.item() + call.b.item());
  });
  EXPECT_HOLDS(step(one), {1, 1}, {10});
  EXPECT_HOLDS(step(one * 2), {1, 1}, {16});
  reader.remove();

  const ext::Replacement tens = add_to_products(10, {.is_capturable = true});
  const ext::Replacement hundreds = add_to_products(100, {.is_capturable = true});
  EXPECT_HOLDS(step(one), {1, 1}, {224});
  EXPECT_HOLDS(step(one * 2), {1, 1}, {232});
  EXPECT_EQ(calls, 2);
  hundreds.remove();
  EXPECT_HOLDS(step(one * 2), {1, 1}, {32});
  tens.remove();
  EXPECT_HOLDS(step(one * 2), {1, 1}, {12});

  replace<ext::Matmul>([](const ext::Matmul& call) { return call.a * call.b.item(); },
                       {.is_capturable = true});
  EXPECT_FAILS(tr::CaptureError, "cannot be read", step(one));
}

TEST_P(Replacing, ThreadsMayReplaceAndRemoveWhileOthersCall) {
  const tr::Tensor x = counting({1, 1}) + 3;
  std::weak_ptr<int> last_state;
  {
    std::vector<std::jthread> callers(2);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int turn = 0; turn < 40; ++turn) {
          const double product = tr::matmul(x, x).item();
          EXPECT_TRUE(product == 9 || product == 10) << product;
          ++calls;
        }
      });
    }
    do {
      const auto state = std::make_shared<int>(1);
      last_state = state;
      const ext::Replacement brief = ext::replace_routine<ext::Matmul>(
          device(), [state](const ext::Matmul& call) { return call.a * call.b + *state; });
      std::this_thread::yield();
      brief.remove();
    } while (calls < 80);
  }
  EXPECT_TRUE(last_state.expired());
}
