// Recording and replaying a GPU's work as dispatches, which need no more lowering.
#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "backend/command.hpp"
#include "gpu/driver.hpp"

namespace trine::detail::gpu {

class DispatchCommand final : public Command {
 public:
  /// Keeps a copy of all that `launch` refers to but the blocks. `pipeline` is the launch's.
  DispatchCommand(Driver& driver, std::shared_ptr<const Pipeline> pipeline, const Dispatch& launch);

  /// The dispatch on those places, valid until the next call.
  Dispatch bind(std::span<const Place> places);
  void run(std::span<const Place> places) override;

  const Pipeline& pipeline() const { return *pipeline_; }

 private:
  Driver& driver_;
  std::shared_ptr<const Pipeline> pipeline_;
  std::vector<Binding> recorded_;
  std::vector<Binding> bound_;
  std::vector<std::byte> arguments_;
  std::array<std::uint32_t, 3> groups_;
};

/// Hands the commands, which must all be dispatches, to the driver in one call.
std::unique_ptr<Replay> make_batch_replay(Driver& driver, Commands commands);

}  // namespace trine::detail::gpu
