#include "trine/shape.hpp"

#include <algorithm>
#include <ostream>

#include "core/layout.hpp"
#include "core/text.hpp"

namespace trine {

void Shape::grow() {
  auto* larger = new std::int64_t[std::size_t{2} * capacity_];
  std::copy(begin(), end(), larger);
  delete[] heap_;
  heap_ = larger;
  capacity_ *= 2;
}

void Shape::copy_heap(const Shape& other) {
  heap_ = new std::int64_t[other.capacity_];
  capacity_ = other.capacity_;
  std::copy(other.begin(), other.end(), heap_);
}

void Shape::insert(const_iterator position, std::int64_t value) {
  const std::ptrdiff_t place = position - begin();
  push_back(value);
  std::rotate(begin() + place, end() - 1, end());
}

void Shape::erase(const_iterator position) {
  const std::ptrdiff_t place = position - begin();
  std::copy(begin() + place + 1, end(), begin() + place);
  --size_;
}

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    text += detail::text_of(axis > 0 ? ", " : "", shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << to_string(shape);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  detail::checked_size("broadcast_shapes", a);
  detail::checked_size("broadcast_shapes", b);
  Shape shape = a;
  detail::broadcast_into("broadcast_shapes", shape, b);
  return shape;
}

}  // namespace trine
