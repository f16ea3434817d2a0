// Derivatives of functions. They nest in any order. See docs/autograd.md.
//
// Arguments and results are tensors, alone or in the structures of structure.hpp, and a derivative
// has the structure of what it is taken for. Those tensors must be floating or complex, or
// TypeError is thrown. An op that has no derivative throws GradientError.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "trine/backward.hpp"
#include "trine/differentiation.hpp"
#include "trine/error.hpp"
#include "trine/structure.hpp"

namespace trine {

namespace detail {

/// A user's function, which may be mutable. Its copies are one function.
template <class Function>
class Shared {
 public:
  explicit Shared(Function function) : function_(std::make_shared<Function>(std::move(function))) {}
  Function& operator*() const { return *function_; }

 private:
  std::shared_ptr<Function> function_;
};

/// Moves the arguments in, unless the function takes one as a mutable reference.
template <class Function, class... Held>
auto call_held(Function& function, std::tuple<Held...>& held) {
  if constexpr (std::is_invocable_v<Function&, Held&&...>) {
    return std::apply(function, std::move(held));
  } else {
    static_assert(std::is_invocable_v<Function&, Held&...>,
                  "the function does not take these arguments");
    return std::apply(function, held);
  }
}

template <class... Parts>
auto alone_if_one(std::tuple<Parts...> parts) {
  if constexpr (sizeof...(Parts) == 1) {
    return std::get<0>(std::move(parts));
  } else {
    return parts;
  }
}

/// A call, with copies of the chosen arguments and references to the others.
template <std::size_t... Chosen, class... Arguments>
auto hold_arguments(Arguments&&... arguments) {
  return [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    constexpr auto is_chosen = [](std::size_t position) { return ((position == Chosen) || ...); };
    static_assert((is_chosen(Position) + ... + 0) == sizeof...(Chosen),
                  "each position must name a different argument");
    static_assert(!((is_chosen(Position) && std::is_arithmetic_v<std::decay_t<Arguments>>) || ...),
                  "a derivative is taken for tensors; make one from a number with array()");
    return std::tuple<
        std::conditional_t<is_chosen(Position), std::decay_t<Arguments>, Arguments&&>...>(
        std::forward<Arguments>(arguments)...);
  }(std::index_sequence_for<Arguments...>{});
}

/// `function` of the held arguments, as a function of the chosen ones' tensors. It leaves the
/// result's structure in `result`.
template <std::size_t... Chosen, class Function, class Held, class Result>
ListFunction on_list(Function& function, Held& held, std::optional<Result>& result) {
  return [&](std::vector<Tensor>& list) {
    with_tensors(std::tie(std::get<Chosen>(held)...), list);
    result.emplace(call_held(function, held));
    list = take_tensors(*result);
  };
}

/// The result, its tape, and the structure of the chosen arguments.
template <std::size_t... Chosen, class Function, class... Arguments>
auto tape_call(std::string_view name, Function& function, Arguments&&... arguments) {
  auto held = hold_arguments<Chosen...>(std::forward<Arguments>(arguments)...);
  auto chosen = std::tie(std::get<Chosen>(held)...);
  std::vector<Tensor> tensors = take_tensors(chosen);
  auto structure = alone_if_one(std::make_tuple(std::get<Chosen>(held)...));
  std::optional<decltype(call_held(function, held))> result;
  CallTape tape(name, tensors, on_list<Chosen...>(function, held, result));
  return std::tuple(with_tensors(*std::move(result), tensors), std::move(tape),
                    std::move(structure));
}

template <class T>
concept LossWithAuxiliary =
    std::tuple_size<T>::value == 2 && std::is_same_v<std::tuple_element_t<0, T>, Tensor>;

template <std::size_t... Chosen, class Function, class... Arguments>
auto value_and_gradient(std::string_view name, Function& function, Arguments&&... arguments) {
  if constexpr (sizeof...(Chosen) == 0) {
    return value_and_gradient<0>(name, function, std::forward<Arguments>(arguments)...);
  } else {
    auto [value, tape, structure] =
        tape_call<Chosen...>(name, function, std::forward<Arguments>(arguments)...);
    static_assert(std::is_same_v<decltype(value), Tensor> || LossWithAuxiliary<decltype(value)>,
                  "the function must return a Tensor, or a pair of one and an auxiliary result");
    std::vector<Tensor> gradient = std::move(tape).gradient();
    return std::pair(std::move(value), with_tensors(std::move(structure), gradient));
  }
}

template <std::size_t Position, class Function>
auto jacobian_of(Jacobian* jacobian, Function function) {
  return [jacobian,
          function = detail::Shared(std::move(function))](const auto&... arguments) -> Tensor {
    const Tensor& x = std::get<Position>(std::tie(arguments...));
    return jacobian({x}, [&](std::vector<Tensor>& list) {
      auto held = hold_arguments<Position>(arguments...);
      std::get<Position>(held) = std::move(list[0]);
      list[0] = call_held(*function, held);
    })[0];
  };
}

}  // namespace detail

/// A function that returns a pair of `function`'s result and its gradient for the arguments at the
/// positions, by default the first: `value_and_grad<0, 1>(loss)(w, b, x)` has a tuple of two.
/// `function` returns one real number as a tensor, or a pair of that and an auxiliary result.
template <std::size_t... Positions, class Function = Tensor (*)(Tensor)>
auto value_and_grad(Function function) {
  return [function =
              detail::Shared(std::move(function))]<class... Arguments>(Arguments&&... arguments) {
    return detail::value_and_gradient<Positions...>("value_and_grad", *function,
                                                    std::forward<Arguments>(arguments)...);
  };
}

/// The same for the gradient alone, or for a pair of it and the auxiliary result.
template <std::size_t... Positions, class Function = Tensor (*)(Tensor)>
auto grad(Function function) {
  return [function =
              detail::Shared(std::move(function))]<class... Arguments>(Arguments&&... arguments) {
    auto [value, gradient] = detail::value_and_gradient<Positions...>(
        "grad", *function, std::forward<Arguments>(arguments)...);
    if constexpr (std::is_same_v<decltype(value), Tensor>) {
      return std::move(gradient);
    } else {
      return std::pair(std::move(gradient), std::get<1>(std::move(value)));
    }
  };
}

/// A pair of `function(arguments...)` and its pullback: a function from a cotangent of that result
/// to the argument's, or to a tuple of the arguments'. It may be called any number of times.
template <class Function = Tensor (*)(Tensor), class... Arguments>
auto vjp(Function function, Arguments... arguments) {
  auto taped = [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    return detail::tape_call<Position...>("vjp", function, std::move(arguments)...);
  }(std::index_sequence_for<Arguments...>{});
  using Result = std::tuple_element_t<0, decltype(taped)>;
  auto pullback = [tape = std::get<1>(taped), structure = std::get<2>(taped)](Result cotangent) {
    std::vector<Tensor> pulled = tape.pull(detail::as_cotangents(detail::take_tensors(cotangent)));
    return detail::with_tensors(structure, pulled);
  };
  return std::pair(std::get<0>(std::move(taped)), std::move(pullback));
}

/// A pair of `function(x)` and its derivative along `tangent`, in one pass that keeps no tape. If
/// the function takes several arguments, x and the tangent are tuples of them.
template <class Function = Tensor (*)(Tensor), class Argument>
auto jvp(Function function, Argument x, std::type_identity_t<Argument> tangent) {
  const auto call = [&](Argument&& argument) {
    if constexpr (std::is_invocable_v<Function&, Argument>) {
      return function(std::move(argument));
    } else {
      return std::apply(function, std::move(argument));
    }
  };
  auto held = detail::hold_arguments<0>(std::move(x));
  std::string structure;
  std::string tangent_structure;
  std::vector<Tensor> tensors = detail::take_tensors(held, structure);
  std::vector<Tensor> tangents = detail::take_tensors(tangent, tangent_structure);
  if (structure != tangent_structure)
    throw ValueError("jvp: the tangent must have the argument's structure");
  std::optional<std::invoke_result_t<decltype(call), Argument>> result;
  tangents = detail::push_tangents("jvp", tensors, std::move(tangents),
                                   detail::on_list<0>(call, held, result));
  return std::pair(detail::with_tensors(*result, tensors), detail::with_tensors(*result, tangents));
}

/// A function that returns the Jacobian of a tensor for the real tensor at a position: its shape is
/// the result's and then the argument's. It calls `function` for each of the argument's elements.
template <std::size_t Position = 0, class Function = Tensor (*)(Tensor)>
auto jacfwd(Function function) {
  return detail::jacobian_of<Position>(detail::forward_jacobian, std::move(function));
}

/// The same for a real result, from one call, and a backward pass for each element of the result.
template <std::size_t Position = 0, class Function = Tensor (*)(Tensor)>
auto jacrev(Function function) {
  return detail::jacobian_of<Position>(detail::reverse_jacobian, std::move(function));
}

/// The Jacobian of the Jacobian.
template <std::size_t Position = 0, class Function = Tensor (*)(Tensor)>
auto hessian(Function function) {
  return jacfwd<Position>(jacrev<Position>(std::move(function)));
}

/// The Hessian of `function` at x times `vector`, at about twice the cost of a gradient.
template <class Function = Tensor (*)(Tensor), class Argument>
Argument hvp(Function function, Argument x, std::type_identity_t<Argument> vector) {
  return jvp(grad(std::move(function)), std::move(x), std::move(vector)).second;
}

/// A function that does what `function` does, but whose intermediate results a tape does not keep.
/// The backward pass computes them again, from the recorded ops and not by calling `function`.
template <class Function>
auto checkpoint(Function function) {
  return [function =
              detail::Shared(std::move(function))]<class... Arguments>(Arguments&&... arguments) {
    std::optional<std::decay_t<std::invoke_result_t<Function&, Arguments...>>> result;
    detail::call_checkpointed(
        [&] { result.emplace((*function)(std::forward<Arguments>(arguments)...)); });
    return *std::move(result);
  };
}

/// A function with a derivative of your own. `forward(arguments...)` returns a pair of the result
/// and any residuals. `backward(residuals, cotangent)` returns the argument's cotangent, or a tuple
/// of the arguments'. Both are kept for as long as a tape, so they must not refer to locals.
template <class Forward, class Backward>
auto custom_vjp(Forward forward, Backward backward) {
  const auto rules =
      std::make_shared<std::pair<Forward, Backward>>(std::move(forward), std::move(backward));
  return [rules]<class... Arguments>(Arguments... arguments) {
    using Pair = std::invoke_result_t<Forward&, Arguments...>;
    std::tuple<Arguments...> structure(std::move(arguments)...);
    std::vector<Tensor> tensors = detail::take_tensors(structure);
    const auto last = std::make_shared<std::optional<Pair>>();  // Less its tensors.
    const auto run_forward = [rules, structure, last](std::vector<Tensor>& list) {
      Pair pair = std::apply(rules->first, detail::with_tensors(structure, list));
      list = detail::take_tensors(std::get<0>(pair));
      std::vector<Tensor> residuals = detail::take_tensors(std::get<1>(pair));
      if (!*last) last->emplace(std::move(pair));
      return residuals;
    };
    const auto run_backward = [rules, last](std::vector<Tensor> residuals,
                                            std::vector<Tensor> given) {
      auto pulled = rules->second(detail::with_tensors(std::get<1>(**last), residuals),
                                  detail::with_tensors(std::get<0>(**last), given));
      return detail::as_cotangents(detail::take_tensors(pulled));
    };
    tensors = detail::call_with_derivative({run_forward, run_backward}, std::move(tensors));
    return detail::with_tensors(std::get<0>(**last), tensors);
  };
}

}  // namespace trine
