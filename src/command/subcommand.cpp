#include "command/subcommand.hpp"

#include <algorithm>

#include "command/display.hpp"
#include "core/text.hpp"

namespace trine::detail::command {

void Invocation::parse(std::span<const std::string> words, std::span<const Option> options) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      operands_.insert(operands_.end(), word + 1, words.end());
      return;
    }
    if (word->size() < 2 || word->front() != '-') {
      operands_.push_back(*word);
      continue;
    }
    const std::size_t equals = word->find('=');
    std::string name = word->substr(0, equals);
    std::ranges::replace(name, '_', '-');  // The library's messages speak of skip_lines.
    const auto option = std::ranges::find_if(
        options, [&](const Option& each) { return name == text_of("--", each.name); });
    if (option == options.end()) throw UsageError(text_of("there is no option ", name));
    std::string given;
    if (equals != std::string::npos) {
      if (option->value.empty()) throw UsageError(text_of(name, " takes no value"));
      given = word->substr(equals + 1);
    } else if (!option->value.empty()) {
      if (++word == words.end()) throw UsageError(text_of(name, " needs a value"));
      given = *word;
    }
    values_.emplace(option->name, given);
  }
}

std::vector<std::string> Invocation::values(std::string_view option) const {
  std::vector<std::string> found;
  for (const auto& [name, given] : values_) {
    if (name == option) found.push_back(given);
  }
  return found;
}

std::optional<std::string> Invocation::value(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  return values(option).back();
}

void Invocation::complain(std::string_view message) {
  has_complained_ = true;
  if (message.starts_with("load: ")) message.remove_prefix(6);  // Nobody here called that.
  output_.flush();
  errors_ << "trine: " << escaped(message) << '\n';
}

}  // namespace trine::detail::command
