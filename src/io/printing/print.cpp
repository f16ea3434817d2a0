// Laying a tensor out as NumPy's print does.
#include <algorithm>
#include <ostream>
#include <vector>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/host_array.hpp"
#include "io/printing/words.hpp"
#include "trine/error.hpp"
#include "trine/indexing.hpp"

namespace trine {

using namespace detail;

namespace {

// The shape of what is shown. An axis that is shorter there has lost its middle.
Shape shown_shape(const Tensor& x, const PrintOptions& options) {
  Shape shown = x.shape();
  if (x.size() <= options.threshold) return shown;
  for (std::int64_t& extent : shown)
    extent = std::min(extent, std::int64_t{2} * options.edge_items);
  return shown;
}

// Copies the corners of x, cutting the axes from `axis` on. Nothing else leaves the device.
void copy_corners(const Tensor& x, const Shape& shown, std::size_t axis, std::byte* destination) {
  const Strides strides = contiguous_strides(shown);
  while (axis < shown.size() && shown[axis] == x.shape(axis)) ++axis;
  if (axis == shown.size()) {
    x.copy_to(destination, x.dtype(), strides);
    return;
  }
  const std::int64_t edge = shown[axis] / 2;
  std::vector<Index> indices(axis + 1, whole);
  indices.back() = slice(0, edge);
  copy_corners(index(x, indices), shown, axis + 1, destination);
  indices.back() = slice(-edge, whole);
  copy_corners(index(x, indices), shown, axis + 1,
               destination + edge * strides[axis] * static_cast<std::int64_t>(itemsize(x.dtype())));
}

std::vector<Scalar> shown_values(const Tensor& x, const Shape& shown) {
  const io::HostArray elements(x.dtype(), shown);
  copy_corners(x, shown, 0, elements.data());
  std::vector<Scalar> values;
  values.reserve(element_count(shown));
  for (std::size_t at = 0; at < elements.bytes(); at += itemsize(x.dtype())) {
    values.push_back(read_element(x.dtype(), elements.data() + at));
  }
  return values;
}

class Page {
 public:
  Page(const Shape& shape, const Shape& shown, std::vector<std::string> words, int line_width)
      : shape_(shape),
        shown_(shown),
        words_(std::move(words)),
        // Room is kept for every closing bracket.
        room_(line_width - std::ssize(shape)) {}

  std::string text() && {
    write_block(0);
    return std::move(text_);
  }

 private:
  void write_block(std::size_t axis) {
    const bool is_row = axis + 1 == shape_.size();
    text_ += '[';
    for (std::int64_t item = 0; item < shown_[axis]; ++item) {
      if (shown_[axis] < shape_[axis] && item == shown_[axis] / 2) {
        separate(axis, "...");
        text_ += "...";
      }
      if (item > 0) separate(axis, words_[next_word_]);
      if (is_row) {
        text_ += words_[next_word_++];
      } else {
        write_block(axis + 1);
      }
    }
    text_ += ']';
  }

  // Goes to where the next item of an axis begins. Only in a row does its word matter.
  void separate(std::size_t axis, std::string_view word) {
    const std::size_t inner_axes = shape_.size() - 1 - axis;
    if (inner_axes == 0 && std::ssize(text_) - line_start_ + 1 + std::ssize(word) <= room_) {
      text_ += ' ';
      return;
    }
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(std::max<std::size_t>(inner_axes, 1), '\n');
    line_start_ = std::ssize(text_);
    text_.append(axis + 1, ' ');
  }

  const Shape& shape_;
  const Shape& shown_;
  std::vector<std::string> words_;
  std::ptrdiff_t room_;
  std::string text_;
  std::size_t next_word_ = 0;
  std::ptrdiff_t line_start_ = 0;
};

}  // namespace

std::string to_string(const Tensor& x, const PrintOptions& options) {
  if (options.precision < 0 || options.edge_items < 1) {
    fail<ValueError>("to_string", "precision must be at least 0 and edge_items at least 1, not ",
                     options.precision, " and ", options.edge_items);
  }
  if (x.size() == 0) return "[]";
  const Shape shown = shown_shape(x, options);
  const std::vector<Scalar> values = shown_values(x, shown);
  if (x.ndim() == 0) return io::format_scalar(values.front(), x.dtype());
  return Page(x.shape(), shown, io::format_elements(values, x.dtype(), options.precision),
              options.line_width)
      .text();
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return stream << to_string(x); }

}  // namespace trine
