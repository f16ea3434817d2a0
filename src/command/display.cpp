#include "command/display.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>

#include "core/text.hpp"

namespace trine::detail::command {

namespace {

struct Character {
  char32_t code = 0;
  std::size_t bytes = 0;  // 0 if the text does not start with UTF-8.
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {lead, 1};
  if (bytes == 1 || bytes > std::min<std::size_t>(4, text.size())) return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6U | (next & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool is_valid = code >= least[bytes] && code <= 0x10FFFF && (code >> 11U) != 0x1B;
  return is_valid ? Character{code, bytes} : Character{};
}

bool is_unsafe(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  return code < 0x20 || within(0x7F, 0x9F) || code == 0x61C || within(0x200E, 0x200F) ||
         within(0x2028, 0x202E) || within(0x2066, 0x2069) || code == 0xFEFF;
}

std::string spelled_out(unsigned code, bool is_byte) {
  if (code == '\n') return "\\n";
  if (code == '\t') return "\\t";
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), is_byte ? "\\x%02x" : "\\u%04x", code);
  return text.data();
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    if (bytes == 0) {
      safe += spelled_out(static_cast<unsigned char>(text[0]), true);
    } else if (is_unsafe(code)) {
      safe += spelled_out(code, bytes == 1);
    } else {
      safe += text.substr(0, bytes);
    }
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return safe;
}

std::string shown_name(std::string_view name) {
  std::string doubled;
  for (const char each : name) doubled.append(each == '\\' ? 2 : 1, each);
  const bool has_hidden_end = name.empty() || name.front() == ' ' || name.back() == ' ';
  return has_hidden_end ? text_of('\'', escaped(doubled), '\'') : escaped(doubled);
}

std::string counted(std::size_t count, std::string_view noun) {
  return text_of(count, ' ', noun, count == 1 ? "" : "s");
}

void print_rows(std::ostream& output, const std::vector<Row>& rows, std::string_view indent) {
  constexpr std::size_t widest = 72;  // One long cell does not push all other rows aside.
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      if (width_of(row[i]) <= widest) widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  for (const Row& row : rows) {
    output << indent;
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      output << row[i] << std::string(widths[i] - std::min(widths[i], width_of(row[i])) + 2, ' ');
    }
    output << row.back() << '\n';
  }
}

}  // namespace trine::detail::command
