#include "graph/attempt.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

namespace trine::detail {

namespace {

using Role = Instance::Role;

// The entries of a list on the axes in the set.
Shape entries_on(const Shape& list, AxisSet axes) {
  Shape kept;
  for (std::size_t axis = 0; axis < list.size(); ++axis) {
    if (has_axis(axes, axis)) kept.push_back(list[axis]);
  }
  return kept;
}

// The position of the point with that row-major number.
std::int64_t position_of(std::int64_t number, const Shape& shape, const Strides& strides) {
  std::int64_t position = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; number /= shape[axis]) {
    position += number % shape[axis] * strides[axis];
  }
  return position;
}

bool moves_along(const Strides& access, AxisSet axes) {
  return std::ranges::any_of(entries_on(access, axes), [](std::int64_t step) { return step != 0; });
}

// The axis along which neighbours lie closest; the access must move along some axis.
std::size_t fastest_axis(const Strides& access) {
  const auto distance = [](std::int64_t step) { return step == 0 ? INT64_MAX : std::abs(step); };
  return static_cast<std::size_t>(std::ranges::min_element(access, {}, distance) - access.begin());
}

bool interleaves(const BufferView& part) {
  constexpr std::int64_t worth_a_kernel = 4096;
  constexpr std::int64_t long_run = 16;
  const auto is_long_run = [&](std::size_t axis) {
    return part.strides[axis] == 1 && part.shape[axis] >= long_run;
  };
  for (std::size_t axis = 0; axis < part.strides.size(); ++axis) {
    if (is_long_run(axis)) return false;
  }
  return part.size() >= worth_a_kernel;
}

}  // namespace

Attempt::Attempt(Forming& forming, std::uint32_t job, bool trusts_vanishing)
    : forming_(forming),
      job_(forming.jobs[job]),
      job_index_(job),
      trusts_vanishing_(trusts_vanishing),
      first_instance_(forming.instances.size()),
      first_operand_(forming.operands.size()),
      usage_(job_.usage),
      doubtful_buffers_(job_.doubtful_buffers),
      is_row_plan_(job_.is_row_plan) {}

Attempt::~Attempt() {
  if (is_committed_) return;
  for (auto& instances = forming_.instances; instances.size() > first_instance_;
       instances.pop_back()) {
    const Instance& undone = instances.back();
    if (undone.node != nullptr) forming_.survey[*undone.node].first_instance = undone.next;
  }
  forming_.operands.resize(first_operand_);
}

Attempt::Outcome Attempt::add(Node& root, Placement placement) {
  root_ = &root;
  count_output(placement.copies);
  for (std::int64_t copy = 0; copy < placement.copies && outcome_ == Outcome::fits; ++copy) {
    add_root(placement, copy);
  }
  // The new instances are their own work list.
  for (std::size_t next = first_instance_; outcome_ == Outcome::fits; ++next) {
    if (!fits_limits(job_.reduces)) outcome_ = Outcome::too_large;
    if (outcome_ != Outcome::fits || next == forming_.instances.size()) break;
    const Instance& instance = forming_.instances[next];
    if (instance.role != Role::computed) continue;
    const auto id = static_cast<std::uint32_t>(next);
    const std::size_t first = forming_.operands.size();
    instance.node->recipe.kind == StepKind::reduce ? expand_reduction(id) : expand_map(id);
    forming_.instances[id].first_operand = static_cast<std::uint32_t>(first);
    forming_.instances[id].operand_count =
        static_cast<std::uint32_t>(forming_.operands.size() - first);
  }
  if (outcome_ == Outcome::fits && !fits_limits(is_row_plan_)) outcome_ = Outcome::too_large;
  if (outcome_ == Outcome::fits && job_.reduces) assign_stages();
  if (outcome_ == Outcome::fits && is_row_plan_ && !suits_row_plan()) {
    outcome_ = Outcome::belongs_later;
  }
  return outcome_;
}

void Attempt::commit() {
  for (std::size_t id = first_instance_; id < forming_.instances.size(); ++id) {
    const Instance& instance = forming_.instances[id];
    job_.instances.push_back(static_cast<std::uint32_t>(id));
    if (instance.role == Role::load) forming_.survey[*instance.node].is_loaded = true;
  }
  job_.usage = usage_;
  job_.doubtful_buffers = doubtful_buffers_;
  job_.is_row_plan = is_row_plan_;
  forming_.survey[*root_].job = job_index_;
  is_committed_ = true;
}

void Attempt::count_output(std::int64_t copies) {
  const Entry& entry = forming_.survey[*root_];
  const auto count = static_cast<std::size_t>(copies);
  // A reduction's partial results share the place of its output.
  const std::size_t parts = takes_position(root_->recipe.reduction) ? 2 : 1;
  const std::size_t buffers = entry.sweeps() ? count * parts : 1;
  const std::size_t certain = entry.may_vanish() ? 0 : 1;
  usage_.buffers += certain;
  usage_.arrays += count * parts;
  doubtful_buffers_ += buffers - certain;
}

bool Attempt::fits_limits(bool may_be_row_plan) const {
  Usage usage = usage_;
  if (!may_be_row_plan || !trusts_vanishing_) usage.buffers += doubtful_buffers_;
  return usage.fits(job_.backend->limits(), job_.space.size());
}

void Attempt::add_root(Placement placement, std::int64_t copy) {
  Strides access = job_.numbering(placement.level);
  if (placement.copies > 1) {
    const std::int64_t inner = placement.copy_stride;
    const std::int64_t outer = inner * placement.copies;
    access = follow(access, 0, *root_, {root_->size / outer, inner}, {outer, 1}).strides;
    if (outcome_ != Outcome::fits) return;
  }
  Instance instance{.level = placement.level,
                    .node = root_,
                    .access = intern(access),
                    .offset = copy * placement.copy_stride};
  instance.output_access = instance.access;
  const BufferView* destination = forming_.survey[*root_].destination;
  if (destination != nullptr && !destination->strides.empty()) {
    const Strides& strides = destination->strides;
    instance.output_access =
        intern(follow(access, 0, *root_, root_->recipe.space, strides).strides);
  }
  // Parts that interleave, as in a stack along the last axis, fill whole cache lines only together.
  const auto is_sent = [&](std::uint32_t id) {
    const Node* node = forming_.instances[id].node;
    return node != nullptr && forming_.survey[*node].destination != nullptr;
  };
  shares_work_ |= destination != nullptr && interleaves(*destination) &&
                  std::ranges::any_of(job_.instances, is_sent);
  insert(instance, Role::computed);
}

void Attempt::expand_map(std::uint32_t id) {
  const Instance self = forming_.instances[id];
  const Recipe& recipe = self.node->recipe;
  for (const Edge& edge : recipe.inputs()) {
    if (edge.is_constant()) {
      forming_.operands.push_back(unset);
      continue;
    }
    Instance wanted{.level = self.level,
                    .is_term = self.is_term,
                    .node = edge.node,
                    .access = self.access,
                    .offset = edge.offset + self.offset};
    if (!edge.is_contiguous) {
      const Composition path = follow(forming_.accesses[self.access], self.offset, *self.node,
                                      recipe.space, edge.strides);
      if (outcome_ != Outcome::fits) return;
      wanted.access = intern(path.strides);
      wanted.offset = edge.offset + path.offset;
    }
    const bool is_table = recipe.kind == StepKind::gather && &edge == recipe.inputs().data();
    forming_.operands.push_back(is_table ? insert(wanted, Role::table) : resolve(wanted));
  }
}

// An operand's position is the sum of two parts: the result's, and the term's within it.
void Attempt::expand_reduction(std::uint32_t id) {
  const Instance self = forming_.instances[id];
  Node& node = *self.node;
  const Recipe& recipe = node.recipe;
  const Shape terms = entries_on(recipe.space, recipe.reduced);
  const std::uint32_t unrolled = forming_.survey[node].unrolled;
  for (const Edge& edge : recipe.inputs()) {
    const Strides strides = edge.is_contiguous ? contiguous_strides(recipe.space) : edge.strides;
    const Strides term_strides = entries_on(strides, recipe.reduced);
    Composition path =
        follow(forming_.accesses[self.access], self.offset, node,
               entries_on(recipe.space, ~recipe.reduced), entries_on(strides, ~recipe.reduced));
    if (unrolled == 0 && outcome_ == Outcome::fits) {
      const Composition sweep =
          follow(job_.numbering_over(job_.reduced), 0, node, terms, term_strides);
      std::ranges::transform(sweep.strides, path.strides, path.strides.begin(), std::plus());
    }
    if (outcome_ != Outcome::fits) return;
    Instance wanted{.level = unrolled != 0 ? self.level : Level::element,
                    .is_term = unrolled != 0,
                    .node = edge.node,
                    .access = intern(path.strides)};
    for (std::uint32_t term = 0; term < std::max(unrolled, 1U); ++term) {
      wanted.offset = edge.offset + path.offset + position_of(term, terms, term_strides);
      forming_.operands.push_back(resolve(wanted));
    }
  }
}

// The job's instance that equals `wanted`, which is added if there is none.
std::uint32_t Attempt::resolve(Instance wanted) {
  if (wanted.node == nullptr) return insert(wanted, Role::iota);
  const Node& node = *wanted.node;
  if (const std::uint32_t known = find(wanted); known != unset) {
    shares_work_ |= known < first_instance_ && node.size >= job_.size(wanted.level);
    return known;
  }
  const Entry& entry = forming_.survey[node];
  if (node.is_pending() && entry.cut == Cut::none) return insert(wanted, Role::computed);
  if (!node.is_pending() || entry.job < job_index_) return insert(wanted, Role::load);

  // All that is left is a value that this job has for each row, broadcast back along the row.
  wanted.level = Level::row;
  const bool is_per_row =
      job_.reduced != 0 && !moves_along(forming_.accesses[wanted.access], job_.reduced);
  const std::uint32_t per_row = is_per_row ? find(wanted) : unset;
  if (per_row == unset || forming_.instances[per_row].stage == 0) {
    outcome_ = Outcome::belongs_later;
    return unset;
  }
  is_row_plan_ = true;
  shares_work_ = true;
  return per_row;
}

std::uint32_t Attempt::find(const Instance& wanted) const {
  std::uint32_t id = forming_.survey[*wanted.node].first_instance;
  for (; id != unset; id = forming_.instances[id].next) {
    const Instance& known = forming_.instances[id];
    if (known.job == job_index_ && known.level == wanted.level && known.access == wanted.access &&
        known.offset == wanted.offset && known.role != Role::table) {
      break;
    }
  }
  return id;
}

std::uint32_t Attempt::insert(Instance instance, Role role) {
  const auto id = static_cast<std::uint32_t>(forming_.instances.size());
  instance.role = role;
  instance.job = job_index_;
  if (instance.node != nullptr) {
    Entry& entry = forming_.survey[*instance.node];
    instance.next = std::exchange(entry.first_instance, id);
    if (role == Role::computed) {
      usage_.add_operations(entry);
    } else {
      std::uint32_t other = instance.next;
      while (other != unset && forming_.instances[other].job != job_index_) {
        other = forming_.instances[other].next;
      }
      // Two jobs that read one large block are better as one, whichever parts they read.
      shares_work_ |= other < first_instance_ && instance.node->size >= job_.size(instance.level) &&
                      forming_.instances[other].access == instance.access;
      usage_.buffers += other != unset && is_shareable(*instance.node) ? 0 : 1;
      ++usage_.arrays;
    }
  }
  forming_.instances.push_back(instance);
  return id;
}

// The way to an operand that `node` reads with `strides` over `shape`, given the way to `node`.
Composition Attempt::follow(const Strides& access, std::int64_t offset, Node& node,
                            const Shape& shape, const Strides& strides) {
  Composition path = compose(job_.space, access, offset, shape, strides);
  if (path.outcome != Composition::Outcome::composed && outcome_ == Outcome::fits) {
    outcome_ = Outcome::cannot_compose;
    failure_ = path;
    failed_node_ = &node;
  }
  return path;
}

std::uint32_t Attempt::intern(const Strides& access) {
  std::vector<Strides>& accesses = forming_.accesses;
  const auto id = std::ranges::find(accesses, access) - accesses.begin();
  if (id == std::ssize(accesses)) accesses.push_back(access);
  return static_cast<std::uint32_t>(id);
}

void Attempt::assign_stages() {
  std::vector<Instance>& instances = forming_.instances;
  std::vector<std::uint32_t> added;
  for (std::size_t id = first_instance_; id < instances.size(); ++id) {
    if (instances[id].role == Role::computed) added.push_back(static_cast<std::uint32_t>(id));
  }
  std::ranges::sort(added, {}, [&](std::uint32_t id) { return instances[id].node->sequence; });
  for (const std::uint32_t id : added) {
    Instance& instance = instances[id];
    for (const std::uint32_t operand : forming_.operands_of(instance)) {
      if (operand != unset) instance.stage = std::max(instance.stage, instances[operand].stage);
    }
    if (forming_.survey[*instance.node].sweeps()) ++instance.stage;
    if (instance.stage > job_.backend->limits().max_stages) outcome_ = Outcome::belongs_later;
  }
}

// Whether the device can keep a row at hand. It can keep fewer columns, which lie far apart.
bool Attempt::suits_row_plan() const {
  const auto is_column = [&](const Instance& instance) {
    return instance.job == job_index_ && instance.role == Role::load &&
           instance.node->size >= job_.size(Level::element) &&
           moves_along(forming_.accesses[instance.access], job_.reduced) &&
           !has_axis(job_.reduced, fastest_axis(forming_.accesses[instance.access]));
  };
  const auto was_column = [&](std::uint32_t id) { return is_column(forming_.instances[id]); };
  const bool has_columns =
      !has_axis(job_.reduced, job_.space.size() - 1) ||
      std::ranges::any_of(job_.instances, was_column) ||
      std::ranges::any_of(std::span(forming_.instances).subspan(first_instance_), is_column);
  const Limits& limits = job_.backend->limits();
  return job_.row_length() <= (has_columns ? limits.max_column_length : limits.max_row_length);
}

bool Attempt::repeats_work_along(std::size_t axis) const {
  constexpr int worth_saving = 4;
  int repeated = 0;
  for (const Instance& instance : std::span(forming_.instances).subspan(first_instance_)) {
    if (instance.role != Role::computed || forming_.accesses[instance.access][axis] != 0) continue;
    if (instance.node->size * job_.space[axis] < job_.size(Level::row)) continue;
    repeated += forming_.survey[*instance.node].is_costly ? worth_saving : 1;
  }
  return repeated >= worth_saving;
}

}  // namespace trine::detail
