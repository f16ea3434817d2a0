#include "capture/draws.hpp"

#include <algorithm>
#include <utility>

#include "backend/registry.hpp"
#include "graph/primitives.hpp"

namespace trine::detail {

bool DrawSource::suits(std::uint64_t position) const {
  return position >> 32U == first >> 32U && (position + reach) >> 32U == first >> 32U;
}

bool DrawSource::is_current() const {
  const std::shared_ptr<GeneratorState> state = generator.lock();
  return state != nullptr && state->seed == seed && suits(state->draws);
}

std::optional<std::uint32_t> DrawSource::take() const {
  const std::shared_ptr<GeneratorState> state = generator.lock();
  if (state == nullptr) return std::nullopt;
  std::uint64_t position = state->draws;
  while (suits(position)) {
    if (state->draws.compare_exchange_weak(position, position + advance)) {
      return static_cast<std::uint32_t>(position);
    }
  }
  return std::nullopt;
}

DrawRecorder::Followed& DrawRecorder::follow(GeneratorState& generator, std::uint64_t position) {
  const auto found = std::ranges::find(
      followed_, &generator, [](const Followed& known) { return known.generator.lock().get(); });
  if (found != followed_.end()) return *found;
  DrawSource& source = sources_.emplace_back();
  source.generator = generator.weak_from_this();
  source.seed = generator.seed;
  source.first = position;
  return followed_.emplace_back(Followed{source.generator, false, sources_.size() - 1});
}

std::optional<std::size_t> DrawRecorder::source_of_copy(GeneratorState& copy,
                                                        GeneratorState& original) {
  const Followed& known = follow(original, copy.draws);
  if (!known.is_local) {
    const DrawSource& source = sources_[*known.source];
    if (copy.draws != source.first + source.advance) forbid_replay();
  }
  return known.source;
}

void DrawRecorder::note_made(GeneratorState& generator, GeneratorState* original) {
  const std::optional<std::size_t> source =
      original != nullptr ? source_of_copy(generator, *original) : std::nullopt;
  std::erase_if(followed_, [](const Followed& known) { return known.generator.expired(); });
  followed_.push_back({generator.weak_from_this(), true, source});
}

void DrawRecorder::note_assigned(GeneratorState& generator, GeneratorState& original) {
  const std::optional<std::size_t> source = source_of_copy(generator, original);
  Followed& known = follow(generator, generator.draws);
  // A replay would not assign to an outer generator again.
  if (!known.is_local) forbid_replay();
  known.is_local = true;
  known.source = source;
}

Tensor DrawRecorder::counter(std::size_t source, Device device) {
  for (const Counter& made : counters_) {
    if (made.source == source && made.word.device() == device) return made.word;
  }
  Backend& backend = backend_of(device);
  BufferView memory = backend.allocate(uint32, {});
  const auto low = static_cast<std::uint32_t>(sources_[source].first);
  backend.upload(*memory.storage, &low, sizeof(low));
  sources_[source].counters.push_back(add_input(backend, *memory.storage));
  return counters_.emplace_back(Counter{source, wrap(backend, std::move(memory))}).word;
}

std::optional<Tensor> DrawRecorder::draw(GeneratorState& generator, std::uint64_t number,
                                         Device device, const Shape& shape) {
  const Followed& known = follow(generator, number);
  if (!known.source) return std::nullopt;
  DrawSource& source = sources_[*known.source];
  // Another thread may have drawn in between.
  if (!known.is_local && number != source.first + source.advance++) forbid_replay();
  const std::uint64_t distance = number - source.first;
  source.reach = std::max(source.reach, distance + 1);
  Tensor start = counter(*known.source, device);
  return Primitive(device, shape, uint32)
      .add(start)
      .add_constant(uint32, make_constant("random", distance & UINT32_MAX, uint32))
      .map(Op::add);
}

std::vector<DrawSource> DrawRecorder::finish_draws() {
  // A generator that the function made and kept is one that its next call may go on with.
  const auto was_kept = [](const Followed& known) {
    return known.is_local && !known.generator.expired();
  };
  const auto crosses_word = [](const DrawSource& source) { return !source.suits(source.first); };
  if (std::ranges::any_of(followed_, was_kept) || std::ranges::any_of(sources_, crosses_word)) {
    forbid_replay();
  }
  return std::move(sources_);
}

}  // namespace trine::detail
