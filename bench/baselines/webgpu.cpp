#include <algorithm>
#include <memory>
#include <string_view>

#include "baselines/devices.hpp"

#ifdef TRINE_HAS_WGPU
#include <wgpu.h>

namespace bench {

namespace {

const trine::detail::DynamicLibrary& library() {
  static const auto opened = open_library({"libwgpu_native.so", TRINE_WGPU_PATH});
  return opened;
}

// The function of that name, from the library that was opened at run time.
#define WGPU(name) reinterpret_cast<decltype(&wgpu##name)>(library().find("wgpu" #name))

WGPUAdapter find_adapter(WGPUInstance instance, const std::string& name) {
  const WGPUInstanceEnumerateAdapterOptions options{nullptr, WGPUInstanceBackend_Primary};
  std::vector<WGPUAdapter> adapters(WGPU(InstanceEnumerateAdapters)(instance, &options, nullptr));
  WGPU(InstanceEnumerateAdapters)(instance, &options, adapters.data());
  for (WGPUAdapter adapter : adapters) {
    WGPUAdapterInfo info{};
    WGPU(AdapterGetInfo)(adapter, &info);
    const bool matches = std::string_view(info.device.data, info.device.length) == name;
    WGPU(AdapterInfoFreeMembers)(info);
    if (matches) return adapter;
  }
  throw Unavailable("no adapter is called " + name);
}

// The device is kept until the program ends.
WGPUDevice open_device(const std::string& adapter_name) {
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  extras.backends = WGPUInstanceBackend_Primary;
  WGPUInstanceDescriptor instance{};
  instance.nextInChain = &extras.chain;
  WGPUAdapter adapter = find_adapter(WGPU(CreateInstance)(&instance), adapter_name);

  WGPULimits limits{};
  WGPU(AdapterGetLimits)(adapter, &limits);
  WGPUDeviceDescriptor descriptor{};
  descriptor.requiredLimits = &limits;
  WGPUDevice device = nullptr;
  const auto keep = [](WGPURequestDeviceStatus, WGPUDevice made, WGPUStringView, void* place,
                       void*) { *static_cast<WGPUDevice*>(place) = made; };
  WGPU(AdapterRequestDevice)(adapter, &descriptor,
                             {nullptr, WGPUCallbackMode_AllowSpontaneous, keep, &device, nullptr});
  if (device == nullptr) throw Unavailable("cannot open " + adapter_name);
  return device;
}

using Buffer = std::shared_ptr<WGPUBufferImpl>;

Buffer make_buffer(WGPUDevice device, std::size_t bytes, WGPUBufferUsage usage) {
  const WGPUBufferDescriptor descriptor{nullptr, {}, usage | WGPUBufferUsage_CopyDst, bytes, 0};
  return {WGPU(DeviceCreateBuffer)(device, &descriptor), WGPU(BufferRelease)};
}

void copy_and_wait(WGPUDevice device, WGPUQueue queue, const Buffer& from, const Buffer& to,
                   std::size_t bytes, std::int64_t runs) {
  WGPUCommandEncoder encoder = WGPU(DeviceCreateCommandEncoder)(device, nullptr);
  for (std::int64_t run = 0; run < runs; ++run) {
    WGPU(CommandEncoderCopyBufferToBuffer)(encoder, from.get(), 0, to.get(), 0, bytes);
  }
  WGPUCommandBuffer commands = WGPU(CommandEncoderFinish)(encoder, nullptr);
  WGPU(QueueSubmit)(queue, 1, &commands);
  WGPU(CommandBufferRelease)(commands);
  WGPU(CommandEncoderRelease)(encoder);
  WGPU(DevicePoll)(device, 1, nullptr);
}

void check_copy(WGPUDevice device, WGPUQueue queue, const Buffer& copy,
                std::span<const float> values) {
  const std::size_t bytes = values.size_bytes();
  const Buffer visible = make_buffer(device, bytes, WGPUBufferUsage_MapRead);
  copy_and_wait(device, queue, copy, visible, bytes, 1);
  const auto ignore = [](WGPUMapAsyncStatus, WGPUStringView, void*, void*) {};
  WGPU(BufferMapAsync)(visible.get(), WGPUMapMode_Read, 0, bytes,
                       {nullptr, WGPUCallbackMode_AllowSpontaneous, ignore, nullptr, nullptr});
  WGPU(DevicePoll)(device, 1, nullptr);
  const auto* read =
      static_cast<const float*>(WGPU(BufferGetConstMappedRange)(visible.get(), 0, bytes));
  if (read == nullptr || !std::equal(values.begin(), values.end(), read)) {
    throw std::runtime_error("wrong result from copyBufferToBuffer");
  }
}

}  // namespace

Contender webgpu_copy(const std::string& adapter_name, std::span<const float> values) {
  WGPUDevice device = open_device(adapter_name);
  WGPUQueue queue = WGPU(DeviceGetQueue)(device);
  const std::size_t bytes = values.size_bytes();
  const WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc;
  const Buffer source = make_buffer(device, bytes, usage);
  const Buffer destination = make_buffer(device, bytes, usage);
  WGPU(QueueWriteBuffer)(queue, source.get(), 0, values.data(), bytes);
  copy_and_wait(device, queue, source, destination, bytes, 1);
  check_copy(device, queue, destination, values);
  return {
      "copyBufferToBuffer", 2 * static_cast<double>(bytes), [=](std::int64_t runs) {
        return seconds_of([&] { copy_and_wait(device, queue, source, destination, bytes, runs); });
      }};
}

}  // namespace bench

#else

bench::Contender bench::webgpu_copy(const std::string& /*adapter_name*/,
                                    std::span<const float> /*values*/) {
  throw Unavailable("built without wgpu.h");
}

#endif
