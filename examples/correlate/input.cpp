#include "input.hpp"

#include <charconv>
#include <cmath>
#include <random>
#include <sstream>
#include <stdexcept>
#include <trine/trine.hpp>
#include <vector>

namespace tr = trine;

namespace {

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::optional<std::int64_t> as_integer(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Returns false if there is no such option, or the value is not of its kind.
bool set_option(tr::LoadOptions& options, const std::string& name, const std::string& value) {
  const std::optional<std::int64_t> number = as_integer(value);
  if (name == "--columns") {
    for (const std::string& item : split_list(value)) {
      const std::optional<std::int64_t> position = as_integer(item);
      options.columns.push_back(position ? tr::Column(*position) : tr::Column(item));
    }
    options.numeric_only = false;
  } else if (name == "--missing") {
    options.missing = split_list(value);
  } else if (name == "--header" && (value == "true" || value == "false")) {
    options.header = value == "true";
  } else if (name == "--skip_lines" && number) {
    options.skip_lines = *number;
  } else if (name == "--rows" && number) {
    options.rows = number;
  } else if (name == "--delimiter" && (value.size() == 1 || value == "\\t")) {
    options.delimiter = value.size() == 1 ? value.front() : '\t';
  } else if (name == "--decimal" && value.size() == 1) {
    options.decimal = value.front();
  } else if (name == "--thousands" && value.size() == 1) {
    options.thousands = value.front();
  } else {
    return false;
  }
  return true;
}

}  // namespace

tr::Table generate_table() {
  constexpr std::int64_t rows = 1'000'000;
  constexpr std::int64_t columns = 12;
  std::mt19937 bits(1);
  std::normal_distribution<float> normal;
  std::vector<float> values;
  values.reserve(rows * columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    float level = normal(bits);
    for (int column = 1; column <= columns; ++column) {
      level = -0.8F * level + 0.6F * normal(bits);
      const auto luck = bits() % 1000;
      const float value = static_cast<float>(column) * (10 + level * (luck == 0 ? 20.0F : 1.0F));
      values.push_back(luck >= 980 ? std::nanf("") : value);
    }
  }
  return {tr::array(values, {rows, columns}, {.device = "cpu"}), {}, {}};
}

tr::Table read_table(const std::string& path, std::span<char* const> arguments) {
  tr::LoadOptions options{.device = "cpu", .numeric_only = true};
  for (const std::string argument : arguments) {
    const std::size_t sign = argument.find('=');
    if (sign == std::string::npos ||
        !set_option(options, argument.substr(0, sign), argument.substr(sign + 1))) {
      throw std::invalid_argument(
          "cannot use " + argument +
          "; the options are --columns=A,B --missing=A,B --header=true|false --skip_lines=N "
          "--rows=N --delimiter=C --decimal=C and --thousands=C");
    }
  }
  tr::Table table = tr::load_table(path, options);
  const tr::Tensor& values = table.values;
  if (tr::is_complex(values.dtype()) || values.shape(0) < 2 || values.shape(1) == 0) {
    throw std::invalid_argument(path + " holds " + std::string(name(values.dtype())) +
                                " of shape " + to_string(values.shape()) +
                                ", and correlations need two rows or more of real numbers");
  }
  table.values = values.astype(tr::promote_types(values.dtype(), tr::float32));
  return table;
}
