// For bindings to languages whose arrays alias, and which have a lock of their own. Programs in C++
// need none of this, and trine.hpp leaves it out.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "trine/error.hpp"
#include "trine/export.hpp"
#include "trine/interop.hpp"
#include "trine/tensor.hpp"

namespace trine::binding {

/// Has `callback` run on any thread that is about to compile, run or wait for recorded work, as an
/// op that only records may come to do. It must not throw, block or use trine. Null removes it.
TRINE_API void set_wait_callback(void (*callback)());

/// Work that was given up. Every tensor is as it would be after a MemoryError.
class TRINE_API Interrupted : public Error {
 public:
  using Error::Error;
};

/// From now on, this thread's long work on the CPU throws Interrupted while `flag` is set, which a
/// signal handler may do. A kernel that writes in place runs to its end. Null stops the watching.
TRINE_API void watch_for_interruption(const std::atomic<bool>* flag);

/// What is differentiating a tensor on this thread, now.
enum class Tracing : std::uint8_t {
  none,
  from_leaves,  ///< Only the tape that `backward` walks.
  functional,   ///< A grad, a jvp or one of their kin.
};
/// Which of those holds for x.
TRINE_API Tracing tracing_of(const Tensor& x);
/// Whether anything is, or would be outside NoGrad.
TRINE_API bool is_on_any_tape(const Tensor& x);

/// Calls `edit` with x, as an in-place operator would. Under NoGrad that changes only x's values.
/// So it does for a leaf, if the caller knows that the edit only adds a constant; any other throws
/// GradientError.
TRINE_API void edit_keeping_leaf(Tensor& x, bool adds_constant,
                                 const std::function<void(Tensor&)>& edit);

/// Where a view lies among the row-major elements of its base: the arguments of as_strided. A view
/// that keeps this and no tensor never makes a write copy the base.
struct Placement {
  Shape shape{};
  Strides strides{};
  std::int64_t offset = 0;

  friend bool operator==(const Placement& a, const Placement& b) = default;
};

/// Where `view` lies in `base`, or nothing if it is empty or does not view that memory. Evaluates
/// nothing. Throws ValueError unless the base is contiguous.
TRINE_API std::optional<Placement> locate(const Tensor& view, const Tensor& base);

/// Calls `edit` with that part of x, and makes what it writes or assigns there part of x, at the
/// cost of the same write to x itself. `edit` must not use x or keep the part. If it throws before
/// it writes, x is unchanged. Throws ValueError if the part reaches outside x or may overlap
/// itself, or if `edit` gives it another shape, dtype or device; that may leave x empty.
TRINE_API void edit_strided(Tensor& x, const Placement& part,
                            const std::function<void(Tensor&)>& edit);

/// Elements that stay at one address, on the CPU or CUDA, where trine and another library both read
/// and write them. Results are lazy, so call eval on them before the other library writes.
class TRINE_API SharedMemory {
 public:
  /// The elements of x, which become contiguous and cease to be any other tensor's. If this throws,
  /// x still has its values; if not, it is empty. Throws ValueError if x has no elements, and
  /// DeviceError for a device whose memory has no address.
  explicit SharedMemory(Tensor& x);
  /// Another library's array, as one vector of all that lies between its first and last element.
  /// Throws as above, and as adopt does for a bad layout.
  explicit SharedMemory(const ExportedMemory& array);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  /// Results that still need the memory are evaluated or given a copy, as when a Borrow ends.
  ~SharedMemory();

  /// A contiguous tensor over the memory. Let go of it before `write` or `lend`, or they copy.
  const Tensor& tensor() const { return tensor_; }
  /// Where the array that this was made from lies in tensor().
  const Placement& placement() const { return placement_; }

  /// Frees earlier results from the memory, and makes what `edit` writes or assigns part of it. On
  /// CUDA it waits for every library's work on the device, before and after.
  void write(const std::function<void(Tensor&)>& edit);
  /// Frees earlier results from the memory, and gives a part of it to another library, in the order
  /// of `stream` if there is one. The result may outlive this object.
  ExportedMemory lend(const Placement& part, std::optional<CudaStream> stream = {});
  /// If the memory was a tensor's and nothing is lent any more: that tensor, with the present
  /// values. This object is then empty.
  std::optional<Tensor> reclaim();

 private:
  void renew();

  Tensor origin_;
  ExportedMemory memory_;
  Placement placement_;
  Tensor tensor_;
};

/// x itself or, if it views a SharedMemory or a Borrow, a pending copy, which eval makes its own.
TRINE_API Tensor unshared(Tensor x);

/// Whether the path is for load_archive and not for load. It takes nothing out of a pipe.
TRINE_API bool holds_archive(const std::string& path);

}  // namespace trine::binding
