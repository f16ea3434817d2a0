#include "workloads.hpp"

#include <benchmark/benchmark.h>

#include <cmath>
#include <utility>

#include "trine/trine.hpp"

namespace bench {

namespace tr = trine;

namespace {

// Puts conditions in force for as long as it lives.
class InForce {
 public:
  explicit InForce(Conditions conditions) {
    if (conditions.threads > 0) tr::set_thread_count(conditions.threads);
    if (!conditions.vendor_routines) tr::set_vendor_routines_enabled(false);
  }
  InForce(const InForce&) = delete;
  InForce& operator=(const InForce&) = delete;
  ~InForce() {
    tr::set_thread_count(before_.threads);
    tr::set_vendor_routines_enabled(before_.vendor_routines);
  }

 private:
  Conditions before_{tr::thread_count(), tr::vendor_routines_enabled()};
};

// Every run records the expression anew and allocates its result, as a user's loop would.
Contender contender(tr::Device device, double work, Conditions conditions,
                    const std::function<tr::Tensor()>& expression,
                    const std::function<void(std::span<const float>)>& check_result) {
  const InForce while_checking(conditions);
  check_result(expression().to_vector<float>());
  return {"trine", work, [=](std::int64_t runs) {
            const InForce while_timing(conditions);
            return seconds_of([&] {
              for (std::int64_t run = 0; run < runs; ++run) tr::eval(expression());
              tr::synchronize(device);
            });
          }};
}

tr::Tensor upload(const std::vector<float>& values, const tr::Shape& shape,
                  const tr::TensorOptions& options) {
  tr::Tensor tensor = tr::array(values, shape, options);
  tr::eval(tensor);
  return tensor;
}

std::function<tr::Tensor()> expression_of(Program program, const Arrays& arrays,
                                          const tr::TensorOptions& options) {
  const tr::Shape shape{arrays.rows, arrays.columns};
  const tr::Tensor a = upload(arrays.a, shape, options);
  switch (program) {
    case Program::add: return [a, b = upload(arrays.b, shape, options)] { return a + b; };
    case Program::chain:
      return [a, b = upload(arrays.b, shape, options)] {
        return tr::exp(-(tr::maximum(tr::sqrt(tr::abs(a * b + 0.5 - a) + 1), b) * a));
      };
    case Program::where:
      return [a, thresholds = upload(arrays.thresholds, arrays.columns, options),
              fills = upload(arrays.fills, {arrays.rows, 1}, options)] {
        return tr::where(a > thresholds, a, fills);
      };
    case Program::sum_rows: return [a] { return tr::sum(a, 1); };
    case Program::sum_columns: return [a] { return tr::sum(a, 0); };
    case Program::sum_all: break;
  }
  return [a] { return tr::sum(a); };
}

}  // namespace

Contender trine_program(tr::Device device, const ProgramInfo& info, const Arrays& arrays,
                        Conditions conditions) {
  const auto bytes = static_cast<double>(arrays.a.size() * sizeof(float) * info.arrays_moved);
  return contender(device, bytes, conditions,
                   expression_of(info.program, arrays, {.device = device}),
                   [&](std::span<const float> result) { check(info.program, arrays, result); });
}

Contender trine_matmul(tr::Device device, const Factors& factors, Conditions conditions) {
  const tr::Shape shape{factors.size, factors.size};
  const tr::TensorOptions options{factors.is_bfloat16 ? tr::bfloat16 : tr::float32, device};
  const tr::Tensor a = upload(factors.a, shape, options);
  const tr::Tensor b = upload(factors.b, shape, options);
  return contender(
      device, 2 * std::pow(factors.size, 3), conditions, [=] { return tr::matmul(a, b); },
      [&](std::span<const float> product) { check(factors, product); });
}

Contender trine_tiny_add(bool is_read) {
  const tr::Tensor a = tr::arange(16.0, {.device = "cpu"});
  const tr::Tensor b = tr::full(16, 0.5, {.device = "cpu"});
  tr::eval(a, b);
  const std::vector<double> result = (a + b).to_vector<double>();
  for (int place = 0; place < 16; ++place) {
    if (result.at(place) != place + 0.5) throw std::runtime_error("wrong result");
  }
  return {"trine", 0, [=](std::int64_t runs) {
            return seconds_of([&] {
              for (std::int64_t run = 0; run < runs; ++run) {
                if (is_read) {
                  benchmark::DoNotOptimize((a + b).to_vector<double>());
                } else {
                  benchmark::DoNotOptimize(a + b);
                }
              }
            });
          }};
}

}  // namespace bench
