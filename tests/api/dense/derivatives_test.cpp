#include "known.hpp"
#include "support/gradients.hpp"
#include "trine/autograd.hpp"
#include "trine/nn.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(DenseDerivatives);

using nn::scaled_dot_product_attention;

TEST_P(DenseDerivatives, OfMatmul) {
  const std::vector<std::pair<Shape, Shape>> shapes{
      {{2, 3}, {3, 4}},    {{3}, {3}},          {{3}, {2, 3, 2}},         {{2, 2, 3}, {3}},
      {{2, 2, 3}, {3, 2}}, {{2, 3}, {2, 3, 1}}, {{2, 1, 2, 3}, {3, 3, 2}}};
  for (const auto& [a, b] : shapes) {
    EXPECT_DERIVATIVES(({sample(a), sample(b, 1)}), matmul(x[0], x[1])) << a << " @ " << b;
  }
  EXPECT_DERIVATIVES(({sample({2, 3, 2}), sample({4, 3}, 1)}),
                     matmul(matrix_transpose(x[0]), matrix_transpose(x[1])));
  EXPECT_DERIVATIVES(({complex_sample({2, 2, 3}), complex_sample({3, 2}, 1)}), matmul(x[0], x[1]));
  EXPECT_DERIVATIVES(({sample({2, 3}), complex_sample({3, 2}, 1)}), matmul(x[0], x[1]));
}

TEST_P(DenseDerivatives, OfAMatrixThatABatchShares) {
  const auto total = [](const Tensor& b, const Tensor& a) { return sum(matmul(a, b)); };
  EXPECT_HOLDS(grad(total)(counting({1, 1}), ones({2, 1, 1}, {.dtype = float32})), {1, 1}, {2});
  EXPECT_HOLDS(grad(total)(counting({1, 2}), counting({3, 0, 1})), {1, 2}, {0, 0});
  // A product for each entry would take 4 MiB.
  const Tensor a = counting({256, 2, 64});
  const Tensor b = counting({64, 64});
  EXPECT_LT(peak_bytes_of([&] { eval(grad(total)(b, a)); }), 1 << 20);
}

TEST_P(DenseDerivatives, OfLinear) {
  using enum nn::Activation;
  const Tensor input = sample({2, 2, 3});
  const Tensor weight = sample({4, 3}, 1);
  const Tensor bias = sample({4}, 2);
  for (const nn::Activation activation : affordable(1, std::vector{relu, none, gelu})) {
    EXPECT_DERIVATIVES(({input, weight, bias}), nn::linear(x[0], x[1], x[2], {activation}));
    EXPECT_DERIVATIVES(({input, weight, bias, sample({2, 4}, 3)}),
                       nn::linear(x[0], x[1], x[2], {activation, x[3]}));
  }
  EXPECT_DERIVATIVES(({sample({3}), sample({3, 4}, 1), bias}),
                     nn::linear(x[0], matrix_transpose(x[1]), {}, {.residual = x[2]}));
  EXPECT_DERIVATIVES(({complex_sample({2, 3}), complex_sample({4, 3}, 1), bias}),
                     nn::linear(x[0], x[1], x[2]));
  const auto of_bias = [](const Tensor& b) {
    return nn::linear(counting({2, 1}), counting({2, 1}), b, {relu});
  };
  const Tensor small = array({-1.0F, 0.5F});
  EXPECT_HOLDS(jvp(of_bias, small, small).second, {2, 2}, {0, 0.5, 0, 0.5});
}

TEST_P(DenseDerivatives, OfAttention) {
  const Tensor query = sample({4, 3, 2});
  const Tensor key = sample({2, 4, 2}, 1);
  const Tensor value = sample({1, 4, 3}, 2);
  EXPECT_DERIVATIVES(
      ({query, key, value, sample({3, 4}, 3)}),
      scaled_dot_product_attention(x[0], x[1], x[2], {.attn_mask = x[3], .enable_gqa = true}));
  const auto dropping = [](const std::vector<Tensor>& x) {
    // The first query sees nothing.
    const Tensor seen = array({false, true, true, true});
    Generator generator(1);
    return scaled_dot_product_attention(x[0], x[1], x[2],
                                        {seen, 0.25, /*is_causal=*/true, 0.5, false, &generator});
  };
  EXPECT_DERIVATIVES(({query(0), key, value}), dropping(x));
  Tensor leaf = counting({2, 3});
  leaf.set_requires_grad();
  sum(scaled_dot_product_attention(leaf, counting({0, 3}), counting({0, 1}))).backward();
  EXPECT_TRUE(holds_only(leaf.grad(), 0));
}

// The plain formula's derivatives come from the rules of other ops.
TEST_P(DenseDerivatives, OfAttentionInBlocks) {
  using Inputs = std::vector<Tensor>;
  Inputs inputs;
  for (const Shape& shape : {Shape{2, 700, 4}, Shape{1100, 4}, Shape{2, 1100, 4}, Shape{1100}}) {
    inputs.push_back(Known(shape, float32).tensor);
  }
  const auto blocked = [](const Inputs& x) {
    return scaled_dot_product_attention(x[0], x[1], x[2], {.attn_mask = x[3], .is_causal = true});
  };
  const auto plain = [](const Inputs& x) {
    const Tensor scores = matmul(x[0], matrix_transpose(x[1])) / 2 + x[3];
    return matmul(nn::softmax(where(tril(ones({700, 1100}, {.dtype = bool_})), scores, -inf), -1),
                  x[2]);
  };
  const auto derivatives = [&](const auto& function) {
    const auto loss = [&](const Inputs& x) { return sum(function(x) * inputs[0]); };
    Inputs all = grad(loss)(inputs);
    if (!compiles_slowly()) all.push_back(jvp(function, inputs, inputs).second);
    if (device().is_cpu()) {
      all.push_back(
          grad([&](const Inputs& x) { return sum(grad(loss)(x)[1] * inputs[1]); })(inputs)[0]);
    }
    return all;
  };
  const Inputs expected = derivatives(plain);
  const Inputs found = derivatives(blocked);
  auto replayed = capture(grad([&](const Inputs& x) { return sum(blocked(x) * inputs[0]); }));
  replayed(Inputs{inputs[0], -inputs[1], inputs[2], inputs[3]});
  const Inputs again = replayed(inputs);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Known known(expected[i]);
    const Reals values(known.values.begin(), known.values.end());
    EXPECT_TRUE(agrees(found[i], expected[i].shape(), values, 2e-5)) << i;
    EXPECT_TRUE(i >= again.size() || again[i].bytes() == found[i].bytes()) << i;
  }
}

// With a constant mask and no dropout, the CPU has a routine for the gradients.
TEST_P(DenseDerivatives, OfAttentionInBands) {
  using Inputs = std::vector<Tensor>;
  struct Sizes {
    int heads, key_heads, queries, keys;
    bool is_causal;
  };
  for (const Sizes sizes : affordable(1, std::vector<Sizes>{{3, 1, 50, 70, true},
                                                            {1, 1, 600, 130, false},
                                                            {1, 1, 300, 500, true},
                                                            {4, 4, 3, 64, false},
                                                            {40, 1, 2, 90, false}})) {
    for (const DType dtype : affordable(1, std::vector{float32, native(float64)})) {
      const Inputs inputs{Known({sizes.heads, sizes.queries, 9}, dtype, Lying::by_columns).tensor,
                          Known({sizes.key_heads, sizes.keys, 9}, dtype, Lying::stepped).tensor,
                          Known({sizes.key_heads, sizes.keys, 18}, dtype).tensor};
      const Tensor direction = Known({sizes.queries, 18}, dtype).tensor;
      Tensor seen = Known({sizes.queries, sizes.keys}, dtype).tensor > -0.5;
      seen.at(sizes.queries / 2) = false;
      const Tensor all_seen = sizes.is_causal ? tril(seen) : seen;
      const auto plain = [&](const Inputs& x) {
        const Tensor scores = where(all_seen, matmul(x[0], matrix_transpose(x[1])) / 3, -1e30);
        return sum(matmul(nn::softmax(scores, -1) * all_seen, x[2]) * direction);
      };
      const auto banded = [&](const Inputs& x) {
        const nn::AttentionOptions options{.attn_mask = seen, .is_causal = sizes.is_causal};
        return sum(scaled_dot_product_attention(x[0], x[1], x[2], options) * direction);
      };
      const Inputs expected = grad(plain)(inputs);
      const Inputs found = grad(banded)(inputs);
      auto replayed = capture(grad(banded));
      replayed(Inputs{inputs[0], inputs[1], -inputs[2]});
      const Inputs again = replayed(inputs);
      // A replay packs its arguments, and the order of cuBLASLt's sums depends on their layout.
      const Inputs packed =
          grad(banded)(Inputs{contiguous(inputs[0]), contiguous(inputs[1]), inputs[2]});
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const Known known(expected[i]);
        const Reals values(known.values.begin(), known.values.end());
        SCOPED_TRACE(testing::Message() << sizes.queries << " queries, input " << i);
        EXPECT_TRUE(agrees(found[i], inputs[i].shape(), values, 64 * finfo(dtype).eps));
        EXPECT_TRUE(agrees(again[i], inputs[i].shape(), values, 64 * finfo(dtype).eps));
        EXPECT_EQ(again[i].bytes(), packed[i].bytes());
      }
      if (compiles_slowly()) continue;
      const auto of_value = [&](const Tensor& v) { return banded({inputs[0], inputs[1], v}); };
      EXPECT_TRUE(allclose(grad(of_value)(inputs[2]), expected[2], {.rtol = 1e-4, .atol = 1e-5}));
    }
  }
}

TEST_P(DenseDerivatives, DoNotStoreALongSequencesScores) {
  constexpr std::int64_t length = 4096;
  constexpr std::int64_t score_bytes = length * length * 4;
  const Tensor x = Known({length, 4}, float32).tensor;
  const auto attend = [](const Tensor& y) { return sum(scaled_dot_product_attention(y, y, y)); };
  EXPECT_LT(peak_bytes_of([&] { eval(attend(x)); }), score_bytes / 6);
  EXPECT_LT(peak_bytes_of([&] { eval(grad(attend)(x)); }), score_bytes / 3);
}

TEST_P(DenseDerivatives, OfAttentionCopyNoLongCacheOnTheCpu) {
  if (!device().is_cpu()) GTEST_SKIP() << "only the CPU widens attention's operands";
  for (const DType dtype : {float32, float16}) {
    const Tensor query = Known({32, 8, 32}, dtype).tensor;
    const Tensor cache = copy(broadcast_to(Known({8192, 32}, dtype).tensor, {32, 8192, 32}));
    eval(cache);
    const auto attend = [&](const Tensor& x) {
      return sum(scaled_dot_product_attention(x, cache, cache));
    };
    EXPECT_LT(peak_bytes_of([&] { eval(attend(query)); }), cache.size() * 4) << dtype;
    EXPECT_LT(peak_bytes_of([&] { eval(grad(attend)(query)); }), cache.size() * 6) << dtype;
  }
}

TEST_P(DenseDerivatives, OfSemirings) {
  using enum Semiring;
  for (const Semiring semiring :
       affordable(1, std::vector{max_min, min_plus, max_plus, min_max, plus_max})) {
    EXPECT_DERIVATIVES(({sample({2, 4, 3}), sqrt(sample({3, 4}, 1, 0.1, 1.3)) - 0.71}),
                       semiring_matmul(x[0], x[1], semiring));
  }
  const auto shortest = [](const Tensor& a) { return sum(semiring_matmul(a, a, min_plus)); };
  EXPECT_HOLDS(grad(shortest)(array({1.0F, 1.0F, 5.0F})), {3}, {1, 1, 0});
  const Tensor a = Known({128, 128}, float32).tensor;
  EXPECT_LT(peak_bytes_of([&] { eval(grad(shortest)(a)); }), 128 * 128 * 128);
}

TEST_P(DenseDerivatives, OfScaledMatmul) {
  const Tensor a = counting({2, 2}, float8_e4m3);
  const auto total = [](const Tensor& x, const Tensor& y, const Tensor& scale) {
    return sum(scaled_matmul(x, y, scale, 2));
  };
  const auto [of_x, of_y, of_scale] = grad<0, 1, 2>(total)(a, a.astype(float8_e5m2), array(0.5F));
  EXPECT_HOLDS(of_x, {2, 2}, {1, 5, 1, 5});
  EXPECT_HOLDS(of_y, {2, 2}, {2, 2, 4, 4});
  EXPECT_HOLDS(of_scale, {}, {44});
}

}  // namespace
}  // namespace trine::test
