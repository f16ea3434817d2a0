#include "gpu/lowering/reductions.hpp"

namespace trine::detail::gpu {

Reductions::Reductions(const Summary& summary, std::uint8_t sweep, std::size_t row_lanes)
    : steps_(summary.plan.steps) {
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    if (steps_[at].kind != StepKind::reduce || summary.stages[at] != sweep + 1) continue;
    positions_.push_back(at);
    count_ += row_lanes;
  }
}

Accumulators Reductions::identities(KernelBuilder& builder) const {
  Accumulators states;
  for (std::size_t i = 0; i < count_; ++i) {
    const Step& step = steps_[position(i)];
    const Type type = takes_position(step.reduction)
                          ? scalar::register_type(steps_[step.operands[1]].dtype)
                          : Type::none;
    states.push_back(identity(builder, step.reduction, steps_[step.operands[0]].dtype, type));
  }
  return states;
}

Accumulators Reductions::operands(const Results& results, std::size_t swept_lane) const {
  Accumulators states(count_);
  for (std::size_t i = 0; i < count_; ++i) {
    const Step& step = steps_[position(i)];
    const std::size_t lane = swept_lane + i / positions_.size();
    states[i].value = lane_of(results[step.operands[0]], lane);
    if (takes_position(step.reduction)) {
      states[i].position = lane_of(results[step.operands[1]], lane).real;
    }
  }
  return states;
}

Accumulators Reductions::merge(Accumulators a, const Accumulators& b) const {
  for (std::size_t i = 0; i < count_; ++i)
    a[i] = combine(steps_[position(i)].reduction, a[i], b[i]);
  return a;
}

Accumulators Reductions::merge_as_tree(std::span<const Accumulators> terms) const {
  if (terms.size() == 1) return terms[0];
  const Accumulators earlier = merge_as_tree(terms.first(terms.size() / 2));
  return merge(earlier, merge_as_tree(terms.subspan(terms.size() / 2)));
}

void Reductions::finish(const Accumulators& totals, Results& results) const {
  for (std::size_t i = 0; i < count_; ++i) {
    const DType dtype = steps_[position(i)].dtype;
    const Value place = totals[i].position;
    results[position(i)].push_back(
        place.is_set() ? Element{dtype, convert(place, scalar::register_type(dtype))}
                       : totals[i].value);
  }
}

}  // namespace trine::detail::gpu
