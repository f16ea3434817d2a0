// How random draws go on from one replay to the next.
//
// A kernel takes a draw's seed and number as constants. Inside a capture it instead adds a constant
// to a counter in the device's memory, which has the low word of the generator's position as the
// call begins. The seed and the high word stay constants, so a change to either records anew.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/command_log.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

struct GeneratorState : std::enable_shared_from_this<GeneratorState> {
  std::atomic<std::uint64_t> seed{0};
  std::atomic<std::uint64_t> draws{0};
};

/// A recording's use of a generator that was made outside it.
struct DrawSource {
  std::weak_ptr<GeneratorState> generator;
  std::uint64_t seed = 0;
  std::uint64_t first = 0;              ///< The generator's position when it was recorded.
  std::uint64_t advance = 0;            ///< The draws that a call takes from it.
  std::uint64_t reach = 0;              ///< Those that it or its copies make.
  std::vector<std::uint32_t> counters;  ///< A block on each device that draws.

  /// Whether the recording's constants are right for the generator as it is now.
  bool is_current() const;
  /// Takes a call's draws, and returns the counters' value; nothing if it is not current.
  std::optional<std::uint32_t> take() const;
  /// Whether the constants are right for a call that begins at that position.
  bool suits(std::uint64_t position) const;
};

/// A recorder that also follows generators.
class DrawRecorder final : public Recorder {
 public:
  /// Null outside a capture.
  static DrawRecorder* current() { return static_cast<DrawRecorder*>(current_recorder); }

  /// `original` is the generator that it copies, if any.
  void note_made(GeneratorState& generator, GeneratorState* original);
  void note_assigned(GeneratorState& generator, GeneratorState& original);
  /// Whether the generator's position differs from call to call.
  bool varies(GeneratorState& generator) {
    return follow(generator, generator.draws).source.has_value();
  }

  /// Notes that the generator gave that number. If it varies, returns its low word, as a pending
  /// uint32 tensor of that shape.
  std::optional<Tensor> draw(GeneratorState& generator, std::uint64_t number, Device device,
                             const Shape& shape);

  /// For when the function has returned.
  std::vector<DrawSource> finish_draws();

 private:
  struct Followed {
    std::weak_ptr<GeneratorState> generator;
    bool is_local = false;  // Whether it was made inside the capture.
    std::optional<std::size_t> source;
  };
  struct Counter {
    std::size_t source;
    Tensor word;
  };

  // One that has not been met before is an outer one, whose position on entry was that.
  Followed& follow(GeneratorState& generator, std::uint64_t position);
  std::optional<std::size_t> source_of_copy(GeneratorState& copy, GeneratorState& original);
  Tensor counter(std::size_t source, Device device);

  std::vector<Followed> followed_;
  std::vector<DrawSource> sources_;
  std::vector<Counter> counters_;
};

}  // namespace trine::detail
