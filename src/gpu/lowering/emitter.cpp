#include "gpu/lowering/emitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "gpu/collectives.hpp"
#include "gpu/lowering/array_access.hpp"

#include "backend/maps.hpp"

namespace trine::detail::gpu {

namespace {

// The results of the plan's steps at one thread's points, by position.
using Results = std::vector<Lanes>;
// For each row lane, the state of each reduce step.
using Accumulators = std::vector<Accumulator>;

std::int64_t log2_of(std::int64_t power) {
  return std::countr_zero(static_cast<std::uint64_t>(power));
}

// Keeps a compiler from merging an op's last arithmetic with the next op, so that fusing changes no
// result. Rounding to a narrow float has that effect by itself.
void seal(Value& value) {
  const scalar::Opcode last = value.builder().program()[value.id()].opcode;
  if (is_float(value.type()) && last != scalar::Opcode::select && last != scalar::Opcode::abs) {
    value = opaque(value);
  }
}

// A thread's share of the work.
struct Role {
  Value row_block;
  Value slot;  // Which of the group's teams it is in.
  Value slots;
  Value part;
  Value member;
  Team team;
};

class Emitter {
 public:
  Emitter(Arguments& arguments, const Plan& plan, const Summary& summary, const Form& form)
      : arguments_(arguments),
        builder_(arguments.builder()),
        plan_(plan),
        form_(form),
        row_axes_(arguments, form, false),
        arrays_(summary.arrays.size()),
        constants_(plan.steps.size()) {
    for (const Step& step : summary.arrays) {
      if (runs(form, step)) arrays_[step.slot].emplace(arguments, step, form);
    }
    if (form.is_partial) {
      for (const DType dtype : summary.accumulators) partials_.push_back(builder_.output(dtype));
    }
    for (std::size_t position = 0; position < plan.steps.size(); ++position) {
      const Step& step = plan.steps[position];
      if (step.kind == StepKind::reduce) reductions_.push_back(position);
      if (step.kind == StepKind::constant && runs(form, step))
        constants_[position] = {constant(step)};
    }
  }

  void emit() {
    if (form_.swept_axes == 0) {
      const Points points =
          row_points(builder_.group(), builder_.thread(), builder_.u32(plan_group_size));
      store(Level::element, points, evaluate(Level::element, points, constants_));
      return;
    }
    const Role role = find_role();
    Points rows = row_points(role.row_block, role.slot, role.slots);
    Accumulators totals = sweep(role, rows);
    if (reductions_.empty()) return;
    totals = team_reduce(builder_, role.team, totals,
                         [&](const auto& a, const auto& b) { return merge(a, b); });
    if (form_.is_partial) {
      store_partials(role, rows, totals);
    } else {
      builder_.when(role.member == 0U, [&] { finish_rows(rows, totals); });
    }
  }

 private:
  template <class Source>
  Value geometry(Source source) {
    return arguments_.add(Type::u32, [source](const Traversal& traversal) {
      return std::invoke(source, traversal.geometry);
    });
  }

  Element constant(const Step& step) {
    Values words;
    for (std::size_t byte = 0; byte < itemsize(wide_dtype(step.dtype)); byte += 4) {
      words.push_back(
          arguments_.add(Type::u32, [slot = step.slot, byte](const Traversal& traversal) {
            std::uint32_t word = 0;
            std::memcpy(&word, &traversal.launch.constants[slot].bytes[byte], sizeof(word));
            return word;
          }));
    }
    std::size_t next = 0;
    return element_from_words(words, next, step.dtype);
  }

  Role find_role() {
    const Value size_bits =
        geometry([](const Geometry& given) { return log2_of(given.team_size); });
    const Value is_strided = geometry(&Geometry::team_is_strided) != 0U;
    const Divisor::Result block =
        arguments_
            .add_divisor([](const Traversal& traversal) { return traversal.geometry.row_blocks; })
            .divide(builder_.group());
    const Value slot_bits = log2_of(plan_group_size) - size_bits;
    const Value stride_bits = select(is_strided, slot_bits, 0U);
    const Value size = 1U << size_bits;
    const Value slots = 1U << slot_bits;
    const Value thread = builder_.thread();
    return {.row_block = block.remainder,
            .slot = (thread >> select(is_strided, 0U, size_bits)) & (slots - 1U),
            .slots = slots,
            .part = block.quotient,
            .member = (thread >> stride_bits) & (size - 1U),
            .team = {size, 1U << stride_bits}};
  }

  Points row_points(Value block, Value slot, Value slots) const {
    return row_axes_.points(block * slots * row_axes_.lanes(), slot, slots);
  }

  // Runs the element steps over the thread's share of its rows, and returns what it accumulated.
  Accumulators sweep(const Role& role, const Points& rows) {
    const AxisGroup swept_axes(arguments_, form_, true);
    const Value length = geometry(&Geometry::part_length);
    const Value begin = role.part * length;
    const Value step = role.team.size * swept_axes.lanes();
    const Accumulators identity = identities(rows.lanes());
    const Variable totals(identity);
    builder_.for_loop(
        begin, min(begin + length, swept_axes.count()), step * form_.unroll, [&](Value start) {
          std::vector<std::pair<Points, Results>> batches;
          std::vector<Accumulators> terms;
          for (std::uint32_t copy = 0; copy < form_.unroll; ++copy) {
            const Points swept =
                swept_axes.points(start + step * copy, role.member, role.team.size);
            const Points points = join(rows, swept, form_.lanes_sweep);
            const Results& results =
                batches.emplace_back(points, evaluate(Level::element, points, constants_)).second;
            for (std::size_t lane = 0; lane < swept.lanes(); ++lane) {
              terms.push_back(
                  choose(swept.exists[lane], operands(results, rows.lanes(), lane), identity));
            }
          }
          totals.set(merge(totals.get(), merge_as_tree(terms)));
          // Stores branch, so they come last, where they hold up no load.
          for (const auto& [points, results] : batches) store(Level::element, points, results);
        });
    return totals.get();
  }

  Results evaluate(Level level, const Points& points, Results results) {
    for (std::size_t position = 0; position < plan_.steps.size(); ++position) {
      const Step& step = plan_.steps[position];
      if (step.level != level) continue;
      if (step.kind == StepKind::load || step.kind == StepKind::iota) {
        results[position] = arrays_[step.slot]->load(points);
      } else if (step.kind == StepKind::gather) {
        results[position] = arrays_[step.slot]->gather(points, results[step.operands[0]]);
      } else if (step.kind == StepKind::map) {
        results[position] = map(step, points, results);
      }
    }
    return results;
  }

  Lanes map(const Step& step, const Points& points, const Results& results) {
    const auto given = std::span(step.operands).first(step.operand_count);
    const bool varies = std::ranges::any_of(given, [&](auto at) { return results[at].size() > 1; });
    Lanes values;
    for (std::size_t lane = 0; lane < (varies ? points.lanes() : 1); ++lane) {
      Elements operands;
      for (const std::uint16_t at : given) operands.push_back(lane_of(results[at], lane));
      builder_.mask_faults(points.exists[lane]);
      values.push_back(apply_map(step, operands));
      if (!is_narrow_float(step.dtype)) visit_registers(values.back(), seal);
    }
    builder_.mask_faults({});
    return values;
  }

  void store(Level level, const Points& points, const Results& results) {
    for (const Step& step : plan_.steps) {
      if (step.kind != StepKind::store || step.level != level) continue;
      arrays_[step.slot]->store(points, results[step.operands[0]]);
    }
  }

  const Step& reduction(std::size_t accumulator) const {
    return plan_.steps[reductions_[accumulator % reductions_.size()]];
  }

  Accumulators identities(std::size_t row_lanes) {
    Accumulators states;
    for (std::size_t i = 0; i < row_lanes * reductions_.size(); ++i) {
      const Step& step = reduction(i);
      const Type position = takes_position(step.reduction)
                                ? scalar::register_type(plan_.steps[step.operands[1]].dtype)
                                : Type::none;
      states.push_back(
          identity(builder_, step.reduction, plan_.steps[step.operands[0]].dtype, position));
    }
    return states;
  }

  // What the reduce steps take in at one swept lane.
  Accumulators operands(const Results& results, std::size_t row_lanes,
                        std::size_t swept_lane) const {
    Accumulators states(row_lanes * reductions_.size());
    for (std::size_t i = 0; i < states.size(); ++i) {
      const Step& step = reduction(i);
      const std::size_t lane = swept_lane + i / reductions_.size();
      states[i].value = lane_of(results[step.operands[0]], lane);
      if (takes_position(step.reduction))
        states[i].position = lane_of(results[step.operands[1]], lane).real;
    }
    return states;
  }

  Accumulators merge(Accumulators a, const Accumulators& b) const {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = combine(reduction(i).reduction, a[i], b[i]);
    return a;
  }

  Accumulators merge_as_tree(std::span<const Accumulators> terms) const {
    if (terms.size() == 1) return terms[0];
    const Accumulators earlier = merge_as_tree(terms.first(terms.size() / 2));
    return merge(earlier, merge_as_tree(terms.subspan(terms.size() / 2)));
  }

  void finish_rows(const Points& rows, const Accumulators& totals) {
    Results results = constants_;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const DType dtype = reduction(i).dtype;
      const Value position = totals[i].position;
      results[reductions_[i % reductions_.size()]].push_back(
          position.is_set() ? Element{dtype, convert(position, scalar::register_type(dtype))}
                            : totals[i].value);
    }
    store(Level::row, rows, evaluate(Level::row, rows, results));
  }

  void store_partials(const Role& role, const Points& rows, const Accumulators& totals) {
    const Value start = role.part * row_axes_.count();
    for (std::size_t lane = 0; lane < rows.lanes(); ++lane) {
      builder_.when((role.member == 0U) & rows.exists[lane], [&] {
        const Value place = start + rows.indices[lane];
        auto buffer = partials_.begin();
        for (const Accumulator& total :
             std::span(totals).subspan(lane * reductions_.size(), reductions_.size())) {
          buffer++->store(place, total.value);
          if (total.position.is_set()) buffer++->store(place, total.position);
        }
      });
    }
  }

  Arguments& arguments_;
  KernelBuilder& builder_;
  const Plan& plan_;
  const Form& form_;
  AxisGroup row_axes_;
  std::vector<std::optional<ArrayAccess>> arrays_;
  Results constants_;
  std::vector<std::size_t> reductions_;  // Positions of steps.
  std::vector<Buffer> partials_;
};

}  // namespace

std::vector<ArgumentSource> emit_plan(KernelBuilder& builder, const Plan& plan,
                                      const Summary& summary, const Form& form) {
  std::vector<ArgumentSource> sources;
  Arguments arguments(builder, sources);
  Emitter(arguments, plan, summary, form).emit();
  return sources;
}

}  // namespace trine::detail::gpu
