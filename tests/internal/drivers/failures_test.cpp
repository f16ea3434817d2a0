// Drivers and libraries that are too old, do not start, or fail later. tests/fakes/ plays them.
#ifdef __linux__

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <vector>

#include "core/dynamic_library.hpp"
#include "own_process.hpp"
#include "trine/creation.hpp"
#include "trine/error.hpp"
#include "trine/events.hpp"
#include "trine/fft.hpp"
#include "trine/linalg/factorisations.hpp"
#include "trine/nn/convolution.hpp"
#include "trine/operators.hpp"
#include "trine/products.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"

namespace trine::detail {
namespace {

using Steps = std::vector<std::function<void()>>;

std::string fake_library(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() /
         ("libtrine_fake_" + name + ".so");
}

// A process prints a line for each step, "ok" or what it threw, and then uses the CPU and exits.
class Failures : public InOwnProcess {
 protected:
  void SetUp() override {
    InOwnProcess::SetUp();
    if (!std::filesystem::exists(fake_library("nvidia"))) {
      GTEST_SKIP() << "the fake libraries are not beside this program";
    }
  }

  [[noreturn]] static void run(const std::string& fake, const Steps& steps) {
    dlopen(fake_library(fake).c_str(), RTLD_NOW);
    for (const auto& step : steps) {
      try {
        step();
        std::fputs("ok\n", stderr);
      } catch (const MemoryError& error) {
        std::fprintf(stderr, "MemoryError %s\n", error.what());
      } catch (const DeviceError& error) {
        std::fprintf(stderr, "DeviceError %s\n", error.what());
      }
    }
    std::exit(sum(arange(5)).item<int>() == 10 ? 0 : 1);
  }

  // The last of the patterns' lines must be the last printed.
  static void expect_lines(const std::string& fake, const Steps& steps, const std::string& lines) {
    EXPECT_EXIT(run(fake, steps), testing::ExitedWithCode(0), lines + "\n$");
  }

 private:
  ScopedVariable lost_memory_stays_{"LSAN_OPTIONS", "detect_leaks=0"};
};

class CudaFailures : public Failures {
 protected:
  // The fake takes every library's place.
  void SetUp() override {
    Failures::SetUp();
    if (IsSkipped()) return;
    std::filesystem::create_directories(home_ + "/lib");
    for (const char* name :
         {"nvrtc.so.13", "cublasLt.so.13", "cublas.so.13", "cufft.so.12", "cusolver.so.12",
          "cusparse.so.12", "cudnn.so.9", "cudnn_graph.so.9", "cudnn_heuristic.so.9",
          "cudnn_engines_precompiled.so.9", "cudnn_engines_runtime_compiled.so.9"}) {
      std::error_code exists;
      std::filesystem::create_symlink("../../libtrine_fake_nvidia.so", home_ + "/lib/lib" + name,
                                      exists);
    }
  }

  static void expect_lines(const Steps& steps, const std::string& lines) {
    Failures::expect_lines("nvidia", steps, "^" + lines);
  }

  static void fail_with(const char* what) { setenv("FAKE_CUDA_FAILS", what, 1); }
  static Tensor on_gpu(const Shape& shape, DType dtype = float32) {
    return ones(shape, {dtype}).to("cuda");
  }
  static void open() { properties("cuda"); }
  static void leave_out() {
    if (std::ranges::count(devices(), Device("cuda")) != 0) std::exit(1);
  }
  static void add() { eval(on_gpu(8) + 1); }
  static void multiply() { eval(matmul(on_gpu({256, 256}), on_gpu({256, 256}))); }
  static void transform() { eval(fft::fft(on_gpu(8192, complex64))); }
  static void factorise() { eval(linalg::lu_factor(on_gpu({64, 64})).lu); }
  static void convolve() { eval(nn::conv2d(on_gpu({1, 16, 32, 32}), on_gpu({16, 16, 3, 3}))); }

 private:
  std::string home_ =
      std::filesystem::path(fake_library("nvidia")).replace_filename("fake_toolkit");
  ScopedVariable toolkit_{"CUDA_HOME", home_};
  ScopedVariable no_cache_{"TRINE_CACHE_MIB", "0"};
  ScopedVariable vendor_{"TRINE_VENDOR", "on"};
  ScopedVariable warnings_{"TRINE_WARNINGS", "on"};
  ScopedVariable no_webgpu_{"TRINE_WGPU_LIBRARY", "/no/such/file"};
};

TEST_F(CudaFailures, AnOldDriverIsNamed) {
  const ScopedVariable version("FAKE_CUDA_VERSION", "11080");
  expect_lines({open, leave_out},
               "DeviceError .*runs CUDA 11 and trine needs 12.*update the driver\nok");
}

TEST_F(CudaFailures, ADriverThatWasUpdatedUnderItsKernelIsNamed) {
  const ScopedVariable fault("FAKE_CUDA_FAILS", "cuInit 803");
  expect_lines({open, leave_out}, "DeviceError .*did not start.*restart the machine.*\nok");
}

TEST_F(CudaFailures, AGpuThatOthersHaveFilledIsLeftOutUntilItHasRoom) {
  expect_lines(
      {[] { fail_with("cuDevicePrimaryCtxRetain 2"), open(); }, leave_out,
       [] { fail_with("cuMemAlloc_v2 2"), open(); }, leave_out, [] { fail_with("none 0"), add(); }},
      "(DeviceError [^\n]*nvidia-smi[^\n]*\nok\n){2}ok");
}

TEST_F(CudaFailures, NvrtcWithoutItsBuiltinsIsNamed) {
  const ScopedVariable fault("FAKE_CUDA_FAILS", "nvrtcCompileProgram 7");
  expect_lines({add}, "DeviceError .*put libnvrtc-builtins.so.13.99 beside libnvrtc");
}

TEST_F(CudaFailures, AStickyErrorSaysToRestartAtEveryUse) {
  static Tensor kept;
  expect_lines({[] { add(), transform(), kept = on_gpu(4), fail_with("all 700"); },
                [] { synchronize("cuda"); }, add, [] { kept.to("cpu"); }, multiply,
                [] { kept = Tensor(), release_cached_memory(); }},
               "ok\n(DeviceError [^\n]*the device is lost[^\n]*restart the program\n){4}ok");
}

TEST_F(CudaFailures, AnAsyncReadSurvivesALackOfPinnedMemory) {
  static Tensor x;
  const auto read = [] {
    const AsyncRead started = read_async(x);
    fail_with("cuEventQuery 600");
    if (started.is_done() || sum(started.get()).item() != 3) std::exit(1);
  };
  expect_lines({[&] { x = on_gpu(3), fail_with("cuMemHostAlloc 2"), read(); },
                [&] { fail_with("none 0"), read(), read(); }},
               "MemoryError [^\n]*pinning host memory[^\n]*\nok");
}

TEST_F(CudaFailures, ALargeReadLeavesRoomForOtherPinnedMemory) {
  static Tensor large;
  static Tensor medium;
  const auto read_large = [] { (void)read_async(large), (void)record_event("cuda"); };
  const auto read_medium = [] { (void)read_async(medium), (void)record_event("cuda"); };
  const auto forbid_pinning = [] { fail_with("cuMemHostAlloc 2"); };
  expect_lines(
      {[] { large = on_gpu(10 << 20), medium = on_gpu(1 << 18); },
       [&] { read_large(), forbid_pinning(), read_large(); },
       [&] { fail_with("none 0"), read_medium(), forbid_pinning(), read_medium(); }, read_large},
      "ok\nok\nok\nMemoryError [^\n]*pinning host memory[^\n]*");
}

TEST_F(CudaFailures, ALibraryIsNotBlamedForALostDevice) {
  static Tensor x;
  const auto transform_kept = [] { fft::fft(x); };
  const auto multiply_kept = [] { eval(matmul(x, x)); };
  expect_lines({[&] { x = on_gpu({256, 256}, complex64), transform_kept(), fail_with("all 719"); },
                transform_kept, multiply_kept},
               "ok(\nDeviceError [^\n]*restart the program){2}");
}

TEST_F(CudaFailures, LoadingAKernelTakesTheCachedMemory) {
  const ScopedVariable full("FAKE_CUDA_FULL", "1");
  expect_lines({[] { on_gpu(1000); }, add,
                [] { fail_with("cuModuleLoadData 2"), eval(on_gpu(8) * on_gpu(8)); },
                [] { fail_with("none 0"), eval(on_gpu(8) * on_gpu(8)); }},
               "ok\nok\nMemoryError cuda: loading [^\n]*\nok");
}

TEST_F(CudaFailures, AnOldLibraryIsNamedOnceAndDoneWithout) {
  expect_lines({multiply, multiply, convolve, convolve},
               "trine: warning: [^\n]*cuBLASLt: [^\n]*install a newer version[^\n]*\nok\nok\n"
               "trine: warning: [^\n]*cuDNN: [^\n]*install a newer version[^\n]*\nok\nok");
}

TEST_F(CudaFailures, ALibraryThatDoesNotStartIsDoneWithout) {
  const ScopedVariable fault("FAKE_CUDA_FAILS", "cufftCreate 5");
  expect_lines({transform, transform},
               "trine: warning: [^\n]*cuFFT: [^\n]*is for CUDA 13[^\n]*\nok\nok");
}

TEST_F(CudaFailures, WarningsCanBeTurnedOff) {
  const ScopedVariable off("TRINE_WARNINGS", "off");
  expect_lines({multiply}, "ok");
}

// The last step shows that it is in use.
TEST_F(CudaFailures, ALibraryWithNoRoomIsTriedAgain) {
  expect_lines({[] { fail_with("cufftCreate 2"), transform(); },
                [] { fail_with("cufftMakePlanMany64 2"), transform(); },
                [] { fail_with("cufftExecC2C 6"), transform(); }},
               "(MemoryError fft: cuFFT is out of memory\n){2}"
               "DeviceError fft: cuFFT failed: status 6; TRINE_VENDOR=off does without it");
}

TEST_F(CudaFailures, ASizeThatCusolverRefusesGoesToThePortableKernels) {
  expect_lines({[] { fail_with("cusolverDnSgetrf 6"), factorise(); },
                [] { fail_with("cusolverDnSgetrf_bufferSize 3"), factorise(); }},
               "DeviceError linalg: cuSOLVER failed: status 6[^\n]*\nok");
}

TEST_F(Failures, AnOldWgpuNativeIsNamed) {
  const ScopedVariable library("TRINE_WGPU_LIBRARY", fake_library("nvidia"));
  expect_lines("nvidia", {[] { properties("webgpu"); }},
               "DeviceError .*(is version 22 and trine needs 27|built without).*");
}

// wgpu-native and the Vulkan driver are the real ones.
class WebGpuLoss : public Failures {
 protected:
  void SetUp() override {
    Failures::SetUp();
    if (IsSkipped() || std::getenv(loader_variable) != nullptr) return;
    if (std::ranges::none_of(open_backends(),
                             [](Backend* open) { return open->device().kind() == "webgpu"; })) {
      GTEST_SKIP() << "it needs a WebGPU device";
    }
    Dl_info loader{};
    ASSERT_NE(dladdr(dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr"), &loader),
              0);
    loader_.emplace(loader_variable, loader.dli_fname);
  }

  static void lose_after(int polls) {
    void (*lose)(int) = nullptr;
    DynamicLibrary("the fake", std::vector{fake_library("vulkan")}).bind(lose, "fake_lose_device");
    lose(polls);
  }

  static Tensor& kept() {
    static Tensor tensor;
    return tensor;
  }
  static void add() { eval(kept() + 1); }
  static void read() { (kept() + 1).to("cpu"); }
  static void start() { kept() = ones(1 << 17, {float32}).to("webgpu"), read(); }

  // Whichever use meets the loss, it and all later ones throw.
  static void expect_loss(int polls, const std::function<void()>& first_use) {
    expect_lines("vulkan",
                 {[polls] { start(), lose_after(polls); }, first_use, read, add, start,
                  [] { eval(kept() * kept()); }, [] { synchronize("webgpu"); },
                  [] { kept() = Tensor(), release_cached_memory(); }},
                 "ok\n(DeviceError [^\n]*was lost[^\n]*restart the program\n){6}ok");
  }

 private:
  static constexpr const char* loader_variable = "FAKE_VULKAN_LOADER";

  std::optional<ScopedVariable> loader_;
};

TEST_F(WebGpuLoss, IsMetByASubmission) { expect_loss(0, read); }

TEST_F(WebGpuLoss, IsMetByAnUpload) { expect_loss(0, start); }

TEST_F(WebGpuLoss, IsMetByAWait) { expect_loss(100, read); }

TEST_F(WebGpuLoss, IsMetAtExit) {
  const auto submit = [] {
    for (int launch = 0; launch < 8; ++launch) add();
  };
  expect_lines("vulkan", {[] { start(), lose_after(100); }, submit}, "ok\nok");
}

}  // namespace
}  // namespace trine::detail

#endif
