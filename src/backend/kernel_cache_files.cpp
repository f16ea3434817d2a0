#include "backend/kernel_cache_files.hpp"

#include <unistd.h>

#include "backend/settings.hpp"
#include "core/text.hpp"

namespace trine::detail {

std::string kernel_cache_root() {
  if (const auto chosen = environment("TRINE_CACHE_DIR"); !chosen.empty()) return text_of(chosen);
  if (const auto shared = environment("XDG_CACHE_HOME"); shared.starts_with('/')) {
    return text_of(shared, "/trine");
  }
  const std::string_view home = environment("HOME");
  return home.empty() ? "" : text_of(home, "/.cache/trine");
}

std::string kernel_cache_folder(const std::string& root) {
  return text_of(root, "/kernels-", geteuid());
}

bool is_kernel_cache_file(std::string_view name) {
  std::string form;  // The name with one 0 for each run of digits.
  for (const char each : name) {
    const bool is_digit = each >= '0' && each <= '9';
    if (!is_digit || !form.ends_with('0')) form += is_digit ? '0' : each;
  }
  return form == "0.kernel" || form == "0.kernel.0.0";
}

}  // namespace trine::detail
