// The kernel language: the scalar language plus threads, memory and control flow. docs/gpu.md has
// an example.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "gpu/buffer.hpp"
#include "gpu/kernel_program.hpp"
#include "gpu/registers.hpp"

namespace trine::detail::gpu {

/// A u32 argument from 1 to 2^31 - 1 that is divided by with a multiply and a shift.
struct Divisor {
  struct Result {
    Value quotient;
    Value remainder;
  };
  /// For a u32 below 2^31.
  Result divide(Value dividend) const;

  Value value;
  Value multiplier;
  Value shift;
};

/// Records one kernel, which runs as a row of groups of `group_size` threads. There is no
/// optimiser: a C++ loop unrolls, and a C++ array of Values is registers. A Value may be used until
/// the block that made it ends. Misuse is a bug in trine and throws Error.
class KernelBuilder : public scalar::Builder {
 public:
  using Block = std::function<void()>;

  /// `group_size` is a power of two, and `machine` outlives the builder.
  KernelBuilder(const Machine& machine, std::uint32_t group_size);

  const Machine& machine() const { return machine_; }
  std::uint32_t group_size() const { return kernel_.group_size; }

  // A launch gives the buffers, and the arguments, in the order in which they were declared.
  Buffer input(DType dtype) { return bind(dtype, Access::read); }
  /// May be read too. Its storage must not also be that of an input.
  Buffer output(DType dtype) { return bind(dtype, Access::read_write); }
  Value argument(Type type);
  Divisor divisor();

  /// An array that the group's threads share, with unspecified contents.
  Buffer shared(DType dtype, std::uint32_t count);

  Value u32(std::uint32_t number) { return constant(Type::u32, number); }
  /// From 0 to group_size - 1.
  Value thread() const { return thread_; }
  /// From 0 to the launch's number of groups less 1, even past the device's limit for one axis.
  Value group() const { return group_; }
  Value global_thread() { return group_ * group_size() + thread_; }

  void when(Value condition, const Block& then);
  void when(Value condition, const Block& then, const Block& otherwise);
  void while_loop(const std::function<Value()>& condition, const Block& body);
  /// Runs the body for begin, begin + step and so on while that is below `end`.
  void for_loop(Value begin, Value end, Value step, const std::function<void(Value)>& body);
  void for_loop(Value begin, Value end, const std::function<void(Value)>& body) {
    for_loop(begin, end, begin.like(1), body);
  }

  // All of a group's threads must reach these together, so the conditions around them may depend
  // only on arguments and group(). So it is with the functions of collectives.hpp.

  /// Waits for the group, whose writes to shared memory are then visible.
  void barrier() { external({.intrinsic = Intrinsic::barrier}); }
  /// The same for its writes to buffers too.
  void buffer_barrier() { external({.intrinsic = Intrinsic::barrier, .which = 1}); }
  /// The values that the thread `source` of this group gives. Takes 16 shared bytes a thread.
  Values exchange(const Values& values, Value source);
  /// The threads that `shuffle` reaches: aligned runs of this many. 1 without subgroups.
  std::uint32_t subgroup_size() const;
  /// As exchange, but faster, for a source in this thread's subgroup.
  Values shuffle(const Values& values, Value source);

  /// Later faults count, and the loops of users' functions run, only where the condition holds. An
  /// unset Value lifts the mask, which must be done before the condition's block ends.
  void mask_faults(Value condition);

  Value external(External external, Type type = Type::none, const Values& operands = {});

  /// The finished kernel. Throws DeviceError if it needs more than the machine has.
  KernelProgram finish();

 private:
  Buffer bind(DType dtype, Access access);
  Value argument_word(std::uint32_t word);
  Value next_word() { return argument_word(kernel_.signature.words++); }

  const Machine& machine_;
  KernelProgram kernel_;
  Value thread_;
  Value group_;
  std::optional<Buffer> scratch_;
};

/// The words that stand for a Divisor in a launch's arguments.
std::array<std::uint32_t, 3> divisor_words(std::uint32_t divisor);

}  // namespace trine::detail::gpu
