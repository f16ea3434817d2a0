#include "graph/schedule_cache.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/lasting.hpp"

namespace trine::detail {

namespace {

// About 30 MiB of keys and schedules. Past that the cache starts afresh.
constexpr std::size_t max_cached_words = std::size_t{1} << 20U;
constexpr std::size_t words_per_task = 64;

struct ScheduleCache {
  struct Known {
    std::vector<std::uint64_t> key;
    std::shared_ptr<const Schedule> schedule;
  };

  std::unordered_map<std::uint64_t, Known> by_hash;
  std::size_t words = 0;
  std::shared_ptr<const Schedule> none;

  static ScheduleCache& instance() {
    return lasting([] { return ScheduleCache(); });
  }
};

// Packs fields of at most a byte each, the first one highest.
template <class... Fields>
std::uint64_t pack_bytes(Fields... fields) {
  std::uint64_t word = 0;
  ((word = word << 8U | static_cast<std::uint8_t>(fields)), ...);
  return word;
}

template <class... Flags>
unsigned pack_bits(Flags... flags) {
  unsigned bits = 0;
  ((bits = bits << 1U | static_cast<unsigned>(flags)), ...);
  return bits;
}

// Each word tells how many follow it, so two structures never give one key.
class KeyWriter {
 public:
  KeyWriter(const Walk& walk, std::uint64_t* next) : walk_(walk), next_(next) {}

  std::uint64_t* next() const { return next_; }
  static std::size_t most_words(const Recipe& recipe) {
    return 8 + (recipe.input_count + 2U) * (recipe.space.size() + 2);
  }

  void add(const Visit& visit) {
    const Node& node = *visit.node;
    const Recipe& recipe = node.recipe;
    const bool is_sent = visit.destination != nullptr;
    const unsigned flags =
        pack_bits(node.is_pending(), node.is_held(), visit.has_outside_edges(), node.has_run,
                  visit.is_target, visit.is_frugal, is_sent, recipe.function != 0);
    if (!node.is_pending()) {
      put(pack_bytes(recipe.dtype, pack_bits(node.is_orphan, visit.is_spare)));
      put(node.size);
      return;
    }
    put(pack_bytes(recipe.space.size(), recipe.input_count, recipe.reduction, recipe.op,
                   recipe.kind, recipe.dtype, flags));
    put_all(recipe.space);
    if (visit.is_target) put(reinterpret_cast<std::uintptr_t>(node.backend));
    if (recipe.function != 0) {
      put(recipe.function);
      put(recipe.result);
    }
    if (recipe.kind == StepKind::reduce) put(recipe.reduced);
    if (recipe.kind == StepKind::gather) {
      put(recipe.gather_extent);
      put(recipe.gather_stride);
    }
    if (is_sent) {
      put(visit.destination->strides.size());
      put_all(visit.destination->strides);
    }
    for (const Edge& edge : recipe.inputs()) add(edge);
  }

 private:
  void add(const Edge& edge) {
    const std::uint64_t kind = pack_bytes(edge.kind, edge.dtype);
    if (edge.is_constant()) {
      put(kind);
      return;
    }
    const std::int64_t shift = edge.offset - (edge.node != nullptr ? walk_[*edge.node].base : 0);
    const std::uint64_t input = edge.node != nullptr ? edge.node->mark : 0;
    put(input << 32U | pack_bits(edge.is_contiguous, shift != 0) << 16U | kind);
    if (shift != 0) put(shift);
    put_all(edge.strides);
  }

  template <class T>
  void put(T word) {
    *next_++ = static_cast<std::uint64_t>(word);
  }
  void put_all(const Shape& list) {
    for (const std::int64_t entry : list) put(entry);
  }

  const Walk& walk_;
  std::uint64_t* next_;
};

}  // namespace

void ScheduleKey::describe(const Walk& walk) {
  size_ = 0;
  for (const Visit& visit : walk.visits()) {
    const std::size_t room = size_ + KeyWriter::most_words(visit.node->recipe);
    if (room > words_.size()) words_.resize(2 * room);
    KeyWriter writer(walk, words_.data() + size_);
    writer.add(visit);
    size_ = static_cast<std::size_t>(writer.next() - words_.data());
  }
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < size_; ++i)
    hash = std::rotl(hash + words_[i], 29) * 0x9E3779B97F4A7C15U;
  hash_ = hash;
}

const std::shared_ptr<const Schedule>& ScheduleKey::find() const {
  const ScheduleCache& cache = ScheduleCache::instance();
  const auto found = cache.by_hash.find(hash_);
  const bool is_known = found != cache.by_hash.end() &&
                        std::ranges::equal(found->second.key, std::span(words_.data(), size_));
  return is_known ? found->second.schedule : cache.none;
}

void ScheduleKey::remember(std::shared_ptr<const Schedule> schedule) const {
  ScheduleCache& cache = ScheduleCache::instance();
  if (cache.words > max_cached_words) {
    cache.by_hash.clear();
    cache.words = 0;
  }
  cache.words += size_ + words_per_task * schedule->size();
  cache.by_hash[hash_] = {{words_.data(), words_.data() + size_}, std::move(schedule)};
}

}  // namespace trine::detail
