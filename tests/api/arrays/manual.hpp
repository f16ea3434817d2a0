// What the manual's examples run in. tools/manual_examples.py makes tests of them.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>
#include <string>

namespace trine::test {

/// The examples choose their own devices, so they run once, with the tests of the CPU. They get a
/// folder for their files, and what they print is kept.
class ManualTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  std::string printed() const { return printed_.str(); }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  std::filesystem::path folder_;
  std::ostringstream printed_;
  std::streambuf* console_ = nullptr;
};

}  // namespace trine::test
