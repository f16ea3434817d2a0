// Between a job's views and a user's tensors.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

/// Lends a job's inputs, and takes its outputs.
class Exchange {
 public:
  /// `routine` is for messages, and must be static.
  Exchange(Backend& backend, std::string_view routine) : backend_(backend), routine_(routine) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  /// Whatever still needs an input is given a copy, since its owner may now write to it.
  ~Exchange();

  Backend& backend() const { return backend_; }

  /// A tensor over the view's own memory. A write to it copies first.
  Tensor lend(const BufferView& input);

  /// The result as a constant. Throws unless it has the output's shape, dtype and device.
  Tensor checked(std::string_view name, Tensor result, const BufferView& output) const;
  /// Checks a result and evaluates it into the output, unless that has no storage.
  void take(std::string_view name, Tensor result, const BufferView& output) const;
  /// The same for indices of any integer dtype, which must lie below `extent`.
  void take_indices(std::string_view name, Tensor result, std::int64_t extent,
                    const BufferView& output) const;

 private:
  void require_place(std::string_view name, const Tensor& result, const BufferView& output) const;

  Backend& backend_;
  std::string_view routine_;
  std::vector<Tensor> lent_;
};

/// Evaluates a tensor of the output's shape into it, converting as astype does.
void write_output(Tensor x, const BufferView& output);

}  // namespace trine::detail
