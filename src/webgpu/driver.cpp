#include "webgpu/driver.hpp"

#include "backend/settings.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::webgpu {

Profile profile_from_environment() {
  const std::string_view name = environment("TRINE_WEBGPU_PROFILE");
  if (name.empty() || name == "full") return Profile::full;
  if (name == "baseline") return Profile::baseline;
  fail<ValueError>("TRINE_WEBGPU_PROFILE", "'", name, "' is not a profile; use full or baseline");
}

// With wgpu-native's headers, native/ defines these.
#ifndef TRINE_HAS_WGPU
int adapter_count() {
  throw DeviceError(
      "trine was built without wgpu-native's headers; install wgpu-native 27 and build it again");
}

std::unique_ptr<gpu::Driver> open_driver(int /*adapter*/, Profile /*profile*/) {
  adapter_count();
  return nullptr;
}
#endif

}  // namespace trine::detail::webgpu
