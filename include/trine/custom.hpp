// Elementwise functions and GPU kernels that users write, over the values of symbols.hpp.
// docs/custom.md is the manual.
//
// A definition is called once for each list of argument dtypes, to record it, so whatever it
// captures is fixed from then on. Numbers that vary belong among the arguments, where they never
// cause a compile. Definitions that record the same steps share their compiled code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "trine/export.hpp"
#include "trine/symbols.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {
class TraceCache;
struct KernelAccess;
}  // namespace trine::detail

namespace trine::custom {

/// An elementwise function whose number of arguments is known only at run time, as in a binding to
/// another language. Copies share what has been recorded, and threads may share one.
class TRINE_API DynamicElementwise {
 public:
  /// From the arguments' elements to the results'.
  using Definition = std::function<std::vector<Symbol>(std::span<const Symbol>)>;

  DynamicElementwise();
  /// As Elementwise's call. Every call must give the same definition.
  std::vector<Tensor> call(const Definition& definition, std::span<Operand> arguments) const;

 private:
  std::shared_ptr<detail::TraceCache> traces_;
};

/// An array inside a kernel: an input, an output or a group's shared memory. An index is of any
/// integer dtype, and counts elements in row-major order. One that is negative or too large changes
/// no memory and reads some value, and the next read on the device throws IndexError.
class TRINE_API KernelArray {
 public:
  /// The type of the elements.
  DType dtype() const { return memory_.dtype(); }
  /// The number of axes.
  int ndim() const { return static_cast<int>(shape_.size()); }
  // These are weak, and never cause a compile.
  Symbol size() const { return size_; }
  Symbol shape(Axis axis) const;

  /// Reads an element.
  Symbol operator[](const Symbol& index) const;
  /// Throws ValueError for an input, and TypeError unless the value promotes to the dtype.
  void store(const Symbol& index, const Symbol& value) const;

  // Each of these is one indivisible update, and returns the element from before it. They throw as
  // store does, and TypeError unless the dtype is int32, uint32 or (but for the bit operations)
  // float32.
  Symbol atomic_add(const Symbol& index, const Symbol& value) const;
  Symbol atomic_min(const Symbol& index, const Symbol& value) const;
  Symbol atomic_max(const Symbol& index, const Symbol& value) const;
  Symbol atomic_and(const Symbol& index, const Symbol& value) const;
  Symbol atomic_or(const Symbol& index, const Symbol& value) const;
  Symbol atomic_xor(const Symbol& index, const Symbol& value) const;
  Symbol atomic_exchange(const Symbol& index, const Symbol& value) const;
  /// Stores the value if the element has the bits of `expected`.
  Symbol atomic_compare_exchange(const Symbol& index, const Symbol& expected,
                                 const Symbol& value) const;

 private:
  friend struct detail::KernelAccess;
  KernelArray() = default;

  Symbol memory_;
  Symbol size_;
  std::vector<Symbol> shape_;
  bool is_writable_ = false;
};

/// The thread that runs a kernel, and the group that it belongs to.
class TRINE_API KernelThread {
 public:
  /// Gets two values, the earlier first, and gives one of their dtype. It must be associative.
  using Combine = std::function<Symbol(Symbol, Symbol)>;

  /// An int32 from 0 to group_size() - 1.
  Symbol index() const { return index_; }
  /// An int32 from 0 to group_count() - 1.
  Symbol group() const { return group_; }
  /// This thread's place among those of all groups.
  Symbol global_index() const { return group_ * group_size_ + index_; }
  /// The threads in each group.
  int group_size() const { return group_size_; }
  /// The groups that were started.
  Symbol group_count() const { return group_count_; }

  /// An array with unspecified contents that the group's threads share. Throws ValueError unless
  /// the size is positive.
  KernelArray shared(std::int64_t size, DType dtype) const;

  // All of a group's threads must reach these together. The kernel throws ValueError if one is in a
  // loop or branch that may differ between them.

  /// Waits for the group's threads, whose stores are then visible to each other.
  void barrier() const;
  /// The values of the group's threads combined, in a fixed order. `combine` must be commutative.
  Symbol reduce(const Symbol& value, const Combine& combine = std::plus()) const;
  /// The values of the group's threads up to this one, combined.
  Symbol inclusive_scan(const Symbol& value, const Combine& combine = std::plus()) const;
  /// The same without this thread's own; thread 0 gets `identity`.
  Symbol exclusive_scan(const Symbol& value, const Symbol& identity = 0,
                        const Combine& combine = std::plus()) const;

 private:
  friend struct detail::KernelAccess;
  KernelThread() = default;

  Symbol index_;
  Symbol group_;
  Symbol group_count_;
  int group_size_ = 1;
};

/// An argument that asks a kernel for a new tensor.
class KernelOutput {
 public:
  /// What the kernel does not store is unspecified.
  KernelOutput(Shape shape, DType dtype) : shape_(std::move(shape)), dtype_(dtype) {}
  /// It starts as a copy of `initial`.
  explicit KernelOutput(Tensor initial)
      : shape_(initial.shape()), dtype_(initial.dtype()), initial_(std::move(initial)) {}

 private:
  friend struct detail::KernelAccess;

  Shape shape_;
  DType dtype_;
  std::optional<Tensor> initial_;
};

/// A GPU kernel whose arguments are known only at run time; see DynamicElementwise.
class TRINE_API DynamicGpuKernel {
 public:
  /// What a call gives.
  using Argument = std::variant<Operand, KernelOutput>;
  /// What the definition gets for it.
  using Parameter = std::variant<Symbol, KernelArray>;
  /// The work of one thread.
  using Definition = std::function<void(const KernelThread&, std::span<const Parameter>)>;

  /// Throws as gpu_kernel does.
  explicit DynamicGpuKernel(std::int64_t group_size);
  /// As GpuKernel's call. Every call must give the same definition.
  std::vector<Tensor> call(const Definition& definition, std::int64_t groups,
                           std::span<Argument> arguments) const;

 private:
  int group_size_;
  std::shared_ptr<detail::TraceCache> traces_;
};

}  // namespace trine::custom

namespace trine::detail {

template <class Argument>
using SymbolFor = custom::Symbol;

template <class Argument>
using KernelParameterFor =
    std::conditional_t<std::convertible_to<Argument, Scalar>, custom::Symbol, custom::KernelArray>;

template <std::size_t Count>
std::array<Tensor, Count> first_tensors(std::vector<Tensor> tensors) {
  std::array<Tensor, Count> taken;
  for (std::size_t i = 0; i < Count; ++i) taken[i] = std::move(tensors[i]);
  return taken;
}

}  // namespace trine::detail

namespace trine::custom {

/// What `elementwise` returns.
template <class Definition>
class Elementwise {
 public:
  /// As elementwise(definition).
  explicit Elementwise(Definition definition) : definition_(std::move(definition)) {}

  /// The function at each element of the tensors and numbers, which broadcast. It is pending, and
  /// fuses as any op does. Gives a Tensor, or a std::array of them if the definition returns an
  /// array, pair or tuple. Throws ValueError unless there are 1 to 8 arguments, and as ops do.
  template <std::convertible_to<Operand>... Arguments>
  auto operator()(Arguments&&... arguments) const {
    using Result = std::invoke_result_t<const Definition&, detail::SymbolFor<Arguments>...>;
    std::array<Operand, sizeof...(Arguments)> operands{std::forward<Arguments>(arguments)...};
    std::vector<Tensor> results = dynamic_.call(
        [this](std::span<const Symbol> given) {
          return record(given, std::index_sequence_for<Arguments...>());
        },
        operands);
    if constexpr (std::convertible_to<Result, Symbol>) {
      return std::move(results[0]);
    } else {
      return detail::first_tensors<std::tuple_size_v<Result>>(std::move(results));
    }
  }

  /// Inside another function or a kernel: the definition itself.
  template <class... Arguments>
    requires detail::SymbolOperands<Arguments...>
  auto operator()(const Arguments&... arguments) const {
    return definition_(Symbol(arguments)...);
  }

 private:
  template <std::size_t... Position>
  std::vector<Symbol> record([[maybe_unused]] std::span<const Symbol> given,
                             std::index_sequence<Position...> /*positions*/) const {
    const auto result = definition_(Symbol(given[Position])...);
    const auto list = [](const auto&... each) { return std::vector<Symbol>{Symbol(each)...}; };
    if constexpr (std::convertible_to<decltype(result), Symbol>) {
      return list(result);
    } else {
      return std::apply(list, result);
    }
  }

  Definition definition_;
  DynamicElementwise dynamic_;
};

/// Makes a function of tensors, for any device, out of one that takes and returns Symbols.
template <class Definition>
Elementwise<Definition> elementwise(Definition definition) {
  return Elementwise<Definition>(std::move(definition));
}

/// What `gpu_kernel` returns.
template <class Definition>
class GpuKernel {
 public:
  /// As gpu_kernel(group_size, definition).
  GpuKernel(std::int64_t group_size, Definition definition)
      : definition_(std::move(definition)), dynamic_(group_size) {}

  /// Starts so many groups on the tensors' device, or the default one if there are none. Gives a
  /// Tensor for one KernelOutput among the arguments, and a std::array of them for several.
  ///
  /// Throws DeviceError on the CPU and if the kernel needs more than the device has, and ValueError
  /// for mixed devices and for 2^31 or more threads or elements of one array.
  template <class... Arguments>
  auto operator()(std::int64_t groups, Arguments&&... arguments) const {
    constexpr auto outputs = (0U + ... + std::same_as<std::decay_t<Arguments>, KernelOutput>);
    static_assert(outputs > 0, "a kernel needs a KernelOutput among its arguments");
    std::array<DynamicGpuKernel::Argument, sizeof...(Arguments)> all{
        std::forward<Arguments>(arguments)...};
    std::vector<Tensor> results = dynamic_.call(
        [this](const KernelThread& thread, std::span<const DynamicGpuKernel::Parameter> given) {
          [&]<std::size_t... Position>(std::index_sequence<Position...>) {
            definition_(thread,
                        std::get<detail::KernelParameterFor<Arguments>>(given[Position])...);
          }(std::index_sequence_for<Arguments...>());
        },
        groups, all);
    if constexpr (outputs == 1) {
      return std::move(results[0]);
    } else {
      return detail::first_tensors<outputs>(std::move(results));
    }
  }

 private:
  Definition definition_;
  DynamicGpuKernel dynamic_;
};

/// Makes a kernel for CUDA and WebGPU. The definition gets a KernelThread, then a KernelArray for
/// each tensor and KernelOutput of the call, and a Symbol for each number. Throws ValueError unless
/// the group size is a power of two up to 1024; every device can run 256.
template <class Definition>
GpuKernel<Definition> gpu_kernel(std::int64_t group_size, Definition definition) {
  return {group_size, std::move(definition)};
}

}  // namespace trine::custom
