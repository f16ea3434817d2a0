#include "cuda/cudnn.hpp"

#include <algorithm>
#include <utility>

#include "backend/command_log.hpp"
#include "backend/settings.hpp"
#include "cuda/graphs.hpp"

namespace trine::detail::cuda {

namespace {

// Where the library is the faster, as measured on an H200.
bool suits_cudnn(const Convolution& job, const dnn::Problem& problem) {
  // A smaller job would not repay the library's planning and calling costs.
  constexpr std::int64_t least_products = std::int64_t{1} << 20U;
  const Shape& weight = job[Convolution::Part::weight].shape;
  const std::int64_t channels = weight[1];
  const std::int64_t filters = weight[0] / job.groups;
  const std::int64_t taps = weight[2] * weight[3];
  if (job[Convolution::Part::output].size() < least_products / (channels * taps)) return false;
  if (job.groups > 1 && channels == 1 && filters <= 4) return false;
  if (problem.allows_tensor_cores) return true;
  // The portable kernels take a launch for each phase of an input's gradient.
  const std::int64_t phases = job.slides[0].stride * job.slides[1].stride;
  if (job.unknown == Convolution::Part::input && phases > 4 && taps > 4) return true;
  if (std::min(channels, filters) < 16) return false;
  // Its only quick gradients that repeat their results are by Winograd's method and by FFT.
  return job.unknown == Convolution::Part::output || (phases == 1 && taps > 1);
}

// Its arrays are the job's three, and the workspace if there is one.
class RecordedConvolution final : public VendorCommand {
 public:
  RecordedConvolution(const Context& context, dnn::Library& library,
                      std::shared_ptr<const dnn::Plan> plan, Convolution job)
      : VendorCommand(context, 1), library_(library), plan_(std::move(plan)), job_(std::move(job)) {
    for (BufferView* view : {&job_.first, &job_.second, &job_.result}) view->storage.reset();
  }

  void enqueue(std::span<const Place> places, StreamHandle stream) override {
    Convolution job = job_;
    auto slot = slots.begin();
    for (BufferView* view : {&job.first, &job.second, &job.result}) rebind(*view, places[*slot++]);
    std::byte* workspace = nullptr;
    if (slot != slots.end()) {
      workspace = static_cast<std::byte*>(places[*slot].storage->handle()) + places[*slot].offset;
    }
    library_.run(*plan_, job, workspace, stream);
  }

 private:
  dnn::Library& library_;
  std::shared_ptr<const dnn::Plan> plan_;
  Convolution job_;
};

}  // namespace

bool Cudnn::try_convolve(const Convolution& job) {
  const std::optional<dnn::Problem> problem = dnn::Problem::of(job);
  if (!problem || !suits_cudnn(job, *problem)) return false;
  const Context::Current current(context_);
  dnn::Library* const opened = library_.get(dnn::vendor, context_);
  const std::shared_ptr<const dnn::Plan> plan =
      opened != nullptr ? opened->find(*problem) : nullptr;
  if (!plan) return false;
  std::shared_ptr<Storage> workspace;
  if (plan->workspace_bytes > 0) {
    workspace = backend_.allocator().allocate(static_cast<std::size_t>(plan->workspace_bytes));
  }
  const auto run = [&] {
    opened->run(*plan, job, workspace ? workspace->handle() : nullptr, context_.stream());
  };
  if (current_recorder == nullptr) {
    run();
  } else {
    std::vector<Recorder::Use> uses{
        {job.first.storage.get()}, {job.second.storage.get()}, {job.result.storage.get(), true}};
    if (workspace) uses.push_back({workspace.get(), true});
    current_recorder->add(
        backend_, std::make_unique<RecordedConvolution>(context_, *opened, plan, job), uses, run);
  }
  count(counters.launches);
  return true;
}

}  // namespace trine::detail::cuda
