// Files and printing against NumPy itself, which fixtures/numpy_side.py runs.
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "api/io/scratch.hpp"

namespace trine::test {
namespace {

constexpr int no_numpy_status = 77;

// A line of the script's listing, and the array that it describes.
struct Case {
  std::string name;
  Tensor expected;
  std::istringstream rest;
};

class NumPy : public testing::Test {
 protected:
  void run_script(const std::string& step) const {
    const std::string python = std::filesystem::exists(TRINE_PYTHON) ? TRINE_PYTHON : "python3";
    const std::string command =
        "'" + python + "' '" + fixture("numpy_side.py") + "' " + step + " '" + scratch.path() + "'";
    // NOLINTNEXTLINE(bugprone-command-processor): every word is the test's own.
    const int ending = std::system(command.c_str());
    ASSERT_TRUE(WIFEXITED(ending)) << command;
    const int status = WEXITSTATUS(ending);
    if ((status == no_numpy_status || status == 127) && std::getenv("CI") == nullptr) {
      GTEST_SKIP() << python << " has no NumPy 2.3 or later";
    }
    ASSERT_EQ(status, 0) << command;
  }

  // The arrays come as raw bytes, so that what is expected owes nothing to the reader.
  std::vector<Case> cases() const {
    const std::string bytes = scratch.read("elements");
    std::vector<Case> found;
    std::istringstream listing(scratch.read("listing"));
    for (std::string line; std::getline(listing, line);) {
      Case entry{{}, {}, std::istringstream(line)};
      std::string dtype;
      std::size_t start = 0;
      std::size_t length = 0;
      std::size_t ndim = 0;
      entry.rest >> entry.name >> dtype >> start >> length >> ndim;
      Shape shape;
      shape.resize(ndim);
      for (std::int64_t& extent : shape) entry.rest >> extent;
      entry.expected = from_bytes(std::as_bytes(std::span(bytes)).subspan(start, length),
                                  parse_dtype(dtype), shape, {.device = "cpu"});
      found.push_back(std::move(entry));
    }
    return found;
  }

  static bool has_stopped() { return IsSkipped() || HasFatalFailure(); }

  Scratch scratch;
};

void expect_same(const Tensor& found, const Case& entry) {
  EXPECT_EQ(found.dtype(), entry.expected.dtype()) << entry.name;
  EXPECT_EQ(found.shape(), entry.expected.shape()) << entry.name;
  EXPECT_TRUE(found.bytes() == entry.expected.bytes()) << entry.name;
}

TEST_F(NumPy, EachReadsWhatTheOtherSaves) {
  run_script("save");
  if (has_stopped()) return;
  const std::vector<Case> all_cases = cases();
  ASSERT_GT(all_cases.size(), 200U);
  for (const Case& entry : all_cases) {
    const bool is_text = !entry.name.ends_with(".npy");
    LoadOptions options;
    if (is_text) options.dtype = entry.expected.dtype();
    const Tensor found = load(scratch.path(entry.name), options);
    expect_same(found, entry);
    save(scratch.path("ours-" + entry.name), found,
         {.names = std::vector<std::string>(is_text ? found.shape(1) : 0, "a b")});
  }
  run_script("check");
}

TEST_F(NumPy, WhatTrineLacksIsRefusedByName) {
  run_script("foreign");
  if (has_stopped()) return;
  const std::vector<std::pair<std::string, std::string_view>> reasons{
      {"objects.npy", "pickled"}, {"text.npy", "text"},    {"dates.npy", "dates"},
      {"records.npy", "fields"},  {"raw.npy", "bfloat16"}, {"archive.npz", "zip"},
      {"pickle.pkl", "pickle"}};
  for (const auto& reason : reasons) {
    EXPECT_TRUE(refuses<FormatError>([&] { load(scratch.path(reason.first)); }, {reason.second}));
  }
  EXPECT_TRUE(holds(load(scratch.path("raw.npy"), {.dtype = bfloat16}), 2, {1, -2.5}));
}

TEST_F(NumPy, PrintsTheSameText) {
  run_script("print");
  if (has_stopped()) return;
  std::vector<Case> all_cases = cases();
  ASSERT_GT(all_cases.size(), 2000U);
  std::istringstream texts(scratch.read("texts"));
  int differences = 0;
  for (Case& entry : all_cases) {
    PrintOptions options;
    entry.rest >> options.precision >> options.threshold >> options.edge_items >>
        options.line_width;
    std::string expected;
    std::getline(texts, expected, '|');
    const std::string found = to_string(entry.expected, options);
    EXPECT_EQ(found, expected) << entry.expected.dtype() << ", precision " << options.precision;
    if (found != expected && ++differences == 8) break;
  }
}

}  // namespace
}  // namespace trine::test
