// Replaying recorded work as CUDA graphs.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "backend/command.hpp"
#include "cuda/context.hpp"
#include "cuda/driver.hpp"

namespace trine::detail::cuda {

/// A call of a vendor's library, whose kernels are known only once it has put them on a stream.
class VendorCommand : public Command {
 public:
  /// `launches` is what run adds to Stats::launches.
  VendorCommand(const Context& context, std::int64_t launches)
      : context_(context), launches_(launches) {}

  /// As run, on any stream, and counts nothing. The context must be current.
  virtual void enqueue(std::span<const Place> places, StreamHandle stream) = 0;
  void run(std::span<const Place> places) final;
  std::int64_t launches() const { return launches_; }

 private:
  Context context_;
  std::int64_t launches_;
};

/// Held while a stream is being captured, when waiting for the whole context is an error.
std::mutex& stream_capture_mutex();

/// Each command is a gpu::DispatchCommand or a VendorCommand. The replay throws DeviceError.
std::unique_ptr<Replay> make_graph_replay(const Context& context, Driver& driver,
                                          Commands commands);

}  // namespace trine::detail::cuda
