#include "graph/tracer.hpp"

#include "backend/recorder.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

std::atomic<std::uint64_t> next_level_id{1};
thread_local std::uint64_t lowest_visible_level = 0;

}  // namespace

const std::shared_ptr<TraceLevel>& TraceLevel::ambient() {
  return lasting([] { return std::make_shared<TraceLevel>(); });
}

std::shared_ptr<TraceLevel> TraceLevel::open(bool is_forward) {
  auto level = std::make_shared<TraceLevel>();
  level->id = next_level_id.fetch_add(1, std::memory_order_relaxed);
  level->is_forward = is_forward;
  return level;
}

std::uint64_t TraceLevel::next_id() { return next_level_id.load(std::memory_order_relaxed); }

bool TraceLevel::is_active() const {
  return id >= lowest_visible_level && is_open.load(std::memory_order_relaxed);
}

std::uint64_t hide_levels_under(std::uint64_t id) {
  return std::exchange(lowest_visible_level, id);
}

Tracer* TracerRef::retain(Tracer* tracer) noexcept {
  if (tracer != nullptr) tracer->references.fetch_add(1, std::memory_order_relaxed);
  return tracer;
}

void TracerRef::release(Tracer* tracer) noexcept {
  if (tracer != nullptr && tracer->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete tracer;
  }
}

std::uint64_t present_capture() { return current_recorder != nullptr ? captures_begun : 0; }

void add_tracer(Tensor& x, std::shared_ptr<TraceLevel> level, Source source, Tensor tangent) {
  auto tracer = std::make_unique<Tracer>();
  tracer->level = std::move(level);
  tracer->older = TracerRef::take(x);
  tracer->capture = present_capture();
  tracer->source = std::move(source);
  tracer->tangent = std::move(tangent);
  TensorAccess::exchange_tracer(x, tracer.release());
}

const Tracer* tracer_at(const Tensor& x, const TraceLevel& level) {
  const Tracer* tracer = TensorAccess::tracer(x);
  while (tracer != nullptr && tracer->level.get() != &level) tracer = tracer->older.get();
  return tracer;
}

bool is_differentiated(const Tensor& x) {
  const Tracer* tracer = TensorAccess::tracer(x);
  while (tracer != nullptr && !tracer->level->is_active()) tracer = tracer->older.get();
  return tracer != nullptr;
}

bool is_traced_from_outside_capture(const Tensor& x) {
  for (const Tracer* tracer = TensorAccess::tracer(x); tracer != nullptr;
       tracer = tracer->older.get()) {
    if (tracer->level->is_active() && tracer->capture != present_capture()) return true;
  }
  return false;
}

void fail_for_lack_of_derivative(std::string_view function) {
  fail<GradientError>(function, "has no derivative; pass it detach(x) to treat x as a constant, ",
                      "or give it one with custom_vjp");
}

}  // namespace trine::detail
