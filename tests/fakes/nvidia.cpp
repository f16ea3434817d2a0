// Stands in for NVIDIA's driver, NVRTC, cuFFT, cuSOLVER and cuBLAS. Its memory is the host's, and
// it computes nothing. Under any other library's name, it is one that is too old to have the
// functions.
//
// FAKE_CUDA_VERSION is the driver's version. FAKE_CUDA_FAILS holds the name of a function, or
// "all", and after a space the error that it returns. With FAKE_CUDA_FULL, loading a kernel runs
// out of memory until something has been freed.
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

constexpr int out_of_memory = 2;
bool has_freed = false;

int result_of(std::string_view function) {
  const char* given = std::getenv("FAKE_CUDA_FAILS");
  if (given == nullptr) return 0;
  const std::string_view name(given, std::strcspn(given, " "));
  return name == function || name == "all" ? std::stoi(given + name.size()) : 0;
}

template <class T, class Value>
int answer(T* place, Value value) {
  *place = value;
  return 0;
}

int make_handle(void** handle, std::string_view function) {
  *handle = &has_freed;
  return result_of(function);
}

int take_memory(void** memory, std::size_t bytes, std::string_view function) {
  if (const int result = result_of(function)) return result;
  return answer(memory, std::calloc(bytes, 1));
}

int copy_memory(void* to, const void* from, std::size_t bytes, std::string_view function) {
  std::memcpy(to, from, bytes);
  return result_of(function);
}

}  // namespace

#define FAKE_CALL(name) \
  int name() { return result_of(#name); }
#define FAKE_MAKER(name) \
  int name(void** handle) { return make_handle(handle, #name); }
#define FAKE_SOLVER(name) FAKE_CALL(cusolverDn##name) FAKE_CALL(cusolverDn##name##_bufferSize)
// clang-format off
#define FAKE_SOLVERS(letter, form_q, diagonalise)                                  \
  FAKE_SOLVER(letter##getrf) FAKE_SOLVER(letter##potrf) FAKE_SOLVER(letter##geqrf) \
  FAKE_SOLVER(letter##form_q) FAKE_SOLVER(letter##diagonalise) FAKE_CALL(cublas##letter##trsm_v2)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// clang-format off
FAKE_CALL(cuInit) FAKE_CALL(cuDeviceGet) FAKE_CALL(cuCtxPushCurrent_v2)
FAKE_CALL(cuCtxPopCurrent_v2) FAKE_CALL(cuCtxSynchronize) FAKE_CALL(cuStreamDestroy_v2)
FAKE_CALL(cuStreamSynchronize) FAKE_CALL(cuStreamQuery) FAKE_CALL(cuStreamWaitEvent)
FAKE_CALL(cuEventDestroy_v2) FAKE_CALL(cuEventRecord) FAKE_CALL(cuEventSynchronize)
FAKE_CALL(cuEventQuery)
FAKE_CALL(cuMemsetD32Async) FAKE_CALL(cuModuleUnload) FAKE_CALL(cuLaunchKernel)
FAKE_CALL(cuStreamBeginCapture_v2) FAKE_CALL(cuStreamEndCapture) FAKE_CALL(cuGraphDestroy)
FAKE_CALL(cuGraphExecKernelNodeSetParams_v2) FAKE_CALL(cuGraphExecChildGraphNodeSetParams)
FAKE_CALL(cuGraphLaunch) FAKE_CALL(cuGraphExecDestroy) FAKE_CALL(cuDeviceGetUuid_v2)
FAKE_MAKER(cuDevicePrimaryCtxRetain) FAKE_MAKER(cuStreamCreate) FAKE_MAKER(cuEventCreate)
FAKE_MAKER(cuModuleGetFunction) FAKE_MAKER(cuGraphCreate) FAKE_MAKER(cuGraphAddKernelNode_v2)
FAKE_MAKER(cuGraphAddChildGraphNode) FAKE_MAKER(cuGraphInstantiateWithFlags)
FAKE_MAKER(nvrtcCreateProgram) FAKE_CALL(nvrtcDestroyProgram) FAKE_CALL(nvrtcCompileProgram)
FAKE_CALL(nvrtcGetProgramLog) FAKE_CALL(nvrtcGetCUBIN) FAKE_CALL(nvrtcGetPTX)
FAKE_CALL(cufftCreate) FAKE_CALL(cufftDestroy) FAKE_CALL(cufftSetAutoAllocation)
FAKE_CALL(cufftMakePlanMany64) FAKE_CALL(cufftSetStream) FAKE_CALL(cufftSetWorkArea)
FAKE_CALL(cufftExecC2C) FAKE_CALL(cufftExecR2C) FAKE_CALL(cufftExecC2R)
FAKE_CALL(cufftExecZ2Z) FAKE_CALL(cufftExecD2Z) FAKE_CALL(cufftExecZ2D)
FAKE_MAKER(cusolverDnCreate) FAKE_MAKER(cusolverDnCreateParams) FAKE_MAKER(cublasCreate_v2)
FAKE_CALL(cusolverDnSetStream) FAKE_CALL(cublasSetStream_v2) FAKE_SOLVER(Xgesvdp)
FAKE_SOLVERS(S, orgqr, syevd) FAKE_SOLVERS(D, orgqr, syevd)
FAKE_SOLVERS(C, ungqr, heevd) FAKE_SOLVERS(Z, ungqr, heevd)
    // clang-format on

    int cuDriverGetVersion(int* version) {
  const char* given = std::getenv("FAKE_CUDA_VERSION");
  return answer(version, given != nullptr ? std::stoi(given) : 13000);
}
int cuGetErrorName(int /*result*/, const char** name) { return answer(name, "FAKE_ERROR"); }
int cuGetErrorString(int /*result*/, const char** text) { return answer(text, "a fault"); }
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGetName(char* name) { return answer(name, 'F'); }
int cuDeviceTotalMem_v2(std::size_t* bytes) { return answer(bytes, std::size_t{1} << 30U); }

int cuDeviceGetAttribute(int* value, int attribute) {
  switch (attribute) {
    case 1: return answer(value, 1024);
    case 8: return answer(value, 49152);
    case 10: return answer(value, 32);
    case 75: return answer(value, 9);
    case 76: return answer(value, 0);
    default: return answer(value, 65535);
  }
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) { return take_memory(memory, bytes, __func__); }
int cuMemHostAlloc(void** memory, std::size_t bytes) {
  return take_memory(memory, bytes, __func__);
}
int cuMemFree_v2(void* memory) {
  std::free(memory);
  has_freed = true;
  return 0;
}
int cuMemFreeHost(void* memory) {
  std::free(memory);
  return 0;
}
int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes) {
  return copy_memory(to, from, bytes, __func__);
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes) {
  return copy_memory(to, from, bytes, __func__);
}

int cuModuleLoadData(void** module) {
  if (std::getenv("FAKE_CUDA_FULL") != nullptr && !has_freed) return out_of_memory;
  return make_handle(module, __func__);
}

int nvrtcVersion(int* major, int* minor) { return answer(major, 13) + answer(minor, 99); }
const char* nvrtcGetErrorString(int /*result*/) { return "a fault"; }
int nvrtcGetNumSupportedArchs(int* count) { return answer(count, 1); }
int nvrtcGetSupportedArchs(int* architectures) { return answer(architectures, 90); }
int nvrtcGetProgramLogSize(void* /*program*/, std::size_t* bytes) { return answer(bytes, 1); }
int nvrtcGetCUBINSize(void* /*program*/, std::size_t* bytes) { return answer(bytes, 1); }
int nvrtcGetPTXSize(void* /*program*/, std::size_t* bytes) { return answer(bytes, 1); }

// An old wgpu-native has this much.
unsigned wgpuGetVersion() { return 22U << 24U; }
}
// NOLINTEND(readability-identifier-naming)
