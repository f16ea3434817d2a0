#include "gpu/buffer.hpp"

#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "gpu/kernel_builder.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

std::uint32_t size_of(DType dtype) { return static_cast<std::uint32_t>(itemsize(dtype)); }

// How a pack is cut into accesses.
struct Pieces {
  Pieces(DType dtype, std::size_t elements)
      : lanes(std::min(static_cast<std::uint32_t>(elements), vector_lanes(dtype))),
        count(static_cast<std::uint32_t>(elements) / std::max(lanes, 1U)) {
    if (!std::has_single_bit(elements)) fail<Error>("internal error", "a pack of ", elements);
  }

  Value index(Value pack, std::uint32_t piece) const {
    return count == 1 ? pack : pack * count + piece;
  }

  std::uint32_t lanes;
  std::uint32_t count;
};

void append_decoded(Elements& elements, const Values& words, DType dtype, std::uint32_t lanes) {
  const std::uint32_t bits = 8 * size_of(dtype);
  std::size_t next = 0;
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    if (bits < 32) {
      Value field = words[lane * bits / 32];
      if (const std::uint32_t shift = lane * bits % 32; shift != 0) field = field >> shift;
      elements.push_back(decode(lanes == 1 ? field : field & ((1U << bits) - 1), dtype));
    } else {
      elements.push_back(element_from_words(words, next, dtype));
    }
  }
}

Values encoded(std::span<const Element> elements, DType dtype) {
  const std::uint32_t bits = 8 * size_of(dtype);
  Values words;
  std::uint32_t shift = 0;
  for (const Element& element : elements) {
    if (element.dtype != dtype || element.real.type() != scalar::register_type(dtype)) {
      fail<Error>("internal error", "a store of ", element.dtype, " in ", name(element.real.type()),
                  " to a buffer of ", dtype);
    }
    if (bits >= 32) {
      for (const Value& word : to_words(registers_of(element))) words.push_back(word);
    } else if (shift == 0) {
      words.push_back(encode(element));
    } else {
      words.back() = words.back() | (encode(element) << shift);
    }
    shift = (shift + bits) % 32;
  }
  return words;
}

// The words `old`, with their first `bytes` bytes taken from `fresh`.
Values with_start(Values old, const Values& fresh, Value bytes) {
  const Value kept = ~0U << ((bytes & 3U) * 8U);
  for (std::uint32_t word = 0; word < old.size(); ++word) {
    const Value mixed = (old[word] & kept) | (fresh[word] & ~kept);
    old[word] =
        select(bytes >= 4 * word + 4, fresh[word], select(bytes > 4 * word, mixed, old[word]));
  }
  return old;
}

// Where a narrow access lies within its word.
struct Field {
  Field(Value index, std::uint32_t bytes)
      : word(index >> (bytes == 1 ? 2U : 1U)),
        shift((convert(index, Type::u32) & (4 / bytes - 1)) * (8 * bytes)),
        mask((1U << (8 * bytes)) - 1) {}

  Value word;
  Value shift;
  std::uint32_t mask;
};

}  // namespace

Buffer Buffer::as(DType dtype) const {
  const Value origin = origin_.is_set() ? origin_ * size_of(dtype_) / size_of(dtype) : origin_;
  return {*builder_, memory_, dtype, origin};
}

Buffer Buffer::moved(std::int32_t elements) const {
  Buffer result = *this;
  result.displacement_ += elements;
  return result;
}

Element Buffer::load(Value index) const { return load_pack(index, 1)[0]; }

void Buffer::store(Value index, const Element& element) const { store_pack(index, {element}); }

Elements Buffer::load_pack(Value pack, std::uint32_t count, Value valid) const {
  const Pieces pieces(dtype_, count);
  const Value start = absolute(pack, count);
  Elements elements;
  for (std::uint32_t piece = 0; piece < pieces.count; ++piece) {
    Value index = pieces.index(start, piece);
    // Padding covers the rest of a vector, but not a whole one past the end.
    if (valid.is_set() && piece > 0) {
      index = select(valid > piece * pieces.lanes, index, pieces.index(start, 0));
    }
    append_decoded(elements, read(place_at(index, pieces.lanes)), dtype_, pieces.lanes);
  }
  return elements;
}

void Buffer::store_pack(Value pack, const Elements& elements, Value valid) const {
  const Pieces pieces(dtype_, elements.size());
  const Value start = absolute(pack, static_cast<std::uint32_t>(elements.size()));
  for (std::uint32_t piece = 0; piece < pieces.count; ++piece) {
    const std::uint32_t first = piece * pieces.lanes;
    const Place place = place_at(pieces.index(start, piece), pieces.lanes);
    const Values words = encoded(std::span(elements).subspan(first, pieces.lanes), dtype_);
    if (!valid.is_set()) {
      write(place, words);
      continue;
    }
    builder_->when(valid > first, [&] {
      const Variable merged(words);
      if (pieces.lanes > 1) {
        builder_->when(valid < first + pieces.lanes, [&] {
          merged.set(with_start(read(place), words, (valid - first) * size_of(dtype_)));
        });
      }
      write(place, merged.get());
    });
  }
}

Value Buffer::atomic(Atomic operation, Value index, Value operand) const {
  return access(Intrinsic::atomic, Type::u32, {absolute(index, 1), size_of(dtype_)}, {operand},
                static_cast<std::uint32_t>(operation));
}

Value Buffer::compare_exchange(Value index, Value expected, Value desired) const {
  return access(Intrinsic::compare_exchange, Type::boolean, {absolute(index, 1), size_of(dtype_)},
                {expected, desired});
}

Value Buffer::absolute(Value pack, std::uint32_t count) const {
  if (!is_unsigned(pack.type())) fail<Error>("internal error", "an index of ", name(pack.type()));
  if (!origin_.is_set()) return pack;
  return pack + convert(count == 1 ? origin_ : origin_ >> std::countr_zero(count), pack.type());
}

Buffer::Place Buffer::place_at(Value index, std::uint32_t lanes) const {
  const std::uint32_t bytes = lanes * size_of(dtype_);
  const std::int32_t displacement = displacement_ / static_cast<std::int32_t>(lanes);
  if (displacement == 0 || builder_->machine().dialect.has_pointers) {
    return {index, bytes, displacement};
  }
  return {index + displacement, bytes};
}

Values Buffer::read(Place place) const {
  if (place.bytes < 4 && !builder_->machine().dialect.has_narrow_access) {
    const Field field(place.index, place.bytes);
    return {(read({field.word, 4})[0] >> field.shift) & field.mask};
  }
  const Value loaded = access(Intrinsic::load, Type::none, place, {},
                              static_cast<std::uint32_t>(place.displacement));
  Values words;
  for (std::uint32_t word = 0; word * 4 < place.bytes; ++word) {
    words.push_back(builder_->external(
        {.intrinsic = Intrinsic::word, .which = word, .bytes = place.bytes}, Type::u32, {loaded}));
  }
  return words;
}

void Buffer::write(Place place, const Values& words) const {
  if (place.bytes >= 4 || builder_->machine().dialect.has_narrow_access) {
    access(Intrinsic::store, Type::none, place, words,
           static_cast<std::uint32_t>(place.displacement));
    return;
  }
  // Only this thread changes these bytes, so flipping the bits that differ needs no retry.
  const Field field(place.index, place.bytes);
  const Value difference = (read(place)[0] ^ words[0]) << field.shift;
  access(Intrinsic::atomic, Type::u32, {field.word, 4}, {difference},
         static_cast<std::uint32_t>(Atomic::bit_xor));
}

Value Buffer::access(Intrinsic intrinsic, Type type, Place place, const Values& operands,
                     std::uint32_t which) const {
  const bool is_atomic = intrinsic == Intrinsic::atomic || intrinsic == Intrinsic::compare_exchange;
  if (is_atomic && (place.bytes != 4 || operands.back().type() != Type::u32)) {
    fail<Error>("internal error", "an atomic on ", dtype_, " with ", name(operands.back().type()));
  }
  Values all{place.index};
  all.insert(all.end(), operands.begin(), operands.end());
  return builder_->external({intrinsic, which, memory_, place.bytes}, type, all);
}

}  // namespace trine::detail::gpu
