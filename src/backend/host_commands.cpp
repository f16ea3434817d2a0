#include "backend/host_commands.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "backend/attention.hpp"
#include "backend/command_log.hpp"
#include "backend/convolution.hpp"
#include "backend/engines.hpp"
#include "backend/fft.hpp"
#include "backend/linalg.hpp"
#include "backend/products.hpp"
#include "backend/registry.hpp"
#include "backend/sparse.hpp"
#include "backend/sparse_solving.hpp"
#include "backend/statistics.hpp"

namespace trine::detail {

namespace {

class PlanCommand final : public Command {
 public:
  PlanCommand(std::shared_ptr<Kernel> kernel, Launch launch)
      : kernel_(std::move(kernel)), launch_(std::move(launch)) {}

  void run(std::span<const Place> places) override {
    auto slot = slots.begin();
    for (ArrayArgument& array : launch_.arrays) {
      if (array.storage != nullptr) array.storage = places[*slot++].storage;
    }
    kernel_->run(launch_);
  }

 private:
  std::shared_ptr<Kernel> kernel_;
  Launch launch_;
};

// One of the views that a routine is given.
template <class Job>
struct JobView {
  BufferView Job::* member;
  bool writes = false;
};

template <class Job>
class RoutineCommand final : public Command {
 public:
  using Routine = std::function<void(const Job&)>;

  static void record(Backend& backend, const Routine& routine, const Job& job,
                     std::span<const JobView<Job>> views) {
    auto command = std::make_unique<RoutineCommand>();
    command->routine_ = routine;
    command->job_ = job;
    std::vector<Recorder::Use> uses;
    for (const auto& [member, writes] : views) {
      if ((job.*member).storage == nullptr) continue;
      uses.push_back({(job.*member).storage.get(), writes});
      command->members_.push_back(member);
      (command->job_.*member).storage.reset();
    }
    current_recorder->add(backend, std::move(command), uses, [&] { routine(job); });
  }

  void run(std::span<const Place> places) override {
    for (std::size_t i = 0; i < slots.size(); ++i) rebind(job_.*members_[i], places[slots[i]]);
    routine_(job_);
  }

 private:
  Routine routine_;
  Job job_;
  std::vector<BufferView Job::*> members_;
};

template <class Job>
void make_recordable(Backend& backend, std::function<void(const Job&)>& entry,
                     std::vector<JobView<Job>> views) {
  entry = [&backend, routine = entry, views = std::move(views)](const Job& job) {
    if (current_recorder == nullptr) return routine(job);
    RoutineCommand<Job>::record(backend, routine, job, views);
  };
}

void make_attention_recordable(Backend& backend) {
  Routines& all = backend.routines();
  make_recordable(backend, all.banded_attention,
                  {{&BandedAttention::query},
                   {&BandedAttention::key},
                   {&BandedAttention::value},
                   {&BandedAttention::mask},
                   {&BandedAttention::out, true}});
  make_recordable(backend, all.attention_gradients,
                  {{&BandedAttention::query},
                   {&BandedAttention::key},
                   {&BandedAttention::value},
                   {&BandedAttention::mask},
                   {&BandedAttention::out},
                   {&AttentionGradients::of_query, true},
                   {&AttentionGradients::of_key, true},
                   {&AttentionGradients::of_value, true}});
}

void make_linalg_recordable(Backend& backend) {
  Routines& all = backend.routines();
  make_recordable(backend, all.lu_factor,
                  {{&LuFactor::in},
                   {&LuFactor::lu, true},
                   {&LuFactor::pivots, true},
                   {&LuFactor::status, true}});
  make_recordable(backend, all.permute_by_pivots,
                  {{&PermuteByPivots::pivots}, {&PermuteByPivots::permutation, true}});
  make_recordable(backend, all.solve,
                  {{&Solve::a}, {&Solve::b}, {&Solve::x, true}, {&Solve::status, true}});
  make_recordable(backend, all.cholesky,
                  {{&Cholesky::in}, {&Cholesky::factor, true}, {&Cholesky::status, true}});
  make_recordable(backend, all.triangular_solve,
                  {{&TriangularSolve::a}, {&TriangularSolve::b}, {&TriangularSolve::x, true}});
  make_recordable(backend, all.qr, {{&Qr::in}, {&Qr::q, true}, {&Qr::r, true}});
  make_recordable(
      backend, all.svd,
      {{&Svd::in}, {&Svd::u, true}, {&Svd::values, true}, {&Svd::vh, true}, {&Svd::status, true}});
  make_recordable(
      backend, all.eigh,
      {{&Eigh::in}, {&Eigh::values, true}, {&Eigh::vectors, true}, {&Eigh::status, true}});
  make_recordable(backend, all.check_status, {{&CheckStatus::status}});
}

// A product of two sparse matrices and an unordered solve have no row, as no capture may call them.
void make_sparse_recordable(Backend& backend) {
  Routines& all = backend.routines();
  make_recordable(backend, all.sparse_matmul,
                  {{&SparseMatmul::starts},
                   {&SparseMatmul::indices},
                   {&SparseMatmul::values},
                   {&SparseMatmul::dense},
                   {&SparseMatmul::out, true}});
  make_recordable(backend, all.sparse_triangular_solve,
                  {{&SparseTriangularSolve::starts},
                   {&SparseTriangularSolve::columns},
                   {&SparseTriangularSolve::values},
                   {&SparseTriangularSolve::b},
                   {&SparseTriangularSolve::x, true},
                   {&SparseTriangularSolve::level_starts}});
  make_recordable(backend, all.locate_entries,
                  {{&LocateEntries::starts},
                   {&LocateEntries::indices},
                   {&LocateEntries::rows},
                   {&LocateEntries::columns},
                   {&LocateEntries::positions, true}});
  make_recordable(backend, all.compress_entries,
                  {{&CompressEntries::keys},
                   {&CompressEntries::starts, true},
                   {&CompressEntries::order, true}});
}

class HostReplay final : public Replay {
 public:
  explicit HostReplay(Commands commands) : commands_(std::move(commands)) {}

  void run(std::span<const Place> places) override {
    if (std::ranges::any_of(places, &Place::offset)) places = without_offsets(places);
    for (const std::unique_ptr<Command>& command : commands_) command->run(places);
  }

 private:
  // To the CPU's kernels, any part of a block is as good as a foreign block.
  std::span<const Place> without_offsets(std::span<const Place> places) {
    shifted_.assign(places.begin(), places.end());
    parts_.resize(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto [whole, offset] = places[i];
      if (offset == 0) continue;
      shifted_[i] = {&parts_[i].emplace(static_cast<std::byte*>(whole->handle()) + offset,
                                        whole->bytes() - offset)};
    }
    return shifted_;
  }

  Commands commands_;
  std::vector<Place> shifted_;
  std::deque<std::optional<Storage>> parts_;
};

}  // namespace

void record_plan(Backend& backend, const std::shared_ptr<Kernel>& kernel, const Launch& launch) {
  std::vector<Recorder::Use> uses;
  uses.reserve(launch.arrays.size());
  for (const ArrayArgument& array : launch.arrays) uses.push_back({array.storage});
  for (const Step& step : kernel->plan().steps) {
    if (step.kind == StepKind::store) uses[step.slot].writes = true;
  }
  std::erase_if(uses, [](const Recorder::Use& use) { return use.storage == nullptr; });
  current_recorder->add(backend, std::make_unique<PlanCommand>(kernel, launch), uses,
                        [&] { kernel->run(launch); });
}

void make_routines_recordable(Backend& backend) {
  // Two have no row: compact, which no capture may call, and attention, which the CPU lacks.
  static_assert(sizeof(Routines) == 32 * sizeof(std::function<void()>),
                "list the new routine's views below, or a replay will leave it out");
  Routines& all = backend.routines();
  make_recordable(backend, all.matmul, {{&Matmul::a}, {&Matmul::b}, {&Matmul::out, true}});
  make_recordable(backend, all.linear,
                  {{&Linear::a},
                   {&Linear::b},
                   {&Linear::scale},
                   {&Linear::bias},
                   {&Linear::residual},
                   {&Linear::out, true}});
  make_recordable(backend, all.semiring_matmul, {{&Matmul::a}, {&Matmul::b}, {&Matmul::out, true}});
  make_recordable(backend, all.scan, {{&Scan::in}, {&Scan::out, true}});
  make_recordable(backend, all.fft, {{&Fft::in}, {&Fft::out, true}});
  make_recordable(backend, all.engine_bits, {{&EngineBits::state}, {&EngineBits::out, true}});
  make_recordable(backend, all.convolve,
                  {{&Convolution::first}, {&Convolution::second}, {&Convolution::result, true}});
  make_recordable(backend, all.sort,
                  {{&Sort::in}, {&Sort::values, true}, {&Sort::positions, true}});
  make_recordable(backend, all.select_top,
                  {{&SelectTop::in}, {&SelectTop::values, true}, {&SelectTop::positions, true}});
  make_recordable(backend, all.select_ranks,
                  {{&SelectRanks::in}, {&SelectRanks::ranks}, {&SelectRanks::out, true}});
  make_recordable(backend, all.histogram,
                  {{&Histogram::in},
                   {&Histogram::edges},
                   {&Histogram::counts, true},
                   {&Histogram::positions, true}});
  make_recordable(backend, all.distances,
                  {{&Distances::a}, {&Distances::b}, {&Distances::out, true}});
  make_recordable(backend, all.scatter,
                  {{&Scatter::target, true}, {&Scatter::positions}, {&Scatter::values}});
  make_attention_recordable(backend);
  make_linalg_recordable(backend);
  make_sparse_recordable(backend);
}

void inspect(const BufferView& view, const std::function<void(const BufferView&)>& check) {
  if (current_recorder == nullptr) return check(view);
  struct Inspection {
    BufferView view;
  };
  const JobView<Inspection> only{&Inspection::view};
  RoutineCommand<Inspection>::record(backend_of(Device()),
                                     [check](const Inspection& job) { check(job.view); }, {view},
                                     {&only, 1});
}

std::unique_ptr<Replay> make_host_replay(Commands commands) {
  return std::make_unique<HostReplay>(std::move(commands));
}

}  // namespace trine::detail
