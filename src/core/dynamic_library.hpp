// Libraries that are opened at run time, so that one binary runs with or without them.
#pragma once

#include <span>
#include <string>

namespace trine::detail {

/// An open shared library. It is never closed, as drivers do not survive being unloaded.
class DynamicLibrary {
 public:
  /// Opens the first of the names or paths that loads. Throws DeviceError, which begins with
  /// `what` and gives the loader's reason, if none does.
  DynamicLibrary(std::string what, std::span<const std::string> candidates);

  /// The symbol's address, or null.
  void* find(const char* symbol) const;

  /// Sets a function pointer. Throws DeviceError if the library is too old to have the symbol.
  template <class Function>
  void bind(Function*& pointer, const char* symbol) const {
    pointer = reinterpret_cast<Function*>(require(symbol));
  }

 private:
  void* require(const char* symbol) const;

  std::string what_;
  void* handle_ = nullptr;
};

/// The folder of the binary that holds trine's code.
std::string library_folder();

}  // namespace trine::detail
