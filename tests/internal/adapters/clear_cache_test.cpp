// `trine clear-cache` finds what CUDA's driver keeps.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "cuda/disk_cache.hpp"
#include "trine/command.hpp"

TEST(ClearCache, EmptiesACacheThatIsInUse) {
  std::string root = std::filesystem::temp_directory_path() / "trine-cache-XXXXXX";
  ASSERT_NE(mkdtemp(root.data()), nullptr);
  setenv("TRINE_CACHE_DIR", root.c_str(), 1);
  unsetenv("TRINE_CACHE_MIB");
  auto cache = trine::detail::cuda::DiskCache::from_environment();
  cache.store("key", "binary");
  EXPECT_EQ(cache.find("key"), "binary");

  std::ostringstream said;
  const std::string word = "clear-cache";
  EXPECT_EQ(trine::binding::run_command({&word, 1}, said, said), 0);
  EXPECT_TRUE(said.str().starts_with("removed 1 kernel (")) << said.str();
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", "again");
  EXPECT_EQ(cache.find("key"), "again");
  std::filesystem::remove_all(root);
}
