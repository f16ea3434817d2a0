// The one-sided method, in round-robin order. The Hermitian problem has the same form,
// since W = A V makes each element of V^H A V a product of two columns.
//
// A small matrix is done in one launch. A large one is cut into blocks of columns, which meet in
// pairs, with a launch for each round of meetings.
#include "gpu/routines/linalg/jacobi.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "backend/recorder.hpp"
#include "gpu/routines/linalg/arithmetic.hpp"
#include "gpu/routines/linalg/panel.hpp"
#include "scalar/floats.hpp"

namespace trine::detail::gpu::dense {

namespace {

struct Pairing {
  Value first;
  Value second;
};

// Who meets at a table in a round. All of an even number of players meet in one round fewer.
Pairing round_robin(Value players, Value round, Value table) {
  const Value last = players - 1U;
  const auto wrapped = [&](Value seat) { return select(seat >= last, seat - last, seat); };
  const Value a = wrapped(round + table);
  const Value b = select(table == 0U, last, wrapped(round + last - table));
  return {min(a, b), max(a, b)};
}

// The Hermitian 2 x 2 matrix that a rotation makes diagonal.
struct Coupling {
  Value first;
  Value second;
  Element between;
  Value noise;  // What the rounding errors of `between` are in proportion to.
};

// x becomes x - shrink x - conj(sine) y, and y becomes y - shrink y + sine x. A cosine would round
// to 1 for small angles, and let the columns grow.
struct Rotation {
  explicit Rotation(const Coupling& coupling) {
    const Value largest = largest_part(coupling.between);
    const Element direction = over(coupling.between, largest);
    const Value length = sqrt(plus_real_dot(largest.like(0), direction, direction));
    const Value half_gap = (coupling.second - coupling.first) * 0.5;
    const Value unit = max(abs(half_gap), largest);
    const Value gap = opaque(half_gap / unit);
    const Value link = opaque(largest / unit) * length;
    const Value tangent = scalar::copysign(link, gap) / (abs(gap) + sqrt(gap * gap + link * link));
    const Value secant = sqrt(1 + tangent * tangent);
    const Value size = tangent / secant;
    sine = times(direction, size / length);
    shrink = size * tangent / (1 + secant);
  }

  Elements apply(const Element& x, const Element& y) const {
    const auto moved = [&](const Element& own, const Element& multiple, const Element& other) {
      Element change = plus_product(times(own, -shrink), multiple, other);
      visit_registers(change, [](Value& part) { part = opaque(part); });
      return sum(own, change);
    };
    return {moved(x, negative(conjugate(sine)), y), moved(y, sine, x)};
  }

  Element sine;
  Value shrink;
};

// A team has two blocks of columns, and a crew for each pair of columns.
class SweepWriter {
 public:
  SweepWriter(const Panel& panel, bool is_hermitian)
      : panel_(panel),
        builder_(panel.builder()),
        is_hermitian_(is_hermitian),
        matrix_(panel.matrix()),
        progress_(panel.matrix(int32)),
        width_(panel.number()),
        blocks_(panel.number()),
        round_(panel.number()),
        zero_(builder_.u32(0)) {}

  void write() const {
    const Value first_sweep = panel_.number();
    const Value end_sweep = panel_.number();
    // Other teams raise the progress meanwhile, but only if it has already come this far.
    const Value reached = bitcast(progress_.load(zero_, zero_).real, Type::u32);
    const Value is_live = (reached >= first_sweep) & panel_.is_needed();
    move_columns(is_live, true);
    panel_.synchronize();
    // Barriers may not depend on data, so a team that is done goes through the motions.
    const Variable is_busy(is_live);
    builder_.for_loop(first_sweep, end_sweep, [&](Value sweep) {
      is_busy.set(run_sweep(is_busy.get()));
      builder_.when(is_busy.get() & panel_.is_leader(),
                    [&] { progress_.data.atomic(Atomic::max, progress_.origin, sweep + 1U); });
    });
    move_columns(is_live, false);
  }

 private:
  Value rows_if(Value condition, Value rows) const {
    return select(condition & (panel_.crew() < width_), rows, 0);
  }

  // Columns past the last are zero, and so never rotate.
  void move_columns(Value is_live, bool is_inward) const {
    const Pairing blocks = round_robin(blocks_, round_, panel_.part());
    builder_.for_loop(zero_, builder_.u32(2), [&](Value side) {
      const Value own = side * width_ + panel_.crew();
      const Value column = select(side == 0U, blocks.first, blocks.second) * width_ + panel_.crew();
      const Value exists = column < matrix_.columns;
      const auto read = [&](Value row) {
        if (!is_inward) return Elements{panel_.at(row, own)};
        return Elements{choose(exists, matrix_.load(row, select(exists, column, 0)),
                               constant_of(builder_, panel_.dtype(), 0))};
      };
      panel_.crew_loop(zero_, rows_if(is_inward ? is_live : is_live & exists, matrix_.rows), read,
                       [&](Value row, const Elements& found) {
                         is_inward ? panel_.set(row, own, found[0])
                                   : matrix_.store(row, column, found[0]);
                       });
    });
  }

  // The columns of one block meet one another in the first round only. Returns whether any pair of
  // the team's was far from done.
  Value run_sweep(Value is_busy) const {
    const Value crew = panel_.crew();
    const Value is_first = round_ == 0U;
    const Variable has_worked(zero_);
    builder_.for_loop(zero_, select(is_first, 2U * width_ - 1U, width_), [&](Value step) {
      const Pairing any = round_robin(2U * width_, step, crew);
      const Value opposite = crew + step + select(crew + step < width_, width_, 0);
      const Pairing pair{select(is_first, any.first, crew), select(is_first, any.second, opposite)};
      has_worked.set(has_worked.get() | rotate(pair, is_busy));
      panel_.synchronize();
    });
    return panel_.over_team(has_worked.get(), [](Value a, Value b) { return a | b; }) != 0U;
  }

  Value rotate(const Pairing& pair, Value is_busy) const {
    const Value rows = rows_if(is_busy, matrix_.columns);
    const Elements sums = is_hermitian_ ? hermitian_sums(pair, rows) : gram_sums(pair, rows);
    const Variable has_worked(zero_);
    // Most of a small matrix's sweeps come after it is done, so they must cost little.
    builder_.when(rows != 0U, [&] {
      const Coupling coupling = is_hermitian_ ? hermitian_coupling(sums) : gram_coupling(sums);
      has_worked.set(convert(uncouple(pair, coupling), Type::u32));
    });
    return has_worked.get();
  }

  Value uncouple(const Pairing& pair, const Coupling& coupling) const {
    const Value size = largest_part(coupling.between);
    const double epsilon = scalar::limits(size).epsilon;
    const Value tolerance = epsilon * max(sqrt(convert(matrix_.columns, size.type())), 4);
    const Value matters = (size > std::pow(epsilon, 5)) & (size < scalar::infinity) &
                          (size > tolerance * 0.25 * coupling.noise);
    builder_.when(matters, [&] {
      const Rotation rotation(coupling);
      // No barrier follows the sums, so a lane must not write what another read for them.
      panel_.crew_loop(
          zero_, is_hermitian_ ? matrix_.columns : matrix_.rows,
          [&](Value row) { return is_hermitian_ ? in_w_and_v(pair, row) : both(pair, row); },
          [&](Value row, const Elements& found) {
            for (std::size_t first = 0; first < found.size(); first += 2) {
              const Value place = first == 0 ? row : matrix_.columns + row;
              const Elements turned = rotation.apply(found[first], found[first + 1]);
              panel_.set(place, pair.first, turned[0]);
              panel_.set(place, pair.second, turned[1]);
            }
          });
    });
    // Eigenvalues need be accurate only beside the largest.
    return matters & (size > tolerance * (is_hermitian_ ? coupling.noise + 1 : coupling.noise));
  }

  Elements both(const Pairing& pair, Value row) const {
    return {panel_.at(row, pair.first), panel_.at(row, pair.second)};
  }

  Elements in_w_and_v(const Pairing& pair, Value row) const {
    Elements found = both(pair, row);
    for (const Element& v : both(pair, matrix_.columns + row)) found.push_back(v);
    return found;
  }

  // Sums over the crew of some real terms, and last of one that may be complex.
  Elements add_up(std::size_t reals, Value rows, const Workers::Read& read,
                  const std::function<void(Elements&, const Elements&)>& add) const {
    Elements zeros(reals, constant_of(builder_, real_dtype(panel_.dtype()), 0));
    zeros.push_back(constant_of(builder_, panel_.dtype(), 0));
    const Variable sums(zeros);
    panel_.crew_loop(zero_, rows, read, [&](Value /*row*/, const Elements& found) {
      Elements totals = sums.get();
      add(totals, found);
      sums.set(totals);
    });
    return panel_.over_crew(sums.get(), [](Elements a, const Elements& b) {
      std::ranges::transform(a, b, a.begin(), sum);
      return a;
    });
  }

  Elements gram_sums(const Pairing& pair, Value rows) const {
    return add_up(
        2, rows, [&](Value row) { return both(pair, row); },
        [](Elements& totals, const Elements& w) {
          for (std::size_t i = 0; i < 2; ++i) {
            totals[i].real = plus_real_dot(totals[i].real, w[i], w[i]);
          }
          totals[2] = plus_product(totals[2], conjugate(w[0]), w[1]);
        });
  }

  static Coupling gram_coupling(const Elements& sums) {
    // A column so short that its squares may underflow counts as zero.
    const Value shortest = min(sums[0].real, sums[1].real);
    const Value is_slight = shortest < std::pow(scalar::limits(shortest).epsilon, 4);
    return {sums[0].real, sums[1].real, sums[2],
            select(is_slight, scalar::infinity,
                   opaque(sqrt(sums[0].real)) * opaque(sqrt(sums[1].real)))};
  }

  // Rounding leaves V^H W not quite Hermitian, and only its Hermitian part can be made diagonal.
  Elements hermitian_sums(const Pairing& pair, Value rows) const {
    const auto read = [&](Value row) { return in_w_and_v(pair, row); };
    return add_up(3, rows, read, [](Elements& totals, const Elements& found) {
      for (std::size_t i = 0; i < 2; ++i) {
        totals[i].real = plus_real_dot(totals[i].real, found[2 + i], found[i]);
        totals[2].real = plus_real_dot(totals[2].real, found[i], found[i]);
      }
      totals[3] = plus_product(plus_product(totals[3], conjugate(found[2]), found[1]),
                               conjugate(found[0]), found[3]);
    });
  }

  static Coupling hermitian_coupling(const Elements& sums) {
    return {sums[0].real, sums[1].real, times(sums[3], sums[0].real.like(0.5)), sqrt(sums[2].real)};
  }

  const Panel& panel_;
  KernelBuilder& builder_;
  bool is_hermitian_;
  Matrix matrix_;
  Matrix progress_;
  Value width_;  // Of a block.
  Value blocks_;
  Value round_;
  Value zero_;
};

class Tournament {
 public:
  // `width` is a block's.
  Tournament(GpuBackend& backend, const Jacobi& job, std::int64_t width)
      : backend_(backend),
        job_(job),
        work_{.dtype = job.columns.dtype(),
              .batch = job.columns.batch(),
              .parts = ceil_divide(job.columns.columns(), 2 * width),
              .rows = job.columns.rows(),
              .columns = 2 * width,
              .crews = width},
        reached_(allocate_stack(backend, work_.dtype, work_.batch, 1, 1)) {
    // Zeros have the same bits in every dtype, so this needs no kernel of its own.
    arrange(backend, job.columns, reached_, {Fill::zero, Fill::zero, Fill::zero});
    reached_.view.dtype = int32;
  }

  const Stack& reached() const { return reached_; }

  // There can be several sweeps only if there are just two blocks.
  void run(std::int64_t first_sweep, std::int64_t end_sweep) const {
    const std::int64_t blocks = 2 * work_.parts;
    for (std::int64_t round = 0; round < blocks - 1; ++round) {
      launch_panels(backend_, job_.is_hermitian ? "jacobi_hermitian" : "jacobi", work_,
                    {job_.columns, reached_, work_.crews, blocks, round, first_sweep, end_sweep},
                    [&](const Panel& panel) { SweepWriter(panel, job_.is_hermitian).write(); });
    }
  }

  bool has_converged(std::int64_t sweeps) const {
    std::vector<std::int32_t> counts(static_cast<std::size_t>(work_.batch));
    backend_.download(*reached_.view.storage, 0, counts.data(), counts.size() * itemsize(int32));
    return std::ranges::max(counts) < sweeps;
  }

 private:
  GpuBackend& backend_;
  const Jacobi& job_;
  Work work_;
  Stack reached_;
};

}  // namespace

Progress run_sweeps(GpuBackend& backend, const Jacobi& job) {
  const std::int64_t count = job.columns.columns();
  if (count <= widest_panel) {
    const std::int64_t sweeps = std::min<std::int64_t>(4 + 2 * count, 30);
    const Tournament whole(backend, job, ceil_divide<std::int64_t>(count, 2));
    whole.run(0, sweeps);
    return {whole.reached(), sweeps};
  }
  constexpr std::int64_t block_width = 8;
  // Eigenvalues graded over all of float64's digits take about 26 sweeps at 128 columns, and a few
  // more for each doubling.
  constexpr std::int64_t most_sweeps = 60;
  constexpr std::int64_t usual_sweeps = 6;
  const Tournament blocks(backend, job, block_width);
  for (std::int64_t sweep = 0; sweep < most_sweeps; ++sweep) {
    if (sweep >= usual_sweeps && current_recorder == nullptr && blocks.has_converged(sweep)) break;
    blocks.run(sweep, sweep + 1);
  }
  return {blocks.reached(), most_sweeps};
}

}  // namespace trine::detail::gpu::dense
