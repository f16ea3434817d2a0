#include "bind.hpp"

#include <algorithm>

#include "trine/error.hpp"

namespace trine::python {

void define(nb::module_& module, const char* name, std::size_t count,
            std::function<nb::object(Arguments)> body) {
  module.def(name, [name, count, body = std::move(body)](const nb::args& arguments) {
    if (arguments.size() != count) {
      throw TypeError(std::string(name) + ": takes " + std::to_string(count) + " arguments");
    }
    return body({PySequence_Fast_ITEMS(arguments.ptr()), count});
  });
}

std::size_t position_of(std::string_view what, const std::string& word,
                        std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  std::string message = std::string(what) + " must be one of ";
  for (const std::string_view choice : choices) message.append("'").append(choice).append("', ");
  throw ValueError(message + "not '" + word + "'");
}

Array& target_of(nb::handle object) {
  Array* array = Array::from(object);
  if (array == nullptr) refuse("a trine array to write to", object);
  return *array;
}

}  // namespace trine::python
