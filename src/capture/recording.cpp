// The call that records a function.
#include <algorithm>
#include <utility>

#include "backend/frozen.hpp"
#include "backend/interception.hpp"
#include "backend/registry.hpp"
#include "backend/running_replacer.hpp"
#include "capture/program.hpp"
#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "graph/tracer.hpp"
#include "trine/error.hpp"
#include "trine/runtime.hpp"

namespace trine::detail {

namespace {

// An argument's memory as a block of its own, which tells the argument from another that is the
// same tensor, and from a tensor that the function closes over. It is borrowed, so it is never
// written, and its handle keeps it valid for any tensor that outlives the function.
class StandIn final : public Storage {
 public:
  explicit StandIn(const Tensor& argument)
      : Storage(stored_memory(argument)->handle(),
                static_cast<std::size_t>(argument.size()) * itemsize(argument.dtype()), true),
        argument_(argument) {}

  const Tensor& argument() const { return argument_; }

 private:
  Tensor argument_;
};

// Makes each argument contiguous from the start of a block that is trine's own.
void settle_arguments(std::vector<Tensor>& arguments) {
  for (Tensor& x : arguments) {
    if (x.size() == 0) continue;
    if (!x.is_contiguous() || TensorAccess::offset(x) != 0 ||
        (is_stored(x) && PooledStorage::from(*stored_memory(x)) == nullptr)) {
      x = pending_copy(std::move(x));
    }
  }
  eval(arguments);
}

// Replaces the argument by its stand-in, and returns that one's block.
std::optional<std::uint32_t> stand_in(Recorder& log, Tensor& argument) {
  if (argument.size() == 0) return std::nullopt;
  Backend& backend = backend_of(argument.device());
  const auto memory = std::make_shared<StandIn>(argument);
  const Shape shape = argument.shape();
  argument = wrap(backend, {memory, argument.dtype(), shape, contiguous_strides(shape)}, true);
  return log.add_input(backend, *memory);
}

// A leaf that the function made is its own affair, but any other dependence would be lost.
void make_constant_result(Tensor& result) {
  if (is_traced_from_outside_capture(result)) {
    fail<GradientError>(
        "capture",
        "a result depends on a tensor that is being differentiated and that the function closes "
        "over; pass it as an argument, detach it, or turn gradients off");
  }
  TracerRef::take(result);
}

void refer_to_argument(Tensor& result) {
  if (result.size() == 0) return;
  if (const auto memory = std::dynamic_pointer_cast<StandIn>(stored_memory(result))) {
    result = part_of(memory->argument(), TensorAccess::layout(result));
  }
}

template <class T>
void append_bytes(std::string& key, const T& value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

}  // namespace

bool Recording::is_in_progress() { return current_recorder != nullptr; }

bool Recording::admits(std::vector<Tensor>& arguments) {
  if (std::ranges::none_of(arguments, is_traced)) return true;
  if (std::ranges::any_of(arguments, is_differentiated)) return false;
  for (Tensor& argument : arguments) TracerRef::take(argument);
  return true;
}

void Recording::append_signature(std::string& key, const std::vector<Tensor>& arguments) {
  append_bytes(key, default_device());
  append_bytes(key, replacement_epoch.load());
  RunningReplacer::for_each([&](std::uint64_t number) { append_bytes(key, number); });
  append_bytes(key, std::uint64_t{0});  // Ends that list.
  append_bytes(key, std::array{fusion_enabled(), vendor_routines_enabled(), tf32_enabled(),
                               TraceLevel::ambient()->is_active()});
  for (const Tensor& x : arguments) {
    append_bytes(key, x.dtype());
    append_bytes(key, x.device());
    key += static_cast<char>(x.ndim());
    for (const std::int64_t extent : x.shape()) append_bytes(key, extent);
  }
}

std::shared_ptr<Recording> Recording::make(
    std::vector<Tensor>& tensors, const std::function<void(std::vector<Tensor>&)>& function) {
  const std::uint64_t epoch = replacement_epoch;
  settle_arguments(tensors);
  DrawRecorder log;
  std::vector<std::optional<std::uint32_t>> argument_blocks;
  argument_blocks.reserve(tensors.size());
  for (Tensor& argument : tensors) argument_blocks.push_back(stand_in(log, argument));
  {
    const RecorderScope scope(&log);
    function(tensors);
    std::ranges::for_each(tensors, make_constant_result);
    eval(tensors);
  }
  std::vector<DrawSource> draws = log.finish_draws();
  std::shared_ptr<Recording> program;
  if (log.is_repeatable() && epoch == replacement_epoch) {
    program = std::make_shared<RecordedProgram>(log, std::move(draws), argument_blocks, tensors);
  }
  std::ranges::for_each(tensors, refer_to_argument);
  return program;
}

}  // namespace trine::detail
