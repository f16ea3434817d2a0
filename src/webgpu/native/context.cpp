#include "webgpu/native/context.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <tuple>
#include <vector>

#include "core/text.hpp"
#include "trine/error.hpp"
#include "webgpu/native/exit_guard.hpp"

namespace trine::detail::webgpu {

namespace {

// Waking from a sleep can take longer than the work itself, so a wait spins first. A software
// adapter needs the core that this keeps busy.
constexpr std::chrono::microseconds longest_spin(10000);
constexpr std::chrono::microseconds longest_software_spin(20);
// It then sleeps for this part of the time that it has waited so far.
constexpr int naps_per_wait = 64;
constexpr std::chrono::nanoseconds longest_nap = std::chrono::milliseconds(2);

thread_local ErrorScope* innermost_scope = nullptr;

struct Adapter {
  WGPUAdapter handle = nullptr;
  std::string name;
  std::string description;
  WGPUAdapterType type = WGPUAdapterType_Unknown;
  WGPUBackendType api = WGPUBackendType_Undefined;
  bool has_one_subgroup_width = false;
  bool has_nvidia_driver = false;
};

const char* api_name(WGPUBackendType backend) {
  if (backend == WGPUBackendType_Metal) return "Metal";
  return backend == WGPUBackendType_D3D12 ? "Direct3D 12" : "Vulkan";
}

Adapter describe(WGPUAdapter handle) {
  // AMD's and Intel's compilers choose a subgroup width for each kernel.
  constexpr std::uint32_t nvidia = 0x10DE;
  constexpr std::uint32_t apple = 0x106B;
  constexpr std::uint32_t mesa = 0x10005;
  WGPUAdapterInfo info{};
  wgpu().AdapterGetInfo(handle, &info);
  Adapter adapter{.handle = handle,
                  .name = string_of(info.device),
                  .description = text_of("wgpu-native on ", api_name(info.backendType), ", ",
                                         string_of(info.vendor), ' ', string_of(info.description)),
                  .type = info.adapterType,
                  .api = info.backendType,
                  .has_one_subgroup_width =
                      info.vendorID == nvidia || info.vendorID == apple || info.vendorID == mesa,
                  .has_nvidia_driver = info.backendType == WGPUBackendType_Vulkan &&
                                       string_of(info.vendor) == "NVIDIA"};
  wgpu().AdapterInfoFreeMembers(info);
  return adapter;
}

struct Instance {
  WGPUInstance handle = nullptr;
  std::vector<Adapter> adapters;
};

Instance open_instance() {
  // With the secondary back ends allowed, a missing Vulkan driver would silently give OpenGL.
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  extras.backends = WGPUInstanceBackend_Primary;
  extras.flags = WGPUInstanceFlag_DiscardHalLabels;
  WGPUInstanceDescriptor descriptor{};
  descriptor.nextInChain = &extras.chain;
  Instance instance{wgpu().CreateInstance(&descriptor), {}};
  if (instance.handle == nullptr) return instance;

  const WGPUInstanceEnumerateAdapterOptions options{nullptr, WGPUInstanceBackend_Primary};
  std::vector<WGPUAdapter> handles(
      wgpu().InstanceEnumerateAdapters(instance.handle, &options, nullptr));
  if (handles.empty()) return instance;
  wgpu().InstanceEnumerateAdapters(instance.handle, &options, handles.data());
  for (const WGPUAdapterType type : {WGPUAdapterType_DiscreteGPU, WGPUAdapterType_IntegratedGPU,
                                     WGPUAdapterType_Unknown, WGPUAdapterType_CPU}) {
    for (WGPUAdapter handle : handles) {
      if (Adapter adapter = describe(handle); adapter.type == type) {
        instance.adapters.push_back(std::move(adapter));
      }
    }
  }
  if (!instance.adapters.empty() && instance.adapters[0].type != WGPUAdapterType_CPU)
    spare_children_the_exit_handlers();
  return instance;
}

// Never released: devices live until the process ends.
const Instance& shared_instance() {
  static const auto* const instance = new Instance(open_instance());
  return *instance;
}

const std::vector<Adapter>& adapters() { return shared_instance().adapters; }

// Lowers the limits that kernels depend on to the WebGPU standard's defaults.
void lower_to_baseline(WGPULimits& limits) {
  const auto lower = [](auto& limit, std::uint32_t standard) {
    if (limit > standard) limit = standard;
  };
  const gpu::Capabilities standard;
  lower(limits.maxStorageBuffersPerShaderStage, standard.max_bindings);
  lower(limits.maxUniformBufferBindingSize, 65536);
  lower(limits.maxStorageBufferBindingSize, static_cast<std::uint32_t>(standard.max_binding_bytes));
  lower(limits.maxBufferSize, static_cast<std::uint32_t>(standard.max_buffer_bytes));
  lower(limits.maxComputeWorkgroupStorageSize, standard.max_shared_bytes);
  lower(limits.maxComputeInvocationsPerWorkgroup, standard.max_workgroup_size);
  lower(limits.maxComputeWorkgroupSizeX, standard.max_workgroup_size);
  lower(limits.maxComputeWorkgroupsPerDimension, standard.max_groups[0]);
  limits.minUniformBufferOffsetAlignment = 256;
  limits.minStorageBufferOffsetAlignment = 256;
}

gpu::Capabilities capabilities_of(const WGPULimits& limits) {
  gpu::Capabilities capabilities;
  capabilities.max_workgroup_size =
      std::min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX);
  capabilities.max_shared_bytes = limits.maxComputeWorkgroupStorageSize;
  capabilities.max_groups.fill(limits.maxComputeWorkgroupsPerDimension);
  capabilities.max_bindings = std::min(
      {limits.maxStorageBuffersPerShaderStage, limits.maxBindingsPerBindGroup, gpu::most_bindings});
  capabilities.max_buffer_bytes = limits.maxBufferSize;
  capabilities.max_binding_bytes =
      std::min(limits.maxStorageBufferBindingSize, limits.maxBufferSize) / 16 * 16;
  capabilities.binding_alignment = std::max(limits.minStorageBufferOffsetAlignment, 16U);
  return capabilities;
}

}  // namespace

int adapter_count() {
  if (adapters().empty()) {
    throw DeviceError(
        "wgpu-native found no adapter; install a Vulkan loader and your GPU's Vulkan driver, or "
        "Mesa's lavapipe to run without a GPU");
  }
  return static_cast<int>(adapters().size());
}

ErrorScope::ErrorScope() : outer_(innermost_scope) { innermost_scope = this; }

ErrorScope::~ErrorScope() { innermost_scope = outer_; }

void ErrorScope::check(std::string_view action) const {
  if (message_) fail<DeviceError>("webgpu", action, " failed: ", *message_);
}

void ErrorScope::report(bool is_out_of_memory, WGPUStringView message) {
  if (innermost_scope == nullptr || innermost_scope->failed()) return;
  innermost_scope->message_ = string_of(message);
  // wgpu-native 27 passes off a failed allocation as a validation error.
  innermost_scope->is_out_of_memory_ =
      is_out_of_memory || innermost_scope->message_->find("Not enough memory") != std::string::npos;
}

Context::Context(int adapter, Profile profile) {
  const Adapter& chosen = adapters().at(static_cast<std::size_t>(adapter));
  std::vector<WGPUFeatureName> features;
  const auto enable = [&](WGPUNativeFeature feature) {
    const auto name = static_cast<WGPUFeatureName>(feature);
    if (profile != Profile::full || wgpu().AdapterHasFeature(chosen.handle, name) == 0)
      return false;
    features.push_back(name);
    return true;
  };
  properties_.name = chosen.name;
  properties_.description =
      chosen.description + (profile == Profile::baseline ? ", baseline profile" : "");
  properties_.is_gpu = chosen.type != WGPUAdapterType_CPU;
  properties_.has_int64 = enable(WGPUNativeFeature_ShaderInt64);
  // float64 functions are built from the bits of their arguments.
  properties_.has_float64 = properties_.has_int64 && enable(WGPUNativeFeature_ShaderF64);
  has_fixed_subgroups_ = chosen.has_one_subgroup_width && enable(WGPUNativeFeature_Subgroup);

  WGPUNativeLimits native{};
  native.chain.sType = static_cast<WGPUSType>(WGPUSType_NativeLimits);
  WGPULimits limits{};
  limits.nextInChain = &native.chain;
  wgpu().AdapterGetLimits(chosen.handle, &limits);
  if (!enable(WGPUNativeFeature_PushConstants)) native.maxPushConstantSize = 0;
  if (profile == Profile::baseline) lower_to_baseline(limits);
  request_device(chosen.handle, features, limits);

  wgpu().DeviceGetLimits(device(), &limits);
  capabilities_ = capabilities_of(limits);
  if (chosen.api == WGPUBackendType_Vulkan) {
    // Its drivers refuse an allocation of 4 GiB, a limit that wgpu-native does not pass on.
    constexpr std::size_t largest_allocation = std::size_t{4094} << 20U;
    capabilities_.max_buffer_bytes = std::min(capabilities_.max_buffer_bytes, largest_allocation);
  }
  capabilities_.max_push_constant_bytes = std::min(native.maxPushConstantSize, 256U);
  capabilities_.has_nvidia_arithmetic = chosen.has_nvidia_driver && profile == Profile::full;
}

// Releasing a lost device would abort.
Context::~Context() {
  look_for_loss();
  if (is_lost_) std::ignore = device_.release();
}

void Context::request_device(WGPUAdapter adapter, std::span<const WGPUFeatureName> features,
                             const WGPULimits& limits) {
  WGPUDeviceDescriptor descriptor{};
  descriptor.requiredFeatureCount = features.size();
  descriptor.requiredFeatures = features.data();
  descriptor.requiredLimits = &limits;
  // Without these two callbacks, wgpu-native aborts at the first error.
  descriptor.uncapturedErrorCallbackInfo.userdata1 = this;
  descriptor.uncapturedErrorCallbackInfo.callback =
      [](const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void* context, void*) {
        // wgpu-native 27 passes off a loss, too, as a validation error.
        if (string_of(message).find("device is lost") != std::string::npos) {
          static_cast<Context*>(context)->is_lost_ = true;
        }
        ErrorScope::report(type == WGPUErrorType_OutOfMemory, message);
      };
  descriptor.deviceLostCallbackInfo.mode = WGPUCallbackMode_AllowSpontaneous;
  descriptor.deviceLostCallbackInfo.userdata1 = this;
  descriptor.deviceLostCallbackInfo.callback = [](const WGPUDevice*, WGPUDeviceLostReason,
                                                  WGPUStringView message, void* context, void*) {
    static_cast<Context*>(context)->is_lost_ = true;
    ErrorScope::report(false, message);
  };

  // wgpu-native answers before it returns.
  WGPURequestDeviceCallbackInfo answer{};
  answer.mode = WGPUCallbackMode_AllowSpontaneous;
  answer.userdata1 = this;
  answer.callback = [](WGPURequestDeviceStatus status, WGPUDevice granted, WGPUStringView message,
                       void* context, void*) {
    static_cast<Context*>(context)->device_.reset(granted);
    if (status != WGPURequestDeviceStatus_Success) ErrorScope::report(false, message);
  };
  const ErrorScope errors;
  wgpu().AdapterRequestDevice(adapter, &descriptor, answer);
  errors.check(text_of("opening ", properties_.name));
}

void Context::check_alive() const {
  if (is_lost_) {
    fail<DeviceError>("webgpu", properties_.name,
                      " was lost, and its tensors with it; restart the program");
  }
}

// Polling takes note of a loss without telling, and making any object then fails.
void Context::look_for_loss() const noexcept {
  wgpu().InstanceProcessEvents(shared_instance().handle);
  const ErrorScope ignored;
  const WGPUBindGroupLayoutDescriptor nothing{};
  const Owned<WGPUBindGroupLayout> probe(wgpu().DeviceCreateBindGroupLayout(device(), &nothing));
}

void Context::poll() const {
  look_for_loss();
  check_alive();
}

// wgpu-native's only way to block would abort if the device were lost meanwhile.
void Context::wait_for(const Signal& signal) const {
  check_alive();
  const auto start = std::chrono::steady_clock::now();
  for (bool is_first = true; !signal.is_answered(); is_first = false) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (!is_first && waited > (properties_.is_gpu ? longest_spin : longest_software_spin)) {
      std::this_thread::sleep_for(std::min(waited / naps_per_wait, longest_nap));
    }
    poll();
  }
}

Signal Context::start_mapping(WGPUBuffer buffer, WGPUMapMode mode, std::size_t bytes) const {
  Signal mapped;
  WGPUBufferMapCallbackInfo answer{};
  answer.mode = WGPUCallbackMode_AllowProcessEvents;
  answer.userdata1 = mapped.lend();
  answer.callback = [](WGPUMapAsyncStatus status, WGPUStringView, void* signal, void*) {
    Signal::answer(signal, status == WGPUMapAsyncStatus_Success);
  };
  const ErrorScope errors;
  wgpu().BufferMapAsync(buffer, mode, 0, bytes, answer);
  check_alive();
  errors.check("mapping a staging buffer");
  return mapped;
}

void Context::wait_for_mapping(const Signal& mapped) const {
  wait_for(mapped);
  // Asking for the range of a buffer that is not mapped would abort.
  if (!mapped.has_succeeded()) fail<DeviceError>("webgpu", properties_.name, " stopped answering");
}

Owned<WGPUBuffer> Context::try_create_buffer(std::size_t bytes, WGPUBufferUsage usage) const {
  WGPUBufferDescriptor descriptor{};
  descriptor.usage = usage;
  descriptor.size = bytes;
  const ErrorScope errors;
  Owned<WGPUBuffer> buffer(wgpu().DeviceCreateBuffer(device(), &descriptor));
  check_alive();
  if (errors.is_out_of_memory()) return nullptr;
  errors.check("creating a buffer");
  return buffer;
}

Owned<WGPUBuffer> Context::create_buffer(std::size_t bytes, WGPUBufferUsage usage) const {
  Owned<WGPUBuffer> buffer = try_create_buffer(bytes, usage);
  if (!buffer) {
    fail<MemoryError>("webgpu", properties_.name, " has no room for a working buffer of ",
                      format_bytes(bytes));
  }
  return buffer;
}

}  // namespace trine::detail::webgpu
