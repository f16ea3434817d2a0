// Choosing the subcommand, the help, and the exit status.
#include "trine/command.hpp"

#include <algorithm>

#include "command/display.hpp"
#include "command/subcommand.hpp"
#include "core/text.hpp"
#include "trine/runtime.hpp"

namespace trine::detail::command {

namespace {

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h"; }

void print_overview(std::ostream& output, std::span<const Subcommand> subcommands) {
  output << "usage: trine COMMAND [ARGUMENT...]\n       trine --version\n\ncommands:\n";
  std::vector<Row> rows;
  for (const Subcommand& each : subcommands) {
    rows.push_back({std::string(each.name), std::string(each.summary)});
  }
  print_rows(output, rows, "  ");
  output << "\nEach takes --help. The exit status is 1 after a failure, and 2 for bad arguments.\n";
}

void print_help(std::ostream& output, const Subcommand& subcommand) {
  output << "usage: trine " << subcommand.name << " [OPTION...]" << subcommand.operands << "\n\n"
         << subcommand.details << "\n\noptions:\n";
  std::vector<Row> rows;
  rows.reserve(subcommand.options.size());
  for (const auto& [name, value, meaning] : subcommand.options) {
    rows.push_back({text_of("--", name, value.empty() ? "" : " ", value), std::string(meaning)});
  }
  print_rows(output, rows, "  ");
}

// `hint` becomes the command whose help would explain a UsageError.
void dispatch(std::span<const std::string> words, Invocation& call, std::string& hint) {
  const std::vector subcommands{devices_subcommand(), inspect_subcommand(),
                                clear_cache_subcommand()};
  if (words.empty()) throw UsageError("give a command: devices, inspect or clear-cache");
  if (asks_for_help(words[0]) || words[0] == "help")
    return print_overview(call.output(), subcommands);
  if (words[0] == "--version") {
    call.output() << "trine " << version() << '\n';
    return;
  }
  const auto found = std::ranges::find(subcommands, words[0], &Subcommand::name);
  if (found == subcommands.end()) throw UsageError(text_of("there is no command '", words[0], "'"));
  hint = text_of("trine ", found->name);
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    return print_help(call.output(), *found);
  }
  call.parse(words.subspan(1), found->options);
  found->run(call);
}

}  // namespace

}  // namespace trine::detail::command

int trine::binding::run_command(std::span<const std::string> arguments, std::ostream& output,
                                std::ostream& errors) {
  detail::command::Invocation call(output, errors);
  std::string hint = "trine";
  try {
    detail::command::dispatch(arguments, call, hint);
  } catch (const detail::command::UsageError& error) {
    call.complain(detail::text_of(error.what(), "; see ", hint, " --help"));
    return 2;
  } catch (const std::exception& error) {
    call.complain(error.what());
  }
  if (!output.flush()) call.complain("the output could not be written");
  return call.has_complained() ? 1 : 0;
}
