#include "trine/nn/attention.hpp"

#include <cmath>
#include <numeric>

#include "known.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Attention);

using nn::AttentionOptions;
using nn::scaled_dot_product_attention;

class AttentionReference {
 public:
  AttentionReference(const Known& query, const Known& key, const Known& value,
                     const AttentionOptions& options)
      : query_(query), key_(key), value_(value), options_(options) {
    if (options.attn_mask) mask_.emplace(*options.attn_mask);
  }

  // The output's row at an index, whose last entry does not count.
  Reals row(const Shape& index, std::int64_t heads) const {
    const auto row_of = [&](const Known& x, std::int64_t position) {
      Shape own = with_last_two(index, position, 0);
      if (options_.enable_gqa) own[own.size() - 3] /= heads / x.tensor.shape(-3);
      return &x.values[x.position(own)];
    };
    const std::int64_t position = index[index.size() - 2];
    const std::int64_t width = query_.tensor.shape(-1);
    const double* query = row_of(query_, position);
    Reals totals(static_cast<std::size_t>(value_.tensor.shape(-1)));
    long double weights = 0;
    for (std::int64_t j = 0; j < key_.tensor.shape(-2); ++j) {
      if (options_.is_causal && j > position) break;
      long double score = std::inner_product(query, query + width, row_of(key_, j), 0.0L);
      score *= options_.scale.value_or(1 / std::sqrt(width));
      if (mask_) {
        const long double entry = mask_->at(with_last_two(index, position, j));
        score += mask_->tensor.dtype() == bool_ ? std::log(entry) : entry;
      }
      const long double weight = std::exp(score);
      const double* value = row_of(value_, j);
      weights += weight;
      for (long double& total : totals) total += weight * *value++;
    }
    for (long double& total : totals) total = weights == 0 ? 0 : total / weights;
    return totals;
  }

 private:
  const Known& query_;
  const Known& key_;
  const Known& value_;
  const AttentionOptions& options_;
  std::optional<Known> mask_;
};

// Checks every so many queries.
void check_attention(const Known& query, const Known& key, const Known& value, const Shape& shape,
                     const AttentionOptions& options = {}, std::int64_t step = 1) {
  const Tensor output =
      scaled_dot_product_attention(query.tensor, key.tensor, value.tensor, options);
  ASSERT_EQ(output.shape(), shape);
  const AttentionReference reference(query, key, value, options);
  const Shape sampled = with_last_two(shape, (output.shape(-2) + step - 1) / step, shape.back());
  Reals row;
  const Reals expected = tabulate(sampled, [&](const Shape& index) {
    if (index.back() == 0) {
      row = reference.row(with_last_two(index, index[index.size() - 2] * step, 0),
                          shape.size() > 2 ? shape[shape.size() - 3] : 1);
    }
    return row[static_cast<std::size_t>(index.back())];
  });
  const DType dtype = query.tensor.dtype();
  EXPECT_EQ(output.dtype(), dtype);
  EXPECT_TRUE(agrees(output.to(Device())(ellipsis, slice(_, _, step), _), sampled, expected,
                     finfo(dtype).eps * (itemsize(dtype) < 4 ? 2 : 32)))
      << shape;
}

TEST_P(Attention, TakesEachKindOfMask) {
  const Known query({2, 3, 13, 8}, float32, Lying::by_columns, 2);
  const Known key({2, 1, 17, 8}, float32);
  const Known value({17, 12}, float32, Lying::stepped);
  Tensor seen = Known({2, 1, 13, 17}, float32).tensor > 0;
  seen.at(1, 0, 4) = false;
  Tensor added = Known({13, 17}, float32).tensor;
  added.at(7) = -inf;
  for (const AttentionOptions& options :
       {AttentionOptions{}, AttentionOptions{.is_causal = true, .scale = -0.7},
        AttentionOptions{.attn_mask = seen}, AttentionOptions{.attn_mask = added},
        AttentionOptions{.attn_mask = seen(0, 0, 0), .is_causal = true}}) {
    check_attention(query, key, value, {2, 3, 13, 12}, options);
  }
}

TEST_P(Attention, TakesEveryFloat) {
  for (const DType dtype : affordable(1, other_floats())) {
    check_attention({{2, 20, 16}, dtype}, {{2, 24, 16}, dtype}, {{2, 24, 16}, dtype}, {2, 20, 16});
  }
  // These scores are past float16's range.
  const Tensor large = full({2, 4}, 300, {.dtype = float16});
  EXPECT_TRUE(holds_only(scaled_dot_product_attention(large, large, large), 300));
}

TEST_P(Attention, SharesKeysAmongGroupsOfHeads) {
  const Known query({2, 6, 5, 8}, float32);
  const AttentionOptions options{.attn_mask = Known({6, 1, 7}, float32).tensor, .enable_gqa = true};
  for (const auto& [keys, values] :
       {std::pair(2, 2), std::pair(2, 3), std::pair(1, 1), std::pair(6, 2)}) {
    check_attention(query, {{2, keys, 7, 8}, float32}, {{2, values, 7, 4}, float32}, {2, 6, 5, 4},
                    options);
  }
}

TEST_P(Attention, DecodesAgainstAMaskedCache) {
  const Known keys({4, 300, 16}, float32);
  const Known values({4, 300, 16}, float32);
  auto decode = capture([&](const Tensor& query, const Tensor& position) {
    return scaled_dot_product_attention(query, keys.tensor, values.tensor,
                                        {.attn_mask = arange(300, {.dtype = int32}) <= position});
  });
  for (const int position : {0, 150, 299, -1}) {
    const Known query({4, 1, 16}, float32);
    const AttentionOptions options{.attn_mask = arange(300, {.dtype = int32}) <= position};
    check_attention(query, keys, values, {4, 1, 16}, options);
    EXPECT_EQ(
        decode(query.tensor, array(position, {.dtype = int32})).bytes(),
        scaled_dot_product_attention(query.tensor, keys.tensor, values.tensor, options).bytes());
  }
}

TEST_P(Attention, TakesAFewQueriesInAnyForm) {
  Tensor added = Known({3, 1, 1000}, float32, Lying::by_rows, 3).tensor;
  added.at(1, 0, slice(0, 700)) = -inf;
  check_attention({{2, 3, 2, 24}, float32, Lying::by_columns}, {{3, 1000, 24}, float32},
                  {{2, 1, 1000, 68}, float32}, {2, 3, 2, 68}, {.attn_mask = added});
  check_attention({{1, 250}, float32}, {{41, 250}, float32, Lying::by_columns},
                  {{41, 3}, float32, Lying::stepped}, {1, 3}, {.scale = 0.1});
  const Known reversed(flip(Known({2, 70, 8}, bfloat16).tensor, {0, 1}));
  check_attention({{4, 1, 8}, bfloat16}, reversed, reversed, {4, 1, 8}, {.enable_gqa = true});
  const Known wide({33, 2}, native(float64));
  check_attention({{1, 2}, native(float64)}, wide, wide, {1, 2});
}

TEST_P(Attention, CutsLongSequencesIntoBlocks) {
  const Known query({3, 700, 4}, float32, Lying::by_rows, 3);
  const Known key({1, 1600, 4}, float32);
  const Known value({3, 1600, 4}, float32);
  check_attention(query, key, value, {3, 700, 4}, {.is_causal = true}, 37);
  check_attention(query, key, value, {3, 700, 4},
                  {.attn_mask = Known({3, 1, 1600}, float32).tensor > 0}, 37);
}

// The CPU takes queries by vectors, bands of them, and keys 64 at a time.
TEST_P(Attention, TakesAnyNumberOfQueriesAndKeys) {
  for (const auto& [queries, keys] :
       affordable(1, std::vector<std::pair<int, int>>{
                         {49, 65}, {2, 64}, {9, 1}, {16, 127}, {33, 200}, {97, 63}, {530, 129}})) {
    for (const DType dtype : affordable(1, std::vector{float32, native(float64)})) {
      const Known query({2, queries, 5}, dtype, Lying::misaligned, 3);
      const Known key({keys, 5}, dtype, Lying::by_columns);
      const Known value({2, keys, 19}, dtype);
      const Tensor noise = Known({queries, keys}, dtype, Lying::by_columns, 4).tensor;
      const Tensor late = arange(keys, {.dtype = int32}) >= keys - 30;
      for (const AttentionOptions& options :
           affordable(1, std::vector<AttentionOptions>{{.attn_mask = noise > 0, .is_causal = true},
                                                       {},
                                                       {.is_causal = true},
                                                       {.attn_mask = late},
                                                       {.attn_mask = noise(_, slice(0, 1)) > 0},
                                                       {.attn_mask = where(late, noise, -inf)}})) {
        check_attention(query, key, value, {2, queries, 19}, options);
      }
    }
  }
}

TEST_P(Attention, KeepsANanOrAnInfiniteScoreToItsQuery) {
  const Tensor ones_only = ones({150, 2}, {.dtype = float32});
  Tensor added = zeros({20, 150}, {.dtype = float32});
  added.at(3, 0) = NAN;
  added.at(4, 149) = NAN;
  added.at(5, 70) = inf;
  added.at(6) = -inf;
  added.at(7) = -1e30;
  added.at(8, 140) = 1e30;
  Reals expected(20, 1);
  expected[3] = expected[4] = expected[5] = NAN;
  expected[6] = 0;
  const Tensor output = scaled_dot_product_attention(ones_only(slice(0, 20)), ones_only, ones_only,
                                                     {.attn_mask = added});
  EXPECT_TRUE(agrees(output(_, 1), {20}, expected, 1e-5));
}

// With an identity for the values, the output is the weights.
TEST_P(Attention, DropsWeightsEvenlyAndRepeatably) {
  const Tensor alike = zeros({4, 64, 2}, {.dtype = float32});
  const auto weights = [&](Generator& generator, double chance) {
    return scaled_dot_product_attention(alike, alike, eye(64, {.dtype = float32}),
                                        {.dropout_p = chance, .generator = &generator});
  };
  Generator generator(3);
  Generator twin(3);
  const Tensor first = weights(generator, 0.25);
  const Tensor kept = (first != 0).to(Device());
  EXPECT_TRUE(holds_only(first.to(Device())(kept), 1.0 / 48, 1e-6));
  // Each bound is over four standard deviations.
  EXPECT_TRUE(holds_only(mean(kept), 0.75, 0.015));
  for (const int axis : {1, 2}) {
    EXPECT_TRUE(holds_only(mean(kept, {0, axis}), 0.75, 0.125));
    EXPECT_TRUE(holds_only(mean(kept & roll(kept, 1, axis)), 0.75 * 0.75, 0.022));
  }
  auto replayed = capture([&] { return weights(twin, 0.25); });
  EXPECT_EQ(replayed().bytes(), first.bytes());
  const Tensor second = weights(generator, 0.25);
  EXPECT_NE(second.bytes(), first.bytes());
  EXPECT_EQ(replayed().bytes(), second.bytes());
  EXPECT_TRUE(holds_only(weights(generator, 1), 0));
}

TEST_P(Attention, TakesEmptyAxesAndRefusesWhatDoesNotFit) {
  const auto attend = [](const Shape& query, const Shape& key, const Shape& value,
                         const AttentionOptions& options = {}) {
    return scaled_dot_product_attention(counting(query), counting(key), counting(value), options);
  };
  EXPECT_HOLDS(attend({2, 3}, {0, 3}, {0, 1}), {2, 1}, {0, 0});
  EXPECT_HOLDS(attend({2, 0}, {4, 0}, {4, 1}), {2, 1}, {1.5, 1.5});
  EXPECT_EQ(attend({0, 3}, {4, 3}, {4, 5}).shape(), Shape({0, 5}));
  EXPECT_FAILS(ValueError, "must be (..., queries", attend({2, 3}, {4, 2}, {4, 5}));
  EXPECT_FAILS(ValueError, "must be (..., queries", attend({2, 3}, {4, 3}, {3, 5}));
  EXPECT_FAILS(ValueError, "must be (..., queries", attend({3}, {}, {3}));
  EXPECT_FAILS(ValueError, "batch axes", attend({4, 2, 3}, {2, 2, 3}, {2, 2, 3}));
  EXPECT_FAILS(ValueError, "equal groups",
               attend({4, 2, 3}, {3, 2, 3}, {3, 2, 3}, {.enable_gqa = true}));
  EXPECT_FAILS(ValueError, "mask", attend({2, 3}, {2, 3}, {2, 3}, {.attn_mask = counting({3})}));
  EXPECT_FAILS(TypeError, "bools or floats",
               attend({2, 3}, {2, 3}, {2, 3}, {.attn_mask = counting({2}, int32)}));
  EXPECT_FAILS(ValueError, "needs a generator", attend({2, 3}, {2, 3}, {2, 3}, {.dropout_p = 0.5}));
  EXPECT_FAILS(ValueError, "from 0 to 1", attend({2, 3}, {2, 3}, {2, 3}, {.dropout_p = -1}));
  const Tensor integers = counting({2, 3}, int32);
  EXPECT_FAILS(TypeError, "real floats",
               scaled_dot_product_attention(integers, integers, integers));
}

}  // namespace
}  // namespace trine::test
