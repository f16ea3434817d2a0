#include "cuda/disk_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "backend/kernel_cache_files.hpp"
#include "backend/settings.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

namespace {

constexpr std::uint32_t default_mebibytes = 256;

// An entry is this header, the key and the binary.
struct Header {
  std::uint64_t key_bytes = 0;
  std::uint64_t checksum = 0;  // Of the binary.
};

// 64-bit FNV-1a.
std::uint64_t hash_of(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return hash;
}

std::string file_name(std::string_view key) { return text_of(hash_of(key), ".kernel"); }

class File {
 public:
  File(int folder, const std::string& name, int flags)
      : descriptor_(openat(folder, name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0600)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // Empty on any failure.
  std::string read_all(std::size_t max_bytes) const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return {};
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size > max_bytes) return {};
    std::string bytes(size, '\0');
    return read(descriptor_, bytes.data(), size) == status.st_size ? bytes : std::string();
  }
  bool write_all(std::string_view bytes) const {
    return write(descriptor_, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  }
  void touch() const { futimens(descriptor_, nullptr); }

 private:
  int descriptor_;
};

// All later access goes through the descriptor, so the folder cannot be swapped after the check.
int open_private_folder(const std::string& root) {
  const std::string path = kernel_cache_folder(root);
  for (std::size_t slash = 0; slash != std::string::npos;) {
    slash = path.find('/', slash + 1);
    mkdir(path.substr(0, slash).c_str(), 0700);
  }
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return -1;
  struct stat status{};
  if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    return folder;
  }
  close(folder);
  return -1;
}

struct Listed {
  std::pair<std::int64_t, std::int64_t> last_use;
  std::size_t bytes = 0;
  std::string name;
};

std::vector<Listed> list_entries(int folder) {
  // A descriptor of its own, since a listing moves it and closes it.
  DIR* listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (listing == nullptr) return {};
  const auto finish = [](DIR* open_listing) { closedir(open_listing); };
  const std::unique_ptr<DIR, decltype(finish)> owner(listing, finish);
  std::vector<Listed> entries;
  while (const dirent* item = readdir(listing)) {
    const std::string name = static_cast<const char*>(item->d_name);
    struct stat status{};
    if (!is_kernel_cache_file(name) ||
        fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
#ifdef __APPLE__
    const timespec time = status.st_mtimespec;
#else
    const timespec time = status.st_mtim;
#endif
    entries.push_back(
        {{time.tv_sec, time.tv_nsec}, static_cast<std::size_t>(status.st_size), name});
  }
  return entries;
}

std::size_t size_from_environment() {
  const std::string_view text = environment("TRINE_CACHE_MIB");
  std::uint32_t mebibytes = default_mebibytes;
  if (!text.empty()) {
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
    if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) {
      fail<ValueError>("TRINE_CACHE_MIB", "'", text,
                       "' is not a size; give a whole number of MiB, or 0 for no cache");
    }
  }
  return std::size_t{mebibytes} << 20U;
}

}  // namespace

DiskCache::DiskCache(const std::string& root, std::size_t max_bytes)
    : folder_(root.empty() || max_bytes == 0 ? -1 : open_private_folder(root)),
      max_bytes_(max_bytes) {}

DiskCache DiskCache::from_environment() { return {kernel_cache_root(), size_from_environment()}; }

DiskCache::~DiskCache() {
  if (folder_ >= 0) close(folder_);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_ < 0) return std::nullopt;
  const File file(folder_, file_name(key), O_RDONLY | O_NONBLOCK);
  const std::string entry = file.read_all(max_bytes_);
  if (entry.size() < sizeof(Header) + key.size()) return std::nullopt;
  Header header;
  std::memcpy(&header, entry.data(), sizeof(Header));
  std::string binary = entry.substr(sizeof(Header) + key.size());
  if (header.key_bytes != key.size() || entry.compare(sizeof(Header), key.size(), key) != 0 ||
      header.checksum != hash_of(binary)) {
    return std::nullopt;
  }
  file.touch();
  return binary;
}

void DiskCache::store(std::string_view key, std::string_view binary) {
  const Header header{key.size(), hash_of(binary)};
  std::string entry(sizeof(Header), '\0');
  std::memcpy(entry.data(), &header, sizeof(Header));
  entry.append(key).append(binary);
  if (folder_ < 0 || entry.size() > max_bytes_) return;

  // Readers see the old entry or the new one, never a part.
  static std::atomic<std::uint64_t> drafts{0};
  const std::string name = file_name(key);
  const std::string draft = text_of(name, '.', getpid(), '.', drafts++);
  if (!File(folder_, draft, O_WRONLY | O_CREAT | O_EXCL).write_all(entry) ||
      renameat(folder_, draft.c_str(), folder_, name.c_str()) != 0) {
    unlinkat(folder_, draft.c_str(), 0);
    return;
  }

  const std::lock_guard lock(mutex_);
  if (entry.size() <= bytes_until_scan_) {
    bytes_until_scan_ -= entry.size();
  } else {
    // Other processes add entries too, so look again well before the room that is left runs out.
    bytes_until_scan_ = std::min(max_bytes_ - evict(), max_bytes_ / 16);
  }
}

// Returns the bytes that are left. It evicts an eighth more than it must, to keep scans rare.
std::size_t DiskCache::evict() const {
  std::vector<Listed> entries = list_entries(folder_);
  std::size_t total = 0;
  for (const Listed& entry : entries) total += entry.bytes;
  if (total <= max_bytes_) return total;
  std::ranges::sort(entries, {}, &Listed::last_use);
  for (const Listed& entry : entries) {
    if (total <= max_bytes_ - max_bytes_ / 8) break;
    unlinkat(folder_, entry.name.c_str(), 0);
    total -= entry.bytes;
  }
  return total;
}

}  // namespace trine::detail::cuda
