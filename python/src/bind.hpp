// Binding a function of the C++ API: convert its arguments, release the GIL, call, and wrap.
//
// Pass a function pointer, `+[](...) {...}`, so that all functions of one type share their code.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "convert.hpp"
#include "parts.hpp"
#include "trine/structure.hpp"

namespace trine::python {

// Short names for the arguments that may be None.
using MaybeAxis = std::optional<Axis>;
using MaybeDevice = std::optional<Device>;
using MaybeDType = std::optional<DType>;
using MaybeTensor = std::optional<Tensor>;
using Tensors = std::vector<Tensor>;

/// A struct of results, as the tuple of all its tensors.
template <class Result>
  requires requires(Result result) { result.tie(); }
nb::object to_python(Result result) {
  return to_python(detail::take_tensors(result));
}

inline constexpr std::size_t any_count = std::numeric_limits<std::size_t>::max();

/// Adds a function that takes exactly `count` arguments, or any_count, by position.
void define(nb::module_& module, const char* name, std::size_t count,
            std::function<nb::object(Arguments)> body);

/// The position of `word` among the choices. Throws ValueError, listing them, if it has none.
std::size_t position_of(std::string_view what, const std::string& word,
                        std::initializer_list<std::string_view> choices);
/// The enumerator that a string names. The choices are in the order of the enumerators.
template <class Enum>
Enum choose(std::string_view what, const std::string& word,
            std::initializer_list<std::string_view> choices) {
  return static_cast<Enum>(position_of(what, word, choices));
}

/// Calls `use` with the call's arguments from `first` on, converted to the parameters' types.
template <class... Parameters, class Use>
auto with_converted(Arguments call, std::size_t first, const Use& use) {
  return [&]<std::size_t... Position>(std::index_sequence<Position...>) {
    return use(convert<std::remove_cvref_t<Parameters>>(call[first + Position], call)...);
  }(std::index_sequence_for<Parameters...>{});
}

/// A function whose results are new arrays. `Scope` says when it releases the GIL.
template <class Scope = Unlocked, class Result, class... Parameters>
void bind_plain(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  define(module, name, sizeof...(Parameters), [function](Arguments call) {
    const auto run = [&](auto&&... arguments) {
      const Scope scope;
      return function(std::forward<decltype(arguments)>(arguments)...);
    };
    if constexpr (std::is_void_v<Result>) {
      with_converted<Parameters...>(call, 0, run);
      return nb::none();
    } else if constexpr (std::is_same_v<Result, Tensor>) {
      return Array::as_result(wrap(with_converted<Parameters...>(call, 0, run)));
    } else {
      return to_python(with_converted<Parameters...>(call, 0, run));
    }
  });
}

/// The same for a function that only records, and calls no routine.
template <class Function>
void bind_recorded(nb::module_& module, const char* name, Function* function) {
  bind_plain<LazilyUnlocked>(module, name, function);
}

/// A function whose results alias its first argument wherever they are views of it.
template <class Result, class... Parameters>
void bind_view(nb::module_& module, const char* name, Result (*function)(Tensor, Parameters...),
               Access access = Access::writable) {
  define(module, name, 1 + sizeof...(Parameters), [function, access](Arguments call) {
    Viewer viewer(call[0]);
    Result result = with_converted<Parameters...>(call, 1, [&](auto&&... arguments) {
      const LazilyUnlocked scope;
      return function(viewer.take_value(), std::forward<decltype(arguments)>(arguments)...);
    });
    return viewer.wrap(std::move(result), access);
  });
}

/// The array that a function is to change. Throws TypeError for anything else.
Array& target_of(nb::handle object);

/// A function that changes its first argument, writing its second there.
template <class... Parameters>
void bind_write(nb::module_& module, const char* name,
                void (*function)(Tensor&, Operand, Parameters...)) {
  define(module, name, 2 + sizeof...(Parameters), [function](Arguments call) {
    Array& target = target_of(call[0]);
    Operand value = value_for(target, call[1]);
    with_converted<Parameters...>(call, 2, [&](auto&&... arguments) {
      target.write([&](Tensor& x) {
        function(x, std::move(value), std::forward<decltype(arguments)>(arguments)...);
      });
    });
    return nb::none();
  });
}

}  // namespace trine::python
