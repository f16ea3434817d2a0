// Where compiled kernels are kept on disk, and what their files are called.
#pragma once

#include <string>
#include <string_view>

namespace trine::detail {

/// As TRINE_CACHE_DIR, XDG_CACHE_HOME or HOME says; empty if none does.
std::string kernel_cache_root();
/// This user's folder under a root.
std::string kernel_cache_folder(const std::string& root);
/// Whether the name is an entry's, NUMBER.kernel, or an unfinished one's, which has two more
/// numbers.
bool is_kernel_cache_file(std::string_view name);

}  // namespace trine::detail
