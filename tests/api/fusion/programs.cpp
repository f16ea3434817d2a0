// How many kernels well-known programs take, and their values against plain loops.
#include <algorithm>
#include <array>
#include <tuple>

#include "api/fusion/counts.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Programs);

TEST_P(Programs, SoftmaxIsOneKernel) {
  for (const std::int64_t length : {3, 12, 100, 1024, 8192}) {
    const Input x({5, length}, 1);
    const auto weight = [&](std::int64_t i) { return std::exp(x[i]); };
    const std::vector<double> totals = tabulate(5, [&](std::int64_t row) {
      return total_of(length, [&](std::int64_t k) { return weight(row * length + k); });
    });
    with_both_locals([&](Locals& name) {
      const Tensor share = [&] {
        const Tensor e = name(exp(x.tensor - max(x.tensor, -1, keepdims)));
        return e / sum(e, -1, keepdims);
      }();
      const Stats cost = cost_of([&] { eval(share); });
      EXPECT_EQ(cost.launches, 1) << length;
      EXPECT_EQ(cost.bytes_allocated, 4 * 5 * length);
      EXPECT_HOLDS(share * length, {5, length},
                   tabulate(5 * length,
                            [&](std::int64_t i) {
                              return weight(i) / totals[static_cast<std::size_t>(i / length)] *
                                     static_cast<double>(length);
                            }),
                   1e-5);
    });
  }
}

TEST_P(Programs, AddAndLayerNormIsOneKernel) {
  constexpr int n = 200;
  const Input x({7, n}, 1);
  const Input residual({7, n}, 2);
  const Input gain(n, 3);
  const Input bias(n, 4);
  const std::vector<double> expected = tabulate(7 * n, [&](std::int64_t i) {
    const auto h = [&](std::int64_t k) { return x[i / n * n + k] + residual[i / n * n + k]; };
    const double centre = total_of(n, h) / n;
    const double variance =
        total_of(n, [&](std::int64_t k) { return std::pow(h(k) - centre, 2); }) / n;
    return (h(i % n) - centre) / std::sqrt(variance + 1e-5) * gain[i % n] + bias[i % n];
  });
  with_both_locals([&](Locals& name) {
    const Tensor result = [&] {
      const Tensor h = name(x.tensor + residual.tensor);
      const Tensor centred = name(h - mean(h, -1, keepdims));
      const Tensor variance = name(mean(centred * centred, -1, keepdims));
      return centred / sqrt(variance + 1e-5) * gain.tensor + bias.tensor;
    }();
    EXPECT_EQ(cost_of([&] { eval(result); }).launches, 1);
    EXPECT_HOLDS(result, {7, n}, expected, 1e-4);
  });
}

TEST_P(Programs, NBodyIsOneKernelThatStoresNoPairs) {
  constexpr int n = 50;
  const Input position({n, 3}, 1);
  const Input mass(n, 2);
  const std::vector<double> expected = tabulate(n * 3, [&](std::int64_t at) {
    return total_of(n, [&](std::int64_t j) {
      const auto offset = [&](std::int64_t k) {
        return position[j * 3 + k] - position[at / 3 * 3 + k];
      };
      const double r2 = total_of(3, [&](std::int64_t k) { return offset(k) * offset(k); }) + 0.1;
      return offset(at % 3) * mass[j] / std::pow(r2, 1.5);
    });
  });
  with_both_locals([&](Locals& name) {
    const Tensor force = [&] {
      const Tensor offset = name(position.tensor(newaxis, _, _) - position.tensor(_, newaxis, _));
      const Tensor r2 = name(sum(offset * offset, -1) + 0.1);
      const Tensor pull = name(mass.tensor(newaxis, _) / (r2 * sqrt(r2)));
      return sum(offset * pull(_, _, newaxis), 1);
    }();
    const std::string plan = explain(force);
    EXPECT_EQ(plan.find("= sqrt(v"), plan.substr(0, plan.find("source:")).rfind("= sqrt(v"))
        << plan;
    const Stats cost = cost_of([&] { eval(force); });
    EXPECT_EQ(cost.launches, 1);
    EXPECT_EQ(cost.bytes_allocated, n * 3 * 4);
    EXPECT_HOLDS(force, {n, 3}, expected, 1e-4);
  });
}

TEST_P(Programs, NearestCentroidIsTwoKernels) {
  constexpr int n = 100;
  const Input points({n, 16}, 1);
  const Input centres({32, 16}, 2);
  std::vector<double> nearest;
  double inertia = 0;
  for (std::int64_t i = 0; i < n; ++i) {
    const std::vector<double> distances = tabulate(32, [&](std::int64_t c) {
      return total_of(16, [&](std::int64_t k) {
        return std::pow(points[i * 16 + k] - centres[c * 16 + k], 2);
      });
    });
    nearest.push_back(static_cast<double>(std::ranges::min_element(distances) - distances.begin()));
    inertia += std::ranges::min(distances);
  }
  with_both_locals([&](Locals& name) {
    const auto [labels, total] = [&] {
      const Tensor offset = name(points.tensor(_, newaxis, _) - centres.tensor(newaxis, _, _));
      const Tensor distance = name(sum(offset * offset, -1));
      return std::pair(argmin(distance, 1), sum(min(distance, 1)));
    }();
    EXPECT_EQ(cost_of([&, &labels = labels, &total = total] { eval(labels, total); }).launches, 2);
    EXPECT_HOLDS(labels, n, nearest);
    EXPECT_HOLDS(total, {}, {inertia}, 1e-4);
  });
}

TEST_P(Programs, AdamStepIsOneKernelWhicheverResultIsRead) {
  const Input weight(64, 1);
  const Input gradient(64, 2);
  with_both_locals([&](Locals& name) {
    Tensor w = weight.tensor;
    Tensor m = counting(64) * 0;
    Tensor v = counting(64) * 0;
    eval(m, v);
    const Stats cost = cost_of([&] {
      for (int step = 1; step <= 5; ++step) {
        m = 0.9 * m + 0.1 * gradient.tensor;
        v = 0.999 * v + 0.001 * gradient.tensor * gradient.tensor;
        const Tensor scale = name(sqrt(v / (1 - std::pow(0.999, step))) + 1e-8);
        w -= 0.01 * (m / (1 - std::pow(0.9, step))) / scale;
        eval(w);
      }
    });
    EXPECT_EQ(cost.launches, 5);
    EXPECT_LE(cost.compiles, 2);
    // Under a constant gradient each corrected step has the length of the rate.
    EXPECT_HOLDS(w, 64, tabulate(64, [&](std::int64_t i) { return weight[i] - 0.05; }), 1e-5);
  });
}

TEST_P(Programs, MandelbrotIsOneKernel) {
  const Tensor re = array({0.0F, -1.0F, 0.5F, 1.0F, 3.0F});
  const Tensor im = array({0.0F, 0.0F, 0.0F, 0.0F, 0.0F});
  with_both_locals([&](Locals& name) {
    Tensor x = re;
    Tensor y = im;
    Tensor count = zeros_like(re);
    for (int step = 0; step < 24; ++step) {
      const Tensor inside = name(x * x + y * y < 4.0);
      std::tie(x, y) =
          std::pair(where(inside, x * x - y * y + re, x), where(inside, 2.0 * x * y + im, y));
      count = where(inside, count + 1.0, count);
    }
    EXPECT_EQ(cost_of([&] { eval(count); }).launches, 1);
    EXPECT_HOLDS(count, 5, {24, 24, 4, 1, 0});
  });
}

TEST_P(Programs, AHeatStencilStoresOneArrayAStep) {
  with_both_locals([&](Locals& name) {
    Tensor u = counting({40, 40});
    const Slice in = slice(1, -1);
    const Stats cost = cost_of([&] {
      for (int step = 0; step < 8; ++step) {
        const Tensor centre = name(u(in, in));
        const Tensor around = name(u(slice(2, _), in) + u(slice(_, -2), in) + u(in, slice(2, _)) +
                                   u(in, slice(_, -2)));
        u = centre + 0.25 * (around - 4 * centre);
      }
      eval(u);
    });
    EXPECT_EQ(cost.launches, 8);
    EXPECT_LE(cost.compiles, device().is_cpu() ? 1 : 2);  // Rows of whole packs, and not.
    EXPECT_EQ(cost.bytes_allocated,
              total_of(8, [](std::int64_t k) { return 4 * std::pow(38 - 2 * k, 2); }));
    EXPECT_HOLDS(u(0, slice(0, 3)), 3, {328, 329, 330});  // A plane does not diffuse.
  });
}

TEST_P(Programs, TwoFieldsOnATorusShareOneKernelAStep) {
  const auto around = [](const Tensor& a) {
    return roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1);
  };
  with_both_locals([&](Locals& name) {
    Tensor u = counting({8, 8});
    Tensor v = counting({8, 8});
    const Stats cost = cost_of([&] {
      for (int step = 0; step < 6; ++step) {
        const Tensor flow = name(0.25 * (u - 2 * v));
        const Tensor next = around(u) / 4 - flow;
        v = around(v) / 4 + flow;
        u = next;
      }
      eval(u, v);
    });
    EXPECT_EQ(cost.launches, 6);
    EXPECT_HOLDS(sum(u + v), {}, {63 * 64}, 1e-5);  // Both terms conserve the total.
  });
}

struct Lorenz {
  void step(Locals& name) {
    const Tensor dx = name(10.0 * (y - x));
    const Tensor dy = name(x * (10.0 - z) - y);
    const Tensor dz = name(x * y - 2.0 * z);
    x = x + 0.002 * dx;
    y = y + 0.002 * dy;
    z = z + 0.002 * dz;
  }

  Tensor x = Input(16, 1).tensor;
  Tensor y = Input(16, 2).tensor;
  Tensor z = Input(16, 3).tensor;
};

TEST_P(Programs, FiftyLorenzStepsAreTwoKernels) {
  with_both_locals([&](Locals& name) {
    Lorenz state;
    for (int step = 0; step < 50; ++step) state.step(name);
    EXPECT_EQ(cost_of([&] { eval(state.x, state.y, state.z); }).launches, 2);
  });
}

TEST_P(Programs, TenThousandLorenzStepsRepeatTheirKernels) {
  for (const int read_every : {100, 10000}) {
    with_both_locals([&](Locals& name) {
      Lorenz state;
      const Stats cost = cost_of([&] {
        for (int step = 1; step <= 10000; ++step) {
          state.step(name);
          if (step % read_every == 0) eval(state.x);
        }
      });
      EXPECT_LE(cost.launches, 330) << read_every;
      EXPECT_LE(cost.compiles, 4) << read_every;
      EXPECT_TRUE(holds_only(state.z, 9, 1e-2));  // With these parameters it settles at rho - 1.
    });
  }
}

TEST_P(Programs, ConjugateGradientsRepeatTheirKernels) {
  constexpr int n = 400;
  const Input b(n, 1);
  const auto apply = [](const Tensor& p) { return 2.001 * p - roll(p, 1) - roll(p, -1); };
  with_both_locals([&](Locals& name) {
    Tensor x = counting(n) * 0;
    Tensor r = b.tensor;
    Tensor p = r;
    Tensor squared = sum(r * r);
    double residual = 0;
    const Stats cost = cost_of([&] {
      for (int step = 0; step < 100; ++step) {
        const Tensor product = name(apply(p));
        const Tensor alpha = name(squared / sum(p * product));
        x += alpha * p;
        r -= alpha * product;
        const Tensor next = name(sum(r * r));
        residual = next.item<double>();
        p = r + next / squared * p;
        squared = next;
      }
    });
    EXPECT_LE(cost.launches, 320);
    EXPECT_LE(cost.compiles, 8);
    EXPECT_LT(residual, 1);
    EXPECT_HOLDS(sum(square(apply(x) - b.tensor)), {}, {residual}, 2e-2);
  });
}

TEST_P(Programs, VectorsOfThreeAreNormalisedAndShadedInOneKernel) {
  constexpr int n = 1500;
  const Input normal({n, 3}, 1);
  const auto length = [&](std::int64_t i) {
    return std::hypot(normal[3 * i], normal[3 * i + 1], normal[3 * i + 2]);
  };
  with_both_locals([&](Locals& name) {
    const Tensor unit = normal.tensor / name(sqrt(sum(square(normal.tensor), 1, keepdims)));
    const Tensor brightest = max(unit, 1);
    EXPECT_EQ(cost_of([&] { eval(unit, brightest); }).launches, 1);
    EXPECT_HOLDS(unit, {n, 3},
                 tabulate(3 * n, [&](std::int64_t i) { return normal[i] / length(i / 3); }), 1e-6);
    EXPECT_HOLDS(brightest, n,
                 tabulate(n,
                          [&](std::int64_t i) {
                            return std::max({normal[3 * i], normal[3 * i + 1], normal[3 * i + 2]}) /
                                   length(i);
                          }),
                 1e-6);
  });
}

TEST_P(Programs, AStackOfComponentsIsOneKernel) {
  constexpr int n = 5000;
  const Tensor t = counting(n);
  Tensor points;
  const Stats cost = cost_of([&] {
    const Tensor radius = sqrt(t);
    points = stack({radius * 2, -radius, full(n, 7, {.dtype = int8})}, -1);
  });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.bytes_allocated, 3 * 4 * n);
  EXPECT_HOLDS(
      points, {n, 3},
      tabulate(3 * n,
               [](std::int64_t i) {
                 const double radius = std::sqrt(std::floor(static_cast<double>(i) / 3));
                 return std::array{2 * radius, -radius, 7.0}.at(static_cast<std::size_t>(i % 3));
               }),
      1e-4);
}

// The sums of these tables are exact in float32, in whatever order a device adds.
TEST_P(Programs, ColumnStatisticsShareOnePass) {
  const Tensor table = counting({2048, 5});
  const Tensor centre = mean(table, 0);
  const Tensor range = max(table, 0) - min(table, 0);
  EXPECT_EQ(kernels_for(centre, range), 1);
  EXPECT_HOLDS(centre, 5, {5117.5, 5118.5, 5119.5, 5120.5, 5121.5}, 1e-6);
  EXPECT_TRUE(holds_only(range, 10235));
}

TEST_P(Programs, AReductionOfStoredDataJoinsAnotherAndLeavesAMapAlone) {
  const Tensor table = counting({2048, 5});
  eval(table);
  const Tensor centred = table - mean(table, 0);
  const Tensor top = max(table, 0);
  const std::string plans = explain(centred, top);
  EXPECT_LT(plans.find("reduce max"), plans.find("kernel 2 of 2")) << plans;
  EXPECT_EQ(kernels_for(centred, top), 2);
  EXPECT_HOLDS(top, 5, {10235, 10236, 10237, 10238, 10239});
  EXPECT_HOLDS(centred(0), 5, {-5117.5, -5117.5, -5117.5, -5117.5, -5117.5}, 1e-6);
}

TEST_P(Programs, AnArrayMeetsItsTransposeInOneKernel) {
  const Input a({70, 70}, 1);
  const Tensor scaled = a.tensor * 2;
  const Tensor symmetric = scaled + permute_dims(scaled);
  EXPECT_EQ(cost_of([&] { eval(symmetric); }).launches, 1);
  EXPECT_HOLDS(symmetric, {70, 70},
               tabulate(4900, [&](std::int64_t i) { return 2 * (a[i] + a[i % 70 * 70 + i / 70]); }),
               1e-6);
}

}  // namespace
}  // namespace trine::test
