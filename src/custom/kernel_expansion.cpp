// Writing a user's kernel out in the kernel language, with every access checked.
#include <array>
#include <unordered_map>

#include "custom/kernel.hpp"
#include "gpu/collectives.hpp"
#include "scalar/expansion.hpp"

namespace trine::detail {

namespace {

using gpu::Atomic;
using scalar::Element;
using scalar::Statement;
using scalar::Type;
using scalar::Value;
using scalar::Verb;

// The device's own instruction for the update, if it has one.
std::optional<Atomic> native_atomic(AtomicUpdate update, DType dtype, const gpu::Dialect& dialect) {
  const bool is_typed = dialect.has_typed_atomics;
  switch (update) {
    case AtomicUpdate::add:
      if (dtype != float32) return Atomic::add;
      return is_typed ? std::optional(Atomic::add_float) : std::nullopt;
    case AtomicUpdate::min:
    case AtomicUpdate::max:
      if (dtype == uint32) return update == AtomicUpdate::min ? Atomic::min : Atomic::max;
      if (dtype == float32 || !is_typed) return {};
      return update == AtomicUpdate::min ? Atomic::min_signed : Atomic::max_signed;
    case AtomicUpdate::bit_and: return Atomic::bit_and;
    case AtomicUpdate::bit_or: return Atomic::bit_or;
    case AtomicUpdate::bit_xor: return Atomic::bit_xor;
    case AtomicUpdate::exchange: return Atomic::exchange;
    default: return {};
  }
}

// What the update makes of the bits `old`.
Value updated_bits(AtomicUpdate update, Value old, std::span<const Element> values) {
  const Element& value = values[0];
  if (update == AtomicUpdate::compare_exchange) {
    return select(old == bitcast(values[1].real, Type::u32), bitcast(value.real, Type::u32), old);
  }
  const Op extreme = update == AtomicUpdate::min ? Op::minimum : Op::maximum;
  const std::array operands{Element{value.dtype, bitcast(old, value.real.type())}, value};
  return bitcast(
      scalar::apply(update == AtomicUpdate::add ? Op::add : extreme, value.dtype, operands).real,
      Type::u32);
}

class KernelExpansion final : public scalar::Expansion {
 public:
  KernelExpansion(gpu::KernelBuilder& builder, const scalar::Body& body)
      : Expansion(builder, body), kernel_(builder), dtypes_(body.dtypes) {}

 protected:
  Element expand(const Statement& statement, std::span<const Element> operands) override {
    const DType dtype = dtypes_[statement.result];
    switch (statement.verb) {
      case Verb::thread: return {int32, bitcast(kernel_.thread(), Type::i32)};
      case Verb::group: return {int32, bitcast(kernel_.group(), Type::i32)};
      case Verb::input: arrays_[statement.result] = kernel_.input(dtype); return {};
      case Verb::output: arrays_[statement.result] = kernel_.output(dtype); return {};
      case Verb::shared:
        arrays_[statement.result] = kernel_.shared(dtype, statement.detail);
        return {};
      case Verb::load: return load(place_of(statement, operands));
      case Verb::store: store(place_of(statement, operands), operands[3]); return {};
      case Verb::atomic:
        return update(place_of(statement, operands), static_cast<AtomicUpdate>(statement.detail),
                      operands.subspan(3));
      case Verb::barrier: kernel_.buffer_barrier(); return {};
      case Verb::reduce:
      case Verb::inclusive_scan:
      case Verb::exclusive_scan: return collective(statement, operands);
      default: return Expansion::expand(statement, operands);
    }
  }

 private:
  struct Place {
    gpu::Buffer array;
    Value index;  // A u32.
    Value is_valid;
  };

  Place place_of(const Statement& statement, std::span<const Element> operands) {
    // As an unsigned number, a negative index is past any size.
    const Type type = bit_width(operands[2].real.type()) == 64 ? Type::u64 : Type::u32;
    const Value index = bitcast(operands[2].real, type);
    const Value is_valid = index < convert(bitcast(operands[1].real, Type::u32), type);
    kernel_.fault(!is_valid, scalar::Fault::index_out_of_range);
    return {arrays_.at(statement.operands[0]), convert(index, Type::u32), is_valid};
  }

  // Even an empty array is bound to memory that has an element 0.
  static Element load(const Place& place) {
    return place.array.load(select(place.is_valid, place.index, 0U));
  }

  void store(const Place& place, const Element& value) {
    const auto size = static_cast<std::uint32_t>(itemsize(value.dtype));
    kernel_.when(place.is_valid, [&] {
      if (size >= 4 || kernel_.machine().dialect.has_narrow_access) {
        place.array.store(place.index, value);
        return;
      }
      // Unlike Buffer::store, this lets several threads store one value to one place, as in a flag.
      const gpu::Buffer words = place.array.as(uint32);
      const Value word = place.index / (4 / size);
      const Value shift = (place.index & (4 / size - 1)) * (8 * size);
      const Value bits = encode(value) << shift;
      words.atomic(Atomic::bit_and, word, bits | ~(((1U << (8 * size)) - 1) << shift));
      words.atomic(Atomic::bit_or, word, bits);
    });
  }

  Element update(const Place& place, AtomicUpdate kind, std::span<const Element> values) {
    const DType dtype = place.array.dtype();
    const std::optional<Atomic> native = native_atomic(kind, dtype, kernel_.machine().dialect);
    const gpu::Variable old(kernel_.u32(0));
    if (native) {
      const Value bits = bitcast(values[0].real, Type::u32);
      kernel_.when(place.is_valid,
                   [&] { old.set(place.array.atomic(*native, place.index, bits)); });
    } else {
      const gpu::Variable is_due(place.is_valid);
      kernel_.while_loop([&] { return is_due.get(); },
                         [&] { is_due.set(!try_update(place, kind, values, old)); });
    }
    return {dtype, bitcast(old.get(), scalar::register_type(dtype))};
  }

  // Returns whether no other thread came between.
  Value try_update(const Place& place, AtomicUpdate kind, std::span<const Element> values,
                   const gpu::Variable<Value>& old) {
    const Value seen = place.array.atomic(Atomic::bit_or, place.index, kernel_.u32(0));
    const Value wanted = updated_bits(kind, seen, values);
    old.set(seen);
    const gpu::Variable is_done(wanted == seen);
    kernel_.when(wanted != seen,
                 [&] { is_done.set(place.array.compare_exchange(place.index, seen, wanted)); });
    return is_done.get();
  }

  Element collective(const Statement& statement, std::span<const Element> operands) {
    const auto combine = [&](const Element& earlier, const Element& later) {
      return call(statement.blocks[0], std::array{earlier, later})[0];
    };
    if (statement.verb == Verb::reduce) return gpu::group_reduce(kernel_, operands[0], combine);
    const auto scanned = gpu::group_scan(kernel_, operands[0], operands.back(), combine);
    return statement.verb == Verb::inclusive_scan ? scanned.inclusive : scanned.exclusive;
  }

  gpu::KernelBuilder& kernel_;
  const std::vector<DType>& dtypes_;
  std::unordered_map<scalar::Name, gpu::Buffer> arrays_;
};

}  // namespace

void expand_kernel(gpu::KernelBuilder& builder, const scalar::Body& body) {
  std::vector<Element> arguments;
  for (const scalar::Name parameter : body.block.parameters) {
    const DType dtype = body.dtypes[parameter];
    scalar::Values words(itemsize(wide_dtype(dtype)) / 4);
    for (Value& word : words) word = builder.argument(Type::u32);
    std::size_t next = 0;
    arguments.push_back(gpu::element_from_words(words, next, dtype));
  }
  KernelExpansion(builder, body).call(body.block, arguments);
}

}  // namespace trine::detail
