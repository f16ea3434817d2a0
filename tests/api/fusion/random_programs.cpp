// Seeded random programs of maps, views, reductions, gathers and writes, fused and unfused, against
// a naive model. Integer arithmetic makes every comparison exact.
#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "support/checks.hpp"
#include "support/model.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(RandomPrograms);

struct Value {
  Tensor tensor;
  Model model;
};

class Program {
 public:
  explicit Program(unsigned seed) : random_(seed) {
    Point shape(below(4) + 1);
    for (std::int64_t& extent : shape) extent = std::array{1, 2, 3, 4, 6, 17}.at(below(6));
    values_.push_back(fresh(shape));
  }

  void step() {
    static constexpr std::array steps{
        &Program::arithmetic, &Program::arithmetic, &Program::arithmetic, &Program::choose,
        &Program::permute,    &Program::regroup,    &Program::cut,        &Program::repeat,
        &Program::reduce,     &Program::centre,     &Program::centre,     &Program::gather,
        &Program::write};
    const Value source =
        values_[values_.size() - 1 - below(std::min<std::size_t>(values_.size(), 4))];
    values_.push_back((this->*steps.at(below(steps.size())))(source));
    if (below(2) == 0) values_.erase(values_.begin() + signed_below(std::ssize(values_) - 1));
    if (below(12) == 0) eval(values_[below(values_.size())].tensor);
  }

  void check() {
    std::ranges::shuffle(values_, random_);
    std::vector<Tensor> together;
    for (const Value& value : values_) {
      if (below(2) == 0) together.push_back(value.tensor);
    }
    eval(together);
    for (const auto& [tensor, model] : values_) {
      EXPECT_HOLDS(tensor, model.shape, {model.values.begin(), model.values.end()});
    }
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::int64_t signed_below(std::int64_t bound) {
    return static_cast<std::int64_t>(below(static_cast<std::size_t>(bound)));
  }

  Value fresh(const Point& shape) {
    Model model = Model::generate(shape, [&](const Point&) { return signed_below(19) - 9; });
    return {array(model.values, shape), model};
  }

  // An earlier value that broadcasts to the shape, or else a new one.
  Value partner(Point shape) {
    for (int attempt = 0; attempt < 6; ++attempt) {
      const Value& other = values_[below(values_.size())];
      const Point& own = other.model.shape;
      if (own.size() <= shape.size() &&
          std::equal(own.rbegin(), own.rend(), shape.rbegin(),
                     [](std::int64_t a, std::int64_t b) { return a == 1 || a == b; })) {
        return other;
      }
    }
    for (std::int64_t& extent : shape) extent = below(3) == 0 ? 1 : extent;
    return fresh(shape);
  }

  // x seen through `source_of`, which takes a point of the new shape to one of x.
  static Value rearranged(Tensor tensor, const Model& x, const Point& shape,
                          const std::function<void(Point&)>& source_of) {
    return {std::move(tensor), Model::generate(shape, [&](Point point) {
              source_of(point);
              return x.at(point);
            })};
  }

  Value arithmetic(const Value& a) {
    const Value b = partner(a.model.shape);
    const std::int64_t k = signed_below(7) - 3;
    const std::size_t kind = below(3);
    Tensor result = kind == 0   ? a.tensor * k + b.tensor
                    : kind == 1 ? b.tensor * a.tensor - k
                                : maximum(a.tensor, b.tensor) ^ k;
    return {result, Model::generate(a.model.shape, [&](const Point& point) {
              const std::int64_t x = a.model.at(point);
              const std::int64_t y = b.model.at(point);
              return kind == 0 ? x * k + y : kind == 1 ? y * x - k : std::max(x, y) ^ k;
            })};
  }

  Value choose(const Value& a) {
    const Value b = partner(a.model.shape);
    return {where(b.tensor > 0, a.tensor, b.tensor.astype(int8)),
            Model::generate(a.model.shape, [&](const Point& point) -> std::int64_t {
              const std::int64_t y = b.model.at(point);
              return y > 0 ? a.model.at(point) : static_cast<std::int8_t>(y);
            })};
  }

  Value permute(const Value& a) {
    std::vector<std::size_t> order(a.model.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    Point shape;
    for (const std::size_t axis : order) shape.push_back(a.model.shape[axis]);
    return rearranged(permute_dims(a.tensor, order), a.model, shape, [&](Point& point) {
      const Point given = point;
      for (std::size_t axis = 0; axis < order.size(); ++axis) point[order[axis]] = given[axis];
    });
  }

  Value regroup(const Value& a) {
    Point shape(below(3) + 1, 1);
    std::int64_t rest = a.tensor.size();
    for (std::int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor) shape[below(shape.size())] *= factor;
    }
    return {reshape(a.tensor, shape), {shape, a.model.values}};
  }

  // Random slices of a shape, none of them empty.
  struct Window {
    std::vector<Index> indices;
    Point shape, first, step;

    void to_source(Point& point) const {
      for (std::size_t k = 0; k < point.size(); ++k) point[k] = first[k] + point[k] * step[k];
    }
  };

  Window window(const Point& shape) {
    Window result;
    for (const std::int64_t extent : shape) {
      const std::int64_t step = std::array{1, 1, 2, -1}.at(below(4));
      const std::int64_t skipped = below(2) == 0 ? 0 : signed_below(extent) / 2;
      result.first.push_back(step > 0 ? skipped : extent - 1 - skipped);
      result.step.push_back(step);
      result.shape.push_back((extent - skipped - 1) / std::abs(step) + 1);
      result.indices.emplace_back(slice(result.first.back(), _, step));
    }
    return result;
  }

  Value cut(const Value& a) {
    const Window part = window(a.model.shape);
    return rearranged(index(a.tensor, part.indices), a.model, part.shape,
                      [&](Point& point) { part.to_source(point); });
  }

  Value write(const Value& a) {
    const Window part = window(a.model.shape);
    const Value b = below(2) == 0 ? partner(part.shape) : shifted_self(a, part);
    Value result = a;
    if (below(2) == 0) result.tensor = a.tensor + 0;  // Unshared, so written in place.
    assign(result.tensor, part.indices, b.tensor);
    for_each_point(part.shape, [&](const Point& point) {
      Point target = point;
      part.to_source(target);
      result.model.values[a.model.place(target)] = b.model.values[b.model.place(point)];
    });
    return result;
  }

  // The corner of `a` that has the window's shape.
  static Value shifted_self(const Value& a, const Window& part) {
    std::vector<Index> corner;
    for (const std::int64_t extent : part.shape) corner.emplace_back(slice(0, extent));
    return rearranged(index(a.tensor, corner), a.model, part.shape, [](Point&) {});
  }

  Value repeat(const Value& a) {
    if (a.tensor.size() > 500 || a.tensor.ndim() > 4) return a;
    const std::int64_t axis = signed_below(a.tensor.ndim() + 1);
    Point shape = a.model.shape;
    shape.insert(shape.begin() + axis, signed_below(4) + 2);
    return rearranged(broadcast_to(expand_dims(a.tensor, axis), shape), a.model, shape,
                      [&](Point& point) { point.erase(point.begin() + axis); });
  }

  Value reduce(const Value& a) {
    Point axes;
    Point kept = a.model.shape;
    Point span(kept.size(), 1);
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
      if (below(2) == 0) continue;
      axes.push_back(static_cast<std::int64_t>(axis));
      std::swap(kept[axis], span[axis]);
    }
    const std::size_t kind = below(3);
    Tensor result = kind == 0   ? sum(a.tensor, axes, {.dtype = int32, .keepdims = true})
                    : kind == 1 ? min(a.tensor, axes, keepdims)
                                : argmax(a.tensor, axes, keepdims).astype(int32);
    return {result, Model::generate(kept, [&](const Point& row) -> std::int64_t {
              std::vector<std::int64_t> items;
              for_each_point(span, [&](Point point) {
                std::ranges::transform(point, row, point.begin(), std::plus());
                items.push_back(a.model.at(point));
              });
              if (kind == 0) return std::reduce(items.begin(), items.end());
              if (kind == 1) return std::ranges::min(items);
              return std::ranges::max_element(items) - items.begin();
            })};
  }

  // A reduction that is broadcast back, as in a softmax.
  Value centre(const Value& a) {
    const Value middle = arithmetic(reduce(a));
    return {a.tensor - middle.tensor, Model::generate(a.model.shape, [&](const Point& point) {
              return std::int64_t{a.model.at(point)} - middle.model.at(point);
            })};
  }

  Value gather(const Value& a) {
    const std::size_t axis = below(a.model.shape.size());
    const std::int64_t extent = a.model.shape[axis];
    const Value picks = fresh({signed_below(4) + 1});
    Point shape = a.model.shape;
    shape[axis] = picks.tensor.size();
    return rearranged(take(a.tensor, picks.tensor % extent, axis), a.model, shape,
                      [&](Point& point) {
                        point[axis] = (picks.model.at({point[axis]}) % extent + extent) % extent;
                      });
  }

  std::mt19937 random_;
  std::vector<Value> values_;
};

TEST_P(RandomPrograms, MatchTheModelFusedAndUnfused) {
  // On a GPU each program compiles kernels of its own.
  for (unsigned seed = 0; seed < (device().is_cpu() ? 1000U : 16U) && !HasFailure(); ++seed) {
    for (const bool fuses : {true, false}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << (fuses ? ", fused" : ", unfused"));
      set_fusion_enabled(fuses);
      Program program(seed);
      for (int count = 0; count < 16; ++count) program.step();
      program.check();
    }
  }
}

// Every step maps [0.25, 4] into itself and does not amplify errors.
Tensor float_step(std::mt19937& random, const Tensor& a, const Tensor& b, bool may_narrow) {
  switch (random() % (may_narrow ? 10 : 8)) {
    case 0: return a * 0.3 + b * 0.6 + 0.1;
    case 1: return sqrt(a * b);
    case 2: return a / (b + 4) + 0.3;
    case 3: return exp(-a) * tanh(b) + 0.5;
    case 4: return log(a + 1.5) + sigmoid(b);
    case 5: return sin(a) * 0.5 + 1;
    case 6: return minimum(a, permute_dims(b));
    case 7: return hypot(a, b) * 0.5 + 0.25;
    case 8: return a.astype(float16);
    default: return a.astype(bfloat16);
  }
}

TEST_P(RandomPrograms, FloatExpressionsHaveTheSameBitsFusedAndUnfused) {
  // WGSL compilers may contract a * b + c, so there the promise is agreement to rounding.
  const bool is_exact = device().kind() != "webgpu";
  for (unsigned seed = 0; seed < (device().is_cpu() ? 300U : 10U) && !HasFailure(); ++seed) {
    const auto run = [&](bool fuses) {
      set_fusion_enabled(fuses);
      std::mt19937 random(seed);
      const DType dtype = seed % 2 == 0 ? float32 : native(float64);
      std::vector<Tensor> values{counting({19, 19}, dtype) / 100 + 0.3,
                                 counting({19, 1}) / 7 + 0.5};
      for (int count = 0; count < 25; ++count) {
        const Tensor& other = values[random() % values.size()];
        values.push_back(float_step(random, values.back(), other, is_exact));
      }
      return values.back() + values[0];
    };
    const Tensor unfused = run(false);
    EXPECT_HOLDS(run(true), unfused.shape(), unfused.to_vector<double>(), is_exact ? 0 : 1e-5)
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace trine::test
