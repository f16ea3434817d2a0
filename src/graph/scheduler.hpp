// Grouping the nodes of a survey into kernels.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/plan.hpp"
#include "graph/capacity.hpp"
#include "graph/index_map.hpp"
#include "graph/survey.hpp"

namespace trine::detail {

/// One launch, complete but for its arrays' storage.
struct Task {
  struct Array {
    Node* node = nullptr;  ///< Null for an iota.
    Cut cut = Cut::none;   ///< Set for an output.
    std::shared_ptr<Storage> result{};

    bool is_output() const { return cut != Cut::none; }
  };

  Backend* backend = nullptr;
  Plan plan;
  Launch launch;
  std::vector<Array> arrays;  ///< One for each of the launch's.
};

/// Sends one target into existing memory, with strides over its space.
struct Destination {
  const Node* node = nullptr;
  const BufferView* view = nullptr;
};

/// Takes the cut nodes in record order. Each joins a recent kernel that has work in common with it,
/// or else starts one, and the uncut nodes behind it are computed there too. A scheduler is reused,
/// so that a repeated evaluation allocates nothing.
class Scheduler {
 public:
  Survey& survey() { return survey_; }

  /// The tasks for the survey, in an order that can be run. They stay valid without the lock.
  std::span<Task> schedule(Destination destination = {});

  /// Whether the node is one map of stored arrays, as most are in a program that reads often.
  static bool stands_alone(const Node& node);
  /// The one task of such a node, with no survey. A destination with no strides is packed.
  std::span<Task> schedule_alone(Node& node, Destination destination);

 private:
  /// A kernel being formed. Its space has no axis of length 1.
  struct Job {
    Backend* backend = nullptr;
    Shape space;
    AxisSet reduced = 0;
    bool reduces = false;
    Usage usage;
    std::vector<std::uint32_t> computed;  ///< Instances.

    /// The row-major numbering of the points, or of the rows.
    Strides numbering(Level level) const;
    std::int64_t size(Level level) const;
  };

  /// A node or an iota, as one job sees it through one access: strides over the job's space, kept
  /// in accesses_.
  struct Instance {
    StepKind kind = StepKind::load;
    Level level = Level::element;
    std::uint32_t job = 0;
    Node* node = nullptr;
    std::uint32_t access = 0;
    std::int64_t offset = 0;
    std::uint32_t next = unset;  ///< Of the same node.
    std::array<std::uint32_t, max_arity> operands{};
    std::uint32_t gather_access = unset;  ///< To the array that a gather reads.
    std::uint32_t output_access = unset;  ///< Set if the job may store it.
    std::uint32_t step = unset;

    bool is_computed() const { return kind != StepKind::load && kind != StepKind::iota; }
  };

  /// One try at adding a cut node to a job.
  struct Attempt {
    enum class Outcome : std::uint8_t { fits, too_large, belongs_later, cannot_compose };

    std::uint32_t job;
    std::uint32_t first_new;  ///< Instances from here on are undone if it fails.
    Usage usage;
    Outcome outcome = Outcome::fits;
    bool shares_work = false;
    Composition failure{};
    Node* failed_node = nullptr;
  };

  // scheduler.cpp
  bool join_recent_job(Node& root);
  bool start_job(Node& root);
  Attempt try_adding(Node& root, std::uint32_t job_index, Level level, bool must_share);
  void expand(Attempt& attempt, std::uint32_t id);
  std::uint32_t resolve(Attempt& attempt, Instance wanted, bool is_root);
  std::uint32_t follow(Attempt& attempt, std::uint32_t access, Node& node, const Strides& strides);
  std::uint32_t intern(const Strides& access);

  // tasks.cpp
  void emit(Job& job, Task& task);
  void emit_instance(const Job& job, Task& task, Instance& instance);
  std::uint16_t emit_operand(const Job& job, Task& task, const Edge& edge, std::uint32_t id,
                             Level level);
  std::uint16_t add_array(const Job& job, Task& task, Task::Array array, std::uint32_t access,
                          std::int64_t offset);

  Survey survey_;
  Destination destination_;
  std::vector<Job> jobs_;  ///< The first job_count_ are in use; the rest keep their capacity.
  std::uint32_t job_count_ = 0;
  std::vector<Instance> instances_;
  std::vector<Strides> accesses_;
  std::vector<Task> tasks_;
};

}  // namespace trine::detail
