#include "core/dynamic_library.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <utility>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

DynamicLibrary::DynamicLibrary(std::string what, std::span<const std::string> candidates)
    : what_(std::move(what)) {
  std::string reason;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    const char* error = dlerror();
    const std::string_view message = error != nullptr ? error : "";
    // A file that exists and fails to load tells more than one that is missing.
    const bool is_missing =
        message.starts_with(candidate) && message.find("No such file") != std::string_view::npos;
    if (reason.empty() || !is_missing) reason = message;
  }
  throw DeviceError(text_of(what_, " could not be loaded (", reason, ")"));
}

void* DynamicLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

void* DynamicLibrary::require(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) {
    throw DeviceError(text_of(what_, " has no ", symbol, "; install a newer version"));
  }
  return address;
}

std::string library_folder() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&library_folder), &info) == 0) return ".";
  std::string path = info.dli_fname;
  // A program that holds the library itself is named as it was started, perhaps through PATH.
  if (path.find('/') == std::string::npos) {
    std::error_code ignored;
    path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  }
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

}  // namespace trine::detail
