// The replacements that are running on this thread, and so are not offered its calls.
#pragma once

#include <cstdint>
#include <utility>

namespace trine::detail {

/// A stack, through the frames of the calls under way.
class RunningReplacer {
 public:
  explicit RunningReplacer(std::uint64_t number)
      : number_(number), outer_(std::exchange(top, this)) {}
  RunningReplacer(const RunningReplacer&) = delete;
  RunningReplacer& operator=(const RunningReplacer&) = delete;
  ~RunningReplacer() { top = outer_; }

  /// Calls `visit` with the number of each, which is not 0.
  template <class Visit>
  static void for_each(const Visit& visit) {
    for (const RunningReplacer* each = top; each != nullptr; each = each->outer_) {
      visit(each->number_);
    }
  }

  static bool includes(std::uint64_t number) {
    bool is_found = false;
    for_each([&](std::uint64_t each) { is_found |= each == number; });
    return is_found;
  }

 private:
  static constinit inline thread_local const RunningReplacer* top = nullptr;

  std::uint64_t number_;
  const RunningReplacer* outer_;
};

}  // namespace trine::detail
