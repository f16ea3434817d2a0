#include "gpu/kernel_builder.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

using scalar::Opcode;

namespace {

Values like(const Values& models, const Values& words) {
  Values values;
  std::size_t next = 0;
  for (const Value& model : models) values.push_back(from_words(words, next, model.type()));
  return values;
}

void check_limit(std::string_view what, std::size_t needed, std::size_t limit) {
  if (needed > limit) {
    fail<DeviceError>("kernel", "it needs ", needed, ' ', what, ", and the device has ", limit);
  }
}

}  // namespace

// Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1. The
// sum cannot overflow because the dividend is below 2^31.
std::array<std::uint32_t, 3> divisor_words(std::uint32_t divisor) {
  const auto shift = static_cast<std::uint32_t>(std::bit_width(divisor - 1));
  const std::uint64_t excess = (std::uint64_t{1} << shift) - divisor;
  return {divisor, static_cast<std::uint32_t>((excess << 32U) / divisor + 1), shift};
}

Divisor::Result Divisor::divide(Value dividend) const {
  const scalar::Builder& builder = dividend.builder();
  const bool widen = builder.target().has_64_bits && !builder.has(Opcode::multiply_high, Type::u32);
  const Value high =
      widen ? to_words({convert(dividend, Type::u64) * convert(multiplier, Type::u64)})[1]
            : multiply_high(dividend, multiplier);
  const Value quotient = (high + dividend) >> shift;
  return {quotient, dividend - quotient * value};
}

KernelBuilder::KernelBuilder(const Machine& machine, std::uint32_t group_size)
    : Builder(machine.dialect.target, false), machine_(machine) {
  if (!std::has_single_bit(group_size)) fail<Error>("internal error", "a group of ", group_size);
  kernel_.group_size = group_size;
  thread_ = external({.intrinsic = Intrinsic::thread}, Type::u32);
  group_ = external({.intrinsic = Intrinsic::group}, Type::u32);
  if (machine.capabilities.max_groups[0] >= std::numeric_limits<std::int32_t>::max()) return;
  const Value grid_row = external({.intrinsic = Intrinsic::group, .which = 1}, Type::u32);
  group_ = group_ + grid_row * argument_word(grid_width_word);
  when(group_ >= argument_word(group_count_word),
       [&] { external({.intrinsic = Intrinsic::leave}); });
}

Buffer KernelBuilder::bind(DType dtype, Access access) {
  kernel_.memories.push_back({.access = access});
  kernel_.signature.offset_words.push_back(kernel_.signature.words);
  return {*this, static_cast<std::uint32_t>(kernel_.memories.size() - 1), dtype, next_word()};
}

Value KernelBuilder::argument_word(std::uint32_t word) {
  return external({.intrinsic = Intrinsic::argument, .which = word}, Type::u32);
}

Value KernelBuilder::argument(Type type) {
  kernel_.signature.parameters.push_back({.type = type, .word = kernel_.signature.words});
  Values words{next_word()};
  if (bit_width(type) == 64) words.push_back(next_word());
  std::size_t next = 0;
  return from_words(words, next, type);
}

Divisor KernelBuilder::divisor() {
  kernel_.signature.parameters.push_back({.is_divisor = true, .word = kernel_.signature.words});
  return {next_word(), next_word(), next_word()};
}

Buffer KernelBuilder::shared(DType dtype, std::uint32_t count) {
  const auto bytes = static_cast<std::uint32_t>(std::max(count, 1U) * itemsize(dtype));
  kernel_.memories.push_back({.shared_bytes = round_up(bytes, vector_bytes)});
  return {*this, static_cast<std::uint32_t>(kernel_.memories.size() - 1), dtype, {}};
}

void KernelBuilder::when(Value condition, const Block& then) {
  emit(Opcode::begin_if, Type::none, {condition});
  then();
  emit(Opcode::end_if, Type::none);
}

void KernelBuilder::when(Value condition, const Block& then, const Block& otherwise) {
  when(condition, then);
  when(!condition, otherwise);
}

void KernelBuilder::while_loop(const std::function<Value()>& condition, const Block& body) {
  emit(Opcode::begin_loop, Type::none);
  emit(Opcode::break_unless, Type::none, {condition()});
  body();
  emit(Opcode::end_loop, Type::none);
}

void KernelBuilder::for_loop(Value begin, Value end, Value step,
                             const std::function<void(Value)>& body) {
  const Variable counter(begin);
  Value current;
  while_loop(
      [&] {
        current = counter.get();
        return current < end;
      },
      [&] {
        body(current);
        counter.set(current + step);
      });
}

Values KernelBuilder::exchange(const Values& values, Value source) {
  constexpr std::uint32_t batch = vector_lanes(uint32);
  if (!scratch_) scratch_ = shared(uint32, batch * group_size());
  Values words = to_words(values);
  for (std::size_t first = 0; first < words.size(); first += batch) {
    const std::size_t count = std::min<std::size_t>(batch, words.size() - first);
    Elements given;
    for (std::size_t i = 0; i < std::bit_ceil(count); ++i) {
      given.push_back({uint32, words[first + i % count]});
    }
    scratch_->store_pack(thread_, given);
    barrier();
    const Elements taken = scratch_->load_pack(source, static_cast<std::uint32_t>(given.size()));
    barrier();
    for (std::size_t i = 0; i < count; ++i) words[first + i] = taken[i].real;
  }
  return like(values, words);
}

std::uint32_t KernelBuilder::subgroup_size() const {
  const std::uint32_t size = machine_.capabilities.subgroup_size;
  return size == 0 || size > group_size() ? 1 : size;
}

Values KernelBuilder::shuffle(const Values& values, Value source) {
  if (subgroup_size() == 1) return values;
  const Value lane = source & (subgroup_size() - 1);
  Values words = to_words(values);
  for (Value& word : words) {
    word = external({.intrinsic = Intrinsic::shuffle}, Type::u32, {word, lane});
  }
  return like(values, words);
}

void KernelBuilder::mask_faults(Value condition) {
  set_needed(condition);
  external({.intrinsic = Intrinsic::mask_faults}, Type::none, registers_of(condition));
}

Value KernelBuilder::external(External external, Type type, const Values& operands) {
  for (const Value& operand : operands) external.operands.push_back(operand.id());
  kernel_.externals.push_back(std::move(external));
  return emit(Opcode::external, type, {}, kernel_.externals.size() - 1);
}

KernelProgram KernelBuilder::finish() {
  kernel_.program = program();
  kernel_.uses_status = std::ranges::any_of(program(), [](const scalar::Instruction& instruction) {
    return instruction.opcode == Opcode::fault;
  });
  std::size_t shared_bytes = 0;
  for (const Memory& memory : kernel_.memories) shared_bytes += memory.shared_bytes;
  const Capabilities& limits = machine_.capabilities;
  const Signature& signature = kernel_.signature;
  check_limit("threads in a group", group_size(), limits.max_workgroup_size);
  check_limit("bytes of shared memory", shared_bytes, limits.max_shared_bytes);
  check_limit("bytes of arguments", signature.argument_bytes(), limits.max_argument_bytes);
  check_limit("buffers", signature.offset_words.size() + (kernel_.uses_status ? 1 : 0),
              limits.max_bindings);
  return std::move(kernel_);
}

}  // namespace trine::detail::gpu
