// Statistics, distances and quasi-random sequences.
#include "trine/statistics.hpp"

#include <utility>

#include "bind.hpp"
#include "generator.hpp"
#include "trine/distances.hpp"
#include "trine/qmc.hpp"

namespace trine::python {

namespace {

using QuantileFunction = Tensor (*)(Tensor, const Quantiles&, const Axes&, const QuantileOptions&);

template <QuantileFunction Function>
Tensor call_quantile(Tensor x, Operand q, const Axes& axes, const std::string& method, bool keep) {
  const auto chosen = choose<QuantileMethod>("method", method,
                                             {"linear", "lower", "higher", "nearest", "midpoint"});
  return Function(std::move(x), Quantiles(std::move(q)), axes, {chosen, keep});
}

NanPolicy nan_policy_of(const std::string& word) {
  return choose<NanPolicy>("nan_policy", word, {"propagate", "omit", "raise"});
}

Metric metric_of(const std::string& word) {
  return choose<Metric>("metric", word,
                        {"euclidean", "sqeuclidean", "cityblock", "chebyshev", "minkowski",
                         "cosine", "correlation", "hamming", "jaccard"});
}

void add_quantiles(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(ops, "quantile", call_quantile<quantile>);
  bind_plain(ops, "percentile", call_quantile<percentile>);
  bind_plain(ops, "nanquantile", call_quantile<nanquantile>);
  bind_plain(ops, "nanpercentile", call_quantile<nanpercentile>);
  bind_plain(
      ops, "median",
      +[](Tensor x, const Axes& axes, bool keep) { return median(std::move(x), axes, {keep}); });
  bind_plain(
      ops, "nanmedian",
      +[](Tensor x, const Axes& axes, bool keep) { return nanmedian(std::move(x), axes, {keep}); });
}

void add_summaries(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      functions.groups, "histogram",
      +[](Tensor x, std::int64_t bins, MaybeTensor edges, std::optional<double> first, double last,
          bool density, MaybeTensor weights) {
        HistogramOptions options{.density = density, .weights = std::move(weights)};
        if (first) options.range = std::pair(*first, last);
        return edges ? histogram(std::move(x), *std::move(edges), options)
                     : histogram(std::move(x), bins, options);
      });
  bind_plain(
      ops, "cov",
      +[](Tensor m, MaybeTensor y, bool rowvar, bool bias, std::optional<std::int64_t> ddof,
          MaybeTensor fweights, MaybeTensor aweights, MaybeDType dtype) {
        return cov(std::move(m), {std::move(y), rowvar, bias, ddof, std::move(fweights),
                                  std::move(aweights), dtype});
      });
  bind_plain(
      ops, "corrcoef", +[](Tensor x, MaybeTensor y, bool rowvar, MaybeDType dtype) {
        return corrcoef(std::move(x), {std::move(y), rowvar, dtype});
      });
  bind_plain(
      ops, "skew",
      +[](Tensor x, const Axes& axes, bool bias, const std::string& policy, bool keep) {
        return skew(std::move(x), axes, {bias, nan_policy_of(policy), keep});
      });
  bind_plain(
      ops, "kurtosis",
      +[](Tensor x, const Axes& axes, bool fisher, bool bias, const std::string& policy,
          bool keep) {
        return kurtosis(std::move(x), axes, {fisher, bias, nan_policy_of(policy), keep});
      });
  bind_plain(
      functions.groups, "mode",
      +[](Tensor x, const Axes& axes, const std::string& policy, bool keep) {
        return mode(std::move(x), axes, {nan_policy_of(policy), keep});
      });
}

void add_distances(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(
      ops, "cdist", +[](Tensor a, Tensor b, const std::string& metric, double p) {
        return cdist(std::move(a), std::move(b), metric_of(metric), {p});
      });
  bind_plain(
      ops, "pdist", +[](Tensor x, const std::string& metric, double p) {
        return pdist(std::move(x), metric_of(metric), {p});
      });
  bind_plain(
      ops, "squareform", +[](Tensor x, bool checks) { return squareform(std::move(x), {checks}); });
}

// An engine is quick to make and to move on, so Python keeps only what it is made from.
template <class Sequence>
Sequence sequence_at(std::int64_t d, Stream from, bool scramble, std::int64_t position) {
  Sequence engine = scramble ? Sequence(d, *from.generator) : Sequence(d);
  engine.fast_forward(position);
  return engine;
}

template <>
qmc::LatinHypercube sequence_at(std::int64_t d, Stream from, bool scramble, std::int64_t position) {
  qmc::LatinHypercube engine(d, *from.generator, {scramble});
  engine.fast_forward(position);
  return engine;
}

template <class Sequence>
Tensor draw_points(std::int64_t d, Stream from, bool scramble, std::int64_t position,
                   std::int64_t n, MaybeDType dtype, MaybeDevice device) {
  return sequence_at<Sequence>(d, from, scramble, position).random(n, {dtype, device});
}

void add_sequences(Functions& functions) {
  nb::module_& ops = functions.ops;
  bind_plain(ops, "sobol", draw_points<qmc::Sobol>);
  bind_plain(ops, "halton", draw_points<qmc::Halton>);
  bind_plain(ops, "latin_hypercube", draw_points<qmc::LatinHypercube>);
  bind_plain(
      ops, "sobol_base2",
      +[](std::int64_t d, Stream from, bool scramble, std::int64_t position, std::int64_t m,
          MaybeDType dtype, MaybeDevice device) {
        return sequence_at<qmc::Sobol>(d, from, scramble, position)
            .random_base2(m, {dtype, device});
      });
}

}  // namespace

void add_statistics(Functions& functions) {
  add_quantiles(functions);
  add_summaries(functions);
  add_distances(functions);
  add_sequences(functions);
}

}  // namespace trine::python
