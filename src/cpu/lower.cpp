#include "cpu/lower.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "backend/maps.hpp"
#include "cpu/placement.hpp"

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

// `array` has its slot and its fields set.
Access access_to(Access array, DType dtype, std::uint8_t part) {
  return {array.slot, stored_format(dtype), part,
          static_cast<std::uint8_t>(is_complex(dtype) ? 2 : 1), array.fields};
}

Element read(Source& source, Action action, Access array, DType dtype,
             std::initializer_list<Value> operands = {}) {
  if (is_narrow_float(dtype)) {
    return decode(source.emit(action, Type::u32, access_to(array, dtype, 0), operands), dtype);
  }
  const auto part = [&](std::uint8_t index) {
    return source.emit(action, scalar::register_type(dtype), access_to(array, dtype, index),
                       operands);
  };
  return {dtype, part(0), is_complex(dtype) ? part(1) : Value()};
}

Element read_constant(Source& source, const Step& step) {
  const Element wide = read(source, Action::constant, {step.slot}, wide_dtype(step.dtype));
  return {step.dtype, step.dtype == bool_ ? wide.real != 0 : wide.real, wide.imag};
}

void write(Source& source, Access array, const Element& element) {
  const DType dtype = element.dtype;
  const Access access = access_to(array, dtype, 0);
  if (is_complex(dtype)) {
    source.emit(Action::store, Type::none, access, {element.real, element.imag});
  } else {
    source.emit(Action::store, Type::none, access,
                {is_narrow_float(dtype) ? encode(element) : element.real});
  }
}

Accumulator read_accumulator(Source& source, DType dtype, Type position) {
  return {read(source, Action::input, {}, dtype),
          position == Type::none ? Value() : source.emit(Action::input, position)};
}

void add_results(Source& source, const Accumulator& accumulator) {
  for (const Value& part : {accumulator.value.real, accumulator.value.imag, accumulator.position}) {
    if (part.is_set()) source.add_result(part);
  }
}

Element repeat(Source& source, const Element& row) {
  const auto part = [&](Value value) {
    if (!value.is_set()) return value;
    return source.emit(Action::repeat, value.type(), {.format = format_of(value.type())}, {value});
  };
  return {row.dtype, part(row.real), part(row.imag)};
}

class Lowering {
 public:
  Lowering(const Plan& plan, const Roles& roles)
      : steps_(plan.steps),
        plan_(plan),
        roles_(roles),
        placement_(place_steps(plan, roles)),
        values_(steps_.size()),
        is_done_(steps_.size()) {}

  Code run() && {
    for (segment_ = 0; segment_ < placement_.segments; ++segment_) {
      if (segment_ > 0) source_.emit(Action::end_segment, Type::none);
      lower_segment();
    }
    Code code = assemble(source_);
    for (const Step& step : steps_) {
      if (step.kind == StepKind::reduce)
        code.cycles_per_partial += takes_position(step.reduction) ? 4 : 0.2;
    }
    return code;
  }

 private:
  // Loads wait until they are needed, which saves registers. Stores come last, so that they change
  // nothing that has yet to be loaded.
  void lower_segment() {
    if (cadence_of(segment_) == Cadence::change) repeats_.clear();
    lower_those(
        [](const Step& step) { return step.operand_count > 0 && step.kind != StepKind::store; });
    lower_those([](const Step& step) { return step.operand_count == 0; });
    lower_those([](const Step& step) { return step.kind == StepKind::store; });
    for (std::size_t position = 0; position < steps_.size(); ++position) {
      const Step& step = steps_[position];
      if (roles_.are_rows_steady && cadence_of(segment_) == Cadence::change &&
          placement_.segment[position] == segment_ + 1) {
        for (std::size_t i = 0; i < step.operand_count; ++i) {
          if (steps_[step.operands[i]].level == Level::row) operand(step, i);
        }
      }
      if (step.kind != StepKind::reduce || placement_.segment[position] != segment_ + 1) continue;
      if (roles_.folds_products && sums_product(plan_, step)) {
        source_.emit(Action::summand, Type::none, {}, {values_[step.operands[0]].real});
        continue;
      }
      add_results(source_, {values_[step.operands[0]],
                            step.operand_count > 1 ? values_[step.operands[1]].real : Value()});
    }
  }

  void lower_those(bool (*is_wanted)(const Step&)) {
    for (std::size_t position = 0; position < steps_.size(); ++position) {
      const Step& step = steps_[position];
      if (placement_.segment[position] != segment_ || !is_wanted(step)) continue;
      for (std::size_t i = 0; i < step.operand_count; ++i) lower_with_record(step.operands[i]);
      lower_with_record(position);
    }
  }

  void lower_with_record(std::size_t position) {
    if (is_done_[position]) return;
    const Role role = roles_.of(steps_[position]);
    if (role.fields == 1) return lower_step(position);
    for (std::uint8_t field = 0; field < role.fields; ++field) {
      const auto found = std::ranges::find_if(steps_, [&](const Step& step) {
        const Role other = roles_.of(step);
        return other.fields > 1 && other.record == role.record && other.field == field;
      });
      lower_step(static_cast<std::size_t>(found - steps_.begin()));
    }
  }

  Element operand(const Step& step, std::size_t index) {
    const std::uint16_t position = step.operands[index];
    if (step.level == Level::row || steps_[position].level == Level::element)
      return values_[position];
    if (steps_[position].kind == StepKind::constant) return values_[position];
    const auto [entry, is_new] = repeats_.try_emplace(position);
    if (is_new) entry->second = repeat(source_, values_[position]);
    return entry->second;
  }

  void lower_step(std::size_t position) {
    const Step& step = steps_[position];
    std::array<Element, max_arity> operands;
    for (std::size_t i = 0; i < step.operand_count; ++i) operands[i] = operand(step, i);
    values_[position] = value_of(step, {operands.data(), step.operand_count});
    is_done_[position] = true;
  }

  Element value_of(const Step& step, std::span<const Element> operands) {
    const Access array{.slot = step.slot, .fields = roles_.of(step).fields};
    switch (step.kind) {
      case StepKind::constant: return read_constant(source_, step);
      case StepKind::load: return read(source_, Action::load, array, step.dtype);
      case StepKind::iota: return read(source_, Action::number, array, step.dtype);
      case StepKind::gather: {
        const Value index = operands[0].real;
        return read(source_, Action::gather, array, step.dtype,
                    {index.type() == Type::i32 ? index : convert(index, Type::i64)});
      }
      case StepKind::map: return apply_map(step, operands);
      case StepKind::store: write(source_, array, operands[0]); return {};
      default: break;
    }
    const Accumulator total =
        read_accumulator(source_, operands[0].dtype, position_type(plan_, step));
    const Element position{steps_[step.operands[1]].dtype, total.position};
    return cast(takes_position(step.reduction) ? position : total.value, step.dtype);
  }

  const std::vector<Step>& steps_;
  const Plan& plan_;
  const Roles& roles_;
  Placement placement_;
  Source source_;
  std::size_t segment_ = 0;
  std::vector<Element> values_;
  std::vector<bool> is_done_;
  std::map<std::uint16_t, Element> repeats_;  // Of row steps, in this sweep.
};

}  // namespace

Type position_type(const Plan& plan, const Step& reduce) {
  if (!takes_position(reduce.reduction)) return Type::none;
  return scalar::register_type(plan.steps[reduce.operands[1]].dtype);
}

bool sums_product(const Plan& plan, const Step& step) {
  if (step.kind != StepKind::reduce || step.reduction != Reduction::sum) return false;
  const Step& summand = plan.steps[step.operands[0]];
  return (summand.dtype == float32 || summand.dtype == float64) && summand.kind == StepKind::map &&
         summand.function == 0 && (summand.op == Op::multiply || summand.op == Op::square);
}

Code lower(const Plan& plan, const Roles& roles) { return Lowering(plan, roles).run(); }

Code lower_combine(Reduction reduction, DType dtype, Type position) {
  Source source;
  const Accumulator first = read_accumulator(source, dtype, position);
  const Accumulator second = read_accumulator(source, dtype, position);
  add_results(source, combine(reduction, first, second));
  return assemble(source);
}

}  // namespace trine::detail::cpu
