// The main function of every test program.
//
// With --if-present, a missing device in TRINE_TEST_DEVICES skips the program. TRINE_TEST_REQUIRE
// names a device without which it fails, whatever else is said.
#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/devices.hpp"
#include "trine/error.hpp"

namespace {

constexpr int skipped_status = 77;

// Why the device cannot be used, or nothing if it can.
std::string why_missing(trine::Device device) {
  try {
    trine::properties(device);
    return {};
  } catch (const trine::DeviceError& error) {
    return error.what();
  }
}

// Ends the output with one line for each reason to skip, and one with the counts.
class Summary : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    for (int part = 0; part < result.total_part_count(); ++part) {
      if (!result.GetTestPartResult(part).skipped()) continue;
      const std::string message = result.GetTestPartResult(part).message();
      skips_[message.substr(0, message.find('\n'))].push_back(std::string(test.test_suite_name()) +
                                                              "." + test.name());
    }
  }

  void OnTestProgramEnd(const testing::UnitTest& tests) override {
    for (const auto& [reason, names] : skips_) {
      const std::string more =
          names.size() > 1 ? " and " + std::to_string(names.size() - 1) + " more" : "";
      std::printf("skipped: %s%s: %s\n", names.front().c_str(), more.c_str(), reason.c_str());
    }
    std::printf("tests: %d passed, %d failed, %d skipped\n", tests.successful_test_count(),
                tests.failed_test_count(), tests.skipped_test_count());
  }

  std::map<std::string, std::vector<std::string>> skips_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (const char* required = std::getenv("TRINE_TEST_REQUIRE")) {
    if (const std::string reason = why_missing(required); !reason.empty()) {
      std::printf("TRINE_TEST_REQUIRE: %s\n", reason.c_str());
      return EXIT_FAILURE;
    }
  }
  const bool may_skip = argc > 1 && std::string_view(argv[1]) == "--if-present";
  for (const trine::Device device : trine::test::devices_under_test()) {
    if (const std::string reason = why_missing(device); !reason.empty()) {
      std::printf("%s: %s\n", may_skip ? "skipped" : "TRINE_TEST_DEVICES", reason.c_str());
      return may_skip ? skipped_status : EXIT_FAILURE;
    }
  }
  testing::UnitTest::GetInstance()->listeners().Append(new Summary);
  return RUN_ALL_TESTS();
}
