// trine clear-cache
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "backend/kernel_cache_files.hpp"
#include "command/display.hpp"
#include "command/subcommand.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::command {

namespace {

void clear_cache(Invocation& call) {
  if (!call.operands().empty()) {
    throw UsageError("clear-cache takes no operand; TRINE_CACHE_DIR names another folder");
  }
  const std::string root = kernel_cache_root();
  if (root.empty()) {
    call.output() << "there is no cache, as TRINE_CACHE_DIR, XDG_CACHE_HOME and HOME are unset\n";
    return;
  }
  const std::string path = kernel_cache_folder(root);
  // Like the cache itself, this follows no link there, and then works through the descriptor.
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0 && errno != ENOENT) {
    const bool is_no_folder = errno == ENOTDIR || errno == ELOOP;
    fail<FileError>(path, is_no_folder ? "this is a link or a file, so trine keeps nothing there"
                                       : std::strerror(errno));
  }
  const auto finish = [](DIR* open_listing) { closedir(open_listing); };
  const std::unique_ptr<DIR, decltype(finish)> listing(fdopendir(folder), finish);
  const bool is_trial = call.has("dry-run");
  std::size_t count = 0;
  std::size_t bytes = 0;
  while (const dirent* item = listing ? readdir(listing.get()) : nullptr) {
    const char* name = static_cast<const char*>(item->d_name);
    struct stat status{};
    if (!is_kernel_cache_file(name) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode)) {
      continue;
    }
    if (is_trial || unlinkat(folder, name, 0) == 0) {
      ++count;
      bytes += static_cast<std::size_t>(status.st_size);
    } else if (errno != ENOENT) {  // Another process may be evicting.
      call.complain(text_of(path, '/', name, ": ", std::strerror(errno)));
    }
  }
  call.output() << (is_trial ? "would remove " : "removed ") << counted(count, "kernel") << " ("
                << format_bytes(bytes) << ") from " << escaped(path) << '\n';
}

}  // namespace

Subcommand clear_cache_subcommand() {
  return {
      "clear-cache",
      "",
      "remove the compiled kernels that are kept on disk",
      "Removes this user's compiled CUDA kernels from TRINE_CACHE_DIR, or else from\n"
      "$XDG_CACHE_HOME/trine or ~/.cache/trine, and nothing else. Running programs are unharmed.",
      {{"dry-run", "", "only tell where the cache is, and what it holds"}},
      clear_cache};
}

}  // namespace trine::detail::command
