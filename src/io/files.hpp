// Reading a file, and replacing one safely. Every failure throws FileError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::io {

/// Throws the FormatError "load: path: pieces".
template <class... Pieces>
[[noreturn]] void reject(const std::string& path, const Pieces&... pieces) {
  fail<FormatError>("load", path, ": ", pieces...);
}

/// Text from a file as it can be shown in a message: in quotes, short, with no control characters.
std::string excerpt(std::string_view text);

/// The text with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// An open file, closed with this object.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  int number() const { return number_; }
  /// Closes the file and holds another. Returns false if closing showed that a write had failed.
  bool reset(int number = -1);

 private:
  int number_;
};

/// A file whose length is known before anything is allocated for its content. A pipe is read whole.
class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  /// The bytes not yet read.
  std::uint64_t remaining() const { return size_ - position_; }
  /// Up to `count` of the next bytes, which stay unread.
  std::string peek(std::size_t count) const;
  /// The next bytes. Throws FormatError if there are fewer.
  std::string read(std::size_t count);
  void read_into(void* destination, std::size_t count);

 private:
  void copy_next(void* destination, std::size_t count) const;

  std::string path_;
  Descriptor file_;
  std::string piped_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

/// Writes beside the path, and takes its place on commit. Until then the old file is untouched.
/// A link is followed, and permissions are kept. A pipe or a device is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(const void* data, std::size_t count);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void commit();

 private:
  void open_temporary(unsigned permissions);
  [[noreturn]] void throw_system_error() const;

  std::string path_;
  std::string target_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace trine::detail::io
