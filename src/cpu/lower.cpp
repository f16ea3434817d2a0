#include "cpu/lower.hpp"

#include <vector>

#include "backend/maps.hpp"

namespace trine::detail::cpu {

namespace {

using scalar::Accumulator;
using scalar::Element;
using scalar::Type;
using scalar::Value;

Format stored_format(DType dtype) {
  if (dtype == bool_) return Format::boolean;
  switch (itemsize(real_dtype(dtype))) {
    case 1: return dtype == int8 ? Format::signed8 : Format::bits8;
    case 2: return dtype == int16 ? Format::signed16 : Format::bits16;
    default: return format_of(scalar::register_type(dtype));
  }
}

Access access_to(std::uint16_t slot, DType dtype, std::uint8_t part) {
  return {slot, stored_format(dtype), part, static_cast<std::uint8_t>(is_complex(dtype) ? 2 : 1)};
}

Element read(Source& source, Action action, std::uint16_t slot, DType dtype,
             std::initializer_list<Value> operands = {}) {
  if (is_narrow_float(dtype)) {
    return decode(source.emit(action, Type::u32, access_to(slot, dtype, 0), operands), dtype);
  }
  const auto part = [&](std::uint8_t index) {
    return source.emit(action, scalar::register_type(dtype), access_to(slot, dtype, index),
                       operands);
  };
  return {dtype, part(0), is_complex(dtype) ? part(1) : Value()};
}

Element read_constant(Source& source, const Step& step) {
  const Element wide = read(source, Action::constant, step.slot, wide_dtype(step.dtype));
  return {step.dtype, step.dtype == bool_ ? wide.real != 0 : wide.real, wide.imag};
}

void write(Source& source, std::uint16_t slot, const Element& element) {
  const DType dtype = element.dtype;
  const Access access = access_to(slot, dtype, 0);
  if (is_complex(dtype)) {
    source.emit(Action::store, Type::none, access, {element.real, element.imag});
  } else {
    source.emit(Action::store, Type::none, access,
                {is_narrow_float(dtype) ? encode(element) : element.real});
  }
}

Accumulator read_accumulator(Source& source, DType dtype, Type position) {
  return {read(source, Action::input, 0, dtype),
          position == Type::none ? Value() : source.emit(Action::input, position)};
}

void add_results(Source& source, const Accumulator& accumulator) {
  for (const Value& part : {accumulator.value.real, accumulator.value.imag, accumulator.position}) {
    if (part.is_set()) source.results.push_back(part);
  }
}

Element lower_step(Source& source, const Plan& plan, const Step& step,
                   std::span<const Element> operands) {
  switch (step.kind) {
    case StepKind::constant: return read_constant(source, step);
    case StepKind::load: return read(source, Action::load, step.slot, step.dtype);
    case StepKind::iota: return read(source, Action::number, step.slot, step.dtype);
    case StepKind::gather:
      return read(source, Action::gather, step.slot, step.dtype,
                  {convert(operands[0].real, Type::i64)});
    case StepKind::map: return apply_map(step, operands);
    case StepKind::store: write(source, step.slot, operands[0]); return {};
    default: break;
  }
  const Accumulator total =
      read_accumulator(source, plan.steps[step.operands[0]].dtype, position_type(plan, step));
  const Element position{plan.steps[step.operands[1]].dtype, total.position};
  return cast(takes_position(step.reduction) ? position : total.value, step.dtype);
}

}  // namespace

Type position_type(const Plan& plan, const Step& reduce) {
  if (!takes_position(reduce.reduction)) return Type::none;
  return scalar::register_type(plan.steps[reduce.operands[1]].dtype);
}

Code lower(const Plan& plan, Level level) {
  Source source;
  std::vector<Element> values;
  for (const Step& step : plan.steps) {
    std::array<Element, max_arity> operands;
    for (std::size_t i = 0; i < step.operand_count; ++i) operands[i] = values[step.operands[i]];
    values.push_back(step.level == level
                         ? lower_step(source, plan, step, {operands.data(), step.operand_count})
                         : Element());
    if (step.kind == StepKind::reduce && level == Level::element) {
      add_results(source, {operands[0], operands[1].real});
    }
  }
  return assemble(source);
}

Code lower_combine(Reduction reduction, DType dtype, Type position) {
  Source source;
  const Accumulator first = read_accumulator(source, dtype, position);
  const Accumulator second = read_accumulator(source, dtype, position);
  add_results(source, combine(reduction, first, second));
  return assemble(source);
}

}  // namespace trine::detail::cpu
