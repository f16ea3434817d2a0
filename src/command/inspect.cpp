// trine inspect
#include <charconv>
#include <new>
#include <utility>

#include "command/inspection.hpp"
#include "core/text.hpp"

namespace trine::detail::command {

namespace {

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

[[noreturn]] void refuse_value(const Invocation& call, std::string_view option,
                               const char* wanted) {
  throw UsageError(text_of("--", option, " takes ", wanted, ", not '", *call.value(option), "'"));
}

std::optional<std::int64_t> count_option(const Invocation& call, std::string_view option) {
  if (!call.has(option)) return std::nullopt;
  const std::optional<std::int64_t> count = whole_number(*call.value(option));
  if (!count || *count < 0) refuse_value(call, option, "a count");
  return count;
}

std::optional<char> character_option(const Invocation& call, std::string_view option) {
  const std::optional<std::string> text = call.value(option);
  if (!text) return std::nullopt;
  if (*text == "\\t" || *text == "tab") return '\t';
  if (text->size() != 1) refuse_value(call, option, "one ASCII character");
  return text->front();
}

LoadOptions load_options(const Invocation& call) {
  LoadOptions options{.numeric_only = !call.has("column"),
                      .delimiter = character_option(call, "delimiter"),
                      .decimal = character_option(call, "decimal"),
                      .thousands = character_option(call, "thousands"),
                      .skip_lines = count_option(call, "skip-lines").value_or(0),
                      .rows = count_option(call, "rows"),
                      .missing = call.values("missing")};
  if (call.has("comment")) {
    options.comment = call.value("comment")->empty() ? '\0' : *character_option(call, "comment");
  }
  if (const std::optional<std::string> header = call.value("header")) {
    options.header = *header == "yes" || *header == "true";
    if (!*options.header && *header != "no" && *header != "false") {
      refuse_value(call, "header", "yes or no");
    }
  }
  if (const std::optional<std::string> dtype = call.value("dtype")) {
    try {
      options.dtype = parse_dtype(*dtype);
    } catch (const Error&) {
      refuse_value(call, "dtype", "a name such as bfloat16");
    }
  }
  for (const std::string& column : call.values("column")) {
    const std::optional<std::int64_t> position = whole_number(column);
    options.columns.push_back(position ? Column(*position) : Column(column));
  }
  return options;
}

void inspect_files(Invocation& call) {
  if (call.operands().empty()) throw UsageError("give a file to inspect");
  const InspectOptions options{call.has("brief"), call.has("full"), call.values("name"),
                               load_options(call)};
  if (options.is_brief && options.is_full) throw UsageError("give --brief or --full, not both");
  bool needs_gap = false;
  for (const std::string& path : call.operands()) {
    if (std::exchange(needs_gap, false)) call.output() << '\n';
    try {
      io::InputFile file(path == "-" ? "/dev/stdin" : path);
      const io::Format format = io::identify(file);
      const bool is_archive = format == io::Format::zip || format == io::Format::safetensors;
      if (!is_archive && !options.names.empty()) {
        fail<ValueError>(path, "--name is for .npz and safetensors; a table takes --column");
      }
      if (format == io::Format::text) {
        inspect_text(call, file, options);
      } else {
        inspect_arrays(call, file, format, options);
      }
      needs_gap = true;
    } catch (const Error& error) {
      call.complain(error.what());
    } catch (const std::bad_alloc&) {
      call.complain(text_of(path, ": the host's memory does not hold it"));
    }
  }
}

}  // namespace

Subcommand inspect_subcommand() {
  return {
      "inspect",
      " FILE...",
      "tell what an array file holds",
      "Shows the names, dtypes and shapes in .npy, .npz, safetensors, delimited text and Matrix\n"
      "Market files, with a summary and a preview of the values. - is the standard input.\n"
      "Of a binary file it reads at most 256 MiB of values; text and gzip are read whole.",
      {{"brief", "", "names, dtypes and shapes alone"},
       {"full", "", "summarise arrays of any size"},
       {"name", "NAME", "only this entry of an archive; may be repeated"},
       {"dtype", "DTYPE", "that of text, or of a .npy array that NumPy left untyped"},
       {"column", "NAME|POSITION", "text: only this column; may be repeated"},
       {"delimiter", "CHARACTER", "text: what separates cells, or tab"},
       {"decimal", "CHARACTER", "text: . or ,"},
       {"thousands", "CHARACTER", "text: . or ,"},
       {"header", "yes|no", "text: whether the first line names the columns"},
       {"skip-lines", "COUNT", "text: lines to pass over at the top"},
       {"rows", "COUNT", "text: the most rows to read"},
       {"missing", "WORD", "text: another spelling of a missing value; may be repeated"},
       {"comment", "CHARACTER", "text: what starts a comment, if not #; empty for none"}},
      inspect_files};
}

}  // namespace trine::detail::command
