#include "io/text/encoding.hpp"

#include <algorithm>
#include <filesystem>

namespace trine::detail::io {

namespace {

std::string read_utf16(InputFile& file, bool is_big_endian) {
  if (file.remaining() % 2 != 0) reject(file.path(), "the UTF-16 text ends inside a character");
  std::u16string units(file.remaining() / 2, u'\0');
  file.read_into(units.data(), file.remaining());
  if (is_big_endian) {
    for (char16_t& unit : units) unit = static_cast<char16_t>((unit << 8U) | (unit >> 8U));
  }
  try {
    // The standard library's one converter that is not deprecated.
    const std::u8string text = std::filesystem::path(units).u8string();
    return {text.begin(), text.end()};
  } catch (const std::system_error&) {
    reject(file.path(), "the UTF-16 text is damaged");
  }
}

}  // namespace

std::string read_characters(InputFile& file) {
  const std::string start = file.peek(2);
  const bool is_big_endian = start == "\xFE\xFF";
  std::string text = is_big_endian || start == "\xFF\xFE" ? read_utf16(file, is_big_endian)
                                                          : file.read(file.remaining());
  // Tools that add a mark without looking leave two.
  std::size_t marks = 0;
  while (text.compare(marks, 3, "\xEF\xBB\xBF") == 0) marks += 3;
  text.erase(0, marks);
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.
  if (const std::size_t place = text.find('\0'); place != std::string::npos) {
    const auto before = std::string_view(text).substr(0, place);
    reject(file.path(), "line ", std::count(before.begin(), before.end(), '\n') + 1,
           " holds a NUL byte, so the file is binary, damaged, or in an encoding other than UTF-8 "
           "and UTF-16 with a byte-order mark");
  }
  return text;
}

}  // namespace trine::detail::io
