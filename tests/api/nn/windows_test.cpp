// Convolutions and pools.
#include <array>

#include "host_values.hpp"
#include "support/gradients.hpp"
#include "support/thread_count.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Convolutions);
TRINE_CORE_SUITE(Pools);

using Pair = std::array<std::int64_t, 2>;

struct Sliding {
  Pair stride{1, 1};
  Pair padding{0, 0};
  Pair dilation{1, 1};

  // Calls visit(output, tap, input) with positions in one channel, wherever the input exists.
  template <class Visitor>
  void for_each_tap(const Shape& in, Pair taps, const Shape& out, const Visitor& visit) const {
    const std::int64_t height = in[2];
    const std::int64_t width = in[3];
    const std::int64_t across = out[3];
    for (std::int64_t place = 0; place < out[2] * across; ++place) {
      for (std::int64_t tap = 0; tap < taps[0] * taps[1]; ++tap) {
        const std::int64_t y =
            place / across * stride[0] + tap / taps[1] * dilation[0] - padding[0];
        const std::int64_t x =
            place % across * stride[1] + tap % taps[1] * dilation[1] - padding[1];
        if (y >= 0 && y < height && x >= 0 && x < width) visit(place, tap, y * width + x);
      }
    }
  }
};

struct ConvCase {
  Shape input;
  Shape weight;
  Sliding sliding{};
  DType dtype = float32;

  nn::ConvOptions options() const {
    return {.stride = sliding.stride,
            .padding = Shape(sliding.padding),
            .dilation = sliding.dilation,
            .groups = input[1] / weight[1]};
  }

  // The convolution of x by w, and the gradients of its product with `change` for x and for w.
  std::array<HostValues, 3> reference(const HostValues& x, const HostValues& w,
                                      const HostValues& change) const {
    std::array results{HostValues(change.shape), HostValues(input), HostValues(weight)};
    const std::int64_t filters = weight[0];
    const std::int64_t channels = weight[1];
    const std::int64_t plane = input[2] * input[3];
    const std::int64_t taps = weight[2] * weight[3];
    const std::int64_t places = change.shape[2] * change.shape[3];
    const std::int64_t groups = input[1] / channels;
    const double* xs = x.values.data();
    const double* ws = w.values.data();
    const double* changes = change.values.data();
    double* out = results[0].values.data();
    double* for_x = results[1].values.data();
    double* for_w = results[2].values.data();
    const std::int64_t rows = input[0] * filters;
    sliding.for_each_tap(
        input, {weight[2], weight[3]}, change.shape, [&](auto place, auto tap, auto at) {
          for (std::int64_t row = 0; row < rows; ++row) {
            const std::int64_t o = row * places + place;
            for (std::int64_t c = 0; c < channels; ++c) {
              const std::int64_t i = (row / (filters / groups) * channels + c) * plane + at;
              const std::int64_t k = (row % filters * channels + c) * taps + tap;
              out[o] += xs[i] * ws[k];
              for_x[i] += changes[o] * ws[k];
              for_w[k] += changes[o] * xs[i];
            }
          }
        });
    return results;
  }

  std::array<Tensor, 3> run(const Tensor& x, const Tensor& w, const Tensor& change) const {
    const auto [y, pull_back] = vjp(
        [&](const Tensor& a, const Tensor& b) { return nn::conv2d(a, b, {}, options()); }, x, w);
    const auto [for_x, for_w] = pull_back(change);
    return {y, for_x, for_w};
  }

  std::array<Tensor, 3> operands(std::uint64_t seed = 1) const {
    Shape output{input[0], weight[0]};
    for (const std::size_t k : {0, 1}) {
      const std::int64_t span = (weight[2 + k] - 1) * sliding.dilation[k] + 1;
      output.push_back((input[2 + k] + 2 * sliding.padding[k] - span) / sliding.stride[k] + 1);
    }
    return {noise(input, seed, dtype), noise(weight, seed + 1, dtype),
            noise(output, seed + 2, dtype)};
  }

  void expect_right(const std::array<Tensor, 3>& found, const std::array<Tensor, 3>& given) const {
    SCOPED_TRACE(testing::Message() << input << " by " << weight << " in " << dtype);
    const auto wanted = reference(HostValues(given[0]), HostValues(given[1]), HostValues(given[2]));
    for (std::size_t k = 0; k < 3; ++k) {
      EXPECT_EQ(found[k].dtype(), dtype);
      EXPECT_TRUE(matches(found[k], wanted[k])) << "result " << k;
    }
  }

  void check() const {
    const auto [x, w, change] = operands();
    expect_right(run(x, w, change), {x, w, change});
  }
};

TEST_P(Convolutions, MatchPlainLoops) {
  const Sliding same{.padding = {1, 1}};
  std::vector<ConvCase> cases{
      {{2, 3, 9, 11}, {5, 3, 3, 3}, same},
      {{2, 6, 13, 17}, {10, 3, 2, 3}, {{3, 2}, {4, 0}, {2, 3}}},
      {{2, 8, 9, 9}, {8, 8, 1, 1}, {{2, 2}}},                  // The input's gradient has gaps.
      {{2, 150, 5, 5}, {140, 150, 1, 1}},                      // Several tiles of filters.
      {{5, 3, 47, 45}, {3, 1, 3, 3}, same},                    // Depthwise.
      {{1, 2, 1, 4500}, {2, 2, 1, 60}, {.padding = {0, 70}}},  // Long rows, and many taps.
      {{4, 32, 16, 16}, {32, 16, 3, 3}, {{2, 2}, {1, 1}}, bfloat16},
  };
  if (!is_emulated()) {
    cases.insert(
        cases.end(),
        {{{3, 3, 21, 19}, {20, 3, 7, 7}, {{2, 2}, {3, 3}}},
         {{2, 3, 64, 64}, {48, 3, 8, 8}, {{8, 8}}},         // Patches.
         {{3, 300, 12, 12}, {9, 300, 3, 3}, same},          // Several canvases of channels.
         {{4, 40, 5, 5}, {33, 40, 5, 5}},                   // One place in each image.
         {{2, 3, 30, 31}, {6, 1, 5, 5}, {{2, 2}, {2, 2}}},  // Two filters a channel.
         {{1, 2, 730, 730}, {1, 2, 2, 1}},                  // Enough places for the tallest stacks.
         {{1, 1, 2, 2}, {1, 1, 2, 2}, {{1, 1}, {2, 2}, {5, 5}}},  // The taps straddle the image.
         {{4, 16, 16, 16}, {16, 16, 3, 3}, same, native(float64)},
         {{4, 16, 16, 16}, {16, 16, 3, 3}, same, float16},
         {{2, 2, 6, 7}, {2, 1, 3, 3}, {{2, 2}, {1, 1}}, float8_e4m3}});
  }
  for (const ConvCase& each : cases) each.check();
}

// One value for each channel, and one for each filter, keep the reference cheap.
TEST_P(Convolutions, FillTheLargestTiles) {
  for (const std::int64_t filters : {60, 120}) {
    const Shape shape{2, 1, 140, 8000 / filters * 2};
    const Tensor x = noise(shape, 1);
    const Tensor gains = noise({filters, 1, 1}, 2);
    const ConvCase one{shape, {1, 1, 3, 3}, {.padding = {1, 1}}};
    const Tensor w = noise(one.weight, 3);
    const HostValues single = one.reference(HostValues(x), HostValues(w), HostValues(shape))[0];
    const Tensor found = nn::conv2d(x, expand_dims(gains, 1) * w, {}, one.options()).to(Device());
    const Tensor wanted = array(single.values, shape, {float64, Device()}) * gains.to(Device());
    EXPECT_LT(max(abs(found - wanted)).item(), 1e-4);
    if (is_emulated()) break;
  }
}

TEST_P(Convolutions, ReplayAndRepeat) {
  const ConvCase each{{4, 16, 20, 20}, {16, 16, 3, 3}, {.padding = {1, 1}}};
  auto captured = capture([&](const Tensor& x, const Tensor& w, const Tensor& change) {
    return each.run(x, w, change);
  });
  for (const std::uint64_t seed : {1, 4, 7}) {
    const auto [x, w, change] = each.operands(seed);
    const std::array found = captured(x, w, change);
    if (seed == 7) each.expect_right(found, {x, w, change});
    const ThreadCount threads(static_cast<int>(seed));
    const std::array again = each.run(x, w, change);
    for (std::size_t k = 0; k < 3; ++k) EXPECT_EQ(found[k].bytes(), again[k].bytes());
  }
}

// Each array here is past the 128 MiB that a WebGPU device may bind at once.
TEST_P(Convolutions, TakeHugeImages) {
  constexpr std::int64_t side = 6000;
  const Tensor ramp = arange(side, {.dtype = float32});
  const Tensor x = reshape(expand_dims(ramp, 1) - 2 * ramp, {1, 1, side, side});
  const ConvCase each{x.shape(), {1, 1, 2, 1}, {{500, 1000}}};
  const auto [y, for_x, for_w] =
      each.run(x, reshape(array({3.0F, -1.0F}, {.dtype = float32}), each.weight),
               ones({1, 1, 12, 6}, {.dtype = float32}));
  std::vector<double> wanted;
  for (int row = 0; row < side; row += 500) {
    for (int column = 0; column < side; column += 1000)
      wanted.push_back(2 * (row - 2 * column) - 1);
  }
  EXPECT_HOLDS(y, {1, 1, 12, 6}, wanted);
  EXPECT_HOLDS(for_w, each.weight, {72 * (2750 - 5000), 72 * (2751 - 5000)});
  EXPECT_TRUE(holds_only(for_x(0, 0, slice(1, _, 500), slice(0, _, 1000)), -1));
  EXPECT_HOLDS(sum(for_x), {}, {72 * 2});
}

TEST_P(Convolutions, OfEveryForm) {
  const Tensor x = array({{1, 2, 3, 4}});
  const Tensor w = reshape(array({1, 10}), {1, 1, 2});
  EXPECT_EQ(nn::conv1d(x, w).dtype(), native(float64));
  EXPECT_HOLDS(nn::conv1d(x, w, array({100}), {.padding = "valid"}), {1, 3}, {121, 132, 143});
  EXPECT_HOLDS(nn::conv1d(x, w, {}, {.padding = "same"}), {1, 4}, {21, 32, 43, 4});
  EXPECT_HOLDS(nn::conv1d(flip(x), w, {}, {.padding = "same", .dilation = 2}), {1, 4},
               {30, 24, 13, 2});
  EXPECT_HOLDS(nn::conv_transpose1d(x, w), {1, 5}, {1, 12, 23, 34, 40});
  EXPECT_HOLDS(nn::conv_transpose1d(x, w, {}, {.stride = 3, .padding = 1, .output_padding = 2}),
               {1, 11}, {10, 0, 2, 20, 0, 3, 30, 0, 4, 40, 0});
  EXPECT_HOLDS(
      nn::conv_transpose2d(reshape(x, {2, 2, 1}), counting({2, 1, 1, 2}), {}, {.groups = 2}),
      {2, 2, 2}, {0, 1, 0, 2, 6, 9, 8, 12});
  const std::complex<double> unit(0, 1);
  EXPECT_HOLDS(real(nn::conv1d(x * unit, w * unit)), {1, 3}, {-21, -32, -43});
  EXPECT_EQ(nn::conv1d(zeros({0, 1, 4}), w).shape(), Shape({0, 1, 3}));
  EXPECT_HOLDS(nn::conv1d(zeros({0, 2}), zeros({1, 0, 2}), array({5})), {1, 1}, {5});
}

TEST_P(Convolutions, RefuseBadArguments) {
  const Tensor x = zeros({1, 4, 5, 5});
  const Tensor w = zeros({6, 4, 3, 3});
  EXPECT_FAILS(ValueError, "conv1d: the input must be", nn::conv1d(x, w));
  EXPECT_FAILS(ValueError, "must have 4 axes", nn::conv2d(x, w(0)));
  EXPECT_FAILS(ValueError, "2 groups of 4 channels, not 4", nn::conv2d(x, w, {}, {.groups = 2}));
  EXPECT_FAILS(ValueError, "into 0 groups", nn::conv2d(x, w, {}, {.groups = 0}));
  EXPECT_FAILS(ValueError, "the bias", nn::conv2d(x, w, zeros(4)));
  EXPECT_FAILS(ValueError, "stride must be from 1", nn::conv2d(x, w, {}, {.stride = 0}));
  EXPECT_FAILS(ValueError, "one number or two", nn::conv2d(x, w, {}, {.padding = {1, 1, 1}}));
  EXPECT_FAILS(ValueError, "to 2^30", nn::conv2d(x, w, {}, {.dilation = INT64_MAX}));
  EXPECT_FAILS(ValueError, "spans 7", nn::conv2d(x, w, {}, {.dilation = 3}));
  EXPECT_FAILS(ValueError, "stride of 1", nn::conv2d(x, w, {}, {.stride = 2, .padding = "same"}));
  EXPECT_FAILS(ValueError, "'full'", nn::conv2d(x, w, {}, {.padding = "full"}));
  EXPECT_FAILS(ValueError, "''", nn::Padding(static_cast<const char*>(nullptr)));
  const Tensor back = swapaxes(w, 0, 1);
  EXPECT_FAILS(ValueError, "output_padding",
               nn::conv_transpose2d(x, back, {}, {.output_padding = 1}));
  EXPECT_FAILS(ValueError, "leaves nothing", nn::conv_transpose2d(x, back, {}, {.padding = 4}));
}

TEST_P(Convolutions, Derivatives) {
  const Tensor line = sample({2, 2, 5});
  const Tensor image = sample({1, 2, 4, 3});
  const Tensor taps = sample({2, 2, 2}, 1);
  const Tensor filters = sample({2, 1, 2, 2}, 1);
  EXPECT_DERIVATIVES(({line, taps, sample(2, 2)}),
                     nn::conv1d(x[0], x[1], x[2], {.padding = "same"}));
  if (is_emulated()) return;
  EXPECT_DERIVATIVES(({image, filters}),
                     nn::conv2d(x[0], x[1], {},
                                {.stride = {2, 1}, .padding = 1, .dilation = {1, 2}, .groups = 2}));
  EXPECT_DERIVATIVES(
      ({line, taps, sample(2, 2)}),
      nn::conv_transpose1d(x[0], x[1], x[2], {.padding = 1, .output_padding = 1, .dilation = 2}));
  EXPECT_DERIVATIVES(({image, filters}),
                     nn::conv_transpose2d(x[0], x[1], {}, {.stride = 2, .groups = 2}));
  EXPECT_DERIVATIVES(({complex_sample({2, 3}), complex_sample({2, 2, 2}, 1)}),
                     nn::conv1d(x[0], x[1]));
}

struct PoolCase {
  Pair taps;
  Sliding sliding;
  bool ceil_mode;
  Pair pooled;  // Of an image of 10 by 12.
};

constexpr std::array<PoolCase, 4> pool_cases{{{{2, 2}, {{2, 2}}, false, {5, 6}},
                                              {{3, 3}, {{2, 2}, {1, 1}}, false, {5, 6}},
                                              {{3, 2}, {{2, 5}, {1, 0}}, true, {6, 3}},
                                              {{10, 5}, {{1, 1}}, false, {1, 8}}}};

TEST_P(Pools, MaximaMatchPlainLoops) {
  // Few values make ties, of which the first must win.
  const Tensor x = round(noise({2, 3, 10, 12}, 1) * 3);
  const HostValues values(x);
  std::vector<PoolCase> cases(pool_cases.begin(), pool_cases.end());
  if (is_emulated()) cases.resize(2);
  cases.push_back({{2, 3}, {{1, 2}, {1, 1}, {3, 2}}, true, {9, 6}});
  for (const auto& [taps, sliding, ceil_mode, pooled] : cases) {
    const nn::MaxPoolOptions options{.stride = sliding.stride,
                                     .padding = sliding.padding,
                                     .dilation = sliding.dilation,
                                     .ceil_mode = ceil_mode};
    const Tensor change = noise({2, 3, pooled[0], pooled[1]}, 2);
    const HostValues changes(change);
    HostValues peaks(change.shape());
    HostValues indices(change.shape());
    HostValues gradient(x.shape());
    std::ranges::fill(peaks.values, -inf);
    const std::int64_t places = pooled[0] * pooled[1];
    sliding.for_each_tap(x.shape(), taps, change.shape(), [&](auto place, auto, auto at) {
      for (std::int64_t plane = 0; plane < 6; ++plane) {
        if (values[plane * 120 + at] <= peaks[plane * places + place]) continue;
        peaks[plane * places + place] = values[plane * 120 + at];
        indices[plane * places + place] = static_cast<double>(at);
      }
    });
    for (std::int64_t i = 0; i < changes.size(); ++i) {
      gradient[i / places * 120 + static_cast<std::int64_t>(indices[i])] += changes[i];
    }
    const Shape size = taps;
    const auto [y, pull_back] =
        vjp([&](const Tensor& v) { return nn::max_pool2d(v, size, options); }, x);
    EXPECT_TRUE(matches(y, peaks));
    EXPECT_TRUE(matches(pull_back(change), gradient));
    EXPECT_HOLDS(nn::max_pool2d_with_indices(x, size, options).indices, y.shape(), indices.values);
  }
}

TEST_P(Pools, MeansMatchPlainLoops) {
  const Tensor x = noise({1, 1, 10, 12}, 1);
  const HostValues values(x);
  for (const auto& [taps, sliding, ceil_mode, pooled] : pool_cases) {
    const Tensor change = noise({1, 1, pooled[0], pooled[1]}, 2);
    const HostValues changes(change);
    HostValues counts(change.shape());
    HostValues means(change.shape());
    HostValues gradient(x.shape());
    sliding.for_each_tap(x.shape(), taps, change.shape(),
                         [&](auto place, auto, auto) { ++counts[place]; });
    sliding.for_each_tap(x.shape(), taps, change.shape(), [&](auto place, auto, auto at) {
      means[place] += values[at] / counts[place];
      gradient[at] += changes[place] / counts[place];
    });
    const Shape size = taps;
    const nn::AvgPoolOptions options{.stride = sliding.stride,
                                     .padding = sliding.padding,
                                     .ceil_mode = ceil_mode,
                                     .count_include_pad = false};
    const auto [y, pull_back] =
        vjp([&](const Tensor& v) { return nn::avg_pool2d(v, size, options); }, x);
    EXPECT_TRUE(matches(y, means));
    EXPECT_TRUE(matches(pull_back(change), gradient));
  }
}

TEST_P(Pools, AtTheEdges) {
  const Tensor x = array({{1, 2, 3, 6}}, {.dtype = int8});
  EXPECT_EQ(nn::max_pool1d(x, 2).dtype(), int8);
  EXPECT_HOLDS(nn::max_pool1d(-x, 2, {.padding = 1}), {1, 3}, {-1, -2, -6});
  const auto [peaks, indices] =
      nn::max_pool1d_with_indices(array({{-inf, 1.0, not_a_number, -inf}}), 2, {.padding = 1});
  EXPECT_HOLDS(peaks, {1, 3}, {-inf, not_a_number, -inf});
  EXPECT_HOLDS(indices, {1, 3}, {0, 2, 3});
  EXPECT_HOLDS(nn::avg_pool1d(x, 3, {.stride = 2, .padding = 1, .ceil_mode = true}), {1, 3},
               {1, 11.0 / 3, 3}, 1e-6);
  EXPECT_HOLDS(nn::avg_pool1d(x, 2, {.divisor_override = 1}), {1, 2}, {3, 9});
  EXPECT_HOLDS(nn::avg_pool1d(full({1, 4}, 6e4, {.dtype = float16}), 4), {1, 1}, {6e4});
  EXPECT_EQ(nn::max_pool2d(zeros({0, 2, 4, 4}), 2).shape(), Shape({0, 2, 2, 2}));
  EXPECT_FAILS(ValueError, "spans 5", nn::max_pool1d(x, 5));
  EXPECT_FAILS(ValueError, "more than half", nn::avg_pool1d(x, 2, {.padding = 2}));
  EXPECT_FAILS(ValueError, "no element", nn::max_pool1d(x, 2, {.padding = 1, .dilation = 5}));
  EXPECT_FAILS(ValueError, "height, width", nn::avg_pool2d(x, 1));
  EXPECT_FAILS(ValueError, "divisor_override", nn::avg_pool1d(x, 2, {.divisor_override = 0}));
}

TEST_P(Pools, FuseAndReplay) {
  const auto pooled = [](const Tensor& v) { return nn::max_pool2d(relu(v - 0.5), 2) * 2; };
  const Tensor x = noise({4, 8, 16, 16}, 1);
  EXPECT_EQ(cost_of([&] { eval(pooled(x)); }).launches, 1);
  auto captured = capture(grad([&](const Tensor& v) { return sum(pooled(v)); }));
  captured(zeros({1, 2, 2}));
  EXPECT_HOLDS(captured(reshape(array({1.0, 2.0, 4.0, 3.0}), {1, 2, 2})), {1, 2, 2}, {0, 0, 2, 0});
}

TEST_P(Pools, Derivatives) {
  EXPECT_DERIVATIVES(
      ({sample({2, 7})}),
      nn::max_pool1d(x[0], 3, {.stride = 2, .padding = 1, .dilation = 2, .ceil_mode = true}));
  if (is_emulated()) return;
  EXPECT_DERIVATIVES(({sample({1, 2, 4, 5})}), nn::max_pool2d(x[0], {2, 3}, {.stride = 2}));
  EXPECT_DERIVATIVES(({sample({2, 7})}), nn::avg_pool1d(x[0], 2, {.stride = 3}));
  EXPECT_DERIVATIVES(({sample({1, 4, 5})}),
                     nn::avg_pool2d(x[0], 3, {.stride = 2, .padding = 1, .ceil_mode = true}));
}

}  // namespace
}  // namespace trine::test
