#include "gpu/routines/sorting/rows.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

// The unsigned dtype that an element is one or more of.
DType unit_of(DType dtype) {
  if (itemsize(dtype) >= 4) return uint32;
  return itemsize(dtype) == 2 ? uint16 : uint8;
}

Type part_type(DType dtype) { return itemsize(real_dtype(dtype)) == 8 ? Type::u64 : Type::u32; }

std::int64_t words_in(const BufferView& view) {
  return view.storage ? static_cast<std::int64_t>(itemsize(view.dtype) / 4) : 0;
}

}  // namespace

Rows Rows::sliced(std::size_t axis, std::int64_t begin, std::int64_t end) const {
  const auto part = [&](const BufferView& view) {
    return view.storage ? gpu::sliced(view, axis, begin, end) : view;
  };
  return {part(values), part(positions)};
}

std::int64_t max_rows_span(const GpuBackend& backend, DType dtype) {
  return std::min(max_span(backend, dtype), max_span(backend, int64));
}

Operands& Operands::add(const std::vector<BufferView>& more_views,
                        const std::vector<Scalar>& more) {
  views.insert(views.end(), more_views.begin(), more_views.end());
  arguments.insert(arguments.end(), more.begin(), more.end());
  return *this;
}

Keys::Keys(KernelBuilder& builder, DType dtype)
    : dtype_(dtype), values_(builder.input(dtype).as(unit_of(dtype))) {
  for (Value* field : {&all_, &sign_, &flip_, &largest_, &nan_}) {
    *field = builder.argument(part_type(dtype));
  }
}

Operands Keys::operands(const BufferView& values, const KeyRule& rule) {
  return {{values}, {rule.all, rule.sign, rule.flip, rule.largest, rule.nan}};
}

std::string Keys::label(DType dtype) {
  return text_of(is_complex(dtype) ? "complex_" : "", itemsize(dtype), "_bytes");
}

std::uint32_t Keys::word_count(DType dtype) {
  return static_cast<std::uint32_t>(ceil_divide<std::size_t>(itemsize(dtype), 4));
}

Values Keys::load_words(Value index) const {
  return registers_of(values_.load_pack(index, word_count(dtype_)));
}

Value Keys::key_of(Value bits) const {
  const Value magnitude = bits & ~sign_;
  Value key = select(magnitude == bits, bits, 0U - magnitude) ^ flip_;
  if (itemsize(dtype_) < 4) key = key & all_;
  return select(magnitude > largest_, nan_, key);
}

Values Keys::load_key(Value index) const {
  const Values words = load_words(index);
  std::size_t next = 0;
  const Value real = key_of(from_words(words, next, part_type(dtype_)));
  if (!is_complex(dtype_)) return to_words({real});
  const Value imag = key_of(from_words(words, next, real.type()));
  const Value first = select(real == nan_, select(imag == nan_, nan_, nan_ ^ 1U),
                             select(imag == nan_, nan_ ^ 2U, real));
  return to_words({select(imag == nan_, real, imag), first});
}

Value key_bits(const Values& key, Value shift) {
  Value word = key[0];
  for (std::uint32_t i = 1; i < key.size(); ++i) word = select(shift >= 32 * i, key[i], word);
  return word >> (shift & 31U);
}

Mover::Mover(KernelBuilder& builder, const Keys& keys)
    : builder_(builder),
      keys_(keys),
      positions_in_(builder.input(uint32)),
      values_out_(builder.output(keys.dtype()).as(unit_of(keys.dtype()))),
      positions_out_(builder.output(uint32)),
      has_positions_(builder.argument(Type::u32) != 0U),
      wants_values_(builder.argument(Type::u32) != 0U),
      position_words_(builder.argument(Type::u32)) {}

Operands Mover::operands(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                         const Rows& destination) {
  // A kernel is given all of its buffers, even those that it will not touch.
  const auto or_unused = [&](const BufferView& view, DType dtype) {
    return view.storage ? view : backend.allocate(dtype, {1});
  };
  const BufferView& positions = destination.positions;
  const std::int64_t words = words_in(positions);
  const BufferView position_words{
      positions.storage, uint32, {positions.size() * words}, {1}, positions.offset * words};
  return Keys::operands(source.values, rule)
      .add({or_unused(source.positions, uint32), or_unused(destination.values, source.values.dtype),
            or_unused(position_words, uint32)},
           {words_in(source.positions), destination.values.storage ? 1 : 0, words});
}

void Mover::move(const Values& indices, const Exchange& exchange, const Values& own_positions,
                 const Values& places) const {
  builder_.when(wants_values_, [&] { move_values(indices, exchange, places); });
  builder_.when(position_words_ != 0U, [&] {
    const Variable positions(own_positions);
    builder_.when(has_positions_, [&] {
      Values given;
      for (const Value& index : indices) given.push_back(positions_in_.load(index).real);
      positions.set(exchange(given));
    });
    const Values low = positions.get();
    builder_.when(
        position_words_ == 1U, [&] { write(positions_out_, places, {low}); },
        [&] { write(positions_out_, places, {low, Values(low.size(), builder_.u32(0))}); });
  });
}

void Mover::move_values(const Values& indices, const Exchange& exchange,
                        const Values& places) const {
  std::vector<Values> words(Keys::word_count(keys_.dtype()));
  for (const Value& index : indices) {
    const Values element = keys_.load_words(index);
    for (std::size_t word = 0; word < words.size(); ++word) words[word].push_back(element[word]);
  }
  for (Values& word : words) word = exchange(word);
  write(values_out_, places, words);
}

// `words` has each word of every element.
void Mover::write(const Buffer& buffer, const Values& places,
                  const std::vector<Values>& words) const {
  for (std::size_t i = 0; i < places.size(); ++i) {
    Elements pack;
    for (const Values& word : words) pack.push_back({buffer.dtype(), word[i]});
    builder_.when(places[i] != nowhere, [&] { buffer.store_pack(places[i], pack); });
  }
}

}  // namespace trine::detail::gpu
