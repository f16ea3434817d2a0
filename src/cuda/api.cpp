#include "cuda/api.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "cuda/toolkit.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

namespace {

constexpr const char* no_gpu = "no NVIDIA GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES";

DynamicLibrary open_driver_library() {
  try {
    return {"the NVIDIA driver", std::vector<std::string>{"libcuda.so.1"}};
  } catch (const DeviceError& error) {
    throw DeviceError(text_of(error.what(), "; CUDA needs an NVIDIA GPU and its driver"));
  }
}

// This comes first, since an old driver also lacks functions. The stub gives no version.
void require_new_enough(const DynamicLibrary& library) {
  decltype(Api::driver_version) ask = nullptr;
  library.bind(ask, "cuDriverGetVersion");
  int version = 0;
  if (ask(&version) != success || version / 1000 >= oldest_toolkit) return;
  throw DeviceError(text_of("the NVIDIA driver runs CUDA ", version / 1000, " and trine needs ",
                            oldest_toolkit, " or later; update the driver"));
}

bool is_sticky(Result result) { return std::ranges::count(sticky_results, result) > 0; }

std::string_view remedy_for(Result result) {
  if (is_sticky(result))
    return "; the device is lost, and its tensors with it; restart the program";
  switch (result) {
    case out_of_memory:
    case device_unavailable: return "; nvidia-smi shows which programs are using the GPU";
    case driver_mismatch: return "; if the driver has just been updated, restart the machine";
    default: return "";
  }
}

std::string describe(const Api& functions, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (functions.error_name(result, &name) != success ||
      functions.error_string(result, &text) != success) {
    return text_of("error ", result, remedy_for(result));
  }
  return text_of(text, " (", name, ")", remedy_for(result));
}

Api load() {
  const DynamicLibrary library = open_driver_library();
  require_new_enough(library);
  const Api bound = Api::of(library);
  const Result result = bound.init(0);
  if (result == no_device) throw DeviceError(no_gpu);
  if (result == stub_library) {
    throw DeviceError(
        "libcuda is the toolkit's stub, which has no devices; install the NVIDIA driver, and keep "
        "the stubs folder off the library path");
  }
  if (result != success) {
    throw DeviceError(text_of("the NVIDIA driver did not start: ", describe(bound, result),
                              "; check nvidia-smi"));
  }
  int count = 0;
  if (bound.device_count(&count) != success || count == 0) throw DeviceError(no_gpu);
  return bound;
}

}  // namespace

Api Api::of(const DynamicLibrary& library) {
  Api bound{};
  library.bind(bound.init, "cuInit");
  library.bind(bound.driver_version, "cuDriverGetVersion");
  library.bind(bound.error_name, "cuGetErrorName");
  library.bind(bound.error_string, "cuGetErrorString");
  library.bind(bound.device_count, "cuDeviceGetCount");
  library.bind(bound.device_get, "cuDeviceGet");
  library.bind(bound.device_name, "cuDeviceGetName");
  library.bind(bound.device_attribute, "cuDeviceGetAttribute");
  library.bind(bound.device_uuid, "cuDeviceGetUuid_v2");
  library.bind(bound.device_memory, "cuDeviceTotalMem_v2");
  library.bind(bound.primary_context_retain, "cuDevicePrimaryCtxRetain");
  library.bind(bound.context_push, "cuCtxPushCurrent_v2");
  library.bind(bound.context_pop, "cuCtxPopCurrent_v2");
  library.bind(bound.context_synchronize, "cuCtxSynchronize");
  library.bind(bound.stream_wait_event, "cuStreamWaitEvent");
  library.bind(bound.event_destroy, "cuEventDestroy_v2");
  library.bind(bound.stream_create, "cuStreamCreate");
  library.bind(bound.stream_synchronize, "cuStreamSynchronize");
  library.bind(bound.stream_query, "cuStreamQuery");
  library.bind(bound.event_create, "cuEventCreate");
  library.bind(bound.event_record, "cuEventRecord");
  library.bind(bound.event_query, "cuEventQuery");
  library.bind(bound.event_synchronize, "cuEventSynchronize");
  library.bind(bound.allocate, "cuMemAlloc_v2");
  library.bind(bound.free, "cuMemFree_v2");
  library.bind(bound.allocate_pinned, "cuMemHostAlloc");
  library.bind(bound.free_pinned, "cuMemFreeHost");
  library.bind(bound.copy_to_device, "cuMemcpyHtoDAsync_v2");
  library.bind(bound.copy_to_host, "cuMemcpyDtoHAsync_v2");
  library.bind(bound.fill_words, "cuMemsetD32Async");
  library.bind(bound.module_load, "cuModuleLoadData");
  library.bind(bound.module_unload, "cuModuleUnload");
  library.bind(bound.module_function, "cuModuleGetFunction");
  library.bind(bound.launch, "cuLaunchKernel");
  library.bind(bound.stream_destroy, "cuStreamDestroy_v2");
  library.bind(bound.begin_capture, "cuStreamBeginCapture_v2");
  library.bind(bound.end_capture, "cuStreamEndCapture");
  library.bind(bound.graph_create, "cuGraphCreate");
  library.bind(bound.graph_destroy, "cuGraphDestroy");
  library.bind(bound.add_kernel_node, "cuGraphAddKernelNode_v2");
  library.bind(bound.add_child_node, "cuGraphAddChildGraphNode");
  library.bind(bound.graph_instantiate, "cuGraphInstantiateWithFlags");
  library.bind(bound.set_kernel_node, "cuGraphExecKernelNodeSetParams_v2");
  library.bind(bound.set_child_node, "cuGraphExecChildGraphNodeSetParams");
  library.bind(bound.graph_launch, "cuGraphLaunch");
  library.bind(bound.executable_destroy, "cuGraphExecDestroy");
  return bound;
}

const Api& api() {
  static const Api loaded = load();
  return loaded;
}

int driver_version() {
  int version = 0;
  check(api().driver_version(&version), "asking for the driver's version");
  return version;
}

void check(Result result, std::string_view action) {
  if (result == out_of_memory) {
    fail<MemoryError>("cuda", action, " failed: ", describe(api(), result));
  }
  check_opening(result, action);
}

void check_opening(Result result, std::string_view action) {
  if (result != success) fail<DeviceError>("cuda", action, " failed: ", describe(api(), result));
}

void require_unbroken_context() {
  const Result result = api().stream_query(nullptr);
  if (is_sticky(result)) check(result, "earlier work");
}

}  // namespace trine::detail::cuda
