// The values that capture and the derivatives look into: tensors, numbers and strings, alone or in
// tuples, arrays, vectors, maps and optionals, and in any class that lists its members with
//
//   auto tie() { return std::tie(weight, bias); }
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "trine/random.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

template <class T>
inline constexpr bool is_tuple_of_references = false;
template <class... Members>
inline constexpr bool is_tuple_of_references<std::tuple<Members&...>> = true;

/// Calls `on_tensor` with each tensor within `value`, and `on_word` with all else that describes
/// it.
template <class T, class OnTensor, class OnWord>
void visit_leaves(T& value, const OnTensor& on_tensor, const OnWord& on_word) {
  using Plain = std::remove_const_t<T>;
  const auto visit = [&](auto& part) { visit_leaves(part, on_tensor, on_word); };
  if constexpr (std::is_same_v<T, Tensor>) {
    on_tensor(value);
  } else if constexpr (Number<Plain> || std::is_enum_v<T> || OneOf<Plain, Device>) {
    on_word(value);
  } else if constexpr (std::is_same_v<Plain, Generator>) {
    on_word(reinterpret_cast<std::uintptr_t>(&value));
  } else if constexpr (requires { value.tie(); }) {
    auto members = value.tie();
    static_assert(is_tuple_of_references<decltype(members)>, "tie() must return std::tie(...)");
    visit(members);
  } else if constexpr (requires { std::tuple_size<Plain>::value; }) {
    std::apply([&](auto&... parts) { (visit(parts), ...); }, value);
  } else if constexpr (requires { value.has_value(); }) {
    on_word(value.has_value());
    if (value) visit(*value);
  } else {
    static_assert(
        std::is_same_v<Plain, Shape> || requires { typename T::allocator_type; },
        "expected tensors, numbers and strings, alone or in tuples, arrays, vectors, maps, "
        "optionals and classes with a member `auto tie() { return std::tie(...); }`");
    on_word(value.size());
    for (auto& part : value) visit(part);
  }
}

/// Moves the tensors out of `value`, and describes the rest of it in `key`.
template <class T>
std::vector<Tensor> take_tensors(T& value, std::string& key) {
  std::vector<Tensor> tensors;
  visit_leaves(
      value, [&](Tensor& tensor) { tensors.push_back(std::move(tensor)); },
      [&](const auto& word) { key.append(reinterpret_cast<const char*>(&word), sizeof(word)); });
  return tensors;
}

template <class T>
std::vector<Tensor> take_tensors(T& value) {
  std::vector<Tensor> tensors;
  visit_leaves(
      value, [&](Tensor& tensor) { tensors.push_back(std::move(tensor)); }, [](const auto&) {});
  return tensors;
}

/// Moves them back.
template <class T>
T with_tensors(T value, std::vector<Tensor>& tensors) {
  Tensor* next = tensors.data();
  visit_leaves(value, [&](Tensor& tensor) { tensor = std::move(*next++); }, [](const auto&) {});
  return value;
}

}  // namespace trine::detail

namespace trine {

/// The tensors within a value, in order: `auto weights = tensors_in(model)`. The pointers are valid
/// for as long as the value's structure stays the same.
template <class T>
std::vector<Tensor*> tensors_in(T& value) {
  std::vector<Tensor*> tensors;
  detail::visit_leaves(
      value, [&](Tensor& tensor) { tensors.push_back(&tensor); }, [](const auto&) {});
  return tensors;
}

}  // namespace trine
