// send, recv and send_recv, and their derivatives.
#include <optional>
#include <utility>

#include "distributed/exchange.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/selection.hpp"

namespace trine::detail::ranks {

namespace {

// x's values, depending on `anchor` as far as derivatives can tell. A derivative of a derivative
// must reach every exchange at both its ends, although one end may see only constants.
Tensor tied_to(const Tensor& anchor, Tensor x) {
  if (!is_traced(anchor) || !is_differentiable(x.dtype())) return x;
  const Tensor never = zeros({}, {bool_, x.device()});
  Tensor total = astype(real(sum(anchor)), x.dtype()).to(x.device());
  return where(never, std::move(total), std::move(x));
}

struct Shift {
  Shift derived() const { return {group, call.derived(), destination, source}; }
  Shift reversed() const { return {group, call.transposed(), source, destination}; }

  // The result does not depend on like's values, but is traced if like is.
  Tensor operator()(Tensor x, Tensor like) const {
    if (is_traced(x) || is_traced(like)) return traced(std::move(x), std::move(like));
    std::vector<Outgoing> outgoing;
    std::vector<Incoming> incoming;
    if (destination) outgoing.push_back({*destination, std::move(x)});
    if (source) incoming.push_back({*source, TensorForm(like)});
    const Tensors results = exchange(*group, call, std::move(outgoing), incoming);
    return source ? results[0] : TensorForm(like).zeros();
  }

  // Only floats have derivatives, and both ends know which tensors those are.
  Shift for_floats(const Pass& pass) const {
    Shift floats = *this;
    if (!is_differentiable(pass.form(0).dtype)) floats.destination.reset();
    if (!is_differentiable(pass.form(1).dtype)) floats.source.reset();
    return floats;
  }

  Tensor traced(Tensor x, Tensor like) const {
    return differentiate_one(
        {.name = call.function,
         .compute = [*this](Tensors& in) { return tensors((*this)(in[0], in[1])); },
         .keeps = {.outputs = true},
         .backward =
             [*this](BackwardPass& pass) {
               Tensor arrived = for_floats(pass).reversed()(
                   pass.cotangent(), tied_to(pass.output(), pass.form(0).zeros()));
               if (pass.wants(1)) pass.give(1, tied_to(arrived, pass.form(1).zeros()));
               pass.give(0, std::move(arrived));
             },
         .forward =
             [*this](ForwardPass& pass) {
               return tensors(for_floats(pass).derived()(pass.tangent(0),
                                                         tied_to(pass.output(), pass.tangent(1))));
             },
         .is_repeatable = false},
        tensors(std::move(x), std::move(like)));
  }

  SharedGroup group;
  Call call;
  std::optional<int> destination;
  std::optional<int> source;
};

Shift checked_shift(const SharedGroup& group, std::string_view function,
                    std::optional<int> destination, std::optional<int> source) {
  if (destination) require_member(function, "destination", *destination, *group);
  if (source) require_member(function, "source", *source, *group);
  return {group, {function}, destination, source};
}

}  // namespace

}  // namespace trine::detail::ranks

namespace trine::distributed {

Tensor Communicator::send(Tensor x, int destination) const {
  Tensor token = zeros({}, {detail::real_dtype(x.dtype()), x.device()});
  return detail::ranks::checked_shift(group_, "send", destination, {})(std::move(x),
                                                                       std::move(token));
}

Tensor Communicator::recv(Tensor like, int source) const {
  Tensor nothing = zeros({}, {like.dtype(), like.device()});
  return detail::ranks::checked_shift(group_, "recv", {}, source)(std::move(nothing),
                                                                  std::move(like));
}

Tensor Communicator::send_recv(Tensor x, std::optional<int> destination, std::optional<int> source,
                               std::optional<Tensor> like) const {
  Tensor form = like ? *std::move(like) : detail::untraced(x);
  return detail::ranks::checked_shift(group_, "send_recv", destination, source)(std::move(x),
                                                                                std::move(form));
}

}  // namespace trine::distributed
