#include "decoder.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tr = trine;

namespace {

// The token, of shape (1,). The largest of the logits plus Gumbel noise is a draw from their
// softmax.
tr::Tensor choose(const tr::Tensor& logits, const Sampling& sampling, tr::Generator& random) {
  if (sampling.temperature == 0) return tr::argmax(logits, 0, tr::keepdims);
  const tr::TopKResult best = tr::topk(logits, std::min(sampling.top_k, logits.size()));
  const tr::Tensor uniform = random.random(best.values.shape(), {tr::float32, logits.device()});
  const tr::Tensor noise = -tr::log(-tr::log(uniform));
  return best.indices(tr::argmax(best.values + sampling.temperature * noise, 0, tr::keepdims));
}

}  // namespace

void decode(const Model& model, const std::vector<Token>& prompt, std::int64_t count,
            const Sampling& sampling, const std::function<bool(Token, const tr::Tensor&)>& take) {
  tr::Generator random(sampling.seed);
  const auto step = [&](const tr::Tensor& tokens, const tr::Tensor& positions, tr::Tensor cache) {
    tr::Tensor logits = model.predict(tokens, positions, cache);
    tr::Tensor token = choose(logits, sampling, random).astype(tr::int32);
    tr::Tensor position = positions(tr::slice(-1, tr::_)) + 1;
    return std::tuple(std::move(token), std::move(position), std::move(cache), std::move(logits));
  };

  // The prompt goes through at once. Every later step has the same shapes, so one recording serves
  // them all; and the cache is moved in, so a replay writes into it where it lies.
  tr::Tensor empty_cache = model.make_cache(std::ssize(prompt) + count - 1);
  const tr::TensorOptions integers{tr::int32, empty_cache.device()};
  auto [token, position, cache, logits] = step(
      tr::array(prompt, integers), tr::arange(prompt.size(), integers), std::move(empty_cache));
  const auto captured_step = tr::capture(step);
  while (take(token.item<Token>(), logits) && --count > 0) {
    // NOLINTNEXTLINE(bugprone-use-after-move): std::tie gives the cache back.
    std::tie(token, position, cache, logits) = captured_step(token, position, std::move(cache));
  }
}
