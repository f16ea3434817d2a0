// How an op gives its derivatives. One that is composed from others needs nothing here. Any other
// hands its traced operands to `differentiate`, which calls it again with plain ones:
//
//   Tensor twice(Tensor x) {
//     if (!is_traced(x)) return call_routine(...);
//     return differentiate_one(
//         {.name = "twice",
//          .compute = [](Tensors& in) { return tensors(twice(std::move(in[0]))); },
//          .backward = [](BackwardPass& pass) { pass.give(0, twice(pass.cotangent())); },
//          .forward = linear_forward},
//         tensors(std::move(x)));
//   }
//
// A complex tensor's cotangent is d/d(real part) + i d/d(imaginary part) of the real result, so a
// backward rule multiplies by the conjugate of the derivative.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dtypes.hpp"
#include "graph/tracer.hpp"

namespace trine::detail {

using Tensors = std::vector<Tensor>;

/// A list that its arguments are moved into, where braces would copy them.
template <class... Parts>
Tensors tensors(Parts&&... parts) {
  Tensors list;
  list.reserve(sizeof...(parts));
  (list.push_back(std::forward<Parts>(parts)), ...);
  return list;
}

/// Whether tensors of the dtype have derivatives.
inline bool is_differentiable(DType dtype) { return is_floating(dtype) || is_complex(dtype); }

/// All of a tensor but its values.
struct TensorForm {
  explicit TensorForm(const Tensor& x) : shape(x.shape()), dtype(x.dtype()), device(x.device()) {}
  Tensor zeros() const;

  Shape shape;
  DType dtype;
  Device device;
};

/// An input or an output of one call, as one level sees it.
struct Primal {
  TensorForm form;
  std::optional<Tensor> value{};  ///< If the rule keeps it.
  bool is_wanted = false;         ///< Whether the level differentiates it.
};

class CotangentSum;
struct Rule;

/// What both kinds of rule may ask about a call.
class Pass {
 public:
  Pass(const std::shared_ptr<const Rule>& rule, std::span<const Primal> inputs,
       std::span<const Primal> outputs)
      : rule_(rule), inputs_(inputs), outputs_(outputs) {}

  const std::shared_ptr<const Rule>& rule() const { return rule_; }
  std::span<const Primal> inputs() const { return inputs_; }
  std::span<const Primal> outputs() const { return outputs_; }

  /// Whether the derivative for that input is asked for.
  bool wants(std::size_t input) const { return inputs_[input].is_wanted; }
  const TensorForm& form(std::size_t input) const { return inputs_[input].form; }
  /// These two are only for what the rule keeps.
  const Tensor& input(std::size_t index) const { return kept(inputs_[index]); }
  const Tensor& output(std::size_t index = 0) const { return kept(outputs_[index]); }

 private:
  const Tensor& kept(const Primal& primal) const;

  const std::shared_ptr<const Rule>& rule_;
  std::span<const Primal> inputs_;
  std::span<const Primal> outputs_;
};

class ForwardPass : public Pass {
 public:
  ForwardPass(const Pass& pass, std::span<std::optional<Tensor>> tangents)
      : Pass(pass), tangents_(tangents) {}

  /// In the input's form. Zeros, unless it is wanted.
  Tensor tangent(std::size_t input) const;
  /// The same, for the last time, so that a write to it need not copy.
  Tensor take_tangent(std::size_t input);

 private:
  std::span<std::optional<Tensor>> tangents_;
};

class BackwardPass : public Pass {
 public:
  /// `sums` has where each wanted input's cotangent is added up. `spare_inputs` are the inputs
  /// again if no other pass will need them, and otherwise none.
  BackwardPass(const Pass& pass, std::span<std::optional<Tensor>> cotangents,
               std::span<CotangentSum* const> sums, std::span<Primal> spare_inputs = {})
      : Pass(pass), cotangents_(cotangents), sums_(sums), spare_inputs_(spare_inputs) {}

  /// At least one output has one.
  bool has_cotangent(std::size_t output) const { return cotangents_[output].has_value(); }
  /// In the output's form. Zeros, unless it has one.
  Tensor cotangent(std::size_t output = 0) const;
  /// The same, for the last time, so that a write to it need not copy.
  Tensor take_cotangent(std::size_t output = 0);

  /// Adds to an input's cotangent, if it is wanted. The value is summed over the axes that the
  /// input was broadcast along, or else broadcast, and converted to the input's dtype.
  void give(std::size_t input, Tensor value);
  /// That of a wanted input, for a rule that adds to a part of it.
  CotangentSum& sum_of(std::size_t input) { return *sums_[input]; }

  /// A kept input, for the last time, so that its memory is free before the rule has finished.
  Tensor take_input(std::size_t index);

 private:
  std::span<std::optional<Tensor>> cotangents_;
  std::span<CotangentSum* const> sums_;
  std::span<Primal> spare_inputs_;
};

/// Which tensors of a call its derivatives read. Those cost memory until the backward pass.
struct Keeps {
  static constexpr std::uint64_t all = ~std::uint64_t{0};

  bool has_input(std::size_t index) const {
    return inputs == all || (index < 64 && (inputs >> index & 1U) != 0);
  }

  std::uint64_t inputs = 0;  ///< A bit for each.
  bool outputs = false;
};

/// The callbacks outlive the call, so they capture by value, and no traced tensor.
struct Rule {
  std::string_view name;  ///< Of the public function. It must be static.
  /// The op, on tensors that are not traced, which it may empty. A checkpoint calls it again, and
  /// must get the same values. Outputs that are integers or bools are left alone.
  std::function<Tensors(Tensors&)> compute;
  Keeps keeps{};
  /// The two derivatives, in differentiable ops. Where one is unset, asking for it throws.
  std::function<void(BackwardPass&)> backward{};
  /// Returns a tangent for each output, which is then broadcast and converted. For one that is a
  /// sum of the op's own results there is linear_forward; autograd/transposition.hpp has another.
  std::function<Tensors(ForwardPass&)> forward{};
  /// False if `compute` may give other values next time. A checkpoint then leaves the call out.
  bool is_repeatable = true;
};

/// The rule's outputs, traced for each active level of the inputs. The list is emptied, but if
/// `compute` throws, those that it did not change are as they were.
Tensors differentiate(const std::shared_ptr<const Rule>& rule, Tensors& inputs);
Tensors differentiate(Rule rule, Tensors inputs);
/// The same for an op with one output.
Tensor differentiate_one(Rule rule, Tensors inputs);

/// The forward rule of an op that is linear in all its inputs together: the op on the tangents.
Tensors linear_forward(ForwardPass& pass);

/// The rule of an op whose one output has its one input's values.
Tensor traced_copy(std::string_view name, Tensor x, std::function<Tensor(Tensor)> copy);
/// x, for a tape to keep. A small view becomes a pending copy, or each write to its base would copy
/// all of that.
Tensor fit_to_keep(Tensor x);
/// `result`, which x has no say in since one of them is empty, traced all the same. A backward pass
/// then finds a tape.
Tensor traced_constant(Tensor result, const Tensor& x);

/// A cotangent in a form, as BackwardPass::give describes.
Tensor fit_cotangent(Tensor value, const TensorForm& form);

}  // namespace trine::detail
