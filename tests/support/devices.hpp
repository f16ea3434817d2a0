// Running a test on every device under test.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "trine/device.hpp"

namespace trine::test {

/// The devices named in TRINE_TEST_DEVICES, such as "cpu,webgpu", or else all that are found. A
/// named device that is missing fails its tests.
std::vector<Device> devices_under_test();

/// Such as "webgpu_0".
std::string device_label(const testing::TestParamInfo<Device>& info);

class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  static Device device() { return GetParam(); }
  /// The dtypes that the device holds.
  static std::vector<DType> dtypes();
};

}  // namespace trine::test

/// Declares a suite whose TEST_P tests run once on each of the devices.
#define TRINE_SUITE(Suite, Fixture, devices) \
  class Suite : public Fixture {};           \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(devices), trine::test::device_label)

/// Declares a suite of DeviceTest that runs on each device under test.
#define TRINE_DEVICE_SUITE(Suite) \
  TRINE_SUITE(Suite, trine::test::DeviceTest, trine::test::devices_under_test())
