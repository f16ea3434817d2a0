// Attention for a band of queries at a time, on transposed scores, so that the keys and values are
// read where they lie. The forward pass is the running softmax of Dao et al., "FlashAttention". The
// backward pass holds a band's scores against all keys, and so needs nothing from the forward one.
#include "backend/attention.hpp"

#include <algorithm>
#include <cstring>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "cpu/loops/attention_loops.hpp"
#include "cpu/loops/product_folds.hpp"
#include "cpu/loops/product_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/scratch.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

namespace {

// So many keys and values stay in the L1 cache while a band's queries meet them.
constexpr std::int64_t keys_at_once = 64;
constexpr std::int64_t most_band_bytes = 384;

// One matrix of a stack.
struct HeadMatrix {
  HeadMatrix(const BufferView& view, std::int64_t head)
      : size(static_cast<std::int64_t>(itemsize(view.dtype))) {
    const std::size_t last = view.shape.size() - 1;
    whole = {view.address(), view.strides[last - 1], view.strides[last]};
    for (std::size_t axis = last - 1; axis-- > 0; head /= view.shape[axis])
      whole.address += head % view.shape[axis] * view.strides[axis] * size;
  }

  Window from(std::int64_t row, std::int64_t column = 0) const {
    return whole.moved(row, column, size);
  }
  Window transposed_from(std::int64_t row, std::int64_t column = 0) const {
    return from(row, column).flipped();
  }

  std::int64_t size;
  Window whole{};
};

// A job's extents, and its cut into bands. That does not depend on the thread count.
struct AttentionBands {
  explicit AttentionBands(const BandedAttention& given)
      : job(given),
        size(static_cast<std::int64_t>(itemsize(job.query.dtype))),
        queries(job.query.shape[job.query.shape.size() - 2]),
        keys(job.key.shape[job.key.shape.size() - 2]),
        width(job.query.shape.back()),
        outputs(job.value.shape.back()),
        heads(job.query.size() / (queries * width)) {
    // Narrow bands give every core one, and waste less above a short diagonal.
    const bool is_narrow =
        (job.is_causal && queries < 512) ||
        heads * ceil_divide(queries, most_band_bytes / size) < 2 * machine_cores();
    const std::int64_t most = std::max(most_band_bytes / size / (is_narrow ? 2 : 1), 2 * granule);
    breadth = round_up(ceil_divide(queries, ceil_divide(queries, most)), granule);
    count = ceil_divide(queries, breadth);
  }

  double cycles_each() const {
    return 300 + static_cast<double>(breadth * size) * static_cast<double>(keys) *
                     static_cast<double>(width + outputs + 16) / 64;
  }

  const BandedAttention& job;
  std::int64_t size;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t width;
  std::int64_t outputs;
  std::int64_t heads;
  std::int64_t breadth = 0;  // The queries of a band.
  std::int64_t count = 0;    // The bands of a head.
};

// What both passes do for a band, and one thread's memory for it.
class BandScorer {
 public:
  explicit BandScorer(const AttentionBands& bands)
      : bands_(bands),
        loops_(find_attention_loops(bands.job.query.dtype)),
        floats_(find_transfers(bands.size == 8 ? Format::bits64 : Format::bits32)),
        softmax_{room_for(1), room_for(1), room_for(1), room_for(1)},
        queries_(room_for(bands.width)),
        outputs_(room_for(std::max(bands.width, bands.outputs))),
        mask_(bands.job.mask.storage ? room_for(2 * keys_at_once + 1) : nullptr) {}

 protected:
  // With the spare granule that packing needs.
  std::byte* room_for(std::int64_t rows) {
    return scratch_.take((rows * bands_.breadth + granule) * bands_.size);
  }
  Panel panel(std::byte* data, std::int64_t rows) const { return {data, rows, count_}; }
  Panel zeroed(std::byte* data, std::int64_t rows) const {
    std::memset(data, 0, static_cast<std::size_t>(panel(data, rows).size() * bands_.size));
    return panel(data, rows);
  }
  HeadMatrix matrix(const BufferView& view) const { return {view, head_}; }

  Panel pack_band(std::byte* to, const BufferView& view) const {
    const Panel packed = panel(to, view.shape.back());
    floats_.pack(to, packed.pitch(), matrix(view).transposed_from(first_), {packed.rows, count_});
    return packed;
  }
  void unpack_band(const BufferView& view, const Panel& from) const {
    floats_.unpack(matrix(view).transposed_from(first_), from.data, from.pitch(),
                   {from.rows, count_});
  }

  void begin(std::int64_t head, std::int64_t band) {
    check_for_interruption();
    const BandedAttention& job = bands_.job;
    head_ = head;
    first_ = band * bands_.breadth;
    count_ = std::min(bands_.breadth, bands_.queries - first_);
    seen_keys_ = job.is_causal ? std::min(bands_.keys, first_ + count_) : bands_.keys;
    loops_.start(softmax_, pack_band(queries_, job.query).pitch());
  }

  // How to score so many keys from `key` on.
  Scoring prepare_scoring(std::int64_t key, std::int64_t rows) const {
    const BandedAttention& job = bands_.job;
    Scoring scoring{.scale = job.scale, .lead = job.is_causal ? first_ - key : rows};
    if (!job.mask.storage) return scoring;
    const std::int64_t pitch = panel(mask_, rows).pitch();
    const HeadMatrix mask = matrix(job.mask);
    if (job.mask.dtype != bool_) {
      floats_.pack(mask_, pitch, mask.transposed_from(first_, key), {rows, count_});
      scoring.addends = mask_;
      return scoring;
    }
    // Only words are transposed by vectors.
    std::byte* const words = mask_ + (keys_at_once + 1) * bands_.breadth * bands_.size;
    const bool is_one_row = mask.whole.row_stride == 0;
    find_transfers(Format::boolean)
        .pack(words, keys_at_once, mask.from(first_, key), {is_one_row ? 1 : count_, rows});
    find_transfers(Format::bits32)
        .pack(mask_, pitch, {words, 1, is_one_row ? 0 : keys_at_once}, {rows, count_});
    scoring.visible = mask_;
    return scoring;
  }

  void score(const Panel& scores, const Window& keys, const Scoring& scoring) const {
    loops_.multiply(scores, keys, panel(queries_, bands_.width), nullptr);
    loops_.score(scores, scoring, softmax_);
  }

  const AttentionBands& bands_;
  AttentionLoops loops_;
  const Transfers& floats_;
  Scratch scratch_;
  RunningSoftmax softmax_;
  std::byte* queries_;
  std::byte* outputs_;
  std::byte* mask_;
  std::int64_t head_ = 0;
  std::int64_t first_ = 0;  // The band's queries.
  std::int64_t count_ = 0;
  std::int64_t seen_keys_ = 0;
};

class ForwardBand : BandScorer {
 public:
  explicit ForwardBand(const AttentionBands& bands)
      : BandScorer(bands), scores_(room_for(keys_at_once)) {}

  void run(std::int64_t head, std::int64_t band) {
    begin(head, band);
    const HeadMatrix keys = matrix(bands_.job.key);
    const HeadMatrix values = matrix(bands_.job.value);
    const Panel sums = zeroed(outputs_, bands_.outputs);
    for (std::int64_t key = 0; key < seen_keys_; key += keys_at_once) {
      const Panel scores = panel(scores_, std::min(keys_at_once, seen_keys_ - key));
      const Scoring scoring = prepare_scoring(key, scores.rows);
      if (scoring.visible != nullptr && !find_any_true()(scoring.visible, scores.size())) continue;
      score(scores, keys.from(key), scoring);
      loops_.weigh(scores, softmax_);
      loops_.multiply(sums, values.transposed_from(key), scores, softmax_.decays);
    }
    loops_.normalize(sums, softmax_);
    unpack_band(bands_.job.out, sums);
  }

 private:
  std::byte* scores_;
};

class BackwardBand : BandScorer {
 public:
  explicit BackwardBand(const AttentionBands& bands)
      : BandScorer(bands),
        weights_(room_for(bands.keys)),
        changes_(room_for(bands.keys)),
        means_(room_for(1)),
        rows_(room_for(round_up(std::max(bands.width, bands.outputs), granule))) {}

  // Writes the band's part of the queries' gradient, and adds to those of the keys and values.
  void run(std::int64_t head, std::int64_t band, const BufferView& of_query, std::byte* of_key,
           std::byte* of_value) {
    begin(head, band);
    const BandedAttention& job = bands_.job;
    const HeadMatrix keys = matrix(job.key);
    const HeadMatrix values = matrix(job.value);
    for_each_part([&](std::int64_t key, const Panel& scores, const Panel& /*changes*/) {
      score(scores, keys.from(key), prepare_scoring(key, scores.rows));
    });
    const Panel cotangent = pack_band(outputs_, job.out);
    const Panel means = zeroed(means_, 1);
    const ProductFold add_products =
        find_product_folds(scalar::register_type(job.query.dtype)).each_column;
    for_each_part([&](std::int64_t key, const Panel& weights, const Panel& changes) {
      loops_.weigh(weights, softmax_);
      loops_.multiply(changes, values.from(key), cotangent, nullptr);
      add_products(means_, weights.window(), changes.window(), {weights.rows, weights.pitch()},
                   true);
    });
    loops_.normalize(means, softmax_);
    const Panel sums = zeroed(outputs_, bands_.width);
    for_each_part([&](std::int64_t key, const Panel& weights, const Panel& changes) {
      loops_.normalize(weights, softmax_);
      loops_.pull_back(changes, weights, means_, job.scale);
      // The tops stood still, so after a second part the decays are 1 wherever a key is seen.
      loops_.multiply(sums, keys.transposed_from(key), changes, softmax_.decays);
    });
    unpack_band(of_query, sums);
    add_product(of_key, panel(changes_, seen_keys_), job.query);
    add_product(of_value, panel(weights_, seen_keys_), job.out);
  }

 private:
  template <class Visitor>
  void for_each_part(const Visitor& visit) const {
    for (std::int64_t key = 0; key < seen_keys_; key += keys_at_once) {
      const std::int64_t rows = std::min(keys_at_once, seen_keys_ - key);
      const std::int64_t offset = panel(weights_, key).size() * bands_.size;
      visit(key, panel(weights_ + offset, rows), panel(changes_ + offset, rows));
    }
  }

  // Adds a panel times the band's rows of a view, unless there is no total.
  void add_product(std::byte* total, const Panel& left, const BufferView& view) const {
    if (total == nullptr) return;
    const std::int64_t columns = view.shape.back();
    const Window right{rows_, round_up(columns, granule), 1};
    floats_.pack(rows_, right.row_stride, matrix(view).from(first_), {count_, columns});
    find_multipliers(scalar::register_type(view.dtype))
        .blocked({{total, columns, 1}, left.window(), right, left.rows, columns, count_, true});
  }

  std::byte* weights_;
  std::byte* changes_;
  std::byte* means_;
  std::byte* rows_;
};

}  // namespace

void banded_attention(const BandedAttention& job) {
  count(counters.launches);
  const AttentionBands bands(job);
  parallel_for(bands.heads * bands.count, grain_for(bands.cycles_each()),
               [&](std::int64_t begin, std::int64_t end) {
                 ForwardBand band(bands);
                 for (std::int64_t task = begin; task < end; ++task)
                   band.run(task / bands.count, task % bands.count);
               });
}

void attention_gradients(const AttentionGradients& job) {
  count(counters.launches);
  const AttentionBands bands(job);
  const auto zeroed_matrix = [&](const BufferView& view, std::int64_t index) -> std::byte* {
    if (!view.storage) return nullptr;
    const std::int64_t bytes = bands.keys * view.shape.back() * bands.size;
    return static_cast<std::byte*>(
        std::memset(view.address() + index * bytes, 0, static_cast<std::size_t>(bytes)));
  };
  const double cycles = 3 * bands.cycles_each() * static_cast<double>(bands.count);
  parallel_for(
      job.slices * bands.heads, grain_for(cycles), [&](std::int64_t begin, std::int64_t end) {
        BackwardBand band(bands);
        for (std::int64_t task = begin; task < end; ++task) {
          std::byte* const of_key = zeroed_matrix(job.of_key, task);
          std::byte* const of_value = zeroed_matrix(job.of_value, task);
          for (std::int64_t index = task / bands.heads; index < bands.count; index += job.slices)
            band.run(task % bands.heads, index, job.of_query, of_key, of_value);
        }
      });
}

}  // namespace trine::detail::cpu
