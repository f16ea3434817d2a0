// What the templates of autograd.hpp come down to: derivatives of functions from one list of
// tensors to another. `name` is that of the public function, and must be static.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

/// Replaces its arguments by its results.
using ListFunction = std::function<void(std::vector<Tensor>&)>;
/// Unset stands for zeros.
using Cotangents = std::vector<std::optional<Tensor>>;
/// With every one set.
TRINE_API Cotangents as_cotangents(const std::vector<Tensor>& tensors);

/// The tape of one call.
class TRINE_API CallTape {
 public:
  /// Calls `function` on the tensors. Throws TypeError unless all are floating or complex.
  CallTape(std::string_view name, std::vector<Tensor>& tensors, const ListFunction& function);

  /// The arguments' cotangents, given one for each result.
  std::vector<Tensor> pull(Cotangents cotangents) const;
  /// The gradient of the first result, which must be one real number. Frees the tape as it goes.
  std::vector<Tensor> gradient() &&;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Calls `function` on the tensors, and returns its results' tangents.
TRINE_API std::vector<Tensor> push_tangents(std::string_view name, std::vector<Tensor>& tensors,
                                            std::vector<Tensor> tangents,
                                            const ListFunction& function);

/// For each result, its derivative for each argument, of their two shapes joined.
using Jacobian = std::vector<Tensor>(std::vector<Tensor> arguments, const ListFunction& function);
TRINE_API Jacobian forward_jacobian;
TRINE_API Jacobian reverse_jacobian;

/// A function with a reverse derivative of its user's. Both callbacks outlive the call.
struct CustomDerivative {
  /// Replaces the arguments by the results, and returns the residuals.
  std::function<std::vector<Tensor>(std::vector<Tensor>&)> forward;
  /// The arguments' cotangents, from the residuals and the results' cotangents.
  std::function<Cotangents(std::vector<Tensor>, std::vector<Tensor>)> backward;
};
TRINE_API std::vector<Tensor> call_with_derivative(CustomDerivative derivative,
                                                   std::vector<Tensor> arguments);

/// Calls `function`, of whose work the tapes keep only what it was computed from.
TRINE_API void call_checkpointed(const std::function<void()>& function);

/// Throws ValueError unless the two counts of tensors are equal.
TRINE_API void require_same_count(std::string_view name, std::string_view what, std::size_t given,
                                  std::size_t wanted);

}  // namespace trine::detail
