#include "cuda/cublaslt.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "backend/command_log.hpp"
#include "backend/settings.hpp"
#include "core/text.hpp"
#include "cuda/cublaslt_api.hpp"
#include "cuda/graphs.hpp"
#include "cuda/toolkit.hpp"
#include "gpu/routines/matmul_shape.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

namespace {

// What NVIDIA recommends for Hopper and later. Only what the chosen algorithm needs is allocated.
constexpr std::uint64_t workspace_limit = std::uint64_t{32} << 20U;
constexpr std::size_t max_cached_calls = 1024;
// Past the first batch axis it takes a call for each entry, which must be worth a launch.
constexpr std::int64_t min_products_per_call = 1 << 26U;

std::optional<lt::DataType> data_type(DType dtype) {
  switch (dtype) {
    case float16: return lt::r16f;
    case bfloat16: return lt::r16bf;
    case float32: return lt::r32f;
    case float64: return lt::r64f;
    case complex64: return lt::c32f;
    case complex128: return lt::c64f;
    default: return std::nullopt;
  }
}

// A stack of matrices as the library sees it: column-major, so a row-major view is its transpose.
struct Matrices {
  explicit Matrices(const BufferView& view) {
    const std::size_t row_axis = view.shape.size() - 2;
    const bool is_row_major =
        view.strides.back() == 1 && view.strides[row_axis] >= view.shape.back();
    const std::size_t slow_axis = is_row_major ? row_axis : row_axis + 1;
    needs_transpose = is_row_major ? 0 : 1;
    rows = view.shape[is_row_major ? row_axis + 1 : row_axis];
    columns = view.shape[slow_axis];
    leading = view.strides[slow_axis];
    batch_stride = row_axis > 0 ? view.strides[row_axis - 1] : 0;
    // Blocks start at multiples of 256 bytes. This holds for the matrices of every call.
    auto starts = static_cast<std::uint64_t>(view.offset);
    for (std::size_t axis = 0; axis < row_axis; ++axis) {
      starts |= static_cast<std::uint64_t>(view.strides[axis]);
    }
    starts = starts * itemsize(view.dtype) | 256U;
    alignment = static_cast<std::uint32_t>(starts & (~starts + 1));
  }
  friend auto operator<=>(const Matrices&, const Matrices&) = default;

  std::int32_t needs_transpose;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  std::int64_t batch_stride;
  std::uint32_t alignment;
};

// The library computes the transpose of the result, from b and a in that order.
struct Problem {
  explicit Problem(const Matmul& product)
      : dtype(product.out.dtype),
        allows_tf32(real_dtype(dtype) == float32 && settings().tf32),
        matrices{Matrices(product.b), Matrices(product.a), Matrices(product.out)} {
    const Shape& shape = product.out.shape;
    if (shape.size() > 2) batches = shape[shape.size() - 3];
  }
  friend auto operator<=>(const Problem&, const Problem&) = default;

  bool is_in_range() const {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    return batches <= most && std::ranges::all_of(matrices, [](const Matrices& stack) {
             return stack.leading <= most && stack.columns <= most && stack.batch_stride >= 0;
           });
  }

  DType dtype;
  bool allows_tf32;
  std::array<Matrices, 3> matrices;
  std::int64_t batches = 1;
};

// The library's tiles are wasted on narrow results, unless tensor cores make up for that.
bool is_worthwhile(const Problem& problem, const gpu::MatmulShape& shape) {
  if (shape.is_tiny() || shape.is_slight()) return false;
  if (problem.dtype == float32 && !problem.allows_tf32 && shape.narrowest() <= 32) return false;
  const std::int64_t results_per_call = problem.batches * shape.rows * shape.columns;
  return shape.batch_axes <= 1 || results_per_call >= min_products_per_call / shape.depth;
}

using Owned = std::unique_ptr<lt::OpaqueObject, lt::Api::Destroy*>;

// A problem in the library's terms.
struct Call {
  Owned operation;
  std::array<Owned, 3> layouts;
  std::optional<lt::Heuristic> choice{};  // Unset if the library has no algorithm for it.
};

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
  explicit Library(int newest) : api_(open_toolkit_library("cublasLt", newest)) {
    check(api_.create(&handle_));
  }

  std::shared_ptr<const Call> find(const Problem& problem) {
    const std::lock_guard lock(mutex_);
    if (const auto found = calls_.find(problem); found != calls_.end()) return found->second;
    auto call = std::make_shared<Call>(
        Call{operation(problem), {layout(problem, 0), layout(problem, 1), layout(problem, 2)}});
    call->choice = choose(problem, *call);
    if (calls_.size() >= max_cached_calls) calls_.clear();
    return calls_[problem] = call;
  }

  // Calls the library once for each entry of the batch axes from `axis` to the last but one.
  void run(const Call& call, const Matmul& product, std::size_t axis, void* workspace,
           StreamHandle stream) const {
    if (axis + 3 < product.out.shape.size()) {
      for (std::int64_t entry = 0; entry < product.out.shape[axis]; ++entry) {
        run(call, gpu::sliced(product, axis, entry, entry + 1), axis + 1, workspace, stream);
      }
      return;
    }
    const Constant one = make_constant("matmul", 1, product.out.dtype);
    const Constant zero;
    const auto& [b, a, out] = call.layouts;
    check(api_.matmul(handle_, call.operation.get(), one.bytes.data(), product.b.address(), b.get(),
                      product.a.address(), a.get(), zero.bytes.data(), product.out.address(),
                      out.get(), product.out.address(), out.get(), &call.choice->algorithm,
                      workspace, call.choice->workspace_bytes, stream));
  }

 private:
  void check(lt::Status status) const {
    if (status == lt::allocation_failed) fail<MemoryError>("matmul", "cuBLASLt is out of memory");
    if (status == success) return;
    fail<DeviceError>("matmul", "cuBLASLt failed: ", api_.status_string(status),
                      "; TRINE_VENDOR=off does without it");
  }

  template <class T>
  void set(lt::Api::Set* setter, lt::Object object, int attribute, T value) const {
    check(setter(object, attribute, &value, sizeof(value)));
  }

  Owned operation(const Problem& problem) const {
    const lt::ComputeType exact =
        real_dtype(problem.dtype) == float64 ? lt::compute_64f : lt::compute_32f;
    lt::Object object = nullptr;
    check(api_.create_operation(&object, problem.allows_tf32 ? lt::compute_tf32 : exact,
                                *data_type(wide_dtype(problem.dtype))));
    Owned owned(object, api_.destroy_operation);
    set(api_.set_operation, object, lt::transpose_a, problem.matrices[0].needs_transpose);
    set(api_.set_operation, object, lt::transpose_b, problem.matrices[1].needs_transpose);
    return owned;
  }

  Owned layout(const Problem& problem, std::size_t which) const {
    const Matrices& stack = problem.matrices[which];
    lt::Object object = nullptr;
    check(api_.create_layout(&object, *data_type(problem.dtype),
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

// Its arrays are a, b, out, and the workspace if there is one.
class CublasLt::RecordedProduct final : public VendorCommand {
 public:
  RecordedProduct(const CublasLt& owner, std::shared_ptr<const Call> call, Matmul product)
      : owner_(owner), call_(std::move(call)), product_(std::move(product)) {
    for (BufferView* view : {&product_.a, &product_.b, &product_.out}) view->storage.reset();
  }

  void enqueue(std::span<const Place> places, StreamHandle stream) override {
    Matmul product = product_;
    rebind(product.a, places[slots[0]]);
    rebind(product.b, places[slots[1]]);
    rebind(product.out, places[slots[2]]);
    void* workspace = slots.size() > 3 ? places[slots[3]].storage->handle() : nullptr;
    owner_.library_->run(*call_, product, 0, workspace, stream);
  }

  std::int64_t launches() const override { return calls_for(product_); }

  void run(std::span<const Place> places) override {
    const Context::Current current(owner_.context_);
    enqueue(places, owner_.context_.stream());
    count(counters.launches, launches());
  }

 private:
  const CublasLt& owner_;
  std::shared_ptr<const Call> call_;
  Matmul product_;
};

CublasLt::CublasLt(const Context& context, Backend& backend)
    : context_(context), backend_(backend) {}

CublasLt::~CublasLt() = default;

// Null if the library is missing.
CublasLt::Library* CublasLt::library() {
  const std::lock_guard lock(mutex_);
  if (!library_ && !is_missing_) {
    try {
      library_ = std::make_unique<Library>(context_.newest_usable_toolkit());
    } catch (const DeviceError&) {
      is_missing_ = true;
    }
  }
  return library_.get();
}

bool CublasLt::try_matmul(const Matmul& product) {
  if (!data_type(product.out.dtype)) return false;
  const Matmul simple = gpu::simplified(product);
  const gpu::MatmulShape shape(simple);
  const Problem problem(simple);
  if (!problem.is_in_range() || !is_worthwhile(problem, shape)) return false;

  const Context::Current current(context_);
  Library* const opened = library();
  if (opened == nullptr) return false;
  const std::shared_ptr<const Call> call = opened->find(problem);
  if (!call->choice) return false;
  std::shared_ptr<Storage> workspace;
  if (call->choice->workspace_bytes > 0) {
    workspace = backend_.allocator().allocate(call->choice->workspace_bytes);
  }
  const auto run = [&] {
    opened->run(*call, simple, 0, workspace ? workspace->handle() : nullptr, context_.stream());
  };
  if (current_recorder == nullptr) {
    run();
  } else {
    const std::array<Recorder::Use, 4> uses{{{simple.a.storage.get()},
                                             {simple.b.storage.get()},
                                             {simple.out.storage.get(), true},
                                             {workspace.get(), true}}};
    current_recorder->add(backend_, std::make_unique<RecordedProduct>(*this, call, simple),
                          std::span(uses).first(workspace ? 4 : 3), run);
  }
  count(counters.launches, calls_for(simple));
  return true;
}

}  // namespace trine::detail::cuda
