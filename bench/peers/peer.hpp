// A peer is a baseline in a process of its own, so that it shares no threads, settings or compiler
// flags with trine.
//
// It checks its result and writes its name on a line. Then it answers each line that holds a count
// with the seconds that so many runs take. On failure it writes the reason with no line end.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <iostream>
#include <string>

#include "contest.hpp"

namespace bench {

/// A peer's exit status when the machine lacks what it needs.
inline constexpr int unavailable_status = 77;

/// Serves until the input ends, and returns the exit status.
inline int serve(const std::string& label, const std::function<void()>& run,
                 const std::function<void()>& check_result) {
  try {
    run();
    check_result();
  } catch (const std::exception& error) {
    std::cout << error.what();
    return EXIT_FAILURE;
  }
  std::cout << label << '\n' << std::flush;
  for (std::int64_t runs = 0; std::cin >> runs;) {
    const double seconds = seconds_of([&] {
      for (std::int64_t done = 0; done < runs; ++done) run();
    });
    std::cout << seconds << '\n' << std::flush;
  }
  return EXIT_SUCCESS;
}

}  // namespace bench
