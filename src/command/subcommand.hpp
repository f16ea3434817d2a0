// What a subcommand of `trine` is, and what it is given.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trine::detail::command {

/// Arguments that make no sense.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string_view name;   ///< Without its dashes.
  std::string_view value;  ///< What the help calls its value; empty if it takes none.
  std::string_view meaning;
};

/// One run of a subcommand.
class Invocation {
 public:
  Invocation(std::ostream& output, std::ostream& errors) : output_(output), errors_(errors) {}

  /// Takes `--name`, `--name value` and `--name=value`, and operands; all after `--` are those.
  /// Throws UsageError.
  void parse(std::span<const std::string> words, std::span<const Option> options);

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(std::string_view option) const { return values_.contains(option); }
  /// One for each time that it was given.
  std::vector<std::string> values(std::string_view option) const;
  /// The last of those.
  std::optional<std::string> value(std::string_view option) const;

  std::ostream& output() const { return output_; }
  /// Tells of a failure, which may quote anything.
  void complain(std::string_view message);
  bool has_complained() const { return has_complained_; }

 private:
  std::ostream& output_;
  std::ostream& errors_;
  std::vector<std::string> operands_;
  std::multimap<std::string_view, std::string> values_;
  bool has_complained_ = false;
};

struct Subcommand {
  std::string_view name;
  std::string_view operands;  ///< As the help shows them.
  std::string_view summary;
  std::string_view details;
  std::vector<Option> options;
  void (*run)(Invocation& call);
};

Subcommand devices_subcommand();
Subcommand inspect_subcommand();
Subcommand clear_cache_subcommand();

}  // namespace trine::detail::command
