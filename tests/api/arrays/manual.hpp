// What the manual's examples run in. tools/manual_examples.py makes tests of them.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

#include "support/checks.hpp"

namespace trine::test {

/// The examples choose their own devices, so they run once, with the tests of the CPU. They get a
/// folder for their files, and what they print is kept.
class ManualTest : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    std::filesystem::current_path(folder_);
    console_ = std::cout.rdbuf(printed_.rdbuf());
    if (std::ranges::count(devices_under_test(), Device()) == 0) {
      GTEST_SKIP() << "the manual's examples run with the tests of the CPU";
    }
  }

  void TearDown() override {
    std::cout.rdbuf(console_);
    std::filesystem::current_path(home_);
    std::filesystem::remove_all(folder_);
  }

  std::string printed() const { return printed_.str(); }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("trine-manual-" + std::to_string(getpid()));
  std::ostringstream printed_;
  std::streambuf* console_ = nullptr;
};

}  // namespace trine::test
