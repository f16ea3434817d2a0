// A registered back end that asks for WGSL. trine's own WebGPU driver stands in for a user's.
#include <algorithm>
#include <deque>

#include "support/checks.hpp"
#include "trine/extension.hpp"
#include "webgpu/driver.hpp"

namespace trine::detail {

namespace {

namespace ext = extension;

class WgslKernel final : public ext::Kernel {
 public:
  WgslKernel(gpu::Driver& real, const ext::KernelSource& source) : real_(real) {
    gpu::Shader shader{source.name,
                       source.text,
                       source.group_size,
                       {},
                       static_cast<std::uint32_t>(source.argument_bytes)};
    for (const ext::Access access : source.buffers) {
      shader.bindings.push_back(access == ext::Access::read ? gpu::Access::read
                                                            : gpu::Access::read_write);
    }
    pipeline_ = real.compile(shader);
  }

  void launch(const ext::Launch& launch) override {
    std::deque<Storage> blocks;
    std::vector<gpu::Binding> bindings;
    for (const auto& [block, offset, bytes] : launch.buffers) {
      bindings.push_back({&blocks.emplace_back(block, offset + bytes), offset, bytes});
    }
    real_.dispatch(*pipeline_, bindings, launch.arguments, launch.groups);
  }

 private:
  gpu::Driver& real_;
  std::unique_ptr<gpu::Pipeline> pipeline_;
};

class WgslDriver final : public ext::Driver {
 public:
  explicit WgslDriver(int adapter)
      : real_(webgpu::open_driver(adapter, webgpu::Profile::baseline)) {}

  DeviceProperties properties() const override { return real_->properties(); }
  ext::Capabilities capabilities() const override { return {ext::KernelLanguage::wgsl}; }
  void* allocate(std::size_t bytes) override { return real_->acquire(bytes); }
  void release(void* block, std::size_t bytes) noexcept override { real_->release(block, bytes); }
  void write(const ext::Buffer& destination, const void* source) override {
    Storage block(destination.block, destination.bytes);
    real_->write(block, source, destination.bytes);
  }
  void read(const ext::Buffer& source, void* destination) override {
    real_->read(Storage(source.block, source.offset + source.bytes), source.offset, destination,
                source.bytes);
  }
  void synchronize() override { real_->wait(); }
  std::unique_ptr<ext::Kernel> compile(const ext::KernelSource& source) override {
    return std::make_unique<WgslKernel>(*real_, source);
  }

 private:
  std::unique_ptr<gpu::Driver> real_;
};

TEST(WgslBackend, ComputesAndReportsFaults) {
  const std::vector<Device> tested = test::devices_under_test();
  const auto found = std::ranges::find(tested, "webgpu", &Device::kind);
  if (found == tested.end()) GTEST_SKIP() << "a back end in WGSL is tested along with WebGPU";
  ext::register_backend("shaders", {[adapter = found->index()](int) {
                          return std::make_unique<WgslDriver>(adapter);
                        }});
  const Tensor x = test::counting({2, 2}).to("shaders");
  EXPECT_HOLDS(sum(matmul(x, x) + 1, 1), {2}, {7, 19}, 0);
  const Tensor at = array({1}, {.dtype = int32}).to("shaders");
  EXPECT_FAILS(IndexError, "shaders:0", take(x, at + 3).item());
  EXPECT_HOLDS(take(x, at + 2), {1}, {3}, 0);
}

}  // namespace

}  // namespace trine::detail
