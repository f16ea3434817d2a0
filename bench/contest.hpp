// Timing trine and a baseline in turns, so that both meet the same clocks and the same noise.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

namespace bench {

/// Something that a benchmark needs is not on this machine.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One side of a contest. Whoever makes one has checked its result.
struct Contender {
  std::string label;
  double work = 0;  ///< Bytes or floating-point operations in one run; unused for Unit::seconds.
  /// Does that many runs, waits for them, and returns the seconds taken.
  std::function<double(std::int64_t runs)> time;
};

enum class Unit : std::uint8_t { seconds, bytes, operations };

struct Contest {
  std::string name;
  Unit unit = Unit::seconds;
  std::optional<double> target{};  ///< The least speed wanted of trine, the baseline's being 1.
  /// These run only if the benchmark is chosen. They throw Unavailable if
  /// something is missing, and anything else for a wrong result.
  std::function<Contender()> make_trine{};
  std::function<Contender()> make_baseline{};
  int rounds = 9;
  /// The rest before each turn, in which the other side's spinning threads fall asleep.
  std::chrono::milliseconds pause{0};
};

/// Registers the contest with Google Benchmark, which reports trine's time.
void enter(Contest contest);

/// Prints a table of the contests run, and returns whether every result was right.
bool print_standings();

/// The seconds that a call takes.
template <class Function>
double seconds_of(Function&& function) {
  const auto start = std::chrono::steady_clock::now();
  function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace bench
