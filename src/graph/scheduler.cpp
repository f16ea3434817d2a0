#include "graph/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace trine::detail {

namespace {

// How far back a cut node looks for a kernel to join.
constexpr std::uint32_t open_jobs = 8;

// The recipe's space and reduced axes without the axes of length 1.
void squeeze_space(const Recipe& recipe, Shape& space, AxisSet& reduced) {
  space.clear();
  reduced = 0;
  for (std::size_t axis = 0; axis < recipe.space.size(); ++axis) {
    if (recipe.space[axis] == 1) continue;
    if (has_axis(recipe.reduced, axis)) reduced |= AxisSet{1} << space.size();
    space.push_back(recipe.space[axis]);
  }
}

void split_axis(Shape& space, AxisSet& reduced, std::size_t axis, std::int64_t factor) {
  space[axis] /= factor;
  space.insert(space.begin() + axis + 1, factor);
  const AxisSet up_to_axis = (AxisSet{2} << axis) - 1;
  reduced = (reduced & up_to_axis) | ((reduced >> axis) << (axis + 1));
}

}  // namespace

Strides Scheduler::Job::numbering(Level level) const {
  Strides strides = space;
  std::int64_t stride = 1;
  for (std::size_t axis = space.size(); axis-- > 0;) {
    const bool counts = level == Level::element || !has_axis(reduced, axis);
    strides[axis] = counts ? stride : 0;
    if (counts) stride *= space[axis];
  }
  return strides;
}

std::int64_t Scheduler::Job::size(Level level) const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    if (level == Level::element || !has_axis(reduced, axis)) count *= space[axis];
  }
  return count;
}

std::span<Task> Scheduler::schedule(Destination destination) {
  destination_ = destination;
  job_count_ = 0;
  instances_.clear();
  accesses_.clear();
  survey_.choose_cuts();
  const std::span<Node* const> nodes = survey_.pending();
  for (std::size_t position = 0; position < nodes.size();) {
    Node& node = *nodes[position++];
    if (survey_[node].cut == Cut::none || survey_[node].job != unset) continue;
    // A failure has cut nodes behind this one, and those come first.
    if (!join_recent_job(node) && !start_job(node)) position = 0;
  }
  if (tasks_.size() < job_count_) tasks_.resize(job_count_);
  for (std::uint32_t job = 0; job < job_count_; ++job) emit(jobs_[job], tasks_[job]);
  return {tasks_.data(), job_count_};
}

bool Scheduler::join_recent_job(Node& root) {
  const auto joins = [&](std::uint32_t job, Level level) {
    return try_adding(root, job, level, true).outcome == Attempt::Outcome::fits;
  };
  for (std::uint32_t back = 1; back <= std::min(job_count_, open_jobs); ++back) {
    const std::uint32_t index = job_count_ - back;
    Job& job = jobs_[index];
    if (job.backend != root.backend) continue;
    if (root.recipe.kind != StepKind::reduce) {
      if (job.reduces && job.size(Level::row) == root.size && joins(index, Level::row)) return true;
      if (job.size(Level::element) == root.size && joins(index, Level::element)) return true;
      continue;
    }
    Shape space;
    AxisSet reduced = 0;
    squeeze_space(root.recipe, space, reduced);
    if (space != job.space || (job.reduces && reduced != job.reduced)) continue;
    const AxisSet before = std::exchange(job.reduced, reduced);
    if (joins(index, Level::row)) {
      job.reduces = true;
      return true;
    }
    job.reduced = before;
  }
  return false;
}

bool Scheduler::start_job(Node& root) {
  if (jobs_.size() == job_count_) jobs_.emplace_back();
  Job& job = jobs_[job_count_];
  job.backend = root.backend;
  job.reduces = root.recipe.kind == StepKind::reduce;
  job.usage = {};
  job.computed.clear();
  squeeze_space(root.recipe, job.space, job.reduced);
  for (;;) {
    const Attempt attempt =
        try_adding(root, job_count_, job.reduces ? Level::row : Level::element, false);
    if (attempt.outcome == Attempt::Outcome::fits) {
      ++job_count_;
      return true;
    }
    if (attempt.outcome == Attempt::Outcome::too_large) {
      cut_to_fit(survey_, root);
      return false;
    }
    if (attempt.failure.outcome != Composition::Outcome::needs_split) {
      survey_[*attempt.failed_node].cut = Cut::reshape;
      return false;
    }
    split_axis(job.space, job.reduced, attempt.failure.split_axis, attempt.failure.split_factor);
  }
}

Scheduler::Attempt Scheduler::try_adding(Node& root, std::uint32_t job_index, Level level,
                                         bool must_share) {
  using enum Attempt::Outcome;
  Job& job = jobs_[job_index];
  Attempt attempt{job_index, static_cast<std::uint32_t>(instances_.size()), job.usage};
  const bool has_positions =
      root.recipe.kind == StepKind::reduce && takes_position(root.recipe.reduction);
  attempt.usage.buffers += has_positions ? 2 : 1;

  const std::uint32_t access = intern(job.numbering(level));
  const std::uint32_t id =
      resolve(attempt, {.level = level, .node = &root, .access = access}, true);
  const std::uint32_t output_access =
      &root == destination_.node ? follow(attempt, access, root, destination_.view->strides)
                                 : access;
  // The new instances are their own work list.
  for (std::uint32_t next = attempt.first_new; attempt.outcome == fits; ++next) {
    if (!attempt.usage.fits(job.backend->limits(), job.space.size())) attempt.outcome = too_large;
    if (attempt.outcome != fits || next == instances_.size()) break;
    if (instances_[next].is_computed()) expand(attempt, next);
  }
  if (must_share && !attempt.shares_work) attempt.outcome = belongs_later;

  if (attempt.outcome != fits) {
    for (; instances_.size() > attempt.first_new; instances_.pop_back()) {
      const Instance& undone = instances_.back();
      if (undone.node != nullptr) survey_[*undone.node].first_instance = undone.next;
    }
    return attempt;
  }
  for (std::uint32_t added = attempt.first_new; added < instances_.size(); ++added) {
    const Instance& instance = instances_[added];
    if (instance.is_computed()) job.computed.push_back(added);
    if (instance.kind == StepKind::load) survey_[*instance.node].is_loaded = true;
  }
  job.usage = attempt.usage;
  instances_[id].output_access = output_access;
  survey_[root].job = job_index;
  return attempt;
}

void Scheduler::expand(Attempt& attempt, std::uint32_t id) {
  Node& node = *instances_[id].node;
  const Recipe& recipe = node.recipe;
  const bool reduces = recipe.kind == StepKind::reduce;
  const Level level = reduces ? Level::element : instances_[id].level;
  const std::uint32_t access =
      reduces ? intern(jobs_[attempt.job].numbering(level)) : instances_[id].access;
  for (std::size_t slot = 0; slot < recipe.input_count; ++slot) {
    const Edge& edge = recipe.inputs()[slot];
    if (edge.is_constant()) continue;
    const Instance wanted{
        .level = level,
        .node = edge.node,
        .access = edge.is_contiguous ? access : follow(attempt, access, node, edge.strides),
        .offset = edge.offset};
    if (attempt.outcome != Attempt::Outcome::fits) return;
    if (recipe.kind == StepKind::gather && slot == 0) {
      instances_[id].gather_access = wanted.access;
      ++attempt.usage.buffers;
    } else {
      const std::uint32_t operand = resolve(attempt, wanted, false);
      instances_[id].operands[slot] = operand;
    }
  }
}

// The job's instance that equals `wanted`, which is added if there is none.
std::uint32_t Scheduler::resolve(Attempt& attempt, Instance wanted, bool is_root) {
  const auto id = static_cast<std::uint32_t>(instances_.size());
  wanted.job = attempt.job;
  if (wanted.node == nullptr) {
    wanted.kind = StepKind::iota;
    instances_.push_back(wanted);
    return id;
  }
  const Node& node = *wanted.node;
  Entry& entry = survey_[node];
  for (std::uint32_t old = entry.first_instance; old != unset; old = instances_[old].next) {
    const Instance& known = instances_[old];
    if (known.job == wanted.job && known.level == wanted.level && known.access == wanted.access &&
        known.offset == wanted.offset) {
      attempt.shares_work |=
          old < attempt.first_new && node.size >= jobs_[attempt.job].size(wanted.level);
      return old;
    }
  }
  if (is_root || (node.is_pending() && entry.cut == Cut::none)) {
    wanted.kind = node.recipe.kind;
    attempt.usage.add_operation(node.recipe);
  } else {
    const bool is_ready = !node.is_pending() || entry.job < attempt.job;
    if (!is_ready) attempt.outcome = Attempt::Outcome::belongs_later;
    ++attempt.usage.buffers;
  }
  wanted.next = entry.first_instance;
  instances_.push_back(wanted);
  entry.first_instance = id;
  return id;
}

// The access to an operand that `node` reads with `strides`, given the access to `node`.
std::uint32_t Scheduler::follow(Attempt& attempt, std::uint32_t access, Node& node,
                                const Strides& strides) {
  Composition composition =
      compose(jobs_[attempt.job].space, accesses_[access], node.recipe.space, strides);
  if (composition.outcome == Composition::Outcome::composed) return intern(composition.strides);
  attempt.outcome = Attempt::Outcome::cannot_compose;
  attempt.failure = std::move(composition);
  attempt.failed_node = &node;
  return unset;
}

std::uint32_t Scheduler::intern(const Strides& access) {
  const auto id = std::ranges::find(accesses_, access) - accesses_.begin();
  if (id == std::ssize(accesses_)) accesses_.push_back(access);
  return static_cast<std::uint32_t>(id);
}

}  // namespace trine::detail
