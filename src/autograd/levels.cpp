// Calling a function under a new level, in either mode.
#include <unordered_map>
#include <utility>

#include "autograd/sweep.hpp"
#include "core/text.hpp"
#include "trine/differentiation.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

// Tensors that escape from the function are constants once it is closed.
class OpenLevel {
 public:
  explicit OpenLevel(bool is_forward) : level_(TraceLevel::open(is_forward)) {}
  OpenLevel(const OpenLevel&) = delete;
  OpenLevel& operator=(const OpenLevel&) = delete;
  ~OpenLevel() { level_->is_open = false; }

  const std::shared_ptr<TraceLevel>& get() const { return level_; }

  /// Takes from a result its tracer for this level, if it has one, and any newer.
  TracerRef take_tracer(Tensor& result) const {
    TracerRef tracer = TracerRef::take(result);
    while (tracer && tracer->level->id > level_->id) tracer = tracer->older;
    const bool is_own = tracer && tracer->level == level_;
    TracerRef(is_own ? tracer->older : tracer).put_on(result);
    return is_own ? tracer : TracerRef();
  }

 private:
  std::shared_ptr<TraceLevel> level_;
};

void require_differentiable(std::string_view name, const Tensors& arguments) {
  for (const Tensor& x : arguments) {
    if (is_differentiable(x.dtype())) continue;
    fail<TypeError>(name, "a derivative is taken for floating or complex tensors, not for ",
                    x.dtype(), "; convert it with astype");
  }
}

}  // namespace

Cotangents as_cotangents(const Tensors& tensors) { return {tensors.begin(), tensors.end()}; }

struct CallTape::State {
  struct Result {
    TensorForm form;
    Source source;  ///< With no step if it does not depend on the arguments.
  };

  Tensors sweep(Cotangents cotangents, TapeUse use) const {
    Sweep pass(name, use);
    for (std::size_t k = 0; k < cotangents.size(); ++k) {
      std::optional<Tensor>& cotangent = cotangents[k];
      if (cotangent && results[k].source.step) pass.seed(results[k].source, *std::move(cotangent));
    }
    std::unordered_map<const TapeStep*, Tensor> found;
    pass.run([&](const TapeStep& argument, Tensor total) { found[&argument] = std::move(total); });
    Tensors totals;
    totals.reserve(arguments.size());
    for (const std::shared_ptr<TapeStep>& argument : arguments) {
      const auto total = found.find(argument.get());
      totals.push_back(total == found.end() ? argument->outputs[0].form.zeros()
                                            : std::move(total->second));
    }
    return totals;
  }

  std::string_view name;
  std::vector<std::shared_ptr<TapeStep>> arguments;
  std::vector<Result> results;
};

CallTape::CallTape(std::string_view name, Tensors& tensors, const ListFunction& function)
    : state_(std::make_shared<State>()) {
  require_differentiable(name, tensors);
  state_->name = name;
  const OpenLevel level(false);
  for (Tensor& x : tensors) state_->arguments.push_back(trace_argument(x, level.get()));
  function(tensors);
  for (Tensor& result : tensors) {
    const TracerRef tracer = level.take_tracer(result);
    state_->results.push_back({TensorForm(result), tracer ? tracer->source : Source()});
  }
}

Tensors CallTape::pull(Cotangents cotangents) const {
  require_same_count(state_->name, "cotangents", cotangents.size(), state_->results.size());
  for (std::size_t k = 0; k < cotangents.size(); ++k) {
    const TensorForm& form = state_->results[k].form;
    std::optional<Tensor>& cotangent = cotangents[k];
    if (!cotangent || !is_differentiable(form.dtype)) continue;
    cotangent = checked_direction(state_->name, "cotangent", *std::move(cotangent), form);
  }
  return state_->sweep(std::move(cotangents), TapeUse::shared);
}

Tensors CallTape::gradient() && {
  const std::shared_ptr<State> state = std::move(state_);
  std::vector<State::Result>& results = state->results;
  if (results.empty()) fail<ValueError>(state->name, "the function returns no tensor");
  results.erase(results.begin() + 1, results.end());
  return state->sweep({unit_cotangent(state->name, results[0].form, "use vjp or jacrev")},
                      TapeUse::last);
}

Tensors push_tangents(std::string_view name, Tensors& tensors, Tensors tangents,
                      const ListFunction& function) {
  require_differentiable(name, tensors);
  require_same_count(name, "tangents", tangents.size(), tensors.size());
  const OpenLevel level(true);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    add_tracer(tensors[i], level.get(), {},
               checked_direction(name, "tangent", std::move(tangents[i]), TensorForm(tensors[i])));
  }
  function(tensors);
  tangents.clear();
  for (Tensor& result : tensors) {
    const TracerRef tracer = level.take_tracer(result);
    tangents.push_back(tracer ? tracer->tangent : TensorForm(result).zeros());
  }
  return tangents;
}

void require_same_count(std::string_view name, std::string_view what, std::size_t given,
                        std::size_t wanted) {
  if (given != wanted)
    fail<ValueError>(name, "there are ", given, " ", what, " for ", wanted, " tensors");
}

}  // namespace trine::detail
