#include "api/io/scratch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace trine::test {

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "trine-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  // Some file systems go to the disk when a file is emptied and written again.
  std::filesystem::remove(path(name));
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::string Scratch::read(std::string_view name) const {
  std::ifstream stream(path(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::vector<std::string> Scratch::list() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string fixture(std::string_view name) {
  const char* moved = std::getenv("TRINE_SOURCE_DIR");
  return std::string(moved != nullptr ? moved : TRINE_SOURCE_DIR) + "/tests/api/io/fixtures/" +
         std::string(name);
}

std::string npy_file(std::string_view header, std::string_view elements) {
  std::string file("\x93NUMPY\1\0", 8);
  file += static_cast<char>(header.size() % 256);
  file += static_cast<char>(header.size() / 256);
  return file.append(header).append(elements);
}

testing::AssertionResult holds(const Tensor& x, const Shape& shape,
                               const std::vector<double>& values) {
  if (x.shape() != shape) return testing::AssertionFailure() << "the shape is " << x.shape();
  const std::vector<double> found = x.to_vector<double>();
  const auto is_same = [](double a, double b) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  };
  if (std::ranges::equal(found, values, is_same)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the values are " << testing::PrintToString(found);
}

}  // namespace trine::test
