#include "support/checks.hpp"

#include <cmath>
#include <numeric>

namespace trine::test {

void CoreTest::SetUp() {
  default_device_ = default_device();
  fusion_ = fusion_enabled();
  set_default_device(device());
  set_fusion_enabled(true);
}

void CoreTest::TearDown() {
  set_default_device(default_device_);
  set_fusion_enabled(fusion_);
  set_memory_limit(device(), std::nullopt);
}

DType CoreTest::native(DType dtype) {
  if (supports(device(), dtype)) return dtype;
  if (is_integer(dtype)) return dtype == int64 ? int32 : uint32;
  return dtype == float64 ? float32 : complex64;
}

testing::AssertionResult holds(const Tensor& x, const Shape& shape,
                               const std::vector<double>& values, double tolerance) {
  if (x.shape() != shape) {
    return testing::AssertionFailure() << "the shape is " << x.shape() << ", not " << shape;
  }
  const std::vector<double> found = x.to_vector<double>();
  if (found.size() != values.size()) {
    return testing::AssertionFailure() << values.size() << " values do not fill " << shape;
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool matches = std::isnan(values[i])
                             ? std::isnan(found[i])
                             : found[i] == values[i] || std::abs(found[i] - values[i]) <= tolerance;
    if (!matches) {
      return testing::AssertionFailure()
             << "element " << i << " of " << shape << " is " << found[i] << ", not " << values[i];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult holds_only(const Tensor& x, double value, double tolerance) {
  return holds(x, x.shape(), std::vector(static_cast<std::size_t>(x.size()), value), tolerance);
}

testing::AssertionResult fails(bool (*has_type)(const Error&), std::string_view text,
                               const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const bool has_text = std::string_view(error.what()).find(text) != std::string_view::npos;
    if (has_type(error) && has_text) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << (has_text ? "wrong type: " : "wrong message: ") << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Tensor counting(const Shape& shape, DType dtype) {
  std::vector<std::int32_t> values(static_cast<std::size_t>(
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies())));
  std::iota(values.begin(), values.end(), 0);
  return array(values, shape, {.dtype = dtype});
}

Stats cost_of(const std::function<void()>& action) {
  const Stats before = stats();
  action();
  return stats() - before;
}

}  // namespace trine::test
