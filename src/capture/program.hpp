// A finished recording, and its replay.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "capture/draws.hpp"
#include "capture/slots.hpp"
#include "core/layout.hpp"
#include "trine/capture.hpp"

namespace trine::detail {

/// The elements of a contiguous tensor under a layout that counts from its first.
Tensor part_of(Tensor whole, Layout layout);

class RecordedProgram final : public Recording {
 public:
  /// Takes the log's commands. An argument's block is unset if it is empty.
  RecordedProgram(Recorder& log, std::vector<DrawSource> draws,
                  std::span<const std::optional<std::uint32_t>> argument_blocks,
                  std::span<const Tensor> results);

  std::optional<std::vector<Tensor>> replay(std::vector<Tensor>& arguments) override;
  bool overwrites(std::size_t argument) const override {
    return arguments_[argument].is_overwritten;
  }

 private:
  struct Argument {
    std::optional<std::uint32_t> slot;
    bool is_overwritten = false;
  };
  struct Result {
    std::optional<std::uint32_t> slot;  // Unset for a constant.
    Tensor constant;
    Layout layout;
    DType dtype = float32;
    std::optional<std::size_t> argument;  // The one whose slot it is in.
    std::optional<std::size_t> earlier;   // Else the first result in that slot, if this is not it.
  };

  void add_result(const Tensor& result, std::optional<std::uint32_t> slot);
  void prepare_replays(Recorder& log);

  void make_bindable(std::span<Tensor> arguments) const;
  void find_memory(std::span<const Tensor> arguments);
  bool set_counters();
  std::vector<Tensor> gather_results(std::span<const Tensor> arguments);
  void release_memory() noexcept;

  std::vector<Argument> arguments_;
  std::vector<Result> results_;
  std::vector<DrawSource> draws_;  // The blocks of their inputs are slots.
  std::mutex mutex_;               // Guards the slots' memory, and all below.
  std::vector<Slot> slots_;
  std::vector<Place> places_;
  std::vector<std::unique_ptr<Replay>> replays_;  // No values pass from one device to another.
};

}  // namespace trine::detail
