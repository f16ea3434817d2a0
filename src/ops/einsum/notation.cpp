#include "ops/einsum/notation.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::einstein {

namespace {

static_assert(max_ndim <= 'A', "the labels of an ellipsis lie below the letters");

constexpr bool is_letter(char code) {
  return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z');
}

// The subscripts of one operand, or of the output.
struct Term {
  Labels letters;
  std::optional<std::size_t> ellipsis;  ///< The number of letters before it.

  explicit Term(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (is_letter(text[at])) {
        letters.push_back(static_cast<Label>(text[at]));
      } else if (!ellipsis && text.substr(at).starts_with("...")) {
        ellipsis = letters.size();
        at += 2;
      } else if (text[at] != ' ') {
        fail<ValueError>("einsum", "'", text, "' may hold only letters and one ellipsis");
      }
    }
  }

  Labels expanded(std::size_t ellipsis_axes) const {
    Labels labels = letters;
    for (Label label = 0; label < ellipsis_axes; ++label) {
      labels.insert(labels.begin() + static_cast<std::ptrdiff_t>(*ellipsis), label);
    }
    return labels;
  }
};

std::string describe(Label label) {
  return label < max_ndim ? "an axis of the ellipsis"
                          : text_of('\'', static_cast<char>(label), '\'');
}

Labels read_input(std::string_view text, const Shape& shape, Equation& equation) {
  const Term term(text);
  if (term.letters.size() > shape.size() ||
      (!term.ellipsis && term.letters.size() < shape.size())) {
    fail<ValueError>("einsum", "'", text, "' does not match shape ", shape);
  }
  Labels labels = term.expanded(shape.size() - term.letters.size());
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    std::int64_t& extent = equation.extents[labels[axis]];
    if (extent == 1) extent = shape[axis];
    // Axes of different operands broadcast; those of a diagonal do not.
    const auto first =
        static_cast<std::size_t>(std::ranges::find(labels, labels[axis]) - labels.begin());
    const std::int64_t other = shape[axis] != 1 && extent != shape[axis] ? extent : shape[first];
    if (other != shape[axis]) {
      fail<ValueError>("einsum", describe(labels[axis]), " has both length ", other, " and ",
                       shape[axis]);
    }
  }
  return labels;
}

// The ellipsis, then the letters that occur once, in order.
Labels implicit_output(const std::array<int, label_count>& uses, std::size_t ellipsis_axes) {
  Labels output = Term("...").expanded(ellipsis_axes);
  for (Label label = 'A'; label < label_count; ++label) {
    if (uses[label] == 1) output.push_back(label);
  }
  return output;
}

Labels read_output(std::string_view text, const std::array<int, label_count>& uses,
                   std::size_t ellipsis_axes) {
  const Term term(text);
  if (ellipsis_axes > 0 && !term.ellipsis) {
    fail<ValueError>("einsum", "the output '", text,
                     "' needs an ellipsis, as the operands have one");
  }
  for (const Label label : term.letters) {
    if (uses[label] == 0 || std::ranges::count(term.letters, label) > 1) {
      fail<ValueError>(
          "einsum", describe(label),
          uses[label] == 0 ? " is in the output but in no operand" : " repeats in the output");
    }
  }
  return term.expanded(ellipsis_axes);
}

}  // namespace

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const Label label : labels) set.set(label);
  return set;
}

Shape Equation::shape_of(const Labels& labels) const {
  Shape shape;
  for (const Label label : labels) shape.push_back(extents[label]);
  return shape;
}

Equation parse(std::string_view subscripts, std::span<const Tensor> operands) {
  const std::size_t arrow = subscripts.find("->");
  std::string_view inputs = subscripts.substr(0, arrow);
  if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
    fail<ValueError>("einsum", "'", subscripts, "' does not have ", operands.size(), " operands");
  }
  Equation equation;
  equation.extents.fill(1);
  std::array<int, label_count> uses{};
  std::size_t ellipsis_axes = 0;
  for (const Tensor& operand : operands) {
    const std::string_view text = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(text.size() + 1, inputs.size()));
    equation.inputs.push_back(read_input(text, operand.shape(), equation));
    for (const Label label : equation.inputs.back()) {
      ++uses[label];
      if (label < max_ndim) ellipsis_axes = std::max(ellipsis_axes, label + 1);
    }
  }
  equation.output = arrow == std::string_view::npos
                        ? implicit_output(uses, ellipsis_axes)
                        : read_output(subscripts.substr(arrow + 2), uses, ellipsis_axes);
  return equation;
}

}  // namespace trine::detail::einstein
