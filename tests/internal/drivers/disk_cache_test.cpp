#include "cuda/disk_cache.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/text.hpp"
#include "fixture.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  static constexpr std::size_t roomy = std::size_t{1} << 20U;

  void SetUp() override { ASSERT_NE(mkdtemp(root.data()), nullptr); }
  void TearDown() override { fs::remove_all(root); }

  std::vector<fs::path> files() const {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
      if (entry.is_regular_file()) paths.push_back(entry.path());
    }
    return paths;
  }
  std::uintmax_t bytes_on_disk() const {
    std::uintmax_t total = 0;
    for (const fs::path& path : files()) total += fs::file_size(path);
    return total;
  }

  static std::string binary_for(int key) {
    // NOLINTNEXTLINE(modernize-return-braced-init-list): braces would make two characters.
    return std::string(static_cast<std::size_t>(1000 + key), static_cast<char>(key));
  }

  // Whether every hit was right, while storing and looking up a few keys over and over.
  static bool churn(DiskCache& cache, int first) {
    bool is_right = true;
    for (int turn = first; turn < first + 300; ++turn) {
      cache.store(text_of(turn % 40), binary_for(turn % 40));
      const std::optional<std::string> found = cache.find(text_of(turn * 7 % 40));
      is_right = is_right && (!found || *found == binary_for(turn * 7 % 40));
    }
    return is_right;
  }

  std::string root = testing::TempDir() + "trine-cache-XXXXXX";
};

TEST_F(Cache, KeepsBinariesBetweenRuns) {
  const std::string binary("a\0b", 3);
  DiskCache(root + "/made/on/demand", roomy).store("key", binary);
  const DiskCache later(root + "/made/on/demand", roomy);
  EXPECT_EQ(later.find("key"), binary);
  EXPECT_EQ(later.find("other key"), std::nullopt);
}

TEST_F(Cache, MissesADamagedEntryAndReplacesIt) {
  DiskCache cache(root, roomy);
  cache.store("key", "binary");
  const fs::path path = files().at(0);
  const std::uintmax_t size = fs::file_size(path);
  for (std::uintmax_t place = 0; place < size; ++place) {
    fs::resize_file(path, place);
    EXPECT_EQ(cache.find("key"), std::nullopt) << "cut at " << place;
    cache.store("key", "binary");
    std::fstream(path, std::ios::in | std::ios::out).seekp(static_cast<int>(place)).put('#');
    EXPECT_EQ(cache.find("key"), std::nullopt) << "changed at " << place;
    cache.store("key", "binary");
    EXPECT_EQ(cache.find("key"), "binary");
  }
}

TEST_F(Cache, SurvivesAFolderInAnEntrysPlace) {
  DiskCache cache(root, roomy);
  cache.store("key", "binary");
  const fs::path path = files().at(0);
  fs::remove(path);
  fs::create_directory(path);
  cache.store("key", "binary");
  EXPECT_EQ(cache.find("key"), std::nullopt);
  EXPECT_TRUE(files().empty());
}

TEST_F(Cache, DoesNothingWhereItCannotWrite) {
  std::ofstream(root + "/file") << "not a folder";
  DiskCache blocked(root + "/file", roomy);
  DiskCache removed(root + "/removed", roomy);
  fs::remove_all(root + "/removed");
  DiskCache off(root, 0);
  for (DiskCache* cache : {&blocked, &removed, &off}) {
    cache->store("key", "binary");
    EXPECT_EQ(cache->find("key"), std::nullopt);
  }
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, IgnoresAFolderThatOthersMayWriteTo) {
  DiskCache(root, roomy).store("key", "binary");
  fs::permissions(files().at(0).parent_path(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(DiskCache(root, roomy).find("key"), std::nullopt);
}

TEST_F(Cache, StaysWithinItsBoundAndKeepsWhatIsUsed) {
  constexpr std::size_t bound = 10'000;
  DiskCache cache(root, bound);
  cache.store("favourite", binary_for(0));
  for (int key = 1; key <= 40; ++key) {
    // File times are coarser than these steps.
    for (const fs::path& path : files()) {
      fs::last_write_time(path, fs::last_write_time(path) - std::chrono::seconds(10));
    }
    EXPECT_EQ(cache.find("favourite"), binary_for(0));
    cache.store(text_of(key), binary_for(key));
    EXPECT_LE(bytes_on_disk(), bound);
  }
  EXPECT_EQ(cache.find("1"), std::nullopt);
  EXPECT_EQ(cache.find("40"), binary_for(40));
  cache.store("too large", std::string(bound, 'x'));
  EXPECT_EQ(cache.find("40"), binary_for(40));
}

TEST_F(Cache, EvictsOnlyItsOwnFiles) {
  DiskCache cache(root, 5000);
  cache.store("key", "binary");
  const fs::path notes = files().at(0).parent_path() / "notes.kernel.txt";
  std::ofstream(notes) << "not an entry";
  fs::last_write_time(notes, fs::last_write_time(notes) - std::chrono::hours(1));
  for (int key = 0; key < 10; ++key) cache.store(text_of(key), binary_for(key));
  EXPECT_LE(files().size(), 6U);
  EXPECT_TRUE(fs::exists(notes));
}

TEST_F(Cache, IsSharedByThreadsAndProcesses) {
  constexpr std::size_t bound = 20'000;
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  DiskCache cache(root, bound);
  if (child == 0) _exit(churn(cache, 17) ? 0 : 1);
  {
    const std::jthread other([&] { EXPECT_TRUE(churn(cache, 5)); });
    EXPECT_TRUE(churn(cache, 0));
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  DiskCache(root, bound).store("last", "binary");
  EXPECT_LE(bytes_on_disk(), bound);
}

TEST_F(Cache, FollowsTheEnvironment) {
  const ScopedVariable folder("TRINE_CACHE_DIR", root);
  {
    const ScopedVariable size("TRINE_CACHE_MIB", "1");
    DiskCache::from_environment().store("key", "binary");
    EXPECT_EQ(DiskCache(root, roomy).find("key"), "binary");
  }
  const ScopedVariable size("TRINE_CACHE_MIB", "1G");
  EXPECT_THROW(DiskCache::from_environment(), ValueError);
}

}  // namespace
}  // namespace trine::detail::cuda
