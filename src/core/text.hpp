// Building messages without streams.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "trine/device.hpp"
#include "trine/dtype.hpp"
#include "trine/scalar.hpp"
#include "trine/shape.hpp"

namespace trine::detail {

inline void append(std::string& text, std::string_view piece) { text += piece; }
inline void append(std::string& text, const std::string& piece) { text += piece; }
inline void append(std::string& text, const char* piece) { text += piece; }
inline void append(std::string& text, char piece) { text += piece; }
template <Integer T>
void append(std::string& text, T number) {
  text += std::to_string(number);
}
/// The shortest digits that read back as the same double.
void append(std::string& text, double number);
void append(std::string& text, const Scalar& number);
void append(std::string& text, DType dtype);
void append(std::string& text, const Shape& shape);
void append(std::string& text, Device device);

/// The pieces joined.
template <class... Pieces>
std::string text_of(const Pieces&... pieces) {
  std::string text;
  (append(text, pieces), ...);
  return text;
}

/// Throws an ErrorType that reads "function: pieces".
template <class ErrorType, class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view function,
                                                 const Pieces&... pieces) {
  throw ErrorType(text_of(function, ": ", pieces...));
}

/// Such as "512 B" or "1.5 GiB".
std::string format_bytes(std::size_t bytes);

}  // namespace trine::detail
