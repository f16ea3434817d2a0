// Memory on a device, and typed views of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/layout.hpp"
#include "trine/dtype.hpp"

namespace trine::detail {

/// A block of memory on one device. A subclass gives it back in its destructor.
///
/// A device runs its work in order, so a block may be dropped while work that uses it is queued.
/// Blocks from Backend::allocate are aligned to 64 bytes, and may be accessed up to the next
/// multiple of 16 bytes. Foreign blocks on the CPU are aligned to their scalar type
/// alone and have no padding. A bool is one byte: kernels write 0 or 1, and read nonzero as true.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  Storage(void* handle, std::size_t bytes, bool borrowed = false)
      : handle_(handle), bytes_(bytes), borrowed_(borrowed) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// A host pointer, a CUDA device pointer or a WebGPU buffer.
  void* handle() const { return handle_; }
  std::size_t bytes() const { return bytes_; }
  /// Borrowed memory is never written, and may change or vanish when the loan ends.
  bool borrowed() const { return borrowed_; }
  /// Marks borrowed memory that is gone; the handle is null from then on.
  void revoke() { handle_ = nullptr; }

 private:
  void* handle_;
  std::size_t bytes_;
  bool borrowed_;
};

/// What routines work on. Strides and offset count elements of `dtype`.
struct BufferView {
  std::shared_ptr<Storage> storage;
  DType dtype = float32;
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;

  std::int64_t size() const { return element_count(shape); }
  /// The address of the first element, on a device whose handles are pointers.
  std::byte* address() const {
    return static_cast<std::byte*>(storage->handle()) +
           offset * static_cast<std::int64_t>(itemsize(dtype));
  }
};

}  // namespace trine::detail
