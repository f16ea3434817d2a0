// Each family of kernels keeps the simulator's rules, at sizes that leave threads idle, and gives
// what the CPU does.
#include <gtest/gtest.h>

#include <functional>

#include "internal/simulator/simulated.hpp"
#include "support/devices.hpp"
#include "trine/trine.hpp"

namespace trine::test {
namespace {

class Simulation : public DeviceTest {
 protected:
  Tensor normal(const Shape& shape, DType dtype = float32) {
    const auto draw = [&] { return random_.standard_normal(shape, {float32, Device()}); };
    return is_complex(dtype) ? make_complex(draw(), draw()).astype(dtype) : draw().astype(dtype);
  }

  Tensor below(int end, const Shape& shape) {
    return random_.integers(0, end, shape, {int32, Device()});
  }

  // The error is relative to the largest result.
  static void check(const Tensor& x, const std::function<Tensor(const Tensor&)>& function,
                    double tolerance = 1e-4) {
    SCOPED_TRACE(testing::Message() << x.dtype() << ' ' << x.shape());
    if (!supports(device(), x.dtype())) return;
    const Tensor expected = function(x).astype(complex128);
    const Tensor found = function(x.to(device())).to(Device()).astype(complex128);
    ASSERT_EQ(found.shape(), expected.shape());
    EXPECT_LE(max(abs(found - expected)).item<double>(),
              tolerance * max(abs(expected)).item<double>());
  }

 private:
  Generator random_{0};
};

TRINE_SUITE(Simulated, Simulation, simulated_devices());

Tensor beside(const Tensor& y, const Tensor& x) { return y.to(x.device()); }

// Positive definite, and far from singular.
Tensor definite(const Tensor& a) {
  return matmul(a, conj(matrix_transpose(a))) + a.shape(-1) * eye(a.shape(-1), {.dtype = float32});
}

TEST_P(Simulated, MapsAndReductions) {
  for (const DType dtype : {float32, float16, complex128}) {
    const Tensor x = normal({67, 67}, dtype);
    check(x, [](const Tensor& a) { return a + matrix_transpose(a); });
    check(x, [](const Tensor& a) { return sum(a * matrix_transpose(a), 1); }, 1e-3);
    check(x, [](const Tensor& a) {
      return a(slice(2, _), slice(1, _)) - a(slice(_, -2), slice(_, -1));
    });
  }
  for (const Shape& shape : {Shape{3, 700}, Shape{300, 5}, Shape{1, 9001}}) {
    for (const int axis : {0, 1}) {
      check(normal(shape), [&](const Tensor& a) { return argmax(a, axis); }, 0);
      check(normal(shape), [&](const Tensor& a) { return a - mean(a, axis, keepdims) + 1; });
    }
  }
  check(normal(301), [](const Tensor& a) { return stack({a, a + 1, a * a}, -1); });
}

// Each part fits a binding, the whole does not, and a part ends in the middle of a pack.
TEST_P(Simulated, JoiningBeyondOneBinding) {
  check(normal(140'001), [](const Tensor& a) { return concat({a * a, a + 1}); });
}

TEST_P(Simulated, Scans) {
  for (const Shape& shape : {Shape{3, 2500}, Shape{3, 1001}, Shape{300, 3}, Shape{1, 9001}}) {
    for (const int axis : {0, 1}) {
      check(normal(shape), [&](const Tensor& a) { return cumulative_sum(a, axis); });
    }
  }
  check(normal(999, complex128), [](const Tensor& a) { return cumulative_sum(a); });
  for (const DType dtype : {float32, float16}) {
    check(normal(4500, dtype), [](const Tensor& a) { return masked_select(a, a > 0); }, 0);
  }
}

TEST_P(Simulated, Sorts) {
  for (const Shape& shape : {Shape{9, 37}, Shape{5, 300}, Shape{1, 4500}}) {
    check(normal(shape), [](const Tensor& a) { return argsort(a, -1, {.stable = true}); }, 0);
    check(normal(shape, float16), [](const Tensor& a) { return sort(a); }, 0);
  }
  check(normal(4500, float16), [](const Tensor& a) { return topk(a, 7).indices; }, 0);
}

TEST_P(Simulated, Scatters) {
  // Entries 2048 apart compete for a slot of an integer sum's shared totals.
  for (const int extent : {5, 5000}) {
    const Tensor places = below(extent, 2500);
    const auto add_up = [&](const Tensor& values) {
      return scatter_reduce(zeros(extent, {values.dtype(), values.device()}), 0,
                            beside(places, values), values, ScatterReduction::sum);
    };
    check(below(100, 2500), add_up, 0);
    check(normal(2500), add_up);
  }
  for (const int extent : {50, 5000}) {
    const Tensor places = below(extent, 200);
    check(normal(200, float16), [&](const Tensor& values) {
      Tensor target = zeros(extent, {float16, values.device()});
      put(target, beside(places, values), values);
      return target;
    });
  }
}

TEST_P(Simulated, Statistics) {
  for (const Shape& shape : {Shape{7, 4}, Shape{3, 300}, Shape{2, 2100}}) {
    check(normal(shape), [](const Tensor& a) { return median(a, 1); });
  }
  for (const int bins : {10, 5000}) {
    const Tensor edges = linspace(-3, 3, bins + 1).astype(float32);
    check(normal(3000), [&](const Tensor& a) { return histogram(a, beside(edges, a)).hist; }, 0);
  }
  check(normal({70, 19}), [](const Tensor& a) { return pdist(a, Metric::cityblock); });
}

TEST_P(Simulated, Products) {
  for (const Shape& sizes : {Shape{70, 37, 41}, Shape{9, 21, 130}, Shape{20, 530, 20}}) {
    for (const DType dtype : {float32, complex128}) {
      const Tensor b = normal({sizes[1], sizes[2]}, dtype);
      check(normal({sizes[0], sizes[1]}, dtype),
            [&](const Tensor& a) { return matmul(a, beside(b, a)); });
    }
  }
  const Tensor keys = normal({2, 300, 24});
  check(normal({2, 1, 24}), [&](const Tensor& query) {
    return nn::scaled_dot_product_attention(query, beside(keys, query), beside(keys, query));
  });
}

TEST_P(Simulated, Convolutions) {
  for (const auto& [filters, channels, side] : {std::array{20, 3, 9}, {2, 3, 9}, {2, 60, 3}}) {
    const Tensor weight = normal({filters, channels, 3, 3});
    check(normal({2, channels, side, side}), [&](const Tensor& image) {
      return nn::conv2d(image, beside(weight, image), {}, {.padding = 1});
    });
  }
}

TEST_P(Simulated, FourierTransforms) {
  for (const int length : {16, 512, 66, 131, 8192}) {
    const Shape shape{length < 1000 ? 3 : 1, length};
    check(normal(shape, complex64), [](const Tensor& a) { return fft::fft(a); });
  }
  for (const int length : {64, 30}) {
    check(normal({3, length}), [](const Tensor& a) { return fft::rfft2(a); });
    check(normal({3, length}), [](const Tensor& a) { return fft::irfft(fft::rfft(a)); });
  }
}

TEST_P(Simulated, Eliminations) {
  for (const Shape& shape : {Shape{3, 5, 5}, Shape{37, 37}}) {
    const Tensor a = normal(shape);
    check(a, [](const Tensor& x) { return linalg::lu_factor(x).lu; });
    check(definite(a), [](const Tensor& x) { return linalg::cholesky(x); });
    check(definite(a), [](const Tensor& x) { return linalg::inv(x); });
  }
}

TEST_P(Simulated, Reflections) {
  for (const Shape& shape : {Shape{3, 7, 5}, Shape{41, 35}}) {
    check(normal(shape), [](const Tensor& x) { return linalg::qr(x).q; });
  }
}

// The lanes of a crew do not divide these orders. The last takes several blocks of columns.
TEST_P(Simulated, Rotations) {
  for (const Shape& shape : {Shape{2, 5, 5}, Shape{11, 11}}) {
    check(normal(shape), [](const Tensor& x) { return linalg::eigvalsh(x); });
    check(normal(shape), [](const Tensor& x) {
      const linalg::SvdResult parts = linalg::svd(x);
      return matmul(parts.u * expand_dims(parts.s, -2), parts.vh);
    });
  }
  check(normal({33, 33}), [](const Tensor& x) { return linalg::svdvals(x); });
}

TEST_P(Simulated, SparseMatrices) {
  const Tensor places = below(150, {2, 2000});
  const sparse::Matrix a =
      sparse::coo_array(normal(2000), places(0), places(1), {150, 150}).tocsr();
  for (const int width : {1, 9}) {
    check(normal({150, width}), [&](const Tensor& x) { return matmul(a.to(x.device()), x); });
  }
  check(normal(1), [&](const Tensor& x) {
    const sparse::Matrix b = a.to(x.device());
    return matmul(b, b).toarray();
  });
  const sparse::Matrix small = a / 10;
  check(normal({150, 2}), [&](const Tensor& x) {
    return spsolve_triangular(small.to(x.device()), x, {.unit_diagonal = true});
  });
}

}  // namespace
}  // namespace trine::test
