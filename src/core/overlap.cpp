// Whether strided views touch the same element.
#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "core/layout.hpp"

namespace trine::detail {

namespace {

// Stands for stride * x, for any x from 0 to `steps`.
struct Term {
  std::int64_t stride;
  std::int64_t steps;
};

void add_terms(std::vector<Term>& terms, const Shape& shape, const Strides& strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) terms.push_back({std::abs(strides[axis]), shape[axis] - 1});
  }
}

// Branch and bound over terms whose strides fall.
bool can_sum_to(std::span<const Term> terms, std::int64_t total) {
  if (terms.empty()) return total == 0;
  std::int64_t divisor = 0;
  std::int64_t reach = 0;
  for (const Term& term : terms) {
    divisor = std::gcd(divisor, term.stride);
    reach += term.stride * term.steps;
  }
  if (total < 0 || total > reach || total % divisor != 0) return false;
  const Term first = terms[0];
  const std::int64_t needed =
      std::max<std::int64_t>(total - (reach - first.stride * first.steps), 0);
  const std::int64_t most = std::min(first.steps, total / first.stride);
  for (std::int64_t x = ceil_divide(needed, first.stride); x <= most; ++x) {
    if (can_sum_to(terms.subspan(1), total - x * first.stride)) return true;
  }
  return false;
}

}  // namespace

bool may_overlap_itself(const Shape& shape, const Strides& strides) {
  if (is_contiguous(shape, strides)) return false;
  std::vector<Term> terms;
  add_terms(terms, shape, strides);
  std::ranges::sort(terms, {}, &Term::stride);
  std::int64_t reach = 0;
  for (const Term& term : terms) {
    if (term.stride <= reach) return true;
    reach += term.stride * term.steps;
  }
  return false;
}

bool overlap(const Layout& a, const Layout& b) {
  if (element_count(a.shape) == 0 || element_count(b.shape) == 0) return false;
  // Walking up from a's first element must meet walking down from b's last.
  std::vector<Term> terms;
  add_terms(terms, a.shape, a.strides);
  add_terms(terms, b.shape, b.strides);
  std::ranges::sort(terms, std::greater{}, &Term::stride);
  std::vector<Term> merged;
  for (const Term& term : terms) {
    if (term.stride == 0) break;
    if (merged.empty() || merged.back().stride != term.stride) merged.push_back({term.stride, 0});
    merged.back().steps += term.steps;
  }
  return can_sum_to(merged, footprint(b.shape, b.strides, b.offset).last -
                                footprint(a.shape, a.strides, a.offset).first);
}

}  // namespace trine::detail
