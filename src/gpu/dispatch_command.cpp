#include "gpu/dispatch_command.hpp"

#include <utility>

#include "backend/settings.hpp"

namespace trine::detail::gpu {

namespace {

class BatchReplay final : public Replay {
 public:
  BatchReplay(Driver& driver, Commands commands)
      : driver_(driver), commands_(std::move(commands)), batch_(commands_.size()) {}

  void run(std::span<const Place> places) override {
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      batch_[i] = static_cast<DispatchCommand&>(*commands_[i]).bind(places);
    }
    driver_.dispatch_together(batch_);
    count(counters.launches, std::ssize(batch_));
  }

 private:
  Driver& driver_;
  Commands commands_;
  std::vector<Dispatch> batch_;
};

}  // namespace

DispatchCommand::DispatchCommand(Driver& driver, std::shared_ptr<const Pipeline> pipeline,
                                 const Dispatch& launch)
    : driver_(driver),
      pipeline_(std::move(pipeline)),
      recorded_(launch.bindings.begin(), launch.bindings.end()),
      bound_(recorded_),
      arguments_(launch.arguments.begin(), launch.arguments.end()),
      groups_(launch.groups) {}

Dispatch DispatchCommand::bind(std::span<const Place> places) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Place& place = places[slots[i]];
    bound_[i].storage = place.storage;
    bound_[i].offset = recorded_[i].offset + place.offset;
  }
  return {pipeline_.get(), bound_, arguments_, groups_};
}

void DispatchCommand::run(std::span<const Place> places) {
  driver_.dispatch(*pipeline_, bind(places).bindings, arguments_, groups_);
  count(counters.launches);
}

std::unique_ptr<Replay> make_batch_replay(Driver& driver, Commands commands) {
  return std::make_unique<BatchReplay>(driver, std::move(commands));
}

}  // namespace trine::detail::gpu
