// Compiled kernels kept between runs.
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace trine::detail::cuda {

/// A bounded map from keys to binaries, one file each, that threads and processes may share. It is
/// only ever a shortcut: a damaged entry is a miss, and a failure to store one is ignored.
class DiskCache {
 public:
  /// Keeps its files in a private folder under `root`, which it makes if need be. It stays empty if
  /// `max_bytes` is 0, or if another user could write to that folder, since its entries are code.
  DiskCache(const std::string& root, std::size_t max_bytes);
  /// As TRINE_CACHE_DIR and TRINE_CACHE_MIB say. Throws ValueError for a size that is no number.
  static DiskCache from_environment();
  DiskCache(const DiskCache&) = delete;
  DiskCache& operator=(const DiskCache&) = delete;
  ~DiskCache();

  /// What was stored under exactly this key.
  std::optional<std::string> find(std::string_view key) const;
  /// Also evicts the entries that have gone unused the longest, once there are too many.
  void store(std::string_view key, std::string_view binary);

 private:
  std::size_t evict() const;

  int folder_ = -1;
  std::size_t max_bytes_;
  std::mutex mutex_;
  std::size_t bytes_until_scan_ = 0;
};

}  // namespace trine::detail::cuda
