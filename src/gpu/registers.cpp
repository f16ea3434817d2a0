#include "gpu/registers.hpp"

namespace trine::detail::gpu {

Values to_words(const Values& registers) {
  Values words;
  for (const Value& value : registers) {
    if (value.type() == Type::boolean) {
      words.push_back(convert(value, Type::u32));
    } else if (bit_width(value.type()) == 32) {
      words.push_back(bitcast(value, Type::u32));
    } else {
      const Value bits = bitcast(value, Type::u64);
      words.push_back(convert(bits, Type::u32));
      words.push_back(convert(bits >> 32U, Type::u32));
    }
  }
  return words;
}

Value from_words(const Values& words, std::size_t& next, Type type) {
  const Value low = words.at(next++);
  if (type == Type::boolean) return low != 0;
  if (bit_width(type) == 32) return bitcast(low, type);
  const Value high = convert(words.at(next++), Type::u64) << 32U;
  return bitcast(convert(low, Type::u64) | high, type);
}

Element element_from_words(const Values& words, std::size_t& next, DType dtype) {
  Element element{dtype, from_words(words, next, scalar::register_type(dtype))};
  if (is_complex(dtype)) element.imag = from_words(words, next, element.real.type());
  return element;
}

}  // namespace trine::detail::gpu
