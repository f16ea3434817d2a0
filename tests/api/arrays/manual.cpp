#include "api/arrays/manual.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "support/devices.hpp"

namespace trine::test {

void ManualTest::SetUp() {
  console_ = std::cout.rdbuf(printed_.rdbuf());
  folder_ = std::filesystem::temp_directory_path() / ("trine-manual-" + std::to_string(getpid()));
  std::filesystem::create_directories(folder_);
  std::filesystem::current_path(folder_);
  if (std::ranges::count(devices_under_test(), Device()) == 0) {
    GTEST_SKIP() << "the manual's examples run with the tests of the CPU";
  }
}

void ManualTest::TearDown() {
  std::cout.rdbuf(console_);
  std::filesystem::current_path(home_);
  std::filesystem::remove_all(folder_);
}

}  // namespace trine::test
