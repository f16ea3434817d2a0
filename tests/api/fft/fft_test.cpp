// Fourier transforms against direct sums in long double. tests/python/test_fft.py has the long
// ones.
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "support/checks.hpp"
#include "support/gradients.hpp"
#include "support/thread_count.hpp"

namespace trine::test {
namespace {

using Exact = std::complex<long double>;
using Line = std::vector<std::complex<double>>;

TRINE_CORE_SUITE(Fourier);

bool is_emulated(Device device) { return device.kind() != "cpu" && !properties(device).is_gpu; }

// Small integers, so that their small multiples are exact in any dtype.
Line noise(std::int64_t length) {
  Line line;
  std::uint32_t state = 12345;
  const auto next = [&] {
    return static_cast<int>((state = state * 1664525 + 1013904223) >> 22U) - 500;
  };
  while (std::ssize(line) < length) {
    const int real_part = next();
    line.emplace_back(real_part, next());
  }
  return line;
}

// The transforms of a line, and of its real parts.
struct Spectra {
  explicit Spectra(const Line& line) {
    const std::size_t n = line.size();
    std::vector<long double> table;
    for (std::size_t j = 0; j < n; ++j) {
      const Exact root = std::polar(1.0L, -2 * std::numbers::pi_v<long double> * j / n);
      table.insert(table.end(), {root.real(), root.imag(), line[j].real(), line[j].imag()});
    }
    whole.resize(n);
    const long double* const rows = table.data();  // Unoptimised containers would take seconds.
    for (std::size_t k = 0; 2 * k <= n; ++k) {
      long double a = 0, b = 0, c = 0, d = 0;  // NOLINT(readability-isolate-declaration)
      for (std::size_t j = 0, power = 0; j < n; ++j, power += power + k < n ? k : k - n) {
        a += rows[4 * j + 2] * rows[4 * power];
        b += rows[4 * j + 2] * rows[4 * power + 1];
        c += rows[4 * j + 3] * rows[4 * power];
        d += rows[4 * j + 3] * rows[4 * power + 1];
      }
      half.emplace_back(Exact(a, b));
      whole[k] = Exact(a - d, c + b);
      whole[(n - k) % n] = Exact(a + d, c - b);
    }
  }

  Line whole;
  Line half;
};

// Multiples of a line, which tell the lines apart, along an axis of a matrix on the CPU.
struct Batch {
  Tensor of(const Line& line) const {
    const TensorOptions host{float64, "cpu"};
    const Tensor rows = expand_dims(arange(1, count + 1, host), 1) * array(line, {.device = "cpu"});
    return contiguous(moveaxis(rows, 1, axis));
  }

  std::int64_t count;
  std::int64_t axis;
};

testing::AssertionResult is_accurate(const Tensor& got, const Tensor& wanted, std::int64_t length) {
  if (got.shape() != wanted.shape()) return testing::AssertionFailure() << "shape " << got.shape();
  const bool is_single = got.dtype() == float32 || got.dtype() == complex64;
  const double bound = (is_single ? 0x1p-23 : 0x1p-52) * (1.5 + 0.4 * std::log2(length));
  const double error =
      std::sqrt((sum(square(abs(got.to("cpu") - wanted))) / sum(square(abs(wanted)))).item());
  if (error <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure() << got.dtype() << ' ' << got.shape() << " of length " << length
                                     << " is off by " << error << ", past " << bound;
}

void check_length(std::int64_t n, const std::vector<DType>& dtypes) {
  const Line line = noise(n);
  const Spectra spectra(line);
  for (const Batch batch : {Batch{1, 1}, Batch{9, 1}, Batch{10, 0}}) {
    const Tensor x = batch.of(line);
    const Tensor whole = batch.of(spectra.whole);
    const Tensor half = batch.of(spectra.half);
    const fft::FftOptions options{.n = n, .axis = batch.axis};
    for (const DType dtype : dtypes) {
      const auto given = [&](const Tensor& z) { return z.astype(dtype).to(default_device()); };
      const Tensor reals = real(x.astype(dtype)).to(default_device());
      ASSERT_TRUE(is_accurate(fft::fft(given(x), options), whole, n));
      ASSERT_TRUE(is_accurate(fft::ifft(given(whole), options), x, n));
      ASSERT_TRUE(is_accurate(fft::rfft(reals, options), half, n));
      ASSERT_TRUE(is_accurate(fft::irfft(given(half), options), real(x), n));
    }
  }
}

void check_lengths(int first, int last, bool has_64_bits) {
  if (is_emulated(default_device())) {
    // One length for each kernel and radix, as each takes long to compile.
    for (const int n : {1, 2, 3, 14, 32, 120, 121, 127, 131, 262, 511}) {
      if (n >= first && n <= last) check_length(n, {complex64});
    }
    return;
  }
  std::vector dtypes{complex64};
  if (has_64_bits) dtypes.push_back(complex128);
  for (int n = first; n <= last && !testing::Test::HasFailure(); ++n) check_length(n, dtypes);
}

// In parts, which can run side by side under a sanitizer.
TEST_P(Fourier, EveryLengthTo128) { check_lengths(1, 128, has_64_bits()); }
TEST_P(Fourier, EveryLengthFrom129To256) { check_lengths(129, 256, has_64_bits()); }
TEST_P(Fourier, EveryLengthFrom257To384) { check_lengths(257, 384, has_64_bits()); }
TEST_P(Fourier, EveryLengthFrom385To512) { check_lengths(385, 512, has_64_bits()); }

TEST_P(Fourier, DoublePrecisionWhereThereIsAny) {
  const Line line = noise(3 * 5 * 7 * 8 * 2);
  const Tensor x = array(line, {native(complex128)});
  EXPECT_TRUE(is_accurate(fft::fft(x), array(Spectra(line).whole, {.device = "cpu"}), x.size()));
}

TEST_P(Fourier, NormsAndLengths) {
  const Tensor x = array({1, 2, 3, 4}, {float32});
  EXPECT_HOLDS(real(fft::fft(x)), {4}, {10, -2, -2, -2}, 1e-6);
  EXPECT_HOLDS(real(fft::fft(x, {.norm = fft::Norm::ortho})), {4}, {5, -1, -1, -1}, 1e-6);
  EXPECT_HOLDS(real(fft::ifft(x, {.n = 2, .norm = fft::Norm::forward})), {2}, {3, -1}, 1e-6);
  EXPECT_HOLDS(imag(fft::ihfft(x)), {3}, {0, -0.5, 0}, 1e-6);
  EXPECT_HOLDS(fft::hfft(x(slice(0, 3))), {4}, {8, -2, 0, -2}, 1e-6);
  EXPECT_HOLDS(real(fft::fft2(reshape(x, {2, 2}))), {2, 2}, {10, -2, -4, 0}, 1e-6);
  EXPECT_EQ(fft::rfftn(reshape(x, {2, 1, 2}), {.s = {3, 6}}).shape(), Shape({2, 3, 4}));
  EXPECT_EQ(fft::irfft2(zeros({0, 3, 3}, {float16})).shape(), Shape({0, 3, 4}));
  EXPECT_HOLDS(fft::fftshift(fft::fftfreq(5, 0.1)), {5}, {-4, -2, 0, 2, 4}, 1e-6);
}

TEST_P(Fourier, RefusesBadArguments) {
  const Tensor x = ones({2, 1});
  EXPECT_FAILS(ValueError, "fft: the length is -1", fft::fft(x, {.n = -1}));
  EXPECT_FAILS(ValueError, "irfft: the length is 0", fft::irfft(x));
  EXPECT_FAILS(ValueError, "ifftn: the length is 0", fft::ifftn(ones({0, 2})));
  EXPECT_FAILS(ValueError, "fft2: ", fft::fft2(ones(3)));
  EXPECT_FAILS(ValueError, "fftn: ", fft::fftn(x, {.axes = {0, -2}}));
  EXPECT_FAILS(ValueError, "each needs one length", fft::fft2(x, {.s = {4}}));
  EXPECT_FAILS(ValueError, "at least one axis", fft::rfftn(ones({})));
  EXPECT_FAILS(TypeError, "rfft: the input must be real", fft::rfft(x.astype(complex64)));
  EXPECT_FAILS(ValueError, "fftfreq: n must", fft::fftfreq(0));
  EXPECT_FAILS(TypeError, "real float", fft::rfftfreq(4, 1, {int32}));
  EXPECT_FAILS(ValueError, "no coefficients", polynomial::polyval(1, ones(0)));
  EXPECT_FAILS(ValueError, "polymul: ", polynomial::polymul(ones({2, 3}), ones({2, 4})));
  EXPECT_FAILS(ValueError, "need an axis", polynomial::polyfromroots(ones({})));
}

TEST_P(Fourier, ATransposedViewIsNotCopied) {
  const Tensor x = counting({3, 6}).astype(complex64);
  eval(x);
  Tensor y;
  const Stats cost = cost_of([&] { eval(y = fft::fft(matrix_transpose(x), {.axis = 0})); });
  EXPECT_EQ(cost.launches, cost_of([&] { eval(fft::fft(x)); }).launches);
  EXPECT_HOLDS(real(y(0)), {3}, {15, 51, 87}, 1e-5);
}

TEST_P(Fourier, ANanStaysInItsLine) {
  Tensor x = ones({3, 15}, {float32});
  x.at(1, 4) = not_a_number;
  const Tensor y = fft::irfft(fft::rfft(x), {.n = 15});
  EXPECT_TRUE(holds_only(y(slice(0, 3, 2)), 1, 1e-6));
  EXPECT_TRUE(any(isnan(y(1))).item<bool>());
}

TEST_P(Fourier, Derivatives) {
  const Tensor a = sample({3, 4});
  const Tensor z = complex_sample({2, 3});
  EXPECT_DERIVATIVES(({z}), fft::ifft2(x[0], {.norm = fft::Norm::ortho}));
  EXPECT_DERIVATIVES(({a}), fft::rfft2(x[0]));
  EXPECT_DERIVATIVES(({z}), fft::irfft2(x[0]));
  if (is_emulated(device())) return;  // The rest add only elementwise kernels.
  EXPECT_DERIVATIVES(({a}), fft::fft(matrix_transpose(x[0]), {.n = 5}));
  EXPECT_DERIVATIVES(({a}), fft::ihfftn(x[0], {.axes = {1, 0}}));
  EXPECT_DERIVATIVES(({z}), fft::hfft(x[0], {.n = 5, .axis = 0}));
  EXPECT_DERIVATIVES(({a}), fft::fftshift(x[0]));
  EXPECT_DERIVATIVES(({a, z}), polynomial::polyval(x[1], x[0]));
  EXPECT_DERIVATIVES(({a, sample({2, 4}, 1)}), polynomial::polymul(x[0], x[1]));
  EXPECT_DERIVATIVES(({complex_sample({7})}), polynomial::polyfromroots(x[0]));
}

// The tables of this length are made inside the capture, and leave the cache before the replay.
TEST_P(Fourier, Replays) {
  constexpr std::int64_t n = 2 * 139;
  const auto spectrum = capture([](const Tensor& x) { return fft::rfft(x); });
  const auto back = capture([](const Tensor& x) { return fft::irfft(x); });
  const Line line = noise(n);
  const Tensor x = real(array(line, {complex64, "cpu"}));
  const Tensor wanted = array(Spectra(line).half, {.device = "cpu"});
  for (int call = 1; call <= 3; ++call) {
    const Tensor y = spectrum((x * call).to(device()));
    EXPECT_TRUE(is_accurate(y, wanted * call, n));
    EXPECT_TRUE(is_accurate(back(y), x * call, n * n));
    for (int other = 1; call == 2 && other < 128; other += 2)
      fft::fft(ones(3 * other, {complex64}));
  }
}

TEST(FourierOnThreads, GivesTheSameBits) {
  for (const Shape& shape :
       {Shape{1, 100'000}, Shape{1, 20'011}, Shape{301, 222}, Shape{40, 9000}}) {
    const Tensor x = Generator(3).random(shape, {.dtype = float32, .device = "cpu"});
    const auto bits = [&](int threads) {
      const ThreadCount count(threads);
      return fft::irfft2(fft::rfft2(x)).bytes();
    };
    EXPECT_TRUE(bits(1) == bits(5)) << shape;
  }
}

TEST_P(Fourier, Polynomials) {
  const Tensor c = polynomial::polyfromroots(array({1, 2, -3}, {float32}));
  EXPECT_HOLDS(c, {4}, {6, -7, 0, 1});
  EXPECT_HOLDS(polynomial::polyval(array({0, 2, 3}, {float32}), c), {3}, {6, 0, 12});
  EXPECT_HOLDS(polynomial::polymul(array({1.0, inf}, {float32}), array({1, 2}, {float32})), {3},
               {1, inf, inf});
}

}  // namespace
}  // namespace trine::test
