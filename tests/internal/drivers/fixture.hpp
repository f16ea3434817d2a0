// Running a test on the back end of every GPU under test.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/registry.hpp"
#include "gpu/gpu_backend.hpp"
#include "support/devices.hpp"

namespace trine::detail {

inline std::vector<Device> gpus_under_test() {
  std::vector<Device> gpus = test::devices_under_test();
  std::erase_if(gpus, [](Device device) { return device.is_cpu(); });
  return gpus;
}

class DriverTest : public test::DeviceTest {
 protected:
  static gpu::GpuBackend& backend() { return dynamic_cast<gpu::GpuBackend&>(backend_of(device())); }
  static gpu::Driver& driver() { return backend().driver(); }
};

template <class T>
BufferView upload(Backend& backend, const std::vector<T>& values, const Shape& shape) {
  BufferView view = backend.allocate(dtype_of<T>, shape);
  backend.upload(*view.storage, values.data(), values.size() * sizeof(T));
  return view;
}

/// The elements of a contiguous view.
template <class T>
std::vector<T> download(Backend& backend, const BufferView& view) {
  std::vector<T> values(static_cast<std::size_t>(view.size()));
  backend.download(*view.storage, static_cast<std::size_t>(view.offset) * sizeof(T), values.data(),
                   values.size() * sizeof(T));
  return values;
}

/// Words in which every bit varies, and which depend on the seed.
inline std::vector<std::uint32_t> scrambled_words(std::int64_t count, std::uint32_t seed) {
  std::vector<std::uint32_t> words(static_cast<std::size_t>(count));
  for (std::uint32_t& word : words) {
    seed = seed * 1664525U + 1013904223U;
    word = seed ^ (seed >> 15U);
  }
  return words;
}

/// Sets an environment variable for its life.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

/// The message of the ErrorType that `action` throws, or "nothing was thrown".
template <class ErrorType, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const ErrorType& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace trine::detail

#define TRINE_DRIVER_SUITE(Suite)                       \
  class Suite : public DriverTest {};                   \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite); \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(gpus_under_test()), test::device_label)
