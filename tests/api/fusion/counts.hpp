// Counting kernels, and making the inputs and locals of the programs that are counted.
#pragma once

#include <cmath>
#include <map>
#include <source_location>
#include <string>
#include <vector>

#include "support/checks.hpp"

namespace trine::test {

/// The number of plans. A GPU may run a reduction's plan in two launches.
template <class... Tensors>
int kernels_for(const Tensors&... results) {
  const std::string text = explain(results...);
  return text.starts_with("kernel 1 of ") ? std::stoi(text.substr(12)) : 0;
}

/// A float32 tensor of values from 0.05 to 1, and the same values on the host.
struct Input {
  Input(const Shape& shape, unsigned seed) {
    std::size_t count = 1;
    for (const std::int64_t extent : shape) count *= static_cast<std::size_t>(extent);
    for (std::uint32_t state = seed * 7919U + 1; values.size() < count;) {
      state = state * 1664525U + 1013904223U;
      values.push_back(static_cast<float>(0.05 + 0.95 * (state >> 8U) / (1U << 24U)));
    }
    tensor = array(values, shape, {.dtype = float32});
  }

  double operator[](std::int64_t position) const {
    return values[static_cast<std::size_t>(position)];
  }

  std::vector<double> values;
  Tensor tensor;
};

/// Stands for a program's named variables. If they are kept, each lives until its line runs again,
/// as in a script; otherwise each dies with its scope.
class Locals {
 public:
  explicit Locals(bool are_kept) : are_kept_(are_kept) {}

  Tensor operator()(Tensor value, std::source_location place = std::source_location::current()) {
    if (are_kept_) by_line_[place.line()] = value;
    return value;
  }

 private:
  bool are_kept_;
  std::map<std::uint32_t, Tensor> by_line_;
};

/// Runs the check once with each kind of locals.
inline void with_both_locals(const std::function<void(Locals&)>& check) {
  for (const bool are_kept : {false, true}) {
    SCOPED_TRACE(are_kept ? "with all locals kept alive" : "inside a function");
    Locals locals(are_kept);
    check(locals);
  }
}

/// f(0), f(1), ... f(count - 1).
inline std::vector<double> tabulate(std::int64_t count,
                                    const std::function<double(std::int64_t)>& f) {
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(count));
  for (std::int64_t i = 0; i < count; ++i) values.push_back(f(i));
  return values;
}

inline double total_of(std::int64_t count, const std::function<double(std::int64_t)>& f) {
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i) total += f(i);
  return total;
}

}  // namespace trine::test
