// Back ends in shared libraries.
#include <mutex>
#include <set>

#include "core/dynamic_library.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"
#include "trine/extension/backend.hpp"

namespace trine::extension {

void load_backend(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    detail::fail<ValueError>("load_backend", "the path is empty or holds a NUL character");
  }
  const detail::DynamicLibrary library(detail::text_of("load_backend: ", path), {&path, 1});
  void* const entry = library.find("trine_register_backend");
  if (entry == nullptr) {
    detail::fail<DeviceError>("load_backend", path,
                              " is no back end: it does not export trine_register_backend");
  }
  struct Loaded {
    std::recursive_mutex mutex;  // One library may load another.
    std::set<void*> entries;
  };
  static auto* const loaded = new Loaded;
  const std::lock_guard lock(loaded->mutex);
  if (!loaded->entries.insert(entry).second) return;
  try {
    reinterpret_cast<decltype(&trine_register_backend)>(entry)();
  } catch (...) {
    loaded->entries.erase(entry);
    throw;
  }
}

}  // namespace trine::extension
