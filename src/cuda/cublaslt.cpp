#include "cuda/cublaslt.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "backend/command_log.hpp"
#include "backend/settings.hpp"
#include "cuda/cublaslt_problem.hpp"
#include "cuda/graphs.hpp"
#include "cuda/toolkit.hpp"

namespace trine::detail::cuda {

namespace {

// What NVIDIA recommends for Hopper and later. Only what the chosen algorithm needs is allocated.
constexpr std::uint64_t workspace_limit = std::uint64_t{32} << 20U;
constexpr std::size_t max_cached_calls = 1024;

constexpr Vendor cublaslt{"cuBLASLt", "matmul", lt::allocation_failed};

using Owned = std::unique_ptr<lt::OpaqueDescriptor, lt::Api::Destroy*>;

// A problem in the library's terms.
struct Call {
  Owned operation;
  std::array<Owned, 3> layouts;
  std::optional<lt::Heuristic> choice{};  // Unset if the library has no algorithm for it.
  Constant one{};
  /// Held from when the operation is given an epilogue's addresses until it is queued.
  mutable std::mutex mutex{};
};

// In the order of a recorded call's arrays. Only the last is written.
template <class Product>
auto views_of(Product& product) {
  return std::array{&product.a,    &product.b,        &product.scale,
                    &product.bias, &product.residual, &product.out};
}

// One for each entry of the batch axes but the last.
std::int64_t calls_for(const Matmul& product) {
  std::int64_t calls = 1;
  for (std::size_t axis = 0; axis + 3 < product.out.shape.size(); ++axis) {
    calls *= product.out.shape[axis];
  }
  return calls;
}

}  // namespace

// Its functions need the context to be current.
class CublasLt::Library {
 public:
  explicit Library(const Context& context)
      : api_(open_toolkit_library("cublasLt", context.newest_usable_toolkit())) {
    cublaslt.start(context, [&] { return api_.create(&handle_); }, api_.status_string);
  }

  std::shared_ptr<const Call> find(const Problem& problem, const Linear& first_use) {
    const std::lock_guard lock(mutex_);
    if (const auto found = calls_.find(problem); found != calls_.end()) return found->second;
    std::shared_ptr<Call> call(
        new Call{operation(problem), {layout(problem, 0), layout(problem, 1), layout(problem, 2)}});
    call->one = make_constant("matmul", 1, wide_dtype(first_use.out.dtype));
    bind_epilogue(*call, first_use);
    call->choice = choose(problem, *call);
    if (calls_.size() >= max_cached_calls) calls_.clear();
    return calls_[problem] = call;
  }

  // Calls the library once for each entry of the batch axes from `axis` to the last but one.
  void run(const Call& call, const gpu::Product& product, std::size_t axis, void* workspace,
           StreamHandle stream) const {
    if (axis + 3 < product.out.shape.size()) {
      for (std::int64_t entry = 0; entry < product.out.shape[axis]; ++entry) {
        run(call, gpu::sliced(product, axis, entry, entry + 1), axis + 1, workspace, stream);
      }
      return;
    }
    const Constant zero;
    const bool adds = product.residual.storage != nullptr;
    const auto& [b, a, out] = call.layouts;
    const std::lock_guard lock(call.mutex);
    bind_epilogue(call, product);
    check(api_.matmul(handle_, call.operation.get(), call.one.bytes.data(), product.b.address(),
                      b.get(), product.a.address(), a.get(), (adds ? call.one : zero).bytes.data(),
                      (adds ? product.residual : product.out).address(), out.get(),
                      product.out.address(), out.get(), &call.choice->algorithm, workspace,
                      call.choice->workspace_bytes, stream));
  }

 private:
  void check(lt::Status status) const { cublaslt.check(status, api_.status_string); }

  template <class T>
  void set(lt::Api::Set* setter, lt::Object object, int attribute, T value) const {
    check(setter(object, attribute, &value, sizeof(value)));
  }

  void bind_epilogue(const Call& call, const Linear& job) const {
    lt::Object operation = call.operation.get();
    if (job.scale.storage)
      set(api_.set_operation, operation, lt::scale_pointer, job.scale.address());
    if (job.bias.storage) set(api_.set_operation, operation, lt::bias_pointer, job.bias.address());
  }

  Owned operation(const Problem& problem) const {
    lt::Object object = nullptr;
    check(api_.create_operation(&object, problem.compute,
                                *data_type(wide_dtype(problem.matrices[2].dtype))));
    Owned owned(object, api_.destroy_operation);
    set(api_.set_operation, object, lt::transpose_a, problem.matrices[0].needs_transpose);
    set(api_.set_operation, object, lt::transpose_b, problem.matrices[1].needs_transpose);
    set(api_.set_operation, object, lt::epilogue, problem.epilogue);
    return owned;
  }

  Owned layout(const Problem& problem, std::size_t which) const {
    const Matrices& stack = problem.matrices[which];
    lt::Object object = nullptr;
    check(api_.create_layout(&object, *data_type(stack.dtype),
                             static_cast<std::uint64_t>(stack.rows),
                             static_cast<std::uint64_t>(stack.columns), stack.leading));
    Owned owned(object, api_.destroy_layout);
    set(api_.set_layout, object, lt::batch_count, static_cast<std::int32_t>(problem.batches));
    set(api_.set_layout, object, lt::batch_stride, stack.batch_stride);
    return owned;
  }

  // The heuristic's first choice, never a timed one, so that results repeat.
  std::optional<lt::Heuristic> choose(const Problem& problem, const Call& call) const {
    lt::Object preference = nullptr;
    check(api_.create_preference(&preference));
    const Owned owned(preference, api_.destroy_preference);
    set(api_.set_preference, preference, lt::max_workspace_bytes, workspace_limit);
    // The other schemes round partial sums to the result's dtype.
    set(api_.set_preference, preference, lt::reduction_schemes, lt::reduce_in_compute_type);
    for (std::size_t i = 0; i < lt::alignments.size(); ++i) {
      set(api_.set_preference, preference, lt::alignments[i],
          problem.matrices[std::min<std::size_t>(i, 2)].alignment);
    }
    const auto& [b, a, out] = call.layouts;
    lt::Heuristic best{};
    int found = 0;
    const lt::Status status = api_.heuristic(handle_, call.operation.get(), b.get(), a.get(),
                                             out.get(), out.get(), preference, 1, &best, &found);
    return status == success && found > 0 ? std::optional(best) : std::nullopt;
  }

  lt::Api api_;
  lt::Object handle_ = nullptr;  // Kept until the process ends, as the context is.
  std::mutex mutex_;
  std::map<Problem, std::shared_ptr<const Call>> calls_;
};

// Its arrays are those of views_of that it has, and the workspace if there is one.
class CublasLt::RecordedProduct final : public VendorCommand {
 public:
  RecordedProduct(const Context& context, const Library& library, std::shared_ptr<const Call> call,
                  gpu::Product product)
      : VendorCommand(context, calls_for(product)),
        library_(library),
        call_(std::move(call)),
        product_(std::move(product)) {
    for (BufferView* view : views_of(product_)) {
      is_used_.push_back(std::exchange(view->storage, nullptr) != nullptr);
    }
  }

  void enqueue(std::span<const Place> places, StreamHandle stream) override {
    gpu::Product product = product_;
    auto slot = slots.begin();
    for (std::size_t i = 0; i < is_used_.size(); ++i) {
      if (is_used_[i]) rebind(*views_of(product)[i], places[*slot++]);
    }
    void* workspace = slot != slots.end() ? places[*slot].storage->handle() : nullptr;
    library_.run(*call_, product, 0, workspace, stream);
  }

 private:
  const Library& library_;
  std::shared_ptr<const Call> call_;
  gpu::Product product_;
  std::vector<bool> is_used_;
};

CublasLt::CublasLt(const Context& context, Backend& backend)
    : context_(context), backend_(backend) {}

CublasLt::~CublasLt() = default;

// Null if the library is missing.
CublasLt::Library* CublasLt::library() { return library_.get(cublaslt, context_); }

bool CublasLt::is_present() { return library() != nullptr; }

bool CublasLt::try_as_it_is(const gpu::Product& product) {
  if (!has_library_epilogue(product)) return false;
  const Problem problem(product);
  if (!problem.is_in_range()) return false;
  const Context::Current current(context_);
  Library* const opened = library();
  if (opened == nullptr) return false;
  const std::shared_ptr<const Call> call = opened->find(problem, product);
  if (!call->choice) return false;
  std::shared_ptr<Storage> workspace;
  if (call->choice->workspace_bytes > 0) {
    workspace = backend_.allocator().allocate(call->choice->workspace_bytes);
  }
  const auto run = [&] {
    opened->run(*call, product, 0, workspace ? workspace->handle() : nullptr, context_.stream());
  };
  if (current_recorder == nullptr) {
    run();
  } else {
    std::vector<Recorder::Use> uses;
    for (const BufferView* view : views_of(product)) {
      if (view->storage) uses.push_back({view->storage.get(), view == &product.out});
    }
    if (workspace) uses.push_back({workspace.get(), true});
    current_recorder->add(
        backend_, std::make_unique<RecordedProduct>(context_, *opened, call, product), uses, run);
  }
  count(counters.launches, calls_for(product));
  return true;
}

}  // namespace trine::detail::cuda
