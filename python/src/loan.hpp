// Host memory that belongs to another Python object.
#pragma once

#include <functional>
#include <optional>

#include "interpreter.hpp"
#include "trine/creation.hpp"
#include "trine/placement.hpp"

namespace trine::python {

/// Borrows the whole stretch of memory that a strided array spans, as one contiguous vector.
class Loan {
 public:
  /// `owner` keeps the memory alive, and the memory must have elements.
  Loan(const ForeignMemory& memory, nb::object owner);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  /// Where the lent array lies in tensor().
  const Placement& placement() const { return placement_; }
  Tensor tensor() const { return borrow_->tensor(); }

  /// Frees earlier results from the memory, and then lets `edit` change it. Needs no GIL.
  void write(const std::function<void(Tensor&)>& edit);

 private:
  nb::object owner_;
  ForeignMemory stretch_;
  Placement placement_;
  std::optional<Borrow> borrow_;
};

}  // namespace trine::python
