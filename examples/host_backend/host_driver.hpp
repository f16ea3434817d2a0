// A whole back end, for the host's own processor: the system's C++ compiler builds each kernel, and
// host threads stand in for a group's. It is meant to be read, and is far slower than "cpu".
#pragma once

#include <trine/extension.hpp>

class HostDriver : public trine::extension::Driver {
 public:
  /// Throws DeviceError if there is no compiler: CXX, or else c++.
  HostDriver();

  trine::DeviceProperties properties() const override;
  trine::extension::Capabilities capabilities() const override;

  void* allocate(std::size_t bytes) override;
  void release(void* block, std::size_t bytes) noexcept override;

  void write(const trine::extension::Buffer& destination, const void* source) override;
  void read(const trine::extension::Buffer& source, void* destination) override;
  void synchronize() override {}  // Each launch runs at once.

  std::unique_ptr<trine::extension::Kernel> compile(
      const trine::extension::KernelSource& source) override;
};
