// Checking tensors against written-out values, and errors against their type and message.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "support/devices.hpp"
#include "trine/trine.hpp"

namespace trine::test {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Runs with its device as the default one and with fusion on, and puts the settings back after.
class CoreTest : public DeviceTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// The dtype that stands in for a 64-bit default on this device.
  static DType native(DType dtype);
  static bool has_64_bits() { return supports(device(), float64) && supports(device(), int64); }

 private:
  Device default_device_;
  bool fusion_ = true;
};

/// Whether x has the shape and, within the tolerance, the values. NaN matches NaN.
testing::AssertionResult holds(const Tensor& x, const Shape& shape,
                               const std::vector<double>& values, double tolerance = 0);
/// Whether every element of x is the value.
testing::AssertionResult holds_only(const Tensor& x, double value, double tolerance = 0);

/// Whether `action` throws an error that passes `has_type` and whose message contains `text`.
testing::AssertionResult fails(bool (*has_type)(const Error&), std::string_view text,
                               const std::function<void()>& action);
template <class ErrorType>
bool is_a(const Error& error) {
  return dynamic_cast<const ErrorType*>(&error) != nullptr;
}

/// 0, 1, 2, ... in row-major order, uploaded and not computed.
Tensor counting(const Shape& shape, DType dtype = float32);

/// What the action adds to stats().
Stats cost_of(const std::function<void()>& action);

}  // namespace trine::test

#define EXPECT_HOLDS(...) EXPECT_TRUE(trine::test::holds(__VA_ARGS__))
#define EXPECT_FAILS(ErrorType, text, ...) \
  EXPECT_TRUE(trine::test::fails(trine::test::is_a<ErrorType>, text, [&] { (void)(__VA_ARGS__); }))

/// Declares a suite of CoreTest that runs on each device under test.
#define TRINE_CORE_SUITE(Suite) \
  TRINE_SUITE(Suite, trine::test::CoreTest, trine::test::devices_under_test())
