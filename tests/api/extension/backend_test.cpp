// Back ends of a user's own, against the CPU.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <numeric>
#include <trine/extension.hpp>

#include "../../../examples/host_backend/host_driver.hpp"
#include "support/checks.hpp"

namespace tr = trine;
namespace ext = trine::extension;

namespace {

template <class Driver>
tr::Device device_of(const char* kind) {
  static const tr::Device device = [&] {
    ext::register_backend(kind, {.open = [](int) { return std::make_unique<Driver>(); }});
    return tr::Device(kind);
  }();
  return device;
}

// It cannot make threads wait for one another, has no 64-bit dtypes, and fails on demand.
struct FeebleDriver : HostDriver {
  static inline std::atomic<bool> is_full = false;
  static inline std::atomic<bool> is_lost = false;

  tr::DeviceProperties properties() const override {
    return {.name = "feeble", .description = {}, .has_float64 = false, .has_int64 = false};
  }
  void* allocate(std::size_t bytes) override {
    return is_full ? nullptr : HostDriver::allocate(bytes);
  }
  void read(const ext::Buffer& source, void* destination) override {
    if (is_lost) throw std::runtime_error("the cable is out");
    HostDriver::read(source, destination);
  }
  std::unique_ptr<ext::Kernel> compile(const ext::KernelSource& source) override {
    if (source.text.find("__syncthreads") != std::string::npos) {
      throw std::runtime_error("this device has no barriers");
    }
    return HostDriver::compile(source);
  }
};

class OwnBackend : public testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(tr::test::devices_under_test(), tr::Device()) == 0) {
      GTEST_SKIP() << "back ends on the host are tested along with the CPU";
    }
    // NOLINTNEXTLINE(bugprone-command-processor)
    static const bool has_compiler = std::system("${CXX:-c++} --version >/dev/null 2>&1") == 0;
    if (!has_compiler) GTEST_SKIP() << "the example's back end needs a C++ compiler";
  }

  static tr::Device mine() { return device_of<HostDriver>("mine"); }
  static tr::Device feeble() { return device_of<FeebleDriver>("feeble"); }

  static tr::Tensor noise(const tr::Shape& shape) {
    return tr::sin(1.7 * tr::square(tr::test::counting(shape)));
  }

  template <class Function>
  static void expect_as_on_cpu(const tr::Tensor& x, const Function& function) {
    const tr::Tensor result = function(x.to(mine()));
    const tr::Tensor expected = function(x);
    EXPECT_EQ(result.device(), mine());
    EXPECT_EQ(result.dtype(), expected.dtype());
    EXPECT_HOLDS(result.to("cpu"), expected.shape(), expected.to_vector<double>(), 1e-4);
  }
};

}  // namespace

TEST_F(OwnBackend, IsNamedAndListedLikeAnyDevice) {
  const tr::Device device = mine();
  EXPECT_EQ(tr::Device("mine:0"), device);
  EXPECT_EQ(to_string(device), "mine:0");
  EXPECT_EQ(std::ranges::count(tr::devices(), device), 1);
  EXPECT_EQ(tr::properties(device).name, "the host's processor");
  EXPECT_NE(tr::best_device(), device);
  EXPECT_FAILS(tr::DeviceError, "the last mine device is mine:0", tr::properties("mine:1"));
  EXPECT_FAILS(tr::ValueError, ", mine", tr::Device("yours"));
  EXPECT_FAILS(tr::ValueError, "mine:0", noise({2}) + noise({2}).to(device));
  EXPECT_FAILS(tr::DeviceError, "mine:0", tr::export_memory(noise({2}).to(device)));
}

TEST_F(OwnBackend, FusedWorkGivesTheCpusAnswers) {
  const tr::Tensor x = noise({5, 37});
  const tr::Tensor there = x.to(mine());
  const tr::Stats cost = tr::test::cost_of([&] { tr::eval(tr::tanh(there) * 2 + tr::exp(there)); });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.transfers_to_host, 0);
  expect_as_on_cpu(x, [](const tr::Tensor& a) { return tr::tanh(a) * 2 + tr::exp(a); });
  expect_as_on_cpu(x, [](const tr::Tensor& a) { return tr::nn::softmax(a); });
  // Each of these is assembly on CUDA itself.
  expect_as_on_cpu(x, [](const tr::Tensor& a) {
    return tr::maximum(a.astype(tr::float16), 0).astype(tr::float32) + tr::nn::gelu(a);
  });
  expect_as_on_cpu(x, [](const tr::Tensor& a) {
    return tr::argmax((a.astype(tr::float64) * 100).astype(tr::int8), 1);
  });
}

TEST_F(OwnBackend, InheritsRoutinesAndDerivatives) {
  const tr::Tensor x = noise({6, 6});
  expect_as_on_cpu(x, [](const tr::Tensor& a) { return tr::argsort(a); });
  expect_as_on_cpu(x, [](const tr::Tensor& a) { return tr::cumulative_sum(a, 1); });
  expect_as_on_cpu(x, [](const tr::Tensor& a) { return tr::real(tr::fft::rfft(a)); });
  expect_as_on_cpu(x + 4 * tr::eye(6, {.dtype = tr::float32}),
                   [](const tr::Tensor& a) { return tr::linalg::inv(a); });
  expect_as_on_cpu(x, tr::grad([](const tr::Tensor& a) { return tr::sum(tr::matmul(a, a)); }));
}

TEST_F(OwnBackend, ReplaysCapturesAndReportsFaults) {
  auto pick = tr::capture([](tr::Tensor x, tr::Tensor at) { return tr::take(x, at) + 1; });
  const tr::Tensor x = tr::array({1.0, 2.0, 3.0}).to(mine());
  const auto at = [](int position) { return tr::array({position}).to(mine()); };
  EXPECT_HOLDS(pick(x, at(0)), {1}, {2});
  EXPECT_FAILS(tr::IndexError, "mine:0", pick(x, at(3)).item());
  EXPECT_HOLDS(pick(x, at(2)), {1}, {4});
  EXPECT_EQ(pick.recording_count(), 1U);
}

TEST_F(OwnBackend, WhatItLacksIsAnErrorUntilItBringsItsOwn) {
  const tr::Tensor x = tr::test::counting({1, 1000}).to(feeble());
  const tr::Stats cost = tr::test::cost_of([&] {
    EXPECT_FAILS(tr::DeviceError, "feeble:0: compiling scan", tr::cumulative_sum(x, 1));
    EXPECT_FAILS(tr::DeviceError, "this device has no barriers", tr::cumulative_sum(x, 1));
  });
  EXPECT_EQ(cost.transfers_to_host, 0);
  EXPECT_FAILS(tr::TypeError, "float64", tr::array({1.0}).to(feeble()));

  const tr::Device device = feeble();
  const auto floats = [](const ext::Buffer& buffer) {
    return reinterpret_cast<float*>(static_cast<char*>(buffer.block) + buffer.offset);
  };
  const ext::Replacement own = ext::replace_routine<ext::Scan>(
      device, [=](const ext::Scan& call) -> std::optional<tr::Tensor> {
        const tr::Tensor& in = call.x;
        if (call.product || in.dtype() != tr::float32 || in.size() != in.shape(1)) return {};
        tr::Tensor out = tr::empty_like(in);
        const float* first = floats(ext::buffer_of(in));
        std::partial_sum(first, first + in.size(), floats(ext::writable_buffer_of(out)));
        return out;
      });
  EXPECT_HOLDS(tr::cumulative_sum(x(0, tr::slice(2, 5))), {3}, {2, 5, 9});
  EXPECT_EQ(tr::cumulative_sum(x, 1)(0, -1).item(), 499500);
  own.remove();

  EXPECT_FAILS(tr::ValueError, "not contiguous", ext::buffer_of(tr::flip(x)));
  EXPECT_FAILS(tr::ValueError, "no elements", ext::buffer_of(x(tr::slice(0, 0))));
  EXPECT_FAILS(tr::DeviceError, "built in", ext::buffer_of(tr::ones({1})));
  tr::Tensor twin = x;
  EXPECT_NE(ext::writable_buffer_of(twin).block, ext::buffer_of(x).block);
}

TEST_F(OwnBackend, ItsFailuresAreTypedAndLoseNothing) {
  const tr::Tensor x = tr::test::counting({3}).to(feeble());
  FeebleDriver::is_full = true;
  EXPECT_FAILS(tr::MemoryError, "feeble:0", tr::test::counting({1 << 16}).to(feeble()));
  FeebleDriver::is_full = false;
  FeebleDriver::is_lost = true;
  EXPECT_FAILS(tr::DeviceError, "feeble:0: reading failed: the cable is out", x.to("cpu"));
  FeebleDriver::is_lost = false;
  EXPECT_HOLDS(x, {3}, {0, 1, 2});
}

TEST_F(OwnBackend, OneThatIsMissingSaysWhy) {
  struct CrampedDriver : HostDriver {
    ext::Capabilities capabilities() const override { return {.max_group_size = 64}; }
  };
  const auto open = [](int index) -> std::unique_ptr<ext::Driver> {
    if (index == 0) throw std::runtime_error("plug it in");
    return index == 1 ? nullptr : std::make_unique<CrampedDriver>();
  };
  ext::register_backend("broken", {open, [] { return 3; }});
  ext::register_backend("absent", {open, []() -> int { throw tr::Error("install its driver"); }});
  ext::register_backend("none_2", {open, [] { return 0; }});
  EXPECT_FAILS(tr::DeviceError, "broken:0: opening failed: plug it in", tr::properties("broken"));
  EXPECT_FAILS(tr::DeviceError, "gave no driver", tr::properties("broken:1"));
  EXPECT_FAILS(tr::DeviceError, "max_group_size is 64", tr::properties("broken:2"));
  EXPECT_FAILS(tr::DeviceError, "absent:0 is not available: install its driver",
               tr::zeros({1}, {.device = "absent"}));
  EXPECT_FAILS(tr::DeviceError, "found no device", tr::properties("none_2"));
  for (const tr::Device device : tr::devices()) EXPECT_NE(device.kind(), "broken");

  for (const char* kind : {"", "a:1", "Mine", "2d", "a b", "abcdefghijklmnopqrstuvwxyzabcdefg"}) {
    EXPECT_FAILS(tr::ValueError, "cannot name", ext::register_backend(kind, {open}));
  }
  EXPECT_FAILS(tr::ValueError, "already", ext::register_backend("cuda", {open}));
  EXPECT_FAILS(tr::ValueError, "already", ext::register_backend("broken", {open}));
  EXPECT_FAILS(tr::ValueError, "empty", ext::register_backend("hollow", {}));
  EXPECT_FAILS(tr::DeviceError, "could not be loaded", ext::load_backend("./no-such-library.so"));
  EXPECT_FAILS(tr::DeviceError, "does not export", ext::load_backend("libm.so.6"));
}
