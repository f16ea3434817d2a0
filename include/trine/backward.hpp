// Gradients that collect in leaves, and what is left out of any derivative. See docs/autograd.md.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The same values, as a constant.
TRINE_API Tensor detach(Tensor x);

/// While it lives, this thread's ops are left out of `backward`, and of every derivative that is
/// under way. One that begins inside it is not affected. A write to a leaf leaves it a leaf.
class TRINE_API NoGrad {
 public:
  [[nodiscard]] NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad();

 private:
  std::uint64_t outer_;
};

/// The options of backward.
struct BackwardOptions {
  /// Of the result's shape. It is needed unless the result is one real number.
  std::optional<Tensor> cotangent{};
  /// Keeps what the tape holds, for another backward pass.
  bool retain_graph = false;
  /// Makes the gradients themselves differentiable. It implies retain_graph.
  bool create_graph = false;
};

/// Adds the gradient of `result` to each leaf that it was computed from
/// (Tensor::set_requires_grad). Throws GradientError, before it changes any, if there is none, if
/// an op on the way has no derivative, or if an earlier pass has freed the tape.
TRINE_API void backward(const Tensor& result, const BackwardOptions& options = {});

/// Whether x keeps a gradient: set_requires_grad made it, or the tensor that it is a copy of.
TRINE_API bool is_leaf(const Tensor& x);

// Each of these throws GradientError unless it is given a leaf.

/// Whether any gradient has been added since the leaf was made, or since zero_grad.
TRINE_API bool has_grad(const Tensor& leaf);
/// Replaces what Tensor::grad gives. Throws ValueError unless it has the leaf's shape and device.
TRINE_API void set_grad(const Tensor& leaf, Tensor gradient);

class GradientHook;
/// Has each backward pass call `hook` as soon as the leaf's gradient is complete, which may be long
/// before the pass ends. The hook may replace that gradient, which is then added to the leaf's.
TRINE_API GradientHook add_gradient_hook(const Tensor& leaf, std::function<void(Tensor&)> hook);

/// Names a hook. The hook does not end with it.
class TRINE_API GradientHook {
 public:
  /// The hook is not called again.
  void remove() const;

 private:
  friend GradientHook add_gradient_hook(const Tensor& leaf, std::function<void(Tensor&)> hook);
  std::weak_ptr<void> hook_;
};

}  // namespace trine
