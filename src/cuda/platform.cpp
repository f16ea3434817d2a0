#include "cuda/platform.hpp"

#include "backend/settings.hpp"
#include "backend/shared_stream.hpp"
#include "cuda/cublaslt.hpp"
#include "cuda/cudnn.hpp"
#include "cuda/cufft.hpp"
#include "cuda/cusolver.hpp"
#include "cuda/cusparse.hpp"
#include "cuda/driver.hpp"
#include "cuda/graphs.hpp"
#include "cuda/nccl.hpp"
#include "cuda/printer.hpp"
#include "gpu/gpu_backend.hpp"

namespace trine::detail::cuda {

namespace {

// A GPU back end whose routines try the vendor's libraries first.
class CudaBackend final : public gpu::GpuBackend, public SharedStream, public Fabric {
 public:
  CudaBackend(Device device, const Context& context)
      : GpuBackend(device, open_driver(context), dialect()),
        context_(context),
        cublaslt_(context, *this),
        cufft_(context, *this),
        cudnn_(context, *this) {
    routines().convolve = [this, portable = routines().convolve](const Convolution& job) {
      if (!settings().vendor_routines || !cudnn_.try_convolve(job)) portable(job);
    };
    routines().fft = [this, portable = routines().fft](const Fft& job) {
      // The library is slow to plan each new shape, and a small job takes as long as its launches.
      const bool is_large = std::max(job.in.size(), job.out.size()) >= 8192;
      if (!settings().vendor_routines || !is_large || !cufft_.try_transform(job)) portable(job);
    };
    routines().matmul = [this, portable = routines().matmul](const Matmul& product) {
      if (!settings().vendor_routines || !cublaslt_.try_matmul(product)) portable(product);
    };
    routines().linear = [this, portable = routines().linear](const Linear& job) {
      if (!settings().vendor_routines || !cublaslt_.try_linear(job)) portable(job);
    };
    add_cusolver(context, *this);
    add_cusparse(context, *this);
  }

  std::unique_ptr<Replay> prepare_replay(Commands&& commands) override {
    return make_graph_replay(context_, static_cast<Driver&>(driver()), std::move(commands));
  }

  void* stream() const override { return context_.stream(); }

  void order(void* awaited, void* waiting) override {
    if (awaited == waiting) return;
    constexpr const char* action = "ordering two streams";
    const Context::Current current(context_);
    EventHandle event = nullptr;
    check(api().event_create(&event, event_disable_timing), action);
    Result result = api().event_record(event, static_cast<StreamHandle>(awaited));
    if (result == success)
      result = api().stream_wait_event(static_cast<StreamHandle>(waiting), event, 0);
    api().event_destroy(event);  // The driver keeps it until it has served.
    check(result, action);
  }

  void drain() noexcept override {
    const Context::Current current(context_);
    const std::lock_guard lock(stream_capture_mutex());
    api().context_synchronize();  // If this fails, so does the next call that can report it.
  }

  Identity identity() const override { return context_.uuid(); }
  Ticket new_ticket() override { return new_nccl_ticket(context_); }
  std::unique_ptr<DeviceGroup> join(const Ticket& ticket, int rank, int size) override {
    return join_nccl_group(context_, *this, ticket, rank, size);
  }

 private:
  Context context_;
  CublasLt cublaslt_;
  Cufft cufft_;
  Cudnn cudnn_;
};

std::unique_ptr<Backend> open(Device device) {
  return std::make_unique<CudaBackend>(device, Context(device.index()));
}

}  // namespace

Platform platform() { return {"cuda", device_count, open}; }

}  // namespace trine::detail::cuda
