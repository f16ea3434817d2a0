#include "host_driver.hpp"

#include <dlfcn.h>

#include <barrier>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>
#include <trine/error.hpp>

namespace ext = trine::extension;

namespace {

// All that a kernel takes from CUDA.
constexpr const char* prelude = R"(
#define __global__
#define __constant__ static const
#define __shared__ static
#define __launch_bounds__(threads)
struct uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct Position { unsigned x, y, z; };
static thread_local Position threadIdx, blockIdx;
static thread_local void (*wait_for_group)(void*);
static thread_local void* group;
#define __syncthreads() wait_for_group(group)

#define BITS(name, To, From) inline To name(From x) { return __builtin_bit_cast(To, x); }
BITS(__uint_as_float, float, unsigned) BITS(__longlong_as_double, double, long long)
BITS(__float_as_uint, unsigned, float) BITS(__double_as_longlong, long long, double)
#define TRUNCATE(name, To) \
  inline To __float2##name##_rz(float x) { return x; } \
  inline To __double2##name##_rz(double x) { return x; }
TRUNCATE(int, int) TRUNCATE(uint, unsigned) TRUNCATE(ll, long long) TRUNCATE(ull, unsigned long long)
#define MATHS(name) \
  template <class... X> double name(X... x) { return __builtin_##name(x...); } \
  template <class... X> float name##f(X... x) { return __builtin_##name##f(x...); }
MATHS(fma) MATHS(fabs) MATHS(fmin) MATHS(fmax) MATHS(sqrt)
MATHS(floor) MATHS(ceil) MATHS(trunc) MATHS(rint)

#define ATOMIC(name, result, ...) \
  inline unsigned atomic##name(unsigned* word, __VA_ARGS__ unsigned x) { \
    unsigned old = __atomic_load_n(word, __ATOMIC_RELAXED); \
    while (!__atomic_compare_exchange_n(word, &old, result, false, __ATOMIC_RELAXED, \
                                        __ATOMIC_RELAXED)) {} \
    return old; \
  }
ATOMIC(Add, old + x) ATOMIC(Min, x < old ? x : old) ATOMIC(Max, x > old ? x : old)
ATOMIC(And, old & x) ATOMIC(Or, old | x) ATOMIC(Xor, old ^ x) ATOMIC(Exch, x)
ATOMIC(CAS, old == expected ? x : old, unsigned expected,)
)";

// Runs some of a group's threads, one after another.
using Entry = void(void* const* buffers, const void* arguments, const unsigned* position,
                   unsigned first, unsigned end, void (*wait)(void*), void* barrier);

std::string entry_point(const ext::KernelSource& source) {
  std::string buffers;
  for (std::size_t i = 0; i < source.buffers.size(); ++i) {
    buffers += "(unsigned*)buffers[" + std::to_string(i) + "], ";
  }
  return R"(
extern "C" void run(void* const* buffers, const void* arguments, const unsigned* position,
                    unsigned first, unsigned end, void (*wait)(void*), void* barrier) {
  blockIdx = {position[0], position[1], position[2]};
  wait_for_group = wait;
  group = barrier;
  for (threadIdx.x = first; threadIdx.x < end; ++threadIdx.x) trine_kernel()" +
         buffers + "*(const Arguments*)arguments);\n}\n";
}

// A private folder, which is removed with this object.
struct Scratch {
  Scratch() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("cannot make " + path);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "host-kernel-XXXXXX";
};

// Returns a loaded library.
void* build(const std::string& text) {
  const Scratch scratch;
  std::ofstream(scratch.path + "/kernel.cpp") << text;
  std::string folder;
  for (const char each : scratch.path) folder += each == '\'' ? "'\\''" : std::string(1, each);
  const std::string command =
      "{ ${CXX:-c++} -std=c++17 -w -shared -fPIC -ffp-contract=off -fno-strict-aliasing '" +
      folder + "/kernel.cpp' -o '" + folder + "/kernel.so' -nostdlib -lm -lc; } > '" + folder +
      "/log' 2>&1";
  if (std::system(command.c_str()) != 0) {  // NOLINT(bugprone-command-processor)
    std::ostringstream log;
    log << std::ifstream(scratch.path + "/log").rdbuf();
    throw trine::DeviceError("the C++ compiler, which CXX names, failed: " + log.str());
  }
  void* library = dlopen((scratch.path + "/kernel.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw trine::DeviceError(dlerror());
  return library;
}

class HostKernel final : public ext::Kernel {
 public:
  explicit HostKernel(const ext::KernelSource& source)
      : library_(build(prelude + source.text + entry_point(source))),
        run_(reinterpret_cast<Entry*>(dlsym(library_, "run"))),
        group_size_(source.group_size),
        has_barriers_(source.text.find("__syncthreads") != std::string::npos) {}
  HostKernel(const HostKernel&) = delete;
  HostKernel& operator=(const HostKernel&) = delete;
  ~HostKernel() override { dlclose(library_); }

  void launch(const ext::Launch& launch) override {
    std::vector<void*> buffers;
    for (const ext::Buffer& buffer : launch.buffers) {
      buffers.push_back(static_cast<char*>(buffer.block) + buffer.offset);
    }
    const unsigned workers = has_barriers_ ? group_size_ : 1;
    const unsigned share = group_size_ / workers;
    std::barrier<> barrier(workers);
    const auto wait = [](void* group) { static_cast<std::barrier<>*>(group)->arrive_and_wait(); };
    const auto work = [&](unsigned worker) {
      const auto [width, height, depth] = launch.groups;
      for (std::size_t group = 0; group < std::size_t{width} * height * depth; ++group) {
        const std::array position{static_cast<unsigned>(group % width),
                                  static_cast<unsigned>(group / width % height),
                                  static_cast<unsigned>(group / width / height)};
        run_(buffers.data(), launch.arguments.data(), position.data(), worker * share,
             (worker + 1) * share, wait, &barrier);
        barrier.arrive_and_wait();  // The next group takes over the shared memory.
      }
    };
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < workers) others.emplace_back(work, others.size() + 1);
    } catch (const std::system_error&) {
      // Those that did start must not wait for the rest.
      for (std::size_t missing = others.size(); missing < workers; ++missing) {
        barrier.arrive_and_drop();
      }
      throw;
    }
    work(0);
  }

 private:
  void* library_;
  Entry* run_;
  unsigned group_size_;
  bool has_barriers_;
};

}  // namespace

HostDriver::HostDriver() { dlclose(build("")); }

trine::DeviceProperties HostDriver::properties() const {
  return {.name = "the host's processor", .description = "kernels built by its C++ compiler"};
}

ext::Capabilities HostDriver::capabilities() const {
  return {.language = ext::KernelLanguage::cuda_cpp, .max_buffers = 32};
}

void* HostDriver::allocate(std::size_t bytes) { return std::aligned_alloc(64, bytes); }

void HostDriver::release(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

void HostDriver::write(const ext::Buffer& destination, const void* source) {
  std::memcpy(static_cast<char*>(destination.block) + destination.offset, source,
              destination.bytes);
}

void HostDriver::read(const ext::Buffer& source, void* destination) {
  std::memcpy(destination, static_cast<char*>(source.block) + source.offset, source.bytes);
}

std::unique_ptr<ext::Kernel> HostDriver::compile(const ext::KernelSource& source) {
  return std::make_unique<HostKernel>(source);
}
