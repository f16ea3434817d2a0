// Recording a function's work once, and replaying it. See docs/capture.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "trine/export.hpp"
#include "trine/random.hpp"
#include "trine/structure.hpp"
#include "trine/tensor.hpp"

namespace trine {

namespace detail {

/// The work of one call of a function from a list of tensors to another. Threads may share it.
class TRINE_API Recording {
 public:
  /// The most that a captured function keeps.
  static constexpr std::size_t most_kept = 64;

  /// Whether this thread is inside a captured function.
  static bool is_in_progress();
  /// Makes the arguments constants and returns true, unless any is being differentiated. A tape
  /// cannot follow a replay, so the function must then be called as it is.
  static bool admits(std::vector<Tensor>& arguments);
  /// Adds to `key` all that a recording for those arguments depends on.
  static void append_signature(std::string& key, const std::vector<Tensor>& arguments);

  /// Calls `function`, which replaces the tensors by its results. Returns null if a replay could
  /// not do what a second call would.
  static std::shared_ptr<Recording> make(std::vector<Tensor>& tensors,
                                         const std::function<void(std::vector<Tensor>&)>& function);

  virtual ~Recording() = default;
  /// The results for arguments of the same signature, or nothing if a generator has since been
  /// destroyed or seeded anew. Arguments keep their values, unless they are overwritten.
  virtual std::optional<std::vector<Tensor>> replay(std::vector<Tensor>& arguments) = 0;
  /// Whether a replay works in that argument's memory, if no other tensor shares it.
  virtual bool overwrites(std::size_t argument) const = 0;
};

/// The recordings that were used last, by key. Copies are one cache.
class TRINE_API RecordingCache {
 public:
  struct Entry {
    std::shared_ptr<Recording> recording;
    std::shared_ptr<const void> result;  ///< What the function returned, less its tensors.
  };

  RecordingCache();
  // There are no moves, so that none is ever without its state.
  RecordingCache(const RecordingCache& other) = default;
  RecordingCache& operator=(const RecordingCache& other) & = default;
  ~RecordingCache() = default;

  /// An entry with no recording if there is none.
  Entry find(const std::string& key) const;
  void store(const std::string& key, Entry entry) const;
  std::size_t size() const;
  void clear() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// How a captured function is given an argument.
template <class T>
using Passed = std::conditional_t<std::is_same_v<T, Generator&>, T, std::decay_t<T>>;

}  // namespace detail

/// What capture returns. Copies share their recordings, and threads may share it.
template <class Function>
class Captured {
 public:
  /// As capture(function).
  explicit Captured(Function function)
      : function_(std::make_shared<Function>(std::move(function))) {}

  /// The function's results, evaluated. Throws what the function or its work throws, and
  /// CaptureError if it reads a value.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    static_assert(std::is_invocable_v<Function&, detail::Passed<Arguments>...>,
                  "a captured function gets its tensors by value or by const reference; to change "
                  "one, return it");
    static_assert(!(std::is_same_v<detail::Passed<Arguments>, Generator> || ...),
                  "pass a generator as a Generator&, so that it can advance");
    return call(std::tuple<detail::Passed<Arguments>...>(std::forward<Arguments>(arguments)...));
  }

  /// How many recordings it has. It keeps the 64 that were used last.
  std::size_t recording_count() const { return cache_.size(); }
  /// Drops them, with their memory, so that the next call sees what the function now closes over.
  void clear() const { cache_.clear(); }

 private:
  template <class Arguments>
  auto call(Arguments arguments) const {
    using Result = std::decay_t<decltype(std::apply(*function_, std::move(arguments)))>;
    if (detail::Recording::is_in_progress()) {
      return static_cast<Result>(std::apply(*function_, std::move(arguments)));
    }
    std::string key = typeid(Arguments).name();
    std::vector<Tensor> tensors = detail::take_tensors(arguments, key);
    if (!detail::Recording::admits(tensors)) {
      return static_cast<Result>(
          std::apply(*function_, detail::with_tensors(std::move(arguments), tensors)));
    }
    detail::Recording::append_signature(key, tensors);
    detail::RecordingCache::Entry entry = cache_.find(key);
    if (auto results = entry.recording ? entry.recording->replay(tensors) : std::nullopt) {
      return detail::with_tensors(*static_cast<const Result*>(entry.result.get()), *results);
    }
    entry.recording = detail::Recording::make(tensors, [&](std::vector<Tensor>& list) {
      const auto result = std::make_shared<Result>(
          std::apply(*function_, detail::with_tensors(std::move(arguments), list)));
      list = detail::take_tensors(*result);
      entry.result = result;
    });
    cache_.store(key, entry);
    return detail::with_tensors(*static_cast<const Result*>(entry.result.get()), tensors);
  }

  std::shared_ptr<Function> function_;
  detail::RecordingCache cache_;
};

/// A callable that runs `function` once for each set of argument shapes, dtypes and devices, and
/// from then on only repeats the launches that it made.
///
/// Arguments and results are tensors, alone or in the structures of structure.hpp. Each
/// other value among the arguments, such as a number, gets a recording of its own. All that the
/// function closes over is constant, except that generators go on to new draws.
template <class Function>
Captured<Function> capture(Function function) {
  return Captured<Function>(std::move(function));
}

}  // namespace trine
