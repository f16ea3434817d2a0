// The products composed from matmul, and einsum against a sum over every index.
#include <algorithm>
#include <complex>
#include <random>
#include <string>

#include "support/checks.hpp"
#include "support/model.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Products);

TEST_P(Products, DotTensordotAndVecdot) {
  const Tensor a = counting({2, 3});
  EXPECT_HOLDS(dot(a(1), a(1)), {}, {50});
  EXPECT_HOLDS(dot(a(0, 2), a(0)), 3, {0, 2, 4});
  EXPECT_HOLDS(dot(a, counting({2, 3, 1})), {2, 2, 1}, {5, 14, 14, 50});
  EXPECT_HOLDS(tensordot(a, a), {}, {55});
  EXPECT_HOLDS(tensordot(a(0), a(_, 1), 0), {3, 2}, {0, 0, 1, 4, 2, 8});
  EXPECT_HOLDS(tensordot(a, counting({3, 2}), {0, 1}, {1, 0}), {}, {50});
  EXPECT_HOLDS(tensordot(zeros({2, 0}), zeros({0, 1}), 1), {2, 1}, {0, 0});
  EXPECT_HOLDS(vecdot(a, a(1)), 2, {14, 50});
  EXPECT_HOLDS(vecdot(a, a, 0), 3, {9, 17, 29});
  const Tensor z = array({std::complex(1.0F, 2.0F)});
  EXPECT_EQ(vecdot(z, z).item<std::complex<float>>(), 5.0F);
  const Tensor large = array({300, 300}, {.dtype = float16});
  EXPECT_HOLDS(vecdot(large, large * array({1, -1}, {.dtype = float16})), {}, {0});
  EXPECT_FAILS(ValueError, "dot: the summed axes of (2, 3) have lengths (3,)", dot(a, a));
  EXPECT_FAILS(ValueError, "cannot sum over 3 axes", tensordot(a, a, 3));
  EXPECT_FAILS(ValueError, "differ along axis -1", vecdot(a, counting(1)));
}

TEST_P(Products, OuterKronAndKhatriRao) {
  const Tensor a = array({{1, 2}, {3, 4}}, {.dtype = int32});
  EXPECT_HOLDS(outer(a(0), a), {2, 4}, {1, 2, 3, 4, 2, 4, 6, 8});
  EXPECT_HOLDS(kron(a(1), a), {2, 4}, {3, 6, 4, 8, 9, 12, 12, 16});
  EXPECT_HOLDS(khatri_rao(a, a + 1), {4, 2}, {2, 6, 4, 10, 6, 12, 12, 20});
  EXPECT_FAILS(ValueError, "equally many columns", khatri_rao(a, counting({2, 3})));
}

TEST_P(Products, EinsumNotation) {
  const Tensor a = counting({2, 2});
  EXPECT_HOLDS(einsum("ii", a), {}, {3});
  EXPECT_HOLDS(einsum("ba", a), {2, 2}, {0, 2, 1, 3});
  EXPECT_HOLDS(einsum("aB", a), {2, 2}, {0, 2, 1, 3});
  EXPECT_HOLDS(einsum(" ij , jk ", a, a), {2, 2}, {2, 3, 6, 11});
  EXPECT_HOLDS(einsum("...i,...i->...", counting({2, 1, 2}), a), {2, 2}, {1, 3, 3, 13});
  EXPECT_HOLDS(einsum("i...i", counting({2, 2, 2})), 2, {5, 9});
  EXPECT_HOLDS(einsum(",i->i", a(1, 1), a(1)), 2, {6, 9});
  EXPECT_HOLDS(einsum("i,i", counting(1) + 2, a(1)), {}, {10});
  EXPECT_HOLDS(einsum("ij,jk", a > 1, a > 2), {2, 2}, {0, 0, 0, 1});
  EXPECT_FAILS(ValueError, "does not have 1 operands", einsum("i,j", a));
  EXPECT_FAILS(ValueError, "'i' does not match shape (2, 2)", einsum("i", a));
  EXPECT_FAILS(ValueError, "only letters", einsum("i1", a));
  EXPECT_FAILS(ValueError, "only letters", einsum("ij->i->j", a));
  EXPECT_FAILS(ValueError, "'j' has both length 2 and 3", einsum("ij,j", a, counting(3)));
  EXPECT_FAILS(ValueError, "'i' has both length", einsum("ii", counting({1, 3})));
  EXPECT_FAILS(ValueError, "'k' is in the output", einsum("ij->k", a));
  EXPECT_FAILS(ValueError, "repeats in the output", einsum("ij->ii", a));
  EXPECT_FAILS(ValueError, "needs an ellipsis", einsum("...j->j", a));
}

TEST_P(Products, EinsumPicksAnOrderWithSmallIntermediates) {
  constexpr int n = 300;
  const Tensor v = copy(ones(n, {.dtype = float32}));
  const Tensor m = copy(ones({n, n}, {.dtype = float32}) / n);
  for (const int links : {3, 12}) {  // Searched, and greedy.
    std::string subscripts;
    std::vector<Tensor> operands(static_cast<std::size_t>(links), m);
    for (char label = 'a'; label < 'a' + links; ++label)
      subscripts += {label, char(label + 1), ','};
    operands.push_back(v);
    const Stats cost = cost_of([&] {
      EXPECT_TRUE(holds_only(einsum(subscripts + char('a' + links), operands), 1, 1e-3));
    });
    EXPECT_LT(cost.bytes_allocated, n * n * 4) << links;
  }
}

TEST_P(Products, RandomEinsumsMatchTheirDefinition) {
  for (unsigned seed = 0; seed < (device().is_cpu() ? 300U : 8U); ++seed) {
    std::mt19937 random(seed);
    const Point extents{2, 3, 1, 4, seed % 16 == 15 ? 0 : 2};
    const auto pick = [&](const Point& point, const std::string& labels) {
      Point picked;
      for (const char label : labels)
        picked.push_back(point[static_cast<std::size_t>(label - 'a')]);
      return picked;
    };
    std::vector<std::string> terms(seed % 8 == 7 ? 11 : random() % 4 + 1);
    std::vector<Model> models;
    std::vector<Tensor> operands;
    std::string subscripts;
    for (std::string& term : terms) {
      for (auto count = random() % 4; count > 0; --count) term += char('a' + random() % 5);
      models.push_back(
          Model::generate(pick(extents, term), [&](auto&) { return int(random() % 5) - 2; }));
      operands.push_back(array(models.back().values, models.back().shape));
      subscripts += (operands.size() > 1 ? "," : "") + term;
    }
    std::string output;
    Point space = extents;
    for (const char label : std::string("daceb")) {
      const bool is_used = subscripts.find(label) != std::string::npos;
      if (!is_used) space[static_cast<std::size_t>(label - 'a')] = 1;
      if (is_used && random() % 2 == 0) output += label;
    }
    Model expected = Model::generate(pick(extents, output), [](auto&) { return 0; });
    for_each_point(space, [&](const Point& point) {
      std::int64_t product = 1;
      for (std::size_t k = 0; k < terms.size(); ++k) product *= models[k].at(pick(point, terms[k]));
      expected.values[expected.place(pick(point, output))] += static_cast<std::int32_t>(product);
    });
    subscripts += "->" + output;
    EXPECT_HOLDS(einsum(subscripts, operands), expected.shape,
                 {expected.values.begin(), expected.values.end()})
        << subscripts;
  }
}

}  // namespace
}  // namespace trine::test
