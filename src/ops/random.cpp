// The generator. scalar/ops_random.cpp turns counters into numbers.
#include "trine/random.hpp"

#include <cmath>
#include <utility>

#include "backend/capture_rules.hpp"
#include "capture/draws.hpp"
#include "core/text.hpp"
#include "ops/map.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/operators.hpp"

namespace trine {

using namespace detail;

namespace {

// Where a draw goes, and in which floating dtype.
struct Target {
  Frame frame;
  DType dtype;
};

Target target_of(std::string_view function, const Shape& shape, const TensorOptions& options,
                 Operands parameters = {}) {
  checked_size(function, shape);
  Frame frame = frame_of(function, parameters);
  broadcast_into(function, frame.shape, shape);
  DType natural = bool_;
  for (const Operand* parameter : parameters) {
    if (const Tensor* tensor = TensorAccess::tensor(*parameter)) {
      require_same_device(function, options.device.value_or(frame.device), tensor->device());
      natural = promote_types(natural, tensor->dtype());
    }
  }
  if (options.device) frame.device = *options.device;
  if (kind_of(natural) < Kind::floating) natural = float64;
  const DType dtype = choose_dtype(function, frame.device, options.dtype, natural);
  if (!is_floating(dtype)) fail<TypeError>(function, "draws real floats, not ", dtype);
  return {std::move(frame), dtype};
}

struct Draw {
  explicit Draw(GeneratorState& from) : generator(from), seed(from.seed), number(from.draws++) {}

  GeneratorState& generator;
  std::uint64_t seed;
  std::uint64_t number;

  // `parameter` has the result's dtype, a wide_dtype.
  Tensor record(std::string_view function, Op op, const Frame& frame, DType dtype,
                Scalar parameter) const {
    DrawRecorder* const recorder = DrawRecorder::current();
    std::optional<Tensor> low_word =
        recorder != nullptr ? recorder->draw(generator, number, frame.device, frame.shape)
                            : std::nullopt;
    const DType counted = position_dtype(function, frame.device, {0, element_count(frame.shape)});
    const auto word = [](std::uint64_t bits, int which) {
      return static_cast<std::uint32_t>(bits >> (32 * which));
    };
    const std::array words{word(number, 0), word(number, 1), word(seed, 0), word(seed, 1)};
    Primitive draw(frame.device, frame.shape, dtype);
    draw.add_iota(counted, contiguous_strides(frame.shape));
    if (low_word) {
      draw.add(*low_word);
      for (const std::uint32_t fixed : std::span(words).subspan(1)) {
        draw.add_constant(uint32, make_constant(function, fixed, uint32));
      }
    } else {
      draw.add_words(words);
    }
    return draw.add_constant(dtype, make_constant(function, parameter, dtype)).map(op);
  }

  // In the wide_dtype, with no more bits than the dtype has, so that none rounds up to 1.
  Tensor fraction(std::string_view function, const Target& target) const {
    const DType wide = wide_dtype(target.dtype);
    Tensor result = record(function, Op::random_fraction, target.frame, wide, finfo(wide).eps / 2);
    if (wide == target.dtype) return result;
    const double unit = finfo(target.dtype).eps / 2;
    return floor(std::move(result) * (1 / unit)) * unit;
  }

  Tensor bell(std::string_view function, const Target& target) const {
    return record(function, Op::random_normal, target.frame, wide_dtype(target.dtype), 1);
  }
};

const Scalar* number_in(const Operand& operand) {
  return TensorAccess::tensor(operand) == nullptr ? &TensorAccess::scalar(operand) : nullptr;
}

Tensor parameter_of(std::string_view function, const Target& target, Operand value) {
  return as_tensor(function, target.frame.device, wide_dtype(target.dtype), std::move(value));
}

// The largest value that may be drawn.
Scalar highest_integer(const Scalar& high, bool endpoint) {
  if (endpoint || high.integer() == INT64_MIN) {
    return endpoint || high.dtype() != uint64 ? high : Scalar(INT64_MAX);
  }
  if (high.dtype() == uint64) return static_cast<std::uint64_t>(high.integer()) - 1;
  return high.integer() - 1;
}

bool is_less(const Scalar& a, const Scalar& b) {
  return std::pair(a.dtype() == uint64, a.integer()) < std::pair(b.dtype() == uint64, b.integer());
}

std::shared_ptr<GeneratorState> make_generator_state(std::uint64_t seed, std::uint64_t draws,
                                                     GeneratorState* original) {
  auto state = std::make_shared<GeneratorState>();
  state->seed = seed;
  state->draws = draws;
  if (DrawRecorder* recorder = DrawRecorder::current()) recorder->note_made(*state, original);
  return state;
}

}  // namespace

Generator::Generator(std::uint64_t seed, std::uint64_t draws)
    : state_(make_generator_state(seed, draws, nullptr)) {}

Generator::Generator(const Generator& other)
    : state_(make_generator_state(other.state_->seed, other.state_->draws, other.state_.get())) {}

Generator& Generator::operator=(const Generator& other) {
  if (this == &other) return *this;
  state_->seed = other.state_->seed.load();
  state_->draws = other.state_->draws.load();
  if (DrawRecorder* recorder = DrawRecorder::current()) {
    recorder->note_assigned(*state_, *other.state_);
  }
  return *this;
}

std::uint64_t Generator::seed() const { return state_->seed; }

std::uint64_t Generator::draws() const {
  DrawRecorder* const recorder = DrawRecorder::current();
  if (recorder != nullptr && recorder->varies(*state_)) forbid_captured_read("draws");
  return state_->draws;
}

Tensor Generator::random(const Shape& shape, const TensorOptions& options) {
  const Target target = target_of("random", shape, options);
  return convert(Draw(*state_).fraction("random", target), target.dtype);
}

Tensor Generator::uniform(Operand low, Operand high, const Shape& shape,
                          const TensorOptions& options) {
  const Target target = target_of("uniform", shape, options, {&low, &high});
  const Scalar* from = number_in(low);
  const Scalar* to = number_in(high);
  if (from != nullptr && to != nullptr &&
      !(std::abs(to->real() - from->real()) <= finfo(wide_dtype(target.dtype)).max)) {
    fail<ValueError>("uniform", "the range from ", *from, " to ", *to, " is not finite");
  }
  const Tensor start = parameter_of("uniform", target, std::move(low));
  Tensor width = parameter_of("uniform", target, std::move(high)) - start;
  return convert(Draw(*state_).fraction("uniform", target) * std::move(width) + start,
                 target.dtype);
}

Tensor Generator::standard_normal(const Shape& shape, const TensorOptions& options) {
  const Target target = target_of("standard_normal", shape, options);
  return convert(Draw(*state_).bell("standard_normal", target), target.dtype);
}

Tensor Generator::normal(Operand loc, Operand scale, const Shape& shape,
                         const TensorOptions& options) {
  const Target target = target_of("normal", shape, options, {&loc, &scale});
  if (const Scalar* number = number_in(scale); number != nullptr && number->real() < 0) {
    fail<ValueError>("normal", "the scale is negative: ", *number);
  }
  Tensor centre = parameter_of("normal", target, std::move(loc));
  Tensor spread = parameter_of("normal", target, std::move(scale));
  return convert(Draw(*state_).bell("normal", target) * std::move(spread) + std::move(centre),
                 target.dtype);
}

Tensor Generator::integers(Scalar low, Scalar high, const Shape& shape,
                           const IntegerOptions& options) {
  checked_size("integers", shape);
  const Frame frame{choose_device(options.device), shape};
  const DType dtype = choose_dtype("integers", frame.device, options.dtype, int64);
  for (const DType given : {dtype, low.dtype(), high.dtype()}) {
    if (kind_of(given) > Kind::integer) fail<TypeError>("integers", "takes integers, not ", given);
  }
  const Scalar last = highest_integer(high, options.endpoint);
  const auto is_held = [&](const Scalar& value) {
    return dtype == bool_ ? value.real() == 0 || value.real() == 1 : fits(value, dtype);
  };
  if (options.endpoint ? is_less(high, low) : !is_less(low, high)) {
    fail<ValueError>("integers", "there are none from ", low, " to ", high);
  }
  if (!is_held(low) || !is_held(last)) {
    fail<ValueError>("integers", low, " to ", last, " is outside the range of ", dtype);
  }
  // The same range gives the same numbers in every dtype. A count of 0 stands for all bit patterns.
  const std::uint64_t span =
      static_cast<std::uint64_t>(last.integer()) - static_cast<std::uint64_t>(low.integer());
  const bool is_short = span <= UINT32_MAX;
  Tensor offsets =
      Draw(*state_).record("integers", Op::random_below, frame, is_short ? uint32 : uint64,
                           is_short ? (span + 1) & UINT32_MAX : span + 1);
  return convert(convert(std::move(offsets), wide_dtype(dtype)) + low, dtype);
}

}  // namespace trine
