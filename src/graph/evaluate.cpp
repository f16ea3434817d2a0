#include "graph/evaluate.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

// Guarded by the graph's lock, and never destroyed.
std::vector<std::unique_ptr<Scheduler>>& spare_schedulers() {
  static auto* const spares = new std::vector<std::unique_ptr<Scheduler>>;
  return *spares;
}

// The use of a scheduler for some targets, which it keeps alive.
class Evaluation {
 public:
  Evaluation(Graph& graph, std::span<Node* const> targets) : graph_(graph), targets_(targets) {
    auto& spares = spare_schedulers();
    if (spares.empty()) {
      spares.reserve(spares.capacity() + 1);  // So that the destructor need not allocate.
      scheduler_ = std::make_unique<Scheduler>();
    } else {
      scheduler_ = std::move(spares.back());
      spares.pop_back();
    }
    for (Node* target : targets_) Graph::pin(*target);
  }
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation() {
    graph_.lock();
    for (Node* target : targets_) graph_.unpin(*target);
    spare_schedulers().push_back(std::move(scheduler_));
    graph_.announce_progress();
  }

  Survey& survey(std::span<Node* const> targets) {
    while (!scheduler_->survey().collect(targets)) graph_.wait();
    return scheduler_->survey();
  }
  std::span<Task> schedule(Destination destination = {}) {
    return scheduler_->schedule(destination);
  }
  void run(std::span<Node* const> targets, Destination destination);

 private:
  void launch(Task& task, Destination destination);
  void release(Task& task) noexcept;

  Graph& graph_;
  std::span<Node* const> targets_;
  std::unique_ptr<Scheduler> scheduler_;
};

void Evaluation::run(std::span<Node* const> targets, Destination destination) {
  std::span<Task> tasks;
  if (targets.size() == 1 && targets[0]->is_pending() && Scheduler::stands_alone(*targets[0])) {
    tasks = scheduler_->schedule_alone(*targets[0], destination);
  } else {
    const Survey& found = survey(targets);
    tasks = schedule(destination);
    for (Node* node : found.pending()) node->has_run = true;
  }
  for (const Task& task : tasks) {
    for (const Task::Array& array : task.arrays) {
      if (array.node == nullptr) continue;
      Graph::pin(*array.node);
      if (array.is_output()) array.node->is_running = true;
    }
  }
  try {
    // Each task lets go of its inputs as it ends, so temporaries are freed early.
    for (; !tasks.empty(); tasks = tasks.subspan(1)) {
      launch(tasks[0], destination);
      release(tasks[0]);
    }
  } catch (...) {
    graph_.lock();
    for (Task& task : tasks) release(task);
    throw;
  }
}

void Evaluation::launch(Task& task, Destination destination) {
  std::vector<ArrayArgument>& arguments = task.launch.arrays;
  for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
    const Task::Array& array = task.arrays[slot];
    if (array.node != nullptr && !array.is_output()) {
      arguments[slot].storage = storage_of(*array.node).get();
    }
  }
  graph_.unlock();
  for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
    Task::Array& array = task.arrays[slot];
    if (!array.is_output()) continue;
    if (array.node == destination.node) {
      arguments[slot].storage = destination.view->storage.get();
    } else {
      array.result =
          task.backend->allocator().allocate(static_cast<std::size_t>(array.node->bytes()));
      arguments[slot].storage = array.result.get();
    }
  }
  task.backend->run(task.plan, task.launch);
  graph_.lock();
  for (Task::Array& array : task.arrays) {
    if (array.result != nullptr) graph_.store(*array.node, std::move(array.result));
  }
}

void Evaluation::release(Task& task) noexcept {
  for (Task::Array& array : task.arrays) {
    if (array.node == nullptr) continue;
    if (array.is_output()) array.node->is_running = false;
    array.result.reset();
    graph_.unpin(*array.node);
  }
  graph_.announce_progress();
}

std::string summarise(const Task& task) {
  const Launch& launch = task.launch;
  std::string text = text_of(" on ", task.backend->device(), ": ", launch.rows());
  text += task.plan.reduces() ? text_of(" x ", launch.row_length(), " elements, reduced by row\n")
                              : " elements\n";
  for (std::size_t slot = 0; slot < task.arrays.size(); ++slot) {
    const Task::Array& array = task.arrays[slot];
    if (!array.is_output()) continue;
    text +=
        text_of("array ", slot, " (", format_bytes(static_cast<std::size_t>(array.node->bytes())),
                ") is stored because ", describe(array.cut), '\n');
  }
  return text + to_string(task.plan);
}

}  // namespace

void evaluate(Graph& graph, std::span<Node* const> targets, Destination destination) {
  if (std::ranges::none_of(targets, &Node::is_pending)) return;
  Evaluation(graph, targets).run(targets, destination);
}

void evaluate_unless_wide(Graph& graph, std::span<Node* const> targets) {
  Evaluation evaluation(graph, targets);
  Survey& survey = evaluation.survey(targets);
  std::vector<Node*> narrow;
  std::vector<Node*> passed_over;
  for (Node* target : targets) {
    if (target->is_pending()) (survey[*target].is_wide() ? passed_over : narrow).push_back(target);
  }
  // A wide node is a few maps deep, but any amount of work may lie behind a reduction.
  while (!passed_over.empty()) {
    const Node& node = *passed_over.back();
    passed_over.pop_back();
    for (const Edge& edge : node.recipe.inputs()) {
      if (edge.node == nullptr || !edge.node->is_pending()) continue;
      if (std::exchange(survey[*edge.node].cut, Cut::requested) == Cut::requested) continue;
      (edge.node->recipe.kind == StepKind::reduce ? narrow : passed_over).push_back(edge.node);
    }
  }
  evaluation.run(narrow, {});
}

const std::shared_ptr<Storage>& storage_of(const Node& node) {
  if (node.storage->borrowed() && node.storage->handle() == nullptr) {
    fail<MemoryError>("eval",
                      "this tensor needs borrowed memory, and there was no room to copy "
                      "that when the loan ended");
  }
  return node.storage;
}

std::string describe_evaluation(Graph& graph, std::span<Node* const> targets) {
  Evaluation evaluation(graph, targets);
  evaluation.survey(targets);
  const std::span<Task> tasks = evaluation.schedule();
  if (tasks.empty()) return "nothing to run: already evaluated\n";
  std::vector<std::string> summaries;
  for (const Task& task : tasks) summaries.push_back(summarise(task));
  graph.unlock();
  std::string text;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task& task = tasks[index];
    text += text_of(index > 0 ? "\n" : "", "kernel ", index + 1, " of ", tasks.size(),
                    summaries[index], "source:\n", task.backend->source(task.plan, task.launch));
  }
  return text;
}

}  // namespace trine::detail
