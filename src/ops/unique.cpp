// The unique family: a stable sort, and then the runs of equal elements in its result.
#include <utility>

#include "graph/tracer.hpp"
#include "ops/lookup.hpp"
#include "ops/map.hpp"
#include "ops/picks.hpp"
#include "ops/sorting.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view unique_name = "unique";

Tensor positions_in(const Tensor& vector) {
  return iota(unique_name, {vector.device(), vector.shape()}, {1});
}

// `take` for positions that need no check.
Tensor entries_at(const Tensor& vector, Tensor positions) {
  if (is_traced(vector)) return take(vector, std::move(positions));
  const Shape shape = positions.shape();
  std::vector<Pick> picks;
  picks.push_back({0, std::move(positions)});
  return gather(unique_name, vector, shape, {0}, std::move(picks));
}

Tensor as_indices(Tensor positions) {
  const DType dtype = native_dtype(positions.device(), int64);
  return convert(std::move(positions), dtype);
}

enum class Nans : std::uint8_t { distinct, equal };

// Whether each element of a sorted vector is the first of its run.
Tensor begins_run(const Tensor& sorted, Nans nans = Nans::distinct) {
  Tensor previous = entries_at(untraced(sorted), positions_in(sorted) - 1);
  Tensor differs = sorted != previous;
  if (nans == Nans::equal) differs = std::move(differs) & !isnan(std::move(previous));
  return std::move(differs) | (positions_in(sorted) == 0);
}

Tensor distinct_values(Tensor x, Nans nans) {
  const Tensor sorted = sort(std::move(x), std::nullopt, {.stable = true});
  return masked_select(sorted, begins_run(sorted, nans));
}

class Runs {
 public:
  explicit Runs(Tensor sorted)
      : sorted_(std::move(sorted)),
        is_first_(begins_run(sorted_)),
        starts_(masked_select(positions_in(sorted_), is_first_)) {}

  // The first entry of each run, in a vector that is laid out as the sorted one. It is stored, to
  // let go of the longer vector.
  Tensor firsts(const Tensor& vector) const {
    Tensor result = entries_at(vector, starts_);
    eval(result);
    return result;
  }
  Tensor values() const { return firsts(sorted_); }

  Tensor counts() const {
    const std::int64_t last = starts_.size() - 1;
    Tensor next = as_indices(entries_at(starts_, minimum(positions_in(starts_) + 1, last)));
    return where(positions_in(starts_) == last, sorted_.size(), std::move(next)) - starts_;
  }

  // The run of each element of the input, given where each sorted element was.
  Tensor inverse(const Tensor& origins, const Shape& shape) const {
    const DType dtype = starts_.dtype();
    Tensor runs = empty(sorted_.size(), {dtype, sorted_.device()});
    Lookup lookup;
    lookup.add_axis(runs.size());
    if (runs.size() > 0)
      lookup.subscripts.push_back({.indices = origins, .known = Known::distinct});
    write_at(unique_name, runs, std::move(lookup), cumulative_sum(is_first_, 0, {.dtype = dtype}));
    return reshape(as_indices(std::move(runs) - 1), shape);
  }

 private:
  Tensor sorted_;
  Tensor is_first_;
  Tensor starts_;
};

}  // namespace

Tensor unique_values(Tensor x) { return distinct_values(std::move(x), Nans::distinct); }

Tensor unique(Tensor x) { return distinct_values(std::move(x), Nans::equal); }

UniqueCountsResult unique_counts(Tensor x) {
  const Runs runs(sort(std::move(x), std::nullopt, {.stable = true}));
  return {runs.values(), runs.counts()};
}

UniqueInverseResult unique_inverse(Tensor x) {
  const Shape shape = x.shape();
  const auto [sorted, origins] = sort_with_positions(std::move(x));
  const Runs runs(sorted);
  return {runs.values(), runs.inverse(origins, shape)};
}

UniqueAllResult unique_all(Tensor x) {
  const Shape shape = x.shape();
  const auto [sorted, origins] = sort_with_positions(std::move(x));
  const Runs runs(sorted);
  return {runs.values(), runs.firsts(origins), runs.inverse(origins, shape), runs.counts()};
}

}  // namespace trine
