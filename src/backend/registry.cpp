#include "backend/registry.hpp"

#include <array>
#include <atomic>
#include <charconv>
#include <mutex>
#include <optional>
#include <ostream>

#include "backend/host_commands.hpp"
#include "backend/interception.hpp"
#include "backend/registration.hpp"
#include "backend/settings.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine {

namespace detail {

struct DeviceAccess {
  static std::size_t platform(Device device) { return device.platform_; }
  static Device make(std::size_t platform, int index) {
    Device device;
    device.platform_ = static_cast<std::uint8_t>(platform);
    device.index_ = static_cast<std::uint8_t>(index);
    return device;
  }
};

namespace {

constexpr int max_devices = 256;
constexpr std::size_t max_platforms = 256;

struct PlatformState {
  std::string kind;
  std::function<int()> find_count;
  std::function<std::unique_ptr<Backend>(Device)> open;

  std::mutex mutex;
  std::atomic<bool> has_been_asked{false};
  bool is_disowned = false;
  std::optional<int> count;
  std::string why_missing;
  std::array<std::atomic<Backend*>, max_devices> backends{};
};

// The built-in platforms, and then the registered ones. It only grows, so reading takes no lock.
class PlatformList {
 public:
  static PlatformList& instance() {
    return lasting([] { return PlatformList(); });
  }

  std::size_t size() const { return size_.load(std::memory_order_acquire); }
  PlatformState& operator[](std::size_t platform) const { return *states_[platform]; }

  std::optional<std::size_t> find(std::string_view kind) const {
    for (std::size_t platform = 0; platform < size(); ++platform) {
      if (states_[platform]->kind == kind) return platform;
    }
    return std::nullopt;
  }

  void add(std::string kind, std::function<int()> count,
           std::function<std::unique_ptr<Backend>(Device)> open) {
    auto state = std::make_unique<PlatformState>();
    state->kind = std::move(kind);
    state->find_count = std::move(count);
    state->open = std::move(open);
    const std::lock_guard lock(mutex_);
    if (find(state->kind)) {
      fail<ValueError>("register_backend", "there already is a kind of device called ",
                       state->kind);
    }
    if (size() == max_platforms) {
      fail<ValueError>("register_backend", "there are ", max_platforms, " kinds of device already");
    }
    states_[size()] = std::move(state);
    size_.fetch_add(1, std::memory_order_release);
  }

 private:
  PlatformList() {
    for (const Platform& platform : platforms()) {
      add(std::string(platform.kind), platform.count, platform.open);
    }
  }

  BriefMutex mutex_;
  std::array<std::unique_ptr<PlatformState>, max_platforms> states_;
  std::atomic<std::size_t> size_{0};
};

PlatformState& state_of(std::size_t platform) { return PlatformList::instance()[platform]; }
std::size_t platform_count() { return PlatformList::instance().size(); }

int device_count(std::size_t platform) {
  PlatformState& state = state_of(platform);
  if (state.is_disowned) return 0;
  state.has_been_asked = true;
  const std::lock_guard lock(state.mutex);
  if (!state.count) {
    try {
      state.count = std::min(state.find_count(), max_devices);
    } catch (const DeviceError& error) {
      state.count = 0;
      state.why_missing = error.what();
    }
  }
  return *state.count;
}

Backend& open_backend(Device device) {
  const std::size_t platform = DeviceAccess::platform(device);
  PlatformState& state = state_of(platform);
  const int count = device_count(platform);
  if (count == 0) {
    throw DeviceError(text_of(
        device, " is not available: ", state.is_disowned ? fork_advice : state.why_missing));
  }
  if (device.index() >= count) {
    throw DeviceError(text_of(device, " is not available: the last ", device.kind(), " device is ",
                              DeviceAccess::make(platform, count - 1)));
  }
  const std::lock_guard lock(state.mutex);
  std::atomic<Backend*>& slot = state.backends[static_cast<std::size_t>(device.index())];
  if (slot == nullptr) {
    std::unique_ptr<Backend> opened = state.open(device);
    if (device.is_cpu()) make_routines_recordable(*opened);
    make_routines_interceptable(*opened);
    slot = opened.release();
  }
  return *slot;
}

// The devices of one platform that open. Using one that does not tells why.
std::vector<Device> usable_devices(std::size_t platform) {
  std::vector<Device> usable;
  for (int index = 0; index < device_count(platform); ++index) {
    try {
      usable.push_back(backend_of(DeviceAccess::make(platform, index)).device());
    } catch (const DeviceError&) {
      continue;
    }
  }
  return usable;
}

Device device_from_environment() {
  const std::string_view name = environment("TRINE_DEVICE");
  try {
    return name.empty() ? Device() : Device(name);
  } catch (const ValueError& error) {
    fail<ValueError>("TRINE_DEVICE", error.what());
  }
}

std::atomic<Device>& default_device_slot() {
  return lasting([] { return std::atomic<Device>(device_from_environment()); });
}

}  // namespace

Backend& backend_of(Device device) {
  const PlatformState& state = state_of(DeviceAccess::platform(device));
  Backend* backend = state.backends[static_cast<std::size_t>(device.index())];
  return backend != nullptr && !state.is_disowned ? *backend : open_backend(device);
}

int count_like(Device device) { return device_count(DeviceAccess::platform(device)); }

void register_platform(std::string kind, std::function<int()> count,
                       std::function<std::unique_ptr<Backend>(Device)> open) {
  PlatformList::instance().add(std::move(kind), std::move(count), std::move(open));
}

bool is_registered(Device device) { return DeviceAccess::platform(device) >= platforms().size(); }

std::vector<Device> first_device_of_each_kind() {
  std::vector<Device> firsts(platform_count());
  for (std::size_t platform = 0; platform < firsts.size(); ++platform) {
    firsts[platform] = DeviceAccess::make(platform, 0);
  }
  return firsts;
}

std::vector<Backend*> open_backends() {
  std::vector<Backend*> open;
  for (std::size_t platform = 0; platform < platform_count(); ++platform) {
    if (state_of(platform).is_disowned) continue;
    for (Backend* backend : state_of(platform).backends) {
      if (backend != nullptr) open.push_back(backend);
    }
  }
  return open;
}

void prepare_devices_for_child() noexcept {
  // Another thread may have been opening the CPU, which the child then does anew.
  std::construct_at(&state_of(0).mutex);
  for (std::size_t platform = 1; platform < platform_count(); ++platform) {
    PlatformState& state = state_of(platform);
    if (!state.has_been_asked) continue;
    const std::unique_lock lock(state.mutex, std::try_to_lock);
    if (lock && state.count == 0) continue;  // The reason why there is none still holds.
    state.is_disowned = true;
    for (Backend* backend : state.backends) {
      if (backend != nullptr) backend->allocator().disown();
    }
  }
}

}  // namespace detail

Device::Device(std::string_view name) {
  const std::size_t colon = name.find(':');
  bool is_valid = true;
  if (colon != std::string_view::npos) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + colon + 1, end, index_);
    is_valid = parsed.ec == std::errc{} && parsed.ptr == end;
  }
  const auto platform = detail::PlatformList::instance().find(name.substr(0, colon));
  if (is_valid && platform) {
    platform_ = static_cast<std::uint8_t>(*platform);
    return;
  }
  std::string kinds;
  for (const Device first : detail::first_device_of_each_kind()) {
    kinds += detail::text_of(first.is_cpu() ? "" : ", ", first.kind());
  }
  detail::fail<ValueError>("Device", "'", name, "' is not a device; give a kind (", kinds,
                           ") and, if need be, an index, as in cuda:1");
}

std::string_view Device::kind() const { return detail::state_of(platform_).kind; }

std::string to_string(Device device) {
  return device == Device() ? "cpu" : detail::text_of(device.kind(), ':', device.index());
}

std::ostream& operator<<(std::ostream& stream, Device device) {
  return stream << to_string(device);
}

std::vector<Device> devices() {
  std::vector<Device> all;
  for (std::size_t platform = 0; platform < detail::platform_count(); ++platform) {
    for (const Device device : detail::usable_devices(platform)) all.push_back(device);
  }
  return all;
}

DeviceProperties properties(Device device) { return detail::backend_of(device).properties(); }

bool supports(Device device, DType dtype) { return detail::backend_of(device).supports(dtype); }

Device best_device() {
  for (std::size_t platform = 1; platform < detail::platforms().size(); ++platform) {
    for (const Device device : detail::usable_devices(platform)) {
      if (properties(device).is_gpu) return device;
    }
  }
  return {};
}

Device default_device() { return detail::default_device_slot(); }

void set_default_device(Device device) {
  detail::default_device_slot() = detail::backend_of(device).device();
}

}  // namespace trine
