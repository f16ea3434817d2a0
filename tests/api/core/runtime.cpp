// Devices, memory, counters and the switches in the environment.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Runtime);

TEST(Devices, Names) {
  EXPECT_EQ(Device("cpu"), Device());
  EXPECT_EQ(to_string(Device("cuda")), "cuda:0");
  EXPECT_EQ(Device("webgpu:3").index(), 3);
  EXPECT_EQ(Device("webgpu:3").kind(), "webgpu");
  for (const char* bad : {"", "gpu", "cuda:", "cuda:-1", "cuda:x", "cuda:99999999999", "CPU "}) {
    EXPECT_FAILS(ValueError, "", Device(bad)) << bad;
  }
}

TEST_P(Runtime, TheDeviceIsListedAndDescribed) {
  const std::vector<Device> found = devices();
  EXPECT_TRUE(found.at(0).is_cpu());
  EXPECT_EQ(std::ranges::count(found, device()), 1);
  EXPECT_EQ(std::ranges::count(found, best_device()), 1);
  EXPECT_NE(properties(device()).name, "");
  EXPECT_TRUE(supports(device(), float8_e4m3));
  const Device missing(std::string(device().kind()) + ":99");
  EXPECT_FAILS(DeviceError, "99", zeros(1, {.device = missing}));
  EXPECT_FAILS(DeviceError, "99", zeros(0).to(missing));
  EXPECT_FAILS(DeviceError, "99", set_default_device(missing));
}

TEST_P(Runtime, MixedDevicesAreRefusedAndTransfersCounted) {
  Tensor here = counting({2, 2});
  const Tensor host = here.to(Device());
  const Stats cost = cost_of([&] { (host.to(device()) + 1).to(Device()); });
  EXPECT_EQ(cost.transfers_from_host, device().is_cpu() ? 0 : 1);
  EXPECT_EQ(cost.transfers_to_host, device().is_cpu() ? 0 : 1);
  if (device().is_cpu()) return;
  EXPECT_FAILS(ValueError, "add: tensors are on different devices", here + host);
  EXPECT_FAILS(ValueError, "different devices", where(host > 0, here, 0));
  EXPECT_FAILS(ValueError, "different devices", matmul(here, host));
  EXPECT_FAILS(ValueError, "different devices", take(here, host.astype(int32)));
  EXPECT_FAILS(ValueError, "different devices", masked_select(here, host > 0));
  EXPECT_FAILS(ValueError, "different devices", here.at(0) = host(0));
  EXPECT_FAILS(ValueError, "different devices", here += host);
}

TEST_P(Runtime, FreedMemoryIsCachedUntilReleased) {
  constexpr std::size_t bytes = 1 << 20;
  release_cached_memory();
  reset_peak_memory(device());
  const MemoryStats start = memory_stats(device());
  EXPECT_EQ(start.bytes_cached, 0U);
  {
    const Tensor x = empty(bytes, {.dtype = uint8});
    EXPECT_EQ(memory_stats(device()).bytes_in_use, start.bytes_in_use + bytes);
  }
  EXPECT_EQ(memory_stats(device()).bytes_in_use, start.bytes_in_use);
  EXPECT_EQ(memory_stats(device()).bytes_cached, bytes);
  EXPECT_EQ(memory_stats(device()).peak_bytes_in_use, start.bytes_in_use + bytes);
  release_cached_memory(device());
  EXPECT_EQ(memory_stats(device()).bytes_cached, 0U);
}

TEST_P(Runtime, PastTheLimitNothingIsLost) {
  const Tensor x = counting(1 << 18);
  const Tensor y = x + 1;
  Tensor shared = x;
  set_memory_limit(device(), memory_stats(device()).bytes_in_use + 1000);
  EXPECT_FAILS(MemoryError, "set_memory_limit", eval(y));
  EXPECT_FAILS(MemoryError, "set_memory_limit", shared.at(0) = 5);
  EXPECT_HOLDS(x(7) * 2, {}, {14});
  set_memory_limit(device(), std::nullopt);
  EXPECT_HOLDS(y(-1), {}, {1 << 18});
  EXPECT_HOLDS(shared(slice(_, 2)), 2, {0, 1});
}

TEST(Settings, ThreadCount) {
  const int before = thread_count();
  set_thread_count(3);
  EXPECT_FAILS(ValueError, "0 is not from 1 to 1024", set_thread_count(0));
  EXPECT_EQ(thread_count(), 3);
  set_thread_count(before);
}

// The environment is read once, so each case runs in a process of its own.
[[noreturn]] void report_with(const char* variable, const char* value) {
  setenv(variable, value, 1);
  try {
    std::fprintf(stderr, "fusion=%d vendor=%d threads=%d device=%s", int{fusion_enabled()},
                 int{vendor_routines_enabled()}, thread_count(),
                 to_string(ones(1).device()).c_str());
  } catch (const Error& error) {
    std::fprintf(stderr, "error: %s", error.what());
  }
  std::exit(0);
}

void expect_report(const char* variable, const std::string& value, const std::string& pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(report_with(variable, value.c_str()), testing::ExitedWithCode(0), pattern);
}

TEST(Settings, ComeFromTheEnvironment) {
  expect_report("TRINE_FUSION", "off", "fusion=0");
  expect_report("TRINE_VENDOR", "off", "vendor=0");
  expect_report("TRINE_THREADS", "5", "threads=5");
  const std::string last = to_string(devices_under_test().back());
  expect_report("TRINE_DEVICE", last, "device=" + last);
  expect_report("TRINE_FUSION", "maybe", "error: .*TRINE_FUSION");
  expect_report("TRINE_THREADS", "-2", "error: .*TRINE_THREADS");
  expect_report("TRINE_DEVICE", "tpu", "error: .*tpu");
}

}  // namespace
}  // namespace trine::test
