// Back ends in shared libraries.
#include <dlfcn.h>

#include <filesystem>
#include <mutex>
#include <set>
#include <string_view>

#include "core/dynamic_library.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"
#include "trine/extension/backend.hpp"
#include "trine/runtime.hpp"

namespace trine::extension {

namespace {

// The system's loader does not look for a bare name in the current folder.
std::string name_for_loader(const std::string& path) {
  std::error_code ignored;
  const bool is_here =
      path.find('/') == std::string::npos && std::filesystem::is_regular_file(path, ignored);
  // In full, since the loader takes a name that it has seen for the same library.
  return is_here ? std::filesystem::absolute(path, ignored).string() : path;
}

const void* binary_holding(const void* symbol) {
  Dl_info info{};
  return dladdr(symbol, &info) != 0 ? info.dli_fbase : nullptr;
}

void require_same_version(const std::string& path, void* entry, void* stamp) {
  // A lookup also searches the library's dependencies, of which trine is one.
  if (stamp == nullptr || binary_holding(stamp) != binary_holding(entry)) {
    detail::fail<DeviceError>("load_backend", path,
                              " does not tell its version of trine; include <trine/extension.hpp> "
                              "in it, and let it export trine_header_version");
  }
  const std::string_view built_with = reinterpret_cast<decltype(&trine_header_version)>(stamp)();
  if (built_with == version()) return;
  detail::fail<DeviceError>("load_backend", path, " was built against trine ", built_with,
                            ", and this is trine ", version(),
                            "; build it again with this version's headers");
}

}  // namespace

void load_backend(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    detail::fail<ValueError>("load_backend", "the path is empty or holds a NUL character");
  }
  const std::string name = name_for_loader(path);
  const detail::DynamicLibrary library(detail::text_of("load_backend: ", path), {&name, 1});
  void* const entry = library.find("trine_register_backend");
  if (entry == nullptr) {
    detail::fail<DeviceError>("load_backend", path,
                              " is no back end: it does not export trine_register_backend");
  }
  require_same_version(path, entry, library.find("trine_header_version"));
  struct Loaded {
    std::recursive_mutex mutex;  // One library may load another.
    std::set<void*> entries;
  };
  Loaded& loaded = detail::lasting([] { return Loaded(); });
  const std::lock_guard lock(loaded.mutex);
  if (!loaded.entries.insert(entry).second) return;
  try {
    reinterpret_cast<decltype(&trine_register_backend)>(entry)();
  } catch (...) {
    loaded.entries.erase(entry);
    throw;
  }
}

}  // namespace trine::extension
