// A folder for a test's files, and checks that the tests of files share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "trine/trine.hpp"

namespace trine::test {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// A new folder, removed with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name = "") const { return folder_ + "/" + std::string(name); }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;
  /// The names of the files, in order.
  std::vector<std::string> list() const;

 private:
  std::string folder_;
};

/// The path of a file in the folder fixtures.
std::string fixture(std::string_view name);

/// The bytes of a version 1 .npy file with any header.
std::string npy_file(std::string_view header, std::string_view elements = "");

/// Whether x has the shape and, as doubles, exactly the values. NaN equals NaN, and 0 is not -0.
testing::AssertionResult holds(const Tensor& x, const Shape& shape,
                               const std::vector<double>& values);

/// Whether the call throws an ErrorType whose message holds every phrase.
template <class ErrorType>
testing::AssertionResult refuses(const std::function<void()>& call,
                                 const std::vector<std::string_view>& phrases) {
  try {
    call();
  } catch (const ErrorType& error) {
    for (const std::string_view phrase : phrases) {
      if (std::string_view(error.what()).find(phrase) != std::string_view::npos) continue;
      return testing::AssertionFailure() << "no \"" << phrase << "\" in: " << error.what();
    }
    return testing::AssertionSuccess();
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "the wrong type was thrown: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace trine::test
