// The few declarations needed are written out, so that this builds with no CUDA toolkit.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "baselines/devices.hpp"

namespace bench {

namespace {

using DevicePointer = std::uintptr_t;

// From library_types.h and cublas_api.h.
constexpr int real_float32 = 0;
constexpr int real_bfloat16 = 14;
constexpr int compute_float32 = 68;
constexpr int default_algorithm = -1;
constexpr int no_transpose = 0;

// A function that returns a status, which is 0 on success.
template <class... Parameters>
class Call {
 public:
  Call(const trine::detail::DynamicLibrary& library, const char* symbol) : symbol_(symbol) {
    library.bind(function_, symbol);
  }
  int status(Parameters... arguments) const { return function_(arguments...); }
  void operator()(Parameters... arguments) const {
    if (const int error = status(arguments...); error != 0) {
      throw std::runtime_error(std::string(symbol_) + " gave error " + std::to_string(error));
    }
  }

 private:
  const char* symbol_;
  int (*function_)(Parameters...) = nullptr;
};

struct Driver {
  Driver() {
    Call<unsigned>(library, "cuInit")(0);
    int device = 0;
    Call<int*, int>(library, "cuDeviceGet")(&device, 0);
    Call<void**, int>(library, "cuDevicePrimaryCtxRetain")(&context, device);
  }

  trine::detail::DynamicLibrary library = open_library({"libcuda.so.1"});
  void* context = nullptr;
  Call<void*> set_context{library, "cuCtxSetCurrent"};
  Call<> synchronize{library, "cuCtxSynchronize"};
  Call<DevicePointer*, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Call<DevicePointer> release{library, "cuMemFree_v2"};
  Call<DevicePointer, const void*, std::size_t> upload{library, "cuMemcpyHtoD_v2"};
  Call<void*, DevicePointer, std::size_t> download{library, "cuMemcpyDtoH_v2"};
  Call<DevicePointer, DevicePointer, std::size_t, void*> copy{library, "cuMemcpyDtoDAsync_v2"};
};

const Driver& driver() {
  static const Driver instance;
  instance.set_context(instance.context);
  return instance;
}

std::vector<std::string> cublas_files() {
  std::vector<std::string> folders{"", "/usr/local/cuda/lib64/"};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* home = std::getenv(variable)) folders.push_back(std::string(home) + "/lib64/");
  }
  std::vector<std::string> files;
  for (const std::string& folder : folders) {
    for (const char* name : {"libcublas.so.13", "libcublas.so.12"}) files.push_back(folder + name);
  }
  return files;
}

struct Cublas {
  Cublas() { Call<void**>(library, "cublasCreate_v2")(&handle); }

  trine::detail::DynamicLibrary library = open_library(cublas_files());
  void* handle = nullptr;
  Call<void*, int, int, int, int, int, const float*, DevicePointer, int, int, DevicePointer, int,
       int, const float*, DevicePointer, int, int, int, int>
      multiply{library, "cublasGemmEx"};
};

class CudaBuffer {
 public:
  explicit CudaBuffer(std::size_t bytes) : bytes_(bytes) { driver_.allocate(&address_, bytes); }
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() { driver_.release.status(address_); }

  DevicePointer address() const { return address_; }
  template <class T>
  std::vector<T> read() const {
    std::vector<T> values(bytes_ / sizeof(T));
    driver_.download(values.data(), address_, bytes_);
    return values;
  }

 private:
  const Driver& driver_ = driver();
  DevicePointer address_ = 0;
  std::size_t bytes_;
};

template <class T>
std::shared_ptr<CudaBuffer> upload(std::span<const T> values) {
  auto buffer = std::make_shared<CudaBuffer>(values.size_bytes());
  driver().upload(buffer->address(), values.data(), values.size_bytes());
  return buffer;
}

std::shared_ptr<CudaBuffer> upload_matrix(std::span<const float> values, bool as_bfloat16) {
  if (!as_bfloat16) return upload(values);
  std::vector<std::uint16_t> halves(values.size());
  std::transform(values.begin(), values.end(), halves.begin(),
                 [](float value) { return std::bit_cast<std::uint32_t>(value) >> 16; });
  return upload<std::uint16_t>(halves);
}

std::vector<float> read_matrix(const CudaBuffer& buffer, bool is_bfloat16) {
  if (!is_bfloat16) return buffer.read<float>();
  const std::vector<std::uint16_t> halves = buffer.read<std::uint16_t>();
  std::vector<float> values(halves.size());
  std::transform(halves.begin(), halves.end(), values.begin(),
                 [](std::uint32_t half) { return std::bit_cast<float>(half << 16); });
  return values;
}

Contender contender(const std::string& label, double work, const std::function<void()>& launch) {
  return {label, work, [launch](std::int64_t runs) {
            const Driver& cuda = driver();
            return seconds_of([&] {
              for (std::int64_t run = 0; run < runs; ++run) launch();
              cuda.synchronize();
            });
          }};
}

}  // namespace

Contender cuda_copy(std::span<const float> values) {
  const std::size_t bytes = values.size_bytes();
  const auto source = upload(values);
  const auto destination = std::make_shared<CudaBuffer>(bytes);
  Contender copy = contender("cuMemcpyDtoD", 2 * static_cast<double>(bytes), [=, &cuda = driver()] {
    cuda.copy(destination->address(), source->address(), bytes, nullptr);
  });
  copy.time(1);
  if (!std::ranges::equal(destination->read<float>(), values)) {
    throw std::runtime_error("wrong result from cuMemcpyDtoD");
  }
  return copy;
}

Contender cublas_matmul(const Factors& factors) {
  const bool narrow = factors.is_bfloat16;
  const auto a = upload_matrix(factors.a, narrow);
  const auto b = upload_matrix(factors.b, narrow);
  const auto product = std::make_shared<CudaBuffer>(factors.a.size() * (narrow ? 2 : 4));
  static const Cublas cublas;
  const int n = static_cast<int>(factors.size);
  const int type = narrow ? real_bfloat16 : real_float32;
  Contender multiply = contender("cublasGemmEx", 2 * std::pow(n, 3), [=] {
    const float one = 1;
    const float zero = 0;
    // cuBLAS is column-major, so the factors change places.
    cublas.multiply(cublas.handle, no_transpose, no_transpose, n, n, n, &one, b->address(), type, n,
                    a->address(), type, n, &zero, product->address(), type, n, compute_float32,
                    default_algorithm);
  });
  multiply.time(1);
  check(factors, read_matrix(*product, narrow));
  return multiply;
}

}  // namespace bench
